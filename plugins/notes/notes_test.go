package notes

import (
	"encoding/json"
	"errors"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/carryover/carryover/sdk/sdktest"
)

func TestMain(m *testing.M) {
	// Flags on the command line still win.
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	sdktest.Main(m, Plugin())
}

// files maps names in the vault to their content.
type files map[string]string

// fixture is a running plugin with a vault.
type fixture struct {
	*sdktest.Plugin
	t   *testing.T
	dir string
}

func start(t *testing.T, initial files) fixture {
	t.Helper()
	t.Parallel()
	p := sdktest.Start(t, sdktest.Options{})
	f := fixture{Plugin: p, t: t, dir: filepath.Join(p.Workspace, "notes")}
	f.put(initial)
	return f
}

func (f fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f fixture) path(name string) string { return filepath.Join(f.dir, name) }

// put writes files by hand.
func (f fixture) put(given files) {
	f.t.Helper()
	for name, content := range given {
		f.must(os.MkdirAll(filepath.Dir(f.path(name)), 0o755))
		f.must(os.WriteFile(f.path(name), []byte(content), 0o644))
	}
}

func (f fixture) link(name, target string) {
	f.t.Helper()
	if err := os.Symlink(target, f.path(name)); err != nil && runtime.GOOS == "windows" {
		f.t.Skip("symbolic links need a privilege")
	} else {
		f.must(err)
	}
}

// needExactNames skips a test whose files cannot coexist on the usual disks of macOS and Windows.
func needExactNames(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the disk may ignore letter case")
	}
}

func (f fixture) text(path string) string {
	f.t.Helper()
	data, err := os.ReadFile(path)
	f.must(err)
	return string(data)
}

func (f fixture) expect(want files) {
	f.t.Helper()
	for name, content := range want {
		if got := f.text(f.path(name)); got != content {
			f.t.Errorf("%s holds\n%q, want\n%q", name, got, content)
		}
	}
}

// refuses checks that a call fails with a message that holds each of the words.
func (f fixture) refuses(tool string, arguments any, words ...string) {
	f.t.Helper()
	err := f.Call(f.t.Context(), tool, arguments, nil)
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			f.t.Errorf("%s %.200v: error %v, want one with %q", tool, arguments, err, word)
		}
	}
}

// bounded is sdktest.Call with a check of the result's size.
func bounded[Out any](f fixture, tool string, arguments any) (out Out) {
	f.t.Helper()
	raw := sdktest.Call[json.RawMessage](f.t, f.Plugin, tool, arguments)
	if size := len([]rune(string(raw))); size > 20_000 {
		f.t.Errorf("%s gave %d characters", tool, size)
	}
	f.must(json.Unmarshal(raw, &out))
	return out
}

func (f fixture) create(title, content string) createResult {
	f.t.Helper()
	return bounded[createResult](f, "create_note", createArguments{Title: title, Content: content})
}

func (f fixture) read(title string) readResult {
	f.t.Helper()
	return bounded[readResult](f, "read_note", readArguments{Title: title})
}

func (f fixture) update(title, content string) updateResult {
	f.t.Helper()
	return bounded[updateResult](f, "update_note", updateArguments{Title: title, Content: content})
}

func (f fixture) edit(in editArguments) updateResult {
	f.t.Helper()
	return bounded[updateResult](f, "edit_note", in)
}

func (f fixture) move(title, newTitle string) moveResult {
	f.t.Helper()
	return bounded[moveResult](f, "move_note", moveArguments{Title: title, NewTitle: newTitle})
}

func (f fixture) delete(title string) deleteResult {
	f.t.Helper()
	return bounded[deleteResult](f, "delete_note", deleteArguments{Title: title})
}

func (f fixture) list(in listArguments) listResult {
	f.t.Helper()
	return bounded[listResult](f, "list_notes", in)
}

func (r listResult) titles() string {
	var titles []string
	for _, listed := range r.Notes {
		titles = append(titles, listed.Title)
	}
	return strings.Join(titles, ",")
}

