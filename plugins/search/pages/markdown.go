package pages

import (
	"bytes"
	"html/template"
	"strings"
	"sync"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/util"

	"github.com/carryover/carryover/plugins/internal/inline"
	"github.com/carryover/carryover/plugins/internal/lazy"
)

// converter has no parser for HTML or for links' definitions, so they stay visible as text.
var converter = sync.OnceValue(func() goldmark.Markdown {
	return goldmark.New(
		goldmark.WithParser(parser.NewParser(
			parser.WithBlockParsers(
				util.Prioritized(parser.NewThematicBreakParser(), 200), util.Prioritized(parser.NewListParser(), 300),
				util.Prioritized(parser.NewListItemParser(), 400), util.Prioritized(parser.NewCodeBlockParser(), 500),
				util.Prioritized(parser.NewATXHeadingParser(), 600), util.Prioritized(parser.NewFencedCodeBlockParser(), 700),
				util.Prioritized(parser.NewBlockquoteParser(), 800), util.Prioritized(parser.NewParagraphParser(), 1000)),
			parser.WithInlineParsers(
				util.Prioritized(inline.CodeSpans(), 100), util.Prioritized(inline.Links(), 200),
				util.Prioritized(inline.Emphasis{InlineParser: parser.NewEmphasisParser()}, 500)),
			parser.WithParagraphTransformers(util.Prioritized(tables{}, 100)))),
		goldmark.WithRendererOptions(html.WithHardWraps(), html.WithWriter(verbatim{html.DefaultWriter}), renderer.WithNodeRenderers(util.Prioritized(inert{}, 0))))
})

// markdown renders stored text. The result refers to nothing outside itself.
func markdown(text string) template.HTML {
	if !isProse(text) {
		return template.HTML(`<p class="plain">` + template.HTMLEscapeString(text) + "</p>")
	}
	var out bytes.Buffer
	_ = converter().Convert([]byte(text), &out) // only its writer could fail
	return template.HTML(out.String())
}

// isProse fails for a dump of data, on which the parser's time can grow with the square of the length.
func isProse(text string) bool {
	const longest, longestLine = 64 << 10, 4 << 10
	for line := range strings.Lines(text) {
		if len(line) > longestLine {
			return false
		}
	}
	return len(text) <= longest
}

// inert renders links and images as their words and their address. A browser
// may call a link's host before any click, and words may hide where it leads.
type inert struct{}

func (inert) RegisterFuncs(registry renderer.NodeRendererFuncRegisterer) {
	registry.Register(ast.KindLink, writeLink)
	registry.Register(ast.KindImage, func(w util.BufWriter, _ []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
		image := node.(*ast.Image)
		return writeAddress(w, entering, image.Destination, image.Title)
	})
	registry.Register(ast.KindHeading, writeHeading)
	registry.Register(kindElement, writeElement)
}

func writeAddress(w util.BufWriter, entering bool, address, title []byte) (_ ast.WalkStatus, err error) {
	if !entering {
		_, err = w.WriteString(` <span class="address">(` + template.HTMLEscapeString(strings.TrimSpace(string(address)+" "+string(title))) + `)</span>`)
	}
	return ast.WalkContinue, err
}

var fileAndLine = lazy.Pattern(`^/.*?([^/]+?)(?:(?::|#L)(\d+)[\dLC:-]*)?$`)

// writeLink shortens the links to files that some agents put in every sentence, whose words name the file already.
func writeLink(w util.BufWriter, source []byte, node ast.Node, entering bool) (_ ast.WalkStatus, err error) {
	link := node.(*ast.Link)
	place, words := fileAndLine().FindSubmatch(link.Destination), wordsOf(link, source)
	switch {
	case place == nil || link.Title != nil || !bytes.Contains(words, place[1]):
		return writeAddress(w, entering, link.Destination, link.Title)
	case entering:
		_, err = w.WriteString(`<span class="file" title="` + template.HTMLEscapeString(string(link.Destination)) + `">`)
	case bytes.HasSuffix(words, place[2]):
		_, err = w.WriteString("</span>")
	default:
		_, err = w.WriteString(":" + string(place[2]) + "</span>")
	}
	return ast.WalkContinue, err
}

func wordsOf(node ast.Node, source []byte) (words []byte) {
	if text, is := node.(*ast.Text); is {
		return text.Value(source)
	}
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		words = append(words, wordsOf(child, source)...)
	}
	return words
}

// writeHeading puts a text's headings below those of the page.
func writeHeading(w util.BufWriter, _ []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
	return writeTag(w, "h"+string("445666"[node.(*ast.Heading).Level-1]), entering)
}

func writeTag(w util.BufWriter, tag string, opening bool) (ast.WalkStatus, error) {
	if !opening {
		tag = "/" + tag
	}
	_, err := w.WriteString("<" + tag + ">")
	return ast.WalkContinue, err
}

// verbatim leaves backslashes and entities as they were typed, as in C:\Users\me\.config.
type verbatim struct{ html.Writer }

func (v verbatim) Write(w util.BufWriter, text []byte) { v.RawWrite(w, text) }
