package digest

import "strings"

// agentMessage is what one message of the agent's has said so far.
type agentMessage struct {
	unexplained *choice
	previous    string
	// goesOn is set while the last sentence announces work that starts at once.
	goesOn bool
	// changing is set while the last report was of changed files, whose list may follow.
	changing bool
}

func (c *conversation) agent(text string) {
	c.tasks.message++
	c.turn.next, c.turn.asksBack, c.turn.options = nil, false, nil
	m := &agentMessage{}
	for b := range blocks(text) {
		if (b.code || b.quote) && strings.HasSuffix(m.previous, ":") {
			c.tasks.handOver(termsOf(m.previous), c.turns)
		}
		if b.code && !c.files.toolsSeen { // In a chat without tools, code is the work.
			c.turn.delivered, m.goesOn = true, false
			c.dropAnnouncement()
			if strings.HasSuffix(m.previous, ":") { // "Here is the backup script:"
				c.described(parse(m.previous))
			}
		}
		if len(c.turn.options) < 3 && (b.item && !b.nested || parse(clip(b.text, 20)).starts(ordinal)) {
			c.turn.options = append(c.turn.options, strings.Clone(clip(b.text, maxItem)))
		}
		first := true
		for sentence := range sentences(b.text) {
			if p := parse(sentence); !p.empty() {
				c.agentSentence(m, b, p, first)
				m.previous, first = sentence, false
			}
		}
	}
	c.turn.answered = !m.goesOn
}

// narration reads text whose speaker is unknown, such as notes or a client's own summary.
func (c *conversation) narration(text string) {
	c.tasks.message++
	m, asker := &agentMessage{}, &personMessage{}
	for b := range blocks(text) {
		first := true
		for sentence := range sentences(b.text) {
			p := parse(sentence)
			if p.empty() {
				continue
			}
			if b.section == objectiveSection && first && !b.item || c.objective.text == "" && b.section == noSection && p.terms().len() > 1 {
				c.objective = objective{text: strings.Clone(sentence), terms: p.terms()}
			}
			switch found := roleOf(p); {
			case b.section == objectiveSection && (first || found != instructs):
			case b.section == ruleSection || found == instructs && b.section != nextSection && b.section != decisionSection && !p.opens(past):
				remember(&c.instructions, sentence)
			case b.section == noSection && b.box == noBox && (found == requests && !p.opens(taskLead) || found == cancels):
				c.personClauses(asker, b, p)
			default:
				c.agentSentence(m, b, p, first)
			}
			m.previous, first = sentence, false
			c.tasks.message++ // In notes, a later sentence may finish what an earlier one left open.
		}
	}
}

func (c *conversation) agentSentence(m *agentMessage, b block, p phrase, first bool) {
	unexplained := m.unexplained
	c.tasks.number = b.number
	m.unexplained, m.goesOn = nil, false
	c.turn.asksBack = c.turn.asksBack || p.question()
	stated := first && (b.item || b.lead != "") && !strings.HasSuffix(p.source, ":")
	if stated && saysNothing(p.source) {
		return
	}
	switch {
	case unexplained != nil && p.explains():
		unexplained.explain(p)
	case b.section == optionSection && b.item && !p.has(proposed):
	case first && b.box == tickedBox:
		c.achieved(m, p)
	case stated && (b.box == openBox || b.section == nextSection || b.listsOpenWork()) && (p.state() != finished || b.box == openBox || b.item):
		c.leftOpen(m, p, p, b.item)
	case stated && b.section == planSection && b.item && p.imperative() && !p.decides():
		if !p.starts(looking) && !b.nested {
			c.tasks.add(p, p.String(), asked, c.turns)
		}
	case stated && b.section == decisionSection:
		c.agentDecided(m, p)
	case stated && b.section == blockerSection && p.state() != finished:
		c.troubles.describe(p.String(), p.withoutCues(failing|fault|blocked), p.cues()|still, c.tasks.message)
	case stated && b.section == fileSection:
		c.files.mention(p.source, false)
	case stated && b.item && (b.section == doneSection || m.changing && b.lead != "") && !takesBack(p.source) && !p.decides():
		c.files.mention(p.source, false)
		c.achieved(m, p)
		m.changing = true
	case c.deadEnd(p, m.previous):
		c.turn.setback = true
	default:
		c.agentClauses(m, p)
		if b.nested && m.changing { // It tells of the item above it, and leads into no list.
			m.changing = false
			if !strings.Contains(m.previous, " ") {
				c.files.mention(m.previous, false)
			}
		}
	}
}

