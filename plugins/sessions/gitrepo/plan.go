package gitrepo

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/carryover/carryover/plugins/internal/secrets"
)

// HeldBack is a file that stays on disk and out of the commit.
type HeldBack struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
	// Line and Rule are set for a secret. A credential file has only its rule.
	Line int    `json:"line,omitempty"`
	Rule string `json:"rule,omitempty"`
}

// Plan is a commit that has been checked and not yet made.
type Plan struct {
	HeldBack []HeldBack
	// Waived are the files that go in only because one of gitleaks' files waives a finding.
	Waived []string

	repo     *Repo
	unmarked bool
	head     Head
	// before is how the changed paths stood, in all of the working tree, sorted.
	before []change
	// taken go into the commit. held are those of HeldBack. setAside are staged, and must stay so without going in.
	taken, held, setAside []change
	// checked is how each file looked when the guard passed it.
	checked map[string]fs.FileInfo
}

// unfinished names what each entry in the git folder is a sign of.
var unfinished = [][2]string{
	{"rebase-merge", "a rebase"}, {"rebase-apply", "a rebase or `git am`"}, {"MERGE_HEAD", "a merge"},
	{"CHERRY_PICK_HEAD", "a cherry-pick"}, {"REVERT_HEAD", "a revert"}, {"sequencer", "a cherry-pick or revert"},
	{"BISECT_LOG", "a bisect"}, {"SQUASH_MSG", "a squash merge"},
}

// Busy returns an error that names the operation under way, such as a merge, if there is one.
func (r *Repo) Busy() error {
	for _, sign := range unfinished {
		if _, err := os.Lstat(filepath.Join(r.gitDir, sign[0])); err == nil {
			return fmt.Errorf("%s is under way; finish or abort it", sign[1])
		}
	}
	return nil
}

// Identity returns the name and address that git would commit under.
func (r *Repo) Identity(ctx context.Context) (string, error) {
	var identity string
	for _, role := range []string{"GIT_COMMITTER_IDENT", "GIT_AUTHOR_IDENT"} {
		out, err := r.run(ctx, command{args: []string{"var", role}})
		if err != nil {
			return "", err
		}
		identity = out[:strings.LastIndexByte(out, '>')+1]
	}
	return identity, nil
}

// Choice says what a commit is to hold.
type Choice struct {
	// Wanted picks among the changes of the status.
	Wanted func(path string) bool
	// Written names files that were written since the status, or that a dry run
	// would write. What was added to them is known to hold no secret.
	Written []string
	// Foreign gives, by path, the reason why a change is someone else's.
	Foreign map[string]string
	// Unmarked leaves the trailer out of the commit, and notes it in Repo.Unmarked.
	Unmarked bool
}

// Prepare starts reading the committed text that Committable and Plan compare with, and returns at once.
func (s *Status) Prepare() {
	go s.guard() //nolint:errcheck // They get the same result.
}

// Committable returns those of the changed paths that a commit would not hold back. If ctx
// ends before they are all read, it goes by their names. Plan does not read them again.
func (s *Status) Committable(ctx context.Context, paths []string) []string {
	paths = slices.Sorted(slices.Values(paths))
	p, err := s.plan(ctx, nil, Choice{Wanted: func(path string) bool { _, found := slices.BinarySearch(paths, path); return found }})
	if err != nil {
		return slices.DeleteFunc(paths, secrets.IsCredentialFile)
	}
	return p.Files()
}

// Plan checks the chosen changes. It writes nothing. The error says why there can be no commit now.
func (s *Status) Plan(ctx context.Context, choice Choice) (*Plan, error) {
	err := s.repo.Busy()
	var outside []change
	if err == nil && s.repo.prefix != "" {
		outside, err = s.repo.changes(ctx, userIndex, "--untracked-files=no", "--", ".", ":(exclude,literal)"+s.repo.prefix)
	}
	if err != nil {
		return nil, err
	}
	for _, c := range slices.Concat(outside, s.changes) {
		if c.conflicted {
			return nil, fmt.Errorf("%s has an unresolved conflict; resolve it and `git add` it", c.head.path)
		}
	}
	return s.plan(ctx, outside, choice)
}

