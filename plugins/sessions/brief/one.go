package brief

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/carryover/carryover/plugins/internal/handoff"
	"github.com/carryover/carryover/plugins/internal/history"
	"github.com/carryover/carryover/plugins/internal/ledger"
	"github.com/carryover/carryover/plugins/internal/memory"
	"github.com/carryover/carryover/plugins/internal/record"
)

// WriteOn makes the brief on the session with an id, whatever has happened since. Of other sessions it has only the rules.
func WriteOn(ctx context.Context, r Request, id string) (Brief, error) {
	m, store := r.Store.Read(ctx), history.Of(r.Store.Project)
	sessions, problems := store.Sessions(ctx, m)
	h := &past{problems: slices.Concat(m.Problems, problems)}
	var logs []located
	if r.Transcripts {
		logs = r.findTranscripts(ctx, time.Time{}, h.report)
	}
	s, err := history.Find(sessions, id)
	// Where conversations are not kept, an unclosed session has only its log.
	i := slices.IndexFunc(logs, func(t located) bool {
		return s != nil && history.ID(t.Client, t.ID) == s.ID || errors.Is(err, history.ErrUnknown) && (t.ID == id || history.ID(t.Client, t.ID) == id)
	})
	if err != nil && i < 0 {
		return Brief{}, fmt.Errorf("session: %w", err)
	} else if err != nil {
		s = &history.Session{ID: history.ID(logs[i].Client, logs[i].ID)}
	}
	if r.Repo != nil {
		gitCtx, cancel := context.WithTimeout(ctx, r.GitWait)
		defer cancel()
		h.git.readHead(gitCtx, r.Repo)
		h.git.readStatus(gitCtx, r)
	}
	h.state = newState(m, r.Author(), h.git.head.Branch, r.Now)
	if h.only, h.lead = s, nil; s.Last() != nil {
		h.lead = s.Last().Record
	}
	h.accounts, problems = h.readCloses()
	h.problems = append(h.problems, problems...)

	c, isClosed := conversation{}, s.State(r.Now) == history.IsClosed
	// A log has the agent's task list and all output, but its reading ends at a close.
	if i >= 0 && (!isClosed || s.Kept == nil) {
		c.Session, err = handoff.Read(ctx, logs[i].Transcript, handoff.Options{Workspace: logs[i].top, Head: headBytes, Tail: r.Tail, Undone: r.Store.Undone()})
		c = h.locate(c.Session, logs[i])
	} else if s.Kept != nil {
		var whole history.Conversation
		whole, err = store.Load(s.ID)
		c = conversation{Session: handoff.Replay(whole.Events(), r.Store.Project.Top), client: whole.Client, source: "kept conversation " + s.ID}
		c.Closed = slices.ContainsFunc(s.Records, func(e memory.Entry) bool { return e.Kind == record.KindSession })
	}
	if err != nil {
		return Brief{}, err
	}
	if c.Session != nil {
		c.at, c.Open = cmp.Or(c.Last, c.at), !isClosed
		h.conversations = []conversation{c}
	}
	brief := Brief{Problems: h.shownProblems()}
	brief.Text, brief.Sources = h.write(r.Budget)
	return brief, nil
}

// tells reports whether a record is within the brief's subject.
func (s *state) tells(r *record.Record) bool {
	return s.only == nil || slices.ContainsFunc(s.only.Records, func(e memory.Entry) bool { return e.ID == r.ID })
}

// tellOne says which session the brief is on, and tells its conversation.
func (h *past) tellOne(budget handoff.Budget) (t sessionsPart) {
	about := "This brief is on session " + h.only.ID + " alone. Later work is not in it."
	if h.only.Kept != nil {
		about += " read_history has all of its turns."
	}
	t.first, t.lead = true, []handoff.Section{{Lines: []handoff.Line{{Text: about, Rank: 1}}}}
	for _, c := range h.conversations {
		t.lead, t.sources = append(t.lead, c.sections(false, true, budget, h.now)...), append(t.sources, c.source)
	}
	var ended []string
	for _, item := range h.memory.Ledger().Items {
		if now := item.Standing(); item.Kind.IsThreaded() && h.tells(item.Record) && now.Status != ledger.Open {
			ended = append(ended, "["+string(now.Status)+"] "+strings.TrimSpace(item.Text))
		}
	}
	t.others = []handoff.Section{{Heading: "## Its steps and blockers that have ended since", Lines: bullets(ended, longestItem, 12, 3)}}
	return t
}

// current returns the open items of a kind that are within the brief's subject. Rules always are.
func (s *state) current(kind ledger.Kind) []*ledger.Item {
	l := s.memory.Ledger()
	if s.only == nil || kind == ledger.Rule {
		return l.Current(kind)
	}
	said := map[*ledger.Item]bool{}
	for _, item := range l.Items {
		said[item.Standing()] = said[item.Standing()] || s.tells(item.Record)
	}
	return slices.DeleteFunc(slices.Clone(l.Current(kind)), func(item *ledger.Item) bool { return !said[item] })
}
