// Package tokens counts text in the o200k_base encoding. That is OpenAI's, so
// for other models the count is a close estimate.
//
// The tiktoken-go module gives the same counts, but first builds a map of 200,000
// tokens, which takes longer than all the rest of a brief. Its vocabulary is
// therefore embedded here as a finished hash table.
package tokens

import (
	_ "embed"
	"encoding/binary"
	"hash/fnv"
	"math"
	"slices"
	"sync"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"
	_ "github.com/tiktoken-go/tokenizer/codec" // registers a compiled form of wordPattern
)

// table is an open-addressed hash table. A slot is 0 when empty, or else a token's
// hash with its rank in the low bits. To write it anew, run this package's tests with -update.
//
//go:embed o200k_base.table
var table string

const (
	slots    = 270_001
	rankMask = 1<<18 - 1
	// maxPiece bounds the memory of a count, which is many times its input.
	maxPiece = 256 << 10
)

// wordPattern is the encoding's own. No token crosses from one of its matches to the next.
var wordPattern = sync.OnceValue(func() *regexp2.Regexp {
	const (
		lead, ending = `[^\r\n\p{L}\p{N}]?`, `(?i:'s|'t|'re|'ve|'m|'ll|'d)?`
		upper, lower = `[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]`, `[\p{Ll}\p{Lm}\p{Lo}\p{M}]`
	)
	return regexp2.MustCompile(lead+upper+`*`+lower+`+`+ending+`|`+lead+upper+`+`+lower+`*`+ending+
		`|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+`, regexp2.None)
})

// Count returns the number of tokens in text. It is safe for concurrent use.
func Count(text string) (total int) {
	for text != "" {
		end := pieceEnd(text)
		// Matching fails only at a timeout, and none is set.
		for word, _ := wordPattern().FindStringMatch(text[:end]); word != nil; word, _ = wordPattern().FindNextMatch(word) {
			total += countWord(word.String())
		}
		text = text[end:]
	}
	return total
}

func hashOf(token string) uint64 {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(token)) // never fails
	return hash.Sum64()
}

func rankOf(token string) (rank uint64, known bool) {
	hash := hashOf(token)
	for slot := hash % slots; ; slot = (slot + 1) % slots {
		entry := binary.LittleEndian.Uint64([]byte(table[8*slot : 8*slot+8]))
		if entry == 0 || entry&^rankMask == hash&^rankMask {
			return entry & rankMask, entry != 0
		}
	}
}

// countWord starts from single bytes, and joins the two neighbours that make the
// token of the lowest rank, until no two make a token.
func countWord(word string) int {
	if _, known := rankOf(word); known {
		return 1
	}
	const none = math.MaxUint64
	size := len(word)
	// A part is named by its offset. pairs is a tree of minimums, with a leaf for each
	// part: the rank of that part joined to the next, and then the offset.
	next, previous, pairs := make([]int, size+1), make([]int, size+1), slices.Repeat([]uint64{none}, 2*size)
	set := func(part int, pair uint64) {
		node := size + part
		for pairs[node] = pair; node > 1; node /= 2 {
			pairs[node/2] = min(pairs[node], pairs[node^1])
		}
	}
	rate := func(part int) {
		if rank, known := rankOf(word[part:next[next[part]]]); known && next[part] < size {
			set(part, rank<<32|uint64(part))
		} else {
			set(part, none)
		}
	}
	for part := range size + 1 {
		next[part], previous[part] = min(part+1, size), max(part-1, 0)
	}
	for part := range size {
		rate(part)
	}
	count := size
	for ; pairs[1] != none; count-- {
		part := int(pairs[1] & math.MaxUint32)
		set(next[part], none)
		next[part] = next[next[part]]
		previous[next[part]] = part
		rate(part)
		rate(previous[part])
	}
	return count
}

// pieceEnd cuts between a letter and a space or line end, where no token
// crosses. Without such a place, the cut may cost one token.
func pieceEnd(text string) int {
	if len(text) <= maxPiece {
		return len(text)
	}
	for end := maxPiece; end > maxPiece/2; end-- {
		if letter := text[end-1] | 0x20; 'a' <= letter && letter <= 'z' && (text[end] == ' ' || text[end] == '\n') {
			return end
		}
	}
	end := maxPiece
	for end > maxPiece-utf8.UTFMax && !utf8.RuneStart(text[end]) {
		end--
	}
	return end
}
