package setup

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/carryover/carryover/configs/clients"
)

func TestDetect(t *testing.T) {
	m := machine(t)
	put(t, m, map[string]string{"work/.cursor/context.md": "State\n"})
	if found := m.Detect(); len(found) > 0 {
		t.Errorf("on a bare machine, after a close: %v", found)
	}
	put(t, m, map[string]string{"work/.cursor/rules/": "", "user/.claude.json": "{}", "user/.config/Claude/": "", "bin/gemini": "", "bin/gemini.exe": ""})
	m.Getenv = func(name string) string {
		return map[string]string{"PATH": filepath.Join(filepath.Dir(m.UserHome), "bin")}[name]
	}
	var names []string
	for _, client := range m.Detect() {
		names = append(names, client.Name)
	}
	if want := []string{"cursor", "claude-code", "claude-desktop", "gemini"}; !slices.Equal(names, want) {
		t.Errorf("got %v, want %v", names, want)
	}
}

func TestStatusOfAGoodSetUp(t *testing.T) {
	m := machine(t)
	setUp(t, m, Options{})
	findings := m.Status()
	if len(findings) != len(clients.All()) {
		t.Errorf("findings = %+v", findings)
	}
	for _, finding := range findings {
		if (finding.Cure != "") != (finding.Subject == "codex") { // which skips what it has not been told to trust
			t.Errorf("%+v", finding)
		}
	}
}

func TestStatusNamesEachProblemAndItsCure(t *testing.T) {
	for want, damage := range map[string]func(m Machine){
		"cannot be run run `carryover init kiro`": func(m Machine) { _ = os.Remove(m.Program) },
		"not its SessionStart hook":               func(m Machine) { _ = os.RemoveAll(filepath.Join(m.Workspace, ".kiro", "hooks")) },
		"but not the server":                      func(m Machine) { _ = os.RemoveAll(filepath.Join(m.Workspace, ".kiro", "settings")) },
		"not on PATH":                             func(m Machine) { setUp(t, m, Options{Team: true}, "kiro") },
		"line 2":                                  func(m Machine) { put(t, m, map[string]string{"work/.kiro/settings/mcp.json": "{\n]"}) },
		"turned off": func(m Machine) {
			put(t, m, map[string]string{"work/.kiro/settings/mcp.json": `{"mcpServers": {"carryover": {"disabled": true}}}`})
		},
		"pinned to another folder": func(m Machine) {
			put(t, m, map[string]string{"work/.kiro/settings/mcp.json": `{"mcpServers": {"carryover": {"command": "/a/carryover", "args": ["serve", "--workspace", "/old"]}}}`})
		},
	} {
		m := machine(t)
		setUp(t, m, Options{}, "kiro")
		damage(m)
		if findings := m.Status(); len(findings) != 1 || findings[0].Cure == "" || !strings.Contains(fmt.Sprint(findings), want) {
			t.Errorf("got %+v, want %q", findings, want)
		}
	}
}

func TestReplacedServersAreNoticed(t *testing.T) {
	m := machine(t)
	put(t, m, map[string]string{
		"user/.cursor/mcp.json": `{"mcpServers": {
			"closer": {"command": "node", "args": ["C:\\code\\mcp-session-closer\\dist\\index.js"], "env": {"NOTION_API_TOKEN": "private"}},
			"files": {"command": "npx", "args": ["server-filesystem", "/data/notes"]},
			"release-notes": {"command": "release-notes-mcp"},
			"session-closer": {"command": "node", "disabled": true}}}`,
		"work/.codex/config.toml":                          "[mcp_servers.vault]\ncommand = '/bin/notes-mcp-server'\n",
		"work/.vscode/mcp.json":                            `{"servers": {"context-manager": {"command": "uvx"}}}`,
		"user/.kiro/powers/installed/mcp-context-manager/": "",
	})
	findings := m.replaced(clients.All())
	want := []string{`"closer" looks like MCP Session Closer`, `"vault" looks like Notes MCP Server`, "like MCP Context Manager", "the Power of"}
	if len(findings) != len(want) || strings.Contains(fmt.Sprint(findings), "private") {
		t.Fatalf("findings = %+v", findings)
	}
	for i, finding := range findings {
		if !strings.Contains(finding.Detail, want[i]) || finding.Cure == "" {
			t.Errorf("got %+v, want %q", finding, want[i])
		}
	}
}

func TestAFileThatTheClientCannotReadIsAProblem(t *testing.T) {
	const comment, comma, mark = "{\n// mine\n\"a\": \"//,}\"}", "{\"a\": [\n1,\n]}", "\uFEFF{\"a\": [1 ] }"
	for _, c := range []struct{ client, file, text, want string }{
		{"claude-code", ".mcp.json", comment, ".mcp.json: line 2: Claude Code reads no file with a comment"},
		{"claude-code", ".claude/settings.local.json", comma, "settings.local.json: line 2: Claude Code reads no file with a trailing comma"},
		{"claude-code", ".claude/settings.json", "{\n]", "settings.json: line 2"},
		{"claude-code", ".mcp.json", mark, ""},
		{"gemini", ".gemini/settings.json", comment, ""},
		{"gemini", ".gemini/settings.json", mark, "byte order mark"},
		{"qwen", ".qwen/settings.json", comma, "trailing comma"},
		{"copilot", ".mcp.json", comma, ""},
	} {
		m := machine(t)
		put(t, m, map[string]string{"work/" + c.file: c.text})
		advice := m.Advice(named(t, c.client), try(t, m, Options{}, c.client), Options{})
		text, problem := verdict(m)
		if problem != (c.want != "") || !strings.Contains(text, filepath.FromSlash(c.want)) || !strings.Contains(fmt.Sprint(advice), c.want) {
			t.Errorf("%s %q: doctor says %s, and init %s", c.file, c.text, text, advice)
		}
	}
}
