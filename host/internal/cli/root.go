// Package cli is the carryover command.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/carryover/carryover/host/internal/registry"
	"github.com/carryover/carryover/host/internal/spelling"
	"github.com/carryover/carryover/host/internal/terminal"
	"github.com/carryover/carryover/host/internal/version"
)

// The exit statuses besides 0.
const (
	exitFailed = 1
	exitUsage  = 2
)

// errReported fails a command that has already said why.
var errReported = errors.New("already reported")

// usageError is a command's own finding that it was used wrongly.
type usageError struct{ error }

// app is what the commands share.
type app struct {
	// options are filled in by the global flags.
	options  registry.Options
	logLevel string
	// asJSON is the value of --json, for the commands that have it.
	asJSON bool
	opened *registry.Registry
	// commandOf has, by a tool's name, the command that runs it.
	commandOf map[string]string
	// outputErr is why stdout did not take a result.
	outputErr error
}

// registry opens the registry once. Main closes it.
func (a *app) registry(ctx context.Context) (*registry.Registry, error) {
	var err error
	if a.opened == nil {
		options := a.options
		if a.logLevel != "" {
			options.Set = append(slices.Clone(options.Set), "log_level="+a.logLevel)
		}
		a.opened, err = registry.Open(ctx, options)
	}
	return a.opened, err
}

// work is what a command does, with the registry open.
type work func(ctx context.Context, args []string) error

// command returns one that opens the registry for its work.
func (a *app) command(use, short string, args cobra.PositionalArgs, run work) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: args, RunE: func(command *cobra.Command, args []string) error {
		if _, err := a.registry(command.Context()); err != nil {
			return err
		}
		return run(command.Context(), args)
	}}
}

// withJSON gives a command the flag --json.
func (a *app) withJSON(command *cobra.Command) *cobra.Command {
	command.Flags().BoolVar(&a.asJSON, "json", false, "Print the result as JSON")
	return command
}

// withFreshPlugins makes a command start every plugin, and trust no cached manifest.
func (a *app) withFreshPlugins(command *cobra.Command) *cobra.Command {
	command.PreRun = func(*cobra.Command, []string) { a.options.Fresh = true }
	return command
}

// person is the caller of a command.
var person = registry.Caller{Client: "cli"}

// Main runs the command line, and returns the exit status.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	a := &app{options: registry.Options{Log: stderr{}}}
	defer func() {
		if a.opened != nil {
			a.opened.Answered()
			a.opened.Close()
		}
	}()

	root, args := a.rootCommand(), os.Args[1:]
	// Cobra echoes the words of a line that it cannot complete.
	if len(args) > 0 && strings.HasPrefix(args[0], cobra.ShellCompRequestCmd) {
		for i, word := range args {
			args[i] = terminal.Clean(word)
		}
	}
	// Only the plugins know the other commands, and help and completion list them.
	if found, _, _ := root.Find(args); found == root {
		args = protectTexts(args)
		if err := a.addToolCommands(ctx, root, args); err != nil {
			complain(err.Error())
			return exitFailed
		}
		a.addCompletions(root)
	}
	// Cobra's own refusals all come before this.
	running := false
	root.PersistentPreRun = func(*cobra.Command, []string) { running = true }
	root.SetArgs(args)
	command, err := root.ExecuteContextC(ctx)
	if err == nil && a.outputErr != nil {
		err = fmt.Errorf("the command ran, but its output is lost: %w", a.outputErr)
	}
	_, misused := errors.AsType[usageError](err)
	_, refused := errors.AsType[registry.ArgumentError](err)
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errReported):
		return exitFailed
	case misused || refused || !running:
		message := strings.TrimSpace(err.Error())
		if command == root && a.opened != nil {
			message += a.opened.Absences()
		}
		complain(fmt.Sprintf("%s\nRun '%s --help' for usage.", message, command.CommandPath()))
		return exitUsage
	}
	complain(err.Error())
	return exitFailed
}

