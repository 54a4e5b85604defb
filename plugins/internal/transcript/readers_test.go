package transcript

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"github.com/carryover/carryover/configs/clients"
)

var kindNames = [...]string{
	Person: "person", Agent: "agent", Prose: "prose", Reasoning: "reasoning", Injected: "injected",
	ToolCall: "call", ToolResult: "result", FileEdit: "edit", FileRead: "read", Error: "error",
	TaskList: "tasks", Compaction: "compaction", UsageReport: "usage", Gap: "gap",
	Answer: "answer", Plan: "plan", Interrupt: "interrupt", PullRequest: "pull-request", Damaged: "damaged",
}

func (k Kind) String() string { return kindNames[k] }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func openFile(t testing.TB, path string) Transcript {
	t.Helper()
	path = RealPath(must(filepath.Abs(path)))
	source, err := Open(path, Places{Workspace: filepath.Dir(path)})
	if err != nil {
		t.Fatal(err)
	}
	return source
}

func fixture(name string) string { return string(must(os.ReadFile(filepath.Join("testdata", name)))) }

func events(t testing.TB, source Transcript, span Span) []Event {
	t.Helper()
	var all []Event
	if err := source.Read(t.Context(), span, func(event Event) { all = append(all, event) }); err != nil {
		t.Fatal(err)
	}
	return all
}

// show gives one line for each event.
func show(all []Event) string {
	var lines strings.Builder
	for _, e := range all {
		detail := e.Text
		switch e.Kind {
		case ToolCall:
			detail = strings.TrimSpace(e.Tool + " " + e.Command)
		case FileEdit, FileRead:
			detail = strings.TrimSpace(filepath.ToSlash(e.Path) + " " + string(e.Change))
		case TaskList:
			detail = fmt.Sprint(e.Tasks)
		case UsageReport:
			detail = fmt.Sprintf("{%d %d %v}", e.Usage.Tokens, e.Usage.Window, e.Usage.Percent)
		case Answer:
			detail = e.Question + " = " + e.Text
		case Plan:
			detail = strings.TrimSpace(e.Path + " " + e.Text)
		}
		if e.Progress != Ended {
			detail = map[Progress]string{Running: "running ", Stopped: "stopped ", Unreported: "unreported "}[e.Progress] + detail
		} else if e.Failed {
			detail = "failed " + detail
		}
		if e.Subagent {
			detail = "by subagent " + detail
		}
		fmt.Fprintln(&lines, strings.TrimSpace(e.Kind.String()+" "+strings.ReplaceAll(detail, "\n", "⏎")))
	}
	return lines.String()
}

func expect(t *testing.T, all []Event, want string) {
	t.Helper()
	want = strings.TrimLeft(want, "\n")
	if got := show(all); got != want {
		t.Errorf("events differ:\n%s", udiff.Unified("want", "got", want, got))
	}
}

