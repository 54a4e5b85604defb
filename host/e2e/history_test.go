package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/carryover/carryover/host/e2e/rig"
)

// chat writes a Claude Code session's log as it goes on.
type chat struct {
	w       *rig.World
	path    string
	dir     string
	at      time.Time
	records int
}

func newChat(w *rig.World, name string, at time.Time) *chat {
	project := regexp.MustCompile(`[^a-zA-Z0-9]`).ReplaceAllString(w.Workspace, "-")
	return &chat{w: w, dir: w.Workspace, at: at, path: filepath.Join(w.UserHome, ".claude", "projects", project, name+".jsonl")}
}

func (c *chat) add(role string, block rig.Args) *chat {
	c.records++
	record := rig.Args{
		"type": role, "uuid": fmt.Sprint(c.records), "parentUuid": fmt.Sprint(c.records - 1), "cwd": c.dir, "gitBranch": "main",
		"timestamp": c.at, "message": rig.Args{"role": role, "content": []rig.Args{block}},
	}
	c.w.Must(os.MkdirAll(filepath.Dir(c.path), 0o700))
	log, err := os.OpenFile(c.path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	c.w.Must(err)
	defer log.Close()
	_, err = log.WriteString(hookJSON(record) + "\n")
	c.w.Must(err)
	return c
}

func (c *chat) ask(text string) *chat { return c.add("user", rig.Args{"type": "text", "text": text}) }
func (c *chat) reply(text string) *chat {
	return c.add("assistant", rig.Args{"type": "text", "text": text})
}

func (c *chat) use(tool string, input rig.Args, output string) *chat {
	id := fmt.Sprint("call", c.records)
	return c.add("assistant", rig.Args{"type": "tool_use", "id": id, "name": tool, "input": input}).
		add("user", rig.Args{"type": "tool_result", "tool_use_id": id, "content": output})
}

func (c *chat) write(name string) *chat {
	c.w.Write(name, "package a\n")
	return c.use("Write", rig.Args{"file_path": c.w.Path(name)}, "ok")
}

// commit has the agent commit all that there is.
func (c *chat) commit(subject string) *chat {
	c.w.Git("add", "-A")
	return c.use("Bash", rig.Args{"command": "git commit -m '" + subject + "'"}, c.w.Git("commit", "-m", subject))
}

type turnHit struct {
	Kind, Title, Excerpt, Session, Client, Date, Path string
	Turn, Line                                        int
}

type turnHits struct {
	Hits     []turnHit
	Warnings []string
}

func hitsFor(c *rig.Client, query string) []turnHit {
	return rig.Call[turnHits](c, "search_memory", rig.Args{"query": query}).Hits
}

type listedSession struct {
	ID, Time, Client, Branch, Author, Title, State, Commit string
	Files                                                  []string
	Turn                                                   int
}

type listedSessions struct {
	Sessions   []listedSession
	Message    string
	NextCursor string `json:"next_cursor"`
}

func expectSessions(t *testing.T, c *rig.Client, arguments rig.Args, titles ...string) []listedSession {
	t.Helper()
	listed := rig.Call[listedSessions](c, "list_history", arguments).Sessions
	var got []string
	for _, s := range listed {
		got = append(got, s.Title)
	}
	if !slices.Equal(got, titles) {
		t.Fatalf("list_history %v has %q, want %q", arguments, got, titles)
	}
	return listed
}

// holding lists the files under a folder that have a word, in any letter case.
func holding(w *rig.World, dir, word string) (paths []string) {
	for path, text := range w.Files(dir) {
		if strings.Contains(strings.ToLower(text), word) {
			paths = append(paths, path)
		}
	}
	return paths
}

var longAgo = time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)

