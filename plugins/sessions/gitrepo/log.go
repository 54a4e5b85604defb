package gitrepo

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
)

// Trailer starts the line of a closing commit that holds its record's id.
const Trailer = "Carryover-Session: "

// Logged is a commit in the history.
type Logged struct {
	Hash, Subject, Message string
	// Author is an e-mail address.
	Author string
	Time   time.Time
	// Session is the record's id if this is a closing commit.
	Session string
	// Files are what it changed, against its first parent.
	Files []string

	authored   time.Time
	authorName string
	changes    []change
}

// Range is a stretch of HEAD's history. The zero Range is all of it.
type Range struct {
	// After leaves out this commit and its ancestors. It may come from an
	// untrusted file, and is passed over unless the repository has it.
	After string
	// Since leaves out older commits, where After is empty or was passed over.
	Since time.Time
	// Limit, if above zero, is the most commits to return.
	Limit int
	// Merged lists, in place of each merge, the commits that it brought in.
	Merged bool
}

var objectName = regexp.MustCompile(`^[0-9a-f]+$`)

// Log lists the commits that touch the workspace, newest first, along first
// parents: a merge stands for all that it brought in.
func (r *Repo) Log(ctx context.Context, within Range) ([]Logged, error) {
	return r.log(ctx, within, r.pathspec()...)
}

func (r *Repo) log(ctx context.Context, within Range, pathspec ...string) ([]Logged, error) {
	head, err := r.Head(ctx)
	if err != nil || head.Commit == "" || head.Commit == within.After {
		return nil, err
	}
	options := []string{withChanges, "--first-parent", "-m"}
	if within.Merged {
		options = []string{withChanges, "--no-merges"}
	}
	if within.Limit > 0 {
		options = append(options, "--max-count="+strconv.Itoa(within.Limit))
	}
	log := func(bounds ...string) ([]Logged, error) {
		return r.readLog(ctx, r.prefix, slices.Concat(options, bounds, pathspec)...)
	}
	if objectName.MatchString(within.After) {
		if commits, err := log(within.After + ".." + head.Commit); err == nil {
			return commits, nil
		}
	}
	if within.Since.IsZero() {
		return log(head.Commit)
	}
	return log("--since="+within.Since.Format(time.RFC3339), head.Commit)
}

// withChanges is the option that gives each commit its files.
const withChanges = "--raw"

// readLog is the one way in which history is read. The files' paths lose the prefix.
//
// It asks the git program, because go-git finds no history in several kinds of repository that Carryover
// supports: SHA-256, sparse, shared and partial clones. TestHistoryIsReadWhereGoGitFails shows each.
func (r *Repo) readLog(ctx context.Context, prefix string, arguments ...string) ([]Logged, error) {
	out, err := r.run(ctx, command{args: append([]string{
		"log", "--root", "--no-abbrev", "--no-renames", "--ignore-submodules=none", "--no-show-signature", "--no-color", "-z",
		"--encoding=UTF-8", "--format=%x00%H %ct %at %ae%n%an%n%B",
	}, arguments...)})
	commits := parseLog(out, prefix)
	for i, commit := range commits {
		if commit.Session == "" {
			commits[i].Session = r.notedSession(commit.authored, commit.Message)
		}
	}
	return commits, err
}

// parseLog reads NUL-ended fields, of which an empty one comes before each commit.
func parseLog(out, prefix string) []Logged {
	var commits []Logged
	starts, raw := false, ""
	for field := range strings.SplitSeq(out, "\x00") {
		switch {
		case field == "":
			starts = true
		case starts:
			commits, starts = append(commits, parseCommit(field)), false
		case raw == "":
			raw = field
		case len(commits) > 0:
			last := &commits[len(commits)-1]
			last.Files, last.changes, raw = append(last.Files, strings.TrimPrefix(field, prefix)), append(last.changes, parseRaw(raw, field)), ""
		}
	}
	return commits
}

// parseRaw reads the modes and objects of a change in git's raw diff format.
func parseRaw(raw, path string) change {
	c := change{head: entry{path: path}, stored: entry{path: path}}
	_, _ = fmt.Sscanf(strings.TrimSpace(raw), ":%s %s %s %s", &c.head.mode, &c.stored.mode, &c.head.object, &c.stored.object) // git wrote it
	c.gone = c.stored.mode == modeAbsent
	return c
}

func parseCommit(text string) Logged {
	var commit Logged
	header, message, _ := strings.Cut(text, "\n")
	commit.authorName, message, _ = strings.Cut(message, "\n")
	hash, header, _ := strings.Cut(header, " ")
	commit.Time, header = cutTime(header)
	commit.authored, commit.Author = cutTime(header)
	commit.Hash, commit.Message = hash, strings.TrimSpace(message)
	commit.Subject, _, _ = strings.Cut(message, "\n")
	commit.Session = sessionOf(message)
	return commit
}

func cutTime(fields string) (t time.Time, rest string) {
	seconds, rest, _ := strings.Cut(fields, " ")
	unix, _ := strconv.ParseInt(seconds, 10, 64) // git wrote it
	return time.Unix(unix, 0), rest
}

// sessionOf returns the record's id in a closing commit's message, or "".
func sessionOf(message string) (id string) {
	if at := strings.LastIndex(message, "\n"+Trailer); at >= 0 {
		id, _, _ = strings.Cut(message[at+1+len(Trailer):], "\n")
	}
	return id
}

// Stashes lists the commits in the stash, newest first.
func (r *Repo) Stashes(ctx context.Context) []string {
	if r.direct != nil {
		if _, err := r.direct.Reference("refs/stash", false); errors.Is(err, plumbing.ErrReferenceNotFound) {
			return nil
		}
	}
	out, _ := r.run(ctx, command{args: []string{"rev-list", "--walk-reflogs", "refs/stash", "--"}}) // it fails where there is none
	return strings.Fields(out)
}
