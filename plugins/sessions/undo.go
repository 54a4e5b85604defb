package sessions

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/carryover/carryover/plugins/internal/ledger"
	"github.com/carryover/carryover/plugins/internal/memory"
	"github.com/carryover/carryover/plugins/internal/record"
	"github.com/carryover/carryover/plugins/sessions/gitrepo"
	"github.com/carryover/carryover/plugins/sessions/views"
	"github.com/carryover/carryover/sdk"
	"github.com/carryover/carryover/sdk/page"
)

func undoTool() sdk.Tool[Settings] {
	return sdk.NewTool(sdk.ToolSpec{
		Name: "undo", Title: "Take back the newest close",
		Description: "Take back the newest close here: its commit, its record, and its changes to the log, context files and Agent OS files. Your work stays on disk, uncommitted. " +
			"If the commit is pushed or is no longer HEAD, nothing changes.",
		Destructive: true, Command: sdk.Command{Only: true},
	}, undo)
}

type undoInput struct {
	DryRun bool `json:"dryRun,omitempty" jsonschema:"Report, change nothing"`
}

type undoResult struct {
	Success bool   `json:"success"`
	Message string `json:"message"`
	Record  string `json:"record"`
	// Commit is the one that was taken back, which `git reflog` still has.
	Commit   string         `json:"commit,omitempty"`
	Changes  []views.Change `json:"changes"`
	Reopened []briefItem    `json:"reopened"`
	Warnings []string       `json:"warnings"`
}

// pendingUndo is an undo that has begun. The journal holds it until the end, so
// that a repeat finishes it and does not go on to the close before.
type pendingUndo struct {
	ID string `json:"id"`
	// Name is that of the record's file.
	Name    string          `json:"name"`
	Commits gitrepo.Stretch `json:"commits"`
}

// undoing is one run of undo. Each step can be run again.
type undoing struct {
	*site
	pendingUndo
	journal *journal
	// record is zero when a killed call has already deleted it.
	record record.Record
	// with holds the project's records, and without holds all of them but this one.
	with, without *memory.Memory
	// shot is nil if the close left none.
	shot  *views.Snapshot
	views *views.Set
}

func undo(ctx context.Context, call *sdk.Call[Settings], in undoInput) (undoResult, error) {
	s, err := takeTurn(ctx, call, nil, in.DryRun)
	if err != nil {
		return undoResult{}, err
	}
	defer s.unlock()
	if s.insideClose() {
		return undoResult{}, errors.New("a git hook of a closing commit cannot undo it; remove that call from the hook")
	}
	u := &undoing{site: s, views: s.openViews(ctx), with: s.recall(ctx)}
	if u.journal, err = s.openJournal(); err != nil {
		return undoResult{}, err
	}
	if err := u.choose(ctx); err != nil {
		return undoResult{}, fmt.Errorf("nothing was changed: %w", err)
	}
	u.without, u.shot = u.with.Only(func(e memory.Entry) bool { return e.ID != u.ID }), views.LoadSnapshot(u.with.Project.Folder, u.Name)
	if err := u.begin(ctx); err != nil {
		return undoResult{}, fmt.Errorf("nothing was changed: %w", err)
	}
	if err := u.complete(ctx); err != nil {
		return undoResult{}, fmt.Errorf("the undo is not finished: %w; repeat the command to finish it", err)
	}
	return u.report(), nil
}

// choose finds the close to take back and its commits, or says why that cannot be done.
func (u *undoing) choose(ctx context.Context) error {
	if u.repo == nil && !errors.Is(u.noRepo, gitrepo.ErrNoRepository) && !errors.Is(u.noRepo, gitrepo.ErrNoGit) {
		return u.noRepo
	}
	head, headSession, folder := u.head(ctx), "", u.with.Project.Below(u.root.Dir())
	if u.repo != nil {
		headSession = u.repo.HeadSession(ctx)
	}
	i := slices.IndexFunc(u.with.Entries, func(e memory.Entry) bool {
		return e.Kind == record.KindSession && (e.InWorkspace || e.ID == headSession || e.InHome && e.Branch == head.Branch && e.Folder == folder)
	})
	var e memory.Entry
	if i >= 0 {
		e = u.with.Entries[i]
	}
	begun := u.journal.Undoing
	if begun != nil && (i < 0 || filepath.Base(e.Path) < begun.Name) && !slices.ContainsFunc(u.with.Entries, func(e memory.Entry) bool { return e.ID == begun.ID }) {
		u.pendingUndo = pendingUndo{ID: begun.ID, Name: begun.Name}
		return nil
	}
	if i < 0 {
		return errors.New("no session has been closed here")
	}
	whole, err := u.with.Whole(e)
	if err != nil {
		return err
	}
	u.record, u.ID, u.Name = whole, e.ID, filepath.Base(e.Path)
	if err := u.check(ctx, e, head, folder); err != nil {
		return fmt.Errorf("the newest close here is %q, and %w", record.Shown(whole.Title()), err)
	}
	if begun != nil && begun.ID == u.ID && u.Commits.Tip == "" && head == (gitrepo.Head{Branch: begun.Commits.Branch, Commit: begun.Commits.Parent}) {
		u.Commits = begun.Commits
	}
	return u.keepEdits(ctx, e)
}

