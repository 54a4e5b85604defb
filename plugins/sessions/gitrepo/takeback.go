package gitrepo

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Stretch is the commits of one close, at the end of a branch. It is zero if there are none.
type Stretch struct {
	Branch string `json:"branch,omitempty"`
	// Tip is the last of them. Parent is the commit before the first, and is empty at the start of history.
	Tip    string `json:"tip,omitempty"`
	Parent string `json:"parent,omitempty"`
}

// HeadSession returns the record's id if HEAD is a closing commit.
func (r *Repo) HeadSession(ctx context.Context) string {
	if commits, _ := r.log(ctx, Range{Limit: 1}, "--"); len(commits) > 0 { // Retractable reports the fault
		return commits[0].Session
	}
	return ""
}

// Retractable returns the commits of the session that was closed at a time. It
// fails, with advice, unless they can be taken back without touching any other history.
func (r *Repo) Retractable(ctx context.Context, session string, closed time.Time) (Stretch, error) {
	head, err := r.Head(ctx)
	if err = cmp.Or(err, r.Busy(), r.checkNoOrphan()); err != nil {
		return Stretch{}, err
	}
	since := closed.Add(-time.Second)
	commits, err := r.log(ctx, Range{Since: since}, "--")
	if err != nil {
		return Stretch{}, err
	}
	count := 0
	for count < len(commits) && commits[count].Session == session {
		count++
	}
	buried := ""
	if i := slices.IndexFunc(commits[count:], func(c Logged) bool { return c.Session == session }); i >= 0 {
		buried = commits[count+i].Hash
	} else if count == 0 {
		buried = r.Closings(ctx, since)[session].Hash
	}
	if count == 0 && buried == "" {
		return Stretch{}, nil
	}
	first := buried
	if first == "" {
		first = commits[count-1].Hash
	}
	out, err := r.run(ctx, command{args: []string{"for-each-ref", "--format=%(refname)", "--contains", first, "refs/remotes", "refs/heads", "refs/tags"}})
	holders := slices.DeleteFunc(strings.Fields(out), func(ref string) bool { return ref == "refs/heads/"+head.Branch })
	pushed := slices.IndexFunc(holders, func(ref string) bool {
		return strings.HasPrefix(ref, "refs/remotes/") && !strings.HasSuffix(ref, "/HEAD")
	})
	switch {
	case err != nil:
		return Stretch{}, err
	case pushed >= 0:
		return Stretch{}, fmt.Errorf("its commit %.7s is pushed to %s; `git revert %.7[1]s` takes it back in a new commit, your work included",
			first, strings.TrimPrefix(holders[pushed], "refs/remotes/"))
	case buried != "":
		return Stretch{}, fmt.Errorf("its commit %.7s is no longer HEAD; go back to it, as with `git reset %.7[1]s` on its branch, which keeps later work on disk, and undo again", first)
	case len(holders) > 0:
		return Stretch{}, fmt.Errorf("%s has its commit %.7s too; move or delete that, and undo again", holders[0], first)
	}
	parent, err := r.run(ctx, command{args: []string{"rev-parse", "--quiet", "--verify", first + "^"}, mayExitOne: true})
	return Stretch{Branch: head.Branch, Tip: head.Commit, Parent: strings.TrimSpace(parent)}, cmp.Or(err, r.AwaitIndex(ctx))
}

// Holds reports whether a commit has the file.
func (r *Repo) Holds(ctx context.Context, commit, path string) (bool, error) {
	out, err := r.run(ctx, command{args: []string{"ls-tree", "--name-only", commit, "--", ":(literal)" + r.prefix + path}})
	return out != "", err
}

// Retract moves HEAD from a stretch's tip to its parent, unless it is elsewhere. It touches neither the index nor the disk.
func (r *Repo) Retract(ctx context.Context, s Stretch) error {
	move := []string{"HEAD", s.Parent, s.Tip}
	if s.Parent == "" {
		move = []string{"-d", "HEAD", s.Tip}
	}
	if s.Parent == "" && s.Branch == "" {
		return fmt.Errorf("%.7s is a first commit on no branch; put it on one with `git switch -c NAME`", s.Tip)
	}
	_, err := r.run(ctx, command{args: append([]string{"update-ref", "-m", "carryover: take back the closing commit"}, move...), locks: true})
	return err
}

// Unstaging says what leaves the index after a close is taken back.
type Unstaging struct {
	// What the stretch committed goes, unless it has been staged anew. What was staged Before is staged so again.
	Stretch
	Before Staging
	// Views go too where the disk has the same text, and Record in any case.
	Views  []string
	Record string
}

// Unstage can be repeated, and changes nothing on disk.
func (r *Repo) Unstage(ctx context.Context, u Unstaging) error {
	committed := map[string]entry{}
	if u.Tip != "" {
		history := u.Tip
		if u.Parent != "" {
			history = u.Parent + ".." + u.Tip
		}
		commits, err := r.list(ctx, "--reverse", history)
		if err != nil {
			return err
		}
		for _, commit := range commits {
			for _, c := range commit.changes {
				committed[c.head.path] = c.stored
			}
		}
	}
	var entries []entry
	wasStaged := map[string]bool{}
	for _, path := range u.Before.Paths {
		wasStaged[path] = !slices.Contains(u.Views, path)
	}
	now, err := r.changes(ctx, userIndex, "--untracked-files=no")
	if err != nil {
		return err
	}
	for _, c := range now {
		path, asCommitted := r.local(c), committed[c.head.path] == c.stored
		switch part, partly := u.Before.Parts[path]; {
		case !c.staged:
		case asCommitted && !wasStaged[path], path == u.Record, !c.unstaged && slices.Contains(u.Views, path):
			entries = append(entries, c.head)
		case asCommitted && partly && r.has(ctx, part[1]):
			entries = append(entries, entry{part[0], part[1], c.head.path})
		}
	}
	return r.setEntries(ctx, userIndex, entries)
}

// Staging is what the person had staged.
type Staging struct {
	// Paths are the files whose entry in the index differed from HEAD's.
	Paths []string `json:"staged,omitempty"`
	// Parts has, by path, the mode and object of those that differed from the disk too.
	Parts map[string][2]string `json:"parts,omitempty"`
}

// Staging is empty for a nil status.
func (s *Status) Staging() Staging {
	staging := Staging{Parts: map[string][2]string{}}
	if s == nil {
		return staging
	}
	for _, c := range s.changes {
		if c.staged {
			staging.Paths = append(staging.Paths, s.repo.local(c))
		}
		if c.staged && c.unstaged && c.stored.isFile() {
			staging.Parts[s.repo.local(c)] = [2]string{c.stored.mode, c.stored.object}
		}
	}
	return staging
}

// has reports whether git still has an object, as it prunes those that nothing refers to.
func (r *Repo) has(ctx context.Context, object string) bool {
	_, err := r.run(ctx, command{args: []string{"cat-file", "-e", "--end-of-options", object}})
	return err == nil
}
