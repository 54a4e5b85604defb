package transcript

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/carryover/carryover/configs/clients"
)

// ErrSeveral is Caller's error where it would have to guess.
var ErrSeveral = errors.New("several sessions are active in this workspace, and Carryover cannot tell which one made this call")

const (
	// ActiveWindow is how lately a session that is at work has written to its log.
	ActiveWindow = 10 * time.Minute
	// IdleWindow is how long one that waits for its person may be silent.
	IdleWindow = time.Hour
	// mostRecent bounds the work when a restore has made every log look new.
	mostRecent = 16
)

// Call is a request that is being served, as its caller's log would show it.
type Call struct {
	Query
	// Tool and Command are the tool's two names. A hook has neither.
	Tool, Command string
	// Words is the request's main text, if it has one.
	Words string
	// Trees are the repository's working trees, the workspace's first, if the
	// caller may have left for another.
	Trees []string
}

// fromShell reports whether the call is a command, which any agent or a person may have run.
func (c Call) fromShell() bool { return c.Client == "cli" }

// evidence is how plainly a log shows that its session makes a call.
type evidence int

const (
	notWaiting evidence = iota
	waitsForTool
	waitsWithWords
)

// Live is what the end of a recent log says of its session.
type Live struct {
	Transcript
	// Stopped says that the client ended the last turn with an error, such as a usage limit.
	Stopped bool
	// Working says that the log ends in a tool's call.
	Working bool
	// Stalled says that it ends with a request to the model, in a client that would not log a limit.
	Stalled bool
	// Last is the time of its latest event.
	Last time.Time

	evidence evidence
	// unread is a log that must not be read. It counts so that no other is taken for the caller's,
	// but is never returned.
	unread bool
}

func (l Live) isUnread() bool { return l.unread }

// ShowsCall reports whether the session waits for an answer from the call's tool.
func (l Live) ShowsCall() bool { return l.evidence != notWaiting }

// Caller returns the session that makes the call, and all the recent ones that
// it looked at. It never guesses: it fails with ErrNone, ErrSeveral or ErrTurnedOff.
func (c Call) Caller(ctx context.Context) (caller Live, recent []Live, err error) {
	// A client may log a call a moment after it has sent it.
	const patience, pause = time.Second, 50 * time.Millisecond
	for start := time.Now(); ctx.Err() == nil; time.Sleep(pause) {
		candidates, all := c.possibleCallers(ctx)
		recent := slices.DeleteFunc(all, Live.isUnread)
		if len(candidates) == 0 {
			return Live{}, recent, cmp.Or(ctx.Err(), ErrNone)
		}
		best := candidates[0]
		mayHaveMoved := !c.fromShell() && len(c.Trees) > 1 && best.listed != nil && best.listed.folderOf != nil
		inDoubt := len(candidates) > 1 || c.fromShell() && len(all) > 1 || mayHaveMoved
		switch {
		case inDoubt && c.Tool != "" && best.evidence != waitsWithWords && time.Since(start) < patience:
		case !best.ShowsCall() && slices.ContainsFunc(candidates, Live.isUnread):
			return Live{}, recent, ErrTurnedOff
		case len(candidates) > 1 && best.evidence == candidates[1].evidence:
			return Live{}, recent, fmt.Errorf("%w (%d transcripts)", ErrSeveral, len(candidates))
		case c.fromShell() && !best.ShowsCall():
			return Live{}, recent, ErrNone
		default:
			return best, recent, nil
		}
	}
	return Live{}, nil, ctx.Err()
}

// Session returns the session that a call is about when it names none: the caller's,
// or else the calling client's newest. A command or a program, which has no sessions
// of its own, gets the newest of any client.
func (c Call) Session(ctx context.Context) (Transcript, error) {
	c.OwnOnly = clients.HoldsConversations(c.Client)
	if c.fromShell() { // most often a person's, who should not wait for a call that no log will show
		if candidates, _ := c.possibleCallers(ctx); len(candidates) > 0 && candidates[0].ShowsCall() {
			return candidates[0].Transcript, nil
		}
	} else if caller, _, err := c.Caller(ctx); err == nil || errors.Is(err, ErrTurnedOff) {
		return caller.Transcript, err
	}
	for newest := range Find(ctx, c.Query) {
		return newest, nil
	}
	return Transcript{}, cmp.Or(ctx.Err(), ErrNone)
}

