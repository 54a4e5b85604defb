package blocks

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
	"pgregory.net/rapid"
)

// The parsers that take linear time must read what goldmark's own do.
func TestBoundedParsersAgreeWithGoldmark(t *testing.T) {
	pieces := []string{
		"[", "]", "![", "](", ")", "(", "a", "b", " ", "\n", "\n\n", "*", "**", "_", "~~", "`", "``", `\`, `"t"`, "[r]", "[a](https://example.com)",
		"[b](<c d>)", "\n[r]: https://example.com\n", "> ", "- ", "\t", "|", "\n-|-\n",
	}
	texts, original := rapid.SliceOfN(rapid.SampledFrom(pieces), 8, 30), goldmark.New(goldmark.WithExtensions(extension.GFM)).Parser()
	for seed := range 300 {
		source := "a\n\n" + strings.Join(texts.Example(seed), "")
		c := converter{source: []byte(source), referenced: map[string]bool{}}
		root := original.Parse(text.NewReader(c.source))
		c.surveyLinks(root, 0)
		got, _ := Plain.Convert(source)
		if want := outline(c.children(root)); outline(got) != want {
			t.Errorf("%q:\n got %q\nwant %q", source, outline(got), want)
		}
	}
}

func TestFormattingCountsAfterMarksThatNeverClose(t *testing.T) {
	for _, open := range []string{"[a](", "![a](", "[a](<", `[a](b "`, "*a_ ", "a* ", "~"} {
		before := "x" + strings.Repeat(open, 500)
		got := outline(mustConvert(t, before+"\n\n"+before+"\n[b](https://example.com/(c)) **d** `e`"))
		if !strings.HasSuffix(got, "\n«https://example.com/(c) b» «B d» «C e»") || strings.Count(got, "a") < 2*strings.Count(before, "a") {
			t.Errorf("after %q: …%s", open, got[len(got)-100:])
		}
	}
}

func TestALongParagraphKeepsItsFormatting(t *testing.T) {
	var uses, definitions strings.Builder
	for i := range 350 {
		fmt.Fprintf(&uses, "[*a*][%d] ***b** c* **d *e*** `f`\n", i)
		fmt.Fprintf(&definitions, "[%d]:\n  https://example.com/%[1]d\n", i)
	}
	got := outline(mustConvert(t, uses.String()+"\n"+definitions.String()+"and\n"+strings.Repeat("[g]: h\n", 150)))
	for part, want := range map[string]int{"«Ihttps://example.com/": 350, "«BI b»": 350, "«BI e»": 350, "«C f»": 350, "\n[g]: h": 150, "*": 0} {
		if count := strings.Count(got, part); count != want {
			t.Errorf("%q stands %d times, not %d", part, count, want)
		}
	}
}

func TestASmallTextCannotBecomeAHugeOne(t *testing.T) {
	if _, err := Convert(strings.Repeat("[a] ", 1000) + "\n\n[a]: " + strings.Repeat("b", 20_000)); !errors.Is(err, ErrTooManyLinks) {
		t.Errorf("got %v", err)
	}
	sparse := strings.Repeat("a|", 50) + "\n" + strings.Repeat("-|", 50) + strings.Repeat("\nb", 50)
	if got := outline(mustConvert(t, sparse)); got != "paragraph:"+sparse {
		t.Errorf("got %.200q", got)
	}
}

// BenchmarkOddShapes shows growth: each shape's speed should be alike at both sizes.
func BenchmarkOddShapes(b *testing.B) {
	for _, shape := range [][2]string{
		{"", "[a]("}, {"", "![a]("}, {"", "[a](<"}, {"", `[a](b "`}, {"", "[a](b ("}, {"", "[a](\n"}, {"", "[a]\n"}, {"", "[a]["}, {"", "[a "}, {"", "a] "},
		{"", "[*a*](b) "}, {"*a ", "![[]()"}, {"", "[ (]("}, {"", "<"}, {"a", "<a "}, {"a", `<a b="`}, {"a", "<!--"}, {"a", "<?"}, {"a", "<![CDATA["}, {"", "<a:b"},
		{"", "\\``a"}, {"a", "~"}, {"a", "*"}, {"", "*a_ "}, {"", "_a [*b](c) d* "}, {"語**語", "語* "}, {"", "**a "}, {"", "~~a "}, {"", "&#"}, {"", "&a"},
		{"", "(www."}, {"", "_http://a"}, {"", "a_@"}, {"http://a.b/", ")"}, {"", "[a]: b\n"}, {"", "[a\n]: b\n"}, {"a|b\n-|-\n", "`\\|`|c\n"}, {"", "a|b\n-|-\n"},
		{"", "|a"}, {"", strings.Repeat("> ", 60) + "a\n"}, {"", strings.Repeat("- ", 60) + "a\n"}, {strings.Repeat("- ", 60) + "a", "\n"}, {"> a\n", "b\n"}, {"a", " "},
	} {
		for _, size := range []int{160_000, 1_600_000} {
			// Letters follow each repeat, or else the larger text would be past the limit on marks.
			unit := shape[1]
			if len(unit) > 1 && size/len(unit) > maxMarks/4 {
				unit = strings.Replace(unit, "a", strings.Repeat("a", 24), 1)
			}
			source := shape[0] + strings.Repeat(unit, size/len(unit))
			b.Run(fmt.Sprintf("%.12q/%d", shape[0]+shape[1], size), func(b *testing.B) {
				b.SetBytes(int64(len(source)))
				for b.Loop() {
					document, _ := Convert(source) // a quick refusal counts too
					Plan(document, 0)
				}
			})
		}
	}
}