// keepEdits saves a record that was edited by hand, and goes on with the one that the views were made from.
func (u *undoing) keepEdits(ctx context.Context, e memory.Entry) error {
	original, unreadable := u.with.AsWritten(u.Name)
	if unreadable != nil || original.Markdown() == u.record.Markdown() {
		return nil //nolint:nilerr // With one copy there is nothing to compare.
	}
	path, err := u.with.SetAside(ctx, e)
	u.views.Warnings = append(u.views.Warnings, "The record was edited after the close; "+path+" keeps that text.")
	u.record, u.record.Path = original, e.Path
	return err
}

func (u *undoing) check(ctx context.Context, e memory.Entry, head gitrepo.Head, folder string) (err error) {
	if !e.InWorkspace && e.Folder != folder {
		return fmt.Errorf("it was made in %s; run undo with that folder as the workspace", filepath.Join(u.tree(), record.Shown(e.Folder)))
	}
	if u.repo != nil {
		if u.Commits, err = u.repo.Retractable(ctx, e.ID, e.Time); err != nil {
			return err
		}
	}
	if !u.with.IsOwn(u.readProvenance(ctx).Author)(e.Record) {
		return errors.New("it is someone else's; `carryover retire` ends any of its items that are wrong")
	}
	if u.Commits.Tip != "" {
		head.Commit = u.Commits.Parent
	}
	if head.Commit == "" {
		return nil
	}
	committed, err := u.repo.Holds(ctx, head.Commit, u.recordInWorkspace())
	if committed {
		return errors.New("its record is in a commit that the close did not make; take that commit back first, or end wrong items with `carryover retire`")
	}
	return err
}

func (u *undoing) recordInWorkspace() string { return views.RealName(u.root, record.Dir+"/"+u.Name) }

// begin notes the undo and moves the branch. After an error all is as it was.
func (u *undoing) begin(ctx context.Context) error {
	if u.dryRun {
		return nil
	}
	before := *u.journal
	u.journal.Attempts, u.journal.Undoing = maps.Clone(before.Attempts), &u.pendingUndo
	maps.DeleteFunc(u.journal.Attempts, func(_ string, a attempt) bool { return a.ID == u.ID })
	if err := u.journal.save(ctx); err != nil || u.Commits.Tip == "" || u.head(ctx).Commit == u.Commits.Parent {
		return err
	}
	if err := u.repo.Retract(ctx, u.Commits); err != nil && u.head(context.WithoutCancel(ctx)).Commit != u.Commits.Parent {
		return errors.Join(err, before.save(context.WithoutCancel(ctx)))
	}
	return nil
}

// complete deletes the record last, as the other steps are computed from it.
func (u *undoing) complete(ctx context.Context) error {
	if u.record.ID != "" {
		if err := u.unstage(ctx); err != nil {
			return err
		}
		if err := u.views.Revert(ctx, views.Undone{Record: u.record, Without: u.without, Reopened: u.reopened(), Before: u.shot}); err != nil {
			return err
		}
	}
	if u.dryRun {
		return nil
	}
	if err := u.with.TakeBack(ctx, u.ID, u.Name); err != nil {
		return err
	}
	u.views.RemoveEmptyFolders(ctx, record.Dir+"/"+u.Name)
	if u.shot != nil {
		u.shot.Remove(ctx)
	}
	u.journal.Undoing = nil
	return u.journal.save(ctx)
}

func (u *undoing) unstage(ctx context.Context) error {
	if u.dryRun || u.repo == nil {
		return nil
	}
	unstaging := gitrepo.Unstaging{Stretch: u.Commits, Record: u.recordInWorkspace(), Views: u.views.ChangedSince(u.shot)}
	if u.shot != nil {
		unstaging.Before = u.shot.Staging
	}
	return u.repo.Unstage(ctx, unstaging)
}

// reopened lists what the close had ended or let lapse.
func (u *undoing) reopened() (items []*ledger.Item) {
	for _, item := range u.without.Ledger().Items {
		if was := u.with.Ledger().Get(item.ID); item.Status == ledger.Open && was != nil && was.Standing().Status != ledger.Open {
			items = append(items, item)
		}
	}
	return items
}

func (u *undoing) report() undoResult {
	room := trimmer{whole: u.call.ForPerson}
	result, reopened := undoResult{Success: true, Record: u.record.Path, Commit: u.Commits.Tip, Changes: u.views.Changes}, u.reopened()
	result.Reopened = fit(&room, "reopened (`carryover items` has all)", briefItems(reopened, 100), 6000, briefItem.size)
	result.Warnings = room.warnings(u.views.Warnings)

	message := "Took back"
	if u.dryRun {
		message = "Dry run, nothing changed. Would take back"
	}
	switch title := record.Shown(u.record.Title()); {
	case u.record.ID == "":
		message += " the rest of the close " + u.ID + ", as an earlier undo was cut off."
	case u.Commits.Tip != "":
		message += fmt.Sprintf(" the close %q and its commit %.7s. Your work stays on disk, uncommitted.", title, u.Commits.Tip)
	default:
		message += fmt.Sprintf(" the close %q, which has no commit here. Your work stays as it is.", title)
	}
	if len(reopened) > 0 {
		message += " That reopens " + page.Count(len(reopened), "item") + "."
	}
	if message += " Sinks keep what they received"; len(u.call.Sinks) > 0 && !u.record.KeptBack {
		message += ": delete it by hand in " + strings.Join(u.call.Sinks, ", ") + ", or if it still waits, run `carryover outbox drop " + u.ID + "`"
	}
	result.Message = message + "."
	return result
}
