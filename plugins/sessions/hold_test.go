package sessions

import (
	"slices"
	"strings"
	"testing"
)

// wantHeld checks that just these files were held back, each with those words in its reason.
func wantHeld(t *testing.T, result endResult, want map[string]string) {
	t.Helper()
	for _, held := range result.Git.HeldBack {
		if reason, wanted := want[held.Path]; !wanted || !strings.Contains(held.Reason, reason) {
			t.Errorf("%s is held back, as %s", held.Path, held.Reason)
		}
	}
	if !result.Git.Committed || len(result.Git.HeldBack) != len(want) {
		t.Errorf("want %v held back: %s", want, result.Message)
	}
}

func TestWhatIsNotTheSessionsIsHeldBack(t *testing.T) {
	t.Parallel()
	const (
		long    = "seq 30 > old; head -c 900 /dev/zero > old.bin; git add -A; git commit -qm long\n"
		keyed   = "echo A=1 > sub/.env; git add -A; git commit -qm env\n"
		nested  = "not a submodule"
		machine = "path on this machine"
	)
	for name, c := range map[string]struct {
		script string
		held   map[string]string
	}{
		"nested worktree":   {"git worktree add -q .trees/one", map[string]string{".trees/one": nested}},
		"nested repository": {"git init -q n; git -C n commit -q --allow-empty -m n", map[string]string{"n": nested}},
		"staged gitlink":    {submodule + "git worktree add -q li; git add li 2>/dev/null", map[string]string{"li": nested}},
		"gitlink moved on":  {"git worktree add -q w; git add w 2>/dev/null; git commit -qm w; git -C w commit -q --allow-empty -m more", map[string]string{"w": nested}},
		"bare repository":   {"git clone -q --bare . copy.git", map[string]string{"copy.git/HEAD": "bare repository"}},

		"submodule behind":   {submodule + "git -C lib checkout -q HEAD^", map[string]string{"lib": "move the submodule back"}},
		"staged rewind":      {submodule + "git -C lib checkout -q HEAD^; git add lib", map[string]string{"lib": "move the submodule back"}},
		"submodule diverged": {submodule + "git -C lib commit -q --amend --allow-empty -m other", map[string]string{"lib": "move the submodule back"}},
		"submodule not fetched": {submodule + `git -C ~/lib commit -q --allow-empty -m two
			git update-index --cacheinfo 160000,$(git -C ~/lib rev-parse HEAD),lib; git commit -qm pulled`, map[string]string{"lib": "move the submodule back"}},

		"git mv":             {long + "git mv old new; echo $TOKEN > new", map[string]string{"new": "secret", "old": "renamed to new"}},
		"mv":                 {long + "mv old new; echo $TOKEN >> new; rm b", map[string]string{"new": "secret", "old": "renamed to new"}},
		"to a key file":      {long + "mv old .env; mv old.bin key.p12", map[string]string{".env": "credential", "old": "to .env", "key.p12": "credential", "old.bin": "to key.p12"}},
		"one line in common": {"rm b; { echo b; seq 9; echo $TOKEN; } > new", map[string]string{"new": "secret"}},
		"no rename":          {long + "rm old; echo $TOKEN > new", map[string]string{"new": "secret"}},

		"credential file moved":     {keyed + "mv sub web", nil},
		"moved and added to":        {keyed + "mv sub web; echo B=2 >> web/.env", map[string]string{"web/.env": "credential", "sub/.env": "renamed"}},
		"credential file untracked": {keyed + "git rm -q --cached sub/.env; echo B=2 >> sub/.env", map[string]string{"sub/.env": "credential"}},

		"what init wrote": {`mkdir .codex .cursor .kiro; echo {} > .mcp.json; git add -A; git commit -qm team
			echo '{"mcpServers":{"carryover":{"command":"/opt/tools/carryover","args":["serve"]}}}' > .mcp.json
			printf '%s\n' 'command = "C:\\Tools\\carryover.exe"' > .codex/config.toml
			echo "\"command\": \"'/my tools/carryover' hook cursor\"" > .cursor/hooks.json
			printf '%s\n' '"command": "\"C:/My Tools/carryover.exe\" hook kiro"' > .kiro/hook.json
			touch ~/carryover; echo "{\"command\": \"$HOME/carryover\"}" > linked.json`,
			map[string]string{".mcp.json": machine, ".codex/config.toml": machine, ".cursor/hooks.json": machine, ".kiro/hook.json": machine, "linked.json": machine}},
		"what init wrote for a team": {`echo '{"command": "carryover", "cwd": "/src/carryover"}' > .mcp.json
			echo '{"command": "/path/to/carryover"}' | tee example.json > .notes.md`, nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, withCommit+c.script+"\necho work >> a")
			state := "true"
			for path := range c.held {
				state += "; git ls-tree HEAD " + path + "; git ls-files --stage " + path
			}
			before := p.sh(state)
			result := p.close("Did things")
			wantHeld(t, result, c.held)
			for path := range c.held {
				if slices.Contains(result.Summary.FilesChanged, path) {
					t.Errorf("%s counts as the session's work", path)
				}
			}
			wantEqual(t, p.sh("git ls-tree HEAD copy.git"), "")
			wantEqual(t, p.sh(state), before)
			wantEqual(t, p.sh("git show HEAD:a"), "a\nwork")
		})
	}
}

