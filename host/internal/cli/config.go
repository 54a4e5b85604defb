package cli

import (
	"github.com/spf13/cobra"

	"github.com/carryover/carryover/host/internal/config"
	"github.com/carryover/carryover/host/internal/jsonobject"
)

func (a *app) configCommand() *cobra.Command {
	command := &cobra.Command{Use: "config", Short: "Show every setting and where it came from, secrets masked", Args: cobra.NoArgs}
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
		rows := [][]string{{"SETTING", "FROM", "VALUE"}}
		for _, setting := range report.Settings {
			value, isText := setting.Value.(string)
			if !isText && setting.Value != nil {
				value = string(jsonobject.Encode(setting.Value))
			}
			rows = append(rows, []string{setting.Key, setting.Origin, value})
		}
		a.printEither(*asJSON, report, rows)
		for _, problem := range report.Problems {
			tell("problem: " + problem + "\n")
		}
		if len(report.Problems) > 0 {
			return errReported
		}
		return nil
	}
	return command
}
