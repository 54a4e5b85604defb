package setup

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/carryover/carryover/configs/clients"
)

// Advice says what is left for the user to do or know after Setup has added
// Carryover to the clients with these changes.
func (m Machine) Advice(chosen []*clients.Client, changes []Change, options Options) []string {
	var notes []string
	var allowing []string
	holdsPaths := false
	for _, client := range chosen {
		did := func(actions ...Action) bool {
			return slices.ContainsFunc(changes, func(c Change) bool { return c.Client == client.Name && slices.Contains(actions, c.Action) })
		}
		personal := !options.Global && !options.Team && client.PerProject()
		if personal && m.Portable(client) {
			notes = append(notes, fmt.Sprintf("%s finds carryover on PATH, as a team's file does, and that was kept. For a full path, run init with --remove and then again.", client.Server.Project))
		} else if personal && did(Created, Updated) {
			holdsPaths = true
		}
		own, hasOwn := m.ownEntry(client, options)
		if hasOwn {
			notes = append(notes, fmt.Sprintf("%s: %q already starts Carryover, so no second server was added.", own.path, own.name))
		}
		if !did(Failed) {
			for _, f := range (check{Machine: m, client: client, global: options.Global || !client.PerProject()}).syntaxFaults() {
				notes = append(notes, f.path+": "+f.detail+"; "+f.fix+".")
			}
		}
		if did(Created, Updated) && !did(Failed) && !options.DryRun {
			notes = append(notes, client.Next)
			if client.Allow != nil && (!hasOwn || !client.Allow.InEntry) {
				allowing = append(allowing, client.Title)
			}
		}
	}
	if len(allowing) > 0 && len(m.ReadOnlyTools) > 0 {
		notes = append(notes, fmt.Sprintf("These read-only tools are allowed without a question in %s: %s.", strings.Join(allowing, ", "), strings.Join(m.ReadOnlyTools, ", ")))
	}
	if holdsPaths {
		notes = append(notes, "These files hold this machine's paths. Ignore them in git, or use --team for files to commit.")
	}
	if options.Team {
		notes = append(notes, "Commit these files. Everyone needs carryover on the PATH that their editor starts with.")
		if m.lookPath(serverName) == "" {
			notes = append(notes, "It is not on yours: add "+filepath.Dir(m.Program)+".")
		}
	}
	for _, old := range m.replaced(chosen) {
		notes = append(notes, old.Detail+". To switch, "+old.Cure+".")
	}
	return notes
}

// Portable reports whether a client's project file finds Carryover on PATH, as a team's does.
func (m Machine) Portable(client *clients.Client) bool {
	path, _ := m.files(client, false)
	servers, _ := m.readServers(client, path) // a broken file names no program
	return servers[serverName].Command == serverName
}
