package digest

import (
	"fmt"
	"strings"
)

// ParseSummary reads a summary in the six sections, whoever wrote it. found is
// false when text has fewer than three of them.
func ParseSummary(text string) (summary Digest, found bool) {
	c := &conversation{}
	parsed, _, found := cutSummary(text)
	c.adopt(parsed)
	c.resume = parsed.Resume
	return c.digest(), found
}

// cutSummary takes a summary's sections out of text, item for item.
func cutSummary(text string) (summary Digest, rest string, found bool) {
	if !strings.Contains(text, "#") && !strings.Contains(text, "**") {
		return Digest{}, text, false
	}
	sections, rest := splitSections(text)
	if len(sections) < 3 || sections[objectiveSection] == nil && sections[resumeSection] == nil {
		return Digest{}, text, false
	}
	return fromSections(sections), rest, true
}

func fromSections(sections map[section][]string) (d Digest) {
	for _, entry := range sections[objectiveSection] {
		if latest, found := strings.CutPrefix(entry, latestLabel); found {
			d.Latest = latest
		} else if earlier, found := strings.CutPrefix(entry, earlierLabel); found {
			d.Earlier = earlier
		} else {
			d.Objective = strings.TrimSpace(d.Objective + " " + entry)
		}
	}
	for _, entry := range sections[decisionSection] {
		d.Decisions = append(d.Decisions, ParseDecision(entry))
	}
	for _, entry := range sections[fileSection] {
		d.Files = append(d.Files, parseFile(entry))
	}
	d.Tasks = sections[nextSection]
	for _, entry := range sections[warningSection] {
		label, text, _ := strings.Cut(entry, ": ")
		switch label + ": " {
		case instructionLabel:
			d.Instructions = append(d.Instructions, text)
		case errorLabel:
			d.Errors = append(d.Errors, text)
		case deadEndLabel:
			d.DeadEnds = append(d.DeadEnds, text)
		case stoppedLabel:
			d.Interruption = text
		default:
			d.Notes = append(d.Notes, entry)
		}
	}
	for _, entry := range sections[resumeSection] {
		if _, err := fmt.Sscanf(entry, leftOutFormat, &d.LeftOut); err != nil {
			d.Resume = strings.TrimSpace(d.Resume + " " + entry)
		}
	}
	return d
}

func parseFile(entry string) File {
	name, deleted := strings.CutSuffix(entry, deletedMark)
	if ticks := name[:len(name)-len(strings.TrimLeft(name, "`"))]; ticks != "" {
		name, _, _ = strings.Cut(name[len(ticks):], ticks)
	} else if first, _, _ := strings.Cut(name, " "); fileName(first) != "" {
		name = fileName(first)
	}
	return File{Path: strings.TrimSpace(name), Deleted: deleted}
}

// splitSections gives the entries under each of the six headings that text
// has, and the text that is under none. A section that says "none" is empty, not nil.
func splitSections(text string) (sections map[section][]string, rest string) {
	sections = map[section][]string{}
	var outside strings.Builder
	current, currentLevel, fence, joins := noSection, 0, "", false
	for raw := range strings.Lines(text) {
		line := strings.TrimSpace(raw)
		if fence != "" || fenceOf(line) != "" {
			if fence == "" {
				fence = fenceOf(line)
			} else if strings.HasPrefix(line, fence) {
				fence = ""
			}
			if current != resumeSection || fenceOf(line) != "" { // A first prompt is often fenced, for copying.
				outside.WriteString(raw)
				continue
			}
		} else if level, title := cutHeading(strings.Replace(line, ":**", "**", 1)); level > 0 {
			if named := summarySection(title); named != noSection {
				current, currentLevel, joins = named, level, false
				sections[current] = append([]string{}, sections[current]...)
				continue
			}
			if level > currentLevel && current != noSection {
				continue
			}
			current = noSection
		}
		if current == noSection {
			outside.WriteString(raw)
			continue
		}
		sections[current], joins = addEntry(sections[current], line, joins)
	}
	return sections, outside.String()
}

func summarySection(title string) section {
	named, whole := vocabulary().heading(clip(title, 80))
	switch named {
	case objectiveSection, decisionSection, fileSection, nextSection, warningSection, resumeSection:
		if whole {
			return named
		}
	default:
	}
	return noSection
}

// addEntry adds a line to a section's entries, or to the last of them if it may continue that.
func addEntry(entries []string, line string, joins bool) (_ []string, nextJoins bool) {
	text, box, item := cutMarker(strings.TrimPrefix(line, "> "))
	var omitted int
	if _, err := fmt.Sscanf(text, omittedFormat, &omitted); err == nil || box == tickedBox || saysNothing(text) {
		return entries, false
	}
	if escaped, found := strings.CutPrefix(text, `\`); found && Paragraph(escaped) == text {
		text = escaped
	}
	if last := len(entries) - 1; joins && !item && len(entries[last]) < maxSentence {
		entries[last] += " " + text
		return entries, true
	}
	return append(entries, clip(text, 2*maxSentence)), true
}

// adopt takes in an earlier summary as it stands.
func (c *conversation) adopt(summary Digest) {
	c.tasks.message++
	if summary.Objective != "" {
		kept := newItem(summary.Objective)
		c.objective = objective{text: kept.text, terms: kept.terms, latest: strings.Clone(summary.Latest), latestTurn: c.turns, earlier: strings.Clone(summary.Earlier)}
	}
	for _, decision := range summary.Decisions {
		kept := newChoice(parse(clip(decision.Said, maxSentence)), c.turns)
		kept.Decision = ParseDecision(strings.Clone(decision.Said))
		c.decisions.remove(func(old *choice) bool { return old.Said == kept.Said })
		c.decisions.push(kept)
	}
	for _, file := range summary.Files {
		c.files.edit(file.Path, file.Deleted)
	}
	for _, text := range summary.Tasks {
		kept := newItem(text)
		if !c.tasks.hasOpen(kept) {
			c.tasks.push(&task{item: kept, standing: parked, turn: c.turns, message: c.tasks.message})
		}
	}
	for _, text := range summary.Errors {
		c.troubles.remove(func(old *trouble) bool { return old.text == text })
		c.troubles.push(&trouble{item: newItem(text), firm: true, message: c.tasks.message})
	}
	for list, entries := range map[*recent[item]][]string{&c.instructions: summary.Instructions, &c.deadEnds: summary.DeadEnds, &c.notes: summary.Notes} {
		for _, text := range entries {
			list.remove(func(old item) bool { return old.text == text })
			list.push(newItem(text))
		}
	}
	c.facts.Interruption = strings.Clone(summary.Interruption)
	c.facts.LeftOut = summary.LeftOut
}
