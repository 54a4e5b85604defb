package watch

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, path, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(text), 0o644))
}

// visit returns the sizes of the files that the tree reports, by name.
func visit(tree *Tree) map[string]int64 {
	sizes := map[string]int64{}
	for _, path := range tree.Changed() {
		tree.Walk(path, func(file File) { sizes[filepath.Base(file.Path)] = file.Size })
	}
	return sizes
}

// settled returns a polling tree that has nothing to report.
func settled(t *testing.T, path string) *Tree {
	tree := New(path, isDependency)
	for deadline := time.Now().Add(time.Minute); len(visit(tree)) > 0; time.Sleep(20 * time.Millisecond) {
		if tree.poll(); time.Now().After(deadline) {
			t.Fatal("the tree never settles")
		}
	}
	return tree
}

func TestPollingSeesANewFileAtOnce(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "sub", "a.md"), "a")
	tree := settled(t, dir)
	defer tree.Reset()
	write(t, filepath.Join(dir, "sub", "b.md"), "bb")
	if sizes := visit(tree); sizes["b.md"] != 2 {
		t.Errorf("got %v", sizes)
	}
}

func TestPollingSeesARewriteAtOnce(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "a.md"), "a")
	tree := settled(t, dir)
	defer tree.Reset()
	write(t, filepath.Join(dir, "a.md"), "aaa")
	if sizes := visit(tree); sizes["a.md"] != 3 {
		t.Errorf("got %v", sizes)
	}
}

func TestWriteThroughAHardLinkElsewhere(t *testing.T) {
	dir, other := t.TempDir(), filepath.Join(t.TempDir(), "other.md")
	write(t, other, "a")
	must(t, os.Link(other, filepath.Join(dir, "a.md")))
	tree := New(dir, isDependency)
	visit(tree)
	write(t, other, "aaa")
	if sizes := visit(tree); sizes["a.md"] != 3 {
		t.Errorf("got %v", sizes)
	}
}

func queued(t *testing.T, dir string) *Tree {
	tree := New(dir, isDependency)
	t.Cleanup(tree.Reset)
	if visit(tree); tree.queue == nil {
		t.Skip("no queue of events here")
	}
	return tree
}

func TestQueueReportsOnlyWhatChanged(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "a.md"), "a")
	write(t, filepath.Join(dir, "sub", "b.md"), "b")
	tree := queued(t, dir)
	if paths := tree.Changed(); len(paths) > 0 {
		t.Errorf("with no change: %q", paths)
	}
	write(t, filepath.Join(dir, "sub", "b.md"), "bb")
	write(t, filepath.Join(dir, "new", "deep", "c.md"), "c")
	write(t, filepath.Join(dir, ".trash", "d.md"), "d")
	if names := slices.Sorted(maps.Keys(visit(tree))); !slices.Equal(names, []string{"b.md", "c.md"}) {
		t.Errorf("got %q", names)
	}
}

func TestOverflowOfTheQueueLosesNothing(t *testing.T) {
	dir := t.TempDir()
	tree := queued(t, dir)
	setting, _ := os.ReadFile("/proc/sys/fs/inotify/max_queued_events")
	room, err := strconv.Atoi(strings.TrimSpace(string(setting)))
	if err != nil || room > 100_000 {
		t.Skip("the queue's length is unknown or too great")
	}
	noise := []string{filepath.Join(dir, "x.txt"), filepath.Join(dir, "y.txt")}
	write(t, noise[0], "")
	write(t, noise[1], "")
	for i := range room {
		must(t, os.Chmod(noise[i%2], 0o600))
	}
	write(t, filepath.Join(dir, "late.md"), fmt.Sprint(room))
	if sizes := visit(tree); sizes["late.md"] == 0 {
		t.Errorf("got %v", sizes)
	}
}

func isDependency(name string) bool { return filepath.Base(name) == "node_modules" }
