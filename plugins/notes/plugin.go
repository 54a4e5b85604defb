// Package notes is the plugin that keeps notes in a plain folder of Markdown
// files, the vault, which may be an Obsidian vault. A note's text always
// comes from the disk.
package notes

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/carryover/carryover/plugins/internal/notename"
	"github.com/carryover/carryover/sdk"
	"github.com/carryover/carryover/sdk/safefile"
)

// Settings are the keys under plugins.notes.
type Settings struct {
	Dir      string   `json:"dir" setting:"path,workspace" jsonschema:"The folder of notes, such as an Obsidian vault"`
	ReadOnly bool     `json:"read_only" jsonschema:"Refuse every change to the vault"`
	Exclude  []string `json:"exclude" jsonschema:"Folders of the vault that are not listed, read, searched or written"`
}

// vaultLock is held by whoever changes a vault.
const vaultLock = "notes"

// memory is what the plugin keeps between calls. All of it can be lost at any time.
type memory struct {
	catalog  catalog
	readings readings
	// trashRoom is how many bytes may go to the trash before it is measured again.
	trashRoom atomic.Int64
}

// Plugin returns the notes plugin.
func Plugin() sdk.Plugin[Settings] {
	m := &memory{}
	return sdk.Plugin[Settings]{
		Name:         "notes",
		Instructions: "Keep lasting knowledge in notes. Title a/b is note b in folder a. Prefer edit_note to rewriting a note.",
		Defaults:     Settings{Dir: "notes"},
		Sources:      []sdk.Source{{Kind: "note", Setting: "dir", ExcludeSetting: "exclude"}},
		Tools:        tools(m),
		Help:         m.help(),
		Resources: []sdk.Resource[Settings]{{
			URI: "notes://vault", Name: "vault", Description: "The vault's path and number of notes",
			MIMEType: "application/json", Tool: "list_notes", Read: m.vaultResource,
		}, {
			URI: "notes://note/{title}", Name: "note", Description: "A note's whole text",
			MIMEType: "text/markdown", Tool: "read_note", Read: m.noteResource,
		}},
		Check: m.check,
	}
}

func tools(m *memory) []sdk.Tool[Settings] {
	return []sdk.Tool[Settings]{
		tool(m, sdk.ToolSpec{
			Name: "create_note", Title: "Create a note",
			Description: "Create a Markdown note. Fails if it exists.",
			Command:     sdk.Command{Name: "note create", Args: []string{"title", "content"}, Input: "content"},
		}, (*vault).create),
		tool(m, sdk.ToolSpec{
			Name: "read_note", Title: "Read a note", ReadOnly: true,
			Description: "Read a note or one section. Long text comes in pages.",
			Command:     sdk.Command{Name: "note read", Args: []string{"title"}},
		}, (*vault).read),
		tool(m, sdk.ToolSpec{
			Name: "update_note", Title: "Replace a note's text", Destructive: true, Idempotent: true,
			Description: "Replace a note's whole text. The old text goes to the trash.",
			Command:     sdk.Command{Name: "note update", Args: []string{"title", "content"}, Input: "content", InputRequired: true},
		}, (*vault).update),
		tool(m, sdk.ToolSpec{
			Name: "list_notes", Title: "List notes", ReadOnly: true,
			Description: "List notes, a page at a time.",
			Command:     sdk.Command{Name: "note list", Args: []string{"folder"}},
		}, (*vault).list),
		tool(m, sdk.ToolSpec{
			Name: "edit_note", Title: "Edit part of a note", Destructive: true,
			Description: "Change part of a note, leaving the rest as it is.",
			Command:     sdk.Command{Name: "note edit", Args: []string{"title", "operation", "content"}, Input: "content"},
		}, (*vault).edit),
		tool(m, sdk.ToolSpec{
			Name: "move_note", Title: "Move a note", Destructive: true,
			Description: "Rename or move a note and update links to it.",
			Command:     sdk.Command{Name: "note move", Args: []string{"title", "new_title"}},
		}, (*vault).move),
		tool(m, sdk.ToolSpec{
			Name: "delete_note", Title: "Delete a note", Destructive: true,
			Description: "Move a note to the trash.",
			Command:     sdk.Command{Name: "note delete", Args: []string{"title"}},
		}, (*vault).delete),
	}
}

