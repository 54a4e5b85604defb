package sessions

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/carryover/carryover/plugins/sessions/gitrepo"
)

// killDuring kills the plugin once wait returns, and checks the index at once. It
// then repeats the close in a new process, and checks that all is there once.
func killDuring(t *testing.T, script, scope, staged string, wait func(p *project)) {
	t.Helper()
	p := newProject(t, withCommit+withAgentOS+"echo work >> a; echo X=1 > .env\n"+map[string]string{"A  .env": "git add .env\n"}[staged]+script)
	in := fullClose
	in.Commit = scope
	p.killClose(in, func() { wait(p) })
	p.wantNextCommitToUndoNothing()

	p.sh("rm -f .git/hooks/*")
	result := p.end(in)
	p.record(result.Record)
	p.wantSessions(1)
	wantEqual(t, strings.Contains(fmt.Sprint(result.Warnings), "Repair the commit"), false)
	wantEqual(t, result.Git.Hash, p.sh("git rev-parse HEAD"))
	wantEqual(t, len(p.plugin().Published()), 1)
	left := staged
	if scope == commitOwn {
		left += "\n M a"
	}
	wantEqual(t, p.sh("git status --porcelain .env; git status --porcelain . :^.env; git rev-list --count HEAD; git fsck --no-dangling; find . -name '*.lock' -o -name 'carryover*'"), left+"\n3")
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

func (p *project) wantNextCommitToUndoNothing() {
	p.t.Helper()
	wantEqual(p.t, p.undone(), "")
}

// undone lists the files of the newest close, or commit called "mine", that the index has in another form.
func (p *project) undone() string {
	return p.sh(`head=$(git log -1 --format=%H -E --grep "Carryover-Session|^mine"); [ -n "$head" ] || exit 0
		git diff --cached --name-only --no-renames --diff-filter=a $head > ~/behind
		git diff-tree -r --root --name-only $head | grep -xFf ~/behind || true`)
}

func (p *project) await(pattern string) {
	pause := 500 * time.Microsecond
	if strings.HasPrefix(pattern, ".git/") { // a hook's sign, after which the hook waits
		pause = 10 * time.Millisecond
	}
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(pause) {
		if found, _ := filepath.Glob(filepath.Join(p.dir, pattern)); len(found) > 0 {
			return
		}
	}
	p.t.Errorf("%s never appeared", pattern)
}

func TestKilledCloseIsCompletedByARepeat(t *testing.T) {
	t.Parallel()
	for _, scope := range []string{commitAll, commitOwn} {
		for _, file := range []string{".agent-os/sessions", ".agent-os/sessions/*.md", ".agent-os/*.md", "GEMINI.md", ".cursor/*.md"} {
			t.Run(scope+" at "+file, func(t *testing.T) {
				t.Parallel()
				killDuring(t, "", scope, "A  .env", func(p *project) { p.await(file) })
			})
		}
		// With a short sleep git outlives the plugin and commits; with a long one it is stopped.
		for _, hook := range []string{"pre-commit", "post-commit"} {
			for _, sleep := range []string{"sleep 0.3", "sleep 600"} {
				for _, staged := range []string{"A  .env", "?? .env"} {
					t.Run(scope+" in "+hook+" "+sleep+" "+staged, func(t *testing.T) {
						t.Parallel()
						killDuring(t, "hook "+hook+" 'touch .git/reached; "+sleep+"'", scope, staged, func(p *project) { p.await(".git/reached") })
					})
				}
			}
		}
	}
	// Whichever moment each delay comes to on this machine, the end is the same.
	for delay := time.Duration(0); delay < 80*time.Millisecond; delay += 8 * time.Millisecond {
		t.Run(delay.String(), func(t *testing.T) {
			t.Parallel()
			killDuring(t, "", commitAll, "?? .env", func(*project) { time.Sleep(delay) })
		})
	}
}

// Git leaves a lock behind if a signal finds it creating one. Only the least
// delay is checked, which no slow machine can miss.
func TestGitOfAKilledCloseIsStoppedOnlyAfterAGrace(t *testing.T) {
	t.Parallel()
	p := newProject(t, withCommit+`hook pre-commit 'trap "touch .git/stopped" INT TERM; sh -c "touch .git/reached; exec sleep 600"'`)
	var killed time.Time
	p.killClose(endInput{Summary: "Did things"}, func() { p.await(".git/reached"); killed = time.Now() })
	p.await(".git/stopped")
	if grace := time.Since(killed); grace < 500*time.Millisecond {
		t.Errorf("git was stopped after %s", grace)
	}
}

// Hooks such as the pre-commit framework's set unstaged work aside, and put it
// back on Ctrl-C. They print as they do so, and may still need the index.
func TestInterruptedHookPutsBackWhatItSetAside(t *testing.T) {
	t.Parallel()
	const hook = `hook pre-commit 'git diff > .git/aside; git checkout -q -- .; mv $0 $0.done
		restore() { trap "" INT; echo restoring; sleep 0.2; git checkout -q -- . && git apply .git/aside; exit 1; }
		trap restore INT; sh -c "touch .git/reached; exec sleep 600"'`
	in := endInput{Summary: "Did things", Commit: commitOwn}
	for name, interrupt := range map[string]func(p *project){
		"killed": func(p *project) { p.killClose(in, func() { p.await(".git/reached") }) },
		"cancelled": func(p *project) {
			ctx, cancel := context.WithCancel(p.t.Context())
			go func() { p.await(".git/reached"); cancel() }()
			wantEqual(p.t, p.plugin().Call(ctx, endTool, in, nil) != nil, true)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, withCommit+"echo work >> a\n"+hook)
			interrupt(p)
			wantEqual(t, p.end(in).Git.Committed, true)
			wantEqual(t, p.read("a"), "a\nwork\n")
		})
	}
}

