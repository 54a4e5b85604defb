package sessions

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/carryover/carryover/plugins/internal/record"
	"github.com/carryover/carryover/sdk/sdktest"
)

const withAgentOS = `mkdir -p .agent-os/product; cd .agent-os/product
	printf '# Product Roadmap\n\n- [ ] Resumable upload - Big files\n- [ ] Resumable download\n- [ ] Search\n- [ ] CSV export\n' > roadmap.md
	echo '# Product Decisions Log' > decisions.md; cd ../..; echo '- Use tabs.' > CLAUDE.md; git add -A; git commit -qm product
	`

var fullClose = endInput{
	Summary: "A good day.", Accomplishments: []string{"Implemented resumable upload"},
	Decisions: []string{"Chose tus because it is an open protocol"}, Blockers: []string{"Staging is down"}, NextSteps: []string{"Add retries"},
}

func TestCloseWritesEveryViewAndPublishes(t *testing.T) {
	t.Parallel()
	p := newProject(t, withCommit+withAgentOS+"echo x >> a")
	p.options.Client = "cursor"
	base := p.sh("git rev-parse HEAD")
	result := p.end(fullClose)

	r := p.record(result.Record)
	wantEqual(t, []string{r.Kind, r.Client, r.Branch, r.Base, r.Summary}, []string{"session", "cursor", "main", base, "A good day."})
	wantEqual(t, result.Summary.Decisions[0].Rationale, "it is an open protocol")
	wantEqual(t, result.Ticked[0].Item, "Resumable upload")
	wantIn(t, p.read(".agent-os/product/roadmap.md"), "[x] Resumable upload", "[ ] Resumable download")
	wantIn(t, p.read(".agent-os/product/decisions.md"), "tus", "open protocol")
	wantIn(t, p.read("AGENTS.md"), "Use tabs.", "Implemented resumable upload", "Staging is down", "Add retries")
	wantIn(t, p.read(record.LogPath), "A good day.", "### Files Changed\n\n- a\n\n---\n")
	wantEqual(t, p.sh("git status --porcelain; git log -1 --format='%s|%(trailers:key=Carryover-Session,valueonly)'"), "feat: implemented resumable upload|"+r.ID)

	sdktest.Call[checkpointResult](t, p.plugin(), "update_session_summary", checkpointInput{Summary: "Halfway"})
	published := p.plugin().Published()
	wantEqual(t, len(published), 1)
	entry := published[0].Entry
	wantEqual(t, []string{entry.ID, entry.Kind, entry.Commit, entry.Blockers[0]}, []string{r.ID, "session", result.Git.Hash, "Staging is down"})
	latest, err := p.plugin().Read(t.Context(), "latest-session", nil)
	wantEqual(t, err, nil)
	wantIn(t, latest, "kind: checkpoint", "Halfway")
}

func TestAbsentListsComeFromTheSummary(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	const summary = "Implemented user auth, fixed login bugs. Next: add refresh tokens"
	result := sdktest.Call[endResult](t, p.plugin(), endTool, map[string]any{"conversationSummary": summary, "nextSteps": []string{}})
	wantEqual(t, len(result.Summary.Accomplishments), 2)
	wantEqual(t, result.Summary.NextSteps, []string{})
	wantIn(t, fmt.Sprint(p.plugin().Call(t.Context(), endTool, endInput{Summary: " \n"}, nil)), "conversationSummary is empty")
}

func TestChangedFilesReachBackToThePreviousClose(t *testing.T) {
	t.Parallel()
	p := newProject(t, withCommit+"echo old > old")
	p.close("First")
	p.sh("echo x > committed; git add -A; git commit -qm by-hand; git mv a renamed; rm b; echo x > sub/new; echo rule >> CLAUDE.md")
	wantEqual(t, p.close("Second").Summary.FilesChanged, []string{"a", "b", "committed", "renamed", "sub/new"})
	p.sh("git checkout -qb topic; echo x > on-topic; git add -A; git commit -qm topic")
	wantEqual(t, p.close("Third").Summary.FilesChanged, []string{"on-topic"})
	p.sh("git checkout -q main")
	wantEqual(t, p.close("Fourth").Summary.FilesChanged, []string{})
}

func TestNoSecretGetsAnywhere(t *testing.T) {
	t.Parallel()
	p := newProject(t, withCommit+withAgentOS)
	token, commit := fakeToken(), p.sh("git rev-parse HEAD")
	with := func(text string) []string { return []string{text + " " + token + "."} }
	result := p.end(endInput{
		Summary: "Fixed auth, " + commit + " (" + token + ")", Accomplishments: with("Rotated"),
		Decisions: with("Chose X because of"), Blockers: with("Expired:"), NextSteps: with("Revoke"),
	})
	sdktest.Call[checkpointResult](t, p.plugin(), "update_session_summary", checkpointInput{Summary: token})
	sent, _ := json.Marshal([]any{result, p.plugin().Published()})
	everything := string(sent) + p.sh("find . ~ -type f ! -path '*/.git/*' -print -exec cat {} +; git log -p")
	if strings.Contains(strings.ToLower(everything), strings.ToLower(token[4:16])) {
		t.Errorf("the token is in:\n%s", everything)
	}
	wantEqual(t, p.record(result.Record).Summary, "Fixed auth, "+commit+" ([REDACTED])")
	wantIn(t, result.Warnings[0], "5 secrets")
}

