package digest

// role is what a clause of the person's does.
type role uint8

const (
	remarks role = iota
	instructs
	permits
	cancels
	chooses
	requests
	defers
	complains
	confirms
)

func roleOf(clause phrase) role {
	body := clause.skip(filler | and | but)
	if body.empty() {
		body = clause
	}
	cues, polite := body.main().cues(), clause.opens(request)
	putOff := clause.has(later) || body.starts(subordinate) && !body.starts(hedge|determiner) && clause.has(taskLead) || clause.has(filler) && cues&cancel != 0 && clause.forNow()
	switch {
	case clause.question() && !polite && !body.imperative() && (!body.starts(command) || body.after(0).starts(stop|subject)):
		if cues&(failing|fault) != 0 && !body.has(hedge) && !body.starts(auxiliary|stop) {
			return complains
		}
		return remarks
	case clause.opens(permission) && (clause.has(present|reversal) || !body.starts(request)):
		return permits
	case cues&cancel != 0 && (clause.opens(cancel) || body.main().words[len(body.main().words)-1].joined || body.starts(request|taskLead) && body.after(0).starts(cancel)):
		if putOff {
			return defers
		}
		return cancels
	case clause.commands():
		return instructs
	case clause.decides():
		return chooses
	case body.opens(hedge) && !body.starts(later) || body.empty():
		return remarks
	case body.skip(request).names():
		return chooses
	}
	found := clause.state()
	wording := clause.task()
	switch {
	case putOff && found != finished && (found == open || polite || wording.imperative() || clause.has(taskLead|intent|request|cancel)),
		found == open && !clause.opens(taskLead|request) && !body.imperative() && !body.starts(looking) && (clause.has(unfinished|negation) || clause.opens(intent)):
		return defers
	case polite || found == open || clause.has(taskLead) && clause.after(clause.index(taskLead)).imperative() && !clause.has(relative) || wording.imperative() || wording.starts(looking) && !wording.starts(past) && !clause.opens(subject):
		return requests
	case found == troubled || found == unstated && cues&fault != 0 && cues&negation == 0 && cues&(auxiliary|still|subject) != 0:
		return complains
	case found == finished && (cues&(done|changed) != 0):
		return confirms
	}
	return remarks
}

// forNow finds "skip it for now", which puts a task off without cancelling it.
func (p phrase) forNow() bool {
	last := len(p.words) - 1
	for last > 0 && p.words[last].joined {
		last--
	}
	return last < len(p.words)-1 && p.words[last].cues&filler != 0
}

// names reports whether the phrase is "use X": a verb that only ever picks something.
func (p phrase) names() bool { return p.starts(adopting) && p.after(0).terms().len() > 0 }

// commands reports whether a clause is a standing instruction.
func (p phrase) commands() bool {
	if p.has(rule) && !p.opens(hedge) && (!p.skip(filler|subject).starts(past) || p.opens(rule)) {
		at := p.index(rule)
		// "Add a lint rule" names a rule without being one.
		return !p.task().imperative() || p.words[at].cues&taskLead != 0 || at+1 < len(p.words) && (p.words[at+1].joined || p.words[at+1].pause == ':') || at == len(p.words)-1 && p.task().starts(choosing)
	}
	if verb := p.task(); verb.imperative() && verb.after(0).main().has(habit) && !verb.starts(creating) && !verb.has(failing|fault) ||
		p.skip(filler|and).starts(universal) && p.main().has(taskLead|unfinished) && !p.has(still|yet|later|everything) && !p.has(auxiliary) {
		return true
	}
	if last := p.from(max(len(p.words)-1, 0)); len(p.words) > 3 && last.starts(command) && last.starts(habit) && last.words[0].pause != 0 {
		return !p.has(failing | fault) // "Tests go beside the source, always"
	}
	for i, w := range p.words {
		if i > 0 && w.pause != ':' && w.pause != ',' && w.pause != '(' {
			continue
		}
		body := p.from(i).skip(filler | and | but | request)
		if !body.starts(command) || body.after(0).empty() {
			continue
		}
		rest := body.after(0)
		switch {
		case rest.words[0].pause != 0 && !body.starts(habit|looking) && rest.words[0].pause != ':': // "No, use the other one"
		case body.starts(choosing) && (body.has(because|later) || i > 0):
		case body.starts(negation) && body.starts(nothing) && (i > 0 && w.pause != ':' || rest.has(done|failing|fault|past|auxiliary)):
		default:
			return true
		}
	}
	verb := p.skip(filler | and | but | request)
	at := verb.alternative()
	return verb.names() && !p.has(because|reversal) && (verb.has(universal) || at >= 0 && verb.words[at].cues&negation != 0)
}

// afterRetraction is what follows "scratch that," in the same clause, or is empty.
func (p phrase) afterRetraction() phrase {
	if p = p.skip(filler); p.starts(cancel) && p.starts(reversal) {
		if rest := p.after(0); !rest.empty() && rest.words[0].pause != 0 {
			return rest
		}
	}
	return phrase{}
}

// afterLeadIn drops the "three things:" before a request.
func (p phrase) afterLeadIn() phrase {
	for i := 1; i < min(len(p.words), 5); i++ {
		if p.words[i].pause == ':' && p.upTo(i).cues()&^(stop|determiner|filler) == 0 && p.upTo(i).has(stop) && p.from(i).imperative() {
			return p.from(i)
		}
	}
	return p
}
