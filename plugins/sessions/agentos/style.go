package agentos

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/carryover/carryover/plugins/internal/decisionlog"
	"github.com/carryover/carryover/plugins/internal/markdown"
)

// style is the shape of a log's entries, taken from the latest one. Parts for
// which a session has no facts, such as the stakeholders, are left out.
type style struct {
	// marker opens an entry, as "## " or "- " does, and lead stands between it and the title.
	marker, lead string
	fields       []fieldStyle
	// decisionHeading and reasonHeading are whole lines, or empty.
	decisionHeading, reasonHeading string
	// ruleBefore or ruleAfter is the line that parts entries.
	ruleBefore, ruleAfter string
	highestID             int
}

type fieldStyle struct {
	decisionlog.Field
	// sample is the field's value in the latest entry.
	sample string
}

// template is an entry as Agent OS 1 writes it.
const template = "## 2025-01-01: Title\n\n**ID:** DEC-000\n**Status:** Accepted\n\n### Decision\n\n### Rationale\n"

// readStyle prefers sections with a date, a number or fields, then a list or table with which the log ends.
func readStyle(log string, entries []decisionlog.Entry) style {
	var chosen, last style
	highest, numbered, lastRule := 0, false, closingRule(log)
	for i, e := range entries {
		last = styleOf(log, e)
		id, hasID := last.id()
		highest = max(highest, id)
		isFormal := last.lead != "" || len(last.fields) > 0 || last.decisionHeading != ""
		// Entries that the old session closer put after numbered ones do not set the style.
		if e.IsSection() && isFormal && (hasID || !numbered) && (i > 0 || e.Marker != "# ") {
			chosen, numbered = last, hasID
			if chosen.ruleAfter = lastRule; chosen.ruleAfter == "" {
				chosen.ruleBefore = closingRule(log[:e.Start])
			}
		}
	}
	if chosen.marker == "" { // a heading that is only a date, over a list
		for _, section := range markdown.Sections(log) {
			if lead, words := decisionlog.CutLead(section.Title); lead != "" && words == "" && section.Level > 1 {
				chosen = style{marker: strings.Repeat("#", section.Level) + " ", lead: lead + " "}
			}
		}
	}
	endsInEntry := len(entries) > 0 && strings.TrimSpace(log[entries[len(entries)-1].End:]) == ""
	if chosen.marker == "" && endsInEntry && slices.Contains([]string{"- ", "* ", "+ ", decisionlog.RowMarker}, last.marker) {
		chosen = last
	} else if chosen.marker == "" {
		chosen = styleOf(template, decisionlog.Parse(template)[0])
	}
	chosen.highestID = highest
	return chosen
}

func styleOf(log string, e decisionlog.Entry) style {
	s := style{marker: e.Marker}
	if e.Marker != decisionlog.RowMarker {
		s.lead, _ = decisionlog.CutLead(e.Title.In(log))
	}
	if strings.Count(s.lead, "**")%2 == 1 { // the bold runs on into the title
		s.lead = strings.Replace(s.lead, "**", "", 1)
	}
	if s.lead != "" && !strings.HasSuffix(s.lead, " ") {
		s.lead += " "
	}
	inSubsection := false
	for _, f := range e.Fields {
		inSubsection = inSubsection || f.Level > 0
		switch isChild := f.Level == len(e.Marker); {
		case isChild && f.Name == "decision":
			s.decisionHeading = "#" + e.Marker + f.Heading
		case isChild && f.Name == "rationale":
			s.reasonHeading = "#" + e.Marker + f.Heading
		case !inSubsection && (!e.IsSection() || !s.has(f.Name)):
			s.fields = append(s.fields, fieldStyle{f, f.Value.In(log)})
		}
	}
	if s.decisionHeading != "" && s.reasonHeading == "" && !s.has("rationale") {
		s.reasonHeading = "#" + s.marker + "Rationale"
	}
	return s
}

func (s *style) hasHeadings() bool { return s.marker[0] == '#' }

func (s *style) has(name string) bool {
	return slices.ContainsFunc(s.fields, func(f fieldStyle) bool { return f.Name == name })
}

// closingRule returns the thematic break with which text ends, if it does.
func closingRule(text string) string {
	text = strings.TrimRight(text, " \t\r\n")
	for _, rule := range []string{"---", "***"} {
		if strings.HasSuffix(text, "\n"+rule) {
			return rule
		}
	}
	return ""
}

var (
	isoDate = regexp.MustCompile(`\d{4}-\d\d-\d\d`)
	serial  = regexp.MustCompile(`\d+`)
)

// id is the number of the entry from which the style was read.
func (s *style) id() (int, bool) {
	sample := s.lead
	for _, f := range s.fields {
		if f.Name == "id" {
			sample = f.sample
		}
	}
	id, err := strconv.Atoi(lastNumber(sample).In(sample))
	return id, err == nil
}

// lastNumber finds the last number that is no part of a date.
func lastNumber(sample string) (last markdown.Span) {
	for _, at := range serial.FindAllStringIndex(isoDate.ReplaceAllString(sample, "yyyy-mm-dd"), -1) {
		last = markdown.Span{Start: at[0], End: at[1]}
	}
	return last
}

// renumber puts the new date and id into a sample, at the same width.
func renumber(sample string, id int, day string) string {
	if at := lastNumber(sample); at.End > 0 {
		sample = fmt.Sprintf("%s%0*d%s", sample[:at.Start], at.End-at.Start, id, sample[at.End:])
	}
	return isoDate.ReplaceAllString(sample, day)
}
