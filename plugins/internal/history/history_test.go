package history

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/carryover/carryover/configs/clients"
	"github.com/carryover/carryover/plugins/internal/transcript"
	"github.com/carryover/carryover/sdk/project"
	"github.com/carryover/carryover/sdk/safefile"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// desk is a project with one Claude Code session.
type desk struct {
	t *testing.T
	Store
	workspace, path string
	records         []string
}

func newDesk(t *testing.T) *desk {
	home := transcript.RealPath(t.TempDir())
	for _, variable := range []string{"CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"} {
		t.Setenv(variable, "")
	}
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	d := &desk{t: t, workspace: filepath.Join(home, "shop")}
	d.path = filepath.Join(home, ".claude", "projects", regexp.MustCompile(`[^a-zA-Z0-9]`).ReplaceAllString(d.workspace, "-"), "one.jsonl")
	check(t, os.MkdirAll(d.workspace, 0o700))
	check(t, os.MkdirAll(filepath.Dir(d.path), 0o700))
	open := func(dir string) (*safefile.Root, error) { return safefile.New(dir, filepath.Join(home, "locks")) }
	d.Store = Of(project.Find(t.Context(), open, filepath.Join(home, ".carryover"), d.workspace))
	return d
}

type object = map[string]any

var monday = time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC)

// add appends a record, a minute after the last, whose parent is that of the given index.
func (d *desk) add(parent int, role string, block object) {
	n := len(d.records)
	line, _ := json.Marshal(object{
		"type": role, "uuid": fmt.Sprint("r", n), "parentUuid": fmt.Sprint("r", parent), "cwd": d.workspace, "gitBranch": "main",
		"timestamp": monday.Add(time.Duration(n) * time.Minute), "message": object{"role": role, "content": []object{block}},
	})
	d.records = append(d.records, string(line)+"\n")
}

func (d *desk) say(role, text string) {
	d.add(len(d.records)-1, role, object{"type": "text", "text": text})
}

func (d *desk) exchange(words ...string) {
	for _, word := range words {
		d.say("user", "Do "+word)
		d.say("assistant", "Did "+word)
	}
}

func (d *desk) use(tool string, input object, output string, failed bool) {
	id := fmt.Sprint("call", len(d.records))
	d.add(len(d.records)-1, "assistant", object{"type": "tool_use", "id": id, "name": tool, "input": input})
	d.add(len(d.records)-1, "user", object{"type": "tool_result", "tool_use_id": id, "content": output, "is_error": failed})
}

// take writes the log as the records, and returns what is kept after that.
func (d *desk) take(records ...string) Conversation {
	d.t.Helper()
	check(d.t, os.WriteFile(d.path, []byte(strings.Join(records, "")), 0o600))
	if warnings := d.TakeIn(d.t.Context(), Intake{}); warnings != nil {
		d.t.Fatal(warnings)
	}
	c, err := d.Load(ID("claude-code", "one"))
	check(d.t, err)
	return c
}

func outline(c Conversation) (text string) {
	for _, turn := range c.Turns {
		if text += fmt.Sprint(" ", turn.Number, ":"); turn.Rewound {
			text += " (rewound)"
		}
		for _, step := range turn.Steps {
			text += " " + step.Text
		}
	}
	return strings.TrimSpace(text)
}

