package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const forbidding = "plugins:\n  diary:\n    commit: none\n  post:\n    enabled: false\n"

// disk is a user's home, with the repository code/shop and its linked worktree fix.
type disk struct {
	t    *testing.T
	home string
}

func newDisk(t *testing.T, files ...string) disk {
	home, _ := filepath.EvalSymlinks(t.TempDir())
	d := disk{t, home}
	t.Setenv("HOME", home)
	d.write("code/shop/.git/worktrees/fix/commondir", "../..\n", "code/shop/.git/HEAD", "", "code/shop/.git/modules/lib/HEAD", "", "code/shop/svc/a", "",
		"code/shop/lib/.git", "gitdir: ../.git/modules/lib\n",
		"fix/.git", "gitdir: "+filepath.Join(home, "code/shop/.git/worktrees/fix")+"\n", "fix/new/a", "", "code/other/.git/HEAD", "")
	d.write(files...)
	return d
}

func (d disk) write(files ...string) {
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(d.home, files[i])
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			d.t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(files[i+1]), 0o600); err != nil {
			d.t.Fatal(err)
		}
	}
}

func (d disk) loader(environ ...string) *Loader {
	return NewLoader(Inputs{Home: filepath.Join(d.home, ".carryover"), UserHome: d.home, Environ: environ}, declared)
}

func (d disk) in(dir string) *Settings { return d.loader().For(filepath.Join(d.home, dir)) }

func commits(s *Settings) bool { return s.Blocked("diary") == nil && s.Of("diary")["commit"] != "none" }
func sends(s *Settings) bool   { return s.Blocked("post") == nil && s.Enabled("post") }

func TestWhatAProjectForbidsHoldsInAllOfIt(t *testing.T) {
	section := func(path string) string {
		return "workspaces:\n- path: " + path + "\n  plugins: {diary: {commit: none}, post: {enabled: off}}\n"
	}
	for _, files := range [][]string{
		{"code/shop/.carryover.yaml", forbidding},
		{"code/shop/.carryover.yml", forbidding},
		{"code/shop/.carryover.yaml", strings.NewReplacer("none", "None", " ", "\u00a0").Replace(forbidding)},
		{"code/shop/.carryover.yaml", forbidding, "code/shop/svc/.carryover.yaml", "plugins: {diary: {commit: all}, post: {enabled: true}}"},
		{"code/shop/.carryover.yaml", forbidding, ".carryover/config.yaml", "workspaces: [{path: ~/code, plugins: {diary: {commit: own}, post: {enabled: true}}}]"},
		{".carryover/config.yaml", section("~/code/shop")},
		{".carryover/config.yml", section("$HOME/code/shop/")},
		{".carryover/config.yaml", section("${HOME}/code/sh*")},
		{".carryover/config.yaml", section("~/Code/Shop")},
	} {
		d := newDisk(t, files...)
		for _, dir := range []string{"code/shop", "code/shop/svc", "code/shop/lib", "fix", "fix/new"} {
			if s := d.in(dir); commits(s) || sends(s) || s.Problems != nil {
				t.Errorf("%q in %s: commits %v, sends %v, %v", files, dir, commits(s), sends(s), s.Problems)
			}
		}
		if s := d.in("code/other"); !commits(s) || !sends(s) {
			t.Errorf("%q reached another project", files)
		}
	}
}

func TestFileAboveTheRepositoryCanOnlyForbid(t *testing.T) {
	d := newDisk(t, "code/.carryover.yaml", "plugins: {diary: {commit: none, title: outer}}", "code/shop/.carryover.yaml", "plugins: {diary: {views: [x]}}")
	for _, dir := range []string{"code/shop/svc", "fix/new"} {
		if got := fmt.Sprint(d.in(dir).Of("diary")); got != "map[commit:none title:standard views:[x]]" {
			t.Errorf("%s: %s", dir, got)
		}
	}
}

func TestOnlyTheUserTurnsASinkOn(t *testing.T) {
	d := newDisk(t, ".carryover/config.yaml", "plugins: {post: {enabled: false}}", "code/shop/.carryover.yaml", "plugins: {post: {enabled: true}}")
	if sends(d.in("code/shop")) {
		t.Error("a workspace turned a sink on")
	}
	d.write(".carryover/config.yaml", "workspaces: [{path: ~/code/shop, plugins: {diary: {commit: all}, post: {enabled: true}}}]", "code/shop/.carryover.yaml", forbidding)
	if s := d.in("fix"); !sends(s) || !commits(s) {
		t.Error("the user's section for this very project did not win")
	}
}

