package notes

import (
	"strings"
	"testing"
)

func TestASectionEditKeepsWhatIsNotTheSections(t *testing.T) {
	const board = "%% kanban:settings\n```\n{}\n```\n%%\n"
	for _, c := range []struct{ operation, text, content, want string }{
		{"replace_section", "x[^1] [c]\n## A\nold\n\n[^1]: one\n    more\n\n    again\n[C]: /c\n", "new", "x[^1] [c]\n## A\nnew\n\n[^1]: one\n    more\n\n    again\n[C]: /c\n"},
		{"replace_section", "## A\n[^1]: one\n\nold\n## B\nx[^1]\n", "new", "## A\nnew\n\n[^1]: one\n## B\nx[^1]\n"},
		{"replace_section", "## A\nold[^1][^2]\n\n[^1]: one\n[^2]: two\n", "new[^2]", "## A\nnew[^2]\n\n[^2]: two\n"},
		{"replace_section", "x[^1]\n## A\nold\n\n[^1]: one\n", "new\n\n[^1]: first", "x[^1]\n## A\nnew\n\n[^1]: first\n"},
		{"replace_section", "## A\r\nold\r\n\r\n---\r\n\r\n## B\r\n", "new", "## A\r\nnew\r\n\r\n---\r\n\r\n## B\r\n"},
		{"replace_section", "## A\nold\n\n---\n## B\n", "new\n\n***", "## A\nnew\n\n***\n## B\n"},
		{"replace_section", "## A\n\n- a\n\n\n" + board, "- b", "## A\n\n- b\n\n\n" + board},
		{"replace_section", "## A\n- a\n\n" + board, "- b\n\n" + board, "## A\n- b\n\n" + board},
		{"replace_section", "## A\nold\n\n%%\n## Draft\n\n```\n%%\n\n## B\n", "new", "## A\nnew\n\n%%\n## Draft\n\n```\n%%\n\n## B\n"},
		{"replace_section", "## A\rold\r\r%%\r## Draft\r%%\r## B\r", "new", "## A\rnew\n\r%%\r## Draft\r%%\r## B\r"},
		{"replace_section", "## A\nold %% why %%\n%% more %%\n## B\n", "new", "## A\nnew\n## B\n"},
		{"replace_section", "## A\n$$\na\n=\nb\n$$\nold\n## B\n", "new", "## A\nnew\n## B\n"},
		{"replace_section", "## A\nso $$\na\n-\nb\n$$\n## B\n$$x$$\n", "new", "## A\nnew\n## B\n$$x$$\n"},
		{"replace_section", "## A\n100%% and `%%`, $$ too\n\n## B\n$$ again\n", "new", "## A\nnew\n\n## B\n$$ again\n"},
		{"replace_section", "##\u00A0A\u00A0\n```\nx\n```\u00A0\n\u200B##\u00A0B\nb\n", "new", "##\u00A0A\u00A0\nnew\n\n\u200B##\u00A0B\nb\n"},
		{"replace_section", "## A\n````md\n## Shown\n```sh\n```\n````\n## B\n", "new", "## A\nnew\n## B\n"},
		{"replace_section", "## A\n```\nnever closed\n", "new", "## A\nnew\n"},
		{"replace_section", "## A\nold\n\n[c]:\n  /c\n\n## B\n[x][c]\n", "new", "## A\nnew\n\n[c]:\n  /c\n\n## B\n[x][c]\n"},
		{"replace_section", "## A\n<details>\n\n### Sub\n\n</details>\n<br> List<T> `<div>`\n## B\n`</div>` a --> b\n", "new", "## A\nnew\n## B\n`</div>` a --> b\n"},
		{"replace_section", "<div>\n\n## A\n<div/>\n## B\n</div>\n", "new", "<div>\n\n## A\nnew\n## B\n</div>\n"},
		{"replace_section", "x[^1]\n## A\n> old\n>\n> [^1]: one\n>\n>     more\n>\n> end\n## B\n", "new", "x[^1]\n## A\nnew\n\n> [^1]: one\n>\n>     more\n## B\n"},
		{"replace_section", "[c]\n## A\n- a\n  - b\n\n    [c]: /c\n- [d]: /d\n", "new", "[c]\n## A\nnew\n\n[c]: /c\n"},
		{"append", "## A\n> a[^1]\n>\n> [^1]: one\n", "\nb", "## A\n> a[^1]\n>\n> [^1]: one\n\nb\n"},
		{"append", "## A\ntext\n## B\n", "---\nmore", "## A\ntext\n\n---\nmore\n## B\n"},
		{"append", "## A\ntext", "---", "## A\ntext\n\n---\n"},
		{"append", "## A\n- 1\n\n---\n\n## B\n", "- 2", "## A\n- 1\n- 2\n\n---\n\n## B\n"},
		{"append", "## A\n- 1\n---\n## B\n", "text", "## A\n- 1\ntext\n\n---\n## B\n"},
		{"append", "## A\n- 1\n\n[^1]: x\n\n" + board, "- 2", "## A\n- 1\n- 2\n\n[^1]: x\n\n" + board},
		{"append", "## A\ntext\n\n[^1]: x\n", "[^2]: y", "## A\ntext\n\n[^1]: x\n[^2]: y\n"},
	} {
		if got, err := drafted(c.text).apply(editArguments{Operation: c.operation, Target: "A", Content: c.content}); got != c.want || err != nil {
			t.Errorf("%s with %q in %q:\n got %q, %v\nwant %q", c.operation, c.content, c.text, got, err, c.want)
		}
	}
	if got, _ := drafted("## A\n- 1\n\n"+board).appendLines("", "- 2"); got != "## A\n- 1\n- 2\n\n"+board {
		t.Errorf("a board became %q", got)
	}
}

