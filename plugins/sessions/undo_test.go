package sessions

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/carryover/carryover/plugins/internal/record"
	"github.com/carryover/carryover/sdk/sdktest"
)

const (
	roadmapFile   = ".agent-os/product/roadmap.md"
	decisionsFile = ".agent-os/product/decisions.md"
	withProduct   = "mkdir -p .agent-os/product; printf -- '- [ ] Export\\n- [ ] Search\\n- [ ] Sync\\n' > " + roadmapFile + "; echo '# Log' > " + decisionsFile +
		"; printf '# Rules\\n\\n- Use tabs' > AGENTS.md\n"
)

var exporting = endInput{Summary: "Wrote the export.", Accomplishments: []string{"Added export"}, Decisions: []string{"Use CSV because all read it"}, NextSteps: []string{"Add search"}}

func (p *project) undo() undoResult {
	p.t.Helper()
	return sdktest.Call[undoResult](p.t, p.plugin(), "undo", undoInput{})
}

// state is all that undo must put back: the files, HEAD, the staging and the items.
func (p *project) state() string {
	p.t.Helper()
	items := sdktest.Call[listItemsResult](p.t, p.plugin(), "list_items", listItemsInput{Status: "all"}).Items
	return fmt.Sprint(items) + p.sh(`find . -name .git -prune -o -type d -print -o -type f -exec cksum {} + | sort
git rev-parse -q --verify HEAD 2>&1 || true; git status --porcelain -uall 2>&1 || true`)
}

func (p *project) wantUndoRefused(parts ...string) {
	p.t.Helper()
	before := p.snapshot()
	err := p.plugin().Call(p.t.Context(), "undo", undoInput{}, nil)
	wantIn(p.t, fmt.Sprint(err), append(parts, "nothing was changed")...)
	wantEqual(p.t, p.snapshot(), before)
}

func TestUndoPutsAllBackTwiceInARow(t *testing.T) {
	t.Parallel()
	const repository = withProduct + withCommit
	for name, c := range map[string]struct {
		script   string
		settings map[string]any
	}{
		"full":         {repository, nil},
		"shared":       {repository, map[string]any{"views": []string{"rules", "roadmap"}, "create_files": []string{"CLAUDE.md"}}},
		"private":      {repository, map[string]any{"views": []string{}, "store": storeHome}},
		"own":          {repository + "echo more >> b; git add b", map[string]any{"commit": commitOwn}},
		"none":         {repository, map[string]any{"commit": commitNone}},
		"no git":       {withProduct, nil},
		"first commit": {withProduct + "git init -q", nil},
		"staged work":  {repository + "echo more >> b; git add b; git mv sub/c d; echo '- Use Go' >> AGENTS.md", nil},
		"held back":    {repository + `echo "key = $TOKEN" > conf; git add conf`, nil},
		"Windows":      {withProduct + `for f in AGENTS.md .agent-os/product/*; do { printf '\357\273\277'; sed 's/$/\r/' $f; } > t; mv t $f; done; ` + withCommit, nil},
		"hook refuses": {repository + "hook pre-commit 'exit 1'", nil},
		"formatter":    {repository + `hook pre-commit 'for f in .agent-os/session-summary.md GEMINI.md; do sed "s/^- /* /" $f > t; mv t $f; git add $f; done'`, nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, c.script+"\necho x >> a")
			p.options.Settings = c.settings
			start := p.state()
			first := p.end(exporting)
			p.sh("echo y >> a")
			between := p.state()
			p.end(endInput{Summary: "Searched.", Accomplishments: []string{"Added search"}, NextSteps: []string{"Ship"}, Dropped: []string{first.Items[1].ID}})

			before := p.snapshot()
			dry := sdktest.Call[undoResult](t, p.plugin(), "undo", undoInput{DryRun: true})
			wantEqual(t, p.snapshot(), before)
			done := p.undo()
			wantEqual(t, done.Changes, dry.Changes)
			wantEqual(t, len(done.Reopened), 2)
			wantIn(t, done.Message, `"Added search"`, "Sinks keep")
			if name != "formatter" { // there the block is written anew
				wantEqual(t, p.state(), between)
			}
			p.undo()
			wantEqual(t, p.sh("tail -n 1 a; sed '$d' a > t; mv t a"), "y")
			wantEqual(t, p.state(), start)
			p.wantUndoRefused("no session has been closed")
			if again := p.end(exporting); again.Record == first.Record {
				t.Error("the same words took up the close that was undone")
			}
		})
	}
}

