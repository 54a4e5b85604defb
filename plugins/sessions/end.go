package sessions

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/carryover/carryover/plugins/internal/memory"
	"github.com/carryover/carryover/plugins/internal/record"
	"github.com/carryover/carryover/plugins/internal/secrets"
	"github.com/carryover/carryover/plugins/internal/transcript"
	"github.com/carryover/carryover/plugins/sessions/gitrepo"
	"github.com/carryover/carryover/plugins/sessions/views"
	"github.com/carryover/carryover/sdk"
)

type endInput struct {
	Summary         string   `json:"conversationSummary"`
	Accomplishments []string `json:"accomplishments,omitempty" jsonschema:"Finished work only"`
	Decisions       []string `json:"decisions,omitempty" jsonschema:"Each as: X because Y"`
	Blockers        []string `json:"blockers,omitempty"`
	NextSteps       []string `json:"nextSteps,omitempty" jsonschema:"All that is still open; replaces earlier steps"`
	Rules           []string `json:"rules,omitempty" jsonschema:"Lasting rules from the user"`
	Resolved        []string `json:"resolved,omitempty" jsonschema:"Ids of items now done"`
	Dropped         []string `json:"dropped,omitempty" jsonschema:"Ids of items given up"`
	Commit          string   `json:"commit,omitempty" enum:"all,own,none" jsonschema:"own: only Carryover's files. Omit unless asked"`
	CommitMessage   string   `json:"commitMessage,omitempty" jsonschema:"Omit unless the user or the project sets a style"`
	Publish         *bool    `json:"publish,omitempty" jsonschema:"false: send to no sink"`
	DryRun          bool     `json:"dryRun,omitempty" jsonschema:"Report, write nothing"`
}

// closing is one run of end_session. Each step can be run again under the
// record's id, so a repeat completes a close that was cut off.
type closing struct {
	*site
	in    endInput
	clean redactor
	isOwn func(path string) bool
	views *views.Set

	// status is nil when git gave none, and noStatus then says why.
	status   *gitrepo.Status
	noStatus error
	// memory is the project's records, and from saveRecord on holds this one too.
	memory     *memory.Memory
	provenance gitrepo.Provenance
	// commits are those made since the previous close, followed by that close's own.
	commits []gitrepo.Logged
	// foreign says, by path, why a change is not this session's.
	foreign map[string]string

	journal *journal
	key     string
	attempt attempt
	// repeated is whether an earlier call began this close, and saved whether it wrote the record.
	repeated, saved bool
	record          record.Record

	result endResult
}

func endSession(ctx context.Context, call *sdk.Call[Settings], in endInput) (endResult, error) {
	c := &closing{in: in}
	if c.record = c.clean.account(in); c.record.Summary == "" {
		return endResult{}, errors.New("conversationSummary is empty; say in a sentence or more what the session did")
	}
	var err error
	if c.site, err = takeTurn(ctx, call, &transcript.Call{Tool: endTool, Command: "end", Words: in.Summary}, in.DryRun); err != nil {
		return endResult{}, err
	}
	defer c.unlock()
	if c.insideClose() && !in.DryRun {
		return endResult{}, errors.New("a git hook of a closing commit cannot close another session; remove that call from the hook")
	}

	c.readState(ctx)
	if err := c.nameEnded(); err != nil {
		return endResult{}, err
	}
	if c.status != nil {
		c.status.Prepare()
	}
	c.foreign = c.foreignFiles(ctx)
	if err := c.identify(ctx); err != nil {
		return endResult{}, err
	}
	if c.attempt.Commits {
		go c.repo.Ignored(ctx, append(c.views.Paths(), views.RealName(c.root, c.record.Path))) // for the commit, which gets git's answer from memory
	}
	if err := c.saveRecord(ctx); err != nil {
		return endResult{}, err
	}
	notKept := func() []string { return nil }
	if !in.DryRun {
		notKept = c.takeInBeside(ctx)
		defer notKept()
	}
	if err := c.complete(ctx); err != nil {
		return endResult{}, fmt.Errorf("the session is saved in %s, but the close is not finished: %w; repeat the call to finish it", c.record.Path, err)
	}
	c.warn(notKept()...)
	return c.report(), nil
}

// readState reads the repository and the earlier records.
func (c *closing) readState(ctx context.Context) {
	var status sync.WaitGroup
	defer status.Wait()
	if c.noStatus = c.noRepo; c.repo != nil {
		status.Go(func() { c.status, c.noStatus = c.repo.Status(ctx) })
	}
	status.Go(func() { c.views = c.openViews(ctx) })
	c.provenance, c.memory = c.readProvenance(ctx), c.recall(ctx)
	c.stamp(ctx, &c.record, record.KindSession, c.provenance.Author)
	if c.in.NextSteps != nil || c.in.Blockers != nil {
		go c.memory.Threads() // for what lapses, while git looks at the files
	}
	c.record.KeptBack = c.keptBack()
	c.isOwn = c.call.Settings.isOwn(c.root)
	c.warn(c.memory.Problems...)
	if c.repo != nil {
		var err error
		if c.commits, err = commitsSince(ctx, c.repo, c.memory, c.record.Branch); err != nil && !errors.Is(err, gitrepo.ErrNoGit) {
			c.warn("Files committed since the previous close are not listed: " + err.Error())
		}
	}
}

