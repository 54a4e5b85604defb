// Package sdk is what a Carryover plugin imports. Describe the plugin in a
// Plugin, and hand it to Serve in a program named carryover-plugin-<name>.
//
// Arguments, results and settings are structs, and their schemas come from
// the fields' tags:
//
//	json:"name,omitempty"   the name; an argument without omitempty is required
//	jsonschema:"..."        the description
//	enum:"a,b"              the allowed values, of a string or of a list's items
//	min:"1" max:"100"       the bounds of a number
//
// A setting is a string, bool, number, []string or map[string]string, whose
// keys an enum tag limits. It may also have:
//
//	env:"A,B"               variables that set it besides CARRYOVER_<PLUGIN>_<KEY>; the first wins
//	setting:"secret"        never shown, logged or stored
//	setting:"path"          absolute, or relative to the workspace; open it with Call.Open
//	setting:"target"        a string that says where a sink writes, kept with each queued entry
//	setting:"workspace"     a repository's untrusted .carryover.yaml may set it
//	setting:"stricter"      that file may only move it to a later value of its enum
//
// Options combine, as in setting:"path,workspace".
//
// A plugin's functions run concurrently. An error fails one call and is shown
// to a person or a model, so it should say what to do next; a panic fails one
// call too. When the host goes, contexts are cancelled and the process has a
// second left. Write to Log; whatever else the plugin prints is logged as a warning.
//
// Code that builds against a release of this package builds against every
// later one, provided that it names the fields in its struct literals.
package sdk

import (
	"context"
	"fmt"
	"os"

	"github.com/carryover/carryover/proto/process"
)

// Plugin describes a plugin whose settings are the struct S. Use struct{} for
// none. Only Name is required.
type Plugin[S any] struct {
	// Name is the end of the program's name: lower-case letters, digits and hyphens.
	Name string
	// Version defaults to that of the program's Go module.
	Version string
	// Instructions tell a model, in a sentence or two, when to use the tools.
	Instructions string
	// Defaults holds the value of each setting that the user has not set.
	Defaults S

	Tools     []Tool[S]
	Resources []Resource[S]
	Prompts   []Prompt
	// Help is, by a tool's name, what people read about its command.
	Help map[string]Help[S]
	// Sink receives every closed session.
	Sink *Sink[S]

	// Sources is the Markdown that the plugin keeps, which search then covers.
	Sources []Source
	// Reads lists the kinds of source that Call.Sources should hold; "*" is all.
	Reads []string

	// OnSessionStart and OnPrompt return text for the agent's context, or "".
	// They must be quick and write nothing in the workspace.
	OnSessionStart, OnPrompt func(context.Context, *Call[S], Hook) (string, error)

	// Check examines the plugin's set-up for `carryover doctor`.
	Check func(context.Context, *Call[S]) []Finding

	// ListSessions is for a plugin that keeps closed sessions, and returns them
	// newest first. To read them, set ToolSpec.Sessions instead.
	ListSessions func(context.Context, *Call[S], SessionQuery) ([]Session, error)
}

// Resource is text that a client reads by URI.
type Resource[S any] struct {
	// URI may be a template, such as notes://note/{title}.
	URI         string
	Name        string
	Description string
	MIMEType    string
	// Tool is suggested in its place when no workspace is known.
	Tool string
	// Read gets the template's variables, decoded. An error that wraps
	// fs.ErrNotExist means that the URI names nothing.
	Read func(ctx context.Context, call *Call[S], variables map[string]string) (string, error)
}

// Prompt is a fixed text, which clients show as a slash command.
type Prompt struct {
	Name        string
	Description string
	Text        string
}

// Source is a Markdown file, or a folder of them. It need not exist.
type Source struct {
	// Kind is "note", "session", "decision", "summary", or a word of your own.
	Kind string
	// Path is absolute, or relative to the workspace. Open it with Call.Open.
	Path string
	// Setting, in Plugin.Sources, names the setting that holds the path. It may instead name a bool:
	// while that is true, a plugin that reads this kind by its name gets the source, with no path.
	Setting string
	// ExcludeSetting, in Plugin.Sources, names a setting that lists folders to leave out.
	ExcludeSetting string
	// Exclude, in Call.Sources, holds those folders or patterns, from the top of
	// Path and one on a line, which keeps Source comparable. Read nothing in them.
	// For a bool, it lists the user's `workspaces` where that is off, and after a "!" those where it is on.
	// Each is an absolute path or pattern, or a folder's project.Birth. The nearest decides, or of two
	// for one folder the later, and "*" is for the rest.
	Exclude string
}

// Hook is an event in a client.
type Hook struct {
	// Cause is why a session starts: "startup", "resume", "clear" or "compact".
	Cause string
	// SessionID and TranscriptPath are the client's, and may be empty.
	SessionID      string
	TranscriptPath string
	// MaxChars is the most that the client will take.
	MaxChars int
}

// Finding is one line of `carryover doctor`.
type Finding struct {
	// Subject is what was examined, such as "git".
	Subject string
	Detail  string
	// Cure says what to do, and is empty when all is well.
	Cure string
}

// Serve runs the plugin until its host is done, and returns the status to exit
// with. Print nothing to stdout before it.
func Serve[S any](plugin Plugin[S]) int {
	// Under a host the manifest is built only when it is asked for, which shortens every other start.
	if !process.IsPlugin() {
		if _, err := plugin.manifest(); err != nil {
			fmt.Fprintf(os.Stderr, "plugin %s is declared wrongly: %v\n", plugin.Name, err)
			return 1
		}
	}
	return process.Serve(&server[S]{plugin: plugin, used: process.TrimWhenIdle()})
}
