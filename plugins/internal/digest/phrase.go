package digest

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// word is a word of a phrase, or a whole path or identifier.
type word struct {
	key        string // in lower case
	start, end int32  // in phrase.source
	// cues are those of the longest listed phrase that begins here.
	cues cue
	// pause is the punctuation before the word: ',', ';', ':', '(', '-' for a dash, or 0.
	pause byte
	// joined words continue a listed phrase, literal ones are code or quoted,
	// and aside ones are in brackets.
	joined, literal, aside bool
}

// phrase is a run of words within one sentence.
type phrase struct {
	source string
	words  []word
}

// split finds the words of text. Apostrophes and hyphens separate words; dots,
// slashes and underscores inside one do not.
func split(text string) []word {
	words := make([]word, 0, len(text)/5+1)
	var pause byte
	var quote rune
	depth := 0
	for i := 0; i < len(text); {
		r, size := runeAt(text, i)
		if length := enumerator(text[i:], depth); length > 0 && quote == 0 && (i == 0 || text[i-1] == ' ') {
			i, pause = i+length, ';'
			continue
		}
		if isWordRune(r) {
			end, literal := wordEnd(text, i)
			literal = literal || strings.HasPrefix(text[end:], "(") && !strings.HasPrefix(text[end:], "(s)") // "add(a, b)"
			words = append(words, word{
				key: strings.ToLower(text[i:end]), start: int32(i), end: int32(end), //nolint:gosec // A sentence is short.
				pause: pause, literal: literal || quote != 0, aside: depth > 0,
			})
			i, pause = end, 0
			continue
		}
		i += size
		switch {
		case r == ' ':
		case quote != 0:
			if r == quote {
				quote = 0
			}
		case closingQuote(r) != 0:
			if strings.ContainsRune(text[i:], closingQuote(r)) {
				quote = closingQuote(r)
			}
		case r == '(':
			depth, pause = depth+1, '('
		case r == ')':
			depth = max(depth-1, 0)
		case (r == ',' || r == ';' || r == ':') && (i == len(text) || text[i] < '0' || text[i] > '9'):
			pause = byte(r)
		case r == '—' || r == '→' || (r == '-' || r == '–') && strings.HasPrefix(text[i:], " "):
			pause = '-'
		}
	}
	return words
}

// enumerator gives the length of a leading "(1) " or "1) ", which numbers an item within a sentence.
func enumerator(text string, depth int) int {
	rest := strings.TrimPrefix(text, "(")
	if len(rest) < 3 || rest[1] != ')' || rest[2] != ' ' || rest[0] < '1' || rest[0] > '9' || depth > 0 {
		return 0
	}
	return len(text) - len(rest) + 3
}

func closingQuote(r rune) rune {
	switch r {
	case '`', '"':
		return r
	case '“':
		return '”'
	case '«':
		return '»'
	}
	return 0
}

func runeAt(text string, i int) (rune, int) {
	if text[i] < utf8.RuneSelf {
		return rune(text[i]), 1
	}
	return utf8.DecodeRuneInString(text[i:])
}

func isWordRune(r rune) bool {
	if r < utf8.RuneSelf {
		return 'a' <= r|0x20 && r|0x20 <= 'z' || '0' <= r && r <= '9'
	}
	return unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.Is(unicode.Mn, r)
}

func wordEnd(text string, i int) (end int, identifier bool) {
	for i < len(text) {
		r, size := runeAt(text, i)
		if !isWordRune(r) {
			if r != '.' && r != '/' && r != '_' && r != '\\' || i+1 == len(text) {
				break
			}
			if next, _ := runeAt(text, i+1); !isWordRune(next) {
				break
			}
			identifier = true
		}
		i += size
	}
	return i, identifier
}

func keys(text string) []string {
	var all []string
	for _, w := range split(text) {
		all = append(all, w.key)
	}
	return all
}

// parse marks the cues of a sentence, in the language that knows most of its words.
func parse(text string) phrase {
	lex, words := vocabulary(), split(text)
	trees := make([][]*node, 0, 48)
	votes := make([]int, len(lex.endings))
	for _, w := range words {
		var known []*node
		if !w.literal {
			known = lex.words[w.key]
		}
		trees = append(trees, known)
		for language := range votes {
			if known != nil && known[language] != nil || known == nil && !isASCII(w.key) && lex.byEnding(language, w.key) != 0 {
				votes[language]++
			}
		}
	}
	language := 0
	for candidate, count := range votes {
		if count > votes[language] {
			language = candidate
		}
	}
	for i := 0; i < len(words); i++ {
		w := &words[i]
		if w.literal {
			continue
		}
		length := 1
		if trees[i] != nil {
			w.cues, length = longest(trees[i][language], words[i:])
		}
		capital := i > 0 && w.pause == 0 && text[w.start] != w.key[0]
		isName := capital && w.cues == 0
		if capital && length == 1 && words[i-1].cues&filler == 0 {
			w.cues &^= general // "REST", "Go" and "Make" name things.
		}
		if length == 1 && !isName && w.cues&(stop|filler|determiner|fault|action) == 0 {
			w.cues |= lex.byEnding(language, w.key)
		}
		for ; length > 1; length-- {
			i++
			words[i].joined = true
		}
	}
	markAdjectives(words)
	return phrase{text, words}
}

