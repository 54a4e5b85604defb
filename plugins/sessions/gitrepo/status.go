package gitrepo

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"

	"github.com/carryover/carryover/sdk/project"
	"github.com/carryover/carryover/sdk/safefile"
)

const (
	modeAbsent    = "000000"
	modeSubmodule = "160000"
)

// entry is a path, from the top of the working tree, as a tree or the index holds it.
type entry struct{ mode, object, path string }

func (e entry) isFile() bool { return strings.HasPrefix(e.mode, "100") }

// change is a path that differs between HEAD, the index and the disk.
type change struct {
	// head has modeAbsent for a new file.
	head entry
	// stored is what the index, or a new commit, has in its place.
	stored entry
	// staged: the index differs from HEAD. unstaged: the disk differs from the index.
	staged, unstaged bool
	// gone means that `git add -A` would leave the path out of the index.
	gone bool
	// intended marks a path after `git add --intent-to-add`.
	intended   bool
	conflicted bool
}

// find looks a path up in changes that are sorted, as git's status is.
func find(sorted []change, path string) (c change, found bool) {
	if i, found := slices.BinarySearchFunc(sorted, path, func(c change, path string) int { return strings.Compare(c.head.path, path) }); found {
		return sorted[i], true
	}
	return change{}, false
}

// latest sorts changes, and keeps the last of each path.
func latest(changes []change) []change {
	byPath := make(map[string]change, len(changes))
	for _, c := range changes {
		byPath[c.head.path] = c
	}
	return slices.SortedFunc(maps.Values(byPath), func(a, b change) int { return strings.Compare(a.head.path, b.head.path) })
}

// Status is what is not yet committed.
type Status struct {
	Head    Head
	repo    *Repo
	changes []change
	guard   func() (*guard, error)
}

// Status compares HEAD, the index and the disk. It does not even refresh the index.
func (r *Repo) Status(ctx context.Context) (*Status, error) {
	head, err := r.Head(ctx)
	if err != nil {
		return nil, err
	}
	changes, err := r.changes(ctx, userIndex, append([]string{"--untracked-files=all"}, r.pathspec()...)...)
	if err != nil {
		return nil, err
	}
	newGuard := func() (*guard, error) { return r.newGuard(ctx, changes) }
	return &Status{Head: head, repo: r, changes: changes, guard: sync.OnceValues(newGuard)}, nil
}

// Paths lists the new, changed and deleted files, sorted. A rename gives both names.
func (s *Status) Paths() []string {
	var paths []string
	for _, c := range s.changes {
		if !c.gone || c.head.mode != modeAbsent {
			paths = append(paths, s.repo.local(c))
		}
	}
	return paths
}

func (r *Repo) local(c change) string { return strings.TrimPrefix(c.head.path, r.prefix) }

func (r *Repo) changes(ctx context.Context, index indexFile, options ...string) ([]change, error) {
	args := []string{"status", "--porcelain=v2", "-z", "--no-renames", "--ignore-submodules=dirty"}
	out, err := r.run(ctx, command{args: append(args, options...), index: index})
	if err != nil {
		return nil, err
	}
	return parseStatus(out)
}

func parseStatus(out string) ([]change, error) {
	var changes []change
	tracked := map[string]change{}
	for _, line := range splitTerminated(out) {
		kind, rest, _ := strings.Cut(line, " ")
		var c change
		switch fields := strings.SplitN(rest, " ", 8); {
		case kind == "#":
			continue
		case kind == "?":
			// A nested repository ends in a slash. A path removed from the index alone is listed twice.
			name := strings.TrimSuffix(rest, "/")
			c = change{head: entry{mode: modeAbsent, path: name}, stored: entry{mode: modeAbsent, path: name}, unstaged: true}
			if removed, ok := tracked[name]; ok {
				c.head, c.stored, c.staged = removed.head, removed.stored, removed.staged
			}
		case kind == "1" && len(fields) == 8 && len(fields[0]) == 2:
			index, disk := fields[0][0], fields[0][1]
			c = change{
				head:   entry{mode: fields[2], object: fields[5], path: fields[7]},
				stored: entry{mode: fields[3], object: fields[6], path: fields[7]},
				staged: index != '.', unstaged: disk != '.', gone: disk == 'D' || index == 'D' && disk == '.', intended: disk == 'A',
			}
		case kind == "u" && strings.Count(rest, " ") >= 9:
			c = change{head: entry{path: strings.SplitN(rest, " ", 10)[9]}, conflicted: true}
		default:
			return nil, fmt.Errorf("git status printed %q, which Carryover cannot read", line)
		}
		changes, tracked[c.head.path] = append(changes, c), c
	}
	return latest(changes), nil
}

