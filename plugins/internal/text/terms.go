package text

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

const (
	// maxWord is where a word is cut, in bytes. A SHA-256 in hex fits.
	maxWord = 64
	// maxCached bounds an Analyzer's memory.
	maxCached = 20_000
)

// Token is one term and the bytes of the text that it stands for.
type Token struct {
	// Term is never empty, and its ASCII characters are lower-case letters and digits.
	Term       string
	Start, End int
	// Joined marks a whole identifier, which follows its parts: retryLimit and
	// retry_limit both give "retri", "limit", and then the joined "retrylimit".
	// It also marks the terms of a version, which follow the word that it starts in.
	Joined bool
}

// Analyzer turns text into the terms that are indexed, searched for and compared, so
// that a word finds its other cases, accents and endings. Its zero value is ready, and
// it is not safe for concurrent use.
//
// Stored indexes hold these terms: raise index.version when they change.
type Analyzer struct {
	cache map[string]string
}

// Tokens yields the terms of text in order. In scripts that are written without
// spaces, each character is a term.
func (a *Analyzer) Tokens(text string) iter.Seq[Token] {
	return func(yield func(Token) bool) {
		for i, versionEnd := 0, 0; i < len(text); {
			class, size := classAt(text, i)
			more := true
			switch class {
			case separator, mark:
				i += size
			case unspaced:
				end := characterEnd(text, i+max(size, norm.NFKC.NextBoundaryInString(text[i:], true)))
				more = a.emit(yield, text[i:end], Token{Start: i, End: end})
				i = end
			default:
				if i, more = a.word(text, i, yield); more && i >= versionEnd {
					var start int
					if start, versionEnd = versionAround(text, i); versionEnd > 0 {
						more = emitVersion(yield, text, start, versionEnd)
					}
				}
			}
			if !more {
				return
			}
		}
	}
}

// word yields the word or identifier at start, and returns its end.
func (a *Analyzer) word(text string, start int, yield func(Token) bool) (end int, more bool) {
	end = partEnd(text, start)
	if term, size := suffixed(text[start:end], text[end:]); size > 0 {
		return end + size, a.emit(yield, term, Token{Start: start, End: end + size})
	}
	for part := start; ; end = partEnd(text, part) {
		if !a.emit(yield, text[part:end], Token{Start: part, End: end}) {
			return end, false
		}
		next := end
		for next < len(text) && text[next] == '_' {
			next++
		}
		if class, _ := classAt(text, next); class >= lower {
			part = next
			continue
		}
		if part == start {
			return end, true
		}
		return end, a.emit(yield, text[start:end], Token{Start: start, End: end, Joined: true})
	}
}

func (a *Analyzer) emit(yield func(Token) bool, word string, token Token) bool {
	word = word[:min(len(word), 4*maxWord)]
	term, known := a.cache[word]
	if !known {
		if a.cache == nil || len(a.cache) >= maxCached {
			a.cache = map[string]string{}
		}
		word = strings.Clone(word) // or the cache would keep the whole text alive
		term = Stem(Fold(word))
		a.cache[word] = term
	}
	token.Term = term
	return term == "" || yield(token)
}

// characterEnd passes the marks at i, such as the vowels of Thai.
func characterEnd(text string, i int) int {
	for class, size := classAt(text, i); class == mark; class, size = classAt(text, i) {
		i += size
	}
	return i
}

// partEnd finds the end of a word, or of one part of camelCase or HTTPServer.
func partEnd(text string, start int) int {
	previous, size := classAt(text, start)
	for i := start + size; ; i += size {
		var class class
		switch class, size = classAt(text, i); {
		case class == mark:
			continue
		case class < lower, class == upper && previous == lower:
			return i
		case class == upper && startsWord(text, i+size):
			return i
		}
		previous = class
	}
}

// startsWord tells the S of HTTPServer from the L of URLs.
func startsWord(text string, i int) bool {
	first, size := classAt(text, i)
	second, _ := classAt(text, i+size)
	return first == lower && second == lower
}

