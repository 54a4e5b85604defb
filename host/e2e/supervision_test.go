package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/carryover/carryover/host/e2e/rig"
	"github.com/carryover/carryover/host/e2e/scratch"
	"github.com/carryover/carryover/host/e2e/wire"
)

func TestWarmStartRunsNoPluginAndWritesNothingInTheWorkspace(t *testing.T) {
	t.Parallel()
	needProcessList(t)
	w := withProbe(t, "probe")
	w.OK("tools")
	c := w.Serve("--log-level", "debug")
	_, err := c.ListTools(t.Context(), nil)
	w.Must(err)
	if running := pluginsRunning(w); running != 0 {
		t.Errorf("%d plugins run before any call", running)
	}
	if status := w.Git("status", "--porcelain", "--ignored"); status != "" {
		t.Errorf("starting wrote %s", status)
	}

	pids := make([]int, 20)
	var calls sync.WaitGroup
	for i := range pids {
		calls.Go(func() { pids[i] = probe(c, "show").PID })
	}
	calls.Wait()
	for _, pid := range pids {
		if pid != pids[0] || pluginsRunning(w) != 1 {
			t.Fatalf("concurrent calls ran in %v, with %d plugins running", pids, pluginsRunning(w))
		}
	}
}

func TestReplacedProgramIsDescribedAgain(t *testing.T) {
	t.Parallel()
	w := withProbe(t, "probe")
	rig.Contains(t, w.OK("tools"), "Probe the host")
	program := scratch.Executable(filepath.Join(w.Home, "plugins"), "carryover-plugin-probe")
	w.Must(os.Remove(program))
	w.Must(os.Symlink(scratch.Executable(w.Bin, "carryover-plugin-notes"), program))
	rig.Lacks(t, w.OK("tools"), "Probe the host")
	rig.Contains(t, w.OK("plugins", "list"), `it calls itself "notes"`)
}

func TestIdlePluginStopsAndStartsAgain(t *testing.T) {
	t.Parallel()
	needProcessList(t)
	w := withProbe(t, "probe")
	c := w.Serve("--set", "idle_timeout=100ms")
	if took := rig.Call[probed](c, "probe", rig.Args{"act": "sleep", "count": 400}); took.Message != "Done." {
		t.Errorf("a call longer than the idle time gave %+v", took)
	}
	first := probe(c, "show").PID
	rig.Eventually(t, "the idle plugin stops", func() bool { return pluginsRunning(w) == 0 })
	if probe(c, "show").PID == first {
		t.Error("the plugin was not started anew")
	}
}

func TestFaultInOneCallCostsOnlyThatCall(t *testing.T) {
	t.Parallel()
	w := withProbe(t, "probe")
	w.Configure("plugins:\n  probe:\n    token: " + probeToken + "\n")
	c := w.Serve()
	pid := probe(c, "print").PID

	rig.Contains(t, c.Fail("probe", rig.Args{"act": "panic"}), "plugin probe has a bug", "on request")
	rig.Contains(t, c.Fail("probe", rig.Args{"act": "fail"}), "refused with [REDACTED]")
	if probe(c, "show").PID != pid {
		t.Error("a panic restarted the plugin")
	}
	for range 3 {
		rig.Contains(t, c.Fail("probe", rig.Args{"act": "crash"}), "plugin probe crashed", "exit status 7", "call again")
	}
	pid = probe(c, "show").PID

	w.Configure("plugins:\n  probe:\n    timeout: 300ms\n")
	rig.Contains(t, c.Fail("probe", rig.Args{"act": "hang"}), "plugin probe did not answer within 300ms", "plugins.probe.timeout")
	w.Configure("")
	if probe(c, "show").PID == pid {
		t.Error("the hung process is still in use")
	}
	rig.Contains(t, c.Log(), "printed [REDACTED]")
	rig.Lacks(t, c.Log(), probeToken)
}

func TestBrokenPluginsCostOnlyTheirOwnTools(t *testing.T) {
	t.Parallel()
	w := withProbe(t, "probe", "noisy", "hung", "future", "quitter")
	w.Write(scratch.Executable(filepath.Join(w.Home, "plugins"), "carryover-plugin-text"), "not a program")
	c := w.Serve()
	rig.Contains(t, c.InitializeResult().Instructions, "do not work", "noisy")
	rig.Contains(t, strings.Join(probe(c, "show").Warnings, "\n"), "plugin noisy does not work")
	c.OK("list_notes", nil)

	_, err := c.Try("anything_else", nil)
	if err == nil {
		t.Fatal("an unknown tool worked")
	}
	rig.Contains(t, err.Error(),
		`plugin noisy does not work: it printed "starting up" on stdout before the handshake; make it print to stderr`,
		"plugin hung does not work: it hung",
		"plugin future does not work: it speaks plugin protocol version 2",
		"plugin quitter does not work: it exited before the handshake (exit status 3: cannot load my library)",
		"plugin text does not work: it cannot be run")
}

