package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/hashicorp/go-hclog"
	"github.com/spf13/cobra"

	"github.com/carryover/carryover/host/internal/spelling"
	"github.com/carryover/carryover/host/internal/supervisor"
	"github.com/carryover/carryover/sdk"
	"github.com/carryover/carryover/sdk/page"
)

func (a *app) installPlugin(ctx context.Context, args []string) error {
	plugin, replaced, err := a.opened.Install(ctx, args[0])
	if err != nil {
		return err
	}
	report := reportOn(plugin, a.opened, a.opened.Locate(person))
	if a.asJSON {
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

// pluginCommand is a command about one installed plugin.
func (a *app) pluginCommand(name, short string, run func(context.Context, *supervisor.Plugin) error) *cobra.Command {
	return a.command(name+" NAME", short, takes(1, 1), func(ctx context.Context, args []string) error {
		name := strings.TrimPrefix(args[0], supervisor.ProgramPrefix)
		if plugin := a.opened.Plugin(name); plugin != nil {
			return run(ctx, plugin)
		}
		return fmt.Errorf("no plugin named %.100s is installed; %s", name, spelling.Hint(name, a.pluginNames()))
	})
}

func (a *app) pluginNames() (names []string) {
	for _, plugin := range a.opened.Plugins() {
		names = append(names, plugin.Name)
	}
	return names
}

func (a *app) removePlugin(_ context.Context, plugin *supervisor.Plugin) error {
	if err := plugin.Remove(); err != nil {
		return err
	}
	a.say("Removed %s. Any settings for it stay; `carryover config unset %[1]s` deletes them.", plugin.Name)
	if waiting := len(a.opened.Outbox.Slots(plugin.Name)); waiting > 0 {
		a.say("The outbox keeps %s for it, in case it is installed again; `carryover outbox drop --all --sink %s` gives them up.", page.Count(waiting, "item"), plugin.Name)
	}
	return nil
}

func (a *app) testPlugin(ctx context.Context, plugin *supervisor.Plugin) error {
	place := a.opened.Locate(person)
	if err := place.Usable(plugin); err != nil {
		return err
	}
	if a.logLevel == "" {
		plugin.Log.SetLevel(min(plugin.Log.GetLevel(), hclog.Debug))
	}
	findings, err := a.opened.Check(ctx, plugin, place)
	if err != nil {
		return err
	}
	findings = slices.Insert(findings, 0, sdk.Finding{Subject: "plugin " + plugin.Name, Detail: "starts, from " + plugin.Program})
	if plugin.MayBeSink() {
		delivery, err := a.opened.TestSink(ctx, plugin, place)
		tested := sdk.Finding{Subject: "test entry", Detail: "delivered to " + cmp.Or(delivery.Location, plugin.Name), Cure: delivery.Warning}
		if err != nil {
			tested = finding("test entry", err.Error(), "correct that, and test again")
		}
		findings = append(findings, tested)
	}
	return a.printFindings(findings)
}

func (a *app) pluginLogsCommand() *cobra.Command {
	var most uint
	command := a.pluginCommand("logs", "Show the end of a plugin's log, secrets masked", func(_ context.Context, plugin *supervisor.Plugin) error {
		var lines []string
		for _, file := range supervisor.LogFiles(a.opened.Home, plugin.Name) {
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
