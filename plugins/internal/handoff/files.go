package handoff

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/carryover/carryover/plugins/internal/lazy"
	"github.com/carryover/carryover/plugins/internal/markdown"
	"github.com/carryover/carryover/plugins/internal/transcript"
)

// mostFiles bounds the memory of one list of files.
const mostFiles = 2000

// files are those that a session changed and read.
type files struct {
	workspace string
	// dir is the session's folder as its log spells it, and realDir the same without links.
	dir, realDir string
	// edited and seen are in the workspace, and outside holds the other edits.
	edited, seen, outside fileList
}

func newFiles(workspace, dir string) files {
	realDir, _ := filepath.EvalSymlinks(dir) // a folder that is gone has no other name
	return files{workspace: cmp.Or(workspace, dir), dir: dir, realDir: realDir}
}

func (f *files) relative(path string) (string, bool) {
	local, inside := transcript.Relative(f.workspace, path)
	if below, inDir := transcript.Relative(f.dir, path); !inside && inDir && f.realDir != "" {
		local, inside = transcript.Relative(f.workspace, filepath.Join(f.realDir, below))
	}
	return local, inside && !strings.HasPrefix(path, "~")
}

func (f *files) holds(path string) bool {
	_, inside := f.relative(path)
	return inside && path != ""
}

// edit notes a change, and reports whether it is in the workspace.
func (f *files) edit(event transcript.Event) bool {
	path, inside := f.relative(event.Path)
	if inside {
		f.edited.touch(path, event.Change == transcript.Deleted)
	} else if !scratchPath().MatchString(path) {
		f.outside.touch(path, event.Change == transcript.Deleted)
	}
	return inside
}

// scratchPath matches temporary files and the agent's own notes and plans, which are not the work.
var scratchPath = lazy.Pattern(`^(?:/private)?/(?:tmp|var/folders)/|/AppData/Local/Temp/|/\.(?:claude/(?:projects|plans)|gemini/tmp)/`)

func (f *files) read(event transcript.Event) {
	if path, inside := f.relative(event.Path); inside && !strings.HasPrefix(path, ".git/") && !strings.Contains(path, "node_modules/") {
		f.seen.touch(path, false)
	}
}

// onlyRead returns the files that were read and not edited, newest first.
func (f *files) onlyRead() []file {
	return slices.DeleteFunc(f.seen.newestFirst(), func(read file) bool {
		_, edited := f.edited.byPath[read.path]
		return edited
	})
}

type file struct {
	path    string
	deleted bool
	// order rises with each use of any file.
	order int
}

const deletedMark = " (deleted)"

// String puts the path in a code span only where a list of paths would be unclear without.
func (f file) String() string {
	name := Clean(f.path, longestItem)
	if strings.ContainsAny(name, " ,`*<") {
		name = markdown.CodeSpan(name)
	}
	if f.deleted {
		name += deletedMark
	}
	return name
}

type fileList struct {
	byPath map[string]file
	uses   int
}

func (l *fileList) len() int { return len(l.byPath) }

func (l *fileList) touch(path string, deleted bool) {
	if l.byPath == nil {
		l.byPath = map[string]file{}
	} else if len(l.byPath) >= 2*mostFiles {
		for _, old := range l.newestFirst()[mostFiles:] {
			delete(l.byPath, old.path)
		}
	}
	l.uses++
	l.byPath[path] = file{path, deleted, l.uses}
}

func (l *fileList) newestFirst() []file {
	return slices.SortedFunc(maps.Values(l.byPath), func(a, b file) int { return b.order - a.order })
}
