package brief

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/carryover/carryover/plugins/internal/handoff"
	"github.com/carryover/carryover/plugins/internal/history"
	"github.com/carryover/carryover/plugins/internal/ledger"
	"github.com/carryover/carryover/plugins/internal/memory"
	"github.com/carryover/carryover/plugins/internal/record"
)

// state is the project's items, as one person on one branch is to see them.
type state struct {
	memory *memory.Memory
	isOwn  func(*record.Record) bool
	// branch and folder are where the reader is.
	branch, folder string
	now            time.Time
	// lead is the newest record of the reader's thread on this branch, or else of their newest thread.
	lead *record.Record
	// only is the one session that the brief is on, if it was asked for.
	only *history.Session

	// sources are the records whose items are shown.
	sources []string
}

func newState(m *memory.Memory, author, branch string, now time.Time) state {
	s := state{memory: m, isOwn: m.IsOwn(author), branch: branch, folder: m.Project.Below(m.Workspace.Dir()), now: now}
	for _, e := range m.Entries {
		if e.Kind == record.KindItems || !s.isOwn(e.Record) {
			continue
		}
		if s.lead == nil || e.Branch == branch {
			s.lead = e.Record
		}
		if e.Branch == branch {
			break
		}
	}
	return s
}

func (s *state) leads(r *record.Record) bool {
	if s.only != nil {
		return s.tells(r)
	}
	return s.lead != nil && r.Branch == s.lead.Branch && s.isOwn(r)
}

// elsewhere names the author, branch and folder of a record where they are not the reader's.
func (s *state) elsewhere(r *record.Record, withBranch bool) (facts []string) {
	if !s.isOwn(r) {
		facts = append(facts, "by "+cmp.Or(r.Author, "someone else"))
	}
	if withBranch && r.Branch != s.branch && r.Branch != "" {
		facts = append(facts, "on branch "+r.Branch)
	}
	if r.Folder != s.folder && r.Folder != "" {
		facts = append(facts, "in folder "+r.Folder)
	}
	return facts
}

// sections shows the open items. Their ranks start at base, except that rules, tasks and remembered decisions always rank high.
func (s *state) sections(base int) []handoff.Section {
	var sections []handoff.Section
	var others []*ledger.Item
	for _, part := range []struct {
		kind        ledger.Kind
		title       string
		first, step int
	}{{ledger.Step, "Next", base + 1, 3}, {ledger.Blocker, "Blockers", base + 5, 6}} {
		own, rest := split(s.current(part.kind), func(item *ledger.Item) bool { return s.only != nil || s.leads(item.Record) })
		others = append(others, rest...)
		if len(own) > 0 {
			heading := "## " + part.title
			if s.lead.Branch != s.branch && s.lead.Branch != "" {
				heading += " (on branch " + handoff.Clean(s.lead.Branch, longestItem/2) + ")"
			}
			sections = append(sections, handoff.Section{Heading: heading, Lines: s.lines(own, mostShown, part.first, part.step)})
		}
	}
	const mostLasting = 200
	remembered, decided := split(s.lasting(ledger.Decision), func(item *ledger.Item) bool { return item.Record.Kind == record.KindItems })
	return append(sections,
		handoff.Section{Heading: "## Rules", Lines: s.lines(s.lasting(ledger.Rule), mostLasting, 3, 0)},
		handoff.Section{Heading: "## Tasks", Lines: s.lines(s.lasting(ledger.Task), mostLasting, 7, 0)},
		handoff.Section{Heading: "## Decisions", Lines: append(
			s.lines(remembered, mostLasting, 9, 0), s.lines(decided, mostShown/2, base+12, 4)...)},
		s.otherThreads(others, base))
}

// split parts a list into what passes a test and the rest, each in its order.
func split[T any](all []T, test func(T) bool) (passed, rest []T) {
	for _, one := range all {
		if test(one) {
			passed = append(passed, one)
		} else {
			rest = append(rest, one)
		}
	}
	return passed, rest
}

// lasting returns the open items of a kind, with those that were made on this machine first.
func (s *state) lasting(kind ledger.Kind) []*ledger.Item {
	return slices.Concat(split(s.current(kind), func(item *ledger.Item) bool { return s.memory.Entry(item.Record).InHome }))
}

