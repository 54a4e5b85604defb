package transcript

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
)

func write(t testing.TB, path, content string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

func quoted(text string) string { return string(must(json.Marshal(text))) }

func prompt(text string) string {
	return `{"type":"user","message":{"content":` + quoted(text) + "}}\n"
}

func reply(tokens int) string {
	return fmt.Sprintf(`{"type":"assistant","message":{"id":"m","content":[],"usage":{"input_tokens":%d}}}`+"\n", tokens)
}

func TestSavedAnotherWay(t *testing.T) {
	utf16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	ways := map[string]func(string) string{
		"crlf":       func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"bom":        func(s string) string { return "\uFEFF" + s },
		"utf-16":     func(s string) string { return must(utf16.NewEncoder().String(s)) },
		"no-newline": func(s string) string { return strings.TrimSuffix(s, "\n") },
		"blank-top":  func(s string) string { return "\n\n" + s },
		"packed.zst": func(s string) string { return string(must(zstd.NewWriter(nil)).EncodeAll([]byte(s), nil)) },
	}
	for _, c := range readerCases {
		if c.file == "kiro2.jsonl" {
			continue // half of it is in another file
		}
		for name, save := range ways {
			t.Run(c.file+"/"+name, func(t *testing.T) {
				source := openFile(t, write(t, filepath.Join(t.TempDir(), name), save(fixture(c.file))))
				expect(t, events(t, source, Span{}), c.events)
				expectUsage(t, source, c.usage)
			})
		}
	}
}

func TestUsageIsTheLastAndNeverStale(t *testing.T) {
	const boundary = `{"type":"system","subtype":"compact_boundary","compactMetadata":{"postTokens":851}}` + "\n"
	padding := strings.Repeat(prompt(strings.Repeat("x", 1000)), 500)
	gemini := func(id string, tokens int) string {
		return fmt.Sprintf(`{"id":%q,"type":"gemini","content":"","tokens":{"input":%d}}`+"\n", id, tokens)
	}
	for name, c := range map[string]struct {
		log  string
		want Usage
	}{
		"one reply on three lines": {reply(900) + reply(900) + reply(900), Usage{Tokens: 900}},
		"far from the end":         {reply(1) + reply(900) + padding, Usage{Tokens: 900}},
		"before a compaction":      {reply(900) + boundary + padding, Usage{}},
		"after a compaction":       {reply(900) + boundary + reply(20), Usage{Tokens: 20}},
		"half-written":             {reply(900) + strings.TrimSuffix(reply(5), "}\n"), Usage{Tokens: 900}},
		"none":                     {padding, Usage{}},
		"rewound":                  {gemini("a", 10) + gemini("b", 20) + padding + gemini("c", 30) + `{"$rewindTo":"b"}` + "\n", Usage{Tokens: 10, Window: 1 << 20}},
		"rewound to nothing":       {gemini("a", 10) + `{"$rewindTo":"unknown"}` + "\n", Usage{}},
	} {
		t.Run(name, func(t *testing.T) { expectUsage(t, FromText(c.log), c.want) })
	}
}

func TestRecentUsageLooksOnlyAtTheEnd(t *testing.T) {
	huge := prompt(strings.Repeat("x", maxRecord))
	if usage, _, err := FromText(prompt("first") + reply(900) + huge + prompt("last")).RecentUsage(t.Context()); usage.Tokens != 900 || err != nil {
		t.Errorf("before a huge record: %v, %v", usage, err)
	}
	if usage, _, err := FromText(reply(900) + strings.Repeat(reply(0), 10_000)).RecentUsage(t.Context()); !errors.Is(err, ErrNoRecentUsage) {
		t.Errorf("far from the end: %v, %v", usage, err)
	}
}

func TestGeminiHistoryIsReplaced(t *testing.T) {
	message := func(id string) string { return fmt.Sprintf(`{"id":%q,"type":"user","content":%[1]q}`, id) }
	before := `{"projectHash":"ab"}` + "\n" + message("kept") + "\n" + message("dropped") + "\n"
	source := FromText(before + `{"$set":{"messages":[` + message("kept") + "," + message("new") + "]}}\n")
	expect(t, events(t, source, Span{}), "person kept\nperson new\n")
	expect(t, events(t, source, Span{From: Position(len(before))}), "")
}

func TestHugeLines(t *testing.T) {
	for pad := range 7 { // the cut falls on each byte of an escape or a character
		huge := strings.Repeat("x", pad) + strings.Repeat("\x01é\"", maxRecord/9)
		line := `{"type":"assistant","message":{"content":` + quoted(huge) + `,"usage":{"input_tokens":42}}}` + "\n"
		all := events(t, FromText(prompt("before")+line+prompt("after")), Span{})
		if len(all) != 4 || all[2].Usage.Tokens != 42 || all[3].Text != "after" || all[3].Line != 3 {
			t.Fatalf("the records around a huge string were lost: %.300s", show(all))
		}
		text := all[1].Text
		if head, tail, _ := strings.Cut(text, " […] "); min(len(head), len(tail)) < 1000 || len(text) > 3*maxString || !strings.HasPrefix(huge, head) || !strings.HasSuffix(huge, tail) {
			t.Errorf("the text was not cut cleanly: %d bytes, ending %q", len(text), text[max(len(text)-9, 0):])
		}
	}
	nested := `{"type":"user","message":` + strings.Repeat("[", 3*maxRecord) + "}\n"
	expect(t, events(t, FromText(prompt("before")+nested+prompt("after")), Span{}), "person before\ndamaged\nperson after\n")

	var text strings.Builder
	line := "x" + strings.Repeat("語", maxTurn)
	for _, event := range events(t, FromText(line), Span{}) {
		text.WriteString(event.Text)
	}
	if text.String() != line {
		t.Error("a long line of text changed")
	}
}

func TestReadingFromAStoredEnd(t *testing.T) {
	oldGemini := func(texts ...string) string {
		messages := make([]string, len(texts))
		for i, text := range texts {
			messages[i] = fmt.Sprintf(`{"id":"%d","type":"user","content":%q}`, i, text)
		}
		return "{\n\"projectHash\": \"" + strings.Repeat("a", len(texts)) + "\",\n\"messages\": [\n" + strings.Join(messages, ",\n") + "\n]\n}"
	}
	for name, versions := range map[string][2]string{
		"appended":     {prompt("old"), prompt("old") + prompt("new")},
		"half-written": {prompt("old") + prompt("new")[:20], prompt("old") + prompt("new")},
		"rewritten":    {oldGemini("old"), oldGemini("old", "new")},
		"replaced":     {prompt("old") + prompt("older"), prompt("new")},
		"replayed":     {vscodeStarted, vscodeStarted + `{"kind":2,"k":["requests"],"v":[{"timestamp":9000,"message":{"text":"new"}}]}`},
		"text":         {"User: old\n", "User: old\nUser: new\n"},
	} {
		t.Run(name, func(t *testing.T) {
			source := openFile(t, write(t, filepath.Join(t.TempDir(), "log"), versions[0]))
			end := must(source.End())
			expect(t, events(t, source, Span{From: end}), "")
			write(t, source.Path, versions[1])
			expect(t, events(t, source, Span{From: end}), "person new\n")
		})
	}
}

func TestBoundedRead(t *testing.T) {
	head := prompt("goal") +
		`{"type":"assistant","message":{"content":[{"type":"tool_use","id":"a","name":"TodoWrite","input":{"todos":[{"content":"x"}]}}]}}` + "\n" +
		`{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"a","content":"ok"}]}}` + "\n"
	source := FromText(head + strings.Repeat(prompt("middle"), 100) + prompt("last"))
	for _, slack := range []int{0, 5} {
		expect(t, events(t, source, Span{Head: int64(len(head) - slack), Tail: int64(len(prompt("last")) + slack)}), `
person goal
call TodoWrite
result ok
tasks [{x pending}]
gap
tasks []
person last
`)
	}
	if got, want := show(events(t, source, Span{Head: source.Size - 9, Tail: 9})), show(events(t, source, Span{})); got != want {
		t.Error("bounds that hold everything left something out")
	}
}

func TestTheTaskListKeepsOpenTasksWhenItIsFull(t *testing.T) {
	s := stream{}
	s.putTask(s.numbered(numberedTask{Task: Task{Text: "open"}}))
	for range 2 * maxTasks {
		s.putTask(s.numbered(numberedTask{Task: Task{Text: "done", Status: Completed}}))
	}
	if len(s.tasks) != maxTasks || s.tasks[0].Text != "open" {
		t.Errorf("%d tasks, the first %v", len(s.tasks), s.tasks[0])
	}
}

func TestReadStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	seen := 0
	err := FromText(strings.Repeat(prompt("x"), 10)).Read(ctx, Span{}, func(Event) { seen++; cancel() })
	if !errors.Is(err, context.Canceled) || seen != 1 {
		t.Errorf("%d events, then %v", seen, err)
	}
}

