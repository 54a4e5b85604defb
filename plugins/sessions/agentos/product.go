package agentos

import (
	"regexp"
	"slices"
	"strings"

	"github.com/carryover/carryover/plugins/internal/markdown"
	"github.com/carryover/carryover/plugins/internal/text"
	"github.com/carryover/carryover/sdk/safefile"
)

const nextItems = 3

// Product is what the Agent OS files say of a product. A field is empty when they are silent.
type Product struct {
	// Overview is the paragraph of the mission that says what the product is.
	Overview string
	Stack    []string
	// Phase is the heading of the roadmap's first unfinished phase.
	Phase string
	// Done and Total count the roadmap's checkboxes.
	Done, Total int
	// Next holds the titles of the first few open items.
	Next []string
	// Mission, TechStack and Roadmap name the files that were read.
	Mission, TechStack, Roadmap string
}

// Read sums up the product. A file that is missing, unreadable or in the middle of a merge adds nothing.
// hidden is as in Update.
func Read(root *safefile.Root, hidden map[string]string) Product {
	var product Product
	for _, base := range []string{"mission-lite.md", "mission.md"} {
		if product.Overview == "" {
			name, body := read(root, hidden, base)
			product.Mission, product.Overview = name, overview(body)
		}
	}
	name, body := read(root, hidden, "tech-stack.md")
	product.TechStack, product.Stack = name, stack(body)
	product.Roadmap, body = read(root, hidden, roadmapName)
	product.readRoadmap(body)
	return product
}

func read(root *safefile.Root, hidden map[string]string, base string) (name, body string) {
	name, err := find(root, hidden, base)
	if err != nil {
		return "", ""
	}
	if body, isHidden := hidden[name]; isHidden {
		return name, body
	}
	text, err := root.ReadText(name)
	if err != nil || markdown.ConflictLine(text.Body) > 0 {
		return "", ""
	}
	return name, text.Body
}

var (
	phaseHeading  = regexp.MustCompile(`(?i)^\W*(phase|milestone|stage|sprint|v)\s*\d`)
	finishedPhase = regexp.MustCompile(`(?i)already completed|[(\[]\s*(completed?|done|shipped)\b|[-–—:]\s*(completed?|done)\W*$|✅`)
)

func (p *Product) readRoadmap(body string) {
	p.Phase, p.Done, p.Total, p.Next = "", 0, 0, nil
	sections := markdown.Sections(body)
	for _, item := range parseItems(body) {
		p.Total++
		switch {
		case item.done:
			p.Done++
		case len(p.Next) < nextItems:
			if p.Next == nil {
				p.Phase = phaseAt(sections, item.box)
			}
			p.Next = append(p.Next, item.title)
		}
	}
	if p.Total > 0 {
		return
	}
	// Agent OS 3 writes phases without checkboxes.
	for _, section := range sections {
		if phaseHeading.MatchString(section.Title) && !finishedPhase.MatchString(section.Title) {
			p.Phase = section.Title
			return
		}
	}
}

// phaseAt names the phase around an offset, or failing that its main section.
func phaseAt(sections []markdown.Section, offset int) (phase string) {
	for _, section := range sections {
		switch {
		case offset < section.Start || offset >= section.End:
		case phaseHeading.MatchString(section.Title):
			return section.Title
		case section.Level == 2:
			phase = section.Title
		}
	}
	return phase
}

var (
	pitchHeading = regexp.MustCompile(`(?i)^\W*(pitch|elevator pitch|overview|summary|solution)\W*$`)
	datedField   = regexp.MustCompile(`(?i)^\W*(last updated|updated|version|status|date)\W*:`)
)

func overview(mission string) string {
	for _, section := range markdown.Sections(mission) {
		if pitchHeading.MatchString(section.Title) {
			if pitch := firstParagraph(mission[section.BodyStart:section.End]); pitch != "" {
				return pitch
			}
		}
	}
	return firstParagraph(mission)
}

func firstParagraph(text string) string {
	var parts []string
	for line := range markdown.Lines(text) {
		switch {
		case line.Kind == markdown.Underline:
			parts = nil
		case len(parts) > 0 && !line.Continues:
			return strings.Join(parts, " ")
		case line.Kind == markdown.Prose && line.Depth == 0 && !datedField.MatchString(line.Content):
			parts = append(parts, strings.TrimSpace(line.Content))
		}
	}
	return strings.Join(parts, " ")
}

// longestName is the most bytes in the name of a technology. A longer text is a sentence about it.
const longestName = 48

var (
	label       = regexp.MustCompile(`^[^:]{1,40}:\s+`)
	remark      = regexp.MustCompile(`\s+[-–—]\s.*|\s*\(.*`)
	placeholder = regexp.MustCompile(`(?i)^(n/?a|none|tbd|not applicable|to be de\w+|\[.*\]|.*:|[-: ]*)$`)
)

// stack takes the names from lists, "label: name" lines, tables, and short lines under headings.
func stack(techStack string) []string {
	var names []string
	inTable := false
	for line := range markdown.Lines(techStack) {
		name, row := plain(line.Content), line.Cells()
		inTable = inTable && line.Continues
		switch {
		case line.Kind != markdown.Prose, datedField.MatchString(name), strings.HasPrefix(line.Text, ">"):
			continue
		case row != nil:
			if !inTable {
				inTable = true
				continue // the header
			}
			name = plain(row[min(1, len(row)-1)].In(techStack))
		case line.Depth == 0 && strings.HasSuffix(name, "."):
			continue
		}
		name = strings.TrimSpace(remark.ReplaceAllString(label.ReplaceAllString(name, ""), ""))
		if len(name) <= longestName && !placeholder.MatchString(name) && len(names) < 100 && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

var (
	link     = regexp.MustCompile(`\[([^\[\]]*)\]\([^()]*\)`)
	emphasis = strings.NewReplacer("**", "", "__", "", "`", "")
)

// plain drops a line's links, emphasis and spare space.
func plain(s string) string {
	return text.OneLine(emphasis.Replace(link.ReplaceAllString(s, "$1")))
}
