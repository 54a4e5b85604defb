package e2e

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/carryover/carryover/host/e2e/rig"
)

const ownRules = "# Rules\n\n- Use tabs\n"

// withRules makes a world whose one commit has an AGENTS.md.
func withRules(t *testing.T) *rig.World {
	w := rig.New(t)
	w.Write("AGENTS.md", ownRules)
	w.Git("add", ".")
	w.Git("commit", "-m", "Start")
	return w
}

// tree has the text of the workspace's files by name, less git's own.
func tree(w *rig.World) map[string]string {
	files := map[string]string{}
	for path, text := range w.Files(w.Workspace) {
		if name := filepath.ToSlash(path[len(w.Workspace)+1:]); name != ".git" && !strings.HasPrefix(name, ".git/") {
			files[name] = text
		}
	}
	return files
}

// wantTree passes over the records.
func wantTree(t *testing.T, w *rig.World, want ...string) {
	t.Helper()
	got := slices.DeleteFunc(slices.Sorted(maps.Keys(tree(w))), func(name string) bool { return strings.HasPrefix(name, ".agent-os/sessions/") })
	if slices.Sort(want); !slices.Equal(got, want) {
		t.Errorf("the workspace holds %q, want %q", got, want)
	}
}

// closeWith closes a session that wrote one file, and returns the files of its commit.
func closeWith(w *rig.World, file string) []string {
	w.Write(file, "work\n")
	w.OK("end", "Wrote "+file, "--next-steps", "Test "+file)
	return strings.Fields(w.Git("show", "--name-only", "--format="))
}

func wantPrivate(t *testing.T, w *rig.World, file string) {
	t.Helper()
	want := tree(w)
	want[file] = "work\n"
	w.OK("note", "create", "About "+file, "A private thought")
	w.OK("checkpoint", "Half way")
	w.OK("call", "export_summary", `{"summary": "Half way through", "subject": "half"}`)
	w.OK("sync")
	closeWith(w, file)
	if got := tree(w); !maps.Equal(got, want) {
		t.Errorf("%s holds %q", w.Workspace, slices.Sorted(maps.Keys(got)))
	}
	rig.Contains(t, w.Run("doctor").Stdout, "profile: private")
}

func TestPrivateHoldsWhereverTheProjectIs(t *testing.T) {
	t.Parallel()
	w := withRules(t)
	w.OK("init", "--profile", "private", "claude-code", "cursor")
	wantTree(t, w, "AGENTS.md")
	rig.Contains(t, w.Read(filepath.Join(w.UserHome, ".cursor/mcp.json")), "carryover")
	wantPrivate(t, w, "a.go")
	if got := w.Git("show", "--name-only", "--format="); got != "a.go" {
		t.Errorf("the close committed %q", got)
	}
	rig.Lacks(t, strings.ToLower(w.Git("log", "--format=%B")), "carryover")
	// Without a trailer, the commit is still known as the close's.
	rig.Contains(t, w.OK("end", "Wrote a.go", "--next-steps", "Test a.go", "--json"), w.Git("rev-parse", "HEAD"))
	w.OK("init", "codex")
	wantTree(t, w, "AGENTS.md", "a.go")
	if refused := w.Run("init", "--team", "codex"); refused.Code != 1 || !strings.Contains(refused.Stderr, "private") {
		t.Errorf("--team: %+v", refused)
	}

	first, linked, renamed := w.Workspace, filepath.Join(w.Dir, "linked"), filepath.Join(w.Dir, "renamed")
	w.Git("worktree", "add", "-b", "other", linked)
	w.Workspace = linked
	wantPrivate(t, w, "b.go")
	w.Must(os.Rename(first, renamed))
	rig.Contains(t, w.Run("doctor").Stdout, "profile: private") // git has not repaired the worktree
	w.Workspace = renamed
	wantPrivate(t, w, "c.go")
	rig.Contains(t, w.OK("note", "list"), "About a.go", "About b.go")
	w.Write("sub/keep", "")
	rig.Contains(t, w.OK("config", "get", "sessions.store", "--workspace", w.Path("sub")), "home")

	// Another folder takes the old path, and a profile of its own.
	w.Git("clone", renamed, first)
	w.Workspace = first
	w.OK("init", "--profile", "full", "codex")
	rig.Contains(t, w.Run("doctor").Stdout, "profile: full")
	w.Workspace = renamed
	rig.Contains(t, w.Run("doctor").Stdout, "profile: private")
}