// FuzzRead covers every reader, as the seeds have every format.
func FuzzRead(f *testing.F) {
	for _, c := range readerCases {
		f.Add(fixture(c.file), uint16(0), uint8(0))
		f.Add(fixture(c.file), uint16(100), uint8(200))
	}
	f.Fuzz(func(t *testing.T, text string, from uint16, bound uint8) {
		source := FromText(text)
		all := events(t, source, Span{From: Position(from), Head: int64(bound), Tail: int64(bound)})
		for _, event := range all {
			if !utf8.ValidString(event.Text) || strings.Contains(event.Text, "\x1b") {
				t.Errorf("unclean text %q", event.Text)
			}
			if (event.Kind == FileEdit || event.Kind == FileRead) && event.Path == "" {
				t.Errorf("a %s without a path", event.Kind)
			}
		}
		if !slices.IsSortedFunc(all, func(a, b Event) int { return int(a.Position - b.Position) }) {
			t.Error("positions fall")
		}
		if _, _, err := source.Usage(t.Context()); err != nil {
			t.Error(err)
		}
	})
}

func FuzzShortener(f *testing.F) {
	f.Add(`é\"\\\u00e9\ud83d\ude00`, uint8(3))
	f.Fuzz(func(t *testing.T, unit string, pad uint8) {
		if unit == "" || len(unit) > 100 {
			t.Skip()
		}
		line := []byte(`"` + strings.Repeat("x", maxString-int(pad)) + strings.Repeat(unit, 3*maxString/len(unit)) + `",7]`)
		if !json.Valid(append([]byte("["), line...)) {
			t.Skip()
		}
		s := shortener{kept: []byte("["), cutting: true} // as if the line were already too long
		for piece := range slices.Chunk(line, 1000+int(pad)) {
			s.add(piece)
		}
		if short := []byte(s.take()); !json.Valid(short) || !bytes.HasSuffix(short, []byte(`",7]`)) {
			t.Errorf("the line ends %q", short[max(len(short)-40, 0):])
		}
	})
}

func TestHalfARecordIsPassedOverAndTheNextIsRead(t *testing.T) {
	half := claudeTyped("Cut short")
	for length := 1; length < len(half)-1; length++ {
		for _, between := range []string{"", "\n", "\x00\x00"} {
			want := "person before\nperson after\n"
			if between == "\n" {
				want = "person before\ndamaged\nperson after\n"
			}
			expect(t, events(t, FromText(prompt("before")+half[:length]+between+prompt("after")), Span{}), want)
		}
	}
}

func TestAbsurdScriptsHaveNoPrograms(t *testing.T) {
	for _, script := range []string{strings.Repeat("(", 250_000), strings.Repeat("$(", 5000) + "a" + strings.Repeat(")", 5000), strings.Repeat("a && ", 5000) + "a"} {
		if programs := Programs(script); programs != nil {
			t.Errorf("%.20s has %d programs", script, len(programs))
		}
	}
	if programs := Programs(strings.Repeat("( ", 20) + strings.Repeat("a && ", 500) + "a" + strings.Repeat(" )", 20)); len(programs) != 501 {
		t.Errorf("a long script has %d programs, want 501", len(programs))
	}
}
