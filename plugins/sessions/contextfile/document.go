package contextfile

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/carryover/carryover/plugins/internal/lazy"
	"github.com/carryover/carryover/plugins/internal/markdown"
)

// document is a context file, taken apart. before+block+after is its text.
type document struct {
	before, block, after string
	// own and inside are the units outside and inside the block.
	own, inside []unit
	stamp       stamp
	// legacy is set when the old session closer generated some of the own text.
	legacy bool
	// shareable and withheld are worked out when they are first needed.
	shareable []unit
	withheld  *withheld
}

// line is a line and whether it is in a local section, the markers included.
type line struct {
	markdown.Line
	local bool
	// markup is Text with its code spans hidden. It is empty in code and front matter.
	markup string
	// In own text, generated marks another tool's lines, and cuts has the offsets of comments.
	generated bool
	cuts      [][2]int
}

func parse(text string) (*document, error) {
	scan, err := scanMarkers(text)
	if err != nil {
		return nil, err
	}
	if last := len(scan.lines) - 1; last != scan.end && markdown.EndsOpen(text) {
		return nil, errors.New("it ends inside a code fence or a comment; close that and sync again")
	}
	doc := &document{before: text, stamp: scan.stamp}
	if scan.begin < 0 {
		doc.own = ownUnits(scan.lines)
	} else {
		start, end := scan.lines[scan.begin].Start, scan.lines[scan.end].End
		doc.before, doc.block, doc.after = text[:start], text[start:end], text[end:]
		doc.own = append(ownUnits(scan.lines[:scan.begin]), ownUnits(scan.lines[scan.end+1:])...)
		doc.inside = splitUnits(scan.lines[scan.begin+1 : scan.end])
		placeUnderHeadings(doc.inside)
	}
	doc.legacy = markLegacy(doc.own)
	return doc, nil
}

func ownUnits(lines []line) []unit {
	tags := wrappers(lines)
	markGenerated(lines, tags)
	markComments(lines)
	units := splitUnits(lines)
	markGroups(units, lines, tags)
	placeUnderHeadings(units)
	return units
}

// marker is loose on purpose: a mistyped local marker must stop the file, not publish its text.
var marker = regexp.MustCompile(`(?i)<!--[\s\pZ]*(/?)\s*carryover\s*:\s*([\w:/-]*\w)`)

// nearlyLocal matches a local marker as people mistype it, or as an editor rewrites its dashes and spaces.
var nearlyLocal = lazy.Pattern(strings.ReplaceAll(`(?i)(?:<!?|^\[[^\]]*\]: *(?:#|<>) *[("])[\pZ\pC\p{Pd}]*`+
	`(/|end(?:~of)?)?~(?:(?:begin|start)~)?c[ar]{1,4}y~o[ver]{2,4}~(/|end)?~l[ocal]{2,4}(?:~only)?(?:~(?:begin|start|(/|end|stop)))?`+
	`(?:~\([^()]*\))?[\pZ\pC\p{Pd}]*(?:>|→|[)"]$)`, "~", `[\pZ\pC\p{Pd}:：_.]*`))

func withExactLocalMarkers(text string) string {
	if lower := strings.ToLower(text); !strings.Contains(lower, "ry") && !strings.Contains(lower, "over") {
		return text
	}
	return nearlyLocal().ReplaceAllStringFunc(text, func(found string) string {
		if parts := nearlyLocal().FindStringSubmatch(found); strings.Join(parts[1:], "") != "" {
			return "<!-- /carryover:local -->"
		}
		return "<!-- carryover:local -->"
	})
}

// markerScan finds the block and the local sections. Markers in code are text.
type markerScan struct {
	lines []line
	// begin and end are indexes of lines, or -1.
	begin, end int
	stamp      stamp
	// local is the number of the line that opened the present local section, or
	// 0. outer keeps it for the own text while the scan is in the block.
	local, outer int
}

