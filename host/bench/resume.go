//go:build dev

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/carryover/carryover/host/e2e/scratch"
	"github.com/carryover/carryover/host/e2e/wire"
)

// shortSession is the size of a log of a few turns, and longSession that of the longest real ones that the brief is scored on.
const shortSession, longSession = 30_000, 4 * megabyte

func benchResume(b *bench) {
	short, long, many := b.world(), b.world(), b.world()
	check(long.Write(claudeLogPath(long, "only"), claudeLog(long.Workspace, longSession)))
	check(short.Write(claudeLogPath(short, "only"), claudeLog(short.Workspace, shortSession)))
	for i := range 20 {
		check(many.Write(claudeLogPath(many, fmt.Sprint(i)), claudeLog(many.Workspace, longSession)))
	}
	first := func(tool, want string) sampler {
		return func() time.Duration {
			server := b.serve(short, "bench")
			defer server.Close()
			return timedCall(server, tool, nil, want)()
		}
	}
	compare("First `resume_session` of a server, with one unclosed session", 21, first("resume_session", "rows as CSV"), "the first `list_notes`", first("list_notes", ""), 2)

	resume := func(w *scratch.World) sampler {
		return timed(func() { mustHold(string(must(w.Command("resume").Output())), "rows as CSV") })
	}
	compare("`carryover resume` with 20 unclosed sessions of 4 MB", 21, resume(many), "one short session", resume(short), 2)
	compare("The same, beside only the session that the brief quotes", 21, resume(many), "one of 4 MB", resume(long), 2)

	benchOddLogs(b)
}

// benchOddLogs times the hooks beside a huge line, and on a huge log without usage figures.
func benchOddLogs(b *bench) {
	start, prompt := wire.Args{"hook_event_name": "SessionStart", "source": "startup"}, wire.Args{"hook_event_name": "UserPromptSubmit"}
	sessions := 0
	// The log has changed before each run, and each run is of a new session, so that no hook can skip its work.
	hook := func(w *scratch.World, event wire.Args, want string) sampler {
		return func() time.Duration {
			sessions++
			path := claudeLogPath(w, "only")
			check(os.Chtimes(path, time.Now(), time.Now()))
			check(os.RemoveAll(w.Home + "/state/context"))
			event["cwd"], event["session_id"], event["transcript_path"] = w.Workspace, fmt.Sprint(sessions), path
			return timed(func() { mustHold(runHook(w, event), want) })()
		}
	}
	worldWith := func(size int, figure, ending string) *scratch.World {
		w := b.world()
		check(w.Write(claudeLogPath(w, "only"), strings.ReplaceAll(claudeLog(w.Workspace, size), fmt.Sprint(contextFigure), figure)+ending))
		return w
	}
	line := fmt.Sprintf(`{"type":"user","message":{"role":"user","content":[{"type":"tool_result","tool_use_id":"dump","content":%q}]}}`+"\n",
		strings.Repeat("2026-03-04 09:00:00 INFO request served in 12 ms\n", megabyte))
	short, huge := worldWith(shortSession, "150000", ""), worldWith(shortSession, "150000", line)
	took := medians(15, hook(huge, start, "rows as CSV"), hook(short, start, "rows as CSV"), hook(huge, prompt, "75% full"), hook(short, prompt, "75% full"))
	ratio("Session-start hook beside a 50 MB line", took[0], "a short log", took[1], 3)
	ratio("Prompt hook beside a 50 MB line", took[2], "a short log", took[3], 3)

	took = medians(15, hook(worldWith(300*megabyte, "0", ""), prompt, ""), hook(worldWith(shortSession, "0", ""), prompt, ""))
	ratio("Prompt hook on a 300 MB log with no usage figures", took[0], "a short log", took[1], 2)
}

// runHook gives an event of Claude Code's to a hook, and returns the reply.
func runHook(w *scratch.World, event wire.Args) string {
	command := w.Command("hook", "claude-code")
	command.Stdin = strings.NewReader(string(must(json.Marshal(event))))
	return string(must(command.Output()))
}

func mustHold(reply string, parts ...string) {
	for _, part := range parts {
		if !strings.Contains(reply, part) {
			check(fmt.Errorf("the reply lacks %q: %.500q", part, reply))
		}
	}
}
