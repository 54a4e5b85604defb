package entry

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/carryover/carryover/plugins/internal/decisionlog"
	"github.com/carryover/carryover/plugins/internal/prose"
	"github.com/carryover/carryover/plugins/internal/text"
)

// splitDecisions reads a decision log.
func splitDecisions(file Entry) []Entry {
	var entries []Entry
	var taken []span
	log := file.Text
	for _, d := range decisionlog.Parse(log) {
		if len(taken) > 0 && d.Start < taken[len(taken)-1].End {
			continue
		}
		taken = append(taken, d.Span)
		title, whole := d.Title.In(log), strings.TrimSpace(d.In(log))
		e := listed(Decision, title)
		if d.IsSection() {
			_, words := decisionlog.CutLead(title)
			e.Title, e.Key = titleOf(cmp.Or(words, title)), statementKey(Decision, cmp.Or(d.Value("decision").In(log), words))
		} else if prose.IsFiller(title) {
			continue
		} else if d.Marker != decisionlog.RowMarker {
			whole = strings.TrimSpace(log[d.Title.Start:d.End])
		}
		e.Status = strings.ToLower(strings.Trim(titleOf(d.Value("status").In(log)), "*_`. "))
		e.Date, e.Text, e.Line = cmp.Or(findDate(d.Value("date").In(log)), e.Date), strings.TrimSuffix(whole, "\n---"), d.Line
		entries = append(entries, e)
	}
	// What is left is mostly a preamble, but a person may have written anything there.
	file.Text, file.Date = blank(log, taken...), time.Time{}
	if hasWord(file.Text) {
		entries = append(entries, file)
	}
	return entries
}

// listed makes an entry of a list item's text.
func listed(kind, item string) Entry {
	lead, words := decisionlog.CutLead(item)
	return Entry{Kind: kind, Title: titleOf(cmp.Or(statement(words), item)), Key: statementKey(kind, words), Date: findDate(lead), Text: item}
}

// asideStart finds what prose.Reason leaves of a reason or a remark.
var asideStart = regexp.MustCompile(`(?i)\b(?:because|since|so that|due to|in order to|parce que|why\**:|reason\**:|rationale\**:)|[.;:]\s|\s[-–—]\s|\s\(`)

// statement is what was decided, without the reason.
func statement(decision string) string {
	choice, _ := prose.Reason(decision[:min(len(decision), MaxPart)]) // as the decisions log parts them
	if at := asideStart.FindStringIndex(choice); at != nil && at[0] > 0 {
		choice = choice[:at[0]]
	}
	return strings.TrimRight(choice, " ,.-–—")
}

func statementKey(kind, decision string) string {
	if key := text.Key(statement(decision)); key != "" {
		return kind + " " + key
	}
	return ""
}

// Covers reports whether a decision has all the words of another with its key. Two
// that make one statement for different reasons do not cover each other.
func (e Entry) Covers(other Entry) bool {
	// Views join a statement and its reason with words of their own.
	said := text.SetOf("because since why reason rationale " + text.Key(e.Text))
	choice, reason := prose.Reason(other.Text)
	needed := strings.Fields(text.Key(choice + " " + reason))
	if strings.HasSuffix(other.Text, "…") && len(needed) > 0 {
		needed = needed[:len(needed)-1] // a summary may have cut it short
	}
	return !slices.ContainsFunc(needed, func(word string) bool { return !said[word] })
}
