package notes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/carryover/carryover/plugins/internal/markdown"
	"github.com/carryover/carryover/sdk/safefile"
)

type editArguments struct {
	Title     string `json:"title"`
	Operation string `json:"operation" enum:"append,replace_section,replace_text"`
	Content   string `json:"content"`
	Target    string `json:"target,omitempty" jsonschema:"A heading, or the exact text to replace"`
}

func (v *vault) edit(ctx context.Context, in editArguments) (updateResult, error) {
	return v.change(ctx, in.Title, func(n note, old []byte) ([]byte, error) {
		text := safefile.Decode(old)
		if !text.UTF8 {
			return nil, fmt.Errorf("%s is %w", n.name, safefile.ErrNotUTF8)
		}
		body, err := in.apply(text)
		if err != nil {
			return nil, fmt.Errorf("note %s is unchanged: %w", quote(n.title()), err)
		}
		return text.Encode(body), nil
	})
}

func (in editArguments) apply(text safefile.Text) (string, error) {
	switch in.Operation {
	case "append":
		return appendLines(text, in.Target, in.Content)
	case "replace_section":
		return replaceSection(text, in.Target, in.Content)
	case "replace_text":
		return replaceText(text, in.Target, in.Content)
	}
	return "", fmt.Errorf("operation %s is unknown; use append, replace_section or replace_text", quote(in.Operation))
}

// appendLines adds content at the end of the note, or of the section under heading.
func appendLines(text safefile.Text, heading, content string) (string, error) {
	at := len(text.Body)
	if heading != "" {
		section, err := findSection(text.Body, heading)
		if err != nil {
			return "", err
		}
		_, end := filled(text.Body[section.BodyStart:section.End])
		at = section.BodyStart + end
	}
	return putLines(text, at, at, content), nil
}

// replaceSection replaces what stands under a heading, subsections included.
// The heading stays, and so do the blank lines around the old text.
func replaceSection(text safefile.Text, heading, content string) (string, error) {
	if heading == "" {
		return "", fmt.Errorf("replace_section needs a heading as target; the note has: %s", cmp.Or(listHeadings(markdown.Sections(text.Body)), "none"))
	}
	section, err := findSection(text.Body, heading)
	if err != nil {
		return "", err
	}
	// A section as read_note gives it starts with its heading.
	start, _ := filled(content)
	if given := markdown.Sections(content); len(given) > 0 && given[0].Start == start &&
		given[0].Level == section.Level && fold(given[0].Title) == fold(section.Title) {
		content = content[given[0].BodyStart:]
	}
	start, end := filled(content)
	content = content[start:end]
	start, end = filled(text.Body[section.BodyStart:section.End])
	start, end = section.BodyStart+start, section.BodyStart+end
	if strings.TrimRight(content, "\r\n") == strings.TrimRight(text.Body[start:end], "\r\n") {
		return text.Body, nil
	}
	return putLines(text, start, end, content), nil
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

// putLines replaces a span of whole lines with content, on lines of its own.
func putLines(text safefile.Text, start, end int, content string) string {
	before, after := text.Body[:start], text.Body[end:]
	if content == "" {
		return before + after
	}
	if before != "" && !endsLine(before) && !strings.HasPrefix(text.Fit(content), text.LineEnd()) {
		content = "\n" + content
	}
	if !endsLine(content) {
		content += "\n"
	}
	// An underlined heading would take the line above it for its own.
	if next := strings.TrimLeft(after, " \t"); next != "" && !strings.ContainsAny(next[:1], "#\r\n") {
		content += "\n"
	}
	return before + text.Fit(content) + after
}

func endsLine(text string) bool {
	return strings.HasSuffix(text, "\n") || strings.HasSuffix(text, "\r")
}

// replaceText replaces the one place where target stands. Line ends, and how
// accents are encoded, need not be typed as the note has them.
func replaceText(text safefile.Text, target, content string) (string, error) {
	if target == "" {
		return "", errors.New("replace_text needs the text to replace as target")
	}
	plain, target := withLF(text.Body), withLF(target)
	for _, form := range []string{target, norm.NFC.String(target), norm.NFD.String(target)} {
		at := strings.Index(plain, form)
		switch {
		case at < 0:
			continue
		case strings.Contains(plain[at+1:], form):
			return "", fmt.Errorf("the target is ambiguous; add the words around it so that it fits only one of these: %s", listPlaces(plain, form))
		case withLF(content) == target:
			return text.Body, nil
		}
		return text.Body[:offsetWithCR(text.Body, at)] + text.Fit(content) + text.Body[offsetWithCR(text.Body, at+len(form)):], nil
	}
	if near := listNearLines(plain, target); near != "" {
		return "", fmt.Errorf("the target %s was not found; copy it exactly. The nearest lines are: %s", quote(target), near)
	}
	return "", fmt.Errorf("the target %s was not found, nor anything like it; read the note again and copy the text exactly", quote(target))
}

func withLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// offsetWithCR turns an offset in withLF(text) into one in text.
func offsetWithCR(text string, offset int) int {
	at := 0
	for range offset {
		if strings.HasPrefix(text[at:], "\r\n") {
			at++
		}
		at++
	}
	return at
}

// listPlaces shows each place where target stands, with the text around it.
func listPlaces(text, target string) string {
	const margin = 40
	from := 0
	// Count misses places that overlap, but there are two at least.
	return enumerate(max(strings.Count(text, target), 2), func(int) string {
		at := from + strings.Index(text[from:], target)
		from = at + 1
		start := max(strings.LastIndexByte(text[:at], '\n')+1, at-margin)
		rest, _, _ := strings.Cut(text[at+1:], "\n")
		shown := text[start : at+1+min(len(rest), len(target)+margin)]
		return describeLine(1+strings.Count(text[:at], "\n"), strings.ToValidUTF8(shown, ""))
	})
}

// listNearLines shows the lines that are most like the target's first.
func listNearLines(text, target string) string {
	first, _, _ := strings.Cut(strings.TrimSpace(target), "\n")
	wanted, words := skeleton(clip(first, maxQuoted)), strings.Fields(fold(clip(first, maxQuoted)))
	lines := strings.Split(text, "\n")
	near := nearest(len(lines), func(i int) int {
		line, absent := fold(lines[i]), 0
		for _, word := range words {
			if !strings.Contains(line, word) {
				absent++
			}
		}
		if absent == len(words) && len(words) > 2 {
			return far
		}
		if absent > len(words)/2 || len(words) == 0 {
			return len(words) + distance(wanted, skeleton(line))
		}
		return absent
	})
	return enumerate(len(near), func(i int) string { return describeLine(near[i]+1, lines[near[i]]) })
}

func describeLine(number int, text string) string {
	return fmt.Sprintf("line %d %s", number, quote(text))
}
