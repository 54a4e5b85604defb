package markdown

import (
	"regexp"
	"strings"
)

// ConflictLine is the number of the first line outside code that opens or
// closes a conflict of git's, or 0.
func ConflictLine(text string) int {
	if !strings.Contains(text, "<<<<<<<") && !strings.Contains(text, ">>>>>>>") {
		return 0
	}
	for line := range Lines(text) {
		if line.Kind != Code && IsConflictMarker(line.Text) {
			return line.Number
		}
	}
	return 0
}

var conflictMarker = regexp.MustCompile(`^(<{7,}|>{7,})( |$)`)

// IsConflictMarker reports whether a line opens or closes a conflict of git's.
func IsConflictMarker(line string) bool { return conflictMarker.MatchString(line) }

// EndsOpen reports whether text that is appended would land in a fence or a comment.
func EndsOpen(text string) bool {
	var last Line
	for last = range Lines(text + "\n\nappended") { // Only the last line matters.
	}
	return last.Kind != Prose
}

var (
	blockStart  = regexp.MustCompile("^(#+( |$)|[-+*]( |$)|[-*_= ]+$|[<>|]|```|~~~|\\[[^\\]]*\\]:)")
	numberStart = regexp.MustCompile(`^(\d+)([.)]( |$))`)
)

// Inert returns text as one line that opens no block and no comment, wherever it is put.
func Inert(text string) string {
	text = strings.Join(strings.Fields(strings.ReplaceAll(text, "\x00", "")), " ")
	if blockStart.MatchString(text) {
		text = `\` + text
	}
	return strings.ReplaceAll(numberStart.ReplaceAllString(text, `$1\$2`), "<!--", `<\!--`)
}

// CodeSpan makes a code span of one line, whatever backticks it has.
func CodeSpan(text string) string {
	ticks := "`"
	for strings.Contains(text, ticks) {
		ticks += ticks
	}
	if len(ticks) > 1 {
		text = " " + text + " "
	}
	return ticks + text + ticks
}

// Erase puts spaces in place of a part of a text, so that all else keeps its line and its offset.
func Erase(part []byte) {
	for i, c := range part {
		if c != '\n' && c != '\r' {
			part[i] = ' '
		}
	}
}
