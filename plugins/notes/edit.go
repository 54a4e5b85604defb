package notes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/carryover/carryover/plugins/internal/lazy"
	"github.com/carryover/carryover/plugins/internal/markdown"
	"github.com/carryover/carryover/sdk/safefile"
)

type editArguments struct {
	Title     string `json:"title"`
	Operation string `json:"operation" enum:"append,prepend,replace_section,replace_text,set_property"`
	Content   string `json:"content" jsonschema:"For a property: text or [a, b]; empty removes it"`
	Target    string `json:"target,omitempty" jsonschema:"A heading, a property's key, or the exact text to replace"`
	Create    bool   `json:"create,omitempty" jsonschema:"Make a missing note or heading"`
}

// draft is a note's text while an edit is worked out.
type draft struct {
	safefile.Text
	// remarks tell the caller what it might not expect.
	remarks []string
}

func (d *draft) remark(format string, values ...any) {
	d.remarks = append(d.remarks, fmt.Sprintf(format, values...))
}

func (v *vault) edit(ctx context.Context, in editArguments) (updateResult, error) {
	n, err := v.find(ctx, in.Title)
	if _, missing := errors.AsType[*missingError](err); missing && in.Create && in.Operation != "replace_text" {
		return v.editNew(ctx, in)
	} else if err != nil {
		return updateResult{}, err
	}
	var d draft
	var known bool
	result, err := v.change(ctx, n, func(old []byte) ([]byte, error) {
		if d = (draft{Text: safefile.Decode(old)}); !d.UTF8 {
			return nil, fmt.Errorf("%s is %w", n.name, safefile.ErrNotUTF8)
		}
		_, unseen := v.readings.split(revisionOf(old), d.Body)
		known = unseen == ""
		text := d.Text
		body, err := d.apply(in)
		if err = cmp.Or(err, frontMatterDamage(text.Body, body)); err != nil {
			return nil, fmt.Errorf("note %s is unchanged: %w", quote(n.title()), err)
		}
		return text.Encode(body), nil
	})
	if err != nil {
		return updateResult{}, err
	}
	if known {
		v.readings.add(result.Revision, everything)
	}
	result.Message = strings.TrimSpace(strings.Join(append(d.remarks, result.Message), " "))
	return result, nil
}

// editNew creates a note as the edit of an empty one.
func (v *vault) editNew(ctx context.Context, in editArguments) (updateResult, error) {
	if _, isLink := unwrapLink(in.Title); isLink {
		return updateResult{}, fmt.Errorf("%s is a link; give the note's exact title", quote(in.Title))
	}
	// A name that reads one note must not start another by accident.
	name, heading, _ := strings.Cut(in.Title, "#")
	if strings.HasPrefix(heading, " ") {
		name = in.Title
	}
	n, err := v.findByName(ctx, name)
	if isMissing(err) {
		n, err = v.findByAlias(ctx, name)
	}
	if err == nil {
		return updateResult{}, fmt.Errorf("no note has the exact title %s; to edit %s give that as title, and to start another note use create_note", quote(in.Title), quote(n.title()))
	} else if !isMissing(err) {
		return updateResult{}, err
	}
	content, err := new(draft).apply(in)
	if err != nil {
		return updateResult{}, fmt.Errorf("note %s was not created: %w", quote(in.Title), err)
	}
	created, err := v.create(ctx, createArguments{Title: in.Title, Content: content})
	return updateResult{written: created.written, UpdatedAt: created.CreatedAt, Message: strings.TrimSpace("Created the note. " + created.Message), Warnings: created.Warnings}, err
}

func (d *draft) apply(in editArguments) (string, error) {
	if in.Create && in.Target != "" && in.Operation != "replace_text" && in.Operation != "set_property" {
		if err := d.addHeading(in.Target); err != nil {
			return "", err
		}
	}
	switch in.Operation {
	case "append":
		return d.appendLines(in.Target, in.Content)
	case "prepend":
		return d.prependLines(in.Target, in.Content)
	case "replace_section":
		return d.replaceSection(in.Target, in.Content)
	case "replace_text":
		return replaceText(d.Text, in.Target, in.Content)
	case "set_property":
		return d.setProperty(in.Target, in.Content)
	}
	return "", fmt.Errorf("operation %s is unknown; use append, prepend, replace_section, replace_text or set_property", quote(in.Operation))
}

