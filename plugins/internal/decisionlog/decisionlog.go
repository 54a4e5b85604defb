// Package decisionlog reads a decisions.md. Its entries may be sections, list items or the rows of a table.
package decisionlog

import (
	"slices"
	"strings"

	"github.com/carryover/carryover/plugins/internal/lazy"
	"github.com/carryover/carryover/plugins/internal/markdown"
	"github.com/carryover/carryover/plugins/internal/text"
)

// Entry is one decision in the log.
type Entry struct {
	markdown.Span
	Line int
	// Marker opens the entry: "## ", "- ", RowMarker and so on.
	Marker string
	// Title is its heading, the first paragraph of its item, or its cell of decisions.
	// It is empty in the two rows that head a table.
	Title  markdown.Span
	Fields []Field
}

// RowMarker is the Marker of a table's row.
const RowMarker = "| "

// IsSection reports whether the entry stands under a heading of its own.
func (e Entry) IsSection() bool { return e.Marker[0] == '#' }

// Field is a labelled line such as "**Status:** Accepted", a subsection, or a table's cell.
type Field struct {
	// Name is in lower case. Any name for a reason is "rationale".
	Name  string
	Value markdown.Span
	// Label is what stands before the value on a labelled line, and Trail the spaces after it.
	Label, Trail string
	// Level and Heading are a subsection's.
	Level   int
	Heading string
}

// Value returns where the entry gives a field, which is an empty span if it does not.
func (e Entry) Value(name string) markdown.Span {
	for _, f := range e.Fields {
		if f.Name == name && f.Value.Start < f.Value.End {
			return f.Value
		}
	}
	return markdown.Span{}
}

var (
	lead         = lazy.Pattern(`(?i)^(?:[*\[(]*(?:\d{4}-\d\d-\d\d|(?:DEC|ADR|D)[- ]?\d+\b|decision(?: #?\d+)?\**:|\d+[.:] )[-–—:.*\])\s]*)+`)
	labelledLine = lazy.Pattern(`^(?:\*\*[\pL ]{2,20}(?::\*\*|\*\*:)|[\pL ]{2,20}:)`)
)

// CutLead parts a title into what stands before the decision's own words (a date, a number, "Decision:") and those words.
func CutLead(title string) (before, words string) {
	before = lead().FindString(title)
	return before, title[len(before):]
}

// IsAlternatives reports whether a heading stands over what was not decided.
func IsAlternatives(title string) bool {
	name := strings.TrimSuffix(text.Key(title), " considered")
	return name == "alternatives" || name == "options"
}

// Parse lists the entries in the log's order. A section that has no date, number or field may be one
// decision or a group of them. It is listed if it reads as one, and the entries inside it follow it.
func Parse(log string) []Entry {
	// Pasted text has no-break spaces. Two plain ones in place of each keep the offsets.
	log = strings.ReplaceAll(log, "\u00a0", "  ")
	var entries []Entry
	// outside is the log with blank lines in place of the sections that have no further entries inside.
	outside, done := []byte(log), 0
	sections := markdown.Sections(log)
	for i, section := range sections {
		if section.Start < done {
			continue
		}
		e, isTitle := sectionEntry(log, section), i == 0 && section.Level == 1
		switch before, words := CutLead(section.Title); {
		case IsAlternatives(section.Title):
			done = section.End
		case before != "" && words != "" || e.hasDecisionSection():
			if entries = append(entries, e); !isTitle {
				done = section.End
			}
		case isTitle || groupsEntries(log, sections[i:]):
		case slices.ContainsFunc(e.Fields, func(f Field) bool { return f.Label != "" }):
			entries, done = append(entries, e), section.End
		case !isListing(log[section.BodyStart:section.End]):
			entries = append(entries, e)
		}
		markdown.Erase(outside[section.Start:max(done, section.Start)])
	}
	rest := string(outside)
	for _, item := range markdown.Items(rest) {
		entries = append(entries, Entry{Span: item.Span, Line: item.Line, Marker: item.Marker, Title: markdown.Span{Start: item.Content.Start, End: item.FirstEnd}})
	}
	entries = append(entries, rows(rest)...)
	slices.SortStableFunc(entries, func(a, b Entry) int { return a.Start - b.Start })
	return entries
}

