package agentos

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/carryover/carryover/plugins/internal/decisionlog"
	"github.com/carryover/carryover/plugins/internal/markdown"
	"github.com/carryover/carryover/plugins/internal/text"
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
	Decision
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
	wanted := map[string][]Standing{}
	for _, standing := range standings {
		key := statementKey(standing.Details)
		wanted[key] = append(wanted[key], standing)
	}
	delete(wanted, "")
	entries := decisionlog.Parse(log)
	keys, counts := make([]string, len(entries)), map[string]int{}
	for i, e := range entries {
		if keys[i] = statementKey(e.Value("decision").In(log)); wanted[keys[i]] == nil {
			keys[i] = statementKey(e.Title.In(log))
		}
		counts[keys[i]]++
	}
	var out strings.Builder
	copied := 0
	for i, e := range entries {
		title, status := e.Title.In(log), e.Value("status").In(log)
		ending, known := endingOf(e.In(log), wanted[keys[i]], counts[keys[i]] > 1)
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

// endingOf returns what the last of the standings that is about an entry says.
// Where several entries share a topic, what follows the topic tells them apart.
func endingOf(entry string, standings []Standing, isShared bool) (ending Ending, known bool) {
	words := sync.OnceValue(func() string { return text.Key(entry) + " " })
	for _, s := range slices.Backward(standings) {
		if !isShared || !s.MayBeTopic || strings.Contains(words(), " "+text.Key(markdown.Inert(s.Rationale))+" ") {
			return s.Ended, true
		}
	}
	return "", false
}