var readerCases = []struct {
	file, client string
	usage        Usage
	events       string
}{
	{"copilot.jsonl", "copilot", Usage{Tokens: 120, Window: 1000}, `
person Add CSV export.
injected How to write tables.
usage {300 1000 0}
reasoning Read first.
agent Looking.
call view
result package report
read /w/app/report.go
call edit
result failed No match found
call create
result stopped The user rejected this tool call.
person Leave that file alone.
call apply_patch
result Added 1 file
edit /w/app/csv.go written
call bash go test
result failed FAIL
call bash go vet
result
call bash make
result running
call bash make lint
result running so far
call read_bash
result built⏎<shellId: m completed with exit code 0>
result built
injected Shell 3 ended.
result failed
edit by subagent /w/app/csv.md written
call ask_user
result User selected: Semicolon
answer Which delimiter? = Semicolon
interrupt
compaction CSV is half done.
usage {120 1000 0}
error You have no quota.
`},
	{"qwen.jsonl", "qwen", Usage{Tokens: 120, Window: 1000}, `
person Add CSV export to @report.go
injected package report
reasoning Read first.
agent Looking.
usage {300 1000 0}
call write_file
result Created
edit /w/app/csv.go written
call edit
result stopped Not allowed
call run_shell_command go test
result failed FAIL
call run_shell_command make
result running
injected <task-notification><task-id>bg_1</task-id><status>failed</status></task-notification>
result failed
call todo_write
result Saved
tasks [{Quote commas pending}]
call mcp__carryover__resume_session
injected The brief
call ask_user_question
result Answered
answer Which delimiter? = Semicolon
call exit_plan_mode
result User approved. Go on.
plan Quote, then test.
compaction CSV is half done.
person Go on.
agent Quoting.
usage {120 1000 0}
person Go on again.
error You have no quota.
`},
	{"vscode.jsonl", "vscode", Usage{Tokens: 420}, `
person Add CSV export.
reasoning Read first.
agent Looking at ` + "`report.go`" + `.
call copilot_readFile
result
read /w/app/report.go
edit /w/app/csv.go modified
agent Testing.
call run_in_terminal go test
result failed FAIL
call run_in_terminal rm main.go
result stopped
call run_in_terminal make serve
result unreported
call manage_todo_list
result
tasks [{Quote commas pending}]
call mcp_carryover_remember
result failed No text
agent One test fails.
usage {300 0 0}
person Go on.
interrupt
injected The terminal is done.
usage {420 0 0}
person Go on again.
error You have no quota.
`},
	{"vscode-old.json", "vscode", Usage{}, `
person Add CSV export.
agent Started.
interrupt
`},
	{"claude.jsonl", "claude-code", Usage{Tokens: 505}, `
injected <carryover-brief>⏎Never use tabs.⏎</carryover-brief>
person Add CSV export.
injected <system-reminder>Be brief.</system-reminder>
reasoning Read first.
usage {1103 0 0}
agent Looking.
usage {1103 0 0}
call Read
result package report
read /w/app/report.go
call Edit
result stopped The user doesn't want to proceed with this tool use. To tell you how to proceed,
person Leave that file alone.
call Write
result File created
edit /w/app/csv.go written
call Bash go test
result failed FAIL⏎exit 1
call TaskCreate
result Task #7 created successfully: Quote commas
tasks [{Quote commas pending}]
call TaskUpdate
result Updated task #7 status
tasks [{Quote commas completed}]
call mcp__carryover__resume_session
injected Next: old work
person Add a header row.
person And a footer.
compaction
compaction So far: CSV.
injected Caveat.
injected /compact
interrupt
agent Done.
usage {505 0 0}
error Usage limit reached
`},
	{"codex.jsonl", "codex", Usage{Tokens: 4000, Window: 258400}, `
injected Sandbox rules.
injected # AGENTS.md instructions for /w/app
injected <environment_context>zsh</environment_context>
person Add CSV export.
reasoning Plan first.
call update_plan
result Plan updated
tasks [{Write it in_progress} {Test it pending}]
call apply_patch
result Success.
edit /w/app/csv.go written
edit /w/app/old.go deleted
edit /w/app/new.go written
edit /w/app/gone.go deleted
call apply_patch
result failed apply_patch verification failed: no match
call apply_patch
result Success.
edit /w/app/once.go modified
call exec
result Script completed
edit /w/app/script.go written
call exec_command go test
result failed FAIL
call shell cat a.go
result Exit code: 3
read /w/app/sub/a.go
usage {30000 258400 0}
error Usage limit reached
compaction
usage {4000 258400 0}
`},
	{"codex-bare.jsonl", "codex", Usage{}, `
person Add CSV export.
agent Done.
`},
	{"gemini.jsonl", "gemini", Usage{Tokens: 700, Window: 1 << 20}, `
injected <session_context>linux</session_context>
person Add CSV export.
reasoning Write first.
agent Writing.
usage {1200 1048576 0}
call write_file
result Created
edit csv.go written
call replace
result failed No match
call run_shell_command go test
result failed FAIL⏎Exit Code: 1
call write_todos
result Updated
tasks [{Test it pending}]
error Quota exceeded
compaction <state_snapshot>CSV</state_snapshot>
agent Done.
usage {700 1048576 0}
`},
	{"gemini-old.json", "gemini", Usage{Tokens: 800, Window: 1 << 20}, `
person Add CSV export.
agent Done.
usage {800 1048576 0}
`},
	{"cursor.jsonl", "cursor", Usage{}, `
injected <timestamp>Wednesday, Mar 4, 2026, 2:30 PM (UTC+5:30)</timestamp>
person Add CSV export.
agent Writing.
call Read
read /w/app/report.go
call StrReplace
edit /w/app/csv.go modified
call Grep
call TodoWrite
tasks [{Write it in_progress} {Test it pending}]
call TodoWrite
tasks [{Write it completed} {Test it pending}]
call end_session
error The turn ended with an error.
`},
	{"cursor-export.md", "", Usage{}, `
injected # Fix login⏎_Exported on 3/4/2026 at 09:15:00 GMT+1 from Cursor (2.4.0)_
person Why does login fail?⏎User: guest
agent The cookie expires.⏎⏎---⏎⏎See:⏎` + "```" + `go⏎MaxAge: 1
person Merci, ça marche.
`},
	{"cursor-old.txt", "", Usage{}, `
person Add CSV export.
reasoning Write first.
agent Writing.
call Write
edit /w/app/csv.go written
result   Created
agent Done.
`},
	{"kiro2.jsonl", "kiro", Usage{Tokens: 32000, Window: 256000, Percent: 12.5}, `
person Add CSV export.
call write
result Replaced
edit /w/app/csv.go modified
call write
result failed Denied
call read
result package a
read /w/app/a.go
read /w/app/b.go
call shell go test
result failed FAIL
call todo_list
result Created
tasks [{Write it pending} {Test it pending}]
call todo_list
result Marked
tasks [{Write it completed} {Test it pending}]
agent Done.
`},
	{"kiro3.jsonl", "kiro", Usage{Percent: 41.5}, `
person Add CSV export.
reasoning Write first.
call fs_write
result Created
edit /w/app/csv.go written
call new_editor
result Edited
edit /w/app/b.go modified
call execute_bash go test
result failed FAIL
agent Done.
usage {0 0 41.5}
`},
}

