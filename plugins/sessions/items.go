package sessions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/carryover/carryover/plugins/internal/ledger"
	"github.com/carryover/carryover/plugins/internal/memory"
	"github.com/carryover/carryover/plugins/internal/record"
	"github.com/carryover/carryover/plugins/internal/text"
	"github.com/carryover/carryover/sdk"
)

// briefItem is an item as a close names it.
type briefItem struct {
	ID   string      `json:"id"`
	Kind ledger.Kind `json:"kind"`
	Text string      `json:"text"`
}

func (i briefItem) size() int {
	return len(i.Text) + len(`{"id":"0123456789ab","kind":"decision","text":""},`)
}

// briefItems fills in only the first few, as no more fit in a result. The rest stay empty, and are only counted.
func briefItems(items []*ledger.Item, most int) []briefItem {
	const longest = 300
	named := make([]briefItem, len(items))
	for i, item := range items[:min(len(items), most)] {
		named[i] = briefItem{item.ID, item.Kind, text.Shorten(record.Shown(item.Text), longest)}
	}
	return named
}

// openItems returns all that is open, with what concerns a closing session first.
func openItems(m *memory.Memory, closing *record.Record) (items []*ledger.Item) {
	l, isOwn := m.Ledger(), m.IsOwn(closing.Author)
	var elsewhere []*ledger.Item
	for _, item := range append(l.Current(ledger.Step), l.Current(ledger.Blocker)...) {
		if item.Record.Branch == closing.Branch && isOwn(item.Record) {
			items = append(items, item)
		} else {
			elsewhere = append(elsewhere, item)
		}
	}
	return slices.Concat(items, l.Current(ledger.Task), l.Current(ledger.Rule), l.Current(ledger.Decision), elsewhere)
}

// findItems fails unless each id is that of one item.
func findItems(l *ledger.Ledger, argument string, ids []string) (items []*ledger.Item, err error) {
	for _, id := range ids {
		item, err := l.Find(id)
		if err != nil {
			return nil, errors.New(argument + ": " + record.Shown(err.Error()))
		}
		if !slices.Contains(items, item.Standing()) {
			items = append(items, item.Standing())
		}
	}
	return items, nil
}

// shown returns the records that a new record will stand among. The workspace may have fewer
// than the project: it lacks what was ended in private, in a subfolder or on another branch.
func (s *site) shown(m *memory.Memory) *memory.Memory {
	if s.call.Settings.shares() {
		return m.Shared()
	}
	return m
}

// idsToEnd returns what a record must name to end the items, in the project and in the workspace's files.
func (s *site) idsToEnd(m *memory.Memory, items ...*ledger.Item) []string {
	if len(items) == 0 {
		return nil
	}
	ids, here := m.Ledger().Copies(items...), s.shown(m).Ledger()
	var known []*ledger.Item
	for _, id := range ids {
		if item := here.Get(id); item != nil {
			known = append(known, item)
		}
	}
	return union(ids, here.Copies(known...))
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

// isShown reports whether an item is open in the workspace's files, whatever has ended it elsewhere.
func (s *site) isShown(m *memory.Memory, item *ledger.Item) bool {
	here := s.shown(m).Ledger().Get(item.ID)
	return here != nil && here.Standing().Status == ledger.Open
}

// nameEnded puts in the record the items that the caller resolves and drops.
func (c *closing) nameEnded() error {
	if len(c.in.Resolved)+len(c.in.Dropped) == 0 {
		return nil
	}
	l := c.memory.Ledger()
	resolved, err := findItems(l, "resolved", c.in.Resolved)
	if err != nil {
		return err
	}
	dropped, err := findItems(l, "dropped", c.in.Dropped)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(resolved, func(item *ledger.Item) bool { return slices.Contains(dropped, item) }); i >= 0 {
		return fmt.Errorf("%s is in both resolved and dropped, so nothing was changed; name it in one", resolved[i].ID)
	}
	c.record.Resolved, c.record.Dropped = c.idsToEnd(c.memory, resolved...), c.idsToEnd(c.memory, dropped...)
	return nil
}

type fullItem struct {
	ID         string        `json:"id"`
	Kind       ledger.Kind   `json:"kind"`
	Text       string        `json:"text"`
	Why        string        `json:"why"`
	Status     ledger.Status `json:"status"`
	Date       string        `json:"date"`
	Author     string        `json:"author"`
	Branch     string        `json:"branch"`
	ReplacedBy string        `json:"replaced_by,omitempty"`
}

func fullItemOf(item *ledger.Item) fullItem {
	shown := func(said string) string {
		if said = record.Shown(said); len(said) > longestRemembered {
			return text.Shorten(said, longestRemembered)
		}
		return said
	}
	r := item.Record
	full := fullItem{
		ID: item.ID, Kind: item.Kind, Text: shown(item.Text), Why: shown(item.Why()), Status: item.Status,
		Date: r.Time.Format(time.RFC3339), Author: shown(r.Author), Branch: shown(r.Branch),
	}
	if item.ReplacedBy != nil {
		full.ReplacedBy = item.ReplacedBy.Standing().ID
	}
	return full
}

func (i fullItem) size() int {
	const fields = 170
	return len(strconv.Quote(i.Text+i.Why+i.Author+i.Branch)) + fields
}

type listItemsInput struct {
	Kind   ledger.Kind `json:"kind,omitempty" enum:"step,blocker,decision,rule,task"`
	Status string      `json:"status,omitempty" enum:"open,all"`
	Cursor string      `json:"cursor,omitempty"`
}

type listItemsResult struct {
	Items      []fullItem `json:"items"`
	NextCursor string     `json:"next_cursor,omitempty"`
	Warnings   []string   `json:"warnings,omitempty"`
}

func listItemsTool() sdk.Tool[Settings] {
	return sdk.NewTool(sdk.ToolSpec{
		Name: "list_items", Title: "List the items",
		Description: "The project's open steps, blockers, decisions, rules and tasks, with ids, newest first.",
		ReadOnly:    true, Idempotent: true,
		Command: sdk.Command{Name: "items"},
	}, listItems)
}

func listItems(ctx context.Context, call *sdk.Call[Settings], in listItemsInput) (result listItemsResult, err error) {
	root, err := call.Open(".")
	if err != nil {
		return result, err
	}
	m := memory.Open(ctx, call.Open, call.Home, root).Read(ctx)
	items := slices.Clone(m.Ledger().Items)
	slices.SortStableFunc(items, func(a, b *ledger.Item) int { return ledger.Compare(b.Record, a.Record) })
	if in.Cursor != "" {
		i := slices.IndexFunc(items, func(item *ledger.Item) bool { return item.ID == in.Cursor })
		if i < 0 {
			return result, errors.New("cursor is not one that list_items gave, or its item is gone; list again without it")
		}
		items = items[i:]
	}
	room := 16_000
	for _, item := range items {
		if in.Kind != "" && item.Kind != in.Kind || cmp.Or(in.Status, "open") == "open" && item.Status != ledger.Open {
			continue
		}
		full := fullItemOf(item)
		if room -= full.size(); room < 0 && len(result.Items) > 0 && !call.ForPerson {
			result.NextCursor = item.ID
			break
		}
		result.Items = append(result.Items, full)
	}
	result.Warnings = new(trimmer).warnings(new(redactor).list(m.Problems))
	return result, ctx.Err()
}

// label is a kind as the first word of a sentence.
func label(kind ledger.Kind) string { return strings.ToUpper(string(kind[:1])) + string(kind[1:]) }
