package e2e

import (
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/carryover/carryover/host/e2e/rig"
)

// fakeOpener writes a program that notes its arguments, one to a line, beside itself.
func fakeOpener(t *testing.T, w *rig.World, name string) (path string) {
	if runtime.GOOS == "windows" {
		t.Skip("it needs sh")
	}
	path = filepath.Join(w.Dir, "open ers", name)
	w.Write(path, "#!/bin/sh\nprintf '%s\\n' \"$@\" > \"$0.tmp\" && mv \"$0.tmp\" \"$0.got\"\n")
	w.Must(os.Chmod(path, 0o700))
	return path
}

func expectPrivate(t *testing.T, w *rig.World, dir string) {
	t.Helper()
	w.Must(filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has the mode %v", path, info.Mode())
		}
		return err
	}))
}

func TestBrowseOpensItsPagesThroughNoShell(t *testing.T) {
	w := rig.New(t) // not in parallel, as another test's fork could hold the new scripts open
	system, own := fakeOpener(t, w, map[bool]string{true: "open", false: "xdg-open"}[runtime.GOOS == "darwin"]), fakeOpener(t, w, "own")
	w.Env = append(w.Env, "PATH="+filepath.Dir(system)+":"+os.Getenv("PATH"), "CARRYOVER_HOME="+filepath.Join(w.Dir, "a `home` #1"))
	newChat(w, "one", longAgo).ask("Tune the marmalade import").reply("Done.")
	w.OK("browse", "--out", filepath.Join(w.Dir, "out"))
	if got, _ := filepath.Glob(filepath.Join(filepath.Dir(system), "*.*")); got != nil {
		t.Errorf("--out started %q", got)
	}
	for _, test := range []struct{ browser, opener, before string }{
		{"", system, ""}, {own, own, ""}, {"missing:false:own --new-window ;true", own, "--new-window\n;true\n"}, {"own --url=%s", own, "--url="},
	} {
		w.Env = append(w.Env, "BROWSER="+test.browser)
		page := strings.TrimSpace(w.OK("browse"))
		rig.Eventually(t, "the opener runs", func() bool { _, err := os.Stat(test.opener + ".got"); return err == nil })
		if got := w.Read(test.opener + ".got"); got != test.before+fileURL(page)+"\n" {
			t.Errorf("BROWSER=%s gave %q for %s", test.browser, got, page)
		}
		w.Must(os.Remove(test.opener + ".got"))
	}
	w.Env = append(w.Env, "BROWSER=missing")
	got := w.Run("browse")
	page := strings.TrimSpace(got.Stdout)
	if got.Code != 0 || !strings.HasPrefix(page, filepath.Join(w.Dir, "a `home` #1", "projects")) {
		t.Fatalf("%+v", got)
	}
	rig.Contains(t, got.Stderr+w.Read(page), "No browser was opened", "Tune the marmalade import")
	expectPrivate(t, w, filepath.Dir(page))
	if status := w.Git("status", "--porcelain", "--ignored"); status != "" {
		t.Errorf("the workspace has %s", status)
	}
	rig.Lacks(t, w.OK("tools"), "browse")
}

func TestPagesShowTodaysItemsAndNoSecret(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	token := "ghp_" + "x7Kq92LmZp04RtYw81NcVb35HdJs66AeQu10"
	hidden := token[:9] + "\u200b" + token[9:]
	plantRecord(w, rig.Args{"id": token, "client": token, "author": token, "branch": hidden, "why": token}, strings.Repeat("word ", 16)+hidden,
		"### Decisions Made\n- Use "+hidden+"\n### Rules\n- Send "+token+"\n### Files Changed\n- a/"+token+"\n")
	remember := func(args ...string) string {
		var item struct{ ID string }
		w.Must(json.Unmarshal([]byte(w.OK(append([]string{"remember", "--json"}, args...)...)), &item))
		return item.ID
	}
	remember("Queue in Postgres", "--kind", "decision", "--replaces", remember("Queue in Redis", "--kind", "decision"))
	w.OK("retire", remember("Rotate the logs", "--kind", "task"))
	out := filepath.Join(w.Dir, "out")
	current, ended, _ := strings.Cut(w.Read(strings.TrimSpace(w.OK("browse", "--out", out))), "no longer in force")
	rig.Contains(t, current, "Queue in Postgres", "Send [REDACTED]")
	rig.Lacks(t, current, "Redis", "Rotate the logs")
	rig.Contains(t, ended, "Queue in Redis", "Replaced by: Queue in Postgres")
	for path, text := range w.Files(out) {
		rig.Lacks(t, path+text, token[:9], token[30:])
	}
}

