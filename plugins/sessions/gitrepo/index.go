package gitrepo

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// An editor's `git status` holds the index for a moment, so a lock gets this long to go.
const lockPatience = time.Second

func (r *Repo) indexPath() string { return filepath.Join(r.gitDir, "index") }

// AwaitIndex waits a moment for git's lock on the index to go, and otherwise names it.
func (r *Repo) AwaitIndex(ctx context.Context) error {
	lock := r.indexPath() + ".lock"
	for start := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		if _, err := os.Lstat(lock); err != nil {
			return nil //nolint:nilerr // No lock is what we wait for.
		}
		if ctx.Err() != nil || time.Since(start) > lockPatience {
			return fmt.Errorf("another git process holds %s; let it finish, or remove that file if none is running", lock)
		}
	}
}

// indexFile is the path of a throwaway index, or userIndex.
type indexFile string

const userIndex indexFile = ""

// copyIndex makes a throwaway copy of the user's index.
func (r *Repo) copyIndex() (indexFile, error) {
	path := filepath.Join(r.gitDir, ownPrefix+"index-"+rand.Text())
	if os.Link(r.indexPath(), path) == nil { // git replaces an index, and never writes into one
		return indexFile(path), nil
	}
	info, errStat := os.Stat(r.indexPath())
	content, err := os.ReadFile(r.indexPath())
	if err = cmp.Or(errStat, err); err == nil {
		// Git tells by the index's time which files it must read again.
		err = cmp.Or(os.WriteFile(path, content, 0o600), os.Chtimes(path, time.Time{}, info.ModTime()))
	}
	return indexFile(path), err
}

// stage does what `git add -A` would, without searching the tree again. It then
// holds back what was saved once more after the guard had read it.
func (p *Plan) stage(ctx context.Context) error {
	var gone []entry
	var paths []string
	for _, c := range p.taken {
		if c.unstaged && c.gone {
			gone = append(gone, entry{mode: modeAbsent, path: c.head.path})
		} else if c.unstaged {
			paths = append(paths, c.head.path)
		}
	}
	if err := p.repo.setEntries(ctx, userIndex, gone); err != nil {
		return err
	}
	if err := p.repo.updateIndex(ctx, userIndex, paths, "--add", "--remove", "--replace", "--stdin"); err != nil {
		return err
	}
	var unchecked []entry
	p.taken = slices.DeleteFunc(p.taken, func(c change) bool {
		// A written file that the status lacks has no entry to go back to, so review checks it.
		if before := p.checked[c.head.path]; before == nil || c.stored.path == "" || before.IsDir() || p.unchanged(c.head.path) {
			return false
		}
		p.holdBack(c, "it changed while the commit was being made")
		unchecked = append(unchecked, c.stored)
		return true
	})
	return p.repo.setEntries(ctx, userIndex, unchecked)
}

// unstage puts back the entries that the index had for the plan's files and for
// those of undone, after a commit that failed. It leaves what someone has
// committed since, or has staged in a form that is neither the plan's nor the disk's.
// It returns ErrNothing if the plan had nothing to commit.
func (p *Plan) unstage(ctx context.Context, asStaged indexFile, undone []change) error {
	r := p.repo
	head, errHead := r.Head(ctx)
	ours, errOurs := r.changes(ctx, asStaged, "--untracked-files=no")
	now, err := r.changes(ctx, userIndex, "--untracked-files=no")
	if err = cmp.Or(errHead, errOurs, err); err != nil {
		return err
	}
	var entries []entry
	var intended []string
	for _, c := range slices.Concat(p.taken, p.held, p.setAside, undone) {
		was, _ := find(p.before, c.head.path)
		is, differs := find(now, c.head.path)
		switch staged, _ := find(ours, c.head.path); {
		case is.conflicted, is.staged && is.unstaged && is.stored != staged.stored:
		case was.staged && was.stored != is.stored && (head == p.head || differs && is.head == was.head):
			entries = append(entries, was.stored)
		case !was.staged && is.staged:
			if entries = append(entries, is.head); was.intended {
				intended = append(intended, ":(literal)"+c.head.path)
			}
		}
	}
	if err = r.setEntries(ctx, userIndex, entries); err == nil && len(intended) > 0 {
		_, err = r.run(ctx, command{args: []string{"add", "--force", "--intent-to-add", "--pathspec-from-file=-", "--pathspec-file-nul"}, input: terminated(intended), locks: true})
	}
	differsFromHead := func(c change) bool {
		staged, _ := find(ours, c.head.path)
		return staged.staged
	}
	if err == nil && asStaged != userIndex && !slices.ContainsFunc(p.taken, differsFromHead) {
		return ErrNothing
	}
	return err
}

// setEntries writes entries to an index. One with modeAbsent is removed.
func (r *Repo) setEntries(ctx context.Context, index indexFile, entries []entry) error {
	var removed, lines []string
	for _, e := range entries {
		if e.mode == modeAbsent {
			removed = append(removed, e.path)
		} else {
			lines = append(lines, e.mode+" "+e.object+"\t"+e.path)
		}
	}
	if err := r.updateIndex(ctx, index, removed, "--force-remove", "--stdin"); err != nil {
		return err
	}
	return r.updateIndex(ctx, index, lines, "--index-info")
}

func (r *Repo) updateIndex(ctx context.Context, index indexFile, input []string, options ...string) (err error) {
	if len(input) > 0 {
		_, err = r.run(ctx, command{args: append([]string{"update-index", "-z"}, options...), input: terminated(input), index: index, locks: index == userIndex})
	}
	return err
}