func TestPrivateFollowsAFolderWithoutGitAndACopyOfAProjectThatIsGone(t *testing.T) {
	t.Parallel()
	w := withRules(t)
	w.OK("init", "--profile", "private", "codex")
	closeWith(w, "a.go")
	first, moved := w.Workspace, filepath.Join(w.Dir, "other disk")
	w.Must(os.CopyFS(moved, os.DirFS(first)))
	w.Must(os.RemoveAll(first))
	w.Workspace = moved
	wantPrivate(t, w, "b.go")

	w.Workspace = filepath.Join(w.Dir, "plain")
	w.Write("plan.txt", "")
	rig.Contains(t, w.Run("doctor").Stdout, "profile: full")
	w.OK("init", "--profile", "private", "codex")
	if strings.Contains(w.Read(filepath.Join(w.Home, "config.yaml")), "folder_id: unknown") {
		t.Skip("this disk does not say when a folder was made")
	}
	w.Must(os.Rename(w.Workspace, w.Workspace+"2"))
	w.Workspace += "2"
	w.OK("end", "Planned")
	if got := tree(w); len(got) != 1 {
		t.Errorf("the folder holds %q", got)
	}
}

func TestPrivateForAllProjectsKeepsTheirNotesApart(t *testing.T) {
	t.Parallel()
	w := withRules(t)
	w.OK("init", "--global", "--profile", "private", "codex")
	wantPrivate(t, w, "a.go")
	w.Workspace = filepath.Join(w.Dir, "second")
	w.Write("keep", "")
	w.Git("init")
	wantPrivate(t, w, "b.go")
	rig.Lacks(t, w.OK("note", "list"), "a.go")
}

func TestSharedAddsOneFileACloseAndBranchesMerge(t *testing.T) {
	t.Parallel()
	w := withRules(t)
	w.Git("branch", "older")
	w.OK("init", "--profile", "shared", "gemini")
	wantTree(t, w, ".carryover.yaml", ".gemini/settings.json", "AGENTS.md", "GEMINI.md")
	rig.Contains(t, w.Read("GEMINI.md"), "Use tabs")
	closeWith(w, "first.go")
	w.Git("branch", "newer")
	for _, branch := range []string{"main", "newer"} {
		w.Git("switch", branch)
		if files := closeWith(w, branch+".go"); len(files) != 2 || !strings.HasPrefix(files[0], ".agent-os/sessions/") {
			t.Errorf("on %s a close committed %q", branch, files)
		}
	}
	w.Git("switch", "older") // it has no .carryover.yaml
	closeWith(w, "older.go")
	w.Git("switch", "main")
	w.Git("merge", "--no-edit", "newer")
	w.Git("merge", "--no-edit", "older")
	w.OK("sync", "--check")
	rig.Lacks(t, w.Read("GEMINI.md")+w.Read("AGENTS.md"), "Project state", "session=", "Test main.go")

	w.Write("CLAUDE.md", "- Ask first\n")
	closeWith(w, "last.go")
	rig.Contains(t, w.Read("AGENTS.md"), "Ask first")

	teammate := rig.New(t)
	teammate.Git("pull", w.Workspace, "main")
	if files := closeWith(teammate, "theirs.go"); len(files) != 2 {
		t.Errorf("a teammate's close committed %q", files)
	}
	before := tree(teammate)
	rig.Contains(t, teammate.OK("init", "--profile", "private", "codex"), "team's set-up")
	if !maps.Equal(before, tree(teammate)) {
		t.Error("going private changed the team's files")
	}
	wantPrivate(t, teammate, "private.go")
}

