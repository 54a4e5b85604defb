// Package paths answers small questions about files. A path that cannot be examined counts as missing.
package paths

import (
	"os"
	"path/filepath"
	"time"
)

// Exists follows a link.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Same reports whether two paths lead to one file.
func Same(a, b string) bool {
	first, _ := os.Stat(a)
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}

// Within reports whether path is dir or lies in it. Nothing lies in "".
func Within(path, dir string) bool {
	relative, err := filepath.Rel(dir, path)
	return dir != "" && err == nil && filepath.IsLocal(relative)
}

// Resolved follows the links in a path, as far as it exists.
func Resolved(path string) string {
	if path == "" || path == filepath.Dir(path) {
		return path
	}
	if real, err := filepath.EvalSymlinks(path); err == nil {
		return real
	}
	return filepath.Join(Resolved(filepath.Dir(path)), filepath.Base(path))
}

// Upward lists an absolute path and the folders above it.
func Upward(path string) []string {
	all := []string{path}
	for ; filepath.Dir(path) != path; path = filepath.Dir(path) {
		all = append(all, filepath.Dir(path))
	}
	return all
}

// Names lists a folder without sorting or examining its files, as it may be /usr/bin.
func Names(dir string) []string {
	folder, err := os.Open(dir)
	if err != nil {
		return nil
	}
	defer folder.Close()
	names, _ := folder.Readdirnames(-1) // what could be read is used
	return names
}

// RemoveOlder removes what it can of the files in dir whose time is at least age away from now.
func RemoveOlder(dir string, age time.Duration, now time.Time) {
	for _, name := range Names(dir) {
		path := filepath.Join(dir, name)
		if info, err := os.Lstat(path); err == nil && now.Sub(info.ModTime()).Abs() >= age {
			_ = os.Remove(path)
		}
	}
}