func TestOnlyThePagesThatChangeAreWrittenAgain(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	out := filepath.Join(w.Dir, "out")
	pageWith := func(word string) string {
		t.Helper()
		w.OK("browse", "--out", out)
		pages := holding(w, filepath.Join(out, "session-pages"), word)
		if len(pages) != 1 {
			t.Fatalf("%q have %s", pages, word)
		}
		return pages[0]
	}
	newChat(w, "still", longAgo).ask("Draw the pelican").reply("It has a beak.")
	growing := newChat(w, "growing", longAgo).ask("Tune the import").reply("Soon.")
	still := pageWith("pelican")
	w.Must(os.Chtimes(still, longAgo, longAgo))
	growing.reply("The marmalade is fast.")
	grown := pageWith("marmalade")
	plantRecord(w, rig.Args{"id": "0123456789ab", "transcript": rig.Args{"client": "claude-code", "id": "growing"}}, "Fed the walrus.", "")
	if info, err := os.Stat(still); pageWith("walrus") != grown || err != nil || !info.ModTime().Equal(longAgo) {
		t.Errorf("the record is on another page, or %s was written again", still)
	}
	w.Must(os.RemoveAll(w.Path(".agent-os")))
	plantRecord(w, rig.Args{"id": "ba9876543210"}, "Fed the heron.", "")
	heron := pageWith("heron")
	w.Must(os.RemoveAll(w.Path(".agent-os")))
	pageWith("marmalade")
	if _, err := os.Stat(heron); err == nil {
		t.Error("a session that is gone keeps its page")
	}
}

func TestPagesInAWorkingTreeStayOutOfGit(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	newChat(w, "one", longAgo).ask("Tune the marmalade import").reply("Done.")
	w.Write(".gitignore", "!*.html\n!*/\n")
	w.Write("docs/guide.html", "mine")
	top := w.Workspace
	w.Workspace = w.Path("docs")
	for out, want := range map[string]string{".": w.Workspace, "new/pages": w.Path("new/pages"), "~/pages": filepath.Join(w.UserHome, "pages")} {
		if page := strings.TrimSpace(w.OK("browse", "--out="+out)); page != filepath.Join(want, "index.html") {
			t.Errorf("--out=%s wrote %s", out, page)
		}
	}
	expectPrivate(t, w, w.Path("new"))
	w.Workspace = top
	if status := w.Git("status", "--porcelain", "-uall"); status != "?? .gitignore\n?? docs/guide.html" {
		t.Errorf("git sees %s", status)
	}
	w.OK("end", "Wrote the guide.")
	committed := w.Git("log", "-p")
	rig.Contains(t, committed, "docs/guide.html")
	rig.Lacks(t, committed, "marmalade", "index.html")

	w.Git("add", "-f", "docs/new")
	w.Must(os.RemoveAll(w.Path("docs/new")))
	rig.Contains(t, w.Run("browse", "--out", "docs/new/pages").Stderr, "git tracks")
	if _, err := os.Stat(w.Path("docs/new")); err == nil {
		t.Error("pages were written where git tracks them")
	}
}

