package sessions

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/carryover/carryover/plugins/internal/record"
	"github.com/carryover/carryover/plugins/internal/transcript"
)

// foreignFiles gives a reason for each uncommitted file that only another live
// session has edited. That takes the caller's log too: without it, any of the
// sessions may be the one that is being closed.
func (c *closing) foreignFiles(ctx context.Context) map[string]string {
	if c.caller == nil || c.status == nil {
		return nil
	}
	foreign, changed := map[string]string{}, c.status.Paths()
	own := sync.OnceValue(func() []string { return c.callersLogs(ctx) })
	for _, other := range c.sessions {
		if other.Path == c.caller.Path || !c.isLive(ctx, other) || slices.Contains(own(), other.Path) {
			continue
		}
		for path := range c.openEdits(ctx, other.Transcript) {
			if _, uncommitted := slices.BinarySearch(changed, path); uncommitted {
				foreign[path] = fmt.Sprintf("only another live session (%s %.8s) has edited it; close that session, or commit the file yourself", other.Client, c.clean.text(other.ID))
			}
		}
	}
	if len(foreign) > 0 {
		edits := c.openEdits(ctx, c.caller.Transcript)
		maps.DeleteFunc(foreign, func(path, _ string) bool { return !edits[path].IsZero() })
	}
	return foreign
}

// callersLogs lists the caller's log and those that it was cleared from. A log does not name
// the one before it, so that is taken to be the last of the client's to end before it began.
func (c *closing) callersLogs(ctx context.Context) []string {
	logs := []string{c.caller.Path}
	for current := *c.caller; current.FollowsClear(ctx); logs = append(logs, current.Path) {
		began := beginning(ctx, current.Transcript)
		earlier := slices.DeleteFunc(slices.Clone(c.sessions), func(s transcript.Live) bool {
			return s.Client != current.Client || s.Working || s.Last.After(began) || slices.Contains(logs, s.Path)
		})
		if len(earlier) == 0 {
			break
		}
		current = slices.MaxFunc(earlier, func(a, b transcript.Live) int { return a.Last.Compare(b.Last) })
	}
	return logs
}

// isLive tells a session that runs beside the caller from one whose work the
// caller has taken over: that one was stopped, or fell silent before the caller began.
func (c *closing) isLive(ctx context.Context, other transcript.Live) bool {
	silent := time.Since(other.Last)
	if other.Stopped || silent > transcript.IdleWindow {
		return false
	}
	active := silent < transcript.ActiveWindow
	if active && !other.Stalled {
		return true
	}
	began := beginning(ctx, c.caller.Transcript)
	return began.IsZero() && active || !began.IsZero() && began.Before(other.Last)
}

// openEdits gives the time of a session's last edit of each file, unless the
// session has been closed or the file committed since.
func (c *closing) openEdits(ctx context.Context, t transcript.Transcript) map[string]time.Time {
	const mostRead = 16 << 20
	end, _ := t.End() // Read meets the same fault, and then no edit is known
	closed := transcript.Position(closedAt(c.memory, record.Transcript{Client: t.Client, ID: t.ID, Position: int64(end)}))
	if t.Path == c.caller.Path {
		closed = 0 // what its earlier close did not commit is still its own
	}
	edits := map[string]time.Time{}
	_ = t.Read(ctx, transcript.Span{From: closed, Tail: mostRead, Subagents: true}, func(event transcript.Event) {
		if event.Kind != transcript.FileEdit {
			return
		}
		if path, err := c.root.Resolve(event.Path); err == nil {
			if edits[path] = event.Time; event.Time.IsZero() {
				edits[path] = t.Modified
			}
		}
	})
	for _, commit := range c.commits {
		for _, path := range commit.Files {
			if edits[path].Before(commit.Time) {
				delete(edits, path)
			}
		}
	}
	return edits
}
