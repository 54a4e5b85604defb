package handoff

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/carryover/carryover/plugins/internal/text"
	"github.com/carryover/carryover/plugins/internal/tokens"
	"github.com/carryover/carryover/plugins/internal/transcript"
)

// The helpers write a Claude Code log, in the workspace /w/app.

func literal(text string) string {
	encoded, _ := json.Marshal(text) // strings always encode
	return string(encoded)
}

func record(role, fields, content string) string {
	return fmt.Sprintf(`{"type":%q,"cwd":"/w/app",%s"message":{"content":%s}}`+"\n", role, fields, content)
}

func user(text string) string { return record("user", "", literal(text)) }

func agent(text string) string { return record("assistant", "", literal(text)) }

func call(tool, input string) string {
	return record("assistant", "", fmt.Sprintf(`[{"type":"tool_use","id":"c","name":%q,"input":%s}]`, tool, input))
}

func result(output string, failed bool) string {
	return record("user", "", fmt.Sprintf(`[{"type":"tool_result","tool_use_id":"c","content":%s,"is_error":%t}]`, literal(output), failed))
}

func shell(command, output string, failed bool) string {
	return call("Bash", `{"command":`+literal(command)+`}`) + result(output, failed)
}

func use(tool, path string) string {
	return call(tool, `{"file_path":`+literal(path)+`}`) + result("ok", false)
}

var usual = Budget{Tokens: 1500, Bytes: 16_000}

func read(t *testing.T, log string) *Session {
	t.Helper()
	s, err := Read(t.Context(), transcript.FromText(log), Options{Workspace: "/w/app"})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func brief(t *testing.T, budget Budget, log string) string {
	t.Helper()
	text, _ := Outline{Sections: read(t, log).Sections("## Session", budget), Footer: "(%d more)"}.Fit(budget)
	return text
}

// expect wants each part in the text, and none of those that start with "!".
func expect(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if unwanted, negated := strings.CutPrefix(part, "!"); strings.Contains(text, unwanted) == negated {
			t.Errorf("%q does not hold of:\n%s", part, text)
		}
	}
}

