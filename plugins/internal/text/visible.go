// Package text cleans, shortens, stems and compares plain text for all the plugins.
package text

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	zeroWidthSpace  = '\u200b'
	nonJoiner       = '\u200c'
	joiner          = '\u200d'
	textStyle       = '\ufe0e'
	emojiStyle      = '\ufe0f'
	keycap          = '\u20e3'
	blackFlag       = '\U0001f3f4'
	firstTag        = '\U000e0000'
	cancelTag       = '\U000e007f'
	firstHanVariant = '\U000e0100'
)

// Visible removes what a model would read but a reviewer cannot see: tag, bidi,
// zero-width and control characters. Tabs and line ends stay, and any other
// control that parts words becomes a space. An invisible character also stays
// where a script or an emoji needs it, but never in a run that could spell
// something. Applying Visible to its result changes nothing.
func Visible(s string) string {
	// A removal gives two characters new neighbours, which may call for another.
	for {
		shown := withoutHidden(s)
		if shown == s {
			return s
		}
		s = shown
	}
}

func withoutHidden(s string) string {
	var shown strings.Builder
	copied := 0
	for at := 0; at < len(s); {
		if c := s[at]; ' ' <= c && c <= '~' || c == '\n' || c == '\t' {
			at++
			continue
		}
		r, size := utf8.DecodeRuneInString(s[at:])
		before, after := s[:at], s[at+size:]
		switch {
		case r == blackFlag:
			size += flagTags(after)
		case hidden(r) && !needed(before, r, after):
			shown.WriteString(s[copied:at])
			if unicode.IsSpace(r) {
				shown.WriteByte(' ')
			}
			copied = at + size
		}
		at += size
	}
	if copied == 0 {
		return s
	}
	return shown.String() + s[copied:]
}

// hidden reports whether r has no glyph of its own.
func hidden(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) &&
		!unicode.Is(unicode.Prepended_Concatenation_Mark, r)
}

// flagTags is the length of the tags at the start of s that make a black flag
// that of England, Scotland or Wales. No other tags are ever drawn.
func flagTags(s string) int {
	for _, region := range []string{"gbeng", "gbsct", "gbwls"} {
		tags := strings.Map(func(r rune) rune { return firstTag + r }, region) + string(cancelTag)
		if strings.HasPrefix(s, tags) {
			return len(tags)
		}
	}
	return 0
}

// needed reports whether the hidden character r shapes what stands around it.
func needed(before string, r rune, after string) bool {
	last, _ := utf8.DecodeLastRuneInString(before)
	next, _ := utf8.DecodeRuneInString(after)
	switch {
	case r == '\r':
		return next == '\n'
	case r == joiner && pictograph(next):
		return pictograph(last) || last == emojiStyle
	case hidden(last):
		return false
	case r == joiner, r == nonJoiner:
		return joining(last) || joining(next)
	case r == zeroWidthSpace:
		return unicode.In(last, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.Tibetan)
	case r == '\u200e', r == '\u200f', r == '\u061c': // marks, which unlike overrides reorder no letters
		return rightToLeft(last) || rightToLeft(next)
	case r == textStyle, r == emojiStyle:
		return pictograph(last) || next == keycap
	case r >= firstHanVariant && unicode.Is(unicode.Variation_Selector, r), '\ufe00' <= r && r <= '\ufe02':
		return unicode.Is(unicode.Han, last)
	case '\u180b' <= r && r <= '\u180f':
		return unicode.Is(unicode.Mongolian, last)
	}
	return false
}

func pictograph(r rune) bool {
	return r >= utf8.RuneSelf && r != utf8.RuneError && (unicode.IsSymbol(r) || strings.ContainsRune("‼⁉ℹ〰〽", r) ||
		'\U0001f000' <= r && r <= '\U0001faff') // emoji newer than Go's tables
}

func rightToLeft(r rune) bool {
	return !hidden(r) && unicode.In(r, unicode.Arabic, unicode.Hebrew, unicode.Syriac, unicode.Thaana, unicode.Nko, unicode.Adlam)
}

// joining reports whether r is of a script whose spelling uses joiners.
func joining(r rune) bool {
	return rightToLeft(r) || !hidden(r) && (arabicVowel(r) || unicode.In(r, unicode.Devanagari, unicode.Bengali, unicode.Gurmukhi,
		unicode.Gujarati, unicode.Oriya, unicode.Tamil, unicode.Telugu, unicode.Kannada, unicode.Malayalam, unicode.Sinhala,
		unicode.Myanmar, unicode.Khmer, unicode.Mongolian, unicode.Tibetan))
}

// arabicVowel reports the vowel marks, which Unicode assigns to no script.
func arabicVowel(r rune) bool { return '\u064b' <= r && r <= '\u0655' }
