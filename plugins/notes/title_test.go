package notes

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/carryover/carryover/plugins/internal/notename"
)

func TestTitlesReadBack(t *testing.T) {
	f := start(t, nil)
	for _, title := range []string{
		"On/Off", "Site Map", "site-map", "会議/議事録", "ملاحظات", "👩‍💻 plan", "caf\u00e9", "the\u0301", "v1.2", "Wait...", "C# & 100%",
		"Server: write path", "Why not X?", `"a" <b> c|d*`, "Q: a/b?", ".NET", "会議：何？", "CONSOLE", "com10", "git~1", "-rf", strings.Repeat("x", 252),
	} {
		created := f.create(title, title)
		if got := f.read(title); got.Title != title || got.Content != title || got.Path != f.path(created.Filename) ||
			strings.ContainsAny(created.Filename, `<>:"\|?*`) || created.Filename[0] == '.' {
			t.Errorf("%q was created as %+v and reads as %+v", title, created, got)
		}
		if got := f.read(title + ".md"); got.Title != title {
			t.Errorf("%q with .md reads as %q", title, got.Title)
		}
		if kept := f.delete(title).Previous; f.text(kept) != title {
			t.Errorf("%q is not kept at %s", title, kept)
		}
	}
}

func TestTitlesRefused(t *testing.T) {
	f := start(t, files{"taken.md": "", "caf\u00e9.md": "", "Upper.MD": "", "a\uA789b.md": ""})
	for title, word := range map[string]string{
		"": "empty", " ": "empty", strings.Repeat("?", 90): "255 bytes", "a\uA789b": "share its file", "a:b": "already exists", "CON": "reserves", "x/nul.txt": "reserves",
		"Com¹/a": "reserves", "a./b": "dot", "a /b": "space", "a ": "space", "a\nb": "line break", "a\x00": "NUL", "/a": "inside the vault", "a//b": "inside the vault",
		"a/": "inside the vault", ".md": "dot", ".trash/a": "dot", "a.md.md": ".md", "a.md/b": ".md", strings.Repeat("x", 300): "255 bytes",
		strings.Repeat("語", 85): "255 bytes", strings.Repeat("a/", 600) + "a": "1000 bytes",
		"taken": "already exists", "taken.md": "already exists", "TAKEN": "share its file", "cafe\u0301": "share its file", "Upper": "already exists",
	} {
		f.refuses("create_note", createArguments{Title: title, Content: "new"}, word)
	}
	if entries, _ := os.ReadDir(f.dir); len(entries) != 4 {
		t.Errorf("the vault holds %v", entries)
	}
	f.expect(files{"taken.md": ""})
}

func TestFindingATitle(t *testing.T) {
	needExactNames(t)
	f := start(t, files{
		"Work/Plan.md": "", "twin.md": "", "Twin.md": "", "Ärger.md": "", "e\u0301te\u0301.md": "", "E\u0301te\u0301.md": "",
		"why?.md": "", "double.md": "", "double.md.md": "", "Upper.MD": "", "Deployment checklist.md": "",
	})
	for given, want := range map[string]string{
		"work/plan": "Work/Plan", "WORK/PLAN.MD": "Work/Plan", "Twin": "Twin", "twin": "twin", "a\u0308rger": "Ärger", "\u00e9t\u00e9": "e\u0301te\u0301",
		"why?": "why?", "double": "double", "double.md": "double.md", "Upper": "Upper", f.path("Work/Plan.md"): "Work/Plan",
	} {
		if got := f.read(given).Title; got != want {
			t.Errorf("%q finds %q, want %q", given, got, want)
		}
	}
	f.refuses("update_note", updateArguments{Title: "TWIN"}, "several", `"Twin.md", "twin.md"`)
	for given, near := range map[string]string{
		"Plan": "Work/Plan", "Work/Plna": "Work/Plan", "deployment-checklist": "Deployment checklist", "checklist": "Deployment checklist", "Arger": "Ärger",
	} {
		f.refuses("update_note", updateArguments{Title: given}, `did you mean "`+near+`"`)
	}
	f.refuses("read_note", readArguments{Title: "Work"}, "not found")
	f.refuses("read_note", readArguments{Title: "quarterly budget"}, "list_notes")
	if got := f.create("WORK/New/idea.md", ""); got.Title != "Work/New/idea" || len(got.Warnings) != 1 {
		t.Errorf("a folder in another letter case gave %+v", got)
	}
}

func TestNoTwoTitlesShareAFile(t *testing.T) {
	f := start(t, nil)
	piece := rapid.SampledFrom([]string{"a", "A", "\u00e9", "e\u0301", "É", "ß", "ss", "語", "🙂", "/", "/", " ", ".", ".md", ".MD", "nul", ":", "\uA789", "：", "?"})
	titles := rapid.SliceOfN(piece, 1, 4)
	created := map[string]bool{}
	for seed := range 400 {
		title := strings.Join(titles.Example(seed), "")
		err := f.Call(t.Context(), "create_note", createArguments{Title: title, Content: title}, nil)
		if err == nil {
			created[title] = true
		} else if !strings.Contains(err.Error(), "; ") {
			t.Errorf("%q is refused with no advice: %v", title, err)
		}
	}
	for title := range created {
		if got := f.read(title); got.Content != title || fold(got.Title) != fold(titleOf(title)) {
			t.Errorf("%q reads as %q, holding %q", title, got.Title, got.Content)
		}
	}
	if total := f.list(listArguments{}).Total; total != len(created) || total < 30 {
		t.Errorf("%d notes for %d titles", total, len(created))
	}
}

func FuzzTitle(f *testing.F) {
	for _, title := range []string{"a/b", "../a", "CON.md", "e\u0301.MD", `a\..\b`} {
		f.Add(title)
	}
	f.Fuzz(func(t *testing.T, title string) {
		nearTitles(title, []string{"a/b", "語"})
		if checkNewTitle(title) != nil {
			return
		}
		name := notename.Encode(titleOf(title)) + extension
		if !filepath.IsLocal(name) || filepath.ToSlash(filepath.Clean(name)) != name || strings.Contains("/"+name, "/.") || checkNewTitle(titleOf(name)) != nil {
			t.Fatalf("%q is accepted as %q", title, name)
		}
	})
}
