// Package notes is the plugin that keeps notes in a plain folder of Markdown
// files, the vault, which may be an Obsidian vault. It holds nothing between
// calls, so every answer is what the disk says now.
package notes

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/carryover/carryover/sdk"
	"github.com/carryover/carryover/sdk/safefile"
)

// Settings are the keys under plugins.notes.
type Settings struct {
	Dir string `json:"dir" setting:"path,workspace" jsonschema:"The folder of notes, such as an Obsidian vault"`
}

// Plugin returns the notes plugin.
func Plugin() sdk.Plugin[Settings] {
	return sdk.Plugin[Settings]{
		Name:         "notes",
		Instructions: "Keep lasting knowledge in notes. Title a/b is note b in folder a. Prefer edit_note to rewriting a note.",
		Defaults:     Settings{Dir: "notes"},
		Sources:      []sdk.Source{{Kind: "note", Setting: "dir"}},
		Tools:        tools(),
		Resources: []sdk.Resource[Settings]{{
			URI: "notes://vault", Name: "vault", Description: "The vault's path and number of notes",
			MIMEType: "application/json", Tool: "list_notes", Read: vaultResource,
		}, {
			URI: "notes://note/{title}", Name: "note", Description: "A note's whole text",
			MIMEType: "text/markdown", Tool: "read_note", Read: noteResource,
		}},
		Check: check,
	}
}

func tools() []sdk.Tool[Settings] {
	return []sdk.Tool[Settings]{
		changing(sdk.ToolSpec{
			Name: "create_note", Title: "Create a note",
			Description: "Create a Markdown note. Fails if it exists.",
			Command:     sdk.Command{Name: "note create", Args: []string{"title", "content"}},
		}, (*vault).create),
		tool(sdk.ToolSpec{
			Name: "read_note", Title: "Read a note", ReadOnly: true,
			Description: "Read a note or one section. Long text comes in pages.",
			Command:     sdk.Command{Name: "note read", Args: []string{"title"}, Text: "content"},
		}, (*vault).read),
		changing(sdk.ToolSpec{
			Name: "update_note", Title: "Replace a note's text", Destructive: true, Idempotent: true,
			Description: "Replace a note's whole text. The old text goes to the trash.",
			Command:     sdk.Command{Name: "note update", Args: []string{"title", "content"}},
		}, (*vault).update),
		tool(sdk.ToolSpec{
			Name: "list_notes", Title: "List notes", ReadOnly: true,
			Description: "List notes, a page at a time.",
			Command:     sdk.Command{Name: "note list", Args: []string{"folder"}},
		}, (*vault).list),
		changing(sdk.ToolSpec{
			Name: "edit_note", Title: "Edit part of a note", Destructive: true,
			Description: "Change part of a note, leaving the rest as it is.",
			Command:     sdk.Command{Name: "note edit", Args: []string{"title", "operation", "content"}},
		}, (*vault).edit),
		changing(sdk.ToolSpec{
			Name: "move_note", Title: "Move a note", Destructive: true,
			Description: "Rename or move a note and update links to it.",
			Command:     sdk.Command{Name: "note move", Args: []string{"title", "new_title"}},
		}, (*vault).move),
		changing(sdk.ToolSpec{
			Name: "delete_note", Title: "Delete a note", Destructive: true,
			Description: "Move a note to the trash.",
			Command:     sdk.Command{Name: "note delete", Args: []string{"title"}},
		}, (*vault).delete),
	}
}

func tool[In, Out any](spec sdk.ToolSpec, run func(*vault, context.Context, In) (Out, error)) sdk.Tool[Settings] {
	return sdk.NewTool(spec, func(ctx context.Context, call *sdk.Call[Settings], in In) (out Out, err error) {
		v, err := openVault(call)
		if err != nil {
			return out, err
		}
		return run(v, ctx, in)
	})
}

// changing makes a tool that runs under the vault's lock, so that no other
// process comes between finding a note and changing it, its trash or its links.
func changing[In, Out any](spec sdk.ToolSpec, run func(*vault, context.Context, In) (Out, error)) sdk.Tool[Settings] {
	return tool(spec, func(v *vault, ctx context.Context, in In) (out Out, err error) {
		unlock, err := v.root.Lock(ctx, "notes")
		if err != nil {
			return out, err
		}
		defer unlock()
		return run(v, ctx, in)
	})
}

type census struct {
	Path      string `json:"path"`
	NoteCount int    `json:"note_count"`
	skipped   []string
}

func takeCensus(ctx context.Context, call *sdk.Call[Settings]) (census, error) {
	v, err := openVault(call)
	if err != nil {
		return census{}, err
	}
	count := 0
	err = v.walkNotes(ctx, ".", func(note) { count++ })
	return census{Path: v.root.Dir(), NoteCount: count, skipped: v.warnings.list()}, err
}

func vaultResource(ctx context.Context, call *sdk.Call[Settings], _ map[string]string) (string, error) {
	found, err := takeCensus(ctx, call)
	if err != nil {
		return "", err
	}
	text, err := json.Marshal(found)
	return string(text), err
}

func noteResource(ctx context.Context, call *sdk.Call[Settings], variables map[string]string) (string, error) {
	v, err := openVault(call)
	if err != nil {
		return "", err
	}
	n, err := v.findReadable(ctx, variables["title"])
	if err != nil {
		return "", err
	}
	data, err := v.load(n.file)
	return safefile.Decode(data).Body, err
}

func check(ctx context.Context, call *sdk.Call[Settings]) []sdk.Finding {
	if _, err := call.Workspace(); err != nil && !filepath.IsAbs(call.Settings.Dir) {
		return nil
	}
	found, err := takeCensus(ctx, call)
	if err != nil {
		return []sdk.Finding{{Subject: "vault", Detail: err.Error(), Cure: "set plugins.notes.dir to a folder that you can read"}}
	}
	finding := sdk.Finding{Subject: "vault", Detail: fmt.Sprintf("%s, notes: %d", found.Path, found.NoteCount)}
	if len(found.skipped) > 0 {
		finding.Detail += "; " + strings.Join(found.skipped, "; ")
		finding.Cure = "repair or remove the files that were skipped"
	}
	return []sdk.Finding{finding}
}
