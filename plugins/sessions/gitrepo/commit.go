package gitrepo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// ErrNothing means that the commit would be empty.
var ErrNothing = errors.New("there is nothing to commit: no file changed, and git ignores or already has Carryover's own")

// Made is a commit that exists.
type Made struct {
	Hash  string
	Files []string
	// Warnings are what the user must know or do about it.
	Warnings []string
}

// tidyTime is what a cancellation leaves to the steps after `git commit`, which it must not skip.
const tidyTime = 3 * time.Second

// Commit makes the commit, with the user's hooks and signing. It is staged in a
// copy of the index, so after an error HEAD, the index and the files are as they were.
// The caller keeps other closes out of the working tree.
func (p *Plan) Commit(ctx context.Context, message string) (Made, error) {
	r := p.repo
	if len(p.taken) == 0 {
		return Made{}, ErrNothing
	}
	index, err := r.copyIndex(ctx)
	if err != nil {
		return Made{}, err
	}
	defer index.discard()
	if err := p.stage(ctx, index); err != nil {
		return Made{}, err
	}
	// The copy describes the old HEAD, and on a newer one would undo its changes.
	if head, err := r.Head(ctx); err != nil || head != p.head {
		return Made{}, errors.Join(err, errors.New("HEAD moved while the session was being closed"))
	}
	if err := r.Busy(); err != nil {
		return Made{}, err
	}
	if index.note, err = r.noteCommit(message, p.head.Commit, index.before); err != nil {
		return Made{}, err
	}
	defer r.AwaitOrphan(context.WithoutCancel(ctx)) // an interrupted hook may need the copy
	_, failure := r.run(ctx, command{args: []string{"commit", "--quiet", "--cleanup=whitespace", "--file=-"}, input: message, env: index.env(), locks: true})
	return p.conclude(ctx, index, message, failure)
}

// conclude finds out what `git commit` and the hooks did, and brings the index up to it.
func (p *Plan) conclude(call context.Context, index *indexCopy, message string, failure error) (Made, error) {
	r := p.repo
	ctx, cancel := tidying(call)
	defer cancel()
	head, err := r.Head(ctx)
	if err != nil {
		return Made{}, errors.Join(failure, err)
	}
	if failure != nil && (head == p.head || p.find(ctx, message) == "") { // else only a post-commit hook hung
		return Made{}, p.explain(ctx, index, failure)
	}
	changes, err := r.difference(ctx, p.head.Commit, head.Commit)
	made := Made{Hash: head.Commit}
	for _, c := range changes {
		made.Files = append(made.Files, r.local(c))
	}
	if unplanned := p.unplanned(changes); len(unplanned) > 0 {
		made.Hash = cmp.Or(p.find(ctx, message), head.Commit)
		objection := r.review(ctx, changes, unplanned)
		if objection != nil && made.Hash == head.Commit && p.takeBack(call, head) == nil {
			return Made{}, fmt.Errorf("the commit was taken back: %w", objection)
		} else if objection != nil {
			made.Warnings = append(made.Warnings, mendCommit(objection))
		}
	}
	// The copy is all that the index should be, unless staged work was set aside.
	if adopted := len(p.setAside) == 0 && index.adopt(); err == nil && !adopted {
		err = r.updateIndex(ctx, index.note, append(p.reverted(changes), storedEntries(changes)...))
	}
	if err != nil {
		index.note = "" // so that it stays for Settle
		made.Warnings = append(made.Warnings, staleIndex(err))
	}
	return made, nil
}

// tidying returns a context that ends tidyTime after the call's.
func tidying(call context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(call))
	stop := context.AfterFunc(call, func() { time.AfterFunc(tidyTime, cancel) })
	return ctx, func() { stop(); cancel() }
}

// Rehearse returns the error that Commit would meet before it reached the hooks.
func (p *Plan) Rehearse(ctx context.Context) error {
	if len(p.Files()) == 0 {
		return ErrNothing
	}
	_, err := p.repo.Identity(ctx)
	return cmp.Or(p.repo.AwaitIndex(ctx), err)
}

