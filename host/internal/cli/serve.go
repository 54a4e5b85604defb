package cli

import (
	"fmt"
	"os"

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
			return mcpserver.Serve(command.Context(), offered, os.Stdin, os.Stdout)
		},
	}
}
