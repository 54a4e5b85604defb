package sessions

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/carryover/carryover/plugins/internal/ledger"
	"github.com/carryover/carryover/sdk/sdktest"
)

func (p *project) remember(in rememberInput) rememberResult {
	p.t.Helper()
	return sdktest.Call[rememberResult](p.t, p.plugin(), rememberName, in)
}

// statuses gives each item's status by its text.
func (p *project) statuses() map[string]ledger.Status {
	p.t.Helper()
	all := map[string]ledger.Status{}
	for in := (listItemsInput{Status: "all"}); ; {
		page := sdktest.Call[listItemsResult](p.t, p.plugin(), "list_items", in)
		for _, item := range page.Items {
			all[item.Text] = item.Status
		}
		if in.Cursor = page.NextCursor; in.Cursor == "" {
			return all
		}
	}
}

func idOf(items []briefItem, text string) string {
	return items[slices.IndexFunc(items, func(item briefItem) bool { return item.Text == text })].ID
}

func TestCloseNamesWhatIsOpenAndWhatLapsed(t *testing.T) {
	t.Parallel()
	p := newProject(t, withCommit)
	first := p.plan("Planned the release", "Fix the login bug", "Write the guide", "Add dark mode", "Port to Windows")
	id := func(text string) string { return idOf(first.Items, text) }
	second := p.end(endInput{
		Summary: "Reproduced the login bug", NextSteps: []string{"Tag it", "Fix the login bug"}, Rules: []string{"Never force-push"},
		Resolved: []string{id("Write the guide")[:6]}, Dropped: []string{id("Port to Windows")},
	})
	wantEqual(t, second.Lapsed, []briefItem{{id("Add dark mode"), ledger.Step, "Add dark mode"}})
	wantEqual(t, len(second.Items), 3)
	wantEqual(t, idOf(second.Items, "Fix the login bug"), id("Fix the login bug"))
	wantEqual(t, p.statuses(), map[string]ledger.Status{
		"Tag it": ledger.Open, "Fix the login bug": ledger.Open, "Never force-push": ledger.Open,
		"Write the guide": ledger.Done, "Port to Windows": ledger.Dropped, "Add dark mode": ledger.Lapsed,
	})
	for _, view := range []string{p.brief(), p.read("CLAUDE.md")} {
		wantIn(t, view, "- Tag it", "- Fix the login bug", "- Never force-push")
		wantOut(t, view, "guide", "dark mode", "Windows")
	}
	wantEqual(t, p.sync(true).OutOfStep, []string{})
}

func TestItemsThatDifferInPunctuationAreAllKept(t *testing.T) {
	t.Parallel()
	p := newProject(t, withCommit)
	old := p.remember(rememberInput{Text: "Write dates as DD/MM"})
	p.remember(rememberInput{Text: "Write dates as DD.MM", Replaces: old.ID})
	p.end(endInput{Summary: "Planned", Rules: []string{"Never use `??`", "Never use `?.`"}, NextSteps: []string{"Port a_b.py", "Port a/b.py"}})
	wantIn(t, p.brief(), "DD.MM", "`??`", "`?.`", "a_b.py", "a/b.py")
	wantOut(t, p.brief(), "DD/MM")
}

func TestRememberedItemsLastUntilTheyAreEnded(t *testing.T) {
	t.Parallel()
	p := newProject(t, withCommit)
	rule := p.remember(rememberInput{Text: "Run the linter before a commit"})
	wantEqual(t, p.remember(rememberInput{Text: "run the linter before a commit."}).ID, rule.ID)
	closed := p.close("Chose SQLite because it needs no server. The cache is warm now.")
	for i := range 7 {
		p.plan(fmt.Sprint("Fixed bug ", i))
	}
	successor := p.remember(rememberInput{Text: "Use Postgres", Why: "we need row locks", Replaces: idOf(closed.Items, "Chose SQLite because it needs no server")})
	for _, view := range []string{p.brief(), p.read("AGENTS.md")} {
		wantIn(t, view, "- Run the linter before a commit", "- Use Postgres because we need row locks")
		wantOut(t, view, "SQLite")
	}
	decisions := sdktest.Call[listItemsResult](t, p.plugin(), "list_items", listItemsInput{Kind: ledger.Decision, Status: "all"}).Items
	wantEqual(t, []string{decisions[0].Why, decisions[1].Why, decisions[1].ReplacedBy, decisions[1].Author}, []string{"we need row locks", "it needs no server", successor.ID, "Test"})

	retired := sdktest.Call[retireResult](t, p.plugin(), retireName, retireInput{IDs: []string{rule.ID}, As: ledger.Dropped})
	wantEqual(t, retired.Items[0].Status, ledger.Dropped)
	wantOut(t, p.brief()+p.read("AGENTS.md"), "linter")
	wantEqual(t, p.sh("git log --oneline | wc -l"), "9")
}

