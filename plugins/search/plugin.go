// Package search is the plugin that searches all that a project remembers: the
// conversations that it keeps, and the notes, sessions, decisions and summaries
// that other plugins declare as sources.
package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/carryover/carryover/plugins/internal/ledger"
	"github.com/carryover/carryover/plugins/internal/text"
	"github.com/carryover/carryover/plugins/search/entry"
	"github.com/carryover/carryover/plugins/search/index"
	"github.com/carryover/carryover/plugins/search/query"
	"github.com/carryover/carryover/sdk"
)

const (
	defaultLimit = 10
	maxLimit     = 50
	maxQuery     = 4096
	// maxProblems is how many unreadable files a result or a check names.
	maxProblems = 3
)

// longTimeout is for the first intake and the first index of a very large project.
const longTimeout = 10 * time.Minute

// Settings are the keys under plugins.search. What else is searched follows from the other plugins' settings.
type Settings struct {
	KeepConversations bool `json:"keep_conversations" setting:"stricter" jsonschema:"Keep what was said and done in the clients' sessions, redacted, in the project's folder in the home"`
}

type request struct {
	Query string `json:"query" jsonschema:"A question, words, a path or a \"phrase\""`
	Kind  string `json:"kind,omitempty" jsonschema:"note, session, conversation, decision, rule, task, summary"`
	Since string `json:"since,omitempty" jsonschema:"YYYY-MM-DD or RFC 3339"`
	Until string `json:"until,omitempty"`
	Limit int    `json:"limit,omitempty" min:"1"`
}

type result struct {
	Hits     []hit    `json:"hits"`
	Message  string   `json:"message,omitempty"`
	Warnings []string `json:"warnings,omitzero"`

	// shown is set for a person.
	shown *shownHits
}

// Plugin returns the search plugin.
func Plugin() sdk.Plugin[Settings] {
	open := &indexes{}
	return sdk.Plugin[Settings]{
		Name:         "search",
		Instructions: "Before you redo earlier work or reopen a decision, ask search_memory.",
		Defaults:     Settings{KeepConversations: true},
		// This tells the sessions plugin to take logs in at a close and in a hook.
		Sources: []sdk.Source{{Kind: entry.Conversation, Setting: "keep_conversations"}},
		Reads:   []string{"*", entry.Conversation},
		Tools: []sdk.Tool[Settings]{sdk.NewTool(sdk.ToolSpec{
			Name:        "search_memory",
			Title:       "Search memory",
			Description: "Search this project's notes, decisions, past sessions and conversations. Best hits first.",
			ReadOnly:    true,
			Idempotent:  true,
			Timeout:     longTimeout,
			Command:     sdk.Command{Name: "search", Args: []string{"query"}, Words: true},
		}, open.search), forgetTool(open), browseTool()},
		Help:  help(),
		Check: open.check,
	}
}

func (open *indexes) search(ctx context.Context, call *sdk.Call[Settings], in request) (result, error) {
	switch {
	case strings.TrimSpace(in.Query) == "":
		return result{}, errors.New("query is empty; pass a question or a few words")
	case len(in.Query) > maxQuery:
		return result{}, fmt.Errorf("query is longer than the limit of %d bytes; pass a question or a few words", maxQuery)
	}
	filter, err := filterOf(in, call.Sources)
	if err != nil {
		return result{}, err
	}
	limit := min(cmp.Or(in.Limit, defaultLimit), maxLimit)
	where, err := locate(ctx, call)
	if err != nil {
		return result{}, err
	}
	var out result
	progress := &stages{report: call.Progress}
	notKept := takeIn(ctx, call, where.conversations, progress.next())
	err = open.use(ctx, call, where, func(x *index.Index, kept *cachedState) error {
		return x.View(ctx, progress.next(), func(snapshot *index.Snapshot) {
			q := query.Parse(&x.Analyzer, in.Query)
			wordless := q.Empty()
			q.Resolve(snapshot)
			now := &state{ctx: ctx, snapshot: snapshot, where: where, kept: kept, items: map[int64]*ledger.Item{}}
			found, more := finder{snapshot, &x.Analyzer, now, q, nameOf(&x.Analyzer, strings.TrimSpace(in.Query)), filter}.find(limit)
			out = result{}
			for _, problem := range slices.Concat(snapshot.Problems(maxProblems), where.skipped, where.unreached) {
				out.Warnings = append(out.Warnings, text.ShortenBytes("Not searched: "+problem, maxWarning))
			}
			for _, warning := range notKept {
				out.Warnings = append(out.Warnings, text.ShortenBytes(warning, maxWarning))
			}
			if x.Unsaved() != nil {
				out.Warnings = append(out.Warnings, text.ShortenBytes("Searches are slower, as "+x.Unsaved().Error(), maxWarning))
			}
			hits := make([]hit, len(found))
			for i, f := range found {
				hits[i] = f.hit(now)
				hits[i].Kind = cmp.Or(filter.Kind, f.Kind) // among sessions, a session's decision is a part of it
			}
			if out.fill(hits, more, remarks(q, wordless)); call.ForPerson {
				out.shown = &shownHits{hits: hits, query: q, more: more, remarks: remarks(q, wordless)}
				out.shown.workspace, _ = call.Workspace() // without one, paths stay whole
			}
		})
	})
	return out, err
}

func kindsOf(sources []sdk.Source) []string {
	kinds := []string{entry.Note, entry.Session, entry.Conversation, entry.Decision, entry.Rule, entry.Task, entry.Summary}
	for _, source := range sources {
		if !slices.Contains(kinds, source.Kind) {
			kinds = append(kinds, source.Kind)
		}
	}
	return kinds
}

// filterOf has no enum for kind, as any plugin may add one.
func filterOf(in request, sources []sdk.Source) (index.Filter, error) {
	filter := index.Filter{Kind: strings.TrimSpace(in.Kind)}
	kinds := kindsOf(sources)
	if filter.Kind != "" && !slices.Contains(kinds, filter.Kind) {
		return filter, fmt.Errorf("there is no kind %q; use one of %s, or leave it out", text.ShortenBytes(in.Kind, 40), strings.Join(kinds, ", "))
	}
	var err error
	if filter.Since, _, err = sdk.Period(in.Since, time.Now()); err != nil {
		return filter, fmt.Errorf("since: %w", err)
	}
	if _, filter.Before, err = sdk.Period(in.Until, time.Now()); err != nil {
		return filter, fmt.Errorf("until: %w", err)
	}
	return filter, nil
}

// stages reports several pieces of work as one, whose count only rises.
type stages struct {
	report index.Progress
	// sent is one more than the last count that was reported.
	sent int
}

// next also drops the reports of work that had to start again, until it catches up.
func (s *stages) next() index.Progress {
	before := s.sent
	return func(done, total int, message string) {
		if before+done >= s.sent {
			s.sent = before + done + 1
			s.report(before+done, before+total, message)
		}
	}
}
