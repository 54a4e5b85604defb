package brief

import (
	"context"
	"time"

	"github.com/carryover/carryover/plugins/internal/handoff"
	"github.com/carryover/carryover/plugins/internal/ledger"
	"github.com/carryover/carryover/plugins/internal/record"
)

// Glance is the few facts of a brief that say where the work stands.
type Glance struct {
	Branch      string `json:"branch,omitempty"`
	Uncommitted int    `json:"uncommitted"`
	// Last is the newest record of a session, and Unclosed the work since then that no close covers.
	Last     *Moment `json:"last,omitempty"`
	Unclosed *Moment `json:"unclosed,omitempty"`
	// Open holds the reader's own blockers and steps, and then the tasks.
	Open      []*ledger.Item `json:"-"`
	Rules     int            `json:"rules"`
	Decisions int            `json:"decisions"`
	Problems  []string       `json:"-"`
}

// Moment is a session in a line.
type Moment struct {
	// Time is in RFC 3339, and Age says how long ago that is.
	Time   string `json:"time"`
	Age    string `json:"-"`
	Client string `json:"client,omitempty"`
	Title  string `json:"title"`
	// Checkpoint is set for a record that is no close.
	Checkpoint bool `json:"checkpoint,omitempty"`
}

// Look reads what Write does, and keeps only a glance.
func Look(ctx context.Context, request Request) Glance {
	h := request.gather(ctx)
	l := h.memory.Ledger()
	g := Glance{
		Branch: h.branch, Uncommitted: len(h.git.uncommitted), Rules: len(l.Current(ledger.Rule)), Decisions: len(l.Current(ledger.Decision)),
		Problems: h.shownProblems(),
	}
	moment := func(at time.Time, client, title string) *Moment {
		return &Moment{Time: at.Format(time.RFC3339), Age: age(at, h.now), Client: handoff.Clean(client, longestItem/2), Title: title}
	}
	last := h.lastClose()
	if last != nil {
		whole, _ := h.memory.Whole(h.memory.Entry(last)) // then it has no title
		g.Last = moment(last.Time, last.Client, handoff.Clean(whole.Title(), longestItem/2))
		g.Last.Checkpoint = last.Kind == record.KindCheckpoint
	}
	// A later close may have finished that work.
	if i := h.leading(); i >= 0 && (last == nil || g.Last.Checkpoint || h.conversations[i].at.After(last.Time)) {
		c := h.conversations[i]
		g.Unclosed = moment(c.at, c.client, c.LastRequest(longestItem/2))
	}
	for _, kind := range []ledger.Kind{ledger.Blocker, ledger.Step, ledger.Task} {
		for _, item := range l.Current(kind) {
			if !kind.IsThreaded() || h.leads(item.Record) {
				g.Open = append(g.Open, item)
			}
		}
	}
	return g
}
