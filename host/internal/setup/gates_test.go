package setup

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

// verdict is doctor's lines on the machine, and whether any is a problem.
func verdict(m Machine) (text string, problem bool) {
	for _, finding := range m.Status() {
		text, problem = text+fmt.Sprintln(finding), problem || finding.Cure != ""
	}
	return text, problem
}

func TestWhatTheUserHasRefusedInAClientIsAProblem(t *testing.T) {
	for _, c := range []struct {
		client, file, text, want string
		problem                  bool
	}{
		{"claude-code", "user/.claude.json", `{}`, "will first ask you to approve", false},
		{"claude-code", "user/.claude/settings.json", `{"enableAllProjectMcpServers": true}`, "set up }", false},
		{"claude-code", "work/.claude/settings.json", `{"disabledMcpjsonServers": ["carryover"]}`, "refused", true},
		{"claude-code", "user/.claude.json", `{"projects": {WORK: {"disabledMcpjsonServers": ["carryover"]}}}`, "refused", true},
		{"claude-code", "user/.claude.json", `{"projects": {WORK: {"disabledMcpServers": ["carryover"]}}}`, "/mcp", true},
		{"claude-code", "user/.claude.json", `{"projects": {"/other": {"disabledMcpServers": ["carryover"]}}}`, "set up", false},
		{"claude-code", "user/.claude/settings.json", `{"disableAllHooks": true}`, "all hooks", true},
		{"claude-code", "user/.claude/settings.json", `{"permissions": {"deny": ["mcp__carryover"]}}`, "denied", true},
		{"claude-code", "user/.claude/settings.json", `{"permissions": {"deny": ["mcp__carryover__forget"]}}`, "set up", false},
		{"claude-code", "work/.mcp.json", `{"mcpServers": {"closer": {"command": "carryover", "args": ["dist/index.js"]}}}`, "starts no server", true},
		{"gemini", "user/.gemini/settings.json", `{"hooksConfig": {"disabled": [HOOK]}}`, "the hook is turned off", true},
		{"gemini", "user/.gemini/trustedFolders.json", `{WORK: "TRUST_FOLDER"}`, "set up }", false},
		{"gemini", "user/.gemini/trustedFolders.json", `{"/": "TRUST_FOLDER", WORK: "DO_NOT_TRUST"}`, "not trusted", true},
		{"gemini", "user/.gemini/mcp-server-enablement.json", `{"carryover": {"enabled": false}}`, "turned off", true},
		{"gemini", "user/.gemini/settings.json", `{"mcp": {"allowed": ["db"]}}`, "mcp.allowed", true},
		{"gemini", "user/.gemini/settings.json", `{"hooksConfig": {"enabled": false}}`, "all hooks", true},
		{"qwen", "user/.qwen/mcpApprovals.json", `{WORK: {"carryover": {"status": "rejected"}}}`, "refused", true},
		{"qwen", "user/.qwen/mcpApprovals.json", `{WORK: {"carryover": {"status": "approved"}}}`, "set up }", false},
		{"qwen", "user/.qwen/settings.json", `{"mcp": {"excluded": ["carryover"]}}`, "turned off", true},
		{"copilot", "user/.copilot/config.json", "// managed\n" + `{"trustedFolders": [WORK]}`, "set up }", false},
		{"copilot", "user/.copilot/settings.json", `{"disabledMcpServers": ["carryover"]}`, "turned off", true},
		{"opencode", "work/opencode.json", `{"mcp": {"carryover": {"command": ["carryover"], "enabled": false}}}`, "turned off", true},
		{"cursor", "user/.cursor/mcp.json", `{}`, "cannot be seen", false},
	} {
		m := machine(t)
		setUp(t, m, Options{}, c.client)
		m.Getenv = func(name string) string { return map[string]string{"PATH": filepath.Dir(m.Program)}[name] }
		hook := m.launch(named(t, c.client)[0], Options{}).hookCommand()
		put(t, m, map[string]string{c.file: strings.NewReplacer("WORK", tomlString(filepath.ToSlash(m.Workspace)), "HOOK", tomlString(hook)).Replace(c.text)})
		if text, problem := verdict(m); problem != c.problem || !strings.Contains(text, c.want) {
			t.Errorf("%s %s: got %s", c.file, c.text, text)
		}
	}
}

func TestCodexRunsOnlyTheHooksThatItHasTrustedAsTheyStand(t *testing.T) {
	m := machine(t)
	m.Getenv = func(name string) string { return map[string]string{"PATH": filepath.Dir(m.Program)}[name] }
	setUp(t, m, Options{Team: true}, "codex")
	hooks := filepath.Join(m.Workspace, ".codex", "hooks.json")
	project := fmt.Sprintf("[projects.%s]\ntrust_level = 'trusted'\n", tomlString(m.Workspace))
	// Codex 0.177.3 gave these hashes for the team's hooks.
	start := fmt.Sprintf("[hooks.state.%s]\ntrusted_hash = 'sha256:d7beae1be437061bcfd4ffec7b95809458eebe6c93026405ca4b5de0b004447a'\n", tomlString(hooks+":session_start:0:0"))
	prompt := fmt.Sprintf("[hooks.state.%s]\ntrusted_hash = 'sha256:db90494a87b33680b441fbeb2a32b5b0f55f0e7088eee7083b425881a7d0da83'\n", tomlString(hooks+":user_prompt_submit:0:0"))
	for config, want := range map[string]string{
		start + prompt:  "project is not trusted",
		project:         "SessionStart hook is not trusted",
		project + start: "UserPromptSubmit hook is not trusted",
		project + prompt + start + "enabled = false\n":           "SessionStart hook",
		project + prompt + start + "[features]\nhooks = false\n": "all hooks",
		project + prompt + start:                                 "server and hooks set up }",
	} {
		put(t, m, map[string]string{"user/.codex/config.toml": config})
		if text, _ := verdict(m); !strings.Contains(text, want) {
			t.Errorf("%s: got %s", config, text)
		}
	}
	put(t, m, map[string]string{"user/.codex/config.toml": project + start + prompt, hooks: strings.Replace(tree(t, m)["work/.codex/hooks.json"], "10", "20", 1)})
	if text, problem := verdict(m); !problem {
		t.Errorf("after a change to a hook: %s", text)
	}
}
