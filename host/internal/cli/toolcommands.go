package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/carryover/carryover/host/internal/jsonobject"
	"github.com/carryover/carryover/host/internal/registry"
)

// addToolCommands makes a command of each tool. The global flags are read
// first, as they bear on which plugins there are.
func (a *app) addToolCommands(ctx context.Context, root *cobra.Command, args []string) error {
	early := &cobra.Command{FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true}}
	a.addGlobalFlags(early)
	early.Flags().BoolP("help", "h", false, "")
	_ = early.ParseFlags(args) // the real parse reports any fault
	offered, err := a.registry(ctx)
	if err != nil {
		return err
	}
	a.addCobrasCommands(root)
	a.commandOf = map[string]string{}
	for _, tool := range offered.Commands() {
		arguments, err := tool.Arguments()
		if err != nil {
			continue // `carryover call` says why
		}
		// A command's name may be taken even where the tool's is not.
		for _, name := range []string{tool.Declared.GetCommand().GetName(), flagName(tool.Name), flagName(tool.Plugin + "_" + tool.Name)} {
			if parent, word := placeFor(root, strings.Fields(name)); parent != nil {
				command := a.newToolCommand(word, tool, arguments)
				parent.AddCommand(command)
				a.commandOf[tool.Name] = command.CommandPath()
				break
			}
		}
	}
	return nil
}

// placeFor returns the parent of a command of one or two words, or nil if the name is taken.
func placeFor(root *cobra.Command, words []string) (parent *cobra.Command, word string) {
	child := func(parent *cobra.Command, name string) *cobra.Command {
		if i := slices.IndexFunc(parent.Commands(), func(c *cobra.Command) bool { return c.Name() == name }); i >= 0 {
			return parent.Commands()[i]
		}
		return nil
	}
	switch len(words) {
	case 1:
		parent = root
	case 2:
		if parent = child(root, words[0]); parent == nil {
			parent = group(words[0], "The "+words[0]+" commands")
			parent.Annotations = map[string]string{holdsTools: "yes"}
			root.AddCommand(parent)
		} else if parent.Annotations[holdsTools] == "" {
			return nil, ""
		}
	default:
		return nil, ""
	}
	if word = words[len(words)-1]; child(parent, word) != nil {
		return nil, ""
	}
	return parent, word
}

// toolCommand runs one tool for a person.
type toolCommand struct {
	*app
	*cobra.Command
	tool      *registry.Tool
	arguments []*argumentFlag
	// positional are some of the arguments, in the order of the command line.
	positional []*argumentFlag
	check      bool
	// file is the value of --file.
	file string
}

func (a *app) newToolCommand(name string, tool *registry.Tool, arguments []registry.Argument) *cobra.Command {
	declared, help := tool.Declared.GetCommand(), tool.Declared.GetHelp()
	c := &toolCommand{app: a, tool: tool, Command: &cobra.Command{
		Use: name, Short: cmp.Or(help.GetSummary(), tool.Declared.GetTitle(), firstSentence(tool.Declared.GetDescription())),
		Long: cmp.Or(help.GetAbout(), tool.Declared.GetDescription()), Args: takes(0, len(declared.GetArgs())),
		Example:     strings.Join(help.GetExamples(), "\n"),
		Annotations: map[string]string{helpGroup: cmp.Or(help.GetGroup(), "Plugin "+tool.Plugin)},
	}}
	c.RunE, c.ValidArgsFunction = c.run, c.completePositional
	flags := c.Flags()
	// The schema's own spelling, such as --dryRun, works too.
	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName { return pflag.NormalizedName(flagName(name)) })
	a.withJSON(c.Command)
	if declared.GetCheck() != "" {
		flags.BoolVar(&c.check, "check", false, "Change nothing, and exit 1 if something would change")
	}
	for _, argument := range arguments {
		f := &argumentFlag{Argument: argument, help: help.GetArguments()[argument.Name], positional: slices.Contains(declared.GetArgs(), argument.Name)}
		if c.arguments = append(c.arguments, f); f.addTo(c.Command) {
			completeFlag(c.Command, f.flag, c.completer(f))
		}
	}
	for i, name := range declared.GetArgs() {
		f := c.argument(name)
		word := f.word()
		if i == len(declared.GetArgs())-1 && (f.Kind() == "array" || declared.GetWords()) {
			word, c.Args = word+"...", cobra.ArbitraryArgs
		}
		if !f.Required {
			word = "[" + word + "]"
		}
		c.Use, c.positional = c.Use+" "+word, append(c.positional, f)
	}
	if input := c.argument(declared.GetInput()); input != nil && flags.Lookup("file") == nil {
		flags.StringVar(&c.file, "file", "", "Read "+input.word()+" from this `PATH`. A pipe works too")
		completeFlag(c.Command, "file", files)
	}
	return c.Command
}

