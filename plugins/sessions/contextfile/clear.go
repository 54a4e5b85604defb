package contextfile

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/carryover/carryover/sdk/safefile"
)

// Clearing says which files may have a block that is no longer needed.
type Clearing struct {
	// Options.Files are those that are still synced.
	Options
	// Others are the files that may have been synced before.
	Others []string
	// MadeImport says that a sync created CLAUDE.md as an import, so that line is not the user's text.
	MadeImport bool
}

// Clear takes out the blocks that a sync with these options would not update,
// and deletes a file that holds nothing else. What was typed in a block stays.
func Clear(ctx context.Context, root *safefile.Root, c Clearing) (Result, error) {
	var result Result
	all := Options{Ignored: c.Ignored, Hidden: c.Hidden, DryRun: c.DryRun}
	for _, name := range slices.Concat(c.Files, c.Others) {
		if len(all.Files) <= maxFiles {
			all.Files = appendOnce(all.Files, name)
		}
	}
	s, err := load(root, all)
	if err != nil {
		return result, err
	}
	s.warnings = nil // a sync reports these
	s.followImports()
	var retired []*file
	for _, f := range s.files {
		if c.retires(f) {
			retired = append(retired, f)
			s.strip(f, c.MadeImport)
		}
	}
	s.files, s.warnings = retired, nil
	s.save(ctx, &result)
	for _, f := range s.files {
		// A file that a link leads to stays, empty, so that the user's link does not break.
		if f.problem == nil && f.merged == "" && slices.Contains(result.Updated, f.name) && slices.Equal(f.aliases, []string{f.name}) {
			if !c.DryRun {
				f.problem = root.Remove(ctx, f.name)
			}
			if f.problem == nil {
				result.Deleted = append(result.Deleted, f.name)
			}
		}
		if f.problem != nil || f.hidden {
			result.Skipped = append(result.Skipped, f.name)
		}
		if f.problem != nil {
			s.warn("the block in %s is no longer updated, but could not be removed: %v", f.name, f.problem)
		}
	}
	result.Warnings = append(result.Warnings, s.warnings...)
	return result, ctx.Err()
}

func (c Clearing) retires(f *file) bool {
	hasBlock := f.doc == nil && strings.Contains(f.text.Body, "carryover:begin") || f.doc != nil && f.doc.block != ""
	madeImport := c.MadeImport && f.isBareImport()
	switch {
	case f.isNew || !hasBlock && !madeImport:
		return false
	case !slices.ContainsFunc(c.Files, f.isNamed):
		return true
	case !c.RulesOnly || f.doc == nil || slices.ContainsFunc(c.Create, f.isNamed):
		return false
	}
	// The context view created this file for a client that is not set up. A block with only rules may be a teammate's.
	return madeImport || strings.TrimSpace(f.doc.withoutBlock()) == "" && f.doc.hasState()
}

// strip computes the file's content without its block.
func (s *set) strip(f *file, madeImport bool) {
	if f.problem != nil {
		return
	}
	bare := madeImport && f.isBareImport()
	before := f.doc.before
	if s.moveTyped(f); f.problem != nil {
		return
	}
	f.notes, f.merged = nil, f.doc.withoutBlock()
	if f.doc.before != before {
		f.notes = []string{fmt.Sprintf("%s: the text that was typed inside the Carryover block stays, as the file's own", f.name)}
	} else if bare || strings.TrimSpace(f.merged) == "" {
		f.merged = ""
	}
}

// withoutBlock also leaves out the blank line that was put above the block.
func (d *document) withoutBlock() string {
	if d.block == "" || d.after != "" && !strings.HasPrefix(strings.TrimLeft(d.after, "\r"), "\n") {
		return d.before + d.after
	}
	for _, end := range []string{"\r\n", "\n"} {
		if strings.HasSuffix(d.before, end+end) {
			return strings.TrimSuffix(d.before, end) + d.after
		}
	}
	return d.before + d.after
}

func (d *document) hasState() bool {
	return slices.ContainsFunc(d.inside, func(u unit) bool { return u.kind == heading && u.key == "# "+stateTitle })
}

// isBareImport reports whether the file's own text is what a new CLAUDE.md is given.
func (f *file) isBareImport() bool {
	return f.name == claudeName && f.doc != nil && strings.EqualFold(strings.TrimSpace(f.doc.before+f.doc.after), "@"+agentsName)
}