func TestAnUnclearEndIsRefused(t *testing.T) {
	for _, text := range []string{
		"## A\n```sh\nmake\n## B\nkeep\n",
		"## A\n~~~\nmake\n\nB\n---\nkeep\n",
		"## A\n```sh\nmake\n## B\nkeep\n```sh\ntest\n```\n## C\n",
		"## A\n```\nmake\n## B\nkeep\n```\ntest\n```\n## C\n",
		"## A\n%%\n## B\nkeep\n",
		"## A\n%%\n## B\nkeep %% why %%\n",
		"## A\n100%%\n## B\nkeep 50%%\n",
		"## A\n$$\nx\n## B\nkeep\n$$\ny\n$$\n",
		"## A\n$$\nx\n\nB\n---\nkeep\n$$\ny\n$$\n",
		"## A\n```sh\nmake\n\nB\n===\nkeep\n```sh\ntest\n```\n",
		"## A\n<!-- x\n# B\nkeep <!-- y -->\n",
		"## A\n<details><summary>More</summary>\n\n## B\nkeep\n</details>\n",
		"x\n<DETAILS open>\n\n## A\nold\n</details>\n\nkeep\n",
		"## A\n<div\n  class=\"a\">\n<div>x</div>\n\n# B\n</div>\n",
		"## A\nold <!-- hidden\n## B\n-->\n",
		"## A\n<%*\n# B\n-%>\n",
	} {
		for _, operation := range []string{"replace_section", "append"} {
			_, err := drafted(text).apply(editArguments{Operation: operation, Target: "A", Content: "new"})
			if err == nil || !strings.Contains(err.Error(), "on line 2") {
				t.Errorf("%s in %q: %v", operation, text, err)
			}
		}
	}
	for _, operation := range []string{"replace_section", "append", "prepend"} {
		_, err := drafted("## A\nx\n## B\n").apply(editArguments{Operation: operation, Target: "A", Content: "```\ncode"})
		if err == nil || !strings.Contains(err.Error(), "never closes the ``` on its line 1") {
			t.Errorf("%s of an open fence: %v", operation, err)
		}
	}
}

func TestReplacedBlockIDsAreNamed(t *testing.T) {
	d := drafted("## A\none ^gone\r\n\ntwo ^stays\n\n```\nx ^code\n```\n")
	if _, err := d.replaceSection("A", "second ^stays"); err != nil || len(d.remarks) != 1 || !strings.HasSuffix(d.remarks[0], `: "^gone".`) {
		t.Errorf("remarks %q, %v", d.remarks, err)
	}
}

func TestADailyLog(t *testing.T) {
	f := start(t, files{"Queue.md": "---\naliases: [Jobs]\n---\n"})
	f.refuses("edit_note", editArguments{Title: "Jobs", Operation: "append", Content: "x", Create: true}, `to edit "Queue"`)
	entry := editArguments{Title: "Daily/2026-03-04", Operation: "append", Target: "Log", Content: "- one"}
	f.refuses("edit_note", entry, "not found")
	entry.Create = true
	if got := f.edit(entry); !strings.Contains(got.Message, "Created") {
		t.Errorf("the first entry gave %+v", got)
	}
	f.edit(editArguments{Title: entry.Title, Operation: "append", Target: "### Later", Content: "- two", Create: true})
	f.edit(editArguments{Title: entry.Title, Operation: "prepend", Target: "log", Content: "- zero", Create: true})
	f.expect(files{"Daily/2026-03-04.md": "## Log\n- zero\n- one\n\n### Later\n- two\n"})
	for _, title := range []string{"2026-03-04", "Daily/2026-03-04#Log"} {
		f.refuses("edit_note", editArguments{Title: title, Operation: "append", Content: "x", Create: true}, `to edit "Daily/2026-03-04"`)
	}
	f.edit(editArguments{Title: "Work/2026-03-04", Operation: "set_property", Target: "mood", Content: "calm", Create: true})
	f.expect(files{"Work/2026-03-04.md": "---\nmood: calm\n---\n"})
}
