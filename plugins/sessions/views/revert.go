package views

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/carryover/carryover/plugins/internal/ledger"
	"github.com/carryover/carryover/plugins/internal/memory"
	"github.com/carryover/carryover/plugins/internal/record"
	"github.com/carryover/carryover/plugins/internal/text"
	"github.com/carryover/carryover/plugins/sessions/agentos"
	"github.com/carryover/carryover/plugins/sessions/contextfile"
	"github.com/carryover/carryover/sdk/safefile"
)

// Undone is a close that is being taken back.
type Undone struct {
	Record record.Record
	// Without is the project's other records, and Reopened the items that the close had ended or let lapse.
	Without  *memory.Memory
	Reopened []*ledger.Item
	// Before is nil if the close left no snapshot.
	Before *Snapshot
}

// Revert gives a view that is as the close wrote it its earlier bytes. From
// one that has changed since, it takes out only what the close put in.
func (s *Set) Revert(ctx context.Context, u Undone) error {
	if err := s.revertLog(ctx, u.Record); err != nil {
		return err
	}
	if u.Before == nil {
		if filepath.IsAbs(u.Record.Path) { // it is not in the workspace, so no view shows it
			return nil
		}
		s.warn("Carryover has no copy of the files from before that close, so any roadmap ticks, entries in decisions.md and files that it created stay.")
		return s.syncExisting(ctx, u.Without)
	}
	update := agentos.Update{Accomplishments: u.Record.Accomplishments, Decisions: decisionsOf(u.Record), Standings: u.standings}
	for _, view := range u.Before.Product {
		err := s.rewrite(ctx, view.Name, false, func(data []byte) string {
			now, before := safefile.Decode(data), safefile.Decode([]byte(view.Before))
			if view.isAsWritten(data) {
				return before.Body
			}
			body, kept := agentos.Revert(view.Name, before, now, update)
			for _, decision := range kept {
				s.warn(fmt.Sprintf("%s keeps its entry for %q, which was edited; delete it by hand.", view.Name, record.Shown(text.Shorten(decision, 80))))
			}
			return body
		})
		if err != nil {
			return err
		}
	}
	return s.revertBlocks(ctx, u)
}

// standings is the state of the decisions without the close, with those that it had ended open again.
func (u Undone) standings() (standings []agentos.Standing) {
	standings = standingsOf(u.Without)
	for _, item := range u.Reopened {
		if item.Kind == ledger.Decision && u.Without.Entry(item.Record).InWorkspace {
			standings = append(standings, agentos.Standing{Decision: decisionOf(item.Record, item.Text)})
		}
	}
	return standings
}

// revertBlocks takes the block out of a file that had none, and syncs if an edited file keeps its block.
func (s *Set) revertBlocks(ctx context.Context, u Undone) error {
	if slices.ContainsFunc(u.Without.Entries, func(e memory.Entry) bool {
		return e.Kind == record.KindItems && e.InWorkspace && e.Time.After(u.Record.Time)
	}) {
		return s.syncExisting(ctx, u.Without) // the blocks stay, for what was remembered since
	}
	var untouched []viewState
	var keepBlock []string
	clearing := contextfile.Clearing{Options: contextfile.Options{Ignored: s.blockOptions(ctx).Ignored, Hidden: s.hidden, DryRun: s.DryRun}}
	for _, view := range u.Before.Blocks {
		switch data, err := s.Root.ReadFile(view.Name); {
		case err != nil || s.isAsBefore(view):
		case view.isAsWritten(data):
			untouched = append(untouched, view)
		case contextfile.HasBlock(view.Before):
			keepBlock = append(keepBlock, view.Name)
		default:
			clearing.Others = append(clearing.Others, view.Name)
			clearing.MadeImport = clearing.MadeImport || view.Missing && view.Name == contextfile.ClaudeFile
		}
	}
	for _, view := range untouched {
		err := s.rewrite(ctx, view.Name, view.Missing, func(data []byte) string {
			if view.isAsWritten(data) {
				data = []byte(view.Before)
			}
			return safefile.Decode(data).Body
		})
		if err != nil {
			return err
		}
	}
	if len(keepBlock) > 0 {
		if err := s.syncExisting(ctx, u.Without); err != nil {
			return err
		}
		for _, view := range u.Before.Blocks { // the sync has given these a block again
			if !contextfile.HasBlock(view.Before) && !slices.Contains(clearing.Others, view.Name) {
				clearing.Others = append(clearing.Others, view.Name)
			}
		}
	}
	cleared, err := contextfile.Clear(ctx, s.Root, clearing)
	for _, name := range cleared.Deleted {
		if !slices.ContainsFunc(u.Before.Blocks, func(view viewState) bool { return view.Name == name && view.Missing }) && !s.DryRun {
			err = errors.Join(err, s.Root.Write(ctx, name, nil)) // the person had made it, empty
		} else if !s.DryRun {
			s.RemoveEmptyFolders(ctx, name)
		}
	}
	s.addBlocks(cleared)
	return err
}

// syncExisting shows the state without the close in the context files, and creates none.
func (s *Set) syncExisting(ctx context.Context, m *memory.Memory) error {
	options := s.blockOptions(ctx)
	options.Files = slices.DeleteFunc(contextfile.RealNames(s.Root, options.Files), func(name string) bool {
		_, err := s.Root.Stat(name)
		return err != nil
	})
	if len(options.Files) == 0 {
		return nil
	}
	synced, err := s.writeBlocks(ctx, options, agentos.Read(s.Root, s.hidden), cmp.Or(s.workOf(m), &contextfile.Work{}))
	return errors.Join(err, synced.Refused)
}

func (s *Set) isAsBefore(view viewState) bool {
	data, err := s.Root.ReadFile(view.Name)
	return (err != nil) == view.Missing && string(data) == view.Before
}

// ChangedSince lists the summary log, and the views that are no longer as a snapshot, which may be nil, has them.
func (s *Set) ChangedSince(shot *Snapshot) []string {
	names := []string{RealName(s.Root, record.LogPath)}
	if shot != nil {
		for _, view := range slices.Concat(shot.Blocks, shot.Product) {
			if !s.isAsBefore(view) {
				names = append(names, view.Name)
			}
		}
	}
	return names
}
