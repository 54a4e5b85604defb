package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/carryover/carryover/host/internal/registry"
	"github.com/carryover/carryover/host/internal/schema"
	"github.com/carryover/carryover/host/internal/terminal"
	"github.com/carryover/carryover/sdk"
)

// bashEscaping ends cobra's script, which escapes a single match, but not the
// start that several have in common. A title's space would end the word there.
const bashEscaping = `
__carryover_escaped() {
    __start_carryover "$@"
    if ((${#COMPREPLY[@]} > 1)) && [[ $COMP_TYPE == 9 || $COMP_TYPE == 33 ]]; then
        local i
        for i in "${!COMPREPLY[@]}"; do
            COMPREPLY[i]=$(printf %q "${COMPREPLY[i]%%  *}")
        done
    fi
}
if [[ $(type -t compopt) == builtin ]]; then
    complete -o default -F __carryover_escaped carryover
fi
`

// offer keeps the choices that begin with what is typed, in any letter case, and are not yet on the line.
// A shell prints them, so one with a control character is left out.
func offer(choices []sdk.Choice, args []string, typed string) (offered []cobra.Completion, _ cobra.ShellCompDirective) {
	// bash passes a word on as it stands, with its quotation mark and backslashes.
	typed = strings.ToLower(strings.ReplaceAll(strings.TrimLeft(typed, `"'`), `\`, ""))
	for _, choice := range choices {
		if strings.HasPrefix(strings.ToLower(choice.Value), typed) && terminal.OneLine(choice.Value) == choice.Value && !slices.Contains(args, choice.Value) {
			offered = append(offered, cobra.CompletionWithDesc(choice.Value, fmt.Sprintf("%.70s", terminal.OneLine(choice.Description))))
		}
	}
	return offered, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}

func named(values []string) (choices []sdk.Choice) {
	for _, value := range values {
		choices = append(choices, sdk.Choice{Value: value})
	}
	return choices
}

var (
	files   = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)
	folders = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
)

// completeFlag does nothing for a flag that is missing, or that completes already.
func completeFlag(command *cobra.Command, name string, complete cobra.CompletionFunc) {
	_ = command.RegisterFlagCompletionFunc(name, complete)
}

func (c *toolCommand) completer(f *argumentFlag) cobra.CompletionFunc {
	switch placeholder := f.help.GetPlaceholder(); {
	case placeholder == "PATH", c.tool.Declared.GetHelp() == nil && len(f.Enum) == 0:
		return files
	case placeholder == "DIR":
		return folders
	}
	return func(command *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		choices := named(schema.Words(f.Enum))
		if f.help.GetCompletes() {
			choices = append(choices, c.valuesFrom(command.Context(), c.tool, f.Name)...)
		}
		if f.Kind() != "array" {
			args = nil
		}
		return offer(choices, args, typed)
	}
}

func (a *app) valuesFrom(ctx context.Context, tool *registry.Tool, argument string) (choices []sdk.Choice) {
	given, _ := a.opened.Complete(ctx, person, tool, argument) // a shell has no place for an error
	for _, choice := range given {
		choices = append(choices, sdk.Choice{Value: choice.GetValue(), Description: choice.GetDescription()})
	}
	return choices
}

func (c *toolCommand) completePositional(command *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	last := len(c.positional) - 1
	if last < 0 || len(args) > last && c.positional[last].Kind() != "array" {
		return offer(nil, nil, "")
	}
	return c.completer(c.positional[min(len(args), last)])(command, args, typed)
}

// addCompletions completes the host's own commands. It needs the registry open.
func (a *app) addCompletions(root *cobra.Command) {
	root.CompletionOptions.SetDefaultShellCompDirective(cobra.ShellCompDirectiveNoFileComp)
	plugins, waiting := first(from(func(context.Context) []sdk.Choice { return named(a.pluginNames()) })), first(from(a.waitingIDs))
	for path, complete := range map[string]cobra.CompletionFunc{
		"config get": first(a.completeKey), "config unset": first(a.completeKey), "config set": a.completeSetting,
		"plugins test": plugins, "plugins logs": plugins, "plugins remove": plugins,
		"plugins install": first(files), "power export": first(folders), "call": first(from(a.toolNames)),
		"outbox retry": waiting, "outbox drop": waiting, "publish": from(a.sessionIDs),
	} {
		if command, _, err := root.Find(strings.Fields(path)); err == nil {
			command.ValidArgsFunction = complete
			completeFlag(command, "sink", from(a.sinkNames))
		}
	}
	for _, command := range root.Commands() {
		if command.Name() == "continue" {
			completeFlag(command, "session", from(a.resumableIDs))
		}
		// Cobra offers ValidArgs for the first argument alone.
		if names := command.ValidArgs; len(names) > 0 && strings.HasSuffix(command.Use, "...]") {
			command.ValidArgs, command.ValidArgsFunction = nil, from(func(context.Context) []sdk.Choice { return named(names) })
		}
	}
	completeFlag(root, "workspace", folders)
	completeFlag(root, "set", a.completeOverride)
	completeFlag(root, "log-level", func(command *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		return a.completeSetting(command, []string{"log_level"}, typed)
	})
}

func from(list func(context.Context) []sdk.Choice) cobra.CompletionFunc {
	return func(command *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		return offer(list(command.Context()), args, typed)
	}
}

// first completes a command's first argument, and no other.
func first(complete cobra.CompletionFunc) cobra.CompletionFunc {
	return func(command *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return offer(nil, nil, "")
		}
		return complete(command, args, typed)
	}
}

func (a *app) completeKey(_ *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var keys []sdk.Choice
	for _, setting := range a.opened.Locate(person).Settings.Values() {
		key := setting.Key
		if !strings.HasPrefix(typed, "plugins") {
			key = strings.TrimPrefix(key, "plugins.")
		}
		keys = append(keys, sdk.Choice{Value: key, Description: a.opened.Settings().Schema(key).Description})
	}
	return offer(keys, nil, typed)
}

// valuesOf lists what a setting may be, where that is known.
func (a *app) valuesOf(key string) []string {
	property := a.opened.Settings().Schema(key)
	switch {
	case property.Schema == nil:
		return nil
	case property.Kind() == "boolean":
		return []string{"true", "false"}
	case property.Items != nil:
		return schema.Words(property.Items.Enum)
	}
	return schema.Words(property.Enum)
}

func (a *app) completeSetting(command *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) == 1 {
		return offer(named(a.valuesOf(args[0])), nil, typed)
	}
	return first(a.completeKey)(command, args, typed)
}

// completeOverride completes KEY=VALUE.
func (a *app) completeOverride(command *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if key, _, hasKey := strings.Cut(typed, "="); hasKey {
		values := a.valuesOf(key)
		for i := range values {
			values[i] = key + "=" + values[i]
		}
		return offer(named(values), nil, typed)
	}
	keys, directive := a.completeKey(command, nil, typed)
	for i := range keys {
		keys[i] = strings.Replace(keys[i], "\t", "=\t", 1)
	}
	return keys, directive | cobra.ShellCompDirectiveNoSpace
}

func (a *app) sinkNames(context.Context) []sdk.Choice {
	return named(slices.DeleteFunc(a.pluginNames(), func(name string) bool { return !a.opened.Plugin(name).MayBeSink() }))
}

func (a *app) toolNames(context.Context) (choices []sdk.Choice) {
	for _, tool := range a.opened.Tools() {
		choices = append(choices, sdk.Choice{Value: tool.Name, Description: tool.Declared.GetTitle()})
	}
	return choices
}

func (a *app) waitingIDs(context.Context) (choices []sdk.Choice) {
	for _, waiting := range a.opened.Outbox.List() {
		if choice := (sdk.Choice{Value: waiting.ID, Description: waiting.Title}); !slices.Contains(choices, choice) {
			choices = append(choices, choice)
		}
	}
	return choices
}

func (a *app) resumableIDs(ctx context.Context) []sdk.Choice {
	tool, err := a.opened.Tool("resume_session")
	if err != nil {
		return nil
	}
	return a.valuesFrom(ctx, tool, "session")
}

func (a *app) sessionIDs(ctx context.Context) (choices []sdk.Choice) {
	const newest = 200
	sessions, _ := a.opened.Sessions(ctx, a.opened.Locate(person), sdk.SessionQuery{Limit: newest}) // a shell has no place for an error
	for _, session := range sessions {
		if session.Problem == "" {
			choices = append(choices, sdk.Choice{Value: session.Entry.ID, Description: session.Entry.Title})
		}
	}
	return choices
}
