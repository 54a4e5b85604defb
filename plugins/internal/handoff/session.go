// Package handoff reduces a session to what the next one needs, within a budget:
// what was observed, what was declared, and quotations. It never guesses what
// someone's words mean; that is left to the reader, who is better at it.
package handoff

import (
	"context"
	"hash/crc32"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/carryover/carryover/configs/clients"
	"github.com/carryover/carryover/plugins/internal/passage"
	"github.com/carryover/carryover/plugins/internal/secrets"
	"github.com/carryover/carryover/plugins/internal/transcript"
)

// Limits on what is held while reading, which keep memory bounded.
const (
	// Of one message, so many bytes of the start and of the end are held.
	heldHead, heldTail = 12 << 10, 8 << 10
	mostTurns          = 2000
	mostAnswers        = 50
	mostReplies        = 3
	mostPending        = 10
)

// Session is the state in which a session left its work.
type Session struct {
	// Last is the time of its last event, where the format has times.
	Last time.Time
	// Branch is the last that it was seen on, if any.
	Branch string
	// Closed reports that a close covers its start, and Open that something happened which no close covers.
	Closed, Open bool

	// Hurried says that a hook read it, which reads less than resume_session.
	Hurried bool

	// turns are the person's requests, from old to new.
	turns []turn
	// inherited are those of earlier sessions, as its brief quoted them. Their number is 0.
	inherited []turn
	ending

	work
	compaction declared
	// partial says that the middle of the log was not read, and partialEdits that subagents' logs were not.
	partial, partialEdits bool
	// damaged counts the records that could not be read.
	damaged int
	// closedAt is the number of turns that a close covers.
	closedAt int
	// resuming says that it called resume_session, and hasResults that its client logs results.
	resuming, hasResults bool
	// editsUnconfirmed says that its client does not log whether an edit succeeded.
	editsUnconfirmed bool
	// workspace is what paths are relative to.
	workspace string
}

// ending is how the last turn has gone so far.
type ending struct {
	// before is the agent's last message before the last request, and replies are its last since.
	before  string
	replies []string
	stop    stop
}

// work is what a close takes over from its session.
type work struct {
	tasks     []transcript.Task
	tasksTurn int
	// tasksFollowPlan says that the agent made its own list after the plan was approved.
	tasksFollowPlan bool
	plan            declared
	planPath        string
	answers         []answer
	files           files
	commands        commands
	calls           int
	// unread says that some of this work is in a part of the log that was not read.
	unread bool
}

type turn struct {
	number  int
	request string
	// rules are its sentences that may set or lift a rule.
	rules []string
	// follows is a checksum of the agent's last message before it.
	follows uint32
	// afterGap says that turns before it were not read, so that its number is too low.
	afterGap bool
	// unlabelled says that it is a text whose speaker is unknown.
	unlabelled bool
}

// declared is a text and the turn that it came in.
type declared struct {
	text string
	turn int
}

type answer struct {
	question, text string
	turn           int
}

// stop is how the log ends.
type stop struct {
	state state
	// cause is the client's error.
	cause string
	// pending are the latest calls that have no result.
	pending []transcript.Event
}

func (s stop) lastCall() transcript.Event {
	if len(s.pending) == 0 {
		return transcript.Event{}
	}
	return s.pending[len(s.pending)-1]
}

type state int

const (
	unanswered state = iota
	working
	replied
	interrupted
	failed
)

// Options say what to read of a session.
type Options struct {
	// Workspace is what paths are made relative to. It may be empty.
	Workspace string
	// Head and Tail bound the reading, as in transcript.Span.
	Head, Tail int64
	// ClosedAt is how far a record says that a close has come.
	ClosedAt transcript.Position
	// Undone has the ids of the records that were taken back. Their closes do not count.
	Undone []string
}

// Read returns what a session did since its last close, with all of its requests.
func Read(ctx context.Context, source transcript.Transcript, options Options) (*Session, error) {
	r := newReader(source, options.Workspace)
	closedAt := options.ClosedAt
	// A position past the end is that of a file that has been replaced.
	if closedAt > 0 {
		if end, err := source.End(); err != nil || closedAt > end {
			closedAt = 0
		}
	}
	err := source.Read(ctx, transcript.Span{Head: options.Head, Tail: options.Tail, Subagents: true}, func(event transcript.Event) {
		if closedAt > 0 && event.Position >= closedAt {
			r.close()
			closedAt = 0
		}
		r.add(event)
		r.followClose(event, options.Undone)
	})
	if closedAt > 0 {
		r.close()
	}
	return r.Session, err
}

