// Package brief tells a new session where the work stands. It draws on the
// project's records, the summary log, exported summaries, the clients'
// transcripts and git, and writes nothing in the workspace.
package brief

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/carryover/carryover/plugins/internal/handoff"
	"github.com/carryover/carryover/plugins/internal/memory"
	"github.com/carryover/carryover/plugins/internal/record"
	"github.com/carryover/carryover/plugins/internal/transcript"
	"github.com/carryover/carryover/plugins/sessions/gitrepo"
	"github.com/carryover/carryover/sdk/safefile"
)

// The whole brief of a project without a past, and the start of one whose past cannot be read.
const (
	noHistory  = "No earlier work is recorded for this workspace.\n"
	unreadable = "This workspace's earlier work could not be read:\n"
)

const mostProblems = 5

// Request says whose past to tell, and in how much room.
type Request struct {
	Store memory.Store
	// Repo is opened at the top of the working tree, and is nil without git.
	Repo *gitrepo.Repo
	// Author gives the reader's name, as records have it.
	Author func() string
	// Open opens a folder by its absolute path.
	Open func(dir string) (*safefile.Root, error)
	// IsOwn tells the files that Carryover writes, which are not news.
	IsOwn func(path string) bool
	// SummaryDirs hold exported summaries, and are absolute or relative to the workspace.
	SummaryDirs []string

	// Transcripts allows reading the clients' logs, except for those of some folders.
	Transcripts bool
	Except      transcript.Exceptions
	// InContext is the id of a session that the reader already has before it.
	InContext string
	// Tail is how many bytes to read from the end of a long transcript.
	Tail int64
	// Hurried says that a hook asks, with a shorter Tail than resume_session has.
	Hurried bool
	// GitWait is how long git may take before the brief goes without it.
	GitWait time.Duration

	Budget handoff.Budget
	// Now gives the time, and the zone in which times are shown.
	Now time.Time
}

// Brief is the state of the work.
type Brief struct {
	// Text is Markdown within the budget, without secrets.
	Text string
	// Sources names what it draws on, and Problems what could not be read.
	Sources, Problems []string
}

// past is everything that the brief may draw on.
type past struct {
	state
	// accounts are the latest closes of the leading thread, and what else was written of sessions, from new to old.
	accounts []account
	// conversations are the clients' logs, from new to old.
	conversations []conversation
	// unopened says that there are older logs, with no record, that were not looked at.
	unopened bool
	git      gitState
	problems []string
}

// Write makes the brief. A source that cannot be read costs only itself.
func Write(ctx context.Context, request Request) Brief {
	h := request.gather(ctx)
	brief := Brief{Text: noHistory, Problems: h.shownProblems()}
	if len(h.memory.Entries)+len(h.accounts)+len(h.conversations) > 0 {
		brief.Text, brief.Sources = h.write(request.Budget)
	} else if len(h.problems) > 0 {
		brief.Text = unreadable + "- " + strings.Join(brief.Problems, "\n- ") + "\n"
	}
	return brief
}

func (r Request) gather(ctx context.Context) *past {
	h := &past{}
	gitCtx, cancel := context.WithTimeout(ctx, r.GitWait)
	defer cancel()
	var work sync.WaitGroup
	defer work.Wait()
	if r.Repo != nil {
		h.git.readHead(gitCtx, r.Repo)
		work.Go(func() { h.git.readStatus(gitCtx, r) })
	}
	author := sync.OnceValue(r.Author)
	work.Go(func() { author() })
	m := r.Store.Read(ctx)
	h.state, h.problems = newState(m, author(), h.git.head.Branch, r.Now), m.Problems
	if last := h.lastClose(); r.Repo != nil && last != nil {
		work.Go(func() { h.git.readCommits(gitCtx, r.Repo, *last) })
	}
	take := func(found []account, problems []string) {
		h.accounts, h.problems = append(h.accounts, found...), append(h.problems, problems...)
	}
	take(h.readCloses())
	take(r.readExport())
	if len(m.Entries) < recentCloses {
		take(r.readLog())
	}
	h.accounts = slices.DeleteFunc(h.accounts, account.empty)
	slices.SortStableFunc(h.accounts, func(a, b account) int { return b.at.Compare(a.at) })
	// Steps without ids hold only until something later is written.
	for i := range h.accounts {
		if a := &h.accounts[i]; i > 0 {
			a.steps, a.blockers, a.resume = nil, nil, ""
		}
	}
	if r.Transcripts {
		recent, closed := r.Now.Add(-recentTranscripts), time.Time{}
		if last := h.lastClose(); last != nil {
			closed = last.Time
		}
		// After a long break, the latest work is older than that.
		if h.readTranscripts(ctx, r, recent); len(h.conversations) == 0 && closed.Before(recent) {
			h.readTranscripts(ctx, r, closed)
		}
	}
	return h
}

// report notes something that could not be read, once.
func (h *past) report(err error) {
	if len(h.problems) < mostProblems && !slices.Contains(h.problems, err.Error()) {
		h.problems = append(h.problems, err.Error())
	}
}

// shownProblems returns the first few problems, without secrets.
func (h *past) shownProblems() []string {
	return handoff.CleanAll(h.problems[:min(len(h.problems), mostProblems)], longestItem)
}

// lastClose is the newest record of a session on this branch, or else on any.
func (s *state) lastClose() *record.Record {
	for _, anywhere := range []bool{false, true} {
		for _, e := range s.memory.Entries {
			if e.Kind != record.KindItems && (anywhere || e.Branch == s.branch) {
				return e.Record
			}
		}
	}
	return nil
}
