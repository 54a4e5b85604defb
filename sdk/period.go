package sdk

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Period reads a date as every tool and command takes it: 2026-03-04, today, yesterday, 7d for
// the day a week ago, or a time. It returns the start of that local day or that second, and the
// start of the next. Both are zero for an empty text.
func Period(text string, now time.Time) (start, end time.Time, err error) {
	daysAgo := func(days int) (time.Time, time.Time, error) {
		day := time.Date(now.Year(), now.Month(), now.Day()-days, 0, 0, 0, 0, now.Location())
		return day, day.AddDate(0, 0, 1), nil
	}
	word := strings.ToUpper(strings.TrimSpace(text))
	switch days, err := strconv.ParseUint(strings.TrimSuffix(word, "D"), 10, 16); {
	case word == "":
		return start, end, nil
	case word == "TODAY":
		return daysAgo(0)
	case word == "YESTERDAY":
		return daysAgo(1)
	case err == nil && strings.HasSuffix(word, "D"):
		return daysAgo(int(days))
	}
	if day, err := time.ParseInLocation(time.DateOnly, word, now.Location()); err == nil {
		return day, day.AddDate(0, 0, 1), nil
	}
	for _, layout := range []string{time.RFC3339, time.DateTime, "2006-01-02T15:04:05", "2006-01-02T15:04", "2006-01-02 15:04"} {
		if moment, err := time.ParseInLocation(layout, word, now.Location()); err == nil {
			return moment, moment.Add(time.Second), nil
		}
	}
	return start, end, fmt.Errorf("%.60q is not a date; write 2026-03-04, a time in RFC 3339, today, yesterday or 7d", text)
}
