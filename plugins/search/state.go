package search

import (
	"context"
	"slices"

	"github.com/carryover/carryover/plugins/internal/history"
	"github.com/carryover/carryover/plugins/internal/ledger"
	"github.com/carryover/carryover/plugins/internal/memory"
	"github.com/carryover/carryover/plugins/search/entry"
	"github.com/carryover/carryover/plugins/search/index"
)

// cachedState is a reading of the records, which is kept until one of them changes.
type cachedState struct {
	revision int
	memory   *memory.Memory
	records  map[string]memory.Entry
	// ended holds the items that no longer stand, by the id of their record.
	ended map[string][]*ledger.Item
	open  map[itemKey]*ledger.Item

	// facts has the kept conversations by their ids, and closedIn is history.ClosedIn for them.
	// They are read when they are first needed, and hold for that revision of the index's.
	facts                 map[string]*history.Facts
	closedIn              map[string]string
	conversationsRevision int
}

// itemKey is equal for items in the same words.
type itemKey struct {
	kind          ledger.Kind
	branch, words string
}

func keyOf(item *ledger.Item) itemKey {
	said := itemKey{kind: item.Kind, words: ledger.Words(item.Wording())}
	if item.Kind.IsThreaded() {
		said.branch = item.Record.Branch
	}
	return said
}

func stateOf(m *memory.Memory) cachedState {
	r := cachedState{memory: m, records: map[string]memory.Entry{}, ended: map[string][]*ledger.Item{}, open: map[itemKey]*ledger.Item{}}
	for _, e := range m.Entries {
		r.records[e.ID] = e
	}
	for _, item := range m.Ledger().Items {
		if item.Status == ledger.Open {
			r.open[keyOf(item)] = item
		} else if !item.Repeats {
			r.ended[item.Record.ID] = append(r.ended[item.Record.ID], item)
		}
	}
	return r
}

// standing returns the item that stands for one: an ended item may have been said again since.
func (r *cachedState) standing(item *ledger.Item) *ledger.Item {
	if item = item.Standing(); item.Status != ledger.Open && r.open[keyOf(item)] != nil {
		return r.open[keyOf(item)]
	}
	return item
}

// state tells one search what the ledger says of its hits. It reads the records
// only when it is asked about something that may come from one.
type state struct {
	ctx      context.Context
	snapshot *index.Snapshot
	where    scope
	kept     *cachedState
	// read says that the records in kept are current for this search.
	read  bool
	items map[int64]*ledger.Item
}

// cached must not be called where no records are searched.
func (s *state) cached() *cachedState {
	if revision := s.snapshot.RecordsRevision(); !s.read && s.kept.revision != revision {
		if *s.kept = stateOf(s.where.store.Read(s.ctx)); s.ctx.Err() == nil {
			s.kept.revision = revision
		}
	}
	s.read = true
	return s.kept
}

// conversations returns the cache with the facts of the kept conversations up to date.
func (s *state) conversations() *cachedState {
	if revision := s.snapshot.ConversationsRevision(); s.kept.facts == nil || s.kept.conversationsRevision != revision {
		all, _ := s.where.conversations.List(s.ctx) // the index names the files that cannot be read
		s.kept.facts, s.kept.closedIn, s.kept.conversationsRevision = map[string]*history.Facts{}, history.ClosedIn(all), revision
		for _, facts := range all {
			s.kept.facts[facts.ID] = facts
		}
	}
	return s.kept
}

// item returns the item that a part is a copy of, or nil. A view's copy has no
// id, so it is known by its words.
func (s *state) item(part index.Part) *ledger.Item {
	item, known := s.items[part.ID]
	if known || s.where.store == nil || !part.IsItem() {
		return item
	}
	originals := []index.Part{part}
	if part.Item == "" {
		recorded := s.snapshot.Recorded(part.Key, maxCopies)
		originals = slices.DeleteFunc(recorded, func(other index.Part) bool { return !part.Covers(other.Entry) && !other.Covers(part.Entry) })
		if i := slices.IndexFunc(originals, func(other index.Part) bool { return other.Record == part.Record }); i >= 0 {
			originals = originals[i : i+1]
		} else if i := slices.IndexFunc(originals, func(other index.Part) bool { return part.Covers(other.Entry) }); i >= 0 {
			originals = originals[i:]
		}
	}
	for _, original := range originals {
		if item = s.cached().memory.Ledger().Get(original.Item); item != nil {
			item = s.cached().standing(item)
			break
		}
	}
	s.items[part.ID] = item
	return item
}

// successors returns what replaced an item, then what replaced that, and so on.
func (s *state) successors(item *ledger.Item) (chain []*ledger.Item) {
	for last := item; last != nil && last.ReplacedBy != nil; {
		if last = s.cached().standing(last.ReplacedBy); last == item || slices.Contains(chain, last) {
			break // records that were edited by hand may go in a circle
		}
		chain = append(chain, last)
	}
	return chain
}

// record returns the record with an id, if the project has it.
func (s *state) record(id string) (e memory.Entry, has bool) {
	if id != "" && s.where.store != nil {
		e, has = s.cached().records[id]
	}
	return e, has
}

// sessionOf returns the id of the session that a record was made in.
func (s *state) sessionOf(e memory.Entry) string {
	return history.IDOf(e.Record, func() map[string]string { return s.conversations().closedIn })
}

// isCopied holds for a turn that a fork has from an older conversation.
func (s *state) isCopied(turn index.Part) bool {
	facts := s.conversations().facts[entry.SessionOf(turn.Path)]
	return facts != nil && facts.Copied[turn.Turn.Number]
}

// endedIn returns those of a record's items that no longer stand.
func (s *state) endedIn(id string) []*ledger.Item {
	if id == "" || s.where.store == nil {
		return nil
	}
	r := s.cached()
	return slices.DeleteFunc(slices.Clone(r.ended[id]), func(item *ledger.Item) bool { return r.standing(item).Status == ledger.Open })
}
