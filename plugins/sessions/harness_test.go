package sessions

import (
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/carryover/carryover/plugins/internal/record"
	"github.com/carryover/carryover/sdk/sdktest"
)

func TestMain(m *testing.M) {
	// These tests mostly wait, for a hook or for a process to start. The flag -parallel still overrides this.
	_ = flag.Set("test.parallel", fmt.Sprint(4*runtime.GOMAXPROCS(0)))
	sdktest.Main(m, Plugin())
}

// project is a scratch folder, with a scratch home whose git has an identity.
type project struct {
	t         *testing.T
	dir, home string
	options   sdktest.Options
	running   *sdktest.Plugin
}

// newProject runs a shell script in an empty folder.
func newProject(t *testing.T, script string) *project {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("the fixtures are shell scripts")
	}
	p := &project{t: t, dir: t.TempDir(), home: t.TempDir()}
	p.options = sdktest.Options{Workspace: p.dir, UserHome: p.home}
	// A template without git's sample hooks spares each repository a dozen files.
	const config = "[user]\nname = Test\nemail = test@example.test\n[init]\ndefaultBranch = main\ntemplateDir = ~/.template\n[maintenance]\nauto = false\n[core]\nfsync = none\n"
	err := errors.Join(os.WriteFile(p.home+"/.gitconfig", []byte(config), 0o600), os.MkdirAll(p.home+"/.template/info", 0o700), os.Mkdir(p.home+"/.template/hooks", 0o700))
	if err != nil {
		t.Fatal(err)
	}
	if script != "" {
		p.sh(script)
	}
	return p
}

// withCommit makes a repository with three committed files.
const withCommit = "git init -q; echo a > a; echo b > b; mkdir sub; echo c > sub/c; git add -A; git commit -qm first\n"

// sh runs a script, which has the function hook NAME BODY, and returns its output.
func (p *project) sh(script string) string {
	p.t.Helper()
	const hook = `hook() { printf '#!/bin/sh\n%s\n' "$2" > .git/hooks/$1; chmod +x .git/hooks/$1; }` + "\n"
	cmd := exec.Command("sh", "-ec", hook+script)
	cmd.Dir = p.dir
	cmd.Env = []string{"HOME=" + p.home, "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_OPTIONAL_LOCKS=0", "TOKEN=" + fakeToken()}
	out, err := cmd.CombinedOutput()
	if err != nil {
		p.t.Fatalf("%s\n%v: %s", script, err, out)
	}
	return strings.TrimRight(string(out), "\n")
}

// in makes a folder of the project its workspace.
func (p *project) in(folder string) *project {
	p.dir = filepath.Join(p.dir, folder)
	p.options.Workspace = p.dir
	return p
}

func (p *project) with(key string, value any) *project {
	p.options.Settings = map[string]any{key: value}
	return p
}

func (p *project) plugin() *sdktest.Plugin {
	if p.running == nil {
		p.running = sdktest.Start(p.t, p.options)
	}
	return p.running
}

func (p *project) end(in endInput) endResult {
	p.t.Helper()
	return sdktest.Call[endResult](p.t, p.plugin(), endTool, in)
}

func (p *project) close(summary string) endResult {
	p.t.Helper()
	return p.end(endInput{Summary: summary})
}

func (p *project) sync(dryRun bool) syncResult {
	p.t.Helper()
	return sdktest.Call[syncResult](p.t, p.plugin(), "sync_context_files", syncInput{DryRun: dryRun})
}

func (p *project) read(name string) string {
	p.t.Helper()
	data, err := os.ReadFile(filepath.Join(p.dir, name))
	if err != nil {
		p.t.Fatal(err)
	}
	return string(data)
}

func (p *project) record(path string) record.Record {
	p.t.Helper()
	r, err := record.Parse([]byte(p.read(path)))
	if err != nil {
		p.t.Fatal(err)
	}
	return r
}

// wantSessions checks the numbers of records and of log entries.
func (p *project) wantSessions(n int) {
	p.t.Helper()
	files, _ := filepath.Glob(filepath.Join(p.dir, record.Dir, "*.md"))
	if entries := strings.Count(p.read(record.LogPath), "\n## Session: "); len(files) != n || entries != n {
		p.t.Errorf("%d records and %d log entries, want %d", len(files), entries, n)
	}
}

// snapshot has every file's hash, those in .git too.
func (p *project) snapshot() map[string]string {
	p.t.Helper()
	files := map[string]string{}
	err := filepath.WalkDir(p.dir, func(path string, entry fs.DirEntry, err error) error {
		if files[path] = ""; err == nil && entry.Type().IsRegular() {
			var data []byte
			data, err = os.ReadFile(path)
			files[path] = fmt.Sprintf("%x", sha256.Sum256(data))
		}
		return err
	})
	if err != nil {
		p.t.Fatal(err)
	}
	return files
}

// fakeToken has the shape of a GitHub token.
func fakeToken() string {
	const alphabet = "BCDFGHJKLMNPQRSTVWXZbcdfghjkmnpqrstvwxz0123456789"
	random, token := rand.New(rand.NewPCG(1, 2)), "ghp"+"_"
	for range 36 {
		token += string(alphabet[random.IntN(len(alphabet))])
	}
	return token
}

func wantEqual[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %#v\nwant %#v", got, want)
	}
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%.3000s", part, text)
		}
	}
}
