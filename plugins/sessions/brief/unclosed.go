package brief

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/carryover/carryover/plugins/internal/handoff"
	"github.com/carryover/carryover/plugins/internal/history"
	"github.com/carryover/carryover/plugins/internal/record"
	"github.com/carryover/carryover/plugins/internal/transcript"
)

const (
	recentTranscripts = 14 * 24 * time.Hour
	// mostOpened is how many transcripts are looked at, newest first, to find
	// mostUnclosed with real work. As many short exchanges are kept too.
	mostOpened   = 40
	mostUnclosed = 3
	// mostClosed is how many closed transcripts are quoted for the rules that the person gave.
	mostClosed = 2
	// headBytes holds the start of a session, where its goal and ground rules are.
	headBytes = 256 << 10
	// glanceBytes is how much of the end is read of a session that will only get a line.
	glanceBytes = 512 << 10
)

// conversation is a session as its client logged it.
type conversation struct {
	*handoff.Session
	at             time.Time
	client, source string
	// tree is the working tree that it ran in, unless that is the reader's.
	tree string
	// folder is where in that tree it started, unless that is the top or the reader's.
	folder string
}

type transcriptKey struct{ client, id string }

// located is a transcript and the working tree that it was found for.
type located struct {
	transcript.Transcript
	top       string
	elsewhere bool
}

// findTranscripts lists the newest logs of each of the project's working trees, and of its former paths.
// Those of the reader's tree come first, and then the newest.
func (r Request) findTranscripts(ctx context.Context, since time.Time, unreadable func(error)) (all []located) {
	forgotten, _ := history.Of(r.Store.Project).Forgotten() // a folder that cannot be read is reported with the records
	find := func(top string, elsewhere bool, until time.Time) {
		count := 0
		for t := range transcript.Find(ctx, transcript.Query{Workspace: top, Except: r.Except, Since: since, Unreadable: unreadable}) {
			if (until.IsZero() || t.Modified.Before(until)) && !slices.Contains(forgotten, history.ID(t.Client, t.ID)) {
				all = append(all, located{t, top, elsewhere})
			}
			if count++; count == mostOpened {
				break
			}
		}
	}
	p := r.Store.Project
	for i, tree := range p.Trees() {
		find(tree, i > 0, time.Time{})
	}
	for _, former := range p.Former {
		if former.Until.After(since) {
			find(former.Path, false, former.Until)
		}
	}
	slices.SortStableFunc(all, func(a, b located) int { return b.Modified.Compare(a.Modified) })
	return slices.Concat(split(all, func(t located) bool { return !t.elsewhere }))
}

// readTranscripts reads the work that no record covers, in any client, newest first.
// It reads all of the session that will lead and of those quoted for their rules, and only the ends of the others.
func (h *past) readTranscripts(ctx context.Context, r Request, since time.Time) {
	logs := r.findTranscripts(ctx, since, h.report)
	if len(logs) == 0 {
		return
	}
	reached, undone := map[transcriptKey]int64{}, r.Store.Undone()
	for _, e := range h.memory.Entries {
		key := transcriptKey{e.Transcript.Client, e.Transcript.ID}
		reached[key] = max(reached[key], e.Transcript.Position)
	}
	read := func(t located, tail int64) (*handoff.Session, error) {
		closedAt := transcript.Position(reached[transcriptKey{t.Client, t.ID}])
		return handoff.Read(ctx, t.Transcript, handoff.Options{Workspace: t.top, Head: headBytes, Tail: tail, ClosedAt: closedAt, Undone: undone})
	}
	glances := make([]func() (*handoff.Session, error), len(logs))
	for i, t := range logs {
		glances[i] = sync.OnceValues(func() (*handoff.Session, error) { return read(t, glanceBytes) })
	}
	var ahead sync.WaitGroup
	defer ahead.Wait()
	seen := map[transcriptKey]bool{}
	var working, short, ended int
	hasLead := false
	glanced := map[*handoff.Session]located{}
	for i, t := range logs {
		if i > 0 && t.elsewhere && !logs[i-1].elsewhere {
			working = 0 // other working trees get lines of their own
		}
		key := transcriptKey{t.Client, t.ID}
		if seen[key] || t.ID == r.InContext { // a rewind may go on in a new file under the same id
			continue
		}
		if seen[key] = true; working == mostUnclosed || len(seen) > 2*mostOpened {
			h.unopened = h.unopened || reached[key] == 0
			continue
		}
		var s *handoff.Session
		var err error
		if !hasLead && reached[key] == 0 && t.Size > headBytes+glanceBytes { // it will probably lead
			for _, next := range glances[i+1 : min(i+mostUnclosed, len(logs))] {
				ahead.Go(func() { _, _ = next() })
			}
			s, err = read(t, r.Tail)
		} else if s, err = glances[i](); err == nil && !s.Whole() && (s.Open && !hasLead || !s.Open && ended < mostClosed) {
			s, err = read(t, r.Tail)
		} else if err == nil && !s.Whole() {
			glanced[s] = t
		}
		if err != nil {
			h.report(err)
			continue
		}
		c := h.locate(s, t)
		switch s.Hurried = r.Hurried; {
		case s.JustBegun(), slices.ContainsFunc(h.conversations, func(newer conversation) bool { return newer.Continues(s) }):
			continue
		case !s.Open:
			if ended++; ended > mostClosed {
				continue
			}
		case s.IsShort():
			if short++; short > mostUnclosed {
				continue
			}
		default:
			working, hasLead = working+1, hasLead || h.takenOverBy(c) == nil
		}
		h.conversations = append(h.conversations, c)
	}
	slices.SortStableFunc(h.conversations, func(a, b conversation) int { return b.at.Compare(a.at) })
	// The latest work need not be in the newest file, as a client or a copy may touch an older one.
	if i := h.leading(); i >= 0 {
		if t, isPart := glanced[h.conversations[i].Session]; isPart {
			if s, err := read(t, r.Tail); err == nil { // otherwise the brief says that it has only a part
				s.Hurried, h.conversations[i].Session = r.Hurried, s
			}
		}
	}
}

