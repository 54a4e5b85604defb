package sessions

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/carryover/carryover/configs/clients"
	"github.com/carryover/carryover/plugins/internal/history"
	"github.com/carryover/carryover/plugins/internal/ledger"
	"github.com/carryover/carryover/plugins/internal/memory"
	"github.com/carryover/carryover/plugins/sessions/brief"
	"github.com/carryover/carryover/plugins/sessions/gitrepo"
	"github.com/carryover/carryover/plugins/sessions/views"
	"github.com/carryover/carryover/sdk"
	"github.com/carryover/carryover/sdk/page"
)

func help() map[string]sdk.Help[Settings] {
	type argument = sdk.ArgumentHelp[Settings]
	type arguments = map[string]argument
	item := func(usage string) argument { return argument{Placeholder: "ID", Usage: usage, Complete: completeItem} }
	session, hidden := history.Complete[Settings](func(*history.Session) bool { return true }), argument{Hidden: true}
	return map[string]sdk.Help[Settings]{
		endTool: {
			Group: "Sessions", Summary: "Close the session: record it, and commit",
			About: "Save the session's record, update the context files and the roadmap, and commit. It never pushes, and is safe to repeat. " +
				"A list that no flag gives is taken from what the summary says explicitly.",
			Examples: []string{`carryover end "Added CSV export. Next: add refunds."`, "carryover end --dry-run --file summary.md"},
			Arguments: arguments{
				"conversationSummary": {Placeholder: "SUMMARY"},
				"accomplishments":     {Usage: "Work that is finished"},
				"decisions":           {Usage: "A decision, as: X because Y"},
				"blockers":            {Usage: "What stands in the way"},
				"nextSteps":           {Usage: "A step that is still open; these replace the earlier steps"},
				"rules":               {Usage: "A rule to keep"},
				"resolved":            item("An item that is now done"),
				"dropped":             item("An item that is given up"),
				"commit":              {Placeholder: "WHAT", Usage: "What to commit; own is Carryover's files"},
				"commitMessage":       {Usage: "The commit's message"},
				"publish":             {Usage: "With --publish=false, send it to no sink"},
				"dryRun":              {Usage: "Show what would be done, and write nothing"},
			},
		},
		checkpointTool: {Group: "Sessions", Summary: "Save progress without closing", Examples: []string{`carryover checkpoint "The parser works; the tests are next."`}},
		"resume_session": {
			Group: "Sessions", Summary: "Print the brief that the next session gets", Examples: []string{"carryover resume", "carryover resume --token-budget 4000"},
			Arguments: arguments{
				"token_budget": {Usage: fmt.Sprintf("The most tokens to write (default %d)", defaultBriefTokens)},
				"session":      {Placeholder: "ID", Usage: "Brief on this session, not on the latest work", Complete: session},
			},
		},
		"project_status": {Group: "Sessions", Examples: []string{"carryover status"}},
		"undo":           {Group: "Sessions", Examples: []string{"carryover undo --dry-run"}},
		syncTool:         {Group: "Context", Summary: "Share rules among the agents' context files", Examples: []string{"carryover sync --dry-run", "carryover sync --check"}},
		"tidy": {
			Group: "Context", Summary: "Remove blocks that are no longer updated", Examples: []string{"carryover tidy --dry-run"},
		},
		rememberName: {
			Group: "Memory", Examples: []string{`carryover remember "Never force-push to main"`, `carryover remember --kind decision "Use Postgres" --why "We run it already"`},
			Arguments: arguments{"kind": {Placeholder: "KIND", Usage: "What it is; a rule by default"}, "why": {Usage: "The reason"}, "replaces": item("The item that it replaces")},
		},
		retireName: {
			Group: "Memory", Summary: "End items, as done or dropped", Examples: []string{"carryover retire 3f9a1c", `carryover retire 3f9a1c --as dropped --why "Nobody asked for it"`},
			Arguments: arguments{"ids": item("From carryover items; its start is enough"), "as": {Placeholder: "HOW", Usage: "How they end; done by default"}, "why": {Usage: "The reason"}},
		},
		"list_items": {
			Group: "Memory", Summary: "List open steps, decisions, rules and tasks", Examples: []string{"carryover items", "carryover items --kind decision --status all"},
			Arguments: arguments{"kind": {Placeholder: "KIND", Usage: "Only this kind"}, "status": {Placeholder: "WHICH", Usage: "With all, also those that have ended"}, "cursor": hidden},
		},
		"list_history": {
			Group: "Memory", Examples: []string{"carryover log --since yesterday", "carryover log --file src/queue.go"},
			Arguments: arguments{
				"since":  {Placeholder: "DATE", Usage: "From this day on: 2026-03-04, today, yesterday or 7d"},
				"until":  {Placeholder: "DATE", Usage: "Up to and including this day"},
				"file":   {Placeholder: "PATH", Usage: "Only those that changed this file or folder"},
				"commit": {Placeholder: "COMMIT", Usage: "Only those that made this commit"},
				"client": {Placeholder: "CLIENT", Usage: "Only those in this client", Complete: completeClient},
				"limit":  {Usage: "List only this many"}, "cursor": hidden,
			},
		},
		"read_history": {
			Group: "Memory", Summary: "Print a past session", About: "Print a past session's records and its conversation.",
			Examples: []string{"carryover show 4f2a9c", "carryover show 4f2a9c --turn 12"},
			Arguments: arguments{
				"id":   {Usage: "From carryover log or a search; its start is enough", Complete: session},
				"turn": {Usage: "Start at this turn"}, "prompts_only": {Usage: "Print only the user's prompts"}, "offset": hidden,
			},
		},
	}
}

