package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/carryover/carryover/configs/clients"
	"github.com/carryover/carryover/host/internal/config"
	"github.com/carryover/carryover/host/internal/profile"
	"github.com/carryover/carryover/host/internal/registry"
	"github.com/carryover/carryover/host/internal/setup"
	"github.com/carryover/carryover/host/internal/terminal"
	"github.com/carryover/carryover/host/internal/workspace"
	"github.com/carryover/carryover/sdk/page"
)

var errNoClient = errors.New("found no client to set up: name one of " + strings.Join(clients.Names(), ", "))

type initReport struct {
	Success   bool   `json:"success"`
	DryRun    bool   `json:"dry_run"`
	Workspace string `json:"workspace,omitempty"`
	// Profile is the one that holds afterwards. It is empty after a removal.
	Profile string         `json:"profile,omitempty"`
	Changes []setup.Change `json:"changes"`
	// Diff is, in a dry run, that of the context files and the log.
	Diff string `json:"diff,omitempty"`
	// Notes say what the user has still to do or should know.
	Notes []string `json:"notes,omitempty"`
}

func (a *app) initCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "init [CLIENT...]",
		Short: "Set Carryover up in your editors and agents",
		Long: "Add the server and its hooks to each client's settings, keeping all that is there.\n\n" +
			"The clients are " + strings.Join(clients.Names(), ", ") + ".\nWith none named, those found on this machine are set up.\n\n" + profileHelp(),
		ValidArgs: clients.Names(),
		Args:      cobra.ArbitraryArgs,
	}
	var options setup.Options
	flags := command.Flags()
	flags.BoolVar(&options.Global, "global", false, "change your own settings, for all projects")
	flags.BoolVar(&options.Team, "team", false, "write files that you can commit; they run carryover from PATH")
	flags.BoolVar(&options.DryRun, "dry-run", false, "show the diff and change nothing")
	flags.BoolVar(&options.Remove, "remove", false, "remove what init added, the blocks in context files, and the session log")
	a.withJSON(command)
	var profileName string
	flags.StringVar(&profileName, "profile", "", "the `name` of a profile: private, shared or full")
	_ = command.RegisterFlagCompletionFunc("profile", cobra.FixedCompletions(profile.Names(), cobra.ShellCompDirectiveNoFileComp)) // the flag exists
	command.RunE = func(command *cobra.Command, names []string) (err error) {
		ctx, s := command.Context(), &initRun{app: a, options: options}
		var wanted *profile.Profile
		if s.named, err = namedClients(names, options); err == nil && flags.Changed("profile") {
			wanted, err = namedProfile(profileName, options)
		}
		if err != nil {
			return usageError{err}
		}
		if err := s.survey(ctx, wanted != nil); err != nil {
			return err
		}
		if wanted == nil && !options.Remove && !a.asJSON && terminal.CanAsk() && s.isFirst() {
			if wanted, err = s.askProfile(ctx); err != nil {
				return err
			}
		}
		switch {
		case options.Remove:
			err = s.remove(ctx)
		case wanted != nil:
			err = s.changeProfile(ctx, wanted)
		default:
			err = s.keepProfile(ctx)
		}
		if err != nil && len(s.report.Changes) == 0 {
			return err
		}
		if !options.Remove {
			s.report.Notes = append(s.report.Notes, s.whatIsKept()...)
		}
		s.report.Success = err == nil && !slices.ContainsFunc(s.report.Changes, func(c setup.Change) bool { return c.Action == setup.Failed })
		if a.asJSON {
			a.printJSON(s.report)
		} else {
			a.printInit(s.report, options.Remove)
		}
		if err == nil && !s.report.Success {
			return errReported
		}
		return err
	}
	return command
}

// survey finds the machine, and the settings as they stand.
func (s *initRun) survey(ctx context.Context, hasProfile bool) (err error) {
	if s.machine, err = thisMachine(); err != nil {
		return err
	}
	if err := checkLasting(s.machine.Program); err != nil && !s.options.Remove && !s.options.Team {
		return err
	}
	if !s.options.Global && (hasProfile || len(s.named) == 0 || slices.ContainsFunc(s.named, (*clients.Client).PerProject)) {
		dir, _ := os.Getwd() // without one, the resolver asks for --workspace
		s.machine.Workspace, err = workspace.New(workspace.Process{
			Flag: s.app.options.Workspace, Getenv: os.Getenv, Dir: dir, UserHome: s.machine.UserHome, Home: s.machine.Home,
		}).Guess(workspace.Hints{})
		if err != nil {
			return fmt.Errorf("%w, or use --global for all projects", err)
		}
	}
	offered, err := s.registry(ctx)
	if err != nil {
		return err
	}
	s.loader, s.machine.Needs = offered.Settings(), needsOf(offered)
	s.before = s.loader.For(s.machine.Workspace)
	s.report = initReport{DryRun: s.options.DryRun, Workspace: s.machine.Workspace, Changes: []setup.Change{}}
	return nil
}

