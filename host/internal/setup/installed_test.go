package setup

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/carryover/carryover/configs/clients"
)

func TestAnEntryThatStartsCarryoverGetsHooksOnly(t *testing.T) {
	for _, c := range []struct{ client, file, text, hooks, want string }{
		{"cursor", "work/.cursor/mcp.json", `{"mcpServers": {"session-closer": {"command": PROGRAM}}}`, "work/.cursor/hooks.json", "hook cursor"},
		{"cursor", "user/.cursor/mcp.json", `{"mcpServers": {"notes": {"command": PROGRAM}}}`, "work/.cursor/hooks.json", "hook cursor"},
		{"kiro", "work/.kiro/settings/mcp.json", `{"mcpServers": {"carryover": {"command": "npx", "args": ["-y", "carryover@latest"]}}}`, "work/.kiro/hooks/carryover.json", "hook kiro"},
		{"codex", "work/.codex/config.toml", "[mcp_servers.notes]\ncommand = PROGRAM\n", "work/.codex/hooks.json", "hook codex"},
		{"opencode", "work/opencode.jsonc", `{"mcp": {"notes": {"command": [PROGRAM, "serve"]}}} // mine`, "work/.opencode/plugins/carryover.js", "my tools"},
		{"claude-code", "user/.claude.json", `{"projects": {WORK: {"mcpServers": {"notes": {"command": PROGRAM}}}}}`, "work/.claude/settings.local.json", "mcp__notes__read_note"},
	} {
		m := machine(t)
		put(t, m, map[string]string{c.file: strings.NewReplacer("PROGRAM", tomlString(m.Program), "WORK", tomlString(m.Workspace)).Replace(c.text)})
		before := tree(t, m)
		changes := setUp(t, m, Options{}, c.client)
		if changes[0].Action != Unchanged || !strings.Contains(tree(t, m)[c.hooks], c.want) {
			t.Errorf("%s: %+v", c.text, changes)
		}
		advice := strings.Join(m.Advice(named(t, c.client), changes, Options{}), "\n")
		if text, _ := verdict(m); !strings.Contains(advice, "no second server") || strings.Contains(advice+text, "delete that entry") {
			t.Errorf("%s: %s\n%s", c.text, advice, text)
		}
		setUp(t, m, Options{Remove: true}, c.client)
		sameTree(t, m, before)
	}
}

func TestAMovedProgramIsAProblemUntilInitRunsAgain(t *testing.T) {
	for _, client := range clients.All() {
		m := machine(t)
		setUp(t, m, Options{}, client.Name)
		moved := strings.Replace(m.Program, "my tools", "it's new", 1)
		put(t, m, map[string]string{moved: "#!/bin/sh\n"})
		if err := os.Remove(m.Program); err != nil {
			t.Fatal(err)
		}
		m.Program = moved
		if text, problem := verdict(m); !problem || !strings.Contains(text, "has moved") {
			t.Errorf("%s: %s", client.Name, text)
		}
		setUp(t, m, Options{}, client.Name)
		if text, _ := verdict(m); strings.Contains(text, "has moved") {
			t.Errorf("%s, after init: %s", client.Name, text)
		}
	}
}

func TestClaudeCodeAndCopilotShareAFileOfServers(t *testing.T) {
	m := machine(t)
	before := tree(t, m)
	want := func(names ...string) {
		t.Helper()
		if text, problem := verdict(m); problem || !slices.Equal(m.SetUp(false), named(t, names...)) {
			t.Errorf("want %v: %s", names, text)
		}
	}
	setUp(t, m, Options{}, "copilot")
	if want("copilot"); !slices.Equal(m.Detect(), named(t, "copilot")) {
		t.Errorf("found %d clients", len(m.Detect()))
	}
	setUp(t, m, Options{}, "claude-code")
	want("claude-code", "copilot")
	setUp(t, m, Options{Remove: true}, "copilot")
	want("claude-code")
	setUp(t, m, Options{Remove: true}, "claude-code")
	sameTree(t, m, before)
}

func TestInitNamesTheVariablesThatAClientWithholds(t *testing.T) {
	for _, c := range []struct{ client, file, text string }{
		{"codex", "work/.codex/config.toml", "[mcp_servers.carryover]\ncommand = PROGRAM\nargs = ['serve']\nenv_vars = [\"MINE\", {name = 'A'}] # why\n"},
		{"codex", "work/.codex/config.toml", "[mcp_servers]\r\n  carryover.args = ['serve']\r\n  carryover.command = PROGRAM"},
		{"gemini", "work/.gemini/settings.json", `{"mcpServers": {"carryover": {"command": PROGRAM, "args": ["serve"], "env": {"MINE": "a"}}}}`},
	} {
		m := machine(t)
		m.Getenv = func(name string) string { return map[string]string{"NOTION_TOKEN": "private"}[name] }
		put(t, m, map[string]string{c.file: strings.Replace(c.text, "PROGRAM", tomlString(m.Program), 1)})
		if text, _ := verdict(m); !strings.Contains(text, "keeps NOTION_TOKEN from the server") {
			t.Errorf("%s: %s", c.text, text)
		}
		setUp(t, m, Options{}, c.client)
		e, _ := m.entryIn(named(t, c.client)[0], false)
		needed := []string{"NOTION_TOKEN", "SSH_AUTH_SOCK", "GIT_AUTHOR_NAME"}
		if c.client == "codex" {
			needed = append(needed, "CLAUDE_CONFIG_DIR", "GEMINI_CLI_HOME", "XDG_DATA_HOME", "GNUPGHOME")
		}
		text := tree(t, m)[c.file]
		if len(e.lacks(needed)) > 0 || strings.Contains(text, "private") || strings.Contains(text, "MINE") != strings.Contains(c.text, "MINE") {
			t.Errorf("%s became\n%s", c.text, text)
		}
	}
}