// argument returns nil for a name that the tool does not have.
func (c *toolCommand) argument(name string) *argumentFlag {
	if i := slices.IndexFunc(c.arguments, func(f *argumentFlag) bool { return f.Name == name }); i >= 0 {
		return c.arguments[i]
	}
	return nil
}

func (c *toolCommand) run(command *cobra.Command, args []string) error {
	values, err := c.values(args)
	if _, isName := errors.AsType[fileNameError](err); isName && c.asJSON {
		return c.printResultJSON(nil, usageError{err})
	} else if isName {
		return usageError{err}
	} else if err != nil {
		return err
	}
	var result json.RawMessage
	if c.asJSON {
		result, err = c.call(command.Context(), c.tool, values.Bytes(), nil)
		err = c.printResultJSON(result, err)
	} else {
		result, err = c.runForPerson(command.Context(), values)
	}
	fields, _ := jsonobject.Parse(result) // nothing after a failure
	var pending []json.RawMessage
	if _ = json.Unmarshal(fields.Get(c.tool.Declared.GetCommand().GetCheck()), &pending); c.check && len(pending) > 0 {
		return fmt.Errorf("some files are out of date; run '%s'", c.CommandPath())
	}
	return err
}

func (c *toolCommand) runForPerson(ctx context.Context, values jsonobject.Object) (json.RawMessage, error) {
	result, text, err := c.textOf(ctx, c.tool, values.Bytes())
	if refusal, refused := errors.AsType[registry.ArgumentError](err); refused && len(refusal.Faults) > 0 {
		return nil, usageError{errors.New(c.rewordFaults(refusal.Faults))}
	} else if refused {
		return nil, usageError{errors.New(c.reword(err.Error()))}
	} else if err != nil {
		return nil, errors.New(c.reword(err.Error()))
	}
	c.showWith(text, c.reword)
	return result, nil
}

// values gathers the tool's arguments from the command line, a file and a pipe.
func (c *toolCommand) values(args []string) (jsonobject.Object, error) {
	if last := len(c.positional) - 1; c.tool.Declared.GetCommand().GetWords() && last >= 0 && len(args) > last {
		args = append(args[:last:last], strings.ReplaceAll(strings.Join(args[last:], " "), textMark, ""))
	}
	for i, text := range args {
		f := c.positional[min(i, len(c.positional)-1)]
		if len(f.texts) > 0 && f.Kind() != "array" {
			return nil, usageError{fmt.Errorf("%s is given both as an argument and as --%s", f.word(), f.flag)}
		}
		_ = f.Set(text) // it takes anything
	}
	for _, name := range c.tool.Declared.GetCommand().GetPaths() {
		if err := c.argument(name).makeAbsolute(c.opened.UserHome); err != nil {
			return nil, err
		}
	}
	values, err := encodeArguments(c.arguments)
	if err == nil {
		err = c.fillInput(&values)
	}
	if c.check {
		values.Set("dryRun", json.RawMessage("true"))
	}
	return values, err
}