func TestAnOldConversationIsFoundAndOutlivesItsLog(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	token := "ghp_" + "x7Kq92LmZp04RtYw81NcVb35HdJs66AeQu10"
	c := newChat(w, "old", longAgo).ask("Set up the importer with " + token).reply("It is set up.").
		ask("Why is the marmalade import slow?").write("import.go").reply("Each row opened a connection.").
		ask("Now add a pool").reply("The pool is in.")
	server := w.Serve()
	check := func() turnHit {
		hits := hitsFor(server, "slow marmalade")
		want := turnHit{
			Kind: "conversation", Title: "Why is the marmalade import slow?", Turn: 2, Client: "claude-code", Date: longAgo.Local().Format(time.RFC3339),
			Excerpt: "User: Why is the marmalade import slow?\nAgent: Each row opened a connection.",
		}
		if len(hits) == 1 {
			want.Session, want.Path, want.Line = hits[0].Session, hits[0].Path, hits[0].Line
		}
		if len(hits) != 1 || hits[0] != want || strings.Split(w.Read(want.Path), "\n")[want.Line-1] != "> "+want.Title {
			t.Fatalf("the hits are %+v", hits)
		}
		return want
	}
	check()
	w.Must(os.Remove(c.path))
	w.Must(os.RemoveAll(filepath.Join(w.Home, "cache")))
	hit := check()
	rig.Contains(t, hitsFor(server, "import.go")[0].Excerpt, "User: Why is", "\nWrote: import.go\nAgent: Each row")

	read := func(arguments rig.Args) string {
		return rig.Call[struct{ Content string }](server, "read_history", arguments).Content
	}
	from := read(rig.Args{"id": hit.Session[:5], "turn": hit.Turn})
	rig.Contains(t, from, "## Turn 2 (", "- Wrote: `import.go`", "> The pool is in.")
	rig.Lacks(t, from, "importer")
	prompts := read(rig.Args{"id": "old", "prompts_only": true})
	rig.Contains(t, prompts, "importer with [REDACTED]", "Now add a pool")
	rig.Lacks(t, prompts, "connection")
	rig.Contains(t, server.Fail("read_history", rig.Args{"id": hit.Session, "turn": 9}), "its last is 3")
	rig.Contains(t, server.Fail("read_history", rig.Args{"id": "../x"}), "no session", "list_history")

	newChat(w, "old2", time.Now()).ask("Paint the shed").write("shed.go").reply("Painted.")
	rig.Contains(t, read(rig.Args{"id": "old"}), "marmalade") // a whole id need not be the start of only one
	brief := rig.Call[struct{ Brief string }](server, "resume_session", rig.Args{"session": hit.Session}).Brief
	rig.Contains(t, brief, "never closed", "> Now add a pool", "> The pool is in.", "import.go", "marmalade")
	rig.Lacks(t, brief, "Paint")

	if leaked := holding(w, w.Home, strings.ToLower(token[4:])); leaked != nil {
		t.Errorf("the token is in %v", leaked)
	}
	w.Must(filepath.WalkDir(filepath.Join(w.Home, "projects"), func(path string, entry fs.DirEntry, err error) error {
		if info, _ := entry.Info(); err == nil && runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("others may read %s", path)
		}
		return err
	}))
}

func TestALongSessionIsReadInPagesAndCrowdsOutNothing(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	c := newChat(w, "long", longAgo)
	for i := range 120 {
		c.at = c.at.Add(time.Minute)
		c.ask(fmt.Sprintf("Tune the queue retries, round %d", i)).reply("The queue retries are tuned. " + strings.Repeat(`"<é>" `, 80))
	}
	w.Write("notes/Operations.md", "Much else is said here. "+strings.Repeat("Water the plants. ", 40)+"The queue stops after five retries.\n")
	w.OK("remember", "Give the queue a fixed number of retries", "--kind", "decision")
	server := w.Serve()
	var kinds []string
	hits := hitsFor(server, "queue retries")
	for _, hit := range hits {
		kinds = append(kinds, hit.Kind)
	}
	if !slices.Contains(kinds, "note") || !slices.Contains(kinds, "decision") || !slices.Contains(kinds, "conversation") {
		t.Errorf("the hits are of the kinds %v", kinds)
	}

	var whole string
	for offset, pages := 0, 0; pages == 0 || offset > 0; pages++ {
		arguments := rig.Args{"id": "long", "offset": offset}
		page := rig.Call[struct {
			Content string
			Next    int `json:"next_offset"`
		}](server, "read_history", arguments)
		if size := len(server.OK("read_history", arguments)); size > 20_000 {
			t.Errorf("a page has %d bytes", size)
		}
		whole, offset = whole+page.Content, page.Next
	}
	for i := range 120 {
		if n := strings.Count(whole, fmt.Sprintf("round %d\n", i)); n != 1 {
			t.Errorf("prompt %d is there %d times", i, n)
		}
	}
}

