package digest

import "strings"

// predicate is the classes that show that a run of words says something of its own.
const predicate = auxiliary | done | unfinished | blocked | failing | futile | decided | taskLead | request | intent | present | cancel | rule

// clauses splits a sentence where one statement ends and another begins.
// "Added retries and timeouts" is one; "added retries and fixed the build" is two.
func (p phrase) clauses() []phrase {
	var all []phrase
	start := 0
	for i := p.nextJoint(0); i < len(p.words); {
		end := p.nextJoint(i)
		if separate(p.upTo(i).from(start), p.upTo(end).from(i)) {
			all = append(all, p.upTo(i).from(start))
			start = i
		}
		i = end
	}
	return append(all, p.from(start))
}

// nextJoint finds the next comma, dash or conjunction after the word at i.
func (p phrase) nextJoint(i int) int {
	for i++; i < len(p.words); i++ {
		w := &p.words[i]
		if !w.aside && (w.pause == ',' || w.pause == ';' || w.pause == '-' || w.cues&(and|but) != 0 && p.words[i-1].cues&(and|but) == 0) {
			break
		}
	}
	return i
}

func separate(left, right phrase) bool {
	joint := right.words[0]
	if joint.pause == ';' {
		return true
	}
	left, right = left.skip(filler|and|but), right.skip(filler|and|but)
	switch {
	case right.empty() || left.empty() || right.starts(because|purpose|rejected) || right.starts(subordinate) && !right.starts(pronoun|determiner):
		return false
	case left.starts(subordinate|hedge|because) && !left.starts(determiner): // "If it fails, retry"
		return false
	case len(right.words) == 1 && right.starts(habit): // "..., always"
		return false
	case left.skip(taskLead | later | subject | reversal | pivot).empty():
		return false
	case len(left.words) > 3 && !left.has(because) && !left.starts(stop|later) && right.skip(later).opens(taskLead|request|intent|command):
		return true
	case !left.has(predicate|past|command) && !left.imperative() && !left.starts(subject|gerund|looking):
		return false
	case joint.pause == 0 && left.words[len(left.words)-1].cues&(past|action) != 0 && right.starts(past|action) && len(left.skip(subject).words) == 1:
		return false // "designed and built"
	case joint.pause == 0 && left.words[len(left.words)-1].cues&past != 0 && right.starts(past) && !right.after(0).starts(determiner):
		return false // "compressed and encrypted files"
	case left.has(because) && joint.cues&but == 0:
		return joint.pause != 0 && right.skip(subject).starts(past|taskLead|unfinished|intent) || right.imperative() && right.after(0).starts(determiner)
	case joint.pause == 0 && right.starts(determiner) && right.main().cues()&predicate&^(unfinished|taskLead|rule|cancel) == 0:
		return false // "a parser and a TODO list"
	case right.starts(subject|past|command) || right.main().has(predicate):
		return !right.starts(relative)
	}
	return right.imperative() && (right.after(0).starts(determiner) || len(right.words) > 1 && left.skip(filler|subject|taskLead|request|intent|later).imperative())
}

// imperative reports whether the phrase begins with a verb that asks for work.
func (p phrase) imperative() bool {
	if p.empty() {
		return false
	}
	first, rest := p.words[0], p.after(0)
	if first.cues&(action|choosing) != 0 && first.cues&(past|gerund) == 0 {
		// "Build is broken" and "Export works" begin with nouns.
		return !rest.starts(auxiliary|failing|done) || rest.starts(failing) && len(rest.words) > 1 && rest.starts(gerund|past)
	}
	unknown := first.cues&^general == 0 && !first.literal && first.key[0] > '9'
	return unknown && rest.starts(determiner) && rest.words[0].pause == 0 && !rest.main().has(auxiliary)
}

// state is what a clause says of a piece of work.
type state uint8

const (
	unstated state = iota
	finished
	open
	troubled
	settled // a decision
	abandoned
)

// state reads the main clause only: "fixed a crash when the list is not loaded" is finished.
func (p phrase) state() state {
	if p.opens(hedge | offer) {
		return unstated
	}
	if p.admitsUnfinished() {
		return open
	}
	body := p.skip(filler | and | but).main()
	cues, verb := body.cues(), body.skip(filler|subject)
	switch {
	case verb.starts(tried) && verb.starts(past), cues&futile != 0 && !verb.starts(changed):
		return abandoned
	case verb.starts(decided):
		return settled
	case verb.starts(taskLead | intent | unfinished):
		if verb.starts(intent) && cues&decided != 0 {
			return settled
		}
		if verb.after(0).starts(nothing) {
			return unstated
		}
		return open
	case verb.starts(past|done) && !verb.starts(blocked|failing|working) || verb.starts(past) && verb.starts(done):
		return finished
	case cues&negation != 0:
		if found := body.denied(); found != unstated || body.starts(negation) {
			return found
		}
	}
	switch {
	case cues&(blocked|failing) != 0 && !body.mended():
		return troubled
	case cues&(unfinished|later) != 0, body.endsLeftOver(), cues&taskLead != 0 && cues&(done|present) == 0:
		return open
	case cues&decided != 0:
		return settled
	case cues&fault != 0 && cues&still != 0:
		return troubled
	case cues&(negation|hedge) != 0 || verb.imperative():
		return unstated
	case cues&(done|everything) != 0, cues&present != 0 && cues&intent == 0 && !verb.starts(gerund), body.passive(), body.isIn():
		return finished
	}
	return unstated
}