// listsOpenWork reports whether the block is an item under a line such as "Things I didn't get to:".
func (b block) listsOpenWork() bool {
	if !b.item || b.section != noSection || b.lead == "" {
		return false
	}
	lead := parse(b.lead)
	return lead.has(unfinished|later) || lead.state() == open && !lead.explainsNeed() && !lead.opens(intent)
}

func (c *conversation) agentClauses(m *agentMessage, p phrase) {
	m.changing = false
	if c.placesPromised(p) {
		return
	}
	if p.cues()&^(stop|determiner|pronoun|and|gerund|general|action|subordinate|addition) == 0 && !p.starts(gerund) {
		c.described(p)
		return
	}
	if p.has(unsolved) && !p.question() {
		c.unsolved(m, p)
		return
	}
	clauses := p.clauses()
	last := unstated
	for i, clause := range clauses {
		found := clause.state()
		switch {
		case clause.main().has(proposed) && !clause.main().has(negation):
			c.propose(m, clause.toEnd(p).skip(filler))
			return
		case clause.opens(offer) || clause.has(offer) && p.question():
			c.offered(clause.from(clause.index(offer)).task(), p)
			return
		case p.question():
			return
		case clause.decides() && !clause.onlyLooks():
			c.agentDecided(m, decisionIn(clauses, i, p))
			if clause.skip(filler|subject).starts(past) && clause.has(changed) {
				c.achieved(m, clause)
			} else if clause.opens(intent) && !clause.has(decided) && !clause.task().starts(choosing) {
				c.announce(m, clause, false)
			}
		case clause.announces() || last == open && m.goesOn && clause.skip(filler).imperative():
			c.announce(m, clause, last == open || clause.has(taskLead) || clause.opens(and) && i == 0)
			found = open
		case clause.opens(needing) && !strings.HasSuffix(p.source, ":"):
			// It stands until the agent's next word, which shows that it has what it needed.
			c.turn.next = c.tasks.add(clause.task(), clause.skip(filler|and|but).String(), announced, c.turns)
		case found == open && !strings.HasSuffix(p.source, ":") && !clause.explainsNeed(), last == open && found == unstated && clause.skip(filler).imperative():
			c.leftOpen(m, clause, p, false)
			found = open
		case found == finished && !clause.opens(looking):
			c.achieved(m, clause)
		case found == troubled && (last != finished || clause.starts(but) || clause.has(still|blocked)):
			told := clause.toEnd(p)
			if told.withoutCues(failing|fault|blocked).len() < 2 {
				told = p
			}
			c.troubles.describe(told.skip(filler).String(), told.withoutCues(failing|fault|blocked), clause.cues(), c.tasks.message)
			c.turn.setback = true
		case found == unstated:
			c.described(clause)
		}
		last = found
	}
}

// placesPromised takes "the deploy workflow is in deploy.yml" as the report of
// the step that the agent promised, in a chat where no tool call shows the edit.
func (c *conversation) placesPromised(p phrase) bool {
	promised, verb := c.turn.promised, p.index(auxiliary)
	if promised == nil || promised.closed || c.files.toolsSeen || verb < 1 || !p.after(verb).starts(stop) || p.has(fault|failing|negation|hedge|still|intent) || p.question() {
		return false
	}
	named, place := p.upTo(verb).terms(), p.after(verb).skip(stop)
	// Where a fault lies, or a thing that is to change, is found before the work.
	wording := parse(promised.text)
	if fileName(place.firstField()) == "" || !wording.starts(creating) || named.shared(wording.after(0).skip(grammar).firstTerms()) == 0 {
		return false
	}
	promised.closed, c.turn.delivered, c.tasks.reportedIn = true, true, c.turns
	c.files.mention(place.String(), false)
	return true
}

// announces finds "now I'll add the tests" and "Adding the tests now".
func (p phrase) announces() bool {
	body := p.skip(filler | and | but | taskLead&^unfinished)
	if p.has(later) {
		return false
	}
	return body.starts(intent) || body.starts(request) && body.task().imperative() ||
		body.starts(gerund) && !body.starts(unfinished|blocked|failing) && !body.main().has(auxiliary|done|past|failing|futile) && (p.has(present) || len(body.words) < 8)
}

// explainsNeed finds "the header should be lower case", which describes and leaves nothing to do.
func (p phrase) explainsNeed() bool {
	return !p.has(unfinished|later|negation) && !p.main().endsLeftOver() && !p.opens(taskLead|intent) && !p.admitsUnfinished()
}

// onlyLooks finds "I'll use grep to look for callers".
func (p phrase) onlyLooks() bool { return p.main().has(looking) && p.alternative() < 0 }

