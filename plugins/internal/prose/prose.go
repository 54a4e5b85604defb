// Package prose picks out what a text says explicitly: under a heading, after a
// label, or in its opening words. Each rule looks at one sentence or list item,
// keeps the author's words, and leaves out what it cannot place.
package prose

import (
	"iter"
	"strings"
	"unicode"

	"github.com/carryover/carryover/plugins/internal/lazy"
	"github.com/carryover/carryover/plugins/internal/markdown"
)

// Block is a heading, a paragraph or a list item, as one line. Code is none.
type Block struct {
	Text string
	// Level is a heading's, from 1. A line that is only a label, such as "**Next:**", has level 7.
	Level int
	// Depth counts the list items that it is in, itself included.
	Depth int
	// Numbered marks an item of an ordered list, and Quoted what stands in a quotation.
	Numbered, Quoted bool
	Box              Box
}

// Box is the state of a list item's check box.
type Box int

// The states.
const (
	NoBox Box = iota
	Unticked
	Ticked
)

const labelLevel = 7

// bullet is a mark that starts an item where Markdown knows none.
const bullet = `[•◦\p{So}]\x{FE0F}? +`

var (
	bulleted  = lazy.Pattern(`^` + bullet)
	loneLabel = lazy.Pattern(`^(?:\*\*[^*]{1,60}\*\*:?|[^.:!?]{1,40}[:：](?:\*\*)?)$`)
	// labelled finds the lines that start anew with no blank line before them.
	labelled = lazy.Pattern(`^(?:\*\*)?[\pL ]{2,24}(?:\*\*)? ?[:：]|^` + bullet)
)

// Blocks yields the blocks of Markdown or plain text.
func Blocks(text string) iter.Seq[Block] {
	return func(yield func(Block) bool) {
		var open Block
		var lines []string
		flush := func() bool {
			if len(lines) == 0 {
				return true
			}
			open.Text, lines = strings.Join(lines, " "), lines[:0]
			return yield(open)
		}
		for line := range markdown.Lines(text) {
			content := strings.TrimSpace(line.Content)
			switch {
			case line.Kind == markdown.Underline:
				open.Level = 2
				continue
			case line.Continues && open.Level == 0 && !labelled().MatchString(content):
				lines = append(lines, content)
				continue
			case !flush():
				return
			case line.Kind != markdown.Prose && line.Kind != markdown.Heading:
				continue
			}
			open, content = begin(line, content)
			lines = append(lines, content)
		}
		flush()
	}
}

func begin(line markdown.Line, content string) (Block, string) {
	markers := line.Markers()
	quotes := strings.Count(markers, ">")
	b := Block{Depth: line.Depth - quotes, Quoted: quotes > 0, Numbered: strings.ContainsAny(markers, "0123456789")}
	if line.Continues && strings.TrimSpace(markers) == "" && len(markers) < 2 {
		b.Depth = 0
	}
	if mark := bulleted().FindString(content); mark != "" && line.Kind != markdown.Heading {
		b.Depth, content = max(b.Depth, 1), content[len(mark):]
	}
	switch mark, rest, _ := markdown.CutCheckBox(content); {
	case line.Kind == markdown.Heading:
		b.Level, content = line.Heading()
	case b.Depth > 0 && mark == ' ':
		b.Box, content = Unticked, rest
	case b.Depth > 0 && (mark == 'x' || mark == 'X'):
		b.Box, content = Ticked, rest
	case b.Depth == 0 && loneLabel().MatchString(content):
		b.Level = labelLevel
	}
	return b, content
}

// Title returns a heading or a label in lower case, without its decoration or number.
func Title(text string) string {
	return strings.ToLower(strings.TrimFunc(text, func(r rune) bool { return !unicode.IsLetter(r) }))
}

var sentenceEnd = lazy.Pattern(`[.!?]["')*]*\s+|[。！？]\s*`)

// Sentences splits a block's text. A full stop in a code span or after an abbreviation or an item's number ends nothing.
func Sentences(text string) []string {
	var sentences []string
	start, scanned, inCode := 0, 0, false
	for _, end := range sentenceEnd().FindAllStringIndex(text, -1) {
		inCode, scanned = inCode != (strings.Count(text[scanned:end[0]], "`")%2 == 1), end[0]
		const longestAbbreviation = 8
		near := text[max(end[0]-longestAbbreviation, start):end[0]]
		word := near[strings.LastIndexAny(near, " (")+1:]
		numbers := len(word) <= 2 && word != "" && strings.Trim(word, "0123456789") == "" && (near == word || strings.HasSuffix(near, ": "+word) || strings.HasSuffix(near, ", "+word))
		if !inCode && !numbers && !strings.Contains(" e.g i.e vs cf approx ", " "+strings.ToLower(word)+" ") {
			sentences, start = append(sentences, strings.TrimSpace(text[start:end[1]])), end[1]
		}
	}
	if rest := strings.TrimSpace(text[start:]); rest != "" {
		sentences = append(sentences, rest)
	}
	return sentences
}

var fillerEnd = lazy.Pattern(` (?:at this (?:time|point)|at the moment|so far|for now|right now|currently|yet|known|remaining|left|left to do|to do)$`)

// IsFiller reports whether an item, such as "None", only says that its list is empty.
func IsFiller(item string) bool {
	const longest = 60
	if len(item) > longest && Title(item) != "" {
		return false
	}
	switch fillerEnd().ReplaceAllString(Title(item), "") {
	case "", "none", "none found", "none recorded", "none identified", "n/a", "nothing", "no blockers", "aucun", "aucune", "rien":
		return !strings.ContainsFunc(item, unicode.IsDigit)
	}
	return false
}
