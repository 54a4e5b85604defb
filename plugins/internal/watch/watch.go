// Package watch tells which Markdown files may have changed, without looking at
// each of them every time.
//
// It has no goroutine and no delay. On Linux it reads the kernel's queue when it
// is asked, so a write that has returned is always reported. Elsewhere it
// compares the stamp of every file and folder, each time that it is asked.
package watch

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// File is a Markdown file, a link with such a name, or a folder that could not be listed.
type File struct {
	Path string
	// Stamp differs after any change. It is empty when that cannot be promised.
	Stamp    string
	Size     int64
	Modified time.Time
	Link     bool
	Err      error
}

// Tree is a Markdown file or a folder of them, which need not exist. It is not
// safe for concurrent use.
type Tree struct {
	path string
	skip func(name string) bool
	// root is what path was at the last full walk; nil asks for another.
	root fs.FileInfo
	// queue is nil when stamps are compared instead. queueFailed makes that last.
	queue       *queue
	queueFailed bool
	stamps      map[string]string
	absent      bool
	// byFolder says that only the folders' stamps are looked at.
	byFolder bool
}

// New returns the tree at an absolute path that has no links in it. It leaves
// out each file or folder for which skip holds, given its path from the top with
// forward slashes.
func New(path string, skip func(name string) bool) *Tree { return &Tree{path: path, skip: skip} }

// NewArchive returns a tree whose files come and go, but are not rewritten in
// place. It takes none of the user's few inotify instances, and is listed again
// only when a folder's stamp changes.
func NewArchive(path string, skip func(name string) bool) *Tree {
	return &Tree{path: path, skip: skip, byFolder: true}
}

// Changed returns the files and folders to Walk: whatever may have changed since
// it was last walked, and at first the whole tree.
func (t *Tree) Changed() []string {
	root, err := os.Lstat(t.path)
	if err != nil && t.absent {
		return nil
	}
	if err == nil && t.root != nil && os.SameFile(root, t.root) {
		if t.queue == nil && t.stampsHold() {
			return nil
		}
		if t.queue != nil {
			if paths, complete := t.queue.drain(t.path); complete {
				return paths
			}
		}
	}
	t.Reset()
	t.root, t.absent, t.stamps = root, err != nil, map[string]string{}
	if err == nil && root.IsDir() && !t.byFolder && !t.queueFailed {
		t.queue = newQueue(t.path)
	}
	return []string{t.path}
}

func (t *Tree) stampsHold() bool {
	for path, stamp := range t.stamps {
		if info, err := os.Lstat(path); err != nil || stamp == "" || stampOf(info) != stamp {
			return false
		}
	}
	return true
}

// Reset releases what the tree holds, and makes Changed report all of it.
func (t *Tree) Reset() {
	if t.queue != nil {
		t.queue.close()
	}
	t.queue, t.root, t.absent = nil, nil, false
}

// poll gives up the kernel's queue. The next walk is a full one, which gathers the stamps.
func (t *Tree) poll() {
	if t.queue != nil {
		t.Reset()
		t.queueFailed = true
	}
}

// Walk visits the Markdown files at or under a path that Changed returned. It
// skips what is hidden, and follows no link.
func (t *Tree) Walk(path string, visit func(File)) {
	info, err := os.Lstat(path)
	if err == nil {
		t.walk(path, info, visit)
	} else if !gone(err) {
		visit(File{Path: path, Err: err})
	}
}

// Name is a path in the tree from its top, with forward slashes.
func (t *Tree) Name(path string) string {
	return filepath.ToSlash(strings.TrimLeft(path[len(t.path):], string(filepath.Separator)))
}

func (t *Tree) walk(path string, info fs.FileInfo, visit func(File)) {
	switch {
	case path != t.path && t.skip(t.Name(path)):
	case info.Mode()&fs.ModeSymlink != 0 && isMarkdown(path):
		visit(File{Path: path, Link: true})
	case info.IsDir():
		if err := t.walkFolder(path, info, visit); err != nil && !gone(err) {
			visit(File{Path: path, Err: err})
		}
	case info.Mode().IsRegular() && isMarkdown(path):
		stamp := stampOf(info)
		if hardLinked(info) {
			t.poll() // it may change without a sign in its folder
		}
		if t.queue == nil && (!t.byFolder || path == t.path) {
			t.stamps[path] = stamp
		}
		visit(File{Path: path, Stamp: stamp, Size: info.Size(), Modified: info.ModTime()})
	}
}

// walkFolder watches before it lists, so that no change falls between the two.
func (t *Tree) walkFolder(path string, info fs.FileInfo, visit func(File)) error {
	t.stamps[path] = stampOf(info)
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	defer folder.Close()
	if t.queue != nil && t.queue.add(path) != nil {
		t.poll() // most likely the user's limit of watches
	}
	for {
		infos, err := folder.Readdir(512)
		for _, info := range infos {
			if !hidden(info.Name()) {
				t.walk(filepath.Join(path, info.Name()), info, visit)
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func gone(err error) bool { return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) }

func hidden(name string) bool { return strings.HasPrefix(name, ".") }

func isMarkdown(name string) bool { return strings.EqualFold(filepath.Ext(name), ".md") }

// stampOf is empty for a file so fresh that a second write could get the same time.
func stampOf(info fs.FileInfo) string {
	changed, inode := identity(info)
	tick := 50 * time.Millisecond
	if changed.Nanosecond() == 0 {
		tick = 2 * time.Second // a disk that keeps whole seconds
	}
	if time.Since(changed).Abs() < tick {
		return ""
	}
	return fmt.Sprintf("%x %x %x %x", info.Size(), info.ModTime().UnixNano(), changed.UnixNano(), inode)
}
