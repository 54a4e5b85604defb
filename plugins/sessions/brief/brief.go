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

// The whole brief of a workspace without a past, and of one whose past cannot be read.
const (
	noHistory  = "No earlier work is recorded for this workspace.\n"
	unreadable = "This workspace's earlier work could not be read; the warnings of resume_session say why.\n"
)

// Request says whose past to tell, and in how much room.
type Request struct {
	Workspace *safefile.Root
	// Repo is nil without git.
	Repo *gitrepo.Repo
	// Open opens a folder by its absolute path.
	Open func(dir string) (*safefile.Root, error)
	// IsOwn returns a test for the files that Carryover writes in a workspace, which are not news.
	IsOwn func(workspace *safefile.Root) func(path string) bool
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
	// topic stands for the goal of a conversation that left nothing to do.
	topic                            string
	steps, blockers, instructions    []string
	decisions, deadEnds, done, files []string
}

func (s session) empty() bool {
	return s.goal+s.summary+s.topic == "" && len(s.steps)+len(s.blockers)+len(s.instructions)+len(s.decisions)+len(s.deadEnds)+len(s.done)+len(s.files) == 0
}

// Write makes the brief. A source that cannot be read costs only itself.
func Write(ctx context.Context, request Request) Brief {
	tokens.Preload()
	secrets.Preload()
	home := request.home()
	past := request.from(ctx, home).gather(ctx)
	if len(past.sessions) == 0 && request.Repo != nil && request.Repo.Top() != home.Dir() {
		if top, err := request.Open(request.Repo.Top()); err == nil {
			home, past = top, request.from(ctx, top).gather(ctx)
		}
	}
	if home.Dir() != request.Workspace.Dir() {
		past.above = home.Dir()
	}
	brief := Brief{Text: noHistory, Problems: cleanAll(past.problems[:min(len(past.problems), mostProblems)])}
	if len(past.sessions) > 0 {
		past.reconcile()
		brief.Text, brief.Sources = past.write(request.Budget, request.Now)
	} else if len(past.problems) > 0 {
		brief.Text = unreadable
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

// from returns the request for a folder above the workspace, of which git sees more.
func (r Request) from(ctx context.Context, home *safefile.Root) Request {
	if home.Dir() != r.Workspace.Dir() {
		r.Repo, _ = gitrepo.Open(ctx, home.Dir()) // the brief can do without
	}
	r.Workspace = home
	return r
}

// history is everything that the brief may draw on.
type history struct {
	// sessions run from new to old.
	sessions []session
	// untold is what the records that are not among the sessions finished, from new to old.
	untold []finishedWork
	// above is the folder that the paths are relative to, if it is not the workspace.
	above    string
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
		work.Go(func() { h.git.readStatus(gitCtx, r.Repo, r.IsOwn(r.Workspace)) })
	}
	records := r.readRecords(h.git.head.Branch)
	h.sessions, h.untold, h.problems = records.sessions, records.untold, records.problems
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
	h.dropFinished()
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

// finishedWork is an accomplishment or a commit's subject.
type finishedWork struct {
	at   time.Time
	text string
}

func (h *history) dropFinished() {
	later := h.untold
	reverted := map[string]bool{}
	for _, commit := range h.git.commits {
		if subject, reverts := strings.CutPrefix(commit.Subject, `Revert "`); reverts || reverted[commit.Subject] {
			reverted[strings.TrimSuffix(subject, `"`)] = true
			continue
		}
		// Git counts whole seconds, and a tie goes to the commit.
		later = append(later, finishedWork{commit.Time.Add(time.Second), commit.Subject})
	}
	slices.SortStableFunc(later, func(a, b finishedWork) int { return b.at.Compare(a.at) })
	var done Done
	for i := range h.sessions {
		s := &h.sessions[i]
		for ; len(later) > 0 && later[0].at.After(s.at); later = later[1:] {
			done.Add(later[0].text)
		}
		hadSteps := len(s.steps) > 0
		s.steps = slices.DeleteFunc(first(s.steps), func(step string) bool { return isFiller(step) || done.Finishes(step) })
		s.blockers = slices.DeleteFunc(first(s.blockers), func(blocker string) bool { return isFiller(blocker) || done.progress.Finishes(blocker) })
		if s.goal != "" && len(s.steps) == 0 && (hadSteps || done.Finishes(cmp.Or(s.latest, s.goal))) {
			s.goal, s.latest, s.interruption = "", "", ""
		}
		done.Add(s.done[max(0, len(s.done)-mostItems):]...)
	}
}

// isFiller tells the item that an agent gives in place of an empty list.
func isFiller(item string) bool {
	return slices.Contains([]string{"none", "n/a", "nothing", "no blockers"}, strings.ToLower(strings.Trim(item, " .")))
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
