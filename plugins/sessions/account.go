package sessions

import (
	"fmt"
	"slices"
	"strings"

	"github.com/carryover/carryover/plugins/internal/prose"
	"github.com/carryover/carryover/plugins/internal/record"
	"github.com/carryover/carryover/plugins/internal/secrets"
	"github.com/carryover/carryover/plugins/internal/text"
	"github.com/carryover/carryover/sdk/page"
)

// redactor cleans all text that comes in, and counts its secrets. Records, views,
// commit messages and published entries are all made from what it returns.
type redactor struct{ found int }

func (r *redactor) text(text string) string {
	clean, found := secrets.Redact(record.Clean(text))
	r.found += found
	return clean
}

// list drops blank items.
func (r *redactor) list(items []string) []string {
	var clean []string
	for _, item := range items {
		if item = r.text(item); item != "" {
			clean = append(clean, item)
		}
	}
	return clean
}

// stored redacts a record that was read from disk, where anyone may have edited it.
func (r *redactor) stored(saved record.Record) record.Record {
	saved.Summary, saved.Why = r.text(saved.Summary), r.text(saved.Why)
	for _, list := range saved.Texts() {
		*list = r.list(*list)
	}
	return saved
}

func (r *redactor) warnings() (warnings []string) {
	if r.found > 0 {
		warnings = append(warnings, fmt.Sprintf("Replaced %s with %s.", page.Count(r.found, "secret"), secrets.Mask))
	}
	return warnings
}

// account makes the text of a record from what the caller said. A list that
// was given, even empty, is used as it is; the others come from the summary.
func (r *redactor) account(in endInput) record.Record {
	summary := r.text(text.WithoutEscapes(in.Summary)) // it may be piped from a program
	var found prose.Lists
	if in.Accomplishments == nil || in.Decisions == nil || in.Blockers == nil || in.NextSteps == nil {
		found = prose.Pick(strings.ReplaceAll(summary, "\u00a0", " "))
	}
	choose := func(given, extracted []string) []string {
		if given == nil {
			return r.list(extracted)
		}
		return r.list(given)
	}
	var declared []string
	for name, given := range map[string][]string{record.Decisions: in.Decisions, record.Blockers: in.Blockers, record.NextSteps: in.NextSteps} {
		if given != nil {
			declared = append(declared, name)
		}
	}
	slices.Sort(declared)
	return record.Record{
		Summary:         summary,
		Declared:        declared,
		Rules:           r.list(in.Rules),
		Accomplishments: choose(in.Accomplishments, found.Done),
		Decisions:       choose(in.Decisions, found.Decisions),
		Blockers:        choose(in.Blockers, found.Blockers),
		NextSteps:       choose(in.NextSteps, found.Steps),
	}
}
