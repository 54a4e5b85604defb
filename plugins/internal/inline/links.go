package inline

import (
	"bytes"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// maxParentheses is how deep they may nest in a link's destination, as in CommonMark's own parser.
const maxParentheses = 32

// Links returns the parser of links and images.
func Links() parser.InlineParser {
	inner := parser.NewLinkParser()
	return links{inner, inner.(parser.CloseBlocker)}
}

type links struct {
	parser.InlineParser
	parser.CloseBlocker
}

func (p links) Parse(parent ast.Node, reader text.Reader, pc parser.Context) ast.Node {
	line, _ := reader.PeekLine()
	if line[0] == '[' || bytes.HasPrefix(line, []byte("![")) {
		// At a link's end goldmark walks back to the last delimiter before it. An empty one keeps that walk short.
		stop := parser.NewDelimiter(false, false, 0, 0, nil)
		parent.AppendChild(parent, stop)
		pc.PushDelimiter(stop)
	}
	destination, follows := bytes.CutPrefix(line, []byte("]("))
	return p.InlineParser.Parse(parent, &linkReader{reader, *parent.Lines(), follows && neverEnds(destination)}, pc)
}

// neverEnds reports whether text starts with a destination that runs into the
// start of another. Goldmark would read each such to the end of the line.
func neverEnds(text []byte) bool {
	text = util.TrimLeftSpace(text)
	angled, depth := bytes.HasPrefix(text, []byte("<")), 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && i+1 < len(text) && util.IsPunct(text[i+1]):
			i++
		case angled:
			if i > 0 && (c == '<' || c == '>') {
				return c == '<'
			}
		case c == '(':
			if depth++; depth > maxParentheses {
				return true
			}
		case c == ')' && depth > 0:
			depth--
		case c == ')', util.IsSpace(c):
			return false
		}
	}
	return false
}

// linkReader is a block's reader, for one call of the link parser.
type linkReader struct {
	text.Reader
	lines text.Segments
	// noDestination hides the parenthesis after a label.
	noDestination bool
}

func (r *linkReader) Peek() byte {
	if r.noDestination {
		return text.EOF
	}
	return r.Reader.Peek()
}

// Value looks for the segment from the current line upwards, where goldmark starts at the block's end.
func (r *linkReader) Value(segment text.Segment) []byte {
	line, _ := r.Position()
	above := r.lines
	above.SetSliced(0, min(line+1, above.Len()))
	return text.NewBlockReader(r.Source(), &above).Value(segment)
}
