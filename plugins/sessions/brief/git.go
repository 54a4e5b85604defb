package brief

import (
	"context"
	"slices"
	"strings"

	"github.com/carryover/carryover/configs/clients"
	"github.com/carryover/carryover/plugins/internal/record"
	"github.com/carryover/carryover/plugins/sessions/gitrepo"
)

// mostCommits is how many commits since the last record are read.
const mostCommits = 50

// gitState is where the repository stands. Its readers fill different fields,
// so they may run at once.
type gitState struct {
	known bool
	head  gitrepo.Head
	// busy says that a merge or the like is under way.
	busy error

	uncommitted []string
	noStatus    error

	// since is the record that commits follow, newest first.
	since     *record.Record
	commits   []gitrepo.Logged
	more      bool
	noCommits error
}

func (g *gitState) readHead(ctx context.Context, repo *gitrepo.Repo) {
	head, err := repo.Head(ctx)
	g.known, g.head, g.busy = err == nil, head, repo.Busy()
}

func (g *gitState) readStatus(ctx context.Context, r Request) {
	status, err := r.Repo.Status(ctx)
	if g.noStatus = err; err == nil {
		g.uncommitted = slices.DeleteFunc(status.Paths(), func(name string) bool { return r.IsOwn(name) || r.isSetUp(name) })
	}
}

func (g *gitState) readCommits(ctx context.Context, repo *gitrepo.Repo, since record.Record) {
	commits, err := repo.Log(ctx, gitrepo.Range{After: since.Base, Since: since.Time, Limit: mostCommits, Merged: true})
	g.since, g.noCommits, g.more = &since, err, len(commits) == mostCommits
	for _, commit := range commits {
		if commit.Session == since.ID {
			g.more = false
			break
		}
		g.commits = append(g.commits, commit)
	}
}

// isSetUp reports whether a file, named from the top of the working tree, is a client's
// settings as `carryover init` writes them for one machine. No close commits those.
func (r Request) isSetUp(name string) bool {
	isOneOf := func(files ...string) bool {
		return slices.ContainsFunc(files, func(file string) bool { return name == file || strings.HasSuffix(name, "/"+file) })
	}
	if !slices.ContainsFunc(clients.All(), func(c *clients.Client) bool {
		return isOneOf(c.Server.Project) || c.Hooks != nil && isOneOf(c.Hooks.Project, c.Hooks.Personal)
	}) {
		return false
	}
	top, err := r.Open(r.Store.Project.Top)
	if err != nil {
		return false
	}
	file, _ := top.ReadText(name) // one that is gone or unreadable is news
	return gitrepo.StartsCarryoverHere(name, file.Body)
}