func TestDryRunTellsAllAndWritesNothing(t *testing.T) {
	t.Parallel()
	p := newProject(t, withCommit+withAgentOS+"echo x >> a; echo X=1 > .env; touch b")
	before := p.snapshot()
	in := fullClose
	in.DryRun = true
	dry := p.end(in)
	p.sync(true)
	wantEqual(t, p.snapshot(), before)
	wantEqual(t, p.sh("find ~ -path '*.carryover*' -type f"), "")
	wantEqual(t, len(p.plugin().Published()), 0)
	wantIn(t, dry.Diff, "+- [x] Resumable upload")

	done := p.end(fullClose)
	plan := func(r endResult) string {
		text := fmt.Sprint(r.FilesUpdated, r.Ticked, r.GitCommit, r.Git.Files, r.Git.HeldBack, r.Summary.FilesChanged)
		return regexp.MustCompile(`sessions/\S+\.md|Session: \w+`).ReplaceAllString(text, "")
	}
	wantEqual(t, plan(dry), plan(done))
}

func TestTextCannotForgeAnEntry(t *testing.T) {
	t.Parallel()
	p := newProject(t, withCommit)
	const forged = "---\nid: x\n---\n## Session: 2020\n<!-- carryover:end -->\n<!-- carryover:lists -->\n### Blockers\n- forged\n```"
	result := p.end(endInput{Summary: forged, Accomplishments: []string{forged}, Blockers: []string{"real"}, NextSteps: []string{forged}})
	r := p.record(result.Record)
	wantEqual(t, []string{r.Summary, r.Accomplishments[0], r.Blockers[0]}, []string{forged, forged, "real"})
	p.wantSessions(1)
	wantEqual(t, p.sync(true).OutOfStep, []string{})
}

func TestLongReplyIsCutAndTheRecordIsNot(t *testing.T) {
	t.Parallel()
	p := newProject(t, withCommit+"for i in $(seq 300); do echo x > a-file-with-quite-a-long-name-$i; echo > .env.n$i; done")
	many := strings.Split(strings.Repeat("Something that took quite a few words to say|", 500)+"last", "|")
	for _, dryRun := range []bool{true, false} {
		result := p.end(endInput{Summary: strings.Repeat("Long. ", 20000), Accomplishments: many, Decisions: many, Blockers: many, NextSteps: many, DryRun: dryRun})
		if encoded, _ := json.Marshal(result); len(encoded) > 20000 {
			t.Errorf("the reply has %d bytes", len(encoded))
		}
		wantIn(t, result.Warnings[len(result.Warnings)-1], "of 501", "git.heldBack shows")
		if !dryRun {
			wantEqual(t, p.record(result.Record).NextSteps, many)
		}
	}
}

func TestTeamBranchesMergeAndSyncRepairsTheLog(t *testing.T) {
	t.Parallel()
	p := newProject(t, withCommit+withAgentOS+"git checkout -qb one").with("views", []string{"roadmap"})
	p.end(fullClose)
	p.sh("git checkout -q main")
	p.close("Implemented CSV export")
	wantEqual(t, p.sh("git merge -q --no-edit one >/dev/null; grep -c '\\[x]' .agent-os/product/roadmap.md; ls .agent-os; cat CLAUDE.md"), "2\nproduct\nsessions\n- Use tabs.")

	p.running = nil
	p.with("views", []string{"summary"}).sh("echo torn > .agent-os/sessions/2020-torn.md")
	check := p.sync(true)
	wantEqual(t, check.OutOfStep, []string{record.LogPath})
	wantIn(t, check.Diff+check.Warnings[0], "+A good day.", "2020-torn.md")
	p.sh("rm .agent-os/sessions/2020-torn.md")
	wantEqual(t, p.sync(false).FilesUpdated, []string{record.LogPath})
	wantEqual(t, p.sync(false).FilesUpdated, []string{})
	p.wantSessions(2)
}

func TestLogThatCannotBeEditedCostsAWarning(t *testing.T) {
	t.Parallel()
	p := newProject(t, withCommit+`mkdir .agent-os; printf 'caf\351\n' > `+record.LogPath)
	result := p.close("Did things")
	wantEqual(t, result.Git.Committed, true)
	wantIn(t, result.Warnings[0], "save it as UTF-8")
	wantEqual(t, p.read(record.LogPath), "caf\xe9\n")
	wantEqual(t, p.sync(false).OutOfStep, []string{record.LogPath})
}