// Replay returns all that a session did, from events that were kept of it. Their paths are relative.
func Replay(events iter.Seq[transcript.Event], workspace string) *Session {
	r := newReader(transcript.Transcript{}, workspace)
	for event := range events {
		r.add(event)
	}
	return r.Session
}

// reader builds a Session from its events.
type reader struct {
	*Session
	// lastRequest is where the last request stands, if nothing has happened since.
	lastRequest transcript.Event
	// logged is the branch that the client last noted.
	logged string
	// closing is the id of a call of end_session that is no dry run.
	closing *string
}

func newReader(source transcript.Transcript, workspace string) *reader {
	return &reader{Session: &Session{workspace: workspace, editsUnconfirmed: source.Client == clients.Cursor.Name, work: work{files: newFiles(workspace, source.Dir)}}}
}

// followClose sees a close in the log itself. A fork has a copy of its parent's, which no record names.
func (r *reader) followClose(event transcript.Event, undone []string) {
	switch {
	case event.IsClose():
		r.closing = &event.CallID
	case event.Kind == transcript.ToolResult && r.closing != nil && *r.closing == event.CallID:
		takenBack := slices.ContainsFunc(undone, func(id string) bool { return strings.Contains(event.Text, id+".md") })
		if r.closing = nil; !event.Failed && event.Progress == transcript.Ended && !takenBack {
			r.close()
		}
	}
}

func (r *reader) close() {
	r.Closed, r.Open, r.closedAt = true, false, r.turn()
	r.work, r.compaction = work{files: newFiles(r.workspace, r.files.dir)}, declared{}
}

// lastTurn is the last request, and is zero where there is none.
func (s *Session) lastTurn() turn {
	if len(s.turns) == 0 {
		return turn{}
	}
	return s.turns[len(s.turns)-1]
}

// turn is the number of the last request.
func (s *Session) turn() int { return s.lastTurn().number }

func (r *reader) add(event transcript.Event) {
	if r.inherit(event); event.Kind == transcript.Damaged {
		r.damaged++
		return
	}
	if event.Kind == transcript.Injected && event.CallID == "" || event.Kind == transcript.UsageReport {
		return
	}
	if event.Time.After(r.Last) {
		r.Last = event.Time
	}
	if event.Branch != r.logged {
		r.Branch, r.logged = event.Branch, event.Branch
	}
	switch event.Kind {
	case transcript.Person, transcript.Prose:
		r.request(event)
		return
	case transcript.Agent:
		r.replies = append(r.replies[max(0, len(r.replies)-mostReplies+1):], passage.Held(event.Text, heldHead, heldTail))
		if r.stop = (stop{state: replied}); event.Interim {
			r.stop.state = working
		}
	case transcript.ToolCall:
		r.calls++
		r.resuming = r.resuming || event.Calls("resume_session", "resume")
		event.Text = passage.Held(event.Text, heldHead, 0)
		r.stop = stop{state: working, pending: append(r.stop.pending[max(0, len(r.stop.pending)-mostPending+1):], event)}
		r.commands.call(event, r.turn())
	case transcript.ToolResult, transcript.Injected:
		r.hasResults = true
		r.stop.pending = slices.DeleteFunc(r.stop.pending, func(call transcript.Event) bool { return call.CallID == event.CallID })
		if branch := r.commands.result(event, r.files.holds); branch != "" {
			r.Branch = branch
		}
	case transcript.FileEdit:
		r.Open = true
		if r.files.edit(event) {
			r.commands.edit(event)
		}
	case transcript.FileRead:
		r.files.read(event)
	case transcript.TaskList:
		r.tasks, r.tasksTurn, r.tasksFollowPlan = event.Tasks, r.turn(), len(event.Tasks) > 0
	case transcript.Plan:
		r.plan, r.planPath = declared{passage.Held(event.Text, 16*heldHead, 0), r.turn()}, event.Path
		r.tasksFollowPlan = false
	case transcript.Answer:
		kept := answer{passage.Held(event.Question, heldHead, 0), passage.Held(event.Text, heldHead, heldTail), r.turn()}
		if secrets.IsAnswer(kept.question, kept.text) {
			kept.text = secrets.Mask
		}
		r.answers = append(r.answers[max(0, len(r.answers)-mostAnswers+1):], kept)
	case transcript.PullRequest:
		r.commands.pullRequest = strings.Clone(event.Text)
	case transcript.Compaction:
		r.compaction = declared{passage.Held(event.Text, heldHead, heldTail), r.turn()}
	case transcript.Interrupt:
		r.stop.state = interrupted
	case transcript.Error:
		r.stop.state, r.stop.cause = failed, passage.Held(event.Text, heldHead, 0)
	case transcript.Gap:
		r.gap(event)
	}
	r.lastRequest = transcript.Event{}
}