// markAdjectives finds "the failing test" and "failed jobs", which name a thing and report nothing.
func markAdjectives(words []word) {
	for i := range len(words) - 1 {
		w, next := &words[i], words[i+1]
		if w.cues&failing != 0 && w.cues&(past|gerund) != 0 && next.cues&^(action|general) == 0 && !next.joined && next.pause == 0 && !next.literal &&
			(i == 0 || words[i-1].cues&(determiner|and|action|stop) != 0) {
			w.cues = fault
		}
	}
}

func longest(at *node, words []word) (cues cue, length int) {
	length = 1
	for i := 1; at != nil; i++ {
		// "I can" is not the start of "I can't".
		if denied := i > 1 && i < len(words) && words[i].key == "t"; at.cues != 0 && !denied {
			cues, length = at.cues, i
		}
		if at.next == nil || i == len(words) || words[i].pause != 0 || words[i].literal {
			break
		}
		at = at.next[words[i].key]
	}
	return cues, length
}

func isASCII(text string) bool {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

func (p phrase) empty() bool { return len(p.words) == 0 }

// cues is the union of the words' classes.
func (p phrase) cues() (all cue) {
	for i := range p.words {
		all |= p.words[i].cues
	}
	return all
}

func (p phrase) has(classes cue) bool { return p.index(classes) >= 0 }

// index finds the first word of any of the classes, or gives -1.
func (p phrase) index(classes cue) int {
	for i := range p.words {
		if p.words[i].cues&classes != 0 {
			return i
		}
	}
	return -1
}

func (p phrase) starts(classes cue) bool { return !p.empty() && p.words[0].cues&classes != 0 }

func (p phrase) from(i int) phrase { return phrase{p.source, p.words[i:]} }

func (p phrase) upTo(i int) phrase { return phrase{p.source, p.words[:i]} }

// after is what follows the word or listed phrase at i.
func (p phrase) after(i int) phrase {
	for i++; i < len(p.words) && p.words[i].joined; i++ {
	}
	return p.from(i)
}

// skip drops the leading words of the classes.
func (p phrase) skip(classes cue) phrase {
	for p.starts(classes) {
		p = p.after(0)
	}
	return p
}

// opens reports whether the phrase has a word of the classes before anything
// but fillers and a subject.
func (p phrase) opens(classes cue) bool {
	for ; !p.starts(classes); p = p.after(0) {
		if !p.starts(filler | subject) {
			return false
		}
	}
	return true
}

// main is the phrase up to its first subordinate clause or aside.
func (p phrase) main() phrase {
	for i := 1; i < len(p.words); i++ {
		if w := p.words[i]; w.cues&(subordinate|because) != 0 && p.words[i-1].cues&(filler|stop) == 0 || w.pause == '(' && p.words[len(p.words)-1].aside {
			return p.upTo(i)
		}
	}
	return p
}

func (p phrase) question() bool {
	return strings.HasSuffix(strings.TrimRight(p.source, " *_)!"), "?") || strings.HasSuffix(p.source, "？")
}

// String is the phrase as written, with the quotes and brackets that belong
// to its words and without the punctuation around it.
func (p phrase) String() string {
	if p.empty() {
		return ""
	}
	start, end := int(p.words[0].start), int(p.words[len(p.words)-1].end)
	for start > 0 {
		r, size := utf8.DecodeLastRuneInString(p.source[:start])
		if unicode.IsSpace(r) || isWordRune(r) || strings.ContainsRune(",;—", r) || p.elides(start-size) {
			break
		}
		start -= size
	}
	for end < len(p.source) {
		r, size := runeAt(p.source, end)
		if unicode.IsSpace(r) || isWordRune(r) || r == '—' {
			break
		}
		end += size
	}
	// A code span may begin or end with a space or a sign.
	if strings.Count(p.source[:start], "`")%2 == 1 {
		start = strings.LastIndexByte(p.source[:start], '`')
	}
	if strings.Count(p.source[start:end], "`")%2 == 1 {
		end += strings.IndexByte(p.source[end:], '`') + 1
	}
	if strings.HasPrefix(p.source[end:], " »") {
		end += len(" »")
	}
	text := strings.TrimRight(p.source[start:end], ".,;:!?。")
	if strings.Count(text, ")") > strings.Count(text, "(") {
		text = strings.TrimSuffix(text, ")")
	} else if strings.Count(text, ")") < strings.Count(text, "(") {
		text = strings.TrimPrefix(text, "(")
	}
	return text
}

// elides reports whether the sign at i ends the word before it, as in "d'abord".
func (p phrase) elides(i int) bool {
	before, _ := utf8.DecodeLastRuneInString(p.source[:i])
	return i > 0 && isWordRune(before)
}