func expectUsage(t *testing.T, source Transcript, want Usage) {
	t.Helper()
	usage, reported, err := source.Usage(t.Context())
	usage.ModelWindow = 0 // TestClaudeWindow has it
	if err != nil || usage != want || reported != (want != Usage{}) {
		t.Errorf("usage is %v, %t, %v; want %v", usage, reported, err, want)
	}
}

func TestReaders(t *testing.T) {
	for _, c := range readerCases {
		t.Run(c.file, func(t *testing.T) {
			source := openFile(t, filepath.Join("testdata", c.file))
			if source.Client != c.client {
				t.Errorf("client is %q, want %q", source.Client, c.client)
			}
			expect(t, events(t, source, Span{}), c.events)
			expectUsage(t, source, c.usage)
		})
	}
}

func TestTimes(t *testing.T) {
	want := time.Date(2026, 3, 4, 9, 0, 0, 0, time.UTC)
	for _, file := range []string{"claude.jsonl", "codex.jsonl", "gemini.jsonl", "cursor.jsonl", "kiro2.jsonl", "kiro3.jsonl"} {
		for _, event := range events(t, FromText(fixture(file)), Span{}) {
			if !event.Time.Truncate(time.Minute).Equal(want) {
				t.Errorf("%s: a %s event is at %v", file, event.Kind, event.Time)
			}
		}
	}
}

