package query

import (
	"slices"
	"strings"

	"github.com/carryover/carryover/plugins/internal/text"
)

// maxPassage is where a long line is cut into passages, in words.
const maxPassage = 80

// reading is a text reduced to what ranking needs.
type reading struct {
	// matches has a list for each passage. A passage is a line.
	matches [][]match
	// counts has the number of matches of each cue.
	counts []float64
	words  int
}

// match is a place where a cue occurs. start and end count bytes, and word counts words up to its end.
type match struct{ cue, start, end, word int }

// reader finds cues in texts.
type reader struct {
	analyzer *text.Analyzer
	cues     []clause
	// endings holds each form under its last term.
	endings map[string][]ending
	words   []text.Token
}

type ending struct {
	cue  int
	form form
}

func newReader(analyzer *text.Analyzer, cues []clause) *reader {
	r := &reader{analyzer: analyzer, cues: cues, endings: map[string][]ending{}}
	for i, c := range cues {
		for _, f := range c.forms {
			last := f[len(f)-1]
			r.endings[last] = append(r.endings[last], ending{i, f})
		}
	}
	return r
}

func (r *reader) read(said string) reading {
	found := reading{counts: make([]float64, len(r.cues))}
	endedAt := make([]int, len(r.cues)) // the number of words at each cue's last match
	r.words = r.words[:0]
	lineEnd, passageStart := 0, 0
	for token := range r.analyzer.Tokens(said) {
		if !token.Joined {
			if token.Start >= lineEnd || len(r.words)-passageStart == maxPassage {
				line, _, _ := strings.Cut(said[token.Start:], "\n")
				found.matches, lineEnd, passageStart = append(found.matches, nil), token.Start+len(line), len(r.words)
			}
			r.words = append(r.words, token)
		}
		for _, e := range r.endings[token.Term] {
			first := len(r.words) - len(e.form)
			switch c := &r.cues[e.cue]; {
			case first < 0, len(e.form) > 1 && (token.Joined || !spells(r.words[first:], e.form)):
			case c.verbatim && text.Fold(said[token.Start:token.End]) != c.word:
			case endedAt[e.cue] == len(r.words): // an identifier matches by its parts and again as a whole
			default:
				passage := &found.matches[len(found.matches)-1]
				*passage = append(*passage, match{e.cue, min(token.Start, r.words[first].Start), token.End, len(r.words)})
				endedAt[e.cue] = len(r.words)
				found.counts[e.cue]++
			}
		}
	}
	found.words = len(r.words)
	return found
}

func spells(words []text.Token, f form) bool {
	return slices.EqualFunc(words, f, func(word text.Token, term string) bool { return word.Term == term })
}
