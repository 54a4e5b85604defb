package sessions

import (
	"context"

	"github.com/carryover/carryover/plugins/internal/ledger"
	"github.com/carryover/carryover/plugins/internal/memory"
	"github.com/carryover/carryover/plugins/internal/record"
	"github.com/carryover/carryover/plugins/sessions/agentos"
	"github.com/carryover/carryover/plugins/sessions/contextfile"
)

// viewChanges is what bringing the views up to date did, or would do.
type viewChanges struct {
	files, warnings []string
	ticks           []agentos.Tick
	diff            string
}

func (v *viewChanges) add(files, warnings []string, diff string) {
	v.files, v.warnings, v.diff = append(v.files, files...), append(v.warnings, warnings...), v.diff+diff
}

// show brings the views up to date after a record, which m holds. They show
// nothing of a record that is only in the home. Call findHidden first.
func (s *site) show(ctx context.Context, m *memory.Memory, r record.Record, dryRun bool) (v viewChanges, err error) {
	settings := s.call.Settings
	if !settings.shares() {
		r = record.Record{}
	}
	if settings.shows(viewSummary) && r.Kind == record.KindSession {
		s.updateLog(ctx, r, dryRun, &v)
	}
	update := agentos.Update{Hidden: s.hidden, DryRun: dryRun}
	if settings.shows(viewRoadmap) {
		update.Accomplishments = r.Accomplishments
	}
	if settings.shows(viewDecisions) {
		update.Decisions, update.Standings = decisionsOf(r), func() []agentos.Standing { return standingsOf(m) }
	}
	product, err := agentos.Apply(ctx, s.root, update)
	if err != nil {
		return v, err
	}
	v.ticks = product.Ticks
	v.add(product.Updated, product.Warnings, product.Diff)
	if !settings.showsBlocks() {
		return v, nil
	}
	options := s.blockOptions(ctx, dryRun)
	options.Product, options.Work = product.Product, s.workOf(m)
	synced, err := s.writeBlocks(ctx, options)
	v.add(synced.Updated, synced.Warnings, synced.Diff)
	return v, err
}

func (s *site) updateLog(ctx context.Context, r record.Record, dryRun bool, v *viewChanges) {
	var changed bool
	err := s.logIsWritable()
	if err == nil && dryRun {
		var before, after string
		before, after, err = record.PreviewLog(s.root, r)
		changed = before != after
	} else if err == nil {
		changed, err = record.AppendToLog(ctx, s.root, r)
	}
	if err != nil {
		v.warnings = append(v.warnings, logWarning(err))
	} else if changed {
		v.files = append(v.files, record.LogPath)
	}
}

// workOf is the state for the context files, which is the same for everyone who
// has the same records in the workspace. The steps are those of the newest close's
// thread. Checkpoints change no context file, so they do not count. It is nil with no record.
func (s *site) workOf(all *memory.Memory) *contextfile.Work {
	const recentCloses, mostOfOne = 5, 10
	m := all.Only(func(e memory.Entry) bool { return e.InWorkspace && e.Kind != record.KindCheckpoint })
	if len(m.Entries) == 0 {
		return nil
	}
	if !s.call.Settings.shows(viewContext) { // the rules alone are shown, and few records bear on them
		m = m.Only(func(e memory.Entry) bool { return len(e.Rules)+len(e.Resolved)+len(e.Dropped)+len(e.Replaces) > 0 })
	}
	var clean redactor
	work, closes := &contextfile.Work{}, 0
	var newest *record.Record
	for _, e := range m.Entries {
		if e.Kind != record.KindSession || newest != nil && e.Branch != newest.Branch {
			continue
		}
		if newest == nil {
			newest, work.Date, work.By = e.Record, e.Time, clean.text(e.Author)
		}
		if r, err := m.Whole(e); err == nil && len(r.Accomplishments) > 0 {
			work.Recent = append(work.Recent, clean.list(r.Accomplishments[:min(len(r.Accomplishments), mostOfOne)])...)
		} else if told := m.Ledger().StillTrue(r); err == nil && told.Summary != "" {
			work.Recent = append(work.Recent, clean.text(told.Title()))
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