// whatIsKept tells of the one thing that Carryover stores without being asked.
func (s *initRun) whatIsKept() []string {
	if !s.before.Transcripts() || !s.before.Enabled("search") || s.before.Blocked("search") != nil || s.before.Of("search")["keep_conversations"] != true {
		return nil
	}
	return []string{"Your conversations are kept for search: prompts, replies, and a line for each edit and command, with secrets removed. " +
		"They stay in " + filepath.Join(s.machine.Home, "projects") + ", which only you can read. " +
		"`carryover config set plugins.search.keep_conversations false` turns that off, and `carryover forget` removes them."}
}

func profileHelp() string {
	help := "At a terminal, a first init asks for a profile:\n"
	for _, p := range profile.All() {
		help += fmt.Sprintf("\n  %-8s %s", p.Name, p.Gist)
	}
	return help
}

func namedProfile(name string, options setup.Options) (*profile.Profile, error) {
	p, err := profile.Named(name)
	switch {
	case options.Remove:
		return p, errors.New("--remove takes Carryover out, and --profile sets it up: choose one")
	case options.Team && p == profile.Private:
		return p, errors.New("--team writes files to commit, and the private profile writes none: choose one")
	}
	return p, err
}

func namedClients(names []string, options setup.Options) ([]*clients.Client, error) {
	if options.Team && options.Global {
		return nil, errors.New("--team is for a project's files and --global for your own: choose one")
	}
	var chosen []*clients.Client
	for _, name := range names {
		client, err := clients.Named(name)
		if err != nil {
			return nil, err
		}
		if options.Team && !client.PerProject() {
			return nil, fmt.Errorf("%s reads no file in a project: set it up without --team", client.Title)
		}
		if !slices.Contains(chosen, client) {
			chosen = append(chosen, client)
		}
	}
	return chosen, nil
}

func needsOf(offered *registry.Registry) setup.Needs {
	return setup.Needs{ReadOnlyTools: offered.ReadOnlyTools(), Variables: offered.Variables()}
}

// thisMachine starts no plugin, and has no workspace.
func thisMachine() (setup.Machine, error) {
	machine, err := setup.ThisMachine("", "")
	if err == nil {
		machine.Home, err = config.Home(os.Getenv("CARRYOVER_HOME"), machine.UserHome)
	}
	return machine, err
}

func (a *app) printInit(r initReport, removing bool) {
	var changes []setup.Change
	var diffs string
	var faults []string
	for _, change := range r.Changes {
		if change.Action == setup.Failed {
			faults = append(faults, change.Path+" was left as it is: "+change.Error)
		} else if !removing || change.Action != setup.Unchanged {
			changes, diffs = append(changes, change), diffs+change.Diff
		}
	}
	var p page.Page
	if diffs += r.Diff; diffs != "" {
		p.Diff(diffs + "\n")
	}
	switch {
	case len(changes) == 0 && r.Success:
		p.Linef("Nothing to remove.")
	case len(changes) > 0 && r.Workspace != "":
		p.Linef("In %s:", r.Workspace)
	}
	table := p.Table(page.Whole(""), page.Whole(""), page.Wrapped(""))
	for _, change := range changes {
		action := page.Good(string(change.Action))
		if change.Action == setup.Unchanged {
			action = page.Faint(string(change.Action))
		} else if r.DryRun {
			action = page.Caution("would be " + string(change.Action))
		}
		table.Row(page.Name(cmp.Or(change.Client, "-")), action, page.Plain(a.short(change.Path)))
	}
	if chosen, err := profile.Named(r.Profile); err == nil {
		r.Notes = slices.Insert(r.Notes, 0, "Profile: "+chosen.Name+". "+chosen.Gist)
	}
	if len(r.Notes) > 0 {
		p.Linef("\n%s", strings.Join(r.Notes, "\n"))
	}
	a.show(p.Wire())
	for _, fault := range faults {
		complain(fault)
	}
}

// passingCache matches where npx, pnpm dlx and bunx unpack a package in order to run it.
var passingCache = regexp.MustCompile(`/(_npx/[^/]+|dlx/[^/]+/[^/]+|bunx-\d+-.+)/node_modules/`)

// checkLasting refuses a program whose path must not go into a client's settings.
func checkLasting(program string) error {
	if !passingCache.MatchString(filepath.ToSlash(program)) {
		return nil
	}
	return fmt.Errorf("%s is in the cache of npx or a tool like it, which may be cleared at any time: "+
		"install the same files with `npm install --global`, then run `carryover init`", program)
}
