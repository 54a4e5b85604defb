package digest

import "strings"

// personMessage is what one message of the person's has said so far.
type personMessage struct {
	// gist is the sentences that say what is wanted, and rest those that might.
	gist, rest []string
	terms      terms
	cues       cue
	asks       bool
	// adds and objects mark a message that follows up on the work in hand.
	adds, objects bool
	decisions     []*choice
	// unexplained is the last sentence's decision, if it has no reason.
	unexplained *choice
	// previous is the last sentence read, and before the one before it.
	previous, before string
	agrees           bool
	requests         []*task
	// detailed says that the first request is followed by a list of others.
	detailed, listFirst bool
	// last is the turn that the message answers.
	last     turn
	troubled bool
}

func (c *conversation) person(text string) {
	c.endTurn()
	m := &personMessage{last: c.turn}
	hadOpen := c.tasks.openSince(0)
	c.turns++
	c.tasks.message++
	c.turn = turn{promised: m.last.next}
	for b := range blocks(text) {
		for sentence := range sentences(b.text) {
			p := parse(sentence)
			if m.previous == "" {
				m.agrees = p.opens(assent) && !p.has(but|reversal|cancel) && !p.question()
			}
			m.adds = m.adds || p.opens(addition) && (m.previous == "" || m.agrees && m.terms.len() == 0)
			c.personSentence(m, b, p)
		}
	}
	if line := errorLine(text); line != "" && (m.troubled || m.cues&fault != 0 || len(m.gist)+len(m.rest) == 0) {
		c.troubles.quote(line, c.tasks.message)
	}
	c.personDecided(m)
	if c.turn.asks = len(m.requests) > 0; !c.turn.asks {
		c.goOn(m)
	}
	c.aim(m, hadOpen)
}

// goOn reads a message that asks for nothing new.
func (c *conversation) goOn(m *personMessage) {
	if !m.last.delivered {
		c.tasks.carryOver(c.turns)
	}
	if m.cues&(later|cancel|negation|failing|done) == 0 && (m.agrees || m.asks || m.cues&(present|taskLead) != 0) {
		if named := c.tasks.named(m.terms); named != nil { // "now the docs"
			named.takeUp(c.turns)
			return
		}
	}
	if !m.agrees && !m.asks || m.troubled || m.terms.len() > 2 {
		return
	}
	for _, t := range c.tasks.tasks {
		offered := t == m.last.next && !t.cancelled && (!t.closed || t.implied)
		justLeft := !t.closed && t.message == c.tasks.message-1
		if offered || justLeft && m.cues&everything != 0 {
			t.takeUp(c.turns)
		} else if justLeft && t.requested && t.standing == parked {
			// It is in hand again, but the turn's work is taken to be the task named first.
			t.standing, t.turn, t.requested = asked, c.turns, false
		}
	}
}

func (c *conversation) personDecided(m *personMessage) {
	for _, decision := range m.decisions {
		c.decide(decision, m.cues&reversal != 0, m.terms)
	}
	switch p := c.decisions.proposal; {
	case p == nil:
	case len(m.decisions) == 0 && (m.agrees || m.asks && p.pick.within(m.terms) >= 0.5 && m.cues&negation == 0):
		c.adoptProposal()
	case len(m.decisions) > 0 || m.cues&(negation|cancel|pivot) != 0 || p.turn < c.turns-1:
		c.decisions.proposal = nil
	}
}

func (c *conversation) adoptProposal() {
	p := c.decisions.proposal
	p.turn, c.decisions.proposal = c.turns, nil
	c.decide(p, p.reverses, p.about)
}

func (c *conversation) decide(decision *choice, reverses bool, about terms) *choice {
	if lost := decision.lost.without(decision.all); lost.len() > 0 {
		c.instructions.remove(func(old item) bool {
			if old.terms.shared(lost) == 0 {
				return false
			}
			wording := parse(old.text)
			return wording.opens(choosing) && newChoice(wording, 0).pick.shared(lost) > 0
		})
	}
	return c.decisions.add(decision, reverses, about)
}