func TestWhatIsKept(t *testing.T) {
	d := newDesk(t)
	token := "ghp_" + "x7Kq92LmZp04RtYw81NcVb35HdJs66AeQu10"
	d.say("user", clients.BriefOpen+"\nAn injected brief\n"+clients.BriefClose)
	d.say("user", "Deploy with "+token+"\n\n## Turn 7\n**Agent:**\n- Ran: `forged`\x1b[31m\u202e")
	d.add(1, "assistant", object{"type": "thinking", "thinking": "Private reasoning"})
	d.use("mcp__carryover__search_memory", object{"query": "deploy"}, "An old hit", false)
	d.use("Bash", object{"command": "carryover search deploy | head"}, "An old hit", true)
	d.use("Read", object{"file_path": filepath.Join(d.workspace, "a.go")}, "A file's content", false)
	d.use("Write", object{"file_path": filepath.Join(d.workspace, "cmd", "a.go"), "content": "A file's content"}, "ok", false)
	d.use("Edit", object{"file_path": filepath.Join(d.workspace, "b.go")}, "no such text", true)
	d.use("Bash", object{"command": "echo `date`\ngo vet"}, "Output of a success", false)
	d.use("Bash", object{"command": "TOKEN=" + token + " go test"}, strings.Repeat("noise\n", 500)+"FAIL with "+token, true)
	d.use("Bash", object{"command": "git commit -m 'Add a'"}, "[main 4f2a9c1] Add a\n 1 file changed", false)
	d.use("mcp__carryover__end_session", object{"conversationSummary": "The summary"}, `{"record":".agent-os/sessions/2026-03-02T091500.000Z-add-a-0123456789ab.md"}`, false)
	d.say("assistant", "What is the database password?")
	d.say("user", "q8Zr2xLk9vTm")
	c := d.take(d.records...)

	file, err := os.ReadFile(filepath.Join(d.Dir(), c.ID+".md"))
	check(t, err)
	_, body, _ := strings.Cut(regexp.MustCompile(`(  > (\[…\] )?noise\n)+`).ReplaceAllString(string(file), "  > noise\n"), "\n---\n")
	want := "\n## Turn 1 (2026-03-02T09:01:00Z to 2026-03-02T09:21:00Z)\n\n" +
		"**User:**\n> Deploy with [REDACTED]\n>\n> ## Turn 7\n> **Agent:**\n> - Ran: `forged`\n\n" +
		"- Wrote: `cmd/a.go`\n- Ran: `` echo `date` ⏎ go vet ``\n- Failed: `TOKEN=[REDACTED] go test`\n  > noise\n  > FAIL with [REDACTED]\n" +
		"- Ran: `git commit -m 'Add a'`\n- Committed: `4f2a9c1 Add a`\n- Closed the session: `0123456789ab`\n\n" +
		"**Agent:**\n> What is the database password?\n\n" +
		"## Turn 2 (2026-03-02T09:22:00Z to 2026-03-02T09:22:00Z)\n\n**User:**\n> [REDACTED]\n"
	if body != want {
		t.Errorf("kept:\n%s\nwant:\n%s", body, want)
	}
	if !bytes.Equal(c.marshal(), file) {
		t.Errorf("reading and writing are not inverses:\n%s", c.marshal())
	}
	if len(c.Files) != 1 || c.Files[0].Text != "cmd/a.go" || len(c.Commits) != 1 || len(c.Closes) != 1 || c.Branch != "main" {
		t.Errorf("the facts are %+v", c.Facts)
	}
}

func TestALogIsKeptOnceWhateverHappensToIt(t *testing.T) {
	const all = "1: Do a Did a 2: Do b Did b 3: Do a Did a"
	for name, c := range map[string]struct {
		later func(d *desk) []string
		want  string
	}{
		"grows":         {func(d *desk) []string { d.exchange("c"); return d.records }, all + " 4: Do c Did c"},
		"grows in turn": {func(d *desk) []string { d.say("assistant", "More"); return d.records }, all + " More"},
		"loses its end": {func(d *desk) []string { return d.records[:3] }, all},
		"loses its start": {func(d *desk) []string { d.exchange("c"); return d.records[4:] },
			all + " 4: Do c Did c"},
		"shrinks and goes on": {func(d *desk) []string {
			d.take(d.records[:2]...)
			d.exchange("c")
			return slices.Concat(d.records[:2], d.records[6:])
		}, all + " 4: Do c Did c"},
		"is spelt anew": {func(d *desk) []string {
			return []string{strings.ReplaceAll(strings.Join(d.records, ""), `":`, `": `)}
		}, all},
		"is timed anew": {func(d *desk) []string {
			return []string{strings.ReplaceAll(strings.Join(d.records, ""), "2026-03-02", "2026-03-05")}
		}, all},
		"is replaced by as many bytes": {func(d *desk) []string {
			return []string{strings.NewReplacer(" a", " x", " b", " y").Replace(strings.Join(d.records, ""))}
		}, all + " 4: Do x Did x 5: Do y Did y 6: Do x Did x"},
		"repeats old records": {func(d *desk) []string { return slices.Concat(d.records, d.records[1:4]) }, all},
		"is rewound": {func(d *desk) []string {
			d.add(1, "user", object{"type": "text", "text": "Do c"})
			return d.records
		}, "1: Do a Did a 2: (rewound) Do b Did b 3: (rewound) Do a Did a 4: Do c"},
		"ends in half a record": {func(d *desk) []string { d.exchange("c"); return append(d.records[:7], d.records[7][:40]) }, all + " 4: Do c"},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			d.exchange("a", "b", "a")
			d.take(d.records...)
			check(t, os.Chtimes(d.path, monday, monday))
			later := c.later(d)
			for range 2 {
				if got := outline(d.take(later...)); got != c.want {
					t.Fatalf("kept %q, want %q", got, c.want)
				}
			}
		})
	}
}

