package cli

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/carryover/carryover/host/internal/registry"
	"github.com/carryover/carryover/host/internal/supervisor"
	"github.com/carryover/carryover/sdk/page"
)

func (a *app) pluginsCommand() *cobra.Command {
	return group("plugins", "List, install, test and remove plugins, or start one of your own",
		a.withJSON(a.withFreshPlugins(a.command("list", "Show what was found, and why any plugin is off", cobra.NoArgs, a.listPlugins))),
		a.withJSON(a.command("install PATH", "Install or upgrade a plugin, from its program or its Go module's folder", takes(1, 1), a.installPlugin)),
		a.pluginCommand("remove", "Remove a plugin that you installed", a.removePlugin),
		a.withJSON(a.withFreshPlugins(a.pluginCommand("test", "Run a plugin's own checks, and deliver a made-up entry to a sink", a.testPlugin))),
		a.pluginLogsCommand(), a.newPluginCommand())
}

type pluginReport struct {
	Name    string `json:"name"`
	Version string `json:"version,omitempty"`
	// Status is "on", "off", "broken" or "misnamed".
	Status  string   `json:"status"`
	Program string   `json:"program,omitempty"`
	Tools   []string `json:"tools"`
	// Commands are those that are not offered to models.
	Commands []string `json:"commands,omitempty"`
	// Sink is "set up" or "not set up", for a sink.
	Sink string `json:"sink,omitempty"`
	// Notes say why it is off or broken, and what else is worth knowing.
	Notes []string `json:"notes,omitempty"`
}

func (a *app) listPlugins(_ context.Context, _ []string) error {
	place := a.opened.Locate(person)
	var reports []pluginReport
	for _, plugin := range a.opened.Plugins() {
		reports = append(reports, reportOn(plugin, a.opened, place))
	}
	for _, stray := range a.opened.Strays() {
		reports = append(reports, pluginReport{Name: filepath.Base(stray.Path), Status: "misnamed", Program: stray.Path, Tools: []string{}, Notes: []string{stray.Reason}})
	}
	var p page.Page
	table := p.Table(page.Whole("PLUGIN"), page.Whole("STATUS"), page.Whole("TOOLS"), page.Whole("SINK"), page.Cut("VERSION"), page.Wrapped("FOLDER"))
	for _, report := range reports {
		status := page.Bad(report.Status)
		switch report.Status {
		case "on":
			status = page.Good(report.Status)
		case "off":
			status = page.Faint(report.Status)
		}
		folder, _ := filepath.Split(report.Program)
		table.Row(page.Name(report.Name), status, page.Plain(strconv.Itoa(len(report.Tools))), page.Plain(report.Sink), page.Faint(report.Version), page.Faint(a.short(folder)))
		for _, note := range report.Notes {
			p.Item(page.Caution("note: "), page.Plain(note))
		}
	}
	a.printEither(reports, &p)
	return nil
}

func reportOn(plugin *supervisor.Plugin, offered *registry.Registry, place registry.Place) pluginReport {
	report := pluginReport{Name: plugin.Name, Version: plugin.Manifest.GetVersion(), Status: "on", Program: plugin.Program, Tools: []string{}}
	if err := place.Usable(plugin); err != nil {
		report.Status, report.Notes = "off", []string{err.Error()}
		if registry.Broken(plugin) {
			report.Status = "broken"
		}
	}
	for _, tool := range offered.Commands() {
		if tool.Plugin != plugin.Name {
			continue
		}
		if tool.OnlyCommand() {
			report.Commands = append(report.Commands, cmp.Or(tool.Declared.GetCommand().GetName(), flagName(tool.Name)))
			continue
		}
		report.Tools = append(report.Tools, tool.Name)
		if declared := tool.Declared.GetName(); declared != tool.Name {
			report.Notes = append(report.Notes, fmt.Sprintf("the tool %s of plugin %s is offered as %s, as its name is taken", declared, plugin.Name, tool.Name))
		}
	}
	if plugin.Declared().GetSink() != nil {
		report.Sink = "set up"
		if err := registry.Unmet(plugin, place.Settings.Of(plugin.Name)); err != nil {
			report.Sink, report.Notes = "not set up", append(report.Notes, err.Error())
		}
	}
	for _, program := range plugin.Shadowed {
		report.Notes = append(report.Notes, fmt.Sprintf("%s is not used, as %s comes first", program, plugin.Program))
	}
	return report
}
