package search

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/carryover/carryover/plugins/internal/history"
	"github.com/carryover/carryover/plugins/internal/text"
	"github.com/carryover/carryover/plugins/search/entry"
	"github.com/carryover/carryover/plugins/search/query"
	"github.com/carryover/carryover/sdk"
	"github.com/carryover/carryover/sdk/page"
)

type argumentHelp = map[string]sdk.ArgumentHelp[Settings]

func help() map[string]sdk.Help[Settings] {
	return map[string]sdk.Help[Settings]{
		"browse_history": {
			Group: "Memory", Summary: "Read items and sessions in a browser",
			About: "Write the project's open items, decisions and sessions as pages that only you can read, and open them with $BROWSER or the system's opener. " +
				"They work from disk and load nothing. Run it again to bring them up to date.",
			Examples:  []string{"carryover browse", "carryover browse --out ~/shop-history"},
			Arguments: argumentHelp{"out": {Placeholder: "DIR"}},
		},
		"search_memory": {
			Group: "Memory", Summary: "Search notes, decisions, sessions and conversations",
			About:    "Search all that this project remembers, best hits first. Ask a question, or give words or a file's path. For an exact phrase, pass its quotation marks on.",
			Examples: []string{"carryover search why did we choose streaming", `carryover search '"rate limit"' --kind decision --since 7d`},
			Arguments: argumentHelp{
				"kind":  {Placeholder: "KIND", Usage: "Only this kind, such as note, decision or conversation", Complete: completeKind},
				"since": {Placeholder: "DATE", Usage: "From this day on: 2026-03-04, today, yesterday or 7d"},
				"until": {Placeholder: "DATE", Usage: "Up to and including this day"},
				"limit": {Usage: fmt.Sprintf("Show this many hits, up to %d (default %d)", maxLimit, defaultLimit)},
			},
		},
		"forget_history": {
			Group: "Memory", Examples: []string{"carryover forget 4f2a9c", "carryover forget --before 2026-01-01"},
			Arguments: argumentHelp{
				"ids":    {Placeholder: "ID", Usage: "From carryover log", Complete: history.Complete[Settings](func(s *history.Session) bool { return s.Kept != nil })},
				"before": {Placeholder: "DATE"},
			},
		},
	}
}

func (r forgetResult) Show(p *page.Page) { p.Line(page.Plain(r.Message)) }

func completeKind(_ context.Context, call *sdk.Call[Settings]) (choices []sdk.Choice, _ error) {
	for _, kind := range kindsOf(call.Sources) {
		choices = append(choices, sdk.Choice{Value: kind})
	}
	return choices, nil
}

// Show gives a pipe the path alone.
func (r browseResult) Show(p *page.Page) {
	p.Note("Wrote the pages of " + page.Count(r.Sessions, "session") + ".")
	p.Document(r.Path + "\n")
}

// shownHits is what a person is shown of a search.
type shownHits struct {
	hits    []hit
	query   *query.Query
	more    bool
	remarks []string
	// workspace is what paths are shown from.
	workspace string
}

// note says what was not searched for as asked, and how to get other hits.
func (s *shownHits) note() string {
	var advice []string
	switch {
	case len(s.hits) == 0 && len(s.remarks) == 0:
		advice = []string{"Nothing matches. Try other words, or fewer flags."}
	case s.more && len(s.hits) < maxLimit:
		advice = []string{"There are more hits: raise --limit, or add words, --kind or --since."}
	case s.more:
		advice = []string{"There are more hits: add words, --kind or --since."}
	}
	return strings.Join(slices.Concat(s.remarks, advice), " ")
}

// nearMatch cuts an excerpt to about two lines, with the first match in them.
func nearMatch(excerpt string, marks []query.Mark) string {
	const room, lead = 145, 60
	if len(marks) > 0 && marks[0].End > room-lead && marks[0].Start > lead && len(excerpt) > room {
		before := strings.ToValidUTF8(excerpt[marks[0].Start-lead:marks[0].Start], "")
		excerpt = "…" + before[strings.IndexByte(before, ' ')+1:] + excerpt[marks[0].Start:]
	}
	return text.ShortenBytes(excerpt, room)
}

func (r result) Show(p *page.Page) {
	var analyzer text.Analyzer
	marked := func(s string, style func(string) page.Span) (spans []page.Span) {
		from := 0
		for _, mark := range r.shown.query.Marks(&analyzer, s) {
			spans, from = append(spans, style(s[from:mark.Start]), page.Match(s[mark.Start:mark.End])), mark.End
		}
		return append(spans, style(s[from:]))
	}
	indent := page.Plain("  ")
	for i, h := range r.shown.hits {
		if i > 0 {
			p.Line()
		}
		title := text.OneLine(h.Title)
		p.Line(marked(title, page.Strong)...)
		facts := []string{h.Kind, h.ID, h.Status, h.Client, h.Branch, h.Author}
		if h.Status == "open" {
			facts[2] = ""
		}
		facts = slices.DeleteFunc(append(facts, h.place(r.shown.workspace)), func(fact string) bool { return fact == "" })
		if h.Date == "" {
			p.Item(indent, page.Faint(strings.Join(facts, "  ")))
		} else {
			p.Item(indent, page.Day(h.Date), page.Faint("  "+strings.Join(facts, "  ")))
		}
		lines := []string{h.Excerpt}
		if h.Kind == entry.Conversation { // each speaker has a line
			lines = strings.Split(h.Excerpt, "\n")
		}
		for _, line := range lines {
			line = text.OneLine(line)
			if line != "" && strings.TrimRight(strings.TrimPrefix(line, "User: "), ".") != strings.TrimRight(title, ".") {
				p.Item(indent, marked(nearMatch(line, r.shown.query.Marks(&analyzer, line)), page.Plain)...)
			}
		}
		if h.ReplacedBy != "" {
			p.Item(indent, page.Caution("Replaced by "+h.ReplacedBy+": "), page.Plain(h.Replacement))
		} else if h.WhyEnded != "" {
			p.Item(indent, page.Caution("Ended: "), page.Plain(h.WhyEnded))
		}
		for _, ended := range h.Ended {
			p.Item(indent, page.Caution(ended))
		}
	}
	p.Note(r.shown.note())
}

// place is where to read on.
func (h hit) place(workspace string) string {
	switch {
	case h.Session != "" && h.Turn != nil && h.Kind == entry.Conversation:
		return fmt.Sprintf("`carryover show %s --turn %d`", h.Session, *h.Turn)
	case h.Session != "":
		return "`carryover show " + h.Session + "`"
	}
	path := h.Path
	if below, err := filepath.Rel(workspace, path); err == nil && filepath.IsLocal(below) {
		path = below
	}
	return fmt.Sprintf("%s:%d", path, h.Line)
}