// lines lists items. Each one that came with the repository ranks lower than the last, so that many of them cannot push out the reader's own.
func (s *state) lines(items []*ledger.Item, most, rank, step int) (lines []handoff.Line) {
	for _, item := range items[:min(len(items), most)] {
		r, entry := item.Record, s.memory.Entry(item.Record)
		// What the workspace holds has been merged into this branch.
		facts := append([]string{s.memory.Ledger().ShortID(item), age(r.Time, s.now)}, s.elsewhere(r, !item.Kind.IsThreaded() && !entry.InWorkspace)...)
		size := longestItem
		if r.Kind == record.KindItems || item.Kind == ledger.Rule {
			size = longestRule
		}
		text := handoff.Paragraph(handoff.Clean(item.Wording(), size)) + " [" + handoff.Clean(strings.Join(facts, ", "), longestItem/2) + "]"
		lines = append(lines, handoff.Line{Text: "- " + text, Rank: rank})
		if rank += step; !entry.InHome && step == 0 {
			rank += 2
		}
		s.sources = append(s.sources, r.Path)
	}
	if len(items) > most {
		lines = append(lines, handoff.Line{Text: fmt.Sprintf("- (and %d more, which list_items shows)", len(items)-most), Rank: rank})
	}
	return lines
}

func age(at, now time.Time) string {
	const day = 24 * time.Hour
	switch since := now.Sub(at); {
	case since < time.Hour:
		return fmt.Sprintf("%dm ago", max(since/time.Minute, 0))
	case since < day:
		return fmt.Sprintf("%dh ago", since/time.Hour)
	default:
		return fmt.Sprintf("%dd ago", since/day)
	}
}

// otherThreads gives a line to each recent thread but the leading one, the reader's own first.
func (s *state) otherThreads(open []*ledger.Item, base int) handoff.Section {
	const mostThreads, recent = 8, 30 * 24 * time.Hour
	fewItems := 3
	if s.lead == nil { // a newcomer has nothing else to go by
		fewItems = 8
	}
	threadOf := func(r *record.Record) ledger.Thread {
		if s.isOwn(r) {
			return ledger.Thread{Branch: r.Branch}
		}
		return ledger.ThreadOf(r)
	}
	items := map[ledger.Thread][]*ledger.Item{}
	for _, item := range open {
		items[threadOf(item.Record)] = append(items[threadOf(item.Record)], item)
	}
	var newest []memory.Entry
	seen, older := map[ledger.Thread]bool{}, 0
	for _, e := range s.memory.Entries {
		if thread := threadOf(e.Record); e.Kind != record.KindItems && s.only == nil && !s.leads(e.Record) && !seen[thread] {
			if seen[thread] = true; s.lead == nil || s.now.Sub(e.Time) < recent || len(items[thread]) > 0 && s.now.Sub(e.Time) < 3*recent {
				newest = append(newest, e)
			} else if len(items[thread]) > 0 {
				older++
			}
		}
	}
	newest = slices.Concat(split(newest, func(e memory.Entry) bool { return s.isOwn(e.Record) }))
	section := handoff.Section{Heading: "## Other threads (not this session's steps)"}
	for i, e := range newest[:min(len(newest), mostThreads)] {
		facts := append(s.elsewhere(e.Record, true), age(e.Time, s.now))
		line := handoff.Clean(strings.Join(facts, ", "), longestItem/2) + ":"
		if r, err := s.memory.Whole(e); err == nil {
			if r = s.memory.Ledger().StillTrue(r); r.Summary != "" || len(r.Accomplishments) > 0 {
				line += " " + strings.TrimSuffix(handoff.Clean(r.Title(), longestItem/2), ".") + "."
			}
		}
		left := items[threadOf(e.Record)]
		for _, item := range left[:min(len(left), fewItems)] {
			line += fmt.Sprintf(" Open %s: %s [%s].", item.Kind, strings.TrimSuffix(handoff.Clean(item.Text, longestItem/3), "."), s.memory.Ledger().ShortID(item))
		}
		if len(left) > fewItems {
			line += fmt.Sprintf(" %d more are open.", len(left)-fewItems)
		}
		section.Lines = append(section.Lines, handoff.Line{Text: "- " + line, Rank: base + 16 + 5*i})
		s.sources = append(s.sources, e.Path)
	}
	if more := max(len(newest)-mostThreads, 0) + older; more > 0 {
		section.Lines = append(section.Lines, handoff.Line{Text: fmt.Sprintf("- (%d more; list_items shows their open items)", more), Rank: base + 16 + 5*mostThreads})
	}
	return section
}
