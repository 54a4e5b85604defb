package e2e

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/carryover/carryover/host/e2e/rig"
	"github.com/carryover/carryover/host/e2e/wire"
	"github.com/carryover/carryover/host/internal/jsonobject"
)

var update = flag.Bool("update", false, "rewrite the tool snapshots and docs/tools.md")

// definition is a tool as a client sees it.
type definition struct {
	Name, Description         string
	InputSchema, OutputSchema *jsonschema.Schema
	Annotations               struct{ ReadOnlyHint, DestructiveHint, IdempotentHint, OpenWorldHint bool }
}

// listTools returns the definitions as an unpinned server sends them.
func listTools(w *rig.World) []json.RawMessage {
	server, err := wire.Connect(w.Command("serve"), "test")
	w.Must(err)
	defer server.Close()
	reply, err := server.Request("tools/list", struct{}{})
	w.Must(err)
	return decode[struct{ Tools []json.RawMessage }](w, reply).Tools
}

func decode[T any](w *rig.World, text []byte) (value T) {
	w.Must(json.Unmarshal(text, &value))
	return value
}

// field is the value at a path of names, or nil.
func field(object json.RawMessage, path ...string) json.RawMessage {
	for _, name := range path {
		fields, _ := jsonobject.Parse(object) // no object, no field
		object = fields.Get(name)
	}
	return object
}

func indented(w *rig.World, value any) string {
	text, err := json.MarshalIndent(value, "", "  ")
	w.Must(err)
	return string(text) + "\n"
}

func TestToolDefinitions(t *testing.T) {
	w := rig.New(t)
	tools, size := listTools(w), 0
	for _, tool := range tools {
		wantFile(t, filepath.Join("testdata", "tools", decode[definition](w, tool).Name+".json"), indented(w, tool))
		size += len(field(tool, "name")) + len(field(tool, "description")) + len(field(tool, "inputSchema"))
	}
	if snapshots, _ := os.ReadDir(filepath.Join("testdata", "tools")); len(snapshots) != len(tools) {
		t.Errorf("%d snapshots for %d tools", len(snapshots), len(tools))
	}
	if size > 11_000 {
		t.Errorf("names, descriptions and input schemas take %d bytes, which every session pays for", size)
	}
	wantFile(t, filepath.Join("..", "..", "docs", "tools.md"), toolsPage(w, tools))
}

func wantFile(t *testing.T, name, text string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if old, _ := os.ReadFile(name); string(old) != text {
		t.Errorf("if this change is meant, run `make generate`:\n%.3000s", udiff.Unified(name, "now", string(old), text))
	}
}

const toolsPreface = "# Tools\n\n<!-- `make generate` writes this page from the registry. -->\n\n" +
	"A result is one JSON object, sent as `structuredContent` and as text. Failed work is `isError` with `{success: false, error}`.\n" +
	"Every tool also takes `workspace`, the project's absolute path. `*` marks a required argument.\n\n" +
	"Each tool is a command too: see `carryover --help`. `carryover call TOOL JSON` calls one raw.\n"

func toolsPage(w *rig.World, tools []json.RawMessage) string {
	var page strings.Builder
	page.WriteString(toolsPreface)
	for _, raw := range tools {
		tool := decode[definition](w, raw)
		fmt.Fprintf(&page, "\n## %s\n\n%s", tool.Name, tool.Description)
		if tool.Annotations.ReadOnlyHint {
			page.WriteString(" Read-only.")
		}
		page.WriteString("\n\n| Argument | Type | Notes |\n| --- | --- | --- |\n")
		for _, argument := range properties(field(raw, "inputSchema")) {
			name, schema := argument.Name, tool.InputSchema.Properties[argument.Name]
			if slices.Contains(tool.InputSchema.Required, name) {
				name += "*"
			}
			if name != "workspace" {
				fmt.Fprintf(&page, "| `%s` | %s | %s |\n", name, typeName(schema), schema.Description)
			}
		}
		fmt.Fprintf(&page, "\nResult: `%s`\n", outline(field(raw, "outputSchema")))
	}

	c := w.Serve()
	page.WriteString("\n## Resources and prompts\n\n| Name | Kind | Description |\n| --- | --- | --- |\n")
	for resource, err := range c.Resources(context.Background(), nil) {
		w.Must(err)
		fmt.Fprintf(&page, "| `%s` | Resource | %s |\n", resource.URI, resource.Description)
	}
	for template, err := range c.ResourceTemplates(context.Background(), nil) {
		w.Must(err)
		fmt.Fprintf(&page, "| `%s` | Resource | %s |\n", template.URITemplate, template.Description)
	}
	for prompt, err := range c.Prompts(context.Background(), nil) {
		w.Must(err)
		fmt.Fprintf(&page, "| `%s` | Prompt | %s |\n", prompt.Name, prompt.Description)
	}
	return page.String()
}

// properties are an object schema's, in their order.
func properties(schema json.RawMessage) jsonobject.Object {
	fields, _ := jsonobject.Parse(field(schema, "properties")) // it may have none
	return fields
}

func typeName(schema *jsonschema.Schema) string {
	var choices []string
	for _, choice := range schema.Enum {
		choices = append(choices, fmt.Sprintf("`%v`", choice))
	}
	switch {
	case choices != nil:
		return strings.Join(choices, ", ")
	case schema.Items != nil:
		return "array of " + schema.Items.Type
	}
	return schema.Type
}

// outline gives a schema's names, as in {total, notes[{title}]}.
func outline(schema json.RawMessage) string {
	if items := field(schema, "items"); items != nil {
		return "[" + outline(items) + "]"
	}
	var names []string
	for _, property := range properties(schema) {
		names = append(names, property.Name+outline(property.Value))
	}
	if names == nil {
		return ""
	}
	return "{" + strings.Join(names, ", ") + "}"
}

func TestACloseReachesTheOutsideOnlyWithASink(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	const notion = "plugins: {notion: {token: made-up, page_id: 0123456789abcdef0123456789abcdef}}"
	for settings, want := range map[string]bool{"": false, notion: true, "workspaces: [{path: ~/other, " + notion + "}]": true} {
		w.Configure(settings)
		tools := listTools(w)
		i := slices.IndexFunc(tools, func(tool json.RawMessage) bool { return decode[definition](w, tool).Name == "end_session" })
		if got := decode[definition](w, tools[i]); got.Annotations.OpenWorldHint != want {
			t.Errorf("with %q: %s has %+v", settings, got.Name, got.Annotations)
		}
	}
}

func TestTheInstructionsBeginWithWhatMattersMost(t *testing.T) {
	t.Parallel()
	first, _, _ := strings.Cut(rig.New(t).Serve().InitializeResult().Instructions, "\n")
	rig.Contains(t, first, "Call resume_session first", "end_session")
}
