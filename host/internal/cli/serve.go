package cli

import (
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/carryover/carryover/host/internal/mcpserver"
	"github.com/carryover/carryover/host/internal/registry"
)

func (a *app) serveCommand() *cobra.Command {
	return &cobra.Command{
		Use: "serve", Short: "Run the MCP server on stdin and stdout", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			offered, err := a.registry(command.Context())
			if err != nil {
				return err
			}
			if isTerminal(os.Stdin) {
				fmt.Fprintln(os.Stderr, "This is the MCP server, which your editor starts: `carryover init` sets that up. Press Ctrl+C to leave.")
			}
			for _, plugin := range offered.Plugins() {
				if registry.Broken(plugin) {
					offered.Log.Warn(plugin.Err.Error())
				}
			}
			for _, problem := range offered.Locate(registry.Caller{}).Settings.Problems {
				offered.Log.Warn(problem.Message)
			}
			offered.Outbox.Start()
			in, restore := serverInput()
			defer restore()
			return mcpserver.Serve(command.Context(), offered, in, os.Stdout)
		},
	}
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
