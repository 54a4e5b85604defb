package blocks

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/carryover/carryover/plugins/internal/markdown"
)

const (
	// maxMarks bounds the parser's memory, as each line and mark may become a node.
	maxMarks = 300_000
	// maxRepeated bounds the bytes that links add to a text, as one definition can serve any number of them.
	maxRepeated = 16 << 20
)

// The errors for a document past those limits.
var (
	ErrTooManyMarks = errors.New("the Markdown has more than 300,000 lines and marks of formatting; send it in parts")
	ErrTooManyLinks = errors.New("the Markdown's links repeat more than 16 MiB of addresses and titles; send it in parts")
)

// Convert is Document.Convert.
func Convert(document string) ([]Block, error) { return Document.Convert(document) }

// Convert turns a text into blocks, each within the limits on
// text. It fails only with markdown.ErrTooDeep or one of the errors above. The same
// text always gives the same blocks.
func (d Dialect) Convert(document string) ([]Block, error) {
	document = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x00", "\uFFFD").Replace(strings.ToValidUTF8(document, "\uFFFD"))
	front, body := markdown.SplitFrontMatter(strings.TrimPrefix(document, "\uFEFF"))
	if !looksLikeFields(markdown.YAML(front)) {
		front, body = "", front+body
	}
	marks := 0
	for _, mark := range "\n*_~`[<>|@:" {
		marks += strings.Count(body, string(mark))
	}
	if marks > maxMarks {
		return nil, ErrTooManyMarks
	}
	if err := markdown.CheckNesting(body); err != nil {
		return nil, err
	}
	c := converter{source: []byte(body), typed: d == Typed, referenced: map[string]bool{}}
	root := d.parser().Parse(text.NewReader(c.source))
	if c.surveyLinks(root, 0) > 2*len(body)+maxRepeated {
		return nil, ErrTooManyLinks
	}

	var converted []Block
	if front != "" {
		converted = codeBlocks(markdown.YAML(front), "yaml")
	}
	return append(converted, c.children(root)...), nil
}

// Verbatim shows Markdown as code, for a document that Convert refuses.
func Verbatim(document string) []Block { return codeBlocks(document, "markdown") }

// looksLikeFields tells front matter from prose between two rules.
func looksLikeFields(yaml string) bool {
	first, _, _ := strings.Cut(yaml, "\n")
	return strings.Contains(first, ":")
}

type converter struct {
	source []byte
	// typed keeps backslashes and entities.
	typed bool
	// referenced holds the labels of the link definitions that links display.
	referenced map[string]bool
}

// surveyLinks fills referenced, and returns how many bytes the links under a node
// take in Notion. There each piece of a label carries the address, which has that length.
func (c converter) surveyLinks(node ast.Node, address int) (size int) {
	var reference *ast.ReferenceLink
	switch node := node.(type) {
	case *ast.Link:
		reference, address, size = node.Reference, len(node.Destination), len(node.Destination)+len(node.Title)
	case *ast.Image:
		reference, size = node.Reference, len(node.Destination)+len(node.Title)
	}
	if reference != nil {
		c.referenced[util.ToLinkReference(reference.Value)] = true
	}
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		size += min(address, MaxUnits) + c.surveyLinks(child, address)
	}
	return size
}

func (c converter) children(parent ast.Node) []Block {
	var all []Block
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		all = append(all, c.block(node)...)
	}
	return all
}

func (c converter) block(node ast.Node) []Block {
	switch node := node.(type) {
	case *ast.Heading:
		levels := []string{Heading1, Heading2, Heading3, Heading4}
		return textBlocks(levels[min(node.Level, len(levels))-1], c.inlines(nil, node, look{}))
	case *ast.ThematicBreak:
		return []Block{{Type: Divider}}
	case *ast.Blockquote:
		return []Block{container(Quote, c.children(node))}
	case *ast.List:
		return c.list(node)
	case *gfm.Table:
		return c.table(node)
	case *ast.CodeBlock:
		return codeBlocks(c.lines(node), "")
	case *ast.FencedCodeBlock:
		if node.Info == nil {
			return codeBlocks(c.lines(node), "")
		}
		return codeBlocks(c.lines(node), unescape(node.Info.Value(c.source)))
	case *ast.HTMLBlock:
		html := c.lines(node)
		if node.HasClosure() {
			html += string(node.ClosureLine.Value(c.source))
		}
		return codeBlocks(html, "html")
	case *ast.LinkReferenceDefinition:
		if label := util.ToLinkReference(node.Label); c.referenced[label] {
			delete(c.referenced, label) // links use the first definition only
			return nil
		}
		definition := fmt.Sprintf("[%s]: %s %s", node.Label, node.Destination, node.Title)
		return textBlocks(Paragraph, plain(strings.TrimSpace(definition)))
	default:
		return c.paragraph(node)
	}
}

func (c converter) lines(node ast.Node) string { return string(node.Lines().Value(c.source)) }

// paragraph is divided at its images, which are blocks in Notion.
func (c converter) paragraph(node ast.Node) []Block {
	var made []Block
	var run RichText
	endRun := func() {
		if strings.TrimSpace(run.Plain()) != "" {
			made = append(made, textBlocks(Paragraph, run.trimmed())...)
		}
		run = nil
	}
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		if image, ok := c.image(child); ok {
			endRun()
			made = append(made, image)
		} else {
			run = c.inline(run, child, look{})
		}
	}
	endRun()
	return made
}

func (c converter) list(list *ast.List) []Block {
	var items []Block
	number := list.Start
	for item := list.FirstChild(); item != nil; item, number = item.NextSibling(), number+1 {
		itemType, content := Bullet, c.children(item)
		box := checkBox(item)
		switch {
		case box != nil:
			itemType = Task
		case list.IsOrdered() && list.Start == 1:
			itemType = Numbered
		case list.IsOrdered():
			// Notion's lists always count from 1.
			itemType, content = Paragraph, prefixed(fmt.Sprintf("%d%c ", number, list.Marker), content)
		}
		block := container(itemType, content)
		block.Checked = box != nil && box.IsChecked
		items = append(items, block)
	}
	return items
}

func checkBox(item ast.Node) *gfm.TaskCheckBox {
	if !item.HasChildren() {
		return nil
	}
	box, _ := item.FirstChild().FirstChild().(*gfm.TaskCheckBox)
	return box
}

// container takes its own text from the first paragraph of its content.
func container(blockType string, content []Block) Block {
	text, children := leadingText(content)
	return Block{blockType, Body{Text: text, Children: children}}
}

func prefixed(prefix string, content []Block) []Block {
	text, rest := leadingText(content)
	return append(textBlocks(Paragraph, slices.Concat(plain(prefix), text)), rest...)
}

func leadingText(content []Block) (text RichText, rest []Block) {
	if len(content) == 0 || content[0].Type != Paragraph || len(content[0].Children) > 0 {
		return RichText{}, content
	}
	return content[0].Text, content[1:]
}

// codeBlocks shows as a caption whatever the fence says beyond a known language.
func codeBlocks(code, info string) []Block {
	language, exact := languageOf(info)
	made := textBlocks(Code, plain(strings.TrimSuffix(code, "\n")))
	for i := range made {
		made[i].Language = language
	}
	switch {
	case exact:
	case Units(info) <= MaxUnits:
		made[0].Caption = plain(info)
	default:
		return append(textBlocks(Paragraph, plain(info)), made...)
	}
	return made
}
