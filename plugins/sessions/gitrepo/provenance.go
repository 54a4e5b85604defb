package gitrepo

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/carryover/carryover/sdk/project"
)

// Provenance says who works in a repository, and which one it is. What git does
// not know is empty.
type Provenance struct {
	Author string
	// Project is the name of the main working tree's folder.
	Project string
	// Remote is the address of origin, or else of the first remote, without credentials.
	Remote string
}

// Provenance asks git, as go-git does not follow the includes with which people
// keep one name for work and another for home.
func (r *Repo) Provenance(ctx context.Context) Provenance {
	out, _ := r.run(ctx, command{args: []string{"config", "-z", "--get-regexp", `^((user|author)\.name|remote\..*\.url)$`}}) // it fails when none is set
	values, firstRemote := map[string]string{}, ""
	for setting := range strings.SplitSeq(out, "\x00") {
		key, value, _ := strings.Cut(setting, "\n")
		if !strings.HasPrefix(key, "remote.") {
			values[key] = value
		} else if values[key] == "" { // git fetches from a remote's first address
			values[key], firstRemote = value, cmp.Or(firstRemote, value)
		}
	}
	main := project.Locate(r.top).Parent
	if main != r.top && strings.HasPrefix(filepath.Base(main), ".") { // a bare repository such as .bare, beside its worktrees
		main = filepath.Dir(main)
	}
	return Provenance{
		Author:  cmp.Or(os.Getenv("GIT_AUTHOR_NAME"), values["author.name"], values["user.name"]),
		Project: strings.TrimSuffix(filepath.Base(main), ".git"),
		Remote:  withoutCredentials(cmp.Or(values["remote.origin.url"], firstRemote)),
	}
}

// withoutCredentials does not parse the address, as git takes passwords that no URL parser would.
func withoutCredentials(address string) string {
	scheme, rest, isURL := strings.Cut(address, "://")
	if !isURL {
		scheme, rest = "", address
	}
	// Over SSH, the account "git" is part of the address that people know.
	if at := strings.LastIndexByte(rest, '@'); at >= 0 && rest[:at] != "git" && (isURL || strings.Contains(rest[at:], ":")) {
		rest = rest[at+1:]
	}
	if !isURL {
		return rest
	}
	return scheme + "://" + rest[:strings.IndexAny(rest+"?", "?#")]
}

// Closing is a closing commit.
type Closing struct{ Hash, Author string }

// Closings returns the closing commits since a time, on any branch, by their
// records' ids. Of two for one record, as after a squash, it has the later.
func (r *Repo) Closings(ctx context.Context, since time.Time) map[string]Closing {
	bounds := []string{"HEAD", "--branches", "--since=" + since.Format(time.RFC3339)}
	if !r.hasNotes() {
		bounds = append(bounds, "--fixed-strings", "--grep="+Trailer)
	}
	commits, _ := r.readLog(ctx, "", append(bounds, "--")...) // without a commit there are none
	closings := map[string]Closing{}
	for _, commit := range commits {
		for _, id := range commit.Sessions() {
			closings[id] = cmp.Or(closings[id], Closing{Hash: commit.Hash, Author: commit.authorName})
		}
	}
	return closings
}
