package text

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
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

// Key is equal for texts that say the same in the same words. It ignores letter case, spacing, Markdown's
// marks and punctuation, but no sign that bears on the meaning, as in C#, 5%, "n > 3", "n != -1" or "✅".
func Key(s string) string {
	s = strings.ReplaceAll(norm.NFC.String(s), `\`, "")
	key, inWord := make([]byte, 0, len(s)), false
	for i, r := range s {
		leadsWord := !inWord && (r == '-' || r == '!' || r == '.') && startsTerm(strings.TrimPrefix(s[i+1:], "-"))
		if unicode.IsSpace(r) || r == '`' || unicode.IsPunct(r) && r != '#' && r != '%' && !leadsWord {
			inWord = false
			continue
		}
		if !inWord && len(key) > 0 {
			key = append(key, ' ')
		}
		key, inWord = utf8.AppendRune(key, unicode.ToLower(r)), true
	}
	return string(key)
}

func startsTerm(s string) bool {
	class, _ := classAt(s, 0)
	return class >= lower || strings.HasPrefix(s, "=")
}
