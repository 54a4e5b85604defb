package process

import (
	"errors"
	"fmt"
	"net"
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

// makeSocketFolder names the folder as it creates it, so that Sweep can tell
// whose it is whenever its host is killed.
func makeSocketFolder() (string, error) {
	dir, err := os.MkdirTemp(socketParent(), fmt.Sprintf(socketFolder, os.Getpid(), "*"))
	if err != nil {
		return "", fmt.Errorf("its socket needs a temporary folder (%w); free some space, or set TMPDIR to a writable folder", err)
	}
	return dir, nil
}

// ErrSandbox means that no plugin can start, through no fault of its own.
var ErrSandbox = errors.New("a sandbox such as Codex's refuses the local socket over which Carryover reaches its plugins; " +
	"call Carryover's MCP tools, which run outside the sandbox, or have the command run outside it")

// refusedBySandbox tries a socket only in a command of Codex's, as a try costs time.
func refusedBySandbox() error {
	if os.Getenv("CODEX_SANDBOX_NETWORK_DISABLED") == "" && os.Getenv("CODEX_SANDBOX") == "" {
		return nil
	}
	dir, err := makeSocketFolder()
	if err == nil {
		defer os.RemoveAll(dir)
		var socket net.Listener
		if socket, err = net.Listen("unix", filepath.Join(dir, "plugin")); err == nil {
			return socket.Close()
		}
	}
	if errors.Is(err, os.ErrPermission) || errors.Is(err, syscall.EROFS) {
		return ErrSandbox
	}
	return nil // the start itself reports any other fault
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
		if _, err := fmt.Sscanf(name, socketFolder, &host, &random); err == nil && strings.Trim(random, "0123456789") == "" && Gone(host) {
			removeSocketFolder(filepath.Join(parent.Name(), name))
		}
	}
}

// removeSocketFolder takes only what a start makes, as the name may be a coincidence.
func removeSocketFolder(dir string) {
	if info, err := os.Lstat(dir); err != nil || !info.IsDir() {
		return
	}
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		if file.Type() == os.ModeSocket || isPlaceholder(file) {
			_ = os.Remove(filepath.Join(dir, file.Name()))
		}
	}
	_ = os.Remove(dir)
}

// isPlaceholder knows go-plugin's own folder, which os.Remove takes only when
// empty, and the empty file with which it reserves a socket's name.
func isPlaceholder(file os.DirEntry) bool {
	info, err := file.Info()
	return err == nil && strings.HasPrefix(file.Name(), "plugin") && (info.IsDir() || info.Mode().IsRegular() && info.Size() == 0)
}

// Gone reports whether the process with this id has ended.
func Gone(pid int) bool {
	process, err := os.FindProcess(pid)
	if err != nil {
		return true
	}
	defer func() { _ = process.Release() }()
	return errors.Is(process.Signal(syscall.Signal(0)), os.ErrProcessDone)
}
