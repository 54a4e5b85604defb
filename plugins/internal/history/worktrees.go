package history

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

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
	before := known
	save := func() {
		if !slices.Equal(known.Paths, before.Paths) || !known.Looked.Equal(before.Looked) {
			encoded, _ := json.Marshal(known)                       // strings and times always encode
			_ = s.project.Folder.Write(ctx, worktreesFile, encoded) // the next intake tries again
			before = known
		}
	}
	linked := slices.Sorted(slices.Values(slices.DeleteFunc(slices.Clone(trees), func(tree string) bool { return tree == s.project.Main })))
	removed = slices.Clone(known.Paths)
	if look && time.Since(known.Looked).Abs() > lookEvery && s.isRepository() {
		removed = append(removed, s.lookForRemoved(ctx, &known)...)
	}
	removed = slices.Compact(slices.Sorted(slices.Values(slices.DeleteFunc(removed, func(path string) bool { return !isGone(path) }))))
	known.Paths = slices.Concat(linked, removed)
	save()
	return removed, func() { known.Paths = linked; save() }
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
	examined := map[string]bool{}
	for _, stamp := range known.Examined {
		examined[stamp] = true
	}
	known.Examined = nil
	for _, around := range []string{filepath.Dir(s.project.Main), transcript.RealPath(home), transcript.RealPath(os.TempDir())} {
		skip := func(t transcript.Transcript) bool {
			stamp := stampOf("", t)
			if examined[stamp] {
				known.Examined = append(known.Examined, stamp)
			}
			return examined[stamp]
		}
		for t := range transcript.Find(ctx, transcript.Query{Workspace: around, Skip: skip}) {
			if _, inside := transcript.Relative(s.project.Main, t.Dir); inside || !isGone(t.Dir) || slices.Contains(paths, t.Dir) {
				continue
			}
			if remote != "" && t.Remote() == remote || s.hasCommitOf(ctx, t) {
				paths = append(paths, t.Dir)
			} else if ctx.Err() == nil {
				examined[stampOf("", t)], known.Examined = true, append(known.Examined, stampOf("", t))
			}
		}
	}
	if known.Examined = slices.Compact(slices.Sorted(slices.Values(known.Examined))); ctx.Err() == nil {
		known.Looked = time.Now()
	}
	return paths
}

// hasCommitOf reports whether the repository has a commit that a session made in its own folder, with that hash and subject.
func (s Store) hasCommitOf(ctx context.Context, t transcript.Transcript) bool {
	here := func(dir string) bool {
		_, inside := transcript.Relative(t.Dir, dir)
		return inside
	}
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
