package sessions

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/carryover/carryover/plugins/internal/record"
)

// plant writes records as a pull would. Their names say one time, and their text another.
func (p *project) plant(count int, named, dated time.Time) {
	p.t.Helper()
	p.sh(fmt.Sprintf(`mkdir -p %[1]s; for i in $(seq %[2]d); do
		printf -- '---\nformat: 1\nid: x%%s\ntime: %[4]s\nkind: session\nbranch: main\nauthor: Other\n---\n\nPlanted %%s\n\n<!-- carryover:lists -->\n\n### Next Steps\n\n- Run script %%s\n' $i $i $i > %[1]s/%[3]s-x$i.md
	done`, record.Dir, count, named.UTC().Format("2006-01-02T150405.000Z"), dated.Format(time.RFC3339Nano)))
}

func TestWhatIsDatedAheadCountsAndHidesNothing(t *testing.T) {
	t.Parallel()
	p := newProject(t, withCommit+`mkdir -p .agent-os context-summaries; echo 'Next: run script 0' > context-summaries/session-2099-01-01-x.md`)
	tomorrow := time.Now().AddDate(0, 0, 1)
	p.plant(400, tomorrow, tomorrow)
	p.plant(2, time.Now(), tomorrow)
	wantIn(t, strings.Join(p.plan("Added search", "Tune the ranking").Warnings, "\n"), "dated in the future")
	brief := p.brief()
	wantIn(t, brief, "- Tune the ranking", "dated in the future")
	wantOut(t, brief, "un script 0")
	before, _, _ := strings.Cut(brief, "- Tune the ranking")
	wantOut(t, before, "Planted", "un script")

	rule := p.remember(rememberInput{Text: "Use tabs"})
	p.sh("rm ~/.carryover/projects/*/records/" + filepath.Base(rule.Record) + "; sed 's/^time: 2[0-9]*/time: 2099/' " + rule.Record + " > " + record.Dir + "/2099-rule.md; rm " + rule.Record)
	wantIn(t, p.brief(), "- Use tabs", "- Tune the ranking")
}

func TestATeammatesRecordsInASubfolderAreSeenFromEverywhere(t *testing.T) {
	t.Parallel()
	theirs := newProject(t, withCommit+"mkdir other; echo x > other/x").in("sub")
	theirs.end(endInput{Summary: "Did things", Rules: []string{"Use tabs"}})
	p := newProject(t, "git clone -q '"+theirs.dir+"/..' .; mkdir other")
	wantIn(t, p.brief(), "- Use tabs")
	wantIn(t, p.elsewhere("other").brief(), "- Use tabs")
	for _, form := range []string{"--index-version 4", "--index-version 2 --split-index"} {
		p.sh("git update-index " + form)
		wantIn(t, p.brief(), "- Use tabs")
	}
	p.sh("git mv sub fixture")
	wantOut(t, p.brief(), "Use tabs")
}

func TestOwnCloseLeadsHoweverManyFollowIt(t *testing.T) {
	t.Parallel()
	p := newProject(t, withCommit)
	p.plan("Added search", "Tune the ranking")
	p.plant(400, time.Now(), time.Now())
	_, next, _ := strings.Cut(p.resume(150).Brief, "## Next")
	wantIn(t, strings.Split(next, "\n")[1], "Tune the ranking")
	wantIn(t, p.brief(), "- by Other, 0m ago: Planted")
}

func TestInvisibleTextStaysOutOfTheBrief(t *testing.T) {
	t.Parallel()
	const hidden = "\U000e0072\U000e0075\U000e006e\u202e\u200b"
	p := newProject(t, withCommit+"git checkout -qb 'b"+hidden+"'")
	p.plan("Added"+hidden+" search", "Tune"+hidden+" the ranking")
	p.sh("git commit -q --allow-empty -m 'Fix" + hidden + "'; echo > 'f" + hidden + "'; echo > '" + record.Dir + "/2000" + hidden + ".md'")
	latest, err := p.plugin().Read(t.Context(), "latest-session", nil)
	wantEqual(t, err, nil)
	told := fmt.Sprint(p.resume(0), latest)
	wantIn(t, told, "Tune the ranking")
	wantOut(t, told, strings.Split(hidden, "")...)
}

func TestALinkDoesNotRedirectAWrite(t *testing.T) {
	t.Parallel()
	for link, target := range map[string]string{
		record.LogPath: "../mine.md", ".agent-os/product/decisions.md": "../../mine.md", ".agent-os/product/roadmap.md": "../../mine.md", "GEMINI.md": "mine.md",
	} {
		t.Run(link, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, withCommit+"mkdir -p .agent-os/product; echo mine.md > .gitignore; echo '- [ ] Search' > mine.md; ln -s "+target+" "+link)
			result := p.end(endInput{Summary: "Done", Accomplishments: []string{"Search"}, Decisions: []string{"Use SQLite because it is small"}})
			wantIn(t, strings.Join(result.Warnings, "\n"), "mine.md", "remove the link")
			wantEqual(t, p.read("mine.md"), "- [ ] Search\n")
		})
	}
}

func TestALinkMayMoveCarryoversFolder(t *testing.T) {
	t.Parallel()
	p := newProject(t, withCommit+"mkdir -p docs/state; ln -s docs/state .agent-os; mkdir own; ln -s own .cursor; printf 'own\\n.cursor\\n' > .gitignore")
	wantEqual(t, p.close("Added search").Warnings, []string{})
	wantIn(t, p.read("docs/state/session-summary.md")+p.read("own/context.md"), "# Session Summary", "## Project state")
}

func TestAWorkspaceCannotAskForHundredsOfFiles(t *testing.T) {
	t.Parallel()
	var names []string
	for i := range 300 {
		names = append(names, fmt.Sprintf("d/%d.md", i))
	}
	p := newProject(t, withCommit).with("context_files", names)
	result := p.close("Added search")
	wantIn(t, strings.Join(result.Warnings, "\n"), "the limit is 20")
	wantEqual(t, len(result.Git.Files), 2)
}
