package markdown

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	gtext "github.com/yuin/goldmark/text"
	"pgregory.net/rapid"
)

func TestSplitFrontMatter(t *testing.T) {
	for _, c := range []struct{ front, body, yaml string }{
		{"---\na: 1\n---\n", "text", "a: 1\n"},
		{"---\r\na: 1\r\n--- \r\n", "\r\ntext", "a: 1\r\n"},
		{"\uFEFF---\n: [not yaml\n...\n", "", ": [not yaml\n"},
		{"---\n---", "", ""},
		{"---\na: |\n  ---\n---\n", "---\n", "a: |\n  ---\n"},
		{"", "---\nnever closed\n", ""},
		{"", "\n---\na: 1\n---\n", ""},
		{"", " ---\na: 1\n---\n", ""},
		{"", "----\na\n---\n", ""},
	} {
		text := c.front + c.body
		if front, body := SplitFrontMatter(text); front != c.front || body != c.body || YAML(text) != c.yaml {
			t.Errorf("%q: front %q, body %q, YAML %q", text, front, body, YAML(text))
		}
	}
}

func TestLineKinds(t *testing.T) {
	for text, want := range map[string][]Kind{
		"---\n# a\n---\n# b\n\ntext":           {FrontMatter, FrontMatter, FrontMatter, Heading, Blank, Prose},
		"````\n```\n# a\n````\n#tag":           {Fence, Code, Code, Fence, Prose},
		"~~~\r\n```\r\n\r\n~~~\r\n":            {Fence, Code, Code, Fence},
		"- a\n\t- ```\n\t  # a\n\t  ```\n# b":  {Prose, Fence, Code, Fence, Heading},
		"> ```\n> # a\n# b":                    {Fence, Code, Heading},
		"```not a fence```\n# a":               {Prose, Heading},
		"    ```\n# a":                         {Code, Heading},
		"<!--\n# a\n-->\n# b":                  {Comment, Comment, Comment, Heading},
		"a\n---\n- b\n---\n":                   {Prose, Underline, Prose, Rule},
		"\uFEFF# a\rtext\r":                    {Heading, Prose},
		"1. a\n\n    still the item\n\n# next": {Prose, Blank, Prose, Blank, Heading},
	} {
		var kinds []Kind
		for line := range Lines(text) {
			kinds = append(kinds, line.Kind)
		}
		if !slices.Equal(kinds, want) {
			t.Errorf("%q: kinds %v, want %v", text, kinds, want)
		}
	}
}

func TestSections(t *testing.T) {
	text := "intro\n# C#\na\n## Two ##\r\n```\n# no\n```\n> # no\n\nLast\none\n===\nz"
	last := strings.Index(text, "Last")
	want := []Section{
		{Level: 1, Title: "C#", Line: 2, Start: 6, BodyStart: 11, End: last},
		{Level: 2, Title: "Two", Line: 4, Start: 13, BodyStart: 24, End: last},
		{Level: 1, Title: "Last one", Line: 10, Start: last, BodyStart: len(text) - 1, End: len(text)},
	}
	if got := Sections(text); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
}

func TestParagraphsHideCodeAndEscapes(t *testing.T) {
	var got []string
	for paragraph := range Paragraphs("- a `b` \\[ ``c`\nd`` ` e\n\n```\nf\n```\n# g") {
		got = append(got, strings.ReplaceAll(paragraph.Text, string(Hidden), "."))
	}
	if want := []string{"a ... \\. ........ ` e", "# g"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestCheckNesting(t *testing.T) {
	around := func(left, right string) func(int) string {
		return func(n int) string { return strings.Repeat(left, n) + "x" + strings.Repeat(right, n) }
	}
	for name, nest := range map[string]func(int) string{
		"quotes": around(">", ""), "items": around("- ", ""), "numbers": around("1. ", ""),
		"brackets": around("[", "]"), "images": around("![", "](u)"), "strong": around("**", "**"), "emphasis": around("*a ", " a*"),
		"indented items": func(n int) (text string) {
			for i := range min(n, 200) {
				text += strings.Repeat("  ", i) + "- x\n"
			}
			return text
		},
	} {
		if err := CheckNesting(nest(MaxNesting)); err != nil {
			t.Errorf("%s at the limit: %v", name, err)
		}
		for _, depth := range []int{MaxNesting + 1, 100_000} {
			if err := CheckNesting(nest(depth)); !errors.Is(err, ErrTooDeep) {
				t.Errorf("%s %d deep: %v", name, depth, err)
			}
		}
		if err := CheckNesting("```\n" + nest(200) + "\n```"); err != nil {
			t.Errorf("%s in a fence: %v", name, err)
		}
	}
	for _, flat := range []string{"\x1b[0m ", "[a](b) ", "*a* ", "snake_case ", "*.go ", "- ", "*", "- a\n"} {
		if err := CheckNesting(strings.Repeat(flat, 500)); err != nil {
			t.Errorf("%q repeated: %v", flat, err)
		}
	}
}

func TestHeadingsAgreeWithGoldmark(t *testing.T) {
	prefix := rapid.SampledFrom([]string{"", "", "", " ", "  ", "    ", "> ", "- ", "1. ", "> - "})
	content := rapid.SampledFrom([]string{"text", "# a", "### b", "#tag", "```", "````", "~~~", "---", "===", "<!-- c", "c -->"})
	line := rapid.OneOf(rapid.Just(""), rapid.Custom(func(t *rapid.T) string { return prefix.Draw(t, "prefix") + content.Draw(t, "content") }))
	document := rapid.SliceOfN(line, 1, 12)
	for seed := range 2000 {
		text := "\n" + strings.Join(document.Example(seed), "\n") + "\n"
		var got, want []int
		for _, section := range Sections(text) {
			got = append(got, section.Level)
		}
		root := goldmark.DefaultParser().Parse(gtext.NewReader([]byte(text)))
		for node := root.FirstChild(); node != nil; node = node.NextSibling() {
			if heading, ok := node.(*ast.Heading); ok {
				want = append(want, heading.Level)
			}
		}
		if !slices.Equal(got, want) {
			t.Fatalf("%q: levels %v, want %v", text, got, want)
		}
	}
}

func FuzzStructure(f *testing.F) {
	f.Add("---\na: 1\n---\r\n# a\n- ```\n  b\n> *c* `d` [e]\n===\n<!--")
	f.Fuzz(func(t *testing.T, text string) {
		if front, body := SplitFrontMatter(text); front+body != text || !strings.Contains(front, YAML(text)) {
			t.Fatalf("front %q, body %q", front, body)
		}
		end := 0
		for line := range Lines(text) {
			if line.Start != end || strings.TrimRight(text[line.Start:line.End], "\r\n") != line.Text || !strings.HasSuffix(line.Text, line.Content) {
				t.Fatalf("line %+v after offset %d", line, end)
			}
			end = line.End
		}
		if end != len(text) {
			t.Fatalf("the lines end at %d of %d", end, len(text))
		}
		for _, s := range Sections(text) {
			if s.Start >= s.BodyStart || s.BodyStart > s.End || s.End > len(text) {
				t.Fatalf("section %+v", s)
			}
		}
		for p := range Paragraphs(text) {
			for i := range len(p.Text) {
				if p.Text[i] != Hidden && p.Text[i] != text[p.Start+i] {
					t.Fatalf("paragraph %+v differs at %d", p, i)
				}
			}
		}
		if err := CheckNesting(text); err != nil && len(text) <= MaxNesting {
			t.Fatal(err)
		}
	})
}
