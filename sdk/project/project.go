// Package project says which project a workspace belongs to, and keeps that
// project's folder in the home.
//
// A project is a repository with all its branches, worktrees and subfolders, or
// else a folder. It is known by the path of its main folder. A new path takes
// over a project whose path is gone and whose marks match, so two folders that
// both exist are always two projects.
package project

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/carryover/carryover/sdk/safefile"
)

const (
	format   = 1
	fileName = "project.json"
	// aliasName holds the folder name that a moved project's path would give it, in case its file is damaged.
	aliasName = "alias"
)

// Project is what a workspace is part of.
type Project struct {
	Place
	// Folder is its own in the home. It is nil when it cannot be used, and Problem then says why.
	Folder  *safefile.Root
	Problem error
	// Former are the paths that it had before it was renamed or moved.
	Former []Former
}

// Former is a path that a project had. What happened there after Until is another's.
type Former struct {
	Path  string    `json:"path"`
	Until time.Time `json:"until"`
}

// entry is a project's file.
type entry struct {
	Format int `json:"format"`
	// Path is empty once another project has taken it.
	Path   string   `json:"path"`
	Former []Former `json:"former,omitempty"`
	marks

	name     string
	modified time.Time
}

// Opener opens a folder by its absolute path.
type Opener func(dir string) (*safefile.Root, error)

// Find returns the project of a workspace, given with its links resolved. It
// notes a project that is new or has moved, and writes nothing but in the home.
func Find(ctx context.Context, open Opener, home, workspace string) Project {
	return find(ctx, open, home, workspace, Place.register)
}

// Peek is Find that notes nothing, as for a dry run.
func Peek(ctx context.Context, open Opener, home, workspace string) Project {
	return find(ctx, open, home, workspace, func(p Place, ctx context.Context, all *safefile.Root) (entry, error) {
		e, _, err := p.identify(ctx, all)
		return e, err
	})
}

func find(ctx context.Context, open Opener, home, workspace string, lookUp func(Place, context.Context, *safefile.Root) (entry, error)) Project {
	p := Project{Place: Locate(workspace)}
	all, err := open(filepath.Join(home, "projects"))
	var found entry
	if err == nil {
		all = all.Private()
		found, err = lookUp(p.Place, ctx, all)
	}
	if p.Former = found.Former; found.name != "" {
		// A folder whose file could not be written may still be read.
		var unusable error
		p.Folder, unusable = all.Sub(found.name)
		err = errors.Join(err, unusable)
	}
	if err != nil {
		p.Problem = fmt.Errorf("the project's folder in %s cannot be used: %w", filepath.Join(home, "projects"), err)
	}
	return p
}

func (p Place) register(ctx context.Context, all *safefile.Root) (entry, error) {
	// Mostly the project is known, under the name that its path gives it.
	if e, err := readEntry(all, p.folderName()); err == nil && e.Path == p.Main && e.Birth != "" && e.Birth == p.birth() {
		return e, nil
	}
	if e, settled, err := p.identify(ctx, all); settled || err != nil {
		return e, err
	}
	unlock, err := all.Lock(ctx, "projects")
	if err != nil {
		return entry{}, err
	}
	defer unlock()
	e, settled, err := p.identify(ctx, all)
	if settled || err != nil {
		return e, err
	}
	for _, other := range readEntries(all) {
		if other.Path == p.Main && other.name != e.name {
			other.leave()
			if err := other.save(ctx, all); err != nil {
				return entry{}, err
			}
		}
	}
	if e.Path != p.Main {
		e.leave()
	}
	e.Former = slices.DeleteFunc(e.Former, func(f Former) bool { return f.Path == p.Main })
	e.Format, e.Path, e.marks = format, p.Main, p.readMarks(ctx, e.marks)
	if err = e.save(ctx, all); err == nil && (e.name != p.folderName() || len(e.Former) > 0) {
		err = all.Write(ctx, e.name+"/"+aliasName, []byte(p.folderName()))
	}
	return e, err
}

