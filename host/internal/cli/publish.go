package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jedib0t/go-pretty/v6/text"
	"github.com/spf13/cobra"

	"github.com/carryover/carryover/host/internal/outbox"
	"github.com/carryover/carryover/host/internal/registry"
	"github.com/carryover/carryover/host/internal/spelling"
	pb "github.com/carryover/carryover/proto/carryover/v1"
	"github.com/carryover/carryover/sdk"
	"github.com/carryover/carryover/sdk/page"
)

// planned is the status of a delivery in a dry run.
const planned = "planned"

type publishReport struct {
	Message    string      `json:"message"`
	Deliveries []published `json:"deliveries"`
	Warnings   []string    `json:"warnings"`
}

type published struct {
	ID    string    `json:"id"`
	Time  time.Time `json:"time"`
	Title string    `json:"title"`
	sdk.Delivery
}

type publishOptions struct {
	since, sink        string
	allAuthors, dryRun bool
}

func (a *app) publishCommand() *cobra.Command {
	var options publishOptions
	command := a.command("publish [ID...]", "Send past sessions to the sinks that do not have them", cobra.ArbitraryArgs, func(ctx context.Context, ids []string) error {
		report, err := publish(ctx, a.opened, ids, options)
		if err != nil {
			return err
		}
		var p page.Page
		left := false
		for _, d := range report.Deliveries {
			addDelivery(&p, fmt.Sprintf("%s (%s, %s)", d.ID, d.Time.Local().Format(time.DateOnly), text.Snip(d.Title, 40, "…")), d.Delivery)
			left = left || d.Status == outbox.Queued || d.Status == outbox.Failed
		}
		p.Line(page.Plain(report.Message))
		if a.printEither(report, &p); !a.asJSON {
			for _, warning := range report.Warnings {
				warn(warning)
			}
		}
		if left {
			return errors.New("some entries wait in the outbox; `carryover outbox list` says why, and this command may be repeated")
		}
		return nil
	})
	command.Long = "Send this workspace's past sessions, oldest first and with their own dates, to the sinks that do not have them.\n" +
		"Without an ID it leaves out teammates' sessions, and those closed with --publish=false."
	command.Flags().StringVar(&options.since, "since", "", "only from this `date` on: 2026-03-04, today, yesterday or 7d")
	command.Flags().StringVar(&options.sink, "sink", "", "only to the sink of this `name`")
	command.Flags().BoolVar(&options.allAuthors, "all-authors", false, "send teammates' sessions too")
	command.Flags().BoolVar(&options.dryRun, "dry-run", false, "say what would be sent, and send nothing")
	return a.withJSON(command)
}

func publish(ctx context.Context, offered *registry.Registry, ids []string, options publishOptions) (publishReport, error) {
	since, _, err := sdk.Period(options.since, time.Now())
	if err != nil {
		return publishReport{}, usageError{fmt.Errorf("--since %w", err)}
	}
	place := offered.Locate(person)
	if place.Problem != nil {
		return publishReport{}, place.Problem
	}
	sinks, err := offered.Recipients(place, options.sink)
	if err != nil {
		return publishReport{}, err
	}
	sessions, err := offered.Sessions(ctx, place, sdk.SessionQuery{Since: since})
	if err != nil {
		return publishReport{}, err
	}
	report := publishReport{Deliveries: []published{}, Warnings: []string{}}
	entries, omissions, err := report.choose(sessions, ids, options.allAuthors)
	if err != nil {
		return report, err
	}
	var sentences []string
	for _, sink := range sinks {
		missing := slices.DeleteFunc(slices.Clone(entries), func(entry sdk.Entry) bool { return offered.Outbox.Has(sink, entry.ID) })
		deliveries := slices.Repeat([]sdk.Delivery{{Sink: sink, Status: planned}}, len(missing))
		if !options.dryRun {
			if deliveries, err = send(ctx, offered, place, sink, missing); err != nil {
				return report, err
			}
		}
		sent := 0
		for i, entry := range missing {
			report.Deliveries = append(report.Deliveries, published{entry.ID, entry.Time, entry.Title, deliveries[i]})
			if deliveries[i].Status == outbox.Delivered {
				sent++
			}
		}
		did := fmt.Sprintf("Sent %d of %s", sent, page.Count(len(missing), "session"))
		if len(missing) == 0 {
			did = "There is nothing to send"
		} else if options.dryRun {
			did = "Would send " + page.Count(len(missing), "session")
		}
		sentences = append(sentences, fmt.Sprintf("%s to %s, which had %d already.", did, sink, len(entries)-len(missing)))
	}
	report.Message = strings.Join(append(sentences, omissions...), " ")
	return report, nil
}

// choose returns the entries to send, oldest first, and a sentence on each kind that it left out.
func (r *publishReport) choose(sessions []sdk.Session, ids []string, allAuthors bool) (entries []sdk.Entry, omissions []string, err error) {
	named := map[string]bool{}
	var known []string
	for _, session := range sessions {
		known = append(known, session.Entry.ID)
	}
	for _, id := range ids {
		whole, err := spelling.Complete(id, known)
		if whole == "" {
			return nil, nil, cmp.Or(err, fmt.Errorf("no closed session here has the id %.100q; an id ends its record's file name, and `carryover publish --dry-run` lists them", id))
		}
		named[whole] = true
	}
	keptBack, others := 0, 0
	for _, session := range slices.Backward(sessions) {
		switch {
		case session.Problem != "":
			r.Warnings = append(r.Warnings, session.Problem)
		case named[session.Entry.ID]:
			entries = append(entries, session.Entry)
		case len(ids) > 0:
		case session.KeptBack:
			keptBack++
		case session.ByAnother && !allAuthors:
			others++
		default:
			entries = append(entries, session.Entry)
		}
	}
	if keptBack > 0 {
		omissions = append(omissions, "Left out "+page.Count(keptBack, "session")+" closed with --publish=false; name one to send it.")
	}
	if others > 0 {
		omissions = append(omissions, "Left out "+page.Count(others, "session")+" by others, who may have sent theirs; --all-authors includes them.")
	}
	return entries, omissions, nil
}

// send queues all the entries before it delivers any, so that an interruption loses none.
func send(ctx context.Context, offered *registry.Registry, place registry.Place, sink string, entries []sdk.Entry) ([]sdk.Delivery, error) {
	slots := make([]outbox.Slot, len(entries))
	for i, entry := range entries {
		var err error
		if slots[i], err = offered.Enqueue(ctx, place, sink, entry); err != nil {
			return nil, err
		}
	}
	bar := &progressBar{}
	defer bar.clear()
	for i, slot := range slots {
		bar.show(&pb.Progress{Done: int64(i), Total: int64(len(slots)), Message: sink})
		if offered.Outbox.FlushTo(ctx, slot); offered.Outbox.Report(slot).Status == outbox.Queued {
			break // the rest would wait behind it
		}
	}
	return offered.Outbox.Deliveries(slots), nil
}
