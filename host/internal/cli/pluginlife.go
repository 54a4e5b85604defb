package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/hashicorp/go-hclog"
	"github.com/spf13/cobra"

	"github.com/carryover/carryover/host/internal/registry"
	"github.com/carryover/carryover/host/internal/spelling"
	"github.com/carryover/carryover/host/internal/supervisor"
	"github.com/carryover/carryover/sdk"
	"github.com/carryover/carryover/sdk/page"
)

func (a *app) installPluginCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "install PATH", Short: "Install or upgrade a plugin, from its program or its Go module's folder", Args: takes(1, 1),
	}
	asJSON := jsonFlag(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		offered, err := a.registry(command.Context())
		if err != nil {
			return err
		}
		plugin, replaced, err := offered.Install(command.Context(), args[0])
		if err != nil {
			return err
		}
		report := reportOn(plugin, offered, offered.Locate(person))
		if *asJSON {
			a.printJSON(report)
			return nil
		}
		lines := []string{fmt.Sprintf("Installed %s as %s.", plugin.Name, plugin.Program)}
		if replaced {
			lines[0] = fmt.Sprintf("Upgraded %s in %s.", plugin.Name, plugin.Program)
		}
		if len(report.Tools) > 0 {
			lines = append(lines, "Its tools: "+strings.Join(report.Tools, ", ")+".")
		}
		if len(report.Commands) > 0 {
			lines = append(lines, "Its commands, which models are not offered: "+strings.Join(report.Commands, ", ")+".")
		}
		if lines = append(lines, report.Notes...); report.Sink != "" {
			lines = append(lines, fmt.Sprintf("`carryover config set %s.KEY VALUE` sets it up, `carryover plugins test %[1]s` tries it, and `carryover publish` sends it past sessions.", plugin.Name))
		}
		a.say("%s", strings.Join(lines, "\n"))
		return nil
	}
	return command
}

// pluginCommand is a command about one installed plugin.
func (a *app) pluginCommand(name, short string, run func(*cobra.Command, *registry.Registry, *supervisor.Plugin) error) *cobra.Command {
	return &cobra.Command{
		Use: name + " NAME", Short: short, Args: takes(1, 1),
		RunE: func(command *cobra.Command, args []string) error {
			offered, err := a.registry(command.Context())
			if err != nil {
				return err
			}
			name := strings.TrimPrefix(args[0], "carryover-plugin-")
			if plugin := offered.Plugin(name); plugin != nil {
				return run(command, offered, plugin)
			}
			var names []string
			for _, plugin := range offered.Plugins() {
				names = append(names, plugin.Name)
			}
			return fmt.Errorf("no plugin named %.100s is installed; %s", name, spelling.Hint(name, names))
		},
	}
}

func (a *app) removePluginCommand() *cobra.Command {
	return a.pluginCommand("remove", "Remove a plugin that you installed", func(_ *cobra.Command, offered *registry.Registry, plugin *supervisor.Plugin) error {
		if err := plugin.Remove(); err != nil {
			return err
		}
		a.say("Removed %s. Any settings for it stay; `carryover config unset %[1]s` deletes them.", plugin.Name)
		waiting := 0
		for _, entry := range offered.Outbox.List() {
			if entry.Sink == plugin.Name {
				waiting++
			}
		}
		if waiting > 0 {
			a.say("The outbox keeps %s for it, in case it is installed again; `carryover outbox drop --all --sink %s` gives them up.", page.Count(waiting, "item"), plugin.Name)
		}
		return nil
	})
}

func (a *app) testPluginCommand() *cobra.Command {
	var asJSON *bool
	command := a.pluginCommand("test", "Run a plugin's own checks, and deliver a made-up entry to a sink", func(command *cobra.Command, offered *registry.Registry, plugin *supervisor.Plugin) error {
		place := offered.Locate(person)
		if err := place.Usable(plugin); err != nil {
			return err
		}
		if a.logLevel == "" {
			plugin.Log.SetLevel(min(plugin.Log.GetLevel(), hclog.Debug))
		}
		findings, err := offered.Check(command.Context(), plugin, place)
		if err != nil {
			return err
		}
		findings = slices.Insert(findings, 0, sdk.Finding{Subject: "plugin " + plugin.Name, Detail: "starts, from " + plugin.Program})
		if plugin.MayBeSink() {
			delivery, err := offered.TestSink(command.Context(), plugin, place)
			tested := sdk.Finding{Subject: "test entry", Detail: "delivered to " + cmp.Or(delivery.Location, plugin.Name), Cure: delivery.Warning}
			if err != nil {
				tested = finding("test entry", err.Error(), "correct that, and test again")
			}
			findings = append(findings, tested)
		}
		return a.printFindings(findings, *asJSON)
	})
	asJSON = jsonFlag(command)
	command.PreRun = func(*cobra.Command, []string) { a.options.Fresh = true }
	return command
}

func (a *app) pluginLogsCommand() *cobra.Command {
	var most uint
	command := a.pluginCommand("logs", "Show the end of a plugin's log, secrets masked", func(_ *cobra.Command, offered *registry.Registry, plugin *supervisor.Plugin) error {
		var lines []string
		for _, file := range supervisor.LogFiles(offered.Home, plugin.Name) {
			text, err := os.ReadFile(file)
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
			lines = slices.AppendSeq(lines, strings.Lines(string(text)))
		}
		if len(lines) == 0 {
			remark(page.Span{}, "Plugin "+plugin.Name+" has logged nothing.")
		}
		if most > 0 && uint(len(lines)) > most {
			lines = lines[uint(len(lines))-most:]
		}
		a.print(strings.Join(lines, ""))
		return nil
	})
	command.Flags().UintVarP(&most, "lines", "n", 100, "show this `number` of lines; 0 is all")
	return command
}
