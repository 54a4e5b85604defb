package cli

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/carryover/carryover/host/internal/outbox"
	"github.com/carryover/carryover/host/internal/registry"
	"github.com/carryover/carryover/sdk"
)

func (a *app) outboxCommand() *cobra.Command {
	return group("outbox", "Look after the entries not yet delivered to sinks",
		a.listOutboxCommand(), a.flushCommand(), a.retryCommand(), a.dropCommand())
}

func (a *app) listOutboxCommand() *cobra.Command {
	command := &cobra.Command{Use: "list", Short: "Show the entries not yet delivered, and why", Args: cobra.NoArgs}
	asJSON := jsonFlag(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		offered, err := a.registry(command.Context())
		if err != nil {
			return err
		}
		waiting := offered.Outbox.List()
		rows := [][]string{{"ID", "SINK", "STATUS", "QUEUED", "ATTEMPTS", "TITLE", "PROBLEM"}}
		for _, w := range waiting {
			rows = append(rows, []string{w.ID, w.Sink, w.Status, w.QueuedAt.Format(time.DateTime), strconv.Itoa(w.Attempts), fmt.Sprintf("%.40s", w.Title), w.Error})
		}
		if len(waiting) == 0 {
			rows = [][]string{{"The outbox is empty."}}
		}
		a.printEither(*asJSON, waiting, rows)
		return nil
	}
	return command
}

func (a *app) flushCommand() *cobra.Command {
	command := &cobra.Command{Use: "flush", Short: "Deliver the queued entries now; exit 1 if any is left", Args: cobra.NoArgs}
	asJSON := jsonFlag(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		offered, err := a.registry(command.Context())
		if err != nil {
			return err
		}
		var slots []outbox.Slot
		for _, waiting := range offered.Outbox.List() {
			slots = append(slots, waiting.Slot)
		}
		offered.Outbox.Flush(command.Context())
		return a.printDeliveries(offered.Outbox, slots, *asJSON)
	}
	return command
}

func (a *app) retryCommand() *cobra.Command {
	var retarget bool
	var asJSON *bool
	command := a.entryCommand("retry", "Deliver a failed entry again", func(ctx context.Context, offered *registry.Registry, slots []outbox.Slot) error {
		for _, slot := range slots {
			var target func(*outbox.Item) (map[string]string, error)
			if retarget {
				target = func(item *outbox.Item) (map[string]string, error) { return offered.CurrentTarget(slot.Sink, item) }
			}
			if err := offered.Outbox.Retry(ctx, slot, target); err != nil {
				return err
			}
			offered.Outbox.FlushTo(ctx, slot)
		}
		return a.printDeliveries(offered.Outbox, slots, *asJSON)
	})
	asJSON = jsonFlag(command)
	command.Flags().BoolVar(&retarget, "retarget", false, "send it where the settings point now, not where it was queued for")
	return command
}

func (a *app) dropCommand() *cobra.Command {
	return a.entryCommand("drop", "Give up on an entry", func(ctx context.Context, offered *registry.Registry, slots []outbox.Slot) error {
		for _, slot := range slots {
			if err := offered.Outbox.Drop(ctx, slot); err != nil {
				return err
			}
			a.print(fmt.Sprintf("Dropped %s for %s.\n", slot.ID, slot.Sink))
		}
		return nil
	})
}

// entryCommand is a command about one entry, which may wait for several sinks.
func (a *app) entryCommand(name, short string, run func(context.Context, *registry.Registry, []outbox.Slot) error) *cobra.Command {
	command := &cobra.Command{Use: name + " ID", Short: short, Args: takes(1, 1)}
	sink := command.Flags().String("sink", "", "only for the sink of this `name`")
	command.RunE = func(command *cobra.Command, args []string) error {
		offered, err := a.registry(command.Context())
		if err != nil {
			return err
		}
		slots, err := offered.Outbox.Find(args[0], *sink)
		if err != nil {
			return err
		}
		return run(command.Context(), offered, slots)
	}
	return command
}

func (a *app) printDeliveries(box *outbox.Outbox, slots []outbox.Slot, asJSON bool) error {
	type delivery struct {
		ID string `json:"id"`
		sdk.Delivery
	}
	left := map[outbox.Slot]outbox.Waiting{}
	for _, waiting := range box.List() {
		left[waiting.Slot] = waiting
	}
	deliveries, undelivered := []delivery{}, 0
	rows := [][]string{{"ID", "SINK", "STATUS", "DETAIL"}}
	for _, slot := range slots {
		report := box.Report(slot).Delivery
		if waiting, isLeft := left[slot]; isLeft {
			report.Status, report.Error = waiting.Status, waiting.Error
			undelivered++
		}
		deliveries = append(deliveries, delivery{slot.ID, report})
		rows = append(rows, []string{slot.ID, slot.Sink, report.Status, report.Location + report.Error})
	}
	if len(slots) == 0 {
		rows = [][]string{{"The outbox is empty."}}
	}
	a.printEither(asJSON, deliveries, rows)
	if undelivered > 0 {
		fmt.Fprintf(os.Stderr, "carryover: %d not delivered; a queued entry is tried again by a running server or the next flush, and a failed one needs `carryover outbox retry ID` or `drop ID`\n", undelivered)
		return errReported
	}
	return nil
}