// tool runs a tool that changes the vault under its lock, so that no other process
// comes between finding a note and changing it, its trash or its links.
func tool[In, Out any](m *memory, spec sdk.ToolSpec, run func(*vault, context.Context, In) (Out, error)) sdk.Tool[Settings] {
	return sdk.NewTool(spec, func(ctx context.Context, call *sdk.Call[Settings], in In) (out Out, err error) {
		v, err := m.openVault(call)
		switch {
		case err != nil:
			return out, err
		case call.Settings.ReadOnly && !spec.ReadOnly:
			return out, errors.New("the vault is read-only, so nothing was changed; only the user can allow changes, with the setting plugins.notes.read_only")
		case !spec.ReadOnly:
			unlock, err := v.root.Lock(ctx, vaultLock)
			if err != nil {
				return out, err
			}
			defer unlock()
			if err := v.finishMove(ctx); err != nil {
				return out, err
			}
		case !call.Settings.ReadOnly:
			v.finishMoveIfFree(ctx)
		}
		return run(v, ctx, in)
	})
}

type vaultSummary struct {
	Path      string `json:"path"`
	NoteCount int    `json:"note_count"`
}

func (m *memory) summarize(ctx context.Context, call *sdk.Call[Settings]) (v *vault, found vaultSummary, err error) {
	if v, err = m.openVault(call); err == nil {
		found.Path = v.root.Dir()
		err = v.walkNotes(ctx, ".", func(note) { found.NoteCount++ })
	}
	return v, found, err
}

func (m *memory) vaultResource(ctx context.Context, call *sdk.Call[Settings], _ map[string]string) (string, error) {
	_, found, err := m.summarize(ctx, call)
	text, _ := json.Marshal(found) // a string and a number always encode
	return string(text), err
}

func (m *memory) noteResource(ctx context.Context, call *sdk.Call[Settings], variables map[string]string) (string, error) {
	v, err := m.openVault(call)
	if err != nil {
		return "", err
	}
	n, _, err := v.lookUp(ctx, variables["title"])
	if err != nil {
		return "", err
	}
	data, err := v.load(n.file)
	if err == nil {
		v.readings.add(revisionOf(data), everything)
	}
	return safefile.Decode(data).Body, err
}

func (m *memory) check(ctx context.Context, call *sdk.Call[Settings]) []sdk.Finding {
	if _, err := call.Workspace(); err != nil && !filepath.IsAbs(call.Settings.Dir) {
		return nil
	}
	v, found, err := m.summarize(ctx, call)
	if err != nil {
		return []sdk.Finding{{Subject: "vault", Detail: err.Error(), Cure: "set plugins.notes.dir to a folder that you can read"}}
	}
	finding := sdk.Finding{Subject: "vault", Detail: fmt.Sprintf("%s, notes: %d", found.Path, found.NoteCount)}
	if skipped := v.warnings.list(); len(skipped) > 0 {
		finding.Detail += "; " + strings.Join(skipped, "; ")
		finding.Cure = "repair or remove the files that were skipped"
	}
	findings := []sdk.Finding{finding}
	exists := func(name string) bool {
		return name == "." || strings.ContainsAny(name, "*?[") || len(v.namesakes(name)) > 0
	}
	for _, folder := range call.Settings.Exclude {
		if !slices.ContainsFunc(notename.Exclude(v.root, []string{folder}), exists) {
			findings = append(findings, sdk.Finding{
				Subject: "vault", Detail: "there is no folder " + quote(folder) + " to exclude",
				Cure: "in plugins.notes.exclude, write each folder's path from the top of the vault",
			})
		}
	}
	return findings
}