// identify returns the entry that is this place's, or a new one. settled says that it needs no change.
func (p Place) identify(ctx context.Context, all *safefile.Root) (e entry, settled bool, err error) {
	entries, birth := readEntries(all), p.birth()
	for _, e := range entries {
		switch {
		case e.Path != p.Main:
		case e.Format > format:
			return entry{}, false, fmt.Errorf("%s has format %d; upgrade Carryover", e.name, e.Format)
		case e.Birth == birth && birth != "":
			return e, true, nil
		case p.mayStillBe(ctx, e.marks):
			return e, e.Birth == birth, nil
		}
	}
	// The folder itself is surer than its history, which a template shares with all that were made from it.
	moved := slices.IndexFunc(entries, func(e entry) bool { return e.Format == format && birth != "" && e.Birth == birth && e.hasLeft() })
	if moved < 0 && p.gitDir != "" {
		moved = slices.IndexFunc(entries, func(e entry) bool { return e.Format == format && e.isGone() && p.continues(ctx, e.marks) })
	}
	if moved >= 0 {
		return entries[moved], false, nil
	}
	// A folder whose file is missing or damaged is taken up again, with its records.
	isTaken := func(name string) bool {
		return slices.ContainsFunc(entries, func(e entry) bool { return e.name == name })
	}
	folders, _ := all.ReadDir(".") // the write that follows reports the fault
	for _, folder := range folders {
		if isTaken(folder.Name()) {
			continue
		}
		if alias, _ := all.ReadFile(folder.Name() + "/" + aliasName); string(alias) == p.folderName() {
			return entry{name: folder.Name()}, false, nil
		}
	}
	name := p.folderName()
	for n := 2; isTaken(name); n++ {
		name = fmt.Sprintf("%s-%d", p.folderName(), n)
	}
	return entry{name: name}, false, nil
}

// IsNewcomer reports whether it has moved to its path, or has taken that over from another project.
func (p Project) IsNewcomer() bool {
	return p.Folder != nil && filepath.Base(p.Folder.Dir()) != p.folderName()
}

// Note brings the project's marks up to date, after a close.
func (p Project) Note(ctx context.Context, head, remote string) error {
	if p.Folder == nil || p.gitDir == "" {
		return nil
	}
	_, err := p.Folder.Update(ctx, fileName, func(old []byte) ([]byte, error) {
		var e entry
		if err := e.decode(old); err != nil {
			return nil, err
		}
		if e.Head, e.Remote = cmp.Or(head, e.Head), plainAddress(remote); e.FirstCommit == "" {
			e.FirstCommit = p.firstCommit(ctx)
		}
		return e.encode(), nil
	})
	return err
}

func (p Place) folderName() string {
	const longest = 40
	name := []rune(strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return '-'
	}, filepath.Base(p.Main)))
	sum := sha256.Sum256([]byte(p.Main))
	return fmt.Sprintf("%s-%x", strings.TrimLeft(string(name[:min(len(name), longest)]), "-"), sum[:4])
}

func readEntry(all *safefile.Root, name string) (entry, error) {
	e := entry{name: name}
	data, err := all.ReadFile(name + "/" + fileName)
	if err == nil {
		err = e.decode(data)
	}
	if err == nil && e.Format != format {
		err = errors.New("its format is unknown")
	}
	return e, err
}

// readEntries returns the projects, the one that was last used first.
func readEntries(all *safefile.Root) (entries []entry) {
	folders, _ := all.ReadDir(".") // the write that follows reports the fault
	for _, folder := range folders {
		if e, _ := readEntry(all, folder.Name()); e.Format >= format {
			if info, err := folder.Info(); err == nil {
				e.modified = info.ModTime()
			}
			entries = append(entries, e)
		}
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return b.modified.Compare(a.modified) })
	return entries
}

func (e entry) isGone() bool {
	_, err := os.Lstat(e.Path)
	return e.Path == "" || errors.Is(err, fs.ErrNotExist)
}

// hasLeft also holds when something else now stands at the entry's path.
func (e entry) hasLeft() bool { return e.isGone() || Locate(e.Path).birth() != e.Birth }

func (e *entry) leave() {
	if e.Path != "" {
		e.Former, e.Path = append(e.Former, Former{e.Path, time.Now()}), ""
	}
}

func (e *entry) decode(data []byte) error {
	return json.Unmarshal([]byte(safefile.Decode(data).Body), e)
}

func (e entry) encode() []byte {
	data, _ := json.MarshalIndent(e, "", "  ") // strings and times always encode
	return append(data, '\n')
}

func (e entry) save(ctx context.Context, all *safefile.Root) error {
	return all.Write(ctx, e.name+"/"+fileName, e.encode())
}