// addHeading puts a heading at the note's end, unless the note has it.
func (d *draft) addHeading(heading string) (err error) {
	address := headingAddress().FindStringSubmatch(strings.TrimSpace(heading))
	if _, err := findSection(d.Body, heading); !errors.Is(err, errNoHeading) || address[3] != "" || strings.ContainsAny(heading, "\r\n") {
		return nil // the operation reports what is wrong
	}
	if block, open := markdown.Unclosed(d.Body); open {
		return unclearEnd(block)
	}
	line := cmp.Or(address[1], "##") + " " + address[2]
	d.remark("Added the heading %s.", quote(line))
	if above := withLF(d.Body[:d.end()]); above != "" && !strings.HasSuffix(above, "\n\n") {
		line = blankLineAfter(above) + line
	}
	d.Body = putLines(d.Text, d.end(), d.end(), line)
	return nil
}

// end is where text is added to the note. A Kanban board's settings must stay last.
func (d *draft) end() int {
	if strings.Contains(d.Body, "kanban:settings") {
		pieces := piecesOf(d.Body, 0, len(d.Body))
		if last := len(pieces) - 1; last > 0 && pieces[last].label == "%% kanban:settings" {
			return pieces[last-1].end
		}
	}
	return len(d.Body)
}

func unclearEnd(block markdown.Opening) error {
	return fmt.Errorf("it is unclear where the section ends, as the %s on line %d hides a heading or is never closed; close it, or use replace_text", block.Mark, block.Line)
}

// boundedSection is findSection for a section whose end matters.
func (d *draft) boundedSection(heading string) (markdown.Section, error) {
	section, err := findSection(d.Body, heading)
	if err != nil {
		return section, err
	}
	if block, unclear := markdown.UnclearEnd(d.Body, section); unclear {
		return section, unclearEnd(block)
	}
	if element, crosses := markdown.CrossingElement(d.Body, section); crosses {
		return section, fmt.Errorf("it is unclear where the section ends, as the %s on line %d spans a heading and lies only partly in the section; use replace_text", element.Mark, element.Line)
	}
	return section, nil
}

// checkClosed refuses content that would hide the text after it.
func checkClosed(content, after string) error {
	if block, open := markdown.Unclosed("\n" + content); open && strings.TrimSpace(after) != "" {
		return fmt.Errorf("the content never closes the %s on its line %d, which would hide the text after it; close it", block.Mark, block.Line-1)
	}
	return nil
}

// appendLines adds content at the end of the note, or above the footer of the section under heading.
func (d *draft) appendLines(heading, content string) (string, error) {
	at := d.end()
	if heading != "" {
		section, err := d.boundedSection(heading)
		if err != nil {
			return "", err
		}
		pieces := piecesOf(d.Body, section.BodyStart, section.End)
		footer := footerOf(d.Body, pieces)
		if first, _, _ := strings.Cut(strings.TrimSpace(withLF(content)), "\n"); definitionLabel().MatchString(first) {
			for i := footer; i < len(pieces); i++ {
				if pieces[i].role == definitionRole {
					footer = i + 1
				}
			}
		}
		if at = section.BodyStart; footer > 0 {
			at = pieces[footer-1].end
		}
	}
	if block, open := markdown.Unclosed(d.Body[:at]); open && content != "" && !strings.Contains(content, block.Mark) {
		d.remark("The text is inside the %s that opens on line %d and is never closed.", block.Mark, block.Line)
	} else if err := checkClosed(content, d.Body[at:]); err != nil && !open {
		return "", err
	}
	return putLines(d.Text, at, at, content), nil
}

// prependLines adds content above the first line of text, below the front matter or under heading.
func (d *draft) prependLines(heading, content string) (string, error) {
	front, _ := markdown.SplitFrontMatter(d.Body)
	section := markdown.Section{BodyStart: len(front), End: len(d.Body)}
	if heading != "" {
		var err error
		if section, err = findSection(d.Body, heading); err != nil {
			return "", err
		}
	}
	start, _ := filled(d.Body[section.BodyStart:section.End])
	at := section.BodyStart + start
	return putLines(d.Text, at, at, content), checkClosed(content, d.Body[at:])
}