func TestBrowseChangesNoFileOfTheUsers(t *testing.T) {
	t.Parallel()
	w, other := rig.New(t), rig.New(t)
	newChat(w, "one", longAgo).ask("Tune the import").reply("Done.")
	refused := func(out, cause string) {
		t.Helper()
		before := w.Files(out)
		if got := w.Run("browse", "--out", out); got.Code != 1 || !strings.Contains(got.Stderr, cause) || !maps.Equal(before, w.Files(out)) {
			t.Errorf("%s: %+v", cause, got)
		}
	}
	for _, name := range []string{"index.html", "timeline.html", "files.html", "session-pages", ".gitignore"} {
		out := filepath.Join(w.Dir, "with"+name)
		w.Write(filepath.Join(out, name), "mine")
		refused(out, name)
	}
	refused(filepath.Join(w.Dir, "withindex.html", "index.html"), "is not a folder")
	other.OK("browse", "--out", filepath.Join(w.Dir, "others"))
	refused(filepath.Join(w.Dir, "others"), "is not one of this project's pages")
	w.Write("linked/mine.txt", "mine")
	if os.Symlink("gone.html", w.Path("linked/files.html")) == nil {
		rig.Contains(t, w.Run("browse", "--out", "linked").Stderr, "files.html is not one of")
	}
	if got := w.Run("browse", "--out", ""); got.Code != 2 {
		t.Errorf("an empty --out gives %+v", got)
	}

	mine := []string{"out/notes.html", "out/session-pages/0123456789ab.html"}
	for _, name := range mine {
		w.Write(name, "mine")
	}
	w.OK("browse", "--out", "out")
	w.OK("forget", "--all", "--yes")
	w.OK("browse", "--out", "out")
	for _, name := range mine {
		rig.Contains(t, w.Read(name), "mine")
	}
}

func TestForgetReachesEveryFolderOfPages(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.Env = append(w.Env, "BROWSER=no-such-browser")
	newChat(w, "going", longAgo).ask("Tune the marmalade import").use("Write", rig.Args{"file_path": w.Path("marmalade.go")}, "ok").reply("The marmalade is fast.")
	newChat(w, "staying", longAgo.Add(24*time.Hour)).ask("Draw the pelican").reply("It has a beak.")
	newChat(w, "closed", longAgo.Add(-2*time.Hour)).ask("Sort the marmalade").reply("Sorted.")
	plantRecord(w, rig.Args{"id": "0123456789ab", "transcript": rig.Args{"client": "claude-code", "id": "closed"}}, "Sorted the jars.", "")
	w.Git("add", "-A")
	w.Git("commit", "-m", "Start")
	outside, moved := filepath.Join(w.Dir, "outside"), filepath.Join(w.Dir, "moved", "pages")
	home := filepath.Dir(strings.TrimSpace(w.OK("browse")))
	for _, out := range []string{outside, moved, "inside"} {
		w.OK("browse", "--out", out)
	}
	newChat(w, "later", longAgo.Add(48*time.Hour)).ask("Feed the walrus").reply("Fed.")
	w.OK("log")
	w.Must(os.RemoveAll(filepath.Dir(moved)))
	w.Write(filepath.Dir(moved), "now a file")
	w.Must(os.Rename(w.Workspace, w.Workspace+"-renamed"))
	w.Workspace += "-renamed"
	folders := []string{home, outside, w.Path("inside")}
	for _, dir := range folders {
		if n := len(holding(w, dir, "marmalade")); n != 5 {
			t.Fatalf("%d pages in %s have the word", n, dir)
		}
	}

	got := w.Run("forget", "going", "closed")
	if rig.Contains(t, got.Stderr, moved+", which is gone"); got.Code != 0 {
		t.Fatalf("%+v", got)
	}
	for _, dir := range folders {
		all := strings.Join(slices.Collect(maps.Values(w.Files(dir))), "")
		rig.Lacks(t, all, "marmalade", "walrus")
		rig.Contains(t, all, "It has a beak.", "Its conversation was forgotten.")
		rig.Contains(t, w.Read(filepath.Join(dir, "timeline.html")), "Draw the pelican", "Sorted the jars.")
	}
	rig.Lacks(t, w.Run("forget", "--all", "--yes").Stderr, "is gone")
	if left := slices.Concat(holding(w, home, "pelican"), holding(w, outside, "pelican")); left != nil {
		t.Errorf("%q still have it", left)
	}
}
