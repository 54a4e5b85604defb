// Package agentos reads and updates a workspace's Agent OS product files: it
// ticks the roadmap, appends to the decisions log, and sums up the product.
// It creates no file, and an update that is repeated changes nothing more.
package agentos

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/carryover/carryover/plugins/internal/markdown"
	"github.com/carryover/carryover/plugins/sessions/viewfile"
	"github.com/carryover/carryover/sdk/safefile"
)

const (
	roadmapName   = "roadmap.md"
	decisionsName = "decisions.md"
)

// folders has the newer layout first: an upgrade leaves the older one behind.
var folders = []string{"agent-os/product", ".agent-os/product"}

// Update is what a session has to tell Agent OS.
type Update struct {
	// Accomplishments tick the roadmap items that they complete.
	Accomplishments []string
	// Decisions are appended to the log unless it has them.
	Decisions []Decision
	// Standings, if set, lists the decisions whose entries must say how they stand. It is called only if there is a log.
	Standings func() []Standing
	// Hidden has git's own text of the files whose changes git is set to overlook. That text is read, and they are never written.
	Hidden map[string]string
	// Written names the files that have had this update. They are left alone, as the person may have corrected them since.
	Written []string
	DryRun  bool
}

// Folders lists where the product files may be.
func Folders() []string { return slices.Clone(folders) }

// Result tells what Apply did, or in a dry run would do.
type Result struct {
	// Updated names the real files, with links resolved.
	Updated  []string
	Ticks    []Tick
	Warnings []string
	// Diff is a unified diff, given only in a dry run.
	Diff string
	// Product is the product after the ticks.
	Product Product
}

// Paths lists every name that Apply may write through.
func Paths() []string {
	var paths []string
	for _, folder := range folders {
		paths = append(paths, path.Join(folder, roadmapName), path.Join(folder, decisionsName))
	}
	return paths
}

// Apply ticks the roadmap and brings the decisions log up to date. A file that cannot be
// changed costs a warning; the only error is that of a cancelled context.
func Apply(ctx context.Context, root *safefile.Root, update Update) (Result, error) {
	run := application{written: update.Written, editor: viewfile.Editor{Root: root, Hidden: update.Hidden, DryRun: update.DryRun}}
	run.Product = Read(root, update.Hidden)
	if len(update.Accomplishments) > 0 {
		var ticked ticking
		name, saved := run.edit(ctx, roadmapName, func(old safefile.Text) (string, error) {
			ticked = tick(old.Body, update.Accomplishments)
			return ticked.body, nil
		})
		for _, title := range ticked.ambiguous {
			run.Warnings = append(run.Warnings, fmt.Sprintf("%s has more than one item like %q, so none was ticked; tick the right one by hand", name, title))
		}
		if saved {
			for _, tick := range ticked.ticks {
				tick.Path = name
				run.Ticks = append(run.Ticks, tick)
			}
			run.Product.readRoadmap(ticked.body)
		}
	}
	if _, err := find(root, update.Hidden, decisionsName); !errors.Is(err, fs.ErrNotExist) {
		run.updateLog(ctx, update)
	}
	return run.Result, ctx.Err()
}

type application struct {
	Result
	editor  viewfile.Editor
	written []string
}

func (a *application) updateLog(ctx context.Context, update Update) {
	var standings []Standing
	for _, decision := range update.Decisions {
		standings = append(standings, Standing{Decision: decision})
	}
	if update.Standings != nil {
		standings = append(standings, update.Standings()...)
	}
	if len(standings) > 0 {
		a.edit(ctx, decisionsName, func(old safefile.Text) (string, error) {
			log, err := appendDecisions(old, update.Decisions)
			return restate(log, standings), err
		})
	}
}

// edit changes a product file, if there is one, and reports the change.
func (a *application) edit(ctx context.Context, base string, change func(safefile.Text) (string, error)) (name string, changed bool) {
	name, err := find(a.editor.Root, a.editor.Hidden, base)
	if errors.Is(err, fs.ErrNotExist) || slices.Contains(a.written, name) {
		return "", false
	}
	if err == nil {
		var diff string
		changed, diff, err = a.editor.Edit(ctx, name, func(old safefile.Text) (string, error) {
			if line := markdown.ConflictLine(old.Body); line > 0 {
				return "", fmt.Errorf("line %d is a merge conflict marker; resolve the conflict", line)
			}
			return change(old)
		})
		a.Diff += diff
	}
	if err != nil {
		a.Warnings = append(a.Warnings, fmt.Sprintf("%s was left alone: %v", name, err))
	} else if changed {
		a.Updated = append(a.Updated, name)
	}
	return name, changed
}

// find returns the real name of a product file, in the newest layout that has it.
func find(root *safefile.Root, hidden map[string]string, base string) (string, error) {
	for _, folder := range folders {
		name := path.Join(folder, base)
		resolved, err := root.Resolve(name)
		if errors.Is(err, safefile.ErrOutside) {
			return name, err
		}
		if _, isHidden := hidden[resolved]; isHidden {
			return resolved, nil
		}
		if _, err := root.Stat(name); err != nil {
			continue
		}
		if !strings.EqualFold(path.Ext(resolved), ".md") {
			return name, fmt.Errorf("it links to %s, which is not Markdown", resolved)
		}
		if base == roadmapName || base == decisionsName { // the files that are written
			if _, err := root.ResolveNamesake(name); err != nil {
				return name, err
			}
		}
		return resolved, nil
	}
	return "", fs.ErrNotExist
}