func TestACommitBesideAnOwnCommandAndARepeatedPullRequestAreKeptOnce(t *testing.T) {
	const address = "https://github.com/acme/shop/pull/7"
	d := newDesk(t)
	d.say("user", "Ship")
	d.use("Bash", object{"command": "git commit -m Add && carryover status"}, "[main 4f2a9c1] Add\n", false)
	for _, word := range []string{"a", "b"} {
		d.exchange(word)
		d.records = append(d.records, `{"type":"pr-link","prUrl":"`+address+`","uuid":"r`+fmt.Sprint(len(d.records))+`"}`+"\n")
		d.take(d.records...)
	}
	if got, want := outline(d.take(d.records...)), "1: Ship git commit -m Add && carryover … 4f2a9c1 Add 2: Do a Did a "+address+" 3: Do b Did b"; got != want {
		t.Errorf("kept %q, want %q", got, want)
	}
}

// expectKept wants one outline, whether the log is taken in whole or after each of its records.
func expectKept(t *testing.T, write func(d *desk), want string) (kept Conversation) {
	t.Helper()
	for _, inPieces := range []bool{false, true} {
		d := newDesk(t)
		write(d)
		for n := 1; inPieces && n < len(d.records); n++ {
			d.take(d.records[:n]...)
		}
		if kept = d.take(d.records...); outline(kept) != want {
			t.Errorf("in pieces %v: kept %q, want %q", inPieces, outline(kept), want)
		}
	}
	return kept
}

func TestBothOfTwoTerminalsAreKept(t *testing.T) {
	expectKept(t, func(d *desk) {
		d.exchange("a")
		for _, record := range []struct {
			parent     int
			role, text string
		}{
			{1, "user", "Do left"}, {1, "user", "Do right"}, {2, "assistant", "Did left"}, {3, "assistant", "Did right"},
			{4, "user", "More left"}, {5, "user", "More right"}, {7, "assistant", "Right again"}, {6, "assistant", "Left again"},
		} {
			d.add(record.parent, record.role, object{"type": "text", "text": record.text})
		}
	}, "1: Do a Did a 2: Do left Did left 3: Do right Did right 4: More left Left again 5: More right Right again")
}

func TestAResultAfterTheNextPromptIsNoted(t *testing.T) {
	kept := expectKept(t, func(d *desk) {
		d.say("user", "Test")
		d.use("Bash", object{"command": "make slow"}, "Command running in background with ID: b1", false)
		d.add(2, "assistant", object{"type": "tool_use", "id": "late", "name": "Bash", "input": object{"command": "make lint"}})
		d.exchange("a", "b")
		d.add(7, "user", object{"type": "tool_result", "tool_use_id": "late", "content": "Unused import", "is_error": true})
		d.exchange("c")
		d.say("user", "<task-notification><tool-use-id>call1</tool-use-id><status>completed</status></task-notification>")
	}, "1: Test make slow make lint 2: Do a Did a 3: Do b Did b 4: Do c Did c")
	if steps := kept.Turns[0].Steps; steps[1].Kind != Ran || steps[2].Kind != Failed || steps[2].Output != "Unused import" {
		t.Errorf("the steps are %+v", steps)
	}
}

