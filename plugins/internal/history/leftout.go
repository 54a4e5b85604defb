package history

import (
	"path/filepath"
	"slices"

	"github.com/carryover/carryover/plugins/internal/lazy"
	"github.com/carryover/carryover/plugins/internal/transcript"
	"github.com/carryover/carryover/sdk"
	"github.com/carryover/carryover/sdk/safefile"
)

// isLeftOut reports whether a session that began in dir, in the working tree at top, may be one that must not be kept.
// The host has read only the workspace's files that hold for the folder of the call.
func (s Store) isLeftOut(top, dir string) bool {
	below, inside := transcript.Relative(top, transcript.RealPath(dir))
	if !s.isRepository() {
		return below != "." // that folder is a project of its own, with its own settings
	}
	if s.exceptions.Cover(top, dir) {
		return true
	}
	for ; inside; below, inside = filepath.Dir(below), below != "." {
		// A worktree that was removed had the same files as this one.
		if turnsKeepingOff(filepath.Join(top, below)) || isGone(top) && turnsKeepingOff(filepath.Join(s.project.Top, below)) {
			// If the file at the top says so too, and logs are still taken in, the user has overruled the project.
			return !turnsKeepingOff(s.project.Top)
		}
	}
	return false
}

// Exclusions returns Intake.Exclude from a call's sources.
func Exclusions(sources []sdk.Source) string {
	if i := slices.IndexFunc(sources, func(source sdk.Source) bool { return source.Kind == Kind && source.Path == "" }); i >= 0 {
		return sources[i].Exclude
	}
	return ""
}

func (s Store) isRepository() bool { return !isGone(filepath.Join(s.project.Top, ".git")) }

// keepingOff takes any value but true for a no, as the host does.
var keepingOff = lazy.Pattern(`(?mi)^[^#\n]*keep_conversations["']?\s*:\s*["']?(?:[^t\s"']|$)`)

func turnsKeepingOff(dir string) bool {
	folder, err := safefile.New(dir, "") // reading takes no lock
	return err == nil && slices.ContainsFunc([]string{".carryover.yaml", ".carryover.yml"}, func(name string) bool {
		text, _ := folder.ReadText(name) // most folders have none
		return keepingOff().MatchString(text.Body)
	})
}
