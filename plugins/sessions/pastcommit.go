package sessions

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/carryover/carryover/plugins/internal/history"
	"github.com/carryover/carryover/plugins/internal/memory"
	"github.com/carryover/carryover/plugins/sessions/gitrepo"
)

// behindCommit returns the sessions whose work a commit holds, each with the turn that committed it, if one did.
func (p *past) behindCommit(ctx context.Context, name string) (behind map[*history.Session]int, message string, err error) {
	behind = map[*history.Session]int{}
	var commit gitrepo.Logged
	var sources []gitrepo.Logged
	if err = p.noRepo; p.repo != nil {
		commit, sources, err = p.repo.Origins(ctx, name)
	}
	if err != nil {
		// A commit that git has lost may still stand in a conversation.
		p.eachCommit(func(s *history.Session, made history.Action) {
			if hash, _ := made.Commit(); sameHash(hash, strings.ToLower(name)) {
				behind[s] = made.Turn
			}
		})
		if len(behind) == 0 {
			return nil, "", fmt.Errorf("commit: %w", err)
		}
		return behind, "", nil
	}

	commits, quoted := append(sources, commit), commit.Quoted()
	var closed []string
	for _, one := range commits {
		closed = append(closed, one.Sessions()...)
	}
	maybeClosed := p.repo.NotedAs(quoted)
	for _, s := range p.sessions {
		if slices.ContainsFunc(s.Records, func(e memory.Entry) bool {
			return slices.Contains(closed, e.ID) || slices.ContainsFunc(commit.Added(), func(file string) bool { return path.Base(file) == path.Base(e.Path) }) ||
				slices.Contains(maybeClosed, e.ID) && p.mayHaveGoneInto(s, e.Time, commit)
		}) {
			behind[s] = 0
		}
	}
	p.eachCommit(func(s *history.Session, made history.Action) {
		_, subject := made.Commit()
		if slices.ContainsFunc(commits, func(one gitrepo.Logged) bool { return isCommit(made, one) }) ||
			slices.Contains(quoted, subject) && p.mayHaveGoneInto(s, made.From, commit) {
			behind[s] = made.Turn
		}
	})
	if len(behind) == 0 {
		for _, one := range commits {
			p.addEditors(ctx, one, filesOf(one), behind)
		}
		return behind, "No session is seen to make this commit. These edited its files between the commit before and this one.", nil
	} else if len(sources) > 0 {
		return behind, "", nil
	}
	// One session often commits what another has left.
	left := filesOf(commit)
	for s := range behind {
		for _, edit := range cmp.Or(s.Kept, &history.Facts{}).Files {
			delete(left, edit.Text)
		}
	}
	if editors := p.addEditors(ctx, commit, left, behind); len(editors) > 0 {
		message = "Not seen to make this commit, but to edit its files between the commit before and this one: " + strings.Join(editors[:min(len(editors), 20)], ", ") + "."
	}
	return behind, message, nil
}

func (p *past) eachCommit(visit func(*history.Session, history.Action)) {
	for _, s := range p.sessions {
		if s.Kept != nil {
			for _, made := range s.Kept.Commits {
				visit(s, made)
			}
		}
	}
}

func sameHash(a, b string) bool {
	const shortest = 4
	n := min(len(a), len(b))
	return n >= shortest && a[:n] == b[:n]
}

// isCommit also knows a commit by its subject and its author's time, which last through a rebase.
func isCommit(made history.Action, commit gitrepo.Logged) bool {
	hash, subject := made.Commit()
	return sameHash(hash, commit.Hash) ||
		subject == commit.Subject && commit.Authored().After(made.From.Add(-time.Second)) && commit.Authored().Before(made.To.Add(time.Minute))
}

// mayHaveGoneInto backs up a subject that a squash quotes, as many commits are called "Fix the tests".
func (p *past) mayHaveGoneInto(s *history.Session, committed time.Time, squash gitrepo.Logged) bool {
	files := s.Files(p.memory)
	return committed.Unix() <= squash.Time.Unix() &&
		(len(files) == 0 || slices.ContainsFunc(files, func(file history.Action) bool { return slices.Contains(squash.Files, file.Text) }))
}

func filesOf(commit gitrepo.Logged) map[string]bool {
	files := map[string]bool{}
	for _, file := range commit.Files {
		files[file] = true
	}
	return files
}

// addEditors adds the sessions whose edits of some files were waiting for a commit, and returns their ids.
func (p *past) addEditors(ctx context.Context, commit gitrepo.Logged, files map[string]bool, behind map[*history.Session]int) (ids []string) {
	const mostAsked = 50
	changed := map[string]time.Time{}
	for _, s := range p.sessions {
		if s.Kept == nil || s.Kept.Began().After(commit.Authored()) {
			continue
		}
		edits := s.Kept.Files
		if slices.ContainsFunc(edits, func(edit history.Action) bool { return edit.From.After(commit.Authored()) && files[edit.Text] }) {
			whole, _ := p.store.Load(s.ID) // the listing has read it
			edits = slices.DeleteFunc(whole.FilesBy(commit.Authored()), func(edit history.Action) bool { return s.Kept.Copied[edit.Turn] })
		}
		for _, edit := range edits {
			if !files[edit.Text] {
				continue
			}
			before, known := changed[edit.Text]
			if !known && len(changed) < mostAsked {
				before, known = p.repo.ChangedBefore(ctx, commit.Hash, edit.Text), true
				changed[edit.Text] = before
			}
			if known && edit.From.After(before) {
				behind[s], ids = edit.Turn, append(ids, s.ID)
				break
			}
		}
	}
	return ids
}