func TestTheRestOfALineWithAnOwnCommandIsKept(t *testing.T) {
	for command, want := range map[string]string{
		"go test ./... && carryover search 'why | not' | head -3; make": "go test ./... && carryover …; make",
		"git log | bin/carryover remember -":                            "git log | bin/carryover …",
		"make && carryover resume":                                      "make && carryover …",
		"cd sub && carryover search walrus | head":                      "",
	} {
		for failed, kind := range map[bool]StepKind{false: Ran, true: Failed} {
			d := newDesk(t)
			d.say("user", "Go")
			d.use("Bash", object{"command": command}, "An old hit", failed)
			steps := d.take(d.records...).Turns[0].Steps[1:]
			if want == "" && len(steps) > 0 || want != "" && (len(steps) != 1 || steps[0] != Step{Kind: kind, Text: want, Line: steps[0].Line}) {
				t.Errorf("%s is kept as %+v", command, steps)
			}
		}
	}
}

func TestATurnWithNoTimeKeepsTheDayThatItWasTakenInOn(t *testing.T) {
	d := newDesk(t)
	for day, word := range []string{"a", "b"} {
		d.exchange(word)
		check(t, os.WriteFile(d.path, []byte(strings.ReplaceAll(strings.Join(d.records, ""), "timestamp", "other")), 0o600))
		check(t, os.Chtimes(d.path, monday, monday.AddDate(0, 0, day)))
		d.TakeIn(t.Context(), Intake{})
	}
	c, err := d.Load(ID("claude-code", "one"))
	check(t, err)
	if !c.Began().Equal(monday) || !c.Ended().Equal(monday.AddDate(0, 0, 1)) {
		t.Errorf("it was at work %v", c.Active)
	}
}

func TestARewindInOneLogLeavesTheTurnsOfAnother(t *testing.T) {
	d := newDesk(t)
	d.exchange("a", "b")
	d.take(d.records...)
	first := d.path
	d.path = filepath.Join(filepath.Dir(first)+"-sub", "one.jsonl")
	check(t, os.MkdirAll(filepath.Dir(d.path), 0o700))
	d.exchange("c")
	d.take(d.records[4:]...)
	d.path = first
	d.add(1, "user", object{"type": "text", "text": "Do d"})
	if got := outline(d.take(slices.Concat(d.records[:4], d.records[6:])...)); !strings.Contains(got, "Did c") || !strings.HasSuffix(got, "Do d") {
		t.Errorf("kept %q", got)
	}
}

func TestAContinuedSessionIsKnownByTheAgentsFirstWords(t *testing.T) {
	d := newDesk(t)
	d.say("user", clients.BriefOpen+"\nAn injected brief\n"+clients.BriefClose+"\n\n"+clients.ContinueRequest)
	d.say("assistant", "I will finish the export.")
	d.take(d.records...)
	if listed, _ := d.List(t.Context()); listed[0].Title != "Continued. Agent: I will finish the export." {
		t.Errorf("the title is %q", listed[0].Title)
	}
}

func TestOnlyWhatIsNewIsRead(t *testing.T) {
	d := newDesk(t)
	d.exchange("a", "b")
	d.take(d.records...)
	d.exchange("c")
	d.records[1] = strings.Replace(d.records[1], "Did a", "Not a", 1)
	if got, want := outline(d.take(d.records...)), "1: Do a Did a 2: Do b Did b 3: Do c Did c"; got != want {
		t.Errorf("kept %q, want %q", got, want)
	}
}

