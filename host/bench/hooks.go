//go:build dev

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/carryover/carryover/host/e2e/scratch"
	"github.com/carryover/carryover/host/e2e/wire"
)

func init() { suites["hooks"] = benchHooks }

// benchHooks times whole processes, and checks that each did its work.
func benchHooks(b *bench) {
	w := b.world()
	copyFirstRecord(w, 5000)
	transcript := writeUnclosedSession(w, 200<<20)
	hook := func(event wire.Args) string {
		command := w.Command("hook", "claude-code")
		event["cwd"] = w.Workspace
		command.Stdin = strings.NewReader(string(must(json.Marshal(event))))
		return string(must(command.Output()))
	}
	expect := func(reply string, parts ...string) {
		for _, part := range parts {
			if !strings.Contains(reply, part) {
				check(fmt.Errorf("the hook's reply lacks %q: %q", part, reply))
			}
		}
	}
	prompt := wire.Args{"hook_event_name": "UserPromptSubmit", "session_id": "unclosed", "transcript_path": transcript}
	expect(hook(prompt), "% full")
	sessions := 0
	took := medians(21, timed(func() {
		sessions++
		expect(hook(wire.Args{"hook_event_name": "SessionStart", "source": "startup", "session_id": fmt.Sprint(sessions)}), "invoice export", "refund")
	}), timed(func() { hook(prompt) }))
	atMost("Session-start hook, 5,000 records and an unclosed 200 MiB transcript", took[0], 300*time.Millisecond)
	atMost("Prompt hook, the same transcript", took[1], 60*time.Millisecond)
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

// writeUnclosedSession writes a Claude Code log of about that size, and returns its path.
func writeUnclosedSession(w *scratch.World, size int) string {
	var log strings.Builder
	line := func(role string, message wire.Args) {
		message["role"] = role
		check(json.NewEncoder(&log).Encode(wire.Args{
			"type": role, "sessionId": "unclosed", "cwd": w.Workspace, "timestamp": time.Now(), "uuid": fmt.Sprint(log.Len()), "message": message,
		}))
	}
	for turn := 0; log.Len() < size; turn++ {
		id := fmt.Sprint("call", turn)
		line("user", wire.Args{"content": fmt.Sprintf("Add refund handling to part %d of the billing service.", turn)})
		line("assistant", wire.Args{"id": id, "usage": wire.Args{"input_tokens": 150000}, "content": []wire.Args{
			{"type": "text", "text": "I will round each refund down, because the ledger holds whole cents."},
			{"type": "tool_use", "id": id, "name": "Edit", "input": wire.Args{"file_path": w.Path(fmt.Sprintf("billing/part%d.go", turn%40))}},
		}})
		line("user", wire.Args{"content": []wire.Args{{"type": "tool_result", "tool_use_id": id, "content": strings.Repeat("total += line.Amount\n", 400)}}})
	}
	folder := regexp.MustCompile(`[^A-Za-z0-9]`).ReplaceAllString(w.Workspace, "-")
	path := filepath.Join(w.UserHome, ".claude", "projects", folder, "unclosed.jsonl")
	check(w.Write(path, log.String()))
	return path
}
