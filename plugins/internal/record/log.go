package record

import (
	"errors"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/carryover/carryover/plugins/internal/markdown"
	"github.com/carryover/carryover/sdk/safefile"
)

// LogPath is the summary log, relative to the workspace. It is only ever added
// to, as it may hold entries that have no record.
const LogPath = ".agent-os/session-summary.md"

const (
	logTitle   = "# Session Summary"
	logHeading = "## Session"
	// logMarker starts the line, under an entry's heading, that holds its record's id.
	logMarker = "<!-- carryover:session "
)

// LogEntry is one session in the summary log.
type LogEntry struct {
	// ID is its record's. It is empty in an entry that a person or another tool wrote.
	ID string
	// When is what its heading gives for a time, in any form.
	When string
	// Start is the offset of the heading, BodyStart that of the line after the heading and the id, and End that of the next entry.
	Start, BodyStart, End int
}

// LogEntries lists the entries of the summary log, in its order.
func LogEntries(log string) (entries []LogEntry) {
	end := 0
	for line := range strings.Lines(log) {
		start, last := end, len(entries)-1
		end += len(line)
		next := LogEntry{Start: start, BodyStart: end, End: len(log)}
		if when, isHeading := strings.CutPrefix(line, logHeading); isHeading && strings.ContainsAny(when, ":0123456789") {
			next.When = strings.Trim(when, ": \t\r\n")
		} else if id, isMarker := strings.CutPrefix(line, logMarker); isMarker {
			next.ID, _, _ = strings.Cut(id, " ")
		} else {
			continue
		}
		// An id with no such heading above it begins an entry too, as a person may have reworded the heading.
		if last >= 0 && next.ID != "" && entries[last].ID == "" && strings.TrimSpace(log[entries[last].BodyStart:start]) == "" {
			entries[last].ID, entries[last].BodyStart = next.ID, end
		} else if entries = append(entries, next); last >= 0 {
			entries[last].End = start
		}
	}
	return entries
}

// logEntry is the record as the log has it, with the blank line above it.
func (r Record) logEntry() string {
	return "\n" + logHeading + ": " + r.Time.Format(time.RFC3339) + "\n" + logMarker + r.ID + " -->\n\n" + r.Markdown() + "\n---\n"
}

// structure matches a line that could end an entry, or swallow what follows it.
var structure = regexp.MustCompile("(?m)^[ \t]*(?:[#<]|```|~~~|[-=*_][-=*_ \t]*$)")

// Markdown is the summary and the lists, as the log shows them. A summary with
// headings, rules or fences of its own is set as a quotation, which contains them.
func (r Record) Markdown() string {
	summary := r.Summary
	if structure.MatchString(summary) {
		summary = strings.ReplaceAll("> "+strings.ReplaceAll(summary, "\n", "\n> "), "> \n", ">\n")
	}
	return summary + "\n" + r.lists()
}

// Document is the summary as it was given and the lists, for a page of its own.
func (r Record) Document() string {
	if markdown.EndsOpen(r.Summary) || strings.Contains(r.Summary, "<!--") {
		return r.Markdown() // or the lists could end up inside a fence or a comment
	}
	return r.Summary + "\n" + r.lists()
}

// Appended returns the log's text with those of the records that it lacks.
func Appended(log safefile.Text, records ...Record) string {
	logged := loggedIDs(log.Body)
	var added strings.Builder
	for _, r := range records {
		if !logged[r.ID] {
			logged[r.ID] = true
			added.WriteString(r.logEntry())
		}
	}
	switch {
	case added.Len() == 0:
		return log.Body
	case log.Body == "":
		return logTitle + "\n" + added.String()
	case !strings.HasSuffix(log.Body, "\n"):
		return log.Body + log.Fit("\n"+added.String())
	}
	return log.Body + log.Fit(added.String())
}

// ReadLog returns the log's text, which is empty if there is no log yet.
func ReadLog(workspace *safefile.Root) (safefile.Text, error) {
	if _, err := workspace.ResolveNamesake(LogPath); err != nil {
		return safefile.Text{}, err
	}
	log, err := workspace.ReadText(LogPath)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return log, err
}

// Unlogged returns the records that log lacks, oldest first, and reads no
// others. Each file that it cannot read is among the problems.
func Unlogged(workspace *safefile.Root, log safefile.Text) (records []Record, problems []error) {
	paths, err := Paths(workspace)
	if err != nil {
		problems = append(problems, err)
	}
	logged := loggedIDs(log.Body)
	for _, file := range slices.Backward(paths) {
		if logged[idOf(file)] {
			continue
		}
		if r, err := Load(workspace, file); err != nil {
			problems = append(problems, err)
		} else if !logged[r.ID] && r.Kind != KindItems {
			records = append(records, r)
		}
	}
	return records, problems
}

func loggedIDs(log string) map[string]bool {
	ids := map[string]bool{}
	for _, e := range LogEntries(log) {
		ids[e.ID] = e.ID != ""
	}
	return ids
}
