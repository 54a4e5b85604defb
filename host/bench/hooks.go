//go:build dev

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/carryover/carryover/host/e2e/scratch"
	"github.com/carryover/carryover/host/e2e/wire"
)

// benchHooks times whole processes, and checks that each did its work.
func benchHooks(b *bench) {
	w := b.world()
	copyFirstRecord(w, 5000)
	transcript := claudeLogPath(w, "unclosed")
	check(w.Write(transcript, claudeLog(w.Workspace, 200*megabyte)))
	hook := func(event wire.Args) string {
		event["cwd"] = w.Workspace
		return runHook(w, event)
	}
	prompt := wire.Args{"hook_event_name": "UserPromptSubmit", "session_id": "unclosed", "transcript_path": transcript}
	sessions := 0
	crossing := func() time.Duration {
		sessions++
		id := fmt.Sprint("full-", sessions)
		full := filepath.Join(w.UserHome, ".claude", "projects", "elsewhere", id+".jsonl")
		check(w.Write(full, strings.ReplaceAll(claudeLog(w.Workspace, megabyte), fmt.Sprint(contextFigure), "150000")))
		return timed(func() {
			mustHold(hook(wire.Args{"hook_event_name": "UserPromptSubmit", "session_id": id, "transcript_path": full}), "% full")
		})()
	}
	took := medians(21, timed(func() {
		sessions++
		mustHold(hook(wire.Args{"hook_event_name": "SessionStart", "source": "startup", "session_id": fmt.Sprint(sessions)}), "invoice export", "rows as CSV")
	}), timed(func() { hook(prompt) }), crossing)
	atMost("Session-start hook, 5,000 records and an unclosed 200 MB transcript", took[0], 300*time.Millisecond)
	atMost("Prompt hook, the same transcript", took[1], 60*time.Millisecond)
	atMost("Prompt hook when it warns", took[2], 60*time.Millisecond)
}

// copyFirstRecord closes one session, and commits copies of its record, an hour apart.
func copyFirstRecord(w *scratch.World, count int) {
	must(w.Command("call", "end_session", `{"conversationSummary": "Worked on billing", "nextSteps": ["Paginate the invoice export"]}`).Output())
	dir := w.Path(".agent-os/sessions")
	text := string(must(os.ReadFile(must(filepath.Glob(filepath.Join(dir, "*.md")))[0])))
	idLine, timeLine := regexp.MustCompile(`(?m)^id: .*$`), regexp.MustCompile(`(?m)^time: .*$`)
	for i := 1; i < count; i++ {
		id, at := fmt.Sprintf("a%011x", i), time.Now().UTC().Add(-time.Duration(i)*time.Hour)
		record := timeLine.ReplaceAllString(idLine.ReplaceAllString(text, `id: "`+id+`"`), "time: "+at.Format(time.RFC3339))
		check(w.Write(filepath.Join(dir, at.Format("2006-01-02T150405.000Z")+"-billing-"+id+".md"), record))
	}
	must(w.Git("add", "."))
	must(w.Git("commit", "-qm", "Add the history"))
}
