package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/carryover/carryover/plugins/internal/memory"
	"github.com/carryover/carryover/plugins/internal/record"
)

// Session is a conversation with the records that were made in it, or either of them alone.
type Session struct {
	ID string
	// Kept is nil where no conversation is.
	Kept *Facts
	// Records are its closes and checkpoints, from old to new.
	Records []memory.Entry
	// Forgotten says that its conversation was.
	Forgotten bool
}

// State is where a session stands.
type State string

// The states. A session that went on after its close is not closed.
const (
	IsClosed   State = "closed"
	IsUnclosed State = "unclosed"
	IsLive     State = "live"
)

// liveFor is how long after its last event a session may still be at work.
const liveFor = 10 * time.Minute

// Sessions joins the kept conversations with the records, and returns them newest first.
func (s Store) Sessions(ctx context.Context, m *memory.Memory) (sessions []*Session, problems []string) {
	kept, problems := s.List(ctx)
	forgotten := s.forgottenSet()
	byID, closedIn := map[string]*Session{}, ClosedIn(kept)
	for _, facts := range kept {
		byID[facts.ID] = &Session{ID: facts.ID, Kept: facts}
		sessions = append(sessions, byID[facts.ID])
	}
	for _, e := range slices.Backward(m.Entries) {
		if e.Kind == record.KindItems {
			continue
		}
		id := IDOf(e.Record, func() map[string]string { return closedIn })
		if byID[id] == nil {
			byID[id] = &Session{ID: id, Forgotten: forgotten[id]}
			sessions = append(sessions, byID[id])
		}
		byID[id].Records = append(byID[id].Records, e)
	}
	slices.SortFunc(sessions, func(a, b *Session) int { return cmp.Or(b.Time().Compare(a.Time()), cmp.Compare(a.ID, b.ID)) })
	return sessions, problems
}

// ClosedIn has, by a record's id, the conversation that shows its close.
func ClosedIn(kept []*Facts) map[string]string {
	closedIn := map[string]string{}
	for _, facts := range kept {
		for _, closing := range facts.Closes {
			closedIn[closing.Text] = facts.ID
		}
	}
	return closedIn
}

// IDOf returns the id of a record's session: that of its conversation where one is known, and otherwise its own.
func IDOf(r *record.Record, closedIn func() map[string]string) string {
	if r.Transcript.ID != "" {
		return ID(r.Transcript.Client, r.Transcript.ID)
	}
	return cmp.Or(closedIn()[r.ID], r.ID)
}

// Last is its newest record, or nil.
func (s *Session) Last() *memory.Entry {
	if len(s.Records) == 0 {
		return nil
	}
	return &s.Records[len(s.Records)-1]
}

// Time is when the last thing happened in it.
func (s *Session) Time() (last time.Time) {
	if s.Kept != nil {
		last = s.Kept.Ended()
	}
	if e := s.Last(); e != nil && e.Time.After(last) {
		return e.Time
	}
	return last
}

// Active returns the stretches of time in which something happened in it, in no order.
func (s *Session) Active() (stretches []Stretch) {
	if s.Kept != nil {
		stretches = slices.Clone(s.Kept.Active)
	}
	for _, e := range s.Records {
		stretches = append(stretches, Stretch{e.Time, e.Time})
	}
	return stretches
}

// Client is the one that it ran in, where that is known.
func (s *Session) Client() string {
	if s.Kept != nil {
		return s.Kept.Client
	}
	return cmp.Or(s.Last().Transcript.Client, s.Last().Client)
}

// Branch is the last that it was seen on.
func (s *Session) Branch() string {
	switch e := s.Last(); {
	case e == nil:
		return s.Kept.Branch
	case s.Kept == nil || s.State(time.Time{}) == IsClosed:
		return e.Branch
	default:
		return cmp.Or(s.Kept.Branch, e.Branch)
	}
}

