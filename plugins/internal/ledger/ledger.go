// Package ledger folds records into items and their state. The state depends on
// which records there are, and on nothing else: not on their order, the time or
// the reader. Every view shows this state.
package ledger

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/carryover/carryover/plugins/internal/prose"
	"github.com/carryover/carryover/plugins/internal/record"
	"github.com/carryover/carryover/plugins/internal/text"
)

// Kind is what an item is.
type Kind string

// Steps and blockers belong to a thread. The others last until they are retired.
const (
	Step     Kind = "step"
	Blocker  Kind = "blocker"
	Decision Kind = "decision"
	Rule     Kind = "rule"
	Task     Kind = "task"
)

// Status is where an item stands.
type Status string

// The statuses. Lapsed is a step or blocker that a later close of its thread left out.
const (
	Open     Status = "open"
	Done     Status = "done"
	Dropped  Status = "dropped"
	Replaced Status = "replaced"
	Lapsed   Status = "lapsed"
)

// Item is one entry of a record's list.
type Item struct {
	ID     string
	Kind   Kind
	Text   string
	Status Status
	// Record is where it comes from, and EndedBy the record that ended it, if one has.
	Record, EndedBy *record.Record
	// ReplacedBy is its successor, or an item in the same words that stands for it.
	ReplacedBy *Item
	// Repeats says that it is such a second copy.
	Repeats bool
}

// Why is the reason that was given with the item or, for a decision, in its wording.
func (i *Item) Why() string {
	if i.Record.Why != "" || i.Kind != Decision {
		return i.Record.Why
	}
	_, reason := prose.Reason(i.Text)
	return reason
}

// Wording is the text with a reason that was given apart from it.
func (i *Item) Wording() string {
	if i.Record.Why == "" {
		return i.Text
	}
	return strings.TrimSuffix(i.Text, ".") + " because " + strings.TrimPrefix(i.Record.Why, "because ")
}

// IsThreaded reports whether items of the kind belong to a thread.
func (k Kind) IsThreaded() bool { return k == Step || k == Blocker }

// IsDeclared reports whether the item was given as such, and not picked from prose.
func (i *Item) IsDeclared() bool {
	switch i.Kind {
	case Step:
		return i.Record.Declares(record.NextSteps)
	case Blocker:
		return i.Record.Declares(record.Blockers)
	case Decision:
		return i.Record.Declares(record.Decisions)
	}
	return true
}

// Thread is one author's work on one branch.
type Thread struct{ Author, Branch string }

// ThreadOf returns the thread that a record belongs to.
func ThreadOf(r *record.Record) Thread { return Thread{r.Author, r.Branch} }

// Ledger is the state of some records.
type Ledger struct {
	// Items run from old to new.
	Items []*Item
	byID  map[string]*Item
	// spare is one allocation for all the items.
	spare []Item
}

// Compare orders records from old to new.
func Compare(a, b *record.Record) int {
	if order := a.Time.Compare(b.Time); order != 0 {
		return order
	}
	return strings.Compare(a.ID, b.ID)
}

// Fold returns the state of the records, of which no two may have one id. If kinds are given, it has only their items.
func Fold(records []*record.Record, kinds ...Kind) *Ledger {
	if !slices.IsSortedFunc(records, Compare) {
		records = slices.SortedFunc(slices.Values(records), Compare)
	}
	size := 0
	for _, r := range records {
		size += len(r.Rules) + len(r.Tasks) + len(r.Decisions) + len(r.Blockers) + len(r.NextSteps)
	}
	l := &Ledger{Items: make([]*Item, 0, size), byID: make(map[string]*Item, size), spare: make([]Item, size)}
	successors := map[*record.Record]*Item{}
	for _, r := range records {
		if first := l.add(r, kinds); len(r.Replaces) > 0 {
			successors[r] = first
		}
	}
	// An item that someone ended on purpose keeps that status, even if it also lapsed.
	for _, r := range records {
		l.end(r, r.Resolved, Done, nil)
		l.end(r, r.Dropped, Dropped, nil)
		l.end(r, r.Replaces, Replaced, successors[r])
	}
	for _, r := range records {
		l.end(r, r.Lapsed, Lapsed, nil)
	}
	l.lapsePicked(records)
	l.mergeRepeats()
	return l
}

// add returns the first of the record's items.
func (l *Ledger) add(r *record.Record, kinds []Kind) (first *Item) {
	for _, list := range [...]struct {
		kind  Kind
		texts []string
	}{{Rule, r.Rules}, {Task, r.Tasks}, {Decision, r.Decisions}, {Blocker, r.Blockers}, {Step, r.NextSteps}} {
		if kinds != nil && !slices.Contains(kinds, list.kind) {
			continue
		}
		for _, text := range list.texts {
			if id := idOf(r.ID, list.kind, text); l.byID[id] == nil && (len(text) > longestFiller || !prose.IsFiller(text)) {
				item := &l.spare[len(l.Items)]
				*item = Item{ID: id, Kind: list.kind, Text: text, Status: Open, Record: r}
				l.Items, l.byID[id], first = append(l.Items, item), item, cmp.Or(first, item)
			}
		}
	}
	return first
}

