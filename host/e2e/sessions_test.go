package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/carryover/carryover/host/e2e/rig"
	"github.com/carryover/carryover/plugins/notion/notiontest"
)

type sessionsClosed struct {
	Message, Record string
	Summary         struct{ Accomplishments, NextSteps, FilesChanged []string }
	Git             struct {
		Committed bool
		Hash      string
		HeldBack  []struct{ Path string }
	}
}

func TestSessionIsClosedOverMCP(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.Write("main.go", "package main\n")
	w.Write("CLAUDE.md", "- Use tabs.\n")
	w.Write(".env", "MODE=dev\n")
	c := w.Serve()
	arguments := rig.Args{"conversationSummary": "Implemented user auth, fixed login bugs", "nextSteps": `["Add sign-out"]`}
	closed := rig.Call[sessionsClosed](c, "end_session", arguments)

	if got := fmt.Sprint(closed.Summary, closed.Git.HeldBack); got != "{[Implemented user auth fixed login bugs] [Add sign-out] [main.go]} [{.env}]" {
		t.Errorf("got %s", got)
	}
	rig.Contains(t, w.Read(closed.Record), "client: cursor", "Implemented user auth, fixed login bugs")
	rig.Contains(t, w.Read("AGENTS.md"), "Use tabs.", "Add sign-out")
	rig.Contains(t, w.Git("log", "-1", "--format=%H %B"), closed.Git.Hash+" feat: implemented user auth", "Carryover-Session: ")
	if left := w.Git("status", "--porcelain"); left != "?? .env" {
		t.Errorf("left uncommitted: %q", left)
	}
	if again := rig.Call[sessionsClosed](w.Serve(), "end_session", arguments); again.Record != closed.Record || again.Git.Hash != closed.Git.Hash {
		t.Errorf("a repeat in another server gave: %s", again.Message)
	}
	rig.Contains(t, c.Fail("end_session", rig.Args{"conversationSummary": "x", "commit": "push"}), "commit", "own")
}

func TestSessionsRepositoryCanOnlyNarrowTheCommit(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.Write("work.txt", "mine\n")
	w.Write(".carryover.yaml", "plugins: {sessions: {commit: own}}\n")
	w.OK("end", "Wrote the plan")
	rig.Contains(t, w.Git("status", "--porcelain"), "?? work.txt")

	w.Configure("plugins: {sessions: {commit: none}}\n")
	head := w.Git("rev-parse", "HEAD")
	w.Run("end", "Wrote more")
	rig.Contains(t, w.Read(".agent-os/session-summary.md"), "Wrote more")
	rig.Contains(t, w.Git("rev-parse", "HEAD"), head)
}

func TestSessionsSyncServesCIAndGitHooks(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.Write("CLAUDE.md", "- Use tabs.\n")
	if stale := w.Run("sync", "--check"); stale.Code != 1 || !strings.Contains(stale.Stdout, "+- Use tabs.") {
		t.Errorf("out of step: %+v", stale)
	}
	w.OK("sync")
	w.OK("sync", "--check")

	program := filepath.ToSlash(w.Command().Path)
	w.Write("hooks/pre-commit", fmt.Sprintf("#!/bin/sh\n'%s' sync && '%[1]s' sync --check\n", program))
	w.Git("add", "--chmod=+x", "hooks")
	w.Git("checkout", "--", "hooks")
	w.Git("config", "core.hooksPath", "hooks")
	rig.Contains(t, w.OK("end", "Added a hook"), "Committed")

	w.Write("GEMINI.md", strings.Replace(w.Read("GEMINI.md"), "<!-- carryover:end -->", "", 1))
	if damaged := w.Run("sync", "--check"); damaged.Code != 1 {
		t.Errorf("with a damaged marker: %+v", damaged)
	}
}

func writeHook(w *rig.World, name, body string) {
	w.Write(".git/hooks/"+name, "#!/bin/sh\n"+body+"\n")
	w.Must(os.Chmod(w.Path(".git/hooks/"+name), 0o700))
}

func TestCloseWhoseHookOutlastsTheCallIsSavedAndDelivered(t *testing.T) {
	t.Parallel()
	w, notion := notionWorld(t)
	w.Env = append(w.Env, "NOTION_PAGE_ID="+notion.AddPage(), "CARRYOVER_SESSIONS_TIMEOUT=10s")
	writeHook(w, "pre-commit", "sleep 600")
	reply := w.Serve().OK("end_session", rig.Args{"conversationSummary": "Added the tide table"})
	rig.Contains(t, reply, `"committed":false`, "raise plugins.sessions.timeout", `"sink":"notion"`)
	rig.Contains(t, w.Read(".agent-os/session-summary.md"), "Added the tide table")
}

