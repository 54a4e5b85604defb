package digest

import (
	"slices"
	"strings"
)

// choice is a decision, with the terms by which a later one overturns it.
type choice struct {
	Decision
	// pick is what was chosen, topic what it was chosen for, all is both, and lost is the alternative.
	pick, topic, all, lost terms
	turn                   int
	byPerson               bool
	// reverses and about are the arguments with which a proposal is added if it is taken.
	reverses bool
	// actedOn marks a proposal that work followed.
	actedOn bool
	about   terms
}

func newChoice(wording phrase, turn int) *choice {
	said := strings.Clone(wording.String())
	chosen, reason := wording.reasoned()
	c := &choice{Decision: Decision{Text: said, Said: said}, turn: turn}
	if !reason.empty() {
		c.Text, c.Reason = strings.Clone(chosen.String()), strings.Clone(reason.String())
	}
	if at := chosen.alternative(); at >= 0 {
		lost, rest := chosen.after(at).nounGroup()
		c.lost = lost.terms()
		chosen = phrase{chosen.source, append(chosen.words[:at:at], rest.words...)}
	}
	if at := chosen.index(decided | proposed | choosing); at >= 0 && chosen.after(at).terms().len() > 0 {
		c.topic = chosen.upTo(at).withoutCues(reversal | cancel)
		chosen = chosen.after(at)
	}
	pick, topic := chosen.nounGroup()
	c.pick, c.topic = pick.withoutCues(reversal), c.topic.with(topic.withoutCues(reversal))
	c.all = c.pick.with(c.topic)
	return c
}

// nounGroup cuts a phrase at the first preposition or pause after its first term.
func (p phrase) nounGroup() (group, rest phrase) {
	named := false
	for i, w := range p.words {
		if named && (w.cues&(stop|and|but|subordinate) != 0 || w.pause != 0) {
			return p.upTo(i), p.from(i)
		}
		named = named || w.cues&grammar == 0 && !w.joined
	}
	return p, p.from(len(p.words))
}

func (c *choice) explain(reason phrase) {
	c.Reason = strings.Clone(reason.skip(because).String())
	c.Said += ". " + reason.String()
}

func (c *choice) cleaned() Decision {
	return Decision{Text: Clean(c.Text, maxItem), Reason: Clean(c.Reason, maxItem), Said: Clean(c.Said, maxItem)}
}

// decisionLog holds the decisions that stand.
type decisionLog struct {
	recent[*choice]
	// proposal is the agent's advice, which becomes a decision if the person takes it.
	proposal *choice
}

// add takes in a decision, and returns the entry that stands for it. When the
// message reverses something, about is the terms of the whole message.
func (l *decisionLog) add(added *choice, reverses bool, about terms) *choice {
	if added.all.len() == 0 {
		return nil
	}
	if p := l.proposal; p != nil && p != added && added.Reason == "" && p.Reason != "" && p.pick.shared(added.all) > 0 {
		added.Reason, added.Said = p.Reason, added.Said+" ("+p.Reason+")"
	}
	overturned := l.remove(added.overturns)
	for i, old := range l.items {
		if added.repeats(old) {
			if old.Reason == "" && (added.Reason != "" || added.all.len() > old.all.len()) {
				added.lost = added.lost.with(old.lost)
				l.items[i] = added
			}
			return l.items[i]
		}
	}
	if reverses && !overturned {
		l.reverse(added, about)
	}
	l.push(added)
	return added
}

func (c *choice) overturns(old *choice) bool {
	if (c.all.mask|c.lost.mask)&(old.all.mask|old.lost.mask) == 0 {
		return false
	}
	return c.lost.without(c.all).shared(old.all) > 0 && (c.lost.shared(old.pick) > 0 || c.lost.within(old.all) > 0.5) ||
		old.lost.without(old.all).shared(c.pick) > 0 && c.pick.within(old.lost) >= 0.5 ||
		c.turn != old.turn && c.pick.shared(old.pick) == 0 && c.topic.len() > 0 && c.topic.within(old.topic) == 1 && old.topic.within(c.topic) == 1
}

// repeats finds the same decision said again, as when the agent confirms it.
func (c *choice) repeats(old *choice) bool {
	if c.all.mask&old.all.mask == 0 {
		return false
	}
	if c.turn == old.turn {
		return c.all.resembles(old.all) || c.pick.shared(old.pick) > 0 && (c.pick.within(old.all) == 1 || old.pick.within(c.all) == 1)
	}
	return c.all.within(old.all) == 1 || old.all.within(c.all) == 1
}

// reverse removes the decision that a change of mind is most likely about.
func (l *decisionLog) reverse(added *choice, about terms) {
	var likeliest *choice
	best := 0.0
	for _, old := range l.items {
		score := old.all.within(about) + old.pick.within(about)
		if (old.turn < added.turn || !old.byPerson) && score >= 1.0/3 && score >= best {
			likeliest, best = old, score
		}
	}
	if last := l.len() - 1; likeliest == nil && last >= 0 && l.items[last].turn == added.turn-1 && added.topic.len() == 0 && added.lost.len() == 0 {
		likeliest = l.items[last]
	}
	l.remove(func(old *choice) bool { return old == likeliest })
}

// withdraw removes earlier decisions for something that has been given up.
func (l *decisionLog) withdraw(givenUp terms, turn int) {
	l.remove(func(old *choice) bool {
		return old.turn < turn && old.pick.mask&givenUp.mask != 0 && (old.pick.within(givenUp) > 0.5 || givenUp.within(old.all) == 1)
	})
}

// work notes that something was done, which may be what was proposed.
func (l *decisionLog) work() {
	if l.proposal != nil {
		l.proposal.actedOn = true
	}
}

// Standing tells, for decisions from old to new, which no later one overturns or repeats.
func Standing(decisions []string) []bool {
	var log decisionLog
	kept := make([]*choice, len(decisions))
	for i, text := range decisions {
		wording := parse(clip(text, maxSentence))
		kept[i] = newChoice(wording, 2*i) // not adjacent turns: only words can connect them
		log.remove(func(old *choice) bool { return old.Said == kept[i].Said })
		if log.add(kept[i], wording.has(reversal), wording.terms()) == nil {
			log.push(kept[i])
		}
	}
	stands := make([]bool, len(decisions))
	for i := range kept {
		stands[i] = slices.Contains(log.items, kept[i])
	}
	return stands
}
