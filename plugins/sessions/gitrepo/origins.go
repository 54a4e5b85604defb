package gitrepo

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Origins returns the commit that a name stands for, and the commits whose work it holds: those that a
// merge brought in, or that were squashed, rebased or picked into it, as far as the repository still has them.
func (r *Repo) Origins(ctx context.Context, name string) (commit Logged, sources []Logged, err error) {
	hash, err := r.run(ctx, command{args: []string{"rev-parse", "--verify", "--quiet", "--end-of-options", name + "^{commit}"}})
	if hash = strings.TrimSpace(hash); err != nil || !objectName.MatchString(hash) {
		return commit, nil, fmt.Errorf("%.60q is not one commit of this repository", name)
	}
	own, err := r.list(ctx, "--first-parent", "-m", "--max-count=1", hash)
	if err != nil || len(own) == 0 {
		return commit, nil, err
	}
	const mostCommits = "--max-count=2000"
	commit = own[0]
	if merged, err := r.list(ctx, "--no-merges", mostCommits, hash+"^2", "--not", hash+"^"); err == nil {
		return commit, merged, nil
	}
	// The reflog still has a deleted branch. The last commit of such a branch wrote some file just as
	// this commit has it, and wrote no file that this commit lacks.
	others, err := r.list(ctx, "--no-merges", mostCommits, "--until="+commit.Time.Format(time.RFC3339), "--reflog", "--all", "--not", hash)
	var tips []string
	for _, other := range others {
		if slices.ContainsFunc(other.changes, commit.writesSame) && !slices.ContainsFunc(other.changes, commit.lacks) &&
			!r.isAncestor(ctx, hash, other.Hash) && len(other.Sessions()) < 2 {
			tips = append(tips, other.Hash)
		}
	}
	if len(tips) == 0 {
		return commit, nil, err
	}
	sources, err = r.list(ctx, slices.Concat([]string{"--no-merges", mostCommits}, tips, []string{"--not", hash})...)
	// A rebase or a pick keeps the author's time of the first commit that went into it.
	kept := slices.ContainsFunc(sources, func(source Logged) bool {
		return source.authored.Equal(commit.authored) && source.Subject == commit.Subject
	})
	return commit, slices.DeleteFunc(sources, func(source Logged) bool {
		return kept && source.authored.Before(commit.authored) ||
			!slices.ContainsFunc(source.Files, func(file string) bool { return slices.Contains(commit.Files, file) })
	}), err
}

// list logs commits with their files' paths from the top.
func (r *Repo) list(ctx context.Context, bounds ...string) ([]Logged, error) {
	return r.readLog(ctx, "", slices.Concat([]string{withChanges}, bounds, []string{"--"})...)
}

func (l Logged) writesSame(other change) bool {
	return !other.gone && slices.ContainsFunc(l.changes, func(own change) bool { return own.stored == other.stored })
}

func (l Logged) lacks(other change) bool {
	return !other.gone && !slices.Contains(l.Files, other.stored.path)
}

func (r *Repo) isAncestor(ctx context.Context, older, newer string) bool {
	_, err := r.run(ctx, command{args: []string{"merge-base", "--is-ancestor", older, newer}})
	return err == nil
}

// Authored is when the commit was first made, which a rebase does not change.
func (l Logged) Authored() time.Time { return l.authored }

// Sessions returns the ids of the records that the commit closes. A squash has the trailers of all that it holds.
func (l Logged) Sessions() (ids []string) {
	for line := range strings.Lines(l.Message) {
		if id, found := strings.CutPrefix(strings.TrimSpace(line), Trailer); found {
			ids = append(ids, id)
		}
	}
	if len(ids) == 0 && l.Session != "" {
		return []string{l.Session}
	}
	return ids
}

var requestNumber = regexp.MustCompile(` \([#!]\d+\)$`)

// Quoted returns the lines of the message that may be the subjects of commits that were squashed into it.
func (l Logged) Quoted() (subjects []string) {
	if bare := requestNumber.ReplaceAllString(l.Subject, ""); bare != l.Subject {
		subjects = append(subjects, bare)
	}
	for line := range strings.Lines(strings.TrimPrefix(l.Message, l.Subject)) {
		if strings.HasPrefix(line, "* ") || strings.HasPrefix(line, "    ") {
			subjects = append(subjects, strings.TrimSpace(line[2:]))
		}
	}
	return subjects
}

// NotedAs returns the records' ids of the closing commits without a trailer that had one of the subjects.
func (r *Repo) NotedAs(subjects []string) (ids []string) {
	if r.Unmarked == nil || len(subjects) == 0 {
		return nil
	}
	wanted := map[string]bool{}
	for _, subject := range subjects {
		wanted[subjectSum(subject)] = true
	}
	notes, _ := r.Unmarked.ReadDir(".") // most people have none
	for _, note := range notes {
		if _, sum, _ := strings.Cut(note.Name(), "-"); wanted[sum] {
			id, _ := os.ReadFile(r.Unmarked.Path(note.Name())) // an empty id is no record's
			ids = append(ids, string(id))
		}
	}
	return ids
}

// ChangedBefore returns when a file, given from the top, was last committed before a commit. It is zero for a new file.
func (r *Repo) ChangedBefore(ctx context.Context, commit, file string) time.Time {
	if last, _ := r.readLog(ctx, "", "--max-count=1", commit+"^", "--", ":(literal)"+file); len(last) > 0 { // a first commit has none before it
		return last[0].Time
	}
	return time.Time{}
}

// Added returns the files that are new in the commit.
func (l Logged) Added() (files []string) {
	for _, c := range l.changes {
		if c.head.mode == modeAbsent {
			files = append(files, c.stored.path)
		}
	}
	return files
}
