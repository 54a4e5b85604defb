package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/carryover/carryover/host/internal/scaffold"
)

func (a *app) newPluginCommand() *cobra.Command {
	command := a.command("new NAME", "Write a working sink project, with its test", takes(1, 1), a.newPlugin)
	command.Long = "Write the Go module carryover-plugin-NAME in the working folder.\nIt holds a sink that posts each closed session to a webhook, its test and a README."
	return command
}

func (a *app) newPlugin(_ context.Context, args []string) error {
	name := args[0]
	if err := scaffold.CheckName(name); err != nil {
		return usageError{err}
	}
	if err := a.opened.CheckFree(name); err != nil {
		return err
	}
	dir, err := scaffold.Write(".", name)
	if err != nil {
		return err
	}
	a.print(fmt.Sprintf(`Wrote %[1]s, a sink that posts to a webhook.
The SDK is not published, so build it against a clone of Carryover:

  cd %[1]s
  go mod edit -replace github.com/carryover/carryover=/path/to/carryover
  go test .
  carryover plugins install .

Then give it an address, and it receives the next close:

  carryover config set %[2]s.url ADDRESS
`, dir, name))
	return nil
}