// Title is what its last record says that it did, or else its first prompt, which also stands in for a record that cannot be read.
func (s *Session) Title(m *memory.Memory) (title string, err error) {
	if e := s.Last(); e != nil {
		var r record.Record
		if r, err = m.Whole(*e); err == nil {
			// Half of a secret would not be found, so the cut comes second.
			lead := record.Record{Summary: record.Shown(r.Summary)}
			if len(r.Accomplishments) > 0 {
				lead.Accomplishments = []string{record.Shown(r.Accomplishments[0])}
			}
			return lead.Title(), nil
		}
	}
	return cmp.Or(s.Kept, &Facts{Title: "Session"}).Title, err
}

// Files lists those that its log shows it to have edited, and then those that only its records name.
func (s *Session) Files(m *memory.Memory) (files []Action) {
	listed := map[string]bool{}
	if s.Kept != nil {
		files = slices.Clone(s.Kept.Files)
	}
	for _, file := range files {
		listed[file.Text] = true
	}
	for _, e := range s.Records {
		r, _ := m.Whole(e) // Title reports the fault
		for _, file := range r.FilesChanged {
			if fromTop := path.Join(r.Folder, file); !listed[fromTop] && !strings.HasPrefix(file, "(and ") {
				files, listed[fromTop] = append(files, Action{Text: fromTop}), true
			}
		}
	}
	return files
}

// State says whether a close covers the session's last prompt, and if not, whether it may still be at work.
func (s *Session) State(now time.Time) State {
	for _, e := range s.Records {
		if e.Kind == record.KindSession && (s.Kept == nil || s.Kept.endsIn(e.Record)) {
			return IsClosed
		}
	}
	if s.Kept != nil && !s.Kept.Stopped && now.Sub(s.Kept.Ended()) < liveFor {
		return IsLive
	}
	return IsUnclosed
}

// endsIn reports whether no prompt came after a record's close.
func (f *Facts) endsIn(r *record.Record) bool {
	if i := slices.IndexFunc(f.Closes, func(closing Action) bool { return closing.Text == r.ID }); i >= 0 {
		return f.Closes[i].Turn == f.LastTurn
	}
	return len(f.Logs) > 0 && int64(f.Logs[len(f.Logs)-1].From) < r.Transcript.Position || !f.Ended().After(r.Time)
}

// Find returns the session whose id starts so, or else the id of one of its records, or its client's name for it.
func Find(sessions []*Session, prefix string) (*Session, error) {
	if prefix = strings.ToLower(strings.TrimSpace(prefix)); prefix == "" {
		return nil, errors.New("the id is empty; list_history shows the sessions and their ids")
	}
	starts := func(id string) bool { return strings.HasPrefix(strings.ToLower(id), prefix) }
	for _, named := range []func(*Session) bool{
		func(s *Session) bool { return starts(s.ID) },
		func(s *Session) bool { return s.Kept != nil && strings.EqualFold(s.Kept.Session, prefix) },
		func(s *Session) bool {
			return s.Kept != nil && starts(s.Kept.Session) ||
				slices.ContainsFunc(s.Records, func(e memory.Entry) bool { return starts(e.ID) || starts(e.Transcript.ID) })
		},
	} {
		var found []*Session
		var ids []string
		for _, s := range sessions {
			if named(s) {
				found, ids = append(found, s), append(ids, s.ID)
			}
		}
		const mostNamed = 5
		if len(found) == 1 {
			return found[0], nil
		} else if len(found) > 1 {
			return nil, fmt.Errorf("%.40q fits %d sessions, among them %s; give more of the id", prefix, len(ids), strings.Join(ids[:min(len(ids), mostNamed)], ", "))
		}
	}
	return nil, fmt.Errorf("%w %.40q; list_history shows the sessions and their ids", ErrUnknown, prefix)
}

// ErrUnknown means that an id is no session's.
var ErrUnknown = errors.New("this project has no session")
