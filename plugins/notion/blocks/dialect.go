package blocks

import (
	"bytes"
	"regexp"
	"sync"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/carryover/carryover/plugins/internal/emphasis"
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
	if d == Plain {
		return goldmark.New(goldmark.WithExtensions(extension.GFM)).Parser()
	}
	blocks, paragraphs := parser.DefaultBlockParsers(), parser.DefaultParagraphTransformers()
	inlines := []util.PrioritizedValue{util.Prioritized(emphasis.Careful{InlineParser: parser.NewEmphasisParser(), OnlyBold: d == Typed}, 500)}
	extensions := []goldmark.Extender{extension.Linkify, extension.Table, extension.TaskList}
	if d == Typed {
		paragraphs = nil // link definitions
		inlines = append(inlines, util.Prioritized(outsideWords{parser.NewCodeSpanParser()}, 100), util.Prioritized(outsideWords{webLink{}}, 200))
		blocks = []util.PrioritizedValue{
			util.Prioritized(outsideItems{parser.NewThematicBreakParser()}, 200), util.Prioritized(sparing{parser.NewListParser()}, 300),
			util.Prioritized(parser.NewListItemParser(), 400), util.Prioritized(parser.NewCodeBlockParser(), 500),
			util.Prioritized(outsideItems{parser.NewATXHeadingParser()}, 600), util.Prioritized(sparing{parser.NewFencedCodeBlockParser()}, 700),
			util.Prioritized(outsideItems{parser.NewBlockquoteParser()}, 800), util.Prioritized(parser.NewParagraphParser(), 1000),
		}
	} else {
		inlines = append(inlines, util.Prioritized(parser.NewCodeSpanParser(), 100),
			util.Prioritized(parser.NewLinkParser(), 200), util.Prioritized(parser.NewAutoLinkParser(), 300),
			util.Prioritized(parser.NewRawHTMLParser(), 400), util.Prioritized(emphasis.Careful{InlineParser: extension.NewStrikethroughParser()}, 500))
	}
	core := parser.NewParser(parser.WithBlockParsers(blocks...), parser.WithInlineParsers(inlines...), parser.WithParagraphTransformers(paragraphs...))
	return goldmark.New(goldmark.WithParser(core), goldmark.WithExtensions(extensions...)).Parser()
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
	if before := reader.PrecendingCharacter(); emphasis.IsWordSign(before) || before == '!' || before == '`' {
		return nil
	}
	return p.InlineParser.Parse(parent, reader, pc)
}

// webLink reads the one form of link that nothing else looks like.
type webLink struct{}

var webLinkPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\[([^\[\]]+)\]\((https?://(?:[^\s()\\]|\([^\s()\\]*\))+)\)`)
})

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
