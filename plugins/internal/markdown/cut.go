package markdown

import (
	"slices"
	"strings"
	"unicode"
)

// CutWritten returns text without the last run of lines that a program once
// added to it. It finds them after a formatter has changed their spacing, wrapping
// or markup, but not once a word is different.
func CutWritten(text, written string) (rest string, found bool) {
	if at := strings.LastIndex(text, written); at >= 0 {
		after := text[at+len(written):]
		if strings.HasSuffix(written, "\n") && after != "" && at > 0 && text[at-1] != '\n' { // it began by ending a line
			after = written[:strings.IndexByte(written, '\n')+1] + after
		}
		return text[:at] + after, true
	}
	lines, whole := slices.Collect(strings.Lines(text)), letters(written)
	// last is the rule with which the written text ends, if it does.
	last := strings.TrimSpace(written[strings.LastIndexByte(strings.TrimSpace(written), '\n')+1:])
	for start := len(lines) - 1; start >= 0 && whole != ""; start-- {
		if letters(lines[start]) == "" {
			continue
		}
		end, wanted := start, whole
		for ; end < len(lines) && wanted != "" && strings.HasPrefix(wanted, letters(lines[end])); end++ {
			wanted = wanted[len(letters(lines[end])):]
		}
		if wanted != "" {
			continue
		}
		for next := end; letters(last) == "" && next < len(lines) && letters(lines[next]) == ""; next++ {
			if strings.TrimSpace(lines[next]) != "" {
				end = next + 1
				break
			}
		}
		if start > 0 && strings.TrimSpace(lines[start-1]) == "" && (end == len(lines) || strings.TrimSpace(lines[end]) == "") {
			start--
		}
		return strings.Join(slices.Delete(lines, start, end), ""), true
	}
	return text, false
}

func letters(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsNumber(r) {
			return r
		}
		return -1
	}, text)
}
