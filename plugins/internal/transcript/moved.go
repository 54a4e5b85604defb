package transcript

import (
	"cmp"
	"context"
	"slices"

	"github.com/tidwall/gjson"
)

// LastDir returns the folder in which the session works now: the last that its log names, or else Dir.
func (t Transcript) LastDir(ctx context.Context) string {
	const tail = 1 << 20
	src, err := t.open()
	if err != nil {
		return t.Dir
	}
	defer src.close()
	dir := t.Dir
	if src.format != nil && src.format.folderOf != nil {
		_ = src.lines(ctx, src.last(tail), func(line string, _ extent) { // what was read must do
			dir = cmp.Or(src.format.folderOf(wholeRecord(line)), dir)
		})
	}
	return dir
}

// movedIn returns the sessions that began elsewhere and now work in the workspace,
// which Find leaves out. Claude Code files a log anew when its session enters a worktree.
func movedIn(ctx context.Context, q Query) (moved []Transcript) {
	holds := func(dir string) bool {
		_, inside := Relative(q.Workspace, RealPath(dir))
		return inside
	}
	own, others := q.formats()
	movable := slices.DeleteFunc(append(own, others...), func(f *format) bool { return f.folderOf == nil })
	for _, c := range q.candidates(movable, func(dir string) bool { return !holds(dir) }) {
		if c.describe(); c.unreadable == nil && !c.subagent && !holds(c.Dir) && inProject(q.Workspace, c.LastDir(ctx)) {
			moved = append(moved, c.Transcript)
		}
	}
	return moved
}

// Remote returns the address of the repository that the session ran in, if its log records one. Only Codex's does.
func (t Transcript) Remote() string {
	return gjson.Get(readHead(t.Path, headSize), "payload.git.repository_url").Str
}
