package secrets

import (
	"slices"
	"strings"
	"sync"
)

// A match lies within this many bytes of its keyword, unless it is one long word.
const reachBefore, reachAfter, longestWord = 128, 1024, 16 << 10

// mostInWord is how often a rule is tried in one word, which keeps the time linear.
const mostInWord = 8

// keywordIndex finds all rules' keywords in one pass, by their first two bytes.
type keywordIndex struct {
	rules   []rule
	buckets [1 << 12][]keyword
}

type keyword struct {
	text string
	rule int
}

var ruleIndex = sync.OnceValue(func() *keywordIndex {
	index := &keywordIndex{rules: allRules()}
	for i, r := range index.rules {
		for _, text := range r.keywords {
			b := bucket(text)
			index.buckets[b] = append(index.buckets[b], keyword{text: text, rule: i})
		}
	}
	return index
})

// bucket is the same for both letter cases, which differ in bit 5 alone.
func bucket(text string) int { return int(text[0]&0x1f)<<7 | int(text[1]&0x5f) }

// windows returns, by rule, the stretches of text in which it may match.
func (x *keywordIndex) windows(text string) map[int][]span {
	windows := map[int][]span{}
	for at := range len(text) - 1 {
		rest := text[at:]
		for _, k := range x.buckets[bucket(rest)] {
			last := len(k.text) - 1
			if len(rest) <= last || rest[last]|0x20 != k.text[last]|0x20 || !strings.EqualFold(rest[:last+1], k.text) {
				continue
			}
			r, earlier := &x.rules[k.rule], windows[k.rule]
			if r.reach == fromKeyword && len(earlier) >= mostInWord && at < earlier[len(earlier)-mostInWord].end {
				continue
			}
			window := r.reach.around(text, at)
			holds := func(needed string) bool {
				return strings.Contains(text[window.start:min(window.end, len(text))], needed)
			}
			switch {
			case window.end-window.start <= r.shortest, r.needs != nil && !slices.ContainsFunc(r.needs, holds):
			case r.reach == fromKeyword, r.reach == onward:
				windows[k.rule] = append(earlier, window)
			default:
				windows[k.rule] = extend(earlier, window)
			}
		}
	}
	return windows
}

// around is the text within reach of the keyword at that offset. A word is
// taken with the byte after it, or as one byte longer at the text's end.
func (r reach) around(text string, at int) span {
	switch r {
	case fromKeyword:
		if !beginsWord(text, at) {
			return span{}
		}
		return span{at, wordEnd(text, at, longestWord, "\"'`,;&()[]{}<>")}
	case oneWord:
		start := at
		for start > max(0, at-reachBefore) && text[start-1] > ' ' && text[start-1] != '"' {
			start--
		}
		return span{start, wordEnd(text, at, reachAfter, `"`)}
	case onward:
		return span{max(0, at-1), linesFrom(text, at, 2).end}
	case twoLines:
		return linesFrom(text, at, 2)
	case sixLines:
		return linesFrom(text, at, 6)
	}
	return span{0, len(text)}
}

// beginsWord also holds after an escape, such as \n in JSON or %20 in a URL.
func beginsWord(text string, at int) bool {
	return at == 0 || !isAlphanumeric(text[at-1]) || at > 1 && text[at-2] == '\\' || at > 2 && text[at-3] == '%'
}

func wordEnd(text string, at, limit int, stops string) int {
	end := at
	for end < min(len(text), at+limit) && (inValue[text[end]] || text[end] > ' ' && strings.IndexByte(stops, text[end]) < 0) {
		end++
	}
	return end + 1
}

// linesFrom returns so many lines, from the one that holds at, as far as they are within reach.
func linesFrom(text string, at, count int) span {
	start := max(0, at-reachBefore)
	start += strings.LastIndexByte(text[start:at], '\n') + 1
	end, limit := at, min(len(text), at+reachAfter)
	for range count {
		next := strings.IndexByte(text[end:limit], '\n')
		if next < 0 {
			return span{start, limit}
		}
		end += next + 1
	}
	return span{start, end}
}

// extend adds s, which starts no earlier than any of spans.
func extend(spans []span, s span) []span {
	if last := len(spans) - 1; last >= 0 && s.start <= spans[last].end {
		spans[last].end = max(spans[last].end, s.end)
		return spans
	}
	return append(spans, s)
}
