package sessions

import (
	"context"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"
)

// submodule adds one called lib, which has two commits.
const submodule = `git init -q ~/lib; git -C ~/lib commit -q --allow-empty -m zero; git -C ~/lib commit -q --allow-empty -m one
	git -c protocol.file.allow=always submodule -q add ~/lib lib; git config -f .gitmodules submodule.lib.url ../lib; git add -A; git commit -qm lib
	`

// Each repository is built twice: one is closed, and in the other git commits.
func TestCommitEqualsGitsOwn(t *testing.T) {
	t.Parallel()
	const edit = "echo more >> a\n"
	for name, c := range map[string]struct{ script, workspace string }{
		"edit, add, delete, rename, chmod": {script: withCommit + edit + "echo n > n; rm b; mv sub/c sub/d; chmod +x a"},
		"unborn branch":                    {script: "git init -q; echo a > a"},
		"detached":                         {script: withCommit + edit + "git checkout -q --detach"},
		"SHA-256":                          {script: strings.Replace(withCommit, "init", "init --object-format=sha256", 1) + edit + "rm b"},
		"odd names":                        {script: withCommit + `for n in 'a b' '-rf' ':(top)x' '*' '$(touch pwned)' 'é"' "$(printf 'l\n2\tx')"; do echo x > "./$n"; done`},
		"ignore rules": {script: withCommit + `mkdir -p ~/.config/git d; echo g > ~/.config/git/ignore; mkdir -p .git/info; echo e > .git/info/exclude
			printf 'd/\n!keep\n*.log\n!k.log\na\nGEMINI.md\n' > .gitignore; touch g e d/keep x.log k.log` + "\n" + edit},
		"records ignored":       {script: withCommit + edit + "echo .agent-os > .gitignore"},
		"untracked and ignored": {script: withCommit + "git rm -q --cached a b; echo a > .gitignore"},
		"staged, then changed":  {script: withCommit + edit + "echo n > n; echo x > b; git add -A; rm n; echo b > b; echo again >> a"},
		"intent to add":         {script: withCommit + "echo n > n; echo m > m; git add -N n m; rm m"},
		"hidden edits":          {script: withCommit + "git update-index --assume-unchanged a; git update-index --skip-worktree b; echo x > b\n" + edit},
		"sparse checkout":       {script: withCommit + "git sparse-checkout set .agent-os .cursor\n" + edit},
		"sparse index":          {script: withCommit + "git sparse-checkout set --sparse-index .agent-os .cursor\n" + edit},
		"split index":           {script: withCommit + "git config core.splitIndex true; git update-index --split-index --index-version 4\n" + edit},
		"filters": {script: withCommit + `git config core.autocrlf input; git config filter.up.clean 'tr a-z A-Z'
			echo '*.up filter=up' > .gitattributes; echo low > x.up; printf 'x\r\n' > crlf`},
		"no file modes":         {script: withCommit + "git config core.fileMode false; chmod +x a; git update-index --chmod=+x b"},
		"kinds change":          {script: withCommit + "rm -r a sub b; mkdir a; echo x > a/x; ln -s /nowhere sub; ln -s a b; mkfifo pipe"},
		"linked context files":  {script: withCommit + "echo rule > AGENTS.md; ln -s AGENTS.md CLAUDE.md; mkdir store; ln -s store .agent-os"},
		"linked worktree":       {script: "mkdir m; cd m\n" + withCommit + "git worktree add -q ../w; cd ../w\n" + edit, workspace: "w"},
		"submodule moved":       {script: withCommit + submodule + "git -C lib commit -q --allow-empty -m two; touch lib/dirty"},
		"inside a submodule":    {script: withCommit + submodule + "echo x > lib/x", workspace: "lib"},
		"submodule added":       {script: withCommit + strings.Replace(submodule, "git commit -qm lib", "", 1)},
		"subfolder":             {script: withCommit + edit + "echo x >> sub/c", workspace: "sub"},
		"hook formats a file":   {script: withCommit + edit + "hook pre-commit 'echo formatted > a; git add a'"},
		"old secret stays":      {script: withCommit + "echo $TOKEN > a; echo $TOKEN > b; git commit -qam old; mv b renamed\n" + edit},
		"templates are no keys": {script: withCommit + "echo KEY= > .env.example"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			script := "export GIT_AUTHOR_DATE=2020-01-01T00:00:00Z GIT_COMMITTER_DATE=2020-01-01T00:00:00Z\n" + c.script
			ours, theirs := newProject(t, script).in(c.workspace), newProject(t, script).in(c.workspace)
			result := ours.close("Did things")
			if !result.Git.Committed || len(result.Git.HeldBack) > 0 {
				t.Fatal(result.Message)
			}
			for _, file := range result.FilesUpdated {
				theirs.sh("mkdir -p $(dirname " + file + "); cp '" + ours.dir + "/" + file + "' " + file)
			}
			theirs.sh("git add -A . 2>/dev/null; git commit -qm reference")
			const state = "git ls-tree -r --full-tree HEAD; git log -1 --format='%P %an'; git status --porcelain; git ls-files -v; git diff-files --name-only; git fsck --no-dangling; ls $(git rev-parse --git-dir) | grep -v sharedindex"
			wantEqual(t, ours.sh(state), theirs.sh(state))
			wantEqual(t, result.Git.Hash, ours.sh("git rev-parse HEAD"))
			wantEqual(t, result.GitCommit, ours.sh("git log -1 --format=%B"))
		})
	}
}

