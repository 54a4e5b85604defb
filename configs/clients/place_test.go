package clients

import (
	"path/filepath"
	"testing"
)

func TestAPlaceFollowsItsVariablesAndTheSystem(t *testing.T) {
	root := t.TempDir()
	for _, c := range []struct {
		os, variable, value string
		place               Place
		want                string
	}{
		{"linux", "", "", Gemini.Folder, "home/.gemini"},
		{"linux", "GEMINI_CLI_HOME", filepath.Join(root, "moved"), Gemini.Folder, "moved/.gemini"},
		{"linux", "GEMINI_CLI_HOME", filepath.Join(root, "moved"), Gemini.Logs[0], "moved/.gemini/tmp"},
		{"linux", "CODEX_HOME", "relative", Codex.Folder, "home/.codex"},
		{"linux", "", "", VSCode.Folder, "home/.config/Code/User"},
		{"linux", "XDG_CONFIG_HOME", filepath.Join(root, "xdg"), VSCode.Folder, "xdg/Code/User"},
		{"darwin", "XDG_CONFIG_HOME", filepath.Join(root, "xdg"), VSCode.Folder, "home/Library/Application Support/Code/User"},
		{"windows", "APPDATA", filepath.Join(root, "roaming"), VSCode.Folder, "roaming/Code/User"},
	} {
		system := System{UserHome: filepath.Join(root, "home"), OS: c.os, Getenv: func(name string) string {
			return map[string]string{c.variable: c.value}[name]
		}}
		if got, want := system.Path(c.place), filepath.Join(root, c.want); got != want {
			t.Errorf("%v on %s with %s: got %s, want %s", c.place, c.os, c.variable, got, want)
		}
	}
	if got := (System{Getenv: func(string) string { return "" }}).Paths(Codex.Logs); got != nil {
		t.Errorf("without a home: got %v", got)
	}
}
