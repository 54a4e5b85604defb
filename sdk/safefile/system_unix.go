//go:build unix

package safefile

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

func linkCount(info fs.FileInfo) int { return int(info.Sys().(*syscall.Stat_t).Nlink) }

// keepOwner matters when root edits a user's file. Others may be refused.
func keepOwner(file *os.File, old fs.FileInfo) {
	stat := old.Sys().(*syscall.Stat_t)
	_ = file.Chown(int(stat.Uid), int(stat.Gid))
}

func syncFolder(root *os.Root, name string) error {
	folder, err := root.Open(name)
	if err != nil {
		return err
	}
	defer folder.Close()
	// Some network disks cannot sync a folder.
	if err := folder.Sync(); err != nil && !errors.Is(err, syscall.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil
}