// This test runs alone. The record's check for secrets gives up after five seconds, which
// its large files can take under the race detector while the other tests run.
func TestHeldBackFilesStayOnDiskAndOutOfGit(t *testing.T) {
	p := newProject(t, withCommit+`
		key() { echo "-----BEGIN $1 KEY-----"; echo $2$2; echo "-----END $1 KEY-----"; }
		key PRIVATE Zq8xK2p9Lm4wZq8xK2p9Lm4wZq8xK2p9Lm4w > old.pem; git add old.pem; git commit -qm key
		key PRIVATE Bq8xK2p9Lm4wBq8xK2p9Lm4wBq8xK2p9Lm4w > old.pem
		echo X=1 > .env; echo X=1 > .env.local; git add .env.local
		echo "t = $TOKEN" >> a; echo 'a -diff' > .gitattributes
		echo "use $TOKEN" > CLAUDE.md
		{ printf '\377\376'; echo $TOKEN | iconv -t UTF-16LE; } > wide.txt
		echo $TOKEN | iconv -t UTF-16BE > unmarked.txt
		echo '*.bin filter=lfs' >> .gitattributes; git config filter.lfs.clean cksum
		dd if=/dev/zero of=pointer.bin bs=1024 count=10241 2>/dev/null
		dd if=/dev/zero of=big bs=1024 count=10241 2>/dev/null
		git init -q empty; echo fine >> b`)
	result := p.close("Added settings")
	reasons := map[string]string{}
	for _, held := range result.Git.HeldBack {
		reasons[held.Path] = held.Reason
	}
	for path, reason := range map[string]string{
		".env": "credential", ".env.local": "credential", "a": "github-pat", "CLAUDE.md": "secret", "wide.txt": "secret", "unmarked.txt": "secret",
		"old.pem": "private-key", "big": "10 MiB", "empty": "not a submodule",
	} {
		wantIn(t, path+": "+reasons[path], reason)
	}
	wantIn(t, result.Message, "Committed", "Held back 9 files")
	wantEqual(t, p.record(result.Record).FilesChanged, []string{".gitattributes", "b", "pointer.bin"})
	wantEqual(t, p.sh("git status --porcelain"), "A  .env.local\n M a\n M old.pem\n?? .env\n?? CLAUDE.md\n?? big\n?? empty/\n?? unmarked.txt\n?? wide.txt")
	wantEqual(t, p.sh("git show HEAD:b"), "b\nfine")
	wantEqual(t, p.sh("git cat-file --batch-all-objects --batch | grep -ac $TOKEN || true"), "0")
}

