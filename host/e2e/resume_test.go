package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/carryover/carryover/host/e2e/rig"
)

// resumeLimitedLog is the log of a Claude Code session that ran into its rate limit.
func resumeLimitedLog(w *rig.World) (log string) {
	add := func(role string, failed bool, block rig.Args) {
		log += hookJSON(rig.Args{"type": role, "cwd": w.Workspace, "isApiErrorMessage": failed, "message": rig.Args{"role": role, "content": []rig.Args{block}}}) + "\n"
	}
	use := func(tool string, input rig.Args) {
		add("assistant", false, rig.Args{"type": "tool_use", "id": tool, "name": tool, "input": input})
		add("user", false, rig.Args{"type": "tool_result", "tool_use_id": tool, "content": "ok"})
	}
	add("user", false, rig.Args{"type": "text", "text": "Add CSV export to the invoices page. Never change the public API."})
	add("assistant", false, rig.Args{"type": "text", "text": "I chose encoding/csv because it handles quoting."})
	use("Write", rig.Args{"file_path": w.Path("csv.go")})
	use("TodoWrite", rig.Args{"todos": []rig.Args{
		{"content": "Write the encoder", "status": "completed"},
		{"content": "Add the download route", "status": "in_progress"},
		{"content": "Document the columns", "status": "pending"},
	}})
	add("assistant", true, rig.Args{"type": "text", "text": "Usage limit reached"})
	return log
}

func TestCursorPicksUpAfterClaudeCodesRateLimit(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	project := regexp.MustCompile(`[^a-zA-Z0-9]`).ReplaceAllString(w.Workspace, "-")
	w.Write("csv.go", "package invoices\n")
	w.Write(filepath.Join(w.UserHome, ".claude", "projects", project, "limited.jsonl"), resumeLimitedLog(w))
	known := []string{
		"## Where the work stopped (claude-code, ", "never closed", "Stopped by: Usage limit reached",
		"> Add CSV export to the invoices page. Never change the public API.", "because it handles quoting",
		"- Add the download route", "- Document the columns", "Uncommitted: `csv.go`",
	}

	rig.Contains(t, w.Pipe(hookCursorStart(w.Workspace), "hook", "cursor").Stdout, known...)

	// Cursor's own session is now the newest, and has done nothing but ask.
	cursorLog := filepath.Join(w.UserHome, ".cursor", "projects", project[1:], "agent-transcripts", "c", "c.jsonl")
	w.Write(cursorLog, `{"role":"user","message":{"content":[{"type":"text","text":"<user_query>Carry on</user_query>"}]}}`+"\n")
	cursor := w.Serve()
	rig.Contains(t, rig.Call[struct{ Brief string }](cursor, "resume_session", nil).Brief, known...)
	if status := w.Git("status", "--porcelain", "--ignored"); status != "?? csv.go" {
		t.Errorf("resuming changed the workspace:\n%s", status)
	}

	w.Write("route.go", "package invoices\n")
	closed := rig.Call[struct{ Record string }](cursor, "end_session", rig.Args{"conversationSummary": "Added the download route", "nextSteps": []string{"Document the columns"}})
	rig.Contains(t, w.Read(closed.Record), "transcript:\n    client: cursor")
	brief := w.OK("resume")
	rig.Contains(t, brief, "- Document the columns", "## Done (cursor, ", "Never change the public API.", "Nothing is uncommitted")
	rig.Lacks(t, brief, "- Add the download route")

	w.OK("export", "## Main Objective\nSend invoices by mail\n\n## Decisions Made\nNone\n\n## Next Steps\n- Pick a mail library")
	w.Configure("transcripts: false\n")
	brief = w.OK("resume")
	rig.Contains(t, brief, "exported summary)\n- Pick a mail library", "Send invoices by mail")
	rig.Lacks(t, brief, "claude-code")
}

func TestTranscriptsThatAreOffInOneFolderAreReadFromNoOther(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.Write("private/a.txt", "")
	w.Git("add", "-A")
	w.Git("commit", "-qm", "Start")
	tree := filepath.Join(t.TempDir(), "tree")
	w.Git("worktree", "add", "-q", tree)
	newChat(w, "open", time.Now()).ask("Paint the shed").write("shed.go").reply("Painted.")
	var hidden []*chat
	for i, dir := range []string{tree, w.Path("private"), w.Path(".claude/worktrees/removed/private")} {
		c := chatIn(w, dir, "hidden"+strconv.Itoa(i))
		c.at = time.Now()
		hidden = append(hidden, c.ask("Feed the pelican").write(filepath.Join("private", "fish.go")).reply("The pelican is fed."))
	}
	rig.Contains(t, w.OK("resume"), "pelican")

	w.Must(os.RemoveAll(w.Path(".claude")))
	w.Configure("workspaces:\n- {path: '" + tree + "*', transcripts: true}\n" +
		"- {path: '" + w.Path("private") + "', transcripts: false}\n- {path: '" + tree + "', transcripts: false}\n")
	for _, said := range []string{w.OK("resume"), w.Pipe(hookCursorStart(w.Workspace), "hook", "cursor").Stdout, w.ServeAs("a-script").OK("summarize_context", nil)} {
		rig.Contains(t, said, "Paint the shed")
		rig.Lacks(t, said, "pelican")
	}
	claude := w.ServeAs("claude-code")
	rig.Contains(t, claude.Fail("summarize_context", rig.Args{"transcript_path": hidden[1].path}), "transcripts is false")

	// The caller may be the hidden session, so no other is closed or measured in its place.
	closed := rig.Call[struct{ Record string }](claude, "end_session", rig.Args{"conversationSummary": "Fed a bird"})
	rig.Lacks(t, w.Read(closed.Record), "transcript:")
	rig.Contains(t, claude.Fail("estimate_tokens", nil), "transcripts is false", "as text")
}
