package markdown

import "strings"

const (
	// codeIndent is the indentation that makes code of a line.
	codeIndent = 4
	tabStop    = 4
	// quote stands for a block quote among containers.
	quote = 0
)

// blocks is what the lines so far have left open.
type blocks struct {
	// containers holds, outermost first, quote or a list item's indentation.
	containers []int
	fence      string
	comment    bool
	paragraph  bool
}

func (b *blocks) classify(line *Line) {
	at := cursor{rest: line.Content}
	at.advance(0)
	matched := at.enter(b.containers)
	inside := matched == len(b.containers)
	if !inside {
		b.fence, b.comment = "", false
	}
	switch {
	case b.fence != "":
		line.Kind = Code
		if at.indent < codeIndent && ClosesFence(at.rest, b.fence) {
			line.Kind, b.fence = Fence, ""
		}
	case b.comment:
		line.Kind, b.comment = Comment, !strings.Contains(at.rest, "-->")
	case b.paragraph && inside && at.indent < codeIndent && isUnderline(at.rest):
		line.Kind, b.paragraph = Underline, false
	default:
		for matched <= MaxNesting {
			container, ok := at.open(b.paragraph && inside)
			if !ok {
				break
			}
			b.containers, b.paragraph = append(b.containers[:matched], container), false
			matched++
		}
		line.Kind = b.begin(at)
		line.Continues = b.paragraph && line.Kind == Prose
		if !line.Continues { // a paragraph may go on without its containers' markers
			b.containers = b.containers[:matched]
		}
		b.paragraph = line.Kind == Prose
	}
	line.Content, line.Depth, line.Open = at.rest, len(b.containers), b.fence
	if b.comment {
		line.Open = htmlComment
	}
}

// begin classifies what follows a line's containers, and opens the block that it begins.
func (b *blocks) begin(at cursor) Kind {
	switch {
	case at.rest == "":
		return Blank
	case at.indent >= codeIndent && b.paragraph:
		return Prose
	case at.indent >= codeIndent:
		return Code
	case headingLevel(at.rest) > 0:
		return Heading
	case isRule(at.rest):
		return Rule
	case strings.HasPrefix(at.rest, htmlComment):
		b.comment = !strings.Contains(at.rest, "-->")
		return Comment
	}
	if b.fence = OpeningFence(at.rest); b.fence != "" {
		return Fence
	}
	return Prose
}

// cursor is a place in a line: rest stands at column, after indent columns of
// space that belongs to no container.
type cursor struct {
	rest           string
	column, indent int
}

// advance passes a marker of n bytes and the space after it.
func (c *cursor) advance(n int) {
	c.rest, c.column, c.indent = c.rest[n:], c.column+n, 0
	for c.rest != "" && (c.rest[0] == ' ' || c.rest[0] == '\t') {
		width := 1
		if c.rest[0] == '\t' {
			width = tabStop - c.column%tabStop
		}
		c.rest, c.column, c.indent = c.rest[1:], c.column+width, c.indent+width
	}
}

// enter passes the containers that the line continues, and counts them.
func (c *cursor) enter(containers []int) int {
	for i, container := range containers {
		switch {
		case container == quote:
			if !c.passQuote() {
				return i
			}
		case c.indent >= container:
			c.indent -= container
		case c.rest != "":
			return i
		}
	}
	return len(containers)
}

func (c *cursor) passQuote() bool {
	if c.indent >= codeIndent || !strings.HasPrefix(c.rest, ">") {
		return false
	}
	c.advance(1)
	c.indent = max(c.indent-1, 0)
	return true
}

// open passes the marker of a new quote or list item.
func (c *cursor) open(interruptsParagraph bool) (container int, ok bool) {
	if c.passQuote() {
		return quote, true
	}
	marker := listMarker(c.rest)
	if marker == "" || c.indent >= codeIndent || isRule(c.rest) {
		return 0, false
	}
	if interruptsParagraph && (trimSpace(c.rest) == marker || len(marker) > 1 && marker[:len(marker)-1] != "1") {
		return 0, false
	}
	width := c.indent + len(marker)
	c.advance(len(marker))
	gap := c.indent
	if c.rest == "" || gap > codeIndent {
		gap = 1
	}
	c.indent = max(c.indent-gap, 0)
	return width + gap, true
}

func listMarker(text string) string {
	digits := 0
	for digits < len(text) && '0' <= text[digits] && text[digits] <= '9' {
		digits++
	}
	marks := "-+*"
	if digits > 0 {
		marks = ".)"
	}
	if digits > 9 || digits == len(text) || strings.IndexByte(marks, text[digits]) < 0 || !endsWord(text, digits+1) {
		return ""
	}
	return text[:digits+1]
}

func headingLevel(text string) int {
	if level := runOf(text, '#'); level <= 6 && endsWord(text, level) {
		return level
	}
	return 0
}

func endsWord(text string, i int) bool { return i == len(text) || text[i] == ' ' || text[i] == '\t' }

func isRule(text string) bool {
	return strings.IndexByte("-*_", text[0]) >= 0 && strings.TrimLeft(text, text[:1]+" \t") == "" && strings.Count(text, text[:1]) >= 3
}

func isUnderline(text string) bool {
	return text != "" && (text[0] == '=' || text[0] == '-') && trimSpace(text[runOf(text, text[0]):]) == ""
}
