package safefile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
)

// errChanged means that a program that takes no lock, such as an editor,
// saved the file while it was being updated.
var errChanged = errors.New("another program keeps changing it; try again")

// Create writes a new file and the folders above it. It fails with
// fs.ErrExist if the name is taken.
func (r *Root) Create(ctx context.Context, name string, data []byte) error {
	return r.locked(ctx, name, func(resolved string) error {
		return r.replace(ctx, resolved, data, func(current fs.FileInfo) error {
			if current != nil {
				return fs.ErrExist
			}
			return nil
		})
	})
}

// Write creates a file or replaces its content, whatever that is.
func (r *Root) Write(ctx context.Context, name string, data []byte) error {
	return r.locked(ctx, name, func(resolved string) error {
		return r.replace(ctx, resolved, data, func(fs.FileInfo) error { return nil })
	})
}

// Update replaces a file's content with what change makes of it, and reports
// whether it wrote. For a missing file old is nil, and a nil result leaves it
// missing. An error from change is returned as it is. change runs under the
// file's lock, and runs again if an editor saved the file meanwhile.
func (r *Root) Update(ctx context.Context, name string, change func(old []byte) ([]byte, error)) (changed bool, err error) {
	err = r.locked(ctx, name, func(resolved string) (err error) {
		for range 3 {
			if changed, err = r.update(ctx, resolved, change); !errors.Is(err, errChanged) {
				break
			}
		}
		return err
	})
	return changed, err
}

func (r *Root) update(ctx context.Context, resolved string, change func([]byte) ([]byte, error)) (bool, error) {
	var old []byte
	before, err := r.Stat(resolved)
	if err == nil {
		old, err = r.ReadFile(resolved)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	data, err := change(old)
	if err != nil || bytes.Equal(old, data) && (old != nil || data == nil) {
		return false, err
	}
	err = r.replace(ctx, resolved, data, func(current fs.FileInfo) error {
		if (before == nil) != (current == nil) ||
			before != nil && (before.Size() != current.Size() || !before.ModTime().Equal(current.ModTime())) {
			return errChanged
		}
		return nil
	})
	return err == nil, err
}

// Edit is Update for text. It keeps the byte order mark, and refuses with
// ErrNotUTF8 a file that it could not write back. A missing file is empty, and
// stays missing if the result is empty. Pass inserted text through Text.Fit.
func (r *Root) Edit(ctx context.Context, name string, change func(old Text) (string, error)) (changed bool, err error) {
	return r.Update(ctx, name, func(old []byte) ([]byte, error) {
		text := Decode(old)
		if !text.UTF8 {
			return nil, fmt.Errorf("%s is %w", name, ErrNotUTF8)
		}
		body, err := change(text)
		if err != nil || body == text.Body {
			return old, err
		}
		return text.Encode(body), nil
	})
}

// Rename moves a file, or a link itself, creating the folders above newName.
// It fails with fs.ErrExist if another file has that name.
func (r *Root) Rename(ctx context.Context, oldName, newName string) error {
	from, err := r.resolveFolderOf(oldName)
	if err != nil {
		return err
	}
	to, err := r.resolveFolderOf(newName)
	if err != nil {
		return err
	}
	return r.locked(ctx, oldName, func(string) error {
		return r.inFolder(ctx, path.Dir(to), func(root *os.Root) error {
			source, err := root.Lstat(from)
			if err != nil {
				return err
			}
			// Where the disk ignores letter case, the new name may be this very file.
			if taken, err := root.Lstat(to); err == nil && (!os.SameFile(source, taken) || linkCount(source) > 1) {
				return fmt.Errorf("move to %s: %w", newName, fs.ErrExist)
			}
			if err := root.Rename(from, to); err != nil {
				return err
			}
			return errors.Join(syncFolder(root, path.Dir(to)), syncFolder(root, path.Dir(from)))
		})
	})
}

// Remove deletes a file, a link itself, or an empty folder.
func (r *Root) Remove(ctx context.Context, name string) error {
	entry, err := r.resolveFolderOf(name)
	if err != nil {
		return err
	}
	return r.locked(ctx, name, func(string) error {
		root, err := os.OpenRoot(r.dir)
		if err != nil {
			return err
		}
		defer root.Close()
		if err := root.Remove(entry); err != nil {
			return err
		}
		return syncFolder(root, path.Dir(entry))
	})
}

// resolveFolderOf checks name like Resolve, but leaves a link at its end in place.
func (r *Root) resolveFolderOf(name string) (string, error) {
	if _, err := r.Resolve(name); err != nil {
		return "", err
	}
	folder, err := r.Resolve(path.Dir(name))
	return path.Join(folder, path.Base(name)), err
}

func (r *Root) locked(ctx context.Context, name string, work func(resolved string) error) error {
	resolved, err := r.Resolve(name)
	if err != nil {
		return err
	}
	unlock, err := r.lock(ctx, "file", r.Path(resolved))
	if err != nil {
		return err
	}
	defer unlock()
	return work(resolved)
}