func TestWhatEndedElsewhereCanLeaveTheWorkspacesFiles(t *testing.T) {
	t.Parallel()
	p := newProject(t, withProduct+withCommit)
	first := p.end(endInput{Summary: "Planned", NextSteps: []string{"Add logout"}, Rules: []string{"Never rebase"}, Decisions: []string{"Use SQLite"}})
	retire := retireInput{IDs: []string{idOf(first.Items, "Never rebase")}}
	replace := rememberInput{Text: "Use Postgres", Replaces: idOf(first.Items, "Use SQLite")}
	change := func() {
		sdktest.Call[retireResult](t, p.plugin(), retireName, retire)
		p.remember(replace)
	}
	p.with("store", storeHome).running = nil
	change()
	p.plan("Tried it alone", "Try again")
	wantIn(t, p.read("AGENTS.md"), "Add logout", "Never rebase", "Use SQLite")

	p.with("store", "workspace").running = nil
	change()
	wantEqual(t, len(p.plan("Tidied", "Tag it").Lapsed), 1)
	wantIn(t, p.read("AGENTS.md"), "Tag it", "Use Postgres")
	wantOut(t, p.read("AGENTS.md"), "Add logout", "Never rebase", "Use SQLite", "Try again")
	wantIn(t, p.read(decisionsFile), "Superseded")
	before := p.snapshot()
	change()
	wantEqual(t, p.snapshot(), before)
}

func TestDecisionWithItsReasonIsOneItemHoweverItIsGiven(t *testing.T) {
	t.Parallel()
	p := newProject(t, withCommit)
	pin := p.remember(rememberInput{Text: "Pin Go", Kind: ledger.Decision, Why: "builds must repeat"})
	items := p.end(endInput{Summary: "Set up", Decisions: []string{"Pin Go because builds must repeat.", "Use CSV because all read it"}}).Items
	wantEqual(t, len(items), 2)
	wantEqual(t, idOf(items, "Pin Go"), pin.ID)
	csv := p.remember(rememberInput{Text: "Use CSV", Kind: ledger.Decision, Why: "because all read it"})
	wantEqual(t, csv.ID, idOf(items, "Use CSV because all read it"))

	sdktest.Call[retireResult](t, p.plugin(), retireName, retireInput{IDs: []string{pin.ID}, As: ledger.Dropped})
	wantOut(t, p.brief(), "Pin Go")
	wantIn(t, p.remember(rememberInput{Text: "Float Go", Replaces: pin.ID}).Message, pin.ID+" was already dropped")
}

func TestRepeatFinishesAnAmendmentThatWasCutOff(t *testing.T) {
	t.Parallel()
	p := newProject(t, withProduct+withCommit)
	var id string
	for _, call := range []func(){
		func() { id = p.remember(rememberInput{Text: "Use CSV", Kind: ledger.Decision}).ID },
		func() { sdktest.Call[retireResult](t, p.plugin(), retireName, retireInput{IDs: []string{id}}) },
	} {
		const state = "cat AGENTS.md " + decisionsFile + "; ls .agent-os/sessions ~/.carryover/projects/*/records"
		call()
		whole := p.sh(state)
		p.sh("git checkout -q .; rm $(ls -d ~/.carryover/projects/*/records/* | tail -1)")
		call()
		wantEqual(t, p.sh(state), whole)
		p.sh("git add -A; git commit -qm more")
	}
}

func TestWrongIDChangesNothing(t *testing.T) {
	t.Parallel()
	p := newProject(t, withCommit)
	step := p.plan("Planned", "Add logout").Items[0].ID
	before := p.snapshot()
	for tool, in := range map[string]any{
		retireName: retireInput{IDs: []string{step, "zzz"}}, rememberName: rememberInput{Text: "Use tabs", Replaces: "zzz"},
		endTool: endInput{Summary: "Added logout", Resolved: []string{"zzz"}},
	} {
		wantIn(t, fmt.Sprint(p.plugin().Call(t.Context(), tool, in, nil)), `"zzz"`, step+" (step: Add logout)")
	}
	wantEqual(t, p.snapshot(), before)
	wantEqual(t, p.statuses(), map[string]ledger.Status{"Add logout": ledger.Open})
}

func TestTeammatesThreadIsLabelledAndLeavesMine(t *testing.T) {
	t.Parallel()
	p := newProject(t, "mkdir mine; cd mine\n"+withCommit).in("mine")
	p.plan("Added login", "Add logout")
	p.sh("git clone -q . ../theirs; git -C ../theirs config user.name Mate")
	mate := p.elsewhere("../theirs")
	mate.remember(rememberInput{Text: "Squash before merging"})
	wantEqual(t, mate.plan("Rewrote history", "Force-push main").Lapsed, []briefItem{})
	p.sh("git pull -q ../theirs main")
	wantIn(t, p.brief(), "first.\n\n## Next\n- Add logout [ID]\n\n", "- Squash before merging [ID, by Mate]", "- by Mate, 0m ago: Rewrote history. Open step: Force-push main")
	wantIn(t, p.read("CLAUDE.md"), ", by Mate\n")
}

func TestSecretsStayOutOfItems(t *testing.T) {
	t.Parallel()
	p := newProject(t, withCommit)
	saved := p.remember(rememberInput{Text: "Deploy with " + fakeToken(), Why: "it replaced " + fakeToken()})
	wantOut(t, p.read(saved.Record)+p.sh("cat ~/.carryover/projects/*/records/*")+p.read("CLAUDE.md")+saved.Record, fakeToken()[4:12], strings.ToLower(fakeToken()[4:12]))
}

func TestManyItemsArePaged(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	var steps []string
	for i := range 300 {
		steps = append(steps, fmt.Sprint("Move table ", i))
	}
	wantIn(t, strings.Join(p.plan("Planned the move", steps...).Warnings, " "), "items (list_items has all) shows")
	wantEqual(t, len(p.statuses()), len(steps))
}