// suffixed reads the punctuation that belongs to a word, as in C++ and user's.
// It returns the word to index and the length of the suffix, 0 if there is none.
func suffixed(word, rest string) (string, int) {
	switch {
	case len(word) == 1 && strings.HasPrefix(rest, "++"):
		return word + "pp", 2
	case len(word) == 1 && strings.HasPrefix(rest, "#") && strings.ContainsAny(word, "CcFf"):
		return word + "sharp", 1
	}
	ending, found := strings.CutPrefix(rest, "'")
	if !found {
		if ending, found = strings.CutPrefix(rest, "’"); !found {
			return "", 0
		}
	}
	if class, _ := classAt(ending, 0); class < lower {
		return "", 0
	}
	size := partEnd(ending, 0)
	switch strings.ToLower(ending[:size]) {
	case "t":
		return "not", len(rest) - len(ending) + size
	case "s", "d", "m", "ll", "re", "ve":
		return word, len(rest) - len(ending) + size
	}
	return "", 0
}

// class orders characters so that those from lower on make up words.
type class int

const (
	separator class = iota
	mark
	unspaced
	lower
	upper
	uncased
)

func classAt(text string, i int) (class, int) {
	if i >= len(text) {
		return separator, 0
	}
	switch c := text[i]; {
	case 'a' <= c && c <= 'z':
		return lower, 1
	case 'A' <= c && c <= 'Z':
		return upper, 1
	case '0' <= c && c <= '9':
		return uncased, 1
	case c < utf8.RuneSelf:
		return separator, 1
	}
	r, size := utf8.DecodeRuneInString(text[i:])
	switch {
	case unicode.IsMark(r), r == '\u00AD': // a soft hyphen lies inside a word
		return mark, size
	case unicode.IsLower(r):
		return lower, size
	case unicode.IsUpper(r):
		return upper, size
	case Unspaced(r), r != utf8.RuneError && unicode.Is(unicode.So, r):
		return unspaced, size
	case unicode.IsLetter(r), unicode.IsNumber(r):
		return uncased, size
	}
	return separator, size
}

// Unspaced reports whether r is of a script whose words spaces do not set apart.
// Korean counts, as its particles are attached to the word.
func Unspaced(r rune) bool {
	return r == 'ー' || r == 'ｰ' || unicode.In(r,
		unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul,
		unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)
}

// plainLetters spells the letters that Unicode does not decompose.
var plainLetters = strings.NewReplacer("ø", "o", "ł", "l", "đ", "d", "ð", "d", "ı", "i", "æ", "ae", "œ", "oe", "þ", "th")

// Fold removes a word's case, accents and underscores.
func Fold(word string) string {
	ascii := !strings.ContainsFunc(word, func(r rune) bool { return r >= utf8.RuneSelf })
	if !ascii {
		word = plainLetters.Replace(cases.Fold().String(norm.NFKD.String(word)))
	}
	word = strings.Map(func(r rune) rune {
		if r < utf8.RuneSelf && !unicode.IsLetter(r) && !unicode.IsDigit(r) || optional(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, word)
	if !ascii {
		word = norm.NFC.String(word)
	}
	return strings.ToValidUTF8(word[:min(len(word), maxWord)], "")
}

// optional holds for the marks that people leave out when they type: accents,
// and the vowel points of Hebrew and Arabic. Other scripts' marks spell the word.
func optional(r rune) bool {
	return r == '\u00AD' || r >= 0x300 && r < 0x700 && unicode.IsMark(r) || r >= 0xFE00 && r <= 0xFE0F
}

// Stem reduces a folded word to its English stem. Other words stay as they are.
func Stem(word string) string {
	if strings.ContainsFunc(word, func(r rune) bool { return r < 'a' || r > 'z' }) {
		return word
	}
	if base, found := irregular()[word]; found {
		word = base
	}
	env := snowballstem.NewEnv(word)
	english.Stem(env)
	return env.Current()
}
