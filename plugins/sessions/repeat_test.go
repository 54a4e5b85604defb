package sessions

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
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

func TestRepeatCommitsWhatWasHeldBackAndNowPasses(t *testing.T) {
	t.Parallel()
	p := newProject(t, withCommit+"echo $TOKEN >> a; echo X=1 > .env")
	wantEqual(t, len(p.close("WIP").Git.HeldBack), 2)
	p.sh("echo still $TOKEN > a")
	wantEqual(t, p.close("WIP").Git.Hash, p.sh("git rev-parse HEAD"))
	p.sh("echo clean > a")
	wantEqual(t, p.close("WIP").Git.Files, []string{"a"})
	p.sh("echo .env > .gitignore")
	wantEqual(t, p.close("WIP").Git.Files, []string{".gitignore"})
	p.wantSessions(1)
}
