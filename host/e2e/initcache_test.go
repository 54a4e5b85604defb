package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/carryover/carryover/host/e2e/rig"
	"github.com/carryover/carryover/host/e2e/scratch"
)

func TestInitRefusesAProgramInAPassingCache(t *testing.T) {
	w := rig.New(t)
	built := w.Bin
	for folder, passing := range map[string]bool{
		".npm/_npx/5f1c0a/node_modules":                true,
		"AppData/npm-cache/_npx/5f1c0a/node_modules":   true,
		".cache/pnpm/dlx/5f1c0a/19b2-7e1/node_modules": true,
		"tmp/bunx-501-@team/tool@latest/node_modules":  true,
		"dlx/lib/node_modules":                         false,
		"my_npx/lib/node_modules":                      false,
	} {
		w.Bin = filepath.Join(w.UserHome, folder, "native", "bin")
		w.Must(os.CopyFS(w.Bin, os.DirFS(built)))
		outcome := w.Run("init", "--profile", "shared", "cursor")
		if passing {
			rig.Contains(t, outcome.Stderr, "cache of npx", "npm install --global")
			if status := w.Git("status", "--porcelain", "--ignored"); outcome.Code != 1 || status != "" {
				t.Errorf("%s: exit %d, and it wrote %q", folder, outcome.Code, status)
			}
			w.OK("init", "--team", "cursor") // that names no path
		} else if got := initReadServer(w, ".cursor/mcp.json").Command; got != scratch.Executable(w.Bin, "carryover") {
			t.Errorf("%s: the command is %s", folder, got)
		}
		w.OK("init", "--remove")
		w.Must(os.RemoveAll(w.Bin))
	}
}
