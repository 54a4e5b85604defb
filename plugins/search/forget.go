package search

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/carryover/carryover/plugins/internal/history"
	"github.com/carryover/carryover/plugins/internal/memory"
	"github.com/carryover/carryover/plugins/search/index"
	"github.com/carryover/carryover/plugins/search/pages"
	"github.com/carryover/carryover/sdk"
	"github.com/carryover/carryover/sdk/page"
)

type forgetInput struct {
	IDs    []string `json:"ids,omitempty" jsonschema:"The sessions' ids"`
	Before string   `json:"before,omitempty" jsonschema:"All that ended before this date: 2026-03-04, today, yesterday or 7d"`
	All    bool     `json:"all,omitempty" jsonschema:"All of this project's conversations"`
	Yes    bool     `json:"yes,omitempty" jsonschema:"Confirm --all"`
}

type forgetResult struct {
	Forgotten []string `json:"forgotten"`
	Message   string   `json:"message"`
	Warnings  []string `json:"warnings,omitempty"`
}

func forgetTool(open *indexes) sdk.Tool[Settings] {
	return sdk.NewTool(sdk.ToolSpec{
		Name: "forget_history", Title: "Forget kept conversations",
		Description: "Remove kept conversations from the files, the pages and the search index, and never import them again. Records and the clients' own logs stay.",
		Destructive: true, Idempotent: true, Timeout: longTimeout,
		Command: sdk.Command{Name: "forget", Args: []string{"ids"}, Only: true},
	}, open.forget)
}

func (open *indexes) forget(ctx context.Context, call *sdk.Call[Settings], in forgetInput) (result forgetResult, err error) {
	before, _, err := sdk.Period(in.Before, time.Now())
	if err != nil {
		return result, fmt.Errorf("before: %w", err)
	}
	if ways := slices.DeleteFunc([]bool{len(in.IDs) > 0, !before.IsZero(), in.All}, func(given bool) bool { return !given }); len(ways) != 1 {
		return result, sdk.WrongUsage(errors.New("say what to forget in one way: ids from `carryover log`, --before DATE, or --all"))
	}
	records, err := openRecords(ctx, call)
	if err != nil {
		return result, err
	}
	store := history.Of(records.Project)
	// What has not been taken in yet must be known, or it would be later.
	result.Warnings = takeIn(ctx, call, store, call.Progress)
	sessions, unread := store.Sessions(ctx, records.Read(ctx))
	if call.Transcripts {
		sessions = store.WithUnkept(ctx, sessions)
	}
	ids, err := in.choose(store, sessions, before)
	if err != nil {
		return result, err
	} else if in.All && !in.Yes && len(ids) > 0 {
		return result, fmt.Errorf("this would forget %s for good; add --yes to go ahead", page.Count(len(ids), "conversation"))
	} else if !in.All {
		result.Warnings = append(result.Warnings, slices.Concat(unread, copiesLeft(sessions, ids))...)
	}
	for _, id := range ids {
		if err = store.Forget(ctx, id); err != nil {
			break
		}
		result.Forgotten = append(result.Forgotten, id)
	}
	// This is done even where nothing was left, so that a repeat finishes a run that was cut off.
	warnings, left := open.erase(ctx, call, records)
	result.Warnings = append(result.Warnings, warnings...)
	if err = errors.Join(err, left); err != nil {
		return result, fmt.Errorf("not all is forgotten yet: %w; repair that, and run the command again", err)
	}
	if result.Message = "No kept conversation matches."; len(ids) > 0 {
		result.Message = "Forgot " + page.Count(len(ids), "conversation") + ". Records and the clients' own logs are untouched."
	}
	return result, nil
}

// choose fails unless each id is that of one conversation.
func (in forgetInput) choose(store history.Store, sessions []*history.Session, before time.Time) (ids []string, err error) {
	// A file that cannot be read, or is gone already, is still known by its name.
	files, err := store.Kept()
	if in.All {
		if err != nil {
			return nil, err
		}
		ids = files
	}
	for _, s := range sessions {
		if s.Kept != nil && (in.All || s.Kept.Ended().Before(before)) {
			ids = append(ids, s.ID)
		}
	}
	gone, _ := store.Forgotten()
	for _, prefix := range in.IDs {
		s, err := history.Find(sessions, prefix)
		named := slices.DeleteFunc(slices.Concat(files, gone), func(id string) bool { return !strings.HasPrefix(id, prefix) })
		switch {
		case errors.Is(err, history.ErrUnknown) && len(slices.Compact(named)) == 1:
			ids = append(ids, named[0])
		case err != nil:
			return nil, fmt.Errorf("nothing was forgotten: %w", err)
		case s.Kept == nil && !s.Forgotten:
			return nil, fmt.Errorf("nothing was forgotten: session %s has only a record, and no conversation is kept of it; delete %s to take that out", s.ID, s.Last().Path)
		default:
			ids = append(ids, s.ID)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids), nil
}

// copiesLeft names the forks that stay, and that share turns with a conversation that goes. ids are sorted.
func copiesLeft(sessions []*history.Session, ids []string) (warnings []string) {
	isGoing := func(s *history.Session) bool {
		_, found := slices.BinarySearch(ids, s.ID)
		return found
	}
	going := map[string]string{} // by family
	for _, s := range sessions {
		if s.Kept != nil && s.Kept.Family != "" && isGoing(s) {
			going[s.Kept.Family] = s.ID
		}
	}
	for _, s := range sessions {
		if s.Kept != nil && going[s.Kept.Family] != "" && !isGoing(s) {
			warnings = append(warnings, fmt.Sprintf("Session %s starts with the same turns as %s, and is still kept; `carryover forget %[1]s` removes it.", s.ID, going[s.Kept.Family]))
		}
	}
	return warnings
}

// erase removes what was made from the project's conversations. An index is built again at the next search.
func (open *indexes) erase(ctx context.Context, call *sdk.Call[Settings], records memory.Store) (warnings []string, _ error) {
	warnings, inPages := pages.Forget(ctx, call.Open, records)
	folder, err := indexFolder(call)
	if err == nil {
		open.closeIdle()
		err = index.RemoveAll(ctx, folder, filepath.Base(records.Project.Folder.Dir()))
	}
	return warnings, errors.Join(inPages, err)
}
