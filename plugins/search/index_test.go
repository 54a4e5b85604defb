package search

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/carryover/carryover/sdk"
	"github.com/carryover/carryover/sdk/sdktest"
)

func (p project) indexFile() string {
	p.t.Helper()
	files, _ := filepath.Glob(filepath.Join(p.Home, "cache", "search", "*.db"))
	if len(files) != 1 {
		p.t.Fatalf("indexes: %q", files)
	}
	return files[0]
}

func needsUnix(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs links, modes, or deleting an open file")
	}
}

func manyNotes(count int) map[string]string {
	files := map[string]string{}
	for i := range count {
		files[fmt.Sprintf("notes/n%d.md", i)] = fmt.Sprintf("word%d %s", i, strings.Repeat("filler ", 100))
	}
	return files
}

func TestTheNextSearchSeesAChange(t *testing.T) {
	p := start(t, nil)
	p.finds("walrus")
	p.write("notes/a.md", "walrus")
	p.finds("walrus", "a")
	for i := range 20 { // of one size, and faster than the disk's clock
		p.write("notes/new.tmp", fmt.Sprintf("edit%02d", i))
		p.must(os.Rename(p.path("notes/new.tmp"), p.path("notes/a.md")))
		p.finds(fmt.Sprintf("edit%02d", i), "a")
	}
	p.finds("walrus")
	p.write("notes/x/y/b.md", "narwhal")
	p.finds("narwhal", "x/y/b")
	p.must(os.Rename(p.path("notes/x"), p.path("notes/z")))
	p.finds("narwhal", "z/y/b")
	p.write("notes/z/y/c.md", "beluga")
	p.finds("beluga", "z/y/c")
	p.must(os.Rename(p.path("notes/z"), p.path("notes/.trash")))
	p.finds("narwhal")
	p.must(os.RemoveAll(p.path("notes")))
	p.write("notes/d.md", "orca")
	p.finds("orca edit19", "d")
	if entries, _ := os.ReadDir(p.Workspace); len(entries) != 1 {
		t.Errorf("searching wrote in the workspace: %v", entries)
	}
}

func TestOnlyChangedFilesAreIndexedAgain(t *testing.T) {
	p := start(t, manyNotes(120))
	p.settle(sources[0])
	p.write("notes/n7.md", "walrus")
	p.must(os.Remove(p.path("notes/n8.md")))
	p = p.over(sources[0])
	p.finds("walrus word8", "n7")
	if progress := p.Progress(); len(progress) > 0 {
		t.Errorf("progress %q", progress)
	}
}

func TestFirstBuildReportsProgressAndIsPrivate(t *testing.T) {
	p := start(t, manyNotes(60))
	p.finds("word7", "n7")
	if progress := p.Progress(); len(progress) < 2 || progress[len(progress)-1] != "Indexing: 60 of 60 files" {
		t.Errorf("progress %q", progress)
	}
	needsUnix(t)
	files, _ := filepath.Glob(p.indexFile() + "*")
	for _, file := range append(files, filepath.Dir(files[0])) {
		if info, err := os.Stat(file); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s: %v, %v", file, info.Mode(), err)
		}
	}
}

func TestProcessesShareTheIndex(t *testing.T) {
	first := start(t, manyNotes(60))
	var group sync.WaitGroup
	for n, p := range []project{first, first, first.another(), first.another()} {
		group.Go(func() {
			for i := range 10 {
				name := fmt.Sprintf("p%di%d", n, i)
				var r result
				err := os.WriteFile(p.path("notes/"+name+".md"), []byte("walrus"), 0o644)
				if err == nil {
					err = p.Call(t.Context(), "search_memory", request{Query: name}, &r)
				}
				if err != nil || len(r.Hits) != 1 {
					t.Errorf("%s: %+v, %v", name, r, err)
				}
			}
		})
	}
	group.Wait()
	if hits := first.search(request{Query: "walrus", Limit: 50}).Hits; len(hits) != 40 {
		t.Errorf("%d hits", len(hits))
	}
	first.indexFile()
}

func execute(statement string) func(string) error {
	return func(file string) error {
		db, err := sql.Open("sqlite", file)
		if err == nil {
			defer db.Close()
			_, err = db.Exec(statement)
		}
		return err
	}
}

