package text

import (
	"slices"
	"strings"
	"unicode"
)

// Shorter words have too many neighbours to guess among, and longer ones are not typed.
const minTypo, maxTypo = 4, 32

// Respellings returns the words that a folded word may be a typo of: one letter
// added, dropped, changed, or swapped with the next. A word with a digit has
// none, since a number or a hash that differs is another one.
func Respellings(word string) []string {
	letters := []rune(word)
	if len(letters) < minTypo || len(letters) > maxTypo || strings.ContainsFunc(word, unicode.IsNumber) {
		return nil
	}
	var words []string
	alphabet := alphabetOf(letters[0])
	for i := range len(letters) + 1 {
		head, tail := string(letters[:i]), letters[i:]
		for _, letter := range alphabet {
			words = append(words, head+letter+string(tail))
			if len(tail) > 0 {
				words = append(words, head+letter+string(tail[1:]))
			}
		}
		if len(tail) > 0 {
			words = append(words, head+string(tail[1:]))
		}
		if len(tail) > 1 {
			words = append(words, head+string(tail[1])+string(tail[0])+string(tail[2:]))
		}
	}
	slices.Sort(words)
	return slices.DeleteFunc(slices.Compact(words), func(other string) bool { return other == word })
}

// alphabetOf lists the folded letters of r's script, which Unicode keeps
// together in a block of 128.
func alphabetOf(r rune) []string {
	var alphabet []string
	for letter := r &^ 127; letter <= r|127; letter++ {
		if text := string(letter); unicode.IsLetter(letter) && Fold(text) == text {
			alphabet = append(alphabet, text)
		}
	}
	return alphabet
}
