package config

import (
	"path/filepath"
	"slices"

	"github.com/carryover/carryover/host/internal/paths"
	"github.com/carryover/carryover/sdk/project"
)

// folder is one whose settings bear on a workspace.
type folder struct {
	path string
	// inProject is false above the workspace's repository.
	inProject bool
}

// lineage lists a workspace and the folders above it, the outermost first. In a
// linked worktree, the same folders of the main working tree come before its own.
func lineage(dir string) []folder {
	if dir == "" {
		return nil
	}
	var found []folder
	add := func(path string, inProject bool) {
		if !slices.ContainsFunc(found, func(f folder) bool { return f.path == path }) {
			found = append(found, folder{path, inProject})
		}
	}
	top := project.Locate(dir).Top
	for _, above := range paths.Upward(dir) {
		add(above, len(above) >= len(top))
		// What a repository forbids must hold in a worktree even before git has repaired it, hence Parent.
		if place := project.Locate(above); place.Top == above && place.Parent != above {
			for _, twin := range paths.Upward(filepath.Join(place.Parent, dir[len(above):])) {
				add(twin, above == top && len(twin) >= len(place.Parent))
			}
		}
	}
	slices.Reverse(found)
	return found
}