func TestIndexRepairsItself(t *testing.T) {
	needsUnix(t)
	overwrite := func(from int) func(string) error {
		return func(file string) error {
			if err := execute("PRAGMA wal_checkpoint(TRUNCATE)")(file); err != nil {
				return err
			}
			data, err := os.ReadFile(file)
			if err != nil {
				return err
			}
			return os.WriteFile(file, append(data[:from], bytes.Repeat([]byte("junk"), (len(data)-from)/4)...), 0o600)
		}
	}
	for name, damage := range map[string]func(file string) error{
		"deleted":        os.Remove,
		"folder deleted": func(file string) error { return os.RemoveAll(filepath.Dir(file)) },
		"emptied":        func(file string) error { return os.Truncate(file, 0) },
		"no database":    overwrite(0),
		"pages ruined":   overwrite(8192),
		"table dropped":  execute("DROP TABLE parts"),
		"terms ruined":   execute("UPDATE terms_data SET block = x'ffffffffffffffffffffffff'"),
		"other version":  execute("DELETE FROM parts WHERE title = 'n8'; PRAGMA user_version = 99"),
	} {
		t.Run(name, func(t *testing.T) {
			p := start(t, manyNotes(20))
			p.finds("word7", "n7")
			p.must(damage(p.indexFile()))
			p.finds("word7", "n7")
			later := p.another()
			later.finds("word8", "n8")
			p.write("notes/new.md", "walrus")
			p.finds("walrus", "new")
			later.finds("walrus", "new")
		})
	}
}

func TestUnusedIndexesArePruned(t *testing.T) {
	p := start(t, nil)
	p.finds("walrus")
	old, then := filepath.Join(filepath.Dir(p.indexFile()), "old-v0.db"), time.Now().AddDate(0, -2, 0)
	p.must(os.WriteFile(old, nil, 0o600))
	p.must(os.Chtimes(old, then, then))
	p.another().finds("walrus")
	if p.indexFile() == old {
		t.Error("the wrong index is left")
	}
}

func TestStaysInsideItsSources(t *testing.T) {
	needsUnix(t)
	p := start(t, map[string]string{
		"notes/a.md": "walrus", "notes/.trash/a.md": "walrus", "notes/.obsidian/b.md": "walrus", "notes/c.txt": "walrus",
		"private/d.md": "walrus", ".env": "walrus", ".agent-os/product/roadmap.md": "walrus",
	})
	outside := t.TempDir()
	p.must(os.WriteFile(filepath.Join(outside, "e.md"), []byte("walrus"), 0o644))
	for link, target := range map[string]string{
		"notes/e.md": filepath.Join(outside, "e.md"), "notes/out": outside, "notes/up": "../private", "notes/loop": ".", "notes/alias.md": "a.md",
		"runbooks": outside, ".agent-os/product/decisions.md": "../../.env",
	} {
		p.must(os.Symlink(target, p.path(link)))
	}
	r := p.search(request{Query: "walrus"})
	if len(r.Hits) != 1 || r.Hits[0].Title != "a" || len(r.Warnings) != 1 || !strings.Contains(r.Warnings[0], "runbooks") {
		t.Errorf("got %+v", r)
	}
}

func TestNestedSourcesIndexAFileOnce(t *testing.T) {
	p := start(t, map[string]string{"context-summaries/a.md": "walrus"})
	p.Plugin = sdktest.Start(t, sdktest.Options{Workspace: p.Workspace, Sources: append([]sdk.Source{{Kind: "note", Path: "."}, sources[4]}, sources...)})
	if hits := p.search(request{Query: "walrus"}).Hits; len(hits) != 1 || hits[0].Kind != "summary" {
		t.Errorf("got %+v", hits)
	}
}

