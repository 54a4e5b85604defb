package blocks

import (
	"bufio"
	"bytes"
	"html"
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
	goldmarkhtml "github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/util"
)

// look is the formatting that inline nodes inherit.
type look struct {
	Style
	link   string
	inCell bool
}

func (r RichText) add(words string, l look) RichText {
	if words == "" {
		return r
	}
	return append(r, Item{Type: "text", Text: Content{words, Link{l.link}}, Style: l.Style})
}

// aside shows words that have no place of their own in Notion.
func (r RichText) aside(words string, l look) RichText {
	if words == "" {
		return r
	}
	return r.add(" ("+words+")", l)
}

func (r RichText) trimmed() RichText {
	r = r.merged()
	first, last := &r[0].Text, &r[len(r)-1].Text
	first.Words = strings.TrimLeft(first.Words, " \n")
	last.Words = strings.TrimRight(last.Words, " \n")
	return r
}

func (c converter) inlines(text RichText, parent ast.Node, l look) RichText {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		text = c.inline(text, node, l)
	}
	return text
}

func (c converter) inline(text RichText, node ast.Node, l look) RichText {
	switch node := node.(type) {
	case *ast.Text:
		value := node.Value(c.source)
		if l.Code && l.inCell {
			value = bytes.ReplaceAll(value, []byte(`\|`), []byte("|"))
		}
		if l.Code {
			return text.add(strings.ReplaceAll(string(value), "\n", " "), l)
		}
		words := string(value)
		if !c.typed {
			words = unescape(value)
		} else if node.HardLineBreak() && c.source[node.Segment.Stop] == '\\' {
			words += `\`
		}
		if node.SoftLineBreak() || node.HardLineBreak() {
			words += "\n"
		}
		return text.add(words, l)
	case *ast.RawHTML:
		tag := string(node.Segments.Value(c.source))
		if slices.Contains([]string{"<br>", "<br/>", "<br />"}, strings.ToLower(tag)) {
			tag = "\n"
		}
		return text.add(tag, l)
	case *ast.AutoLink:
		if address, ok := webAddress(string(node.URL(c.source))); ok && l.link == "" {
			l.link = address
		}
		return text.add(string(node.Label(c.source)), l)
	case *ast.Link:
		return c.link(text, node, unescape(node.Destination), l).aside(unescape(node.Title), l)
	case *ast.Image:
		return c.link(text, node, unescape(node.Destination), l).aside(unescape(node.Title), l)
	case *ast.CodeSpan:
		l.Code = true
	case *ast.Emphasis:
		l.Italic, l.Bold = l.Italic || node.Level == 1, l.Bold || node.Level == 2
	case *gfm.Strikethrough:
		l.Strikethrough = true
	}
	return c.inlines(text, node, l)
}

// link writes out a target that Notion would refuse, as one such link fails a whole request.
func (c converter) link(text RichText, node ast.Node, target string, l look) RichText {
	address, ok := webAddress(target)
	linked := ok && l.link == ""
	if linked {
		l.link = address
	}
	start := len(text)
	text = c.inlines(text, node, l)
	switch label := text[start:].Plain(); {
	case strings.TrimSpace(label) == "":
		return text.add(target, l)
	case linked || label == target:
		return text
	default:
		return text.aside(target, l)
	}
}

// image makes a block of an image that Notion can fetch. Any other becomes a link.
func (c converter) image(node ast.Node) (Block, bool) {
	image, ok := node.(*ast.Image)
	if !ok {
		return Block{}, false
	}
	address, ok := webAddress(unescape(image.Destination))
	file, _, _ := strings.Cut(strings.ReplaceAll(address, "#", "?"), "?")
	formats := []string{".png", ".jpg", ".jpeg", ".gif", ".tif", ".tiff", ".bmp", ".svg", ".heic", ".webp"}
	caption := c.inlines(nil, image, look{}).aside(unescape(image.Title), look{}).parts(maxTextBytes)
	if !ok || !slices.Contains(formats, strings.ToLower(path.Ext(file))) || len(caption) > 1 {
		return Block{}, false
	}
	return Block{Image, Body{Source: "external", External: Link{address}, Caption: caption[0]}}, true
}

// webAddress returns target, escaped, if Notion accepts it as a link.
func webAddress(target string) (string, bool) {
	address := string(util.URLEscape([]byte(target), false))
	parsed, err := url.Parse(address)
	ok := err == nil && (parsed.Scheme == "http" || parsed.Scheme == "https") && parsed.Hostname() != "" &&
		len(address) <= MaxUnits && !strings.ContainsFunc(address, func(r rune) bool { return r <= ' ' || r > unicode.MaxASCII })
	return address, ok
}

// unescape resolves backslashes and entities in one pass, which goldmark does only when writing HTML.
func unescape(source []byte) string {
	if !slices.Contains(source, '\\') && !slices.Contains(source, '&') {
		return string(source)
	}
	var written strings.Builder
	buffered := bufio.NewWriterSize(&written, len(source))
	goldmarkhtml.DefaultWriter.Write(buffered, source)
	_ = buffered.Flush() // a Builder never fails
	return html.UnescapeString(written.String())
}
