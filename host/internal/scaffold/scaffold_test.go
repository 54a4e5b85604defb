package scaffold

import (
	"go/format"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestWriteMakesAFormattedProject(t *testing.T) {
	dir, err := Write(t.TempDir(), "team-log")
	if err != nil {
		t.Fatal(err)
	}
	files, _ := os.ReadDir(dir)
	var names []string
	for _, file := range files {
		names = append(names, file.Name())
		text, _ := os.ReadFile(filepath.Join(dir, file.Name()))
		if strings.Contains(strings.ToLower(string(text)), "{{name}}") {
			t.Errorf("%s still has a placeholder", file.Name())
		}
		if formatted, err := format.Source(text); filepath.Ext(file.Name()) == ".go" && (err != nil || !slices.Equal(formatted, text)) {
			t.Errorf("%s is not formatted Go: %v", file.Name(), err)
		}
	}
	if want := []string{".gitignore", "README.md", "go.mod", "go.sum", "main.go", "main_test.go"}; !slices.Equal(names, want) {
		t.Errorf("wrote %v, want %v", names, want)
	}
	if readme, _ := os.ReadFile(filepath.Join(dir, "README.md")); !strings.Contains(string(readme), "CARRYOVER_TEAM_LOG_URL") {
		t.Errorf("the README does not name the variable:\n%s", readme)
	}
}

func TestWriteLeavesAnExistingProjectAlone(t *testing.T) {
	parent := t.TempDir()
	dir, _ := Write(parent, "hook")
	edited := filepath.Join(dir, "main.go")
	if err := os.WriteFile(edited, []byte("mine"), 0o600); err != nil {
		t.Fatal(err)
	}
	_, err := Write(parent, "hook")
	if text, _ := os.ReadFile(edited); err == nil || !strings.Contains(err.Error(), "exists already") || string(text) != "mine" {
		t.Errorf("got %v, and main.go holds %q", err, text)
	}
}

func TestWriteRefusesBadNames(t *testing.T) {
	parent := t.TempDir()
	for _, name := range []string{"", "My Sink", "../up", `a"b`, "9lives", strings.Repeat("a", 33)} {
		if _, err := Write(parent, name); err == nil || !strings.Contains(err.Error(), "lower-case letters") {
			t.Errorf("%q: got %v", name, err)
		}
	}
	if made, _ := os.ReadDir(parent); len(made) > 0 {
		t.Errorf("made %v", made)
	}
}
