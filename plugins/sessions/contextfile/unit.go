package contextfile

import (
	"regexp"
	"slices"
	"strings"

	"github.com/carryover/carryover/plugins/internal/markdown"
	"github.com/carryover/carryover/plugins/internal/text"
)

type kind uint8

const (
	paragraph kind = iota // or a table
	heading
	item
	quote
	fence
	indented
	// decoration is a comment or a thematic break, which gives no instruction.
	decoration
)

// unit is the smallest piece that is shared: a top-level Markdown block, or a
// top-level list item with all that is nested in it.
type unit struct {
	kind kind
	// text is as written, but has "\n" between its lines and none at its end.
	text string
	// key is equal for units that say the same.
	key string
	// ids are shared by the units that are the same rule. See identify.
	ids []string
	// line is the number of its first line, and length counts its lines in the file.
	line, length int
	// group, unless 0, is the same for the units that are only shared together. wrapped is set if a pair of tags makes the group.
	group   int
	wrapped bool
	// under holds the headings above the unit, outermost first. That of a heading ends with itself.
	under []title
	// title is a heading's own, and bare is set when nothing stands under it.
	title title
	bare  bool
	// tight is set when no blank line stands above the unit.
	tight bool
	// local and generated units are not shared.
	local, generated bool
}

type title struct {
	level int
	text  string
	// sum ignores letter case and punctuation. It is short, as many units may stand under a long heading.
	sum string
	// namesFile is set on a top heading such as "Rules for Gemini".
	namesFile bool
}

type keys map[string]bool

func itemWidth(line string) int { return len(markdown.ItemMarker(line)) }

func splitUnits(lines []line) []unit {
	units := make([]unit, 0, len(lines)/2+1)
	for at := 0; at < len(lines); {
		first := lines[at]
		if first.Kind == markdown.FrontMatter || strings.TrimSpace(first.Text) == "" {
			at++
			continue
		}
		u := unit{kind: kindOf(first), line: first.Number, tight: at > 0 && strings.TrimSpace(lines[at-1].Text) != ""}
		length := u.measure(lines[at:])
		u.length, u.generated = length, first.generated
		u.local = slices.ContainsFunc(lines[at:at+length], func(l line) bool { return l.local })
		if lines[at+length-1].Kind == markdown.Underline && u.kind == paragraph {
			u.kind = heading
		}
		if u.text = withoutComments(lines[at : at+length]); u.text == "" {
			u.kind = decoration
		}
		if u.kind == heading {
			u.title = titleOf(u.text)
			u.key = "# " + u.title.text
		} else {
			u.key = keyOf(u.kind, u.text)
		}
		units, at = append(units, u), at+length
	}
	return units
}

func kindOf(first line) kind {
	switch {
	case first.Depth > 0 && itemWidth(first.Text) > 0:
		return item
	case first.Depth > 0:
		return quote
	case first.Kind == markdown.Heading:
		return heading
	case first.Kind == markdown.Fence:
		return fence
	case first.Kind == markdown.Code:
		return indented
	case first.Kind == markdown.Rule:
		return decoration
	case first.Kind == markdown.Comment && (!strings.Contains(first.Text, "-->") || strings.HasSuffix(strings.TrimSpace(first.Text), "-->")):
		return decoration
	}
	return paragraph
}

// measure counts the lines of the unit that begins with the first of them.
func (u unit) measure(lines []line) int {
	first, length := lines[0], 1
	width := itemWidth(first.Text)
	for at := 1; at < len(lines); at++ {
		l, blank := lines[at], strings.TrimSpace(lines[at].Text) == ""
		var belongs bool
		switch u.kind {
		case paragraph:
			belongs = l.Continues || l.Kind == markdown.Underline
		case item:
			indent := len(l.Text) - len(strings.TrimLeft(l.Text, " "))
			belongs = blank || l.Continues || l.Depth > 0 && (indent >= width || l.Text[indent] == '\t')
		case quote:
			belongs = l.Depth > 0 && !blank && (l.Continues || itemWidth(l.Text) == 0)
		case fence:
			belongs = l.IsCode() && (at == 1 || lines[at-1].Kind != markdown.Fence)
		case indented:
			belongs = blank || l.Kind == markdown.Code
		case decoration:
			belongs = first.Kind == markdown.Comment && !strings.Contains(lines[at-1].Text, "-->")
		}
		if !belongs || l.generated != first.generated {
			break
		}
		if !blank {
			length = at + 1
		}
	}
	return length
}

