// Package tokens counts text in the o200k_base encoding. That is OpenAI's, so
// for other models the count is a close estimate.
package tokens

import (
	"sync"
	"unicode/utf8"

	// The parent package would link the vocabulary of every encoding.
	"github.com/tiktoken-go/tokenizer/codec"
)

// maxPiece bounds the tokenizer's memory, which is many times its input.
const maxPiece = 256 << 10

var encoding = sync.OnceValue(codec.NewO200kBase)

// Preload starts loading the vocabulary in the background, which the first
// Count otherwise waits for in full.
func Preload() { go encoding() }

// Count returns the number of tokens in text. It is safe for concurrent use.
func Count(text string) int {
	total := 0
	for text != "" {
		end := pieceEnd(text)
		count, _ := encoding().Count(text[:end]) // fails only in modes that are not set
		total += count
		text = text[end:]
	}
	return total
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
