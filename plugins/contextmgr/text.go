package contextmgr

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/carryover/carryover/plugins/internal/handoff"
	"github.com/carryover/carryover/sdk"
	"github.com/carryover/carryover/sdk/page"
)

func help() map[string]sdk.Help[Settings] {
	type arguments = map[string]sdk.ArgumentHelp[Settings]
	const group, newest = "Context", " With no text, it reads the newest session of this project, in any client."
	text := sdk.ArgumentHelp[Settings]{Placeholder: "TEXT"}
	transcript := sdk.ArgumentHelp[Settings]{Placeholder: "PATH", Usage: "Read this client's log or exported chat"}
	return map[string]sdk.Help[Settings]{
		estimateName: {
			Group: group, Summary: "Measure how full the context is", About: "Count tokens, against the size of the context window." + newest,
			Examples:  []string{"carryover tokens", "carryover tokens --file AGENTS.md"},
			Arguments: arguments{"transcript_path": transcript, "context_limit": {Usage: "The size of the window, in tokens"}},
		},
		summarizeName: {
			Group: group, Summary: "Summarize a session for the next", About: "Print a session's objective, decisions, files, next steps and warnings." + newest,
			Examples: []string{"carryover summarize", "carryover summarize --file chat.txt | carryover export"},
			Arguments: arguments{
				"session_text": text, "transcript_path": transcript,
				"draft_summary": {Usage: "Check this summary of your own"}, "token_budget": {Usage: "The most tokens to write (default 1000)"},
			},
		},
		cleanupName: {
			Group: group, About: "List what wastes context, largest first: long code, repeats, resolved errors and verbose output." + newest,
			Examples:  []string{"carryover cleanup"},
			Arguments: arguments{"session_text": text, "transcript_path": transcript},
		},
		"export_summary": {
			Group: group, Summary: "Save a summary as a dated file",
			Examples:  []string{`carryover summarize | carryover export --subject "CSV export"`},
			Arguments: arguments{"output_dir": {Placeholder: "DIR", Usage: "Save it in this folder of the project"}},
		},
		"load_session": {
			Group: group, Summary: "List the saved summaries, or print one", About: "List the exported summaries, newest first, or print the one named.",
			Examples: []string{"carryover load", "carryover load session-2026-03-04-csv-export"},
			Arguments: arguments{
				"file_name": {Placeholder: "NAME", Complete: completeSummary}, "sessions_dir": {Placeholder: "DIR", Usage: "Look in this folder of the project"},
				"cursor": {Hidden: true}, "offset": {Hidden: true},
			},
		},
	}
}

func completeSummary(_ context.Context, call *call) (choices []sdk.Choice, _ error) {
	folder, err := call.Open(call.Settings.Dir)
	if err != nil {
		return nil, err
	}
	summaries, err := handoff.Exports(folder)
	for _, summary := range summaries {
		choices = append(choices, sdk.Choice{Value: summary.Name})
	}
	return choices, err
}

func (r estimateResult) Show(p *page.Page) {
	style := map[status]func(string) page.Span{statusOK: page.Good, statusWarning: page.Caution, statusCritical: page.Bad, statusUnknown: page.Caution}[r.Status]
	method := "Counted from: "
	if r.Method == "reported" {
		method = "The client's own figure, from: "
	}
	of := " of "
	if r.assumed {
		of = " of an assumed "
	}
	p.Line(page.Strong(page.Count(r.EstimatedTokens, "token")), page.Plain(fmt.Sprintf("%s%d: ", of, r.ContextLimit)), style(fmt.Sprintf("%g%%, %s", r.UsagePercent, r.Status)))
	p.Line(page.Faint(method + r.Source))
	p.Note(strings.NewReplacer("ask the user to ", "", "suggest a fresh", "start a fresh").Replace(r.Recommendation))
}

func (r summarizeResult) Show(p *page.Page) { p.Document(r.Summary) }

func (r cleanupResult) Show(p *page.Page) {
	table := p.Table(page.Whole("TOKENS"), page.Cut("WHERE"), page.Cut("WHAT"))
	for _, s := range r.Suggestions {
		table.Row(page.Strong(strconv.Itoa(s.EstimatedSavings)), page.Faint(s.Location), page.Plain(s.Description))
	}
	if len(r.Suggestions) > 0 {
		p.Note(fmt.Sprintf("That would save about %s of %s.", page.Count(r.TotalEstimatedSavings, "token"), r.Source))
	}
	p.Note(r.Message)
}

func (r exportResult) Show(p *page.Page) { p.Line(page.Good("Saved"), page.Plain(" "+r.FilePath)) }

func (r loadResult) Show(p *page.Page) {
	table := p.Table(page.Whole("NAME"), page.Cut("OBJECTIVE"))
	for _, summary := range r.Sessions {
		table.Row(page.Name(summary.FileName), page.Plain(summary.Objective))
	}
	p.Document(r.Content)
	p.Note(r.Message)
}
