package sessions

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/carryover/carryover/plugins/internal/memory"
	"github.com/carryover/carryover/plugins/internal/record"
)

// records returns where the project keeps its records.
func (s *site) records(ctx context.Context) memory.Store {
	if s.store == nil {
		open := memory.Open
		if s.dryRun {
			open = memory.Peek
		}
		store := open(ctx, s.call.Open, s.call.Home, s.root)
		s.store = &store
	}
	return *s.store
}

func (s *site) recall(ctx context.Context) *memory.Memory {
	return s.records(ctx).Read(ctx)
}

// stamp fills in a record's kind, author, branch and folder.
func (s *site) stamp(ctx context.Context, r *record.Record, kind, author string) {
	var clean redactor
	head, place := s.head(ctx), s.records(ctx).Project
	r.Kind, r.Client, r.Author = kind, clean.text(s.call.Client), author
	r.Branch, r.Base, r.Folder = head.Branch, head.Commit, clean.text(place.Below(s.root.Dir()))
	// A client with no transcript began its session no earlier than it connected.
	r.Began = s.call.Connected.Truncate(time.Millisecond)
}

// keep saves a record, whose Path is the one for the workspace, wherever the
// settings want it and it is not yet. It then sets Path to the copy to name, and
// reports whether it added the workspace's. If it fails, nothing has been written.
func (s *site) keep(ctx context.Context, r *record.Record, dryRun bool) (copied bool, warnings []string, err error) {
	store := s.records(ctx)
	if !s.call.Settings.shares() {
		path, err := store.HomePath(r.Path)
		if err == nil && !dryRun {
			err = store.SaveInHome(ctx, *r)
		}
		if err != nil {
			return false, nil, fmt.Errorf("nothing was saved or changed, as sessions.store is home and %w; repair that, and repeat the call", err)
		}
		r.Path = path
		return false, nil, nil
	}
	if dryRun {
		return true, nil, record.CheckDir(s.root)
	}
	if err = record.Save(ctx, s.root, *r); err != nil && !errors.Is(err, fs.ErrExist) {
		return false, nil, err
	}
	if err := store.SaveInHome(ctx, *r); err != nil {
		warnings = []string{"The record is only in the workspace, so other branches will not see it: " + err.Error() + "."}
	}
	return err == nil, warnings, nil
}
