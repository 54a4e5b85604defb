package entry

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/carryover/carryover/plugins/internal/markdown"
	"github.com/carryover/carryover/plugins/internal/prose"
	"github.com/carryover/carryover/plugins/internal/text"
)

var (
	// label is what stands before a decision's own words: a date, a number, "Decision:".
	label = regexp.MustCompile(`(?i)^(?:[*\[(]*(?:\d{4}-\d\d-\d\d|(?:DEC|ADR|D)[- ]?\d+\b|decision(?: #?\d+)?\**:|\d+[.:] )[-–—:.*\])\s]*)+`)
	field = regexp.MustCompile(`(?im)^[-*> \t]*(status|date|decision)\**:\**[ \t]*(\S.*)`)
	// reasonStart parts a statement from its reason.
	reasonStart = regexp.MustCompile(`(?i)\b(?:because|since|so that|due to|in order to|parce que|why\**:|reason\**:|rationale\**:)|[.;:]\s|\s[-–—]\s|\s\(`)
)

// splitDecisions reads a decision log. Its entries are sections, list items or the rows of a table.
func splitDecisions(file Entry) []Entry {
	var entries []Entry
	var taken []span
	sections, done := markdown.Sections(file.Text), 0
	for i, section := range sections {
		inner := sections[i+1:]
		if n := slices.IndexFunc(inner, func(s markdown.Section) bool { return s.Start >= section.End }); n >= 0 {
			inner = inner[:n]
		}
		if section.Start >= done && isDecision(file.Text, section, inner) {
			entries, taken, done = append(entries, sectionDecision(file.Text, section, inner)), append(taken, span{section.Start, section.End}), section.End
		}
	}
	file.Text, taken = blank(file.Text, taken...), nil
	for _, item := range listItems(file.Text) {
		d := listed(Decision, item.text)
		d.Line = item.line
		entries, taken = append(entries, d), append(taken, item.span)
	}
	rows, tables := tableDecisions(file.Text)
	entries, taken = append(entries, rows...), append(taken, tables...)
	// What is left is mostly a preamble, but a person may have written anything there.
	file.Text, file.Date = blank(file.Text, taken...), time.Time{}
	if hasWord(file.Text) {
		entries = append(entries, file)
	}
	return entries
}

// tableDecisions reads the tables that have a column of decisions, and says where they stand.
func tableDecisions(text string) (entries []Entry, taken []span) {
	var columns []string
	for line := range markdown.Lines(text) {
		row := markdown.Cells(line.Text)
		if row == nil || line.Kind != markdown.Prose {
			columns = nil
			continue
		}
		fields := map[string]string{}
		for i, name := range columns[:min(len(columns), len(row))] {
			fields[name] = row[i]
		}
		if columns == nil {
			for _, cell := range row {
				columns = append(columns, plainWord(cell))
			}
		}
		if slices.Contains(columns, "decision") {
			taken = append(taken, span{line.Start, line.End})
		}
		if hasWord(fields["decision"]) {
			e := listed(Decision, fields["decision"])
			e.Status, e.Date, e.Text, e.Line = plainWord(fields["status"]), findDate(fields["date"]), line.Text, line.Number
			entries = append(entries, e)
		}
	}
	return entries, taken
}

// plainWord is a status or a column's name without its markup.
func plainWord(text string) string { return strings.ToLower(strings.Trim(titleOf(text), "*_`. ")) }

// isDecision tells a decision from a heading that groups several.
func isDecision(text string, section markdown.Section, inner []markdown.Section) bool {
	own := text[section.BodyStart:section.End]
	if len(inner) > 0 {
		own = text[section.BodyStart:inner[0].Start]
	}
	for _, child := range inner {
		if child.Level == section.Level+1 && strings.EqualFold(child.Title, "decision") {
			return true
		}
	}
	switch lead := label.FindString(section.Title); {
	case lead != "" && lead != section.Title:
		return true
	case section.Level == 1, slices.ContainsFunc(inner, func(s markdown.Section) bool {
		return label.MatchString(s.Title) || field.MatchString(text[s.BodyStart:s.End])
	}):
		return false
	}
	rows, _ := tableDecisions(own)
	return field.MatchString(own) || len(rows) == 0 && !itemMarker.MatchString(strings.TrimSpace(own))
}

func sectionDecision(text string, section markdown.Section, inner []markdown.Section) Entry {
	fields := map[string]string{}
	for _, child := range inner {
		if name := strings.ToLower(child.Title); fields[name] == "" {
			fields[name] = strings.TrimSpace(text[child.BodyStart:child.End])
		}
	}
	for _, found := range field.FindAllStringSubmatch(text[section.BodyStart:section.End], -1) {
		if name := strings.ToLower(found[1]); fields[name] == "" {
			fields[name] = found[2]
		}
	}
	title := label.ReplaceAllString(section.Title, "")
	return Entry{
		Kind: Decision, Title: titleOf(cmp.Or(title, section.Title)), Key: statementKey(Decision, cmp.Or(fields["decision"], title)),
		Status: plainWord(fields["status"]),
		Date:   cmp.Or(findDate(fields["date"]), findDate(label.FindString(section.Title))),
		Text:   strings.TrimSuffix(strings.TrimSpace(text[section.Start:section.End]), "\n---"), Line: section.Line,
	}
}

func listed(kind, text string) Entry {
	lead := label.FindString(text)
	return Entry{
		Kind: kind, Title: titleOf(cmp.Or(statement(text[len(lead):]), text)), Key: statementKey(kind, text[len(lead):]),
		Date: findDate(lead), Text: text,
	}
}

// statement is what was decided, without why.
func statement(text string) string {
	text, _ = prose.Reason(text[:min(len(text), MaxPart)]) // as the decisions log parts them
	if at := reasonStart.FindStringIndex(text); at != nil && at[0] > 0 {
		text = text[:at[0]]
	}
	return strings.TrimRight(text, " ,.-–—")
}

func statementKey(kind, text string) string {
	words := wordsOf(statement(text))
	if len(words) == 0 {
		return ""
	}
	return kind + " " + strings.Join(words, " ")
}

func wordsOf(s string) []string {
	var words []string
	for token := range new(text.Analyzer).Tokens(s) {
		words = append(words, token.Term)
	}
	return words
}

// Covers reports whether a decision says all that another with its key does. Two
// that make one statement for different reasons do not cover each other.
func (e Entry) Covers(other Entry) bool {
	// Views join a statement and its reason with words of their own.
	said := map[string]bool{"becaus": true, "sinc": true, "whi": true, "reason": true, "rational": true}
	for _, word := range wordsOf(e.Text) {
		said[word] = true
	}
	choice, reason := prose.Reason(other.Text)
	needed := wordsOf(choice + " " + reason)
	if strings.HasSuffix(other.Text, "…") && len(needed) > 0 {
		needed = needed[:len(needed)-1] // a summary may have cut it short
	}
	return !slices.ContainsFunc(needed, func(word string) bool { return !said[word] })
}