// Hidden returns the staged text of those of the named files, and of the files in
// the named folders, whose state on disk git overlooks: those that are outside a
// sparse checkout, or are marked skip-worktree or assume-unchanged.
func (r *Repo) Hidden(ctx context.Context, names []string) (map[string]string, error) {
	args := []string{"ls-files", "--stage", "-v", "-z", "--"}
	for _, name := range names {
		args = append(args, ":(literal,icase)"+r.prefix+name)
	}
	out, err := r.run(ctx, command{args: args})
	var objects, paths []string
	for _, line := range splitTerminated(out) {
		state, name, _ := strings.Cut(line, "\t")
		if fields := strings.Fields(state); len(fields) == 4 && strings.Contains("Ssh", fields[0]) && fields[1] != modeSubmodule {
			objects, paths = append(objects, fields[2]), append(paths, strings.TrimPrefix(name, r.prefix))
		}
	}
	texts := map[string]string{}
	return texts, cmp.Or(err, r.readBlobs(ctx, objects, func(i int, _ int64, text string) { texts[paths[i]] = text }))
}

// Ignored tells whether git would refuse to add each of the paths. A tracked file
// is not ignored. Git is asked about a path only once.
func (r *Repo) Ignored(ctx context.Context, paths []string) map[string]bool {
	r.asking.Lock()
	defer r.asking.Unlock()
	if r.ignored == nil {
		r.ignored = map[string]bool{}
	}
	r.askIgnored(ctx, slices.DeleteFunc(slices.Clone(paths), func(name string) bool { _, known := r.ignored[name]; return known }))
	return maps.Clone(r.ignored)
}

func (r *Repo) askIgnored(ctx context.Context, paths []string) {
	if len(paths) == 0 {
		return
	}
	asked := make([]string, len(paths))
	for i, name := range paths {
		asked[i] = "./" + r.prefix + name // so that no name reads as pathspec magic
	}
	out, err := r.run(ctx, command{args: []string{"check-ignore", "-z", "--stdin"}, input: terminated(asked), mayExitOne: true})
	switch {
	case err == nil:
		for i, name := range paths {
			r.ignored[name] = strings.Contains("\x00"+out, "\x00"+asked[i]+"\x00")
		}
	case len(paths) > 1: // one path inside a submodule fails them all
		for _, name := range paths {
			r.askIgnored(ctx, []string{name})
		}
	default:
		r.ignored[paths[0]] = r.ignoredWithoutGit(r.prefix + paths[0])
	}
}

// ignoredWithoutGit reads the repository's own rules, so that private text
// stays private where git cannot answer. A nested repository's files count as ignored.
func (r *Repo) ignoredWithoutGit(name string) bool {
	parts := strings.Split(name, "/")
	patterns := readPatterns(filepath.Join(project.Locate(r.top).SharedGitDir(), "info", "exclude"), nil)
	for depth := range parts {
		folder := r.onDisk(path.Join(parts[:depth]...))
		if _, err := os.Lstat(filepath.Join(folder, ".git")); err == nil && depth > 0 {
			return true
		}
		patterns = append(patterns, readPatterns(filepath.Join(folder, ".gitignore"), parts[:depth])...)
	}
	return gitignore.NewMatcher(patterns).Match(parts, false)
}

func readPatterns(file string, folder []string) (patterns []gitignore.Pattern) {
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	data, _ := os.ReadFile(file) // as for git, an unreadable file has no rules
	for line := range strings.Lines(safefile.Decode(data).Body) {
		if line = strings.TrimRight(line, "\r\n"); line != "" && line[0] != '#' {
			patterns = append(patterns, gitignore.ParsePattern(line, folder))
		}
	}
	return patterns
}
