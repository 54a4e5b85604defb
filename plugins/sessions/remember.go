package sessions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/carryover/carryover/plugins/internal/ledger"
	"github.com/carryover/carryover/plugins/internal/memory"
	"github.com/carryover/carryover/plugins/internal/prose"
	"github.com/carryover/carryover/plugins/internal/record"
	"github.com/carryover/carryover/plugins/internal/transcript"
	"github.com/carryover/carryover/sdk"
	"github.com/carryover/carryover/sdk/page"
)

const (
	rememberName = "remember"
	retireName   = "retire_items"
	// longestRemembered bounds, in bytes, what every later brief must hold.
	longestRemembered = 2000
)

// itemChange is one call that adds or ends items, in a record of its own and with no commit.
type itemChange struct {
	*site
	memory *memory.Memory
	clean  redactor
}

func beginItemChange(ctx context.Context, call *sdk.Call[Settings], r transcript.Call) (*itemChange, error) {
	s, err := takeTurn(ctx, call, &r, false)
	if err != nil {
		return nil, err
	}
	return &itemChange{site: s, memory: s.recall(ctx)}, nil
}

// save keeps the record, and brings the views up to date.
func (a *itemChange) save(ctx context.Context, r *record.Record) (warnings []string, err error) {
	a.stamp(ctx, r, record.KindItems, a.readProvenance(ctx).Author)
	named := newAttempt(*r)
	r.ID, r.Time, r.Path = named.ID, named.Time, named.Path
	if _, warnings, err = a.keep(ctx, r, false); err != nil {
		return nil, err
	}
	a.memory = a.memory.With(*r, a.call.Settings.shares())
	return a.showAll(ctx, *r, warnings), nil
}

// finish completes an earlier call that saved the record and may then have been killed.
func (a *itemChange) finish(ctx context.Context, saved *record.Record) (warnings []string) {
	if saved == nil || saved.Kind != record.KindItems {
		return nil
	}
	e := a.memory.Entry(saved)
	r, err := a.memory.Whole(e)
	if err != nil || !e.InWorkspace {
		return nil
	}
	if !e.InHome && r.Author == a.readProvenance(ctx).Author {
		_ = a.memory.SaveInHome(ctx, r) // the workspace has it
	}
	return a.showAll(ctx, a.clean.stored(r), nil)
}

// showAll brings the views up to date, and returns all of the call's warnings.
func (a *itemChange) showAll(ctx context.Context, r record.Record, warnings []string) []string {
	if a.call.Settings.shares() {
		set := a.openViews(ctx)
		err := set.Show(ctx, a.memory, r)
		if warnings = append(warnings, set.Warnings...); err != nil {
			warnings = append(warnings, "It is saved, but the context files were not updated: "+err.Error()+". sync_context_files does that.")
		}
	}
	return new(trimmer).warnings(append(a.clean.warnings(), warnings...))
}

type rememberInput struct {
	Text     string      `json:"text"`
	Kind     ledger.Kind `json:"kind,omitempty" enum:"rule,decision,task"`
	Why      string      `json:"why,omitempty"`
	Replaces string      `json:"replaces,omitempty" jsonschema:"Id of the item it overturns"`
}

type rememberResult struct {
	ID       string   `json:"id"`
	Record   string   `json:"record"`
	Message  string   `json:"message"`
	Warnings []string `json:"warnings,omitempty"`
}

func rememberTool() sdk.Tool[Settings] {
	return sdk.NewTool(sdk.ToolSpec{
		Name: rememberName, Title: "Remember a rule, decision or task",
		Description: "Store a rule (default), decision or task now. Every later brief has it, in any client, until it is retired or replaced.",
		Idempotent:  true, Redact: true,
		Command: sdk.Command{Name: "remember", Args: []string{"text"}, Input: "text"},
	}, remember)
}

