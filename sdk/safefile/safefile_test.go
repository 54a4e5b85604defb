package safefile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// TestMain lets the test binary be another process that appends lines.
func TestMain(m *testing.M) {
	if os.Getenv("APPEND_IN") == "" {
		os.Exit(m.Run())
	}
	root, err := New(os.Getenv("APPEND_IN"), os.Getenv("LOCKS"))
	for i := 0; i < 50 && err == nil; i++ {
		_, err = root.Edit(context.Background(), "log.md", func(old Text) (string, error) {
			return old.Body + fmt.Sprintln(os.Getpid(), i), nil
		})
	}
	if err != nil {
		panic(err)
	}
}

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func newRoot(t *testing.T) *Root {
	t.Helper()
	root, err := New(t.TempDir(), t.TempDir())
	must(t, err)
	return root
}

func expectFile(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("%s holds %q (%v), want %q", path, got, err, want)
	}
}

func expectEntries(t *testing.T, dir string, want int) {
	t.Helper()
	if entries, _ := os.ReadDir(dir); len(entries) != want {
		t.Errorf("%s holds %v, want %d entries", dir, entries, want)
	}
}

func appendLine(old Text) (string, error) { return old.Body + old.Fit("new\n"), nil }

func TestNothingLeadsOutOfTheRoot(t *testing.T) {
	root, outside := newRoot(t), t.TempDir()
	private := filepath.Join(outside, "private.md")
	must(t, os.WriteFile(private, []byte("private"), 0o600), os.Mkdir(root.Path(".git"), 0o700), os.WriteFile(root.Path("own.md"), nil, 0o600),
		os.Symlink(private, root.Path("file.md")), os.Symlink(outside, root.Path("folder")),
		os.Symlink(filepath.Join(outside, "new.md"), root.Path("dangling.md")), os.Symlink(".git", root.Path("hidden")))
	for _, name := range []string{"../x.md", private, "file.md", "folder/private.md", "folder/new/x.md", "dangling.md", ".git/config", "a/.GIT./x", "hidden/config"} {
		_, readErr := root.ReadFile(name)
		_, subErr := root.Sub(name)
		for _, err := range []error{readErr, subErr, root.Write(t.Context(), name, nil), root.Remove(t.Context(), name), root.Rename(t.Context(), "own.md", name)} {
			if !errors.Is(err, ErrOutside) {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
	expectFile(t, private, "private")
	expectEntries(t, outside, 1)
}

func TestEditKeepsMarkLineEndsModeAndLinks(t *testing.T) {
	root := newRoot(t)
	must(t, os.WriteFile(root.Path("real.md"), []byte("\uFEFFold\r\n"), 0o600), os.Chmod(root.Path("real.md"), 0o775), os.Symlink("real.md", root.Path("soft.md")))
	before, _ := root.Stat("real.md") // Windows keeps less of the mode than was given
	_, err := root.Edit(t.Context(), "soft.md", appendLine)
	must(t, err, os.Link(root.Path("real.md"), root.Path("hard.md")))
	_, err = root.Edit(t.Context(), "hard.md", appendLine)
	must(t, err)

	expectFile(t, root.Path("real.md"), "\uFEFFold\r\nnew\r\nnew\r\n")
	target, _ := os.Readlink(root.Path("soft.md"))
	if info, _ := root.Stat("real.md"); info.Mode() != before.Mode() || target != "real.md" {
		t.Errorf("mode %v, link to %q", info.Mode(), target)
	}
	expectEntries(t, root.Dir(), 3)
	expectEntries(t, root.locks, 0)
}

func TestRefusalLeavesTheFileAsItWas(t *testing.T) {
	for _, test := range []struct {
		content string
		mode    fs.FileMode
		want    error
	}{
		{"caf\xe9", 0o600, ErrNotUTF8}, {"\xff\xfea\x00", 0o600, ErrNotUTF8}, {"locked", 0o400, fs.ErrPermission},
	} {
		root := newRoot(t)
		must(t, os.WriteFile(root.Path("a.md"), []byte(test.content), test.mode))
		if _, err := root.Edit(t.Context(), "a.md", appendLine); !errors.Is(err, test.want) {
			t.Errorf("%q: %v", test.content, err)
		}
		if err := root.Create(t.Context(), "a.md", nil); !errors.Is(err, fs.ErrExist) {
			t.Errorf("creating it again: %v", err)
		}
		expectFile(t, root.Path("a.md"), test.content)
		expectEntries(t, root.Dir(), 1)
	}
}

func TestFailedRenameLeavesNoTemporaryFile(t *testing.T) {
	root := newRoot(t)
	must(t, os.WriteFile(root.Path("a.md"), []byte("old"), 0o600))
	looks := 0
	err := root.replace(t.Context(), "a.md", []byte("new"), func(fs.FileInfo) error {
		if looks++; looks < 2 {
			return nil
		}
		return os.Remove(root.Path(TempName)) // just before the rename, which then fails
	})
	if err == nil || !strings.Contains(err.Error(), root.Path("a.md")) {
		t.Errorf("got %v", err)
	}
	expectFile(t, root.Path("a.md"), "old")
	expectEntries(t, root.Dir(), 1)
}

func TestEditorsSaveDuringAnEditIsKept(t *testing.T) {
	root := newRoot(t)
	must(t, os.WriteFile(root.Path("a.md"), []byte("old\n"), 0o600))
	_, err := root.Edit(t.Context(), "a.md", func(old Text) (string, error) {
		if old.Body == "old\n" {
			must(t, os.WriteFile(root.Path("a.md"), []byte("old\ntyped\n"), 0o600))
		}
		return appendLine(old)
	})
	must(t, err)
	expectFile(t, root.Path("a.md"), "old\ntyped\nnew\n")
}

func TestProcessesLoseNoUpdate(t *testing.T) {
	root := newRoot(t)
	var others []*exec.Cmd
	for range 4 {
		other := exec.Command(os.Args[0])
		other.Env = []string{"APPEND_IN=" + root.Dir(), "LOCKS=" + root.locks, "GORACE=atexit_sleep_ms=0"}
		must(t, other.Start())
		others = append(others, other)
	}
	for _, other := range others {
		must(t, other.Wait())
	}
	if text, _ := root.ReadText("log.md"); strings.Count(text.Body, "\n") != 200 {
		t.Errorf("%d of 200 lines are there", strings.Count(text.Body, "\n"))
	}
}

func TestSweepRemovesOnlyWhatTheDeadLeft(t *testing.T) {
	root := newRoot(t)
	unlock, err := root.Lock(t.Context(), "alive")
	must(t, err)
	defer unlock()
	dead := root.lockPath("folder", root.Dir())
	must(t, os.WriteFile(dead, nil, 0o600), os.WriteFile(dead+pendingSuffix, []byte(root.Path(TempName)), 0o600), os.WriteFile(root.Path(TempName), nil, 0o600))
	Sweep(root.locks)
	expectEntries(t, root.Dir(), 0)
	expectEntries(t, root.locks, 1)

	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := root.Lock(ctx, "alive"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a held lock gave %v", err)
	}
}

func TestSweepFindsATemporaryFileWhoseLockWasSinceReleased(t *testing.T) {
	root := newRoot(t)
	unlock, err := root.lock(t.Context(), "folder", root.Dir())
	must(t, err)
	pending := root.lockPath("folder", root.Dir()) + pendingSuffix
	must(t, os.WriteFile(pending, []byte(root.Path(TempName)), 0o600), os.WriteFile(root.Path(TempName), nil, 0o600))
	Sweep(root.locks)
	expectEntries(t, root.Dir(), 1)

	unlock()
	Sweep(root.locks)
	expectEntries(t, root.Dir(), 0)
	expectEntries(t, root.locks, 0)
}

func TestReadingCreatesNothingAndHasALimit(t *testing.T) {
	root := newRoot(t)
	missing, err := root.Sub("missing")
	must(t, err)
	if _, err := missing.ReadText("a.md"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
	expectEntries(t, root.Dir(), 0)
	must(t, os.WriteFile(root.Path("big"), nil, 0o600), os.Truncate(root.Path("big"), MaxSize+1))
	if _, err := root.ReadFile("big"); !errors.Is(err, ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}
