package sessions

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/carryover/carryover/sdk/sdktest"
)

// age makes the journal's entries older.
func (p *project) age(by time.Duration) {
	p.t.Helper()
	name := p.sh("ls ~/.carryover/state/sessions/*.json")
	var j journal
	wantEqual(p.t, json.Unmarshal([]byte(p.sh("cat '"+name+"'")), &j), nil)
	for key, a := range j.Attempts {
		a.Noted = a.Noted.Add(-by)
		j.Attempts[key] = a
	}
	data, _ := json.Marshal(j)
	wantEqual(p.t, os.WriteFile(name, data, 0o600), nil)
}

func TestTheSameWordsAreANewSessionOnlyWithNewWorkOrLater(t *testing.T) {
	t.Parallel()
	p := newProject(t, withCommit+"echo x >> a; echo X=1 > .env")
	first, again := p.close("WIP"), p.close("WIP")
	wantEqual(t, again.Git, first.Git)
	p.wantSessions(1)
	p.sh("echo y >> a")
	p.close("WIP")
	p.wantSessions(2)
	p.age(11 * time.Minute)
	p.close("WIP")
	p.wantSessions(3)

	p.sh("echo z >> a; hook pre-commit false")
	p.close("WIP")
	p.age(time.Hour)
	p.close("WIP")
	p.wantSessions(4)
	p.age(13 * time.Hour)
	p.close("WIP")
	p.wantSessions(5)
	p.sh("rm .env; git add -A; git commit -qnm by-hand; echo new >> a")
	p.close("WIP")
	p.wantSessions(6)

	p.sh("echo torn > ~/.carryover/state/sessions/" + filepath.Base(p.sh("ls ~/.carryover/state/sessions/*.json")))
	p.close("Other")
	p.wantSessions(7)
}

func TestRefusedCloseIsNotDoubledByAnotherAgentsClose(t *testing.T) {
	t.Parallel()
	p := newProject(t, withCommit+"echo x >> a; hook pre-commit false")
	p.close("Mine")
	p.sh("hook pre-commit true")
	p.close("Theirs")
	p.sh("echo y >> b")
	p.close("Mine")
	p.wantSessions(2)
}

func TestFourProcessesLoseNoCheckpoint(t *testing.T) {
	t.Parallel()
	p := newProject(t, withCommit)
	var all sync.WaitGroup
	for range 4 {
		plugin := sdktest.Start(t, p.options)
		all.Go(func() {
			for i := range 50 {
				if err := plugin.Call(t.Context(), "update_session_summary", checkpointInput{Summary: fmt.Sprint("Step ", i)}, nil); err != nil {
					t.Error(err)
				}
			}
		})
	}
	all.Wait()
	p.wantSessions(200)
}

func TestClosesAtOnceTakeTurns(t *testing.T) {
	t.Parallel()
	p := newProject(t, withCommit+"echo x >> a; echo x >> sub/c")
	var all sync.WaitGroup
	for i, folder := range []string{"", "", "sub"} {
		plugin := sdktest.Start(t, sdktest.Options{Workspace: filepath.Join(p.dir, folder), UserHome: p.home})
		all.Go(func() {
			var result endResult
			if err := plugin.Call(t.Context(), endTool, endInput{Summary: fmt.Sprint("Session ", i)}, &result); err != nil || !result.Git.Committed {
				t.Error(err, result.Message)
			}
		})
	}
	all.Wait()
	p.wantSessions(2)
	wantEqual(t, p.sh("git status --porcelain; git rev-list --count HEAD"), "4")
}

// killDuring kills the plugin once wait returns, then repeats the close in a
// new process and checks that all is there once.
func killDuring(t *testing.T, script, scope string, wait func(p *project)) {
	t.Helper()
	p := newProject(t, withCommit+withAgentOS+"echo work >> a; echo X=1 > .env; git add .env\n"+script)
	in := fullClose
	in.Commit = scope
	p.killClose(in, func() { wait(p) })

	p.sh("rm -f .git/hooks/*")
	result := p.end(in)
	p.record(result.Record)
	p.wantSessions(1)
	wantEqual(t, strings.Contains(fmt.Sprint(result.Warnings), "Mend the commit"), false)
	wantEqual(t, result.Git.Hash, p.sh("git rev-parse HEAD"))
	wantEqual(t, len(p.plugin().Published()), 1)
	left := map[string]string{commitAll: "A  .env", commitOwn: "A  .env\n M a"}[scope]
	wantEqual(t, p.sh("git status --porcelain; git rev-list --count HEAD; git fsck --no-dangling; find . -name '*.lock' -o -name 'carryover*'"), left+"\n3")
	wantEqual(t, p.sh("cd .agent-os/product; grep -c '\\[x]' roadmap.md; grep -c '^## ' decisions.md"), "1\n1")
	for _, name := range []string{"CLAUDE.md", "GEMINI.md", "AGENTS.md", ".cursor/context.md"} {
		text := p.read(name)
		wantEqual(t, []int{strings.Count(text, "Use tabs."), strings.Count(text, "Add retries")}, []int{1, 1})
	}
}