// possibleCallers returns those of the recent sessions that can be making the call, the likeliest first.
func (c Call) possibleCallers(ctx context.Context) (candidates, recent []Live) {
	trees := c.Trees
	if len(trees) == 0 {
		trees = []string{c.Workspace}
	}
	for _, tree := range trees {
		for _, session := range c.inspectRecent(ctx, tree) {
			if slices.ContainsFunc(recent, func(known Live) bool { return known.Path == session.Path }) {
				continue
			}
			recent = append(recent, session)
			// A session that began elsewhere has a server of its own, unless its log shows this very call.
			mayCall := session.evidence == waitsWithWords || inProject(c.Workspace, session.Dir)
			// Where logs are saved late, the one that looks active may be the session before the caller's.
			if session.listed != nil && session.listed.savesLate {
				mayCall = session.evidence == waitsWithWords
			}
			if mayCall && (session.Client == c.Client || c.fromShell()) && !session.Stopped && time.Since(session.Modified) < ActiveWindow {
				candidates = append(candidates, session)
			}
		}
		if slices.ContainsFunc(candidates, func(l Live) bool { return l.evidence == waitsWithWords }) {
			break
		}
	}
	slices.SortStableFunc(candidates, func(a, b Live) int { return int(b.evidence - a.evidence) })
	return candidates, recent
}

// Recent lists the sessions of a working tree or folder that were written within IdleWindow.
func (c Call) Recent(ctx context.Context, tree string) []Live {
	return slices.DeleteFunc(c.inspectRecent(ctx, tree), Live.isUnread)
}

func (c Call) inspectRecent(ctx context.Context, tree string) (sessions []Live) {
	query := Query{Workspace: tree, Client: c.Client, OwnOnly: c.OwnOnly, Since: time.Now().Add(-IdleWindow)}
	logs := movedIn(ctx, query)
	for t := range Find(ctx, query) {
		if logs = append(logs, t); len(logs) >= mostRecent {
			break
		}
	}
	for _, t := range logs {
		sessions = append(sessions, c.inspect(ctx, t))
	}
	return sessions
}

func (c Call) inspect(ctx context.Context, t Transcript) Live {
	const tail = 256 << 10
	if c.Except.forbid(t) {
		return Live{Transcript: t, Last: t.Modified, unread: true}
	}
	// JSON and shells write these words as they are.
	plain := strings.FieldsFunc(c.Words, func(r rune) bool { return r > unicode.MaxASCII || r < ' ' || strings.ContainsRune("\"'`\\$<>&", r) })
	words := slices.MaxFunc(append(plain, ""), func(a, b string) int { return len(a) - len(b) })
	session, open := Live{Transcript: t}, map[string]evidence{}
	_ = t.Read(ctx, Span{Tail: tail}, func(event Event) { // a log that cannot be read shows no call
		session.Last, session.Working = event.Time, event.Kind == ToolCall || session.Working && (event.Kind == UsageReport || event.Kind == Damaged)
		if slices.Contains([]Kind{Person, Agent, ToolCall, ToolResult, Interrupt}, event.Kind) {
			session.Stalled = t.listed != nil && t.listed.silentAtLimit && (event.Kind == Person || event.Kind == ToolResult)
		}
		switch event.Kind {
		case Person, Agent, Error, Interrupt:
			session.Stopped = event.Kind == Error
			clear(open)
		case ToolResult:
			delete(open, event.CallID)
		case ToolCall:
			if session.Stopped = false; c.isIn(event) {
				if open[event.CallID] = waitsForTool; strings.Contains(event.Text, words) {
					open[event.CallID] = waitsWithWords
				}
			}
		}
	})
	for _, call := range open {
		session.evidence = max(session.evidence, call)
	}
	session.Last = cmp.Or(session.Last, t.Modified)
	return session
}

// isIn reports whether a logged call is this one, or is a script that names its tool.
func (c Call) isIn(logged Event) bool {
	inScript := logged.Command == "" && logged.Path == "" && strings.Contains(logged.Text, c.Tool+"(")
	return c.Tool != "" && (logged.Calls(c.Tool, c.Command) || inScript)
}