func TestUndoKeepsWhatWasWrittenAndStagedSince(t *testing.T) {
	t.Parallel()
	p := newProject(t, withProduct+withCommit+"echo x >> a")
	p.end(exporting)
	p.sh(`echo staged >> a; git add a; echo edited >> a; echo '- Mine' >> GEMINI.md; echo 'My note' >> ` + record.LogPath + `
printf '\n## Mine\n' >> ` + decisionsFile + `; sed 's/ ] Sync/x] Sync/' ` + roadmapFile + ` > t; mv t ` + roadmapFile)
	wantEqual(t, p.undo().Warnings, []string{})
	wantEqual(t, p.sh("git show :a; cat a"), "a\nx\nstaged\na\nx\nstaged\nedited")
	wantEqual(t, strings.TrimSpace(p.read("GEMINI.md")), "- Mine")
	wantEqual(t, p.read("AGENTS.md"), "# Rules\n\n- Use tabs")
	wantEqual(t, p.read(record.LogPath), "# Session Summary\nMy note\n")
	wantEqual(t, p.read(decisionsFile), "# Log\n\n## Mine\n")
	wantEqual(t, p.read(roadmapFile), "- [ ] Export\n- [ ] Search\n- [x] Sync\n")
}

func TestUndoStagesAPartAsItWas(t *testing.T) {
	t.Parallel()
	p := newProject(t, withCommit+"echo part >> a; git add a; echo rest >> a")
	p.close("Did things")
	p.undo()
	wantEqual(t, p.sh("git status --porcelain; git show :a; cat a"), "MM a\na\npart\na\npart\nrest")
}

func TestUndoKeepsWhatWasRememberedSince(t *testing.T) {
	t.Parallel()
	p := newProject(t, withProduct+withCommit)
	id := p.end(exporting).Items[1].ID
	sdktest.Call[rememberResult](t, p.plugin(), rememberName, rememberInput{Text: "Use JSON", Replaces: id})
	p.undo()
	for _, name := range []string{"AGENTS.md", decisionsFile} {
		if text := p.read(name); !strings.Contains(text, "Use JSON") || strings.Contains(text, "CSV") || strings.Contains(text, "Add search") {
			t.Errorf("%s is %s", name, text)
		}
	}
}

func TestUndoLeavesSharedHistoryAlone(t *testing.T) {
	t.Parallel()
	for script, advice := range map[string]string{
		"git init -q --bare ~/r; git remote add origin ~/r; git push -q origin main": "pushed to origin/main; `git revert",
		"git commit -qm later --allow-empty":                                         "no longer HEAD",
		"git switch -qc other":                                                       "refs/heads/main has its commit",
		"git commit -q --amend -m mine":                                              "a commit that the close did not make",
		"touch .git/index.lock":                                                      "index.lock",
	} {
		t.Run(advice, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, withCommit)
			p.end(exporting)
			p.sh(script)
			p.wantUndoRefused(advice)
		})
	}
}

func TestUndoTakesBackEveryCommitOfAClose(t *testing.T) {
	t.Parallel()
	p := newProject(t, withCommit+"echo x >> a")
	start := p.state()
	p.end(endInput{Summary: "Wrote a.", Commit: commitOwn})
	p.close("Wrote a.")
	wantEqual(t, p.sh("git rev-list --count HEAD"), "3")
	p.undo()
	wantEqual(t, p.state(), start)
}

