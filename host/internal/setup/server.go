package setup

import (
	"fmt"
	"slices"

	"github.com/carryover/carryover/configs/clients"
	"github.com/carryover/carryover/host/internal/setup/jsonc"
)

// server is an entry in a client's list of MCP servers.
type server struct {
	Type    string         `json:"type,omitempty" toml:"-"`
	Command string         `json:"command" toml:"command"`
	Args    []string       `json:"args" toml:"args"`
	Env     map[string]any `json:"env,omitempty" toml:"env"`
	// Passed are Codex's names of variables. One may be a table.
	Passed []any `json:"-" toml:"env_vars"`
	// Kiro turns a server off with Disabled, and Codex and OpenCode with Enabled.
	Disabled bool  `json:"disabled,omitempty" toml:"-"`
	Enabled  *bool `json:"enabled,omitempty" toml:"enabled"`
}

// argListServer is an entry in the dialect clients.ArgList.
type argListServer struct {
	Type    string         `json:"type"`
	Command []string       `json:"command"`
	Env     map[string]any `json:"environment,omitempty"`
	Enabled *bool          `json:"enabled,omitempty"`
}

func (s server) off() bool { return s.Disabled || s.Enabled != nil && !*s.Enabled }

// lacks returns those of the variables that the entry neither sets nor passes on.
func (s server) lacks(variables []string) []string {
	return slices.DeleteFunc(slices.Clone(variables), func(name string) bool {
		return s.Env[name] != nil || slices.Contains(s.Passed, any(name))
	})
}

// hasOwnVariables reports whether the entry sets any to more than its own value.
func (s server) hasOwnVariables() bool {
	for name, value := range s.Env {
		if value != any(placeholder(name)) {
			return true
		}
	}
	return false
}

func placeholder(variable string) string { return "${" + variable + "}" }

// serversIn reads the entries of a client's file, by name.
func serversIn(client *clients.Client, text string) (map[string]server, error) {
	if client.Server.Dialect == clients.Table {
		return codexServers(text)
	}
	doc, err := parseJSON(text, "\n")
	if err != nil {
		return nil, err
	}
	return serversAt(client, doc, jsonc.Path{client.Server.Key}), nil
}

func serversAt(client *clients.Client, doc *jsonc.Document, path jsonc.Path) map[string]server {
	found := map[string]server{}
	for _, name := range doc.Keys(path) {
		found[name] = serverAt(client, doc, path.To(name))
	}
	return found
}

// serverAt takes the fields that fit: an odd one leaves the others filled.
func serverAt(client *clients.Client, doc *jsonc.Document, path jsonc.Path) (entry server) {
	if client.Server.Dialect != clients.ArgList {
		doc.Decode(path, &entry)
		return entry
	}
	var listed argListServer
	if doc.Decode(path, &listed); len(listed.Command) > 0 {
		entry.Command, entry.Args = listed.Command[0], listed.Command[1:]
	}
	entry.Env, entry.Enabled = listed.Env, listed.Enabled
	return entry
}

func (l launch) serverEdit(remove bool) edit {
	switch codex := l.client.Server.Dialect == clients.Table; {
	case codex && remove:
		return l.removeCodexServer
	case codex:
		return l.addCodexServer
	case remove:
		return editJSON(l.removeServer)
	}
	return editJSON(l.addServer)
}

// schemaPath is a member that OpenCode adds to each of its files.
var schemaPath = jsonc.Path{"$schema"}

func (l launch) addServer(f jsonFile) error {
	path := jsonc.Path{l.client.Server.Key, serverName}
	var fresh any = server{Type: l.client.Server.Type, Command: l.program, Args: l.args}
	command := path.To("command")
	if l.client.Server.Dialect == clients.ArgList {
		fresh, command = argListServer{Type: l.client.Server.Type, Command: append([]string{l.program}, l.args...)}, command.At(0)
	}
	if f.Kind(path) == jsonc.Missing {
		if l.client.Server.Dialect == clients.ArgList && f.Kind(schemaPath) != jsonc.Missing {
			f.page.note(place(schemaPath), "")
		}
		if err := f.add(path.Parent(), jsonc.Object, serverName, fresh); err != nil {
			return err
		}
	}
	entry := serverAt(l.client, f.Document, path)
	if !l.runs(entry.Command) || f.Kind(command) == jsonc.Missing {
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
	for _, name := range entry.lacks(l.variables) {
		if err := f.add(path.To("env"), jsonc.Object, name, placeholder(name)); err != nil {
			return err
		}
	}
	if entry.Command == l.program {
		return nil
	}
	return f.Replace(command, l.program)
}

func (l launch) removeServer(f jsonFile) error {
	path := jsonc.Path{l.client.Server.Key, serverName}
	switch entry := serverAt(l.client, f.Document, path); {
	case !l.runs(entry.Command):
		return nil
	case entry.hasOwnVariables():
		return errOwnVariables(f.Line(path))
	}
	if err := f.remove(path); err != nil || l.client.Server.Dialect != clients.ArgList {
		return err
	}
	if _, theirs := f.page.take(place(schemaPath)); theirs || !slices.Equal(f.Keys(nil), schemaPath) {
		return nil
	}
	return f.remove(schemaPath)
}

func errNameTaken(line int) error {
	return fmt.Errorf("line %d: a server named %q runs another program; rename it, or keep it if it starts Carryover", line, serverName)
}

// errOwnVariables protects what may be the only copy of a token.
func errOwnVariables(line int) error {
	return fmt.Errorf(`line %d: the %q server has an "env" that init did not write; delete that first`, line, serverName)
}
