package notes

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/carryover/carryover/plugins/internal/lazy"
	"github.com/carryover/carryover/sdk/safefile"
)

const (
	noBreakSpaces = "\u00A0\u202F\u2007"
	// maxLoose bounds the time of a search that takes any space for any other.
	maxLoose = 2000
)

var anySpace = lazy.Pattern("[ " + noBreakSpaces + "]")

// replaceText replaces the one place where target stands. Line ends, no-break
// spaces and how accents are encoded need not be typed as the note has them.
func replaceText(text safefile.Text, target, content string) (string, error) {
	if target == "" {
		return "", errors.New("replace_text needs the text to replace as target")
	}
	plain, target := withLF(text.Body), withLF(target)
	forms := []string{target, norm.NFC.String(target), norm.NFD.String(target)}
	if strings.ContainsAny(plain, noBreakSpaces) && len(target) <= maxLoose && !strings.Contains(plain, target) {
		if pattern, err := regexp.Compile(anySpace().ReplaceAllLiteralString(regexp.QuoteMeta(target), anySpace().String())); err == nil {
			if places := pattern.FindAllString(plain, 2); len(places) == 1 {
				forms = append(forms, places[0])
			} else if len(places) > 1 {
				return "", errors.New("the target is ambiguous; add the words around it so that it fits only one place")
			}
		}
	}
	for _, form := range forms {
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
	numbers := make([]int, len(lines))
	for i := range numbers {
		numbers[i] = i
	}
	near := nearest(numbers, func(i int) int {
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
