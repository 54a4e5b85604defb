package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/carryover/carryover/host/e2e/rig"
)

// chatIn is newChat for a session that starts in another folder.
func chatIn(w *rig.World, dir, name string) *chat {
	project := regexp.MustCompile(`[^a-zA-Z0-9]`).ReplaceAllString(dir, "-")
	return &chat{w: w, dir: dir, at: longAgo, path: filepath.Join(w.UserHome, ".claude", "projects", project, name+".jsonl")}
}

func TestSessionsOutlastTheirWorktree(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.Git("commit", "--allow-empty", "-m", "Start")
	w.Git("remote", "add", "origin", "https://example.com/shop.git")
	tree := func(name string) *chat {
		w.Git("worktree", "add", "-q", filepath.Join(w.Dir, name))
		return chatIn(w, filepath.Join(w.Dir, name), name).ask("Work in " + name)
	}
	w.Must(os.RemoveAll(tree("deleted").dir))
	committed := tree("committed")
	committed.use("Bash", rig.Args{"command": "git commit -m Add"}, w.Git("-C", committed.dir, "commit", "--allow-empty", "-m", "Add"))
	w.Git("worktree", "remove", committed.dir)
	w.Git("branch", "-D", "committed")
	for name, remote := range map[string]string{"recorded": "shop", "foreign": "other"} {
		meta := rig.Args{"id": name, "cwd": filepath.Join(w.Dir, name), "git": rig.Args{"repository_url": "https://example.com/" + remote + ".git"}}
		prompt := rig.Args{"type": "message", "role": "user", "content": []rig.Args{{"type": "input_text", "text": "Work in " + name}}}
		w.Write(filepath.Join(w.UserHome, ".codex", "sessions", "rollout-"+name+".jsonl"), hookJSON(rig.Args{"type": "session_meta", "payload": meta})+"\n"+
			hookJSON(rig.Args{"type": "response_item", "timestamp": longAgo, "payload": prompt})+"\n")
	}
	chatIn(w, filepath.Join(w.Dir, "stranger"), "stranger").ask("Work in stranger").
		use("Bash", rig.Args{"command": "git commit -m Add"}, "[main 4f2a9c1] Add")
	off := tree("unwilling")
	w.Write(filepath.Join(off.dir, ".carryover.yaml"), "plugins: {search: {keep_conversations: false}}\n")
	clone := chatIn(w, filepath.Join(w.Dir, "clone"), "clone").ask("Work in a clone")
	w.Git("clone", "-q", w.Workspace, clone.dir)
	clone.use("Bash", rig.Args{"command": "git commit -m Start"}, "[main "+w.Git("log", "-1", "--format=%h] %s"))
	w.OK("log", "--workspace", clone.dir)
	w.Must(os.RemoveAll(clone.dir))
	seen := filepath.Join(w.Dir, "seen")
	w.Git("worktree", "add", "-q", seen)
	w.OK("log")
	chatIn(w, seen, "seen").ask("Work in seen")
	w.Git("worktree", "remove", seen)
	w.Must(os.RemoveAll(off.dir))
	w.OK("log")
	chatIn(w, seen, "later").ask("Work in a later folder of that name")

	listed := w.OK("log")
	rig.Contains(t, listed, "in deleted", "in committed", "in recorded", "in seen")
	rig.Lacks(t, listed, "foreign", "stranger", "later", "unwilling", "clone")
}

func TestACallFromAboveKeepsNothingWhereKeepingIsOff(t *testing.T) {
	t.Parallel()
	const off = "plugins: {search: {keep_conversations: false}}\n"
	t.Run("in a repository", func(t *testing.T) {
		t.Parallel()
		w := rig.New(t)
		w.Write("private/.carryover.yaml", off)
		w.Write("open/.carryover.yaml", "# keep_conversations: false\n"+strings.Replace(off, "false", "true", 1))
		chatIn(w, w.Path("private/deep"), "private").ask("Feed the pelican")
		chatIn(w, w.Path("open"), "open").ask("Paint the shed")
		expectSessions(t, w.Serve(), nil, "Paint the shed")
	})
	t.Run("by the user's own settings", func(t *testing.T) {
		t.Parallel()
		w := rig.New(t)
		w.Write("private/deep/a.txt", "")
		w.Git("add", ".")
		w.Git("commit", "-m", "Start")
		closed, open := filepath.Join(w.Dir, "closed"), filepath.Join(w.Dir, "open")
		w.Git("worktree", "add", "-q", closed)
		w.Git("worktree", "add", "-q", open)
		item := func(dir, settings string) string { return "- {path: '" + dir + "', " + settings + "}\n" }
		w.Configure("workspaces:\n" + item(w.Path("private"), strings.TrimSpace(off)) + item(closed, "plugins: {search: {enabled: false}}") +
			item(w.Path("secret-*"), strings.TrimSpace(off)))
		for i, dir := range []string{w.Path("private/deep"), closed, filepath.Join(open, "private"), w.Path("secret-plans")} {
			chatIn(w, dir, "off"+strconv.Itoa(i)).ask("Feed the pelican")
		}
		chatIn(w, open, "open").ask("Paint the shed")
		rig.Lacks(t, w.OK("search", "pelican"), "Feed")
		expectSessions(t, w.Serve(), nil, "Paint the shed")
	})
	t.Run("where only a subfolder has it on", func(t *testing.T) {
		t.Parallel()
		w := rig.New(t)
		w.Write("open/a.txt", "")
		w.Configure(off + "workspaces:\n- {path: '" + w.Path("open") + "', plugins: {search: {keep_conversations: true}}}\n")
		newChat(w, "top", longAgo).ask("Feed the pelican")
		chatIn(w, w.Path("open"), "open").ask("Paint the shed")
		listed := w.OK("log", "--workspace", w.Path("open"))
		rig.Contains(t, listed, "Paint the shed")
		rig.Lacks(t, listed, "pelican")
	})
	t.Run("in a plain folder", func(t *testing.T) {
		t.Parallel()
		w := rig.New(t)
		w.Must(os.RemoveAll(w.Path(".git")))
		w.Write("child/a.txt", "")
		w.OK("config", "set", "--workspace", w.Path("child"), "--project", "plugins.search.keep_conversations", "false")
		chatIn(w, w.Path("child"), "child").ask("Feed the pelican")
		newChat(w, "own", longAgo).ask("Paint the shed")
		expectSessions(t, w.Serve(), nil, "Paint the shed")
	})
}