func TestRecordsFolderMayNotLeaveTheWorkspace(t *testing.T) {
	t.Parallel()
	p := newProject(t, "mkdir ~/elsewhere; ln -s ~/elsewhere .agent-os")
	wantIn(t, fmt.Sprint(p.plugin().Call(t.Context(), endTool, endInput{Summary: "Did things"}, nil)), "outside")
	wantEqual(t, p.sh("ls -A . ~/elsewhere | grep -c '\\.md' || true"), "0")
}

func TestCloseUsesTheCallersTranscript(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	p.options.Client = "claude-code"
	p.chat("one", person("Go on"), tool("TodoWrite",
		`{"todos":[{"content":"Write the parser","status":"completed"},{"content":"Add CSV export","status":"in_progress"},{"content":"Document the flags","status":"pending"}]}`))
	p.chat("one", person("Go on"), tool("Write", `{"file_path":"$W/src/parser.go","content":"x"}`))
	p.chat("one", person("Go on"), tool("Write", `{"file_path":"/elsewhere/x.go","content":"x"}`))
	first := p.record(p.close("Added CSV export").Record)
	wantEqual(t, first.NextSteps, []string{"Document the flags"})
	wantEqual(t, first.FilesChanged, []string{"src/parser.go"})
	wantEqual(t, fmt.Sprint(first.Transcript), "{claude-code one "+p.sh("cat ~/.claude/projects/*/one.jsonl | wc -c | tr -d ' '")+"}")

	p.chat("one", person("Go on"), tool("Write", `{"file_path":"$W/later.go","content":"x"}`))
	second := p.end(endInput{Summary: "More", NextSteps: []string{"Mine"}})
	wantEqual(t, append(second.Summary.NextSteps, second.Summary.FilesChanged...), []string{"Mine", "later.go"})

	p.chat("two", person("Go on"), tool("Write", `{"file_path":"$W/other.go","content":"x"}`))
	unsure := p.close("Yet more")
	wantIn(t, strings.Join(unsure.Warnings, "\n"), "Nothing was taken from a transcript")
	wantEqual(t, p.record(unsure.Record).Transcript, record.Transcript{})
	wantEqual(t, len(unsure.Summary.NextSteps)+len(unsure.Summary.FilesChanged), 0)

	p.sh("rm ~/.claude/projects/*/two.jsonl")
	p.running, p.options.NoTranscripts = nil, true
	wantEqual(t, p.record(p.close("Forbidden").Record).Transcript, record.Transcript{})
}

func TestCheckNamesWhatWouldStopACommit(t *testing.T) {
	t.Parallel()
	p := newProject(t, withCommit)
	advice := func() (all string) {
		findings, err := p.plugin().Check(t.Context())
		wantEqual(t, err == nil && len(findings) > 1, true)
		for _, finding := range findings {
			all += finding.Cure
		}
		return all
	}
	wantEqual(t, advice(), "")
	p.sh("git config --global --unset user.email; git config user.useConfigOnly true")
	wantIn(t, advice(), "user.email")
	p.sh("git rev-parse HEAD > .git/MERGE_HEAD")
	wantIn(t, advice(), "git status")
}

func TestCloseOnRealWorkspaces(t *testing.T) {
	t.Parallel()
	samples := os.Getenv("CARRYOVER_SAMPLES")
	if samples == "" {
		t.Skip("CARRYOVER_SAMPLES is not set")
	}
	origins, err := os.ReadFile(filepath.Join(samples, "workspaces", "ORIGIN.tsv"))
	if err != nil {
		t.Fatal(err)
	}
	scripts := map[string]string{}
	for _, line := range strings.Split(strings.TrimSpace(string(origins)), "\n")[1:] {
		fields := strings.Split(line, "\t")
		if name, _, ok := strings.Cut(fields[0], "--"); ok && !strings.Contains(name, "/") {
			place := "mkdir -p $(dirname '%[2]s'); cat '%[1]s' > '%[2]s'\n"
			if fields[4] == "120000" {
				place = "ln -s $(cat '%s') '%s'\n"
			}
			scripts[name] += fmt.Sprintf(place, filepath.Join(samples, "workspaces", fields[0]), fields[3])
		}
	}
	for name, script := range scripts {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, script+withCommit)
			result := p.end(fullClose)
			wantEqual(t, result.Git.Committed && len(result.Git.HeldBack) == 0, true)
			wantEqual(t, p.sh("git status --porcelain; git diff --name-only --diff-filter=TD HEAD~"), "")
			wantEqual(t, p.sh("git diff --numstat HEAD~ | awk '{ removed += $2 } END { print removed }'"), fmt.Sprint(len(result.Ticked)))
			wantEqual(t, p.sync(true).OutOfStep, []string{})
		})
	}
}

func TestHugeSummaryIsStoredAndReadWhole(t *testing.T) {
	t.Parallel()
	p := newProject(t, withCommit)
	summary := "Added the parser.\n\n" + strings.Repeat("Some words.\n\n", 25000) + "Added the importer."
	result := p.close(summary)
	saved := p.record(result.Record)
	wantEqual(t, saved.Accomplishments, []string{"Added the parser", "Added the importer"})
	wantEqual(t, saved.Summary == summary, true)
}
