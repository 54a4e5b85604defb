// Package views writes the files that show a project's records: the summary log,
// the blocks in the context files, and the roadmap and decisions of Agent OS.
//
// They show only records that are in the workspace, so nothing private, and
// nothing of another branch, is committed. Every update can be repeated.
package views

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/carryover/carryover/plugins/internal/memory"
	"github.com/carryover/carryover/plugins/internal/record"
	"github.com/carryover/carryover/plugins/sessions/agentos"
	"github.com/carryover/carryover/plugins/sessions/gitrepo"
	"github.com/carryover/carryover/plugins/sessions/viewfile"
	"github.com/carryover/carryover/sdk/safefile"
)

// The views, as the settings name them. Rules is Context without the state of the work.
const (
	Summary   = "summary"
	Context   = "context"
	Rules     = "rules"
	Decisions = "decisions"
	Roadmap   = "roadmap"
)

// Set is the views of one workspace, for one call. The caller keeps other calls out.
type Set struct {
	Root *safefile.Root
	// Shown are the views that are kept up. Files are the context files, and Create those that the view Rules may create.
	Shown, Files, Create []string
	// Repo is nil without git.
	Repo *gitrepo.Repo
	// State is a folder in the home, or nil.
	State *safefile.Root
	// Redact cleans a record that was read from disk.
	Redact func(record.Record) record.Record
	DryRun bool
	// Written names the files that an earlier call changed for the same record.
	Written []string

	// Report grows with each method that is called.
	Report
	// hidden has git's text of the files whose state on disk git overlooks.
	hidden map[string]string
}

// Report tells what was done or, in a dry run, would be.
type Report struct {
	Changes []Change
	Ticks   []agentos.Tick
	// Skipped are the files that are out of step and were left alone. Warnings has the reasons.
	Skipped, Warnings []string
	// Diff is given only in a dry run.
	Diff string
}

// Change is what happened to one file.
type Change struct {
	Path string `json:"path"`
	// Action is "created", "updated" or "deleted".
	Action string `json:"action"`
}

const (
	created = "created"
	updated = "updated"
	deleted = "deleted"
)

// Changed lists the paths of the changes.
func (r *Report) Changed() (paths []string) {
	for _, change := range r.Changes {
		paths = append(paths, change.Path)
	}
	return paths
}

// note keeps one change for each file: a deletion, or else the first.
func (r *Report) note(name, action string) {
	if i := slices.Index(r.Changed(), name); i < 0 {
		r.Changes = append(r.Changes, Change{name, action})
	} else if action == deleted {
		r.Changes[i].Action = action
	}
}

func (r *Report) warn(warnings ...string) { r.Warnings = append(r.Warnings, warnings...) }

func (s *Set) shows(view string) bool { return slices.Contains(s.Shown, view) }

// ShowsBlocks reports whether the context files are kept up.
func (s *Set) ShowsBlocks() bool { return s.shows(Context) || s.shows(Rules) }

// FindHidden finds the views whose state on disk git overlooks, and must come before any update.
// Writing such a file would commit it without its lines, and sharing it would commit a local edit.
func (s *Set) FindHidden(ctx context.Context) {
	if s.Repo != nil {
		s.hidden, _ = s.Repo.Hidden(ctx, s.Paths()) // where git cannot say, it cannot commit either
	}
}

// Paths lists the real names of the views, and of the folders that they are made from.
func (s *Set) Paths() (names []string) {
	for _, name := range slices.Concat(s.Files, agentos.Folders(), agentos.Paths(), []string{record.LogPath}) {
		if resolved, err := s.Root.Resolve(name); err == nil {
			names = append(names, resolved)
		}
	}
	return names
}

// Writes returns a test for the context files and product files that are kept up.
func (s *Set) Writes() func(path string) bool {
	var names []string
	if s.ShowsBlocks() {
		names = append(names, s.Files...)
	}
	if s.shows(Roadmap) || s.shows(Decisions) {
		names = append(names, agentos.Paths()...)
	}
	written := map[string]bool{}
	for _, name := range names {
		written[strings.ToLower(path.Clean(name))], written[strings.ToLower(RealName(s.Root, name))] = true, true
	}
	return func(name string) bool { return written[strings.ToLower(name)] }
}

// RealName resolves links, as git knows a file by its real name.
func RealName(root *safefile.Root, name string) string {
	if resolved, err := root.Resolve(name); err == nil {
		return resolved
	}
	return name
}

// Show brings the views up to date after a new record, which m holds. r is zero for one that is only in the home.
func (s *Set) Show(ctx context.Context, m *memory.Memory, r record.Record) error {
	if r.Kind == record.KindSession {
		s.Log(ctx, r)
	}
	product, err := s.writeProduct(ctx, m, r)
	if err == nil && s.ShowsBlocks() {
		_, err = s.writeBlocks(ctx, s.blockOptions(ctx), product, s.workOf(m))
	}
	return err
}

// Sync gives every view the state of the records, as after a merge, and takes out the blocks that are no longer kept up.
func (s *Set) Sync(ctx context.Context, m *memory.Memory) error {
	if len(s.Shown) == 0 {
		return s.nameStaleBlocks(ctx)
	}
	err := s.clearBlocks(ctx)
	if err == nil {
		err = s.syncBlocks(ctx, m)
	}
	if err == nil {
		s.completeLog(ctx)
	}
	if err == nil && s.shows(Decisions) {
		_, err = s.writeProduct(ctx, m, record.Record{})
	}
	return err
}

// Tidy fits the workspace to a change of the settings.
func (s *Set) Tidy(ctx context.Context, m *memory.Memory) error {
	err := s.clearBlocks(ctx)
	if err == nil && s.showsOnlyRules() {
		err = s.syncBlocks(ctx, m)
	}
	if err == nil {
		s.completeLog(ctx)
		s.clearLog(ctx)
	}
	return err
}

// rewrite changes a view that exists. With removeEmpty, one that ends up empty is deleted.
func (s *Set) rewrite(ctx context.Context, name string, removeEmpty bool, change func(data []byte) (body string)) error {
	data, err := s.Root.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	old, body, action := safefile.Decode(data), change(data), updated
	if body == "" && removeEmpty {
		action = deleted
	}
	switch _, hidden := s.hidden[name]; {
	case body == old.Body:
		return nil
	case hidden:
		s.warn(fmt.Sprintf("%s was left alone: %v", name, viewfile.ErrHidden))
		return nil
	case action == deleted && !s.DryRun: // in one step, so that a kill leaves no empty file
		err = s.Root.Remove(ctx, name)
		s.RemoveEmptyFolders(ctx, name)
	default:
		var diff string
		_, diff, err = viewfile.Editor{Root: s.Root, DryRun: s.DryRun}.Edit(ctx, name, func(now safefile.Text) (string, error) {
			if now.Body != old.Body {
				return "", errors.New("another program is changing " + name)
			}
			return body, nil
		})
		s.Diff += diff
	}
	if err == nil {
		s.note(name, action)
	}
	return err
}

// RemoveEmptyFolders deletes those that only a deleted file needed.
func (s *Set) RemoveEmptyFolders(ctx context.Context, file string) {
	for dir := path.Dir(file); dir != "." && RealName(s.Root, dir) == dir; dir = path.Dir(dir) {
		if err := s.Root.Remove(ctx, dir); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return
		}
	}
}
