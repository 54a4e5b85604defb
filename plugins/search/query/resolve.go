package query

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/carryover/carryover/plugins/internal/text"
)

const (
	// maxGuessed bounds the unknown words of one query that are looked into.
	maxGuessed = 6
	// maxGuesses is how many known terms stand in for one unknown word.
	maxGuesses = 4
	// guessWeight makes a guess count for less than a word that was typed.
	guessWeight = 0.5
	// These count letters.
	minHalf, maxRunTogether = 3, 20
)

// abbreviation matches what may be the start of a word or of a commit's hash.
// Other words with digits are whole: issue12 is not the start of issue123.
var abbreviation = regexp.MustCompile(`^(?:[\pL\pM]{4,}|[0-9a-f]{7,})$`)

// Vocabulary is what an index knows of its terms.
type Vocabulary interface {
	// Size is the number of texts.
	Size() int
	// Count is the number of texts that match an FTS5 expression.
	Count(expression string) int
	// Known returns those of the terms that occur, each with its number of texts.
	Known(terms []string) map[string]int
	// Completions is Known for some of the terms that start with prefix.
	Completions(prefix string) map[string]int
}

// Resolve weighs the clauses by their rarity. It replaces one that no text holds
// by a near word or by its parts, and drops it when there are none. A query of
// nothing but quoted phrases is taken at its word, and then finds nothing.
func (q *Query) Resolve(vocabulary Vocabulary) {
	q.texts = vocabulary.Size()
	var resolved []clause
	guessed := 0
	onlyPhrases := !slices.ContainsFunc(q.clauses, func(c clause) bool { return !c.required })
	for pending := q.clauses; len(pending) > 0; {
		if len(resolved) > MaxClauses {
			q.Cut = true
			break
		}
		c := pending[0]
		pending = pending[1:]
		c.texts = vocabulary.Count(c.expression())
		if c.texts == 0 && c.word != "" && !c.common && !c.required && guessed < maxGuessed {
			guessed++
			q.guess(vocabulary, &c)
		}
		switch {
		case c.texts > 0:
			resolved = append(resolved, c)
		case c.required && onlyPhrases:
			q.clauses = nil
			return
		default:
			q.PhraseMissing = q.PhraseMissing || c.required
			parts := slices.DeleteFunc(slices.Clone(c.parts), func(part clause) bool { return part.common })
			pending = append(parts, pending...)
		}
	}
	q.set(resolved)
}

// guess gives the clause the commonest terms that its word is a typo or the
// start of, and the pairs of words that it runs together.
func (q *Query) guess(vocabulary Vocabulary, c *clause) {
	near := nearTerms(vocabulary, c.word)
	var guesses []form
	for _, term := range near[:min(len(near), maxGuesses)] {
		guesses = append(guesses, form{term})
	}
	letters := []rune(c.word)
	for i := minHalf; i <= len(letters)-minHalf && len(letters) <= maxRunTogether; i++ {
		guesses = append(guesses, form{text.Stem(string(letters[:i])), text.Stem(string(letters[i:]))})
	}
	if len(guesses) == 0 {
		return
	}
	c.forms, c.weight = guesses, guessWeight
	if c.texts = vocabulary.Count(c.expression()); c.texts > 0 {
		q.Guessed = append(q.Guessed, c.word)
	}
}

// nearTerms lists the known terms near a word, the commonest first.
func nearTerms(vocabulary Vocabulary, word string) []string {
	var stems []string
	for _, other := range text.Respellings(word) {
		if !text.Common(other) {
			stems = append(stems, text.Stem(other))
		}
	}
	slices.Sort(stems)
	near := vocabulary.Known(slices.Compact(stems))
	if abbreviation.MatchString(word) {
		maps.Copy(near, vocabulary.Completions(word))
	}
	return slices.SortedFunc(maps.Keys(near), func(a, b string) int { return cmp.Or(near[b]-near[a], cmp.Compare(a, b)) })
}

// Expression is the resolved query in FTS5's syntax: all of the quoted phrases,
// and any of the rest.
func (q *Query) Expression() string {
	var all, some []string
	for _, c := range q.clauses {
		if some = append(some, c.expression()); c.required {
			all = append(all, c.expression())
		}
	}
	if len(all) < len(some) {
		all = append(all, "("+strings.Join(some, " OR ")+")")
	}
	return strings.Join(all, " AND ")
}

// Simple reports whether the query asks for one thing, in which case FTS5's own
// order is close to Rank's.
func (q *Query) Simple() bool { return len(q.clauses) == 1 && len(q.hints) <= 1 }
