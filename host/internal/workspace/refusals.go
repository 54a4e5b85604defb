package workspace

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/carryover/carryover/host/internal/paths"
)

// accept returns the real path of a folder that may be a workspace.
func (r *Resolver) accept(path string) (string, error) {
	if !filepath.IsAbs(path) {
		return "", fmt.Errorf("%.200q is not an absolute path", path)
	}
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return "", fmt.Errorf("%.200s is not an existing folder", path)
	}
	dir := paths.Resolved(path)
	if _, known := r.projects.Load(dir); !known {
		if what := r.refusal(dir); what != "" {
			return "", fmt.Errorf("%s is %s, not a project", dir, what)
		}
		r.projects.Store(dir, true)
	}
	return dir, nil
}

// refusal says what dir is, when it is a place where clients start servers by default.
func (r *Resolver) refusal(dir string) string {
	userHome := paths.Resolved(r.process.UserHome)
	parts := strings.Split(filepath.ToSlash(dir), "/")
	switch {
	case filepath.Dir(dir) == dir:
		return "the root of the disk"
	case paths.Within(userHome, dir):
		return "the home folder or above it"
	case paths.Within(dir, paths.Resolved(r.process.Getenv("PLUGIN_ROOT"))), paths.Within(dir, paths.Resolved(r.process.Getenv("PLUGIN_DATA"))),
		paths.Within(dir, filepath.Join(userHome, ".kiro", "powers")):
		return "a Power's folder"
	case dir == paths.Resolved(r.process.Home),
		filepath.Dir(dir) == userHome && slices.Contains([]string{".cursor", ".kiro", ".claude", ".codex", ".gemini"}, filepath.Base(dir)):
		return "a folder of settings"
	case slices.Contains(parts, ".git"):
		return "part of a .git folder"
	case paths.Within(dir, r.process.Getenv("SYSTEMROOT")):
		return "a system folder"
	case isEditor(dir):
		return "an editor's install folder"
	}
	return ""
}

// isEditor knows the layout of an Electron program, and of a macOS application.
func isEditor(dir string) bool {
	if strings.Contains(filepath.ToSlash(dir)+"/", ".app/Contents/") {
		return true
	}
	return slices.ContainsFunc(paths.Upward(dir), func(above string) bool {
		has := func(name string) bool { return paths.Exists(filepath.Join(above, name)) }
		return above != filepath.Dir(above) && (has("resources/app/product.json") || has("resources/app.asar") || has("Contents/MacOS"))
	})
}