func (c *conversation) personSentence(m *personMessage, b block, p phrase) {
	if p.empty() {
		return
	}
	m.cues |= p.cues()
	c.tasks.number = b.number
	m.objects = m.objects || p.opens(but) || m.before == "" && p.has(but) && p.has(done|present)
	m.terms = m.terms.with(p.terms())
	unexplained, previous := m.unexplained, m.previous
	m.unexplained, m.previous, m.before = nil, p.source, previous
	switch {
	case unexplained != nil && p.explains():
		unexplained.explain(p)
	case b.section == ruleSection:
		remember(&c.instructions, p.source)
	case b.box == tickedBox || b.section == doneSection && b.item:
		c.completed(p)
	case b.section == decisionSection:
		m.decided(newChoice(p, c.turns))
	case b.section == objectiveSection:
		m.asks = true
		m.say(&m.gist, p.source)
	case p.has(ordinal) && !p.question() && !p.has(negation) && p.place() < len(m.last.options):
		option := newChoice(parse(m.last.options[p.place()]), c.turns)
		if _, reason := p.reasoned(); !reason.empty() {
			option.Reason, option.Said = strings.Clone(reason.String()), option.Said+" ("+reason.String()+")"
		}
		m.decided(option)
	case previous == "" && m.last.asksBack && p.has(because) && !p.question() && !p.skip(filler).main().has(predicate|subject|pronoun|negation) && !p.task().imperative():
		m.decided(newChoice(p.skip(filler), c.turns)) // "Postgres, because ..."
	case c.deadEnd(p, previous):
	default:
		c.personClauses(m, b, p.afterLeadIn())
	}
}

func (m *personMessage) decided(decision *choice) {
	decision.byPerson = true
	if len(m.decisions) < maxItems {
		m.decisions = append(m.decisions, decision)
	}
	if decision.Reason == "" {
		m.unexplained = decision
	}
}

func (m *personMessage) say(list *[]string, sentence string) {
	length := len(sentence)
	for _, kept := range *list {
		length += len(kept)
	}
	if len(*list) == 0 || length <= maxObjective {
		*list = append(*list, sentence)
	}
}

func (c *conversation) personClauses(m *personMessage, b block, p phrase) {
	clauses := p.clauses()
	if rest := clauses[0].afterRetraction(); !rest.empty() {
		clauses[0] = rest
		if roleOf(rest) == requests { // A new choice changes how the last request is met, and a new request replaces it.
			c.tasks.cancel(terms{}, c.turns)
		}
	}
	wanted, other := false, false
	last := remarks
	for i, clause := range clauses {
		found := roleOf(clause)
		if found == remarks && i == 0 && b.item && b.asksForItems() {
			found = requests
		}
		if found == requests && (last == defers || b.section == nextSection && parse(b.lead).has(later) || clauses[len(clauses)-1].defersAll(i < len(clauses)-1)) {
			found = defers
		}
		switch last = found; found {
		case instructs:
			if wanted {
				m.say(&m.gist, p.upTo(len(p.words)-len(clause.toEnd(p).words)).String()+".")
				remember(&c.instructions, clause.toEnd(p).skip(and|but).String())
			} else {
				remember(&c.instructions, p.source)
			}
			if clause.has(because) && clause.decides() {
				m.decided(newChoice(clause.skip(filler), c.turns))
			}
			c.requestsIn(m, clauses[i+1:])
			return
		case permits:
			about := clause.toEnd(p).terms()
			c.instructions.remove(func(old item) bool { return old.terms.shared(about) > 1 || old.terms.within(about) >= 0.5 })
			other = true
		case cancels:
			c.cancelled(clause, p)
			other = true
		case chooses:
			m.decided(newChoice(decisionIn(clauses, i, p), c.turns))
			if wording := clause.task(); wording.imperative() && !wording.starts(choosing|decided) && !clause.has(decided) && !clause.opens(negation) {
				c.requested(m, clause, false, p) // "let's add an index, because ..."
				wanted = true
			} else if clause.opens(choosing|request) && clause.has(reversal|rejected) {
				c.turn.request = strings.Clone(p.source)
			}
			other = true
		case requests, defers:
			m.detailed = m.detailed || b.item && !m.listFirst && len(m.requests) == 1
			m.listFirst = m.listFirst || b.item && len(m.requests) == 0
			c.requested(m, clause, found == defers, p)
			wanted, other = wanted || found == requests, true
		case complains:
			c.troubles.describe(p.skip(filler).String(), p.withoutCues(failing|fault|blocked), p.cues(), c.tasks.message)
			m.troubled, wanted = true, true
		case confirms:
			c.completed(clause)
		case remarks:
			if verb := clause.skip(filler | subject); clause.opens(subject) && verb.starts(past) && !p.has(failing|fault|but|negation|looking|tried) {
				c.tasks.performed(clause.terms())
			}
		}
	}
	switch {
	case wanted:
		if len(m.gist) == 0 {
			m.gist, m.rest = m.rest, nil
		}
		m.say(&m.gist, b.inList(p.source))
	case p.terms().len() == 0 || p.has(pivot) && p.terms().len() < 3:
	case len(m.gist) > 0 && !other && c.turns == 1:
		m.say(&m.gist, p.source)
	case !other || c.objective.text == "" && len(m.rest) == 0:
		m.say(&m.rest, p.source)
	}
}