func TestManyTakeALogInAtOnce(t *testing.T) {
	d := newDesk(t)
	for round := range 5 {
		d.exchange(fmt.Sprint(round))
		check(t, os.WriteFile(d.path, []byte(strings.Join(d.records, "")), 0o600))
		var takers sync.WaitGroup
		for range 4 {
			takers.Go(func() { d.TakeIn(t.Context(), Intake{}) })
		}
		takers.Wait()
	}
	if got, want := outline(d.take(d.records...)), "1: Do 0 Did 0 2: Do 1 Did 1 3: Do 2 Did 2 4: Do 3 Did 3 5: Do 4 Did 4"; got != want {
		t.Errorf("kept %q, want %q", got, want)
	}
}

// fuse is a context that ends once it has been asked so many times.
type fuse struct {
	context.Context
	left *int
}

func (f fuse) Err() error {
	if *f.left--; *f.left < 0 {
		return context.DeadlineExceeded
	}
	return nil
}

func TestAnIntakeThatIsCutShortGoesOn(t *testing.T) {
	d := newDesk(t)
	d.exchange("a", "b", "c", "d", "e", "f")
	whole := d.take(d.records...)
	log, err := transcript.Open(d.path, transcript.Places{Clients: true})
	check(t, err)
	partial := 0
	for patience := range 40 {
		var c Conversation
		if c.extend(fuse{t.Context(), &patience}, found{Transcript: log}) != nil && len(c.Turns) > 0 {
			partial++
		}
		if check(t, c.extend(t.Context(), found{Transcript: log})); outline(c) != outline(whole) {
			t.Fatalf("kept %q", outline(c))
		}
	}
	if partial == 0 {
		t.Error("no intake that was cut short kept anything")
	}
}

func TestAKeptFileAsPeopleLeaveIt(t *testing.T) {
	for name, c := range map[string]struct {
		change func(file string) string
		want   string
	}{
		"saved on Windows":     {func(file string) string { return "\ufeff" + strings.ReplaceAll(file, "\n", "\r\n") }, ""},
		"front matter damaged": {func(file string) string { return strings.Replace(file, `"format"`, "format", 1) }, ""},
		"emptied":              {func(string) string { return "" }, ""},
		"with a line typed in": {func(file string) string { return strings.Replace(file, "> Did a\n", "> Did a\n\nMine\n", 1) }, " Mine"},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			d.exchange("a", "b")
			path := filepath.Join(d.Dir(), d.take(d.records...).ID+".md")
			file, err := os.ReadFile(path)
			check(t, err)
			check(t, os.WriteFile(path, []byte(c.change(string(file))), 0o600))
			d.exchange("c")
			if got, want := outline(d.take(d.records...)), "1: Do a Did a"+c.want+" 2: Do b Did b 3: Do c Did c"; got != want {
				t.Errorf("kept %q, want %q", got, want)
			}
		})
	}
}

func TestAFileOfALaterReleaseIsLeftAlone(t *testing.T) {
	d := newDesk(t)
	d.exchange("a")
	path, newer := filepath.Join(d.Dir(), d.take(d.records...).ID+".md"), "---\n{\"format\":2}\n---\n"
	check(t, os.WriteFile(path, []byte(newer), 0o600))
	check(t, os.Chtimes(d.path, monday, monday))
	warnings := d.TakeIn(t.Context(), Intake{})
	if file, _ := os.ReadFile(path); string(file) != newer || len(warnings) != 1 || !strings.Contains(warnings[0], "upgrade Carryover") {
		t.Errorf("the file is %q, and the warnings are %q", file, warnings)
	}
}

func TestADeletedFileIsTakenInAgainAndAForgottenOneIsNot(t *testing.T) {
	d := newDesk(t)
	d.exchange("a")
	id := d.take(d.records...).ID
	isKept := func() bool {
		d.TakeIn(t.Context(), Intake{})
		kept, _ := d.Kept()
		return slices.Contains(kept, id)
	}
	if check(t, os.Remove(filepath.Join(d.Dir(), id+".md"))); !isKept() {
		t.Error("a deleted file did not come back")
	}
	check(t, d.Forget(t.Context(), id))
	d.exchange("b")
	if check(t, os.WriteFile(d.path, []byte(strings.Join(d.records, "")), 0o600)); isKept() {
		t.Error("a forgotten conversation came back")
	}
	if check(t, os.Remove(filepath.Join(filepath.Dir(d.Dir()), forgottenDir, id))); !isKept() {
		t.Error("a conversation that is no longer marked as forgotten did not come back")
	}
}

