package notes

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/carryover/carryover/sdk"
	"github.com/carryover/carryover/sdk/sdktest"
)

func numberedLines(count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, "line %d\n", i)
	}
	return text.String()
}

func TestAPartIsNotWrittenBackAsTheWhole(t *testing.T) {
	f := start(t, nil)
	other := f
	other.Plugin = sdktest.Start(t, sdktest.Options{Workspace: f.Workspace, UserHome: f.UserHome})
	for _, text := range []string{numberedLines(4000), numberedLines(1600), strings.Repeat("same\r\n", 9000), strings.ReplaceAll(numberedLines(4000), "\n", " ")} {
		f.put(files{"a.md": text})
		page := f.read("a")
		for _, revision := range []string{page.Revision, ""} {
			f.refuses("update_note", updateArguments{Title: "a", Content: "edited " + page.Content, Revision: revision}, "only a part", "edit_note")
			other.refuses("update_note", updateArguments{Title: "a", Content: "edited " + page.Content, Revision: revision}, "only a part")
		}
		f.refuses("update_note", updateArguments{Title: "a", Content: strings.ToUpper(page.Content), Revision: page.Revision}, "only a part")
		f.expect(files{"a.md": text})

		other.update("a", "edited "+text)
		f.put(files{"a.md": text})
		for offset := page.NextOffset; offset > 0; {
			offset = bounded[readResult](f, "read_note", readArguments{Title: "a", Offset: offset}).NextOffset
		}
		bounded[updateResult](f, "update_note", updateArguments{Title: "a", Content: page.Content, Revision: page.Revision})
		f.expect(files{"a.md": page.Content})
	}
	f.put(files{"b.md": "# A\nthe first section's text\n# B\nthe second one's words\n"})
	f.refuses("update_note", updateArguments{Title: "b", Content: f.read("b#A").Content + "more\n"}, "only a part")
	f.put(files{"c.md": "## A\nfirst\n## B\nsecond\n"})
	f.read("c#A")
	f.refuses("update_note", updateArguments{Title: "c", Content: "## A\nrewritten\n"}, "only a part")
	f.update("b", "something quite new")
	if got := f.update("b", ""); !strings.Contains(got.Message, got.Previous) || f.text(got.Previous) != "something quite new" {
		t.Errorf("emptying gave %+v", got)
	}
}

func TestTheTrashDropsOnlyWhatIsOldOrPastItsSize(t *testing.T) {
	f := start(t, files{"old.md": "x", "big.md": "x"})
	for i := range 20 {
		f.put(files{fmt.Sprintf(".trash/old~/%04d-%s.md", i, time.Now().Add(-25*time.Hour).UTC().Format(versionTime)): ""})
		big := fmt.Sprintf(".trash/big~/%04d-%s.md", i, time.Now().Add(-23*time.Hour).UTC().Format(versionTime))
		f.put(files{big: ""})
		f.must(os.Truncate(f.path(big), keptBytes/16))
	}
	for title, want := range map[string]int{"old": keptVersions, "big": 16} {
		last := f.update(title, "y").Previous
		if kept, _ := filepath.Glob(filepath.Join(filepath.Dir(last), "*")); len(kept) != want || kept[want-1] != last {
			t.Errorf("the trash holds %v", kept)
		}
	}
}

func TestTheWholeTrashHasASize(t *testing.T) {
	f := start(t, files{"a.md": "x", ".trash/Obsidian's.md": "", ".trash/tiny~/0001-20200101T000000Z.md": "small"})
	const size, fitting = (trashBytes - sweptRoom) / 4, 3
	f.must(os.Truncate(f.path(".trash/Obsidian's.md"), size))
	var names []string
	for age := range 6 {
		name := fmt.Sprintf(".trash/f/%d~/0001-%s.md", age, time.Now().Add(-time.Duration(age)*time.Hour).UTC().Format(versionTime))
		f.put(files{name: ""})
		f.must(os.Truncate(f.path(name), size))
		names = append(names, f.path(name))
	}
	deleted := f.delete("a")
	latest := deleted.Previous
	if len(deleted.Warnings) != 1 || !strings.Contains(deleted.Warnings[0], `"f/5~/0001-`) {
		t.Errorf("the deletion warns %q", deleted.Warnings)
	}
	if kept, _ := filepath.Glob(f.path(".trash/f/*/*")); !slices.Equal(kept, names[:fitting]) || f.text(latest) != "x" {
		t.Errorf("the trash holds %v", kept)
	}
	f.expect(files{".trash/tiny~/0001-20200101T000000Z.md": "small"})
	_, err := os.Stat(f.path(".trash/Obsidian's.md"))
	f.must(err)
}

func TestANoBreakSpaceInANameIsASpace(t *testing.T) {
	f := start(t, files{"My note.md": "mine", "Log.md": "[[My\u00A0note]]", "Far.md": "[x](obsidian://open?vault=V&file=My%20note)"})
	f.refuses("create_note", createArguments{Title: "My\u00A0note"}, "already exists")
	if got := f.read("[[My\u00A0note]]").Content; got != "mine" {
		t.Errorf("read %q", got)
	}
	moved := bounded[moveResult](f, "move_note", moveArguments{Title: "My note", NewTitle: "New"})
	f.expect(files{"Log.md": "[[New]]"})
	if len(moved.Warnings) != 1 || !strings.HasSuffix(moved.Warnings[0], `"Far"`) {
		t.Errorf("the move warns %q", moved.Warnings)
	}
}

