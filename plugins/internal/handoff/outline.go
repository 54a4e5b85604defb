package handoff

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/carryover/carryover/plugins/internal/tokens"
)

// Budget is the room for a text.
type Budget struct{ Tokens, Bytes int }

const (
	// minTokens holds a brief's opening and a next step, or a summary's six sections with something in them.
	minTokens = 100
	// MaxBytes leaves room in a tool's result for its sources and warnings.
	MaxBytes = 16_000
)

// NewBudget checks a tool's token_budget, which is 0 if the caller gave none.
func NewBudget(asked, usual int) (Budget, error) {
	if asked != 0 && asked < minTokens {
		return Budget{}, fmt.Errorf("token_budget is %d, which is too little; give at least %d", asked, minTokens)
	}
	return Budget{Tokens: cmp.Or(asked, usual), Bytes: MaxBytes}, nil
}

func (b Budget) holds(text string) bool {
	// A token is at least a byte, so a short text needs no counting.
	return len(text) <= b.Bytes && (len(text) <= b.Tokens || tokens.Count(text) <= b.Tokens)
}

// share returns that many thousandths of the bytes that the budget is likely to hold.
func (b Budget) share(thousandths int) int {
	const bytesPerToken = 4
	return min(min(b.Tokens, b.Bytes)*bytesPerToken, b.Bytes) * thousandths / 1000
}

const omittedFormat = "(%d left out)"

// Outline is a Markdown document whose lines can be dropped to fit a budget.
type Outline struct {
	Sections []Section
	// Footer ends a document from which lines were dropped. It is a format for their number.
	Footer string
}

// Section is a heading, which may be empty, and its lines.
type Section struct {
	Heading string
	Lines   []Line
	// Empty stands in a section without lines. A section that has no Empty is
	// left out when none of its lines remain.
	Empty string
	// Separator, when set, stands between the lines in place of a line end.
	Separator string
}

// Line is a line of an outline. Higher ranks are dropped first, and rank 0 never is.
type Line struct {
	Text string
	Rank int
}

// Bullets makes a list whose ranks rise by step from first, so that a long
// list does not crowd out the start of another.
func Bullets(items []string, first, step int) []Line {
	lines := make([]Line, len(items))
	for i, text := range items {
		lines[i] = Line{Text: "- " + Paragraph(text), Rank: first + i*step}
	}
	return lines
}

// NewestFirst reverses the ranks of lines, so that the last is kept longest.
func NewestFirst(lines []Line) []Line {
	for i, j := 0, len(lines)-1; i < j; i, j = i+1, j-1 {
		lines[i].Rank, lines[j].Rank = lines[j].Rank, lines[i].Rank
	}
	return lines
}

// Fit writes as much of the outline as the budget holds, and counts the lines
// left out. The lines of rank 0 are written even if they do not fit.
func (o Outline) Fit(budget Budget) (text string, omitted int) {
	var optional []*Line
	for _, s := range o.Sections {
		for i := range s.Lines {
			if s.Lines[i].Rank > 0 {
				optional = append(optional, &s.Lines[i])
			}
		}
	}
	slices.SortStableFunc(optional, func(a, b *Line) int { return cmp.Compare(a.Rank, b.Rank) })
	if whole := o.write(nil); budget.holds(whole) {
		return whole, 0
	}
	kept := max(sort.Search(len(optional), func(n int) bool { return !budget.holds(o.write(optional[n:])) })-1, 0)
	// A long line that does not fit need not keep out the shorter ones after it.
	dropped := optional[kept:]
	for i, tries := 1, 0; i < len(dropped) && tries < 6 && budget.Tokens > 0; tries++ {
		if fewer := slices.Delete(slices.Clone(dropped), i, i+1); budget.holds(o.write(fewer)) {
			dropped = fewer
		} else {
			i++
		}
	}
	return o.write(dropped), len(dropped)
}

func (o Outline) write(dropped []*Line) string {
	isDropped := make(map[*Line]bool, len(dropped))
	for _, line := range dropped {
		isDropped[line] = true
	}
	var parts []string
	for _, s := range o.Sections {
		var lines []string
		for i := range s.Lines {
			if !isDropped[&s.Lines[i]] {
				lines = append(lines, s.Lines[i].Text)
			}
		}
		switch {
		case len(lines) > 0:
		case s.Empty == "":
			continue
		case len(s.Lines) > 0:
			lines = []string{fmt.Sprintf(omittedFormat, len(s.Lines))}
		default:
			lines = []string{s.Empty}
		}
		parts = append(parts, strings.TrimSpace(s.Heading+"\n"+strings.Join(lines, cmp.Or(s.Separator, "\n"))))
	}
	if len(dropped) > 0 {
		parts = append(parts, fmt.Sprintf(o.Footer, len(dropped)))
	}
	return strings.Join(parts, "\n\n") + "\n"
}

// Paragraph keeps one line of someone's text from being read as a heading, a
// fence, a rule or HTML.
func Paragraph(text string) string {
	if text != "" && strings.ContainsRune("#<>=-", rune(text[0])) || strings.HasPrefix(text, "```") || strings.HasPrefix(text, "~~~") {
		return `\` + text
	}
	return text
}