func (e Entry) hasDecisionSection() bool {
	return slices.ContainsFunc(e.Fields, func(f Field) bool { return f.Name == "decision" && f.Level == len(e.Marker) })
}

// groupsEntries reports whether the first of the sections has entries among its subsections.
func groupsEntries(log string, sections []markdown.Section) bool {
	_, words := CutLead(sections[0].Title)
	for _, inner := range sections[1:] {
		if inner.Start >= sections[0].End {
			break
		}
		e := sectionEntry(log, inner)
		before, _ := CutLead(inner.Title)
		if !isField(fieldName(inner.Title)) && (words == "" && e.Fields == nil || before != "" || e.Value("status").End+e.Value("date").End+e.Value("decision").End > 0) {
			return true
		}
	}
	return false
}

// isListing reports whether a section's body begins with a list or has a table of decisions.
func isListing(body string) bool {
	return markdown.ItemMarker(strings.TrimSpace(body)) != "" || len(rows(body)) > 0
}

func isField(name string) bool {
	return slices.Contains([]string{"id", "date", "status", "decision", "rationale"}, name)
}

func fieldName(label string) string {
	switch name := text.Key(label); name {
	case "#":
		return "id"
	case "why", "reason":
		return "rationale"
	default:
		return name
	}
}

func sectionEntry(log string, section markdown.Section) Entry {
	title := markdown.Span{Start: section.Start, End: section.Start + len(strings.TrimRight(log[section.Start:section.BodyStart], "=- \t\r\n"))}
	if at := strings.Index(log[section.Start:section.BodyStart], section.Title); at >= 0 { // it is not wrapped
		title = markdown.Span{Start: section.Start + at, End: section.Start + at + len(section.Title)}
	}
	e := Entry{Span: markdown.Span{Start: section.Start, End: section.End}, Line: section.Line, Marker: strings.Repeat("#", section.Level) + " ", Title: title}
	part := -1 // the field of the subsection that is being read
	for line := range markdown.Lines(e.In(log)) {
		end := e.Start + line.Start + len(strings.TrimRight(line.Text, " \t"))
		content := markdown.Span{Start: e.Start + line.Start + len(line.Markers()), End: end}
		label := labelledLine().FindString(line.Content)
		isNested := line.Depth > 0 && strings.IndexAny(line.Text, " \t") == 0
		switch {
		case end <= section.BodyStart:
		case line.Kind == markdown.Heading:
			level, heading := line.Heading()
			part, e.Fields = len(e.Fields), append(e.Fields, Field{Name: fieldName(heading), Level: level, Heading: heading})
		case line.Kind != markdown.Prose:
		case isField(fieldName(label)) && !isNested && (part < 0 || e.Fields[part].Name != "decision"):
			content.Start = end - len(strings.TrimLeft(log[content.Start+len(label):end], " \t"))
			e.Fields = append(e.Fields, Field{Name: fieldName(label), Value: content, Label: line.Markers() + label + " ", Trail: line.Text[end-e.Start-line.Start:]})
		case part >= 0 && e.Fields[part].Value.End == 0:
			e.Fields[part].Value = content
		case part >= 0 && e.Fields[part].Name == "decision":
			e.Fields[part].Value.End = end
		}
	}
	return e
}

// mostColumns bounds the work for each row.
const mostColumns = 64

// rows lists the rows of the tables that have a column of decisions.
func rows(log string) (entries []Entry) {
	var columns []string
	for line := range markdown.Lines(log) {
		cells := line.Cells()
		if cells == nil {
			columns = nil
			continue
		}
		if columns == nil {
			for _, cell := range cells[:min(len(cells), mostColumns)] {
				columns = append(columns, fieldName(cell.In(log)))
			}
			cells = nil
		} else if strings.Trim(line.Text, "|:- \t") == "" {
			cells = nil
		}
		if !slices.Contains(columns, "decision") {
			continue
		}
		e := Entry{Span: markdown.Span{Start: line.Start, End: line.End}, Line: line.Number, Marker: RowMarker}
		for i, name := range columns {
			if e.Fields = append(e.Fields, Field{Name: name}); i < len(cells) {
				e.Fields[i].Value = cells[i]
			}
		}
		e.Title = e.Value("decision")
		entries = append(entries, e)
	}
	return entries
}
