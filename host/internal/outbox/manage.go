package outbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/carryover/carryover/host/internal/spelling"
	"github.com/carryover/carryover/sdk"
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
	// Unready is why this host would not try it now, if it would not.
	Unready error `json:"-"`
}

// List returns the entries not yet delivered, by sink, oldest first. It withdraws unwanted ones.
func (o *Outbox) List() []Waiting {
	list := []Waiting{}
	for _, slot := range o.Slots("") {
		item, err := o.item(slot)
		if errors.Is(err, fs.ErrNotExist) || o.receipt(slot) != nil {
			continue
		}
		state := o.progress(slot)
		nanoseconds, _ := strconv.ParseInt(slot.queued, 10, 64) // only shown
		waiting := Waiting{
			Slot: slot, ID: slot.ID, Sink: slot.Sink, Status: Queued, Attempts: state.Attempts, Error: state.Error,
			QueuedAt: time.Unix(0, nanoseconds).Truncate(time.Second),
		}
		if state.Failed || err != nil {
			waiting.Status = Failed
		}
		if err == nil {
			waiting.Title, waiting.Workspace = item.Entry.Title, item.Workspace
			if _, waiting.Unready = o.sinks.Ready(slot.Sink, item); o.withdraw(slot, item, state, waiting.Unready) {
				continue
			}
			if !state.Failed {
				err = waiting.Unready
			}
		}
		if err != nil {
			waiting.Error = err.Error()
		}
		list = append(list, waiting)
	}
	return list
}

// Slots lists what is in the outbox for one sink, or for all if sink is empty.
func (o *Outbox) Slots(sink string) []Slot {
	var slots []Slot
	for _, name := range o.sinkNames() {
		if sink == "" || sink == name {
			slots = append(slots, o.allSlots(name)...)
		}
	}
	return slots
}

// Has reports whether a sink has been given the entry with that id.
func (o *Outbox) Has(sink, id string) bool { return o.receipt(Slot{Sink: sink, ID: id}) != nil }

// Deliveries says how each slot stands, with this host's reason for those that it cannot deliver.
func (o *Outbox) Deliveries(slots []Slot) []sdk.Delivery {
	left := map[Slot]Waiting{}
	for _, waiting := range o.List() {
		left[waiting.Slot] = waiting
	}
	deliveries := make([]sdk.Delivery, len(slots))
	for i, slot := range slots {
		deliveries[i] = o.Report(slot).Delivery
		if waiting, isLeft := left[slot]; isLeft {
			deliveries[i].Status, deliveries[i].Error = waiting.Status, waiting.Error
		} else if deliveries[i].Status != Delivered {
			deliveries[i].Status = Dropped
		}
	}
	return deliveries
}

// Find returns the slots of the one entry whose id is, or starts with, id.
// sink, unless it is empty, limits them to that sink.
func (o *Outbox) Find(id, sink string) ([]Slot, error) {
	slots := o.Slots(sink)
	var ids []string
	for _, slot := range slots {
		ids = append(ids, slot.ID)
	}
	whole, err := spelling.Complete(id, ids)
	if whole == "" {
		return nil, cmp.Or(err, fmt.Errorf("no entry %s is waiting; `carryover outbox list` shows the ids", id))
	}
	return slices.DeleteFunc(slots, func(slot Slot) bool { return slot.ID != whole }), nil
}

// Retry queues a failed entry again. change, unless it is nil, may alter the
// item. If it gives a new target, what was written to the old one no longer counts.
func (o *Outbox) Retry(ctx context.Context, slot Slot, change func(*Item) error) error {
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
	if change != nil {
		target := item.Target
		if err := change(item); err != nil {
			return err
		}
		if !maps.Equal(target, item.Target) {
			// In this order a kill leaves a failed entry, never a checkpoint for the wrong place.
			state = progress{Failed: true, Error: state.Error}
			if err := o.write(ctx, slot.progressFile(), state); err != nil {
				return err
			}
		}
		if err := o.write(ctx, slot.itemFile(), item); err != nil {
			return err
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
