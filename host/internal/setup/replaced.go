package setup

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/carryover/carryover/configs/clients"
	"github.com/carryover/carryover/sdk"
)

// predecessor is a server whose tools Carryover has under the same names.
type predecessor struct {
	title string
	// name is what its entry, program, folder or image is called, once "mcp"
	// and "server" are left out.
	name   string
	advice string
}

var predecessors = []predecessor{
	{"MCP Session Closer", "session-closer",
		"its history in .agent-os is read as it is; move any Notion variables to plugins.notion in ~/.carryover/config.yaml"},
	{"MCP Context Manager", "context-manager",
		"its summaries in context-summaries are read as they are"},
	{"Notes MCP Server", "notes",
		"set plugins.notes.dir in ~/.carryover/config.yaml to its vault"},
}

// replaced finds, in the clients' files, the servers that Carryover replaces,
// and says how to switch. It changes nothing and shows no variable's value.
func (m Machine) replaced(chosen []*clients.Client) []sdk.Finding {
	var findings []sdk.Finding
	var seen []string
	for _, client := range chosen {
		own, _ := m.ownEntry(client, Options{})
		for _, e := range m.entries(client) {
			if old, found := recognise(e.name, e.server); found && e.name != own.name && !slices.Contains(seen, e.path+e.name) {
				seen = append(seen, e.path+e.name) // two clients may share the file
				findings = append(findings, sdk.Finding{
					Subject: client.Name,
					Detail:  fmt.Sprintf("%s: %q looks like %s, whose tools Carryover has under the same names", e.path, e.name, old.title),
					Cure:    "delete that entry, so that the agent sees each tool once; " + old.advice,
				})
			}
		}
	}
	power := filepath.Join(m.UserHome, ".kiro", "powers", "installed")
	installed, _ := filepath.Glob(filepath.Join(power, "*context-manager*"))
	if len(installed) > 0 && slices.ContainsFunc(chosen, func(c *clients.Client) bool { return c.Name == "kiro" }) {
		findings = append(findings, sdk.Finding{
			Subject: "kiro",
			Detail:  installed[0] + " looks like the Power of MCP Context Manager",
			Cure:    "uninstall it in Kiro's Powers panel; `carryover power export DIR` writes its successor",
		})
	}
	return findings
}

func recognise(name string, entry server) (predecessor, bool) {
	if name == serverName || entry.off() {
		return predecessor{}, false
	}
	// A folder that is merely called "notes" is some other server's data.
	words := []string{name}
	for _, arg := range append([]string{entry.Command}, entry.Args...) {
		for _, part := range strings.FieldsFunc(arg, func(r rune) bool { return strings.ContainsRune(`/\:@.`, r) }) {
			if strings.ContainsAny(part, "-_") {
				words = append(words, part)
			}
		}
	}
	for _, word := range words {
		parts := strings.FieldsFunc(strings.ToLower(word), func(r rune) bool { return r == '-' || r == '_' || r == ' ' })
		parts = slices.DeleteFunc(parts, func(part string) bool { return part == "mcp" || part == "server" })
		for _, old := range predecessors {
			if old.name == strings.Join(parts, "-") {
				return old, true
			}
		}
	}
	return predecessor{}, false
}
