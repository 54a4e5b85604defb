package setup

import (
	"os"
	"slices"
	"strings"

	"github.com/carryover/carryover/configs/clients"
	"github.com/carryover/carryover/host/internal/setup/jsonc"
)

// Packaged lists the clients that start Carryover from its plugin or bundle, and so need no init.
func (m Machine) Packaged() []*clients.Client {
	var found []*clients.Client
	if m.pluginIsOn() {
		found = append(found, clients.ClaudeCode)
	}
	// A bundle's folder is named for its source, its author and itself, with dots between.
	bundles, _ := os.ReadDir(m.Path(clients.ClaudeDesktop.Folder.To("Claude Extensions"))) // usually there is no such folder
	if slices.ContainsFunc(bundles, func(bundle os.DirEntry) bool { return strings.HasSuffix(bundle.Name(), "."+serverName) }) {
		found = append(found, clients.ClaudeDesktop)
	}
	return found
}

// pluginIsOn reads Claude Code's settings in its own order, in which the last word holds.
func (m Machine) pluginIsOn() (on bool) {
	for _, global := range slices.Backward(m.scopes(clients.ClaudeCode)) {
		_, paths := m.files(clients.ClaudeCode, global)
		for _, path := range paths {
			m.readJSON(path).Decode(jsonc.Path{"enabledPlugins", "carryover@carryover"}, &on)
		}
	}
	return on
}
