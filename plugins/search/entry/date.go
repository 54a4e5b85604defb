package entry

import (
	"regexp"
	"strconv"
	"strings"
	"time"
)

var (
	timestamp = regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)`)
	// localTime matches what JavaScript's toLocaleString writes, as the old session closer did.
	localTime = regexp.MustCompile(`\b(\d{4}|\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4}|\d\d?)(?:\.?[, T]+(\d\d?)[:.](\d\d)(?:[:.](\d\d))?[ \x{202F}\x{A0}]?([AaPp]\.? ?[Mm])?|\b)`)
)

// findDate reads the first date in text, or returns zero. Of day and month,
// either of which may come first, the month does so only beside the United
// States' upper-case AM and PM, or when it must.
func findDate(text string) time.Time {
	if exact, err := time.Parse(time.RFC3339, timestamp.FindString(text)); err == nil {
		return exact
	}
	found := localTime.FindStringSubmatch(text)
	if found == nil {
		return time.Time{}
	}
	var n [6]int
	for i := range n {
		n[i], _ = strconv.Atoi(found[i+1]) // what is absent is zero
	}
	year, month, day, hour, half := n[0], n[1], n[2], n[3], found[7]
	if len(found[1]) < 4 {
		year, day = day, year
		if month > 12 || day <= 12 && (half == "AM" || half == "PM") {
			month, day = day, month
		}
	}
	if half != "" {
		if hour %= 12; strings.EqualFold(half[:1], "p") {
			hour += 12
		}
	}
	date := time.Date(year, time.Month(month), day, hour, n[4], n[5], 0, time.Local)
	if year < 1000 || int(date.Month()) != month || date.Day() != day {
		return time.Time{}
	}
	return date
}
