package cli

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/carryover/carryover/host/internal/outbox"
	"github.com/carryover/carryover/host/internal/registry"
	"github.com/carryover/carryover/host/internal/setup"
	pb "github.com/carryover/carryover/proto/carryover/v1"
	"github.com/carryover/carryover/sdk/page"
)

// showStatus is bare `carryover`: what the plugins say of the project, and then what the host would have done.
func (a *app) showStatus(command *cobra.Command) error {
	offered := a.opened
	place := offered.Locate(person)
	if place.Problem != nil && a.options.Workspace != "" {
		return place.Problem
	} else if place.Problem != nil {
		return command.Help()
	}
	var blocks []*pb.Block
	var p page.Page
	troubled := len(place.Settings.Problems) > 0 || slices.ContainsFunc(offered.Plugins(), registry.Broken)
	for _, tool := range offered.Commands() {
		if !tool.Declared.GetCommand().GetStatus() || offered.Usable(tool.Plugin, place.Workspace) != nil {
			continue
		}
		_, text, err := a.textOf(command.Context(), tool, json.RawMessage("{}"))
		if blocks = append(blocks, text.GetBlocks()...); err != nil {
			p.Note(warningLabel + err.Error())
			troubled = true
		}
	}
	if machine, err := setup.ThisMachine(place.Workspace, offered.Home); err == nil && len(machine.SetUp(false))+len(machine.SetUp(true))+len(machine.Packaged()) == 0 {
		p.Advice("carryover init", "Set Carryover up in your editors and agents")
	}
	if waiting := offered.Outbox.List(); slices.ContainsFunc(waiting, func(w outbox.Waiting) bool { return w.Status == outbox.Failed }) {
		p.Advice("carryover outbox list", "See why a delivery has failed")
	} else if len(waiting) > 0 {
		p.Advice("carryover outbox flush", fmt.Sprintf("Send what waits in the outbox (%d)", len(waiting)))
	}
	if troubled {
		p.Advice("carryover doctor", "See what is wrong with the settings or a plugin")
	}
	p.Advice("carryover --help", "List the commands")
	a.show(&pb.Page{Blocks: append(blocks, p.Wire().GetBlocks()...)})
	return nil
}