func (r *reader) request(event transcript.Event) {
	r.Open = true
	text, rules := passage.Held(event.Text, heldHead, heldTail), ruleSentences(event.Text)
	if r.lastRequest.Kind != 0 && r.lastRequest.Position == event.Position { // another part of one message
		last := &r.turns[len(r.turns)-1]
		last.request, last.rules = passage.Held(last.request+"\n"+text, heldHead, heldTail), append(last.rules[:min(len(last.rules), mostRules)], rules...)
		return
	}
	r.ending, r.lastRequest = ending{before: r.lastReply()}, transcript.Event{Kind: event.Kind, Position: event.Position}
	r.turns = append(r.turns, turn{number: r.turn() + 1, request: text, rules: rules, follows: checksum(r.before), afterGap: r.partial, unlabelled: event.Kind == transcript.Prose})
	if len(r.turns) > mostTurns {
		oldest := firstTurns + max(0, slices.IndexFunc(r.turns[firstTurns:mostTurns/2], func(t turn) bool { return len(t.rules) == 0 }))
		r.turns = slices.Delete(r.turns, oldest, oldest+1)
	}
}

// gap forgets what may have been overtaken in the part that is not read.
func (r *reader) gap(event transcript.Event) {
	if event.Subagent {
		r.partialEdits = true
		return
	}
	r.partial, r.unread, r.ending = true, true, ending{stop: stop{state: working}}
	r.commands, r.plan, r.compaction = commands{}, declared{}, declared{}
}

// openTasks puts the one in hand first.
func (s *Session) openTasks() (open []transcript.Task) {
	for _, status := range []transcript.Status{transcript.InProgress, transcript.Pending} {
		for _, task := range s.tasks {
			if task.Status == status {
				open = append(open, task)
			}
		}
	}
	return open
}

// JustBegun reports that the session has done nothing yet but ask where things stand.
func (s *Session) JustBegun() bool {
	const fewWords = 16
	if s.turn() > 1 || s.partial || s.hasWork() {
		return false
	}
	return s.turn() == 0 || s.resuming && s.stop.state != failed || s.stop.state == unanswered && len(s.turns[0].request) < fewWords
}

// Whole reports that the bounds of the reading left nothing out.
func (s *Session) Whole() bool { return !s.partial && !s.partialEdits }

// MayBeRunning reports whether the agent was at work just now.
func (s *Session) MayBeRunning(now time.Time) bool {
	return s.stop.state <= working && now.Sub(s.Last) < 2*time.Minute
}

// IsShort reports that the session is only a short exchange, which should not push real work aside.
func (s *Session) IsShort() bool {
	const fewTurns, fewCalls = 2, 5
	return !s.hasWork() && !s.unread && s.turn()-s.closedAt <= fewTurns && s.calls < fewCalls && (s.stop.state != failed || s.calls == 0)
}

func (s *Session) hasWork() bool {
	return s.files.edited.len() > 0 || len(s.openTasks()) > 0 || s.plan.text != ""
}

// Continues reports whether the session is a fork or a copy that holds all of an older one.
func (s *Session) Continues(older *Session) bool {
	if len(older.turns) == 0 || len(s.turns) < 2 || older.stop.state != replied || older.turns[0].request != s.turns[0].request {
		return false
	}
	// Only the ends are compared, as the middle of either log may be unread.
	last, reply := older.lastTurn(), checksum(older.lastReply())
	for i, next := range s.turns[1:] {
		if t := s.turns[i]; next.follows == reply && t.request == last.request && (t.number == last.number || t.afterGap || last.afterGap) {
			return true
		}
	}
	return false
}

func checksum(text string) uint32 { return crc32.ChecksumIEEE([]byte(text)) }

// lastReply is the agent's last message.
func (s *Session) lastReply() string {
	if len(s.replies) == 0 {
		return s.before
	}
	return s.replies[len(s.replies)-1]
}