func TestARepeatFinishesAnUndoAndGoesNoFurther(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ obstacle, repair string }{
		"after the branch moved": {`hook reference-transaction '[ $1 != committed ] || touch .git/index.lock'`, "rm .git/index.lock .git/hooks/reference-transaction"},
		"among the views":        {"mv " + roadmapFile + " ~/roadmap; mkdir " + roadmapFile, "rmdir " + roadmapFile + "; mv ~/roadmap " + roadmapFile},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, withProduct+withCommit)
			p.close("Began.")
			p.sh("echo x >> a")
			start := p.state()
			p.end(exporting)
			p.sh(c.obstacle)
			err := p.plugin().Call(t.Context(), "undo", undoInput{}, nil)
			wantIn(t, fmt.Sprint(err), "repeat the command")
			journals, _ := filepath.Glob(filepath.Join(p.plugin().Home, "state", "sessions", "*.json"))
			unfinished, _ := os.ReadFile(journals[0])
			p.sh(c.repair)
			p.undo()
			wantEqual(t, p.state(), start)

			// A kill just before the last write leaves this journal.
			if err := os.WriteFile(journals[0], unfinished, 0o600); err != nil {
				t.Fatal(err)
			}
			wantIn(t, p.undo().Message, "cut off")
			wantEqual(t, p.state(), start)
		})
	}
}

func TestASecretInAViewIsNeitherCopiedNorLost(t *testing.T) {
	t.Parallel()
	p := newProject(t, withCommit+`echo "Use $TOKEN" > AGENTS.md`)
	start := p.state()
	p.end(exporting)
	wantEqual(t, p.sh(`grep -rl "$TOKEN" ~ || true`), "")
	p.undo()
	wantEqual(t, p.state(), start)
}

func TestAPrivateCommitSaysOnlyWhatWasDone(t *testing.T) {
	t.Parallel()
	p := newProject(t, withCommit).with("store", storeHome)
	p.options.Settings["views"] = []string{}
	for want, in := range map[string]endInput{
		"feat: added export\n\n- Added export\n- Fixed the header": {Summary: "Legal is slow.", Accomplishments: []string{"Added export", "Fixed the header"}},
		"feat: added search":    {Summary: "Added search. Decided to drop Acme. Blocked on legal. Next: call them."},
		"chore: the new parser": {Summary: "The new parser. I distrust the old one."},
		"chore: save work":      {Summary: "Waiting for the Acme contract.", Blockers: []string{"The Acme contract"}},
	} {
		p.sh("echo x >> a")
		first := p.end(in)
		wantEqual(t, p.sh("git log -1 --format=%B"), want)
		wantEqual(t, p.end(in).Git, first.Git)
	}
	wantEqual(t, p.sh("git rev-list --count HEAD"), "5")
}

func TestUndoKeepsARecordThatWasEditedByHand(t *testing.T) {
	t.Parallel()
	p := newProject(t, withCommit)
	start := p.state()
	p.sh("f=" + p.end(exporting).Record + "; sed 's/Wrote the export/My own words/' $f > t; mv t $f")
	wantIn(t, strings.Join(p.undo().Warnings, " "), p.sh("grep -rl 'My own words' ~")[len(p.home):])
	wantEqual(t, p.state(), start)
}

func TestUndoTellsPrivateClosesWithOneSubjectApart(t *testing.T) {
	t.Parallel()
	p := newProject(t, withCommit).with("store", storeHome)
	for range 4 {
		p.sh("echo x >> a")
		p.close("WIP")
	}
	for left := 4; left > 0; left-- {
		p.undo()
		wantEqual(t, p.sh("git rev-list --count HEAD"), fmt.Sprint(left))
	}
}

func TestUndoTakesBackACloseThatWasKilled(t *testing.T) {
	t.Parallel()
	for _, store := range []string{storeWorkspace, storeHome} {
		t.Run(store, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, withProduct+withCommit+"echo x >> a; hook post-commit 'touch .git/reached; sleep 1'").with("store", store)
			start := p.state()
			p.killClose(exporting, func() { p.await(".git/reached") })
			p.undo()
			wantEqual(t, p.state(), start)

			p.sh("rm .git/reached")
			p.killClose(exporting, func() { p.await(".git/reached") })
			wantEqual(t, p.end(exporting).Git.Hash, p.sh("git rev-parse HEAD"))
			wantEqual(t, p.sh("git rev-list --count HEAD"), "2")
			p.undo()
			wantEqual(t, p.state(), start)
		})
	}
}
