package sessions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/carryover/carryover/plugins/internal/secrets"
	"github.com/carryover/carryover/plugins/sessions/gitrepo"
	"github.com/carryover/carryover/plugins/sessions/views"
	"github.com/carryover/carryover/sdk/page"
)

// findCommit reports whether an earlier call made the closing commit, and gives its result again.
func (c *closing) findCommit(ctx context.Context) bool {
	if !c.saved || c.status == nil {
		return false
	}
	commits, _ := c.repo.Log(ctx, gitrepo.Range{After: c.record.Base, Since: c.record.Time}) // with none, a new commit is tried
	i := slices.IndexFunc(commits, func(commit gitrepo.Logged) bool { return commit.Session == c.record.ID })
	// A close that committed Carryover's files alone may be repeated to commit the rest.
	if i < 0 || c.attempt.Outcome == finished && c.attempt.Scope == commitOwn && c.scope() == commitAll {
		return false
	}
	committed, held, wanted := setOf(commits[i].Files), setOf(c.attempt.Held), c.wanted()
	left := func(path string) bool { return wanted(path) && (held[path] || !committed[path]) }
	if plan, err := c.status.Plan(ctx, gitrepo.Choice{Wanted: left, Foreign: c.foreign}); err == nil {
		if slices.ContainsFunc(plan.Files(), func(path string) bool { return held[path] }) {
			return false // a file that was held back now passes, and gets a further commit
		}
		c.result.Git.HeldBack = plan.HeldBack // the first reply may have been lost
	}
	c.reportCommit(commits[i])
	return true
}

func setOf(paths []string) map[string]bool {
	set := make(map[string]bool, len(paths))
	for _, path := range paths {
		set[path] = true
	}
	return set
}

func (c *closing) reportCommit(commit gitrepo.Logged) {
	c.result.GitCommit = new(redactor).text(commit.Message) // a hook may have added to it
	c.result.Git.Committed, c.result.Git.Hash, c.result.Git.Files = true, commit.Hash, commit.Files
}

func (c *closing) scope() string { return cmp.Or(c.in.Commit, c.call.Settings.Commit) }

// commit makes the closing commit, or puts the reason for none in the result.
func (c *closing) commit(ctx context.Context) outcome {
	c.attempt.Scope = c.scope()
	if c.scope() == commitNone {
		c.result.Git.Reason = c.whyNoCommit()
		return finished
	}
	err := c.noStatus
	if err == nil {
		err = c.makeCommit(ctx)
		c.nameStashes(ctx, c.attempt)
	}
	if err == nil {
		return finished
	}
	c.result.Git.Reason = err.Error()
	if errors.Is(err, gitrepo.ErrNothing) || errors.Is(err, gitrepo.ErrNoRepository) || errors.Is(err, gitrepo.ErrNoGit) {
		return finished
	}
	c.result.refused = true
	return uncommitted
}

func (c *closing) makeCommit(ctx context.Context) error {
	// A slow hook is stopped in time for it to tidy up, and for the call to say so.
	timeToReply := 8 * time.Second
	if deadline, ok := ctx.Deadline(); ok {
		timeToReply = min(timeToReply, time.Until(deadline)/2)
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadlineCause(ctx, deadline.Add(-timeToReply),
			errors.New("it took too long; if a git hook needs more time, raise plugins.sessions.timeout"))
		defer cancel()
	}
	plan, err := c.planCommit(ctx)
	if err != nil {
		return err
	}
	defer func() { c.result.Git.HeldBack = plan.HeldBack }()
	c.nameWaived(plan.Waived)
	told := c.record
	if !c.call.Settings.shares() {
		told = onlyWhatWasDone(told)
	}
	message := commitMessage(told, c.clean.text(c.in.CommitMessage))
	if c.in.DryRun {
		if err := plan.Rehearse(ctx); err != nil {
			return err
		}
		if !c.call.Settings.shares() {
			message = gitrepo.WithoutTrailer(message)
		}
		c.result.GitCommit, c.result.Git.Files = message, plan.Files()
		return nil
	}
	c.call.Progress(1, 2, "Committing")
	made, err := plan.Commit(ctx, message, timeToReply*7/8)
	if err != nil {
		return err
	}
	c.reportCommit(made.Logged)
	c.warn(made.Warnings...)
	if c.status.Head.Branch == "" {
		c.warn("HEAD is detached, so the commit is on no branch. `git switch -c NAME` keeps it.")
	}
	return nil
}

// nameWaived warns of what waivers let in, as they may have come with a clone.
func (c *closing) nameWaived(paths []string) {
	const mostNamed = 8
	if len(paths) > 0 {
		c.warn(fmt.Sprintf("%s or %s waives what looks like a secret in %s, which the commit therefore takes: %s. Check that before you push.",
			secrets.ConfigFile, secrets.IgnoreFile, page.Count(len(paths), "file"), strings.Join(c.clean.list(paths[:min(len(paths), mostNamed)]), ", ")))
	}
}

func (c *closing) planCommit(ctx context.Context) (*gitrepo.Plan, error) {
	written := make([]string, len(c.result.FilesUpdated))
	for i, name := range c.result.FilesUpdated {
		written[i] = views.RealName(c.root, name)
	}
	return c.status.Plan(ctx, gitrepo.Choice{Written: written, Unmarked: !c.call.Settings.shares(), Foreign: c.foreign, Wanted: c.wanted()})
}

// wanted returns a test for the files that the commit's scope takes in.
func (c *closing) wanted() func(path string) bool {
	history := isHistory(c.root)
	return func(path string) bool {
		return !isTemporary(path) && (c.scope() == commitAll || history(path) || slices.Contains(c.attempt.Written, path))
	}
}
