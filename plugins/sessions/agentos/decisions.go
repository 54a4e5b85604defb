package agentos

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/carryover/carryover/plugins/internal/decisionlog"
	"github.com/carryover/carryover/plugins/internal/markdown"
	"github.com/carryover/carryover/plugins/internal/prose"
	"github.com/carryover/carryover/plugins/internal/text"
	"github.com/carryover/carryover/sdk/safefile"
)

// Decision is one entry for the log.
type Decision struct {
	Details string
	// Rationale may be empty.
	Rationale string
	Date      time.Time
	// MayBeTopic says that Details may be only a topic, as in "Auth: use JWT", which several decisions share.
	MayBeTopic bool
}

// longestHeading bounds a title, in characters with its ellipsis, when the entry has the full text below it.
const longestHeading = 73

// appendDecisions adds the decisions that the log lacks, and keeps every byte before them.
func appendDecisions(log safefile.Text, decisions []Decision) (string, error) {
	entries := decisionlog.Parse(log.Body)
	style, said := readStyle(log.Body, entries), statements(log.Body, entries)
	id, words := style.highestID, sync.OnceValue(func() string { return text.Key(log.Body) })
	var added strings.Builder
	for _, decision := range decisions {
		statement := statementKey(markdown.Inert(decision.Details))
		isNewOnTopic := decision.MayBeTopic && !strings.Contains(words(), text.Key(markdown.Inert(decision.Rationale)))
		if statement == "" || said[statement] && !isNewOnTopic {
			continue
		}
		said[statement] = true
		id++
		added.WriteString(style.entry(decision, id))
	}
	if added.Len() == 0 {
		return log.Body, nil
	}
	if markdown.EndsOpen(log.Body) {
		return "", errors.New("it ends inside a code fence or a comment; close that")
	}
	addition := added.String()
	if style.marker == decisionlog.RowMarker { // a blank line would end the table
		end := len(strings.TrimRight(log.Body, "\r\n"))
		return log.Body[:end] + log.Fit("\n"+strings.TrimSuffix(addition, "\n")) + log.Body[end:], nil
	}
	switch tail := strings.ReplaceAll(log.Body, "\r", ""); {
	case tail == "" || strings.HasSuffix(tail, "\n\n"):
		addition = strings.TrimPrefix(addition, "\n")
	case !strings.HasSuffix(tail, "\n"):
		addition = "\n" + addition
	}
	return log.Body + log.Fit(addition), nil
}

// statements holds the key of each whole title, decision and paragraph: a
// decision to "use X" is not found in one to "never use X". What an entry says
// under its alternatives was not decided.
func statements(log string, entries []decisionlog.Entry) text.Set {
	said := text.Set{}
	for _, e := range entries {
		said[statementKey(e.Title.In(log))], said[statementKey(e.Value("decision").In(log))] = true, true
	}
	rejected := false
	for b := range prose.Blocks(markdown.PlainSpaces(log)) {
		if b.Level > 0 {
			rejected = decisionlog.IsAlternatives(b.Text)
		}
		if !rejected {
			said[statementKey(b.Text)] = true
		}
	}
	return said
}

// statementKey is the text.Key of a decision without what the log adds to it: a date, a number, a reason or an ending.
func statementKey(decision string) string {
	decision, _, _ = strings.Cut(withoutMark(text.OneLine(decision)), reasonLead)
	_, words := decisionlog.CutLead(strings.ReplaceAll(decision, `\`, ""))
	return text.Key(words)
}

// reasonLead joins a decision and its reason where the log has no place for a reason.
const reasonLead = " — Why: "

// entry begins with a blank line, unless it continues a list or a table.
func (s *style) entry(decision Decision, id int) string {
	day := decision.Date.Format(time.DateOnly)
	details, reason := markdown.Inert(decision.Details), markdown.Inert(decision.Rationale)
	inline := details
	if s.reasonHeading == "" && !s.has("rationale") {
		if strings.Contains(details, reason) {
			reason = ""
		} else if !s.hasHeadings() {
			inline += reasonLead + reason
		}
	}
	var fields []string
	for _, f := range s.fields {
		value := map[string]string{
			"id": renumber(cmp.Or(f.sample, "0"), id, day), "date": day, "status": statusLike(f.sample, ""), "decision": inline, "rationale": reason,
		}[f.Name]
		if s.marker == decisionlog.RowMarker {
			fields = append(fields, strings.ReplaceAll(strings.ReplaceAll(value, `\|`, "|"), "|", `\|`))
		} else if value != "" {
			fields = append(fields, f.Label+value+f.Trail)
		}
	}
	head := s.marker + renumber(s.lead, id, day)
	switch {
	case s.marker == decisionlog.RowMarker:
		return head + strings.Join(fields, " | ") + " |\n"
	case !s.hasHeadings():
		return head + inline + "\n"
	case s.decisionHeading != "" || s.has("decision"):
		head += markdown.Inert(headline(decision.Details))
	default:
		head += details
	}
	parts := []string{s.ruleBefore, head, strings.TrimRight(strings.Join(fields, "\n"), " \t")}
	if s.decisionHeading != "" {
		parts = append(parts, s.decisionHeading, details)
	}
	if reason != "" && !s.has("rationale") {
		parts = append(parts, s.reasonHeading, reason)
	}
	parts = slices.DeleteFunc(append(parts, s.ruleAfter), func(part string) bool { return part == "" })
	return "\n" + strings.Join(parts, "\n\n") + "\n"
}

// headline is a decision without its reason, cut at a word.
func headline(details string) string {
	title, _, _ := strings.Cut(text.OneLine(details), " because ")
	return cmp.Or(text.Shorten(strings.TrimRight(title, ".,; "), longestHeading), details)
}

// statusLike spells a decision's status with a capital unless the sample has none.
func statusLike(sample string, ended Ending) string {
	status := cmp.Or(string(ended), "accepted")
	if sample == "" || sample != strings.ToLower(sample) {
		return strings.ToUpper(status[:1]) + status[1:]
	}
	return status
}