// replaceSection replaces what stands under a heading, subsections included. The
// heading stays, as do the blank lines around the old text and what belongs to the whole note.
func (d *draft) replaceSection(heading, content string) (string, error) {
	if heading == "" {
		return "", fmt.Errorf("replace_section needs a heading as target; the note has: %s", cmp.Or(listHeadings(markdown.NoteSections(d.Body)), "none"))
	}
	section, err := d.boundedSection(heading)
	if err != nil {
		return "", err
	}
	// A section as read_note gives it starts with its heading.
	start, _ := filled(content)
	if given := markdown.NoteSections(content); len(given) > 0 && given[0].Start == start &&
		given[0].Level == section.Level && fold(given[0].Title) == fold(section.Title) {
		content = content[given[0].BodyStart:]
	}
	start, end := filled(content)
	content = content[start:end]
	start, end = filled(d.Body[section.BodyStart:section.End])
	start, end = section.BodyStart+start, section.BodyStart+end
	if strings.TrimRight(content, "\r\n") == strings.TrimRight(d.Body[start:end], "\r\n") {
		return d.Body, nil
	}
	kept := d.join(piecesToKeep(d.Body, section, content), content != "")
	staying := slices.Sorted(slices.Values(append(blockIDs(content), blockIDs(kept)...)))
	if lost := slices.DeleteFunc(blockIDs(d.Body[start:end]), func(id string) bool { _, stays := slices.BinarySearch(staying, id); return stays }); len(lost) > 0 {
		d.remark("Links to these blocks now lead nowhere, unless you put their ids back: %s.", quoteAll(lost))
	}
	text := d.Text
	text.Body = d.Body[:end] + kept + d.Body[end:]
	return putLines(text, start, end, content), checkClosed(content, text.Body[end:])
}

var blockID = lazy.Pattern(`(?:^|\s)(\^[A-Za-z0-9-]+)\s*$`)

// blockIDs lists the ids that Obsidian gives to blocks when they are linked to.
func blockIDs(text string) (ids []string) {
	for line := range markdown.NoteLines("\n" + text) {
		if match := blockID().FindStringSubmatch(line.Content); match != nil && line.Kind == markdown.Prose {
			ids = append(ids, match[1])
		}
	}
	return ids
}

var firstLineEnd = lazy.Pattern(`^[ \t]*(?:\r\n|\r|\n)`)

// join returns the text of pieces that a section keeps, to follow its new text if it has any.
func (d *draft) join(pieces []piece, follows bool) string {
	var joined strings.Builder
	var labels []string
	lineEnd := d.LineEnd()
	for i, p := range pieces {
		above := strings.TrimRight(d.Body[:p.start], " \t\r\n")
		gap := firstLineEnd().ReplaceAllString(d.Body[len(above):p.start], "")
		if gap == "" && (i == 0 || pieces[i-1].end != p.start) {
			gap = lineEnd
		}
		if i > 0 || follows {
			joined.WriteString(gap)
		}
		own := d.Body[p.start:p.end]
		if p.nested {
			own = strings.TrimLeft(own, " \t") // without its list, it would be code
		}
		joined.WriteString(own)
		if p.role != dividerRole {
			labels = append(labels, clip(p.label, maxQuoted/4))
		}
	}
	if len(labels) > 0 {
		d.remark("Kept what belongs to the whole note: %s.", quoteAll(labels))
	}
	return joined.String()
}

// filled returns the span of text without the blank lines at its ends.
func filled(text string) (start, end int) {
	for line := range markdown.Lines(text) {
		if strings.Trim(line.Text, " \t") == "" {
			continue
		}
		if end == 0 {
			start = line.Start
		}
		end = line.End
	}
	return start, end
}

// startsItem reports whether text begins with a list item that has words.
func startsItem(text string) bool {
	marker := markdown.ItemMarker(text)
	words := strings.TrimLeft(text[len(marker):], " \t")
	return marker != "" && !endsLine(marker) && words != "" && !strings.ContainsAny(words[:1], "-\r\n")
}

// putLines replaces a span of whole lines with content, on lines of its own.
func putLines(text safefile.Text, start, end int, content string) string {
	before, after := text.Body[:start], text.Body[end:]
	if content == "" {
		return before + after
	}
	// A divider straight under a paragraph would make a heading of it.
	if first, _, _ := strings.Cut(withLF(content), "\n"); strings.HasPrefix(first, "---") && strings.Trim(first, "- ") == "" && endsInParagraph(before) {
		content = blankLineAfter(before) + content
	}
	if before != "" && !endsLine(before) && !strings.HasPrefix(text.Fit(content), text.LineEnd()) {
		content = "\n" + content
	}
	if !endsLine(content) {
		content += "\n"
	}
	// An underlined heading would take the line above it for its own.
	if next := strings.TrimLeft(after, " \t"); next != "" && !strings.ContainsAny(next[:1], "#\r\n") && !startsItem(next) {
		content += "\n"
	}
	return before + text.Fit(content) + after
}

func endsInParagraph(text string) bool {
	var last markdown.Line
	for last = range markdown.NoteLines(text) { // Only the last line matters.
	}
	return text != "" && last.Kind == markdown.Prose && last.Depth == 0
}

func blankLineAfter(text string) string {
	if endsLine(text) {
		return "\n"
	}
	return "\n\n"
}

func endsLine(text string) bool {
	return strings.HasSuffix(text, "\n") || strings.HasSuffix(text, "\r")
}
