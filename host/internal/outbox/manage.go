package outbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"strconv"
	"strings"
	"time"
)

// Waiting describes an entry that is not yet delivered.
type Waiting struct {
	Slot      Slot      `json:"-"`
	ID        string    `json:"id"`
	Sink      string    `json:"sink"`
	Status    string    `json:"status"`
	Title     string    `json:"title"`
	Workspace string    `json:"workspace,omitempty"`
	QueuedAt  time.Time `json:"queued_at"`
	Attempts  int       `json:"attempts"`
	// Error is the last failure, or why this host cannot deliver it.
	Error string `json:"error,omitempty"`
}

// List returns the entries not yet delivered, by sink, oldest first.
func (o *Outbox) List() []Waiting {
	list := []Waiting{}
	for _, sink := range o.sinkNames() {
		for _, slot := range o.allSlots(sink) {
			item, err := o.item(slot)
			if errors.Is(err, fs.ErrNotExist) || o.receipt(slot) != nil {
				continue
			}
			state := o.progress(slot)
			nanoseconds, _ := strconv.ParseInt(slot.queued, 10, 64) // only shown
			waiting := Waiting{
				Slot: slot, ID: slot.ID, Sink: sink, Status: Queued, Attempts: state.Attempts, Error: state.Error,
				QueuedAt: time.Unix(0, nanoseconds).Truncate(time.Second),
			}
			if state.Failed || err != nil {
				waiting.Status = Failed
			}
			if err == nil {
				waiting.Title, waiting.Workspace = item.Entry.Title, item.Workspace
				if !state.Failed {
					err = o.sinks.Ready(sink, item)
				}
			}
			if err != nil {
				waiting.Error = err.Error()
			}
			list = append(list, waiting)
		}
	}
	return list
}

// Find returns the slots of the one entry whose id is, or starts with, id.
// sink, unless it is empty, limits them to that sink.
func (o *Outbox) Find(id, sink string) ([]Slot, error) {
	var exact, begun []Slot
	for _, name := range o.sinkNames() {
		for _, slot := range o.allSlots(name) {
			switch {
			case sink != "" && sink != name:
			case slot.ID == id:
				exact = append(exact, slot)
			case id != "" && strings.HasPrefix(slot.ID, id):
				begun = append(begun, slot)
			}
		}
	}
	if len(exact) > 0 {
		return exact, nil
	}
	if len(begun) == 0 {
		return nil, fmt.Errorf("no entry %s is waiting; `carryover outbox list` shows the ids", id)
	}
	for _, slot := range begun {
		if slot.ID != begun[0].ID {
			return nil, fmt.Errorf("both %s and %s start with %s; give more of the id", begun[0].ID, slot.ID, id)
		}
	}
	return begun, nil
}

// Retry queues a failed entry again. retarget, unless it is nil, gives its new
// target; what was written to the old one then no longer counts.
func (o *Outbox) Retry(ctx context.Context, slot Slot, retarget func(*Item) (map[string]string, error)) error {
	unlock, err := o.root.Lock(ctx, slot.lockName())
	if err != nil {
		return err
	}
	defer unlock()
	if o.receipt(slot) != nil {
		return nil
	}
	item, err := o.item(slot)
	if err != nil {
		return err
	}
	state := o.progress(slot)
	if retarget != nil {
		target, err := retarget(item)
		if err != nil {
			return err
		}
		if !maps.Equal(target, item.Target) {
			// In this order a kill leaves a failed entry, never a checkpoint for the wrong place.
			item.Target, state = target, progress{Failed: true, Error: state.Error}
			if err := o.write(ctx, slot.progressFile(), state); err != nil {
				return err
			}
			if err := o.write(ctx, slot.itemFile(), item); err != nil {
				return err
			}
		}
	}
	state.Failed, state.Error, state.RetryAt = false, "", state.NotBefore
	return o.write(ctx, slot.progressFile(), state)
}

// Drop deletes an entry, once no attempt at it is under way.
func (o *Outbox) Drop(ctx context.Context, slot Slot) error {
	unlock, err := o.root.Lock(ctx, slot.lockName())
	if err != nil {
		return err
	}
	defer unlock()
	return o.remove(slot)
}