func completeItem(ctx context.Context, call *sdk.Call[Settings]) (choices []sdk.Choice, _ error) {
	const newest = 500
	root, err := call.Open(".")
	if err != nil {
		return nil, err
	}
	items := slices.Clone(memory.Peek(ctx, call.Open, call.Home, root).Read(ctx).Ledger().Items)
	items = slices.DeleteFunc(items, func(item *ledger.Item) bool { return item.Status != ledger.Open })
	slices.Reverse(items)
	for _, item := range briefItems(items[:min(len(items), newest)], newest) {
		choices = append(choices, sdk.Choice{Value: item.ID, Description: string(item.Kind) + ": " + item.Text})
	}
	return choices, nil
}

func completeClient(context.Context, *sdk.Call[Settings]) (choices []sdk.Choice, _ error) {
	for _, client := range clients.All() {
		choices = append(choices, sdk.Choice{Value: client.Name, Description: client.Title})
	}
	return append(choices, sdk.Choice{Value: "cli", Description: "The command line"}), nil
}

var indent = page.Plain("  ")

func (r endResult) Show(p *page.Page) {
	c := r.closing
	// say gives a line to what was done, or in a dry run would be.
	say := func(done page.Span, would, rest string) {
		if c.in.DryRun {
			done = page.Strong("Would " + would)
		}
		p.Line(done, page.Plain(" "+rest))
	}
	if p.Diff(r.Diff); r.Diff != "" {
		p.Line()
	}
	if c.saved {
		p.Linef("This session was already saved in %s", r.Record)
	} else {
		say(page.Good("Saved"), "save", "the session in "+r.Record)
	}
	if c.in.DryRun {
		for _, list := range []struct {
			label string
			texts []string
		}{{"done", c.record.Accomplishments}, {"decision", c.record.Decisions}, {"rule", c.record.Rules}, {"blocker", c.record.Blockers}, {"next", c.record.NextSteps}} {
			for _, text := range list.texts {
				p.Item(page.Faint(fmt.Sprintf("  %-10s", list.label)), page.Plain(text))
			}
		}
	}
	for _, tick := range r.Ticked {
		say(page.Good("Ticked"), "tick", tick.Item)
	}
	if len(r.Lapsed) > 0 {
		say(page.Caution("Left out"), "leave out", page.Count(len(r.Lapsed), "earlier item")+", so the brief no longer shows:")
		showFirst(p, r.Lapsed, "--status all")
	}
	switch files := page.Count(len(r.Git.Files), "file"); {
	case r.Git.Committed:
		p.Line(page.Good("Committed"), page.Plain(" "+files+" as "), page.Name(fmt.Sprintf("%.7s", r.Git.Hash)))
	case r.Git.Reason == "":
		p.Line(page.Strong("Would commit"), page.Plain(" "+files+", if git's hooks agree:"))
		for _, file := range r.Git.Files {
			p.Item(indent, page.Plain(file))
		}
	case r.refused:
		p.Line(page.Bad("No commit:"), page.Plain(" "+r.Git.Reason))
	default:
		p.Line(page.Caution("No commit:"), page.Plain(" "+r.Git.Reason))
	}
	if r.refused && !c.in.DryRun {
		p.Linef("Once that is fixed, repeat this command to commit.")
	}
	var reasons []string
	paths := map[string][]string{}
	for _, held := range secretsFirst(r.Git.HeldBack) {
		if paths[held.Reason] = append(paths[held.Reason], held.Path); len(paths[held.Reason]) == 1 {
			reasons = append(reasons, held.Reason)
		}
	}
	for _, reason := range reasons {
		each := ": "
		if len(paths[reason]) > 1 {
			each = ", each because "
		}
		say(page.Caution("Held back"), "hold back", strings.Join(paths[reason], ", ")+each+reason)
	}
	for _, sentence := range c.describeSinks() {
		p.Line(page.Plain(strings.ReplaceAll(sentence, "publish: false", "--publish=false")))
	}
}

