// Package digest reduces what was said in a session to what the next one
// needs. It only ever selects the authors' own words, guided by the cue words
// in cues/, and uses no model.
package digest

import (
	"slices"
	"strings"
)

// Items are the lists in a session's summary.
type Items struct {
	Accomplishments []string
	Decisions       []Decision
	Blockers        []string
	NextSteps       []string
}

// FromSummary finds the items in a sentence, in prose, or in Markdown with
// headings. What it cannot place it leaves out.
func FromSummary(summary string) Items {
	collector := itemCollector{seen: map[listed]bool{}}
	for b := range blocks(summary) {
		collector.block(b)
	}
	return collector.Items
}

type listed struct {
	state state
	text  string
}

type itemCollector struct {
	Items
	seen map[listed]bool
	// unexplained is set while the last thing read is a decision with no reason.
	unexplained bool
}

var sectionStates = map[section]state{doneSection: finished, decisionSection: settled, blockerSection: troubled, nextSection: open}

func (c *itemCollector) block(b block) {
	under := sectionStates[b.section]
	switch {
	case b.code:
	case b.box == tickedBox && under != settled:
		c.add(finished, b.text)
	case b.box == openBox && under != troubled:
		c.add(open, b.text)
	case b.section == fileSection || b.section == optionSection || b.section == resumeSection || b.section == objectiveSection || saysNothing(b.text):
	case under == settled && (b.nested || !b.item) && c.explain(parse(clip(b.text, maxSentence))):
	case under != unstated && b.item && (under != finished || !takesBack(b.text)):
		c.add(under, b.text)
	default:
		c.prose(b, under)
	}
}

func saysNothing(text string) bool {
	if len(text) > 40 {
		return false
	}
	p := parse(strings.ReplaceAll(text, "/", " "))
	return p.skip(nothing).empty()
}

// takesBack reports whether an item in a list of finished work says that it is not.
func takesBack(text string) bool {
	return slices.ContainsFunc(parse(clip(text, maxSentence)).clauses(), func(clause phrase) bool {
		return clause.admitsUnfinished() || clause.has(negation|still) && (clause.state() == open || clause.state() == troubled && clause.has(still))
	})
}

// prose reads a paragraph. A label or a heading gives its first sentence, and
// those that say nothing else, the state under.
func (c *itemCollector) prose(b block, under state) {
	first := true
	for text := range sentences(b.text) {
		sentence := parse(text)
		label, rest, _ := strings.Cut(text, ":")
		if named, whole := vocabulary().heading(clip(label, 60)); whole && sectionStates[named] != unstated && rest != "" {
			sentence, under, first = parse(strings.TrimSpace(rest)), sectionStates[named], true
		}
		if !saysNothing(sentence.source) && !strings.HasSuffix(text, ":") && (!sentence.question() || under != unstated) && !c.explain(sentence) {
			c.sentence(sentence, under, first)
		}
		first = false
	}
}

func (c *itemCollector) sentence(sentence phrase, under state, labelled bool) {
	previous := unstated
	clauses := sentence.clauses()
	for i := 0; i < len(clauses); i++ {
		clause := clauses[i]
		body := clause.skip(filler | and | but)
		found := clause.state()
		switch {
		case clause.decides() && (under != open || found == settled):
			if found == finished && body.has(changed) {
				c.add(finished, body.main().String())
			}
			found = settled
		case found == settled:
			found = unstated
		case found == abandoned && body.undoes():
			found = finished
		case found == abandoned && body.has(failing|still):
			found = troubled
		case found == unstated && previous == open && body.imperative():
			found = open
		}
		if under != unstated && (found == unstated || labelled && i == 0 && under != finished) {
			found = under
		}
		switch found {
		case open:
			body = clause.task()
		case settled:
			if i+1 < len(clauses) && clauses[i+1].words[0].cues&(and|but) == 0 && (clauses[i+1].state() == unstated || clauses[i+1].starts(pronoun)) {
				i++ // "chose SQLite; it needs no server"
				body.words = body.words[:len(body.words)+len(clauses[i].words)]
			}
		case finished:
			if i+1 < len(clauses) && clauses[i+1].state() == abandoned && clauses[i+1].skip(filler).starts(pronoun|futile) {
				continue // "raised the limit, but it didn't help"
			}
		default:
		}
		if under != unstated || body.terms().len() > 0 || len(body.words) > 1 {
			c.add(found, body.String())
		}
		previous = found
	}
}

// explain takes a sentence as the reason for the decision before it, if it is one.
func (c *itemCollector) explain(sentence phrase) bool {
	explains := c.unexplained && sentence.explains()
	c.unexplained = false
	if explains {
		last := &c.Decisions[len(c.Decisions)-1]
		last.Reason = sentence.skip(because).String()
		last.Said = strings.TrimSuffix(last.Said, ".") + ". " + sentence.String()
	}
	return explains
}

func (c *itemCollector) add(found state, text string) {
	c.unexplained = false
	key := listed{found, strings.ToLower(text)}
	if text == "" || c.seen[key] {
		return
	}
	c.seen[key] = true
	switch found {
	case finished:
		c.Accomplishments = append(c.Accomplishments, text)
	case open:
		c.NextSteps = append(c.NextSteps, text)
	case troubled:
		c.Blockers = append(c.Blockers, text)
	case settled:
		decision := ParseDecision(text)
		c.Decisions = append(c.Decisions, decision)
		c.unexplained = decision.Reason == ""
	case unstated, abandoned:
	}
}

// clip shortens text to at most limit bytes, at a space if there is one near, and marks the cut.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	cut := strings.ToValidUTF8(text[:max(limit-len("…"), 0)], "")
	if space := strings.LastIndexByte(cut, ' '); space > limit*3/4 {
		cut = cut[:space]
	}
	return cut + "…"
}

// Instructions finds the standing instructions in a session's summary.
func Instructions(summary string) (found []string) {
	for b := range blocks(summary) {
		for sentence := range sentences(b.text) {
			p := parse(sentence)
			if b.section == ruleSection || b.section == noSection && !p.opens(past) && !p.starts(nothing) && p.commands() {
				found = append(found, sentence)
			}
		}
	}
	return found
}
