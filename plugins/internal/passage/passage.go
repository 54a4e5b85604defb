// Package passage quotes someone's text: it cuts out the middle of a long one, and redacts before it cuts.
package passage

import (
	"strings"
	"unicode/utf8"

	"github.com/carryover/carryover/plugins/internal/secrets"
	"github.com/carryover/carryover/plugins/internal/text"
)

// CutMark stands where words were left out of a quotation.
const CutMark = " […] "

// Of returns someone's text with its lines, without secrets or invisible characters. Of a long one it has the ends.
func Of(said string, head, tail int) string {
	return strings.Clone(Ends(Redacted(said, head, tail), head, tail))
}

// Redacted is Of before its last cut. It leaves a margin to be cut off afterwards, as half a secret would not be recognised.
func Redacted(said string, head, tail int) string {
	const margin = 4 << 10
	said, _ = secrets.Redact(text.Visible(Held(said, head+margin, tail+margin)))
	return said
}

// Held returns the ends of a long text, in memory of its own.
func Held(said string, head, tail int) string {
	// Other secrets are one word, which a cut does not part.
	if len(said) > head+tail && strings.Contains(said, "PRIVATE KEY") {
		said, _ = secrets.Redact(said)
	}
	return strings.Clone(Ends(said, head, tail))
}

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

// Code makes a code span of one line, whatever backticks it has.
func Code(text string) string {
	ticks := "`"
	for strings.Contains(text, ticks) {
		ticks += ticks
	}
	if len(ticks) > 1 {
		text = " " + text + " "
	}
	return ticks + text + ticks
}
