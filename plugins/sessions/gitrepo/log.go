package gitrepo

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Trailer starts the line of a closing commit that holds its record's id.
const Trailer = "Carryover-Session: "

// Logged is a commit in the history.
type Logged struct {
	Hash, Subject string
	Time          time.Time
	// Session is the record's id if this is a closing commit.
	Session string
	// Files are what it changed, against its first parent.
	Files []string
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
}

var objectName = regexp.MustCompile(`^[0-9a-f]+$`)

// Log lists the commits that touch the workspace, newest first, along first
// parents: a merge stands for all that it brought in.
func (r *Repo) Log(ctx context.Context, within Range) ([]Logged, error) {
	head, err := r.Head(ctx)
	if err != nil || head.Commit == "" || head.Commit == within.After {
		return nil, err
	}
	log := func(bounds ...string) ([]Logged, error) {
		args := []string{
			"log", "--first-parent", "-m", "--root", "--name-only", "--no-renames", "--no-show-signature", "--no-color", "-z",
			"--encoding=UTF-8", "--format=%x00%H %ct%n%B",
		}
		if within.Limit > 0 {
			args = append(args, "--max-count="+strconv.Itoa(within.Limit))
		}
		out, err := r.run(ctx, command{args: slices.Concat(args, bounds, r.pathspec())})
		return parseLog(out, r.prefix), err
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

// parseLog reads NUL-ended fields, of which an empty one comes before each commit.
func parseLog(out, prefix string) []Logged {
	var commits []Logged
	starts := false
	for field := range strings.SplitSeq(out, "\x00") {
		switch {
		case field == "":
			starts = true
		case starts:
			commits, starts = append(commits, parseCommit(field)), false
		case len(commits) > 0:
			last := &commits[len(commits)-1]
			if last.Files == nil {
				field = strings.TrimPrefix(field, "\n")
			}
			last.Files = append(last.Files, strings.TrimPrefix(field, prefix))
		}
	}
	return commits
}

func parseCommit(text string) Logged {
	var commit Logged
	header, message, _ := strings.Cut(text, "\n")
	hash, seconds, _ := strings.Cut(header, " ")
	unix, _ := strconv.ParseInt(seconds, 10, 64)
	commit.Hash, commit.Time = hash, time.Unix(unix, 0)
	commit.Subject, _, _ = strings.Cut(message, "\n")
	commit.Session = sessionOf(message)
	return commit
}

// sessionOf returns the record's id in a closing commit's message, or "".
func sessionOf(message string) (id string) {
	if at := strings.LastIndex(message, "\n"+Trailer); at >= 0 {
		id, _, _ = strings.Cut(message[at+1+len(Trailer):], "\n")
	}
	return id
}
