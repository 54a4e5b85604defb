package cli

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/carryover/carryover/host/internal/outbox"
	"github.com/carryover/carryover/sdk"
	"github.com/carryover/carryover/sdk/page"
)

func (a *app) outboxCommand() *cobra.Command {
	return group("outbox", "List, retry or drop entries that sinks have not yet received",
		a.withJSON(a.command("list", "Show the entries not yet delivered, and why", cobra.NoArgs, a.listOutbox)),
		a.withJSON(a.command("flush", "Deliver the queued entries now; exit 1 if any is left", cobra.NoArgs, a.flush)),
		a.withJSON(a.retryCommand()), a.entryCommand("drop", "Give up on an entry", a.drop))
}

func (a *app) listOutbox(_ context.Context, _ []string) error {
	waiting := a.opened.Outbox.List()
	var p page.Page
	table := p.Table(page.Whole("ID"), page.Whole("SINK"), page.Whole("STATUS"), page.Whole("QUEUED"), page.Whole("TRIES"), page.Cut("TITLE"))
	var problems []string
	affected := map[string][]string{}
	for _, w := range waiting {
		table.Row(page.Name(w.ID), page.Plain(w.Sink), styleOf(w.Status)(w.Status), page.Minute(w.QueuedAt.Format(time.RFC3339)), page.Faint(strconv.Itoa(w.Attempts)), page.Plain(w.Title))
		if problem := w.Sink + ": " + w.Error; w.Error != "" {
			if affected[problem] = append(affected[problem], w.ID); len(affected[problem]) == 1 {
				problems = append(problems, problem)
			}
		}
	}
	for _, problem := range problems {
		entries := affected[problem][0]
		if others := len(affected[problem]) - 1; others > 0 {
			entries += " and " + page.Count(others, "other")
		}
		p.Item(page.Bad("problem: "), page.Plain(entries+" to "+problem))
	}
	if len(waiting) == 0 {
		p.Linef("The outbox is empty.")
	}
	a.printEither(waiting, &p)
	return nil
}

func (a *app) flush(ctx context.Context, _ []string) error {
	slots := a.opened.Outbox.Slots("")
	a.opened.Outbox.Flush(ctx)
	return a.printDeliveries(slots)
}

func (a *app) retryCommand() *cobra.Command {
	var retarget bool
	command := a.entryCommand("retry", "Deliver a failed entry again", func(ctx context.Context, slots []outbox.Slot, named bool) error {
		for _, slot := range slots {
			err := a.opened.Outbox.Retry(ctx, slot, func(item *outbox.Item) error {
				if named {
					item.Sender = nil // the person vouches for this host's credentials
				}
				if retarget {
					return a.opened.Retarget(slot.Sink, item)
				}
				return nil
			})
			if err != nil && named {
				return err
			} else if err != nil {
				warn(err.Error())
			}
		}
		for _, slot := range slots {
			a.opened.Outbox.FlushTo(ctx, slot)
		}
		return a.printDeliveries(slots)
	})
	command.Flags().BoolVar(&retarget, "retarget", false, "send it where the settings point now, not where it was queued for")
	return command
}

func (a *app) drop(ctx context.Context, slots []outbox.Slot, _ bool) error {
	for _, slot := range slots {
		if err := a.opened.Outbox.Drop(ctx, slot); err != nil {
			return err
		}
		a.say("Dropped %s for %s.", slot.ID, slot.Sink)
	}
	if len(slots) == 0 {
		a.say("There is nothing to drop.")
	}
	return nil
}

// entryCommand is a command about one named entry, which may wait for several sinks, or about all.
func (a *app) entryCommand(name, short string, run func(ctx context.Context, slots []outbox.Slot, named bool) error) *cobra.Command {
	var sink string
	var all bool
	command := a.command(name+" ID", short, takes(0, 1), func(ctx context.Context, args []string) (err error) {
		slots := a.opened.Outbox.Slots(sink)
		switch {
		case all == (len(args) == 1):
			return usageError{errors.New("give either an entry's ID or --all")}
		case !all:
			if slots, err = a.opened.Outbox.Find(args[0], sink); err != nil {
				return err
			}
		case len(slots) == 0 && sink != "":
			warn(fmt.Sprintf("nothing waits for a sink named %.100q; `carryover outbox list` shows the sinks", sink))
		}
		return run(ctx, slots, !all)
	})
	command.Flags().StringVar(&sink, "sink", "", "only for the sink of this `name`")
	command.Flags().BoolVar(&all, "all", false, "every entry, in place of an ID")
	return command
}

// styleOf gives a delivery's status its colour.
func styleOf(status string) func(string) page.Span {
	switch status {
	case outbox.Delivered:
		return page.Good
	case outbox.Failed:
		return page.Bad
	}
	return page.Caution
}

// detail is where an entry has arrived or why it has not, after a colon.
func detail(d sdk.Delivery) string {
	return strings.TrimSuffix(": "+strings.TrimSpace(d.Location+" "+d.Warning+d.Error), ": ")
}

// addDelivery gives a line to one entry of several.
func addDelivery(p *page.Page, entry string, d sdk.Delivery) {
	p.Item(styleOf(d.Status)(fmt.Sprintf("%-9s  ", d.Status)), page.Plain(entry+" to "+d.Sink+detail(d)))
}

func (a *app) printDeliveries(slots []outbox.Slot) error {
	type delivery struct {
		ID string `json:"id"`
		sdk.Delivery
	}
	deliveries, undelivered := []delivery{}, 0
	var p page.Page
	for i, report := range a.opened.Outbox.Deliveries(slots) {
		if report.Status == outbox.Queued || report.Status == outbox.Failed {
			undelivered++
		}
		deliveries = append(deliveries, delivery{slots[i].ID, report})
		addDelivery(&p, slots[i].ID, report)
	}
	if len(slots) == 0 {
		p.Linef("There is nothing to send.")
	}
	a.printEither(deliveries, &p)
	if undelivered > 0 {
		return fmt.Errorf("%d not delivered; a queued entry is tried again by a running server or the next flush, and a failed one needs `carryover outbox retry ID` or `drop ID`", undelivered)
	}
	return nil
}
