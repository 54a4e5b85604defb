package terminal

import (
	"slices"
	"strings"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"

	pb "github.com/carryover/carryover/proto/carryover/v1"
)

const (
	gutter = "  "
	// legible is the width below which no column shrinks.
	legible = 10
)

// column is one that has something to show.
type column struct {
	*pb.Column
	index, width int
}

func (s Screen) table(t *pb.Table) string {
	cells := make([][]string, len(t.GetRows()))
	for i, row := range t.GetRows() {
		cells[i] = make([]string, len(t.GetColumns()))
		for j, cell := range row.GetCells()[:min(len(row.GetCells()), len(cells[i]))] {
			cells[i][j] = OneLine(cell.GetText())
		}
	}
	var out strings.Builder
	if s.isPipe() {
		for _, row := range cells {
			out.WriteString(strings.Join(row, "\t") + "\n")
		}
		return out.String()
	}

	columns := measure(t.GetColumns(), cells)
	if !narrow(columns, s.Width) {
		return s.flow(t, columns)
	}
	writer := table.NewWriter()
	writer.SetStyle(table.Style{Box: table.BoxStyle{PaddingRight: gutter}})
	if slices.ContainsFunc(columns, func(c column) bool { return c.GetHeading() != "" }) {
		var headings table.Row
		for _, c := range columns {
			headings = append(headings, s.cell(c, pb.Style_STYLE_FAINT, OneLine(c.GetHeading())))
		}
		writer.AppendRow(headings)
	}
	for i, row := range t.GetRows() {
		shown := make(table.Row, len(columns))
		for j, c := range columns {
			if shown[j] = ""; c.index < len(row.GetCells()) {
				shown[j] = s.cell(c, row.GetCells()[c.index].GetStyle(), cells[i][c.index])
			}
		}
		writer.AppendRow(shown)
	}
	for line := range strings.Lines(writer.Render()) {
		out.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	return out.String()
}

func (s Screen) cell(c column, style pb.Style, clean string) string {
	if c.GetFit() == pb.Fit_FIT_CUT {
		return s.Paint(style, text.Snip(clean, c.width, "…"))
	}
	lines := strings.Split(text.WrapSoft(clean, c.width), "\n")
	for i, line := range lines {
		lines[i] = s.Paint(style, strings.TrimRight(line, " "))
	}
	return strings.Join(lines, "\n")
}

// measure leaves out the empty columns.
func measure(declared []*pb.Column, cells [][]string) (columns []column) {
	for j, d := range declared {
		c := column{Column: d, index: j}
		for _, row := range cells {
			c.width = max(c.width, text.StringWidth(row[j]))
		}
		if c.width > 0 {
			c.width = max(c.width, text.StringWidth(OneLine(d.GetHeading())))
			columns = append(columns, c)
		}
	}
	return columns
}

// narrow shrinks the widest flexible column until all fit the window, and reports whether they do.
func narrow(columns []column, window int) bool {
	excess := -len(gutter) - window
	for i, c := range columns {
		if c.GetFit() != pb.Fit_FIT_WHOLE {
			columns[i].width = min(c.width, window)
		}
		excess += columns[i].width + len(gutter)
	}
	slack := func(c column) int {
		if c.GetFit() == pb.Fit_FIT_WHOLE {
			return 0
		}
		return c.width - legible
	}
	for ; excess > 0; excess-- {
		widest := slices.MaxFunc(columns, func(a, b column) int { return slack(a) - slack(b) })
		if slack(widest) <= 0 {
			return false
		}
		columns[slices.Index(columns, widest)].width--
	}
	return true
}

// flow is a table that the window cannot hold. Each row is wrapped as a line is, so no id or date is split.
func (s Screen) flow(t *pb.Table, columns []column) string {
	headings := &pb.Row{}
	for _, c := range t.GetColumns() {
		headings.Cells = append(headings.Cells, &pb.Span{Text: c.GetHeading(), Style: pb.Style_STYLE_FAINT})
	}
	var out strings.Builder
	for _, row := range append([]*pb.Row{headings}, t.GetRows()...) {
		line := &pb.Line{}
		for i, c := range columns {
			if c.index >= len(row.GetCells()) {
				break
			}
			cell := &pb.Span{Text: OneLine(row.GetCells()[c.index].GetText()), Style: row.GetCells()[c.index].GetStyle()}
			if c.GetFit() == pb.Fit_FIT_CUT {
				cell.Text = text.Snip(cell.GetText(), s.Width, "…")
			}
			if i == 0 && c.GetFit() == pb.Fit_FIT_WHOLE {
				line.Label, cell.Text = cell, text.Pad(cell.GetText(), c.width, ' ')+gutter
			} else if cell.GetText() != "" {
				line.Spans = append(line.Spans, cell, &pb.Span{Text: gutter})
			}
		}
		if len(line.GetSpans()) > 0 || strings.TrimSpace(line.GetLabel().GetText()) != "" {
			out.WriteString(s.line(line))
		}
	}
	return out.String()
}
