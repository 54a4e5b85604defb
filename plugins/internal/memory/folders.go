package memory

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/carryover/carryover/plugins/internal/record"
	"github.com/carryover/carryover/sdk/safefile"
)

// Folder is a folder of records.
type Folder struct {
	Root *safefile.Root
	Dir  string
}

// Folders lists where records may be, the workspace first and then the home.
// Where copies differ, as after an edit by hand, the earlier folder counts.
func (s Store) Folders() []Folder {
	all := []Folder{{s.Workspace, record.Dir}}
	if s.Project.Folder != nil {
		all = append(all, Folder{s.Project.Folder, homeDir})
	}
	folders := []string{path.Clean(s.Project.Below(s.Workspace.Dir()))}
	for folder := folders[0]; folder != "."; folders = append(folders, folder) {
		folder = path.Dir(folder)
	}
	for _, folder := range s.subfoldersWithRecords() {
		if !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
	}
	// Teammates' records and those of the first release are only in working trees.
	for _, tree := range s.Project.Trees() {
		top, err := s.open(tree)
		for _, folder := range folders {
			if err == nil && filepath.Join(tree, folder) != s.Workspace.Dir() {
				all = append(all, Folder{top, path.Join(folder, record.Dir)})
			}
		}
	}
	return all
}

// subfolders holds a trackedFolders for each working tree, so that a search need not start git.
var subfolders sync.Map

type trackedFolders struct {
	// index is the size and time of git's index when they were listed.
	index   string
	folders []string
}

// subfoldersWithRecords lists the subfolders of the working tree in which sessions were closed and committed.
func (s Store) subfoldersWithRecords() []string {
	top, err := s.open(s.Project.Top)
	info, noIndex := os.Stat(filepath.Join(s.Project.OwnGitDir(), "index"))
	if err != nil || noIndex != nil {
		return nil
	}
	now := trackedFolders{index: fmt.Sprint(info.Size(), info.ModTime().UnixNano())}
	if known, ok := subfolders.Load(top.Dir()); ok && known.(trackedFolders).index == now.index {
		return known.(trackedFolders).folders
	}
	if mayNameSubfolders(s.Project.OwnGitDir()) {
		now.folders = listSubfolders(top)
	}
	subfolders.Store(top.Dir(), now)
	return now.folders
}

// mayNameSubfolders spares most closes a run of git. Up to version 3, an index that is not split has each path in full.
func mayNameSubfolders(gitDir string) bool {
	index, err := os.ReadFile(filepath.Join(gitDir, "index"))
	files, _ := os.ReadDir(gitDir)
	split := slices.ContainsFunc(files, func(file os.DirEntry) bool { return strings.HasPrefix(file.Name(), "sharedindex.") })
	return err != nil || split || len(index) < 8 || index[7] > 3 || bytes.Contains(index, []byte("/"+record.Dir+"/"))
}

func listSubfolders(top *safefile.Root) (folders []string) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	// go-git cannot read a split index, nor that of a SHA-256 repository.
	git := exec.CommandContext(ctx, "git", "-c", "core.fsmonitor=", "ls-files", "-z", "--", "*/"+record.Dir+"/2*.md")
	git.Dir, git.Env = top.Dir(), slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "GIT_") && !strings.HasPrefix(variable, "GIT_CONFIG")
	})
	listed, _ := git.Output() // without git, nothing has been pulled
	newest := map[string]string{}
	for file := range strings.SplitSeq(string(listed), "\x00") {
		if folder, found := strings.CutSuffix(path.Dir(file), "/"+record.Dir); found {
			newest[folder] = file
		}
	}
	for folder, file := range newest {
		// A record names its folder. One that lies elsewhere is a copy of another project's, such as a test's fixture.
		if r, err := record.Load(top, file); err == nil && r.Folder == folder {
			folders = append(folders, folder)
		}
	}
	slices.Sort(folders)
	return folders
}
