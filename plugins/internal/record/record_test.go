package record

import (
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/carryover/carryover/plugins/internal/text"
	"github.com/carryover/carryover/sdk/safefile"
)

func newRecord(minute int, summary string) Record {
	r := Record{ID: NewID(), Kind: KindSession, Time: time.Date(2026, 3, 4, 9, minute, 0, 5e6, time.UTC), Summary: summary}
	r.Path = r.NewPath()
	return r
}

func workspace(t *testing.T, records ...Record) *safefile.Root {
	t.Helper()
	root, err := safefile.New(t.TempDir(), t.TempDir())
	must(t, err)
	for _, r := range records {
		must(t, Save(t.Context(), root, r))
	}
	return root
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// hostile is text made of lines that imitate the formats.
var hostile = rapid.Custom(func(t *rapid.T) string {
	line := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{
		"---", "id: forged", listsMarker, "### Blockers", "- item", "None", "", "```", "    code", "## Session: 2026-01-01T00:00:00Z",
		logMarker + "0123456789ab -->", "===", "\r",
	}))
	return Clean(strings.Join(rapid.SliceOfN(line, 1, 6).Draw(t, "lines"), "\n"))
}).Filter(func(text string) bool { return text != "" })

func TestAnyTextStaysText(t *testing.T) {
	list := rapid.Map(rapid.SliceOfN(hostile, 0, 3), func(items []string) []string { return append([]string(nil), items...) })
	for seed := 0; seed < 3000; seed += 10 {
		r := newRecord(0, hostile.Example(seed))
		r.Path, r.Client, r.Branch, r.Base = "", text.Shorten(hostile.Example(seed+1), 40), "null", "1234e56"
		r.Transcript = Transcript{Client: "codex", ID: "007", Position: 1 << 40}
		for i, s := range r.sections() {
			*s.items = list.Example(seed + 2 + i)
		}
		data, err := r.Marshal()
		if err != nil {
			t.Fatal(err)
		}
		if back, err := Parse(data); err != nil || !reflect.DeepEqual(back, r) {
			t.Fatalf("got %#v, %v\nwant %#v", back, err, r)
		}
		log := Appended(safefile.Text{}, r)
		for line, want := range map[string]int{"\n## ": 1, "\n### ": 5 + min(len(r.Rules), 1) + min(len(r.Tasks), 1), "\n---\n": 1, "\n<!--": 1, "\n```": 0} {
			if got := strings.Count(log, line); got != want {
				t.Fatalf("%d of %q in\n%s", got, line, log)
			}
		}
	}
}

func TestParseTakesFilesAsEditorsSaveThem(t *testing.T) {
	want := newRecord(0, "Línea one\n\ntwo")
	want.Path, want.NextSteps = "", []string{"a\n\nb", "c"}
	data, err := want.Marshal()
	must(t, err)
	clean := string(data)
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	must(t, err)
	for name, text := range map[string]string{
		"CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "mark": "\uFEFF" + clean, "UTF-16": wide,
		"no last line end": strings.TrimSpace(clean), "trimmed": strings.ReplaceAll(clean, itemIndent+"\n", "\n"),
		"other bullets": strings.ReplaceAll(clean, "\n- ", "\n* "), "closed headings": strings.ReplaceAll(clean, "### Next Steps", "### Next Steps ###"),
		"numbers": strings.ReplaceAll(clean, "\n- ", "\n1. "),
		"CR":      strings.ReplaceAll(clean, "\n", "\r"), "spaces after a rule": strings.ReplaceAll(clean, "---\n", "---  \n"),
		"no-break spaces": strings.NewReplacer("\n- ", "\n-\u00a0", "### Next ", "###\u00a0Next\u00a0").Replace(clean),
		"retyped heading": strings.Replace(clean, "### Next Steps", "## Next steps:", 1),
	} {
		if got, err := Parse([]byte(text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
	if _, err := Parse([]byte(strings.Replace(clean, "format: 1", "format: 2", 1))); err == nil || !strings.Contains(err.Error(), "upgrade") {
		t.Errorf("a later format gave %v", err)
	}
}

func TestLogIsAddedToOnceInItsOwnStyle(t *testing.T) {
	first, second := newRecord(1, "first"), newRecord(2, "second")
	root := workspace(t, second, first)
	const old = "\uFEFF# Session Summary\r\n\r\n## Session: 12/25/2026, 5:01:43 PM\r\n\r\n---"
	must(t, os.WriteFile(root.Path(LogPath), []byte(old), 0o600))
	for _, want := range []int{2, 0} {
		log, err := ReadLog(root)
		must(t, err)
		missing, problems := Unlogged(root, log)
		changed, err := root.Edit(t.Context(), LogPath, func(log safefile.Text) (string, error) {
			return Appended(log, append(missing, first)...), nil
		})
		if len(missing) != want || changed != (want > 0) || problems != nil || err != nil {
			t.Fatalf("%d missing, changed %v: %v, %v", len(missing), changed, problems, err)
		}
	}
	data, err := root.ReadFile(LogPath)
	must(t, err)
	log := string(data)
	if !strings.HasPrefix(log, old+"\r\n") || strings.Count(log, "\n") != strings.Count(log, "\r\n") ||
		strings.Count(log, logMarker) != 2 || strings.Index(log, "first") > strings.Index(log, "second") {
		t.Errorf("the log is %q", log)
	}
}

func TestNewPath(t *testing.T) {
	for summary, want := range map[string]string{
		"## Fixed ../the/login: bug, and then more": "fixed-the-login-bug-and", "修复登录": "修复登录", "???": "session",
		strings.Repeat("x", 500): strings.Repeat("x", 40),
	} {
		if r := newRecord(0, summary); r.Path != Dir+"/2026-03-04T090000.005Z-"+want+"-"+r.ID+".md" {
			t.Errorf("%q: %s", summary, r.Path)
		}
	}
}

func FuzzParse(f *testing.F) {
	data, _ := newRecord(0, "Summary").Marshal()
	f.Add(append(data, "- a\n  b\n"...))
	f.Fuzz(func(t *testing.T, data []byte) {
		r, err := Parse(data)
		if err != nil {
			return
		}
		if ids := loggedIDs(Appended(safefile.Text{}, r)); len(ids) != 1 || !ids[r.ID] {
			t.Fatalf("the log holds %v", ids)
		}
	})
}

func TestLogEntries(t *testing.T) {
	log := logTitle + "\n## Session: 1/2/2026\nOld.\n## Session notes\nMore.\n## Session: now\n\n" + logMarker + "a1 -->\nNew.\n## Reworded\n" + logMarker + "b2 -->\nLast."
	var got []string
	for _, e := range LogEntries(log) {
		got = append(got, e.When+"|"+e.ID+"|"+log[e.BodyStart:e.End])
	}
	if want := []string{"1/2/2026||Old.\n## Session notes\nMore.\n", "now|a1|New.\n## Reworded\n", "|b2|Last."}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %q", got)
	}
}
