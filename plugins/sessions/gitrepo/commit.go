package gitrepo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"
)

// ErrNothing means that the commit would be empty.
var ErrNothing = errors.New("there is nothing to commit: no file changed, and git ignores or already has Carryover's own")

var errHeadMoved = errors.New("HEAD moved while the session was being closed")

// Made is a commit that exists.
type Made struct {
	Logged
	// Warnings are what the user must know or do about it.
	Warnings []string
}

// insideVariable holds the git folder, for the hooks of a closing commit.
const insideVariable = "GIT_CARRYOVER_CLOSE"

// InsideCommit reports whether this process was started by a hook of a Commit in the working tree.
func (r *Repo) InsideCommit() bool { return os.Getenv(insideVariable) == r.gitDir }

// Commit stages the plan in the user's index and runs `git commit`, with the
// user's hooks and signing. The index is thus never behind HEAD, and a kill
// leaves at worst checked files staged. After an error the staging is as it was.
//
// When ctx ends git is stopped, and Commit returns within grace.
// The caller keeps other closes out of the working tree.
func (p *Plan) Commit(ctx context.Context, message string, grace time.Duration) (Made, error) {
	r := p.repo
	if len(p.taken) == 0 {
		return Made{}, ErrNothing
	}
	if err := cmp.Or(r.checkNoOrphan(), r.AwaitIndex(ctx), p.stillCurrent(ctx)); err != nil {
		return Made{}, err
	}
	session, env := sessionOf(message), []string{insideVariable + "=" + r.gitDir}
	if p.unmarked {
		now := r.freeTime(message, session)
		message, env = WithoutTrailer(message), append(env, "GIT_AUTHOR_DATE="+now.Format(time.RFC3339))
		if err := r.noteSession(ctx, now, message, session); err != nil {
			return Made{}, err
		}
	}
	tidying, cancel := outlasting(ctx, grace)
	defer cancel()
	waiting, cancel := outlasting(ctx, grace*2/3)
	defer cancel()

	asStaged, failure := userIndex, p.stage(ctx)
	if failure == nil {
		asStaged, failure = r.copyIndex() // for unstage to compare with
		defer asStaged.remove()
	}
	commit := command{args: []string{"commit", "--quiet", "--cleanup=whitespace", "--file=-"}, input: message, env: env, locks: true}
	if failure == nil && len(p.setAside) > 0 {
		failure = p.leaveOutSetAside(ctx, &commit)
		defer commit.index.remove()
	}
	if failure == nil {
		_, failure = r.run(ctx, commit)
	}
	r.awaitOrphan(waiting) // an interrupted hook may be putting work back

	made, undone, err := p.conclude(tidying, session, failure)
	if err == nil && p.unmarked && made.Session != session { // a hook has changed the subject
		_ = r.noteSession(tidying, made.authored, made.Message, session) // the commit stands, and would only count as the user's
	}
	if err != nil {
		if left := p.unstage(tidying, asStaged, undone); errors.Is(left, ErrNothing) {
			return Made{}, left
		} else if left != nil {
			return Made{}, fmt.Errorf("%w; the close's files may still be staged (%w)", err, left)
		}
	} else if commit.index != userIndex {
		if stale := r.followLaterHooks(tidying, commit); stale != nil {
			made.Warnings = append(made.Warnings, fmt.Sprintf("Git's index may not show what a hook changed in the commit (%v). Run `git reset` before your next commit.", stale))
		}
	}
	return made, err
}

// outlasting returns a context that ends a while after ctx.
func outlasting(ctx context.Context, while time.Duration) (context.Context, context.CancelFunc) {
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(while, cancel) })
	return longer, func() { stop(); cancel() }
}

// stillCurrent fails if the repository has moved on since the plan's checks.
func (p *Plan) stillCurrent(ctx context.Context) error {
	if head, err := p.repo.Head(ctx); err != nil || head != p.head {
		return cmp.Or(err, errHeadMoved)
	}
	return p.repo.Busy()
}

// conclude finds out what `git commit` and the hooks did. With an error there is
// no commit, and undone has the changes of one that was taken back.
func (p *Plan) conclude(ctx context.Context, session string, failure error) (made Made, undone []change, err error) {
	r := p.repo
	commits, err := r.log(ctx, Range{After: p.head.Commit}, "--")
	at := slices.IndexFunc(commits, func(c Logged) bool { return c.Session == session })
	if at < 0 && failure == nil { // a hook has rewritten the message
		at = len(commits) - 1
	}
	if at < 0 {
		return Made{}, nil, cmp.Or(failure, err, errors.New("a git hook has moved HEAD away from the commit; `git reflog` shows it"))
	}
	made.Logged = commits[at]
	if failure != nil {
		made.Warnings = append(made.Warnings, fmt.Sprintf("The commit was made, but its post-commit hook did not finish: %v.", failure))
	}
	for i, commit := range commits[:at+1] {
		objection := p.review(ctx, commit.changes)
		if i == at && at+1 < len(commits) && len(p.setAside) > 0 {
			// The copy described an older HEAD, so its commit undoes the one in between.
			objection = errHeadMoved
		}
		if objection != nil && at == 0 && p.takeBack(ctx, commit.Hash, len(commits) == 1 && p.head.Commit == "") == nil {
			return Made{}, commit.changes, fmt.Errorf("the commit was taken back: %w", objection)
		} else if objection != nil {
			made.Warnings = append(made.Warnings, repairCommit(objection))
		}
	}
	return made, nil, nil
}

// Rehearse returns the error that Commit would meet before it reached the hooks.
func (p *Plan) Rehearse(ctx context.Context) error {
	if len(p.Files()) == 0 {
		return ErrNothing
	}
	_, err := p.repo.Identity(ctx)
	return cmp.Or(p.repo.AwaitIndex(ctx), err)
}
