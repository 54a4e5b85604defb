package sessions

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/carryover/carryover/plugins/internal/transcript"
	"github.com/carryover/carryover/plugins/sessions/gitrepo"
	projects "github.com/carryover/carryover/sdk/project"
)

// followCaller finds the caller's transcript, and moves the site to the same folder in another working tree of
// its repository if the caller has gone there. A client does not tell its server of such a move.
// A command's own folder already says where it is run.
func (s *site) followCaller(ctx context.Context, r transcript.Call) error {
	call := s.call
	var others []string
	if s.repo != nil && call.Client != "cli" {
		others = projects.Locate(s.tree()).Trees()[1:]
	}
	r.Workspace, r.Client, r.Trees = s.root.Dir(), call.Client, append([]string{s.tree()}, others...)
	r.Except = transcript.ParseExceptions(call.TranscriptExceptions, s.root.Dir())
	if len(others) > 0 || r.Tool == endTool {
		var caller transcript.Live
		if caller, s.sessions, s.noCaller = r.Caller(ctx); s.noCaller == nil {
			s.caller = &caller
		}
	}
	// To act in another agent's worktree would be worse than to stay, so its log must show the call.
	if s.caller == nil || !s.caller.ShowsCall() || len(others) == 0 {
		return nil
	}
	tree := s.callersTree(ctx, others)
	if tree == s.tree() {
		return nil
	}
	below, _ := transcript.Relative(s.tree(), s.root.Dir())
	// Git has named the tree. What lies in it is untrusted, and must not lead out of it.
	top, err := call.Open(tree)
	if err == nil {
		s.root, err = top.Sub(below)
	}
	if err == nil {
		err = call.Move(s.root.Dir())
	}
	if err == nil {
		s.repo, err = openRepo(ctx, call, s.root.Dir())
	}
	s.moved, s.sessions = true, append(s.sessions, r.Recent(ctx, tree)...)
	return err
}

// tree is the top of the workspace's working tree, or else the workspace.
func (s *site) tree() string {
	if s.repo == nil {
		return s.root.Dir()
	}
	return s.repo.Top()
}

// treeOf returns the innermost working tree that holds a path, or "".
func (s *site) treeOf(path string, others []string) (found string) {
	path = transcript.RealPath(path)
	for _, tree := range append([]string{s.tree()}, others...) {
		if _, inside := transcript.Relative(tree, path); inside && filepath.IsAbs(path) && len(tree) > len(found) {
			found = tree
		}
	}
	return found
}

// callersTree goes by the caller's working folder. If that is here, it goes by the
// edits: all must lie in one other tree, whose work has not been merged into this one.
func (s *site) callersTree(ctx context.Context, others []string) string {
	const mostRead = 4 << 20
	if tree := s.treeOf(s.caller.LastDir(ctx), others); tree != "" && tree != s.tree() {
		return tree
	}
	var edited []string
	_ = s.caller.Read(ctx, transcript.Span{Tail: mostRead}, func(event transcript.Event) { // without edits, it works here
		if event.Kind == transcript.FileEdit && !event.Subagent {
			if tree := s.treeOf(filepath.Dir(event.Path), others); tree != "" && !slices.Contains(edited, tree) {
				edited = append(edited, tree)
			}
		}
	})
	if len(edited) != 1 || edited[0] == s.tree() || !s.lacksWorkOf(ctx, edited[0]) {
		return s.tree()
	}
	return edited[0]
}

func (s *site) lacksWorkOf(ctx context.Context, tree string) bool {
	other, err := gitrepo.Open(ctx, tree)
	if err != nil {
		return false
	}
	if unmerged, _ := other.Log(ctx, gitrepo.Range{After: s.head(ctx).Commit, Limit: 1}); len(unmerged) > 0 {
		return true
	}
	status, err := other.Status(ctx)
	return err == nil && len(status.Paths()) > 0
}

// whereabouts is a sentence for a reply, if the call did not act in its workspace.
func (s *site) whereabouts() string {
	if !s.moved {
		return ""
	}
	return " The session works in the worktree " + s.root.Dir() + ", and these paths are relative to it."
}
