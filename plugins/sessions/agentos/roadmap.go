package agentos

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/carryover/carryover/plugins/internal/markdown"
	"github.com/carryover/carryover/plugins/internal/text"
)

// Tick is a roadmap item that an accomplishment completed.
type Tick struct {
	Path string `json:"path"`
	// Line counts from 1.
	Line int `json:"line"`
	// Item is the item's title.
	Item           string `json:"item"`
	Accomplishment string `json:"accomplishment"`
}

// item is a roadmap's line with a checkbox.
type item struct {
	// box is the offset of the character between the brackets.
	box, line, depth   int
	title, description string
	// An item marked in another way, such as [~], is neither done nor empty.
	done, empty bool
}

var (
	// looseMarker matches a list marker such as "2a." or "1.2", which roadmaps have and Markdown does not.
	looseMarker = regexp.MustCompile(`^\d+(?:[a-z]|\.\d+)*[.)]?\s+`)
	number      = regexp.MustCompile(`^\d+(\.\d+)*[a-z]?[.):]\s+|^\d+(\.\d+)+\s+`)
	effort      = regexp.MustCompile("`\\[?(XS|S|M|L|XL)\\]?`|[\\[(](XS|S|M|L|XL)[\\])]")
	examples    = regexp.MustCompile(`(?i)\s*\((e\.g\.|such as|optional|#\d)[^)]*\)`)
	// A colon may be part of a name, as in "Level 1: Snake". It ends a title that is bold or has a sentence after it.
	colonTitle = regexp.MustCompile(`^([^:]+ [^:]+): ((?:\S+ ){3,}.*)`)
	boldTitle  = regexp.MustCompile(`^\*\*([^*]+?)(?::\*\*|\*\*:)\s*(.*)`)
	separator  = regexp.MustCompile(`\s+(?:--?|–)\s+|\s*—\s*`)
)

// parseItems passes over code, comments, quotes and items that are struck through.
func parseItems(body string) []item {
	var items []item
	asWritten := slices.Collect(markdown.Lines(body))
	for line := range markdown.Lines(markdown.PlainSpaces(body)) { // pasted text has no-break spaces
		mark, rest, found := markdown.CutCheckBox(strings.TrimPrefix(line.Content, looseMarker.FindString(line.Content)))
		for strings.HasPrefix(rest, "[ ] ") { // a ticked box that was put before the empty one
			_, rest, _ = markdown.CutCheckBox(rest)
		}
		if !found || rest == "" || line.Kind != markdown.Prose || strings.Contains(line.Markers(), ">") || strings.HasPrefix(rest, "~~") {
			continue
		}
		written := asWritten[line.Number-1]
		next := item{
			box: written.Start + strings.IndexByte(written.Text, '[') + 1, line: line.Number, depth: max(line.Depth, 1),
			done: mark == 'x' || mark == 'X', empty: mark == ' ',
		}
		next.title, next.description = splitTitle(rest)
		items = append(items, next)
	}
	return items
}

func splitTitle(s string) (title, description string) {
	title = number.ReplaceAllString(effort.ReplaceAllString(text.OneLine(s), ""), "")
	if parts := boldTitle.FindStringSubmatch(title); parts != nil {
		title, description = parts[1], parts[2]
	} else if at := separator.FindStringIndex(title); at != nil {
		title, description = title[:at[0]], title[at[1]:]
	} else if parts := colonTitle.FindStringSubmatch(title); parts != nil {
		title, description = parts[1], parts[2]
	}
	return strings.TrimRight(plain(examples.ReplaceAllString(title, "")), ". "), description
}

type ticking struct {
	body  string
	ticks []Tick
	// ambiguous holds titles that an accomplishment named but that several items share.
	ambiguous []string
}

// tick changes one character for each item that an accomplishment completes.
// Done items compete for an accomplishment like open ones, so that a second run
// cannot move on to the next best item.
func tick(body string, accomplishments []string) ticking {
	var result ticking
	items := parseItems(body)
	var list text.Checklist
	for i, item := range items {
		list.Add(i, item.title, plain(item.description), item.depth > 1)
	}
	completedBy := map[int]string{}
	for _, accomplishment := range accomplishments {
		for _, rivals := range list.CompletedBy(plain(accomplishment)) {
			if len(rivals) == 1 {
				completedBy[rivals[0]] = accomplishment
				continue
			}
			title := items[rivals[0]].title
			if slices.ContainsFunc(rivals, func(i int) bool { return items[i].empty }) && !slices.Contains(result.ambiguous, title) {
				result.ambiguous = append(result.ambiguous, title)
			}
		}
	}
	ticked := []byte(body)
	for i, item := range slices.Backward(items) { // sub-items first
		if accomplishment, ok := completedBy[i]; ok && item.empty && !hasOpenPart(items[i:]) {
			_, width := utf8.DecodeRune(ticked[item.box:])
			ticked, items[i].done = slices.Replace(ticked, item.box, item.box+width, 'x'), true
			result.ticks = append(result.ticks, Tick{Line: item.line, Item: item.title, Accomplishment: accomplishment})
		}
	}
	slices.Reverse(result.ticks)
	result.body = string(ticked)
	return result
}

// hasOpenPart reports whether the first item has a sub-item that is not done.
func hasOpenPart(items []item) bool {
	for _, next := range items[1:] {
		if next.depth <= items[0].depth {
			break
		}
		if !next.done {
			return true
		}
	}
	return false
}
