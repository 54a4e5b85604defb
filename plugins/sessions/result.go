package sessions

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/carryover/carryover/plugins/internal/prose"
	"github.com/carryover/carryover/plugins/internal/text"
	"github.com/carryover/carryover/plugins/sessions/agentos"
	"github.com/carryover/carryover/plugins/sessions/gitrepo"
	"github.com/carryover/carryover/sdk"
	"github.com/carryover/carryover/sdk/page"
)

type endResult struct {
	Success bool       `json:"success"`
	Message string     `json:"message"`
	Record  string     `json:"record"`
	Summary endSummary `json:"summary"`
	// Items are open now, and Lapsed are the steps and blockers that this close left out.
	Items        []briefItem    `json:"items"`
	Lapsed       []briefItem    `json:"lapsed"`
	FilesUpdated []string       `json:"filesUpdated"`
	Ticked       []agentos.Tick `json:"ticked"`
	GitCommit    string         `json:"gitCommit,omitempty"`
	Git          gitResult      `json:"git"`
	Deliveries   []sdk.Delivery `json:"deliveries"`
	Warnings     []string       `json:"warnings"`
	Diff         string         `json:"diff,omitempty"`

	// refused says that the commit failed for a cause which the user can fix before repeating the call.
	refused bool
	// stashed names the work that a hook has taken out of the working tree.
	stashed []string
	// closing is what the text for people is written from.
	closing *closing
}

type endSummary struct {
	Timestamp       string        `json:"timestamp"`
	Accomplishments []string      `json:"accomplishments"`
	Decisions       []endDecision `json:"decisions"`
	Blockers        []string      `json:"blockers"`
	NextSteps       []string      `json:"nextSteps"`
	FilesChanged    []string      `json:"filesChanged"`
}

type endDecision struct {
	Date      string `json:"date"`
	Status    string `json:"status"`
	Details   string `json:"details"`
	Rationale string `json:"rationale"`
}

type gitResult struct {
	Committed bool               `json:"committed"`
	Hash      string             `json:"hash,omitempty"`
	Files     []string           `json:"files"`
	Reason    string             `json:"reason,omitempty"`
	HeldBack  []gitrepo.HeldBack `json:"heldBack"`
}

// report fills in the result, with each list cut to its share of a reply.
func (c *closing) report() endResult {
	const share = 1600
	r, result := c.record, c.result
	result.Success, result.Record, result.Message, result.closing = true, r.Path, c.describe()+c.whereabouts(), c

	room := trimmer{whole: c.call.ForPerson}
	result.Summary = endSummary{
		Timestamp:       r.Time.Format(time.RFC3339),
		Accomplishments: room.list("accomplishments", r.Accomplishments, share),
		Blockers:        room.list("blockers", r.Blockers, share),
		NextSteps:       room.list("nextSteps", r.NextSteps, share),
		FilesChanged:    room.list("filesChanged", r.FilesChanged, share),
	}
	for _, said := range fit(&room, "decisions", r.Decisions, share, func(said string) int { return len(said) + 80 }) {
		_, reason := prose.Reason(said)
		decision := endDecision{Date: result.Summary.Timestamp, Status: "accepted", Details: said, Rationale: reason}
		result.Summary.Decisions = append(result.Summary.Decisions, decision)
	}
	result.Items = fit(&room, "items (list_items has all)", briefItems(openItems(c.memory, &r), 100), 2*share, briefItem.size)
	result.Lapsed = fit(&room, "lapsed (list_items has all)", briefItems(c.memory.Ledger().LapsedBy(r.ID), 100), share, briefItem.size)
	result.Ticked = fit(&room, "ticked", result.Ticked, share, func(t agentos.Tick) int { return len(t.Item) + len(t.Accomplishment) + 80 })
	result.Git.Files = c.clean.list(room.list("git.files", result.Git.Files, share))
	result.Git.HeldBack = fit(&room, "git.heldBack", result.Git.HeldBack, share, func(h gitrepo.HeldBack) int { return len(h.Path) + len(h.Reason) + len(h.Rule) + 48 })
	result.GitCommit = strings.Join(room.list("gitCommit (in lines)", strings.Split(result.GitCommit, "\n"), 2*share), "\n")
	result.Diff = room.diff(result.Diff, 5*share)
	result.Warnings = room.warnings(slices.Concat(result.stashed, c.clean.warnings(), result.Warnings))
	return result
}

func (c *closing) describe() string {
	git := c.result.Git
	saved, ticked, held := "Session saved in", "Ticked", "Held back"
	if c.in.DryRun {
		saved, ticked, held = "Dry run, nothing written. The session would be saved in", "Would tick", "Would hold back"
	}
	if c.saved {
		saved = "This session was already saved in"
	}
	sentences := []string{saved + " " + c.record.Path + "."}
	if n := len(c.result.Ticked); n > 0 {
		sentences = append(sentences, ticked+" "+page.Count(n, "roadmap item")+".")
	}
	if n := len(c.memory.Ledger().LapsedBy(c.record.ID)); n > 0 {
		sentences = append(sentences, "Left out, and so no longer in the brief: "+page.Count(n, "earlier item")+" (see lapsed).")
	}
	switch {
	case git.Committed:
		sentences = append(sentences, fmt.Sprintf("Committed %s as %.7s.", page.Count(len(git.Files), "file"), git.Hash))
	case git.Reason == "":
		sentences = append(sentences, "Would commit "+page.Count(len(git.Files), "file")+", if git's hooks agree.")
	default:
		sentences = append(sentences, "No commit: "+strings.TrimRight(text.Shorten(git.Reason, 500), ".")+".")
	}
	sentences = append(sentences, c.result.stashed[:min(len(c.result.stashed), 3)]...)
	if c.result.refused && !c.in.DryRun {
		sentences = append(sentences, "Once that is fixed, repeat this call to commit.")
	}
	if n := len(git.HeldBack); n > 0 {
		var names []string
		for _, file := range secretsFirst(git.HeldBack)[:min(n, 3)] {
			names = append(names, file.Path)
		}
		if n > len(names) {
			names = append(names, "…")
		}
		sentences = append(sentences, fmt.Sprintf("%s %s: %s (see git.heldBack).", held, page.Count(n, "file"), strings.Join(names, ", ")))
	}
	return strings.Join(append(sentences, c.describeSinks()...), " ")
}
