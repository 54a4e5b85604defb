package e2e

import (
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	"github.com/carryover/carryover/host/e2e/rig"
	"github.com/carryover/carryover/host/e2e/scratch"
	"github.com/carryover/carryover/sdk"
)

const probeToken = "probe-" + "credential-51c7"

// probed is the result of the probe plugin's tool.
type probed struct {
	Message, Workspace, Client, Greeting, Answer string
	PID, Length                                  int
	Items, Env, Warnings                         []string
	Sessions                                     []sdk.Entry
	Deliveries                                   []sdk.Delivery
}

var probeBuild struct {
	once sync.Once
	err  error
}

// withProbe makes a world in which the probe is installed under each name.
func withProbe(t *testing.T, names ...string) *rig.World {
	t.Helper()
	w := rig.New(t)
	probeBuild.once.Do(func() { probeBuild.err = scratch.Build(w.Bin, scratch.Module+"/host/e2e/probe") })
	w.Must(probeBuild.err)
	plugins := filepath.Join(w.Home, "plugins")
	w.Must(os.MkdirAll(plugins, 0o700))
	for _, name := range names {
		w.Must(os.Symlink(scratch.Executable(w.Bin, "probe"), scratch.Executable(plugins, "carryover-plugin-"+name)))
	}
	return w
}

func probe(c *rig.Client, act string) probed {
	return rig.Call[probed](c, "probe", rig.Args{"act": act})
}

func needProcessList(t *testing.T) {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("processes are listed through /proc")
	}
}

// pluginsRunning counts a world's plugin processes.
func pluginsRunning(w *rig.World) int {
	count := 0
	for _, process := range w.Processes() {
		if process.Name != "carryover" && process.Name != rig.RacedHost {
			count++
		}
	}
	return count
}
