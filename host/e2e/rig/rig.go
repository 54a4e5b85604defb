// Package rig is for tests through the real programs:
//
//	w := rig.New(t)                    // a scratch home and an empty git repository
//	w.Write("main.go", "package main")
//	c := w.Serve()                     // the official MCP client on `carryover serve`
//	out := rig.Call[closed](c, "end_session", rig.Args{"conversationSummary": "Added main"})
//	w.OK("sync", "--check")            // a command that must succeed
//
// The programs are built once for each test run. CARRYOVER_TEST_BIN may name a
// folder that already holds them.
package rig

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/carryover/carryover/host/e2e/scratch"
)

// bin is set by Main.
var bin string

// RacedHost names the host that is built with the race detector, beside the plain one.
const RacedHost = "carryover-raced"

// raced says whether servers run under the race detector. Commands never do, as
// each makes one call. The plugins have the detector in their own tests.
var raced = os.Getenv("CARRYOVER_TEST_RACE") != ""

// Main builds the programs and runs the tests.
func Main(m *testing.M) int {
	if bin = os.Getenv("CARRYOVER_TEST_BIN"); bin != "" {
		return m.Run()
	}
	dir, err := os.MkdirTemp("", "carryover-bin-")
	if err == nil {
		defer os.RemoveAll(dir)
		bin, err = filepath.EvalSymlinks(dir)
	}
	if err == nil {
		err = scratch.Build(bin, scratch.Programs...)
	}
	if err == nil && raced {
		err = scratch.BuildWithRaceDetector(scratch.Executable(bin, RacedHost), scratch.Programs[0])
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return m.Run()
}

// World is a scratch.World whose methods fail the test. Change Env or
// Workspace to change what later commands see.
type World struct {
	*scratch.World
	t testing.TB
}

// New makes a world that lasts as long as the test.
func New(t testing.TB) *World {
	t.Helper()
	world, err := scratch.New(bin)
	w := &World{World: world, t: t}
	w.Must(err)
	t.Cleanup(world.Remove)
	return w
}

// Must fails the test on an error.
func (w *World) Must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

// Write writes a file, given by an absolute name or one in the workspace.
func (w *World) Write(name, text string) {
	w.t.Helper()
	w.Must(w.World.Write(name, text))
}

// Read reads a file, given by an absolute name or one in the workspace.
func (w *World) Read(name string) string {
	w.t.Helper()
	data, err := os.ReadFile(w.Path(name))
	w.Must(err)
	return string(data)
}

// Files has the text of every file under a folder.
func (w *World) Files(dir string) map[string]string {
	w.t.Helper()
	files := map[string]string{}
	w.Must(filepath.WalkDir(dir, func(path string, file fs.DirEntry, err error) error {
		if err == nil && file.Type().IsRegular() {
			files[path] = w.Read(path)
		}
		return err
	}))
	return files
}

// Configure writes the user's config.yaml.
func (w *World) Configure(yaml string) {
	w.t.Helper()
	w.Must(w.World.Configure(yaml))
}

// Git runs git in the workspace, and returns its output without the last line end.
func (w *World) Git(args ...string) string {
	w.t.Helper()
	output, err := w.World.Git(args...)
	w.Must(err)
	return output
}

// Command prepares carryover to run in the workspace.
func (w *World) Command(args ...string) *exec.Cmd {
	if raced && w.Bin == bin && len(args) > 0 && args[0] == "serve" {
		return w.Program(scratch.Executable(bin, RacedHost), args...)
	}
	return w.World.Command(args...)
}

// Outcome is how a command ended.
type Outcome struct {
	Stdout, Stderr string
	Code           int
}

// Run runs carryover.
func (w *World) Run(args ...string) Outcome {
	w.t.Helper()
	return w.Pipe("", args...)
}

// Pipe runs carryover with this text on its stdin.
func (w *World) Pipe(stdin string, args ...string) Outcome {
	w.t.Helper()
	var stdout, stderr strings.Builder
	command := w.Command(args...)
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(stdin), &stdout, &stderr
	err := command.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		w.Must(err)
	}
	return Outcome{Stdout: stdout.String(), Stderr: stderr.String(), Code: command.ProcessState.ExitCode()}
}

// OK runs carryover, which must succeed, and returns its stdout.
func (w *World) OK(args ...string) string {
	w.t.Helper()
	outcome := w.Run(args...)
	if outcome.Code != 0 {
		w.t.Fatalf("carryover %.200s: exit %d\n%s%s", strings.Join(args, " "), outcome.Code, outcome.Stdout, outcome.Stderr)
	}
	return outcome.Stdout
}

// Contains fails the test unless text holds every part.
func Contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%.4000s", part, text)
		}
	}
}

// Lacks fails the test if text holds any part.
func Lacks(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q is in:\n%.4000s", part, text)
		}
	}
}

// Eventually waits for something that must come about, however slow the machine.
func Eventually(t testing.TB, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !happened(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain for this: %s", what)
		}
	}
}