func TestARecordAndItsConversationAreOneSession(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	c := newChat(w, "closed", time.Now().Add(-time.Minute)).ask("Build the walrus exporter, quokka").write("walrus.go").reply("The walrus exporter is built.")
	server := w.ServeAs("claude-code")
	before := expectSessions(t, server, nil, "Build the walrus exporter, quokka")[0]
	closed := rig.Call[struct{ Git struct{ Hash string } }](server, "end_session", rig.Args{"conversationSummary": "Built the walrus exporter", "nextSteps": []string{"Feed it"}})
	after := expectSessions(t, server, nil, "Built the walrus exporter")[0]
	if before.State != "live" || after.State != "closed" || after.ID != before.ID || after.Commit != closed.Git.Hash || !slices.Equal(after.Files, []string{"walrus.go"}) {
		t.Errorf("the session was %+v, and is %+v", before, after)
	}
	if hits := hitsFor(server, "walrus exporter"); len(hits) != 1 || hits[0].Session != after.ID || hits[0].Turn != 1 {
		t.Errorf("the hits are %+v", hits)
	}
	rig.Contains(t, server.OK("read_history", rig.Args{"id": after.ID}), "## Closed (", "- Feed it", "## Turn 1")
	rig.Lacks(t, w.Git("log", "-p"), "quokka")

	c.at = time.Now().Add(2 * time.Second)
	c.ask("Rename the walrus exporter").reply("Renamed.")
	if state := expectSessions(t, server, nil, "Built the walrus exporter")[0].State; state != "live" || len(hitsFor(server, "walrus exporter")) != 2 {
		t.Errorf("after more work, the session is %s, with the hits %+v", state, hitsFor(server, "walrus exporter"))
	}

	w.OK("end", "Swept the yard", "--next-steps", "Rake it")
	brief := w.OK("resume", "--session", after.ID)
	rig.Contains(t, brief, "Built the walrus exporter", "Rename the walrus", "[lapsed] Feed it")
	rig.Lacks(t, brief, "yard", "Rake")
}

func TestACloseAndAHookTakeLogsIn(t *testing.T) {
	t.Parallel()
	for name, run := range map[string]func(*rig.World){
		"close": func(w *rig.World) { w.OK("end", "Did something else") },
		"hook":  func(w *rig.World) { w.Pipe(hookCursorStart(w.Workspace), "hook", "cursor") },
	} {
		w := rig.New(t)
		newChat(w, "old", longAgo).ask("Feed the pelican").reply("Fed.")
		rig.Eventually(t, "a "+name+" keeps the conversation", func() bool { run(w); return holding(w, w.Home, "pelican") != nil })
	}
}

func TestASecretSettingThatWasPastedIsNotQuoted(t *testing.T) {
	t.Parallel()
	const token = "quietmeadowlantern"
	w := rig.New(t)
	w.Configure("plugins: {notion: {token: " + token + "}}\n")
	newChat(w, "pasted", time.Now().Add(-time.Hour)).ask("Try the upload with " + token + " now").write("upload.go").reply(`It says "no" to ` + token)
	for _, command := range [][]string{{"search", "upload"}, {"show", "pasted"}, {"log"}, {"resume"}, {"summarize"}, {"continue", "--print"}} {
		printed := w.OK(command...)
		if command[0] != "continue" {
			printed += w.OK(append(command, "--json")...)
		}
		rig.Contains(t, printed, "with [REDACTED] now")
		rig.Lacks(t, printed, token)
	}
	c := w.Serve()
	rig.Lacks(t, c.OK("search_memory", rig.Args{"query": "upload"}), token)

	// A note must read back as it is, or the next update would spoil it.
	w.Write("notes/Keys.md", token)
	rig.Contains(t, c.OK("read_note", rig.Args{"title": "Keys"}), token)
}

func TestNothingIsKeptWhenThatIsTurnedOff(t *testing.T) {
	t.Parallel()
	const off, on = "plugins: {search: {keep_conversations: false}}\n", "plugins: {search: {keep_conversations: true}}\n"
	for name, c := range map[string]struct{ user, workspace string }{
		"by the user":            {off, ""},
		"against the repository": {off, on},
		"by the repository":      {"", off},
		"with the transcripts":   {"transcripts: false\n", ""},
		"with the plugin":        {"plugins: {search: {enabled: false}}\n", ""},
		"in a wrong place":       {"keep_conversations: false\n", ""},
		"with a wrong word":      {"plugins: {search: {keep_conversations: never}}\n", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := rig.New(t)
			w.Configure(c.user)
			w.Write(".carryover.yaml", c.workspace)
			newChat(w, "old", longAgo).ask("Feed the pelican").reply("Fed.")
			w.Pipe(hookCursorStart(w.Workspace), "hook", "cursor")
			for _, command := range [][]string{{"search", "bird"}, {"log"}, {"end", "Did something else"}} {
				w.Run(command...)
			}
			if kept := holding(w, w.Home, "pelican"); kept != nil {
				t.Errorf("it is in %v", kept)
			}
			rig.Lacks(t, w.Run("init", "cursor").Stdout, "conversations are kept")
		})
	}
	rig.Contains(t, rig.New(t).OK("init", "cursor"), "conversations are kept", "plugins.search.keep_conversations")
}

