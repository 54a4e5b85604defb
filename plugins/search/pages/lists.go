package pages

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/carryover/carryover/plugins/internal/history"
	"github.com/carryover/carryover/plugins/internal/ledger"
	"github.com/carryover/carryover/plugins/internal/record"
)

type overview struct {
	Lists []itemList
	// Ended are the decisions that no longer hold, newest first.
	Ended    []item
	Latest   []*session
	Sessions int
}

type itemList struct {
	Kind    ledger.Kind
	Heading string
	Items   []item
}

type item struct {
	ID, Text, Branch, Author string
	Time                     time.Time
	// From is nil for an item that was added outside any session.
	From *session
	// End says what became of it.
	End string
}

func (s *site) overview() ([]byte, error) {
	const latest = 6
	body := overview{Latest: s.sessions[:min(len(s.sessions), latest)], Sessions: len(s.sessions)}
	state := s.memory.Ledger()
	for _, list := range []itemList{
		{Kind: ledger.Blocker, Heading: "Blockers"}, {Kind: ledger.Step, Heading: "Next steps"}, {Kind: ledger.Task, Heading: "Tasks"},
		{Kind: ledger.Rule, Heading: "Rules"}, {Kind: ledger.Decision, Heading: "Decisions"},
	} {
		for _, open := range state.Current(list.Kind) {
			list.Items = append(list.Items, s.item(open))
		}
		if len(list.Items) > 0 {
			body.Lists = append(body.Lists, list)
		}
	}
	for _, decision := range slices.Backward(state.Items) {
		if decision.Kind == ledger.Decision && decision.Status != ledger.Open && !decision.Repeats {
			body.Ended = append(body.Ended, s.item(decision))
		}
	}
	return render(s, overviewPage, "Overview", body)
}

func (s *site) item(i *ledger.Item) item {
	r := i.Record
	shown := item{ID: i.ID, Text: record.Shown(i.Wording()), Branch: line(r.Branch), Author: line(r.Author), Time: r.Time, From: s.ofRecord[r.ID]}
	switch {
	case i.ReplacedBy != nil:
		shown.End = "Replaced by: " + line(i.ReplacedBy.Wording())
	case i.EndedBy != nil:
		shown.End = strings.TrimSuffix("Ended as "+string(i.Status)+": "+line(i.EndedBy.Why), ": ")
	}
	return shown
}

type timeline struct {
	Days    []*day
	Clients []string
}

type day struct {
	// Date is as in 2026-03-04.
	Date, Heading string
	// Visits run from new to old.
	Visits []visit
}

// visit is a session's work on one day.
type visit struct {
	*session
	// From is when that began.
	From time.Time
}

// Resumes says that its conversation began on an earlier day.
func (v visit) Resumes() bool {
	return v.source.Kept != nil && v.source.Kept.Began().Local().Format(time.DateOnly) < v.From.Format(time.DateOnly)
}

// timeline has a session on each day that it was at work, as list_history does.
func (s *site) timeline() ([]byte, error) {
	days, clients := map[string]*day{}, map[string]bool{}
	for _, one := range s.sessions {
		clients[one.Client.Title] = true
		for date, from := range firstOnEachDay(one.source.Active()) {
			if days[date] == nil {
				days[date] = &day{Date: date, Heading: from.Format("Monday 2 January 2006")}
			}
			days[date].Visits = append(days[date].Visits, visit{one, from})
		}
	}
	body := timeline{Clients: slices.Sorted(maps.Keys(clients))}
	for _, date := range slices.Backward(slices.Sorted(maps.Keys(days))) {
		slices.SortStableFunc(days[date].Visits, func(a, b visit) int { return b.From.Compare(a.From) })
		body.Days = append(body.Days, days[date])
	}
	return render(s, timelinePage, "Timeline", body)
}

func firstOnEachDay(active []history.Stretch) map[string]time.Time {
	// longest keeps a log with a wrong clock from filling years.
	const longest = 31
	first := map[string]time.Time{}
	note := func(at time.Time) {
		if date := at.Format(time.DateOnly); first[date].IsZero() || at.Before(first[date]) {
			first[date] = at
		}
	}
	for _, stretch := range active {
		from := stretch.From.Local()
		note(from)
		note(stretch.To.Local())
		for later := 1; later <= longest; later++ {
			midnight := time.Date(from.Year(), from.Month(), from.Day()+later, 0, 0, 0, 0, time.Local)
			if midnight.After(stretch.To) {
				break
			}
			note(midnight)
		}
	}
	return first
}

type directory struct {
	// Path ends in a slash.
	Path  string
	Files []*file
}

type file struct {
	Path, Name string
	// Changes run from new to old.
	Changes []change
}

type change struct {
	*session
	When time.Time
	// Turn is nil where only a record names the file.
	Turn *int
}

func (s *site) files() ([]byte, error) {
	byPath := map[string]*file{}
	for _, one := range s.sessions {
		for _, action := range one.files {
			if byPath[action.Text] == nil {
				shown := line(action.Text)
				byPath[action.Text] = &file{Path: shown, Name: path.Base(shown)}
			}
			byPath[action.Text].Changes = append(byPath[action.Text].Changes, changeOf(one, action))
		}
	}
	var body []directory
	for _, f := range slices.SortedFunc(maps.Values(byPath), func(a, b *file) int {
		return cmp.Or(cmp.Compare(path.Dir(a.Path), path.Dir(b.Path)), cmp.Compare(a.Name, b.Name))
	}) {
		slices.SortStableFunc(f.Changes, func(a, b change) int { return b.When.Compare(a.When) })
		if dir := path.Dir(f.Path) + "/"; len(body) == 0 || body[len(body)-1].Path != dir {
			body = append(body, directory{Path: dir})
		}
		body[len(body)-1].Files = append(body[len(body)-1].Files, f)
	}
	return render(s, filesPage, "Files", body)
}

func changeOf(s *session, action history.Action) change {
	if action.From.IsZero() {
		return change{session: s, When: s.Time}
	}
	return change{s, action.From, &action.Turn}
}