func TestFilesThatGitOverlooksKeepTheirCommittedText(t *testing.T) {
	t.Parallel()
	const views = "CLAUDE.md .cursor/context.md .agent-os/session-summary.md .agent-os/product/roadmap.md .agent-os/product/decisions.md .agent-os/product/mission.md"
	const edit = "; for f in " + views + "; do printf 'My private note.\\n\\n- [ ] A private step\\n' > $f; done"
	for name, script := range map[string]string{
		"sparse checkout":  "git sparse-checkout set --no-cone /sub /a /AGENTS.md /GEMINI.md",
		"sparse index":     "git sparse-checkout set --sparse-index sub; git update-index --assume-unchanged CLAUDE.md",
		"skip-worktree":    "git update-index --skip-worktree " + views + edit,
		"assume-unchanged": "git update-index --assume-unchanged " + views + edit,
		"deleted":          "git update-index --skip-worktree " + views + "; rm " + views,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, withCommit+withAgentOS+`mkdir -p .cursor; echo '- A Cursor rule.' > .cursor/context.md
				echo 'Written by hand.' > .agent-os/session-summary.md; printf '# Mission\n\nTides for sailors.\n' > .agent-os/product/mission.md
				git add -A; git commit -qm views
				`+script+"\necho work >> a")
			const state = "git ls-tree HEAD " + views + "; git ls-files -v " + views + "; cat " + views + " 2>&1 || true"
			before := p.sh(state)
			wantEqual(t, p.plugin().Call(t.Context(), checkpointTool, checkpointInput{Summary: "Halfway"}, nil), nil)
			p.sync(false)
			result := p.end(fullClose)
			wantEqual(t, result.Git.Committed, true)
			wantIn(t, strings.Join(result.Warnings, "\n"), "CLAUDE.md was left alone: it is outside the sparse checkout", "roadmap.md was left alone", "log was not updated")
			wantEqual(t, p.sh(state), before)
			wantIn(t, p.sh("git show HEAD:AGENTS.md"), "A Cursor rule.", "Use tabs.", "Tides for sailors.")
			wantEqual(t, p.sh("git grep -l private HEAD || true; git status --porcelain"), "")
			wantEqual(t, len(p.sync(true).OutOfStep), 0)
		})
	}
}

func TestCloseCommitsOnlyWhereGitSeesARepository(t *testing.T) {
	t.Parallel()
	p := newProject(t, withCommit+"echo x >> sub/c")
	p.options.Env = []string{"GIT_CEILING_DIRECTORIES=" + p.dir}
	result := p.in("sub").close("Did things")
	wantIn(t, result.Git.Reason, "not in a git repository")
	wantEqual(t, p.record(result.Record).Branch, "")
	wantEqual(t, p.sh("git rev-list --count HEAD"), "1")
}

func TestTeammatesCommitsAreNotTheSessionsChangedFiles(t *testing.T) {
	t.Parallel()
	for name, pull := range map[string]string{"merged": "git merge -q --no-edit theirs", "rebased": "git rebase -q theirs"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, withCommit)
			p.close("Earlier")
			p.sh(`git checkout -qb theirs; echo x > theirs; git add theirs; git -c user.email=mate@example.test commit -qm theirs
				git checkout -q main; echo x > mine; git add mine; git commit -qm mine; ` + pull + "; echo x >> a")
			wantEqual(t, p.close("Did things").Summary.FilesChanged, []string{"a", "mine"})
		})
	}
}

func TestKeyBetweenNULsIsHeldBack(t *testing.T) {
	t.Parallel()
	p := newProject(t, withCommit+`{ printf 'id\0AKIA%s\0region\0' Q7ZR4MXW2PLK5NVB; head -c 4000 /dev/zero; } > store.dat`)
	held := p.close("Added a store").Git.HeldBack
	wantEqual(t, len(held) == 1 && held[0].Rule == "aws-access-token", true)
}
