package sessions

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/carryover/carryover/plugins/internal/memory"
	"github.com/carryover/carryover/plugins/internal/record"
	"github.com/carryover/carryover/plugins/internal/text"
	"github.com/carryover/carryover/plugins/internal/transcript"
)

// conversation is what a close takes from the caller's transcript.
type conversation struct {
	mark      record.Transcript
	began     time.Time
	openTasks []string
	edited    []string
}

// readConversation marks the end of the caller's transcript, and with contents reads it
// too. Having none is no error. With an error, nothing is taken.
func (s *site) readConversation(ctx context.Context, m *memory.Memory, contents bool) (conversation, error) {
	const mostRead = 16 << 20
	if !s.call.Transcripts {
		return conversation{}, nil
	}
	if s.caller == nil {
		if errors.Is(s.noCaller, transcript.ErrNone) || errors.Is(s.noCaller, transcript.ErrTurnedOff) {
			return conversation{}, nil
		}
		return conversation{}, s.noCaller
	}
	t := s.caller.Transcript
	end, err := t.End()
	if err != nil {
		return conversation{}, err
	}
	c := conversation{mark: record.Transcript{Client: t.Client, ID: t.ID, Position: int64(end)}, began: beginning(ctx, t)}
	if !contents {
		return c, nil
	}
	// Tasks outlive a close. Edits before the last one belong to that session.
	closed := transcript.Position(closedAt(m, c.mark))
	err = t.Read(ctx, transcript.Span{Tail: mostRead, Subagents: true}, func(event transcript.Event) {
		switch event.Kind {
		case transcript.TaskList:
			c.openTasks = nil
			for _, task := range event.Tasks {
				if task.Open() {
					c.openTasks = append(c.openTasks, task.Text)
				}
			}
		case transcript.FileEdit:
			if path, inside := transcript.Relative(s.root.Dir(), event.Path); inside && event.Position >= closed {
				c.edited = append(c.edited, path)
			}
		}
	})
	if err != nil {
		return conversation{}, err
	}
	return c, nil
}

// beginning is the time of a session's first event, or zero where its log has no times.
func beginning(ctx context.Context, t transcript.Transcript) (first time.Time) {
	const head = 256 << 10
	reading, stop := context.WithCancel(ctx)
	defer stop()
	_ = t.Read(reading, transcript.Span{Head: head, Tail: 1}, func(event transcript.Event) { // it ends by being stopped
		if first.IsZero() && !event.Time.IsZero() {
			first = event.Time
			stop()
		}
	})
	return first
}

// withTasks adds to a record's next steps the tasks that it neither lists nor finishes.
func withTasks(r record.Record, tasks []string) []string {
	var list text.Checklist
	for i, task := range tasks {
		list.Add(i, task, "", false)
	}
	steps, named := r.NextSteps, map[int]bool{}
	for _, said := range slices.Concat(steps, r.Accomplishments) {
		for _, i := range slices.Concat(list.CompletedBy(said)...) {
			named[i] = true
		}
	}
	for i, task := range tasks {
		if !named[i] && !slices.ContainsFunc(steps, func(step string) bool { return text.Key(step) == text.Key(task) }) {
			steps = append(steps, task)
		}
	}
	return steps
}
