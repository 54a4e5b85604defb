package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/carryover/carryover/host/e2e/rig"
)

type notesResult struct {
	Title, Content, Path, Revision, Previous string
	CreatedAt                                string `json:"created_at"`
	LinksUpdated                             int    `json:"links_updated"`
	Backlinks                                []string
}

func TestNotesFromCreationToTheTrash(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	c := w.Serve()
	const text = "---\r\ntags: [db] # why\r\ndate: 2026-01-02\r\n---\r\n## Open\r\n<b> & 語\r\n"
	created := rig.Call[notesResult](c, "create_note", rig.Args{"title": "Design/Queue", "content": text})
	c.OK("create_note", rig.Args{"title": "Index", "content": "[[Queue]] [q](Design/Queue.md)"})
	rig.Contains(t, c.Fail("create_note", rig.Args{"title": "Design/Queue"}), "already exists")
	rig.Contains(t, c.Fail("create_note", rig.Args{"content": "x"}), "title")

	read := rig.Call[notesResult](c, "read_note", rig.Args{"title": "design/queue", "backlinks": true})
	c.OK("update_note", rig.Args{"title": read.Title, "content": read.Content, "revision": read.Revision})
	if w.Read("notes/Design/Queue.md") != text || fmt.Sprint(read.Backlinks) != "[Index]" {
		t.Errorf("read %+v", read)
	}
	c.OK("edit_note", rig.Args{"title": read.Title, "operation": "append", "target": "Open", "content": "more"})
	rig.Contains(t, c.Fail("update_note", rig.Args{"title": read.Title, "revision": read.Revision}), "has changed")

	moved := rig.Call[notesResult](c, "move_note", rig.Args{"title": read.Title, "new_title": "Job queue"})
	if got := w.Read("notes/Index.md"); got != "[[Job queue]] [q](Job%20queue.md)" || moved.LinksUpdated != 2 {
		t.Errorf("after %+v the links are %q", moved, got)
	}
	rig.Contains(t, c.OK("list_notes", rig.Args{"tag": "db"}), `"total":1`, `"created_at":"`+created.CreatedAt+`"`)

	deleted := rig.Call[notesResult](c, "delete_note", rig.Args{"title": moved.Path})
	if got := w.Read(deleted.Previous); got != text+"more\r\n" {
		t.Errorf("the trash holds %q", got)
	}
	if got := w.Git("status", "--porcelain", "--untracked-files=all"); got != "?? notes/Index.md" {
		t.Errorf("git sees:\n%s", got)
	}
}

func TestNotesResources(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.Write("notes/a/b é.md", "text")
	c := w.Serve()
	read := func(uri string) string {
		result, err := c.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: uri})
		if err != nil {
			return err.Error()
		}
		return result.Contents[0].Text
	}
	rig.Contains(t, read("notes://vault"), `"note_count":1`)
	for _, uri := range []string{"notes://note/a/b%20%C3%A9", "notes://note/a%2Fb%20%C3%A9"} {
		if got := read(uri); got != "text" {
			t.Errorf("%s is %q", uri, got)
		}
	}
	rig.Contains(t, read("notes://note/absent"), "not found")
}

func TestNotesCommands(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	if outcome := w.Pipe("# Plan\r\nfirst\r\n", "note", "create", "My plan", "-"); outcome.Code != 0 {
		t.Fatalf("%+v", outcome)
	}
	w.OK("note", "edit", "my plan", "replace_text", "second", "--target", "first")
	if got := w.OK("note", "read", "My plan"); got != "# Plan\r\nsecond\r\n" {
		t.Errorf("read %q", got)
	}
	w.OK("note", "edit", "Log", "append", "#Day/one", "--create")
	rig.Contains(t, w.OK("note", "list"), "My plan")
	if got := w.OK("note", "list", "--tag", "day"); !strings.HasPrefix(got, "Log\t") || strings.Count(got, "\n") != 1 {
		t.Errorf("listed %q", got)
	}
	if outcome := w.Run("note", "read", "My paln"); outcome.Code != 1 || !strings.Contains(outcome.Stderr, `did you mean "My plan"`) {
		t.Errorf("a miss gives %+v", outcome)
	}
	w.Write("notes/long.md", strings.Repeat("a line\n", 10_000))
	if got := w.OK("note", "read", "long"); got != w.Read("notes/long.md") {
		t.Errorf("printed %d bytes of a long note", len(got))
	}
}

func TestNotesCommandsTakeTextAndNeverBlankByMistake(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.Write("draft.txt", "from a file\n")
	w.Pipe("piped\n", "note", "create", "a")
	w.Pipe("more\n", "note", "edit", "a", "append")
	for _, outcome := range []rig.Outcome{w.Run("note", "update", "a"), w.Pipe("", "note", "update", "a"), w.Pipe("\n", "note", "update", "a"), w.Pipe("", "note", "update", "a", "-")} {
		if outcome.Code == 0 || !strings.Contains(outcome.Stderr, "there is no TEXT") {
			t.Errorf("an update with no text gives %+v", outcome)
		}
	}
	if got := w.Read("notes/a.md"); got != "piped\nmore\n" {
		t.Errorf("the note holds %q", got)
	}
	w.OK("note", "update", "a", "--file", w.Path("draft.txt"))
	rig.Contains(t, w.Read("notes/a.md"), "from a file")
	rig.Contains(t, w.OK("note", "update", "a", ""), "now empty", ".trash")
}

