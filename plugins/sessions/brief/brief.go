// Package brief tells a new session where the work stands. It draws on the
// records, the summary log, exported summaries, the clients' transcripts and
// git, and writes nothing.
package brief

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/carryover/carryover/plugins/internal/digest"
	"github.com/carryover/carryover/plugins/internal/secrets"
	"github.com/carryover/carryover/plugins/internal/tokens"
	"github.com/carryover/carryover/plugins/sessions/gitrepo"
	"github.com/carryover/carryover/sdk/safefile"
)

// NoHistory is the whole brief of a workspace without a past.
const NoHistory = "No earlier work is recorded for this workspace."

// Request says whose past to tell, and in how much room.
type Request struct {
	Workspace *safefile.Root
	// Repo is nil without git.
	Repo *gitrepo.Repo
	// Open opens a folder by its absolute path.
	Open func(dir string) (*safefile.Root, error)
	// IsOwn tells the files that Carryover writes, which are not news.
	IsOwn func(path string) bool
	// SummaryDirs hold exported summaries, and are absolute or relative to the workspace.
	SummaryDirs []string

	// Transcripts allows reading the clients' logs.
	Transcripts bool
	// InContext is the id of a session that the reader already has before it.
	InContext string
	// Tail is how many bytes to read from the end of a long transcript.
	Tail int64
	// GitWait is how long git may take before the brief goes without it.
	GitWait time.Duration

	Budget digest.Budget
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

// session is what one source says, whatever its kind.
type session struct {
	at time.Time
	// when stands for a time that could not be read.
	when   string
	client string
	// kind says how the session ended, such as "never closed".
	kind string
	// otherBranch is the session's branch, if it is not the present one.
	otherBranch string
	source      string

	// goal and latest are what the person wanted, and summary how a close began.
	goal, latest, summary, interruption string
	steps, blockers, instructions       []string
	decisions, deadEnds, done, files    []string
}

func (s session) empty() bool {
	return s.goal+s.summary == "" && len(s.steps)+len(s.blockers)+len(s.instructions)+len(s.decisions)+len(s.deadEnds)+len(s.done)+len(s.files) == 0
}

// Write makes the brief. A source that cannot be read costs only itself.
func Write(ctx context.Context, request Request) Brief {
	tokens.Preload()
	secrets.Preload()
	request.Workspace = request.home()
	past := request.gather(ctx)
	if len(past.sessions) == 0 && request.Repo != nil && request.Repo.Top() != request.Workspace.Dir() {
		if top, err := request.Open(request.Repo.Top()); err == nil {
			request.Workspace = top
			past = request.gather(ctx)
		}
	}
	brief := Brief{Text: NoHistory, Problems: cleanAll(past.problems[:min(len(past.problems), mostProblems)])}
	if len(past.sessions) > 0 {
		past.reconcile()
		brief.Text, brief.Sources = past.write(request.Budget, request.Now)
	}
	return brief
}

const mostProblems = 5

// home is the workspace or, if it has no history, the nearest folder above it
// in the repository that has.
func (r Request) home() *safefile.Root {
	if r.Repo == nil {
		return r.Workspace
	}
	for dir := r.Workspace.Dir(); strings.HasPrefix(dir, r.Repo.Top()); dir = filepath.Dir(dir) {
		if root, err := r.Open(dir); err == nil && hasHistory(root) {
			return root
		}
		if dir == filepath.Dir(dir) {
			break
		}
	}
	return r.Workspace
}

// history is everything that the brief may draw on.
type history struct {
	// sessions run from new to old.
	sessions []session
	git      gitState
	problems []string
}

func (r Request) gather(ctx context.Context) *history {
	h := &history{}
	gitCtx, cancel := context.WithTimeout(ctx, r.GitWait)
	defer cancel()
	var work sync.WaitGroup
	if r.Repo != nil {
		h.git.readHead(gitCtx, r.Repo)
		work.Go(func() { h.git.readStatus(gitCtx, r.Repo, r.IsOwn) })
	}
	records := r.readRecords(h.git.head.Branch)
	h.sessions, h.problems = records.sessions, records.problems
	if r.Repo != nil && records.last != nil {
		work.Go(func() { h.git.readCommits(gitCtx, r.Repo, *records.last) })
	}
	take := func(found []session, problems []string) {
		h.sessions, h.problems = append(h.sessions, found...), append(h.problems, problems...)
	}
	if r.Transcripts {
		take(r.readTranscripts(ctx, records))
	}
	take(r.readExport())
	if len(records.sessions) < recentSessions {
		take(readLog(r.Workspace))
	}
	work.Wait()
	h.sessions = slices.DeleteFunc(h.sessions, session.empty)
	slices.SortStableFunc(h.sessions, func(a, b session) int { return b.at.Compare(a.at) })
	return h
}

// reconcile removes what later work has finished, overturned or said again,
// and then puts this branch's sessions first.
func (h *history) reconcile() {
	var progress digest.Progress
	commits := h.git.commits
	for i := range h.sessions {
		s := &h.sessions[i]
		for ; len(commits) > 0 && commits[0].Time.Unix() >= s.at.Unix(); commits = commits[1:] {
			progress.Add(commits[0].Subject)
		}
		s.steps = slices.DeleteFunc(first(s.steps), progress.Finishes)
		s.blockers = slices.DeleteFunc(first(s.blockers), progress.Finishes)
		progress.Add(s.done[max(0, len(s.done)-mostItems):]...)
	}
	h.dropOverturned()
	slices.SortStableFunc(h.sessions, func(a, b session) int {
		return cmp.Compare(min(len(a.otherBranch), 1), min(len(b.otherBranch), 1))
	})
	var steps, blockers, instructions, deadEnds digest.Distinct
	for i := range h.sessions {
		s := &h.sessions[i]
		s.steps, s.blockers = keep(s.steps, steps.Add), keep(s.blockers, blockers.Add)
		s.instructions, s.deadEnds = keep(first(s.instructions), instructions.Add), keep(first(s.deadEnds), deadEnds.Add)
	}
}

func (h *history) dropOverturned() {
	var all []string
	for i := len(h.sessions) - 1; i >= 0; i-- {
		s := &h.sessions[i]
		s.decisions = s.decisions[max(0, len(s.decisions)-mostDecisions):]
		all = append(all, s.decisions...)
	}
	stands := digest.Standing(all)
	for i := len(h.sessions) - 1; i >= 0; i-- {
		h.sessions[i].decisions = keep(h.sessions[i].decisions, func(string) (kept bool) {
			kept, stands = stands[0], stands[1:]
			return kept
		})
	}
}

// The most that is taken from one list of one session, which bounds the time.
const (
	mostItems     = 100
	mostDecisions = 20
)

func first(items []string) []string { return items[:min(len(items), mostItems)] }

// keep asks about each item once, in order.
func keep(items []string, wanted func(string) bool) (kept []string) {
	for _, item := range items {
		if wanted(item) {
			kept = append(kept, item)
		}
	}
	return kept
}