// stage does to the copy what `git add -A` would, without searching the tree again.
func (p *Plan) stage(ctx context.Context, index *indexCopy) error {
	var entries []entry
	var paths []string
	for _, c := range p.setAside {
		entries = append(entries, c.head)
	}
	for _, c := range p.taken {
		if c.gone {
			entries = append(entries, entry{mode: modeAbsent, object: c.head.object, path: c.head.path})
		} else if c.unstaged {
			paths = append(paths, c.head.path)
		}
	}
	if err := p.repo.setEntries(ctx, entries, index.env()); err != nil || len(paths) == 0 {
		return err
	}
	add := command{args: []string{"update-index", "--add", "--remove", "--replace", "-z", "--stdin"}, input: terminated(paths), env: index.env()}
	if _, err := p.repo.run(ctx, add); err != nil {
		return err
	}
	return p.unstageUnchecked(ctx, index)
}

// unstageUnchecked holds back what was saved again after the guard had read it.
func (p *Plan) unstageUnchecked(ctx context.Context, index *indexCopy) error {
	var entries []entry
	p.taken = slices.DeleteFunc(p.taken, func(c change) bool {
		if before := p.checked[c.head.path]; before == nil || before.IsDir() || p.unchanged(c.head.path) {
			return false
		}
		p.holdBack(c, "it changed while the commit was being made")
		entries = append(entries, c.head)
		return true
	})
	return p.repo.setEntries(ctx, entries, index.env())
}

// find returns the commit that was made of message, or "". A post-commit hook may have made others since.
func (p *Plan) find(ctx context.Context, message string) string {
	const mostByHooks = 10
	commits, _ := p.repo.Log(ctx, Range{After: p.head.Commit, Limit: mostByHooks})
	for _, commit := range commits {
		if commit.Session != "" && commit.Session == sessionOf(message) {
			return commit.Hash
		}
	}
	return ""
}

// explain tells an empty commit, which git reports as a failure, from a refused one.
func (p *Plan) explain(ctx context.Context, index *indexCopy, failure error) error {
	staged, err := p.repo.run(ctx, command{args: []string{"diff", "--cached", "--name-only", "--ignore-submodules=none"}, env: index.env()})
	if err == nil && staged == "" {
		return ErrNothing
	}
	return failure
}

// reverted lists the paths that were staged and then changed back on disk, so
// that the commit, whose changes are given, does not mention them.
func (p *Plan) reverted(committed []change) []entry {
	mentioned := map[string]bool{}
	for _, c := range committed {
		mentioned[c.head.path] = true
	}
	var entries []entry
	for _, c := range p.taken {
		if c.staged && !mentioned[c.head.path] {
			entries = append(entries, c.head)
		}
	}
	return entries
}

// difference lists the changes from one commit to another. Without from, it
// goes by the parent of to, if that has one.
func (r *Repo) difference(ctx context.Context, from, to string) ([]change, error) {
	args := []string{"diff-tree", "-r", "-z", "--root", "--no-commit-id", "--no-renames", "--ignore-submodules=none"}
	if from != "" {
		args = append(args, from)
	}
	out, err := r.run(ctx, command{args: append(args, to, "--")})
	var changes []change
	for pair := range slices.Chunk(splitTerminated(out), 2) {
		if fields := strings.Fields(strings.TrimPrefix(pair[0], ":")); len(fields) == 5 && len(pair) == 2 {
			changes = append(changes, change{
				head:   entry{mode: fields[0], object: fields[2], path: pair[1]},
				stored: entry{mode: fields[1], object: fields[3], path: pair[1]},
				gone:   fields[1] == modeAbsent,
			})
		}
	}
	return changes, err
}

func storedEntries(changes []change) []entry {
	entries := make([]entry, len(changes))
	for i, c := range changes {
		entries[i] = c.stored
	}
	return entries
}

func staleIndex(cause error) string {
	return fmt.Sprintf("The commit was made, but git's index does not show it yet (%v). Run `git reset` before your next commit.", cause)
}