// longestFiller is the length past which an item is not tested for being a "None".
const longestFiller = 20

// idOf ignores what an editor or a formatter may change: spacing, the composition
// of accents, and the marks of emphasis and escape.
func idOf(recordID string, kind Kind, text string) string {
	text = norm.NFC.String(strings.ReplaceAll(text, "\u00a0", " "))
	hashed := append(append(append(make([]byte, 0, 512), recordID...), 0), kind...)
	for _, c := range []byte(text) {
		if c > ' ' && c != '*' && c != '_' && c != '\\' {
			hashed = append(hashed, c)
		}
	}
	sum := sha256.Sum256(hashed)
	return hex.EncodeToString(sum[:6])
}

func (l *Ledger) end(r *record.Record, ids []string, status Status, successor *Item) {
	for _, id := range ids {
		if item := l.byID[id]; item != nil && item.Status == Open && item.Record != r {
			item.Status, item.EndedBy, item.ReplacedBy = status, r, successor
		}
	}
}

// following are a thread's next close, and its next close or checkpoint.
type following struct{ close, any *record.Record }

// ending returns the record that ends the items picked from r. A checkpoint ends only those of another checkpoint.
func (f following) ending(r *record.Record) *record.Record {
	if r.Kind == record.KindCheckpoint {
		return f.any
	}
	return f.close
}

// lapsePicked ends the steps and blockers that were picked from prose, unless
// theirs is the thread's newest close.
func (l *Ledger) lapsePicked(records []*record.Record) {
	next := map[Thread]following{}
	items := l.Items
	for i, r := range slices.Backward(records) {
		own := next[ThreadOf(r)]
		later := own.ending(r)
		if later == nil && r.Author == "" && len(r.NextSteps)+len(r.Blockers) > 0 {
			later = nextAfterUnsigned(r, records[:i], next)
		}
		for ; len(items) > 0 && items[len(items)-1].Record == r; items = items[:len(items)-1] {
			if item := items[len(items)-1]; later != nil && item.Status == Open && item.Kind.IsThreaded() && !item.IsDeclared() {
				item.Status, item.EndedBy = Lapsed, later
			}
		}
		switch r.Kind {
		case record.KindSession:
			next[ThreadOf(r)] = following{r, r}
		case record.KindCheckpoint:
			next[ThreadOf(r)] = following{own.close, r}
		}
	}
}

// nextAfterUnsigned returns the close that continues a record with no author, as the first release wrote them.
// An author who has an earlier record had already upgraded, so cannot have written this one.
func nextAfterUnsigned(r *record.Record, earlier []*record.Record, next map[Thread]following) (first *record.Record) {
	for thread, f := range next {
		later := f.ending(r)
		if thread.Branch != r.Branch || later == nil || first != nil && Compare(first, later) < 0 {
			continue
		}
		if !slices.ContainsFunc(earlier, func(e *record.Record) bool { return e.Author == thread.Author }) {
			first = later
		}
	}
	return first
}

// sameness is equal for items that say the same thing in the same place.
type sameness struct {
	kind   Kind
	thread Thread
	words  string
}

// Words is equal for two wordings of one item. Unlike text.Key it keeps punctuation, which may
// be all that tells two rules apart, as in "DD/MM" and "DD.MM". Taking them for one would lose the second.
func Words(said string) string {
	said = text.OneLine(norm.NFC.String(strings.ReplaceAll(said, "`", "")))
	return strings.ToLower(strings.TrimSuffix(said, "."))
}

func (i *Item) sameness() sameness {
	key := sameness{kind: i.Kind, words: Words(i.Text)}
	if i.Kind.IsThreaded() {
		key.thread = ThreadOf(i.Record)
	}
	return key
}

// mergeRepeats lets the oldest of the open items in the same words stand for the
// others, so that one which is said again keeps its id and its age.
func (l *Ledger) mergeRepeats() {
	oldest := make(map[sameness]*Item, len(l.Items)/3)
	for _, item := range l.Items {
		if item.Status != Open {
			continue
		}
		key := item.sameness()
		first, whole := oldest[key], key
		if item.Record.Why != "" { // a close says it again with the reason, as the brief shows it
			whole.words = Words(item.Wording())
			first = cmp.Or(first, oldest[whole])
		}
		if first != nil {
			item.Status, item.ReplacedBy, item.Repeats = Replaced, first, true
		} else if oldest[key] = item; whole != key {
			oldest[whole] = item
		}
	}
}
