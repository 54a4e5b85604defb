package markdown

import (
	"iter"
	"strings"
)

// Section is a heading and what stands under it.
type Section struct {
	// Level is 1 to 6.
	Level int
	// Title is the heading as written, without its # marks.
	Title string
	// Line is the heading's line number, from 1.
	Line int
	// Start is the heading's offset, and BodyStart the offset of the line after
	// it. End is where the next heading of the same or a higher rank starts, or
	// the text ends, so a section holds its subsections.
	Start, BodyStart, End int
}

// Sections lists a document's sections in order. Headings in front matter,
// code, comments, quotes and lists do not count.
func Sections(text string) []Section { return sectionsOf(text, Lines(text)) }

func sectionsOf(text string, lines iter.Seq[Line]) []Section {
	var (
		sections  []Section
		open      []int // indexes of the sections that have not ended
		paragraph Line  // the first line of the latest one
	)
	for line := range lines {
		var section Section
		switch {
		case line.Depth > 0:
			continue
		case line.Kind == Heading:
			level, title := line.Heading()
			section = Section{Level: level, Title: title, Line: line.Number, Start: line.Start}
		case line.Kind == Underline:
			title := strings.Join(strings.Fields(strings.TrimPrefix(text[paragraph.Start:line.Start], byteOrderMark)), " ")
			section = Section{Level: 1, Title: title, Line: paragraph.Number, Start: paragraph.Start}
			if line.Content[0] == '-' {
				section.Level = 2
			}
		default:
			if !line.Continues {
				paragraph = line
			}
			continue
		}
		for len(open) > 0 && sections[open[len(open)-1]].Level >= section.Level {
			sections[open[len(open)-1]].End = section.Start
			open = open[:len(open)-1]
		}
		section.BodyStart, section.End = line.End, len(text)
		open, sections = append(open, len(sections)), append(sections, section)
	}
	return sections
}
