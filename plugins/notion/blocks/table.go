package blocks

import (
	"bytes"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

const maxColumns = 100

// filledTables leaves as text a table whose rows lack nearly all of their cells, as each missing one would be made.
type filledTables struct{ parser.ParagraphTransformer }

func (t filledTables) Transform(paragraph *ast.Paragraph, reader text.Reader, pc parser.Context) {
	const madePerWritten = 8
	lines, columns, written := paragraph.Lines(), 0, 0
	for _, segment := range lines.Sliced(0, lines.Len()) {
		line := segment.Value(reader.Source())
		cells := 1 + bytes.Count(line, []byte("|"))
		if written += cells; len(bytes.Trim(line, "|-: \t\n\v\f")) == 0 {
			columns = max(columns, cells)
		}
	}
	if columns*lines.Len() <= madePerWritten*written {
		t.ParagraphTransformer.Transform(paragraph, reader, pc)
	}
}

// table becomes a paragraph a row if it is too wide, or has a row too long, for Notion.
func (c converter) table(table *gfm.Table) []Block {
	var rows []Block
	fits := len(table.Alignments) <= maxColumns
	for node := table.FirstChild(); node != nil; node = node.NextSibling() {
		row := Block{Type: TableRow}
		for cell := node.FirstChild(); cell != nil; cell = cell.NextSibling() {
			text := c.inlines(nil, cell, look{inCell: true})
			if cell.NextSibling() == nil {
				text = text.add(c.surplus(cell), look{})
			}
			items := RichText{}
			for i, part := range text.parts(maxTextBytes) {
				items, fits = append(items, part...), fits && i == 0
			}
			row.Cells = append(row.Cells, items)
		}
		rows, fits = append(rows, row), fits && row.ownSize() <= maxTextBytes
	}
	if fits {
		return []Block{{Table, Body{Width: len(table.Alignments), Header: true, Children: rows}}}
	}

	var lines []Block
	for _, row := range rows {
		line := row.Cells[0]
		for _, cell := range row.Cells[1:] {
			line = append(line.add(" | ", look{}), cell...)
		}
		lines = append(lines, textBlocks(Paragraph, line)...)
	}
	return lines
}

// surplus is what a row holds beyond the header's width, which GFM discards.
func (c converter) surplus(lastCell ast.Node) string {
	if lastCell.Lines().Len() == 0 {
		return ""
	}
	rest, _, _ := bytes.Cut(c.source[lastCell.Lines().At(0).Stop:], []byte("\n"))
	if rest = bytes.Trim(rest, "| \t"); len(rest) == 0 {
		return ""
	}
	return " | " + unescape(rest)
}
