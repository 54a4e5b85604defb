package sessions

import (
	"context"
	"path"
	"path/filepath"
	"strings"

	"github.com/carryover/carryover/plugins/internal/memory"
	"github.com/carryover/carryover/plugins/internal/record"
	"github.com/carryover/carryover/plugins/internal/transcript"
	"github.com/carryover/carryover/plugins/sessions/gitrepo"
	"github.com/carryover/carryover/plugins/sessions/views"
	"github.com/carryover/carryover/sdk"
	"github.com/carryover/carryover/sdk/safefile"
)

// site is the workspace of one call, and its repository if it has one.
type site struct {
	call *sdk.Call[Settings]
	root *safefile.Root
	// repo is nil when there is none to use, and noRepo then says why.
	repo   *gitrepo.Repo
	noRepo error
	// sessions are the recent ones, and caller is the one that calls, if it is known.
	sessions []transcript.Live
	caller   *transcript.Live
	// noCaller says why the logs do not tell which session calls.
	noCaller error
	// moved says that root is not the call's workspace, but the same folder in the caller's worktree.
	moved bool
	// store is set by the first call of records.
	store *memory.Store
	// dryRun and unlock are set by takeTurn.
	dryRun bool
	unlock func()
}

func openSite(ctx context.Context, call *sdk.Call[Settings]) (*site, error) {
	root, err := call.Open(".")
	if err != nil {
		return nil, err
	}
	s := &site{call: call, root: root}
	s.repo, s.noRepo = openRepo(ctx, call, root.Dir())
	return s, nil
}

// openRepo returns a repository that also knows the closing commits which have no trailer.
func openRepo(ctx context.Context, call *sdk.Call[Settings], dir string) (*gitrepo.Repo, error) {
	repo, err := gitrepo.Open(ctx, dir)
	if err == nil {
		repo.Unmarked, _ = call.Open(filepath.Join(call.Home, "state", "sessions", "commits")) // a commit that needs it says so
	}
	return repo, err
}

// takeTurn opens the site and waits until no other call changes its working tree. Call unlock when done.
// For a tool of the agent's, asked helps to find the caller's transcript, and so its worktree; a command passes nil.
// A dry run needs no turn, and a git hook of a close runs in that close's.
func takeTurn(ctx context.Context, call *sdk.Call[Settings], asked *transcript.Call, dryRun bool) (*site, error) {
	s, err := openSite(ctx, call)
	if err == nil && asked != nil && call.Transcripts {
		err = s.followCaller(ctx, *asked)
	}
	if err != nil {
		return nil, err
	}
	if s.dryRun, s.unlock = dryRun, func() {}; dryRun || s.insideClose() {
		return s, nil
	}
	tree, err := call.Open(s.tree())
	if err != nil {
		return nil, err
	}
	if s.unlock, err = tree.Lock(ctx, "sessions"); err == nil && s.repo != nil {
		s.repo.AwaitOrphan(ctx)
	}
	return s, err
}

func (s *site) insideClose() bool { return s.repo != nil && s.repo.InsideCommit() }

// head returns the branch and commit to put in a record. It is zero where git cannot say.
func (s *site) head(ctx context.Context) gitrepo.Head {
	if s.repo == nil {
		return gitrepo.Head{}
	}
	head, _ := s.repo.Head(ctx) // the commit reports the same fault
	head.Branch = new(redactor).text(head.Branch)
	return head
}

// isHistory returns a test for the records and the summary log.
func isHistory(root *safefile.Root) func(path string) bool {
	records, log := views.RealName(root, record.Dir), views.RealName(root, record.LogPath)
	return func(name string) bool {
		return name == log || path.Dir(name) == records && strings.HasSuffix(name, ".md")
	}
}

func isTemporary(name string) bool { return path.Base(name) == safefile.TempName }

// isOwn returns a test for the files that Carryover writes under these settings.
func (s Settings) isOwn(root *safefile.Root) func(path string) bool {
	isView, history := s.views(root).Writes(), isHistory(root)
	return func(name string) bool { return isView(name) || history(name) || isTemporary(name) }
}

func (s Settings) views(root *safefile.Root) *views.Set {
	return &views.Set{Root: root, Shown: s.Views, Files: s.ContextFiles, Create: s.CreateFiles, Redact: new(redactor).stored}
}

// openViews returns the views, ready to be updated. Call it once the lock is held.
func (s *site) openViews(ctx context.Context) *views.Set {
	set := s.call.Settings.views(s.root)
	set.Repo, set.DryRun = s.repo, s.dryRun
	set.State, _ = s.stateFolder() // the views can do without
	set.FindHidden(ctx)
	return set
}

// stateFolder is where the plugin keeps what it must know of earlier calls.
func (s *site) stateFolder() (*safefile.Root, error) {
	return s.call.Open(filepath.Join(s.call.Home, "state", "sessions"))
}
