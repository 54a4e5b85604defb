package sessions

import (
	"fmt"
	"path/filepath"
	"testing"
)

const noHistory = "No earlier work is recorded for this workspace.\n"

// private is a project whose records stay in the home.
func private(t *testing.T, script string) *project {
	t.Helper()
	p := newProject(t, "mkdir app; cd app\n"+script).in("app")
	p.options.Settings = map[string]any{"store": storeHome, "views": []string{}}
	return p
}

func TestPrivateCloseLeavesOnlyThePersonsWork(t *testing.T) {
	t.Parallel()
	p := private(t, withCommit+"echo x >> a")
	p.remember(rememberInput{Text: "Never force-push"})
	closed := p.plan("Added login", "Add logout")
	wantEqual(t, closed.Git.Files, []string{"a"})
	wantEqual(t, p.sh("git status --porcelain --ignored; ls -A"), ".git\na\nb\nsub")
	wantEqual(t, filepath.IsAbs(closed.Record), true)
	wantEqual(t, p.plan("Added login", "Add logout").Record, closed.Record)
	wantIn(t, p.brief(), "- Add logout", "- Never force-push")
	wantEqual(t, p.sh("stat -c %a ~/.carryover/projects/* 2>/dev/null || stat -f %Lp ~/.carryover/projects/*"), "700")
}

func TestWhatIsOnlyInTheHomeReachesNoFile(t *testing.T) {
	t.Parallel()
	p := private(t, withCommit+"mkdir -p .agent-os/product; echo '# Decisions' > .agent-os/product/decisions.md")
	p.options.Settings = map[string]any{"store": storeHome}
	hidden := p.end(endInput{Summary: "Did zebra work", Decisions: []string{"Use zebra"}, NextSteps: []string{"Feed the zebra"}, Rules: []string{"Love the zebra"}, Commit: commitNone})
	shared := p.elsewhere(".")
	shared.options.Settings = nil
	shared.sh("git checkout -qb topic")
	shared.end(endInput{Summary: "Did okapi work", Rules: []string{"Love the okapi"}})
	shared.sh("git checkout -q main")
	shared.end(endInput{Summary: "Added login", Resolved: []string{idOf(hidden.Items, "Feed the zebra")}})
	shared.sync(false)
	wantEqual(t, shared.sh("grep -rliE 'zebra|okapi' --exclude-dir=.git . || true"), "")
	wantIn(t, shared.brief(), "Love the zebra [ID]", "Love the okapi [ID, on branch topic]")
}

func TestWhichFoldersAreOneProject(t *testing.T) {
	t.Parallel()
	const withRemote, ownCommit = "git remote add origin https://example.test/shop.git; ", "echo x >> a"
	for name, c := range map[string]struct {
		start, change, folder string
		same                  bool
	}{
		"renamed":                      {withCommit, "mv app new", "new", true},
		"renamed, without git":         {"", "mv app new", "new", true},
		"renamed, and its place taken": {withCommit, "mv app new; git init -q app", "new", true},
		"moved to another disk":        {withCommit + ownCommit, "cp -R app new; rm -rf app", "new", true},
		"restored in its place":        {withCommit + ownCommit, "cp -R app new; rm -rf app; mv new app", "app", true},
		"cloned anew":                  {withCommit + withRemote, "git clone -q app new; git -C new remote set-url origin git@example.test:shop; rm -rf app", "new", true},
		"put under git":                {"", "git init -q app", "app", true},
		"a subfolder":                  {withCommit, "", "app/sub", true},
		"a worktree":                   {withCommit, "git -C app worktree add -q ../tree", "tree", true},
		"a copy beside it":             {withCommit + withRemote, "cp -R app new", "new", false},
		"another from its template":    {withCommit + "git clone -q . ../new; git -C ../new remote remove origin; " + ownCommit, "rm -rf app", "new", false},
		"another in its place":         {withCommit, "rm -rf app; git init -q app", "app", false},
		"a folder that claims to be a worktree": {
			withCommit, `git -C app worktree add -q ../tree; mkdir new; cp tree/.git new`, "new", false,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := private(t, c.start)
			p.plan("Added login", "Add logout")
			above := p.elsewhere("..")
			above.sh(c.change)
			if brief := above.elsewhere(c.folder).brief(); c.same {
				wantIn(t, brief, "- Add logout")
			} else {
				wantEqual(t, brief, noHistory)
			}
		})
	}
}

