package digest

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// grammar is the classes of words that say nothing about a subject.
const grammar = stop | determiner | pronoun | filler | subject | auxiliary | negation | and | but | subordinate | hedge |
	done | everything | present | unfinished | later | taskLead | request | intent | offer | still | tried | futile | decided |
	proposed | because | purpose | rejected | assent | nothing | general | rule | command | permission | pivot

// terms are the hashed stems of the words that name a subject, in order and without repeats.
type terms struct {
	stems []uint32
	// mask has a bit for each stem, which rules out most pairs in one step.
	mask uint64
}

const (
	maxTerms  = 48
	stemBytes = 6
)

func termsOf(text string) terms { return parse(clip(text, maxSentence)).terms() }

func (p phrase) terms() terms { return p.termsExcept(grammar) }

func (p phrase) termsExcept(classes cue) terms {
	t := terms{stems: make([]uint32, 0, min(len(p.words), maxTerms))}
	skipped := false
	for i := range p.words {
		w := &p.words[i]
		if !w.joined {
			skipped = w.cues&classes != 0 && (w.cues&(done|past) != done|past || vocabulary().synonyms[w.key] == "")
		}
		if !skipped {
			t.addWord(p.source[w.start:w.end], w.key)
		}
	}
	return t
}

// addWord adds a word, or the parts of a path or an identifier.
func (t *terms) addWord(written, key string) {
	if key[0] <= '9' || written[1:] == key[min(1, len(key)):] && isASCII(key) && !strings.ContainsAny(key, `./_\`) {
		t.addStem(key)
		return
	}
	if dot := strings.LastIndexByte(written, '.'); dot > 0 && len(written)-dot <= 5 {
		written = written[:dot] // a file's extension
	}
	start, previous := 0, rune(0)
	for i, r := range written {
		switch {
		case !isWordRune(r):
			t.addStem(strings.ToLower(written[start:i]))
			start = i + 1
		case unicode.IsUpper(r) && unicode.IsLower(previous), r >= 0x2E80 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana), previous >= 0x2E80 && r < 0x80:
			t.addStem(strings.ToLower(written[start:i]))
			start = i
		}
		previous = r
	}
	t.addStem(strings.ToLower(written[start:]))
}

func (t *terms) addStem(key string) {
	if key == "" || len(key) == 1 && key[0] > '9' {
		return
	}
	hash := uint32(2166136261) // FNV-1a, without the allocation of hash/fnv
	for _, b := range []byte(stem(key)) {
		hash = (hash ^ uint32(b)) * 16777619
	}
	t.add(hash)
}

func (t *terms) add(hash uint32) {
	if len(t.stems) < maxTerms && !t.contains(hash) {
		t.stems = append(t.stems, hash)
		t.mask |= 1 << (hash % 64)
	}
}

// stem is crude on purpose: it need only make the forms of one word meet.
func stem(key string) string {
	lex := vocabulary()
	if same, found := lex.synonyms[key]; found {
		key = same
	}
	if !isASCII(key) {
		key = strings.Map(func(r rune) rune {
			if unicode.Is(unicode.Mn, r) {
				return -1
			}
			return r
		}, norm.NFD.String(key))
	}
	if strings.ContainsAny(key, "0123456789") || !isASCII(key) {
		return key
	}
	for range 2 {
		for _, suffix := range lex.suffixes {
			if len(key) >= len(suffix)+3 && key[len(key)-1] == suffix[len(suffix)-1] && strings.HasSuffix(key, suffix) {
				key = key[:len(key)-len(suffix)]
				break
			}
		}
	}
	if n := len(key); n > 3 && key[n-1] == key[n-2] {
		key = key[:n-1]
	}
	return key[:min(len(key), stemBytes)]
}

func (t terms) len() int { return len(t.stems) }

func (t terms) contains(hash uint32) bool {
	return t.mask&(1<<(hash%64)) != 0 && slices.Contains(t.stems, hash)
}

// shared counts the terms that both have.
func (t terms) shared(other terms) (count int) {
	if t.mask&other.mask == 0 {
		return 0
	}
	for _, hash := range t.stems {
		if other.contains(hash) {
			count++
		}
	}
	return count
}

// within is the share of t that other has, from 0 to 1.
func (t terms) within(other terms) float64 {
	return float64(t.shared(other)) / float64(max(t.len(), 1))
}

// resembles reports whether two wordings are about the same thing: the shorter
// is nearly all in the longer, and is more than a single word of a long one.
func (t terms) resembles(other terms) bool {
	shared, shorter, longer := t.shared(other), min(t.len(), other.len()), max(t.len(), other.len())
	return shared > 0 && shared*4 >= shorter*3 && (shared > 1 || longer <= 2)
}

func (t terms) with(other terms) terms {
	t.stems = slices.Clone(t.stems)
	for _, hash := range other.stems {
		t.add(hash)
	}
	return t
}

func (t terms) without(other terms) (rest terms) {
	for _, hash := range t.stems {
		if !other.contains(hash) {
			rest.add(hash)
		}
	}
	return rest
}

// withoutCues is the phrase's terms, less its words of the classes.
func (p phrase) withoutCues(classes cue) terms { return p.termsExcept(grammar | classes) }