// announce takes in what the agent says it will do. A step that is to follow
// others stays open until it is done, and one that starts at once does not.
func (c *conversation) announce(m *agentMessage, clause phrase, follows bool) {
	wording := clause.task()
	m.goesOn = !clause.has(subordinate)
	if wording.starts(looking) && !follows || wording.has(command|negation|rule) {
		m.goesOn = wording.starts(looking)
		return
	}
	c.attempt = strings.Clone(wording.String())
	how := announced
	if follows && !wording.starts(looking) && !strings.HasSuffix(clause.source, ":") {
		how, m.goesOn = asked, false
	}
	if added := c.tasks.addAll(wording, how, c.turns); len(added) > 0 && (c.turn.next == nil || !follows) {
		c.turn.next = added[0]
	}
}

func (c *conversation) dropAnnouncement() {
	if c.turn.next != nil && c.turn.next.standing == announced {
		c.turn.next = nil
	}
}

// described takes a plain statement that follows work as a description of it.
func (c *conversation) described(clause phrase) {
	if c.turn.delivered && !clause.has(negation|hedge|looking|still|later) && !clause.imperative() {
		c.turn.evidence = clause.terms().with(c.turn.evidence)
	}
}

// offered notes "shall I add tests?", which is a task only if the person says yes.
func (c *conversation) offered(wording, sentence phrase) {
	if wording.starts(looking) || !sentence.question() && !wording.imperative() {
		return
	}
	before := c.tasks.lastAdded()
	next := c.tasks.add(wording, wording.String(), announced, c.turns)
	if next == nil {
		return
	}
	if next != before && next == c.tasks.lastAdded() {
		next.closed, next.implied = true, true
	}
	c.turn.next = next
}

// leftOpen takes in work that is said to remain. A list's item is kept whole.
func (c *conversation) leftOpen(m *agentMessage, clause, sentence phrase, whole bool) {
	wording := clause.task()
	if wording.terms().len() == 0 { // "I haven't done that yet"
		if wording = sentence.skip(filler); wording.terms().len() == 0 && !sentence.has(nothing) {
			wording = parse(m.previous).skip(filler)
		}
	}
	var added []*task
	if whole {
		added = append(added, c.tasks.add(wording, clause.String(), parked, c.turns))
	} else {
		added = c.tasks.addAll(wording, parked, c.turns)
	}
	if len(added) > 0 && c.turn.next == nil {
		c.turn.next = added[0]
	}
}

func (c *conversation) achieved(m *agentMessage, clause phrase) {
	about := c.completed(clause)
	c.turn.delivered, c.turn.setback = true, false
	c.dropAnnouncement()
	c.turn.evidence = about.with(c.turn.evidence)
	if at := clause.index(changed); at >= 0 {
		m.changing = true
		c.decisions.work()
		c.mentionFiles(clause, at)
		c.attempt = strings.Clone(clause.skip(filler).String())
	} else if clause.has(present) && !clause.has(working) { // "`a.py` now retries"
		c.mentionFiles(clause, clause.index(present))
	}
	if about.len() > 1 {
		c.finished.push(item{text: strings.Clone(clause.skip(filler | and | but).String())})
	}
}

// mentionFiles takes the files of a report, up to where it turns to files that were only consulted.
func (c *conversation) mentionFiles(clause phrase, verb int) {
	if c.files.toolsSeen {
		return
	}
	for i := verb + 1; i < len(clause.words); i++ {
		// In "added a check to a.py", the check is a noun.
		consults := clause.words[i].cues&looking != 0 && (clause.words[i].cues&(past|gerund) != 0 || clause.words[i-1].cues&(stop|and|subject|subordinate) != 0)
		if consults || clause.words[i].cues&(because|negation|comparison) != 0 {
			clause = clause.upTo(i)
		}
	}
	c.files.mention(clause.String(), clause.words[verb].cues&deleting != 0 && fileName(clause.after(verb).skip(determiner).firstField()) != "")
}

func (p phrase) firstTerms() terms { return p.upTo(min(1, len(p.words))).terms() }

func (p phrase) firstField() string {
	field, _, _ := strings.Cut(p.String(), " ")
	return field
}

// completed takes in anyone's word that something is done, and returns its terms.
func (c *conversation) completed(clause phrase) terms {
	about := clause.terms()
	if clause.has(everything) && !clause.has(working) {
		c.tasks.finishAll(c.turns)
	}
	for _, t := range c.tasks.numbered(clause) {
		t.closed, c.tasks.reportedIn = true, c.turns
	}
	if clause.has(changed) {
		c.tasks.made(clause.String())
	}
	c.tasks.report(about, clause.has(working) && !clause.has(changed), c.turns)
	c.troubles.report(clause, about, c.tasks.message)
	return about
}