func TestReadingWritesNothing(t *testing.T) {
	f := start(t, nil)
	if got := f.list(listArguments{}); got.Total != 0 || got.Notes == nil {
		t.Errorf("an absent vault lists as %+v", got)
	}
	f.refuses("read_note", readArguments{Title: "a"}, "not found", "create_note")
	f.refuses("delete_note", deleteArguments{Title: "a"}, "not found")
	if entries, _ := os.ReadDir(f.Workspace); len(entries) > 0 {
		t.Errorf("the workspace holds %v", entries)
	}
}

func TestResources(t *testing.T) {
	f := start(t, files{"a/b c.md": "\uFEFFtext\r\n", "d.md": "", "picture.png": "", ".obsidian/e.md": ""})
	text, err := f.Read(t.Context(), "vault", nil)
	f.must(err)
	var got vaultSummary
	f.must(json.Unmarshal([]byte(text), &got))
	if got.Path != f.dir || got.NoteCount != 2 {
		t.Errorf("the vault is %s", text)
	}
	if text, err := f.Read(t.Context(), "note", map[string]string{"title": "a/b c"}); text != "text\r\n" {
		t.Errorf("the note is %q, %v", text, err)
	}
	if _, err := f.Read(t.Context(), "note", map[string]string{"title": "absent"}); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a miss gives %v", err)
	}
}

func TestOnlyAnAbsoluteVaultWorksWithoutAWorkspace(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "my vault")
	f := fixture{t: t, dir: dir, Plugin: sdktest.Start(t, sdktest.Options{NoWorkspace: true, Settings: map[string]any{"dir": dir}})}
	f.create("a", "text")
	f.expect(files{"a.md": "text"})

	f.Plugin = sdktest.Start(t, sdktest.Options{NoWorkspace: true})
	f.refuses("list_notes", listArguments{}, "workspace")
}

func TestNothingOutsideTheVaultIsReached(t *testing.T) {
	f := start(t, files{"a.md": "[up](../private.md) [[../private]]", "../private.md": "[[a]]", "../other/b.md": "", "settings.json": "{}", ".obsidian/c.md": ""})
	f.link("out.md", "../private.md")
	f.link("door", "../other")
	f.link("settings.md", "settings.json")
	for title, word := range map[string]string{
		"../private": "inside the vault", "a/../../private": "inside the vault", f.path("../private.md"): "inside the vault",
		"out": "outside", "OUT": "outside", "door/b": "outside", "settings": "not Markdown", ".obsidian/c": "hidden", ".trash/../../private": "dot",
	} {
		f.refuses("read_note", readArguments{Title: title}, word)
		f.refuses("update_note", updateArguments{Title: title, Content: "x"}, word)
		f.refuses("edit_note", editArguments{Title: title, Operation: "append", Content: "x"}, word)
		f.refuses("delete_note", deleteArguments{Title: title}, word)
		f.refuses("move_note", moveArguments{Title: title, NewTitle: "z"}, word)
	}
	f.refuses("create_note", createArguments{Title: "door/new"}, "outside")
	f.refuses("move_note", moveArguments{Title: "a", NewTitle: "door/a"}, "outside")
	f.refuses("list_notes", listArguments{Folder: "door"}, "outside")
	f.refuses("list_notes", listArguments{Folder: ".."}, "inside the vault")
	if got := f.list(listArguments{}); got.titles() != "a" || len(got.Warnings) != 2 {
		t.Errorf("listed %+v", got)
	}
	f.move("a", "z")
	f.expect(files{"../private.md": "[[a]]", "settings.json": "{}"})
	if entries, _ := os.ReadDir(f.path("../other")); len(entries) != 1 {
		t.Errorf("the folder outside holds %v", entries)
	}
}

func TestCheckNamesSkippedFiles(t *testing.T) {
	f := start(t, files{"a.md": ""})
	f.link("broken.md", "nowhere.md")
	findings, err := f.Check(t.Context())
	f.must(err)
	if len(findings) != 1 || !strings.Contains(findings[0].Detail, "notes: 1; skipped \"broken.md\"") || findings[0].Cure == "" {
		t.Errorf("findings %+v", findings)
	}
}
