package digest

import "strings"

// Decision is a choice and, when one was given, the reason for it.
type Decision struct {
	// Text is the choice, and Reason is the reason without its "because".
	Text, Reason string
	// Said is both, in the author's words.
	Said string
}

// ParseDecision finds the reason in the wording of a decision.
func ParseDecision(text string) Decision {
	text = strings.TrimSpace(text)
	decision := Decision{Text: text, Said: text}
	if len(text) <= maxSentence {
		if choice, reason := parse(text).reasoned(); !reason.empty() {
			decision.Text, decision.Reason = choice.String(), reason.String()
		}
	}
	return decision
}

// reasoned splits a decision into its choice and its reason, which may be empty.
func (p phrase) reasoned() (choice, reason phrase) {
	if p.starts(because) { // "Since X, we chose Y"
		for i, w := range p.words {
			if w.pause == ',' && i > 1 {
				return p.from(i), p.upTo(i).after(0)
			}
		}
	}
	if at := p.index(verdict); at > 0 && !p.after(at).empty() && p.after(at).words[0].pause != 0 && !p.has(because) {
		return p.upTo(len(p.words) - len(p.after(at).words)), p.after(at)
	}
	if at := p.index(because); at > 0 {
		return p.upTo(at), p.after(at)
	}
	for i := p.index(decided|choosing|proposed) + 2; i < len(p.words)-1; i++ {
		switch w := p.words[i]; {
		case w.joined || p.words[i-1].cues&(decided|proposed) != 0 || p.words[i-1].joined:
		case w.cues&purpose != 0 && (w.cues&ambiguous == 0 || p.from(i).has(auxiliary|subject|pronoun)):
			return p.upTo(i), p.from(i)
		case w.pause == ':' || w.pause == '-' || w.pause == ';' || w.pause == '(' && p.words[len(p.words)-1].aside,
			w.pause == ',' && w.cues&(pronoun|subject) != 0:
			return p.upTo(i), p.from(i)
		}
	}
	return p, phrase{}
}

// decides reports whether a clause makes a choice: outright, or by saying what
// will be done with either a reason or a rejected alternative.
func (p phrase) decides() bool {
	body := p.skip(filler | and | but)
	if body.starts(because) {
		body, _ = body.reasoned()
	}
	if body.empty() || body.opens(hedge|offer) {
		return false
	}
	if at := body.index(decided); at >= 0 {
		before := body.upTo(at)
		undecided := before.has(negation|hedge|unfinished|blocked) && !before.has(because|purpose|reversal|cancel)
		adjective := at == 1 && before.has(determiner) && body.words[at].cues&past != 0 // "the selected rows"
		return !undecided && !adjective && !body.after(at).empty()
	}
	if at := body.index(verdict); at > 0 && at < 5 && !body.upTo(at).has(auxiliary|subordinate|stop|subject|hedge) {
		return body.after(at).empty() || body.after(at).words[0].pause != 0
	}
	return body.decidesByReason() || len(body.words) < len(p.words) && p.skip(filler).starts(because) && body.opens(intent|request)
}

func (p phrase) decidesByReason() bool {
	choice, reason := p.reasoned()
	stated, contrasted := p.has(because), p.alternative() >= 0
	aimed := reason.starts(purpose) && (reason.starts(ambiguous) || len(reason.words) > 1 && reason.words[1].joined)
	// The verb may follow a phrase such as "for ranking".
	body := choice
	if at := choice.main().index(subject | intent | request); at > 0 && choice.starts(stop) {
		body = choice.from(at)
	}
	verb := body.skip(filler | subject | intent | request | taskLead)
	if verb.starts(reversal) && !verb.starts(choosing) {
		verb = verb.after(0).skip(filler | subject | intent | request | taskLead)
	}
	switch {
	case verb.empty() || verb.starts(looking|blocked|failing|tried):
		return false
	case verb.starts(choosing):
		return stated || contrasted || choice.has(reversal) && !verb.starts(reversal) || reason.starts(purpose) ||
			len(reason.words) > 3 && reason.words[0].pause == '-' && !verb.starts(past)
	case body.opens(intent|request) && !body.question(), body.starts(subject) && verb.starts(changed|gerund) && !verb.starts(done):
		return stated || contrasted || aimed && reason.starts(ambiguous)
	}
	// "It uses jitter to avoid ..."
	return choice.main().has(choosing) && !choice.main().has(failing|fault|negation|blocked|taskLead) && !body.starts(subject) && !body.task().imperative() &&
		(stated || aimed || contrasted && !p.has(present))
}

// alternative finds the cue that brings in the option that lost, or gives -1.
func (p phrase) alternative() int {
	for i, w := range p.words {
		single := i+1 < len(p.words) && !p.words[i+1].joined
		if w.cues&rejected != 0 && i+1 < len(p.words) && (!single || w.cues&negation != 0 && w.pause == ',' || w.cues&negation == 0 && p.upTo(i).has(decided)) {
			return i
		}
	}
	return -1
}

// explains reports whether a sentence gives the reason for the one before it.
func (p phrase) explains() bool {
	if p.question() {
		return false
	}
	if p.starts(because) || p.starts(purpose) && !p.starts(filler) {
		return true
	}
	return p.starts(pronoun) && !p.starts(unfinished) && len(p.words) > 3 && !p.has(futile|unfinished|later|taskLead|request|intent) &&
		(!p.starts(determiner) || !p.main().has(changed|done))
}

// decisionIn is the decision that begins at a clause, with the clauses that give its reason.
func decisionIn(clauses []phrase, i int, sentence phrase) phrase {
	wording := clauses[i]
	for _, next := range clauses[i+1:] {
		if next.decides() || next.task().imperative() || next.opens(subject|intent|command) && next.starts(and|but) {
			break
		}
		wording.words = wording.words[:len(wording.words)+len(next.words)]
	}
	if _, reason := wording.reasoned(); i > 0 && (wording.starts(purpose) || reason.empty() && clauses[i-1].state() != finished && !clauses[i-1].decides()) {
		// "Redis needs a server, so let's use SQLite": the reason came first.
		return sentence.skip(filler)
	}
	return wording.skip(filler | and | but)
}