func scanMarkers(text string) (*markerScan, error) {
	if number := markdown.ConflictLine(text); number > 0 {
		return nil, fmt.Errorf("line %d is a merge conflict marker; resolve the conflict and sync again", number)
	}
	m := &markerScan{begin: -1, end: -1, lines: make([]line, 0, strings.Count(text, "\n")+1)}
	visible := sync.OnceValue(func() string { return hideCodeSpans(text) })
	fenced := false
	for next := range markdown.Lines(text) {
		fenced = next.IsCode() && fenced != (next.Kind == markdown.Fence)
		m.lines = append(m.lines, line{Line: next, local: m.local > 0})
		if fenced || next.Kind == markdown.FrontMatter || !strings.Contains(next.Text, "<") && !strings.HasPrefix(next.Content, "[") {
			continue
		}
		rest := next.Text
		if next.Kind == markdown.Prose || next.Kind == markdown.Heading {
			rest = visible()[next.Start : next.Start+len(rest)]
		}
		if next.Kind != markdown.Code {
			m.lines[len(m.lines)-1].markup = rest
		}
		// In the block only a real comment counts, as the state may quote a text that looks like a marker.
		if inBlock := m.begin >= 0 && m.end < 0; !inBlock || strings.Contains(rest, "<!--") {
			rest = withExactLocalMarkers(rest)
		}
		whole := rest
		for at := marker.FindStringSubmatchIndex(rest); at != nil; at = marker.FindStringSubmatchIndex(rest) {
			found := foundMarker{name: strings.ToLower(rest[at[2]:at[3]] + rest[at[4]:at[5]])}
			alone := len(rest) == len(whole) && strings.TrimSpace(rest[:at[0]]) == ""
			found.fields, rest, found.closed = strings.Cut(rest[at[1]:], "-->")
			found.alone = alone && strings.TrimSpace(rest) == ""
			if err := m.take(next, found); err != nil {
				return nil, fmt.Errorf("line %d %w", next.Number, err)
			}
		}
	}
	switch {
	case m.begin >= 0 && m.end < 0:
		return nil, fmt.Errorf("the block that begins on line %d has no end; put %s back, or close a code fence that hides it", m.begin+1, endMarker)
	case m.local > 0:
		return nil, fmt.Errorf("the local section that begins on line %d has no end; add <!-- /carryover:local -->", m.local)
	}
	return m, nil
}

type foundMarker struct {
	name, fields  string
	closed, alone bool
}

func (m *markerScan) take(at markdown.Line, found foundMarker) (err error) {
	name, index := found.name, len(m.lines)-1
	isEdge := name == "begin" || name == "end"
	switch {
	case isEdge && at.Kind == markdown.Code && !strings.Contains(at.Text, sumsField): // an example, indented
	case !found.closed:
		return errors.New("has a marker without its closing -->; add that")
	case isEdge && !found.alone:
		return errors.New("has text beside a marker; put the marker on a line of its own")
	case isEdge && index > 0 && m.lines[index-1].Kind == markdown.Comment && !strings.Contains(m.lines[index-1].Text, "-->") && at.Depth == m.lines[index-1].Depth:
		return errors.New("has a marker inside a comment; close that comment with -->")
	case name == "end" && strings.TrimSpace(found.fields) != "":
		return errors.New("has text inside the end marker; move it out")
	case name == "begin" && m.begin >= 0:
		return errors.New("begins a second block; move your own text out of one block, and delete it with its markers")
	case name == "begin":
		m.begin, m.outer, m.local = index, m.local, 0
		m.stamp, err = parseStamp(found.fields)
	case name == "end" && (m.begin < 0 || m.end >= 0):
		return errors.New("ends a block that never began; put <!-- carryover:begin --> back where the block starts, or close a code fence that hides it")
	case name == "end" && m.local > 0:
		return fmt.Errorf("ends the block inside the local section of line %d; add <!-- /carryover:local --> above it", m.local)
	case name == "end":
		m.end, m.local = index, m.outer
	case name == "local" && m.local > 0:
		return fmt.Errorf("begins a local section inside that of line %d; end a section with <!-- /carryover:local -->", m.local)
	case name == "local":
		m.local, m.lines[index].local = at.Number, true
	case name == "/local" && m.local == 0:
		return errors.New("ends a local section that never began; add <!-- carryover:local --> where it starts")
	case name == "/local":
		m.local = 0
	default:
		return errors.New("has an unknown marker; the markers are carryover:begin, carryover:end, carryover:local and /carryover:local")
	}
	return err
}

// hideCodeSpans masks the code spans of a text, and keeps every offset.
func hideCodeSpans(text string) string {
	visible := []byte(text)
	for paragraph := range markdown.Paragraphs(text) {
		copy(visible[paragraph.Start:], paragraph.Text)
	}
	return string(visible)
}

// gap returns the line ends that put a blank line after text.
func gap(text string) string {
	tail := strings.ReplaceAll(text[max(0, len(text)-len("\r\n\r\n")):], "\r\n", "\n")
	switch {
	case text == "" || strings.HasSuffix(tail, "\n\n"):
		return ""
	case strings.HasSuffix(tail, "\n"):
		return "\n"
	}
	return "\n\n"
}

// isOnlyImports reports whether a unit is nothing but imports that pass the test.
func (u unit) isOnlyImports(test func(path string) bool) bool {
	return strings.HasPrefix(u.key, "@") && !slices.ContainsFunc(strings.Fields(u.key), func(word string) bool { return word[0] != '@' || !test(word[1:]) })
}
