package notes

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/carryover/carryover/sdk/safefile"
)

type readArguments struct {
	Title     string `json:"title"`
	Section   string `json:"section,omitempty" jsonschema:"A heading"`
	Offset    int    `json:"offset,omitempty" min:"0"`
	Backlinks bool   `json:"backlinks,omitempty"`
}

type readResult struct {
	Title      string   `json:"title"`
	Partial    bool     `json:"partial,omitempty"`
	Message    string   `json:"message,omitempty"`
	Content    string   `json:"content"`
	Path       string   `json:"path"`
	CreatedAt  string   `json:"created_at"`
	ModifiedAt string   `json:"modified_at"`
	Revision   string   `json:"revision"`
	NextOffset int      `json:"next_offset,omitempty"`
	Backlinks  []string `json:"backlinks,omitzero"`
	Warnings   []string `json:"warnings,omitempty"`
}

func (v *vault) read(ctx context.Context, in readArguments) (readResult, error) {
	n, err := v.findReadable(ctx, in.Title)
	if err != nil {
		return readResult{}, err
	}
	data, err := v.load(n.file)
	if err != nil {
		return readResult{}, err
	}
	found, err := v.dates.of(v.root.Path(n.file))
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
	if in.Backlinks {
		if result.Backlinks, err = v.backlinks(ctx, n); err != nil {
			return readResult{}, err
		}
		for i, title := range result.Backlinks {
			if room -= jsonLength(title); room < pageSize/4 {
				v.warnings.add("backlinks holds the first %d of %d notes; search_memory finds the others by this note's title", i, len(result.Backlinks))
				result.Backlinks = result.Backlinks[:i]
				break
			}
		}
	}
	result.Warnings = v.warnings.list()
	return result, result.fill(text.Body, in, room)
}

// fill sets the part of body that was asked for, as far as room allows.
func (r *readResult) fill(body string, in readArguments, room int) error {
	text, whole := body, "the note"
	if in.Section != "" {
		section, err := findSection(body, in.Section)
		if err != nil {
			return err
		}
		text, whole = body[section.Start:section.End], "the section "+quote(section.Title)
	}
	total := utf8.RuneCountInString(text)
	if in.Offset < 0 || in.Offset > total {
		return fmt.Errorf("offset %d is outside %s, which has %d characters; read again from offset 0", in.Offset, whole, total)
	}
	r.Content = firstPage(text[byteOffset(text, in.Offset):], room)
	if r.Partial = len(r.Content) < len(body); !r.Partial {
		return nil
	}
	end := in.Offset + utf8.RuneCountInString(r.Content)
	r.Message = fmt.Sprintf("This is a partial read: only %s.", whole)
	if len(r.Content) < len(text) {
		r.Message = fmt.Sprintf("This is a partial read: characters %d to %d of the %d in %s.", in.Offset, end, total, whole)
	}
	if end < total {
		r.NextOffset = end
		r.Message += fmt.Sprintf(" Read on with offset %d.", end)
	}
	r.Message += " To change it use edit_note, as update_note replaces the whole note."
	return nil
}

// firstPage returns as much of text as room characters of JSON hold, and ends
// at a line's end unless that would waste half the page.
func firstPage(text string, room int) string {
	for end, r := range text {
		if room -= jsonWidth(r); room < 0 {
			if lineEnd := strings.LastIndexByte(text[:end], '\n'); lineEnd > end/2 {
				return text[:lineEnd+1]
			}
			return text[:end]
		}
	}
	return text
}

// backlinks returns the titles of the other notes that link to n, in order.
func (v *vault) backlinks(ctx context.Context, n note) ([]string, error) {
	notes, index, err := v.indexFiles(ctx)
	if err != nil {
		return nil, err
	}
	target := index.spelling(n.name)
	sources, err := v.notesWhere(ctx, notes, func(source note, text string) bool {
		return source.name != target && slices.ContainsFunc(findLinks(text), func(l link) bool { return index.resolve(l, source.name).name == target })
	})
	titles := make([]string, len(sources))
	for i, source := range sources {
		titles[i] = source.title()
	}
	slices.Sort(titles)
	return titles, err
}
