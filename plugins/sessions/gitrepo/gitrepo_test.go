package gitrepo

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// The commit itself is tested against the git program through end_session, in the package above.

// build runs a script in a new folder and opens a workspace in it.
func build(t *testing.T, script, workspace string) (*Repo, string) {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("the fixtures are shell scripts")
	}
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	cmd := exec.Command("sh", "-ec", "git config --global user.name Test; git config --global user.email t@example.test\n"+script)
	cmd.Dir, cmd.Env = dir, []string{"HOME=" + os.Getenv("HOME"), "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.Output()
	must(t, err)
	r, err := Open(t.Context(), filepath.Join(dir, workspace))
	must(t, err)
	return r, strings.TrimSpace(string(out))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestLogFromASubfolderOfALinkedWorktree(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		r, base := build(t, `git init -q --object-format=`+format+` main; cd main; mkdir sub
			commit() { echo x >> "$1"; git add -A; git commit -qm "$2" -m "$3"; }
			commit sub/a base; git rev-parse HEAD; git worktree add -q ../linked; commit sub/merged side; cd ../linked
			commit 'sub/é b' closing 'Carryover-Session: 42'; commit outside elsewhere
			git merge -q -m merge $(git -C ../main rev-parse HEAD)`, "linked/sub")
		if head, err := r.Head(t.Context()); err != nil || head.Branch != "linked" || len(head.Commit) != len(base) {
			t.Errorf("HEAD is %v, %v", head, err)
		}
		all := []string{"merge||merged", "closing|42|é b", "base||a"}
		for after, want := range map[string][]string{base: all[:2], "": all, "--output=x": all, "0123456789": all} {
			commits, err := r.Log(t.Context(), Range{After: after})
			var got []string
			for _, c := range commits {
				got = append(got, c.Subject+"|"+c.Session+"|"+strings.Join(c.Files, ","))
			}
			if err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("after %q: %q, %v", after, got, err)
			}
		}
	}
}

// If go-git comes to read all of these, it can take the place of readLog.
func TestHistoryIsReadWhereGoGitFails(t *testing.T) {
	const twoCommits = " origin; cd origin; for f in a b; do mkdir $f; echo x > $f/x; git add -A; git commit -qm $f; done; git config uploadpack.allowFilter true; cd ..\n"
	for name, script := range map[string]string{
		"SHA-256": "git init -q --object-format=sha256" + twoCommits + "mv origin clone",
		"sparse":  "git init -q" + twoCommits + "git clone -q --sparse origin clone",
		"shared":  "git init -q" + twoCommits + "git clone -q --shared origin clone",
		"partial": "git init -q" + twoCommits + `git clone -q --filter=tree:0 "file://$PWD/origin" clone`,
	} {
		r, _ := build(t, script, "clone")
		if err := readWithGoGit(r.top); err == nil {
			t.Errorf("%s: go-git reads it now", name)
		}
		if commits, err := r.Log(t.Context(), Range{}); err != nil || len(commits) != 2 || !reflect.DeepEqual(commits[0].Files, []string{"b/x"}) {
			t.Errorf("%s: %v, %v", name, commits, err)
		}
	}
	r, _ := build(t, "git init -q"+twoCommits, "origin")
	must(t, readWithGoGit(r.top))
}

// readWithGoGit reads each commit's tree.
func readWithGoGit(top string) error {
	repo, err := git.PlainOpen(top)
	if err != nil {
		return err
	}
	commits, err := repo.Log(&git.LogOptions{})
	if err != nil {
		return err
	}
	return commits.ForEach(func(commit *object.Commit) error {
		_, err := commit.Tree()
		return err
	})
}

func TestWhatHappensAfterThePlanIsNotCommitted(t *testing.T) {
	r, _ := build(t, "git init -q; git commit -q --allow-empty -m first; echo a > a; echo b > b", "")
	plan := func() *Plan {
		status, err := r.Status(t.Context())
		must(t, err)
		p, err := status.Plan(t.Context(), Choice{Wanted: func(string) bool { return true }})
		must(t, err)
		return p
	}
	first, second := plan(), plan()
	must(t, os.WriteFile(r.onDisk("a"), []byte("not yet checked"), 0o600))
	made, err := first.Commit(t.Context(), "one", time.Minute)
	if err != nil || !reflect.DeepEqual(made.Files, []string{"b"}) || len(first.HeldBack) != 1 {
		t.Errorf("committed %v and held back %v: %v", made.Files, first.HeldBack, err)
	}
	if _, err := second.Commit(t.Context(), "two", time.Minute); err == nil || !strings.Contains(err.Error(), "HEAD moved") {
		t.Errorf("a stale plan gave %v", err)
	}
}

func TestAnIndexCopyStaysWhileTheGitOfAKilledCloseRuns(t *testing.T) {
	r, _ := build(t, "git init -q; touch .git/carryover-index-X", "")
	input, err := r.inputFile("message")
	must(t, err)
	orphan := exec.CommandContext(t.Context(), "sleep", "600")
	orphan.Stdin = input
	must(t, orphan.Start())
	must(t, input.Close())
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	r.AwaitOrphan(ended)
	if err := r.checkNoOrphan(); err == nil || !strings.Contains(err.Error(), "interrupted close") {
		t.Errorf("a commit beside it gave %v", err)
	}
	if left := r.ownFiles("carryover-"); len(left) != 2 {
		t.Errorf("of its copy and its input, there is %v", left)
	}

	must(t, orphan.Process.Kill())
	_ = orphan.Wait() // it was killed
	r.AwaitOrphan(t.Context())
	if left := r.ownFiles("carryover-"); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
}

func FuzzParsers(f *testing.F) {
	f.Add("1 .M N... 100644 100644 100644 abc abc a b\x00? n/\x00u UU N... 1 1 1 1 a b c x\x00")
	f.Add("\x00abc 1 a@b\nName\nSubject\n\nCarryover-Session: 1\n\x00\n:000000 100644 000 abc A\x00a\x00")
	f.Fuzz(func(t *testing.T, out string) {
		changes, _ := parseStatus(out)
		for i := 1; i < len(changes); i++ {
			if changes[i-1].head.path >= changes[i].head.path {
				t.Fatalf("not sorted, or twice: %v", changes)
			}
		}
		for _, commit := range parseLog(out, "") {
			if strings.ContainsAny(commit.Subject+commit.Session, "\n\x00") {
				t.Fatalf("more than a line: %+v", commit)
			}
		}
	})
}
