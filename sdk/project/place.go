package project

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Place is where a workspace lies in its project. It is read from git's files,
// as a search cannot wait for the git program.
type Place struct {
	// Main is the repository's main working tree, or a bare repository, or else the workspace.
	Main string
	// Top is the top of the workspace's own working tree, or else the workspace.
	Top string
	// Parent is Main, but for a worktree that was moved, or whose repository was, and that git has not
	// repaired. It is then the main working tree that the worktree names. Any folder could name one.
	Parent string
	// gitDir is the folder that all of the working trees share. It is empty without git.
	gitDir string
}

// Locate passes over the user's home, which people keep in git too.
func Locate(workspace string) Place {
	userHome, _ := os.UserHomeDir() // without one, no folder is passed over
	userHome = realPath(userHome)
	for top := workspace; top != filepath.Dir(top) && top != userHome; top = filepath.Dir(top) {
		if place, found := repositoryAt(top); found {
			return place
		}
	}
	return Place{Main: workspace, Top: workspace, Parent: workspace}
}

func repositoryAt(top string) (p Place, found bool) {
	dotGit := filepath.Join(top, ".git")
	p = Place{Main: top, Top: top, Parent: top, gitDir: dotGit}
	if exists(filepath.Join(dotGit, "HEAD")) {
		return p, true
	}
	own := follow(dotGit, "gitdir: ")
	if p.gitDir = own; !exists(own) {
		worktrees := filepath.Dir(own)
		p.gitDir, p.Parent = "", mainTree(filepath.Dir(worktrees))
		return p, filepath.Base(worktrees) == "worktrees"
	}
	if common := follow(filepath.Join(own, "commondir"), ""); exists(common) {
		// A worktree is part of a project only if the repository names it in turn.
		if p.Parent = mainTree(common); follow(filepath.Join(own, "gitdir"), "") == dotGit {
			p.Main, p.gitDir = p.Parent, common
		}
	}
	return p, true
}

// mainTree returns the working tree around a git folder, or the folder itself if it is bare.
func mainTree(gitDir string) string {
	if filepath.Base(gitDir) == ".git" {
		return filepath.Dir(gitDir)
	}
	return gitDir
}

// IsWorktreeOf reports whether p is a linked worktree of the repository in which other is another working tree.
func (p Place) IsWorktreeOf(other Place) bool {
	return p.Top != p.Main && p.Top != other.Top && p.gitDir == other.gitDir
}

// SeenFrom reports whether git, run in a folder below Top, would look as far up as Top.
// It stops at GIT_CEILING_DIRECTORIES, and by default at the edge of a file system.
func (p Place) SeenFrom(workspace string, getenv func(string) string) bool {
	ceilings := filepath.SplitList(getenv("GIT_CEILING_DIRECTORIES"))
	for dir := workspace; len(dir) > len(p.Top); dir = filepath.Dir(dir) {
		if slices.ContainsFunc(ceilings, func(ceiling string) bool { return realPath(ceiling) == filepath.Dir(dir) }) {
			return false
		}
	}
	crosses := slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(getenv("GIT_DISCOVERY_ACROSS_FILESYSTEM")))
	return crosses || workspace == p.Top || device(workspace) == device(p.Top)
}

// SharedGitDir is the git folder that all of the working trees share. It is empty without git.
func (p Place) SharedGitDir() string { return p.gitDir }

// OwnGitDir is the folder with the working tree's own HEAD and index. It does not exist without git.
func (p Place) OwnGitDir() string {
	dotGit := filepath.Join(p.Top, ".git")
	return cmp.Or(follow(dotGit, "gitdir: "), dotGit)
}

// Trees lists the tops of the project's working trees, the workspace's own first.
func (p Place) Trees() []string {
	trees := []string{p.Top}
	if p.Main != p.Top && p.Main != p.gitDir {
		trees = append(trees, p.Main)
	}
	if p.gitDir == "" {
		return trees
	}
	linked, _ := os.ReadDir(filepath.Join(p.gitDir, "worktrees")) // most repositories have none
	for _, tree := range linked {
		dotGit := follow(filepath.Join(p.gitDir, "worktrees", tree.Name(), "gitdir"), "")
		if top := filepath.Dir(dotGit); dotGit != "" && top != p.Top && Locate(top).gitDir == p.gitDir {
			trees = append(trees, top)
		}
	}
	return trees
}

// Below returns the way from the top of its working tree to a workspace, which is empty at the top.
func (p Place) Below(workspace string) string {
	return strings.TrimPrefix(filepath.ToSlash(strings.TrimPrefix(workspace, p.Top)), "/")
}

// follow returns the path that one of git's small files names, or "".
func follow(file, prefix string) string {
	const longest = 8 << 10
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	opened, err := os.Open(file)
	if err != nil {
		return ""
	}
	defer opened.Close()
	text, _ := io.ReadAll(io.LimitReader(opened, longest)) // what cannot be read leads nowhere
	path, found := strings.CutPrefix(strings.TrimSpace(string(text)), prefix)
	if !found || path == "" {
		return ""
	}
	if path = filepath.FromSlash(path); !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(file), path)
	}
	return cmp.Or(realPath(path), filepath.Clean(path))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// realPath is empty for what does not exist.
func realPath(path string) string {
	resolved, _ := filepath.EvalSymlinks(path)
	return resolved
}
