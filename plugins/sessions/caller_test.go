package sessions

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func closes(summary string) turn {
	return pending("mcp__carryover__end_session", `{"conversationSummary":"`+summary+`"}`)
}

// ago gives the lines a time.
func (lines turn) ago(while time.Duration) turn {
	return turn(strings.ReplaceAll(string(lines), `"cwd":`, `"timestamp":"`+time.Now().Add(-while).Format(time.RFC3339Nano)+`","cwd":`))
}

// in moves the lines to a folder, given from the workspace.
func (lines turn) in(folder string) turn {
	return turn(strings.ReplaceAll(string(lines), "$W", "$W/"+folder))
}

var cleared = person("<command-name>/clear</command-name>") + person("<local-command-stdout></local-command-stdout>")

func TestFilesOfAnotherLiveSessionAreHeldBack(t *testing.T) {
	t.Parallel()
	theirs := person("Add the moon.") + edit("moon") + edit("both")
	mine := person("Add tides.") + edit("tide") + edit("both")
	for name, c := range map[string]struct {
		theirs, mine turn
		client       string
		held         bool
	}{
		"at work":                  {theirs, mine + closes("Added tides"), claudeCode, true},
		"closing too":              {theirs + closes("Added the moon"), mine + closes("Added tides"), claudeCode, true},
		"waiting beside this one":  {(theirs + agent("Done.")).ago(20 * time.Minute), mine.ago(30*time.Minute) + closes("Added tides"), claudeCode, true},
		"closed by a command":      {theirs, mine + pending("Bash", `{"command":"carryover end 'Added tides'"}`), "cli", true},
		"silent before this began": {theirs.ago(20 * time.Minute), mine.ago(15*time.Minute) + closes("Added tides"), claudeCode, false},
		"silent for long":          {theirs.ago(2 * time.Hour), mine.ago(3*time.Hour) + closes("Added tides"), claudeCode, false},
		"stopped by a limit":       {theirs + rateLimit(), mine + closes("Added tides"), claudeCode, false},
		"cleared":                  {theirs.ago(2 * time.Minute), (cleared + mine).ago(time.Minute) + closes("Added tides"), claudeCode, false},
		"cleared for a plan":       {theirs.ago(2 * time.Minute), (person("Implement the following plan: tides") + mine).ago(time.Minute) + closes("Added tides"), claudeCode, false},
		"at work since a clear":    {theirs.ago(time.Minute), (cleared + mine).ago(2*time.Minute) + closes("Added tides"), claudeCode, true},
		"in a command at a clear":  {(theirs + pending("Bash", `{"command":"make"}`)).ago(2 * time.Minute), (cleared + mine).ago(time.Minute) + closes("Added tides"), claudeCode, true},
		"closed by the person":     {theirs, mine, "cli", false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, withCommit+"for f in moon tide both by-hand; do echo $f > $f; done")
			p.options.Client = c.client
			p.chat("theirs", c.theirs)
			p.chat("mine", c.mine)
			result := p.close("Added tides")
			held, changed := map[string]string{"moon": "another live session (claude-code theirs)"}, []string{"both", "by-hand", "tide"}
			if !c.held {
				held, changed = nil, []string{"both", "by-hand", "moon", "tide"}
			}
			wantHeld(t, result, held)
			wantEqual(t, result.Summary.FilesChanged, changed)
			wantEqual(t, p.sh("git ls-tree --name-only HEAD moon tide both by-hand"), strings.Join(changed, "\n"))
		})
	}
}

func TestEachClearEndsOneSession(t *testing.T) {
	t.Parallel()
	p := newProject(t, withCommit+"for f in moon one two; do echo $f > $f; done")
	p.options.Client = claudeCode
	p.chat("theirs", (person("Add the moon.") + edit("moon")).ago(5*time.Minute))
	p.chat("one", (person("Begin.") + edit("one")).ago(4*time.Minute))
	p.chat("two", (cleared + person("Go on.") + edit("two")).ago(3*time.Minute))
	p.chat("mine", (cleared + person("Close.")).ago(2*time.Minute), closes("Added tides"))
	wantHeld(t, p.close("Added tides"), map[string]string{"moon": "live"})
}

func TestSessionsThatCloseInTurnEachCommitTheirOwn(t *testing.T) {
	t.Parallel()
	p := newProject(t, withCommit+"echo 1 > moon; echo 1 > tide")
	p.options.Client = claudeCode
	p.chat("theirs", person("Add the moon."), edit("moon"))
	p.chat("mine", person("Add tides."), edit("tide"), closes("Added tides"))
	wantHeld(t, p.close("Added tides"), map[string]string{"moon": "live"})

	p.sh("echo by-hand >> tide")
	p.chat("mine", agent("Closed."))
	p.chat("theirs", closes("Added the moon"))
	wantHeld(t, p.close("Added the moon"), nil)
	wantEqual(t, p.sh("git status --porcelain"), "")
}