// denied reads a clause that has a negation.
func (p phrase) denied() state {
	at := p.index(negation)
	before, rest := p.upTo(at), p.after(at)
	switch {
	case before.has(failing|blocked) && !before.mended():
		return troubled
	case before.has(done | present):
		return finished // "passes with no errors"
	case p.words[at].cues&unfinished != 0 && !rest.has(working):
		return open
	case p.words[at].cues&auxiliary == 0 && rest.has(failing|fault|blocked) && !rest.has(done|past), rest.upTo(min(2, len(rest.words))).has(failing):
		if at > 0 && !before.skip(subject|auxiliary|filler).empty() {
			return finished // "no longer crashes"
		}
		return unstated
	case p.starts(negation) && !p.starts(auxiliary) && rest.has(unfinished) && !rest.has(past|done):
		return unstated // "nothing remains"
	case rest.skip(stop | filler | negation | auxiliary).starts(working):
		return troubled
	case p.has(yet):
		return open
	case rest.has(looking | cancel), rest.skip(auxiliary | negation).starts(untouched):
		return unstated
	case rest.has(done|unfinished) || rest.skip(stop).starts(changed) || rest.skip(stop).starts(past|action) && (p.starts(subject) && p.words[at].cues&auxiliary != 0 || p.has(still)):
		return open
	}
	return unstated
}

// mended reports whether the trouble that a clause names is said to be over:
// "the failing test is fixed", or "bad input now fails early".
func (p phrase) mended() bool {
	at := p.index(failing | blocked)
	if at < 0 || p.has(still) {
		return false
	}
	rest := p.after(at)
	if cure := rest.index(done); cure >= 0 && rest.words[cure].pause != 0 && rest.words[cure].cues&past != 0 {
		return true // "the build failed: fixed by ..."
	}
	return rest.has(done) && !rest.has(negation) && rest.has(auxiliary|present) ||
		p.upTo(at).has(present) && !p.upTo(at).has(auxiliary|fault) && rest.has(rejected|reversal)
}

// passive finds "the cache was added" and "cache added".
func (p phrase) passive() bool {
	for i, w := range p.words {
		if w.cues&past != 0 && w.cues&looking == 0 && i > 0 &&
			(i == len(p.words)-1 || w.cues&changed != 0 && p.words[i-1].cues&determiner == 0 || p.words[i-1].cues&auxiliary != 0 && p.words[i+1].key != "by") {
			return true
		}
	}
	return false
}

// task is the clause without the words that lead into it: "next, we need to
// add tests" gives "add tests".
func (p phrase) task() phrase {
	body := p
	for body.starts(filler|and|but|taskLead|request|intent|later|offer) || body.starts(subject|still) && body.after(0).opens(taskLead|request|intent|still) {
		body = body.after(0)
	}
	if body.empty() || body.starts(auxiliary|negation) {
		return p.skip(filler | and | but)
	}
	return body
}

// object gives the file of "create the file a.py", or the command of "run `make`".
func (p phrase) object() (file, command string) {
	if p.starts(creating) {
		return strings.Clone(fileName(p.after(0).skip(determiner | general).firstField())), ""
	}
	if len(p.words) > 1 && stem(p.words[0].key) == "run" {
		if quoted, found := strings.CutPrefix(p.from(1).String(), "`"); found {
			command, _, _ = strings.Cut(quoted, "`")
		}
	}
	return "", strings.Clone(command)
}

// listed splits "add retries, a timeout and logging" into the things that it lists.
func (p phrase) listed() []phrase {
	for i, w := range p.words {
		if w.pause == ':' && i > 0 && p.upTo(i).terms().len() <= 2 { // "three things: a, b and c"
			if parts := p.from(i).items(true); len(parts) > 1 {
				return parts
			}
		}
	}
	if p.empty() || p.has(auxiliary|because|but|negation) {
		return []phrase{p}
	}
	return p.items(p.has(and) && p.words[p.nextJoint(0)%len(p.words)].pause == ',')
}

// items splits at "and" before a determiner or a gerund, or in a list at every comma and "and".
func (p phrase) items(list bool) (parts []phrase) {
	for start := 0; start < len(p.words); {
		end := p.nextJoint(start)
		for end < len(p.words) && (p.words[end].pause == '-' || p.from(end).starts(relative) ||
			!list && (!p.from(end).starts(and) || !p.after(end).starts(determiner|gerund))) {
			end = p.nextJoint(end)
		}
		if part := p.upTo(end).from(start).skip(and | filler); !part.empty() {
			parts = append(parts, part)
		}
		start = end
	}
	return parts
}

// undoes finds "reverted the cache", which is work done as well as given up.
func (p phrase) undoes() bool {
	verb := p.skip(filler | subject)
	return verb.starts(futile) && verb.starts(past) && verb.after(0).terms().len() > 0
}

// isIn finds "the limiter is in".
func (p phrase) isIn() bool {
	last := len(p.words) - 1
	return last > 1 && p.words[last].cues&stop != 0 && p.words[last-1].cues&auxiliary != 0
}

// admitsUnfinished finds "added paging (not finished yet)" and "converted half of them so far".
func (p phrase) admitsUnfinished() bool {
	if at := p.index(yet); at > 0 && p.after(at).empty() && p.upTo(at).has(changed) && !p.has(negation) {
		return true
	}
	start := len(p.words)
	for start > 0 && p.words[start-1].aside {
		start--
	}
	aside := p.from(start)
	return start > 0 && len(aside.words) < 6 && (aside.has(unfinished) || aside.has(negation) && aside.has(done|yet))
}

// endsLeftOver finds "push is the only piece left" and "`status` next".
func (p phrase) endsLeftOver() bool {
	last := len(p.words) - 1
	return last > 0 && p.words[last].cues&leftOver != 0 && !p.has(negation|hedge) && p.words[last-1].cues&(determiner|stop) == 0 && !p.imperative()
}
