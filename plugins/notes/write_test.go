package notes

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/carryover/carryover/sdk"
	"github.com/carryover/carryover/sdk/sdktest"
)

func TestWhatIsReadCanBeWrittenBack(t *testing.T) {
	f := start(t, nil)
	piece := rapid.SampledFrom([]string{
		"---\n", "---\r\n", "date: 2026-01-02 # comment\n", ": [invalid\n", "\uFEFF", "\r", "\r\n", "\n", "  ", "\t", "<!-- c -->", "語🙂e\u0301", "\xe9", "\xff\xfe", "\x00", "# h",
	})
	rapid.Check(t, func(t *rapid.T) {
		original := strings.Join(rapid.SliceOfN(piece, 0, 10).Draw(t, "pieces"), "")
		f.put(files{"a.md": original})
		read := f.read("a")
		result := bounded[updateResult](f, "update_note", updateArguments{Title: "a", Content: read.Content, Revision: read.Revision})
		if got := f.text(f.path("a.md")); got != original || result.Previous != "" || result.Revision != read.Revision {
			t.Fatalf("%q became %q: %+v", original, got, result)
		}
	})
}

func TestUpdateKeepsTheByteOrderMark(t *testing.T) {
	f := start(t, files{"a.md": "\uFEFFold\r\n"})
	for _, content := range []string{"new\r\nmixed\n", "\uFEFFnew\r\nmixed\n"} {
		f.update("a", content)
		f.expect(files{"a.md": "\uFEFFnew\r\nmixed\n"})
	}
}

func TestOtherEncodingsAreNeverEditedInPart(t *testing.T) {
	const latin1, utf16 = "caf\xe9 [[b]]\n", "\xff\xfeh\x00i\x00"
	f := start(t, files{"a.md": latin1, "b.md": utf16})
	if got := f.read("b"); got.Content != "hi" || len(got.Warnings) != 1 {
		t.Errorf("read %+v", got)
	}
	f.refuses("edit_note", editArguments{Title: "b", Operation: "append", Content: "x"}, "b.md", "save it as UTF-8")
	f.refuses("update_note", updateArguments{Title: "a", Content: f.read("a").Content + "more"}, "a.md", "save it as UTF-8")
	if got := f.move("b", "c"); got.LinksUpdated != 0 || len(got.Warnings) != 1 || !strings.Contains(got.Warnings[0], `links in "a"`) {
		t.Errorf("moved %+v", got)
	}
	f.expect(files{"a.md": latin1, "c.md": utf16})
	if kept := f.update("a", "café").Previous; f.text(kept) != latin1 {
		t.Errorf("%s lacks the old bytes", kept)
	}
}

func TestRevisionGuardsAnUpdate(t *testing.T) {
	f := start(t, nil)
	revision := f.create("a", "one").Revision
	f.put(files{"a.md": "two"})
	f.refuses("update_note", updateArguments{Title: "a", Content: "three", Revision: revision}, "has changed", "read it again")
	f.expect(files{"a.md": "two"})
	result := bounded[updateResult](f, "update_note", updateArguments{Title: "a", Content: "three", Revision: f.read("a").Revision})
	if got := f.read("a"); got.Content != "three" || got.Revision != result.Revision {
		t.Errorf("read %+v after %+v", got, result)
	}
}

func TestRemovedTextIsKept(t *testing.T) {
	f := start(t, files{".trash/a.md": "from Obsidian"})
	f.create("a", "a day's notes")
	f.refuses("create_note", createArguments{Title: "a"}, "already exists")
	if kept := f.update("a", "a day's good notes").Previous; kept != "" {
		t.Errorf("an insertion was kept at %s", kept)
	}
	if kept := f.update("a", "").Previous; f.read(kept).Content != "a day's good notes" {
		t.Errorf("%s lacks the old text", kept)
	}
	for i := range 14 {
		f.update("a", fmt.Sprintf("version %02d", i))
	}
	last := f.delete("a").Previous
	kept, _ := filepath.Glob(filepath.Join(filepath.Dir(last), "*"))
	if len(kept) != 15 || f.text(kept[0]) != "a day's good notes" || f.text(last) != "version 13" {
		t.Errorf("the trash holds %v", kept)
	}
	f.expect(files{".trash/.gitignore": "*\n", ".trash/a.md": "from Obsidian"})
	f.refuses("read_note", readArguments{Title: "a"}, "not found")
	f.refuses("read_note", readArguments{Title: ".trash/a~/0001"}, "last 10 versions")
	f.refuses("update_note", updateArguments{Title: last}, "dot")
}

func TestAFailedWriteChangesNothing(t *testing.T) {
	f := start(t, files{"a.md": "one"})
	first := f.update("a", "two").Previous
	f.must(os.Chmod(f.path("a.md"), 0o444))
	for range keptVersions + 1 {
		f.refuses("update_note", updateArguments{Title: "a", Content: "three"}, "read-only")
	}
	f.expect(files{"a.md": "two"})
	if kept, _ := filepath.Glob(filepath.Join(filepath.Dir(first), "*")); len(kept) != 1 || kept[0] != first {
		t.Errorf("the trash holds %v", kept)
	}
	if entries, _ := os.ReadDir(f.dir); len(entries) != 2 {
		t.Errorf("the vault holds %v", entries)
	}
}

func TestNoTextIsRemovedWithoutATrash(t *testing.T) {
	f := start(t, files{"a.md": "text", "folder/b.md": ""})
	f.link(".trash", "folder")
	f.refuses("update_note", updateArguments{Title: "a"}, "unchanged", ".trash")
	f.refuses("delete_note", deleteArguments{Title: "a"}, ".trash")
	f.expect(files{"a.md": "text"})
}

func TestAPrivateNoteStaysPrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no modes")
	}
	f := start(t, files{"a.md": "old"})
	f.must(os.Chmod(f.path("a.md"), 0o600))
	result := f.update("a", "new")
	for _, path := range []string{result.Path, result.Previous} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 || info.Size() != 3 {
			t.Errorf("%s: %v, %v", path, info, err)
		}
	}
}

func TestALinkedNoteInsideTheVault(t *testing.T) {
	f := start(t, files{"real.md": "one\n"})
	f.link("alias.md", "real.md")
	f.edit(editArguments{Title: "alias", Operation: "append", Content: "two"})
	f.refuses("move_note", moveArguments{Title: "alias", NewTitle: "x/alias"}, "symbolic link", `"real"`)
	if kept := f.delete("alias").Previous; f.text(kept) != "one\ntwo\n" {
		t.Errorf("%s lacks the text", kept)
	}
	f.expect(files{"real.md": "one\ntwo\n"})
	if got := f.list(listArguments{}).titles(); got != "real" {
		t.Errorf("listed %s", got)
	}
	f.link("alias.md", "real.md")
	if got := f.move("real", "moved").Warnings; len(got) != 1 || !strings.Contains(got[0], `"alias.md" now leads nowhere`) {
		t.Errorf("a move from under a link warns %q", got)
	}
}

func TestCreatedAtSurvives(t *testing.T) {
	f := start(t, files{"old.md": "by hand", "linker.md": "[[old]]"})
	const past = "2020-01-02T03:04:05.000Z"
	when, _ := time.Parse(time.RFC3339, past)
	f.must(os.Chtimes(f.path("old.md"), when, when))
	f.must(os.Chtimes(f.path("linker.md"), when, when))
	created := f.create("new", "").CreatedAt

	f.update("old", "replaced")
	f.move("old", "x/moved")
	f.edit(editArguments{Title: "x/moved", Operation: "append", Content: "more"})
	f.update("new", "changed")
	f.move("new", "NEW")
	f.Plugin = sdktest.Start(t, sdktest.Options{Workspace: f.Workspace, UserHome: f.UserHome})
	want := map[string]string{"x/moved": past, "linker": past, "NEW": created}
	for _, listed := range f.list(listArguments{}).Notes {
		if listed.CreatedAt != want[listed.Title] || f.read(listed.Title).CreatedAt != listed.CreatedAt || listed.ModifiedAt < created {
			t.Errorf("listed %+v, want it created at %s", listed, want[listed.Title])
		}
	}
	f.must(os.Remove(f.path("linker.md")))
	if got := f.create("linker", "").CreatedAt; got < created {
		t.Errorf("a new note under an old title was created at %s", got)
	}
}

func TestSizeLimit(t *testing.T) {
	f := start(t, nil)
	full := strings.Repeat("x", maxNoteSize)
	// These two calls stay in this process, as sending so much is slow under the race detector.
	v, err := new(memory).openVault(&sdk.Call[Settings]{Settings: Settings{Dir: f.dir}, Home: f.Home})
	f.must(err)
	if _, err := v.create(t.Context(), createArguments{Title: "a", Content: full + "x"}); err == nil || !strings.Contains(err.Error(), "16 MiB") {
		t.Errorf("one byte more gives %v", err)
	}
	f.refuses("create_note", createArguments{Title: "a", Content: "\x00"}, "NUL")
	_, err = v.create(t.Context(), createArguments{Title: "a", Content: full})
	f.must(err)
	f.refuses("edit_note", editArguments{Title: "a", Operation: "append", Content: "x"}, "16 MiB")
	f.must(os.Truncate(f.path("a.md"), maxNoteSize+1))
	f.refuses("read_note", readArguments{Title: "a"}, "16 MiB")
	f.delete("a")
}

// twoProcesses runs work at once in the fixture's process and in another on the same vault.
func twoProcesses(f fixture, work func(p *sdktest.Plugin, id int)) {
	var group sync.WaitGroup
	for id, p := range []*sdktest.Plugin{f.Plugin, sdktest.Start(f.t, sdktest.Options{Workspace: f.Workspace, UserHome: f.UserHome})} {
		group.Go(func() { work(p, id) })
	}
	group.Wait()
}

func TestTwoProcessesAppending(t *testing.T) {
	f := start(t, files{"log.md": ""})
	twoProcesses(f, func(p *sdktest.Plugin, id int) {
		// Four calls are in flight in each process.
		var group sync.WaitGroup
		for first := range 4 {
			group.Go(func() {
				for i := first; i < 100; i += 4 {
					if err := p.Call(t.Context(), "edit_note", editArguments{Title: "log", Operation: "append", Content: fmt.Sprintf("<%d:%d>", id, i)}, nil); err != nil {
						t.Error(err)
					}
				}
			})
		}
		group.Wait()
	})
	text := f.read("log").Content
	for i := range 200 {
		if line := fmt.Sprintf("<%d:%d>\n", i/100, i%100); strings.Count(text, line) != 1 {
			t.Errorf("%q is there %d times", line, strings.Count(text, line))
		}
	}
}

func TestTwoProcessesCreatingOneTitle(t *testing.T) {
	f := start(t, nil)
	twoProcesses(f, func(p *sdktest.Plugin, id int) {
		for i := range 20 {
			err := p.Call(t.Context(), "create_note", createArguments{Title: fmt.Sprint([]string{"note", "NOTE"}[id], i)}, nil)
			if err != nil && !strings.Contains(err.Error(), "already exists") {
				t.Error(err)
			}
		}
	})
	if got := f.list(listArguments{}); got.Total != 20 {
		t.Errorf("the vault holds %s", got.titles())
	}
}
