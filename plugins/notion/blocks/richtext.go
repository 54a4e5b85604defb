package blocks

import (
	"slices"
	"strings"
	"unicode/utf16"
)

const (
	// MaxUnits is the most UTF-16 code units in one text item or URL.
	MaxUnits = 2000
	maxItems = 100
	// maxTextBytes bounds the encoded text of one block. It is ours, not
	// Notion's: with it any block fits a request, beside a page's properties.
	maxTextBytes = 200_000
)

// RichText is a run of styled text. Notion wants it empty, never null.
type RichText []Item

// Item is text in one style.
type Item struct {
	Type  string  `json:"type"`
	Text  Content `json:"text"`
	Style Style   `json:"annotations,omitzero"`
	// Shown is set only in Notion's replies, also for mentions and equations.
	Shown string `json:"plain_text,omitempty"`
}

// Content is an item's words, and where they link to.
type Content struct {
	Words string `json:"content"`
	Link  Link   `json:"link,omitzero"`
}

// Link is an absolute http or https address.
type Link struct {
	URL string `json:"url"`
}

// Style is an item's inline formatting.
type Style struct {
	Bold          bool `json:"bold,omitempty"`
	Italic        bool `json:"italic,omitempty"`
	Strikethrough bool `json:"strikethrough,omitempty"`
	Code          bool `json:"code,omitempty"`
}

// Plain is the text without its styles.
func (r RichText) Plain() string {
	var all strings.Builder
	for _, item := range r {
		if item.Shown != "" {
			all.WriteString(item.Shown)
		} else {
			all.WriteString(item.Text.Words)
		}
	}
	return all.String()
}

// Units is the length of text as Notion counts it.
func Units(text string) (units int) {
	for _, r := range text {
		units += utf16.RuneLen(r)
	}
	return units
}

// Cut splits text between characters, so that head has at most that many units.
func Cut(text string, units int) (head, rest string) {
	for i, r := range text {
		if units -= utf16.RuneLen(r); units < 0 {
			return text[:i], text[i:]
		}
	}
	return text, ""
}

// Excerpt returns as much of text as encodes in maxBytes, in whole items, and
// whether that is all of it.
func Excerpt(text string, maxBytes int) (excerpt RichText, whole bool) {
	parts := plain(text).parts(maxBytes)
	return parts[0], len(parts) == 1
}

func plain(words string) RichText {
	return RichText{{Type: "text", Text: Content{Words: words}}}
}

// parts divides the text into the fewest runs that are each within the limits
// of one rich text array. There is always one, which may be empty.
func (r RichText) parts(maxBytes int) []RichText {
	var parts []RichText
	part, size := RichText{}, 0
	for _, item := range r.merged() {
		for rest := item.Text.Words; rest != ""; {
			item.Text.Words, rest = Cut(rest, MaxUnits)
			itemSize := encodedSize(item) + len(",")
			if len(part) == maxItems || size+itemSize > maxBytes {
				parts, part, size = append(parts, part), nil, 0
			}
			part, size = append(part, item), size+itemSize
		}
	}
	return append(parts, part)
}

// merged joins neighbours that look alike.
func (r RichText) merged() RichText {
	var merged RichText
	for len(r) > 0 {
		first := r[0]
		alike := slices.IndexFunc(r, func(item Item) bool { return item.Style != first.Style || item.Text.Link != first.Text.Link })
		if alike < 0 {
			alike = len(r)
		}
		first.Text.Words = r[:alike].Plain()
		merged, r = append(merged, first), r[alike:]
	}
	return merged
}

// textBlocks makes one block of text, or several when it is too long for one.
func textBlocks(blockType string, text RichText) []Block {
	var made []Block
	for _, part := range text.parts(maxTextBytes) {
		made = append(made, Block{blockType, Body{Text: part}})
	}
	return made
}

// Title makes a level 1 heading of plain words.
func Title(words string) []Block { return textBlocks(Heading1, plain(words)) }
