package notes

import (
	"fmt"
	"strings"
	"testing"

	"github.com/carryover/carryover/sdk/safefile"
)

// repeated makes about size bytes, with a new number in place of each N.
func repeated(unit string, size int) string {
	var text strings.Builder
	for i := 0; text.Len() < size; i++ {
		text.WriteString(strings.ReplaceAll(unit, "N", fmt.Sprint(i)))
	}
	return text.String()
}

// BenchmarkOddShapes shows growth: each shape's speed should be alike at both sizes.
func BenchmarkOddShapes(b *testing.B) {
	links := newRelinker(newFileIndex("/vault", []string{"a.md", "b.md"}), "a.md", "c.md")
	for _, shape := range [][3]string{
		{"", "[a]("}, {"", "[a](<"}, {"", "[[a]] "}, {"", "[["}, {"", "[a](a.md)\n"}, {"", "[N]: a.md\n"}, {"", "[^N]: x\ny[^N]\n- z\n"}, {"", "x ^idN\n\n"},
		{"", "### N\n"}, {"", "`"}, {"", "\\``a"}, {"", "`= a "}, {"", "<a href="}, {"", "<div>"}, {"", "$$ a\n\n"}, {"", "%% a %%\n"}, {"", "```base\n[[a]]\n```\n"},
		{"#a", "/a"}, {"", "#tN "}, {"", "> "}, {"", "- "}, {"", "\n"}, {"---\n", "kN: '[[a]]'\n", "---\n"}, {"---\n", "k: [\n", "---\n"},
		{"---\na: &a " + strings.Repeat("X", 5000) + "\nb: [", "*a, ", "]\n---\n"}, {"---\na: ", "[", "\n---\n"}, {"---\naliases: ", "aN,", "\n---\n"},
	} {
		for _, size := range []int{160_000, 1_600_000} {
			text := shape[0] + repeated(shape[1], size) + shape[2]
			if shape[2] == "" {
				text = "## A\n" + text + "\n## B\n"
			}
			b.Run(fmt.Sprintf("%q/%d", shape[1], size), func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() { // a quick refusal counts too
					counts := overview{folders: tally{}, tags: tally{}, keys: tally{}}
					counts.add(&card{labels: labelsOf(text)})
					_, _, _ = links.rewrite("b.md", text)
					_, _ = findPart(text, "^"+shape[1])
					for _, operation := range []string{"append", "replace_section", "replace_text", "set_property"} {
						_, _ = (&draft{Text: safefile.Text{Body: text}}).apply(editArguments{Operation: operation, Target: "A", Content: "x" + text[5:size/2]})
					}
				}
			})
		}
	}
}

// Many folders have a note of one name, such as index.md, and each links to its own.
func BenchmarkNotesOfOneName(b *testing.B) {
	for _, count := range []int{10_000, 100_000} {
		names := strings.Fields(repeated("folder-N/index.md ", 21*count))
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			for b.Loop() {
				index := newFileIndex("/vault", names)
				for _, name := range names {
					if got := index.resolve(link{path: "index"}, name).name; got != name {
						b.Fatalf("the link in %s leads to %s", name, got)
					}
				}
			}
		})
	}
}
