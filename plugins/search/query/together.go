package query

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

const (
	// minTogether is the fewest words whose standing together says more than their pairs do.
	minTogether = 3
	// maxApart is how many words may lie between those that Together asks for.
	maxApart = 200
)

// Together is an FTS5 expression for the texts that have all of the question's
// words, common ones too, not far apart. BM25 makes little of that, but it is how
// people look for something that they once wrote. It is empty for a short question.
func (q *Query) Together() string {
	var words []string
	for _, hint := range q.hints {
		if hint.verbatim {
			words = append(words, `"`+hint.forms[0][0]+`"`)
		}
	}
	if len(words) < minTogether || slices.ContainsFunc(q.clauses, func(c clause) bool { return c.required }) {
		return ""
	}
	return fmt.Sprintf("NEAR(%s, %d)", strings.Join(words, " "), maxApart)
}

// together is 1 for a text that has all of the question's words side by side, in
// any order. It falls as they stand further apart, and is 0 if one is missing.
func together(cues []clause, r reading) float64 {
	words := 0
	for i, c := range cues {
		if c.verbatim && r.counts[i] == 0 {
			return 0
		} else if c.verbatim {
			words++
		}
	}
	if words < minTogether {
		return 0
	}
	matches := slices.DeleteFunc(slices.Concat(r.matches...), func(m match) bool { return !cues[m.cue].verbatim })
	inSpan, held, first, shortest := make([]int, len(cues)), 0, 0, r.words
	for _, last := range matches {
		if inSpan[last.cue]++; inSpan[last.cue] == 1 {
			held++
		}
		for ; inSpan[matches[first].cue] > 1; first++ {
			inSpan[matches[first].cue]--
		}
		if held == words {
			shortest = min(shortest, last.word-matches[first].word+1)
		}
	}
	return math.Sqrt(min(1, float64(words)/float64(shortest)))
}
