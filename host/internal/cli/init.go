package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/carryover/carryover/host/internal/clients"
	"github.com/carryover/carryover/host/internal/config"
	"github.com/carryover/carryover/host/internal/workspace"
)

type initReport struct {
	Success   bool             `json:"success"`
	DryRun    bool             `json:"dry_run"`
	Workspace string           `json:"workspace,omitempty"`
	Changes   []clients.Change `json:"changes"`
	// Notes say what the user has still to do or should know.
	Notes []string `json:"notes,omitempty"`
}

func (a *app) initCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "init [CLIENT...]",
		Short: "Set Carryover up in your editors and agents",
		Long: "Add the server and its hooks to each client's settings, keeping all that is there.\n\n" +
			"The clients are " + strings.Join(clients.Names(), ", ") + ".\nWith none named, those found on this machine are set up.",
		ValidArgs: clients.Names(),
		Args:      cobra.ArbitraryArgs,
	}
	var options clients.Options
	flags := command.Flags()
	flags.BoolVar(&options.Global, "global", false, "change your own settings, for all projects")
	flags.BoolVar(&options.Team, "team", false, "write files that are fit to commit, which find carryover on PATH")
	flags.BoolVar(&options.DryRun, "dry-run", false, "show the diff and change nothing")
	flags.BoolVar(&options.Remove, "remove", false, "take out what init added")
	asJSON := jsonFlag(command)
	command.RunE = func(command *cobra.Command, names []string) error {
		chosen, err := namedClients(names, options)
		if err != nil {
			return usageError{err}
		}
		machine, err := a.machineFor(chosen, options)
		if err != nil {
			return err
		}
		report := initReport{DryRun: options.DryRun, Workspace: machine.Workspace}
		if len(chosen) == 0 {
			if chosen, report.Notes, err = defaultClients(machine, options); err != nil {
				return err
			}
			options.Team = options.Team || options.Remove && !options.Global // the team's views go too
		}
		if report.Changes, err = machine.Setup(command.Context(), chosen, options); err != nil {
			return err
		}
		report.Success = !slices.ContainsFunc(report.Changes, func(c clients.Change) bool { return c.Action == clients.Failed })
		if !options.Remove {
			report.Notes = append(machine.Advice(chosen, report.Changes, options), report.Notes...)
		}
		if *asJSON {
			a.printJSON(report)
		} else {
			a.printInit(report, options.Remove)
		}
		if !report.Success {
			return errReported
		}
		return nil
	}
	return command
}

func namedClients(names []string, options clients.Options) ([]clients.Client, error) {
	if options.Team && options.Global {
		return nil, errors.New("--team is for a project's files and --global for your own: choose one")
	}
	var chosen []clients.Client
	for _, name := range names {
		client, err := clients.Named(name)
		if err != nil {
			return nil, err
		}
		if options.Team && !client.PerProject() {
			return nil, fmt.Errorf("%s reads no file in a project: set it up without --team", client.Title)
		}
		if !slices.ContainsFunc(chosen, func(c clients.Client) bool { return c.Name == client.Name }) {
			chosen = append(chosen, client)
		}
	}
	return chosen, nil
}

// defaultClients never reaches beyond the project without --global.
func defaultClients(machine clients.Machine, options clients.Options) (chosen []clients.Client, notes []string, err error) {
	found := clients.All()
	if !options.Remove {
		found = machine.Detect()
	}
	for _, client := range found {
		if options.Global || client.PerProject() {
			chosen = append(chosen, client)
		} else if !options.Remove {
			notes = append(notes, fmt.Sprintf("%s has one file for all projects: set it up with `carryover init %s`.", client.Title, client.Name))
		}
	}
	if len(chosen) == 0 {
		return nil, nil, fmt.Errorf("found no client to set up: name one of %s", strings.Join(clients.Names(), ", "))
	}
	return chosen, notes, nil
}

// thisMachine starts no plugin, and has no workspace.
func thisMachine() (clients.Machine, error) {
	machine, err := clients.ThisMachine("", "")
	if err == nil {
		machine.Home, err = config.Home(os.Getenv("CARRYOVER_HOME"), machine.UserHome)
	}
	return machine, err
}

// machineFor finds the workspace only if a project's file is to change.
func (a *app) machineFor(chosen []clients.Client, options clients.Options) (clients.Machine, error) {
	machine, err := thisMachine()
	if err != nil || options.Global || len(chosen) > 0 && !slices.ContainsFunc(chosen, clients.Client.PerProject) {
		return machine, err
	}
	dir, _ := os.Getwd() // without one, the resolver asks for --workspace
	machine.Workspace, err = workspace.New(workspace.Process{
		Flag: a.options.Workspace, Getenv: os.Getenv, Dir: dir, UserHome: machine.UserHome, Home: machine.Home,
	}).Guess(workspace.Hints{})
	if err != nil {
		return machine, fmt.Errorf("%w, or use --global for all projects", err)
	}
	return machine, nil
}

func (a *app) printInit(r initReport, removing bool) {
	var rows [][]string
	var diffs, faults string
	for _, change := range r.Changes {
		if change.Action == clients.Failed {
			faults += fmt.Sprintf("carryover: %s was left as it is: %s\n", change.Path, change.Error)
			continue
		}
		if removing && change.Action == clients.Unchanged {
			continue
		}
		action := string(change.Action)
		if r.DryRun && change.Action != clients.Unchanged {
			action = "would be " + action
		}
		rows, diffs = append(rows, []string{change.Client, action, change.Path}), diffs+change.Diff
	}
	if diffs != "" {
		a.print(diffs + "\n")
	}
	switch {
	case len(rows) == 0 && r.Success:
		a.print("Nothing to remove.\n")
	case len(rows) > 0 && r.Workspace != "":
		a.print("In " + r.Workspace + ":\n")
	}
	a.printEither(false, nil, rows)
	if len(r.Notes) > 0 {
		a.print("\n" + strings.Join(r.Notes, "\n") + "\n")
	}
	tell(faults)
}
