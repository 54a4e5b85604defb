package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/pelletier/go-toml/v2"

	"github.com/carryover/carryover/configs/clients"
	"github.com/carryover/carryover/host/e2e/rig"
	"github.com/carryover/carryover/host/e2e/scratch"
)

// initServer is the entry that a client reads.
type initServer struct {
	Command string
	Args    []string
}

func initReadServer(w *rig.World, file string) initServer {
	var config struct {
		MCPServers map[string]initServer `toml:"mcp_servers"`
		Servers    map[string]initServer
		MCP        map[string]struct{ Command []string }
	}
	if strings.HasSuffix(file, ".toml") {
		w.Must(toml.Unmarshal([]byte(w.Read(file)), &config))
	} else {
		w.Must(json.Unmarshal([]byte(w.Read(file)), &config))
	}
	if command := config.MCP["carryover"].Command; len(command) > 0 {
		return initServer{command[0], command[1:]}
	}
	if config.Servers != nil {
		return config.Servers["carryover"]
	}
	return config.MCPServers["carryover"]
}

// initWithoutPath is the environment of an editor that no shell started.
func initWithoutPath(w *rig.World) []string {
	return slices.DeleteFunc(slices.Clone(w.Env), func(v string) bool { return strings.HasPrefix(v, "PATH=") })
}

func TestInitWritesServersThatStartWithoutPath(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	files := map[string]string{
		"cursor": ".cursor/mcp.json", "kiro": ".kiro/settings/mcp.json", "claude-code": ".mcp.json",
		"codex": ".codex/config.toml", "gemini": ".gemini/settings.json", "vscode": ".vscode/mcp.json",
		"copilot": ".mcp.json", "qwen": ".qwen/settings.json", "opencode": "opencode.json",
	}
	for client, file := range files {
		w.OK("init", client)
		server := initReadServer(w, file)
		command := w.Program(server.Command)
		for _, arg := range server.Args {
			command.Args = append(command.Args, strings.ReplaceAll(arg, "${workspaceFolder}", w.Workspace))
		}
		if command.Env = initWithoutPath(w); len(server.Args) > 1 {
			command.Dir = w.UserHome // these clients start servers anywhere
		}
		c := w.Connect(command, mcp.NewClient(&mcp.Implementation{Name: client, Version: "1"}, nil), nil)
		c.OK("create_note", rig.Args{"title": client, "content": "from " + client})
		rig.Contains(t, w.Read("notes/"+client+".md"), "from "+client)
	}
	rig.Contains(t, w.Run("doctor").Stdout, "ok       cursor: .cursor/mcp.json: server and hooks set up")
}

// With -update, this writes the samples.
func TestSamplesAreWhatInitWrites(t *testing.T) {
	t.Parallel()
	for _, client := range clients.All() {
		w, args := rig.New(t), []string{"init", "--json", client.Name}
		if client.PerProject() {
			args = append(args, "--team")
		}
		var report struct {
			Changes []struct{ Client, Path string }
		}
		w.Must(json.Unmarshal([]byte(w.OK(args...)), &report))
		folder, written := filepath.Join("../../configs/clients", client.Name), 0
		for _, change := range report.Changes {
			if change.Client == "" {
				continue
			}
			written++
			program, _ := json.Marshal(scratch.Executable(w.Bin, "carryover"))
			got := strings.ReplaceAll(w.Read(change.Path), string(program), `"/usr/local/bin/carryover"`)
			path := filepath.Join(folder, strings.TrimPrefix(filepath.Base(change.Path), "."))
			if *update {
				w.Must(os.WriteFile(path, []byte(got), 0o644))
			}
			if want, err := os.ReadFile(path); got != string(want) {
				t.Errorf("%s: init writes\n%s\nthe sample is\n%s%v; run make generate", change.Path, got, want, err)
			}
		}
		if samples, _ := os.ReadDir(folder); len(samples) != written {
			t.Errorf("%s has %d samples for %d files", client.Name, len(samples), written)
		}
	}
}

