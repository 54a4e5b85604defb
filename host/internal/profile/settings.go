package profile

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/carryover/carryover/host/internal/config"
	"github.com/carryover/carryover/host/internal/paths"
)

// The settings that a profile is made of, besides the folders.
const (
	StoreKey  = "sessions.store"
	ViewsKey  = "sessions.views"
	createKey = "sessions.create_files"
)

// folder is one that a plugin writes in, and that lies in the workspace by default.
type folder struct{ plugin, holds string }

var folders = []folder{{"notes", "notes"}, {"context", "summaries"}}

// Move is a change of profile in the user's settings.
type Move struct {
	// From are the settings as they stand where the change is made.
	From *config.Settings
	// Workspace is empty for a change of the general settings.
	Workspace string
	// Home is Carryover's folder.
	Home string
	// ContextFiles are those of the clients that are set up.
	ContextFiles []string
}

// To returns the settings that make a profile, and what the user should know of
// them. No file is ever moved between the repository and the home.
func (m Move) To(p *Profile) (assignments []config.Assignment, notes []string) {
	assignments = []config.Assignment{{Key: StoreKey, Value: p.store}, {Key: ViewsKey, Value: p.Views}, {Key: createKey}}
	if p == Shared {
		assignments[2] = m.CreateFiles()
	}
	for _, f := range folders {
		dir, works := m.From.Of(f.plugin)["dir"].(string)
		if !works {
			continue
		}
		key, inHome := f.plugin+".dir", m.isInHome(dir, f)
		switch {
		case p == Private && m.isInWorkspace(dir):
			assignments = append(assignments, config.Assignment{Key: key, Value: config.ProjectHome + "/" + f.holds})
			if m.Workspace != "" && hasEntries(m.resolve(dir)) {
				notes = append(notes, fmt.Sprintf("%s stays as it is, and is still searched. Carryover now keeps its %s in the folder that `carryover config get %s` prints. Move them there if its tools should still list or change them.", dir, f.holds, key))
			}
		case p != Private && inHome && m.isUsed(dir, f):
			notes = append(notes, fmt.Sprintf("The %s that you have kept private stay so, and new ones join them. To change that, see `carryover config get %s`, move them, and unset that key.", f.holds, key))
		case p != Private && inHome:
			assignments = append(assignments, config.Assignment{Key: key})
		}
	}
	return assignments, notes
}

// CreateFiles adds the clients' context files to those that the rules view may create.
func (m Move) CreateFiles() config.Assignment {
	if files := asSet(slices.Concat(m.From.Texts("sessions", "create_files"), m.ContextFiles)); len(files) > 0 {
		return config.Assignment{Key: createKey, Value: files}
	}
	return config.Assignment{Key: createKey}
}

// None returns what takes a profile that is not private out of the settings.
func None() []config.Assignment {
	return []config.Assignment{{Key: StoreKey}, {Key: ViewsKey}, {Key: createKey}}
}

func (m Move) resolve(dir string) string {
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(m.Workspace, dir)
	}
	return dir
}

func (m Move) isInWorkspace(dir string) bool {
	return !filepath.IsAbs(dir) || m.Workspace != "" && paths.Within(dir, m.Workspace) && !paths.Within(dir, m.Home)
}

func (m Move) isInHome(dir string, f folder) bool {
	return filepath.Base(dir) == f.holds && paths.Within(paths.Resolved(dir), paths.Resolved(m.Home))
}

// isUsed looks, for the general settings, at every project's folder.
func (m Move) isUsed(dir string, f folder) bool {
	if hasEntries(dir) || m.Workspace != "" {
		return hasEntries(dir)
	}
	all := filepath.Join(m.Home, "projects")
	return slices.ContainsFunc(paths.Names(all), func(project string) bool { return hasEntries(filepath.Join(all, project, f.holds)) })
}

func hasEntries(dir string) bool { return len(paths.Names(dir)) > 0 }
