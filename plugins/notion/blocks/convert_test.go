package blocks

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/carryover/carryover/plugins/internal/markdown"
)

// outline writes blocks compactly: type[detail]:text{children}, with styles as marks around the words.
func outline(document []Block) string {
	var all []string
	for _, block := range document {
		line := strings.TrimSuffix(block.Type, "_list_item")
		if detail := block.Language + block.External.URL + map[bool]string{true: "x"}[block.Checked]; detail != "" {
			line += "[" + detail + "]"
		}
		line += ":" + styled(block.Text)
		for _, cell := range block.Cells {
			line += styled(cell) + "¦"
		}
		if len(block.Caption) > 0 {
			line += "¶" + styled(block.Caption)
		}
		if len(block.Children) > 0 {
			line += "{" + outline(block.Children) + "}"
		}
		all = append(all, line)
	}
	return strings.Join(all, "; ")
}

func styled(text RichText) (all string) {
	for _, item := range text {
		marks := ""
		for i, on := range []bool{item.Style.Bold, item.Style.Italic, item.Style.Strikethrough, item.Style.Code} {
			if on {
				marks += "BISC"[i : i+1]
			}
		}
		if marks += item.Text.Link.URL; marks != "" {
			all += "«" + marks + " " + item.Text.Words + "»"
		} else {
			all += item.Text.Words
		}
	}
	return all
}

func mustConvert(t *testing.T, text string) []Block {
	t.Helper()
	document, err := Convert(text)
	if err != nil {
		t.Fatal(err)
	}
	return document
}

var conversions = []struct{ name, markdown, want string }{
	{"headings", "# a\n## b\n### c\n#### d\n###### e\nf\n---", "heading_1:a; heading_2:b; heading_3:c; heading_4:d; heading_4:e; heading_2:f"},
	{"styles", "a **b *c*** ~~d~~ `e*\\_`", "paragraph:a «B b »«BI c» «S d» «C e*\\_»"},
	{"line breaks", "a\nb  \nc<br>d `e\nf`", "paragraph:a\nb\nc\nd «C e f»"},
	{"escapes and entities", `\*a\* &amp;lt; \&amp; &#35; C:\dir "q"`, `paragraph:*a* &lt; &amp; # C:\dir "q"`},
	{"links", `[a **b**](https://example.com/é "t")`, "paragraph:«https://example.com/%C3%A9 a »«Bhttps://example.com/%C3%A9 b» (t)"},
	{"bare links", "www.example.com <https://example.com> a@example.com", "paragraph:«http://www.example.com www.example.com» «https://example.com https://example.com» a@example.com"},
	{"link to a word", "[docs](url) [top](#top) [none]() [](x.md) [m](mailto:a@example.com)", "paragraph:docs (url) top (#top) none x.md m (mailto:a@example.com)"},
	{"relative link in a bullet", "- [setup](./setup.md)", "bulleted:setup (./setup.md)"},
	{"link without words", "[](https://example.com)", "paragraph:«https://example.com https://example.com»"},
	{"references", "[a][R] [b]\n\n[r]: https://example.com\n[b]: b.md\n[r]: again\n[unused]: u.md 'T'", "paragraph:«https://example.com a» b (b.md); paragraph:[r]: again; paragraph:[unused]: u.md T"},
	{"footnotes", "a[^1]\n\n[^1]: The note.", "paragraph:a[^1]; paragraph:[^1]: The note."},
	{"image", "a ![alt](https://example.com/i.PNG?s=1) b", "paragraph:a; image[https://example.com/i.PNG?s=1]:¶alt; paragraph:b"},
	{"images that Notion cannot fetch", "![a](./i.png) ![b](https://example.com/i)", "paragraph:a (./i.png) «https://example.com/i b»"},
	{"badge", "[![ci](https://example.com/b.svg)](https://example.com/ci)", "paragraph:«https://example.com/ci ci (https://example.com/b.svg)»"},
	{"nested lists", "- a\n  1. b\n     - c\n\n       more\n-", "bulleted:a{numbered:b{bulleted:c{paragraph:more}}}; bulleted:"},
	{"list from 4", "4. a\n   - b\n5. c", "paragraph:4. a{bulleted:b}; paragraph:5. c"},
	{"tasks", "- [ ] a\n- [x] b\n  - [ ]\n- c", "to_do:a; to_do[x]:b{to_do:}; bulleted:c"},
	{"quotes", "> a\n>\n> b\n\n> - one", "quote:a{paragraph:b}; quote:{bulleted:one}"},
	{"languages", "```ts\na\n```\n```Python \nb\n```\n~~~yml\n~~~\n```\nc\n\n```", "code[typescript]:a; code[python]:b; code[yaml]:; code[plain text]:c\n"},
	{"fence details", "```go title=a.go\na\n```\n```zig\nb\n```", "code[go]:a¶go title=a.go; code[plain text]:b¶zig"},
	{"indented code", "    a\n    \tb", "code[plain text]:a\n\tb"},
	{"rule", "a\n\n***", "paragraph:a; divider:"},
	{"HTML", "List<T> x\n\n<!-- a\nb -->", "paragraph:List<T> x; code[html]:<!-- a\nb -->"},
	{"table", "a | b\n--|--\n`c\\|d` | **e**\nf", "table:{table_row:a¦b¦; table_row:«C c|d»¦«B e»¦; table_row:f¦¦}"},
	{"row wider than its header", "| a |\n|---|\n| b | c | d |", "table:{table_row:a¦; table_row:b | c | d¦}"},
	{"front matter", "---\ndate: 2026-01-02\n---\n# a", "code[yaml]:date: 2026-01-02; heading_1:a"},
	{"prose between rules", "---\n\n# a\n\n---", "divider:; heading_1:a; divider:"},
	{"as Windows saves it", "\uFEFF# a\r\n\r\nb\r\nc\r\n```\r\nd\r\n```\r\n", "heading_1:a; paragraph:b\nc; code[plain text]:d"},
	{"nothing", " \n\n", ""},
}