func TestSharedBranchesThatRememberRulesMerge(t *testing.T) {
	t.Parallel()
	w := withRules(t)
	w.OK("init", "--profile", "shared", "codex")
	w.OK("remember", "Never edit `vendor/` or *generated* files")
	closeWith(w, "first.go")
	rig.Contains(t, w.Read("AGENTS.md"), "## Remembered rules", "Never edit")
	for _, branch := range []string{"left", "right"} {
		w.Git("switch", "-c", branch, "main")
		w.OK("remember", "Keep to the "+branch)
		rig.Lacks(t, strings.Join(closeWith(w, branch+".go"), " "), "AGENTS.md")
		rig.Contains(t, w.OK("resume"), "Keep to the "+branch)
		w.OK("sync", "--check")
	}
	w.Git("switch", "main")
	w.Git("merge", "--no-edit", "left")
	w.Git("merge", "--no-edit", "right")
	closeWith(w, "last.go")
	rig.Contains(t, w.Read("AGENTS.md"), "Never edit", "Keep to the left", "Keep to the right")
}

func TestAChangeOfProfileKeepsWhatThePersonWrote(t *testing.T) {
	t.Parallel()
	for _, change := range [][]string{{"--profile", "private"}, {"--profile", "shared", "codex"}, {"--remove"}, {"--remove", "codex"}, {"--team", "codex"}} {
		t.Run(strings.Join(change, " "), func(t *testing.T) {
			t.Parallel()
			const log = ".agent-os/session-summary.md"
			w := withRules(t)
			w.OK("init", "codex")
			closeWith(w, "a.go")
			closeWith(w, "b.go")
			w.Write("GEMINI.md", strings.Replace(w.Read("GEMINI.md"), "<!-- carryover:end", "- Typed in the block\n\n<!-- carryover:end", 1))
			w.Write(log, strings.Replace(w.Read(log), "Wrote b.go", "Wrote b.go, badly", 1)+"\n## Session: by hand\n\nNo record has this.\n")

			before, settings := tree(w), w.Run("config").Stdout
			rig.Contains(t, w.OK(append([]string{"init", "--dry-run"}, change...)...), "would be deleted", "-## Project state")
			if !maps.Equal(before, tree(w)) || settings != w.Run("config").Stdout {
				t.Fatal("a dry run changed something")
			}
			w.OK(append([]string{"init"}, change...)...)
			after := tree(w)
			rig.Contains(t, after["GEMINI.md"], "Typed in the block")
			rig.Contains(t, after[log], "Wrote b.go, badly", "No record has this.")
			rig.Lacks(t, after[log], "Wrote a.go")
			rig.Lacks(t, after["AGENTS.md"]+after["GEMINI.md"], "Test b.go", "Project state")
			if !slices.Contains(change, "shared") && after["AGENTS.md"] != ownRules {
				t.Errorf("AGENTS.md = %q", after["AGENTS.md"])
			}
			for name := range before {
				_, stays := after[name]
				if generated := name == "CLAUDE.md" || name == ".cursor/context.md"; stays == generated && !strings.HasPrefix(name, ".codex/") {
					t.Errorf("%s: stays = %v", name, stays)
				}
			}
			if !slices.Contains(change, "--remove") {
				w.OK("sync", "--check")
			}
		})
	}
}

func TestPrivateStillReadsWhatIsInTheWorkspace(t *testing.T) {
	t.Parallel()
	w := withRules(t)
	w.OK("note", "create", "Pelican", "It eats herring")
	w.OK("call", "export_summary", `{"summary": "## Main Objective\n\nBuild the aviary", "subject": "aviary"}`)
	w.OK("init", "--profile", "private", "codex")
	rig.Contains(t, w.OK("resume"), "Build the aviary")
	wantPrivate(t, w, "a.go")
	rig.Contains(t, w.OK("search", "herring aviary thought"), "It eats herring", "Build the aviary", "A private thought")
	listed := w.OK("load")
	rig.Contains(t, listed, "-aviary.md", "-half.md")
	rig.Contains(t, w.OK("load", regexp.MustCompile(`session-\S+-aviary`).FindString(listed)), "Build the aviary")
}