func TestHistoryByDayClientAndFile(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	day := func(n int) string { return longAgo.Local().AddDate(0, 0, n).Format(time.DateOnly) }
	long := newChat(w, "long", longAgo).ask("Monday and Wednesday").write("src/queue.go").reply("Done.")
	long.at = longAgo.AddDate(0, 0, 2)
	long.reply("The permission came late.").ask("Go on").write("src/pool.go").reply("Done.")
	newChat(w, "short", longAgo.AddDate(0, 0, 1)).ask("Tuesday").write("docs/queue.go").reply("Done.")
	w.OK("end", "Today", "--commit", "none")
	server := w.Serve()

	expectSessions(t, server, nil, "Today", "Monday and Wednesday", "Tuesday")
	expectSessions(t, server, rig.Args{"since": day(1), "until": day(1)}, "Tuesday")
	if s := expectSessions(t, server, rig.Args{"until": day(0)}, "Monday and Wednesday")[0]; !strings.HasPrefix(s.Time, day(0)) || s.State != "unclosed" {
		t.Errorf("Monday's session is %+v", s)
	}
	expectSessions(t, server, rig.Args{"since": "today"}, "Today")
	old := func(file string) rig.Args { return rig.Args{"client": "claude-code", "file": file} }
	expectSessions(t, server, old("queue.go"), "Monday and Wednesday", "Tuesday")
	expectSessions(t, server, old("./docs/"), "Tuesday")
	expectSessions(t, server, old("ueue.go"))
	if s := expectSessions(t, server, old(w.Path("src/pool.go")), "Monday and Wednesday")[0]; s.Turn != 2 || s.Files[0] != "src/pool.go" {
		t.Errorf("the session of pool.go is %+v", s)
	}
	rig.Contains(t, server.OK("list_history", rig.Args{"client": "claude"}), "clients are", "claude-code")
	rig.Contains(t, server.Fail("list_history", rig.Args{"since": "Tuesday"}), "not a date")
	rig.Contains(t, server.Fail("list_history", rig.Args{"since": day(1), "until": day(0)}), "later than")

	first := rig.Call[listedSessions](server, "list_history", rig.Args{"limit": 2})
	expectSessions(t, server, rig.Args{"cursor": first.NextCursor}, "Tuesday")
}

func TestHistoryByCommit(t *testing.T) {
	t.Parallel()
	squash := func(message ...string) func(*rig.World) {
		return func(w *rig.World) {
			w.Git("merge", "--squash", "topic")
			w.Git(append([]string{"commit", "--no-edit"}, message...)...)
		}
	}
	for name, c := range map[string]struct {
		private, pruned bool
		merge           func(*rig.World)
	}{
		"merge":                         {false, true, func(w *rig.World) { w.Git("merge", "--no-ff", "--no-edit", "topic") }},
		"git's squash":                  {false, true, squash()},
		"a forge's squash, in private":  {true, true, squash("-m", "Topic (#7)\n\n* Add the lamp\n\n* Wire the switch")},
		"a reworded squash, in private": {true, false, squash("-m", "Light")},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := rig.New(t)
			if c.private {
				w.OK("init", "--profile", "private", "cursor")
			}
			newChat(w, "base", longAgo).ask("Start").write("base.go").commit("Start").reply("Done.")
			w.Git("checkout", "-qb", "topic")
			newChat(w, "lamp", time.Now().Add(-time.Hour)).ask("Think").reply("Yes.").ask("Lamp").write("lamp.go").commit("Add the lamp").reply("Done.")
			lamp := w.Git("rev-parse", "--short", "HEAD")
			w.Write("lamp.go", "package a // wired\n")
			w.OK("end", "Switch", "--commit-message", "Wire the switch")
			server := w.Serve()
			expectSessions(t, server, rig.Args{"commit": "HEAD"}, "Switch")

			w.Git("checkout", "-q", "main")
			c.merge(w)
			expectSessions(t, server, rig.Args{"commit": lamp}, "Think")
			w.Git("branch", "-D", "topic")
			if c.pruned {
				w.Git("reflog", "expire", "--expire=now", "--all")
				w.Git("gc", "-q", "--prune=now")
			}
			expectSessions(t, server, rig.Args{"commit": w.Git("rev-parse", "HEAD")}, "Switch", "Think")
			if s := expectSessions(t, server, rig.Args{"commit": lamp}, "Think")[0]; s.Turn != 2 {
				t.Errorf("the session is %+v", s)
			}
			w.Write("other.go", "package a\n")
			w.Git("add", "other.go")
			w.Git("commit", "-m", "Add the lamp")
			expectSessions(t, server, rig.Args{"commit": "HEAD"})
			rig.Contains(t, server.Fail("list_history", rig.Args{"commit": "--all"}), "not one commit")
		})
	}
}

