package contextfile

import (
	"strings"
	"testing"
)

// shared syncs CLAUDE.md with one other file, and returns what that file is given.
func shared(t *testing.T, claude, name, own string) string {
	t.Helper()
	p := newProject(t, map[string]string{claudeName: claude, name: own, "docs/style.txt": ""})
	p.Files = []string{claudeName, name}
	if result := p.sync(nil); result.Skipped != nil {
		t.Fatalf("warnings: %q", result.Warnings)
	}
	_, text, _ := strings.Cut(p.read(name), "## From `CLAUDE.md`\n\n")
	return strings.TrimSuffix(text, "\n\n"+endMarker+"\n")
}

func TestWhatIsShared(t *testing.T) {
	const rule = "- Use tabs"
	for name, c := range map[string]struct{ claude, gemini, want string }{
		"another heading":        {"## Never\n\n- Reset it\n", "## Fine\n\n- Reset it\n", "### Never\n\n- Reset it"},
		"another outer heading":  {"## Live\n### Data\n- Reset it\n", "## Local\n### Data\n- Reset it\n", "### Live\n\n#### Data\n\n- Reset it"},
		"another top heading":    {"# Never\n- Reset it\n", "# Fine\n- Reset it\n", "### Never\n\n- Reset it"},
		"another sign":           {"## ❌ Style\n- Tabs\n", "## ✅ Style\n- Tabs\n", "### ❌ Style\n\n- Tabs"},
		"another lead-in":        {"Never:\n- Reset it\n", "Always:\n- Reset it\n", "Never:\n\n- Reset it"},
		"the same heading":       {"## Style:\n- Use *tabs*\n- Lint\n", "### style\n* Use _tabs_\n", "### Style:\n\n- Lint"},
		"another title":          {"# CLAUDE.md\nHello.\n## Style\n- Tabs\n", "# Gemini guide\nHello.\n## Style\n- Tabs\n", ""},
		"another project title":  {"# Tally\n## Style\n- Tabs\n", "# Stock counter\n## Style\n- Tabs\n", ""},
		"steps":                  {"1. Test\n2. Tag\n", "1. Test\n", "1. Test\n2. Tag"},
		"steps in another order": {"1. Test\n2. Tag\n", "1. Tag\n2. Test\n", "1. Test\n2. Tag"},
		"steps around code":      {"1. Run\n\n```\nmake\n```\n\n2. Tag\n", "1. Run\n\n```\nmake\n```\n", "1. Run\n\n```\nmake\n```\n\n2. Tag"},
		"the same steps":         {"1. Test\n2. Tag\n", "1) Test\n1) Tag\n", ""},
		"two lists":              {"Never:\n- Push\n\nOur habits.\n\n- Lint\n", "Our habits.\n", "Never:\n\n- Push\n\nOur habits.\n\n- Lint"},
		"tags":                   {"<if a>\n\n- One\n- Two\n\n</if>\n", "<if b>\n\n- One\n\n</if>\n", "<if a>\n\n- One\n- Two\n\n</if>"},
		"headings in tags":       {"<rules>\n\n## A\n\nOne.\n\n</rules>\n\nTwo.\n", "", "<rules>\n\n### A\n\nOne.\n\n</rules>\n\nTwo."},
		"the same tags":          {"<a>\n\nOne.\n\n</a>\n", "<a>\n\nOne.\n\n</a>\n", ""},
		"a secret at a tag":      {"<a>\n\nOne.\n\n" + token + "\n</a>\n\n" + rule, "", rule},
		"local text in tags":     {"<a>\n\n<!-- carryover:local -->\nhush\n<!-- /carryover:local -->\n\nOne.\n\n</a>\n", "", "<a>\n\nOne.\n\n</a>"},

		"a tool's tags":         {rule + "\n<claude-mem-context>\n# Lately\n\nhush\n</claude-mem-context>\nBe kind.\n", "", rule + "\n\nBe kind."},
		"tags that say so":      {"<notes>\nThis section is auto-generated.\n\nhush\n</notes>\n\n" + rule, "", rule},
		"begin and end":         {"<!-- BEGIN:web-rules -->\n# Web\nhush\n<!-- END:web-rules -->\n" + rule, "", rule},
		"start with a version":  {"<!-- TRACKER INTEGRATION START v:1 hash:ab12 -->\nhush\n<!-- TRACKER INTEGRATION END -->\n" + rule, "", rule},
		"a closing comment":     {"<!-- index -->\n<!-- do not edit -->\nhush\n<!-- /index -->\n" + rule, "", rule},
		"a start with no end":   {"<!-- start here -->\n" + rule + "\n<!-- end of another thing -->\n", "", rule},
		"a formatter's markers": {"<!-- prettier-ignore-start -->\n" + rule + "\n<!-- prettier-ignore-end -->\n", "", rule},
		"manual additions":      {"<!-- MANUAL ADDITIONS START -->\n" + rule + "\n<!-- MANUAL ADDITIONS END -->\n", "", rule},

		"comments":          {"## Style <!-- a -->\n- Use <!-- b --> tabs<!-- c -->\n  <!-- d\n  e -->\n- <!-- f -->\n", "", "### Style\n\n" + rule},
		"a long comment":    {"Be kind. <!-- a\n\n- b\n\nc --> Really.\n\n[//]: # (d)\n", "", "Be kind.\n\nReally."},
		"a comment in code": {"Write `<!-- a -->`.\n\n```\n<!-- b -->\n```\n", "", "Write `<!-- a -->`.\n\n```\n<!-- b -->\n```"},
		"only an aside":     {rule + " <!-- a -->\n", rule + "\n", ""},
	} {
		t.Run(name, func(t *testing.T) {
			if got := shared(t, c.claude, geminiName, c.gemini); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestNearlyRightLocalMarkersHold(t *testing.T) {
	for _, markers := range [][2]string{
		{"<!-- carryover-local -->", "<!-- /carryover-local -->"},
		{"<!--\u00a0carryover:local\u00a0-->", "<!--\u00a0/carryover:local\u00a0-->"},
		{"<!– carryover:local –>", "<!— /carryover:local —>"},
		{"<!--- Carry-over local --->", "<!-- end carryover local -->"},
		{"<!-- carryover：local\u200b -->", "<!-- carryover:/local -->"},
		{"<!-- carryover:local:start -->", "<!-- carryover:local:end -->"},
		{"<!-- caryover_loacl -->", "<!-- carryover:endlocal -->"},
		{"<carryover:local>", "</carryover:local>"},
		{"[//]: # (carryover:local)", "[//]: # (/carryover:local)"},
		{"<!-- local -->", "<!-- /local -->"},
	} {
		if got := shared(t, markers[0]+"\n\n- hush\n\n"+markers[1]+"\n\nBe kind.\n", geminiName, ""); got != "Be kind." {
			t.Errorf("%q: got %q", markers, got)
		}
	}
}

func TestLinksLeadToTheSameFiles(t *testing.T) {
	const text = "### [Docs](§docs/)\n\n- See [a](§docs/a.md#top \"A\"), ![b](<§b c.png>), <img src=\"§d.png\"> and @§docs/style.txt\n" +
		"- Not [e](https://e.test/a), [f](#f), [g](/g.md), `[h](h.md)` or @types/node\n\n[i]: §docs/i.md"
	if got := shared(t, strings.ReplaceAll(text, "§", ""), cursorName, ""); got != strings.ReplaceAll(text, "§", "../") {
		t.Errorf("got %q", got)
	}
	p := newProject(t, map[string]string{claudeName: "[a](a.md)\n", cursorName: "[a](../a.md)\n\n[b](../docs/b.md) [c](rules/c.md)\n"})
	p.sync(nil)
	p.expect("[a](", 1, all...)
	p.expect("[b](docs/b.md) [c](.cursor/rules/c.md)", 1, all[:3]...)
}

func TestFormattersChangesAreNotTyping(t *testing.T) {
	for _, c := range [][2]string{
		{"Use *tabs* and __spaces__.", "Use _tabs_ and **spaces**."},
		{"Match a * or a_b_ here.", `Match a \* or a*b* here.`},
		{"- [X] See https://a.test/b", "- [x] See <https://a.test/b>"},
		{"a | b\n-|:-\n1 | 2", "| a   | b   |\n| --- | :-- |\n| 1   | 2   |"},
		{"> One\n> two", "> One two"},
		{"~~~js\nf({a:'b'}, x => 0XA)\n~~~", "```js\nf({ a: \"b\" }, (x) => 0xa);\n```"},
		{"- Send\n\n  ```json\n  {\"a\":1}\n  ```", "- Send\n\n  ```json\n  { \"a\": 1 }\n  ```"},
		{"使用Go语言", "使用 Go 语言"},
	} {
		p := newProject(t, map[string]string{claudeName: c[0] + "\n"})
		p.sync(session)
		p.replace(geminiName, c[0], c[1])
		if result := p.sync(nil); result.Updated != nil || result.Warnings != nil {
			t.Errorf("%q: %+v", c[1], result)
		}
		p.write(claudeName, "")
		if p.sync(nil); p.own(geminiName) != "" {
			t.Errorf("%q became own text", c[1])
		}
	}
}

func TestSmallEditsAreStillTyping(t *testing.T) {
	for _, c := range [][2]string{{"Keep n < 3.", "Keep n > 3."}, {"```sh\nrm $x\n```", "```sh\nrm \"$x\"\n```"}, {"Run make", "Run Make"}} {
		p := newProject(t, map[string]string{claudeName: c[0] + "\n"})
		p.sync(nil)
		p.replace(agentsName, c[0], c[1])
		if p.sync(nil); !strings.Contains(p.own(agentsName), c[1]) {
			t.Errorf("%q was lost", c[1])
		}
	}
}

func TestNestingFollowsItsOrigin(t *testing.T) {
	p := newProject(t, map[string]string{claudeName: "- a\n  - b\n  - c\n"})
	p.sync(nil)
	p.replace(claudeName, "  - c", "    - c")
	p.sync(nil)
	p.expect("    - c", 1, all...)
}

func TestAChangeOfFormLastsUntilTheOriginChanges(t *testing.T) {
	for _, c := range [][2]string{
		{"Match `\\d` in *names*.", "Match `d` in _names_."},
		{"```sh\nrm '$x'\n```", "```sh\nrm \"$x\"\n```"},
		{"```py\nif a:\n    b()\nc()\n```", "```py\nif a:\n    b()\n    c()\n```"},
		{"- a\n  - b\n  - c", "- a\n  - b\n    - c"},
		{"- a\n  - b\n    - c", "- a\n  - b\n  - c"},
	} {
		p := newProject(t, map[string]string{claudeName: c[0] + "\n"})
		p.sync(session)
		p.replace(geminiName, c[0], c[1])
		for day := range 2 {
			p.sync(&Work{Date: session.Date.AddDate(0, 0, day+1), Recent: []string{"Wrote the importer"}})
			p.expect(c[1]+"\n", 1, geminiName)
			p.expect(c[0]+"\n", 1, claudeName, agentsName)
			p.expect("Wrote the importer", 1, geminiName)
		}
		p.write(claudeName, "")
		p.sync(nil)
		p.expect(c[1], 0, geminiName)
	}
}

func TestFormFollowsItsOrigin(t *testing.T) {
	for _, c := range [][2]string{{"Use *tabs*", "Use _tabs_"}, {"- a\n  - b\n    - c", "- a\n  - b\n  - c"}} {
		p := newProject(t, map[string]string{claudeName: c[0] + "\n"})
		p.sync(nil)
		p.replace(claudeName, c[0], c[1])
		p.sync(nil)
		p.expect(c[1], 1, all...)
	}
}
