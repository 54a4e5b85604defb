package sessions

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"github.com/aymanbagabas/go-udiff"

	"github.com/carryover/carryover/plugins/internal/record"
	"github.com/carryover/carryover/plugins/internal/secrets"
	"github.com/carryover/carryover/plugins/sessions/contextfile"
	"github.com/carryover/carryover/sdk"
	"github.com/carryover/carryover/sdk/page"
	"github.com/carryover/carryover/sdk/safefile"
)

// tidyTool is what `carryover init` runs after a change of profile.
func tidyTool() sdk.Tool[Settings] {
	return sdk.NewTool(sdk.ToolSpec{
		Name: "tidy", Title: "Take out the blocks and the log that are no longer kept up",
		Description: "Fit this working tree to sessions.views: take out the blocks, log entries and generated files that no close keeps up. " +
			"Your own text and the records stay. Nothing is committed.",
		Destructive: true, Command: sdk.Command{Only: true},
	}, tidy)
}

type tidyResult struct {
	Success  bool         `json:"success"`
	Message  string       `json:"message"`
	Changes  []fileChange `json:"changes"`
	Warnings []string     `json:"warnings"`
	Diff     string       `json:"diff,omitempty"`
}

type fileChange struct {
	Path string `json:"path"`
	// Action is "created", "updated" or "deleted", or in a dry run would be.
	Action string `json:"action"`
}

func tidy(ctx context.Context, call *sdk.Call[Settings], in syncInput) (tidyResult, error) {
	s, err := openSite(ctx, call)
	if err != nil {
		return tidyResult{}, err
	}
	unlock, err := s.lock(ctx, in.DryRun)
	if err != nil {
		return tidyResult{}, err
	}
	defer unlock()
	s.findHidden(ctx)

	result := tidyResult{Success: true}
	cleared, err := s.clearBlocks(ctx, in.DryRun)
	if err != nil {
		return tidyResult{}, err
	}
	result.add(cleared)
	if call.Settings.showsOnlyRules() {
		synced, err := s.syncBlocks(ctx, cleared.Updated, in.DryRun)
		if err != nil {
			return tidyResult{}, err
		}
		result.add(synced)
	}
	if !call.Settings.shows(viewSummary) {
		if err := s.clearLog(ctx, in.DryRun, &result); err != nil {
			result.Warnings = append(result.Warnings, fmt.Sprintf("%s is no longer kept up, and was left alone: %v", record.LogPath, err))
		}
	} else if s.logIsWritable() == nil {
		s.catchLogUp(ctx, in.DryRun, &result)
	}
	switch result.Message = "Changed " + page.Count(len(result.Changes), "file") + "."; {
	case len(result.Changes) == 0:
		result.Message = "Nothing was changed."
	case in.DryRun:
		result.Message = "Dry run: would change " + page.Count(len(result.Changes), "file") + "."
	}
	return result, nil
}

func (r *tidyResult) add(done contextfile.Result) {
	for _, name := range done.Updated {
		change := fileChange{name, "updated"}
		if slices.Contains(done.Deleted, name) {
			change.Action = "deleted"
		} else if slices.Contains(done.Created, name) {
			change.Action = "created"
		}
		r.Changes = append(r.Changes, change)
	}
	r.Warnings, r.Diff = append(r.Warnings, done.Warnings...), r.Diff+done.Diff
}

// catchLogUp adds the records that were made while there was no log.
func (s *site) catchLogUp(ctx context.Context, dryRun bool, result *tidyResult) {
	change := fileChange{record.LogPath, "updated"}
	if _, err := s.root.Stat(record.LogPath); err != nil {
		change.Action = "created"
	}
	var repaired syncResult
	if err := s.repairLog(ctx, dryRun, &repaired); err != nil {
		repaired.Warnings = append(repaired.Warnings, logWarning(err))
	}
	if len(repaired.FilesUpdated) > 0 {
		result.Changes = append(result.Changes, change)
	}
	result.Warnings, result.Diff = append(result.Warnings, repaired.Warnings...), result.Diff+repaired.Diff
}

// clearLog takes out the entries that their records can give again.
func (s *site) clearLog(ctx context.Context, dryRun bool, result *tidyResult) error {
	log, err := record.ReadLog(s.root)
	if err != nil || log.Body == "" {
		return err
	}
	rest := record.Unlog(s.root, log, new(redactor).stored)
	if rest == log.Body {
		return nil
	}
	if err := s.logIsWritable(); err != nil {
		return err
	}
	change := fileChange{record.LogPath, "updated"}
	if rest != "" {
		result.Warnings = append(result.Warnings, record.LogPath+" keeps the entries that were edited or have no record, and is no longer added to")
	} else if realPath(s.root, record.LogPath) == record.LogPath {
		change.Action = "deleted"
	}
	if dryRun {
		diff, _ := secrets.Redact(udiff.Unified("a/"+record.LogPath, "b/"+record.LogPath, log.Body, rest))
		result.Diff += diff
	} else {
		_, err = s.root.Edit(ctx, record.LogPath, func(now safefile.Text) (string, error) {
			if now.Body != log.Body {
				return "", errors.New("another program is changing it; run `carryover tidy`")
			}
			return rest, nil
		})
		if err == nil && change.Action == "deleted" {
			err = s.root.Remove(ctx, record.LogPath)
		}
	}
	if err == nil {
		result.Changes = append(result.Changes, change)
	}
	return err
}

// removeEmptyFolders deletes those that only a deleted file needed.
func (s *site) removeEmptyFolders(ctx context.Context, deleted string) {
	for dir := path.Dir(deleted); dir != "." && realPath(s.root, dir) == dir; dir = path.Dir(dir) {
		if err := s.root.Remove(ctx, dir); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return
		}
	}
}
