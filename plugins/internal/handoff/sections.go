package handoff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/carryover/carryover/plugins/internal/markdown"
	"github.com/carryover/carryover/plugins/internal/prose"
)

// Summary is the six sections of a summary, each as its paragraphs or items.
// A section that is missing is nil, and one that says "none" is empty.
type Summary struct {
	Objective, Decisions, Files, Steps, Warnings, Resume []string
}

// titles are the sections' headings, in order, each with the others that people give it.
var titles = [...][]string{
	{"Main Objective", "objective", "goal", "objectif", "objectif principal"},
	{"Decisions Made", "decisions", "key decisions", "décisions", "décisions prises"},
	{"Modified Files", "files changed", "files modified", "changed files", "fichiers modifiés"},
	{"Next Steps", "prochaines étapes"},
	{"Warnings", "avertissements", "points d'attention"},
	{"Resume Here", "reprendre ici", "pour reprendre"},
}

func (s *Summary) sections() [len(titles)]*[]string {
	return [...]*[]string{&s.Objective, &s.Decisions, &s.Files, &s.Steps, &s.Warnings, &s.Resume}
}

func (s Summary) outline(budget Budget) Outline {
	// paragraphs keeps the first whatever the budget.
	paragraphs := func(texts []string, ranks ...int) (lines []Line) {
		for i, text := range texts {
			line := Line{Text: "\n" + Paragraph(Clean(text, 8*longestItem))}
			if i == 0 {
				line.Text = Paragraph(Clean(text, max(budget.share(300), 40)))
			} else if line.Rank = ranks[0]; i > 1 {
				line.Rank = ranks[1] + 2*(len(texts)-i)
			}
			lines = append(lines, line)
		}
		return lines
	}
	bullets := func(texts []string, first, step int) []Line {
		return Bullets(CleanAll(texts, 4*longestItem), first, step)
	}
	outline := Outline{Footer: leftOutFormat}
	for i, lines := range [...][]Line{
		paragraphs(s.Objective, 3, 16), NewestFirst(bullets(s.Decisions, 14, 6)), bullets(s.Files, 10, 1),
		bullets(s.Steps, 2, 3), NewestFirst(bullets(s.Warnings, 1, 4)), paragraphs(s.Resume, 6, 6),
	} {
		outline.Sections = append(outline.Sections, Section{Heading: "## " + titles[i][0], Lines: lines, Empty: "None found."})
	}
	return outline
}

// inherit adds the items of a summary that stood in the conversation. Its steps may have been done since.
func (s *Summary) inherit(earlier Summary, turn int) {
	add := func(to *[]string, items []string, note string) {
		has, own := map[string]bool{}, len(*to)
		for i, item := range slices.Concat(*to, items) {
			if i >= own && !has[item] {
				*to = append(*to, item+note)
			}
			has[item] = true
		}
	}
	note := fmt.Sprintf(" (from the summary in turn %d)", turn)
	own := s.Decisions
	s.Decisions = nil
	add(&s.Decisions, earlier.Decisions, "")
	add(&s.Decisions, own, "")
	add(&s.Files, earlier.Files, "")
	add(&s.Steps, earlier.Steps, note)
	add(&s.Warnings, earlier.Warnings, note)
}

// ParseSummary reads the six sections, whoever wrote them, and returns the text
// that is under none. With fewer than three of them, found is false and rest is the text.
func ParseSummary(text string) (summary Summary, rest string, found bool) {
	if !strings.Contains(text, "#") && !strings.Contains(text, "**") {
		return Summary{}, text, false
	}
	var outside []string
	var current *[]string
	level, count := 0, 0
	for b := range prose.Blocks(unfenced(text)) {
		title := prose.Title(b.Text)
		named := slices.IndexFunc(titles[:], func(names []string) bool {
			return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, title) })
		})
		var omitted int
		_, notOmission := fmt.Sscanf(b.Text, omittedFormat, &omitted)
		_, notFooter := fmt.Sscanf(b.Text, leftOutFormat, &omitted)
		switch {
		case b.Level > 0 && named >= 0:
			if current, level = summary.sections()[named], b.Level; *current == nil {
				*current = []string{}
				count++
			}
		case current == nil || b.Level > 0 && b.Level <= level:
			current, outside = nil, append(outside, b.Text)
		case b.Level == 0 && b.Box != prose.Ticked && !prose.IsFiller(b.Text) && notOmission != nil && notFooter != nil:
			if escaped, cut := strings.CutPrefix(b.Text, `\`); cut && Paragraph(escaped) == b.Text {
				b.Text = escaped
			}
			*current = append(*current, b.Text)
		}
	}
	if count < 3 || summary.Objective == nil && summary.Resume == nil {
		return summary, text, false
	}
	return summary, strings.Join(outside, "\n\n"), true
}

// unfenced takes the fences from around a first prompt, which is often fenced for copying.
func unfenced(text string) string {
	before, prompt, found := strings.Cut(text, titles[len(titles)-1][0])
	if !found {
		return text
	}
	lines := slices.DeleteFunc(strings.SplitAfter(prompt, "\n"), func(line string) bool { return markdown.OpeningFence(line) != "" })
	return before + titles[len(titles)-1][0] + strings.Join(lines, "")
}
