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
)

// HeldBack is a file that stays on disk and out of the commit.
type HeldBack struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// Plan is a commit that has been checked and not yet made.
type Plan struct {
	HeldBack []HeldBack

	repo *Repo
	head Head
	// taken go into the commit. setAside are staged, and must stay so without going in.
	taken, setAside []change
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

// Plan checks the changes for which wanted is true. It writes nothing. The
// error says why there can be no commit now.
func (s *Status) Plan(ctx context.Context, wanted func(path string) bool) (*Plan, error) {
	r := s.repo
	if err := r.Busy(); err != nil {
		return nil, err
	}
	outside, err := r.changesOutside(ctx)
	if err != nil {
		return nil, err
	}
	p := &Plan{repo: r, head: s.Head, checked: map[string]fs.FileInfo{}}
	var candidates []change
	for i, c := range slices.Concat(s.changes, outside) {
		switch {
		case c.conflicted:
			return nil, fmt.Errorf("%s has an unresolved conflict; resolve it and `git add` it", c.head.path)
		case i < len(s.changes) && wanted(r.local(c)):
			candidates = append(candidates, c)
		case c.staged:
			p.setAside = append(p.setAside, c)
		}
	}
	g, err := r.newGuard(ctx, candidates)
	if err != nil {
		return nil, err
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
	return p, nil
}

func (r *Repo) changesOutside(ctx context.Context) ([]change, error) {
	if r.prefix == "" {
		return nil, nil
	}
	return r.changes(ctx, "--untracked-files=no", "--", ".", ":(exclude,literal)"+r.prefix)
}

func (p *Plan) check(ctx context.Context, g *guard, c change, staged map[string]string) {
	reason, judged := staged[c.head.path]
	if !c.gone {
		info, err := os.Lstat(p.repo.onDisk(c.head.path))
		switch {
		case errors.Is(err, fs.ErrNotExist): // a temporary file, or one outside a sparse checkout
		case err != nil:
			reason = "it could not be read: " + err.Error()
		case judged:
			p.checked[c.head.path] = info
		default:
			reason, p.checked[c.head.path] = g.objection(ctx, c, info), info
		}
	}
	if reason != "" {
		p.holdBack(c, reason)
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

func (p *Plan) holdBack(c change, reason string) {
	delete(p.checked, c.head.path)
	p.HeldBack = append(p.HeldBack, HeldBack{Path: p.repo.local(c), Reason: reason})
	if c.staged {
		p.setAside = append(p.setAside, c)
	}
}

// Add takes in files that were written since the status, with text that is
// known to hold no secret, and that git does not ignore. One that is held back stays so.
func (p *Plan) Add(paths ...string) {
	for _, name := range paths {
		if slices.ContainsFunc(p.HeldBack, func(held HeldBack) bool { return held.Path == name }) {
			continue
		}
		path := p.repo.prefix + name
		if info, err := os.Lstat(p.repo.onDisk(path)); err == nil {
			p.checked[path] = info
		}
		if i := slices.IndexFunc(p.taken, func(c change) bool { return c.head.path == path }); i >= 0 {
			p.taken[i].unstaged, p.taken[i].gone = true, false
		} else {
			p.taken = append(p.taken, change{head: entry{path: path}, unstaged: true})
		}
	}
}

// Files lists what the commit would hold, sorted.
func (p *Plan) Files() []string {
	files := (&Status{repo: p.repo, changes: p.taken}).Paths()
	slices.Sort(files)
	return files
}