func TestNotesExcludedAfterTheyWereIndexed(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.Write("notes/Diary/monday.md", "narwhal")
	w.Write("notes/Why\uFE56.md", "narwhal")
	rig.Contains(t, w.OK("search", "narwhal"), "monday")
	w.Configure("plugins:\n  notes:\n    exclude: [diary/]\n    read_only: true\n")
	c := w.Serve()
	for range 2 {
		for _, found := range []string{c.OK("search_memory", rig.Args{"query": "narwhal"}), c.OK("list_notes", nil)} {
			rig.Contains(t, found, `"Why?"`)
			rig.Lacks(t, found, "Diary")
		}
		w.Write("notes/Diary/new/tuesday.md", "narwhal")
	}
	rig.Contains(t, c.Fail("read_note", rig.Args{"title": "Diary/monday"}), "exclude")
	rig.Contains(t, c.Fail("delete_note", rig.Args{"title": "Why?"}), "read-only")
	w.Write(".carryover.yaml", "plugins:\n  notes:\n    exclude: []\n")
	rig.Lacks(t, w.Run("search", "narwhal").Stdout, "Diary")
}

func TestNotesInAVaultOutsideAnyWorkspace(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.Configure("plugins:\n  notes:\n    dir: ~/My Vault\n")
	w.Workspace = w.UserHome
	w.Serve().OK("create_note", rig.Args{"title": "a", "content": "text"})
	if got := w.Read(filepath.Join(w.UserHome, "My Vault", "a.md")); got != "text" {
		t.Errorf("the note holds %q", got)
	}
}

func TestNotesFolderSetByAWorkspace(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.Write("docs/wiki/inside.md", "")
	w.Write(filepath.Join(w.Dir, "outside", "private.md"), "")
	w.Write(".carryover.yaml", "plugins:\n  notes:\n    dir: docs/wiki\n")
	rig.Contains(t, w.OK("note", "list"), "inside")
	w.Write(".carryover.yaml", "plugins:\n  notes:\n    dir: ../outside\n")
	outcome := w.Run("note", "list")
	rig.Lacks(t, outcome.Stdout, "private")
	rig.Contains(t, outcome.Stderr, ".carryover.yaml")
}

func TestNotesAppendedByTwoServers(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.Write("notes/log.md", "")
	var group sync.WaitGroup
	for server := range 2 {
		c := w.Serve()
		group.Go(func() {
			for i := range 100 {
				if _, err := c.Try("edit_note", rig.Args{"title": "log", "operation": "append", "content": fmt.Sprintf("<%d>", 100*server+i)}); err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	group.Wait()
	text := w.Read("notes/log.md")
	for i := range 200 {
		if count := strings.Count(text, fmt.Sprintf("<%d>\n", i)); count != 1 {
			t.Fatalf("line %d is there %d times", i, count)
		}
	}
}

func TestNotesFoundBySearchCanBeRead(t *testing.T) {
	t.Parallel()
	c := rig.New(t).Serve()
	c.OK("create_note", rig.Args{"title": "a/b", "content": "# Another heading\nnarwhal"})
	c.OK("update_note", rig.Args{"title": "a/b", "content": "# Another heading\nthe narwhal"})
	found := rig.Call[struct{ Hits []notesResult }](c, "search_memory", rig.Args{"query": "narwhal"})
	if len(found.Hits) != 1 {
		t.Fatalf("hits %+v", found.Hits)
	}
	for _, title := range []string{found.Hits[0].Title, found.Hits[0].Path} {
		rig.Contains(t, c.OK("read_note", rig.Args{"title": title}), "the narwhal")
	}
}

func TestNotesMoveOutlivesAKilledPlugin(t *testing.T) {
	needProcessList(t)
	t.Parallel()
	const linking = 150
	w := rig.New(t)
	w.Write("notes/Old.md", "")
	for i := range linking {
		w.Write(fmt.Sprintf("notes/%d.md", i), "[[Old]]")
	}
	c := w.Serve()
	c.OK("list_notes", nil)
	processes := w.Processes()
	var moving sync.WaitGroup
	moving.Go(func() { _, _ = c.Try("move_note", rig.Args{"title": "Old", "new_title": "New"}) }) // it fails, unless it outruns the kill
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		if _, err := os.Stat(w.Path("notes/New.md")); err == nil {
			break
		}
	}
	for _, process := range processes {
		if plugin, err := os.FindProcess(process.PID); err == nil && process.Name == "carryover-plugin-notes" {
			w.Must(plugin.Kill())
		}
	}
	moving.Wait()
	w.OK("note", "create", "Next", "")
	for i := range linking {
		if got := w.Read(fmt.Sprintf("notes/%d.md", i)); got != "[[New]]" {
			t.Fatalf("note %d holds %q", i, got)
		}
	}
}
