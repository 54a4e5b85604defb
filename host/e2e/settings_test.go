package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/carryover/carryover/host/e2e/rig"
)

func TestProjectForbidsCommitsAndASinkInItsWorktreesAndSubfolders(t *testing.T) {
	t.Parallel()
	w, sink := withSink(t)
	w.Write("svc/main.go", "package main\n")
	w.Git("add", "-A")
	w.Git("commit", "-qm", "Start")
	tree := filepath.Join(w.Dir, "fix")
	w.Git("worktree", "add", "-q", tree, "-b", "fix")
	w.Write(".carryover.yml", "plugins:\n  sessions: {commit: none}\n  probe: {enabled: false}\n")
	for _, dir := range []string{w.Path("svc"), tree, filepath.Join(tree, "svc")} {
		rig.Contains(t, w.OK("end", "Added the cart", "--workspace", dir, "--json"), `"committed": false`, `"deliveries": []`)
	}
	sink.expect(t)

	w.OK("init", "--team", "cursor")
	rig.Contains(t, w.Read(".carryover.yml"), "roadmap")
	w.OK("config")
}

func TestCloseThatFollowsTheAgentTakesTheWorktreesSettings(t *testing.T) {
	t.Parallel()
	w, sink := withSink(t)
	w.Git("commit", "--allow-empty", "-qm", "Start")
	tree := filepath.Join(w.Dir, "fix")
	w.Git("worktree", "add", "-q", tree, "-b", "fix")
	w.Write(filepath.Join(tree, ".carryover.yaml"), "plugins:\n  sessions: {commit: none, store: home}\n  probe: {enabled: false}\n")
	said := rig.Args{"conversationSummary": "Added the cart"}
	call := rig.Args{"type": "tool_use", "id": "1", "name": "mcp__carryover__end_session", "input": said}
	logs := filepath.Join(w.UserHome, ".claude", "projects", regexp.MustCompile(`[^a-zA-Z0-9]`).ReplaceAllString(tree, "-"))
	w.Write(filepath.Join(logs, "s.jsonl"), hookJSON(rig.Args{"type": "assistant", "sessionId": "s", "cwd": tree, "message": rig.Args{"role": "assistant", "content": []rig.Args{call}}})+"\n")

	rig.Contains(t, w.ServeAs("claude-code").OK("end_session", said), "works in the worktree", "the settings allow no commit", `"deliveries":[]`)
	rig.Lacks(t, w.Git("-C", tree, "status", "--porcelain", "-uall"), ".agent-os/sessions")
	sink.expect(t)
}

func TestCloseUnderUnreadableSettingsIsSavedAndGoesNowhere(t *testing.T) {
	t.Parallel()
	w, sink := withSink(t)
	w.Write(".carryover.yaml", "auto_commit: false\n")
	rig.Contains(t, w.OK("end", "Added the cart", "--json"), `"committed": false`, "auto_commit is not a setting", "the settings allow no commit",
		"nothing is committed or sent, and records stay out of the workspace")
	w.Run("outbox", "flush")
	sink.expect(t)
	rig.Contains(t, w.OK("resume"), "Added the cart")

	w.Write(".carryover.yaml", "")
	w.OK("outbox", "flush")
	sink.await(t, 1)
}

func TestAnotherProjectAtTheOldPathDoesNotGetTheTarget(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.Git("commit", "--allow-empty", "-m", "Start the shop")
	w.OK("config", "set", "notion.database_id", "shop", "--project")
	if strings.Contains(w.Read(filepath.Join(w.Home, "config.yaml")), "folder_id: unknown") {
		t.Skip("this disk does not say when a folder was made")
	}
	w.Must(os.Rename(w.Workspace, w.Workspace+"2"))
	w.Write("README.md", "Another project")
	w.Git("init")
	rig.Lacks(t, w.OK("config", "get", "notion.database_id"), "shop")
	rig.Contains(t, w.OK("config", "get", "notion.database_id", "--workspace", w.Workspace+"2"), "shop")
	w.OK("config", "set", "notion.database_id", "own", "--project")
	rig.Contains(t, w.OK("config", "get", "notion.database_id"), "own")
}