func TestACommitByHandLeadsToTheSessionsThatEditedItsFiles(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	first := newChat(w, "first", longAgo).ask("First").write("a.go").reply("Done.")
	w.Git("add", ".")
	w.Git("commit", "-m", "Mine")
	first.at = time.Now().Add(time.Hour)
	first.ask("Again, after the commits").write("a.go")
	w.Write("a.go", "package b\n")
	w.Git("commit", "-am", "Mine alone")
	server := w.Serve()
	expectSessions(t, server, rig.Args{"commit": "HEAD~"}, "First")
	rig.Contains(t, server.OK("list_history", rig.Args{"commit": "HEAD~"}), "No session is seen to make this commit")
	expectSessions(t, server, rig.Args{"commit": "HEAD"})
}

func TestACommitAlsoLeadsToTheSessionThatLeftItsWork(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	newChat(w, "writer", longAgo).ask("Writer").write("a.go")
	newChat(w, "finisher", time.Now()).ask("Finisher").write("b.go").commit("Add both")
	server := w.Serve()
	writer := expectSessions(t, server, rig.Args{"commit": "HEAD"}, "Finisher", "Writer")[1]
	rig.Contains(t, server.OK("list_history", rig.Args{"commit": "HEAD"}), "this one: "+writer.ID+".")
}

func TestAKeptFileThatWasEditedIsRedactedAgainAndRepaired(t *testing.T) {
	t.Parallel()
	const token = "ghp_" + "x7Kq92LmZp04RtYw81NcVb35HdJs66AeQu10"
	w := rig.New(t)
	newChat(w, "old", longAgo).ask("Feed the pelican").reply("Fed.")
	server := w.Serve()
	id := expectSessions(t, server, nil, "Feed the pelican")[0].ID
	paths, _ := filepath.Glob(filepath.Join(w.Home, "projects", "*", "conversations", id+".md"))
	edit := func(from, to string) {
		file, err := os.ReadFile(paths[0])
		w.Must(err)
		w.Must(os.WriteFile(paths[0], []byte(strings.Replace(string(file), from, to, 1)), 0o600))
	}
	edit("Fed.", "Fed. "+token)
	out := filepath.Join(w.Dir, "pages")
	w.OK("browse", "--out", out)
	if rig.Lacks(t, w.OK("show", id), token); holding(w, out, token) != nil {
		t.Error("a page has the token")
	}
	edit(`"format"`, "format")
	rig.Contains(t, w.Run("show", id).Stderr, "damaged")
	rig.Contains(t, w.OK("show", id), "Feed the pelican")
}

func TestACommitLeadsToNoSessionOfAnotherCommit(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.Git("commit", "--allow-empty", "-m", "Start")
	w.Git("checkout", "-qb", "topic")
	older := newChat(w, "older", longAgo).ask("Older").write("a.go").write("empty.go")
	w.Git("add", ".")
	older.use("Bash", rig.Args{"command": "git commit"}, w.Git("commit", "-m", "One", "--date", longAgo.Format(time.RFC3339)))
	w.Write("a.go", "package b\n")
	newChat(w, "newer", time.Now()).ask("Newer").commit("Two")
	w.Git("checkout", "-q", "main")
	newChat(w, "beside", time.Now()).ask("Beside").write("b.go").write("empty.go").commit("Three")
	server := w.Serve()
	expectSessions(t, server, rig.Args{"commit": "main"}, "Beside")
	w.Git("rebase", "main", "topic")
	expectSessions(t, server, rig.Args{"commit": "topic"}, "Newer")
}

