package notion

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/carryover/carryover/plugins/internal/markdown"
	"github.com/carryover/carryover/plugins/notion/blocks"
)

var (
	errNoDate    = errors.New("is not a date")
	errAmbiguous = errors.New("is ambiguous")
)

// entryDate returns the day given, or else that of the text's first "Date:"
// line, of the title, or now. warning tells of a line that was passed over.
func entryDate(given, text, title string, now time.Time) (day time.Time, warning string, err error) {
	value, source := strings.TrimSpace(given), "date"
	if value == "" {
		value, source = dateLine(text), "the text's date"
	}
	day, err = parseDate(value, now)
	shown, _ := blocks.Cut(value, 60)
	switch {
	case err == nil:
		return day, "", nil
	case source == "date" || errors.Is(err, errAmbiguous):
		return now, "", fmt.Errorf("%s %q %w; pass date as YYYY-MM-DD", source, shown, err)
	}
	if day, err = parseDate(title, now); err != nil {
		day = now
	}
	if value != "" {
		warning = fmt.Sprintf("The text's date %q is not one that can be read, so %s is used.", shown, day.Format(time.DateOnly))
	}
	return day, warning, nil
}

// dateLine returns the value of the first line such as "**Date**: ...", outside code.
func dateLine(text string) string {
	for line := range markdown.Lines(text) {
		label, value, found := strings.Cut(line.Text, ":")
		if found && !line.IsCode() && strings.EqualFold(strings.Trim(label, "*_->#\uFEFF \t"), "date") {
			return strings.Trim(value, "*_`\"' \t\r\n")
		}
	}
	return ""
}

// parseDate finds a day in text, as it is written there: a time and a zone are
// ignored. It never guesses between day and month, nor a century.
func parseDate(text string, now time.Time) (time.Time, error) {
	text = strings.ToLower(text)
	const monthName = `(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?`
	find := func(pattern string) []string {
		return regexp.MustCompile(`(?:^|[^0-9a-z])` + pattern + `(?:$|\D)`).FindStringSubmatch(text)
	}
	var year, month, day int
	if m := find(`(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)`); m != nil {
		year, month, day = number(m[1]), number(m[2]), number(m[3])
	} else if m := find(`(\d\d?)(?:st|nd|rd|th|\.)?[ -](?:of )?` + monthName + `,?[ -](\d{4})`); m != nil {
		year, month, day = number(m[3]), monthNumber(m[2]), number(m[1])
	} else if m := find(monthName + ` (\d\d?)(?:st|nd|rd|th)?,? (\d{4})`); m != nil {
		year, month, day = number(m[3]), monthNumber(m[1]), number(m[2])
	} else if m := find(`(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)`); m != nil {
		year, month, day = number(m[3]), min(number(m[1]), number(m[2])), max(number(m[1]), number(m[2]))
		if len(m[3]) == 2 || day <= 12 && day != month {
			return time.Time{}, errAmbiguous
		}
	} else if text == "today" {
		return now, nil
	}
	parsed := time.Date(year, time.Month(month), day, 12, 0, 0, 0, now.Location())
	if year < 1000 || int(parsed.Month()) != month || parsed.Day() != day {
		return time.Time{}, errNoDate
	}
	return parsed, nil
}

func number(digits string) int {
	n, _ := strconv.Atoi(digits) // the patterns allow up to four digits only
	return n
}

func monthNumber(abbreviation string) int {
	return strings.Index("jan feb mar apr may jun jul aug sep oct nov dec", abbreviation)/4 + 1
}
