package process

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

func TestSweepTakesOnlyWhatAKilledStartLeft(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it needs Unix sockets")
	}
	ended := exec.Command(os.Args[0], "-test.run", "^$")
	if err := ended.Run(); err != nil {
		t.Fatal(err)
	}
	dead := ended.Process.Pid
	folder := func(path string) error { return os.MkdirAll(path, 0o700) }
	file := func(text string) func(string) error {
		return func(path string) error { return os.WriteFile(path, []byte(text), 0o600) }
	}
	socket := func(path string) error {
		listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: path})
		if err != nil {
			return err
		}
		listener.SetUnlinkOnClose(false)
		return listener.Close()
	}
	cases := []struct {
		name   string
		host   int
		entry  string
		create func(path string) error
		stays  bool
	}{
		{"nothing yet", dead, "", folder, false},
		{"go-plugin's folder", dead, "plugin-dir123", folder, false},
		{"the file that reserves the socket's name", dead, "plugin123", file(""), false},
		{"a socket of any name", dead, "grpc.sock", socket, false},
		{"a living host's socket", os.Getpid(), "plugin123", socket, true},
		{"a file with text", dead, "plugin123", file("mine"), true},
		{"an empty file of another name", dead, "notes.md", file(""), true},
		{"a folder with content", dead, "plugin-dir123/mine", folder, true},
	}
	// The path of t.TempDir may be too long for a socket.
	parent, err := os.MkdirTemp("/tmp", "sweep")
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(parent)
	t.Setenv("TMPDIR", parent)
	for i, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			dir := filepath.Join(parent, fmt.Sprintf(socketFolder, c.host, fmt.Sprint(i)))
			entry := filepath.Join(dir, c.entry)
			if err := folder(dir); err != nil {
				t.Fatal(err)
			}
			if err := c.create(entry); err != nil {
				t.Fatal(err)
			}
			Sweep()
			if _, err := os.Lstat(entry); c.stays && err != nil {
				t.Errorf("it was removed: %v", err)
			}
			if _, err := os.Lstat(dir); !c.stays && err == nil {
				t.Error("its folder is left")
			}
		})
	}
}