func TestInitDetectsAddsAndRemoves(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.Write(".cursor/mcp.json", "{\n\t// ours\n\t\"mcpServers\": {\n\t\t\"session-closer\": {\"command\": \"node\"}\n\t}\n}\n")
	w.Write("src/main.go", "package main\n")
	w.Git("add", ".")
	w.Git("commit", "-m", "Start")
	root := w.Workspace
	w.Workspace, w.Env = w.Path("src"), append(initWithoutPath(w), "NOTION_TOKEN=kept-private")

	rig.Contains(t, w.OK("init", "--dry-run"), "+\t\t\"carryover\": {", "would be created")
	if status := w.Git("status", "--porcelain"); status != "" {
		t.Fatalf("a dry run changed:\n%s", status)
	}
	out := w.OK("init")
	rig.Contains(t, out, ".cursor/hooks.json", "looks like MCP Session Closer", "To switch")
	rig.Lacks(t, out, "codex")
	rig.Lacks(t, w.Read(filepath.Join(root, ".cursor/mcp.json")), "kept-private")
	rig.Lacks(t, w.OK("init"), "updated", "created")

	w.OK("init", "--remove")
	if status := w.Git("status", "--porcelain"); status != "" {
		t.Errorf("removal left:\n%s", status)
	}
	rig.Contains(t, w.OK("init", "--remove"), "Nothing to remove")
}

func TestInitTeam(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	settings := "# ours\nplugins:\n  notes:\n    dir: docs\n"
	w.Write(".carryover.yaml", settings)
	w.OK("init", "--team", "cursor", "kiro", "claude-code", "codex", "gemini", "vscode")
	w.Git("add", ".")
	rig.Lacks(t, w.Git("diff", "--cached"), filepath.Base(w.Dir), w.Bin)
	w.OK("end", "Set up the team")
	if _, err := os.Stat(w.Path(".agent-os/session-summary.md")); err == nil {
		t.Error("the team's views are not in force")
	}
	w.OK("init", "--remove")
	if got := w.Read(".carryover.yaml"); got != settings {
		t.Errorf(".carryover.yaml = %q", got)
	}
}

func TestInitGlobalNeedsNoProject(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.Workspace = w.UserHome
	if refused := w.Run("init", "cursor"); refused.Code != 1 || !strings.Contains(refused.Stderr, "--global") {
		t.Errorf("in the home folder: %+v", refused)
	}
	var report struct{ Changes []struct{ Path string } }
	w.Must(json.Unmarshal([]byte(w.OK("init", "--global", "--json", "claude-desktop", "codex")), &report))
	for _, change := range report.Changes[:2] {
		if server := initReadServer(w, change.Path); !filepath.IsAbs(server.Command) || !strings.HasPrefix(change.Path, w.UserHome) {
			t.Errorf("%s: %+v", change.Path, server)
		}
	}
}

func TestInitFaults(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	broken := "{\n  \"servers\": {\n    oops\n}"
	w.Write(".vscode/mcp.json", broken)
	outcome := w.Run("init", "vscode", "gemini")
	rig.Contains(t, outcome.Stderr, ".vscode/mcp.json was left as it is: line 3")
	rig.Contains(t, w.Read(".gemini/settings.json"), "carryover")
	if outcome.Code != 1 || w.Read(".vscode/mcp.json") != broken {
		t.Errorf("%+v", outcome)
	}
	for _, args := range [][]string{{"init", "emacs"}, {"init", "--team", "--global"}, {"init", "--team", "claude-desktop"}} {
		if outcome := w.Run(args...); outcome.Code != 2 {
			t.Errorf("%v: %+v", args, outcome)
		}
	}
}

func TestInspectorCompletesAToolCall(t *testing.T) {
	inspector := os.Getenv("CARRYOVER_TEST_INSPECTOR")
	if inspector == "" {
		t.Skip("CARRYOVER_TEST_INSPECTOR does not name the mcp-inspector executable")
	}
	t.Parallel()
	w := rig.New(t)
	w.OK("init", "claude-code")
	out, err := w.Program(inspector, "--cli", "--config", w.Path(".mcp.json"), "--server", "carryover", "--method", "tools/call",
		"--tool-name", "create_note", "--tool-arg", "title=Inspected", "--tool-arg", "content=It works").CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	rig.Contains(t, string(out), "structuredContent", "Inspected.md")
	rig.Contains(t, w.Read("notes/Inspected.md"), "It works")
}

func TestACloseCommitsWithTheVariablesThatAClientCouldNotFill(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.Write("a.txt", "a\n")
	w.Git("config", "user.name", "Configured")
	w.Git("config", "user.email", "configured@example.com")
	w.Env = append(w.Env, "GIT_AUTHOR_NAME=", "GIT_AUTHOR_EMAIL=${GIT_AUTHOR_EMAIL}", "NOTION_TOKEN=")
	w.OK("end", "Added a file")
	if author := w.Git("log", "-1", "--format=%an %ae"); author != "Configured configured@example.com" {
		t.Errorf("the author is %s", author)
	}
}
