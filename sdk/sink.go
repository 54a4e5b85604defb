package sdk

import (
	"context"
	"errors"
	"time"
)

// Sink is a destination for entries.
type Sink[S any] struct {
	// Needs says when the sink is set up: each group must have a setting that
	// is not empty, as in {{"token"}, {"page_id", "database_id"}}. The targets in
	// one group are alternatives, so a later layer of settings replaces them all.
	Needs [][]string
	// Deliver writes one entry. It may see an entry again, though never twice
	// at once, and must then not write it twice. It does not retry: the host
	// does, with back-off, unless the error is Permanent.
	Deliver func(context.Context, *Call[S], *Attempt) (Receipt, error)
}

// Entry is a closed session, or another document, on its way to sinks.
// Whoever publishes one removes secrets from it first.
type Entry struct {
	// ID is the same at every attempt: up to 128 letters, digits, "-" and "_".
	ID string `json:"id"`
	// Kind is "session" for a closed session.
	Kind  string `json:"kind"`
	Title string `json:"title"`
	// Time is in the author's time zone, to the second.
	Time time.Time `json:"time"`
	// Markdown is the whole content. The lists repeat a session's items.
	Markdown        string   `json:"markdown"`
	Accomplishments []string `json:"accomplishments,omitempty"`
	Decisions       []string `json:"decisions,omitempty"`
	Blockers        []string `json:"blockers,omitempty"`
	NextSteps       []string `json:"next_steps,omitempty"`
	FilesChanged    []string `json:"files_changed,omitempty"`
	Branch          string   `json:"branch,omitempty"`
	Commit          string   `json:"commit,omitempty"`
	// Summary is a session's account without its lists, as it was typed. Where
	// it is empty, as in a document, use Markdown.
	Summary string `json:"summary,omitempty"`
	// Author is who closed the session, as git names them, and Client where.
	Author string `json:"author,omitempty"`
	Client string `json:"client,omitempty"`
	// Project names the project's folder, and is the same in all its worktrees.
	Project string `json:"project,omitempty"`
	// Remote is the address of the repository's remote, without credentials.
	Remote string `json:"remote,omitempty"`
}

// SessionQuery says which closed sessions the host wants.
type SessionQuery struct {
	// Since, unless it is zero, leaves out older ones.
	Since time.Time
	// Limit, unless it is zero, is the most that are wanted, not counting those kept back.
	Limit int
}

// Session is a closed session, as the plugin that keeps it lists it.
type Session struct {
	Entry Entry
	// KeptBack marks one that goes to no sink unless the user names it.
	KeptBack bool
	// ByAnother marks a teammate's, which their own Carryover has had to send.
	ByAnother bool
	// Problem, in place of all else, says why a session cannot be read.
	Problem string
}

// Attempt is one try at delivering an entry.
type Attempt struct {
	Entry Entry
	// Number counts from 1. Above 1, an earlier attempt may have written something.
	Number int
	// Checkpoint is what Save was last given for this entry, or nil.
	Checkpoint []byte

	save func([]byte) error
}

// Save keeps a checkpoint for later attempts, and returns once it is on disk.
// It must hold no secret. Call it from one goroutine at a time.
func (a *Attempt) Save(checkpoint []byte) error {
	if a.save != nil {
		if err := a.save(checkpoint); err != nil {
			return err
		}
	}
	a.Checkpoint = checkpoint
	return nil
}

// Receipt is the proof of a delivery.
type Receipt struct {
	// Location is where the entry is now: a URL or a path.
	Location string
	// Fields are set in the result of a tool that used PublishTo.
	Fields map[string]string
	// Warning tells the user of a fault that did not stop the entry, and of its fix.
	Warning string
}

// Route sends an entry to one sink, ahead of its backlog.
type Route struct {
	Sink string
	// Target replaces the sink's target settings of these keys.
	Target map[string]string
	// Wait is how long the call waits for the receipt; the default is 3 seconds.
	Wait time.Duration
}

// Delivery is the host's report on one entry and one sink.
type Delivery struct {
	Sink     string `json:"sink"`
	Status   string `json:"status" enum:"delivered,queued,failed"`
	Location string `json:"location,omitempty"`
	Error    string `json:"error,omitempty"`
	Warning  string `json:"warning,omitempty"`
}

// Permanent marks a failure that will last until a person acts. The entry is
// kept and shown with err, which should say how to fix it.
func Permanent(err error) error { return &deliveryError{error: err, permanent: true} }

// RetryAfter marks a failure that must not be retried before wait has passed.
func RetryAfter(err error, wait time.Duration) error { return &deliveryError{error: err, wait: wait} }

// IsPermanent reports whether err was marked by Permanent.
func IsPermanent(err error) bool {
	marked, ok := errors.AsType[*deliveryError](err)
	return ok && marked.permanent
}

// RetryDelay returns the wait that RetryAfter gave err, or 0.
func RetryDelay(err error) time.Duration {
	if marked, ok := errors.AsType[*deliveryError](err); ok {
		return marked.wait
	}
	return 0
}

type deliveryError struct {
	error
	permanent bool
	wait      time.Duration
}

func (e *deliveryError) Unwrap() error { return e.error }