// identify decides whether this is a new session or a repeat, and notes it in the journal.
func (c *closing) identify(ctx context.Context) (err error) {
	if c.journal, err = c.openJournal(); err != nil {
		return err
	}
	c.inspectPrevious(ctx)
	maps.DeleteFunc(c.journal.Attempts, func(_ string, a attempt) bool { return !a.isRecent() })
	c.key = keyOf(c.record, c.in.Resolved, c.in.Dropped)
	c.attempt, c.repeated = c.journal.Attempts[c.key]
	if c.repeated = c.repeated && !c.movedOn(ctx); !c.repeated {
		c.attempt = newAttempt(c.record)
	}
	c.record.ID, c.record.Time, c.record.Path = c.attempt.ID, c.attempt.Time, c.attempt.Path
	if c.attempt.Commits = c.status != nil && c.scope() != commitNone; c.attempt.Commits {
		c.attempt.Stashes = c.repo.Stashes(ctx)
	}
	if c.in.DryRun {
		return nil
	}
	running := c.attempt
	running.Outcome = begun
	return c.journal.note(ctx, c.key, running)
}

// movedOn reports whether there is new work since the attempt in the journal.
// The same words then close a new session.
func (c *closing) movedOn(ctx context.Context) bool {
	unanswered := c.call.UnansweredSince
	switch {
	case !unanswered.IsZero() && c.attempt.Noted.After(unanswered):
		// Its reply was lost, so this is a repeat, whatever other agents have done meanwhile.
		return false
	case c.attempt.Outcome == finished:
		return c.attempt.Fingerprint != c.fingerprint(c.record.Base, c.attempt.Held)
	case c.attempt.Outcome == uncommitted && c.status != nil && c.attempt.Head != c.record.Base:
		commits, _ := c.repo.Log(ctx, gitrepo.Range{After: c.attempt.Head, Since: c.attempt.Time})
		if len(commits) > 0 && !slices.ContainsFunc(commits, func(commit gitrepo.Logged) bool { return commit.Session == "" }) {
			return false // only other closes have committed
		}
		// The user has committed, perhaps the record too.
		paths := c.status.Paths()
		return !slices.Contains(paths, views.RealName(c.root, c.attempt.Path)) && len(slices.DeleteFunc(paths, c.isOwn)) > 0
	}
	return false
}

// fingerprint sums up HEAD and the user's uncommitted files apart from those in except.
func (c *closing) fingerprint(head string, except []string) string {
	state := []string{head}
	if c.status == nil {
		return hashOf(state)
	}
	excepted := setOf(except)
	for _, path := range c.status.Paths() {
		if excepted[path] || c.isOwn(path) {
			continue
		}
		state = append(state, path)
		if info, err := os.Lstat(c.root.Path(path)); err == nil {
			state = append(state, fmt.Sprint(info.Size(), info.ModTime().UnixNano()))
		}
	}
	return hashOf(state)
}

// saveRecord writes the record, or loads the one that an earlier call wrote.
func (c *closing) saveRecord(ctx context.Context) (err error) {
	path := c.record.Path
	if c.repeated {
		if err := c.loadSaved(); err != nil {
			return err
		}
	}
	if !c.saved {
		c.finishRecord(ctx)
	}
	c.record.Path = path
	copied, warnings, err := c.keep(ctx, &c.record, c.in.DryRun)
	if err != nil {
		return err
	}
	if c.warn(warnings...); copied {
		c.result.FilesUpdated = append(c.result.FilesUpdated, path)
	}
	c.memory = c.memory.With(c.record, c.call.Settings.shares())
	go c.memory.Ledger() // for the result, while git commits
	return nil
}

func (c *closing) loadSaved() error {
	i := slices.IndexFunc(c.memory.Entries, func(e memory.Entry) bool { return e.ID == c.record.ID })
	saved, err := record.Load(c.root, c.record.Path)
	if errors.Is(err, fs.ErrNotExist) && i >= 0 {
		saved, err = c.memory.Whole(c.memory.Entries[i])
	}
	if err == nil {
		c.record, c.saved = c.clean.stored(saved), true
	} else if !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w; repair or delete that file, and repeat the call", err)
	}
	return nil
}