// whyNoCommit does not name the setting, as the host also gives it that value while the settings have a problem.
func (c *closing) whyNoCommit() string {
	if c.in.Commit != "" {
		return "commit is set to none"
	}
	return "the settings allow no commit"
}

// secretsFirst keeps a secret from being buried under the files that every close holds back.
func secretsFirst(all []gitrepo.HeldBack) []gitrepo.HeldBack {
	var secret, other []gitrepo.HeldBack
	for _, held := range all {
		if held.Rule != "" {
			secret = append(secret, held)
		} else {
			other = append(other, held)
		}
	}
	return append(secret, other...)
}

// showFirst gives a line to each of the first few items, and says which flags of `carryover items` list the rest.
func showFirst(p *page.Page, items []briefItem, flags string) {
	const few = 5
	table := p.Table(page.Whole(""), page.Whole(""), page.Cut(""))
	for _, item := range items[:min(len(items), few)] {
		table.Row(page.Name(item.ID), kindSpan(item.Kind), page.Plain(item.Text))
	}
	if len(items) > few {
		p.Line(page.Faint(fmt.Sprintf("and %d more, which `%s` lists", len(items)-few, strings.TrimSpace("carryover items "+flags))))
	}
}

func kindSpan(kind ledger.Kind) page.Span {
	if kind == ledger.Blocker {
		return page.Bad(string(kind))
	}
	return page.Faint(string(kind))
}

func (r checkpointResult) Show(p *page.Page) {
	p.Line(page.Good("Saved"), page.Plain(" a checkpoint in "+r.Record))
}

func (r resumeResult) Show(p *page.Page) { p.Document(r.Brief) }

func (r rememberResult) Show(p *page.Page) { p.Line(page.Plain(r.Message)) }

func (r syncResult) Show(p *page.Page) { showChanges(p, r.Diff, r.Message, nil) }

func (r tidyResult) Show(p *page.Page) { showChanges(p, r.Diff, r.Message, r.Changes) }

func (r undoResult) Show(p *page.Page) {
	showChanges(p, "", r.Message, r.Changes)
	if len(r.Reopened) > 0 {
		p.Line()
		showFirst(p, r.Reopened, "")
	}
}

