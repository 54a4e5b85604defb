// Package gitrepo reads a workspace's repository and makes the closing commit.
//
// go-git reads HEAD and the branch without starting a process. Status and every
// write go through the git program, so that the user's ignore rules, filters, hooks,
// signing and locks all apply. So does history, for the reason given at readLog. Only Commit,
// Retract and Unstage change the repository.
//
// Paths have forward slashes and are relative to the workspace, which may be a
// subfolder of the working tree. Nothing outside the workspace is reported.
package gitrepo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"

	"github.com/carryover/carryover/sdk/project"
	"github.com/carryover/carryover/sdk/safefile"
)

var (
	// ErrNoRepository means that the workspace is in no working tree.
	ErrNoRepository = errors.New("the workspace is not in a git repository (`git init` makes one)")
	// ErrNoGit means that the git program is needed and was not found.
	ErrNoGit = errors.New("git is not installed, or not on the PATH that the editor gives Carryover")
)

// Repo is the working tree that holds a workspace, for one call. It is safe for concurrent use.
type Repo struct {
	// Unmarked, if it is set, is the folder that knows the closing commits which have no trailer.
	Unmarked *safefile.Root

	top, gitDir string
	// prefix leads from top to the workspace: empty, or ending in a slash.
	prefix string
	// direct is nil where go-git cannot read the repository.
	direct *git.Repository

	asking  sync.Mutex
	ignored map[string]bool
}

// Head is where the working tree stands.
type Head struct {
	// Branch is empty when HEAD is detached, and Commit before the first commit.
	Branch, Commit string
}

// Open finds the repository of a workspace, given with its links resolved. It asks git, which
// alone knows which repository a commit would go to, and whether it trusts that one.
func Open(ctx context.Context, workspace string) (*Repo, error) {
	out, err := (&Repo{top: workspace}).run(ctx, command{
		args: []string{"rev-parse", "--show-toplevel", "--absolute-git-dir", "--show-prefix"},
		env:  []string{"LC_ALL=C"},
	})
	if err != nil && strings.Contains(err.Error(), "not a git repository") {
		return nil, ErrNoRepository
	} else if err != nil {
		// The branch and the ignore rules can still be read. Git fails again when it is asked to commit.
		place := project.Locate(workspace)
		r := &Repo{top: place.Top, gitDir: place.OwnGitDir(), prefix: strings.TrimPrefix(place.Below(workspace)+"/", "/")}
		if r.openDirect(); r.direct == nil {
			return nil, err
		}
		return r, nil
	}
	lines := strings.Split(out, "\n")
	if len(lines) != 4 {
		return nil, fmt.Errorf("git describes the repository as %q; rename the folder that has a line break in its name", out)
	}
	r := &Repo{top: filepath.FromSlash(lines[0]), gitDir: filepath.FromSlash(lines[1]), prefix: lines[2]}
	r.openDirect()
	return r, nil
}

// openDirect lets go-git read the references, if it can.
func (r *Repo) openDirect() {
	if (project.Place{Top: r.top}).OwnGitDir() == r.gitDir {
		r.direct, _ = git.PlainOpenWithOptions(r.top, &git.PlainOpenOptions{EnableDotGitCommonDir: true})
	}
}

// Top is the absolute path of the working tree.
func (r *Repo) Top() string { return r.top }

// Head reads the branch and its commit. During a rebase, the branch is the one being rebased.
func (r *Repo) Head(ctx context.Context) (head Head, err error) {
	head, ok := r.headDirect()
	if !ok {
		head, err = r.headFromGit(ctx)
	}
	for _, rebase := range []string{"rebase-merge", "rebase-apply"} {
		if name, _ := os.ReadFile(filepath.Join(r.gitDir, rebase, "head-name")); bytes.HasPrefix(name, []byte("refs/")) {
			head.Branch = branchName(strings.TrimSpace(string(name)))
		}
	}
	return head, err
}

func (r *Repo) headFromGit(ctx context.Context) (Head, error) {
	// Both exit with 1 when there is no such thing.
	branch, err := r.run(ctx, command{args: []string{"symbolic-ref", "--quiet", "HEAD"}, mayExitOne: true})
	if err != nil {
		return Head{}, err
	}
	commit, err := r.run(ctx, command{args: []string{"rev-parse", "--quiet", "--verify", "HEAD"}, mayExitOne: true})
	return Head{Branch: branchName(strings.TrimSpace(branch)), Commit: strings.TrimSpace(commit)}, err
}

func (r *Repo) headDirect() (head Head, ok bool) {
	if r.direct == nil {
		return head, false
	}
	ref, err := r.direct.Reference(plumbing.HEAD, false)
	if err == nil && ref.Type() == plumbing.SymbolicReference {
		head.Branch = branchName(ref.Target().String())
		if ref, err = r.direct.Reference(ref.Target(), true); errors.Is(err, plumbing.ErrReferenceNotFound) {
			return head, true
		}
	}
	if err != nil {
		return head, false
	}
	head.Commit = ref.Hash().String()
	return head, true
}

func branchName(ref string) string { return strings.TrimPrefix(ref, "refs/heads/") }

// pathspec limits a command to the workspace.
func (r *Repo) pathspec() []string {
	if r.prefix == "" {
		return []string{"--"}
	}
	return []string{"--", ":(literal)" + r.prefix}
}

// onDisk is the absolute path of a path from the top of the working tree.
func (r *Repo) onDisk(path string) string { return filepath.Join(r.top, filepath.FromSlash(path)) }
