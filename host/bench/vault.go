//go:build dev

package main

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/carryover/carryover/host/e2e/scratch"
)

const (
	noteSize = 2048

	// rareWord stands in rareNotes notes and commonWord in commonNotes, whatever
	// the size of the vault. No other word is within a typo of either.
	rareWord, rareNotes     = "quizzically", 10
	commonWord, commonNotes = "juxtaposed", 1000

	vocabularySize = 20_000
)

// noteTitle is the title of the vault's note number i, counted from 0.
func noteTitle(i int) string { return fmt.Sprintf("note-%06d", i) }

// writeVault fills the folder notes with count notes of noteSize bytes, the same on every
// run. They have front matter, headings and a link, and made-up words that are
// as unevenly frequent as a language's. They share one folder, so that a peer
// that lists a folder at a time needs one call.
func writeVault(w *scratch.World, count int) {
	writeNotes(w, count, noteTitle, func(int) string { return "" })
}

// writeFiledVault is writeVault with the notes in folders, each with an alias and one of five statuses.
func writeFiledVault(w *scratch.World, count int) {
	writeNotes(w, count, filedTitle, func(i int) string { return fmt.Sprintf("aliases: [%s]\nstatus: stage-%d\n", noteAlias(i), i%5) })
}

func filedTitle(i int) string { return fmt.Sprintf("area-%d/shelf-%d/%s", i%10, i/10%10, noteTitle(i)) }

func noteAlias(i int) string { return fmt.Sprint("Also called ", i) }

func writeNotes(w *scratch.World, count int, title, properties func(i int) string) {
	random := rand.New(rand.NewPCG(1, 2))
	words := vocabulary(random)
	frequency := rand.NewZipf(random, 1.1, 2, vocabularySize-1)
	word := func() string { return words[frequency.Uint64()] }

	planted := map[int]string{}
	for rank, i := range random.Perm(count)[:min(count, commonNotes)] {
		planted[i] = commonWord
		if rank < rareNotes {
			planted[i] += " " + rareWord
		}
	}
	for i := range count {
		head := fmt.Sprintf("---\ntags: [topic-%d]\n%s---\n# %s %s\n\nSee [[%s]].\n", i%20, properties(i), word(), word(), noteTitle(random.IntN(count)))
		check(w.Write("notes/"+title(i)+".md", string(noteText(head, planted[i], word))))
	}
}

// noteText follows head with paragraphs up to noteSize, and plants words in the second.
func noteText(head, planted string, word func() string) []byte {
	const sentenceWords, paragraphWords = 12, 60
	text := []byte(head)
	for n := 0; len(text) < noteSize; n++ {
		switch {
		case n%(2*paragraphWords) == 0:
			text = fmt.Appendf(text, "\n## %s\n\n", word())
		case n%paragraphWords == 0:
			text = append(text, '\n')
		case n == paragraphWords+1 && planted != "":
			text = append(text, planted+" "...)
		}
		text = append(text, word()...)
		switch {
		case (n+1)%paragraphWords == 0:
			text = append(text, ".\n"...)
		case (n+1)%sentenceWords == 0:
			text = append(text, ". "...)
		default:
			text = append(text, ' ')
		}
	}
	return append(text[:noteSize-1], '\n')
}

// vocabulary makes distinct words without j, q, x, y or z, the short ones first.
func vocabulary(random *rand.Rand) []string {
	const consonants, vowels = "bcdfghklmnprstvw", "aeiou"
	var words []string
	for seen := map[string]bool{}; len(words) < vocabularySize; {
		var word strings.Builder
		for range 2 + min(len(words)/500, random.IntN(3)) {
			word.WriteByte(consonants[random.IntN(len(consonants))])
			word.WriteByte(vowels[random.IntN(len(vowels))])
		}
		if !seen[word.String()] {
			seen[word.String()] = true
			words = append(words, word.String())
		}
	}
	return words
}
