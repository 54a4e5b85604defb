package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/carryover/carryover/host/internal/config"
	"github.com/carryover/carryover/host/internal/jsonobject"
	"github.com/carryover/carryover/sdk/page"
)

func (a *app) configCommand() *cobra.Command {
	command := &cobra.Command{Use: "config", Short: "Show and change settings", Long: "Show every setting and where it came from, with secrets masked."}
	command.Args = func(command *cobra.Command, args []string) error {
		if slices.Equal(args, []string{"list"}) { // as git and gh have it
			return nil
		}
		return knownCommand(command, args)
	}
	command.AddCommand(a.getSettingCommand(), a.setSettingCommand(), a.unsetSettingCommand())
	asJSON := jsonFlag(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		offered, err := a.registry(command.Context())
		if err != nil {
			return err
		}
		place := offered.Locate(person)
		report := struct {
			Home      string         `json:"home"`
			Workspace string         `json:"workspace,omitempty"`
			Settings  []config.Value `json:"settings"`
			Problems  []string       `json:"problems"`
		}{offered.Home, place.Workspace, place.Settings.Values(), []string{}}
		for _, problem := range place.Settings.Problems {
			report.Problems = append(report.Problems, problem.Message)
		}
		var p page.Page
		table := p.Table(page.Whole("SETTING"), page.Wrapped("FROM"), page.Wrapped("VALUE"))
		for _, setting := range report.Settings {
			style, value := page.Strong, shown(setting)
			if setting.IsDefault() {
				style = page.Plain
			}
			if _, isText := setting.Value.(string); !isText {
				value = strings.ReplaceAll(value, `","`, `", "`) // so that a list wraps between its items
			}
			table.Row(page.Name(setting.Key), page.Faint(a.short(setting.Origin)), style(value))
		}
		a.printEither(*asJSON, report, &p)
		for _, problem := range report.Problems {
			remark(page.Bad("problem: "), problem)
		}
		if len(report.Problems) > 0 {
			return errReported
		}
		return nil
	}
	return command
}

func shown(setting config.Value) string {
	text, isText := setting.Value.(string)
	if !isText && setting.Value != nil {
		text = string(jsonobject.Encode(setting.Value))
	}
	return text
}

func (a *app) getSettingCommand() *cobra.Command {
	command := &cobra.Command{Use: "get KEY", Short: "Print one setting as it stands in this project, a secret masked", Args: takes(1, 1)}
	asJSON := jsonFlag(command)
	project := command.Flags().Bool("project", false, "fail outside a project")
	command.RunE = func(command *cobra.Command, args []string) error {
		offered, err := a.registry(command.Context())
		if err != nil {
			return err
		}
		place := offered.Locate(person)
		if *project && place.Problem != nil {
			return place.Problem
		}
		value, err := offered.Settings().Get(place.Workspace, args[0])
		if err != nil {
			return err
		}
		if *asJSON {
			a.printJSON(value)
		} else {
			a.print(shown(value) + "\n")
		}
		for _, problem := range place.Settings.Problems {
			remark(page.Bad("problem: "), problem.Message)
		}
		return nil
	}
	return command
}

func (a *app) setSettingCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "set KEY VALUE", Short: "Check a value, and write it to your own settings file", Args: takes(2, 2),
		Long: "Check a value against its plugin's schema, and write it to your own settings file.\nA VALUE of - is read from stdin, which keeps a secret out of the shell's history.",
	}
	return a.editCommand(command, "Set", func(ctx context.Context, settings *config.Loader, edit config.Edit, args []string) (config.Edited, error) {
		value, err := textArgument(args[1])
		if err != nil {
			return config.Edited{}, err
		}
		if args[1] == "-" && strings.TrimSpace(value) == "" {
			return config.Edited{}, errors.New("stdin is empty, so nothing is changed")
		}
		return settings.Set(ctx, edit, value)
	})
}

func (a *app) unsetSettingCommand() *cobra.Command {
	command := &cobra.Command{Use: "unset KEY", Short: "Remove a key, or all of a plugin's, from your own settings file", Args: takes(1, 1)}
	return a.editCommand(command, "Removed", func(ctx context.Context, settings *config.Loader, edit config.Edit, _ []string) (config.Edited, error) {
		return settings.Unset(ctx, edit)
	})
}

func (a *app) editCommand(command *cobra.Command, did string, run func(context.Context, *config.Loader, config.Edit, []string) (config.Edited, error)) *cobra.Command {
	project := command.Flags().Bool("project", false, "for this project alone, with its subfolders and worktrees")
	command.RunE = func(command *cobra.Command, args []string) error {
		offered, err := a.registry(command.Context())
		if err != nil {
			return err
		}
		place, edit, scope := offered.Locate(person), config.Edit{Key: args[0]}, ""
		if *project {
			if place.Problem != nil {
				return place.Problem
			}
			edit.Project, scope = place.Settings.Project, " for "+place.Settings.Project
		}
		edited, err := run(command.Context(), offered.Settings(), edit, args)
		if err != nil {
			return err
		}
		if edited.Changed {
			a.say("%s %s%s in %s.", did, edited.Key, scope, edited.File)
		} else {
			a.say("There was nothing to change%s in %s.", scope, edited.File)
		}
		if origin := offered.Settings().Overrider(place.Workspace, edit); origin != "" {
			remark(page.Caution("note: "), fmt.Sprintf("here, %s comes from %s", edited.Key, origin))
		}
		return nil
	}
	return command
}
