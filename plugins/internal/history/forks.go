package history

import (
	"cmp"
	"slices"
	"time"
)

// creditOriginals gives each turn that several conversations share to the one that had it first.
// The facts of a fork then tell only of its own turns.
func (s Store) creditOriginals(all []*Facts) {
	type start struct {
		title string
		began time.Time
	}
	families := map[start][]*Facts{}
	for _, facts := range all {
		key := start{facts.Title, facts.Began().UTC()}
		families[key] = append(families[key], facts)
	}
	for _, family := range families {
		if len(family) == 1 {
			continue
		}
		dated := !slices.ContainsFunc(family, func(f *Facts) bool { return f.Created.IsZero() })
		slices.SortStableFunc(family, func(a, b *Facts) int {
			if dated {
				return cmp.Or(a.Created.Compare(b.Created), a.Ended().Compare(b.Ended()))
			}
			return a.Ended().Compare(b.Ended()) // people mostly leave a session when they fork it
		})
		firstIn := map[string]string{}
		for _, facts := range family {
			c, _ := s.Load(facts.ID) // the listing has read it
			facts.Family, facts.Copied = family[0].ID, map[int]bool{}
			c.Turns = slices.DeleteFunc(c.Turns, func(turn Turn) bool {
				key := turn.Key()
				firstIn[key] = cmp.Or(firstIn[key], facts.ID)
				facts.Copied[turn.Number] = key != "" && firstIn[key] != facts.ID
				return facts.Copied[turn.Number]
			})
			c.deriveFacts()
			if facts.Files, facts.Commits, facts.Closes = c.Files, c.Commits, c.Closes; len(c.Active) > 0 {
				facts.Active = c.Active
			}
		}
	}
}