func TestWhatIsForgottenWhileKeepingIsOffIsNeverTakenIn(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.Configure("plugins: {search: {keep_conversations: false}}\n")
	older := newChat(w, "older", longAgo).ask("Feed the pelican").reply("Fed.")
	w.Must(os.Chtimes(older.path, longAgo, longAgo))
	newChat(w, "named", time.Now()).ask("Wash the pelican").reply("Washed.")
	w.OK("forget", "--before", "7d")
	w.OK("forget", "named")
	rig.Lacks(t, w.OK("resume"), "pelican")
	newChat(w, "other", time.Now()).ask("Paint the shed").reply("Painted.")
	w.Configure("")
	expectSessions(t, w.Serve(), nil, "Paint the shed")
}

func TestForgetLeavesNoByte(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.Git("commit", "--allow-empty", "-m", "Start")
	tree := filepath.Join(w.Dir, "tree")
	w.Git("worktree", "add", "-q", tree)
	secret := newChat(w, "secret", time.Now().Add(-time.Hour)).ask("The door code is zebrafinch").write("door.go").reply("Noted: zebrafinch.")
	newChat(w, "older", longAgo).ask("Feed the pelican").reply("Fed.")
	newChat(w, "other", time.Now().Add(-2*time.Hour)).ask("Paint the shed").reply("Painted.")
	here, there := w.Serve(), w.Serve("--workspace", tree)
	id := hitsFor(here, "zebrafinch")[0].Session
	if hits := hitsFor(there, "zebrafinch"); len(hits) != 1 {
		t.Fatalf("the worktree has the hits %+v", hits)
	}

	if out := w.Run("forget", id, "nonesuch"); out.Code == 0 || holding(w, w.Home, "zebrafinch") == nil {
		t.Fatalf("an unknown id gave %+v", out)
	}
	w.OK("forget", id[:6])
	w.OK("forget", id)
	secret.ask("Say zebrafinch again").reply("No.")
	for _, server := range []*rig.Client{nil, here, there} {
		if server != nil && (len(hitsFor(server, "zebrafinch")) != 0 || len(hitsFor(server, "shed")) != 1) {
			t.Errorf("the hits are %+v and %+v", hitsFor(server, "zebrafinch"), hitsFor(server, "shed"))
		}
		if left := holding(w, w.Home, "zebrafinch"); left != nil {
			t.Errorf("it is still in %v", left)
		}
	}
	rig.Lacks(t, w.OK("resume"), "zebrafinch")

	w.OK("forget", "--before", "7d")
	expectSessions(t, here, nil, "Paint the shed")
	newChat(w, "unseen", longAgo).ask("Never taken in").reply("No.")
	rig.Contains(t, w.Run("forget", "--all").Stderr, "2 conversations", "--yes")
	w.OK("forget", "--all", "--yes")
	expectSessions(t, here, nil)
	rig.Contains(t, w.Run("forget").Stderr, "--before")
}

func TestServersThatAreKilledInIntakeKeepEachTurnOnce(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	chats := []*chat{newChat(w, "a", longAgo), newChat(w, "b", longAgo)}
	const rounds, turns = 6, 20
	for round := range rounds {
		for i, c := range chats {
			for turn := range turns {
				c.at = c.at.Add(time.Minute)
				c.ask(fmt.Sprintf("Mark %d-%d-%d.", i, round, turn)).reply(strings.Repeat("Some words of a reply. ", 200))
			}
		}
		var searches sync.WaitGroup
		for range 2 {
			searches.Go(func() { _ = w.Command("search", "mark").Run() }) // it may be killed
		}
		time.Sleep(time.Duration(round*25) * time.Millisecond)
		for _, process := range w.Processes() {
			process.Kill()
		}
		searches.Wait()
	}
	if found := rig.Call[turnHits](w.Serve(), "search_memory", rig.Args{"query": "mark"}); len(found.Hits) == 0 || found.Warnings != nil {
		t.Errorf("the search gave %+v", found)
	}
	var kept string
	for path, text := range w.Files(filepath.Join(w.Home, "projects")) {
		if strings.HasSuffix(path, ".md") {
			kept += text
		}
	}
	marks := regexp.MustCompile(`(?m)^> Mark .*`).FindAllString(kept, -1)
	slices.Sort(marks)
	if want := len(chats) * rounds * turns; len(marks) != want || len(slices.Compact(marks)) != want || strings.Count(kept, "**Agent:**") != want {
		t.Errorf("%d prompts and %d replies are kept, want %d", len(marks), strings.Count(kept, "**Agent:**"), want)
	}
}
