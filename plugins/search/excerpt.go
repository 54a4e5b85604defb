package search

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/carryover/carryover/plugins/internal/ledger"
	"github.com/carryover/carryover/plugins/internal/markdown"
	"github.com/carryover/carryover/plugins/internal/secrets"
	"github.com/carryover/carryover/plugins/internal/text"
)

// These count bytes.
const (
	maxExcerpt = 400
	// maxLead is the most that an excerpt shows before the match.
	maxLead = 160
	// minCut is how much of an item must stand before an ellipsis to be known by it.
	minCut = 20
)

// mark is a place where a text states an item that has ended.
type mark struct {
	start, end int
	label      string
}

func markOf(item *ledger.Item) string { return "[" + string(item.Status) + "] " }

// marksIn finds the items by their first lines, in any letter case, and returns the places in order.
func marksIn(text string, ended []*ledger.Item) (marks []mark) {
	if len(ended) == 0 {
		return nil
	}
	text = lower(text)
	for _, item := range ended {
		said := lower(strings.TrimRight(strings.TrimSpace(item.Text), "."))
		line, _, _ := strings.Cut(said, "\n")
		if !strings.Contains(text, line) && strings.Contains(text, lower(secrets.Mask)) {
			line, _, _ = strings.Cut(lower(secrets.RedactKeepingLines(strings.TrimRight(item.Text, "."))), "\n")
		}
		if kept, isCut := strings.CutSuffix(text, "…"); isCut && len(line) > minCut { // as a title may be
			if i := strings.LastIndex(kept, line[:minCut]); i >= 0 && strings.HasPrefix(line, kept[i:]) {
				line = kept[i:]
			}
		}
		for from := 0; line != ""; {
			i := strings.Index(text[from:], line)
			if i < 0 {
				break
			}
			start := from + i
			from = start + len(line)
			before, _ := utf8.DecodeLastRuneInString(text[:start])
			after, _ := utf8.DecodeRuneInString(text[from:])
			if !inWord(before) && !inWord(after) && !insideOtherItem(text, start, from) {
				marks = append(marks, mark{start, start + len(said), markOf(item)})
			}
		}
	}
	slices.SortStableFunc(marks, func(a, b mark) int { return cmp.Compare(a.start, b.start) })
	return slices.CompactFunc(marks, func(a, b mark) bool { return a.start == b.start })
}

func inWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// insideOtherItem holds where the words are only a piece of a list's item, which is then another one.
func insideOtherItem(text string, start, end int) bool {
	lead := text[strings.LastIndexByte(text[:start], '\n')+1 : start]
	rest, _, _ := strings.Cut(text[end:], "\n")
	return markdown.ItemMarker(lead) != "" && strings.ContainsFunc(strings.TrimPrefix(lead, markdown.ItemMarker(lead))+rest, inWord)
}

// lower keeps each letter at its offset.
func lower(text string) string {
	lowered := []byte(text)
	for i, r := range text {
		if small := unicode.ToLower(r); small != r && utf8.RuneLen(small) == utf8.RuneLen(r) {
			utf8.EncodeRune(lowered[i:], small)
		}
	}
	return string(lowered)
}

// withMarks returns the text from an offset on, with a label before each ended item.
func withMarks(text string, from int, marks []mark) string {
	var marked strings.Builder
	for _, m := range marks {
		if m.end > from {
			start := max(m.start, from)
			marked.WriteString(text[from:start] + m.label)
			from = start
		}
	}
	if marked.Len() == 0 {
		return text[from:]
	}
	return marked.String() + text[from:]
}

// excerpt is the text around an offset, on one line. An ellipsis marks each cut
// but one at the start of a line.
func excerpt(body string, at int, marks []mark) string {
	start, lead := strings.LastIndexByte(body[:at], '\n')+1, ""
	if at-start > maxLead {
		for start, lead = at-maxLead, "…"; !utf8.RuneStart(body[start]); {
			start++
		}
		start += strings.IndexByte(body[start:at], ' ') + 1
	}
	return lead + text.ShortenBytes(withMarks(body, start, marks), maxExcerpt)
}

func printable(r rune) rune {
	if unicode.IsControl(r) && r != '\n' && r != '\t' {
		return ' '
	}
	return r
}