// plan is given the changes outside the workspace.
func (s *Status) plan(ctx context.Context, outside []change, choice Choice) (*Plan, error) {
	r := s.repo
	g, err := s.guard()
	if err != nil {
		return nil, err
	}
	all := slices.Concat(outside, s.changes)
	var isIgnored map[string]bool
	if len(choice.Written) > 0 { // otherwise there is no need to wait for git
		isIgnored = r.Ignored(ctx, choice.Written)
	}
	for _, name := range choice.Written {
		if c, _ := find(s.changes, r.prefix+name); !isIgnored[name] {
			c.head.path, c.unstaged, c.gone = r.prefix+name, true, false
			all = append(all, c)
		}
	}
	p := &Plan{repo: r, head: s.Head, unmarked: choice.Unmarked, before: latest(all), checked: map[string]fs.FileInfo{}}
	wanted := func(c change) bool { return strings.HasPrefix(c.head.path, r.prefix) && choice.Wanted(r.local(c)) }
	var candidates []change
	for _, c := range p.before {
		switch _, inStatus := find(s.changes, c.head.path); {
		case wanted(c) && choice.Foreign[r.local(c)] != "":
			p.holdBack(c, choice.Foreign[r.local(c)])
		case wanted(c) && inStatus:
			candidates = append(candidates, c)
		case wanted(c):
			p.taken = append(p.taken, c)
			p.checked[c.head.path], _ = os.Lstat(r.onDisk(c.head.path)) // a dry run has not written it
		case c.staged:
			p.setAside = append(p.setAside, c)
		}
	}
	// What is staged goes in as it is, and git can be told to overlook that the disk differs.
	staged, err := g.storedObjections(ctx, slices.DeleteFunc(slices.Clone(candidates), func(c change) bool { return c.unstaged || !c.stored.isFile() }))
	if err != nil {
		return nil, err
	}
	for _, c := range candidates {
		if ctx.Err() != nil {
			return nil, fmt.Errorf("checking %d changed files for secrets was stopped: %w", len(candidates), context.Cause(ctx))
		}
		p.check(ctx, g, c, staged)
	}
	p.holdBareRepositories()
	p.holdOldNames(g)
	for _, c := range p.taken {
		if g.waived[c.head.path] {
			p.Waived = append(p.Waived, r.local(c))
		}
	}
	return p, nil
}

func (p *Plan) check(ctx context.Context, g *guard, c change, staged map[string]HeldBack) {
	held, judged := staged[c.head.path]
	if c.stored.mode == modeSubmodule && !c.unstaged {
		held.Reason = p.repo.nestedObjection(ctx, c)
	} else if !c.gone {
		info, err := os.Lstat(p.repo.onDisk(c.head.path))
		switch {
		case errors.Is(err, fs.ErrNotExist): // a temporary file, or one outside a sparse checkout
		case err != nil:
			held.Reason = "it could not be read: " + err.Error()
		case judged:
			p.checked[c.head.path] = info
		default:
			held, p.checked[c.head.path] = g.objection(ctx, c, info), info
		}
	}
	if held.Reason != "" {
		p.hold(c, held)
		return
	}
	p.taken = append(p.taken, c)
}

// unchanged reports whether the guard has read the file as it is now.
func (p *Plan) unchanged(path string) bool {
	before := p.checked[path]
	now, err := os.Lstat(p.repo.onDisk(path))
	return before != nil && err == nil && now.Size() == before.Size() && now.ModTime().Equal(before.ModTime())
}

func (p *Plan) holdBack(c change, reason string) { p.hold(c, HeldBack{Reason: reason}) }

func (p *Plan) hold(c change, held HeldBack) {
	held.Path = p.repo.local(c)
	delete(p.checked, c.head.path)
	p.held, p.HeldBack = append(p.held, c), append(p.HeldBack, held)
	if c.staged {
		p.setAside = append(p.setAside, c)
	}
}

// Files lists what the commit would hold, sorted.
func (p *Plan) Files() []string {
	return (&Status{repo: p.repo, changes: latest(p.taken)}).Paths()
}