func TestUnreadableFileIsNamedAndBreaksNothing(t *testing.T) {
	p := start(t, map[string]string{
		"notes/a.md": "walrus", "notes/huge.md": "", "notes/binary.md": "\x00\xff\xfe\x80 narwhal \x00 beluga",
		"notes/utf16.md": "\xff\xfeo\x00r\x00c\x00a\x00",
	})
	p.must(os.Truncate(p.path("notes/huge.md"), 17<<20))
	if r := p.search(request{Query: "walrus"}); len(r.Hits) != 1 || len(r.Warnings) != 1 || !strings.Contains(r.Warnings[0], "huge.md: it is larger") {
		t.Errorf("got %+v", r)
	}
	p.finds("orca", "utf16")
	p.write("runbooks/a.md", "# Seal\x1bcount")
	p.finds("seal", "Seal count")
	if hits := p.search(request{Query: "beluga"}).Hits; len(hits) != 1 || !strings.HasSuffix(hits[0].Excerpt, "narwhal beluga") {
		t.Errorf("got %+v", hits)
	}
	findings, err := p.Check(t.Context())
	if err != nil || len(findings) != 2 || findings[0].Cure != "" || findings[1].Cure == "" || !strings.Contains(findings[1].Detail, "huge.md") {
		t.Errorf("got %+v, %v", findings, err)
	}
}

func TestUnreadableFilesBeyondTheFirstFewAreCounted(t *testing.T) {
	p := start(t, manyNotes(5))
	for name := range manyNotes(5) {
		p.must(os.Truncate(p.path(name), 17<<20))
	}
	if warnings := p.search(request{Query: "walrus"}).Warnings; len(warnings) != 4 || warnings[3] != "Not searched: 2 more that could not be read" {
		t.Errorf("got %q", warnings)
	}
}

func TestForbiddenFileIsFoundOnceItCanBeRead(t *testing.T) {
	needsUnix(t)
	if os.Geteuid() == 0 {
		t.Skip("root can read anything")
	}
	p := start(t, map[string]string{"notes/a.md": "walrus", "notes/shut/b.md": "narwhal"})
	for _, name := range []string{"notes/a.md", "notes/shut"} {
		p.must(os.Chmod(p.path(name), 0))
	}
	if r := p.search(request{Query: "walrus narwhal"}); len(r.Hits) != 0 || len(r.Warnings) != 2 {
		t.Errorf("got %+v", r)
	}
	for _, name := range []string{"notes/a.md", "notes/shut"} {
		p.must(os.Chmod(p.path(name), 0o755))
	}
	if r := p.search(request{Query: "walrus narwhal"}); len(r.Hits) != 2 || len(r.Warnings) != 0 {
		t.Errorf("got %+v", r)
	}
}

func TestCheck(t *testing.T) {
	p := start(t, manyNotes(3))
	says := func(want string) {
		t.Helper()
		if findings, err := p.Check(t.Context()); err != nil || len(findings) != 1 || findings[0].Cure != "" || !strings.Contains(findings[0].Detail, want) {
			t.Errorf("got %+v, %v; want %q", findings, err, want)
		}
	}
	says("not built yet")
	p.finds("word1", "n1")
	says("files: 3")

	// A search for notes never reads this table's index.
	p.Kill()
	p.must(execute("PRAGMA writable_schema = ON; UPDATE sqlite_schema SET rootpage = 2 WHERE name = 'parts_by_key'")(p.indexFile()))
	damaged, err := os.ReadFile(p.indexFile())
	p.must(err)
	p = p.another()
	says("files: 3")
	if now, _ := os.ReadFile(p.indexFile()); bytes.Equal(now, damaged) {
		t.Error("the damaged index is still there")
	}
}

func TestDeletedTextLeavesTheDisk(t *testing.T) {
	p := start(t, manyNotes(60))
	onDisk := func(word string) bool { return len(p.indexesWith(word)) > 0 }
	p.write("notes/a.md", "The door code is zanzibar")
	p.write("notes/b.md", "The gate code is quokka")
	if p.finds("door", "a"); !onDisk("anzibar") || !onDisk("uokka") {
		t.Fatal("the text was never there")
	}
	p.must(os.Remove(p.path("notes/a.md")))
	if p.finds("door"); onDisk("anzibar") {
		t.Error("a deleted note is still there")
	}
	p.write("notes/b.md", "The gate is open")
	if p.finds("gate", "b"); onDisk("uokka") {
		t.Error("a deleted word is still there")
	}
}

// indexesWith lists the index files that hold a word.
func (p project) indexesWith(word string) []string {
	files, _ := filepath.Glob(filepath.Join(p.Home, "cache", "search", "*"))
	return slices.DeleteFunc(files, func(file string) bool {
		data, err := os.ReadFile(file)
		p.must(err)
		return !bytes.Contains(data, []byte(word))
	})
}

