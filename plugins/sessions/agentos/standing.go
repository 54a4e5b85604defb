package agentos

import (
	"regexp"
	"strings"

	"github.com/carryover/carryover/plugins/internal/decisionlog"
)

// Ending is the word with which the log says that a decision no longer holds.
type Ending string

// The endings.
const (
	Superseded Ending = "superseded"
	Dropped    Ending = "dropped"
	Retired    Ending = "retired"
)

// Standing says whether a decision still holds. Of two in the same words, the later counts.
type Standing struct {
	Details string
	// Ended is empty for one that holds again.
	Ended Ending
}

// saysEnded matches a status that ends a decision, in our words or in those that people use.
var saysEnded = regexp.MustCompile(`(?i)superseded|dropped|retired|deprecated|rejected|replaced|reverted|obsolete`)

// withoutMark removes what restate puts after a title that has no status.
func withoutMark(text string) string {
	for _, ending := range []Ending{Superseded, Dropped, Retired} {
		if title, marked := strings.CutSuffix(text, " ("+string(ending)+")"); marked {
			return title
		}
	}
	return text
}

// restate changes an entry's status or, where it has none, the end of its title.
// An entry that already says that it has ended keeps its own words for that.
func restate(log string, standings []Standing) string {
	wanted := make(map[string]Ending, len(standings))
	for _, standing := range standings {
		wanted[statementKey(standing.Details)] = standing.Ended
	}
	delete(wanted, "")
	var out strings.Builder
	copied := 0
	for _, e := range decisionlog.Parse(log) {
		title, status := e.Title.In(log), e.Value("status").In(log)
		ending, known := wanted[statementKey(e.Value("decision").In(log))]
		if !known {
			ending, known = wanted[statementKey(title)]
		}
		at, text := e.Value("status"), status
		switch {
		case !known:
			continue
		case status == "" || title != withoutMark(title):
			if at, text = e.Title, withoutMark(title); ending != "" {
				text += " (" + string(ending) + ")"
			}
		case saysEnded.MatchString(status) != (ending != ""):
			text = statusLike(status, ending)
		}
		if at.Start >= copied {
			out.WriteString(log[copied:at.Start] + text)
			copied = at.End
		}
	}
	return out.String() + log[copied:]
}
