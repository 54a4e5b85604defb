package contextfile

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/carryover/carryover/sdk/safefile"
)

const cursorName = ".cursor/context.md"

// token is built from pieces so that no scanner takes this file for a leak.
var token = "ghp" + "_" + "Zq8Xw3Lk9Rt2Vb7Nm4Hc6Jd1Fs5Gy0Pa3UeK"

var session = &Work{
	Date:      time.Date(2026, 3, 9, 10, 0, 0, 0, time.UTC),
	Recent:    []string{"Added retries"},
	Decisions: []string{"Chose SQLite"},
	Blockers:  []string{"Waiting for a certificate"},
	NextSteps: []string{"Write the importer"},
}

// failer is what testing.T and rapid.T share.
type failer interface {
	Helper()
	Fatalf(format string, values ...any)
}

// project is a scratch workspace and the options with which it is synced.
type project struct {
	t failer
	Options
	root *safefile.Root
}

func newProject(t *testing.T, files map[string]string) *project {
	t.Helper()
	return projectIn(t, t.TempDir(), files)
}

func projectIn(t failer, folder string, files map[string]string) *project {
	t.Helper()
	root, err := safefile.New(filepath.Join(folder, "workspace"), filepath.Join(folder, "locks"))
	p := &project{t: t, root: root, Options: Options{Files: DefaultFiles()}}
	p.must(err)
	p.must(os.MkdirAll(root.Dir(), 0o777))
	for name, text := range files {
		p.write(name, text)
	}
	return p
}

func (p *project) must(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatalf("%v", err)
	}
}

func (p *project) write(name, text string) {
	p.t.Helper()
	p.must(os.MkdirAll(filepath.Dir(p.root.Path(name)), 0o777))
	p.must(os.WriteFile(p.root.Path(name), []byte(text), 0o666))
}

// read gives "" for a missing file.
func (p *project) read(name string) string {
	data, _ := os.ReadFile(p.root.Path(name))
	return string(data)
}

func (p *project) replace(name, old, replacement string) {
	p.t.Helper()
	text := p.read(name)
	if !strings.Contains(text, old) {
		p.t.Fatalf("%s lacks %q:\n%s", name, old, text)
	}
	p.write(name, strings.Replace(text, old, replacement, 1))
}

func (p *project) ignore(names ...string) {
	p.Ignored = func(paths []string) (map[string]bool, error) {
		ignored := map[string]bool{}
		for _, path := range paths {
			ignored[path] = slices.Contains(names, path)
		}
		return ignored, nil
	}
}

// sync also checks that a further sync, without a session, would change nothing.
func (p *project) sync(work *Work) Result {
	p.t.Helper()
	options := p.Options
	options.Work = work
	result, err := Sync(context.Background(), p.root, options)
	p.must(err)
	options.Work, options.DryRun = nil, true
	again, err := Sync(context.Background(), p.root, options)
	p.must(err)
	if again.Updated != nil {
		p.t.Fatalf("a second sync would change:\n%s", again.Diff)
	}
	return result
}

// expect checks how often a text stands in each of the files.
func (p *project) expect(text string, times int, names ...string) {
	p.t.Helper()
	for _, name := range names {
		if got := strings.Count(p.read(name), text); got != times {
			p.t.Fatalf("%s has %q %d times, want %d:\n%s", name, text, got, times, p.read(name))
		}
	}
}

func (p *project) expectWarning(result Result, parts ...string) {
	p.t.Helper()
	if !slices.ContainsFunc(result.Warnings, func(warning string) bool {
		return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(warning, part) })
	}) {
		p.t.Fatalf("no warning has %q: %q", parts, result.Warnings)
	}
}

// own cuts the block out without the code under test.
func (p *project) own(name string) string {
	before, rest, _ := strings.Cut(p.read(name), "<!-- carryover:begin format=")
	_, after, _ := strings.Cut(rest, endMarker)
	return before + strings.TrimPrefix(strings.TrimPrefix(after, "\r"), "\n")
}

func link(t *testing.T, p *project, name, target string) {
	t.Helper()
	if err := os.Symlink(target, p.root.Path(name)); err != nil {
		t.Skip(err)
	}
}
