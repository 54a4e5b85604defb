// Package clients describes each editor and agent that Carryover works with:
// its names, its folders and the variables that move them, the dialects of its
// settings and hooks, and how to start it. The host and the plugins both take
// these facts from here. The folders beside this file hold what init writes.
package clients

import (
	"fmt"
	"slices"
	"strings"
)

// Client is one editor or agent.
type Client struct {
	// Name is what commands take and plugins are told, such as "claude-code".
	Name string
	// Title is what people call it.
	Title string
	// Introductions are words, one of which is in the name that it gives to an MCP server.
	Introductions []string
	// Program is the command that shows that it is installed.
	Program string
	// Marker is what it keeps in a project.
	Marker string
	// ContextFiles are the files in which it is given a project's rules.
	ContextFiles []string

	// Folder holds the user's settings.
	Folder Place
	// Logs are the folders that may hold its sessions.
	Logs []Place
	// LogVariables bear on its logs without being the start of a Place.
	LogVariables []string

	Server Server
	// Rejects is what it is known not to read in its JSON files.
	Rejects Syntax
	// Hooks is nil for a client without any.
	Hooks *Hooks
	// Allow is nil for a client that keeps no list of tools that run unasked.
	Allow *Allow
	// Start is nil for a client that has no agent for the terminal.
	Start *Start
	// Next is what the user must still do in the client after init.
	Next string
}

// Syntax is a set of things that people write in JSON, and that the standard does not have.
type Syntax struct{ Comments, TrailingCommas, ByteOrderMark bool }

// Server is how a client lists its MCP servers.
type Server struct {
	// Project is the file in a project, and is empty when projects have none.
	Project string
	// User is the file for all projects.
	User Place
	// Key is the member or table that holds the servers.
	Key     string
	Dialect Dialect
	// Type is an entry's "type", where it has one.
	Type string
	Pin  Pin
	// Withheld matches the variables that the client keeps from a server whose
	// entry does not name them. It is nil where an entry need name none.
	Withheld func(variable string) bool
}

// Dialect is the form of a server's entry.
type Dialect int

// The forms.
const (
	Standard Dialect = iota // JSON, with "command", "args" and "env"
	Table                   // TOML, with "command", "args" and "env_vars"
	ArgList                 // JSON, with the arguments in "command"; the file's name may end in .jsonc
)

// Allow is a client's list of the tools that it runs without asking.
type Allow struct {
	// List leads to the list, from the top of the file that holds the hooks.
	List []string
	// InEntry means that List starts at the server's entry instead.
	InEntry bool
	// Rule is a tool's name in the list, with SERVER and TOOL to fill in.
	Rule string
	// Policy is a file of Carryover's own that takes the list's place among the user's files.
	Policy Place
}

// Start is how to run a client's agent at a terminal, with a first prompt.
type Start struct {
	// Programs are the names that its command may have.
	Programs []string
	// Command goes before the user's arguments, and Prompt between them and the prompt.
	Command []string
	Prompt  string
	// Attaches means that it reads the file that a prompt names as @path.
	Attaches bool
}

// Pin is how a server's entry names the workspace.
type Pin int

// The ways to name the workspace.
const (
	PinNone        Pin = iota // the client tells the server, or each call does
	PinVariable               // ${workspaceFolder}
	PinVariableOwn            // the same, but a user's file with it fails when no folder is open
	PinPath                   // the folder itself, which is of no use to a team
)

// Hooks is a client's hook dialect.
type Hooks struct {
	// Project is the file in a project, and Personal one there that is not meant for commits.
	Project, Personal string
	// User is the file for all projects.
	User  Place
	Shape Shape
	// Start and Prompt are the events' names. Prompt is empty unless the client
	// takes text at that event and its transcript reports token counts.
	Start, Prompt string
	// Failure is the event of a turn that an error ended, where the answer can reach the person.
	Failure string
	Reply   Reply
	// Milliseconds is the unit of "timeout", in place of seconds.
	Milliseconds bool
	// Windows is what runs the command there.
	Windows Shell
	// MaxBytes is the most text that the client takes.
	MaxBytes int
}

// Shape is the layout of a hooks file.
type Shape int

// The layouts.
const (
	Grouped   Shape = iota // hooks.<event>[].hooks[]
	Versioned              // hooks.<event>[], with a version
	Flat                   // hooks.<event>[]
	Triggered              // hooks[], each with its trigger
	Module                 // JavaScript, all of it Carryover's
)

// Reply is where a hook's output has the text for the agent.
type Reply int

// The places.
const (
	Nested       Reply = iota // hookSpecificOutput.additionalContext
	NestedAndTop              // that, and additionalContext
	Top                       // additional_context
	Plain                     // the whole output
)

// Shell is what runs a hook's command on Windows.
type Shell int

// The shells.
const (
	AnyShell   Shell = iota // one that takes a path in double quotes
	PowerShell              // always
	NamedShell              // the one that the hook's "shell" names
)

// Events lists the events that Carryover answers.
func (h *Hooks) Events() []string {
	return slices.DeleteFunc([]string{h.Start, h.Prompt, h.Failure}, func(event string) bool { return event == "" })
}

// All lists the clients.
func All() []*Client {
	return []*Client{Cursor, Kiro, ClaudeCode, ClaudeDesktop, Codex, Gemini, OpenCode, Copilot, Qwen, VSCode}
}

// Names lists the clients' names.
func Names() []string {
	var names []string
	for _, client := range All() {
		names = append(names, client.Name)
	}
	return names
}

// Named returns the client of that name, or the one whose command it is.
func Named(name string) (*Client, error) {
	for _, client := range All() {
		if strings.EqualFold(client.Name, name) || name != "" && name == client.Program {
			return client, nil
		}
	}
	return nil, fmt.Errorf("unknown client %q: choose from %s", name, strings.Join(Names(), ", "))
}

// Introduced returns the name of the client that gave its own to an MCP
// server, or that same name for a client that is not known.
func Introduced(own string) string {
	words := strings.ReplaceAll(strings.ToLower(own), " ", "-")
	// Editors that are built on VS Code name it too, so it is the last of All.
	for _, client := range All() {
		if slices.ContainsFunc(client.Introductions, func(word string) bool { return strings.Contains(words, word) }) {
			return client.Name
		}
	}
	return own
}

// Variables lists, sorted, those that a process needs to find and read every client's logs.
func Variables() []string {
	var names []string
	for _, client := range All() {
		names = append(names, client.LogVariables...)
		for _, place := range client.Logs {
			names = append(names, place.variables()...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// PerProject reports whether the client reads a configuration in the project.
func (c *Client) PerProject() bool { return c.Server.Project != "" }
