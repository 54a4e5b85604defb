package text

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// OneLine puts one space between the words of s, and none around them.
func OneLine(s string) string { return strings.Join(strings.Fields(s), " ") }

// Head returns the first characters of s, exactly as they are.
func Head(s string, characters int) string {
	for i := range s {
		if characters == 0 {
			return s[:i]
		}
		characters--
	}
	return s
}

// Shorten puts s on one line of at most limit characters. It cuts between
// words where it can, and marks the cut.
func Shorten(s string, limit int) string {
	var line strings.Builder
	room := limit + 1 // for the space after the last word
	for word := range strings.FieldsFuncSeq(s, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }) {
		word = strings.ToValidUTF8(Head(word, room), "\uFFFD")
		line.WriteString(word + " ")
		if room -= utf8.RuneCountInString(word) + 1; room < 0 {
			cut := Head(line.String(), limit-1)
			if space := strings.LastIndexByte(cut, ' '); space > len(cut)/2 {
				cut = cut[:space]
			}
			return strings.TrimRight(cut, " ,;:") + "…"
		}
	}
	return strings.TrimSuffix(line.String(), " ")
}

// ShortenBytes is Shorten to about limit bytes, which measure a text's cost to a model better than characters do.
func ShortenBytes(s string, limit int) string {
	return Shorten(s, utf8.RuneCountInString(s[:min(len(s), limit)]))
}

// CutMark stands where words were left out of a quotation.
const CutMark = " […] "

// Ends cuts out the middle of a long text, between words where it can.
func Ends(said string, head, tail int) string {
	if len(said) <= head+tail {
		return said
	}
	const near = 200
	end, start := max(head-len(CutMark), 0), len(said)-tail
	if space := strings.LastIndexAny(said[:end+1], " \n"); space > max(end-near, end*2/3) {
		end = space
	}
	if space := strings.IndexAny(said[start:], " \n"); space >= 0 && space < min(near, tail/3) {
		start += space + 1
	}
	for end > 0 && !utf8.RuneStart(said[end]) {
		end--
	}
	for start < len(said) && !utf8.RuneStart(said[start]) {
		start++
	}
	return strings.TrimSpace(strings.TrimSuffix(said[:end], strings.TrimRight(CutMark, " ")) + CutMark + strings.TrimPrefix(said[start:], CutMark[1:]))
}

// JSONWidth is the most characters that r takes in a JSON string.
func JSONWidth(r rune) int {
	switch {
	case r == '"', r == '\\', r == '\n', r == '\r', r == '\t':
		return len(`\n`)
	case r < ' ', r == '\u2028', r == '\u2029':
		return len(`\u0000`)
	case utf8.RuneLen(r) == utf8.UTFMax:
		return 2 // JavaScript counts an emoji twice
	}
	return 1
}

// JSONHead returns as much of s as room characters of a JSON string hold.
func JSONHead(s string, room int) string {
	if len(s) <= room/JSONWidth(0) { // no character is wider
		return s
	}
	for end, r := range s {
		if room -= JSONWidth(r); room < 0 {
			return s[:end]
		}
	}
	return s
}
