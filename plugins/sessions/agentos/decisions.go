package agentos

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/carryover/carryover/plugins/internal/markdown"
	"github.com/carryover/carryover/plugins/internal/text"
	"github.com/carryover/carryover/sdk/safefile"
)

// Decision is one entry for the log.
type Decision struct {
	Details string
	// Rationale may be empty. Status defaults to accepted.
	Rationale, Status string
}

// longestHeading bounds a title, in characters, when the entry has the full text below it.
const longestHeading = 72

// appendDecisions adds the decisions that the log lacks, and keeps every byte before them.
func appendDecisions(log safefile.Text, decisions []Decision, date time.Time) (string, error) {
	style, said := readStyle(log.Body), statements(log.Body)
	id := style.highestID
	var added strings.Builder
	for _, decision := range decisions {
		statement := statementKey(decision.Details)
		if statement == "" || said[statement] {
			continue
		}
		said[statement] = true
		id++
		added.WriteString(style.entry(decision, id, date))
	}
	if added.Len() == 0 {
		return log.Body, nil
	}
	if markdown.EndsOpen(log.Body) {
		return "", errors.New("it ends inside a code fence or a comment; close that")
	}
	text := added.String()
	if style.marker == tableMarker { // a blank line would end the table
		end := len(strings.TrimRight(log.Body, "\r\n"))
		return log.Body[:end] + log.Fit("\n"+strings.TrimSuffix(text, "\n")) + log.Body[end:], nil
	}
	switch tail := strings.ReplaceAll(log.Body, "\r", ""); {
	case tail == "" || strings.HasSuffix(tail, "\n\n"):
		text = strings.TrimPrefix(text, "\n")
	case !strings.HasSuffix(tail, "\n"):
		text = "\n" + text
	}
	return log.Body + log.Fit(text), nil
}

var (
	isoDate = regexp.MustCompile(`\d{4}-\d\d-\d\d`)
	// titleLead is what stands in a heading or a list item before the decision's own words.
	titleLead = regexp.MustCompile(`(?i)^(?:(?:\d{4}-\d\d-\d\d|\b(?:DEC|ADR|D)[- ]?\d+\b|decision(?: #?\d+)?:|\d+[.:] )[-–—:.*\])\s]*|[*\[(]+(?:\d{4}-\d\d-\d\d|(?:DEC|ADR|D)[- ]?\d+)[-–—:.*\])\s]*)+`)
	field     = regexp.MustCompile(`^(\*\*([\pL ]{2,20})(?::\*\*|\*\*:)|([\pL ]{2,20}):)\s*(.*?)(\s*)$`)
	serial    = regexp.MustCompile(`\d+`)
)

// statements holds the key of each whole title, field and paragraph: a
// decision to "use X" is not found in one to "never use X". What an entry says
// under its alternatives was not decided.
func statements(log string) map[string]bool {
	said := map[string]bool{}
	var paragraph strings.Builder
	rejected := false
	note := func(text string) {
		text, _, _ = strings.Cut(text, reasonLead)
		said[statementKey(text)] = true
	}
	for line := range markdown.Lines(log) {
		if !line.Continues {
			note(paragraph.String())
			paragraph.Reset()
		}
		text := line.Content
		if line.Kind == markdown.Heading {
			text = strings.TrimLeft(text, "# \t")
			rejected = alternatives.MatchString(text)
		} else if line.Kind != markdown.Prose || rejected {
			continue
		}
		paragraph.WriteString(" " + text)
		for _, cell := range markdown.Cells(text) {
			note(cell)
		}
		said[statementKey(text)] = true
		note(titleLead.ReplaceAllString(text, ""))
		if parts := field.FindStringSubmatch(text); parts != nil && strings.EqualFold(parts[2]+parts[3], "decision") {
			said[statementKey(parts[4])] = true
		}
	}
	note(paragraph.String())
	return said
}

var alternatives = regexp.MustCompile(`(?i)^(alternatives|options)( considered)?$`)

// statementKey ignores letter case, punctuation and markup, and what inert and restate add.
func statementKey(s string) string {
	s, _, _ = strings.Cut(withoutMark(text.OneLine(norm.NFC.String(s))), reasonLead)
	s = titleLead.ReplaceAllString(strings.ReplaceAll(s, `\`, ""), "")
	return strings.Join(strings.FieldsFunc(strings.ToLower(s), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsNumber(r) && !unicode.IsMark(r) && r != '+' && r != '#'
	}), " ")
}

// reasonLead joins a decision and its reason where the log has no place for a reason.
const reasonLead = " — Why: "

// renumber puts the new date and id into a sample, at the same width.
func renumber(sample string, id int, day string) string {
	masked := isoDate.ReplaceAllString(sample, "yyyy-mm-dd")
	if all := serial.FindAllStringIndex(masked, -1); len(all) > 0 {
		last := all[len(all)-1]
		sample = fmt.Sprintf("%s%0*d%s", sample[:last[0]], last[1]-last[0], id, sample[last[1]:])
	}
	return isoDate.ReplaceAllString(sample, day)
}

// entry begins with a blank line, unless it continues a list or a table.
func (s *style) entry(decision Decision, id int, date time.Time) string {
	day := date.Format(time.DateOnly)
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
			"id": renumber(f.sample, id, day), "date": day, "status": statusLike(f.sample, decision.Status), "decision": inline, "rationale": reason,
		}[f.name]
		if s.marker == tableMarker {
			fields = append(fields, strings.ReplaceAll(strings.ReplaceAll(value, `\|`, "|"), "|", `\|`))
		} else if value != "" {
			fields = append(fields, f.prefix+value+f.suffix)
		}
	}
	head := s.marker + renumber(s.lead, id, day)
	switch {
	case s.marker == tableMarker:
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

// headline is a decision less its reason, cut at a word.
func headline(details string) string {
	title, _, _ := strings.Cut(text.OneLine(details), " because ")
	title = strings.TrimRight(title, ".,; ")
	if runes := []rune(title); len(runes) > longestHeading {
		title = string(runes[:longestHeading])
		if space := strings.LastIndexByte(title, ' '); space > 0 {
			title = title[:space]
		}
		title += "…"
	}
	return cmp.Or(title, details)
}

// statusLike spells a status with a capital unless the sample has none.
func statusLike(sample, status string) string {
	letters := []rune(strings.ToLower(cmp.Or(markdown.Inert(status), "accepted")))
	if sample == "" || sample != strings.ToLower(sample) {
		letters[0] = unicode.ToUpper(letters[0])
	}
	return string(letters)
}
