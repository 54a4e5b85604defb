package pages

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/carryover/carryover/plugins/internal/history"
	"github.com/carryover/carryover/sdk/project"
	"github.com/carryover/carryover/sdk/safefile"
)

const ignoreFile = ".gitignore"

var listPages = []string{overviewPage, timelinePage, filesPage}

// ignoreRules name only what is written here, so that git still sees the user's files beside it.
const ignoreRules = "# Carryover's pages hold conversations, which stay out of git.\n" +
	"/" + ignoreFile + "\n/" + safefile.TempName + "\n/" + overviewPage + "\n/" + timelinePage + "\n/" + filesPage + "\n/" + sessionsDir + "/\n"

// folder is a place for one project's pages. It may hold other files, which it never changes.
type folder struct {
	root *safefile.Root
	// mark is the start of each of those pages.
	mark string
}

func folderOf(p project.Project, root *safefile.Root) folder {
	owner := history.ID("", filepath.Base(p.Folder.Dir()))
	return folder{root.Private(), "<!doctype html>\n<!-- Written by `carryover browse` for project " + owner + ". -->\n"}
}

var errForeign = errors.New("is not one of this project's pages, and is left as it is; move it away, or give --out another folder")

// inspect fails with fs.ErrNotExist if a name is free, and with errForeign unless it is that of a page which has the text after its mark.
func (f folder) inspect(name, text string) error {
	if resolved, err := f.root.Resolve(name); err != nil || resolved != name {
		return fmt.Errorf("%s %w", f.root.Path(name), errForeign) // a link
	}
	file, err := f.root.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	if start, err := io.ReadAll(io.LimitReader(file, int64(len(f.mark+text)))); err != nil || string(start) == f.mark+text {
		return err
	}
	return fmt.Errorf("%s %w", f.root.Path(name), errForeign)
}

// check says why the folder cannot take pages, if it cannot.
func (f folder) check() error {
	if info, err := f.root.Stat("."); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil || !info.IsDir() {
		return fmt.Errorf("%s is not a folder that can be used; give --out another", f.root.Dir())
	}
	if info, err := os.Lstat(f.root.Path(sessionsDir)); err == nil && !info.IsDir() {
		return fmt.Errorf("%s %w", f.root.Path(sessionsDir), errForeign)
	}
	for _, name := range listPages {
		if err := f.inspect(name, ""); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	// Git reads no rules through a link.
	rules, err := f.root.ReadFile(ignoreFile)
	if resolved, _ := f.root.Resolve(ignoreFile); resolved != ignoreFile || !errors.Is(err, fs.ErrNotExist) && string(rules) != ignoreRules {
		return fmt.Errorf("%s has a %s of its own, and the pages need theirs to stay out of git; give --out a new folder, such as %s",
			f.root.Dir(), ignoreFile, f.root.Path("pages"))
	}
	return nil
}

// checkUntracked is needed as no rule holds back a file that git has already.
func (f folder) checkUntracked(ctx context.Context) error {
	// The folder may have been deleted, with its files still in the index.
	dir, below := f.root.Dir(), ""
	for ; !isDir(dir) && filepath.Dir(dir) != dir; dir = filepath.Dir(dir) {
		below = filepath.Base(dir) + "/" + below
	}
	args := []string{"-C", dir, "-c", "core.fsmonitor=false", "--literal-pathspecs", "ls-files", "-z", "--"}
	for _, name := range append([]string{sessionsDir, ignoreFile}, listPages...) {
		args = append(args, below+name)
	}
	tracked, _ := exec.CommandContext(ctx, "git", args...).Output() // it fails where there is no repository
	if first, _, _ := strings.Cut(string(tracked), "\x00"); first != "" {
		return fmt.Errorf("git tracks %s, so conversations would be committed; give --out another folder", filepath.Join(dir, first))
	}
	return nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// prepare readies the folder for pages, or fails and has changed nothing.
func (f folder) prepare(ctx context.Context) error {
	if err := cmp.Or(f.check(), f.checkUntracked(ctx)); err != nil {
		return err
	}
	if err := f.root.Create(ctx, ignoreFile, []byte(ignoreRules)); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

func (f folder) write(ctx context.Context, name string, page []byte) error {
	if err := f.inspect(name, ""); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return f.root.Write(ctx, name, append([]byte(f.mark), page...))
}

// pages lists those that are there, with what a killed write left. A copy under another name is the user's.
func (f folder) pages() (names []string, err error) {
	for _, dir := range []string{".", sessionsDir} {
		if resolved, _ := f.root.Resolve(dir); resolved != dir || !isDir(f.root.Path(dir)) {
			continue
		}
		files, unread := f.root.ReadDir(dir)
		err = errors.Join(err, unread)
		for _, file := range files {
			name := path.Join(dir, file.Name())
			named := slices.Contains(listPages, name) || name == pageOf(strings.TrimSuffix(file.Name(), ".html")) || file.Name() == safefile.TempName
			if !named || !file.Type().IsRegular() {
				continue
			}
			if fault := f.inspect(name, ""); fault == nil {
				names = append(names, name)
			} else if !errors.Is(fault, errForeign) && !errors.Is(fault, fs.ErrNotExist) {
				err = errors.Join(err, fault)
			}
		}
	}
	return names, err
}

func (f folder) remove(ctx context.Context, names []string) (err error) {
	for _, name := range names {
		if fault := f.root.Remove(ctx, name); fault != nil && !errors.Is(fault, fs.ErrNotExist) {
			err = cmp.Or(err, fmt.Errorf("remove %s: %w", f.root.Path(name), fault))
		}
	}
	return err
}
