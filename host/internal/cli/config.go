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

// configRun is one run of config, or of a command below it.
type configRun struct {
	*app
	// forProject is the value of --project.
	forProject bool
}

func (a *app) configCommand() *cobra.Command {
	c := &configRun{app: a}
	command := a.withJSON(a.command("config", "Show and change settings", func(command *cobra.Command, args []string) error {
		if slices.Equal(args, []string{"list"}) { // as git and gh have it
			return nil
		}
		return knownCommand(command, args)
	}, a.listSettings))
	command.Long = "Show every setting and where it came from, with secrets masked."
	get := a.withJSON(a.command("get KEY", "Print a setting's value in this project; secrets are masked", takes(1, 1), c.get))
	get.Flags().BoolVar(&c.forProject, "project", false, "fail outside a project")
	set := a.command("set KEY VALUE", "Check a value, and write it to your own settings file", takes(2, 2), c.edit)
	set.Long = "Check a value against its plugin's schema, and write it to your own settings file.\nA VALUE of - is read from stdin, which keeps a secret out of the shell's history."
	unset := a.command("unset KEY", "Remove a key, or all of a plugin's, from your own settings file", takes(1, 1), c.edit)
	for _, edit := range []*cobra.Command{set, unset} {
		edit.Flags().BoolVar(&c.forProject, "project", false, "for this project alone, with its subfolders and worktrees")
	}
	command.AddCommand(get, set, unset)
	return command
}

func (a *app) listSettings(context.Context, []string) error {
	place := a.opened.Locate(person)
	report := struct {
		Home      string         `json:"home"`
		Workspace string         `json:"workspace,omitempty"`
		Settings  []config.Value `json:"settings"`
		Problems  []string       `json:"problems"`
	}{a.opened.Home, place.Workspace, place.Settings.Values(), []string{}}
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
	a.printEither(report, &p)
	for _, problem := range report.Problems {
		remark(page.Bad("problem: "), problem)
	}
	if len(report.Problems) > 0 {
		return errReported
	}
	return nil
}

func shown(setting config.Value) string {
	text, isText := setting.Value.(string)
	if !isText && setting.Value != nil {
		text = string(jsonobject.Encode(setting.Value))
	}
	return text
}

func (c *configRun) get(_ context.Context, args []string) error {
	place := c.opened.Locate(person)
	if c.forProject && place.Problem != nil {
		return place.Problem
	}
	value, err := c.opened.Settings().Get(place.Workspace, args[0])
	if err != nil {
		return err
	}
	var p page.Page
	p.Document(shown(value) + "\n")
	c.printEither(value, &p)
	for _, problem := range place.Settings.Problems {
		remark(page.Bad("problem: "), problem.Message)
	}
	return nil
}

// edit sets a key to a value or, given only a key, removes it.
func (c *configRun) edit(ctx context.Context, args []string) (err error) {
	place, edit, scope := c.opened.Locate(person), config.Edit{Key: args[0]}, ""
	if c.forProject {
		if place.Problem != nil {
			return place.Problem
		}
		edit.Project, scope = place.Settings.Project, " for "+place.Settings.Project
	}
	var edited config.Edited
	did := "Set"
	if len(args) == 2 {
		edited, err = c.set(ctx, edit, args[1])
	} else {
		did = "Removed"
		edited, err = c.opened.Settings().Unset(ctx, edit)
	}
	if err != nil {
		return err
	}
	if edited.Changed {
		c.say("%s %s%s in %s.", did, edited.Key, scope, edited.File)
	} else {
		c.say("There was nothing to change%s in %s.", scope, edited.File)
	}
	if origin := c.opened.Settings().Overrider(place.Workspace, edit); origin != "" {
		remark(page.Caution("note: "), fmt.Sprintf("here, %s comes from %s", edited.Key, origin))
	}
	return nil
}

func (c *configRun) set(ctx context.Context, edit config.Edit, argument string) (config.Edited, error) {
	value, err := textArgument(argument)
	if err != nil {
		return config.Edited{}, err
	}
	if argument == "-" && strings.TrimSpace(value) == "" {
		return config.Edited{}, errors.New("stdin is empty, so nothing is changed")
	}
	return c.opened.Settings().Set(ctx, edit, value)
}