func TestUnreadableIntentStopsTheCommitOrTheSink(t *testing.T) {
	const own, users = "code/shop/.carryover.yaml", ".carryover/config.yaml"
	for _, test := range []struct{ file, text, message, stops string }{
		{own + ".txt", forbidding, ".carryover.yaml.txt is not read", "commit send"},
		{"code/shop/.carryover.YML.yaml", forbidding, "YML.yaml is not read", "commit send"},
		{"code/shop/.caryover.yam", forbidding, ".caryover.yam is not read", "commit send"},
		{"code/shop/.carryoverrc", forbidding, ".carryoverrc is not read", "commit send"},
		{"code/shop/.carryover.local.yaml", forbidding, "local.yaml is not read", "commit send"},
		{".carryover/conifg.yaml", forbidding, "conifg.yaml is not read", "commit send"},
		{own, "plugins: {git: {commit: false}}", "no plugin named git", "commit send"},
		{own, "plugins: {publish: {enabled: false}}", "no plugin named publish", "commit send"},
		{users + ".bak", forbidding, "", ""},
		{"code/shop/.carryover.example.yaml", forbidding, "", ""},
		{"code/shop/carryover", "#!/bin/sh\nmake plugins", "", ""},
		{"code/shop/carryover.yml", forbidding, "carryover.yml is not read", "commit send"},
		{"code/shop/.carryover/config.yaml", forbidding, "config.yaml is not read", "commit send"},
		{".carryover/config.json", `{"plugins": {}}`, "config.json is not read", "commit send"},
		{".config/carryover/config.yaml", forbidding, "config.yaml is not read", "commit send"},
		{own, "git:\n  auto_commit: false", "git.auto_commit is not a setting", "commit send"},
		{own, "publish: false", "publish is not a setting", "commit send"},
		{own, "post: off", "post is not a setting", "commit send"},
		{own, "plugins:\n  - diary:\n      commit: none", "plugins must hold", "commit send"},
		{own, "plugins: {post-sink: {enabled: false}}", "no plugin named post-sink", "commit send"},
		{own, "plugins: {post: false}", "plugins.post is not a setting", "send"},
		{own, "plugins: {post: {disabled: true}}", "plugins.post.disabled is not a setting", "send"},
		{own, "plugins: {post: {enabled: never}}", "must be true or false", "send"},
		{own, "plugins: {diary: {commit: null}}", "must be one of all, own, none", "commit"},
		{own, "plugins.diary.commit: none\nplugins: {diary: {commit: all}}", "sets plugins.diary.commit twice", "commit send"},
		{users, "plugins: {off: {commit: none}}", "plugins.off.commit is not a setting", "commit"},
		{users, "plugins: {off: {post: {enabled: false}}}", "plugins.off.post.enabled is not a setting", "send"},
		{users, "plugins: {off: {workspaces: [x]}}", "start of its line", "commit send"},
		{users, "workspaces: [{path: $CODE/shop}]", "$CODE/shop, which is not expanded", "commit send"},
		{own, "plugins: {webhook: {enabled: false}}", "no plugin named webhook", ""},
		{"code/shop/carryover.yaml", "kind: Service", "", ""},
	} {
		s := newDisk(t, test.file, test.text).in("code/shop/svc")
		if commits(s) == strings.Contains(test.stops, "commit") || sends(s) == strings.Contains(test.stops, "send") || !strings.Contains(fmt.Sprint(s.Problems), test.message) {
			t.Errorf("%q in %s: commits %v, sends %v, %v", test.text, test.file, commits(s), sends(s), s.Problems)
		}
	}

	d := newDisk(t, own, "", "code/shop/.carryover.yml", forbidding)
	if s := d.in("code/shop"); commits(s) || sends(s) || !strings.Contains(fmt.Sprint(s.Problems), ".carryover.yml is beside it") {
		t.Errorf("two files gave %v", s.Problems)
	}
	d = newDisk(t, ".carryover/other", "")
	if os.Symlink("gone", filepath.Join(d.home, users)) == nil && commits(d.in("code/shop")) {
		t.Error("a link to nothing passed for no settings")
	}
	for _, variable := range []string{"CARRYOVER_COMMIT=none", "CARRYOVER_PLUGINS_DIARY_COMMIT=none"} {
		if commits(newDisk(t).loader(variable).For("")) {
			t.Errorf("%s was passed over", variable)
		}
	}
}

func TestRunningLoaderSeesANewFile(t *testing.T) {
	d := newDisk(t)
	loader, dir := d.loader(), filepath.Join(d.home, "fix/new")
	for loader.For(dir).Outdated() { // until the new folders have settled
	}
	if d.write("code/shop/.carryover.yml", forbidding); commits(loader.For(dir)) {
		t.Error("the file is not seen")
	}
}

func TestPathIsExpandedOrRefused(t *testing.T) {
	vault := filepath.Join("/users/me", "Vault")
	for written, want := range map[string]string{
		"~/Vault": vault, "$HOME/Vault": vault, "${HOME}/Vault": vault, "%USERPROFILE%/Vault": vault, "${env:HOME}/Vault": vault,
		"costs in $": "costs in $", "50%/a~b": "50%/a~b",
		"$VAULT": "", "${VAULT}/x": "", "/home/$USER/Vault": "", "$HOMEDIR/Vault": "", "~me/Vault": "", "%APPDATA%/x": "",
		"“~/Vault”": "", "file:///Vault": "", "$(pwd)/x": "",
	} {
		for _, from := range []sources{{user: "plugins: {diary: {dir: '" + written + "'}}"}, {environ: []string{"CARRYOVER_DIARY_DIR=" + written}}} {
			s := from.load(t)
			if got, _ := s.Of("diary")["dir"].(string); got != want || (s.Blocked("diary") != nil) != (want == "") {
				t.Errorf("%v gave %q, %v", from, got, s.Problems)
			}
		}
	}
	if home, err := Home("$HOME/Vault", "/users/me"); home != vault {
		t.Errorf("CARRYOVER_HOME gave %q, %v", home, err)
	}
}

func TestFileInTheHomeFolderForbidsOnOtherDisksToo(t *testing.T) {
	if s := newDisk(t, WorkspaceFile, forbidding).loader().For(t.TempDir()); commits(s) || sends(s) || s.Problems != nil {
		t.Errorf("commits %v, sends %v, %v", commits(s), sends(s), s.Problems)
	}
}
