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

const (
	megabyte = 1_000_000
	// contextFigure is below the warning threshold, as at most prompts.
	contextFigure = 54321
)

func benchContext(b *bench) {
	w := b.world()
	logs := map[int]string{}
	for _, size := range []int{1, 25, 100} {
		logs[size] = claudeLogPath(w, fmt.Sprint("size-", size))
		check(w.Write(logs[size], claudeLog(w.Workspace, size*megabyte)))
	}
	server := b.serve(w, "claude-code")
	on := func(tool string, size int, want string) sampler {
		return timedCall(server, tool, wire.Args{"transcript_path": logs[size]}, want)
	}
	figure := fmt.Sprint(contextFigure)
	compare("Reported figure from a 100 MB transcript", 101, on("estimate_tokens", 100, figure), "from 1 MB", on("estimate_tokens", 1, figure), 2)

	summaries := medians(3, on("summarize_context", 100, "module0.go"), on("summarize_context", 25, "module0.go"))
	atMost("Summary of a 100 MB transcript", summaries[0], 5*time.Second)
	ratio("The same, for linear growth", summaries[0], "four times that of 25 MB", 4*summaries[1], 1.25)
	atMost("Peak memory of host and plugin for it", peakMemory(w), 150)
	check(server.Close())

	benchFinding(b)
}

// timedCall times a call, whose result must hold want.
func timedCall(server *wire.Client, tool string, arguments wire.Args, want string) sampler {
	return timed(func() { mustHold(must(server.Call(tool, arguments)), want) })
}

// benchFinding has Codex's worst case too: its folders are not by project, so a
// process's first search must open every newer transcript.
func benchFinding(b *bench) {
	const count = 5000
	codex := func(w *scratch.World, i int, dir string) (path, log string) {
		return filepath.Join(w.UserHome, ".codex", "sessions", "2026", fmt.Sprintf("%02d/%02d/rollout-%d.jsonl", i/420+1, i/15%28+1, i)),
			fmt.Sprintf(`{"type":"session_meta","payload":{"id":"%d","cwd":%q,"base_instructions":{"text":%q}}}`+"\n"+
				`{"type":"event_msg","payload":{"type":"token_count","info":{"last_token_usage":{"total_tokens":%d}}}}`+"\n",
				i, dir, strings.Repeat("Be helpful. ", 1000), contextFigure)
	}
	for _, c := range []struct {
		work, client, want string
		session            func(w *scratch.World, i int) (path, log string)
	}{
		{"Claude Code, all of this workspace", "claude-code", "4999.jsonl", func(w *scratch.World, i int) (string, string) {
			return claudeLogPath(w, fmt.Sprint(i)), claudeLog(w.Workspace, 1)
		}},
		{"Codex, the oldest, among other projects'", "codex", "rollout-0.jsonl", func(w *scratch.World, i int) (string, string) {
			if i == 0 {
				return codex(w, i, w.Workspace)
			}
			return codex(w, i, filepath.Join(w.Dir, fmt.Sprint("project-", i%50)))
		}},
	} {
		w := b.world()
		for i := range count {
			path, log := c.session(w, i)
			written := time.Now().Add(time.Duration(i+1-count) * time.Hour)
			check(w.Write(path, log))
			check(os.Chtimes(path, written, written))
		}
		first := func() time.Duration {
			fresh := b.serve(w, c.client)
			defer fresh.Close()
			must(fresh.Call("load_session", nil)) // starts the plugin
			return timedCall(fresh, "estimate_tokens", nil, c.want)()
		}
		server := b.serve(w, c.client)
		finds := medians(11, timedCall(server, "estimate_tokens", nil, c.want), first)
		atMost("Finding the transcript among 5,000: "+c.work, finds[0], 50*time.Millisecond)
		atMost("The same, as a server's first search", finds[1], 50*time.Millisecond)
		check(server.Close())
	}
}

func claudeLogPath(w *scratch.World, id string) string {
	project := regexp.MustCompile(`[^a-zA-Z0-9]`).ReplaceAllString(w.Workspace, "-")
	return filepath.Join(w.UserHome, ".claude", "projects", project, id+".jsonl")
}

// claudeLog makes a Claude Code transcript of at least size bytes. As in real
// ones, most of it is envelopes and tool output, which is stored twice.
func claudeLog(workspace string, size int) string {
	var log strings.Builder
	records := 0
	record := func(role, content, more string) {
		records++
		usage := ""
		if role == "assistant" {
			usage = fmt.Sprintf(`,"model":"claude-haiku-4-5","usage":{"input_tokens":0,"cache_creation_input_tokens":0,"cache_read_input_tokens":%d,"output_tokens":80}`, contextFigure)
		}
		fmt.Fprintf(&log, `{"parentUuid":"%036d","isSidechain":false,"type":%q,"message":{"role":%[2]q,"content":[%s]%s},"uuid":"%036d",`+
			`"timestamp":"2026-03-04T09:00:00.000Z"%s,"cwd":%q,"sessionId":"bench","version":"2.1.150","gitBranch":"main"}`+"\n",
			records-1, role, content, usage, records, more, workspace)
	}
	say := func(role, text string) { record(role, fmt.Sprintf(`{"type":"text","text":%q}`, text), "") }
	tool := func(name, input, output string, failed bool) {
		id := fmt.Sprint("toolu_", records)
		record("assistant", fmt.Sprintf(`{"type":"tool_use","id":%q,"name":%q,"input":%s}`, id, name, input), "")
		record("user", fmt.Sprintf(`{"tool_use_id":%q,"type":"tool_result","content":%q,"is_error":%t}`, id, output, failed),
			fmt.Sprintf(`,"toolUseResult":{"stdout":%q}`, output))
	}
	for turn := 0; log.Len() < size; turn++ {
		file := filepath.Join(workspace, fmt.Sprintf("module%d.go", turn%20))
		code := strings.Repeat(fmt.Sprintf("func step%d(rows []Row) error {\n\treturn write(\"report\", rows)\n}\n\n", turn), 50)
		say("user", fmt.Sprintf("Make report %d export its rows as CSV. Never change the public API.", turn))
		say("assistant", fmt.Sprintf("I'll use a streaming writer for report %d because the rows do not fit in memory. First I need to read the module.", turn))
		tool("Read", fmt.Sprintf(`{"file_path":%q}`, file), code, false)
		tool("Bash", `{"command":"go test ./..."}`, fmt.Sprintf("--- FAIL: TestReport%d\n    want a header row\nFAIL", turn), true)
		tool("Edit", fmt.Sprintf(`{"file_path":%q,"old_string":"write(","new_string":%q}`, file, code[:600]), "The file has been updated.", false)
		tool("Bash", `{"command":"go test ./..."}`, strings.Repeat("ok  \treports\t0.012s\n", 30), false)
		say("assistant", fmt.Sprintf("Report %d now exports CSV and the tests pass. Next, the header row of report %d still needs quoting.", turn, turn+1))
	}
	return log.String()
}
