package safefile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"syscall"
)

// TempName is the file that stands beside a target during a write. A killed
// process may leave it until the next write in that folder, or Sweep.
const TempName = ".carryover.tmp"

// replace puts data in place of a file, unless allow, which sees the file as it
// is just before (nil if missing), objects.
func (r *Root) replace(ctx context.Context, resolved string, data []byte, allow func(current fs.FileInfo) error) error {
	folder := path.Dir(resolved)
	err := r.inFolder(ctx, folder, func(root *os.Root) error {
		old, _ := root.Lstat(resolved) // other faults show when writing
		if err := errors.Join(allow(old), checkWritable(old)); err != nil {
			return err
		}
		temp := path.Join(folder, TempName)
		// A leftover goes while the old pending file still names it. If it stays, creating it fails.
		_ = root.Remove(temp)
		pending := r.lockPath("folder", r.Path(folder)) + pendingSuffix
		defer os.Remove(pending)
		if err := os.WriteFile(pending, []byte(r.Path(temp)), 0o600); err != nil {
			return err
		}
		defer root.Remove(temp)
		if err := r.writeTemp(root, temp, data, old); err != nil {
			return err
		}
		current, _ := root.Lstat(resolved)
		if err := allow(current); err != nil {
			return err
		}
		if current != nil && linkCount(current) > 1 {
			return overwrite(root, resolved, data)
		}
		if err := root.Rename(temp, resolved); err != nil {
			return err
		}
		return syncFolder(root, folder)
	})
	if err != nil {
		return fmt.Errorf("write %s: %w", r.Path(resolved), withAdvice(err))
	}
	return nil
}

// inFolder creates a folder and runs work under its lock, which guards the
// folder's one temporary name. No other lock is taken while this one is held.
func (r *Root) inFolder(ctx context.Context, folder string, work func(*os.Root) error) error {
	unlock, err := r.lock(ctx, "folder", r.Path(folder))
	if err != nil {
		return err
	}
	defer unlock()
	if err := os.MkdirAll(r.dir, 0o777&^r.denied); err != nil {
		return err
	}
	root, err := os.OpenRoot(r.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.MkdirAll(folder, 0o777&^r.denied); err != nil {
		return err
	}
	return work(root)
}

// checkWritable refuses what a rename would replace without asking.
func checkWritable(old fs.FileInfo) error {
	switch {
	case old == nil:
		return nil
	case !old.Mode().IsRegular():
		return errors.New("it is not a regular file")
	case old.Mode().Perm()&0o222 == 0:
		return fmt.Errorf("it is read-only: %w", fs.ErrPermission)
	}
	return nil
}

func (r *Root) writeTemp(root *os.Root, temp string, data []byte, old fs.FileInfo) error {
	mode := 0o666 &^ r.denied
	if old != nil {
		mode = old.Mode().Perm()
	}
	file, err := root.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	if old != nil {
		keepOwner(file, old)
		_ = file.Chmod(mode) // undoes the umask; a disk without modes refuses
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Sync(), file.Close())
}

// overwrite writes in place, as a rename would part a file from its other hard
// links. The temporary copy has shown that the data fits, and makes room.
func overwrite(root *os.Root, name string, data []byte) error {
	file, err := root.OpenFile(name, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_ = root.Remove(path.Join(path.Dir(name), TempName))
	if _, err = file.Write(data); err == nil {
		err = file.Truncate(int64(len(data)))
	}
	return errors.Join(err, file.Sync(), file.Close())
}

func withAdvice(err error) error {
	switch {
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		return fmt.Errorf("%w; the file is unchanged: free some space and try again", err)
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS):
		return fmt.Errorf("%w; the file is unchanged: make it and its folder writable, close any program that holds it, and try again", err)
	}
	return err
}
