package sessions

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"
	"time"

	"github.com/carryover/carryover/plugins/internal/record"
	"github.com/carryover/carryover/plugins/sessions/gitrepo"
	"github.com/carryover/carryover/sdk"
)

// readProvenance returns the author, the project and the remote, for a record and its entry.
func (s *site) readProvenance(ctx context.Context) gitrepo.Provenance {
	provenance := gitrepo.Provenance{Project: filepath.Base(s.root.Dir())}
	if s.repo != nil {
		provenance = s.repo.Provenance(ctx)
	}
	var clean redactor
	provenance.Author, provenance.Remote = clean.text(provenance.Author), clean.text(provenance.Remote)
	return provenance
}

// entryOf is a redacted record as sinks receive it.
func entryOf(r record.Record, provenance gitrepo.Provenance, commit string) sdk.Entry {
	return sdk.Entry{
		ID: r.ID, Kind: record.KindSession, Title: r.Title(), Time: r.Time, Markdown: r.Document(), Summary: r.Summary,
		Accomplishments: r.Accomplishments, Decisions: r.Decisions, Blockers: r.Blockers, NextSteps: r.NextSteps,
		FilesChanged: r.FilesChanged, Branch: r.Branch, Commit: commit,
		Author: r.Author, Client: r.Client, Project: provenance.Project, Remote: provenance.Remote,
	}
}

// keptBack reports whether the close goes to no sink. A repeat without the argument publish follows the saved record.
func (c *closing) keptBack() bool {
	if c.in.Publish != nil {
		return !*c.in.Publish
	}
	return c.record.KeptBack
}

func (c *closing) publish() error {
	if c.keptBack() {
		return nil
	}
	return c.call.Publish(entryOf(c.record, c.provenance, c.result.Git.Hash))
}

// describeSinks covers the cases in which the host reports no delivery: a dry run, and publish: false.
func (c *closing) describeSinks() []string {
	sinks := strings.Join(c.call.Sinks, ", ")
	switch {
	case sinks == "":
	case c.keptBack() && !c.record.KeptBack:
		return []string{"It was first closed without publish: false, so it may have reached " + sinks + "; if it still waits, `carryover outbox drop " + c.record.ID + "` stops it."}
	case c.keptBack() && c.in.DryRun:
		return []string{"Would not send it to " + sinks + "."}
	case c.keptBack():
		return []string{"Not sent to " + sinks + "; `carryover publish " + c.record.ID + "` would send it."}
	case c.in.DryRun:
		return []string{"Would send it to " + sinks + "."}
	}
	return nil
}

func listSessions(ctx context.Context, call *sdk.Call[Settings], query sdk.SessionQuery) ([]sdk.Session, error) {
	s, err := openSite(ctx, call)
	if err != nil {
		return nil, err
	}
	var sessions []sdk.Session
	provenance, counted, oldest := s.readProvenance(ctx), 0, time.Now()
	m := s.recall(ctx)
	for _, problem := range m.Problems {
		sessions = append(sessions, sdk.Session{Problem: new(redactor).text(problem)})
	}
	for _, e := range m.Entries {
		if e.Time.Before(query.Since) || query.Limit > 0 && counted == query.Limit {
			break
		}
		if e.Kind != record.KindSession {
			continue
		}
		r, err := m.Whole(e)
		if err != nil {
			sessions = append(sessions, sdk.Session{Problem: new(redactor).text(err.Error())})
			continue
		}
		var clean redactor
		r = clean.stored(r)
		r.Author, r.Branch, r.Client = clean.text(r.Author), clean.text(r.Branch), clean.text(r.Client)
		sessions, oldest = append(sessions, sdk.Session{Entry: entryOf(r, provenance, ""), KeptBack: r.KeptBack}), r.Time
		if !r.KeptBack {
			counted++
		}
	}
	var closings map[string]gitrepo.Closing
	if s.repo != nil {
		closings = s.repo.Closings(ctx, oldest.Add(-time.Second))
	}
	for i := range sessions {
		entry := &sessions[i].Entry
		// An older record names no author, but its commit does.
		entry.Commit, entry.Author = closings[entry.ID].Hash, cmp.Or(entry.Author, closings[entry.ID].Author)
		sessions[i].ByAnother = entry.Author != "" && entry.Author != provenance.Author
	}
	return sessions, ctx.Err()
}
