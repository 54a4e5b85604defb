package entry

import (
	"cmp"
	"regexp"
	"strings"
	"time"

	"github.com/carryover/carryover/plugins/internal/markdown"
)

// The formats of the sessions plugin, which are frozen.
const listsMarker = "<!-- carryover:lists -->"

var (
	recordField = regexp.MustCompile(`(?m)^(id|time|branch): *["']?([^"'\s]+)`)
	logHeading  = regexp.MustCompile(`(?m)^## +Session:.*(?:\s*<!-- carryover:session ([\w-]+) -->)?`)
	logTitle    = regexp.MustCompile(`^\s*# +Session Summary\b`)

	decisionsHeading = regexp.MustCompile(`(?i)^(key )?decisions( made)?:?$`)
	listHeading      = regexp.MustCompile(`(?i)^(accomplishments|blockers|next steps|files changed|modified files|warnings)$`)
	nothing          = regexp.MustCompile(`(?i)^[\s\-*+_()]*(none|none recorded|n/a)?[\s\-*_().]*$`)
)

// minRepeated is the length from which a decision's text, met again in its
// session's summary, is taken for a repeat.
const minRepeated = 20

// splitSessions reads a record, or a log of many sessions.
func splitSessions(file Entry) []Entry {
	if front, _ := markdown.SplitFrontMatter(file.Text); strings.Contains(front, "\nformat:") {
		return splitRecord(file, front)
	}
	headings := logHeading.FindAllStringSubmatchIndex(file.Text, -1)
	var entries []Entry
	start, next := 0, file
	// The log's own title is no session, but what else stands before the first may be one.
	next.Text = logTitle.FindString(file.Text)
	for i := 0; i <= len(headings); i++ {
		end := len(file.Text)
		if i < len(headings) {
			end = headings[i][0]
		}
		session := next
		session.Text = blank(file.Text[start:end], span{0, min(len(next.Text), end-start)})
		entries = append(entries, sessionEntries(session, 0, 0)...)
		if i == len(headings) {
			break
		}
		heading := file.Text[end:headings[i][1]]
		next = Entry{
			Kind: Session, Title: titleOf(heading), Copy: true, Date: findDate(titleOf(heading)),
			Text: heading, Line: session.Line + strings.Count(session.Text, "\n"),
		}
		if id := headings[i][2:]; id[0] >= 0 {
			next.Key = Session + " " + file.Text[id[0]:id[1]]
		}
		start = end
	}
	return entries
}

// splitRecord keeps only the branch of the front matter as text.
func splitRecord(record Entry, front string) []Entry {
	branch := span{len(front), len(front)}
	for _, at := range recordField.FindAllStringSubmatchIndex(front, -1) {
		switch value := front[at[4]:at[5]]; front[at[2]:at[3]] {
		case "id":
			record.Key = Session + " " + value
		case "time":
			if date, err := time.Parse(time.RFC3339, value); err == nil {
				record.Date = date
			}
		case "branch":
			branch = span{at[0], at[5]}
		}
	}
	format, lists := []span{{0, branch.start}, {branch.end, len(front)}}, len(front)
	if marker := strings.LastIndex(record.Text, listsMarker); marker >= len(front) {
		lists = marker + len(listsMarker)
		format = append(format, span{marker, lists})
	}
	record.Text = blank(record.Text, format...)
	return sessionEntries(record, len(front), lists)
}

// sessionEntries takes a session whose summary and lists start at those offsets.
func sessionEntries(session Entry, summary, lists int) []Entry {
	session, decisions := takeDecisions(session, lists)
	if !hasWord(session.Text) {
		return decisions
	}
	for line := range strings.Lines(session.Text[summary:]) {
		if title := titleOf(line); title != "" && !listHeading.MatchString(title) {
			session.Title = title
			break
		}
	}
	return append([]Entry{session}, decisions...)
}

// takeDecisions makes an entry of each decision that is listed from an offset
// on. The rest is without them, and without the lists that are empty.
func takeDecisions(whole Entry, from int) (rest Entry, decisions []Entry) {
	text, lines := whole.Text[from:], strings.Count(whole.Text[:from], "\n")
	var taken []span
	var repeats []string
	done := 0
	for _, section := range markdown.Sections(text) {
		body, listed := text[section.BodyStart:section.End], decisionsHeading.MatchString(section.Title)
		if section.Start < done || !listed && !listHeading.MatchString(section.Title) {
			continue
		}
		done = section.End
		if nothing.MatchString(body) {
			taken = append(taken, span{from + section.Start, from + section.End})
			continue
		} else if !listed {
			continue
		}
		taken = append(taken, span{from + section.Start, from + section.BodyStart})
		firstLine := whole.Line + lines + section.Line + strings.Count(text[section.Start:section.BodyStart], "\n") - 1
		for _, item := range listItems(body) {
			d := listedDecision(item.text)
			d.Copy, d.Date, d.Line = whole.Copy, cmp.Or(whole.Date, d.Date), firstLine+item.line-1
			decisions = append(decisions, d)
			taken = append(taken, span{from + section.BodyStart + item.start, from + section.BodyStart + item.end})
			if said := strings.TrimRight(d.Text, "."); len(said) >= minRepeated && len(said) <= MaxPart {
				repeats = append(repeats, said, blank(said, span{0, len(said)}))
			}
		}
	}
	whole.Text = strings.NewReplacer(repeats...).Replace(blank(whole.Text, taken...))
	return whole, decisions
}

// item is an item of a list, with all that is nested in it.
type item struct {
	span
	line int
	// text is without the marker.
	text string
}

var itemMarker = regexp.MustCompile(`^ ?(?:[-*+]|\d+[.)])[ \t]+`)

// listItems returns the outermost items that say something.
func listItems(text string) []item {
	var items []item
	open := false
	for line := range markdown.Lines(text) {
		switch {
		case line.Depth > 0 && itemMarker.MatchString(line.Text):
			items, open = append(items, item{span: span{line.Start, line.End}, line: line.Number}), true
		case line.Kind == markdown.Blank:
		case open && (line.Depth > 0 || line.Continues):
			items[len(items)-1].end = line.End
		default:
			open = false
		}
	}
	kept := items[:0]
	for _, it := range items {
		source := text[it.start:it.end]
		if it.text = strings.TrimSpace(source[len(itemMarker.FindString(source)):]); !nothing.MatchString(it.text) {
			kept = append(kept, it)
		}
	}
	return kept
}