func TestText(t *testing.T) {
	const plain = "person Fix it.\nagent Done.\n"
	for text, want := range map[string]string{
		"User: Fix it.\nAssistant: Done.":                                        plain,
		"user: Fix it.\nassistant: Done.\n":                                      plain,
		"HUMAN: Fix it.\rAI: Done.\r":                                            plain,
		"Utilisateur\u00a0: Fix it.\r\n\r\nAssistant : Done.":                    plain,
		"**User:** Fix it.\n\n**Claude Code**: Done.":                            plain,
		"## User\n\nFix it.\n\n## Assistant\n\nDone.":                            plain,
		"[User] Fix it.\n[Assistant] Done.":                                      plain,
		"[10:02] User: Fix it.\n[10:03] GitHub Copilot: Done.":                   plain,
		"You said:\nFix it.\nChatGPT said:\nDone.":                               plain,
		"_**User (09:15Z)**_\n\nFix it.\n\n---\n\n_**Agent (m 09:16Z)**_\nDone.": plain,

		"\x1b[32mUser:\x1b[0m Fix\u00a0it.\x00\nAssistant: Done.":      plain,
		"```jsonl\n" + prompt("Fix it.") + "```":                       "person Fix it.\n",
		"User: " + clients.PromptOpen + "Close." + clients.PromptClose: "injected " + clients.PromptOpen + "Close." + clients.PromptClose + "\n",

		"Notes\nUser: Fix it.":                                       "prose Notes\nperson Fix it.\n",
		"We set up the database.\nuser: postgres\nModel: small":      "prose We set up the database.⏎user: postgres⏎Model: small\n",
		"User accounts are done.\n## Agent setup":                    "prose User accounts are done.⏎## Agent setup\n",
		"User: See\n```\nAssistant: no\n```\nAssistant: Done.":       "person See⏎```⏎Assistant: no⏎```\nagent Done.\n",
		"User: Go\nAI: Ok\n<tool-use x>\nout\n</tool-use>\nDone.":    "person Go\nagent Ok\nresult <tool-use x>⏎out⏎</tool-use>\nagent Done.\n",
		"User: What is <carryover-brief> for?":                       "person What is <carryover-brief> for?\n",
		"<carryover-brief>\nUser: old\n</carryover-brief>\nUser: Go": "injected <carryover-brief>⏎User: old⏎</carryover-brief>\nperson Go\n",
		`{"name": "some other JSON"}`:                                `prose {"name": "some other JSON"}` + "\n",
		"> Fix it,\n  please.\n\n⏺ Looking.\n\n⏺ Update(a.go)\n  ⎿  Updated a.go\n\n● Bash(go test)\n  ⎿  Error: FAIL\n\n⏺ Done.\n  > quoted\n\n❯ Thanks": "person Fix it,⏎  please.\nagent Looking.\n" +
			"call Update\nresult Updated a.go\nedit a.go modified\ncall Bash go test\nresult failed Error: FAIL\nagent Done.⏎  > quoted\nperson Thanks\n",
		"用户：Fix it.\nAI：Done.":                           plain,
		"Benutzer: Fix it.\nAssistent: Done.":            plain,
		"> Fix it.\n\n● Done.\n\n────\n❯ Try this\n────": plain + "injected Try this\n",
		"● Looking.\n  ⎿  API Error: 529":                "agent Looking.\nerror API Error: 529\n",
		"› Fix it.\n\n• Edited a.go (+1 -0)\n\n• Ran make\n  └ ok\n\n■ Limit\n\n› A hint\n\n  9% context left": "person Fix it.\n" +
			"call Edited\nresult\nedit a.go modified\ncall Ran make\nresult unreported ok\nerror Limit\ninjected A hint⏎⏎  9% context left\n",
		"› Fix it.\n\n• Done.":       plain,
		"> Fix it.\n\n✦ Done.":       plain,
		"> A quotation.\n\nMy view.": "prose > A quotation.⏎⏎My view.\n",
		"":                           "",
	} {
		t.Run(text, func(t *testing.T) { expect(t, events(t, FromText(text), Span{}), want) })
	}
}

func TestTextKnowsItsLines(t *testing.T) {
	var lines []int
	for _, event := range events(t, FromText("User:\n\none\n<system-reminder>\nx\n</system-reminder>\n\ntwo\nAssistant: three"), Span{}) {
		lines = append(lines, event.Line)
	}
	if got := fmt.Sprint(lines); got != "[3 4 8 9]" {
		t.Errorf("lines are %s", got)
	}
}

