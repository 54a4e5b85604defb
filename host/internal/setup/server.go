package setup

import (
	"fmt"

	"github.com/carryover/carryover/configs/clients"
	"github.com/carryover/carryover/host/internal/setup/jsonc"
)

// server is an entry in a client's list of MCP servers.
type server struct {
	Type    string         `json:"type,omitempty" toml:"-"`
	Command string         `json:"command" toml:"command"`
	Args    []string       `json:"args" toml:"args"`
	Env     map[string]any `json:"env,omitempty" toml:"env"`
	// Kiro turns a server off with Disabled, and Codex with Enabled.
	Disabled bool  `json:"disabled,omitempty" toml:"-"`
	Enabled  *bool `json:"enabled,omitempty" toml:"enabled"`
}

func (s server) off() bool { return s.Disabled || s.Enabled != nil && !*s.Enabled }

// servers reads the entries of a client's file, by name.
func serversIn(c *clients.Client, text string) (map[string]server, error) {
	if c.Server.Key == codexTable {
		return codexServers(text)
	}
	doc, err := parseJSON(text, "\n")
	if err != nil {
		return nil, err
	}
	found := map[string]server{}
	for _, name := range doc.Keys(jsonc.Path{c.Server.Key}) {
		var entry server
		doc.Decode(jsonc.Path{c.Server.Key, name}, &entry) // an odd field leaves the others filled
		found[name] = entry
	}
	return found, nil
}

func (l launch) serverEdit(remove bool) edit {
	switch codex := l.client.Server.Key == codexTable; {
	case codex && remove:
		return l.removeCodexServer
	case codex:
		return l.addCodexServer
	case remove:
		return editJSON(l.removeServer)
	}
	return editJSON(l.addServer)
}

func (l launch) addServer(f jsonFile) error {
	path := jsonc.Path{l.client.Server.Key, serverName}
	if f.Kind(path) == jsonc.Missing {
		entry := server{Type: l.client.Server.Type, Command: l.program, Args: l.args}
		return f.add(path.Parent(), jsonc.Object, serverName, entry)
	}
	var entry server
	f.Decode(path, &entry)
	if !l.runs(entry.Command) || f.Kind(path.To("command")) == jsonc.Missing {
		return errNameTaken(f.Line(path))
	}
	if l.keeps(entry.Command) {
		return nil
	}
	if l.replacesArgs(entry.Args) && f.Kind(path.To("args")) == jsonc.Array {
		if err := f.Replace(path.To("args"), l.args); err != nil {
			return err
		}
	}
	if entry.Command == l.program {
		return nil
	}
	return f.Replace(path.To("command"), l.program)
}

func (l launch) removeServer(f jsonFile) error {
	path := jsonc.Path{l.client.Server.Key, serverName}
	var entry server
	f.Decode(path, &entry)
	switch {
	case !l.runs(entry.Command):
		return nil
	case len(entry.Env) > 0:
		return errOwnVariables(f.Line(path))
	}
	return f.remove(path)
}

func errNameTaken(line int) error {
	return fmt.Errorf("line %d: a server named %q runs another program; rename it, or keep it if it starts Carryover", line, serverName)
}

// errOwnVariables protects what may be the only copy of a token.
func errOwnVariables(line int) error {
	return fmt.Errorf(`line %d: the %q server has an "env" that init did not write; delete that first`, line, serverName)
}
