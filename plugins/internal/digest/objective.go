package digest

import (
	"cmp"
	"strings"
)

// objective is the person's goal, and their last request since they set it.
type objective struct {
	text       string
	terms      terms
	latest     string
	latestTurn int
	// earlier is the goal that this one followed without replacing it.
	earlier string
	// dropped says that the person has called the goal off.
	dropped bool
}

// maxObjective is about how many bytes of a message make its objective.
const maxObjective = 400

// aim decides whether a message sets a new objective or is a step towards the old one.
func (c *conversation) aim(m *personMessage, hadOpen bool) {
	gist := m.gist
	if len(gist) == 0 {
		gist = m.rest
	}
	text := strings.Clone(strings.Join(gist, " "))
	about := termsOf(text)
	if c.turns == 1 {
		c.facts.Opening = strings.Clone(m.previous)
	}
	if about.len() == 0 {
		return
	}
	if len(m.gist) > 0 || m.cues == 0 {
		c.turn.request = text
	}
	o := &c.objective
	wants := m.asks || m.troubled
	fresh := wants && !hadOpen && !m.adds && !m.objects && about.len() >= 3 && about.shared(o.terms) == 0 && m.cues&still == 0
	pivots := (m.cues&pivot != 0 || o.dropped) && wants && about.len() > 1
	switch {
	case o.text == "" || o.terms.len() < 2 && about.len() > o.terms.len(), pivots, fresh:
		earlier := ""
		if !pivots && o.terms.len() > 1 {
			earlier = cmp.Or(o.earlier, o.text)
		}
		*o = objective{text: text, terms: about, earlier: earlier}
		if len(m.requests) == 1 || m.detailed {
			m.requests[0].goal = true
		}
	case m.asks && about.len() > 1 || m.cues == 0 && about.len() > 3:
		o.latest, o.latestTurn = text, c.turns
	}
}
