package sessions

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/carryover/carryover/plugins/sessions/gitrepo"
)

// findCommit reports whether an earlier call made the closing commit, and gives its result again.
func (c *closing) findCommit(ctx context.Context) bool {
	if !c.saved || c.status == nil || c.cured {
		return false
	}
	commits, _ := c.repo.Log(ctx, gitrepo.Range{After: c.record.Base, Since: c.record.Time}) // with none, a new commit is tried
	i := slices.IndexFunc(commits, func(commit gitrepo.Logged) bool { return commit.Session == c.record.ID })
	// A close that committed Carryover's files alone may be repeated to commit the rest.
	if i < 0 || c.attempt.Outcome == finished && c.attempt.Scope == commitOwn && c.scope() == commitAll {
		return false
	}
	if c.attempt.Outcome != finished && !c.in.DryRun {
		told := func(warning string) bool { return slices.Contains(c.result.Warnings, warning) }
		c.warn(slices.DeleteFunc(c.repo.Review(ctx, commits[i].Hash), told)...)
	}
	c.result.GitCommit = commitMessage(c.record)
	c.result.Git = gitResult{Committed: true, Hash: commits[i].Hash, Files: commits[i].Files}
	c.result.Git.HeldBack = c.stillHeldBack(ctx, commits[i].Files)
	return true
}

// stillHeldBack names again what the first call held back, as its reply may have been lost.
func (c *closing) stillHeldBack(ctx context.Context, committed []string) []gitrepo.HeldBack {
	plan, err := c.status.Plan(ctx, func(path string) bool { return c.scope() == commitAll && !slices.Contains(committed, path) })
	if err != nil {
		return nil
	}
	return plan.HeldBack
}

func (c *closing) scope() string { return cmp.Or(c.in.Commit, c.call.Settings.Commit) }

// commit makes the closing commit, or puts the reason for none in the result.
func (c *closing) commit(ctx context.Context) outcome {
	c.attempt.Scope = c.scope()
	if c.scope() == commitNone {
		c.result.Git.Reason = "commit is set to none"
		return finished
	}
	err := c.noStatus
	if err == nil {
		err = c.makeCommit(ctx)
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
	const timeToReply = 8 * time.Second
	if deadline, ok := ctx.Deadline(); ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadlineCause(ctx, deadline.Add(-min(timeToReply, time.Until(deadline)/2)),
			errors.New("it took too long; if a git hook needs more time, raise plugins.sessions.timeout"))
		defer cancel()
	}
	plan, err := c.planCommit(ctx)
	if err != nil {
		return err
	}
	defer func() { c.result.Git.HeldBack = plan.HeldBack }()
	message := commitMessage(c.record)
	if c.in.DryRun {
		if err := plan.Rehearse(ctx); err != nil {
			return err
		}
		c.result.GitCommit, c.result.Git.Files = message, plan.Files()
		return nil
	}
	c.call.Progress(1, 2, "Committing")
	made, err := plan.Commit(ctx, message)
	if err != nil {
		return err
	}
	c.result.GitCommit, c.result.Git = message, gitResult{Committed: true, Hash: made.Hash, Files: made.Files}
	c.warn(made.Warnings...)
	if c.status.Head.Branch == "" {
		c.warn("HEAD is detached, so the commit is on no branch. `git switch -c NAME` keeps it.")
	}
	return nil
}

func (c *closing) planCommit(ctx context.Context) (*gitrepo.Plan, error) {
	written := make([]string, len(c.result.FilesUpdated))
	for i, name := range c.result.FilesUpdated {
		written[i] = realPath(c.root, name)
	}
	ignored := make(chan map[string]bool, 1)
	go func() { ignored <- c.repo.Ignored(ctx, written) }()

	history := isHistory(c.root)
	plan, err := c.status.Plan(ctx, func(path string) bool {
		return !isTemporary(path) && (c.scope() == commitAll || history(path) || slices.Contains(c.attempt.Written, path))
	})
	isIgnored := <-ignored
	if err != nil {
		return nil, err
	}
	plan.Add(slices.DeleteFunc(written, func(path string) bool { return isIgnored[path] })...)
	return plan, nil
}