func TestALinkWithASecretInItsTargetIsHeldBack(t *testing.T) {
	t.Parallel()
	p := newProject(t, withCommit+"ln -s /run/$TOKEN link; ln -s a plain")
	wantIn(t, p.close("Did things").Message, "Held back 1 file: link")
	wantEqual(t, p.sh("git status --porcelain"), "?? link")
}

func TestOtherWorkStaysAsItWas(t *testing.T) {
	t.Parallel()
	const work = "echo staged > a; git add a; echo later >> a; git rm -q b; echo n > n; git add -N n; echo new > new; git add new; echo u > u\n"
	const state = "cd $(git rev-parse --show-toplevel); git status --porcelain -- a b n new u; git diff --cached; git diff -- a"
	for name, c := range map[string]struct{ workspace, commit string }{"own": {"", commitOwn}, "subfolder": {"sub", commitAll}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, withCommit+work).in(c.workspace)
			before := p.sh(state)
			result := p.end(endInput{Summary: "Did things", Commit: c.commit})
			wantEqual(t, p.sh(state), before)
			wantEqual(t, len(result.Git.Files), len(result.FilesUpdated))
			wantEqual(t, p.sh("git status --porcelain -- .agent-os CLAUDE.md"), "")
		})
	}
}

func TestWhatIsStagedDuringTheCommitStaysStaged(t *testing.T) {
	t.Parallel()
	p := newProject(t, withCommit+`echo x >> a; echo x >> b
		hook post-commit 'unset GIT_INDEX_FILE; echo only-staged > b; git add b; git show HEAD:b > b'`)
	p.close("Did things")
	wantEqual(t, p.sh("git status --porcelain; git show :b"), "MM b\nonly-staged")
}

func TestOwnLeavesAViewThatItDidNotWrite(t *testing.T) {
	t.Parallel()
	p := newProject(t, withCommit+"mkdir -p .agent-os/product; echo '- [ ] Export' > .agent-os/product/roadmap.md; echo x >> a")
	first := p.end(endInput{Summary: "Fixed the login", Commit: commitOwn})
	wantEqual(t, p.sh("git status --porcelain"), " M a\n?? .agent-os/product/")
	rest := p.end(endInput{Summary: "Fixed the login", Commit: commitAll})
	wantEqual(t, rest.Record, first.Record)
	wantEqual(t, p.sh("git status --porcelain"), "")
}

