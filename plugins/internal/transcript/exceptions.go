package transcript

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/carryover/carryover/sdk/project"
)

// ErrTurnedOff is the error for a log that the user's exceptions cover.
var ErrTurnedOff = errors.New("the setting transcripts is false for the folder in which the session began")

// Exceptions are the folders for which the user has turned a setting off, whatever it is in the
// folder of the call. The zero value has none.
type Exceptions struct {
	rules []string
	// main is the project's main working tree, whose settings hold in the others too.
	main string
}

// ParseExceptions reads rules in the form of sdk.Source's Exclude, for the project of a workspace.
func ParseExceptions(rules, workspace string) Exceptions {
	if rules == "" {
		return Exceptions{}
	}
	return Exceptions{rules: strings.Split(rules, "\n"), main: project.Locate(workspace).Main}
}

// Cover reports whether the setting is off for a session that began in dir, in the working tree at top.
// It goes through the folders in the order in which their settings win: those of the
// working tree, then the same folders of the main one and those above it, then the rest.
func (e Exceptions) Cover(top, dir string) bool {
	if len(e.rules) == 0 {
		return false
	}
	below, inside := Relative(top, RealPath(dir))
	if !inside {
		return false
	}
	own := upward(filepath.Join(top, below))
	inTree := len(own) - len(upward(top)) + 1
	for _, folder := range slices.Concat(own[:inTree], upward(filepath.Join(e.main, below)), own[inTree:]) {
		birth := project.Birth(folder)
		for _, rule := range slices.Backward(e.rules) { // of two for one folder, the later wins
			name, on := strings.CutPrefix(rule, "!")
			matches, _ := filepath.Match(strings.ToLower(name), strings.ToLower(folder)) // a bad pattern matches nothing
			if matches || name == folder || name == birth {
				return !on
			}
		}
	}
	return slices.Contains(e.rules, "*")
}

// forbid reports whether the exceptions, which are those of the setting transcripts, cover a log.
func (e Exceptions) forbid(t Transcript) bool {
	if len(e.rules) == 0 || !filepath.IsAbs(t.Dir) {
		return false
	}
	dir := RealPath(t.Dir)
	// Any folder that is gone may have been the top of a worktree.
	return e.Cover(project.Locate(dir).Top, dir) || slices.ContainsFunc(upward(dir), func(top string) bool {
		_, err := os.Lstat(top)
		return err != nil && e.Cover(top, dir)
	})
}

// upward lists a folder and those above it.
func upward(dir string) []string {
	folders := []string{dir}
	for above := filepath.Dir(dir); above != dir; dir, above = above, filepath.Dir(above) {
		folders = append(folders, above)
	}
	return folders
}