func TestHookThatIgnoresAnInterruptIsEnded(t *testing.T) {
	t.Parallel()
	p := newProject(t, withCommit+`hook pre-commit 'trap "" INT; trap "touch .git/stopped" TERM; sh -c "touch .git/reached; exec sleep 600"'`)
	p.killClose(endInput{Summary: "Did things"}, func() { p.await(".git/reached") })
	p.await(".git/stopped")
}

// killAfterCommit kills a close in its post-commit hook.
func killAfterCommit(t *testing.T, script string) *project {
	p := newProject(t, script+"\nhook post-commit 'rm .git/hooks/*; touch .git/reached; exec sleep 600'")
	p.killClose(endInput{Summary: "Did things"}, func() { p.await(".git/reached") })
	return p
}

func TestNextCloseWarnsOfASecretThatAHookAddedToAKilledOne(t *testing.T) {
	t.Parallel()
	for _, summary := range []string{"Did things", "Other words"} {
		t.Run(summary, func(t *testing.T) {
			t.Parallel()
			p := killAfterCommit(t, withCommit+"echo $TOKEN >> a; hook pre-commit 'git add -A'")
			if summary == "Other words" {
				p.age(30 * 24 * time.Hour)
			}
			wantEqual(t, strings.Count(fmt.Sprint(p.close(summary).Warnings), "Repair the commit before you push: a git hook added a,"), 1)
		})
	}
}

func TestIndexShowsTheCommitStraightAfterAKill(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"partly staged": withCommit + "echo staged >> a; git add a; echo more >> a; echo work >> b; rm sub/c",
		"no index yet":  "git init -q; echo a > a; echo b > b",
		"formatted":     withCommit + "echo x >> a; hook pre-commit 'echo formatted > a; echo made > new; git add a new'",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := killAfterCommit(t, script)
			wantEqual(t, p.sh("git status --porcelain; echo y > mine; git add mine; git commit -qm mine; git show --name-status --format="), "A\tmine")
		})
	}
}

// With staged work set aside, a hook changes a copy of the index.
func TestIndexFollowsAHookThatChangesACopy(t *testing.T) {
	t.Parallel()
	const script = withCommit + `echo x >> a; echo X=1 > .env; git add .env
		hook pre-commit 'touch .git/begun; while [ -e .git/wait ]; do sleep 0.01; done; echo formatted > a; echo made > new; git add a new'
		hook post-commit 'touch .git/reached; exec sleep 600'`
	follows := func(p *project) {
		p.await(".git/reached")
		wantEqual(p.t, p.sh("git status --porcelain"), "A  .env")
	}
	t.Run("while a post-commit hook runs", func(t *testing.T) {
		t.Parallel()
		p := newProject(t, script)
		p.killClose(endInput{Summary: "Did things"}, func() { follows(p) })
	})
	t.Run("before HEAD moves", func(t *testing.T) {
		t.Parallel()
		p := newProject(t, script+"\nrm .git/hooks/post-commit; hook commit-msg 'unset GIT_INDEX_FILE; git show :a :new > ~/seen'")
		wantEqual(t, p.close("Did things").GitCommit, p.sh("git log -1 --format=%B | grep -v '^#'"))
		wantEqual(t, p.sh("cat ~/seen; git status --porcelain"), "formatted\nmade\nA  .env")
	})
	t.Run("when a post-commit hook amends", func(t *testing.T) {
		t.Parallel()
		p := newProject(t, script+"\nhook post-commit 'rm .git/hooks/*; echo amended > a; git add a; git commit -q --amend --no-edit'")
		p.close("Did things")
		wantEqual(t, p.sh("git show HEAD:a; git status --porcelain"), "amended\nA  .env")
	})
	t.Run("when git outlives the close", func(t *testing.T) {
		t.Parallel()
		p := newProject(t, script+"\ntouch .git/wait")
		p.killClose(endInput{Summary: "Did things"}, func() { p.await(".git/begun") })
		p.sh("rm .git/wait")
		workspace, _ := filepath.EvalSymlinks(p.dir)
		repo, err := gitrepo.Open(t.Context(), workspace)
		wantEqual(t, err, nil)
		repo.AwaitOrphan(t.Context())
		p.wantNextCommitToUndoNothing()
	})
}

func TestJobOfAHookRunsOnAfterTheClose(t *testing.T) {
	t.Parallel()
	p := newProject(t, withCommit+`hook post-commit '(while [ -e .git/wait ]; do sleep 0.05; done; echo done; touch .git/done) &'; touch .git/wait`)
	wantEqual(t, p.close("Did things").Git.Committed, true)
	wantEqual(t, p.close("Did more").Git.Committed, true)
	p.sh("rm .git/wait")
	p.await(".git/done")
}
