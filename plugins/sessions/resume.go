package sessions

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/carryover/carryover/configs/clients"
	"github.com/carryover/carryover/plugins/internal/handoff"
	"github.com/carryover/carryover/plugins/internal/history"
	"github.com/carryover/carryover/plugins/internal/secrets"
	"github.com/carryover/carryover/plugins/internal/tokens"
	"github.com/carryover/carryover/plugins/internal/transcript"
	"github.com/carryover/carryover/plugins/sessions/brief"
	"github.com/carryover/carryover/sdk"
)

const (
	defaultBriefTokens = 1500
	summaryKind        = "summary"
)

var resumePrompt = sdk.Prompt{
	Name:        "resume",
	Description: "Pick up where the last session left off, in whichever client it ran",
	Text: clients.PromptOpen + `
Pick up where I left off.

1. Call resume_session, unless a Carryover brief is already in this conversation.
2. The brief is a record of past work and may be behind the code. Check where it stopped against the files and git before you rely on it. Use search_memory or load_session if you need more.
3. Tell me in a few lines the goal, what is done, what is blocked and what you would do next, and name the standing instructions that you will keep to. Then wait for my go-ahead.
` + clients.PromptClose,
}

type resumeInput struct {
	TokenBudget int    `json:"token_budget,omitempty" jsonschema:"Default 1500"`
	Session     string `json:"session,omitempty" jsonschema:"An id from list_history; omit for the latest work"`
}

type resumeResult struct {
	Brief           string   `json:"brief"`
	EstimatedTokens int      `json:"estimated_tokens"`
	Sources         []string `json:"sources"`
	Warnings        []string `json:"warnings,omitempty"`
}

func resumeTool() sdk.Tool[Settings] {
	return sdk.NewTool(sdk.ToolSpec{
		Name: "resume_session", Title: "Resume the work",
		Description: "Where the work stands, from any client's sessions, closed or not: last request and reply, open steps, decisions, files, git.",
		ReadOnly:    true,
		Command:     sdk.Command{Name: "resume"},
	}, resume)
}

func resume(ctx context.Context, call *sdk.Call[Settings], in resumeInput) (resumeResult, error) {
	budget, err := handoff.NewBudget(in.TokenBudget, defaultBriefTokens)
	if err != nil {
		return resumeResult{}, err
	}
	request := brief.Request{Budget: budget, Tail: 128 << 20, GitWait: 20 * time.Second}
	secrets.Preload()
	s, err := prepareBrief(ctx, call, &request)
	if err != nil {
		return resumeResult{}, err
	}
	var written brief.Brief
	if id := strings.TrimSpace(in.Session); id == "" {
		written = brief.Write(ctx, request)
	} else {
		notKept := s.takeIn(ctx, history.Intake{Progress: call.Progress})
		written, err = brief.WriteOn(ctx, request, id)
		written.Problems = append(written.Problems, new(trimmer).warnings(notKept)...)
	}
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return resumeResult{}, err
	}
	return resumeResult{Brief: written.Text, EstimatedTokens: tokens.Count(written.Text), Sources: written.Sources, Warnings: written.Problems}, nil
}

// injectBrief is resume for a session that is starting, and so reads less and waits less.
func injectBrief(ctx context.Context, call *sdk.Call[Settings], hook sdk.Hook) (string, error) {
	const opening, closing = clients.BriefOpen + "\n", "\n" + clients.BriefClose
	room := cmp.Or(min(hook.MaxChars, handoff.MaxBytes), handoff.MaxBytes) - len(opening+closing)
	request := brief.Request{Budget: handoff.Budget{Tokens: defaultBriefTokens, Bytes: room}, Tail: 8 << 20, Hurried: true, GitWait: 1500 * time.Millisecond}
	if hook.Cause == "resume" {
		request.InContext = hook.SessionID
	}
	secrets.Preload()
	s, err := prepareBrief(ctx, call, &request)
	if err != nil {
		return "", err
	}
	written := brief.Write(ctx, request)
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	s.takeInBriefly(ctx) // nobody hears a hook's problems, and the next search meets them again
	if len(written.Text) > room {
		return "", nil
	}
	return opening + written.Text + closing, nil
}

// prepareBrief tells a request where it is.
func prepareBrief(ctx context.Context, call *sdk.Call[Settings], request *brief.Request) (*site, error) {
	s, err := openSite(ctx, call)
	if err != nil {
		return nil, err
	}
	store := s.records(ctx)
	request.Store, request.Repo, request.Open, request.IsOwn = store, s.repo, call.Open, call.Settings.isOwn(s.root)
	request.Author = func() string { return s.readProvenance(ctx).Author }
	// The brief tells of the whole working tree, wherever in it the workspace is.
	if below := store.Project.Below(s.root.Dir()); below != "" {
		top, err := call.Open(store.Project.Top)
		if err != nil {
			return nil, err
		}
		atTop, here := call.Settings.isOwn(top), request.IsOwn
		request.IsOwn = func(path string) bool { return atTop(path) || here(strings.TrimPrefix(path, below+"/")) }
		request.Repo, _ = openRepo(ctx, call, top.Dir()) // the brief can do without
	}
	request.Transcripts, request.Now = call.Transcripts, time.Now()
	request.Except = transcript.ParseExceptions(call.TranscriptExceptions, s.root.Dir())
	for _, source := range call.Sources {
		if source.Kind == summaryKind {
			request.SummaryDirs = append(request.SummaryDirs, source.Path)
		}
	}
	return s, nil
}