func TestCloseActsWhereTheAgentWorks(t *testing.T) {
	t.Parallel()
	const inside, beside = ".trees/feat", "../feat"
	began := person("Add export.")
	for name, c := range map[string]struct {
		tree string
		// log lies in the worktree's folder of logs if it has moved.
		log   turn
		moved bool
		more  string
		there bool
	}{
		"entered a worktree":       {tree: inside, log: began + closes("Added export").in(inside), moved: true, there: true},
		"entered one outside":      {tree: beside, log: began + closes("Added export").in(beside), moved: true, there: true},
		"began there":              {tree: inside, log: (began + closes("Added export")).in(inside), moved: true, there: true},
		"edits only there":         {tree: beside, log: began + edit(beside+"/csv") + closes("Added export"), there: true},
		"edits here too":           {tree: beside, log: began + edit("a") + edit(beside+"/csv") + closes("Added export")},
		"came back":                {tree: inside, log: began + agent("In.").in(inside) + closes("Added export")},
		"merged its work":          {tree: beside, log: began + edit(beside+"/csv") + closes("Added export"), more: "cd ../feat; git add -A; git commit -qm csv; cd ../main; git merge -q feat"},
		"another agent works":      {tree: inside, log: began + agent("In.").in(inside), moved: true},
		"another agent closes too": {tree: inside, log: (began + closes("Other work")).in(inside), moved: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, "mkdir main; cd main; echo .trees > .gitignore\n"+withCommit+
				"git worktree add -q "+c.tree+"; echo x > "+c.tree+"/csv; echo unrelated >> a\n"+c.more).in("main")
			p.options.Client = claudeCode
			p.chat("one", c.log)
			if c.moved {
				p.sh(`to=$(cd ` + c.tree + `; pwd -P | tr -c 'A-Za-z0-9\n' -); cd ~/.claude/projects; mv ./* ./$to`)
			}
			result := p.close("Added export")
			closed, other := "main", "feat"
			if c.there {
				closed, other = other, closed
				wantIn(t, result.Message, "works in the worktree")
				wantEqual(t, result.Summary.FilesChanged, []string{"csv"})
				wantEqual(t, p.record(c.tree+"/"+result.Record).Transcript.ID, "one")
				wantEqual(t, p.sh("git status --porcelain"), " M a")
			}
			wantEqual(t, p.sh("git rev-parse "+closed), result.Git.Hash)
			wantEqual(t, p.sh("git log --format=%s --grep Carryover-Session "+other), "")
		})
	}
}

func TestCallThatIsLoggedLateIsWaitedFor(t *testing.T) {
	t.Parallel()
	p := newProject(t, withCommit+"git worktree add -q .trees/feat")
	p.options.Client = claudeCode
	p.chat("one", person("Add export."))
	plugin, result := p.plugin(), make(chan checkpointResult)
	go func() {
		var saved checkpointResult
		wantEqual(t, plugin.Call(t.Context(), checkpointTool, checkpointInput{Summary: "Halfway"}, &saved), nil)
		result <- saved
	}()
	time.Sleep(50 * time.Millisecond)
	p.chat("one", pending("mcp__carryover__"+checkpointTool, `{"summary":"Halfway"}`).in(".trees/feat"))
	_, err := os.Stat(p.dir + "/.trees/feat/" + (<-result).Record)
	wantEqual(t, err, nil)
}

const claudeCode = "claude-code"

func TestWorkOfAClientThatLogsNoLimitIsTakenOver(t *testing.T) {
	t.Parallel()
	const edited = `{"id":"a","type":"gemini","timestamp":%q,"toolCalls":[{"id":"c","name":"write_file","args":{"file_path":"moon"},"status":"success"}]}` + "\n"
	for name, c := range map[string]struct {
		ago  time.Duration
		more string
		held bool
	}{
		"stalled before this began": {2 * time.Minute, "", false},
		"at work since":             {time.Second, "", true},
		"waiting for its person":    {2 * time.Minute, `{"id":"b","type":"gemini","content":"Done."}` + "\n", true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, withCommit+"echo moon > moon; echo tide > tide; mkdir -p ~/.gemini/tmp/p/chats; pwd -P > ~/.gemini/tmp/p/.project_root")
			p.options.Client = claudeCode
			log := `{"sessionId":"theirs","projectHash":"ab"}` + "\n" + fmt.Sprintf(edited, time.Now().Add(-c.ago).Format(time.RFC3339Nano)) + c.more
			wantEqual(t, os.WriteFile(filepath.Join(p.home, ".gemini", "tmp", "p", "chats", "session-1.jsonl"), []byte(log), 0o600), nil)
			p.chat("mine", (person("Go on.")+edit("tide")).ago(time.Minute)+closes("Added tides"))
			p.close("Added tides")
			wantEqual(t, p.sh("git ls-tree --name-only HEAD moon") == "", c.held)
		})
	}
}