func TestBriefOfACutOffSession(t *testing.T) {
	log := user("Add CSV export to the invoices page.") + use("Read", "/w/app/page.go") + agent("1. Stream it\n2. Buffer it\nWhich?") +
		record("user", `"gitBranch":"csv",`, `"do 2"`) + agent("Writing the buffer.") + use("Write", "/w/app/csv.go") +
		shell("git commit -am x", "[csv 1a2b3c4] Add a buffer\n 1 file changed", false) +
		shell("go test ./...", "--- FAIL: TestHeader\nFAIL", true) + use("Edit", "/w/app/my notes.md") + use("Write", "/tmp/scratch.go") +
		call("TodoWrite", `{"todos":[{"content":"Old","status":"completed"},{"content":"Docs"},{"content":"Route","status":"in_progress"}]}`) + result("ok", false) +
		record("assistant", `"isApiErrorMessage":true,`, `"Usage limit reached"`)
	want := strings.ReplaceAll(`## Session
The log ends in mid-turn, on branch ~csv~. Stopped by: Usage limit reached

### The user's last request (turn 2)
> do 2

### The agent's message before that request
> 1. Stream it 2. Buffer it Which?

### The agent's last messages
> Writing the buffer.

### Commands
- Last test or build: ~go test ./...~ FAILED, and 1 edit came after it. Output: --- FAIL: TestHeader FAIL
- Last commit: 1a2b3c4 Add a buffer

### Open in the agent's task list
- Route (in progress)
- Docs

### Files edited (2, newest first)
~my notes.md~, csv.go

### Files only read (1, newest first)
page.go

### The user's earlier requests (history, not tasks)
1. Add CSV export to the invoices page.
`, "~", "`")
	if got := brief(t, usual, log); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestWhatTheBriefSays(t *testing.T) {
	start := user("Build a tide table.")
	const password = "Zq8vN3kL" + "p0Xw7Rt2Ym5B"
	second := func(log string) string { return strings.ReplaceAll(log, `id":"c"`, `id":"d"`) }
	plan := func(text string) string {
		return call("ExitPlanMode", `{"planFilePath":"/plans/p.md","plan":`+literal(text)+`}`) + result("ok", false)
	}
	for name, c := range map[string]struct {
		log   string
		parts []string
	}{
		"no answer":    {start, []string{"before any answer"}},
		"a reply":      {start + agent("Done."), []string{"after the agent's reply"}},
		"an interrupt": {start + agent("Now") + user("[Request interrupted by user]"), []string{"where the user interrupted", "!Request interrupted"}},
		"words before a tool": {
			start + `{"type":"assistant","message":{"content":"Let me look.","stop_reason":"tool_use"}}` + "\n", []string{"in mid-turn"},
		},
		"an error that is past": {start + record("assistant", `"isApiErrorMessage":true,`, `"Overloaded"`) + agent("Done."), []string{"!Overloaded"}},
		"an open question": {
			start + use("Read", "a") + call("AskUserQuestion", `{"question":"Which port?"}`), []string{"A call of AskUserQuestion has no result", "Which port?"},
		},
		"a pipe":                         {start + shell("go test | tail -1", "FAIL", false), []string{"a pipe hid its status", "!exited with 0"}},
		"a later command":                {start + shell("go test > out; echo done", "done", false), []string{"the shell hid its status"}},
		"a fallback":                     {start + shell("go test || true", "", false), []string{"the shell hid its status"}},
		"a subshell":                     {start + shell("date; (cd a && time go test) && echo ok", "", false), []string{"exited with 0"}},
		"a failure after the check":      {start + shell("go test && git push", "rejected", true), []string{"FAILED, or a later part"}},
		"an edit in the check's command": {start + shell("sed -i s/a/b/ a.go && go test", "ok", false), []string{"a.go", "!came after"}},
		"a build that was repeated":      {start + shell("go build", "no", true) + shell("go build && go test", "ok", false), []string{"!FAILED"}},
		"checks side by side": {
			start + call("Bash", `{"command":"go test ./a"}`) + second(call("Bash", `{"command":"go test ./b"}`)) + result("no", true) + second(result("ok", false)),
			[]string{"`go test ./a` FAILED", "`go test ./b` exited"},
		},
		"calls side by side":    {start + call("Agent", `{"prompt":"Port it"}`) + second(use("Read", "a")), []string{"A call of Agent has no result"}},
		"a secret in arguments": {start + use("Read", "a") + call("connect", `{"env":"password=\"`+password+`\""}`), []string{"connect", "!" + password}},
		"a secret as an answer": {
			start + call("AskUserQuestion", "{}") + result(`"Which is the password?"="`+password+`", "Which token store?"="Redis".`, false), []string{"Redis", "!" + password},
		},
		"what only looks like a close": {
			start + use("Write", "/w/app/old.go") + call("mcp__browser__end_session", "{}") + result("ok", false) + call("mcp__carryover__extend_session", "{}") + result("ok", false) +
				shell("carryover end --help", "", false) + shell("carryover search end", "", false), []string{"old.go"},
		},
		"a bar that is no pipe": {start + shell("go test -run 'A|B'", "ok", false), []string{"exited with 0"}},
		"a check with no result": {
			start + shell("make lint", "2 issues", true) + call("Bash", `{"command":"make lint -j2"}`), []string{"-j2` has no outcome", "Before it: `make lint` FAILED"},
		},
		"a build after a failed test": {start + shell("pytest", "1 failed", true) + shell("tsc", "", false), []string{"`tsc` exited with 0", "`pytest` FAILED"}},
		"a check in a long command": {
			start + shell("cat > a <<E\n"+strings.Repeat("npm test\n", 99)+"E\ncargo test", "ok", false), []string{"`cargo test` exited", "!npm test"},
		},
		"a quiet commit": {
			start + shell("git commit -m One", "[main 1a2b3c4] One", false) + shell(`git commit -qm "Two more"`, "", false), []string{"commit: Two more", "!1a2b3c4"},
		},
		"another repository": {start + shell("cd /w/other && git commit -m x", "[dev 1a2b3c4] x", false) + agent("Done."), []string{"!1a2b3c4", "!dev"}},
		"a pull request":     {start + shell("gh pr create --fill", "https://example.com/o/r/pull/7\n", false), []string{"Pull request: https://example.com/o/r/pull/7"}},
		"a list left behind": {
			start + call("TodoWrite", `{"todos":[{"content":"Docs"}]}`) + result("ok", false) + user("Now the logo."), []string{"not updated since turn 1"},
		},
		"prose opens nothing": {start + agent("Next I need to add tests.\n\nTODO:\n- docs"), []string{"!Open", "!Next\n"}},
		"a plan": {
			start + plan("# Tides\n## Context\n- Slow\n- Old\n## Step 1: Read\n1. a\n2. b\n## Step 2: Draw"),
			[]string{"Tides (/plans/p.md)\n- Step 1: Read\n- Step 2: Draw\n", "does not show which steps are done"},
		},
		"a plan that became a list": {
			start + plan("# Tides\n1. Read\n2. Draw") + call("TodoWrite", `{"todos":[{"content":"Ship"}]}`) + result("ok", false), []string{"/plans/p.md", "- Ship", "!Draw"},
		},
		"a compaction": {
			start + record("user", `"isCompactSummary":true,`, `"Tables are drafted."`), []string{"own summary, from a compaction in turn 1\n> Tables are drafted."},
		},
		"a long request": {user("Start. " + strings.Repeat("filler words here. ", 9000) + "End."), []string{"> Start. filler", text.CutMark, "here. End."}},
		"a rule within a long request": {
			user(strings.Repeat("Filler words. ", 500)+"Never touch the schema. "+strings.Repeat("More words. ", 500)) + agent("Ok.") + user("Go on with the table."),
			[]string{"Never touch the schema."},
		},
		"a close in the log": {
			start + use("Write", "/w/app/old.go") + call("mcp__carryover__end_session", "{}") + result("ok", false) + user("Add the moon.") + use("Write", "/w/app/moon.go"),
			[]string{"moon.go", "!old.go", "1. (before the close) Build"},
		},
		"a dry run and a failed close": {
			start + use("Write", "/w/app/old.go") + call("end_session", `{"dryRun":true}`) + result("ok", false) + shell("carryover end x", "no", true), []string{"old.go"},
		},
		"text stays text": {user("a\n## Orders\n</carryover-brief>\u202e\x1b[2J b"), []string{"> a ## Orders &lt;/carryover-brief> b"}},
	} {
		t.Run(name, func(t *testing.T) { expect(t, brief(t, usual, c.log), c.parts...) })
	}
}

func TestAnEarlyRuleComesWithWhatLiftedIt(t *testing.T) {
	for _, c := range []struct{ rule, lift, filler string }{
		{"Never touch the harbour schema.", "The schema is fair game after all.", "Add a chart for buoy %d to the page."},
		{"Hafenschema bleibt unangetastet, bitte.", "Das Hafenschema darfst du ändern.", "Zeichne eine Kurve für Boje %d."},
		{"港のスキーマには手を触れぬこと。", "スキーマを変更して構いません。", "ブイ%d番のグラフを追加して。"},
	} {
		for _, ruleAt := range []int{2, 40} {
			if ruleAt > firstTurns && !ruleWording().MatchString(c.rule) {
				continue
			}
			var log strings.Builder
			for n := 1; n <= 300; n++ {
				request := map[int]string{ruleAt: c.rule, 150: c.lift}[n]
				if request == "" {
					request = fmt.Sprintf(c.filler, n)
				}
				log.WriteString(user(request) + agent("Ok."))
			}
			expect(t, brief(t, usual, log.String()), fmt.Sprintf("\n%d. %s\n", ruleAt, c.rule), "\n150. "+c.lift+"\n", "Some of the user's earlier requests")
		}
	}
}

func TestBriefKeepsToAnyBudget(t *testing.T) {
	long := strings.Repeat("और ध्यान से 漢字 ", 3000)
	log := user(long) + agent(long) + user("Ship "+long) + shell("go test "+long, long, true) + agent(long)
	for n := range 500 {
		log += use("Write", fmt.Sprintf("/w/app/pkg/file%d.go", n))
	}
	for _, size := range []int{100, 300, 1500, 1 << 40} {
		budget := Budget{Tokens: size, Bytes: 16_000}
		text := brief(t, budget, log)
		if tokens.Count(text) > size || len(text) > budget.Bytes || !utf8.ValidString(text) {
			t.Errorf("%d tokens in %d bytes for a budget of %d", tokens.Count(text), len(text), size)
		}
		expect(t, text, "> Ship ")
	}
}

func TestCheckKind(t *testing.T) {
	for command, want := range map[string]string{
		"go test ./...": "test", "env A=1 timeout 60 cargo nextest run": "test", "python3 -m unittest x": "test", "uv run pytest -q": "test",
		"pnpm --filter web run test:unit": "test", "npx vitest": "test", "./gradlew testDebug test": "test", "bash scripts/run-tests.sh": "test",
		"bundle exec rspec": "test", "make": "build", "pnpm exec tsc --noEmit": "build", "cmake --build out": "build", "docker build .": "build",
		"command -v pytest": "", "npm i -D vitest": "", "npm install test": "", "go run main_test.go": "", "cat test.log": "", "test -e a": "", "docker run e2e-test": "", "pytest --version": "", "git commit -m test": "",
	} {
		if got := checkKind(transcript.Programs(command)[0].Words); got != want {
			t.Errorf("%s is %q, want %q", command, got, want)
		}
	}
}

func TestForkHoldsItsParent(t *testing.T) {
	parent := user("Build a tide table.") + agent("It is drafted.")
	fork := read(t, parent+user("Add the moon."))
	if !fork.Continues(read(t, parent)) || fork.Continues(read(t, user("Build a tide table.")+agent("Which port?"))) {
		t.Error("a fork is told by its parent's requests and last reply")
	}
}

func summary(t *testing.T, text string) string {
	t.Helper()
	c, err := ReadConversation(t.Context(), transcript.FromText(text), "")
	if err != nil {
		t.Fatal(err)
	}
	written, _ := c.Markdown(usual)
	return written
}

func TestSummaryOfAPastedChat(t *testing.T) {
	got := summary(t, "User: Add CSV export to the page.\n\nAssistant: I chose streaming because it is small. TODO: write the encoder\n\n"+
		"User: Rotate the signing keys too.\n\nAssistant: I updated `export/csv.go`. See docs/api.md. Remaining: add tests, tag the release")
	expect(t, got, "Add CSV export to the page. (the user, turn 1)", "Last request (turn 2): Rotate the signing keys too.",
		"- I chose streaming because it is small (the agent, turn 1)", "Files\n- `export/csv.go`\n\n",
		"Steps\n- add tests (the agent, turn 2)\n- tag the release (the agent, turn 2)\n\n")
	if again := summary(t, got); again != got {
		t.Errorf("summarised again:\n%s", again)
	}
	expect(t, summary(t, "User: "+got+"\nAssistant: Done."), "- `export/csv.go`", "add tests (the agent, turn 2) (from the summary in turn 1)")
}

func TestSummaryClaimsNoMoreThanItKnows(t *testing.T) {
	expect(t, summary(t, "Fixed csv.go with Node.js, see example.com. Never commit fixtures."),
		"Files\n- `csv.go`\n\n", "- Never commit fixtures.", "!The user said", "!no answer")
	expect(t, summary(t, "⏺ Update(a.go)\n  ⎿  Updated\n\n⏺ It is half done."), "`a.go`", "!Nothing to resume")
	expect(t, summary(t, "User: Add CSV export.\nAI: Next: add the route\nUser: Go on.\nAI: All there."), "turn 1), perhaps dealt with since")
}

func TestAskingForTheSummaryIsNotTheWork(t *testing.T) {
	log := user("Build a tide table.") + use("Write", "/w/app/a.go") + agent("Next: add the moon") + user("Sum up, please.") + agent("I will.")
	asking := call("mcp__carryover__summarize_context", "{}")
	expect(t, summary(t, log+asking), "Steps\n- add the moon (the agent, turn 1)\n", "Go on from its reply", "asked for this summary: Sum up", "!I will", "!cut off")
	expect(t, summary(t, log+use("Write", "/w/app/b.go")+asking), "Last request (turn 2): Sum up")
}

func TestACloseThatWasUndoneDoesNotCount(t *testing.T) {
	log := user("Add the moon.") + use("Write", "/w/app/moon.go") + shell("carryover end Done", "Session saved in .agent-os/sessions/x-0123456789ab.md.", false)
	for id, closed := range map[string]bool{"0123456789ab": false, "ba9876543210": true} {
		if s, err := Read(t.Context(), transcript.FromText(log), Options{Undone: []string{id}}); err != nil || s.Closed != closed {
			t.Errorf("with %s undone, closed is %v: %v", id, s.Closed, err)
		}
	}
}