func TestCloseCommitsOnlyWhatInitWroteForATeam(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	clients := []string{"init", "cursor", "kiro", "claude-code", "codex", "gemini", "opencode", "copilot", "qwen", "vscode"}
	for i, flags := range [][]string{nil, {"--team"}, nil} {
		w.OK(append(clients, flags...)...)
		w.OK("end", fmt.Sprint("Set up the clients ", i))
		committed := w.Git("log", "--patch")
		for _, path := range []string{filepath.Dir(w.Command().Path), w.Path(".")} {
			if strings.Contains(committed, filepath.ToSlash(path)) {
				t.Fatalf("after init %v, a commit names %s", flags, path)
			}
		}
		if flags != nil {
			rig.Contains(t, w.Git("ls-files"), ".mcp.json", ".codex/config.toml", ".kiro/settings/mcp.json", ".cursor/hooks.json")
		}
	}
}

func TestSessionsFromFourServersAreAllKept(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	var all sync.WaitGroup
	for server := range 4 {
		c := w.Serve()
		all.Go(func() {
			for i := range 50 {
				if _, err := c.Try("update_session_summary", rig.Args{"summary": fmt.Sprintf("Step %d of server %d", i, server)}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	all.Wait()
	records, err := filepath.Glob(w.Path(".agent-os/sessions/*.md"))
	w.Must(err)
	if entries := strings.Count(w.Read(".agent-os/session-summary.md"), "\n## Session: "); len(records) != 200 || entries != 200 {
		t.Errorf("%d records and %d log entries", len(records), entries)
	}
}

func TestFourHostsClosingInTwoWorktreesLeaveEveryRecordOnce(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.Git("commit", "-q", "--allow-empty", "-m", "Start")
	linked := filepath.Join(filepath.Dir(w.Workspace), "linked")
	w.Git("worktree", "add", "-q", linked)
	const hosts, closes = 4, 3
	var all sync.WaitGroup
	var servers []*rig.Client
	for host := range hosts {
		servers = append(servers, w.Serve("--workspace", []string{w.Workspace, linked}[host%2]))
	}
	for host, c := range servers {
		all.Go(func() {
			for i := range closes {
				step := fmt.Sprintf("Step %d of host %d", i, host)
				if _, err := c.Try("end_session", rig.Args{"conversationSummary": "Planned", "nextSteps": []string{step}}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	all.Wait()
	for pattern, want := range map[string]int{
		filepath.Join(w.Home, "projects", "*"): 1, filepath.Join(w.Home, "projects", "*", "records", "*"): hosts * closes,
		w.Path(".agent-os/sessions/*"): hosts * closes / 2, filepath.Join(linked, ".agent-os", "sessions", "*"): hosts * closes / 2,
	} {
		if found, _ := filepath.Glob(pattern); len(found) != want {
			t.Errorf("%s has %d, want %d", pattern, len(found), want)
		}
	}
	// The hosts ran side by side, so each has replaced its own steps and no other's.
	var open struct{ Items []struct{ ID, Text string } }
	w.Must(json.Unmarshal([]byte(w.OK("items", "--json")), &open))
	if len(open.Items) != hosts || strings.Count(fmt.Sprint(open), fmt.Sprint("Step ", closes-1)) != hosts {
		t.Fatalf("these are open: %v", open)
	}
	w.OK("retire", open.Items[0].ID[:6], open.Items[1].ID)
	rig.Lacks(t, w.OK("resume"), open.Items[0].Text, open.Items[1].Text)
}

func TestCloseWhoseReplyWasLostIsNotDoubledByNewWork(t *testing.T) {
	t.Parallel()
	w, notion := notionWorld(t)
	w.Env = append(w.Env, "NOTION_PAGE_ID="+notion.AddPage())
	notion.Inject(func(notiontest.Request) notiontest.Fault { return notiontest.Fault{Hang: true} })
	// The host dies while it waits for the sink, when the plugin has finished.
	killed := w.Command("end", "WIP")
	w.Must(killed.Start())
	rig.Eventually(t, "the delivery begins", func() bool { return len(notion.Requests()) > 0 })
	_ = killed.Process.Kill() // on a very slow machine it has answered
	if killed.Wait() == nil {
		t.Skip("the reply was not lost")
	}
	notion.Close()

	for _, want := range []int{1, 2} {
		w.Write("other-agent.txt", strings.Repeat("x", want))
		w.OK("end", "WIP")
		if records := len(w.Files(w.Path(".agent-os/sessions"))); records != want {
			t.Errorf("%d records, want %d", records, want)
		}
	}
}
