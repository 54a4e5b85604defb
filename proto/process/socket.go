package process

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
)

// socketFolder names a plugin's socket folder, by its host's process id and a random part.
const socketFolder = "carryover-%d.%s"

// socketParent avoids a temporary folder that is missing, or so long that a
// socket's path would pass the 104 bytes that macOS allows.
func socketParent() string {
	dir := os.TempDir()
	if _, err := os.Stat(dir); runtime.GOOS != "windows" && (err != nil || len(dir) > 55) {
		return "/tmp"
	}
	return dir
}

// claim renames go-plugin's socket folder, so that Sweep can tell whose it is.
func claim(dir string) (string, error) {
	random := strings.TrimPrefix(filepath.Base(dir), "plugin-dir")
	claimed := filepath.Join(filepath.Dir(dir), fmt.Sprintf(socketFolder, os.Getpid(), random))
	if err := os.Rename(dir, claimed); err != nil {
		return dir, err
	}
	return claimed, nil
}

// Sweep removes the socket folders of hosts that were killed while they started a plugin.
func Sweep() {
	parent, err := os.Open(socketParent())
	if err != nil {
		return
	}
	defer parent.Close()
	names, _ := parent.Readdirnames(-1) // what could be read is used
	for _, name := range names {
		var host int
		var random string
		if !strings.HasPrefix(name, "carryover-") {
			continue
		}
		if _, err := fmt.Sscanf(name, socketFolder, &host, &random); err == nil && strings.Trim(random, "0123456789") == "" && gone(host) {
			removeSockets(filepath.Join(parent.Name(), name))
		}
	}
}

// removeSockets takes no other file, as the name may be a coincidence.
func removeSockets(dir string) {
	if info, err := os.Lstat(dir); err != nil || !info.IsDir() {
		return
	}
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		if file.Type() == os.ModeSocket {
			_ = os.Remove(filepath.Join(dir, file.Name()))
		}
	}
	_ = os.Remove(dir)
}

func gone(pid int) bool {
	process, err := os.FindProcess(pid)
	if err != nil {
		return true
	}
	defer func() { _ = process.Release() }()
	return errors.Is(process.Signal(syscall.Signal(0)), os.ErrProcessDone)
}
