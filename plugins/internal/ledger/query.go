package ledger

import (
	"fmt"
	"slices"
	"strings"

	"github.com/carryover/carryover/plugins/internal/prose"
	"github.com/carryover/carryover/plugins/internal/record"
	"github.com/carryover/carryover/plugins/internal/text"
)

// Current returns the open items of a kind. Those that were last said come
// first, in the order of the list that said them.
func (l *Ledger) Current(kind Kind) (items []*Item) {
	taken := map[*Item]bool{} // those that were said again, and so have their place
	for end := len(l.Items); end > 0; {
		start := end - 1
		for start > 0 && l.Items[start-1].Record == l.Items[start].Record {
			start--
		}
		for _, said := range l.Items[start:end] {
			if item := said.Standing(); item.Kind == kind && item.Status == Open && !taken[item] {
				if items = append(items, item); said.Repeats {
					taken[item] = true
				}
			}
		}
		end = start
	}
	return items
}

// StillTrue returns a record without the sentences of its summary that state an item which has ended since.
func (l *Ledger) StillTrue(r record.Record) record.Record {
	var ended []string
	for _, item := range l.Items {
		if item.Record.ID == r.ID && item.Standing().Status != Open {
			ended = append(ended, item.Text, "")
		}
	}
	if len(ended) == 0 {
		return r
	}
	cutEnded := strings.NewReplacer(ended...) // it looks for them all in one pass
	var kept strings.Builder
	for line := range strings.Lines(r.Summary) {
		sentences := slices.DeleteFunc(prose.Sentences(line), func(sentence string) bool {
			return cutEnded.Replace(sentence) != sentence
		})
		kept.WriteString(strings.Join(sentences, " ") + "\n")
	}
	r.Summary = record.Clean(kept.String())
	return r
}

// Get returns the item with that whole id, or nil.
func (l *Ledger) Get(id string) *Item { return l.byID[id] }

// Standing returns the item that stands for this one: itself, unless it only repeats another.
func (i *Item) Standing() *Item {
	if i.Repeats {
		return i.ReplacedBy
	}
	return i
}

// Copies returns the ids of the items and of all their repeats. To end one, a record must name them all.
func (l *Ledger) Copies(items ...*Item) (ids []string) {
	standing := map[*Item]bool{}
	for _, item := range items {
		standing[item.Standing()] = true
	}
	for _, item := range l.Items {
		if standing[item.Standing()] {
			ids = append(ids, item.ID)
		}
	}
	return ids
}

// Find returns the item whose id has that prefix. The error lists the candidates.
func (l *Ledger) Find(prefix string) (*Item, error) {
	id := strings.ToLower(strings.Trim(prefix, " []()`#"))
	var found []*Item
	for _, item := range l.Items {
		if id != "" && strings.HasPrefix(item.ID, id) {
			found = append(found, item)
		}
	}
	switch len(found) {
	case 1:
		return found[0], nil
	case 0:
		open := slices.DeleteFunc(slices.Clone(l.Items), func(item *Item) bool { return item.Status != Open })
		if len(open) == 0 {
			return nil, fmt.Errorf("no item has the id %q, and none is open; nothing was changed", text.Shorten(prefix, 40))
		}
		return nil, fmt.Errorf("no item has the id %q, so nothing was changed; the newest open items are %s", text.Shorten(prefix, 40), candidates(open))
	}
	return nil, fmt.Errorf("%d items have an id that starts with %q, so nothing was changed; give more of one of %s", len(found), id, candidates(found))
}

func candidates(items []*Item) string {
	const most = 12
	var named []string
	for _, item := range slices.Backward(items[max(0, len(items)-most):]) {
		named = append(named, fmt.Sprintf("%s (%s: %s)", item.ID, item.Kind, text.Shorten(item.Text, 60)))
	}
	if len(items) > most {
		named = append(named, fmt.Sprintf("and %d more, which list_items shows", len(items)-most))
	}
	return strings.Join(named, ", ")
}

// ShortID returns the start of an item's id, or the whole id if another has the same start.
func (l *Ledger) ShortID(item *Item) string {
	short := item.ID[:6]
	if slices.ContainsFunc(l.Items, func(other *Item) bool { return other.ID[0] == short[0] && other != item && other.ID[:6] == short }) {
		return item.ID
	}
	return short
}

// LeftOut returns the ids that a new close lets lapse: the steps and blockers
// of each list that it declares, which its thread held when its session began
// or which that session added, and which it does not say again. isOwn reports
// whether a record is by the person who closes.
func (l *Ledger) LeftOut(closing *record.Record, isOwn func(*record.Record) bool) (ids []string) {
	kept := map[sameness]bool{}
	for kind, texts := range map[Kind][]string{Step: closing.NextSteps, Blocker: closing.Blockers} {
		for _, said := range texts {
			kept[sameness{kind: kind, words: Words(said)}] = true
		}
	}
	steps, blockers := closing.Declares(record.NextSteps), closing.Declares(record.Blockers)
	for _, item := range l.Items {
		r := item.Record
		if declared := item.Kind == Step && steps || item.Kind == Blocker && blockers; !declared || item.Standing().Status != Open || r.Branch != closing.Branch || !isOwn(r) {
			continue
		}
		sameSession := r.Began.Equal(closing.Began) || r.Transcript.ID != "" && r.Transcript.ID == closing.Transcript.ID
		wasHeld := closing.Began.IsZero() || r.Time.Before(closing.Began) || sameSession
		saidAgain := kept[sameness{kind: item.Kind, words: Words(item.Text)}] && ThreadOf(r) == ThreadOf(closing)
		if wasHeld && !saidAgain {
			ids = append(ids, item.ID)
		}
	}
	return ids
}

// LapsedBy returns what a record has let lapse and has not said again, once each.
func (l *Ledger) LapsedBy(recordID string) (lapsed []*Item) {
	said := map[sameness]bool{}
	key := func(item *Item) sameness {
		return sameness{item.Kind, Thread{Branch: item.Record.Branch}, Words(item.Text)}
	}
	for _, item := range l.Items {
		if item.Status == Open && item.Kind.IsThreaded() {
			said[key(item)] = true
		}
	}
	for _, item := range l.Items {
		if item.Status == Lapsed && item.EndedBy.ID == recordID && !said[key(item)] {
			lapsed, said[key(item)] = append(lapsed, item), true
		}
	}
	return lapsed
}