func TestRefusedCommitIsFinishedByARepeat(t *testing.T) {
	t.Parallel()
	const fork = "git checkout -qb side; echo side > b; git commit -qam side; git checkout -q main; echo main > b; git commit -qam main\n"
	for name, c := range map[string]struct{ cause, reason, fix string }{
		"merge":       {fork + "git merge side || true", "merge is under way", "git reset -q; echo b > b"},
		"rebase":      {fork + "git rebase side || true", "rebase is under way", "git reset -q; git rebase --quit; git checkout -qB main"},
		"squash":      {fork + "git merge --squash -X theirs side", "squash merge is under way", "git reset -q"},
		"stash":       {"echo s > b; git stash -q; echo t > b; git commit -qam t; git stash pop || true", "unresolved conflict", "echo b > b; git add b"},
		"hook":        {`hook pre-commit "echo lint failed near $TOKEN; exit 1"`, "lint failed near [REDACTED]", "rm .git/hooks/pre-commit"},
		"silent hook": {"hook commit-msg 'exit 1'", "hook", "rm .git/hooks/commit-msg"},
		"index lock":  {"touch .git/index.lock", "index.lock", "rm .git/index.lock"},
		"branch lock": {"touch .git/refs/heads/main.lock", "main.lock", "rm .git/refs/heads/main.lock"},
		"no identity": {"git config --global --unset user.email; git config user.useConfigOnly true", "user.email", "git config user.email t@example.test"},
		"signing":     {"git config commit.gpgSign true; git config gpg.program false", "sign", "git config commit.gpgSign false"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, withCommit+c.cause+`
				echo staged >> a; echo n > n; echo i > i; echo x > sub/c; git add a n sub/c 2>/dev/null && git add -N i || true
				echo work >> a; echo c > sub/c; echo u > u`)
			const state = "git ls-files -s -v; git status --porcelain -uno; cksum a b n; git rev-parse HEAD; ls .git | grep -v EDITMSG"
			before := p.sh(state)
			refused := p.close("Fixed the parser")
			wantEqual(t, refused.Success && !refused.Git.Committed, true)
			wantIn(t, refused.Git.Reason, c.reason)
			wantIn(t, refused.Message, c.reason, "repeat")
			wantEqual(t, p.sh(state), before)

			p.sh(c.fix)
			done := p.close("Fixed the parser")
			wantEqual(t, done.Record, refused.Record)
			wantEqual(t, p.record(done.Record).Branch, "main")
			wantEqual(t, p.sh("git log -1 --format=%s; git status --porcelain"), "fix: parser")
			p.wantSessions(1)
		})
	}
}

func TestRefusalPutsBackOnlyWhatTheCloseStaged(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ hook, want string }{
		"a formatter that stages":     {"echo formatted > a; git add a", " M a\n D b"},
		"a formatter that does not":   {"echo formatted > a", " M a\n D b"},
		"a hook that stages it all":   {"git add -A", " M a\n D b"},
		"the user stages another":     {"echo x >> sub/c; git add sub/c", " M a\n D b\nM  sub/c"},
		"the user stages a part":      {"echo part > a; git add a; echo whole > a", "MM a\n D b"},
		"the user commits a part":     {"git commit -qn -m mine a", " D b"},
		"the user commits everything": {"git commit -qn -m mine", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, withCommit+"echo x >> a; rm b; echo X=1 > .env; hook pre-commit '"+c.hook+"; exit 1'")
			wantEqual(t, p.close("Did things").Git.Committed, false)
			wantEqual(t, p.sh("git status --porcelain -uno"), c.want)
		})
	}
}

func TestRefusalFromACopyPutsTheStagingBack(t *testing.T) {
	t.Parallel()
	p := newProject(t, withCommit+"echo x >> a; echo X=1 > .env; git add .env; hook pre-commit 'echo formatted > a; git add a; exit 1'")
	wantIn(t, p.close("Did things").Git.Reason, "hook")
	wantEqual(t, p.sh("git status --porcelain -uno"), "A  .env\n M a")
}

func TestChangeThatWasStagedAndRevertedIsNothingToCommit(t *testing.T) {
	t.Parallel()
	p := newProject(t, withCommit+"echo .agent-os > .git/info/exclude; echo x >> a; echo X=1 > .env; git add -A; echo a > a").with("views", []string{})
	wantIn(t, p.close("Did things").Git.Reason, "nothing to commit")
	wantEqual(t, p.sh("git status --porcelain"), "A  .env\nMM a")
}

// Git notices a commit that comes between, and the close must not undo it.
func TestCommitMadeDuringAHookIsKept(t *testing.T) {
	t.Parallel()
	for _, scope := range []string{commitAll, commitOwn} {
		t.Run(scope, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, withCommit+`echo x >> a; git add a; echo y >> a
				hook pre-commit 'rm $0; unset GIT_INDEX_FILE; git commit -qm mine'`)
			p.end(endInput{Summary: "Did things", Commit: scope})
			wantEqual(t, p.sh("git log -1 --format=%s"), "mine")
			p.wantNextCommitToUndoNothing()
		})
	}
}

