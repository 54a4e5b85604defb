package entry

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/carryover/carryover/plugins/internal/markdown"
	"github.com/carryover/carryover/plugins/internal/prose"
	"github.com/carryover/carryover/plugins/internal/record"
)

var (
	logTitle         = regexp.MustCompile(`^\s*# +Session Summary\b`)
	decisionsHeading = regexp.MustCompile(`(?i)^(key )?decisions( made)?:?$`)
	listHeading      = regexp.MustCompile(`(?i)^(accomplishments|blockers|next steps|files changed|modified files|warnings)$`)
)

// minRepeated is the length from which a decision's text, met again in its
// session's summary, is taken for a repeat.
const minRepeated = 20

// splitSessions reads a log of many sessions.
func splitSessions(file Entry) []Entry {
	log, logged := file.Text, record.LogEntries(file.Text)
	// The log's own title is no session, but what else stands before the first may be one.
	if len(logged) > 0 {
		file.Text = log[:logged[0].Start]
	}
	file.Text = blank(file.Text, span{End: len(logTitle.FindString(file.Text))})
	entries, line := sessionEntries(file), file.Line+strings.Count(file.Text, "\n")
	for _, e := range logged {
		session := Entry{
			Kind: Session, Title: titleOf("Session: " + e.When), Record: e.ID, Copy: true, Date: findDate(e.When),
			Text: blank(log[e.Start:e.End], span{End: e.BodyStart - e.Start}), Line: line,
		}
		if e.ID != "" {
			session.Key = Session + " " + e.ID
		}
		entries, line = append(entries, sessionEntries(session)...), line+strings.Count(session.Text, "\n")
	}
	return entries
}

// sessionEntries takes a session of a log.
func sessionEntries(session Entry) []Entry {
	session, items := takeItems(session)
	if !hasWord(session.Text) {
		return items
	}
	session.Title = cmp.Or(sessionTitle(session.Text), session.Title)
	return append([]Entry{session}, items...)
}

func sessionTitle(text string) string {
	for line := range strings.Lines(text) {
		if title := titleOf(line); title != "" && !listHeading.MatchString(title) {
			return title
		}
	}
	return ""
}

// kindListed is the kind of the entries under a heading, if they are items.
// Only what repeats a record has rules and tasks.
func kindListed(heading string, whole Entry) string {
	switch {
	case decisionsHeading.MatchString(heading):
		return Decision
	case whole.Record != "" && heading == "Rules":
		return Rule
	case whole.Record != "" && heading == "Tasks":
		return Task
	}
	return ""
}

// takeItems makes an entry of each item that is listed. The rest is without
// them, and without the lists that are empty.
func takeItems(whole Entry) (rest Entry, items []Entry) {
	text := whole.Text
	var taken []span
	done := 0
	for _, section := range markdown.Sections(text) {
		body, kind := text[section.BodyStart:section.End], kindListed(section.Title, whole)
		if section.Start < done || kind == "" && !listHeading.MatchString(section.Title) {
			continue
		}
		done = section.End
		if prose.IsFiller(strings.TrimSpace(body)) {
			taken = append(taken, span{Start: section.Start, End: section.End})
			continue
		} else if kind == "" {
			continue
		}
		taken = append(taken, span{Start: section.Start, End: section.BodyStart})
		firstLine := whole.Line + section.Line + strings.Count(text[section.Start:section.BodyStart], "\n") - 1
		for _, item := range markdown.Items(body) {
			taken = append(taken, span{Start: section.BodyStart + item.Start, End: section.BodyStart + item.End})
			if e := listed(kind, item.Content.In(body)); !prose.IsFiller(e.Text) {
				e.Copy, e.Record, e.Date, e.Line = whole.Copy, whole.Record, cmp.Or(whole.Date, e.Date), firstLine+item.Line-1
				items = append(items, e)
			}
		}
	}
	whole.Text = withoutRepeats(blank(text, taken...), items)
	return whole, items
}

// withoutRepeats blanks out the items where a summary says them again.
func withoutRepeats(text string, items []Entry) string {
	var repeats []string
	for _, item := range items {
		if said := strings.TrimRight(item.Text, "."); len(said) >= minRepeated && len(said) <= MaxPart {
			repeats = append(repeats, said+".", blank(said+".", span{End: len(said) + 1}), said, blank(said, span{End: len(said)}))
		}
	}
	return strings.NewReplacer(repeats...).Replace(text)
}
