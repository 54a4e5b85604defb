package sessions

import (
	"context"
	"errors"

	"github.com/carryover/carryover/plugins/internal/record"
	"github.com/carryover/carryover/plugins/internal/transcript"
	"github.com/carryover/carryover/sdk"
)

type checkpointInput struct {
	Summary string `json:"summary"`
}

type checkpointResult struct {
	Success  bool     `json:"success"`
	Message  string   `json:"message"`
	Record   string   `json:"record"`
	Warnings []string `json:"warnings"`
}

func checkpoint(ctx context.Context, call *sdk.Call[Settings], in checkpointInput) (checkpointResult, error) {
	var clean redactor
	r := clean.account(endInput{Summary: in.Summary})
	if r.Summary == "" {
		return checkpointResult{}, errors.New("summary is empty; say what has been done so far")
	}
	s, err := takeTurn(ctx, call, &transcript.Call{Tool: checkpointTool, Command: "checkpoint", Words: in.Summary}, false)
	if err != nil {
		return checkpointResult{}, err
	}
	defer s.unlock()
	j, err := s.openJournal()
	if err != nil {
		return checkpointResult{}, err
	}

	s.stamp(ctx, &r, record.KindCheckpoint, s.readProvenance(ctx).Author)
	key := keyOf(r)
	a := j.Attempts[key]
	if !a.isRecent() {
		a = newAttempt(r)
		if err := j.note(ctx, key, a); err != nil {
			return checkpointResult{}, err
		}
	}
	r.ID, r.Time, r.Path = a.ID, a.Time, a.Path
	_, warnings, err := s.keep(ctx, &r, false)
	if err != nil {
		return checkpointResult{}, err
	}
	result := checkpointResult{Success: true, Message: "Checkpoint saved in " + r.Path + "." + s.whereabouts(), Record: r.Path, Warnings: append(clean.warnings(), warnings...)}
	if call.Settings.shares() {
		set := s.openViews(ctx)
		set.Log(ctx, r)
		result.Warnings = append(result.Warnings, set.Warnings...)
	}
	if ctx.Err() != nil {
		return checkpointResult{}, context.Cause(ctx)
	}
	// Once a checkpoint is whole, the same words again are another checkpoint.
	return result, j.forget(ctx, key)
}
