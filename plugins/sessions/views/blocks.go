package views

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/carryover/carryover/plugins/internal/ledger"
	"github.com/carryover/carryover/plugins/internal/memory"
	"github.com/carryover/carryover/plugins/internal/record"
	"github.com/carryover/carryover/plugins/sessions/agentos"
	"github.com/carryover/carryover/plugins/sessions/contextfile"
)

func (s *Set) showsOnlyRules() bool { return s.shows(Rules) && !s.shows(Context) }

// blockOptions has no files where the views have no block.
func (s *Set) blockOptions(ctx context.Context) contextfile.Options {
	options := contextfile.Options{Hidden: s.hidden, DryRun: s.DryRun}
	if s.Repo != nil {
		options.Ignored = func(paths []string) (map[string]bool, error) { return s.Repo.Ignored(ctx, paths), ctx.Err() }
	}
	if s.ShowsBlocks() {
		options.Files, options.RulesOnly, options.Create = s.Files, s.showsOnlyRules(), s.Create
	}
	return options
}

// syncBlocks fails if it had to write and could write nothing.
func (s *Set) syncBlocks(ctx context.Context, m *memory.Memory) error {
	options := s.blockOptions(ctx)
	if len(options.Files) == 0 {
		return nil
	}
	if s.DryRun { // which has left the files that were just cleared as they were
		options.Files = slices.DeleteFunc(slices.Clone(options.Files), func(name string) bool { return slices.Contains(s.Changed(), name) })
	}
	synced, err := s.writeBlocks(ctx, options, agentos.Read(s.Root, s.hidden), s.workOf(m))
	if err == nil && len(synced.Updated) == 0 {
		return synced.Refused
	}
	return err
}

func (s *Set) writeBlocks(ctx context.Context, options contextfile.Options, product agentos.Product, work *contextfile.Work) (contextfile.Result, error) {
	options.Product, options.Work = product, work
	// Two branches that each added a rule to the block would conflict there. The brief has the rule meanwhile.
	options.NoNewRules = options.RulesOnly && work != nil && len(work.Rules) > 0 && s.Repo != nil && s.Repo.OffTrunk(ctx)
	synced, err := contextfile.Sync(ctx, s.Root, options)
	if synced.MadeImport && !s.DryRun && s.State != nil {
		_ = s.State.Write(ctx, s.importNote(), []byte(s.Root.Dir()+"\n")) // without the note, the file counts as its owner's
	}
	s.addBlocks(synced)
	return synced, err
}

// importNote names the file in State that says that a sync created CLAUDE.md as an import. Nothing in CLAUDE.md says so.
func (s *Set) importNote() string { return hashOf(s.Root.Dir()) + ".import" }

// hashOf is stored, and so must not change.
func hashOf(text string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "[%q]", text))
	return fmt.Sprintf("%x", sum[:16])
}

// clearBlocks takes out those that the settings no longer keep up.
func (s *Set) clearBlocks(ctx context.Context) error {
	clearing := contextfile.Clearing{Options: s.blockOptions(ctx), Others: slices.Concat(contextfile.DefaultFiles(), s.Files)}
	if s.State != nil {
		_, err := s.State.Stat(s.importNote())
		clearing.MadeImport = err == nil
	}
	cleared, err := contextfile.Clear(ctx, s.Root, clearing)
	if s.addBlocks(cleared); s.DryRun {
		return err
	}
	for _, name := range cleared.Deleted {
		if s.RemoveEmptyFolders(ctx, name); clearing.MadeImport && name == contextfile.ClaudeFile {
			_ = s.State.Remove(ctx, s.importNote()) // at worst, a later file with the same one line is taken for ours
		}
	}
	return err
}

// nameStaleBlocks is a sync with no views. That writes nothing in the workspace, where the blocks may be a team's.
func (s *Set) nameStaleBlocks(ctx context.Context) error {
	trial := *s
	trial.DryRun = true
	err := trial.clearBlocks(ctx)
	if s.Skipped = append(trial.Changed(), trial.Skipped...); len(s.Skipped) > 0 {
		s.warn("These settings no longer update the blocks in " + strings.Join(s.Skipped, ", ") + ". Unless teammates do, `carryover tidy` takes them out.")
	}
	return err
}

func (r *Report) addBlocks(done contextfile.Result) {
	for _, name := range done.Updated {
		switch {
		case slices.Contains(done.Deleted, name):
			r.note(name, deleted)
		case slices.Contains(done.Created, name):
			r.note(name, created)
		default:
			r.note(name, updated)
		}
	}
	r.warn(done.Warnings...)
	r.Skipped, r.Diff = append(r.Skipped, done.Skipped...), r.Diff+done.Diff
}

// workOf is the state for the context files, which is the same for everyone who
// has the same records in the workspace. The steps are those of the newest close's
// thread. Checkpoints change no context file, so they do not count. It is nil with no record.
func (s *Set) workOf(all *memory.Memory) *contextfile.Work {
	const recentCloses, mostOfOne = 5, 10
	m := all.Only(func(e memory.Entry) bool { return e.InWorkspace && e.Kind != record.KindCheckpoint })
	if len(m.Entries) == 0 {
		return nil
	}
	if !s.shows(Context) { // the rules alone are shown, and few records bear on them
		m = m.Only(func(e memory.Entry) bool { return len(e.Rules)+len(e.Resolved)+len(e.Dropped)+len(e.Replaces) > 0 })
	}
	work, closes := &contextfile.Work{}, 0
	var newest *record.Record
	for _, e := range m.Entries {
		if e.Kind != record.KindSession || newest != nil && e.Branch != newest.Branch {
			continue
		}
		if newest == nil {
			newest, work.Date, work.By = e.Record, e.Time, record.Shown(e.Author)
		}
		if r, err := m.Whole(e); err == nil && len(r.Accomplishments) > 0 {
			for _, done := range r.Accomplishments[:min(len(r.Accomplishments), mostOfOne)] {
				work.Recent = append(work.Recent, record.Shown(done))
			}
		} else if told := m.Ledger().StillTrue(r); err == nil && told.Summary != "" {
			work.Recent = append(work.Recent, record.Shown(told.Title()))
		}
		if closes++; closes == recentCloses {
			break
		}
	}
	texts := func(kind ledger.Kind) (texts []string) {
		for _, item := range m.Ledger().Current(kind) {
			inThread := newest != nil && item.Record.Branch == newest.Branch && (item.Record.Author == newest.Author || item.Record.Author == "" && item.IsDeclared())
			if inThread || !kind.IsThreaded() {
				texts = append(texts, item.Wording())
			}
		}
		return texts
	}
	work.Decisions, work.Blockers, work.NextSteps = texts(ledger.Decision), texts(ledger.Blocker), texts(ledger.Step)
	work.Tasks, work.Rules = texts(ledger.Task), texts(ledger.Rule)
	return work
}
