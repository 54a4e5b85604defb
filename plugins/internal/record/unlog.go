package record

import (
	"strings"

	"github.com/carryover/carryover/plugins/internal/markdown"
	"github.com/carryover/carryover/sdk/safefile"
)

// Unlog returns the log's text without the entries that were never edited: those that equal
// their record in the workspace, before or after shown. It is empty if only the title is left.
func Unlog(workspace *safefile.Root, log safefile.Text, shown func(Record) Record) string {
	paths, _ := Paths(workspace) // an entry whose record cannot be read stays
	byID := make(map[string]string, len(paths))
	for _, file := range paths {
		byID[idOf(file)] = file
	}
	var kept strings.Builder
	done, blankLine := 0, len(log.Fit("\n"))
	for _, e := range LogEntries(log.Body) {
		r, err := Load(workspace, byID[e.ID])
		if err != nil {
			continue
		}
		start := max(e.Start-blankLine, done)
		for _, form := range []Record{r, shown(r)} {
			if entry := log.Fit(form.logEntry()); strings.HasPrefix(log.Body[start:], entry) {
				kept.WriteString(log.Body[done:start])
				done = start + len(entry)
				break
			}
		}
	}
	return unlessOnlyTitle(kept.String() + log.Body[done:])
}

// WithoutEntry returns the log's text without a record's entry, and empty if only
// the title is left. An entry whose words were edited stays, and ok is then false.
func WithoutEntry(log safefile.Text, r Record) (rest string, ok bool) {
	if !loggedIDs(log.Body)[r.ID] {
		return log.Body, true
	}
	rest, ok = markdown.CutWritten(log.Body, log.Fit(r.logEntry()))
	return unlessOnlyTitle(rest), ok
}

func unlessOnlyTitle(log string) string {
	if strings.TrimSpace(log) == logTitle {
		return ""
	}
	return log
}
