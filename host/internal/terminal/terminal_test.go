package terminal

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/jedib0t/go-pretty/v6/text"
	"pgregory.net/rapid"

	"github.com/carryover/carryover/sdk/page"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line may still choose another
	os.Exit(m.Run())
}

func TestLinesWrapUnderTheirLabelAndKeepCommandsAndPathsWhole(t *testing.T) {
	var p page.Page
	p.Item(page.Bad("fix: "), page.Plain("run `carryover init --team` in /a/path/that/is/longer/than/any/line now\nor not"))
	want := "fix: run\n     `carryover init --team`\n     in /a/path/that/is/longer/than/any/line\n     now\n     or not\n"
	if got := (Screen{Width: 30}).Render(p.Wire()); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestARemovedLineOfDashesIsNoHeader(t *testing.T) {
	var p page.Page
	p.Diff("--- a\n+++ b\n@@ -1 +1 @@\n--- old\n+++ new\n")
	want := "\x1b[1m--- a\x1b[0m\n\x1b[1m+++ b\x1b[0m\n\x1b[36m@@ -1 +1 @@\x1b[0m\n\x1b[31m--- old\x1b[0m\n\x1b[32m+++ new\x1b[0m\n"
	if got := (Screen{Width: 80, Decorated: true}).Render(p.Wire()); got != want {
		t.Errorf("got %q", got)
	}
}

var anyText = rapid.StringOf(rapid.SampledFrom([]rune("abc  `\n\t\r\x1b\a\u009b\u202e漢é😀")))

func TestNoPageSteersATerminalAndLinesLoseNoWord(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		said, screen := anyText.Draw(t, "text"), Screen{Width: rapid.IntRange(1, 100).Draw(t, "width")}
		var p page.Page
		p.Line(page.Strong(said))
		if got := screen.Render(p.Wire()); strings.Join(strings.Fields(got), " ") != strings.Join(strings.Fields(Clean(said)), " ") {
			t.Fatalf("got %q", got)
		}
		p.Item(page.Name(said), page.Plain(said))
		p.Document(said)
		p.Diff(said)
		p.Advice(said, said)
		p.Table(page.Cut(said), page.Wrapped(said)).Row(page.Plain(said), page.Plain(said), page.Plain(said))
		if got := screen.Render(p.Wire()); strings.ContainsFunc(got, steers) {
			t.Fatalf("got %q", got)
		}
	})
}

func TestTablesFitTheWindow(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		screen := Screen{Width: rapid.IntRange(40, 100).Draw(t, "width"), Decorated: true}
		var p page.Page
		table := p.Table(page.Whole("ID"), page.Cut("TITLE"), page.Wrapped("DETAIL"))
		for range 3 {
			long := func(name string) string { return strings.Repeat(anyText.Draw(t, name), 5) }
			table.Row(page.Name("0123456789ab"), page.Strong(long("title")), page.Faint(long("detail")))
		}
		got := screen.Render(p.Wire())
		if text.LongestLineLen(got) > screen.Width || strings.Count(got, "0123456789ab") != 3 {
			t.Fatalf("got\n%s", got)
		}
	})
}

func TestANarrowWindowSplitsNoIDOrDate(t *testing.T) {
	var p page.Page
	p.Table(page.Whole("ID"), page.Whole("DATE"), page.Whole("CLIENT"), page.Cut("TITLE")).
		Row(page.Name("0123456789ab"), page.Faint("2026-03-04"), page.Faint("claude-code"), page.Plain("Add refunds"))
	p.Advice("carryover end SUMMARY", "Close the session")
	want := `ID            DATE  CLIENT  TITLE
0123456789ab  2026-03-04  claude-code
              Add refunds

What to do next
  carryover end SUMMARY
      Close the session
`
	if got := (Screen{Width: 40}).Render(p.Wire()); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestAnAnswerIsANumberANameOrItsOnlyStart(t *testing.T) {
	choices := []Choice{{Name: "codex"}, {Name: "copilot"}, {Name: "cursor"}}
	for answer, want := range map[string]int{"": 2, "1": 0, " Copilot. ": 1, "cu": 2, "co": -1, "4": -1} {
		if got, found := pick(answer, choices, 2); found != (want >= 0) || found && got != want {
			t.Errorf("%q gave %d, %v", answer, got, found)
		}
	}
}
