package terminal

import (
	"slices"
	"strings"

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
	// Each row gets one clean cell for each column.
	rows := make([][]*pb.Span, len(t.GetRows()))
	for i, row := range t.GetRows() {
		cells := append(slices.Clone(row.GetCells()), make([]*pb.Span, len(t.GetColumns()))...)
		for _, cell := range cells[:len(t.GetColumns())] {
			rows[i] = append(rows[i], &pb.Span{Text: OneLine(cell.GetText()), Style: cell.GetStyle()})
		}
	}
	layOut, columns := s.tabbed, measure(t.GetColumns(), rows)
	if !s.isPipe() {
		if layOut = s.aligned; !narrow(columns, s.Width) {
			layOut = s.flowing
		}
		if slices.ContainsFunc(columns, func(c column) bool { return c.GetHeading() != "" }) {
			var headings []*pb.Span
			for _, c := range t.GetColumns() {
				headings = append(headings, &pb.Span{Text: OneLine(c.GetHeading()), Style: pb.Style_STYLE_FAINT})
			}
			rows = slices.Insert(rows, 0, headings)
		}
	}
	var out strings.Builder
	for _, row := range rows {
		out.WriteString(layOut(row, columns))
	}
	return out.String()
}

// tabbed is a row for a pipe, which gets the empty columns too.
func (Screen) tabbed(row []*pb.Span, _ []column) string {
	var texts []string
	for _, cell := range row {
		texts = append(texts, cell.GetText())
	}
	return strings.Join(texts, "\t") + "\n"
}

// aligned is a row whose cells are cut or wrapped to their columns.
func (s Screen) aligned(row []*pb.Span, columns []column) string {
	var lines []string
	start := 0
	for _, c := range columns {
		cell := row[c.index]
		fitted := text.Snip(cell.GetText(), c.width, "…")
		if c.GetFit() != pb.Fit_FIT_CUT {
			fitted = text.WrapSoft(cell.GetText(), c.width)
		}
		for i, part := range strings.Split(fitted, "\n") {
			if i == len(lines) {
				lines = append(lines, "")
			}
			lines[i] = text.Pad(lines[i], start, ' ') + s.Paint(cell.GetStyle(), strings.TrimRight(part, " "))
		}
		start += c.width + len(gutter)
	}
	var out strings.Builder
	for _, line := range lines {
		out.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	return out.String()
}

// measure leaves out the empty columns.
func measure(declared []*pb.Column, rows [][]*pb.Span) (columns []column) {
	for j, d := range declared {
		c := column{Column: d, index: j}
		for _, row := range rows {
			c.width = max(c.width, text.StringWidth(row[j].GetText()))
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

// flowing is a row of a table that the window cannot hold. It is wrapped as a line is, so no id or date is split.
func (s Screen) flowing(row []*pb.Span, columns []column) string {
	line := &pb.Line{}
	for i, c := range columns {
		cell := row[c.index]
		if c.GetFit() == pb.Fit_FIT_CUT {
			cell.Text = text.Snip(cell.GetText(), s.Width, "…")
		}
		if i == 0 && c.GetFit() == pb.Fit_FIT_WHOLE {
			line.Label, cell.Text = cell, text.Pad(cell.GetText(), c.width, ' ')+gutter
		} else if cell.GetText() != "" {
			line.Spans = append(line.Spans, cell, &pb.Span{Text: gutter})
		}
	}
	return s.line(line)
}
