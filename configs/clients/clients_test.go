package clients

import (
	"os"
	"strings"
	"testing"
)

func TestEveryDescriptorIsComplete(t *testing.T) {
	manual, err := os.ReadFile("../../docs/clients.md")
	if err != nil {
		t.Fatal(err)
	}
	system := System{UserHome: t.TempDir(), OS: "linux", Getenv: func(string) string { return "" }}
	for _, c := range All() {
		samples, _ := os.ReadDir(c.Name)
		named, _ := Named(c.Name)
		has := map[string]bool{
			"a name of its own":          c.Name != "" && named == c,
			"a title":                    c.Title != "",
			"a name for servers":         len(c.Introductions) > 0 && Introduced(c.Introductions[0]) == c.Name,
			"a folder":                   system.Path(c.Folder) != "",
			"a file of servers":          system.Path(c.Server.User) != "" && c.Server.Key != "",
			"advice for after init":      c.Next != "",
			"samples":                    len(samples) > 0,
			"a row in docs/clients.md":   strings.Contains(string(manual), "| `"+c.Name+"` |"),
			"a whole way to start":       c.Start == nil || len(c.Start.Programs) > 0 && c.Start.Prompt != "",
			"a whole list of safe tools": c.Allow == nil || c.Hooks != nil && len(c.Allow.List) > 0 && strings.Contains(c.Allow.Rule, "TOOL"),
		}
		if c.PerProject() {
			has["a program and a marker"] = c.Program != "" && c.Marker != ""
			has["context files"] = len(c.ContextFiles) > 0
			has["folders of logs"] = len(c.Logs) > 0 && len(system.Paths(c.Logs)) == len(c.Logs)
			has["hooks"] = c.Hooks != nil && c.Hooks.Project != "" && system.Path(c.Hooks.User) != "" && c.Hooks.Start != "" && c.Hooks.MaxBytes > 0
		}
		for part, present := range has {
			if !present {
				t.Errorf("%s lacks %s", c.Name, part)
			}
		}
	}
}

func TestClientsAreKnownByWhatTheyCallThemselves(t *testing.T) {
	for own, want := range map[string]string{
		"cursor-vscode": "cursor", "claude-code": "claude-code", "claude-ai": "claude-desktop", "codex-mcp-client": "codex",
		"gemini-cli-mcp-client": "gemini", "copilot-cli": "copilot", "opencode": "opencode", "qwen-cli-mcp-client-carryover": "qwen",
		"Visual Studio Code": "vscode", "Zed": "Zed",
	} {
		if got := Introduced(own); got != want {
			t.Errorf("%s is taken for %s", own, got)
		}
	}
}
