package query

import (
	"slices"

	"github.com/carryover/carryover/plugins/internal/text"
)

// maxHints bounds the work of reading a text.
const maxHints = 2 * MaxClauses

// What a hint counts for, beside a word that is as rare.
const (
	pairWeight     = 0.35
	spellingWeight = 0.35
	commonWeight   = 0.1
)

// persons groups the pronouns that differ only by who is speaking: what a
// question calls "our queue", its answer may call "your queue".
var persons = [][]string{
	{"i", "you", "he", "she", "we", "they"},
	{"my", "your", "his", "her", "our", "their"},
	{"me", "him", "us", "them"},
}

// hintsIn returns the wording of a question: each word as it is spelled, common
// ones too, and each pair of neighbours. A hint finds no text, but it tells
// apart those that the clauses found.
func hintsIn(analyzer *text.Analyzer, question string) (hints []clause) {
	add := func(hint clause) {
		if !slices.ContainsFunc(hints, func(h clause) bool { return h.word == hint.word && slices.Equal(h.forms[0], hint.forms[0]) }) {
			hints = append(hints, hint)
		}
	}
	var previous []string
	var afterCommon bool
	for token := range analyzer.Tokens(question) {
		if len(hints) >= maxHints {
			break
		} else if token.Joined {
			continue
		}
		word := clause{forms: []form{{token.Term}}, word: text.Fold(question[token.Start:token.End]), verbatim: true, weight: spellingWeight}
		if word.common = token.Term == "not" || text.Common(word.word); word.common {
			word.weight = commonWeight
		}
		add(word)

		current := []string{token.Term}
		if i := slices.IndexFunc(persons, func(group []string) bool { return slices.Contains(group, word.word) }); i >= 0 {
			current = persons[i]
		}
		pair := clause{weight: pairWeight}
		if word.common && afterCommon {
			pair.weight = commonWeight
		}
		for _, first := range previous {
			for _, second := range current {
				pair.forms = append(pair.forms, form{first, second})
			}
		}
		if previous, afterCommon = current, word.common; pair.forms != nil {
			add(pair)
		}
	}
	return hints
}