// locate adds to a session when and where it ran.
func (s *state) locate(session *handoff.Session, t located) conversation {
	c := conversation{Session: session, at: cmp.Or(session.Last, t.Modified), client: t.Client, source: t.String()}
	if t.elsewhere {
		c.tree = t.top
	}
	if below, inside := transcript.Relative(t.top, t.Dir); inside && t.Dir != "" && below != "." && below != s.folder {
		c.folder = below
	}
	return c
}

func (c conversation) origin(now time.Time) string {
	kind := "never closed"
	if !c.Open {
		kind = closedKind
	} else if c.Closed {
		kind = "went on after its close"
	}
	if c.Open && c.MayBeRunning(now) {
		kind += ", perhaps still running"
	}
	a := account{at: c.at, client: c.client, kind: kind}
	if c.tree != "" {
		a.elsewhere = []string{"in the worktree " + c.tree}
	}
	if c.folder != "" {
		a.elsewhere = append(a.elsewhere, "in folder "+c.folder)
	}
	return a.origin(now)
}

// takenOverBy returns the close that began after a session had ended and declared
// the next steps of its branch. It has said what is left of that session's work.
func (s *state) takenOverBy(c conversation) *record.Record {
	for _, e := range s.memory.Entries {
		if e.Time.Before(c.at) {
			break
		}
		sameBranch := e.Branch == c.Branch || c.Branch == "" && c.tree == "" && e.Branch == s.branch
		if e.Kind == record.KindSession && e.Declares(record.NextSteps) && s.isOwn(e.Record) && sameBranch && cmp.Or(e.Began, e.Time).After(c.at) {
			return e.Record
		}
	}
	return nil
}

// sessionsPart is the conversations' part of the brief.
type sessionsPart struct {
	lead, others []handoff.Section
	sources      []string
	// first says that the lead holds the newest work, and so comes before the records.
	first bool
}

// leading returns the index of the newest session with real work, in this working
// tree if there is one, or -1. Another tree's never goes before this branch's records.
func (h *past) leading() int {
	hasThread := h.lead != nil && h.lead.Branch == h.branch
	for _, wanted := range []func(conversation) bool{
		func(c conversation) bool { return c.tree == "" && !c.IsShort() },
		func(c conversation) bool { return !hasThread && !c.IsShort() },
		func(c conversation) bool { return c.tree == "" && !c.Closed },
	} {
		if i := slices.IndexFunc(h.conversations, func(c conversation) bool { return c.Open && wanted(c) && h.takenOverBy(c) == nil }); i >= 0 {
			return i
		}
	}
	return -1
}

// tellConversations gives the room to one session, and a line to each other.
func (h *past) tellConversations(budget handoff.Budget) (t sessionsPart) {
	if h.only != nil {
		return h.tellOne(budget)
	}
	lead := h.leading()
	others := handoff.Section{Heading: "## Other sessions"}
	var rules []handoff.Section
	addLine := func(c conversation, text string) {
		others.Lines = append(others.Lines, handoff.Line{Text: "- " + c.origin(h.now) + ": " + text, Rank: 17 + 8*len(others.Lines)})
	}
	for i, c := range h.conversations {
		switch successor := h.takenOverBy(c); {
		case i == lead:
			later := len(h.accounts) > 0 && h.accounts[0].at.After(c.at) && len(h.accounts[0].elsewhere) == 0
			t.first = !later && (!c.IsShort() || len(h.accounts) == 0)
			t.lead = c.sections(later, t.first, budget, h.now)
		case c.Open && successor != nil:
			addLine(c, "The close of "+stamp(successor.Time, h.now)+" took over from it. "+c.Topic(budget))
		case c.Open:
			addLine(c, c.Line(budget))
		default:
			quoted := c.Rules(budget)
			if len(quoted) == 0 {
				continue
			}
			rules = append(rules, handoff.Section{
				Heading: "## Said by the user (" + c.origin(h.now) + "; history, and perhaps meant for that session alone)",
				Lines:   handoff.Bullets(quoted, 23+10*len(rules), 0),
			})
		}
		t.sources = append(t.sources, c.source)
	}
	if h.unopened {
		others.Lines = append(others.Lines, handoff.Line{Text: "- There are older sessions too, which list_history shows.", Rank: 17 + 8*len(others.Lines)})
	}
	t.others = append([]handoff.Section{others}, rules...)
	return t
}

// sections gives a session that is not the main news half the room, and lower ranks.
func (c conversation) sections(followed, first bool, budget handoff.Budget, now time.Time) []handoff.Section {
	if first {
		return c.Sections(handoff.LeadHeading+" ("+c.origin(now)+")", budget)
	}
	title := "A short session since"
	if followed {
		title = "An earlier session, which the work above may have finished"
	}
	budget.Tokens /= 2
	sections := c.Sections("## "+title+" ("+c.origin(now)+")", budget)
	for _, section := range sections {
		for i := range section.Lines {
			section.Lines[i].Rank += 15
		}
	}
	return sections
}
