package setup

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/carryover/carryover/configs/clients"
	"github.com/carryover/carryover/host/internal/setup/jsonc"
)

// scopes lists the values of "global" for which a client has files here.
func (m Machine) scopes(client *clients.Client) []bool {
	if m.Workspace == "" || !client.PerProject() {
		return []bool{true}
	}
	return []bool{false, true}
}

func (m Machine) readServers(client *clients.Client, path string) (map[string]server, error) {
	text, err := m.read(path)
	if err != nil {
		return nil, err
	}
	return serversIn(client, text.Body)
}

// entry is a server, and where it stands.
type entry struct {
	server
	name, path string
	// global means that it holds in all projects.
	global bool
}

// entries lists every server that a client has here. A file that cannot be
// read has none; Setup and Status name its fault.
func (m Machine) entries(client *clients.Client) []entry {
	var found []entry
	add := func(servers map[string]server, path string, global bool) {
		for _, name := range slices.Sorted(maps.Keys(servers)) {
			found = append(found, entry{servers[name], name, path, global})
		}
	}
	for _, global := range m.scopes(client) {
		path, _ := m.files(client, global)
		servers, _ := m.readServers(client, path)
		add(servers, path, global)
		if global && client == clients.ClaudeCode && m.Workspace != "" {
			add(serversAt(client, m.readJSON(path), m.claudeProject().To(client.Server.Key)), path, false)
		}
	}
	return found
}

// claudeProject is where Claude Code's own file has the project's settings, and the servers of `claude mcp add`.
func (m Machine) claudeProject() jsonc.Path {
	return jsonc.Path{"projects", filepath.ToSlash(m.Workspace)}
}

// entryIn returns Carryover's entry for all projects, or that for this one.
func (m Machine) entryIn(client *clients.Client, global bool) (found entry, present bool) {
	for _, e := range m.entries(client) {
		if e.global != global {
			continue
		}
		if e.name == serverName {
			return e, true
		}
		if !present && !e.off() && m.launch(client, Options{}).starts(e.server) {
			found, present = e, true
		}
	}
	return found, present
}

// ownEntry returns an entry of the user's making that starts Carryover and
// serves where init would add one, as when an old server's was given the new command.
func (m Machine) ownEntry(client *clients.Client, options Options) (entry, bool) {
	global := options.Global || !client.PerProject()
	found, present := m.entryIn(client, global)
	// A team cannot rely on one person's files.
	if options.Team && filepath.IsAbs(found.path) {
		return entry{}, false
	}
	if !present && !global && !options.Team {
		found, present = m.entryIn(client, true)
	}
	if l := m.launch(client, options); !present || found.name == serverName && (l.runs(found.Command) || !l.starts(found.server)) {
		return entry{}, false
	}
	return found, true
}

// ownsServerFile tells apart the clients that share one. It belongs to those
// that have Carryover's hooks or, where none has, to the first.
func (m Machine) ownsServerFile(client *clients.Client, global bool) bool {
	all := clients.All()
	return !slices.ContainsFunc(m.sharers(client, global), func(other *clients.Client) bool {
		return m.hasHooks(other, global) || slices.Index(all, other) < slices.Index(all, client)
	}) || m.hasHooks(client, global)
}

func (m Machine) hooksIn(client *clients.Client, path string) []hook {
	var found []hook
	if client.Hooks.Shape == clients.Module {
		text, _ := m.read(path) // init names a fault
		if program, ours := moduleProgram(text.Body); ours {
			for _, event := range client.Hooks.Events() {
				found = append(found, hook{program: program, event: event, path: path})
			}
		}
		return found
	}
	doc := m.readJSON(path)
	for _, event := range client.Hooks.Events() {
		for _, installed := range m.launch(client, Options{}).findHooks(doc, event) {
			installed.path = path
			found = append(found, installed)
		}
	}
	return found
}

func (m Machine) hasHooks(client *clients.Client, global bool) bool {
	_, paths := m.files(client, global)
	return slices.ContainsFunc(paths, func(path string) bool { return len(m.hooksIn(client, path)) > 0 })
}
