package sessions

import (
	"context"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/carryover/carryover/plugins/internal/record"
	"github.com/carryover/carryover/plugins/internal/secrets"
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
	s, err := openAgentsSite(ctx, call, transcript.Call{Tool: syncTool, Command: "sync"})
	if err != nil {
		return syncResult{}, err
	}
	unlock, err := s.lock(ctx, in.DryRun)
	if err != nil {
		return syncResult{}, err
	}
	defer unlock()

	s.findHidden(ctx)
	result := syncResult{Success: true}
	if err := s.syncContextFiles(ctx, in.DryRun, &result); err != nil {
		return syncResult{}, err
	}
	if call.Settings.shows(viewSummary) && s.logIsWritable() == nil {
		if err := s.repairLog(ctx, in.DryRun, &result); err != nil {
			result.OutOfStep = append(result.OutOfStep, record.LogPath)
			result.Warnings = append(result.Warnings, logWarning(err))
		}
	}
	if call.Settings.shows(viewDecisions) {
		if err := s.repairDecisions(ctx, in.DryRun, &result); err != nil {
			return syncResult{}, err
		}
	}
	result.Message = result.describe(in.DryRun) + s.whereabouts()
	if !call.Settings.showsBlocks() {
		result.Message += " No rules are shared, as sessions.views has neither context nor rules."
	}
	if in.DryRun {
		result.OutOfStep = slices.Concat(result.FilesUpdated, result.OutOfStep)
	}
	room := trimmer{whole: call.ForPerson}
	result.Diff = room.diff(result.Diff, 14000)
	result.Warnings = room.warnings(result.Warnings)
	return result, nil
}

// syncContextFiles also takes out the blocks that are no longer kept up.
func (s *site) syncContextFiles(ctx context.Context, dryRun bool, result *syncResult) error {
	// With no views nothing is written in the workspace, where the blocks may be a team's.
	onlyLooks := len(s.call.Settings.Views) == 0
	cleared, err := s.clearBlocks(ctx, dryRun || onlyLooks)
	if err != nil {
		return err
	}
	if onlyLooks {
		result.OutOfStep = slices.Concat(cleared.Updated, cleared.Skipped)
		if len(result.OutOfStep) > 0 {
			result.Warnings = []string{"With these settings no close keeps up the blocks in " + strings.Join(result.OutOfStep, ", ") +
				". Unless teammates do, `carryover tidy` takes them out."}
		}
		return nil
	}
	synced, err := s.syncBlocks(ctx, cleared.Updated, dryRun)
	if err == nil && len(synced.Updated) == 0 {
		err = synced.Refused
	}
	result.FilesUpdated, result.OutOfStep = slices.Concat(cleared.Updated, synced.Updated), slices.Concat(cleared.Skipped, synced.Skipped)
	result.Warnings, result.Diff = slices.Concat(cleared.Warnings, synced.Warnings), cleared.Diff+synced.Diff
	return err
}

// repairLog adds the records that the summary log lacks.
func (s *site) repairLog(ctx context.Context, dryRun bool, result *syncResult) error {
	log, err := record.ReadLog(s.root)
	if err != nil {
		return err
	}
	missing, problems := record.Unlogged(s.root, log)
	for _, problem := range problems {
		result.Warnings = append(result.Warnings, problem.Error())
	}
	if len(missing) == 0 {
		return nil
	}
	for i := range missing {
		missing[i] = new(redactor).stored(missing[i])
	}
	if dryRun {
		before, after, err := record.PreviewLog(s.root, missing...)
		if err != nil {
			return err
		}
		diff, _ := secrets.Redact(udiff.Unified("a/"+record.LogPath, "b/"+record.LogPath, before, after))
		result.Diff += diff
	} else if _, err := record.AppendToLog(ctx, s.root, missing...); err != nil {
		return err
	}
	result.FilesUpdated = append(result.FilesUpdated, record.LogPath)
	return nil
}

func (r syncResult) describe(dryRun bool) string {
	var sentences []string
	switch {
	case len(r.FilesUpdated) > 0 && dryRun:
		sentences = append(sentences, "Dry run: would update "+strings.Join(r.FilesUpdated, ", ")+".")
	case len(r.FilesUpdated) > 0:
		sentences = append(sentences, "Updated "+strings.Join(r.FilesUpdated, ", ")+".")
	case len(r.OutOfStep) == 0:
		sentences = append(sentences, "Everything is in step.")
	}
	if len(r.OutOfStep) > 0 {
		sentences = append(sentences, "Left alone: "+strings.Join(r.OutOfStep, ", ")+"; the warnings say why.")
	}
	return strings.Join(sentences, " ")
}
