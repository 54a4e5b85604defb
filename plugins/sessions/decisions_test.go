package sessions

import (
	"testing"

	"github.com/carryover/carryover/sdk/sdktest"
)

func TestTheDecisionsLogFollowsTheLedger(t *testing.T) {
	t.Parallel()
	const log = ".agent-os/product/decisions.md"
	p := newProject(t, withCommit+"mkdir -p .agent-os/product; echo '- Use Go' > "+log)
	id := p.end(endInput{Summary: "Chose a store", Decisions: []string{"Use SQLite because it needs no server"}}).Items[0].ID
	decide := func(text, replaces string) string {
		return sdktest.Call[rememberResult](t, p.plugin(), rememberName, rememberInput{Text: text, Kind: "decision", Replaces: replaces}).ID
	}
	const sqlite = "- Use Go\n- Use SQLite — Why: it needs no server"
	id = decide("Use Postgres", id)
	wantEqual(t, p.read(log), sqlite+" (superseded)\n- Use Postgres\n")
	p.end(endInput{Summary: "Went back", Decisions: []string{"Use SQLite because it is enough"}, Dropped: []string{id}})
	wantEqual(t, p.read(log), sqlite+"\n- Use Postgres (dropped)\n")

	p.sh("printf -- '- Use SQLite (superseded)\\n- Use Postgres\\n' > " + log)
	wantEqual(t, p.sync(true).OutOfStep, []string{log})
	p.sync(false)
	wantEqual(t, p.read(log), "- Use SQLite\n- Use Postgres (dropped)\n")

	// What is ended only in the home does not show.
	private := &project{t: t, dir: p.dir, home: p.home, options: p.options}
	private.with("store", storeHome)
	for _, item := range sdktest.Call[listItemsResult](t, private.plugin(), "list_items", listItemsInput{}).Items {
		sdktest.Call[retireResult](t, private.plugin(), retireName, retireInput{IDs: []string{item.ID}})
	}
	private.sync(false)
	wantEqual(t, p.read(log), "- Use SQLite\n- Use Postgres (dropped)\n")
}

func TestNoDecisionStaysOutOfTheLog(t *testing.T) {
	t.Parallel()
	const log = ".agent-os/product/decisions.md"
	const both = "- Use Go\n- Auth — Why: use JWT\n- Auth — Why: rotate the keys\n"
	p := newProject(t, withCommit+"mkdir -p .agent-os/product; echo '- Use Go' > "+log)
	p.end(endInput{Summary: "Chose a login", Decisions: []string{"Auth: use JWT"}})
	p.end(endInput{Summary: "Went on", Decisions: []string{"Auth: use JWT", "Auth: rotate the keys", "Ship weekly"}})
	wantEqual(t, p.read(log), both+"- Ship weekly\n")

	old := p.remember(rememberInput{Text: "Auth: use JWT", Kind: "decision"})
	p.remember(rememberInput{Text: "Auth: use cookies", Replaces: old.ID})
	const rest = "- Auth — Why: rotate the keys\n- Ship weekly\n- Auth — Why: use cookies\n"
	wantEqual(t, p.read(log), "- Use Go\n- Auth — Why: use JWT (superseded)\n"+rest)
}

func TestEntriesThatWereDeletedOrRewordedStaySo(t *testing.T) {
	t.Parallel()
	p := newProject(t, withCommit+"mkdir -p .agent-os/product; echo '- Use Go' > "+decisionsFile)
	p.end(endInput{Summary: "Chose", Decisions: []string{"Use SQLite", "Ship weekly"}})
	p.sh("echo '- We use SQLite 3' > " + decisionsFile)
	wantEqual(t, p.sync(false).FilesUpdated, []string{})
	p.close("Added the parser")
	wantEqual(t, p.read(decisionsFile), "- We use SQLite 3\n")
}

func TestRepeatKeepsCorrectionsToTheRoadmapAndTheLog(t *testing.T) {
	t.Parallel()
	p := newProject(t, withCommit+withAgentOS+"printf '#!/bin/sh\\nexit 1' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit")
	wantEqual(t, len(p.end(fullClose).Ticked), 1)
	p.sh("rm .git/hooks/pre-commit; git checkout -q .agent-os/product; echo '- We use tus' >> " + decisionsFile)
	corrected := p.sh("cat .agent-os/product/*")
	wantEqual(t, p.end(fullClose).Git.Committed, true)
	wantEqual(t, p.sh("cat .agent-os/product/*"), corrected)
	p.wantSessions(1)
}
