package sessions

import (
	"context"
	"fmt"
	"slices"

	"github.com/carryover/carryover/plugins/sessions/gitrepo"
)

// inspectPrevious warns of what the git hooks of the previous close did, if that
// close was interrupted before it could warn. Call it before the journal notes this close.
func (c *closing) inspectPrevious(ctx context.Context) {
	if c.status == nil {
		return
	}
	var previous attempt
	for _, a := range c.journal.Attempts {
		if a.Noted.After(previous.Noted) {
			previous = a
		}
	}
	if previous.Outcome != begun || !previous.Commits {
		return
	}
	c.nameStashes(ctx, previous)
	commits, _ := c.repo.Log(ctx, gitrepo.Range{Since: previous.Time}) // this close's own commit reports the same fault
	if i := slices.IndexFunc(commits, func(commit gitrepo.Logged) bool { return commit.Session == previous.ID }); i >= 0 {
		c.warn(c.repo.Review(ctx, commits[i])...)
	}
}

// nameStashes warns of each stash that is newer than an attempt. It applies none,
// since all worktrees share the stash, and someone else may have made it.
func (c *closing) nameStashes(ctx context.Context, since attempt) {
	for i, stash := range c.repo.Stashes(ctx) {
		if !slices.Contains(since.Stashes, stash) {
			c.result.stashed = append(c.result.stashed, fmt.Sprintf(
				"A git hook seems to have left work in a stash (%.7s); `git stash pop stash@{%d}` puts it back.", stash, i))
		}
	}
}
