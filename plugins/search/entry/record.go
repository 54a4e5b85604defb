package entry

import (
	"cmp"
	"slices"
	"strings"

	"github.com/carryover/carryover/plugins/internal/ledger"
	"github.com/carryover/carryover/plugins/internal/record"
	"github.com/carryover/carryover/plugins/internal/secrets"
)

// SplitRecord returns a record's session and its decisions, rules and tasks.
// Steps and blockers stay in the session. It fails for what is no whole record.
func SplitRecord(file File) ([]Entry, error) {
	var at record.Layout
	r, err := record.ParseInto(&at, []byte(file.Text))
	if err != nil {
		return nil, err
	}
	lines := strings.Split(file.redacted(), "\n")
	drop := func(start, end int) { clear(lines[min(start, len(lines)):min(end, len(lines))]) }
	kinds := map[string]ledger.Kind{"decisions made": ledger.Decision, "rules": ledger.Rule, "tasks": ledger.Task}
	type listing struct {
		kind ledger.Kind
		text string
	}
	lineOf := map[listing]int{}
	for _, list := range at.Lists {
		kind, isTaken := kinds[list.Name]
		if isTaken || len(list.Items) == 0 && listHeading.MatchString(list.Name) {
			drop(list.Start, list.End)
		}
		for _, item := range slices.Backward(list.Items) {
			lineOf[listing{kind, item.Text}] = item.Line + 1
		}
	}
	var items []Entry
	for _, item := range ledger.Fold([]*record.Record{&r}).Items {
		if !item.Kind.IsThreaded() {
			e := listed(string(item.Kind), secrets.RedactKeepingLines(item.Wording()))
			e.Record, e.Item, e.Apart, e.Date, e.Line = r.ID, item.ID, r.Kind == record.KindItems, r.Time, lineOf[listing{item.Kind, item.Text}]
			items = append(items, e)
		}
	}
	if r.Kind == record.KindItems {
		return items, nil
	}

	drop(at.Marker, at.Marker+1)
	front := lines[:min(at.Summary, len(lines))]
	for i, line := range front {
		if r.Branch == "" || !strings.HasPrefix(line, "branch:") { // people search for a branch's name
			front[i] = ""
		}
	}
	body := withoutRepeats(strings.Join(lines[len(front):], "\n"), items)
	session := Entry{
		Kind: Session, Title: cmp.Or(sessionTitle(body), file.Name), Key: Session + " " + r.ID, Record: r.ID,
		Date: r.Time, Text: strings.Join(front, "\n") + "\n" + body, Line: 1,
	}
	if !hasWord(session.Text) {
		return items, nil
	}
	return append([]Entry{session}, items...), nil
}
