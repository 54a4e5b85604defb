package handoff

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/carryover/carryover/plugins/internal/lazy"
	"github.com/carryover/carryover/plugins/internal/secrets"
	"github.com/carryover/carryover/plugins/internal/text"
)

// CutMark stands where words were left out of a quotation.
const CutMark = " […] "

// wrapperTag matches the brief's own tags, and the closing tags of the
// elements that clients put around a hook's text, such as system-reminder.
var wrapperTag = lazy.Pattern(`(?i)<(\s*(?:carryover-brief|/\s*[a-z]+[-_][a-z]))`)

// ruler matches the runs of punctuation that draw lines and tables.
var ruler = lazy.Pattern(`[-=_─━]{5,}`)

// Clean makes someone's text one line of at most limit bytes, without secrets or
// invisible characters, which cannot end a brief. It keeps the start of a long one.
func Clean(said string, limit int) string { return excerpt(said, limit, 0) }

// excerpt is Clean that keeps head bytes of the start and tail bytes of the end.
func excerpt(said string, head, tail int) string {
	if said == "" {
		return ""
	}
	said = strings.Join(strings.Fields(ruler().ReplaceAllString(redactedEnds(said, head, tail), "---")), " ")
	if strings.Contains(said, "<") {
		said = wrapperTag().ReplaceAllString(said, "&lt;$1")
	}
	return shorten(said, head, tail)
}

// Passage is someone's text with its lines, without secrets or invisible characters. Of a long one it has the ends.
func Passage(said string, head, tail int) string {
	return strings.Clone(shorten(redactedEnds(said, head, tail), head, tail))
}

// redactedEnds leaves a margin to be cut off afterwards, as half a secret would not be recognised.
func redactedEnds(said string, head, tail int) string {
	const margin = 4 << 10
	said, _ = secrets.Redact(text.Visible(keep(said, head+margin, tail+margin)))
	return said
}

// keep returns the ends of a long text, in memory of its own.
func keep(said string, head, tail int) string {
	// Other secrets are one word, which a cut does not part.
	if len(said) > head+tail && strings.Contains(said, "PRIVATE KEY") {
		said, _ = secrets.Redact(said)
	}
	return strings.Clone(shorten(said, head, tail))
}

// shorten cuts out the middle of a long text, between words where it can.
func shorten(said string, head, tail int) string {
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

// ends returns the start and the end of someone's text, within size bytes in all.
func ends(said string, size int) string { return excerpt(said, size-size*2/5, size*2/5) }

// plainArguments writes a call's arguments without JSON's escapes, which would hide a secret from the scanner.
func plainArguments(arguments string) string { return jsonEscapes.Replace(arguments) }

var jsonEscapes = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\n`, "\n", `\r`, "", `\t`, " ")

// Count writes a number with its noun.
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return strconv.Itoa(n) + " " + noun + "s"
}
