package contextmgr

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/carryover/carryover/plugins/internal/handoff"
	"github.com/carryover/carryover/plugins/internal/secrets"
	"github.com/carryover/carryover/plugins/internal/tokens"
	"github.com/carryover/carryover/sdk"
)

const (
	summarizeName        = "summarize_context"
	defaultSummaryBudget = 1000
	// maxDraftBytes is far past any draft that a result could hold.
	maxDraftBytes = 256 << 10
)

type summarizeInput struct {
	SessionText    string `json:"session_text,omitempty"`
	TranscriptPath string `json:"transcript_path,omitempty"`
	DraftSummary   string `json:"draft_summary,omitempty" jsonschema:"Your own summary, to check"`
	TokenBudget    int    `json:"token_budget,omitempty" jsonschema:"Default 1000"`
}

type summarizeResult struct {
	Summary         string   `json:"summary"`
	EstimatedTokens int      `json:"estimated_tokens"`
	IsValid         bool     `json:"is_valid"`
	Warnings        []string `json:"warnings"`
	Source          string   `json:"source"`
}

func summarizeTool() sdk.Tool[Settings] {
	return sdk.NewTool(sdk.ToolSpec{
		Name:        summarizeName,
		Title:       "Summarize the session",
		Description: "Summarize this session for the next: objective, decisions, files, next steps, warnings. Needs no arguments.",
		ReadOnly:    true,
		Command:     sdk.Command{Name: "summarize", Args: []string{"session_text"}, Input: "session_text", InputUnless: []string{"transcript_path", "draft_summary"}},
	}, summarize)
}

func summarize(ctx context.Context, call *call, in summarizeInput) (summarizeResult, error) {
	budget, err := handoff.NewBudget(in.TokenBudget, defaultSummaryBudget)
	if err != nil {
		return summarizeResult{}, err
	} else if len(in.DraftSummary) > maxDraftBytes {
		return summarizeResult{}, errors.New("draft_summary is over 256 KiB; to have a conversation summarized, pass it as session_text")
	}
	secrets.Preload()
	hasDraft := strings.TrimSpace(in.DraftSummary) != ""
	source, err := openSource(ctx, call, summarizeName, in.SessionText, in.TranscriptPath)
	if err != nil && hasDraft && in.SessionText == "" && in.TranscriptPath == "" {
		result := checkDraft(in.DraftSummary, nil, budget)
		result.Source = "draft"
		result.Warnings = append(result.Warnings, "Only the draft's form was checked: "+err.Error())
		return result, nil
	}
	if err != nil {
		return summarizeResult{}, err
	}
	workspace, _ := call.Workspace() // Without one, paths stay as the transcript has them.
	conversation, err := handoff.ReadConversation(ctx, source, workspace)
	if err != nil {
		return summarizeResult{}, err
	}
	named := in.SessionText != "" || in.TranscriptPath != ""
	// A client may log this call only after it has been answered.
	if !named && source.Client == call.Client && conversation.MayBeRunning(time.Now()) {
		conversation.SetAsideAsking()
	}
	if named && (source.Client == "" || !conversation.HasObjective()) {
		if err := requireConversation(ctx, source); err != nil {
			return summarizeResult{}, err
		}
	}
	var result summarizeResult
	if hasDraft {
		result = checkDraft(in.DraftSummary, conversation, budget)
	} else {
		result = writeSummary(conversation, budget)
	}
	result.Source, result.Warnings = source.String(), slices.Concat(notTheCallers(call, source, named), result.Warnings, conversation.Doubts())
	return result, nil
}

func writeSummary(conversation *handoff.Conversation, budget handoff.Budget) summarizeResult {
	summary, omitted := conversation.Markdown(budget)
	result := summarizeResult{Summary: summary, EstimatedTokens: tokens.Count(summary), IsValid: conversation.HasObjective()}
	if !result.IsValid {
		result.Warnings = append(result.Warnings, "No objective was found. Write it in yourself, or pass the whole conversation.")
	}
	if omitted > 0 {
		result.Warnings = append(result.Warnings, fmt.Sprintf(
			"Items that did not fit: %d. A larger token_budget keeps more, up to %d characters.", omitted, handoff.MaxBytes))
	}
	if strings.Contains(summary, secrets.Mask) {
		result.Warnings = append(result.Warnings, "Secrets appear as "+secrets.Mask+".")
	}
	return result
}

func checkDraft(draft string, conversation *handoff.Conversation, budget handoff.Budget) summarizeResult {
	draft, found := secrets.Redact(draft)
	faults, remarks := handoff.CheckDraft(draft, conversation)
	result := summarizeResult{Summary: draft, EstimatedTokens: tokens.Count(draft)}
	if result.EstimatedTokens > budget.Tokens {
		faults = append(faults, fmt.Sprintf(
			"The draft has %d tokens, and the budget is %d. Shorten it, or raise token_budget.", result.EstimatedTokens, budget.Tokens))
	}
	if len(draft) > handoff.MaxBytes {
		result.Summary = ""
		remarks = append(remarks, fmt.Sprintf("The draft is over %d characters, so it is not repeated here.", handoff.MaxBytes))
	}
	if found > 0 {
		remarks = append(remarks, redactionNote(found))
	}
	result.IsValid = len(faults) == 0
	result.Warnings = append(faults, remarks...)
	return result
}