func TestCommandEffects(t *testing.T) {
	for command, want := range map[string]string{
		"cat a.go":                         "read /w/a.go\n",
		"cat > a.go <<'EOF'\nrm b.go\nEOF": "edit /w/a.go written\n",
		"cat <<EOF >> 'a.go'\nx\nEOF":      "edit /w/a.go modified\n",
		"sed -i 's/a/b/' src/a.go":         "edit /w/src/a.go modified\n",
		"git rm a.go":                      "edit /w/a.go deleted\n",
		"apply_patch <<E\n*** Begin Patch\n*** Add File: a b.go\nE": "edit /w/a b.go written\n",
		"cd sub && cat > a.go":                         "edit /w/sub/a.go written\n",
		"sed -i '' -e 's/a/b/' a.go b.go":              "edit /w/a.go modified\nedit /w/b.go modified\n",
		"sed -n '1,80p' a.go; nl -ba b.go | sed -n 5p": "read /w/a.go\nread /w/b.go\n",
		"head -n 5 a.go 2>err.txt | tee -a log.txt":    "read /w/a.go\nedit /w/log.txt modified\n",
		"cd $DIR && rm a.go":                           "",
		"test -e a.go || rm b.go":                      "",
		"if true; then rm a.go; fi":                    "",
		"git rm --cached a.go":                         "",
		"git commit -m 'rm a.go'":                      "",
		"rm *.go":                                      "",
		"cat > $OUT":                                   "",
		"cat > /dev/null":                              "",
		"rm -rf build":                                 "",
		"grep '*** Add File: x' notes":                 "",
	} {
		t.Run(command, func(t *testing.T) { expect(t, commandEffects("/w", command), want) })
	}
}

func TestSamples(t *testing.T) {
	samples := os.Getenv("CARRYOVER_SAMPLES")
	if samples == "" {
		t.Skip("CARRYOVER_SAMPLES is not set")
	}
	for file, want := range map[string]struct {
		usage               Usage
		typed, edits, tasks int
	}{
		"claude-code-task-list.jsonl":               {Usage{Tokens: 32950}, 1, 0, 3},
		"claude-code-compaction.jsonl":              {Usage{Tokens: 19569}, 2, 0, 0},
		"claude-code-subagent.jsonl":                {Usage{Tokens: 25284}, 1, 0, 0},
		"codex-apply-patch.jsonl":                   {Usage{Tokens: 32499, Window: 258400}, 3, 1, 0},
		"codex-compaction.jsonl":                    {Usage{Tokens: 5780, Window: 258400}, 1, 0, 0},
		"codex-paginated.jsonl":                     {Usage{Tokens: 23784, Window: 258400}, 1, 0, 0},
		"gemini-todos.jsonl":                        {Usage{Tokens: 13334, Window: 1 << 20}, 1, 0, 3},
		"gemini-compression.jsonl":                  {Usage{Tokens: 11944, Window: 1 << 20}, 2, 0, 0},
		"kiro-cli-write.jsonl":                      {Usage{Tokens: 11861, Window: 256000, Percent: 4.633203}, 1, 1, 0},
		"../more-clients/copilot-cli-events.jsonl":  {Usage{}, 1, 0, 0},
		"../more-clients/vscode-chat-session.jsonl": {Usage{Tokens: 9948}, 2, 1, 0},
		"cursor-tool-use.jsonl":                     {Usage{}, 1, 3, 0},
	} {
		t.Run(file, func(t *testing.T) {
			source := openFile(t, filepath.Join(samples, "transcripts", file))
			expectUsage(t, source, want.usage)
			counts := map[Kind]int{}
			var tasks []Task
			for _, event := range events(t, source, Span{}) {
				if counts[event.Kind]++; event.Kind == TaskList {
					tasks = event.Tasks
				}
			}
			if counts[Person] != want.typed || counts[FileEdit] != want.edits || len(tasks) != want.tasks {
				t.Errorf("events are %v and tasks %v; want %+v", counts, tasks, want)
			}
			for _, task := range tasks {
				if task.Open() {
					t.Errorf("%q is still open", task.Text)
				}
			}
		})
	}
}