func TestTheFilesOfInitHideNoOthers(t *testing.T) {
	t.Parallel()
	w := withRules(t)
	w.OK("init", "claude-code", "cursor")
	w.Write(".env", "MODE=test\n")
	w.Write(".vscode/mcp.json", "{}\n")
	w.OK("checkpoint", "Half way")
	rig.Contains(t, w.OK("resume"), "Uncommitted: `.env`, `.vscode/mcp.json`\n")
	rig.Contains(t, w.Serve().OK("end_session", rig.Args{"conversationSummary": "Set up the clients"}), "Held back 5 files: .env, ")
}

func TestEveryChangeOfProfileHolds(t *testing.T) {
	t.Parallel()
	w := withRules(t)
	want := map[string][]string{
		"private": {"AGENTS.md"},
		"shared":  {"AGENTS.md", "GEMINI.md", ".carryover.yaml", ".gemini/settings.json"},
		"full":    {"AGENTS.md", "GEMINI.md", "CLAUDE.md", ".cursor/context.md", ".agent-os/session-summary.md", ".gemini/settings.json"},
	}
	for i, name := range []string{"private", "shared", "full", "private", "full", "shared", "private"} {
		w.OK("init", "--profile", name, "gemini")
		rig.Lacks(t, w.OK("init", "--profile", name, "gemini"), "updated", "created", "deleted")
		w.OK("end", "Session "+strings.Repeat("I", i+1)+" under "+name)
		wantTree(t, w, want[name]...)
		rig.Contains(t, w.Run("doctor").Stdout, "profile: "+name)
		w.OK("sync", "--check")
		for file, text := range tree(w) {
			rig.Lacks(t, file+text, "under private")
		}
	}
}

func TestRemovalLeavesOnlyTheRecordsOfASharedProject(t *testing.T) {
	t.Parallel()
	w := withRules(t)
	w.OK("init", "--profile", "shared", "gemini", "claude-code")
	closeWith(w, "a.go")
	w.OK("init", "--remove", "claude-code")
	rig.Contains(t, w.Read("GEMINI.md"), "Use tabs")
	w.OK("init", "--remove")
	wantTree(t, w, "AGENTS.md", "a.go")
	rig.Lacks(t, w.Read(filepath.Join(w.Home, "config.yaml")), "workspaces")
}

func TestSyncTellsOfAFrozenBlock(t *testing.T) {
	t.Parallel()
	w := withRules(t)
	closeWith(w, "a.go")
	for _, views := range []string{"[]", "roadmap"} {
		w.OK("config", "set", "sessions.views", views)
		if got := w.Run("sync", "--check"); got.Code != 1 || strings.Contains(got.Stdout+got.Stderr, "up to date") {
			t.Errorf("with the views %s: %+v", views, got)
		}
	}
	w.OK("sync")
	w.OK("sync", "--check")
	if got := w.Read("AGENTS.md"); got != ownRules {
		t.Errorf("AGENTS.md = %q", got)
	}
}

func TestProfileFaults(t *testing.T) {
	t.Parallel()
	w := withRules(t)
	for _, args := range [][]string{{"secret"}, {""}, {"private", "--team"}, {"full", "--remove"}} {
		if got := w.Run(append([]string{"init", "codex", "--profile"}, args...)...); got.Code != 2 {
			t.Errorf("%v: %+v", args, got)
		}
	}
	w.Configure("plugins: [")
	for _, args := range [][]string{{"init", "codex", "--profile", "shared"}, {"init", "codex"}} {
		if got := w.Run(args...); got.Code != 1 || !strings.Contains(got.Stderr, "config.yaml") {
			t.Errorf("%v, with broken settings: %+v", args, got)
		}
	}
	wantTree(t, w, "AGENTS.md")
}
