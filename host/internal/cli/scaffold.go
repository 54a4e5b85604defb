package cli

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/carryover/carryover/host/internal/scaffold"
)

func (a *app) newPluginCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "new NAME",
		Short: "Write a working sink project, with its test",
		Long:  "Write the Go module carryover-plugin-NAME in the working folder.\nIt holds a sink that posts each closed session to a webhook, its test and a README.",
		Args:  takes(1, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			name := args[0]
			if err := scaffold.CheckName(name); err != nil {
				return usageError{err}
			}
			if isBesideHost("carryover-plugin-" + name) {
				return fmt.Errorf("a plugin named %s is installed beside carryover, and would hide yours; choose another name", name)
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
		},
	}
}

func isBesideHost(program string) bool {
	host, err := os.Executable()
	if err == nil {
		host, err = filepath.EvalSymlinks(host)
	}
	if err == nil {
		_, err = exec.LookPath(filepath.Join(filepath.Dir(host), program))
	}
	return err == nil
}
