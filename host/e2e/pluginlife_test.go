package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/carryover/carryover/host/e2e/rig"
	"github.com/carryover/carryover/host/e2e/scratch"
)

func TestPluginIsInstalledSetUpTestedAndRemoved(t *testing.T) {
	t.Parallel()
	w, sink := withProbe(t), newReceiver(t)
	rig.Contains(t, w.OK("plugins", "install", scratch.Executable(w.Bin, "probe")), "Installed probe", "Its tools: probe", "set plugins.probe.token")
	rig.Contains(t, w.Run("plugins", "test", "probe").Stdout, "PROBLEM", "is not set up")
	w.OK("config", "set", "probe.url", sink.URL)
	rig.Contains(t, w.Pipe(probeToken+"\n", "config", "set", "probe.token", "-").Stdout, "Set plugins.probe.token")
	rig.Lacks(t, w.OK("config", "get", "probe.token"), probeToken)
	rig.Contains(t, w.OK("plugins", "test", "probe"), "delivered to "+sink.URL)
	if got := sink.accepted(); len(got) != 1 || got[0].token != probeToken || got[0].entry.Author == "" {
		t.Errorf("got %+v", got)
	}
	sink.refuse(http.StatusBadGateway)
	if failed := w.Run("plugins", "test", "probe"); failed.Code != 1 || !strings.Contains(failed.Stdout, "502") {
		t.Errorf("got %+v", failed)
	}
	rig.Contains(t, w.OK("outbox", "list"), "empty")
	rig.Contains(t, w.OK("plugins", "logs", "probe"), "delivered", "delivery failed", "502")

	// Neither a program that does not start nor a bundled plugin's namesake gets in.
	w.Write("carryover-plugin-probe", "not a program")
	rig.Contains(t, w.Run("plugins", "install", "carryover-plugin-probe").Stderr, "is not installed, as it cannot be run")
	rig.Contains(t, w.Run("plugins", "install", scratch.Executable(w.Bin, "carryover-plugin-notes")).Stderr, "would hide yours")
	if left, _ := os.ReadDir(filepath.Join(w.Home, "plugins")); len(left) != 1 {
		t.Errorf("the folder holds %v", left)
	}

	publishOne(w, "a")
	rig.Contains(t, w.Run("plugins", "remove", "notion").Stderr, "not Carryover's to delete")
	rig.Contains(t, w.Run("plugins", "remove", "prob").Stderr, "did you mean probe?")
	rig.Contains(t, w.OK("plugins", "remove", "probe"), "Removed probe", "keeps 1 item")
	w.OK("config", "unset", "probe")
	w.OK("config")
	rig.Lacks(t, w.OK("plugins", "list"), "probe")
}

func TestMisnamedAndFailingProgramsAreExplained(t *testing.T) {
	t.Parallel()
	w := withProbe(t, "Team_Log", "chatty")
	w.Must(os.Symlink(scratch.Executable(w.Bin, "probe"), scratch.Executable(filepath.Join(w.Home, "plugins"), "slack")))
	w.Write(filepath.Join(w.Home, "plugins", "README.md"), "Mine")
	list := w.OK("plugins", "list")
	rig.Contains(t, list, "misnamed", "carryover-plugin-Team_Log is not run", "slack is not run", "loading part 199", "the last part is missing")
	rig.Lacks(t, list, "README", "loading part 100")
	rig.Contains(t, w.Run("doctor").Stdout, "slack is not run")
	rig.Contains(t, w.OK("plugins", "logs", "chatty", "-n", "0"), "loading part 100", "does not work")
}

func TestPluginsLinesKeepTheirLevelsAndLoseTheirSecrets(t *testing.T) {
	t.Parallel()
	const secret = `s3cret/with "signs"&more`
	w := withProbe(t, "probe")
	w.Env = append(w.Env, "PROBE_TOKEN="+secret)
	quiet := w.Run("probe", "--act", "log").Stderr
	rig.Contains(t, quiet, "[ERROR] carryover.probe: a fault")
	rig.Lacks(t, quiet, "a fact", "a detail")
	loud := w.Run("probe", "--act", "log", "--log-level", "info").Stderr
	rig.Contains(t, loud, "[INFO]  carryover.probe: a fact")
	kept := w.OK("plugins", "logs", "probe")
	rig.Contains(t, kept, "[DEBUG]", "a detail", "key=[REDACTED]")
	rig.Lacks(t, quiet+loud+kept, "s3cret")

	w.OK("probe", "--act", "log", "--count", "3000", "--text", strings.Repeat("x", 1000))
	size := 0
	for _, text := range w.Files(filepath.Join(w.Home, "logs")) {
		size += len(text)
	}
	if size > 1<<20 {
		t.Errorf("3 MB of lines left %d bytes", size)
	}
	rig.Contains(t, w.OK("plugins", "logs", "probe", "-n", "1"), "a fault")
}

func TestConfigCommandsCheckAndEdit(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	rig.Contains(t, w.Run("config", "set", "sessions.comit", "none").Stderr, "did you mean commit?")
	rig.Contains(t, w.Run("config", "set", "sessions.commit", "some").Stderr, "must be one of all, own, none")
	rig.Contains(t, w.Run("config", "get", "nonsense").Stderr, "is not a setting")
	w.OK("config", "set", "sessions.commit", "own", "--project")
	rig.Contains(t, w.Run("config", "set", "sessions.commit", "none").Stderr, "here, plugins.sessions.commit comes from", "workspace "+w.Workspace)
	if here, there := w.OK("config", "get", "sessions.commit"), w.OK("config", "get", "sessions.commit", "--workspace", otherProject(w)); here != "own\n" || there != "none\n" {
		t.Errorf("got %q and %q", here, there)
	}
	w.OK("config", "set", "notion.enabled", "false")
	w.OK("config", "set", "notion.enabled", "true")
	w.OK("config", "unset", "sessions.commit", "--project")
	rig.Contains(t, w.OK("config", "get", "plugins.sessions.commit", "--json"), `"value": "none"`)
	if status := w.Git("status", "--porcelain"); status != "" {
		t.Errorf("wrote %s in the workspace", status)
	}
}
