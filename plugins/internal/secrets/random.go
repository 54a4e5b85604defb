package secrets

import (
	"math"
	"strings"
	"sync"
	"unicode"
)

const digits = "0123456789"

// followers has, for each letter, those that often follow it in English words and in the names in programs.
var followers = [26]string{
	"bcdgiklmnprstuvwxy", "aeilorsuy", "acehiklortuy", "abdeiorsuy", "acdefglmnpqrstvwxy", "aefilortuy", "aeghilnorsu", "aeiortu",
	"abcdefglmnoprstvxz", "aeosu", "aeis", "adeilostuy", "abdeilmopsu", "acdefgiklnostuvy", "abcdfgiklmnoprstuvwx", "adehiloprstu",
	"lu", "acdegiklmnorstuvy", "acehiklopqstuy", "acehiloprstuy", "abcdefgilmnprst", "aeio", "aehinors", "aceipt", "elmnopst", "aeio",
}

// surprise weighs two neighbours: above zero where chance would more likely have
// put them together than a person would, and below zero where not. The figures
// are rounded logarithms of those odds.
func surprise(a, b byte) float32 {
	switch {
	case !isAlphanumeric(a) || !isAlphanumeric(b):
		return 0
	case b == a+1 || b == a && !isLetter(a):
		return -1 // as in a made-up "abc123"
	case isLetter(a) != isLetter(b):
		return 1.25
	case !isLetter(a):
		return 0
	case isLower(a) && !isLower(b):
		return 1
	case b == a || strings.IndexByte(followers[a|0x20-'a'], b|0x20) >= 0:
		return -1
	}
	return 2.5
}

// surpriseOf is surprise for each pair of ASCII characters.
var surpriseOf = sync.OnceValue(func() *[128][128]float32 {
	var table [128][128]float32
	for a := range table {
		for b := range table[a] {
			table[a][b] = surprise(byte(a), byte(b))
		}
	}
	return &table
})

// isRandom tells a generated value from words, names and made-up samples.
func isRandom(value string) bool { return surprises(value, 0.15) }

// isClearlyRandom is for a value that little else speaks against. It misses a few in a hundred.
func isClearlyRandom(value string) bool { return surprises(value, 0.45) }

// surprises reports whether value has at least that much surprise for each character.
func surprises(value string, least float64) bool {
	body := withoutPrefix(value)
	total, counting, table := 0.0, 0, surpriseOf()
	for i := 1; i < len(body); i++ {
		total += float64(table[min(body[i-1], 127)][min(body[i], 127)])
		if body[i] == body[i-1]+1 || i > 1 && body[i] == body[i-2]+1 {
			counting++
		}
	}
	surprising := total >= max(4, least*float64(len(body)))
	if len(body) >= 16 && strings.Trim(body, digits+"abcdefABCDEF-") == "" { // too few letters to judge by
		surprising = strings.ContainsAny(body, digits) && strings.Trim(body, digits+"-") != ""
	}
	return surprising && len(body) >= 8 && 2*counting <= len(body) && entropy(body) >= min(3, math.Log2(float64(len(body)))-1)
}

// withoutPrefix drops the words that name a token's kind, as in "sk_live_".
func withoutPrefix(value string) string {
	for {
		end := strings.IndexAny(value, "_-")
		if end < 0 || end > 12 || !isWord(value[:end]) {
			return value
		}
		value = value[end+1:]
	}
}

// isWord reports whether s is letters of one case, with at most a short number at the end.
func isWord(s string) bool {
	letters := strings.TrimRightFunc(s, unicode.IsDigit)
	return len(s)-len(letters) <= 2 && !strings.ContainsFunc(letters, unicode.IsDigit) &&
		(!strings.ContainsFunc(letters, unicode.IsLower) || !strings.ContainsFunc(letters, unicode.IsUpper))
}

// isRandomToken is for a value whose shape says much already. A part of it may be fixed.
func isRandomToken(c candidate) bool {
	value := c.value()
	return isRandom(value) || len(value) > 40 && isRandom(value[len(value)-32:]) || len(value) > 20 && isRandom(value[len(value)-16:]) && isRandom(value[len(value)-20:])
}

// entropy is Shannon's, in bits a byte.
func entropy(text string) float64 {
	var counts [256]int32
	for i := range len(text) {
		counts[text[i]]++
	}
	bits, last, term := 0.0, int32(0), 0.0
	for _, count := range counts {
		if count == 0 {
			continue
		}
		if share := float64(count) / float64(len(text)); count != last { // most characters of a token are equally frequent
			last, term = count, share*math.Log2(share)
		}
		bits -= term
	}
	return bits
}

func isLower(c byte) bool        { return 'a' <= c && c <= 'z' }
func isLetter(c byte) bool       { return isLower(c | 0x20) }
func isAlphanumeric(c byte) bool { return isLetter(c) || '0' <= c && c <= '9' }