func TestASharedTurnIsTheParentsAndNotItsForks(t *testing.T) {
	t.Parallel()
	for _, names := range [][2]string{{"one", "two"}, {"two", "one"}} {
		w := rig.New(t)
		parent := newChat(w, names[0], longAgo).ask("Build the walrus exporter").write("walrus.go").commit("Add the exporter").reply("Built.")
		shared, records := w.Read(parent.path), parent.records
		parent.at = longAgo.AddDate(0, 0, 1)
		parent.ask("Paint the shed").write("shed.go")
		server := w.Serve()
		id := hitsFor(server, "shed")[0].Session
		fork := newChat(w, names[1], longAgo.AddDate(0, 0, 2))
		w.Write(fork.path, shared)
		fork.records = records
		fork.ask("Sweep the yard").write("yard.go")

		if hits := hitsFor(server, "walrus exporter"); len(hits) != 1 || hits[0].Session != id {
			t.Errorf("the parent is %s, and the hits are %+v", id, hits)
		}
		for _, filter := range []rig.Args{{"file": "walrus.go"}, {"commit": "HEAD"}, {"until": longAgo.Add(time.Hour)}} {
			if s := expectSessions(t, server, filter, "Build the walrus exporter")[0]; s.ID != id {
				t.Errorf("the parent is %s, and %v leads to %s", id, filter, s.ID)
			}
		}
		rig.Contains(t, w.OK("show", names[1]), "walrus exporter", "Sweep the yard")
		rig.Contains(t, w.OK("forget", id, "--json"), "starts with the same turns")
	}
}

func TestARewoundTurnIsFoundAndMarked(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	c := newChat(w, "rewound", longAgo).ask("Start").reply("Started.").ask("Feed the pelican").reply("Fed.")
	w.OK("search", "pelican")
	w.Write(c.path, w.Read(c.path)+hookJSON(rig.Args{"type": "user", "uuid": "5", "parentUuid": "2", "timestamp": longAgo, "message": rig.Args{"content": "Paint the shed"}})+"\n")
	rig.Contains(t, w.OK("search", "pelican"), "Feed the pelican", "rewound")
	rig.Contains(t, w.OK("show", "rewound", "--prompts-only"), "after a rewind or in a second terminal.\n\n**User:**\n> Feed the pelican")
}

func TestHistoryByFileFollowsRenames(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	newChat(w, "first", longAgo).ask("Write the queue").write("a.go").commit("Add the queue")
	for _, names := range [][2]string{{"a.go", "b.go"}, {"b.go", "c.go"}} {
		w.Git("mv", names[0], names[1])
		w.Git("commit", "-m", "Rename")
	}
	newChat(w, "second", time.Now().Add(time.Hour)).ask("Use the old name for something else").write("a.go")
	expectSessions(t, w.Serve(), rig.Args{"file": "c.go"}, "Write the queue")
}

func TestTheLeadingSessionIsReadWholeThoughAnOlderLogWasTouched(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	edit := func(c *chat, name string) {
		c.use("Write", rig.Args{"file_path": w.Path(name), "content": "x"}, "File created")
	}
	latest := newChat(w, "latest", time.Now().Add(-time.Hour)).ask("Build the aviary")
	latest.use("Bash", rig.Args{"command": "ls"}, strings.Repeat("a line\n", 1<<16))
	edit(latest, "middle.go")
	latest.use("Bash", rig.Args{"command": "ls"}, strings.Repeat("a line\n", 1<<17))
	edit(latest.ask("Now the roof"), "roof.go")
	older := newChat(w, "older", time.Now().Add(-48*time.Hour)).ask("Paint the shed")
	edit(older, "shed.go")
	w.Must(os.Chtimes(latest.path, time.Time{}, time.Now().Add(-time.Minute)))
	w.Must(os.Chtimes(older.path, time.Time{}, time.Now()))
	brief := w.OK("resume")
	rig.Contains(t, brief, "Now the roof", "middle.go")
	rig.Lacks(t, brief, "Only the start and the end")
}
