package gitrepo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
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

// tidyTime bounds the steps after `git commit`, which a cancellation must not skip.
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
	_, failure := r.run(ctx, command{args: []string{"commit", "--quiet", "--cleanup=whitespace", "--file=-"}, input: message, env: index.env()})

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tidyTime)
	defer cancel()
	head, err := r.Head(ctx)
	if err != nil {
		return Made{}, errors.Join(failure, err)
	}
	if failure != nil && !p.madeAnyway(ctx, head, message) {
		return Made{}, p.explain(ctx, index, failure)
	}
	// The copy is all that the index should be, unless staged work was set aside.
	adopted := len(p.setAside) == 0 && index.adopt()
	made, entries, err := r.describe(ctx, head.Commit)
	if err == nil && !adopted {
		err = r.updateIndex(ctx, append(p.reverted(entries), entries...))
	}
	if err != nil {
		made.Warnings = append(made.Warnings, staleIndex(err))
	}
	for _, held := range p.HeldBack {
		if slices.Contains(made.Files, held.Path) {
			made.Warnings = append(made.Warnings, fmt.Sprintf("A git hook added %s to the commit, though %s. Take it out before you push.", held.Path, held.Reason))
		}
	}
	return made, nil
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
		before := p.checked[c.head.path]
		if before == nil || before.IsDir() {
			return false
		}
		now, err := os.Lstat(p.repo.onDisk(c.head.path))
		if err != nil || now.Size() == before.Size() && now.ModTime().Equal(before.ModTime()) {
			return false
		}
		p.holdBack(c, "it changed while the commit was being made")
		entries = append(entries, c.head)
		return true
	})
	return p.repo.setEntries(ctx, entries, index.env())
}

// madeAnyway reports whether git failed only after committing, as when a post-commit hook hangs.
func (p *Plan) madeAnyway(ctx context.Context, head Head, message string) bool {
	if head == p.head {
		return false
	}
	commits, _ := p.repo.Log(ctx, Range{Limit: 1})
	return len(commits) == 1 && commits[0].Session != "" && strings.Contains(message, Trailer+commits[0].Session)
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
// that the commit, whose entries are given, does not mention them.
func (p *Plan) reverted(committed []entry) []entry {
	mentioned := map[string]bool{}
	for _, e := range committed {
		mentioned[e.path] = true
	}
	var entries []entry
	for _, c := range p.taken {
		if c.staged && !mentioned[c.head.path] {
			entries = append(entries, c.head)
		}
	}
	return entries
}

// describe lists what a commit changed.
func (r *Repo) describe(ctx context.Context, commit string) (Made, []entry, error) {
	made := Made{Hash: commit}
	out, err := r.run(ctx, command{args: []string{"diff-tree", "-r", "-z", "--root", "--no-commit-id", "--no-renames", "--ignore-submodules=none", commit, "--"}})
	var entries []entry
	for pair := range slices.Chunk(splitTerminated(out), 2) {
		if fields := strings.Fields(pair[0]); len(fields) == 5 && len(pair) == 2 {
			entries = append(entries, entry{mode: fields[1], object: fields[3], path: pair[1]})
			made.Files = append(made.Files, strings.TrimPrefix(pair[1], r.prefix))
		}
	}
	return made, entries, err
}

// Settle finishes a Commit that was cut off after git had made the commit: if
// that is still HEAD, the index is brought up to it.
func (r *Repo) Settle(ctx context.Context, commit string) []string {
	r.removeLeftovers()
	head, err := r.Head(ctx)
	if err == nil && head.Commit == commit {
		var entries []entry
		if _, entries, err = r.describe(ctx, commit); err == nil {
			err = r.updateIndex(ctx, entries)
		}
	}
	if err != nil {
		return []string{staleIndex(err)}
	}
	return nil
}

func staleIndex(cause error) string {
	return fmt.Sprintf("The commit was made, but git's index does not show it yet (%v). Run `git reset` before your next commit.", cause)
}