func (c *conversation) agentDecided(m *agentMessage, wording phrase) {
	reverses := wording.has(reversal) || m.previous != "" && parse(m.previous).has(futile|reversal)
	about := wording.terms()
	if reverses {
		about = about.with(termsOf(m.previous))
	}
	if kept := c.decide(newChoice(wording, c.turns), reverses, about); kept != nil && kept.Reason == "" {
		m.unexplained = kept
	}
}

func (c *conversation) propose(m *agentMessage, wording phrase) {
	proposal := newChoice(wording, c.turns)
	proposal.reverses, proposal.about = wording.has(reversal), wording.terms().with(termsOf(m.previous))
	c.decisions.proposal = proposal
	if proposal.Reason == "" {
		m.unexplained = proposal
	}
}

// deadEnd keeps a sentence that tells of an attempt that failed, with the
// sentence before it when that names the attempt.
func (c *conversation) deadEnd(p phrase, previous string) bool {
	cues := p.cues()
	if p.question() || p.opens(hedge|request|command) || p.task().imperative() {
		return false
	}
	triedHere := cues&tried != 0 && p.words[p.index(tried)].cues&gerund == 0
	wentWrong := cues&(failing|still|blocked|but) != 0 || cues&negation != 0 && cues&(auxiliary|working) != 0
	wentWrong = wentWrong || p.opens(tried) && cues&(done|working) == 0 && p.nextJoint(0) < len(p.words)
	triedBefore := !triedHere && (wentWrong || cues&futile != 0) && previous != "" && parse(previous).opens(tried) && !c.knownDeadEnd(previous)
	if cues&futile == 0 && (!triedHere || !wentWrong) && !triedBefore {
		return false
	}
	text, attempt := p.skip(filler).String(), p.clauses()[0]
	if triedBefore || attempt.refersBack() {
		switch {
		case triedBefore || previous != "" && termsOf(previous).len() > 1:
			text, attempt = previous+" "+text, parse(previous)
		case c.attempt != "":
			text, attempt = c.attempt+": "+text, parse(c.attempt)
		}
	}
	if termsOf(text).len() > 0 {
		remember(&c.deadEnds, text)
	}
	c.afterDeadEnd(p, attempt)
	return true
}

// refersBack finds "that didn't help" and "this approach won't work", which do not name the attempt.
func (p phrase) refersBack() bool {
	p = p.skip(filler | subject | nothing)
	if at := p.index(futile); at > 0 && p.starts(pronoun|determiner) {
		return p.upTo(at).terms().len() == 0
	}
	return p.starts(pronoun|futile|still) && p.withoutCues(fault|failing).len() == 0
}

func (c *conversation) knownDeadEnd(sentence string) bool {
	last := c.deadEnds.len() - 1
	return last >= 0 && strings.Contains(sentence, c.deadEnds.items[last].text)
}

// afterDeadEnd withdraws what rested on the attempt, and reads what the sentence goes on to say.
func (c *conversation) afterDeadEnd(p, attempt phrase) {
	givenUp := attempt.main().terms()
	c.decisions.withdraw(givenUp, c.turns+1)
	c.finished.remove(func(old item) bool { return old.text == c.attempt })
	for _, t := range c.tasks.tasks {
		t.closed = t.closed || t.standing != onList && t.turn >= c.turns-1 && t.terms.within(givenUp) > 0.5
	}
	clauses := p.clauses()
	for i, clause := range clauses {
		switch found := clause.state(); {
		case i > 0 && clause.decides():
			c.decide(newChoice(clause.toEnd(p).skip(filler|and|but), c.turns), true, givenUp)
		case clause.has(still) && clause.has(failing|fault), clause.has(futile) && clause.from(clause.index(futile)).has(fault):
			c.troubles.describe(clause.skip(filler).String(), clause.withoutCues(failing|fault|blocked), still, c.tasks.message)
		case i > 0 && found == open && !clause.explainsNeed():
			c.leftOpen(&agentMessage{}, clause, p, false)
		case clause.undoes():
			c.tasks.report(clause.terms(), false, c.turns)
		}
	}
}

// unsolved takes in a sentence that admits to a fault without a cure.
func (c *conversation) unsolved(m *agentMessage, p phrase) {
	text, about := p.skip(filler).String(), p.withoutCues(failing|fault|blocked|unsolved)
	for _, clause := range p.clauses() {
		if clause.state() == finished && !clause.has(unsolved) {
			c.achieved(m, clause)
		}
	}
	if about.len() < 2 && m.previous != "" { // "I don't know why."
		text, about = m.previous+" "+text, parse(m.previous).withoutCues(failing|fault|blocked)
	}
	c.troubles.describe(text, about, still, c.tasks.message)
	c.turn.setback = true
}
