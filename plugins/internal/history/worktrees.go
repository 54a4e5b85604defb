package history

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/carryover/carryover/plugins/internal/text"
	"github.com/carryover/carryover/plugins/internal/transcript"
)

const (
	worktreesFile = "worktrees.json"
	// lookEvery is how often the logs of other folders that are gone are looked through.
	lookEvery = time.Hour
)

// worktrees is what is known of the project's linked worktrees, as their logs outlast them.
type worktrees struct {
	// Paths has those that exist, and those that were removed and may have logs that are not kept yet.
	Paths []string `json:"paths"`
	// Off has those whose own settings turned keeping off when they were last seen.
	Off []string `json:"off,omitempty"`
	// Looked is when lookForRemoved last finished, and Examined has the stamps of the logs that it need not read again.
	Looked   time.Time `json:"looked,omitzero"`
	Examined []string  `json:"examined,omitempty"`
}

// removedWorktrees notes the worktrees that exist, and returns those that no longer do. With look it also searches for
// some that it never saw. Call done once their logs are kept, as another project may use such a path later.
func (s Store) removedWorktrees(ctx context.Context, trees []string, look bool) (removed []string, done func()) {
	var known worktrees
	stored, _ := s.project.Folder.ReadFile(worktreesFile)
	_ = json.Unmarshal(stored, &known) // it is made again
	save := func() {
		encoded, _ := json.Marshal(known) // strings and times always encode
		if !bytes.Equal(encoded, stored) && (stored != nil || len(known.Paths) > 0 || !known.Looked.IsZero()) {
			_ = s.project.Folder.Write(ctx, worktreesFile, encoded) // the next intake tries again
			stored = encoded
		}
	}
	linked := slices.Sorted(slices.Values(slices.DeleteFunc(slices.Clone(trees), func(tree string) bool { return tree == s.project.Main })))
	known.Off = slices.Concat(
		slices.DeleteFunc(known.Off, func(tree string) bool { return slices.Contains(linked, tree) }),
		slices.DeleteFunc(slices.Clone(linked), func(tree string) bool { return !s.isLeftOut(tree, tree) }))
	removed = slices.Clone(known.Paths)
	if look && time.Since(known.Looked).Abs() > lookEvery && s.isRepository() {
		removed = append(removed, s.lookForRemoved(ctx, &known)...)
	}
	removed = slices.DeleteFunc(removed, func(path string) bool { return !isGone(path) || liesInAny(path, known.Off) })
	removed = slices.Compact(slices.Sorted(slices.Values(removed)))
	known.Paths = slices.Concat(linked, removed)
	save()
	return removed, func() { known.Paths = slices.Clone(linked); save() }
}

// lookForRemoved returns the worktrees that git still lists, and the folders that are gone and have a log that ran in this
// repository. It looks where people and clients put worktrees: beside the project, in the home and among temporary files.
func (s Store) lookForRemoved(ctx context.Context, known *worktrees) (paths []string) {
	for line := range strings.Lines(s.git(ctx, "worktree", "list", "--porcelain")) {
		if path, found := strings.CutPrefix(strings.TrimSuffix(line, "\n"), "worktree "); found {
			paths = append(paths, filepath.FromSlash(path))
		}
	}
	remote := strings.TrimSpace(s.git(ctx, "config", "--get", "remote.origin.url"))
	home, _ := os.UserHomeDir() // without one, there are no logs
	examined := text.SetOf(strings.Join(known.Examined, " "))
	known.Examined = nil
	projects := s.knownProjects()
	for _, around := range []string{filepath.Dir(s.project.Main), transcript.RealPath(home), transcript.RealPath(os.TempDir())} {
		skip := func(t transcript.Transcript) bool {
			stamp := stampOf("", t)
			if examined[stamp] {
				known.Examined = append(known.Examined, stamp)
			}
			return examined[stamp]
		}
		for t := range transcript.Find(ctx, transcript.Query{Workspace: around, Skip: skip}) {
			if !isGone(t.Dir) || liesInAny(t.Dir, projects) || slices.Contains(paths, t.Dir) {
				continue
			}
			if remote != "" && t.Remote() == remote || s.hasCommitOf(ctx, t) {
				paths = append(paths, t.Dir)
			} else if ctx.Err() == nil {
				stamp := stampOf("", t)
				examined[stamp], known.Examined = true, append(known.Examined, stamp)
			}
		}
	}
	if known.Examined = slices.Compact(slices.Sorted(slices.Values(known.Examined))); ctx.Err() == nil {
		known.Looked = time.Now()
	}
	return paths
}

// knownProjects lists this project and those that are gone. A clone that was a project of its own had its own settings.
func (s Store) knownProjects() (paths []string) {
	all := filepath.Dir(s.project.Folder.Dir())
	folders, _ := os.ReadDir(all) // this project's is there
	for _, folder := range folders {
		var noted struct{ Path string }
		file, _ := os.ReadFile(filepath.Join(all, folder.Name(), "project.json")) // without it, the project is not known
		if json.Unmarshal(file, &noted) == nil && noted.Path != "" && (noted.Path == s.project.Main || isGone(noted.Path)) {
			paths = append(paths, noted.Path)
		}
	}
	return paths
}

func liesInAny(path string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool {
		_, inside := transcript.Relative(folder, path)
		return inside
	})
}

// hasCommitOf reports whether the repository has a commit that a session made in its own folder, with that hash and subject.
func (s Store) hasCommitOf(ctx context.Context, t transcript.Transcript) bool {
	here := func(dir string) bool { return liesInAny(dir, []string{t.Dir}) }
	var hashes, subjects []string
	_ = t.Read(ctx, transcript.Span{}, func(event transcript.Event) { // what could be read must do
		for _, commit := range event.Git(here).Commits {
			if event.Kind == transcript.ToolResult && commit.Hash != "" {
				hashes, subjects = append(hashes, commit.Hash), append(subjects, commit.Subject)
			}
		}
	})
	if hashes == nil {
		return false
	}
	const most = 500
	found := s.git(ctx, slices.Concat([]string{"rev-list", "--no-walk", "--ignore-missing", "--format=%s"}, hashes[:min(len(hashes), most)], []string{"--"})...)
	return slices.ContainsFunc(strings.Split(found, "\n"), func(subject string) bool { return subject != "" && slices.Contains(subjects, subject) })
}

func isGone(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}
