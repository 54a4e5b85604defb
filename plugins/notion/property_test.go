package notion

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/carryover/carryover/plugins/notion/notiontest"
)

// author writes Markdown in which every word is the next of w0, w1, w2...
type author struct {
	t     *rapid.T
	words int
}

func (a *author) word() string {
	a.words++
	return fmt.Sprint("w", a.words-1)
}

// count is mostly small, and now and then past Notion's limit of 100.
func (a *author) count(mayBeLarge bool) int {
	if mayBeLarge && a.words < 250 && rapid.IntRange(0, 3).Draw(a.t, "large") == 3 {
		return rapid.IntRange(99, 210).Draw(a.t, "count")
	}
	return rapid.IntRange(1, 3).Draw(a.t, "count")
}

func (a *author) line(mayBeLarge bool) string {
	forms := []string{"%s", "**%s**", "*%s*", "~~%s~~", "`%s`", "[%s](https://example.com)", "[%s](./a.md)", "<b>%s</b>", "%s 😀語", "![%s](https://example.com/a.png)"}
	var words []string
	for range a.count(mayBeLarge) {
		words = append(words, fmt.Sprintf(rapid.SampledFrom(forms).Draw(a.t, "form"), a.word()))
	}
	return strings.Join(words, " ")
}

func (a *author) repeat(mayBeLarge bool, separator string, one func() string) string {
	var all []string
	for range a.count(mayBeLarge) {
		all = append(all, one())
	}
	return strings.Join(all, separator)
}

func (a *author) blocks(depth int) string {
	return a.repeat(depth == 0, "\n\n", func() string {
		kinds := []string{"list", "list", "paragraph", "heading", "code", "table", "quote"}
		if depth > 5 || a.words > 350 {
			kinds = []string{"paragraph"}
		}
		switch rapid.SampledFrom(kinds).Draw(a.t, "kind") {
		case "heading":
			return "## " + a.line(false)
		case "code":
			return "```js\n" + a.word() + strings.Repeat(" 😀", 7*a.count(depth < 2)) + "\n```" // a large one is past 2,000 units
		case "table":
			row := func() string { return "|" + a.word() + "|" + a.line(false) + "|" }
			return row() + "\n|-|-|\n" + a.repeat(true, "\n", row)
		case "quote":
			return "> " + strings.ReplaceAll(a.blocks(depth+1), "\n", "\n> ")
		case "list":
			marker := rapid.SampledFrom([]string{"-  ", "1. ", "7. ", "*  [x] "}).Draw(a.t, "marker")
			return a.repeat(true, "\n", func() string {
				item := marker + a.line(false)
				if rapid.Bool().Draw(a.t, "nested") {
					item += strings.ReplaceAll("\n\n"+a.blocks(depth+1), "\n", "\n   ")
				}
				return item
			})
		}
		return a.line(true)
	})
}

func TestAllTextArrivesOnceAndInOrderUnderFaults(t *testing.T) {
	t.Parallel()
	home, word := t.TempDir(), regexp.MustCompile(`\bw\d+`)
	faults := slices.Concat(doubtfulFaults, []notiontest.Fault{{Status: 409}, {Status: 429}, {Status: 529}})
	rapid.Check(t, func(t *rapid.T) {
		b, a := newBench(t, home), &author{t: t}
		text := a.blocks(0)
		database := ""
		if rapid.Bool().Draw(t, "database") {
			database = b.useDatabase(notiontest.CloserColumns())
		}
		script := rapid.MapOfN(rapid.IntRange(1, 30), rapid.SampledFrom(faults), 1, 12).Draw(t, "faults by request")
		requests := 0
		b.Inject(func(notiontest.Request) notiontest.Fault { requests++; return script[requests] })

		got := word.FindAllString(strings.Join(b.Lines(b.deliver(document(text))), " "), -1)
		for i, found := range got {
			if found != fmt.Sprint("w", i) {
				t.Fatalf("word %d is %s", i, found)
			}
		}
		if len(got) != a.words || database != "" && len(b.Rows(database)) != 1 {
			t.Fatalf("%d of %d words arrived, in %d rows", len(got), a.words, len(b.Rows(database)))
		}
	})
}
