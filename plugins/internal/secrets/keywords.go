package secrets

import "strings"

// keywordIndex finds all rules' keywords in one pass, by their first two bytes.
type keywordIndex struct {
	buckets [1 << 12][]keyword
	rules   int
}

type keyword struct {
	text string
	rule int
}

func indexKeywords(rules []rule) *keywordIndex {
	index := &keywordIndex{rules: len(rules)}
	for i, r := range rules {
		for _, text := range r.Keywords {
			b := bucket(text)
			index.buckets[b] = append(index.buckets[b], keyword{text: text, rule: i})
		}
	}
	return index
}

// bucket is the same for both letter cases, which differ in bit 5 alone.
func bucket(text string) int { return int(text[0]&0x1f)<<7 | int(text[1]&0x5f) }

// windows returns for each rule the stretches of text around its keywords. A
// stretch takes in the next line, where a value may follow its name.
func (x *keywordIndex) windows(text string) [][]span {
	windows := make([][]span, x.rules)
	for at := range len(text) - 1 {
		rest := text[at:]
		for _, k := range x.buckets[bucket(rest)] {
			if len(rest) >= len(k.text) && strings.EqualFold(rest[:len(k.text)], k.text) {
				windows[k.rule] = extend(windows[k.rule], lineAround(text, at, 1, reachBefore))
			}
		}
	}
	return windows
}
