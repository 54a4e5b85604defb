package blocks

import (
	"bytes"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/carryover/carryover/plugins/internal/inline"
	"github.com/carryover/carryover/plugins/internal/lazy"
)

// Dialect says which marks in a text are formatting.
type Dialect int

const (
	// Document is GFM, less the emphasis that GFM finds in file names, globs, ranges and formulas.
	Document Dialect = iota
	// Typed is for a session, which was not written as Markdown. Headings, lists,
	// quotes, fences, tables, `code`, **bold words** and [links](https://…) to the web
	// count, and no other mark does.
	Typed
	// Plain is GFM as specified, by which a checkpoint from v0.1.0 was planned.
	Plain
)

func (d Dialect) parser() parser.Parser {
	emphasis, strikethrough := parser.NewEmphasisParser(), extension.NewStrikethroughParser()
	if d != Plain {
		emphasis, strikethrough = inline.Emphasis{InlineParser: emphasis, OnlyBold: d == Typed}, inline.Emphasis{InlineParser: strikethrough}
	}
	tasks, addresses, tables := extension.NewTaskCheckBoxParser(), extension.NewLinkifyParser(), filledTables{extension.NewTableParagraphTransformer()}
	if d == Typed {
		return parser.NewParser(
			parser.WithBlockParsers(inOrder(
				outsideItems{parser.NewThematicBreakParser()}, sparing{parser.NewListParser()}, parser.NewListItemParser(), parser.NewCodeBlockParser(),
				outsideItems{parser.NewATXHeadingParser()}, sparing{parser.NewFencedCodeBlockParser()}, outsideItems{parser.NewBlockquoteParser()},
				parser.NewParagraphParser())...),
			parser.WithInlineParsers(inOrder(tasks, outsideWords{inline.CodeSpans()}, outsideWords{webLink{}}, emphasis, addresses)...),
			parser.WithParagraphTransformers(inOrder(tables)...))
	}
	return parser.NewParser(
		parser.WithBlockParsers(parser.DefaultBlockParsers()...),
		parser.WithInlineParsers(inOrder(
			tasks, inline.CodeSpans(), inline.Links(), parser.NewAutoLinkParser(), parser.NewRawHTMLParser(), emphasis, strikethrough, addresses)...),
		parser.WithParagraphTransformers(inOrder(definitions{}, tables)...))
}

// inOrder has goldmark try parsers in the order given.
func inOrder(parsers ...any) (ranked []util.PrioritizedValue) {
	for rank, p := range parsers {
		ranked = append(ranked, util.Prioritized(p, rank))
	}
	return ranked
}

// definitions reads a long run of link definitions in batches, as goldmark's time grows with the square of their number.
type definitions struct{}

func (definitions) Transform(paragraph *ast.Paragraph, reader text.Reader, pc parser.Context) {
	const batch = 100
	lines, parent := paragraph.Lines(), paragraph.Parent()
	for end := batch; end < lines.Len(); end++ {
		if line := lines.At(end); !bytes.HasPrefix(bytes.TrimSpace(line.Value(reader.Source())), []byte("[")) {
			continue
		}
		head := ast.NewParagraph()
		head.Lines().AppendAll(lines.Sliced(0, end))
		parent.InsertBefore(parent, paragraph, head)
		parser.LinkReferenceParagraphTransformer.Transform(head, reader, pc)
		lines.SetSliced(end, lines.Len())
		if end = batch; head.Parent() != nil { // the definitions have ended
			head.Lines().AppendAll(lines.Sliced(0, lines.Len()))
			paragraph.SetLines(head.Lines())
			parent.RemoveChild(parent, head)
			return
		}
	}
	parser.LinkReferenceParagraphTransformer.Transform(paragraph, reader, pc)
}

// outsideItems leaves "# of retries" and "> 5 ms" in a list's item as they are, and ">= 5" anywhere.
type outsideItems struct{ parser.BlockParser }

func (p outsideItems) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	line, _ := reader.PeekLine()
	rest, quoted := bytes.CutPrefix(bytes.TrimSpace(line), []byte(">"))
	if parent.Kind() == ast.KindListItem || quoted && len(rest) > 0 && rest[0] != ' ' {
		return nil, parser.NoChildren
	}
	return p.BlockParser.Open(parent, reader, pc)
}

// sparing leaves the sign of "+ 5 ms", and the marks at the start of an item's own text.
type sparing struct{ parser.BlockParser }

func (p sparing) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	line, _ := reader.PeekLine()
	if parent.Kind() == ast.KindListItem && !parent.HasChildren() || bytes.HasPrefix(bytes.TrimSpace(line), []byte("+")) {
		return nil, parser.NoChildren
	}
	return p.BlockParser.Open(parent, reader, pc)
}

// outsideWords leaves it`s, a[i](x) and an image as they are.
type outsideWords struct{ parser.InlineParser }

func (p outsideWords) Parse(parent ast.Node, reader text.Reader, pc parser.Context) ast.Node {
	if before := reader.PrecendingCharacter(); inline.IsWordSign(before) || before == '!' || before == '`' {
		return nil
	}
	return p.InlineParser.Parse(parent, reader, pc)
}

// webLink reads the one form of link that nothing else looks like.
type webLink struct{}

var webLinkPattern = lazy.Pattern(`^\[([^\[\]]+)\]\((https?://(?:[^\s()\\]|\([^\s()\\]*\))+)\)`)

func (webLink) Trigger() []byte { return []byte{'['} }

func (webLink) Parse(_ ast.Node, reader text.Reader, _ parser.Context) ast.Node {
	line, at := reader.PeekLine()
	match := webLinkPattern().FindSubmatch(line[:min(len(line), MaxUnits)])
	if match == nil || at.Padding > 0 {
		return nil
	}
	link := ast.NewLink()
	link.Destination = match[2]
	link.AppendChild(link, ast.NewTextSegment(text.NewSegment(at.Start+1, at.Start+1+len(match[1]))))
	reader.Advance(len(match[0]))
	return link
}
