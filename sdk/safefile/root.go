// Package safefile is the one way to read and change a user's files.
//
// A Root confines every name to one folder: no ".." and no link leads out of
// it or into a .git folder. A write is atomic and durable, is locked against
// other processes, and keeps the file's mode and links. Reading creates
// nothing, not even the root's folder.
package safefile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// ErrOutside means that a name, or a link on its way, leaves the root or enters .git.
var ErrOutside = errors.New("outside the allowed folder")

const maxLinks = 40

// Root is a folder, which need not exist yet. Names are relative to it, with
// forward slashes. It holds nothing open and is safe for concurrent use.
type Root struct {
	dir   string
	locks string
	// denied are the permissions that nothing new gets.
	denied fs.FileMode
}

// New returns the root at dir, which is trusted and may itself be a link.
// Processes exclude each other when they use the same lockDir.
func New(dir, lockDir string) (*Root, error) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		dir, err = realPath(dir, maxLinks)
	}
	if err != nil {
		return nil, fmt.Errorf("open folder: %w", err)
	}
	return &Root{dir: dir, locks: lockDir}, nil
}

// Dir is the root's absolute path, with links resolved.
func (r *Root) Dir() string { return r.dir }

// Path is the absolute path of name, for showing. It checks nothing.
func (r *Root) Path(name string) string { return filepath.Join(r.dir, filepath.FromSlash(name)) }

// Sub returns a root confined to a folder inside r.
func (r *Root) Sub(name string) (*Root, error) {
	resolved, err := r.Resolve(name)
	if err != nil {
		return nil, err
	}
	return &Root{dir: r.Path(resolved), locks: r.locks, denied: r.denied}, nil
}

// Private returns the same root, in which only the user can read new files and folders.
func (r *Root) Private() *Root { return &Root{dir: r.dir, locks: r.locks, denied: 0o077} }

// Resolve follows links and returns the name of the real file, which need not
// exist. The name may be absolute if it lies in the root.
func (r *Root) Resolve(name string) (string, error) {
	path := name
	if !filepath.IsAbs(path) {
		path = r.Path(name)
	}
	path, err := realPath(filepath.Clean(path), maxLinks)
	if err != nil {
		return "", fmt.Errorf("resolve %s: %w", name, err)
	}
	local, err := filepath.Rel(r.dir, path)
	if err != nil || !filepath.IsLocal(local) {
		return "", fmt.Errorf("%s leads %w %s", name, ErrOutside, r.dir)
	}
	local = filepath.ToSlash(local)
	for part := range strings.SplitSeq(local, "/") {
		// Windows ignores trailing dots and spaces, and has a short name for it.
		if part = strings.TrimRight(part, ". "); strings.EqualFold(part, ".git") || strings.EqualFold(part, "git~1") {
			return "", fmt.Errorf("%s leads into .git, which is %w", name, ErrOutside)
		}
	}
	return local, nil
}

// ResolveNamesake is Resolve for a name that the program chose, not the user. A
// link may move such a file or folder, but only to one of the same name, letter
// case and a leading dot aside. Otherwise a link that came with a cloned
// repository could turn a write on any of the user's files.
func (r *Root) ResolveNamesake(name string) (string, error) {
	resolved, err := r.Resolve(name)
	plain := func(name string) string { return strings.TrimPrefix(filepath.Base(name), ".") }
	if err == nil && !strings.EqualFold(plain(resolved), plain(name)) {
		return "", fmt.Errorf("%s links to %s, which has another name; remove the link", name, resolved)
	}
	return resolved, err
}

// realPath is filepath.EvalSymlinks for a path whose end may not exist.
func realPath(path string, linksLeft int) (string, error) {
	resolved, err := filepath.EvalSymlinks(path)
	if !errors.Is(err, fs.ErrNotExist) || filepath.Dir(path) == path {
		return resolved, err
	}
	parent, err := realPath(filepath.Dir(path), linksLeft)
	if err != nil {
		return "", err
	}
	path = filepath.Join(parent, filepath.Base(path))
	target, err := os.Readlink(path)
	if err != nil {
		return path, nil //nolint:nilerr // Not a dangling link, so simply a new name.
	}
	if linksLeft == 0 {
		return "", errors.New("too many links")
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(parent, target)
	}
	return realPath(target, linksLeft-1)
}

// within runs use on the resolved name under an os.Root, which holds the
// confinement even if a link is swapped in after Resolve.
func within[T any](r *Root, name string, use func(root *os.Root, resolved string) (T, error)) (T, error) {
	var none T
	resolved, err := r.Resolve(name)
	if err != nil {
		return none, err
	}
	root, err := os.OpenRoot(r.dir)
	if err != nil {
		return none, err
	}
	defer root.Close()
	return use(root, resolved)
}
