package pages

import (
	"bytes"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/carryover/carryover/plugins/internal/lazy"
)

// tables finds GFM's tables. Goldmark's own would drop the cells that outnumber
// the headings, and its package costs every start of the plugin a millisecond.
type tables struct{}

var tableRule = lazy.Pattern(`^\s*\|?\s*:?-+:?\s*(\|\s*:?-+:?\s*)*\|?\s*$`)

func (tables) Transform(paragraph *ast.Paragraph, reader text.Reader, _ parser.Context) {
	lines, source := paragraph.Lines().Sliced(0, paragraph.Lines().Len()), reader.Source()
	for i := 1; i < len(lines); i++ {
		if rule := lines[i].Value(source); !bytes.ContainsRune(rule, '|') || !tableRule().Match(rule) {
			continue
		}
		rules, table := cells(lines[i], source), &element{tag: "table"}
		addRow := func(line text.Segment, tag string) {
			row := &element{tag: "tr"}
			for column, words := range cells(line, source) {
				cell := &element{tag: tag, right: column < len(rules) && isRightAligned(rules[column].Value(source))}
				cell.Lines().Append(words)
				row.AppendChild(row, cell)
			}
			table.AppendChild(table, row)
		}
		addRow(lines[i-1], "th")
		for _, line := range lines[i+1:] {
			addRow(line, "td")
		}
		parent := paragraph.Parent()
		parent.InsertAfter(parent, paragraph, table)
		if paragraph.Lines().SetSliced(0, i-1); i == 1 {
			parent.RemoveChild(parent, paragraph)
		}
		return
	}
}

func isRightAligned(rule []byte) bool {
	return bytes.HasSuffix(rule, []byte(":")) && !bytes.HasPrefix(rule, []byte(":"))
}

// cells splits a row at each bar that is neither escaped nor in a code span.
func cells(row text.Segment, source []byte) (cells []text.Segment) {
	trimmed := func(from, to int) text.Segment {
		segment := text.NewSegment(from, to)
		segment = segment.TrimLeftSpace(source)
		return segment.TrimRightSpace(source)
	}
	row = trimmed(row.Start, row.Stop)
	from := row.Start
	for at := from; at < row.Stop; at++ {
		switch source[at] {
		case '\\':
			at++
		case '`':
			at += bytes.IndexByte(source[at+1:row.Stop], '`') + 1
		case '|':
			if at > row.Start {
				cells = append(cells, trimmed(from, at))
			}
			from = at + 1
		}
	}
	if from < row.Stop {
		cells = append(cells, trimmed(from, row.Stop))
	}
	return cells
}

// element is a table, a row or a cell.
type element struct {
	ast.BaseBlock
	tag   string
	right bool
}

var kindElement = ast.NewNodeKind("Element")

func (*element) Kind() ast.NodeKind { return kindElement }

func (e *element) Dump(source []byte, level int) { ast.DumpHelper(e, source, level, nil, nil) }

func writeElement(w util.BufWriter, _ []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
	e := node.(*element)
	if entering && e.right {
		return writeTag(w, e.tag+` class="right"`, entering)
	}
	return writeTag(w, e.tag, entering)
}
