package entry

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestFindDate(t *testing.T) {
	for text, want := range map[string]string{
		"12/25/2026, 5:01:43 PM":        "2026-12-25 17:01:43",
		"3/4/2026, 12:01:43\u202fAM":    "2026-03-04 00:01:43",
		"03/04/2026, 17:01:43":          "2026-04-03 17:01:43",
		"3/4/2026, 5:01:43 pm":          "2026-04-03 17:01:43",
		"25.12.2026, 17:01:43":          "2026-12-25 17:01:43",
		"2026/3/4 7:01:43":              "2026-03-04 07:01:43",
		"2026-12-25, 5:01:43 p.m.":      "2026-12-25 17:01:43",
		"session-2026-03-04-12-factors": "2026-03-04 00:00:00",
		"2026-02-30":                    "0001-01-01 00:00:00",
		"version 1.2.3":                 "0001-01-01 00:00:00",
	} {
		if got := findDate(text).Format(time.DateTime); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func decisionsOf(kind, text string) []string {
	var found []string
	for _, e := range Split(File{Kind: kind, Name: "f.md", Text: text}) {
		if e.Kind == Decision && e.Key != "" {
			found = append(found, fmt.Sprintf("%d|%s|%s|%s", e.Line, e.Title, e.Status, e.Date.Format("01-02")))
		}
	}
	return found
}

func TestDecisionsInEachStyle(t *testing.T) {
	for name, c := range map[string]struct {
		kind, text string
		want       []string
	}{
		"old closer": {Decision, "# Log\n\n## Decision: Use JWT\n\n**Date**: 2026-03-04T12:00:00.000Z\n**Status**: approved\n",
			[]string{"3|Use JWT|approved|03-04"}},
		"grouped": {Decision, "# Log\n## Storage\n### ADR-1: Use SQLite\nStatus: Rejected\n### ADR-2: Use files\n#### Status\nProposed\n",
			[]string{"3|Use SQLite|rejected|01-01", "5|Use files|proposed|01-01"}},
		"list": {Decision, "# Log\n## Made\n- 2026-03-04: Use tabs — Why: gofmt\n  - and no spaces\n- Ship weekly\n",
			[]string{"3|Use tabs||03-04", "5|Ship weekly||01-01"}},
		"table": {Decision, "# Log\n## Made\n| Date | **Decision** | Status |\n|---|---|---|\n| 2026-03-04 | Use tabs | Accepted |\n| | Ship weekly |\n\n| Name |\n|---|\n| x |\n",
			[]string{"5|Use tabs|accepted|03-04", "6|Ship weekly||01-01"}},
		"fence":       {Decision, "## Use Make\n\n```\n## 2026-01-01: An example\n```\n", []string{"1|Use Make||01-01"}},
		"empty lists": {Session, "## Session: 3/4/2026, 1:00:00 PM\n### Decisions Made\n- None\n\n---\n## Session: x\n### Decisions Made\n\n---\n", nil},
	} {
		for _, end := range []string{"\n", "\r\n", "\r", "  \n"} {
			if got := decisionsOf(c.kind, strings.ReplaceAll(c.text, "\n", end)); !slices.Equal(got, c.want) {
				t.Errorf("%s with %q: got %q, want %q", name, end, got, c.want)
			}
		}
	}
}

func TestRecordKeepsItsLines(t *testing.T) {
	const text = "---\nformat: 1\nid: a\ntime: 2026-03-04T12:00:00Z\nbranch: main\nauthor: dev\n---\nBuilt it\n```\n<!-- carryover:lists -->\n\n" +
		"### Decisions Made\n\n- Use Go\n      # as it is\n- Use C\n\n### Blockers\n\nNone\n\n### Next Steps\n\n- Ship\n\n### Rules\n\n- No cgo\n"
	want := []string{"1 session: branch: main Built it ``` ### Next Steps - Ship", "28 rule: No cgo", "14 decision: Use Go # as it is", "16 decision: Use C"}
	for _, end := range []string{"\n", "\r\n", "\r", "  \n"} {
		entries, err := SplitRecord(File{Text: strings.ReplaceAll(text, "\n", end)})
		var got []string
		for _, e := range entries {
			got = append(got, fmt.Sprintf("%d %s: %s", e.Line, e.Kind, strings.Join(strings.Fields(e.Text), " ")))
		}
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("with %q: got %q, %v", end, got, err)
		}
	}
}

func TestRealDecisionLogs(t *testing.T) {
	samples := os.Getenv("CARRYOVER_SAMPLES")
	if samples == "" {
		t.Skip("CARRYOVER_SAMPLES is not set")
	}
	files, _ := filepath.Glob(filepath.Join(samples, "workspaces", "*--decisions.md"))
	if len(files) == 0 {
		t.Fatal("no decision logs among the samples")
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		dated := slices.DeleteFunc(Split(File{Kind: Decision, Text: string(text)}), func(e Entry) bool { return e.Date.IsZero() || e.Status == "" })
		if want := strings.Count(string(text), "**ID:** DEC-"); len(dated) != want {
			t.Errorf("%s: %d decisions, want %d", file, len(dated), want)
		}
	}
}

func FuzzSplit(f *testing.F) {
	f.Add("# Session Summary\n## Session: 1/2/2026\n<!-- carryover:session a -->\nx\n### Decisions Made\n- a because b\n")
	f.Add("---\nformat: 1\nid: a\ntime: 2026-03-04T12:00:00Z\n---\n\n<!-- carryover:lists -->\nDecisions\n---\n1. x")
	f.Add("## DEC-1: x\n### Decision\ny\n## More\n- z")
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ToValidUTF8(text, "")
		lines := strings.Count(text, "\n") + strings.Count(text, "\r") + 1
		recorded, _ := SplitRecord(File{Text: text})
		for _, e := range recorded {
			if e.Line < 1 || e.Line > lines {
				t.Fatalf("record: %+v", e)
			}
		}
		for _, kind := range []string{Note, Session, Decision, Summary, "other"} {
			for _, e := range Split(File{Kind: kind, Name: "f.md", Text: text}) {
				joined := ""
				for _, part := range e.Parts() {
					if joined += part.Text; len(part.Text) > MaxPart || part.Line < 1 || part.Line > lines {
						t.Fatalf("%s: part %+v", kind, part)
					}
				}
				if joined != e.Text {
					t.Fatalf("%s: the parts of %q are %q", kind, e.Text, joined)
				}
			}
		}
	})
}

func TestARepeatedDecisionTakesItsFullStopAlong(t *testing.T) {
	const decision = "Chose Postgres because jobs must survive"
	left := withoutRepeats("Added the queue. "+decision+". Next: retries.", []Entry{{Text: decision}})
	if got := strings.Join(strings.Fields(left), " "); got != "Added the queue. Next: retries." {
		t.Errorf("got %q", got)
	}
}
