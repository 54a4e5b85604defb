package workspace

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// accept returns the real path of a folder that may be a workspace.
func (r *Resolver) accept(path string) (string, error) {
	if !filepath.IsAbs(path) {
		return "", fmt.Errorf("%.200q is not an absolute path", path)
	}
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return "", fmt.Errorf("%.200s is not an existing folder", path)
	}
	dir := resolved(path)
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
	userHome := resolved(r.process.UserHome)
	parts := strings.Split(filepath.ToSlash(dir), "/")
	switch {
	case filepath.Dir(dir) == dir:
		return "the root of the disk"
	case within(userHome, dir):
		return "the home folder or above it"
	case within(dir, resolved(r.process.Getenv("PLUGIN_ROOT"))), within(dir, resolved(r.process.Getenv("PLUGIN_DATA"))),
		within(dir, filepath.Join(userHome, ".kiro", "powers")):
		return "a Power's folder"
	case dir == resolved(r.process.Home),
		filepath.Dir(dir) == userHome && slices.Contains([]string{".cursor", ".kiro", ".claude", ".codex", ".gemini"}, filepath.Base(dir)):
		return "a folder of settings"
	case slices.Contains(parts, ".git"):
		return "part of a .git folder"
	case within(dir, r.process.Getenv("SYSTEMROOT")):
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
	for above := dir; filepath.Dir(above) != above; above = filepath.Dir(above) {
		if exists(above, "resources/app/product.json") || exists(above, "resources/app.asar") || exists(above, "Contents/MacOS") {
			return true
		}
	}
	return false
}

func exists(dir, name string) bool {
	_, err := os.Lstat(filepath.Join(dir, name))
	return err == nil
}

// within reports whether path is dir or lies in it. Nothing lies in "".
func within(path, dir string) bool {
	relative, err := filepath.Rel(dir, path)
	return dir != "" && err == nil && filepath.IsLocal(relative)
}

// resolved follows links as far as the path exists.
func resolved(path string) string {
	if real, err := filepath.EvalSymlinks(path); path != "" && err == nil {
		return real
	}
	return path
}
