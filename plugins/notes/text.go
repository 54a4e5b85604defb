package notes

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/carryover/carryover/sdk"
	"github.com/carryover/carryover/sdk/page"
)

func (m *memory) help() map[string]sdk.Help[Settings] {
	type arguments = map[string]sdk.ArgumentHelp[Settings]
	const group = "Notes"
	title, text := sdk.ArgumentHelp[Settings]{Complete: m.completeTitle}, sdk.ArgumentHelp[Settings]{Placeholder: "TEXT"}
	hidden := sdk.ArgumentHelp[Settings]{Hidden: true}
	return map[string]sdk.Help[Settings]{
		"create_note": {
			Group: group, About: "Create a Markdown note, unless it exists. The title a/b is the note b in the folder a.",
			Examples:  []string{`carryover note create Design/Queue "We chose Postgres."`, "carryover note create Plan --file plan.md"},
			Arguments: arguments{"content": text},
		},
		"read_note": {
			Group: group, Summary: "Print a note", About: "Print a note, or one section of it.",
			Examples: []string{"carryover note read Design/Queue", `carryover note read "Queue#Retries"`},
			Arguments: arguments{
				"title":   {Usage: "A title, a bare name, an alias, a [[link]] or Name#Heading", Complete: m.completeTitle},
				"section": {Placeholder: "HEADING", Usage: "Print only this section"}, "outline": {Usage: "Print only the headings"},
				"backlinks": {Usage: "Also name the notes that link to it"}, "offset": hidden,
			},
		},
		"update_note": {
			Group: group, Examples: []string{"carryover note update Plan --file plan.md"},
			Arguments: arguments{"title": title, "content": text, "revision": {Usage: "Fail unless the note is still at this revision, which note read --json gives"}},
		},
		"list_notes": {
			Group: group, About: "List the notes, or those in one folder.",
			Examples: []string{"carryover note list", "carryover note list Design --tag draft --sort modified"},
			Arguments: arguments{
				"folder":   {Complete: m.completeCount(func(r listResult) []count { return r.Folders })},
				"tag":      {Placeholder: "TAG", Usage: "Only those with this tag", Complete: m.completeCount(func(r listResult) []count { return r.Tags })},
				"property": {Placeholder: "KEY[=VALUE]", Usage: "Only those with this property", Complete: m.completeCount(func(r listResult) []count { return r.Properties })},
				"sort":     {Placeholder: "ORDER", Usage: "Sort by"}, "limit": {Usage: "List only this many"}, "cursor": hidden,
			},
		},
		"edit_note": {
			Group: group,
			Examples: []string{
				`carryover note edit Plan append "- Add refunds"`, "carryover note edit Plan replace_section --target Risks --file risks.md",
				"carryover note edit Plan set_property done --target status",
			},
			Arguments: arguments{"title": title, "content": {Placeholder: "TEXT"}, "operation": {Usage: "What to do"}},
		},
		"move_note": {
			Group: group, Summary: "Rename or move a note, and update the links to it", Examples: []string{"carryover note move Queue Design/Queue"},
			Arguments: arguments{"title": title},
		},
		"delete_note": {
			Group: group, Summary: "Move a note to the trash", Examples: []string{"carryover note delete Scratch"},
			Arguments: arguments{"title": title},
		},
	}
}

func (m *memory) completeTitle(ctx context.Context, call *sdk.Call[Settings]) (choices []sdk.Choice, _ error) {
	v, err := m.openVault(call)
	if err == nil {
		err = v.walkNotes(ctx, ".", func(n note) { choices = append(choices, sdk.Choice{Value: n.title()}) })
	}
	slices.SortFunc(choices, func(a, b sdk.Choice) int { return strings.Compare(a.Value, b.Value) })
	return choices, err
}

// completeCount offers one part of the overview.
func (m *memory) completeCount(part func(listResult) []count) func(context.Context, *sdk.Call[Settings]) ([]sdk.Choice, error) {
	return func(ctx context.Context, call *sdk.Call[Settings]) (choices []sdk.Choice, _ error) {
		v, err := m.openVault(call)
		if err != nil {
			return nil, err
		}
		v.forPerson = true
		overview, err := v.list(ctx, listArguments{Overview: true})
		for _, c := range part(overview) {
			choices = append(choices, sdk.Choice{Value: c.Name, Description: page.Count(c.Count, "note")})
		}
		return choices, err
	}
}

func (r createResult) Show(p *page.Page) {
	p.Line(page.Good("Created"), page.Plain(" "+r.Path))
	p.Note(r.Message)
}

func (r updateResult) Show(p *page.Page) {
	if r.Message != unchangedMessage {
		p.Line(page.Good("Saved"), page.Plain(" "+r.Path))
	}
	if r.Message != "" {
		p.Line(page.Plain(strings.Replace(r.Message, "which read_note takes", "which `carryover note read` takes", 1)))
	}
	if r.Previous != "" && !strings.Contains(r.Message, r.Previous) {
		p.Line(page.Faint("The old text is in " + r.Previous))
	}
}

func (r moveResult) Show(p *page.Page) {
	p.Line(page.Good("Moved"), page.Plain(fmt.Sprintf(" the note to %s, and updated %s.", r.Title, page.Count(r.LinksUpdated, "link"))))
	p.Note(r.Message)
}

func (r deleteResult) Show(p *page.Page) {
	p.Line(page.Good("Deleted"), page.Plain(fmt.Sprintf(" %s. Its text is in %s", r.Title, r.Previous)))
	if len(r.Backlinks) > 0 {
		p.Line(page.Caution("Still linked from:"), page.Plain(" "+strings.Join(r.Backlinks, ", ")))
	}
}

func (r readResult) Show(p *page.Page) {
	p.Document(r.Content)
	for _, heading := range r.Outline {
		p.Line(page.Plain(heading))
	}
	if r.Outline != nil && len(r.Outline) == 0 {
		p.Note("There are no headings.")
	}
	if len(r.Backlinks) > 0 {
		p.Note("Linked from: " + strings.Join(r.Backlinks, ", "))
	} else if r.Backlinks != nil {
		p.Note("No note links to it.")
	}
}

func (r listResult) Show(p *page.Page) {
	notes := p.Table(page.Cut("TITLE"), page.Whole("MODIFIED"))
	for _, n := range r.Notes {
		notes.Row(page.Plain(n.Title), page.Minute(n.ModifiedAt))
	}
	counts := p.Table(page.Whole("KIND"), page.Cut("NAME"), page.Whole("NOTES"))
	add := func(kind string, all []count) {
		for _, c := range all {
			counts.Row(page.Faint(kind), page.Plain(c.Name), page.Plain(strconv.Itoa(c.Count)))
		}
	}
	add("folder", r.Folders)
	add("tag", r.Tags)
	add("property", r.Properties)
	switch {
	case r.Folders != nil:
		p.Note(page.Count(r.Total, "note") + " in all.")
	case r.NextCursor != "":
		p.Note(fmt.Sprintf("These are %d of %d notes.", len(r.Notes), r.Total))
	case r.Total == 0 && r.Message != "":
		p.Note("No note fits. `carryover note list --overview` shows the tags and properties in use.")
	case r.Total == 0:
		p.Note("There are no notes here. `carryover note create TITLE TEXT` writes one.")
	}
}