// killClose starts a close, and kills the plugin once wait returns.
func (p *project) killClose(in endInput, wait func()) {
	victim, ended := p.plugin(), make(chan error)
	go func() { ended <- victim.Call(p.t.Context(), endTool, in, nil) }()
	wait()
	victim.Kill()
	p.t.Log("the killed call gave:", <-ended)
	p.running = nil
}

func (p *project) await(pattern string) {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Microsecond) {
		if found, _ := filepath.Glob(filepath.Join(p.dir, pattern)); len(found) > 0 {
			return
		}
	}
	p.t.Errorf("%s never appeared", pattern)
}

func TestKilledCloseIsCompletedByARepeat(t *testing.T) {
	for _, scope := range []string{commitAll, commitOwn} {
		for _, file := range []string{".agent-os/sessions", ".agent-os/sessions/*.md", ".agent-os/*.md", "GEMINI.md", ".cursor/*.md"} {
			t.Run(scope+" at "+file, func(t *testing.T) {
				t.Parallel()
				killDuring(t, "", scope, func(p *project) { p.await(file) })
			})
		}
		// With a short sleep git outlives the plugin and commits; with a long one it is stopped.
		for _, hook := range []string{"pre-commit", "post-commit"} {
			for _, sleep := range []string{"sleep 0.3", "sleep 600"} {
				t.Run(scope+" in "+hook+" "+sleep, func(t *testing.T) {
					t.Parallel()
					killDuring(t, "hook "+hook+" 'touch .git/reached; "+sleep+"'", scope, func(p *project) { p.await(".git/reached") })
				})
			}
		}
	}
	// Whichever moment each delay comes to on this machine, the end is the same.
	for delay := time.Duration(0); delay < 80*time.Millisecond; delay += 8 * time.Millisecond {
		t.Run(delay.String(), func(t *testing.T) {
			t.Parallel()
			killDuring(t, "", commitAll, func(*project) { time.Sleep(delay) })
		})
	}
}

// Git leaves a lock behind if a signal finds it creating one. Only the least
// delay is checked, which no slow machine can miss.
func TestGitOfAKilledCloseIsStoppedOnlyAfterAGrace(t *testing.T) {
	t.Parallel()
	p := newProject(t, withCommit+`hook pre-commit 'exec 2>&-; trap "touch .git/stopped" TERM; sh -c "touch .git/reached; exec sleep 600"'`)
	var killed time.Time
	p.killClose(endInput{Summary: "Did things"}, func() { p.await(".git/reached"); killed = time.Now() })
	p.await(".git/stopped")
	if grace := time.Since(killed); grace < 500*time.Millisecond {
		t.Errorf("git was stopped after %s", grace)
	}
}

func TestRepeatWarnsOfASecretThatAHookAddedToAKilledClose(t *testing.T) {
	t.Parallel()
	p := newProject(t, withCommit+"echo $TOKEN >> a; hook pre-commit 'git add -A'; hook post-commit 'touch .git/reached; sleep 600'")
	in := endInput{Summary: "Did things"}
	p.killClose(in, func() { p.await(".git/reached") })
	wantIn(t, fmt.Sprint(p.end(in).Warnings), "Mend the commit before you push: a git hook added a,")
}

func TestRepeatCommitsWhatWasHeldBackAndCured(t *testing.T) {
	t.Parallel()
	p := newProject(t, withCommit+"echo $TOKEN >> a; echo X=1 > .env")
	wantEqual(t, len(p.close("WIP").Git.HeldBack), 2)
	p.sh("echo clean > a")
	wantEqual(t, p.close("WIP").Git.Files, []string{"a"})
	p.sh("echo .env > .gitignore")
	wantEqual(t, p.close("WIP").Git.Files, []string{".gitignore"})
	p.wantSessions(1)
}
