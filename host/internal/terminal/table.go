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
	// legible is the width below which no column shrinks while another could.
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

	columns := fit(t.GetColumns(), cells, s.Width)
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

// fit leaves out the empty columns, and narrows the widest until all fit the window.
func fit(declared []*pb.Column, cells [][]string, window int) []column {
	var columns []column
	excess := -len(gutter) - window
	for j, d := range declared {
		c := column{Column: d, index: j}
		for _, row := range cells {
			c.width = max(c.width, text.StringWidth(row[j]))
		}
		if c.width > 0 {
			c.width = min(max(c.width, text.StringWidth(OneLine(d.GetHeading()))), window)
			columns, excess = append(columns, c), excess+c.width+len(gutter)
		}
	}
	// The flexible columns give way first.
	slack := func(c column) int {
		if c.GetFit() != pb.Fit_FIT_WHOLE && c.width > legible {
			return c.width + window
		}
		return c.width
	}
	for ; excess > 0; excess-- {
		widest := slices.MaxFunc(columns, func(a, b column) int { return slack(a) - slack(b) })
		if widest.width <= 2 { // a wide character takes two
			break
		}
		columns[slices.Index(columns, widest)].width--
	}
	return columns
}
