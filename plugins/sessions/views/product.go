package views

import (
	"context"
	"strings"

	"github.com/carryover/carryover/plugins/internal/ledger"
	"github.com/carryover/carryover/plugins/internal/memory"
	"github.com/carryover/carryover/plugins/internal/prose"
	"github.com/carryover/carryover/plugins/internal/record"
	"github.com/carryover/carryover/plugins/internal/text"
	"github.com/carryover/carryover/plugins/sessions/agentos"
)

// decisionOf is one of a record's decisions as the decisions log has it.
func decisionOf(r *record.Record, said string) agentos.Decision {
	if r.Why != "" {
		return agentos.Decision{Details: said, Rationale: r.Why, Date: r.Time}
	}
	choice, reason := prose.Reason(said)
	after := strings.TrimSpace(strings.TrimPrefix(said, choice))
	return agentos.Decision{Details: choice, Rationale: reason, Date: r.Time, MayBeTopic: strings.IndexAny(after, ":-–—") == 0}
}

func decisionsOf(r record.Record) (decisions []agentos.Decision) {
	for _, said := range r.Decisions {
		decisions = append(decisions, decisionOf(&r, said))
	}
	return decisions
}

// standingsOf lists the workspace's decisions that have ended, and then those of them that were made again.
// It is silent on the others, so that a status which the person has set by hand stays.
func standingsOf(m *memory.Memory) (standings []agentos.Standing) {
	endings := map[ledger.Status]agentos.Ending{ledger.Replaced: agentos.Superseded, ledger.Dropped: agentos.Dropped, ledger.Done: agentos.Retired}
	l, ended := m.Shared().Ledger(), map[string]bool{}
	for _, item := range l.Items {
		if item.Kind == ledger.Decision && item.Standing().Status != ledger.Open {
			decision := decisionOf(item.Record, item.Text)
			standings, ended[text.Key(decision.Details)] = append(standings, agentos.Standing{Decision: decision, Ended: endings[item.Status]}), true
		}
	}
	if len(ended) == 0 {
		return nil
	}
	for _, item := range l.Current(ledger.Decision) {
		if decision := decisionOf(item.Record, item.Text); ended[text.Key(decision.Details)] {
			standings = append(standings, agentos.Standing{Decision: decision})
		}
	}
	return standings
}

// writeProduct ticks the roadmap and updates the decisions log after a record. It adds
// no earlier decision, as the person may have deleted or reworded its entry.
func (s *Set) writeProduct(ctx context.Context, m *memory.Memory, r record.Record) (agentos.Product, error) {
	update := agentos.Update{Hidden: s.hidden, Written: s.Written, DryRun: s.DryRun}
	if s.shows(Roadmap) {
		update.Accomplishments = r.Accomplishments
	}
	if s.shows(Decisions) {
		update.Decisions, update.Standings = decisionsOf(r), func() []agentos.Standing { return standingsOf(m) }
	}
	done, err := agentos.Apply(ctx, s.Root, update)
	for _, name := range done.Updated {
		s.note(name, updated)
	}
	s.warn(done.Warnings...)
	s.Ticks, s.Diff = done.Ticks, s.Diff+done.Diff
	return done.Product, err
}
