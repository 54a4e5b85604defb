package setup

import (
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/carryover/carryover/configs/clients"
)

// machine has its workspace at "work" and the user's home at "user", in one folder.
func machine(t *testing.T) Machine {
	t.Helper()
	top, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	m := Machine{
		Workspace: filepath.Join(top, "work"), Home: t.TempDir(),
		Needs:   Needs{ReadOnlyTools: []string{"resume_session", "read_note"}, Variables: []string{"NOTION_TOKEN"}},
		Program: filepath.Join(t.TempDir(), "my tools", "carryover"),
		System:  clients.System{UserHome: filepath.Join(top, "user"), OS: "linux", Getenv: func(string) string { return "" }},
	}
	if runtime.GOOS == "windows" {
		m.Program += ".exe"
	}
	put(t, m, map[string]string{"work/": "", "user/": "", m.Program: "#!/bin/sh\necho \"$@\"\n"})
	return m
}

// put writes files, and folders for names that end in a slash.
func put(t *testing.T, m Machine, files map[string]string) {
	t.Helper()
	for name, text := range files {
		path := name
		if !filepath.IsAbs(name) {
			path = filepath.Dir(m.UserHome) + "/" + name
		}
		err := os.MkdirAll(filepath.Dir(path), 0o755)
		if err == nil && !strings.HasSuffix(name, "/") {
			err = os.WriteFile(path, []byte(text), 0o755)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

func tree(t *testing.T, m Machine) map[string]string {
	t.Helper()
	files, top := map[string]string{}, os.DirFS(filepath.Dir(m.UserHome))
	err := fs.WalkDir(top, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			files[name+"/"] = ""
			return err
		}
		data, err := fs.ReadFile(top, name)
		files[name] = string(data)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func sameTree(t *testing.T, m Machine, want map[string]string) {
	t.Helper()
	got := tree(t, m)
	both := maps.Clone(got)
	maps.Copy(both, want)
	for name := range both {
		text, present := got[name]
		if wanted, expected := want[name]; text != wanted || present != expected {
			t.Errorf("%s (present: %v) = %q, want (%v) %q", name, present, text, expected, wanted)
		}
	}
}

func named(t *testing.T, names ...string) []*clients.Client {
	t.Helper()
	if len(names) == 0 {
		return clients.All()
	}
	var list []*clients.Client
	for _, name := range names {
		client, err := clients.Named(name)
		if err != nil {
			t.Fatal(err)
		}
		list = append(list, client)
	}
	return list
}

func try(t *testing.T, m Machine, options Options, names ...string) []Change {
	t.Helper()
	changes, err := m.Setup(t.Context(), named(t, names...), options)
	if err != nil {
		t.Fatal(err)
	}
	return changes
}

func setUp(t *testing.T, m Machine, options Options, names ...string) []Change {
	t.Helper()
	changes := try(t, m, options, names...)
	for _, change := range changes {
		if change.Action == Failed {
			t.Fatalf("%s: %s", change.Path, change.Error)
		}
	}
	return changes
}

func TestAddTwiceThenRemove(t *testing.T) {
	starts := map[string]map[string]string{
		"nothing": {},
		"empty things": {
			"work/.cursor/": "", "user/.kiro/hooks/": "", "work/.mcp.json": "", "work/.vscode/mcp.json": "\uFEFF\r\n",
			"work/.gemini/settings.json": `{"hooks": {"SessionStart": [ ]}, "mcpServers": {}}`, "user/.claude.json": "{\n}",
			"user/.cursor/hooks.json": `{"version": 1}`, "work/.codex/config.toml": "\n", "work/.carryover.yaml": "",
		},
		"settings": {
			"work/.cursor/hooks.json":    `{"version":1,"hooks":{"sessionStart":[{"command":"date && carryover hook cursor"}]}}`,
			"work/.vscode/mcp.json":      "\uFEFF{\r\n\t// ours\r\n\t\"servers\": {\r\n\t\t\"db\": {\"command\": \"db\"},\r\n\t},\r\n}",
			"user/.codex/config.toml":    "model = 'x' # why\n\n[mcp_servers.db]\ncommand = \"db\"",
			"user/.gemini/settings.json": "// mine\n{}\n",
			"work/.carryover.yaml":       "# ours\nplugins:\n    notes: {dir: docs}\n",
		},
	}
	for name, files := range starts {
		for scope, options := range map[string]Options{"project": {}, "global": {Global: true}, "team": {Team: true}} {
			t.Run(name+"/"+scope, func(t *testing.T) {
				t.Parallel()
				m := machine(t)
				put(t, m, files)
				before := tree(t, m)
				setUp(t, m, options)
				for _, client := range clients.All() {
					path, _ := m.files(client, options.Global || !client.PerProject())
					if servers, err := m.readServers(client, path); err != nil || len(servers[serverName].Args) == 0 {
						t.Errorf("%s: %v, %v", path, servers, err)
					}
				}
				for _, change := range setUp(t, m, options) {
					if change.Action != Unchanged {
						t.Errorf("a second run: %+v", change)
					}
				}
				options.Remove = true
				setUp(t, m, options)
				sameTree(t, m, before)
				if book, err := m.loadLedger(); err != nil || len(book.Places) > 0 {
					t.Errorf("the ledger keeps %v, %v", book.Places, err)
				}
			})
		}
	}
}

func TestDryRunWritesNothingAndShowsNoNeighbour(t *testing.T) {
	m := machine(t)
	put(t, m, map[string]string{"work/.mcp.json": "{\n \"mcpServers\": {\n  \"db\": {\n   \"env\": {\"KEY\": \"private\"}\n  }\n }\n}\n"})
	before := tree(t, m)
	changes := setUp(t, m, Options{DryRun: true}, "claude-code")
	if diff := changes[0].Diff; !strings.Contains(diff, "+  \"carryover\": {") || strings.Contains(diff, "private") || changes[1].Action != Created {
		t.Errorf("changes = %+v", changes)
	}
	sameTree(t, m, before)
	if state, _ := os.ReadDir(m.Home); len(state) > 0 {
		t.Errorf("the home holds %v", state)
	}
}

func TestAFileAtFaultIsLeftAlone(t *testing.T) {
	for _, c := range []struct{ client, path, text, want string }{
		{"cursor", ".cursor/mcp.json", "{\n\"a\": 1\n\"b\": 2}", "line 3"},
		{"cursor", ".cursor/mcp.json", "\n[]", "line 2: the file is not a JSON object"},
		{"cursor", ".cursor/mcp.json", "{\n\"mcpServers\": []}", `line 2: "mcpServers" should be an object`},
		{"cursor", ".cursor/mcp.json", `{"mcpServers": {"carryover": {"command": "docker"}}}`, "runs another program"},
		{"cursor", ".cursor/mcp.json", "\xff\xfe{\x00}\x00", "save it as UTF-8"},
		{"cursor", ".cursor/mcp.json", "{\"a\": \"caf\xe9\"}", "save it as UTF-8"},
		{"gemini", ".gemini/settings.json", `{"hooks": {"BeforeAgent": {}}}`, "should be a list"},
		{"codex", ".codex/config.toml", "a = 1\nb = \n", "line 2"},
		{"codex", ".codex/config.toml", "a = 1\nmcp_servers = {db = {command = 'db'}}\n", "line 2: an inline table"},
		{"codex", ".carryover.yaml", "plugins:\n  a: 1\n b: [\n", "line 2"},
		{"codex", ".carryover.yaml", "```yaml\n", "line 1"},
		{"codex", ".carryover.yaml", "plugins: 3\n", "by hand"},
	} {
		m := machine(t)
		put(t, m, map[string]string{"work/" + c.path: c.text})
		for _, change := range try(t, m, Options{Team: true}, c.client) {
			if failed := change.Action == Failed; failed != (change.Path == c.path) || failed && !strings.Contains(change.Error, c.want) {
				t.Errorf("%q: %+v, want %q", c.text, change, c.want)
			}
		}
		if got := tree(t, m)["work/"+c.path]; got != c.text {
			t.Errorf("%q became %q", c.text, got)
		}
	}
}

func TestAMovedProgramIsFollowedAndOwnVariablesStay(t *testing.T) {
	m := machine(t)
	m.Program = "/new/carryover"
	passed, _ := json.Marshal(m.withheld(clients.Codex))
	files := map[string]string{
		"work/.mcp.json":          `{"mcpServers": {"carryover": {"command": "/old/carryover", "args": ["serve"], "env": {"A": "b"}}}}`,
		"work/.codex/config.toml": "[mcp_servers.\"carryover\"]\ncommand = \"/old/carryover\" # why\nenv_vars = " + string(passed) + "\n[mcp_servers.carryover.env]\nA = 'b'\n",
	}
	put(t, m, files)
	put(t, m, map[string]string{"work/.codex/hooks.json": `{"hooks":{"SessionStart":[{"hooks":[{"command":"date"},{"command":"'/o ld/carryover' hook codex"}]}]}}`})
	setUp(t, m, Options{}, "claude-code", "codex")
	if hooks := tree(t, m)["work/.codex/hooks.json"]; strings.Count(hooks, "/new/carryover hook codex") != 2 || strings.Contains(hooks, "o ld") {
		t.Errorf("hooks = %s", hooks)
	}
	for _, change := range try(t, m, Options{Remove: true}, "claude-code", "codex") {
		if _, hasVariables := files["work/"+change.Path]; hasVariables != strings.Contains(change.Error, `"env"`) {
			t.Errorf("%+v", change)
		}
	}
	after := tree(t, m)
	for name, text := range files {
		if want := strings.Replace(text, "/old/", "/new/", 1); after[name] != want {
			t.Errorf("%s = %q, want %q", name, after[name], want)
		}
	}
	if got, want := after["work/.codex/hooks.json"], `{"hooks":{"SessionStart":[{"hooks":[{"command":"date"}]}]}}`; got != want {
		t.Errorf("hooks = %s, want %s", got, want)
	}
}

func TestRemoveKeepsWhatWasAddedSince(t *testing.T) {
	m := machine(t)
	setUp(t, m, Options{Team: true}, "cursor", "codex")
	now := tree(t, m)
	put(t, m, map[string]string{
		"work/.cursor/hooks.json": strings.Replace(now["work/.cursor/hooks.json"], `"hooks": {`, `"hooks": {"stop": [],`, 1),
		"work/.codex/config.toml": now["work/.codex/config.toml"] + "\n# mine\n[tui]\na = 1\n\n[mcp_servers.carryover.tools.end_session]\napproval_mode = 'approve'\n",
		"work/.carryover.yaml":    now["work/.carryover.yaml"] + "    commit: own\n",
	})
	setUp(t, m, Options{Team: true, Remove: true}, "cursor", "codex")
	for name, want := range map[string]string{
		"work/.cursor/hooks.json": "{\n  \"version\": 1,\n  \"hooks\": {\"stop\": []\n  }\n}\n",
		"work/.codex/config.toml": "\n# mine\n[tui]\na = 1\n",
		"work/.carryover.yaml":    "plugins:\n  sessions:\n    commit: own\n",
	} {
		if got := tree(t, m)[name]; got != want {
			t.Errorf("%s = %q, want %q", name, got, want)
		}
	}
}

func TestTeamFilesAreFitToCommitAndStaySo(t *testing.T) {
	m := machine(t)
	inProject := slices.DeleteFunc(clients.Names(), func(name string) bool { return name == "claude-desktop" })
	setUp(t, m, Options{}, inProject...)
	setUp(t, m, Options{Team: true}, inProject...)
	shared := tree(t, m)
	for name, text := range shared {
		if strings.Contains(text, "my tools") || strings.Contains(text, "TestTeam") {
			t.Errorf("%s holds a path of this machine:\n%s", name, text)
		}
	}
	setUp(t, m, Options{}, inProject...)
	sameTree(t, m, shared)
}

func TestTeamViews(t *testing.T) {
	for before, want := range map[string]string{
		"":                                       "plugins:\n  sessions:\n    views: [roadmap]\n",
		"# why":                                  "# why\nplugins:\n  sessions:\n    views: [roadmap]",
		"plugins: # why\r\n":                     "plugins: # why\r\n  sessions:\r\n    views: [roadmap]\r\n",
		"plugins:\n    notes:\n        dir: a\n": "plugins:\n    sessions:\n        views: [roadmap]\n    notes:\n        dir: a\n",
		"plugins:\n sessions:\n  commit: own":    "plugins:\n sessions:\n  views: [roadmap]\n  commit: own",
		"plugins: {notes: {dir: é}}\n":           "plugins: {sessions: {views: [roadmap]}, notes: {dir: é}}\n",
		"plugins: {é: 1, sessions: {}}\n":        "plugins: {é: 1, sessions: {views: [roadmap]}}\n",
		"---\n":                                  "---\nplugins:\n  sessions:\n    views: [roadmap]\n",
		"plugins:\n  sessions:\n    views: []\n": "plugins:\n  sessions:\n    views: []\n",
		"plugins:\n  sessions.views: [summary]":  "plugins:\n  sessions.views: [summary]",
	} {
		notes := page{places: map[string]string{}}
		added, err := task{edits: []edit{addViews}}.apply([]byte(before), notes)
		if err != nil || string(added) != want {
			t.Errorf("%q became %q, %v; want %q", before, added, err, want)
		}
		if removed, err := (task{edits: []edit{removeViews}}).apply(added, notes); err != nil || string(removed) != before {
			t.Errorf("%q came back as %q, %v", before, removed, err)
		}
	}
}

func TestLinks(t *testing.T) {
	m := machine(t)
	put(t, m, map[string]string{"dotfiles/claude.json": `{"a":1}`})
	target := filepath.Join(filepath.Dir(m.UserHome), "dotfiles", "claude.json")
	for _, link := range []string{filepath.Join(m.UserHome, ".claude.json"), filepath.Join(m.Workspace, ".mcp.json")} {
		if err := os.Symlink(target, link); err != nil {
			t.Skip(err)
		}
	}
	if change := try(t, m, Options{}, "claude-code")[0]; !strings.Contains(change.Error, "outside") {
		t.Errorf("a project's link was followed out of it: %+v", change)
	}
	setUp(t, m, Options{Global: true}, "claude-code")
	if text := tree(t, m)["dotfiles/claude.json"]; !strings.HasPrefix(text, `{"a":1,"mcpServers":`) {
		t.Errorf("the user's link was not followed: %s", text)
	}
}

func TestHookCommandsSurviveTheShell(t *testing.T) {
	for _, folder := range []string{"plain", "a b", "it's", "$HOME `x` \"é\" ;&"} {
		m := machine(t)
		m.Program = filepath.Join(m.UserHome, folder, "carryover")
		l := m.launch(named(t, "cursor")[0], Options{})
		if program, ours := l.hookProgram(l.hookCommand()); !ours || program != m.Program {
			t.Errorf("%s is read as %q, %v", l.hookCommand(), program, ours)
		}
		if runtime.GOOS == "windows" {
			continue
		}
		put(t, m, map[string]string{m.Program: "#!/bin/sh\necho \"$@\"\n"})
		shell := exec.Command("/bin/sh", "-c", l.hookCommand())
		shell.Env = []string{}
		if out, err := shell.CombinedOutput(); string(out) != "hook cursor\n" {
			t.Errorf("%s: %q, %v", l.hookCommand(), out, err)
		}
	}
	windows := Machine{System: clients.System{OS: "windows"}, Program: `C:\Program Files\carryover.exe`}
	for name, want := range map[string]string{
		"gemini":      `& 'C:/Program Files/carryover.exe' hook gemini`,
		"claude-code": `& 'C:/Program Files/carryover.exe' hook claude-code`,
		"codex":       `& 'C:/Program Files/carryover.exe' hook codex`,
		"kiro":        `"C:/Program Files/carryover.exe" hook kiro`,
	} {
		l := windows.launch(named(t, name)[0], Options{})
		if _, ours := l.hookProgram(want); l.hookCommand() != want || !ours {
			t.Errorf("got %s, want %s (recognised: %v)", l.hookCommand(), want, ours)
		}
	}
}

func TestUserFilesBySystemAndVariable(t *testing.T) {
	m := machine(t)
	moved := filepath.Join(m.UserHome, "moved")
	put(t, m, map[string]string{"user/moved/Packages/Claude_x1/": ""})
	for _, c := range []struct{ os, variable, client, want string }{
		{"darwin", "", "claude-desktop", "Library/Application Support/Claude/claude_desktop_config.json"},
		{"linux", "", "vscode", ".config/Code/User/mcp.json"},
		{"linux", "XDG_CONFIG_HOME", "vscode", "moved/Code/User/mcp.json"},
		{"windows", "APPDATA", "claude-desktop", "moved/Claude/claude_desktop_config.json"},
		{"windows", "LOCALAPPDATA", "claude-desktop", "moved/Packages/Claude_x1/LocalCache/Roaming/Claude/claude_desktop_config.json"},
		{"linux", "GEMINI_CLI_HOME", "gemini", "moved/.gemini/settings.json"},
		{"linux", "COPILOT_HOME", "copilot", "moved/mcp-config.json"},
		{"linux", "KIRO_HOME", "kiro", "moved/settings/mcp.json"},
		{"linux", "QWEN_HOME", "qwen", "moved/settings.json"},
		{"linux", "XDG_CONFIG_HOME", "opencode", "moved/opencode/opencode.json"},
		{"linux", "CODEX_HOME", "codex", "moved/config.toml"},
		{"linux", "CLAUDE_CONFIG_DIR", "claude-code", "moved/.claude.json"},
	} {
		m.OS, m.Getenv = c.os, func(name string) string { return map[string]string{c.variable: moved}[name] }
		if got := m.Path(named(t, c.client)[0].Server.User); got != filepath.Join(m.UserHome, c.want) {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
