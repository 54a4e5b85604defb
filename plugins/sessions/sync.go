package sessions

import (
	"context"
	"slices"
	"strings"

	"github.com/carryover/carryover/plugins/internal/transcript"
	"github.com/carryover/carryover/sdk"
)

type syncInput struct {
	DryRun bool `json:"dryRun,omitempty" jsonschema:"Only show the diff"`
}

type syncResult struct {
	Success      bool     `json:"success"`
	Message      string   `json:"message"`
	FilesUpdated []string `json:"filesUpdated"`
	// OutOfStep is what still needs a sync, or a person, after this call.
	OutOfStep []string `json:"outOfStep"`
	Warnings  []string `json:"warnings"`
	Diff      string   `json:"diff,omitempty"`
}

func syncFiles(ctx context.Context, call *sdk.Call[Settings], in syncInput) (syncResult, error) {
	s, err := takeTurn(ctx, call, &transcript.Call{Tool: syncTool, Command: "sync"}, in.DryRun)
	if err != nil {
		return syncResult{}, err
	}
	defer s.unlock()

	set := s.openViews(ctx)
	if err := set.Sync(ctx, s.recall(ctx)); err != nil {
		return syncResult{}, err
	}
	result := syncResult{Success: true, FilesUpdated: set.Changed(), OutOfStep: set.Skipped}
	result.Message = result.describe(in.DryRun) + s.whereabouts()
	if !set.ShowsBlocks() {
		result.Message += " No rules are shared, as sessions.views has neither context nor rules."
	}
	if in.DryRun {
		result.OutOfStep = slices.Concat(result.FilesUpdated, result.OutOfStep)
	}
	room := trimmer{whole: call.ForPerson}
	result.Diff = room.diff(set.Diff, 14000)
	result.Warnings = room.warnings(set.Warnings)
	return result, nil
}

func (r syncResult) describe(dryRun bool) string {
	var sentences []string
	switch {
	case len(r.FilesUpdated) > 0 && dryRun:
		sentences = append(sentences, "Dry run: would update "+strings.Join(r.FilesUpdated, ", ")+".")
	case len(r.FilesUpdated) > 0:
		sentences = append(sentences, "Updated "+strings.Join(r.FilesUpdated, ", ")+".")
	case len(r.OutOfStep) == 0:
		sentences = append(sentences, "Everything is up to date.")
	}
	if len(r.OutOfStep) > 0 {
		sentences = append(sentences, "Left alone: "+strings.Join(r.OutOfStep, ", ")+"; the warnings say why.")
	}
	return strings.Join(sentences, " ")
}
