package e2e

import (
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/carryover/carryover/host/e2e/rig"
)

// mayMount reports whether this is the copy of the test that has a mount
// namespace of its own. If not, it runs that copy.
func mayMount(t *testing.T) bool {
	const marker = "CARRYOVER_TEST_MAY_MOUNT"
	if os.Getenv(marker) != "" {
		return true
	}
	copied := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$", "-test.v")
	copied.Env = append(os.Environ(), marker+"=1", "CARRYOVER_TEST_BIN="+rig.New(t).Bin)
	copied.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	output, err := copied.CombinedOutput()
	if _, failed := errors.AsType[*exec.ExitError](err); failed {
		t.Errorf("%s", output)
	} else if err != nil || strings.Contains(string(output), "--- SKIP") {
		t.Skipf("this system gives a test no disk of its own: %v\n%s", err, output)
	}
	return false
}

// smallDisk mounts 4 MiB on a folder.
func smallDisk(t *testing.T, dir string) {
	if err := errors.Join(os.MkdirAll(dir, 0o700), syscall.Mount("tmpfs", dir, "tmpfs", 0, "size=4m")); err != nil {
		t.Skip(err)
	}
	t.Cleanup(func() { _ = syscall.Unmount(dir, syscall.MNT_DETACH) }) // it ends with the namespace anyway
}

func fill(w *rig.World, dir string) (undo func()) {
	filler := filepath.Join(dir, "filler")
	if err := os.WriteFile(filler, make([]byte, 8<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
		w.Must(errors.Join(errors.New("the disk is not full"), err))
	}
	return func() { w.Must(os.Remove(filler)) }
}

func freeze(w *rig.World, dir string) (undo func()) {
	w.Must(syscall.Mount("", dir, "", syscall.MS_REMOUNT|syscall.MS_RDONLY, ""))
	return func() { w.Must(syscall.Mount("", dir, "", syscall.MS_REMOUNT, "")) }
}

func TestSoakOnADiskThatTakesNoWrite(t *testing.T) {
	if !mayMount(t) {
		return
	}
	for name, c := range map[string]struct {
		inHome bool
		spoil  func(w *rig.World, dir string) (undo func())
		advice string
	}{
		"full workspace":      {false, fill, "free some space"},
		"read-only workspace": {false, freeze, "writable"},
		"full home":           {true, fill, "free some space"},
		"read-only home":      {true, freeze, "writable"},
	} {
		t.Run(name, func(t *testing.T) {
			w := rig.New(t)
			disk := w.Workspace
			if c.inHome {
				disk = w.Home
			}
			smallDisk(t, disk)
			w.Git("init", "-q")
			w.Write("notes/plan.md", "Ship on Monday.\n")
			w.OK("end", "Wrote the plan")
			w.Write("CLAUDE.md", "- Keep amounts in whole cents.\n\n"+w.Read("CLAUDE.md"))
			undo := c.spoil(w, disk)
			before := w.Files(w.Workspace)

			server := w.Serve()
			writes := map[string]rig.Args{
				"end_session":            {"conversationSummary": "Added a rule"},
				"update_session_summary": {"summary": "Half way"},
				"sync_context_files":     nil,
				"create_note":            {"title": "new", "content": "Text"},
				"update_note":            {"title": "plan", "content": "Ship on Friday.\n"},
				"edit_note":              {"title": "plan", "operation": "append", "content": "Tell support."},
				"export_summary":         {"summary": "Text"},
			}
			for tool, arguments := range writes {
				rig.Contains(t, server.Fail(tool, arguments), c.advice)
			}
			rig.Contains(t, server.OK("read_note", rig.Args{"title": "plan"}), "Ship on Monday.")
			rig.Contains(t, server.OK("resume_session", nil), "Wrote the plan")
			if after := w.Files(w.Workspace); !maps.Equal(before, after) {
				t.Errorf("the workspace changed: %d files, and were %d", len(after), len(before))
			}

			undo()
			for tool, arguments := range writes {
				server.OK(tool, arguments)
			}
			w.Git("fsck", "--strict")
		})
	}
}

func TestSearchWorksOnAHomeThatTakesNoWrite(t *testing.T) {
	if !mayMount(t) {
		return
	}
	for name, spoil := range map[string]func(*rig.World, string) func(){"full": fill, "read-only": freeze} {
		t.Run(name, func(t *testing.T) {
			w := rig.New(t)
			smallDisk(t, w.Home)
			old := newChat(w, "old", longAgo).ask("Feed the pelican").reply("Fed.")
			w.OK("search", "pelican")
			undo := spoil(w, w.Home)
			old.ask("Feed the heron").reply("Fed.")
			w.Write("notes/Birds.md", "The pelican eats at noon.\n")

			server := w.Serve()
			found := rig.Call[turnHits](server, "search_memory", rig.Args{"query": "pelican"})
			if len(found.Hits) != 2 {
				t.Errorf("the search gave %+v", found)
			}
			rig.Contains(t, strings.Join(found.Warnings, "\n"), "Not kept: ", map[string]string{"full": "free some space", "read-only": "writable"}[name])
			expectSessions(t, server, nil, "Feed the pelican")

			undo()
			if found := rig.Call[turnHits](server, "search_memory", rig.Args{"query": "heron"}); len(found.Hits) != 1 || found.Warnings != nil {
				t.Errorf("with room again, the search gave %+v", found)
			}
		})
	}
}