func TestIndexLockThatComesAndGoesIsWaitedFor(t *testing.T) {
	t.Parallel()
	p := newProject(t, withCommit+`echo x >> a; mkdir ~/bin
		printf '#!/bin/sh\nif [ $1 = commit ] && mkdir ~/once; then touch .git/index.lock; %s "$@"; s=$?; rm .git/index.lock; exit $s; fi\nexec %s "$@"' \
			$(which git) $(which git) > ~/bin/git; chmod +x ~/bin/git`)
	p.options.Env = []string{"PATH=" + p.home + "/bin:" + os.Getenv("PATH")}
	wantEqual(t, p.close("Did things").Git.Reason, "")
	p.sh("test -d ~/once")
}

func TestWithoutGitTheSessionIsSaved(t *testing.T) {
	t.Parallel()
	wantIn(t, newProject(t, "").close("Wrote notes").Message, "Session saved", "not in a git repository")

	p := newProject(t, withCommit+"echo GEMINI.md > .gitignore; echo '- A private rule.' > GEMINI.md")
	p.options.Env = []string{"PATH=" + t.TempDir()}
	result := p.close("Wrote notes")
	wantIn(t, result.Git.Reason, "git is not installed")
	wantEqual(t, p.record(result.Record).Branch, "main")
	wantEqual(t, strings.Contains(p.read("AGENTS.md"), "private"), false)
}

func TestHooksAndSigningApply(t *testing.T) {
	t.Parallel()
	p := newProject(t, withCommit+`hook commit-msg 'echo Checked: yes >> $1'`)
	p.options.Env = []string{"GIT_DIR=" + t.TempDir(), "GIT_AUTHOR_NAME=Robot"}
	_, noKeygen := exec.LookPath("ssh-keygen")
	if noKeygen == nil {
		p.sh("ssh-keygen -q -t ed25519 -N '' -f ~/key; git config gpg.format ssh; git config user.signingKey ~/key; git config commit.gpgSign true")
	}
	p.close("Ran `touch pwned` and $(touch pwned)")
	commit := p.sh("git cat-file commit HEAD; test ! -e pwned")
	wantIn(t, commit, "author Robot", "Checked: yes", "$(touch pwned)")
	wantEqual(t, strings.Contains(commit, "gpgsig"), noKeygen == nil)
}

// A new session has no terminal, on which a prompt could wait for ever.
func TestGitLeadsASessionOfItsOwn(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it reads /proc")
	}
	t.Parallel()
	p := newProject(t, withCommit+`hook pre-commit 'test $(cut -d" " -f6 /proc/$PPID/stat) = $PPID'`)
	wantEqual(t, p.close("Did things").Git.Reason, "")
}

func TestCommitIsTakenBackWhenAHookAddsASecret(t *testing.T) {
	t.Parallel()
	const addAll = "hook pre-commit 'git add -A'\n"
	for name, c := range map[string]struct{ script, commit, file string }{
		"held back":     {withCommit + addAll + "echo $TOKEN >> a", commitAll, "a"},
		"not ours":      {withCommit + addAll + "echo X=1 > .env", commitOwn, ".env"},
		"unborn branch": {"git init -q\n" + addAll + "echo X=1 > .env", commitAll, ".env"},
		"rewritten":     {withCommit + `echo x >> a; hook pre-commit "echo $TOKEN >> a; git add a"`, commitAll, "a"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, c.script+"\necho staged > staged; git add staged")
			const state = "git for-each-ref; git ls-files --stage"
			before, in := p.sh(state), endInput{Summary: "Did things", Commit: c.commit}
			wantIn(t, p.end(in).Git.Reason, "taken back", "a git hook added "+c.file+",")
			wantEqual(t, p.sh(state+"; test -s "+c.file), before)
			p.sh("rm .git/hooks/pre-commit")
			wantEqual(t, p.end(in).Git.Committed, true)
			p.wantSessions(1)
		})
	}
}