var (
	tableRule = regexp.MustCompile(`(?m)^[ \t]*\|[-:| \t]+$`)
	cellEdge  = regexp.MustCompile(` ?\| ?`)
)

// keyOf ignores what a formatter changes: wrapping, list markers
// and the padding of tables. Code keeps the spaces inside its lines.
func keyOf(kind kind, source string) string {
	switch kind {
	case fence, indented:
		return strings.TrimSpace(mapLines(source, func(line string) string { return strings.TrimRight(line, " \t") }))
	case item:
		if strings.Contains(source, "\n") && !strings.Contains(source, "```") && !strings.Contains(source, "~~~") {
			source = mapLines(source, withDash)
		}
		source = source[itemWidth(source):]
	}
	key := text.OneLine(source)
	if strings.HasPrefix(key, "|") {
		key = cellEdge.ReplaceAllString(text.OneLine(tableRule.ReplaceAllString(source, "|-|")), "|")
	}
	return key
}

func mapLines(text string, change func(string) string) string {
	lines := strings.Split(text, "\n")
	for i := range lines {
		lines[i] = change(lines[i])
	}
	return strings.Join(lines, "\n")
}

// withDash puts a dash in place of the line's list marker, if it has one.
func withDash(line string) string {
	rest := strings.TrimLeft(line, " \t")
	if marker := markdown.ItemMarker(rest); strings.TrimRight(marker, " \t") != marker {
		return "- " + rest[len(marker):]
	}
	return line
}

func titleOf(heading string) title {
	t := title{level: 1, text: heading}
	if sections := markdown.Sections(heading); len(sections) > 0 {
		t = title{level: sections[0].Level, text: sections[0].Title}
	}
	t.sum, t.namesFile = digest(text.Key(t.text)), t.level == 1 && namesAFile().MatchString(t.text)
	return t
}

// placeUnderHeadings notes the headings above each unit. Shared text never stands under a local
// or generated heading. A heading between a pair of tags is only a part of what they wrap.
func placeUnderHeadings(units []unit) {
	var shared, under []title
	for i := range units {
		u := &units[i]
		if !u.local && !u.generated {
			under = shared
		}
		if u.kind == heading && !u.wrapped {
			next := u.title
			above := slices.IndexFunc(under, func(t title) bool { return t.level >= next.level })
			if above < 0 {
				above = len(under)
			}
			under = append(slices.Clone(under[:above]), next)
			u.bare = i+1 == len(units) || units[i+1].kind == heading && units[i+1].title.level <= next.level
		}
		if u.under = under; !u.local && !u.generated {
			shared = under
		}
	}
}

// introduces reports whether the unit is a lead-in, such as "Never do this:",
// without which the next unit may mean something else.
func (u unit) introduces(next unit) bool {
	if u.kind != paragraph || next.kind == heading || next.kind == decoration || !slices.Equal(u.under, next.under) {
		return false
	}
	end := strings.TrimRight(u.key, "*_ ")
	return strings.HasSuffix(end, ":") || strings.HasSuffix(end, "：") || next.kind == item && (next.tight || end != u.key)
}

// withText returns the unit in other words. A heading stays as it is.
func (u unit) withText(text string) unit {
	if text != u.text && u.kind != heading {
		u.text, u.key = text, keyOf(u.kind, text)
	}
	return u
}
