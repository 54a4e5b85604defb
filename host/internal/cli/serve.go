package cli

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"syscall"

	"github.com/carryover/carryover/host/internal/mcpserver"
	"github.com/carryover/carryover/host/internal/registry"
	"github.com/carryover/carryover/host/internal/terminal"
)

func (a *app) serve(ctx context.Context, _ []string) error {
	if terminal.Is(os.Stdin) {
		fmt.Fprintln(os.Stderr, "This is the MCP server, which your editor starts: `carryover init` sets that up. Press Ctrl+C to leave.")
	}
	for _, plugin := range a.opened.Plugins() {
		if registry.Broken(plugin) {
			a.opened.Log.Warn(plugin.Err.Error())
		}
	}
	for _, problem := range a.opened.Locate(registry.Caller{}).Settings.Problems {
		a.opened.Log.Warn(problem.Message)
	}
	a.opened.Outbox.Start()
	in, restore := serverInput()
	defer restore()
	return mcpserver.Serve(ctx, a.opened, in, os.Stdout)
}

// serverInput returns stdin. Where that is a pipe of its own, Go's poller waits on it, and the
// server runs on one thread: it only passes messages on, and waking other threads for each
// of them takes a fifth of its time.
func serverInput() (in *os.File, restore func()) {
	input, err := os.Stdin.Stat()
	output, _ := os.Stdout.Stat() // no file is the same as nil
	if runtime.GOOS == "windows" || err != nil || input.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) == 0 ||
		os.SameFile(input, output) || syscall.SetNonblock(syscall.Stdin, true) != nil {
		return os.Stdin, func() {}
	}
	runtime.GOMAXPROCS(1)
	return os.NewFile(uintptr(syscall.Stdin), "stdin"), func() { _ = syscall.SetNonblock(syscall.Stdin, false) }
}