func TestCommitsOfAPostCommitHookAreKept(t *testing.T) {
	t.Parallel()
	p := newProject(t, withCommit+`echo x >> a; git add a; hook post-commit '[ -f v ] || { echo 1 > v; git add v; git commit -qm bump; }'`)
	result := p.end(endInput{Summary: "Did things", Commit: commitOwn})
	wantEqual(t, result.Git.Hash, p.sh("git rev-parse HEAD^"))
	wantEqual(t, p.sh("git status --porcelain"), "M  a")

	p.sh(`echo X=1 > .env; hook post-commit '[ -f w ] || { touch w; git add .env; git commit -qm env; }'`)
	wantIn(t, strings.Join(p.close("Did more").Warnings, "\n"), "before you push: a git hook added .env")
}

func TestStagedSecretIsHeldBackWhateverTheDiskHolds(t *testing.T) {
	t.Parallel()
	p := newProject(t, withCommit+`echo $TOKEN >> a; echo $TOKEN >> b; git add a b
		git update-index --assume-unchanged a; echo a > a; git update-index --skip-worktree b; rm b`)
	wantIn(t, p.close("Did things").Message, "Committed", "Held back 2 files: a, b")
	wantEqual(t, p.sh("git grep -l $TOKEN HEAD || true"), "")
}

func TestBranchNameIsRedacted(t *testing.T) {
	t.Parallel()
	p := newProject(t, withCommit+"git checkout -qb try/$TOKEN")
	wantEqual(t, p.record(p.close("Did things").Record).Branch, "try/[REDACTED]")
}

func TestSlowHookIsStoppedInTimeToSaySo(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		hook, body string
		committed  bool
	}{
		"slow":        {"pre-commit", "echo linting; sleep 600", false},
		"deaf":        {"pre-commit", `echo linting; trap "" INT TERM; sleep 600`, false},
		"post-commit": {"post-commit", "echo linting; sleep 600", true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, withCommit+"echo x >> a; hook "+c.hook+" '"+c.body+"'")
			plugin := p.plugin()
			ctx, cancel := context.WithTimeout(t.Context(), 16*time.Second)
			defer cancel()
			var result endResult
			if err := plugin.Call(ctx, endTool, endInput{Summary: "Did things"}, &result); err != nil {
				t.Fatal(err)
			}
			wantEqual(t, result.Git.Committed, c.committed)
			wantIn(t, result.Git.Reason+strings.Join(result.Warnings, "\n"), "plugins.sessions.timeout", "linting")
			wantEqual(t, len(plugin.Published()), 1)
			wantEqual(t, p.sh("git diff --cached --name-only; find .git -name '*.lock' -o -name 'carryover*'"), "")
		})
	}
}

func TestStashThatAHookLeavesIsNamed(t *testing.T) {
	t.Parallel()
	const script = withCommit + "echo old >> b; git stash -q; echo work >> a\n"
	in := endInput{Summary: "Did things", Commit: commitOwn}
	for name, closed := range map[string]func(p *project) endResult{
		"refused":   func(p *project) endResult { p.sh("hook pre-commit 'git stash -qk; exit 1'"); return p.end(in) },
		"committed": func(p *project) endResult { p.sh("hook pre-commit 'git stash -qk'"); return p.end(in) },
		"killed": func(p *project) endResult {
			p.sh("hook pre-commit 'rm $0; git stash -qk; touch .git/reached; sleep 600; git stash pop'")
			p.killClose(in, func() { p.await(".git/reached") })
			return p.close("Other words")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, script)
			message := closed(p).Message
			wantIn(t, message, "`git stash pop stash@{0}`", p.sh("git rev-parse --short=7 stash"))
			wantEqual(t, strings.Count(message, "git stash pop"), 1)
			wantEqual(t, p.sh("git show stash:a"), "a\nwork")
			p.sh("rm -f .git/hooks/*")
			wantEqual(t, strings.Contains(p.close("Later").Message, "stash"), false)
		})
	}
}
