package sessions

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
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

// revertViews gives a view that is as the close wrote it its earlier bytes. From
// one that has changed since, it takes out only what the close put in.
func (u *undoing) revertViews(ctx context.Context) error {
	if err := u.revertLog(ctx); err != nil {
		return err
	}
	if u.shot == nil {
		if filepath.IsAbs(u.record.Path) { // it is not in the workspace, so no view shows it
			return nil
		}
		u.warn("Nothing says how the views stood before that close, so any roadmap ticks, entries in decisions.md and files that it created stay.")
		return u.syncExisting(ctx, u.blockOptions(ctx, u.dryRun))
	}
	update := agentos.Update{Accomplishments: u.record.Accomplishments, Decisions: decisionsOf(u.record), Standings: u.standings}
	for _, view := range u.shot.Product {
		err := u.rewrite(ctx, view.Name, false, func(data []byte) string {
			now, before := safefile.Decode(data), safefile.Decode([]byte(view.Before))
			if view.isAsWritten(data) {
				return before.Body
			}
			body, kept := agentos.Revert(view.Name, before, now, update)
			for _, decision := range kept {
				u.warn(fmt.Sprintf("%s keeps its entry for %q, which was edited; delete it by hand.", view.Name, record.Shown(text.Shorten(decision, 80))))
			}
			return body
		})
		if err != nil {
			return err
		}
	}
	return u.revertBlocks(ctx)
}

// standings is the state of the decisions without the close, with those that it had ended open again.
func (u *undoing) standings() (standings []agentos.Standing) {
	standings = standingsOf(u.without)
	for _, item := range u.reopened() {
		if item.Kind == ledger.Decision && u.without.Entry(item.Record).InWorkspace {
			standings = append(standings, agentos.Standing{Details: decisionOf(item.Record, item.Text).Details})
		}
	}
	return standings
}

func (u *undoing) revertLog(ctx context.Context) error {
	if _, err := u.root.ResolveNamesake(record.LogPath); err != nil {
		return nil //nolint:nilerr // No close writes through such a link.
	}
	return u.rewrite(ctx, realPath(u.root, record.LogPath), realPath(u.root, record.LogPath) == record.LogPath, func(data []byte) string {
		rest, ok := record.WithoutEntry(safefile.Decode(data), u.record)
		if !ok {
			u.warn(record.LogPath + " keeps the close's entry, which was edited; delete it by hand.")
		}
		return rest
	})
}

// revertBlocks takes the block out of a file that had none, and syncs if an edited file keeps its block.
func (u *undoing) revertBlocks(ctx context.Context) error {
	options := u.blockOptions(ctx, u.dryRun)
	if slices.ContainsFunc(u.without.Entries, func(e memory.Entry) bool {
		return e.Kind == record.KindItems && e.InWorkspace && e.Time.After(u.record.Time)
	}) {
		return u.syncExisting(ctx, options) // the blocks stay, for what was remembered since
	}
	var untouched []viewState
	var keepBlock []string
	clearing := contextfile.Clearing{Options: contextfile.Options{Ignored: options.Ignored, Hidden: options.Hidden, DryRun: u.dryRun}}
	for _, view := range u.shot.Blocks {
		switch data, err := u.root.ReadFile(view.Name); {
		case err != nil || u.isAsBefore(view):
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
		err := u.rewrite(ctx, view.Name, view.Missing, func(data []byte) string {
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
		if err := u.syncExisting(ctx, options); err != nil {
			return err
		}
		for _, view := range u.shot.Blocks { // the sync has given these a block again
			if !contextfile.HasBlock(view.Before) && !slices.Contains(clearing.Others, view.Name) {
				clearing.Others = append(clearing.Others, view.Name)
			}
		}
	}
	cleared, err := contextfile.Clear(ctx, u.root, clearing)
	for _, name := range cleared.Deleted {
		if !slices.ContainsFunc(u.shot.Blocks, func(view viewState) bool { return view.Name == name && view.Missing }) && !u.dryRun {
			err = errors.Join(err, u.root.Write(ctx, name, nil)) // the person had made it, empty
		} else if !u.dryRun {
			u.removeEmptyFolders(ctx, name)
		}
	}
	u.add(cleared)
	return err
}

// syncExisting shows the state without the close in the context files, and creates none.
func (u *undoing) syncExisting(ctx context.Context, options contextfile.Options) error {
	options.Files = slices.DeleteFunc(contextfile.RealNames(u.root, options.Files), func(name string) bool {
		_, err := u.root.Stat(name)
		return err != nil
	})
	if len(options.Files) == 0 {
		return nil
	}
	if options.Product, options.Work = agentos.Read(u.root, u.hidden), u.workOf(u.without); options.Work == nil {
		options.Work = &contextfile.Work{}
	}
	synced, err := u.writeBlocks(ctx, options)
	u.add(synced)
	return errors.Join(err, synced.Refused)
}

func (u *undoing) isAsBefore(view viewState) bool {
	data, err := u.root.ReadFile(view.Name)
	return (err != nil) == view.Missing && string(data) == view.Before
}

// rewrite changes a view that exists. With removeEmpty, one that ends up empty is deleted.
func (u *undoing) rewrite(ctx context.Context, name string, removeEmpty bool, change func(data []byte) (body string)) error {
	data, err := u.root.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	old, body := safefile.Decode(data), change(data)
	_, hidden := u.hidden[name]
	switch {
	case body == old.Body:
		return nil
	case hidden:
		u.warn(fmt.Sprintf("%s was left alone: %v", name, agentos.ErrHidden))
		return nil
	case body == "" && removeEmpty:
		if u.note(name, "deleted"); u.dryRun {
			return nil
		}
		defer u.removeEmptyFolders(ctx, name)
		return u.root.Remove(ctx, name)
	}
	if u.note(name, "updated"); u.dryRun {
		return nil
	}
	_, err = u.root.Edit(ctx, name, func(now safefile.Text) (string, error) {
		if now.Body != old.Body {
			return "", errors.New("another program is changing " + name)
		}
		return body, nil
	})
	return err
}

func (u *undoing) add(done contextfile.Result) {
	for _, name := range done.Updated {
		if slices.Contains(done.Deleted, name) {
			u.note(name, "deleted")
		} else {
			u.note(name, "updated")
		}
	}
	u.warn(done.Warnings...)
}

// note keeps one change for each file, and a deletion before any other.
func (u *undoing) note(name, action string) {
	if i := slices.IndexFunc(u.result.Changes, func(c fileChange) bool { return c.Path == name }); i < 0 {
		u.result.Changes = append(u.result.Changes, fileChange{name, action})
	} else if action == "deleted" {
		u.result.Changes[i].Action = action
	}
}

func (u *undoing) warn(warnings ...string) {
	u.result.Warnings = append(u.result.Warnings, warnings...)
}