func remember(ctx context.Context, call *sdk.Call[Settings], in rememberInput) (result rememberResult, err error) {
	switch {
	case prose.IsFiller(in.Text):
		return result, errors.New("text is empty; say in a sentence what to remember")
	case len(in.Text)+len(in.Why) > longestRemembered:
		return result, fmt.Errorf("text and why are over %d bytes, too long for every brief; keep the detail in a note, and name that here", longestRemembered)
	}
	a, err := beginItemChange(ctx, call, transcript.Call{Tool: rememberName, Command: "remember", Words: in.Text})
	if err != nil {
		return result, err
	}
	defer a.unlock()
	said, l := a.clean.text(in.Text), a.memory.Ledger()
	r := record.Record{Why: a.clean.text(in.Why), Declared: []string{record.Decisions}}
	var old *ledger.Item
	if in.Replaces != "" {
		found, err := findItems(l, "replaces", []string{in.Replaces})
		if err != nil {
			return result, err
		}
		if old = found[0]; in.Kind == "" && !old.Kind.IsThreaded() {
			in.Kind = old.Kind
		}
	}
	kind := cmp.Or(in.Kind, ledger.Rule)
	wording := ledger.Words((&ledger.Item{Text: said, Record: &r}).Wording())
	open := l.Current(kind)
	var same *ledger.Item
	if i := slices.IndexFunc(open, func(item *ledger.Item) bool {
		return ledger.Words(item.Text) == ledger.Words(said) || ledger.Words(item.Wording()) == wording
	}); i >= 0 {
		same = open[i]
		copies, shown := l.Copies(same), a.shown(a.memory).Ledger()
		here := slices.IndexFunc(copies, func(id string) bool { return shown.Get(id) != nil })
		if r.Why != "" && ledger.Words(same.Wording()) != wording { // the new reason takes the place of the old
			r.Replaces = a.idsToEnd(a.memory, same)
		} else if here >= 0 && (old == nil || old == same || old.Status != ledger.Open && !a.isShown(a.memory, old)) {
			saved := l.Get(copies[here]).Record
			return rememberResult{ID: same.ID, Record: saved.Path, Message: "That " + string(kind) + " is already remembered.", Warnings: a.finish(ctx, saved)}, nil
		}
	}
	if old != nil {
		if old.Status == ledger.Replaced && old.ReplacedBy != nil && old.ReplacedBy.Standing() != same {
			return result, fmt.Errorf("%s was already replaced by %s, so nothing was changed; replace that one", old.ID, old.ReplacedBy.Standing().ID)
		}
		r.Replaces = union(r.Replaces, a.idsToEnd(a.memory, old))
	}
	*map[ledger.Kind]*[]string{ledger.Rule: &r.Rules, ledger.Decision: &r.Decisions, ledger.Task: &r.Tasks}[kind] = []string{said}
	if r.Summary = label(kind) + ": " + said; r.Why != "" {
		r.Summary += "\n\nWhy: " + r.Why
	}
	if result.Warnings, err = a.save(ctx, &r); err != nil {
		return result, err
	}
	items := a.memory.Ledger().Items
	added := items[slices.IndexFunc(items, func(item *ledger.Item) bool { return item.Record.ID == r.ID })]
	result.ID, result.Record = added.Standing().ID, r.Path
	result.Message = "Remembered as " + string(kind) + " " + result.ID + "."
	if old != nil && (old.Status == ledger.Done || old.Status == ledger.Dropped) {
		result.Message += fmt.Sprintf(" %s was already %s.", old.ID, old.Status)
	} else if old != nil {
		result.Message += " It replaces " + old.ID + "."
	}
	result.Message += a.whereabouts()
	return result, nil
}

type retireInput struct {
	IDs []string      `json:"ids"`
	As  ledger.Status `json:"as,omitempty" enum:"done,dropped"`
	Why string        `json:"why,omitempty"`
}

type retireResult struct {
	Items    []fullItem `json:"items"`
	Warnings []string   `json:"warnings,omitempty"`
}

func retireTool() sdk.Tool[Settings] {
	return sdk.NewTool(sdk.ToolSpec{
		Name: retireName, Title: "Retire items",
		Description: "End items by id, as done (default) or dropped, so that no brief shows them.",
		Idempotent:  true, Redact: true,
		Command: sdk.Command{Name: "retire", Args: []string{"ids"}},
	}, retire)
}

func retire(ctx context.Context, call *sdk.Call[Settings], in retireInput) (result retireResult, err error) {
	switch {
	case len(in.IDs) == 0:
		return result, errors.New("ids is empty; the brief and list_items give the ids")
	case len(in.Why) > longestRemembered:
		return result, fmt.Errorf("why is over %d bytes; give the reason in a sentence", longestRemembered)
	}
	a, err := beginItemChange(ctx, call, transcript.Call{Tool: retireName, Command: "retire"})
	if err != nil {
		return result, err
	}
	defer a.unlock()
	items, err := findItems(a.memory.Ledger(), "ids", in.IDs)
	if err != nil {
		return result, err
	}
	ending := slices.DeleteFunc(slices.Clone(items), func(item *ledger.Item) bool {
		return item.Status != ledger.Open && item.Status != ledger.Lapsed && !a.isShown(a.memory, item)
	})
	if len(ending) > 0 {
		// The record names ids alone, as an item's text may be private to this machine.
		r, status := record.Record{Why: a.clean.text(in.Why)}, cmp.Or(in.As, ledger.Done)
		if r.Resolved = a.idsToEnd(a.memory, ending...); status == ledger.Dropped {
			r.Resolved, r.Dropped = nil, r.Resolved
		}
		r.Summary = strings.TrimSpace(fmt.Sprintf("Retired %s as %s. %s", page.Count(len(ending), "item"), status, r.Why))
		if result.Warnings, err = a.save(ctx, &r); err != nil {
			return result, err
		}
	} else {
		result.Warnings = a.finish(ctx, items[0].EndedBy)
	}
	room := trimmer{whole: call.ForPerson}
	for _, item := range items {
		result.Items = append(result.Items, fullItemOf(a.memory.Ledger().Get(item.ID)))
	}
	result.Items = fit(&room, "items", result.Items, 16_000, fullItem.size)
	result.Warnings = room.warnings(result.Warnings)
	return result, nil
}
