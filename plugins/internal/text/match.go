package text

import (
	"maps"
	"slices"
	"strings"
	"unicode/utf8"
)

// Set is words or terms, in no order.
type Set map[string]bool

// SetOf returns the words of a list in which spaces part them.
func SetOf(list string) Set {
	set := Set{}
	for word := range strings.FieldsSeq(list) {
		set[word] = true
	}
	return set
}

// Content returns the terms that say what a text is about. In scripts that are
// written without spaces, each pair of neighbouring characters is one.
func (a *Analyzer) Content(text string) Set {
	set := Set{}
	var previous Token
	for token := range a.Tokens(text) {
		word := text[token.Start:token.End]
		switch first, _ := utf8.DecodeRuneInString(word); {
		case Unspaced(first):
			if previous.End == token.Start && previous.Term != "" {
				set[previous.Term+token.Term] = true
			}
			previous = token
		case !Common(Fold(word)):
			set[token.Term] = true
		}
	}
	return set
}

// Shared counts the terms that both sets have.
func (s Set) Shared(other Set) (count int) {
	for term := range s {
		if other[term] {
			count++
		}
	}
	return count
}

// Same reports whether two texts have the same words, but for their order, their
// endings and English articles: "Add the tests" and "Tests added".
func (a *Analyzer) Same(one, other string) bool {
	words := func(text string) Set {
		set := Set{}
		for token := range a.Tokens(text) {
			if !slices.Contains([]string{"a", "an", "the"}, token.Term) {
				set[token.Term] = true
			}
		}
		return set
	}
	first := words(one)
	return len(first) > 0 && maps.Equal(first, words(other))
}