func TestMissingPluginsAreNamed(t *testing.T) {
	w := withProbe(t, "probe")
	w.Must(os.Symlink("gone", scratch.Executable(filepath.Join(w.Home, "plugins"), "carryover-plugin-linked")))
	rig.Contains(t, w.OK("plugins", "list"), "plugin linked does not work", "is missing; install it again")

	// A link to the host finds the plugins beside the real file, and a copy does not.
	host, elsewhere := scratch.Executable(w.Bin, "carryover"), filepath.Join(w.Dir, "elsewhere")
	w.Must(os.Mkdir(elsewhere, 0o700))
	w.Bin = elsewhere
	w.Must(os.Symlink(host, scratch.Executable(elsewhere, "carryover")))
	rig.Contains(t, w.OK("tools"), "read_note")
	w.Must(os.Remove(scratch.Executable(elsewhere, "carryover")))
	w.Must(os.WriteFile(scratch.Executable(elsewhere, "carryover"), []byte(w.Read(host)), 0o700))
	rig.Contains(t, w.Run("note", "list").Stderr, "plugin notes is missing: put carryover-plugin-notes beside")
}

func TestClashingToolGetsItsPluginsName(t *testing.T) {
	t.Parallel()
	w := withProbe(t, "clash")
	c := w.Serve()
	rig.Contains(t, c.Fail("read_note", nil), "title is required")
	c.OK("clash_read_note", rig.Args{"act": "show"})
	rig.Contains(t, w.OK("plugins", "list"), "offered as clash_read_note")
	rig.Contains(t, w.OK("clash-read-note", "--act", "show"), "client: cli")
}

func TestPluginGetsNoOtherPluginsVariables(t *testing.T) {
	t.Parallel()
	for _, notion := range []string{"true", "false"} {
		w := withProbe(t, "probe")
		w.Env = append(w.Env, "NOTION_TOKEN=dummy-1", "NOTION_API_KEY=dummy-2", "CARRYOVER_NOTION_TOKEN=dummy-3",
			"CARRYOVER_NOTION_ENABLED="+notion, "SSH_AUTH_SOCK=/for/git")
		env := strings.Join(probe(w.Serve(), "show").Env, "\n")
		rig.Lacks(t, env, "dummy", "NOTION")
		rig.Contains(t, env, "SSH_AUTH_SOCK=/for/git")
	}
}

func TestPluginThatReadsStdinTakesNoRequest(t *testing.T) {
	t.Parallel()
	c := withProbe(t, "probe").Serve()
	if got := probe(c, "read").Length; got != 0 {
		t.Errorf("it read %d bytes", got)
	}
	probe(c, "show")
}

func TestDisabledPluginIsNeverRun(t *testing.T) {
	w := withProbe(t, "quitter", "probe")
	other := filepath.Join(w.Dir, "other")
	w.Must(os.Mkdir(other, 0o700))
	w.Configure("plugins:\n  quitter: {enabled: false}\n  probe: {enabled: no}\nworkspaces:\n  - path: " + other + "\n    plugins:\n      probe: {enabled: true}\n")
	list := w.Run("plugins", "list")
	rig.Contains(t, list.Stdout, "plugin quitter is switched off by")
	rig.Lacks(t, list.Stdout+list.Stderr, "cannot load my library")
	c := w.Serve()
	rig.Contains(t, c.Fail("probe", rig.Args{"act": "show"}), "plugin probe is switched off")
	c.OK("probe", rig.Args{"act": "show", "workspace": other})
}

func TestNothingOutlivesTheHost(t *testing.T) {
	needProcessList(t)
	ends := map[string]func(*wire.Client) error{
		"end of input": func(c *wire.Client) error { return c.Stdin.Close() },
		"SIGTERM":      func(c *wire.Client) error { return c.Command.Process.Signal(syscall.SIGTERM) },
		"SIGKILL":      func(c *wire.Client) error { return c.Command.Process.Kill() },
	}
	for name, end := range ends {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := withProbe(t, "probe")
			c := connectWire(t, w)
			_, err := c.Call("list_notes", nil)
			w.Must(err)
			w.Must(c.Send(`{"jsonrpc":"2.0","id":"h","method":"tools/call","params":{"name":"probe","arguments":{"act":"hang"},"_meta":{"progressToken":1}}}`))
			nextMessage(t, c) // the call has reached the plugin
			w.Must(end(c))
			if name != "SIGKILL" {
				rig.Contains(t, string(nextMessage(t, c).Raw), `"id":"h"`, "the server was stopped before the call finished")
			}
			rig.Eventually(t, "every process ends", func() bool { return len(w.Processes()) == 0 })
			if left, _ := os.ReadDir(w.Temp); len(left) > 0 {
				t.Errorf("%v is left in the temporary folder", left)
			}
		})
	}
}
