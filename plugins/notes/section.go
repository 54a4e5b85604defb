package notes

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/carryover/carryover/plugins/internal/lazy"
	"github.com/carryover/carryover/plugins/internal/markdown"
)

// headingAddress is how errors list a heading, and so one way to name it.
var headingAddress = lazy.Pattern(`(?s)^(?:(#{1,6})(?:\s+|$))?(.*?)(?:\s*\(line (\d+)\))?$`)

var errNoHeading = errors.New("not found")

// findSection returns the one section that wanted names: a heading's text,
// with its # marks before it or "(line N)" after it to tell twins apart. The
// exact text wins over another letter case, and nothing less will do.
func findSection(text, wanted string) (markdown.Section, error) {
	sections := markdown.NoteSections(text)
	if len(sections) == 0 {
		return markdown.Section{}, fmt.Errorf("heading %s %w, as the note has no headings; work on the whole note", quote(wanted), errNoHeading)
	}
	wanted = strings.TrimSpace(markdown.PlainSpaces(wanted))
	address := headingAddress().FindStringSubmatch(wanted)
	level, title, line := len(address[1]), address[2], address[3]
	literal, folded := strings.TrimSpace(wanted[level:]), fold(title)
	for _, fits := range []func(markdown.Section) bool{
		func(s markdown.Section) bool { return s.Title == literal },
		func(s markdown.Section) bool {
			return fold(s.Title) == folded && (line == "" || line == strconv.Itoa(s.Line))
		},
	} {
		found := slices.DeleteFunc(slices.Clone(sections), func(s markdown.Section) bool { return level > 0 && s.Level != level || !fits(s) })
		if len(found) == 1 {
			return found[0], nil
		} else if len(found) > 1 {
			return markdown.Section{}, fmt.Errorf("heading %s is ambiguous; give one of these: %s", quote(wanted), listHeadings(found))
		}
	}
	return markdown.Section{}, fmt.Errorf("heading %s %w; give one of these: %s", quote(wanted), errNoHeading, listHeadings(nearFirst(sections, title)))
}

// nearFirst keeps the likely headings in sight when a note has too many to list.
func nearFirst(sections []markdown.Section, title string) []markdown.Section {
	wanted := skeleton(clip(title, maxQuoted))
	near := nearest(sections, func(s markdown.Section) int { return distance(wanted, skeleton(s.Title)) })
	return append(near, slices.DeleteFunc(sections, func(s markdown.Section) bool { return slices.Contains(near, s) })...)
}

func listHeadings(sections []markdown.Section) string {
	return enumerate(len(sections), func(i int) string { return quote(addressOf(sections[i])) })
}

func addressOf(s markdown.Section) string {
	return fmt.Sprintf("%s %s (line %d)", strings.Repeat("#", s.Level), clip(s.Title, 2*maxQuoted), s.Line)
}
