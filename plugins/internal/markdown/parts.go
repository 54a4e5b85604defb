package markdown

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Span is a stretch of a text, in bytes.
type Span struct{ Start, End int }

// In returns the span's part of the text.
func (s Span) In(text string) string { return text[s.Start:s.End] }

// Markers is what stands before the content of one of Lines: its indentation, and the markers of lists and quotes.
func (l Line) Markers() string { return l.Text[:len(l.Text)-len(l.Content)] }

// Heading returns the level and the title of a line of that Kind.
func (l Line) Heading() (level int, title string) {
	level = headingLevel(l.Content)
	title = strings.TrimRight(l.Content[level:], " \t")
	if bare := strings.TrimRight(title, "#"); bare != "" && endsWord(bare, len(bare)-1) { // "## Title ##", but not "## C#"
		title = bare
	}
	return level, trimSpace(title)
}

// ItemMarker returns the list marker that begins a line, or "". It includes up
// to three spaces before the marker, and one space of any kind after it.
func ItemMarker(line string) string {
	rest := strings.TrimLeft(line, " ")
	indent, end := len(line)-len(rest), strings.IndexFunc(rest, unicode.IsSpace)
	if end < 0 {
		end = len(rest)
	}
	if indent >= codeIndent || listMarker(rest[:end]) == "" {
		return ""
	}
	_, space := utf8.DecodeRuneInString(rest[end:])
	return line[:indent+end+space]
}

// Item is an outermost list item, with all that is nested in it.
type Item struct {
	Span
	Line   int
	Marker string
	// Content is the item without its marker and its last line end.
	Content Span
	// FirstEnd is where its first paragraph ends.
	FirstEnd int
}

// Items lists the outermost list items of a document.
func Items(text string) (items []Item) {
	open := false
	for line := range Lines(text) {
		end, marker := line.Start+len(strings.TrimRight(line.Text, " \t")), ItemMarker(line.Text)
		switch last := len(items) - 1; {
		case line.Depth == 1 && !line.Continues && !line.IsCode() && marker != "":
			content := Span{min(line.Start+len(line.Markers()), end), end}
			items, open = append(items, Item{Span{line.Start, line.End}, line.Number, marker, content, end}), true
		case line.Kind == Blank:
		case open && line.Depth > 0:
			if line.Continues && items[last].FirstEnd == items[last].Content.End {
				items[last].FirstEnd = end
			}
			items[last].End, items[last].Content.End = line.End, end
		default:
			open = false
		}
	}
	return items
}

// CutCheckBox parts an item's content into the character in its check box and the text after the box.
// Besides a space and an x, the box may hold one of the marks that people use for work in progress.
func CutCheckBox(content string) (mark byte, rest string, found bool) {
	if len(content) < len("[ ] ") || content[0] != '[' || content[2] != ']' || !endsWord(content, 3) || strings.IndexByte(" xX~/-", content[1]) < 0 {
		return 0, content, false
	}
	return content[1], strings.TrimLeft(content[3:], " \t"), true
}

// OpeningFence returns the marks with which a line's content opens a fenced code block, or "".
func OpeningFence(content string) string {
	if n := runOf(content, '`'); n >= 3 && !strings.Contains(content[n:], "`") {
		return content[:n]
	}
	if n := runOf(content, '~'); n >= 3 {
		return content[:n]
	}
	return ""
}

// ClosesFence reports whether a line's content ends the code block that these marks opened.
func ClosesFence(content, opening string) bool {
	return strings.HasPrefix(content, opening) && trimSpace(strings.TrimLeft(content, opening[:1])) == ""
}

// Cells returns where the cells of a table's row stand in the document. It is nil for a line that is no row.
func (l Line) Cells() (cells []Span) {
	lead, row, found := strings.Cut(strings.ReplaceAll(l.Text, `\|`, "xx"), "|")
	if !found || l.Kind != Prose || trimSpace(strings.TrimPrefix(lead, byteOrderMark)) != "" {
		return nil
	}
	at := l.Start + len(lead) + 1
	for cell := range strings.SplitSeq(strings.TrimSuffix(strings.TrimRight(row, " \t"), "|"), "|") {
		start := at + len(cell) - len(strings.TrimLeft(cell, " \t"))
		cells, at = append(cells, Span{start, start + len(trimSpace(cell))}), at+len(cell)+1
	}
	return cells
}
