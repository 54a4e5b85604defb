package markdown

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// MaxNesting is how deep lists and quotes may nest, and so may brackets and emphasis.
const MaxNesting = 64

// ErrTooDeep means that a text nests past MaxNesting.
var ErrTooDeep = errors.New("the Markdown nests deeper than the limit of 64 levels")

// CheckNesting refuses a text on which a full parser would spend quadratic
// time or a deep stack. Call it first, on exactly the text that the parser
// gets: front matter is checked like the rest.
func CheckNesting(text string) error {
	for line := range lines(text, 0) {
		if line.Depth > MaxNesting {
			return tooDeep(line.Number)
		}
	}
	for paragraph := range paragraphs(text, lines(text, 0)) {
		if inlineDepth(paragraph.Text) > MaxNesting {
			return tooDeep(paragraph.Line)
		}
	}
	return nil
}

func tooDeep(line int) error {
	return fmt.Errorf("%w at line %d; flatten it or put it in a code fence", ErrTooDeep, line)
}

// inlineDepth measures how deep pairs of brackets and emphasis marks nest, and
// stops past MaxNesting. Marks that find no partner, as in a pasted log, add nothing.
func inlineDepth(text string) int {
	var open openMarks
	for i := 0; i < len(text) && open.deepest <= MaxNesting; i++ {
		switch mark := text[i]; mark {
		case '[':
			open.push(mark, 1)
		case ']':
			open.pair('[', 1)
		case '*', '_', '~':
			run := runOf(text[i:], mark)
			before, _ := utf8.DecodeLastRuneInString(text[:i])
			after, _ := utf8.DecodeRuneInString(text[i+run:])
			opens := i+run < len(text) && flanks(after, before, i == 0)
			closes := i > 0 && flanks(before, after, i+run == len(text))
			i += run - 1
			if mark == '_' && isWordly(before) && isWordly(after) {
				continue
			}
			if closes {
				run = open.pair(mark, run)
			}
			if opens && run > 0 {
				open.push(mark, run)
			}
		}
	}
	return open.deepest
}

// flanks reports whether a run of marks can emphasise the side on which inner stands.
func flanks(inner, outer rune, atEdge bool) bool {
	return !unicode.IsSpace(inner) && (isWordly(inner) || atEdge || !isWordly(outer))
}

func isWordly(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

type openMarks struct {
	stack   []openMark
	counts  [len(openers)]int
	deepest int
}

const openers = "[*_~"

type openMark struct {
	mark byte
	// inner is the depth of the pairs that have closed since this mark.
	inner uint8
	run   int32
}

func (o *openMarks) push(mark byte, run int) {
	o.stack = append(o.stack, openMark{mark: mark, run: int32(run)})
	o.counts[strings.IndexByte(openers, mark)]++
}

// pair closes marks with a run of their partners, two at a time, and returns what is left of the run.
func (o *openMarks) pair(mark byte, run int) int {
	for run > 0 && o.counts[strings.IndexByte(openers, mark)] > 0 && o.deepest <= MaxNesting {
		top := &o.stack[len(o.stack)-1]
		if top.mark == mark {
			used := min(run, int(top.run), 2)
			run, top.run, top.inner = run-used, top.run-int32(used), top.inner+1
			o.deepest = max(o.deepest, int(top.inner))
			if top.run > 0 {
				continue
			}
		}
		o.counts[strings.IndexByte(openers, top.mark)]--
		if o.stack = o.stack[:len(o.stack)-1]; len(o.stack) > 0 {
			below := &o.stack[len(o.stack)-1]
			below.inner = max(below.inner, top.inner)
		}
	}
	return run
}
