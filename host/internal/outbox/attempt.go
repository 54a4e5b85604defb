package outbox

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"time"

	pb "github.com/carryover/carryover/proto/carryover/v1"
)

const (
	firstBackoff = time.Second
	maxBackoff   = 10 * time.Minute
	// busyPoll is the pause before looking again at an entry that another worker has.
	busyPoll = 20 * time.Millisecond
	// orphanGrace is how long the plugin of a killed host may still be writing.
	orphanGrace = 1200 * time.Millisecond
)

// pace says whether the host's own back-off is skipped, as it is when a person
// has just done something. A wait that the sink asked for always holds.
type pace bool

const (
	eager   pace = true
	patient pace = false
)

// outcome is what became of a try at one slot.
type outcome struct {
	// next is when to try again. While it is set, later entries must wait.
	next time.Time
	// busy means that another worker has the entry, and asked that the sink set next.
	busy, asked bool
	reason      string
}

func (r outcome) held() bool { return !r.next.IsZero() }

// advanceTo delivers what must go before last, and then last.
func (o *Outbox) advanceTo(ctx context.Context, last Slot, pace pace) outcome {
	if !last.direct {
		for _, slot := range o.slots(last.Sink, false) {
			if slot.queued >= last.queued {
				break
			}
			if result := o.try(ctx, slot, pace); result.held() {
				return result
			}
		}
	}
	return o.try(ctx, last, pace)
}

// try makes an attempt at one slot, if it is due and no other worker has it.
func (o *Outbox) try(ctx context.Context, slot Slot, pace pace) outcome {
	unlock, err := o.root.TryLock(slot.lockName())
	if err != nil {
		return outcome{next: time.Now().Add(maxBackoff), reason: err.Error()}
	}
	if unlock == nil {
		return outcome{next: time.Now().Add(busyPoll), busy: true}
	}
	defer unlock()
	if o.receipt(slot) != nil {
		_ = o.remove(slot) // a killed host left it; the receipt keeps it from being sent
		return outcome{}
	}
	state := o.progress(slot)
	if state.Failed && len(state.Refused) == 0 {
		return outcome{}
	}
	item, err := o.item(slot)
	if errors.Is(err, fs.ErrNotExist) {
		return outcome{}
	}
	var route Route
	if err == nil {
		route, err = o.sinks.Ready(slot.Sink, item)
	}
	switch {
	case o.withdraw(slot, item, state, err):
		return outcome{}
	case err != nil:
		return outcome{reason: err.Error()}
	case state.Failed && slices.Contains(state.Refused, route.Credentials):
		return outcome{}
	case state.Failed: // there are new credentials to try
		state.Failed, state.RetryAt = false, state.NotBefore
	}
	if due := state.due(pace); time.Now().Before(due) {
		return outcome{next: due, asked: !state.NotBefore.IsZero(), reason: state.Error}
	}
	if state.Running {
		sleep(ctx, orphanGrace)
	}
	if err := o.attempt(ctx, slot, item, route, &state); err != nil {
		return outcome{next: time.Now().Add(backoff(state.Attempts)), reason: err.Error()}
	}
	if state.Failed || state.Error == "" {
		return outcome{}
	}
	return outcome{next: state.RetryAt, asked: !state.NotBefore.IsZero(), reason: state.Error}
}

// withdraw removes an item that was never tried, if unready says that it is unwanted.
func (o *Outbox) withdraw(slot Slot, item *Item, state progress, unready error) bool {
	return errors.Is(unready, ErrUnwanted) && item.Untargeted && state.Attempts == 0 && o.remove(slot) == nil
}

// attempt records its number before it starts, so that after any kill the sink
// knows that something may have been written. Its error is the outbox's own.
func (o *Outbox) attempt(ctx context.Context, slot Slot, item *Item, route Route, state *progress) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if item.Untargeted {
		item.Target, item.Untargeted = route.Target, false
		if err := o.write(ctx, slot.itemFile(), item); err != nil {
			return err
		}
	}
	state.Attempts++
	state.Running = true
	if err := o.write(ctx, slot.progressFile(), state); err != nil {
		return err
	}
	start := &pb.DeliverRequest_Start{Attempt: int32(state.Attempts), Checkpoint: state.Checkpoint}
	event, err := o.sinks.Deliver(ctx, slot.Sink, item, start, func(checkpoint []byte) error {
		state.Checkpoint = checkpoint
		return o.write(ctx, slot.progressFile(), state)
	})
	if proof := event.GetReceipt(); proof != nil {
		state.Error = ""
		if err := o.write(ctx, slot.receiptFile(), receipt{Location: proof.GetLocation(), Fields: proof.GetFields(), Warning: proof.GetWarning()}); err != nil {
			return err
		}
		return o.remove(slot)
	}
	failure := event.GetFailure()
	// A plugin that was interrupted may go on for a moment.
	state.Running = err != nil
	if state.Failed = failure.GetPermanent(); state.Failed && !slices.Contains(state.Refused, route.Credentials) {
		state.Refused = append(state.Refused, route.Credentials)
	}
	state.RetryAt, state.NotBefore = time.Now().Add(backoff(state.Attempts)), time.Time{}
	if wait := failure.GetRetryAfterMs(); wait > 0 {
		state.NotBefore = time.Now().Add(time.Duration(wait) * time.Millisecond)
		state.RetryAt = state.NotBefore
	}
	switch {
	case ctx.Err() != nil:
		state.Error = "interrupted before the sink answered"
	case err != nil:
		state.Error = err.Error()
	default:
		state.Error = cmp.Or(failure.GetMessage(), "the sink gave no reason")
	}
	return o.write(ctx, slot.progressFile(), state)
}

func (p progress) due(pace pace) time.Time {
	if pace == eager {
		return p.NotBefore
	}
	return p.RetryAt
}

func backoff(attempts int) time.Duration {
	return min(maxBackoff, firstBackoff<<min(max(attempts-1, 0), 20))
}