// finishRecord adds what the caller's transcript, git and the earlier records tell.
func (c *closing) finishRecord(ctx context.Context) {
	wantsTasks := c.in.NextSteps == nil
	said, err := c.readConversation(ctx, c.memory, wantsTasks || c.status == nil)
	if err != nil {
		c.warn("Nothing was taken from a transcript: " + err.Error() + ".")
	}
	if c.record.Transcript = said.mark; !said.began.IsZero() {
		c.record.Began = said.began
	}
	if wantsTasks {
		c.record.NextSteps = withTasks(c.record, c.clean.list(said.openTasks))
	}
	c.record.FilesChanged = c.changedFiles(ctx, said.edited)
	if !c.record.Declares(record.NextSteps) && !c.record.Declares(record.Blockers) {
		return
	}
	isOwn := c.memory.IsOwn(c.record.Author)
	leftOut := union(c.memory.Threads().LeftOut(&c.record, isOwn), c.shown(c.memory).Threads().LeftOut(&c.record, isOwn))
	c.record.Lapsed = slices.DeleteFunc(leftOut, func(id string) bool {
		return slices.Contains(c.record.Resolved, id) || slices.Contains(c.record.Dropped, id)
	})
}

// changedFiles goes by git, and without it by the edits in the transcript. It leaves out what is held back.
func (c *closing) changedFiles(ctx context.Context, edited []string) []string {
	const mostListed, patience = 1000, 5 * time.Second
	files, unlisted := edited, 0
	if c.status != nil {
		// The record is not yet saved, so the search for secrets must not use up the call's time.
		checking, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		files = slices.DeleteFunc(c.status.Paths(), func(path string) bool { return c.foreign[path] != "" || c.isOwn(path) })
		unlisted = max(0, len(files)-mostListed)
		files = append(c.status.Committable(checking, files[:len(files)-unlisted]), c.committedByUser(ctx)...)
	}
	files = slices.DeleteFunc(union(files, nil), c.isOwn)
	if unlisted += max(0, len(files)-mostListed); unlisted > 0 {
		files = append(files[:min(len(files), mostListed)], fmt.Sprintf("(and %d more)", unlisted))
	}
	return c.clean.list(files)
}

// committedByUser lists the files of the user's own commits since the previous close.
func (c *closing) committedByUser(ctx context.Context) (files []string) {
	user := sync.OnceValue(func() string {
		identity, _ := c.repo.Identity(ctx) // a user with no identity has made no commit
		return strings.ToLower(identity)
	})
	for _, commit := range c.commits {
		if commit.Session == "" && strings.HasSuffix(user(), "<"+strings.ToLower(commit.Author)+">") {
			files = append(files, commit.Files...)
		}
	}
	return files
}

// complete updates the views, commits and publishes.
func (c *closing) complete(ctx context.Context) error {
	c.attempt.Written = append(c.attempt.Written, c.writtenBeforeKill()...)
	outcome := finished
	if !c.findCommit(ctx) {
		if err := c.updateViews(ctx); err != nil {
			return err
		}
		outcome = c.commit(ctx)
	}
	if c.in.DryRun {
		return nil
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err := c.publish(); err != nil {
		return err
	}
	return c.noteOutcome(ctx, outcome)
}

// noteOutcome puts in the journal how the close ended, and the working tree that it left.
func (c *closing) noteOutcome(ctx context.Context, ended outcome) error {
	a, git := c.attempt, c.result.Git
	a.Outcome, a.Head, a.Held = ended, c.head(ctx).Commit, nil
	_ = c.memory.Project.Note(ctx, a.Head, c.provenance.Remote) // the project is mostly recognised by older notes too
	for _, held := range git.HeldBack {
		a.Held = append(a.Held, held.Path)
	}
	if a.Held != nil {
		a.Held = append(a.Held, ".gitignore", secrets.IgnoreFile, secrets.ConfigFile)
	}
	a.Fingerprint = c.fingerprint(a.Head, slices.Concat(git.Files, a.Held))
	return c.journal.note(ctx, c.key, a)
}

// writtenBeforeKill finds the views that a killed call changed and could not note.
func (c *closing) writtenBeforeKill() (written []string) {
	if !c.saved || c.attempt.Outcome != begun || c.status == nil {
		return nil
	}
	saved, err := c.root.Stat(c.record.Path)
	if err != nil {
		return nil
	}
	for _, path := range c.status.Paths() {
		if !c.isOwn(path) {
			continue
		}
		if info, err := c.root.Stat(path); err == nil && !info.ModTime().Before(saved.ModTime()) {
			written = append(written, path)
		}
	}
	return written
}

func (c *closing) updateViews(ctx context.Context) error {
	var shown record.Record
	if c.call.Settings.shares() {
		shown = c.record
	}
	if folder := c.memory.Project.Folder; !c.dryRun && folder != nil && (!c.saved || views.LoadSnapshot(folder, c.record.Path) == nil) {
		defer c.views.TakeSnapshot(ctx, folder, c.record.Path, shown, c.status.Staging())()
	}
	if c.attempt.Outcome != begun { // after a kill, Written is only a guess
		c.views.Written = c.attempt.Written
	}
	err := c.views.Show(ctx, c.memory, shown)
	c.result.FilesUpdated = append(c.result.FilesUpdated, c.views.Changed()...)
	c.attempt.Written = append(c.attempt.Written, c.views.Changed()...)
	c.result.Ticked, c.result.Diff = c.views.Ticks, c.views.Diff
	c.warn(c.views.Warnings...)
	return err
}

func (c *closing) warn(warnings ...string) {
	c.result.Warnings = append(c.result.Warnings, warnings...)
}