func (a *app) rootCommand() *cobra.Command {
	cobra.EnableCommandSorting = false // a plugin lists its tools in the order of their use
	root := &cobra.Command{
		Use:           "carryover",
		Short:         "Carry your work from one AI coding session to the next",
		SilenceErrors: true,
		SilenceUsage:  true,
		Long:          "Carry your work from one AI coding session to the next. With no command, show where this project stands.",
		Example:       "carryover init\ncarryover end \"Added CSV export. Next: add refunds.\"\ncarryover resume\ncarryover search why streaming",
	}
	// Cobra's own version flag needs a template, with which the linker keeps every method of every type.
	wantsVersion := root.Flags().BoolP("version", "v", false, "Print the version")
	root.RunE = func(command *cobra.Command, args []string) error {
		if *wantsVersion {
			a.versionCommand().Run(command, args)
			return nil
		}
		return a.showStatus(command)
	}
	root.SetHelpFunc(a.showHelp)
	root.SetFlagErrorFunc(suggestFlag)
	a.addGlobalFlags(root)
	root.AddCommand(
		a.continueCommand(), a.callCommand(), a.pluginsCommand(), a.configCommand(), a.outboxCommand(),
		a.publishCommand(), a.initCommand(), a.hookCommand(), a.powerCommand(), a.versionCommand(),
		a.command("serve", "Run the MCP server on stdin and stdout", cobra.NoArgs, a.serve),
		a.withJSON(a.command("tools", "List the tools of all plugins", cobra.NoArgs, a.listTools)),
		a.withJSON(a.withFreshPlugins(a.command("doctor", "Check everything, and say how to fix what is wrong", cobra.NoArgs, a.doctor))),
	)
	return root
}

func (a *app) addGlobalFlags(command *cobra.Command) {
	flags := command.PersistentFlags()
	flags.StringVar(&a.options.Workspace, "workspace", "", "Work in this `DIR` (default: this folder's git root)")
	flags.StringArrayVar(&a.options.Set, "set", nil, "Override a setting, with a `KEY=VALUE` such as sessions.commit=own")
	flags.StringVar(&a.logLevel, "log-level", "", "Log from this `LEVEL` up: trace, debug, info, warn, error or off")
}

// group returns a command that only holds others, and refuses a name that is none of them.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	parent := &cobra.Command{
		Use: name, Short: short, Args: knownCommand,
		RunE: func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	parent.AddCommand(commands...)
	return parent
}

func knownCommand(parent *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	var names []string
	for _, command := range parent.Commands() {
		names = append(names, command.Name())
	}
	return fmt.Errorf("`%s` has no command %.100q; %s", parent.CommandPath(), args[0], spelling.Hint(args[0], names))
}

func suggestFlag(command *cobra.Command, err error) error {
	if unknown, isUnknown := errors.AsType[*pflag.NotExistError](err); isUnknown {
		var names []string
		command.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
		if nearest := spelling.Nearest(unknown.GetSpecifiedName(), names); nearest != "" {
			return fmt.Errorf("%w; did you mean --%s?", err, nearest)
		}
	}
	return err
}

// takes refuses a wrong number of arguments by showing the command's form.
func takes(least, most int) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		form := strings.TrimSuffix(command.UseLine(), " [flags]")
		switch {
		case len(args) < least:
			return fmt.Errorf("an argument is missing from `%s`", form)
		case len(args) > most && most == 0:
			return fmt.Errorf("`%s` takes only flags", form)
		case len(args) > most:
			return fmt.Errorf("too many arguments for `%s`; put quotation marks around a text with spaces", form)
		}
		return nil
	}
}

// addCobrasCommands adds help and completion, which as they come answer a wrong word with success.
func (a *app) addCobrasCommands(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, command := range root.Commands() {
		switch command.Name() {
		case "completion":
			command.Short = "Print the script that completes commands in your shell"
			command.Long = command.Short + ". bash needs the bash-completion package, and zsh needs compinit."
			command.RunE = func(command *cobra.Command, _ []string) error { return command.Help() }
			for _, shell := range command.Commands() {
				shell.Short = "Print the script for " + shell.Name()
				shell.Long = shell.Short + ". To have it in every shell, put the example in the shell's start-up file."
				if shell.Name() == "bash" {
					shell.PostRun = func(*cobra.Command, []string) { a.write(bashEscaping) }
				}
			}
		case "help":
			command.Short, command.Long = "Show a command's help", ""
			command.Args = func(_ *cobra.Command, words []string) error {
				_, _, err := root.Find(words)
				return err
			}
		}
	}
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version", Args: cobra.NoArgs,
		Run: func(*cobra.Command, []string) { a.print("carryover " + version.String() + "\n") },
	}
}