func TestAMoveNamesTheLinksThatItDoubts(t *testing.T) {
	f := start(t, files{
		"Old.md": "", "code.md": "```\n[[Old]]\n```\n`[[Old]]` [[Old]]\n",
		"1.md": "```\nx\n```\u00A0\n[[Old]]\n", "2.md": "%%\n```\n%%\n[[Old]]\n", "3.md": "```\nx\n\n## B\n[[Old]]\n", "4.md": "<!-- c --> [[Old]]\n",
		"5.md": "text\n\n\t- [[Old]]\n", "6.md": "`= [[Old]].status`", "7.base": "filters:\n  - file.hasLink(\"Old\")\n  - up == link('Old')\n",
	})
	got := bounded[moveResult](f, "move_note", moveArguments{Title: "Old", NewTitle: "New"}).Warnings
	if len(got) != 1 || !strings.HasSuffix(got[0], `check "1", "2", "3", "4", "5", "6", "7.base"`) {
		t.Errorf("the move warns %q", got)
	}
}

func TestBrokenAndTakenLinksAreNamed(t *testing.T) {
	f := start(t, files{
		"People/Pilot.md": "", "Log.md": "[[Pilot]]", "Exact.md": "[[People/Pilot]]", "b.canvas": `{"nodes":[{"type":"file","file":"People/Pilot.md"}]}`,
	})
	if got := f.create("Pilot", "").Warnings; len(got) != 1 || !strings.Contains(got[0], `"People/Pilot"`) || !strings.HasSuffix(got[0], `in "Log"`) {
		t.Errorf("a namesake warns %q", got)
	}
	if got := f.create("Far/away/Pilot", "").Warnings; got != nil {
		t.Errorf("a namesake that takes no link warns %q", got)
	}
	if got := f.delete("People/Pilot"); !slices.Equal(got.Backlinks, []string{"Exact", "b.canvas"}) || len(got.Warnings) != 1 {
		t.Errorf("deleted %+v", got)
	}
}

func TestAMoveReachesPropertiesCanvasesAndBases(t *testing.T) {
	const (
		canvas = "{\n\t\"nodes\":[\n\t\t{\"id\":\"Old\",\"type\":\"file\",\"file\":\"%s\",\"subpath\":\"#h\"},\n\t\t{\"type\":\"text\", \"text\": \"<b> \\\"[[%s]]\\\"\\n`[[Old]]`\"}\n\t]\n}"
		base   = "filters:\r\n  and:\r\n    - file.hasLink(\"%s\")\r\n    - 'up == link(\"%s\")'\r\n    - file.path != \"%s\"\r\n"
		front  = "---\na: 'see [[%s]]'\nb: [\"it's\", \"[x](%s)\"]\n---\n```base\nfilters: file.hasLink(\"%s\")\n```\n"
	)
	f := start(t, files{
		"a/Old.md": "", "b.canvas": fmt.Sprintf(canvas, `a\/Old.md`, "Old"), "c.base": fmt.Sprintf(base, "Old", "Old", "a/Old.md"), "d.md": fmt.Sprintf(front, "Old", "a/Old.md", "Old"),
		"query.md": "```dataview\nLIST FROM [[Old]]\n```\n", "html.md": `<a href="a/Old.md">x</a>`, "path.md": "---\nsource: a/Old.md\n---\n", "wrapped.md": "---\nup: \"[[\\u004Fld]]\"\n---\n",
		"name.base": `filters: file.name == "Old"`, "cut.canvas": `{"nodes":[{"file":"a/Old.md"`, "quiet.md": "---\ntitle: Old\n---\n```sh\n\"Old\"\n```\n",
	})
	got := f.move("a/Old", "It's new")
	f.expect(files{
		"b.canvas": fmt.Sprintf(canvas, "It's new.md", "It's new"), "c.base": fmt.Sprintf(base, "It's new", "It''s new", "It's new.md"),
		"d.md": fmt.Sprintf(front, "It''s new", "It's%20new.md", "It's new"),
	})
	if got.LinksUpdated != 8 || len(got.Warnings) != 1 || !strings.HasSuffix(got.Warnings[0], `check "cut.canvas", "html", "name.base", "path", "query", "wrapped"`) {
		t.Errorf("moved %+v", got)
	}
}

func TestAnInterruptedMoveIsFinishedByTheNextCall(t *testing.T) {
	// Moving x/Old to Twin takes the name that these links use, so a second rewrite would mislead them.
	const before, after = "[[Twin]] [[Old]]", "[[y/Twin]] [[Twin]]"
	for name, next := range map[string]func(f fixture){
		"repeat": func(f fixture) { f.move("x/Old", "Twin") },
		"read":   func(f fixture) { f.read("done") },
		"create": func(f fixture) { f.create("other", "") },
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t, files{"x/Old.md": "", "y/Twin.md": "", "done.md": before, "waiting.md": before, "edited.md": "[[Old]]"})
			v, err := new(memory).openVault(&sdk.Call[Settings]{Settings: Settings{Dir: f.dir}, Home: f.Home})
			f.must(err)
			sources, index, err := v.indexFiles(t.Context())
			f.must(err)
			plan, _, err := v.planMove(t.Context(), newRelinker(index, "x/Old.md", "Twin.md"), sources)
			f.must(err)

			f.must(v.store(t.Context(), v.journalPath(), plan))
			f.read("done")
			f.expect(files{"waiting.md": before}) // the note had not moved

			f.must(v.store(t.Context(), v.journalPath(), plan))
			f.must(os.Rename(f.path("x/Old.md"), f.path("Twin.md")))
			f.put(files{"done.md": after, "edited.md": "by hand [[Old]]"})
			next(f)
			f.expect(files{"done.md": after, "waiting.md": after, "edited.md": "by hand [[Twin]]"})
			if got := f.read("done").Warnings; got != nil {
				t.Errorf("a later call warns %q", got)
			}
		})
	}
}