// showChanges leaves stdout to a diff, so that it can be piped.
func showChanges(p *page.Page, diff, message string, changes []views.Change) {
	if diff != "" {
		p.Diff(diff)
		p.Note(message)
		return
	}
	p.Line(page.Plain(message))
	for _, change := range changes {
		p.Item(page.Faint(fmt.Sprintf("  %-9s", change.Action)), page.Plain(change.Path))
	}
}

func (r retireResult) Show(p *page.Page) {
	for _, item := range r.Items {
		p.Item(page.Name(item.ID+" "), page.Plain("is "), page.Good(string(item.Status)), page.Plain(": "+item.Text))
	}
}

func (r listItemsResult) Show(p *page.Page) {
	if len(r.Items) == 0 {
		p.Note("There are no such items. `carryover remember TEXT` adds one.")
	}
	anyEnded := slices.ContainsFunc(r.Items, func(item fullItem) bool { return item.Status != ledger.Open })
	table := p.Table(page.Whole("ID"), page.Whole("KIND"), page.Whole("STATUS"), page.Whole("DATE"), page.Cut("TEXT"))
	for _, item := range r.Items {
		text, status := page.Plain(item.Text), page.Faint(string(item.Status))
		if item.Why != "" && !strings.Contains(item.Text, item.Why) {
			text = page.Plain(item.Text + " (" + item.Why + ")")
		}
		if !anyEnded {
			status = page.Span{}
		}
		table.Row(page.Name(item.ID), kindSpan(item.Kind), status, page.Day(item.Date), text)
	}
}

func (r readHistoryResult) Show(p *page.Page) { p.Document(r.Content) }

func (r listHistoryResult) Show(p *page.Page) {
	table := p.Table(page.Whole("ID"), page.Whole("DATE"), page.Whole("CLIENT"), page.Whole("STATE"), page.Whole("TURN"), page.Cut("TITLE"))
	for _, s := range r.Sessions {
		state, turn := page.Caution(string(s.State)), ""
		if s.State == history.IsClosed {
			state = page.Faint(string(s.State))
		}
		if s.Turn > 0 {
			turn = strconv.Itoa(s.Turn)
		}
		table.Row(page.Name(s.ID), page.Day(s.Time), page.Faint(s.Client), state, page.Plain(turn), page.Plain(s.Title))
	}
	p.Note(r.Message)
}

func (r statusResult) Show(p *page.Page) {
	where := []page.Span{page.Strong(r.Project)}
	if r.Branch != "" {
		where = append(where, page.Plain(" on "), page.Name(r.Branch))
	}
	if r.Uncommitted > 0 {
		where = append(where, page.Plain(", with "), page.Caution(page.Count(r.Uncommitted, "uncommitted file")))
	}
	p.Line(where...)
	session := func(label page.Span, m *brief.Moment) {
		when := m.Age
		if when == "0m ago" {
			when = "just now"
		}
		if m.Client != "" && m.Client != "cli" {
			when += " in " + m.Client
		}
		p.Line(label, page.Plain(" "+when+": "+cmp.Or(m.Title, "no title")))
	}
	switch {
	case r.Last == nil:
		p.Linef("No session has been closed here yet.")
	case r.Last.Checkpoint:
		session(page.Plain("Last checkpoint"), r.Last)
	default:
		session(page.Plain("Last closed"), r.Last)
	}
	if r.Unclosed != nil {
		session(page.Caution("Not closed,"), r.Unclosed)
	}
	kept := slices.DeleteFunc([]string{page.Count(r.Rules, "rule"), page.Count(r.Decisions, "decision")}, func(count string) bool { return count[0] == '0' })
	if len(kept) > 0 {
		p.Linef("It remembers %s.", strings.Join(kept, " and "))
	}
	if len(r.Items) > 0 {
		p.Line()
		showFirst(p, r.Items, "")
	}
	if r.Last != nil || r.Unclosed != nil {
		p.Advice("carryover resume", "Read the brief that the next session gets")
	}
	if r.Uncommitted > 0 || r.Unclosed != nil || r.Last == nil || r.Last.Checkpoint {
		p.Advice("carryover end SUMMARY", "Close the session when the work is done")
	}
}
