// Package inline wraps goldmark's inline parsers. As they are, they find emphasis
// in file names, and take quadratic time on marks that never close.
package inline

import (
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

// maxSearches is how often a block is searched in vain for the partner of a kind of mark.
const maxSearches = 32

// state is what the parsers know of the block that they are in.
type state struct {
	block   ast.Node
	openers []opener
	// unpaired counts runs of emphasis marks, and unclosed runs of backticks.
	unpaired, unclosed int
}

var stateKey = parser.NewContextKey()

func stateOf(block ast.Node, pc parser.Context) *state {
	s, _ := pc.Get(stateKey).(*state)
	if s == nil || s.block != block {
		s = &state{block: block}
		pc.Set(stateKey, s)
	}
	return s
}

// CodeSpans returns the parser of `code`.
func CodeSpans() parser.InlineParser { return codeSpans{parser.NewCodeSpanParser()} }

type codeSpans struct{ parser.InlineParser }

func (p codeSpans) Parse(parent ast.Node, reader text.Reader, pc parser.Context) ast.Node {
	s := stateOf(parent, pc)
	if s.unclosed == maxSearches {
		return nil
	}
	node := p.InlineParser.Parse(parent, reader, pc)
	if node.Kind() != ast.KindCodeSpan {
		s.unclosed++
	}
	return node
}
