package cli

import (
	"errors"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/carryover/carryover/host/internal/power"
	"github.com/carryover/carryover/sdk/page"
	"github.com/carryover/carryover/sdk/safefile"
)

func (a *app) powerCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "export DIR",
		Short: "Write the Kiro Power, ready to install",
		Long:  "Write the Kiro Power, with this machine's programs inside it.\nDIR must be new, empty, or an earlier export, whose files are replaced.",
		Args:  takes(1, 1),
	}
	onPath := command.Flags().Bool("on-path", false, "leave the programs out and run carryover from PATH, so that the Power suits any system")
	command.RunE = func(command *cobra.Command, args []string) error {
		if args[0] == "" {
			return usageError{errors.New("name the folder to write")}
		}
		machine, err := thisMachine()
		if err != nil {
			return err
		}
		dir, err := safefile.New(args[0], filepath.Join(machine.Home, "locks"))
		if err != nil {
			return err
		}
		program := machine.Program
		if *onPath {
			program = ""
		}
		files, err := power.Export(command.Context(), dir, program)
		if err != nil {
			return err
		}
		var p page.Page
		p.Linef("Wrote the Power to %s (%d files).\nIn Kiro, open the Powers panel, choose Add Custom Power, and pick that folder.", dir.Dir(), len(files))
		a.printEither(struct {
			Path  string   `json:"path"`
			Files []string `json:"files"`
		}{dir.Dir(), files}, &p)
		return nil
	}
	return group("power", "Package Carryover as a Kiro Power", a.withJSON(command))
}
