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
	// Hooks is nil for a client without any.
	Hooks *Hooks
	// Next is what the user must still do in the client after init.
	Next string
}

// Server is how a client lists its MCP servers.
type Server struct {
	// Project is the file in a project, and is empty when projects have none.
	Project string
	// User is the file for all projects.
	User Place
	// Key is the member or table that holds the servers.
	Key string
	// Type is an entry's "type", where it has one.
	Type string
	Pin  Pin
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
	// Milliseconds is the unit of "timeout", in place of seconds.
	Milliseconds bool
	// PowerShell runs the command on Windows.
	PowerShell bool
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
)

// All lists the clients.
func All() []*Client {
	return []*Client{Cursor, Kiro, ClaudeCode, ClaudeDesktop, Codex, Gemini, VSCode}
}

// Names lists the clients' names.
func Names() []string {
	var names []string
	for _, client := range All() {
		names = append(names, client.Name)
	}
	return names
}

// Named returns the client of that name.
func Named(name string) (*Client, error) {
	for _, client := range All() {
		if strings.EqualFold(client.Name, name) {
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
