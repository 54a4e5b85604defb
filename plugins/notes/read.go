package notes

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/carryover/carryover/plugins/internal/markdown"
	"github.com/carryover/carryover/plugins/internal/text"
	"github.com/carryover/carryover/sdk/safefile"
)

type readArguments struct {
	Title     string `json:"title" jsonschema:"Or a bare name, alias, [[link]] or Name#Heading"`
	Section   string `json:"section,omitempty" jsonschema:"A heading"`
	Offset    int    `json:"offset,omitempty" min:"0"`
	Outline   bool   `json:"outline,omitempty" jsonschema:"Headings in place of the text"`
	Backlinks bool   `json:"backlinks,omitempty"`
}

type readResult struct {
	Title      string         `json:"title"`
	Partial    bool           `json:"partial,omitempty"`
	Message    string         `json:"message,omitempty"`
	Content    string         `json:"content"`
	Properties map[string]any `json:"properties,omitempty"`
	Outline    []string       `json:"outline,omitzero"`
	Path       string         `json:"path"`
	CreatedAt  string         `json:"created_at"`
	ModifiedAt string         `json:"modified_at"`
	Revision   string         `json:"revision"`
	NextOffset int            `json:"next_offset,omitempty"`
	Backlinks  []string       `json:"backlinks,omitzero"`
	Warnings   []string       `json:"warnings,omitempty"`
}

// maxProperties is how much JSON a result may spend on properties, beside its page.
const maxProperties = 2500

func (v *vault) read(ctx context.Context, in readArguments) (readResult, error) {
	n, part, err := v.lookUp(ctx, in.Title)
	if err != nil {
		return readResult{}, err
	}
	data, err := v.load(n.file)
	if err != nil {
		return readResult{}, err
	}
	found, err := v.datesOf(n.file)
	if err != nil {
		return readResult{}, err
	}
	result := readResult{
		Title: n.title(), Path: v.root.Path(n.name), Revision: revisionOf(data),
		CreatedAt: timestamp(found.created), ModifiedAt: timestamp(found.modified),
	}
	text := safefile.Decode(data)
	if !text.UTF8 {
		v.warnings.add("%s is not UTF-8 text, so characters may be shown wrongly and it cannot be edited; save it as UTF-8", n.name)
	}
	room := pageSize
	if v.command {
		room = math.MaxInt
	}
	if in.Backlinks {
		titles, err := v.backlinks(ctx, n)
		if err != nil {
			return readResult{}, err
		}
		result.Backlinks, room = v.firstBacklinks(titles, room)
	}
	if in.Offset == 0 {
		result.Properties = v.properties(text.Body)
	}
	result.Warnings = v.warnings.list()
	section, whole := markdown.Section{End: len(text.Body)}, "the note"
	if part = cmp.Or(in.Section, part); part != "" {
		if section, err = findPart(text.Body, part); err != nil {
			return readResult{}, fmt.Errorf("note %s: %w", quote(n.title()), err)
		}
		whole = "the section " + quote(section.Title)
	}
	if in.Outline {
		result.fillOutline(text.Body, section, in.Offset, room)
		return result, nil
	}
	page, err := result.fill(text.Body[section.Start:section.End], whole, len(text.Body), in.Offset, room)
	if err == nil {
		v.readings.add(result.Revision, span{section.Start + page, section.Start + page + len(result.Content)})
	}
	return result, err
}

func (v *vault) properties(text string) map[string]any {
	all, err := parseProperties(text)
	if err != nil {
		v.warnings.add("the front matter is not valid YAML (%v), so properties may be incomplete", err)
		all = readableProperties(text)
	}
	values, room := valuesOf(all), maxProperties
	var omitted []string
	for _, p := range all {
		encoded, _ := json.Marshal(values[p.key.Value]) // valueOf gives only what JSON has
		if size := len(p.key.Value) + len(encoded) + len(`"":,`); size <= room || v.command {
			room -= size
		} else {
			delete(values, p.key.Value)
			omitted = append(omitted, p.key.Value)
		}
	}
	if len(omitted) > 0 {
		v.warnings.add("only the note's text has the properties that are too long to repeat: %s", quoteAll(omitted))
	}
	return values
}

// fillOutline lists the headings in a section, from the one at index offset on.
func (r *readResult) fillOutline(body string, within markdown.Section, offset, room int) {
	sections := slices.DeleteFunc(markdown.NoteSections(body), func(s markdown.Section) bool { return s.Start < within.Start || s.Start >= within.End })
	r.Partial, r.Outline = true, []string{}
	r.Message = fmt.Sprintf("This is only the outline of %d characters. Give a heading as section to read it.", utf8.RuneCountInString(body[within.Start:within.End]))
	if len(sections) == 0 {
		r.Message = "There are no headings. Leave outline out to read the text."
	}
	for i := max(offset, 0); i < len(sections); i++ {
		heading := addressOf(sections[i])
		if room -= jsonLength(heading); room < 0 {
			r.NextOffset = i
			r.Message += fmt.Sprintf(" For more headings, repeat the call with offset %d.", i)
			break
		}
		r.Outline = append(r.Outline, heading)
	}
}

// fill sets the page of text at offset, and returns where in text it starts.
// text is called whole, and is all or part of a note of noteSize bytes.
func (r *readResult) fill(body, whole string, noteSize, offset, room int) (start int, err error) {
	total := utf8.RuneCountInString(body)
	if offset < 0 || offset > total {
		return 0, fmt.Errorf("offset %d is outside %s, which has %d characters; read again from offset 0", offset, whole, total)
	}
	start = len(text.Head(body, offset))
	r.Content = firstPage(body[start:], room)
	if r.Partial = len(r.Content) < noteSize; !r.Partial {
		return start, nil
	}
	end := offset + utf8.RuneCountInString(r.Content)
	r.Message = fmt.Sprintf("This is a partial read: only %s.", whole)
	if len(r.Content) < len(body) {
		r.Message = fmt.Sprintf("This is a partial read: characters %d to %d of the %d in %s.", offset, end, total, whole)
	}
	if end < total {
		r.NextOffset = end
		r.Message += fmt.Sprintf(" Read on with offset %d.", end)
	}
	r.Message += " To change it use edit_note, as update_note replaces the whole note."
	return start, nil
}

// firstPage returns as much of s as room characters of JSON hold, and ends
// at a line's end unless that would waste half the page.
func firstPage(s string, room int) string {
	page := text.JSONHead(s, room)
	if lineEnd := strings.LastIndexByte(page, '\n'); len(page) < len(s) && lineEnd > len(page)/2 {
		return page[:lineEnd+1]
	}
	return page
}