func TestUnclosedWorkIsSeenFromAWorktreeAndAfterARename(t *testing.T) {
	t.Parallel()
	p := private(t, withCommit+"git worktree add -q ../tree")
	p.chat("one", exportTask(), rateLimit())
	wantIn(t, p.elsewhere("../tree").brief(), "never closed, in the worktree "+p.plugin().Workspace+")", "- Add the download route")
	above := p.elsewhere("..")
	above.sh("mv app new")
	wantIn(t, above.elsewhere("new").brief(), "never closed)", "\ncsv.go\n")
}

func TestDamagedProjectFolderCostsNoRecord(t *testing.T) {
	t.Parallel()
	p := private(t, withCommit)
	p.plan("Added login", "Add logout")
	p.sh("for f in ~/.carryover/projects/*/project.json; do echo '{' > $f; done")
	wantIn(t, p.brief(), "- Add logout")

	p.sh("echo x >> a; for d in ~/.carryover/projects/*; do rm -r $d/records; touch $d/records; done")
	before := p.snapshot()
	wantIn(t, fmt.Sprint(p.plugin().Call(t.Context(), endTool, endInput{Summary: "Added search"}, nil)), "nothing was saved or changed", "projects")
	wantEqual(t, p.snapshot(), before)

	shared := p.elsewhere(".")
	shared.options.Settings = nil
	closed := shared.close("Added search")
	wantIn(t, fmt.Sprint(closed.Warnings), "only in the workspace")
	wantEqual(t, shared.record(closed.Record).Summary, "Added search")
}

func TestCachedRecordsFollowTheirFiles(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	rule := p.remember(rememberInput{Text: "Use tabs"})
	decision := p.remember(rememberInput{Text: "Keep SQLite", Kind: "decision"})
	p.plant(80, p.record(decision.Record).Time.Add(1e6), p.record(decision.Record).Time.Add(1e6))
	cold := p.brief()
	wantEqual(t, p.sh("ls ~/.carryover/cache/records | wc -l"), "1")
	wantEqual(t, p.brief(), cold)
	p.sh("sed 's/Keep SQLite/Keep Postgres/' " + decision.Record + " > edited; cat edited > " + decision.Record)
	wantIn(t, p.brief(), "Keep Postgres")
	p.sh("sed 's/Use tabs/Use spaces/' " + rule.Record + " > edited; cat edited > " + rule.Record + "; rm .agent-os/sessions/*-x*.md")
	brief := p.brief()
	wantIn(t, brief, "- Use spaces")
	wantOut(t, brief, "Planted")
	p.sh("for f in ~/.carryover/cache/records/*; do echo torn > $f; done")
	wantEqual(t, p.brief(), brief)
}

func TestRenamedProjectOutlivesItsDamagedFile(t *testing.T) {
	t.Parallel()
	p := newProject(t, "mkdir old; cd old\n"+withCommit).in("old").with("store", storeHome)
	p.plan("Added login", "Add logout")
	p.sh("mv ../old ../new")
	p.in("../new").running = nil
	for _, damage := range []string{"true", `{ printf '\357\273\277'; cat $f; } > $f.new; mv $f.new $f`, "echo '{' > $f", "rm $f"} {
		p.sh("for f in ~/.carryover/projects/*/project.json; do " + damage + "; done")
		wantIn(t, p.brief(), "- Add logout")
	}
}
