// Package sessions closes a session into a record, keeps the views of the
// records up to date, and commits the work.
package sessions

import (
	"context"
	"fmt"

	"github.com/carryover/carryover/configs/clients"
	"github.com/carryover/carryover/plugins/internal/history"
	"github.com/carryover/carryover/plugins/internal/memory"
	"github.com/carryover/carryover/plugins/internal/record"
	"github.com/carryover/carryover/plugins/sessions/contextfile"
	"github.com/carryover/carryover/plugins/sessions/views"
	"github.com/carryover/carryover/sdk"
)

// Settings are the keys under plugins.sessions.
type Settings struct {
	Commit       string   `json:"commit" enum:"all,own,none" setting:"workspace,stricter" jsonschema:"What a close commits: all changes, only the files that Carryover wrote, or nothing"`
	Store        string   `json:"store" enum:"workspace,home" setting:"workspace,stricter" jsonschema:"Where records are saved: workspace for the workspace and ~/.carryover, or home for ~/.carryover only"`
	Views        []string `json:"views" enum:"summary,context,rules,decisions,roadmap" setting:"workspace" jsonschema:"What a close updates besides its record"`
	ContextFiles []string `json:"context_files" setting:"workspace,path" jsonschema:"The Markdown files that share their rules, relative to the workspace"`
	CreateFiles  []string `json:"create_files" setting:"workspace,path" jsonschema:"The context files that the rules view creates if they are missing"`
}

// The values of Settings.Commit.
const (
	commitAll  = "all"
	commitOwn  = "own"
	commitNone = "none"
)

// The values of Settings.Store.
const (
	storeWorkspace = "workspace"
	storeHome      = "home"
)

// shares reports whether records go in the workspace too.
func (s Settings) shares() bool { return s.Store != storeHome }

const (
	endTool        = "end_session"
	checkpointTool = "update_session_summary"
	syncTool       = "sync_context_files"
)

const closePrompt = clients.PromptOpen + `
Close this session with Carryover.

1. Go over the conversation. Note what was finished, what was decided and why, what is blocked, and what comes next. Count as finished only what is.
2. Call end_session once. Put a few sentences for a reader who was not here in conversationSummary, and one item per entry in accomplishments, decisions ("X because Y"), blockers and nextSteps. Those two lists replace the branch's earlier ones, so repeat what is still open. Put rules that I want kept in rules, and the ids of items that are done or given up in resolved and dropped. Leave commit out unless I asked for something else.
3. Check items and lapsed in the result. End what is no longer true with retire_items, and keep what lapsed by mistake with remember, as a task.
4. Tell me where the record is and what was committed. Name every held-back file and warning. If git.reason says that the commit was refused, tell me the cause and do not work around it; once it is fixed, the same call finishes the close.
` + clients.PromptClose

// Plugin describes the sessions plugin.
func Plugin() sdk.Plugin[Settings] {
	return sdk.Plugin[Settings]{
		Name: "sessions",
		Instructions: "Call resume_session first, unless a Carryover brief is already here. Call end_session when the user says to close or wrap up, " +
			"with every step that is still open in nextSteps.\nStore a lasting rule, decision or task with remember, and end one with retire_items.",
		Defaults: Settings{
			Commit:       commitAll,
			Store:        storeWorkspace,
			Views:        []string{views.Summary, views.Context, views.Decisions, views.Roadmap},
			ContextFiles: contextfile.DefaultFiles(),
		},
		Tools: []sdk.Tool[Settings]{
			sdk.NewTool(sdk.ToolSpec{
				Name: endTool, Title: "Close the session",
				Description: "Close the session: save its record, update context files and roadmap, and git commit (never push). Absent lists are taken from the summary. Safe to repeat.",
				Idempotent:  true, Publishes: true, Redact: true,
				Command: sdk.Command{Name: "end", Args: []string{"conversationSummary"}, Input: "conversationSummary"},
			}, endSession),
			sdk.NewTool(sdk.ToolSpec{
				Name: checkpointTool, Title: "Save a checkpoint",
				Description: "Save progress in mid-session, without closing or committing.",
				Redact:      true,
				Command:     sdk.Command{Name: "checkpoint", Args: []string{"summary"}, Input: "summary"},
			}, checkpoint),
			sdk.NewTool(sdk.ToolSpec{
				Name: syncTool, Title: "Sync the context files",
				Description: "Share rules among CLAUDE.md, GEMINI.md, AGENTS.md and .cursor/context.md, keeping hand-written text.",
				Idempotent:  true,
				Command:     sdk.Command{Name: "sync", Check: "outOfStep"},
			}, syncFiles),
			resumeTool(), rememberTool(), retireTool(), listItemsTool(), listHistoryTool(), readHistoryTool(), tidyTool(), undoTool(), statusTool(),
		},
		Help: help(),
		Resources: []sdk.Resource[Settings]{{
			URI: "sessions://latest", Name: "latest-session", Description: "The newest session record",
			MIMEType: "text/markdown", Tool: "resume_session", Read: readLatest,
		}},
		Prompts: []sdk.Prompt{
			{Name: "close", Description: "Close this session: record it, update the context files and commit", Text: closePrompt},
			resumePrompt,
		},
		Sources: []sdk.Source{
			{Kind: "session", Path: record.Dir},
			{Kind: "session", Path: record.LogPath},
			{Kind: "decision", Path: ".agent-os/product/decisions.md"},
			{Kind: "decision", Path: "agent-os/product/decisions.md"},
		},
		Reads:          []string{summaryKind, history.Kind},
		OnSessionStart: injectBrief,
		Check:          checkSetUp,
		ListSessions:   listSessions,
	}
}

// readLatest returns the newest record that is whole.
func readLatest(ctx context.Context, call *sdk.Call[Settings], _ map[string]string) (string, error) {
	root, err := call.Open(".")
	if err != nil {
		return "", err
	}
	m := memory.Open(ctx, call.Open, call.Home, root).Read(ctx)
	for _, e := range m.Entries {
		if e.Kind != record.KindItems {
			stored, err := m.Text(e)
			return record.Shown(stored) + "\n", err
		}
	}
	if len(m.Problems) > 0 {
		return "", fmt.Errorf("no record can be read: %s", m.Problems[0])
	}
	return "No session has been recorded in this workspace yet.\n", nil
}
