package markdown

import (
	"iter"
	"strings"
)

// Paragraph is a stretch of text in which links, tags and emphasis can stand:
// a paragraph, a table or a heading.
type Paragraph struct {
	// Text is the source from Start on, with each byte of a code span, and
	// each character that a backslash escapes, replaced by Hidden.
	Text string
	// Start is a byte offset, and Line counts from 1.
	Start, Line int
}

// Hidden stands in a Paragraph for a byte that has no meaning as markup.
const Hidden = '\x00'

// Paragraphs yields the paragraphs of a document's body.
func Paragraphs(text string) iter.Seq[Paragraph] { return paragraphs(text, Lines(text)) }

func paragraphs(text string, lines iter.Seq[Line]) iter.Seq[Paragraph] {
	return func(yield func(Paragraph) bool) {
		var start, end, number int
		flush := func() bool {
			return start == end || yield(Paragraph{Text: hideLiterals(text[start:end]), Start: start, Line: number})
		}
		for line := range lines {
			if line.Kind != Prose && line.Kind != Heading {
				continue
			}
			if !line.Continues {
				if !flush() {
					return
				}
				start, number = line.Start+len(line.Text)-len(line.Content), line.Number
			}
			end = line.Start + len(line.Text)
		}
		flush()
	}
}

const asciiPunctuation = "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"

func hideLiterals(text string) string {
	if strings.IndexByte(text, '`') < 0 && strings.IndexByte(text, '\\') < 0 {
		return text
	}
	// Knowing the last run of each length spares a search for a closer that does not exist.
	lastRun := map[int]int{}
	for start, length := nextBackticks(text, 0); length > 0; start, length = nextBackticks(text, start+length) {
		lastRun[length] = start
	}
	hidden := []byte(text)
	for i := 0; i < len(text); i++ {
		switch {
		case text[i] == '\\' && i+1 < len(text) && strings.IndexByte(asciiPunctuation, text[i+1]) >= 0:
			i++
			hidden[i] = Hidden
		case text[i] == '`':
			opener := runOf(text[i:], '`')
			end := i + opener
			if lastRun[opener] > i {
				for length := 0; length != opener; end += length {
					end, length = nextBackticks(text, end)
				}
				clear(hidden[i:end])
			}
			i = end - 1
		}
	}
	return string(hidden)
}

func nextBackticks(text string, from int) (start, length int) {
	i := strings.IndexByte(text[from:], '`')
	if i < 0 {
		return len(text), 0
	}
	return from + i, runOf(text[from+i:], '`')
}