// over starts another process that has one source.
func (p project) over(source sdk.Source) project {
	return project{sdktest.Start(p.t, sdktest.Options{Sources: []sdk.Source{source}, Workspace: p.Workspace, UserHome: p.UserHome}), p.t}
}

func TestExcludedTextLeavesTheDisk(t *testing.T) {
	needsUnix(t)
	p := start(t, map[string]string{"notes/diary/a.md": "The door code is zanzibar", "notes/b.md": "The door is red"})
	if p.finds("zanzibar", "diary/a"); len(p.indexesWith("anzibar")) == 0 {
		t.Fatal("the text was never there")
	}
	p.over(sdk.Source{Kind: "note", Path: "notes", Exclude: "diary"}).finds("door", "b")
	if left := p.indexesWith("anzibar"); len(left) > 0 {
		t.Errorf("it is still in %q", left)
	}
}

// settle waits until the files' times are old enough for a new process to index nothing again.
func (p project) settle(source sdk.Source) {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); {
		next := p.over(source)
		next.finds("word7", "n7")
		progress := next.Progress()
		if next.Kill(); len(progress) == 0 {
			return
		}
	}
	p.t.Fatal("every process indexes again")
}

func TestTheIndexOutlastsAnUnmountedVault(t *testing.T) {
	needsUnix(t)
	p, disk := start(t, manyNotes(60)), filepath.Join(t.TempDir(), "disk")
	p.must(os.Rename(p.path("notes"), disk))
	vault := sdk.Source{Kind: "note", Path: disk}
	p.settle(vault)
	p = p.over(vault)
	p.finds("word7", "n7")

	p.must(os.Rename(disk, disk+"-away"))
	if r := p.search(request{Query: "word7"}); len(r.Hits) != 0 || len(r.Warnings) != 1 || !strings.Contains(r.Warnings[0], "not mounted") {
		t.Errorf("got %+v", r)
	}
	p.must(os.Mkdir(disk, 0o700)) // as its mount point would be
	p.finds("word7")
	p.must(errors.Join(os.Remove(disk), os.Rename(disk+"-away", disk)))
	if p.finds("word7", "n7"); len(p.Progress()) > 0 {
		t.Errorf("it was indexed again: %q", p.Progress())
	}
}

func TestTheIndexOutlastsAReadOnlyCache(t *testing.T) {
	needsUnix(t)
	if os.Geteuid() == 0 {
		t.Skip("root can write anything")
	}
	p := start(t, manyNotes(60))
	p.settle(sources[0])
	file := p.indexFile()
	for i, path := range []string{file, filepath.Dir(file)} {
		p.write(fmt.Sprintf("notes/new%d.md", i), "walrus")
		others, _ := filepath.Glob(file + "-*")
		p.must(os.Chmod(path, 0o500))
		frozen := p.over(sources[0])
		if hits := frozen.search(request{Query: "walrus"}).Hits; len(hits) != i+1 {
			t.Errorf("got %+v", hits)
		}
		frozen.Kill()
		for _, path := range append(others, path) {
			p.must(os.Chmod(path, 0o700))
		}
		thawed := p.over(sources[0])
		if thawed.finds("word7", "n7"); len(thawed.Progress()) > 0 {
			t.Errorf("after %s was read-only, all was indexed again", path)
		}
		thawed.Kill()
	}
}

func TestALargeUpdateIsMergedOnceAndLeavesMergingOn(t *testing.T) {
	p := start(t, map[string]string{"notes/a.md": strings.Repeat("walrus and narwhal\n", 60_000)})
	if r := p.search(request{Query: "walrus"}); len(r.Hits) != 1 || r.Warnings != nil {
		t.Fatalf("got %+v", r)
	}
	db, err := sql.Open("sqlite", p.indexFile())
	p.must(err)
	defer db.Close()
	var automerge, segments int
	p.must(db.QueryRow("SELECT v, (SELECT count(DISTINCT segid) FROM terms_idx) FROM terms_config WHERE k = 'automerge'").Scan(&automerge, &segments))
	if automerge != 4 || segments != 1 {
		t.Errorf("automerge is %d, with %d segments", automerge, segments)
	}
}
