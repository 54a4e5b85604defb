package gitrepo

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	copyPrefix = "carryover-index-"
	// An editor's `git status` holds the index for a moment, so a lock gets this long to go.
	lockPatience = time.Second
)

// indexCopy is a private index in the git folder.
type indexCopy struct {
	path, original string
	// before is the original's content when it was copied.
	before []byte
	// note is the path of what noteCommit wrote, which goes with the copy.
	note string
}

func (r *Repo) indexPath() string { return filepath.Join(r.gitDir, "index") }

func (r *Repo) copyIndex(ctx context.Context) (*indexCopy, error) {
	if err := r.removeLeftovers(); err != nil {
		return nil, err
	}
	if err := r.AwaitIndex(ctx); err != nil {
		return nil, err
	}
	index := &indexCopy{path: filepath.Join(r.gitDir, copyPrefix+rand.Text()), original: r.indexPath()}
	info, err := os.Stat(index.original)
	if errors.Is(err, fs.ErrNotExist) {
		return index, nil
	}
	if err == nil {
		index.before, err = os.ReadFile(index.original)
	}
	if err == nil {
		// Git tells by the index's time which files it must read again.
		err = cmp.Or(os.WriteFile(index.path, index.before, info.Mode().Perm()), os.Chtimes(index.path, time.Time{}, info.ModTime()))
	}
	if err != nil {
		index.discard()
		return nil, fmt.Errorf("copy git's index: %w", err)
	}
	return index, nil
}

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

// removeLeftovers clears up after a close that was killed. The index's lock is
// ours only if it is a link to one of our copies.
func (r *Repo) removeLeftovers() error {
	// A git whose copy is gone would take it for empty, and commit that.
	if err := r.checkNoOrphan(); err != nil {
		return err
	}
	lock := r.indexPath() + ".lock"
	for _, leftover := range slices.Concat(r.ownFiles(copyPrefix), r.ownFiles(outputPrefix)) {
		ours, _ := os.Stat(leftover)
		if held, err := os.Stat(lock); err == nil && os.SameFile(ours, held) {
			_ = os.Remove(lock)
		}
		_ = os.Remove(leftover)
	}
	return nil
}

func (c *indexCopy) env() []string { return []string{"GIT_INDEX_FILE=" + c.path} }

func (c *indexCopy) discard() { _, _ = os.Remove(c.note), os.Remove(c.path) }

// adopt makes the copy the index, by git's own protocol of a lock file and a
// rename. It declines if the index is locked or has changed.
func (c *indexCopy) adopt() bool {
	lock := c.original + ".lock"
	if os.Link(c.path, lock) != nil {
		return false
	}
	now, _ := os.ReadFile(c.original)
	if bytes.Equal(now, c.before) && os.Rename(lock, c.original) == nil {
		return true
	}
	_ = os.Remove(lock)
	return false
}

// updateIndex sets entries in the user's own index, except where the user has
// staged something else since the note was written.
func (r *Repo) updateIndex(ctx context.Context, note string, entries []entry) error {
	if err := r.AwaitIndex(ctx); err != nil {
		return err
	}
	entries, err := r.withoutRestaged(ctx, note, entries)
	if err != nil {
		return err
	}
	if err := r.setEntries(ctx, entries, nil); err != nil {
		return err
	}
	// This only saves git from reading the files again, so it may fail.
	_, _ = r.run(ctx, command{args: []string{"update-index", "-q", "--unmerged", "--refresh"}, locks: true})
	return nil
}

func (r *Repo) withoutRestaged(ctx context.Context, note string, entries []entry) ([]entry, error) {
	noted, errNoted := os.ReadFile(note)
	current, err := os.ReadFile(r.indexPath())
	if cmp.Or(errNoted, err) == nil && bytes.Equal(noted, current) {
		return entries, nil
	}
	before, errBefore := r.staged(ctx, note)
	now, err := r.staged(ctx, r.indexPath())
	return slices.DeleteFunc(entries, func(e entry) bool { return before[e.path] != now[e.path] }), cmp.Or(errBefore, err)
}

// staged gives the mode, object and stage of each path in an index file.
func (r *Repo) staged(ctx context.Context, index string) (map[string]string, error) {
	byPath := map[string]string{}
	if info, err := os.Stat(index); err == nil && info.Size() == 0 { // the note of a repository that had no index
		return byPath, nil
	}
	out, err := r.run(ctx, command{args: []string{"ls-files", "--stage", "-z"}, env: []string{"GIT_INDEX_FILE=" + index}})
	for _, line := range splitTerminated(out) {
		state, path, _ := strings.Cut(line, "\t")
		byPath[path] = state
	}
	return byPath, err
}

// setEntries writes entries to the copy that env names, or else to the user's index. One with modeAbsent is removed.
func (r *Repo) setEntries(ctx context.Context, entries []entry, env []string) error {
	if len(entries) == 0 {
		return nil
	}
	var lines []string
	for _, e := range entries {
		if e.object == "" { // an untracked file, for which git still wants a name of the right length
			format, err := r.run(ctx, command{args: []string{"hash-object", "--stdin"}})
			if err != nil {
				return err
			}
			e.object = strings.TrimSpace(format)
		}
		lines = append(lines, e.mode+" "+e.object+"\t"+e.path)
	}
	_, err := r.run(ctx, command{args: []string{"update-index", "-z", "--index-info"}, input: terminated(lines), env: env, locks: env == nil})
	return err
}

// InsideCommit reports whether this process was started by a hook of a Commit
// that is under way in the working tree.
func (r *Repo) InsideCommit() bool {
	return strings.HasPrefix(os.Getenv("GIT_INDEX_FILE"), filepath.Join(r.gitDir, copyPrefix))
}