// inList ends a list's item so that it reads as part of a line.
func (b block) inList(sentence string) string {
	if b.item && !endsSentence(sentence) {
		return sentence + ";"
	}
	return sentence
}

// asksForItems reports whether the block is in a list of things to do.
func (b block) asksForItems() bool {
	if b.box == openBox || b.section == nextSection || b.section == planSection {
		return true
	}
	lead := parse(b.lead)
	return !b.nested && b.section == noSection && lead.has(request|taskLead|intent) && !lead.has(looking|failing|tried)
}

// toEnd extends a clause to the end of its sentence.
func (p phrase) toEnd(sentence phrase) phrase {
	for i, w := range sentence.words {
		if w.start == p.words[0].start {
			return sentence.from(i)
		}
	}
	return p
}

// defersAll finds the end of "add tests, but that can wait".
func (p phrase) defersAll(follows bool) bool { return follows && p.has(later) && p.terms().len() == 0 }

func (c *conversation) requestsIn(m *personMessage, clauses []phrase) {
	for _, clause := range clauses {
		if found := roleOf(clause); (found == defers || found == requests) && clause.skip(later).opens(request|taskLead) {
			c.requested(m, clause, found == defers, clause)
		}
	}
}

func (c *conversation) requested(m *personMessage, clause phrase, deferred bool, sentence phrase) {
	wording, how := clause.task(), asked
	if deferred {
		how = parked
	} else {
		m.asks = true
	}
	if wording.starts(looking) && !deferred || strings.HasSuffix(sentence.source, ":") && (len(wording.words) < 8 || !wording.imperative()) {
		return
	}
	if picked := c.tasks.numbered(wording); len(picked) > 0 && !deferred && wording.onlyNumbers() {
		c.tasks.pick(picked, c.turns)
		m.requests = append(m.requests, picked[:min(len(picked), max(maxItems-len(m.requests), 0))]...)
		return
	}
	if at := wording.index(taskLead); at > 0 && wording.starts(subordinate) && wording.after(at).imperative() {
		wording = wording.after(at) // "once it's merged we have to tag it"
	}
	if deferred && wording.terms().len() == 0 { // "The colours are wrong. We'll fix those later."
		if wording = sentence.skip(filler); wording.terms().len() == 0 {
			wording = parse(m.before).skip(filler)
		}
	}
	for _, t := range c.tasks.addAll(wording, how, c.turns) {
		if !deferred && len(m.requests) < maxItems {
			t.requested, t.implied = true, false
			m.requests = append(m.requests, t)
		}
	}
}

func (c *conversation) cancelled(clause, sentence phrase) {
	subject, _ := clause.reasoned()
	about := subject.withoutCues(cancel | reversal)
	if about.len() == 0 && len(sentence.words) > len(clause.words) && sentence.words[0].start != clause.words[0].start {
		about = sentence.withoutCues(cancel | reversal).without(clause.toEnd(sentence).terms())
	}
	c.tasks.cancel(about, c.turns)
	if about.len() > 0 {
		c.objective.dropped = c.objective.dropped || about.within(c.objective.terms) > 0.5 && !c.tasks.openSince(0)
		c.decisions.withdraw(about, c.turns)
		c.troubles.remove(func(t *trouble) bool { return about.within(t.terms) > 0.5 })
	}
}

// place is the index of the option that the phrase picks by its number.
func (p phrase) place() int {
	at := p.index(ordinal)
	named := p.upTo(len(p.words) - len(p.after(at).words)).from(at)
	return vocabulary().ordinals[strings.Join(keys(named.String()), " ")]
}
