package workspace

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestWhichFolderACallIsAbout(t *testing.T) {
	top, _ := filepath.EvalSymlinks(t.TempDir())
	for _, dir := range []string{
		"home/.git", "home/plain/sub", "home/.cursor", "home/.kiro/powers/installed/x", "home/a,b", "home/repo/.git", "home/repo/src/deep",
		"home/hollow/.git", "home/hollow/sub", "home/other", "power/bin", "editor/resources/app/product.json", "editor/bin", "Editor.app/Contents/MacOS",
	} {
		if err := os.MkdirAll(filepath.Join(top, dir), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Symlink(filepath.Join(top, "home/other"), filepath.Join(top, "home/repo/link")); err != nil {
		t.Fatal(err)
	}
	script := exec.Command("sh", "-ec", `git init -q; git -c user.name=T -c user.email=t@example.test commit -q --allow-empty -m first
		git worktree add -q trees/in; git worktree add -q ../beside; mkdir trees/in/src; git init -q --separate-git-dir ../store trees/own`)
	script.Dir, script.Env = filepath.Join(top, "home/repo"), []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "GIT_CONFIG_NOSYSTEM=1"}
	if out, err := script.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	t.Setenv("HOME", filepath.Join(top, "home"))
	// In the table, @ stands for the folder that holds all of these.
	at := func(text string) string { return strings.ReplaceAll(text, "@", top+"/") }
	for _, test := range []struct{ dir, env, flag, roots, named, want string }{
		{dir: "@home/repo/src/deep", want: "@home/repo"},
		{dir: "@home/plain/sub", want: "@home/plain/sub"},
		{dir: "@home/repo/src/deep", env: "GIT_CEILING_DIRECTORIES=@home/repo", want: "@home/repo/src/deep"},
		{dir: "@home/hollow/sub", want: "@home/hollow/sub"},
		{dir: "@home/repo/trees/in/src", env: "CLAUDE_PROJECT_DIR=@home/repo", want: "@home/repo/trees/in"},
		{dir: "@home/repo/trees/in", env: "CLAUDE_PROJECT_DIR=@home/repo/src", want: "@home/repo/trees/in/src"},
		{dir: "@home/beside", env: "CLAUDE_PROJECT_DIR=@home/repo", want: "@home/beside"},
		{dir: "@home/repo", env: "CLAUDE_PROJECT_DIR=@home/beside", want: "@home/beside"},
		{dir: "@home/repo/trees/own", env: "CLAUDE_PROJECT_DIR=@home/repo", want: "@home/repo"},
		{dir: "@home/beside", flag: "@home/repo", want: "@home/repo"},
		{dir: "@home", flag: "@home/repo", named: "@home/beside", want: "@home/beside"},
		{dir: "/", want: "the root of the disk"},
		{dir: "@home", want: "the home folder"},
		{dir: "@", want: "the home folder or above"},
		{dir: "@home/.cursor", want: "a folder of settings"},
		{dir: "@home/.kiro/powers/installed/x", want: "a Power's folder"},
		{dir: "@power/bin", env: "PLUGIN_ROOT=@power", want: "a Power's folder"},
		{dir: "@editor/bin", want: "an editor's install folder"},
		{dir: "@Editor.app/Contents/MacOS", want: "an editor's install folder"},
		{dir: "@home/repo", roots: "@home/other", want: "@home/other"},
		{dir: "@home/repo", roots: "@home @gone", want: "@home/repo"},
		{dir: "@home", roots: "@home/other @home/repo", want: "several folders are open"},
		{dir: "@home/repo/src", roots: "@home/other @home/repo", want: "@home/repo"},
		{dir: "@home/repo", env: "WORKSPACE_FOLDER_PATHS=@home/a,b", want: "@home/a,b"},
		{dir: "@home", env: "WORKSPACE_FOLDER_PATHS=@gone,@home/other", want: "@home/other"},
		{dir: "@home", env: "WORKSPACE_FOLDER_PATHS=@home/other", roots: "@home/repo", want: "@home/repo"},
		{dir: "@home", env: "CLAUDE_PROJECT_DIR=@home/repo/src", roots: "@home/other", want: "@home/repo/src"},
		{dir: "@home", env: "CURSOR_WORKSPACE=${workspaceFolder} WORKSPACE_FOLDER=~/other", want: "@home/other"},
		{dir: "@home", env: "CARRYOVER_WORKSPACE=@home/repo", flag: "other", want: "@home/other"},
		{dir: "@home/repo", flag: "@gone", want: "is not an existing folder; correct --workspace"},
		{dir: "@home/repo", flag: "@gone", named: "@home/repo", want: "correct --workspace"},
		{dir: "@home/repo", env: "CURSOR_WORKSPACE=@home", want: "not a project; correct CURSOR_WORKSPACE"},
		{dir: "@home", env: "CURSOR_WORKSPACE=@home", named: "@home/repo", want: "@home/repo"},
		{dir: "@home", named: "@home/repo/link", want: "@home/other"},
		{dir: "@home", named: "repo", want: "not an absolute path"},
		{dir: "@home", named: "@home/repo/.git", want: "part of a .git folder"},
		{dir: "@home", named: "@home/repo/..", want: "the home folder"},
		{dir: "@home", flag: "@home/repo", named: "@home/repo/src", want: "@home/repo/src"},
		{dir: "@home", flag: "@home/repo", named: "@home/repo/link", want: "pins this server"},
	} {
		r := New(Process{Flag: at(test.flag), Dir: at(test.dir), UserHome: at("@home"), Getenv: func(name string) string {
			_, value, _ := strings.Cut(" "+at(test.env), " "+name+"=")
			return strings.Split(value, " ")[0]
		}})
		got, err := r.Guess(Hints{Roots: func() []string { return strings.Fields(at(test.roots)) }})
		if test.named != "" {
			got, err = r.Named(at(test.named))
		}
		if isPath := test.want[0] == '@'; isPath && got != filepath.Clean(at(test.want)) || !isPath && (err == nil || !strings.Contains(err.Error(), test.want)) {
			t.Errorf("%+v: got %q, %v", test, got, err)
		}
	}
}