func TestConvert(t *testing.T) {
	for _, c := range conversions {
		if got := outline(mustConvert(t, c.markdown)); got != c.want {
			t.Errorf("%s:\n got %q\nwant %q", c.name, got, c.want)
		}
	}
}

func TestWireForm(t *testing.T) {
	encoded, _ := json.Marshal(mustConvert(t, "***\n#\n\n|a||\n|-|-|"))
	want := `[{"divider":{},"type":"divider"},{"heading_1":{"rich_text":[]},"type":"heading_1"},{"table":{"table_width":2,"has_column_header":true,` +
		`"children":[{"table_row":{"cells":[[{"type":"text","text":{"content":"a"}}],[]]},"type":"table_row"}]},"type":"table"}]`
	if string(encoded) != want {
		t.Errorf("\n got %s\nwant %s", encoded, want)
	}
}

func TestEmojiAtTheCutStaysWhole(t *testing.T) {
	letters := strings.Repeat("a", 1999)
	text := mustConvert(t, letters+"😀b")[0].Text
	if len(text) != 2 || text[0].Text.Words != letters || text[1].Text.Words != "😀b" {
		t.Errorf("got %d items, the last %q", len(text), text[len(text)-1].Text.Words)
	}
}

func TestTooManyRunsContinueInTheNextBlock(t *testing.T) {
	item := mustConvert(t, "- "+strings.Repeat("**b** ", 60))[0]
	if len(item.Text) != 100 || len(item.Children) != 1 || len(item.Children[0].Text) != 19 {
		t.Errorf("got %s", outline([]Block{item}))
	}
}

func TestTableTooWideStaysAsText(t *testing.T) {
	document := mustConvert(t, strings.Repeat("|h", 101)+"\n"+strings.Repeat("|-", 101)+"\n"+strings.Repeat("|c", 101))
	if len(document) != 2 || document[1].Type != Paragraph || strings.Count(document[1].Plain(), "c") != 101 {
		t.Errorf("got %s", outline(document))
	}
}

func TestAliasesNameRealLanguages(t *testing.T) {
	for alias, language := range aliases {
		if got, exact := languageOf(language); got != language || !exact {
			t.Errorf("%q stands for the unknown %q", alias, language)
		}
	}
}

func TestNestingLimit(t *testing.T) {
	if _, err := Convert(strings.Repeat("> ", 10_000) + "a"); !errors.Is(err, markdown.ErrTooDeep) {
		t.Errorf("got %v", err)
	}
}

func TestLimitOnMarks(t *testing.T) {
	code := "```\n" + strings.Repeat("\n", maxMarks-len("```\n"))
	mustConvert(t, code)
	if _, err := Convert(code + "*"); !errors.Is(err, ErrTooManyMarks) {
		t.Errorf("got %v", err)
	}
}

func TestPlanUsesFewRequests(t *testing.T) {
	for _, c := range []struct{ markdown, want string }{
		{strings.Repeat("a\n\n", 1000), "0+0:100 0+100:100 0+200:100 0+300:100 0+400:100 0+500:100 0+600:100 0+700:100 0+800:100 0+900:100"},
		{"- a\n  - b\n    - c", "0+0:1"},
		{"- a\n  - b\n    - c\n      - d\n- e", "0+0:2 1+0:1"},
		{"h\n:-\n" + strings.Repeat("r\n", 249), "0+0:1 1+100:100 1+200:50"},
	} {
		var steps []string
		for _, step := range Plan(mustConvert(t, c.markdown), 0) {
			steps = append(steps, fmt.Sprintf("%d+%d:%d", step.Parent, step.Offset, len(step.Blocks)))
		}
		if got := strings.Join(steps, " "); got != c.want {
			t.Errorf("%.20q: got %s, want %s", c.markdown, got, c.want)
		}
	}
}
