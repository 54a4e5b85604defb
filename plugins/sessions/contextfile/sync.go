// Package contextfile keeps the instruction files of several agents in step,
// with no master copy.
//
// A file is its owner's text, which is never changed, and one marked block.
// The block holds the state of the work, and what the other files' own text
// says and this file lacks. Blocks are computed from own text only, so a sync
// is idempotent and a rule lives as long as its origin does.
//
// Each file is written once, atomically, and a line that was typed in a block
// moves to the own text of that same file in that same write. A sync that is
// killed between two files therefore loses nothing, and the next completes it.
package contextfile

import (
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"

	"github.com/carryover/carryover/plugins/sessions/agentos"
	"github.com/carryover/carryover/plugins/sessions/viewfile"
	"github.com/carryover/carryover/sdk/safefile"
)

// ClaudeFile is the context file that may be created as an import of AGENTS.md.
const ClaudeFile = claudeName

// DefaultFiles lists the files that are kept in step unless the user names others.
func DefaultFiles() []string {
	return []string{claudeName, geminiName, agentsName, ".cursor/context.md"}
}

// Options says what to sync.
type Options struct {
	// Files are relative to the root. One that exists counts in any letter case.
	Files []string
	// RulesOnly leaves the state out of the blocks. Of the missing files, only those in Create are then created.
	RulesOnly bool
	Create    []string
	// NoNewRules shows only those of Work.Rules that a block has already.
	NoNewRules bool
	Product    agentos.Product
	// Work is nil to keep what the blocks say of the latest session.
	Work *Work
	// Ignored says which of the paths git ignores. Nil means none.
	Ignored func(paths []string) (map[string]bool, error)
	// Hidden has git's own text of the files whose changes git is set to overlook. That text is read, and they are never written.
	Hidden map[string]string
	DryRun bool
}

// Work is where the latest session left off. Each list has the most important
// item first, as only the first few are shown, without their secrets, and the rest are counted.
type Work struct {
	Date                                   time.Time
	Recent, Decisions, Blockers, NextSteps []string
	// By says whose session it was, and Tasks and Rules are those that are open.
	By           string
	Tasks, Rules []string
}

// Result tells what Sync did, or in a dry run would do. Paths have their links resolved.
type Result struct {
	// Updated holds the files that changed, those in Created and Deleted too.
	Updated, Created, Deleted []string
	// MadeImport says that CLAUDE.md was created as an import of AGENTS.md.
	MadeImport bool
	// Managed holds every file that is now in step, whether or not it had to change.
	Managed []string
	// Skipped holds the files that were left alone. Warnings has the reasons.
	Skipped  []string
	Warnings []string
	// Refused is why writing was refused, as on a full disk, if it was.
	Refused error
	// Diff is a unified diff, given only in a dry run.
	Diff string
}

// errStale means that a file was saved after it was read.
var errStale = errors.New("another program keeps changing it; sync again")

// attempts is how often a sync starts over for an editor that saves meanwhile.
const attempts = 3

// Sync brings the files into step. Trouble with one file costs a warning and
// does not stop the others. The caller keeps two syncs from running at once.
func Sync(ctx context.Context, root *safefile.Root, options Options) (Result, error) {
	if len(options.Files) > maxFiles {
		refusal := fmt.Errorf("no context file was synced: sessions.context_files names %d, and the limit is %d; shorten the list", len(options.Files), maxFiles)
		return Result{Warnings: []string{refusal.Error()}, Refused: refusal}, nil
	}
	var result Result
	for attempt := 1; ; attempt++ {
		files, err := load(root, options)
		if err != nil {
			return result, err
		}
		files.merge(options.Work)
		stale := files.save(ctx, &result)
		if err := ctx.Err(); err != nil {
			return result, err
		}
		if !stale || attempt == attempts {
			files.report(&result)
			return result, nil
		}
	}
}

func (s *set) save(ctx context.Context, result *Result) (stale bool) {
	for _, f := range s.importedFirst() {
		if ctx.Err() != nil || f.problem != nil || f.merged == f.text.Body {
			continue
		}
		_, diff, err := s.editor.Edit(ctx, f.name, func(now safefile.Text) (string, error) {
			if now.Body != f.text.Body {
				return "", errStale
			}
			return f.merged, nil
		})
		if errors.Is(err, viewfile.ErrHidden) {
			s.warn("%s was left alone: %v", f.name, err)
			continue
		}
		if f.problem, result.Diff = err, result.Diff+diff; err != nil {
			stale = stale || errors.Is(err, errStale)
			if _, bySystem := errors.AsType[syscall.Errno](err); bySystem {
				result.Refused = err
			}
			continue
		}
		if result.Updated = appendOnce(result.Updated, f.name); f.isNew {
			result.Created, result.MadeImport = append(result.Created, f.name), result.MadeImport || f.isBareImport()
		}
		result.Warnings = append(result.Warnings, f.notes...)
	}
	return stale
}

func (s *set) report(result *Result) {
	for _, f := range s.files {
		if f.problem == nil {
			result.Managed = append(result.Managed, f.name)
			continue
		}
		result.Skipped = append(result.Skipped, f.name)
		result.Warnings = append(result.Warnings, fmt.Sprintf("%s was left alone: %v", f.name, f.problem))
	}
	s.warnOfClients()
	result.Warnings = append(result.Warnings, s.warnings...)
}