func TestInitAllowsTheReadOnlyToolsAndSaysSo(t *testing.T) {
	m := machine(t)
	changes := setUp(t, m, Options{})
	for file, rule := range map[string]string{
		".claude/settings.local.json": "mcp__carryover__read_note", ".gemini/settings.json": "mcp_carryover_read_note",
		".qwen/settings.json": "mcp__carryover__read_note", ".kiro/settings/mcp.json": `"read_note"`,
	} {
		if text := tree(t, m)["work/"+file]; !strings.Contains(text, rule) {
			t.Errorf("%s lacks %s:\n%s", file, rule, text)
		}
	}
	if advice := strings.Join(m.Advice(clients.All(), changes, Options{}), "\n"); !strings.Contains(advice, "Kiro, Claude Code, Gemini CLI, Qwen Code: resume_session, read_note.") {
		t.Error(advice)
	}
	setUp(t, m, Options{Global: true}, "gemini")
	if files := tree(t, m); !strings.Contains(files["user/.gemini/policies/carryover.toml"], `"mcp_carryover_read_note"`) || strings.Contains(files["user/.gemini/settings.json"], "allowed") {
		t.Errorf("Gemini's own files: %s%s", files["user/.gemini/policies/carryover.toml"], files["user/.gemini/settings.json"])
	}
}

func TestAHookThatPowerShellCannotRunIsRewritten(t *testing.T) {
	m := machine(t)
	m.OS, m.Program = "windows", `C:\Users\D’Arcy Lü\carryover.exe`
	old := `{"hooks":{"SessionStart":[{"hooks":[{"command":"\"C:/Users/D’Arcy Lü/carryover.exe\" hook claude-code"}]}]}}`
	put(t, m, map[string]string{"work/.claude/settings.local.json": old})
	setUp(t, m, Options{}, "claude-code")
	text := tree(t, m)["work/.claude/settings.local.json"]
	if strings.Count(text, `& 'C:/Users/D’’Arcy Lü/carryover.exe' hook claude-code`) != 3 || strings.Count(text, `"powershell"`) != 3 {
		t.Error(text)
	}
}

func TestOpenCodesFiles(t *testing.T) {
	m := machine(t)
	before := tree(t, m)
	setUp(t, m, Options{}, "opencode")
	put(t, m, map[string]string{"work/opencode.json": strings.Replace(tree(t, m)["work/opencode.json"], "{", `{"$schema": "its own addition",`, 1)})
	setUp(t, m, Options{Remove: true}, "opencode")
	sameTree(t, m, before)

	put(t, m, map[string]string{"work/.opencode/plugins/carryover.js": "// mine\n"})
	changes := try(t, m, Options{}, "opencode")
	setUp(t, m, Options{Remove: true}, "opencode")
	if changes[1].Action != Failed || tree(t, m)["work/.opencode/plugins/carryover.js"] != "// mine\n" {
		t.Errorf("a plugin of the user's: %+v", changes)
	}
}

func TestRemovalTakesOutJustTheRulesThatInitAdded(t *testing.T) {
	m := machine(t)
	put(t, m, map[string]string{"work/.claude/settings.local.json": `{"permissions": {"allow": ["mcp__carryover__resume_session", "mcp__carryover__end_session"]}}`})
	before := tree(t, m)
	setUp(t, m, Options{}, "claude-code", "qwen")
	setUp(t, m, Options{}, "claude-code", "qwen")
	m.ReadOnlyTools = []string{"resume_session"} // a plugin was turned off
	setUp(t, m, Options{Remove: true}, "claude-code", "qwen")
	sameTree(t, m, before)
}

func TestOpenCodesEntryIsFoundInEitherFile(t *testing.T) {
	m := machine(t)
	later := map[string]string{"work/opencode.jsonc": `{"model": "m"}`}
	setUp(t, m, Options{}, "opencode")
	put(t, m, later)
	if text, problem := verdict(m); problem {
		t.Error(text)
	}
	before := tree(t, m)
	setUp(t, m, Options{}, "opencode")
	sameTree(t, m, before)
	setUp(t, m, Options{Remove: true}, "opencode")
	sameTree(t, m, map[string]string{"./": "", "work/": "", "user/": "", "work/opencode.jsonc": later["work/opencode.jsonc"]})
}