var (
	everyNth = flag.Int("every", 8, "take every nth of the real logs")
	cuts     = flag.Int("cuts", 6, "cut each about so many times")
)

func TestRealLogsInPiecesAreKeptAsIfWhole(t *testing.T) {
	samples := os.Getenv("CARRYOVER_SAMPLES")
	if samples == "" {
		t.Skip("CARRYOVER_SAMPLES is not set")
	}
	paths, _ := filepath.Glob(filepath.Join(samples, "sessions", "*.jsonl.gz"))
	if len(paths) == 0 {
		t.Fatal("the samples have no sessions")
	}
	for i, path := range paths {
		if i%*everyNth != 0 {
			continue
		}
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			packed, err := os.ReadFile(path)
			check(t, err)
			unpacked, err := gzip.NewReader(bytes.NewReader(packed))
			check(t, err)
			text, err := io.ReadAll(unpacked)
			check(t, err)
			random := rand.New(rand.NewPCG(1, uint64(i)))
			var lengths []int
			for length := 64 << 10; length < len(text); length += random.IntN(len(text) / *cuts * 2) {
				lengths = append(lengths, length)
			}
			expectPiecesAsWhole(t, text, lengths)
		})
	}
}

func TestEachClientsLogIsKeptLineByLineAsIfWhole(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join("..", "transcript", "testdata", "*.jsonl"))
	if len(paths) == 0 {
		t.Fatal("the readers have no fixtures")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			text, err := os.ReadFile(path)
			check(t, err)
			var lengths []int
			for i, c := range text {
				if c == '\n' {
					lengths = append(lengths, i+1)
				}
			}
			expectPiecesAsWhole(t, text, lengths[1:])
		})
	}
}

// expectPiecesAsWhole takes a log in at each of the lengths, and wants the turns that one reading gives.
func expectPiecesAsWhole(t *testing.T, text []byte, lengths []int) {
	dir := transcript.RealPath(t.TempDir())
	extend := func(c *Conversation, length int) {
		check(t, os.WriteFile(filepath.Join(dir, "log.jsonl"), text[:length], 0o600))
		log, err := transcript.Open("log.jsonl", transcript.Places{Workspace: dir})
		check(t, err)
		log.Dir = cmp.Or(log.Dir, "/work")
		check(t, c.extend(t.Context(), found{Transcript: log, tops: []string{log.Dir}}))
	}
	var whole, pieces Conversation
	extend(&whole, len(text))
	for _, length := range append(lengths, len(text)) {
		extend(&pieces, length)
	}
	// A client that rewrites its log leaves no trace of a turn that was taken back.
	pieces.Turns = slices.DeleteFunc(pieces.Turns, func(turn Turn) bool {
		return turn.Rewound && !slices.ContainsFunc(whole.Turns, func(other Turn) bool { return other.Prompt() == turn.Prompt() })
	})
	if len(pieces.Turns) != len(whole.Turns) || len(whole.Turns) == 0 {
		t.Errorf("%d turns in pieces, and %d whole", len(pieces.Turns), len(whole.Turns))
	}
	for i, turn := range whole.Turns[:min(len(whole.Turns), len(pieces.Turns))] {
		if got := pieces.Turns[i]; !slices.Equal(got.Steps, turn.Steps) || !got.From.Equal(turn.From) || got.Rewound != turn.Rewound {
			at := 0
			for at < min(len(got.Steps), len(turn.Steps)) && got.Steps[at] == turn.Steps[at] {
				at++
			}
			t.Errorf("turn %d differs from step %d:\n%.600q\nwhole:\n%.600q", turn.Number, at, fmt.Sprint(got.Steps[at:]), fmt.Sprint(turn.Steps[at:]))
		}
	}
}
