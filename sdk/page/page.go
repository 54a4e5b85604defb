// Package page writes a result's text for people. A page says what each part
// is. The host then does the colours, the width and the pager, and keeps
// control characters from the terminal, so any text may go in as it is.
package page

import (
	"fmt"
	"strings"
	"time"

	pb "github.com/carryover/carryover/proto/carryover/v1"
)

// Span is a piece of text in one style.
type Span struct {
	text  string
	style pb.Style
}

// Plain is ordinary text.
func Plain(text string) Span { return Span{text, pb.Style_STYLE_PLAIN} }

// Strong is a title or a heading.
func Strong(text string) Span { return Span{text, pb.Style_STYLE_STRONG} }

// Faint is a detail.
func Faint(text string) Span { return Span{text, pb.Style_STYLE_FAINT} }

// Name is something to type: an id or a command.
func Name(text string) Span { return Span{text, pb.Style_STYLE_NAME} }

// Good is a success.
func Good(text string) Span { return Span{text, pb.Style_STYLE_GOOD} }

// Caution is what needs a look.
func Caution(text string) Span { return Span{text, pb.Style_STYLE_CAUTION} }

// Bad is a failure.
func Bad(text string) Span { return Span{text, pb.Style_STYLE_BAD} }

// Match is what a search found.
func Match(text string) Span { return Span{text, pb.Style_STYLE_MATCH} }

// Day is the local date of a time in RFC 3339, as a detail. Any other text stays as it is.
func Day(timestamp string) Span { return local(timestamp, time.DateOnly) }

// Minute is Day with the time of day.
func Minute(timestamp string) Span { return local(timestamp, "2006-01-02 15:04") }

func local(timestamp, layout string) Span {
	if when, err := time.Parse(time.RFC3339, timestamp); err == nil {
		timestamp = when.Local().Format(layout)
	}
	return Faint(timestamp)
}

// Count is a number and its noun, which takes an s unless the number is 1.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// Page is a text in the making. Its zero value is empty.
type Page struct{ blocks []*pb.Block }

// Line adds a line, which is wrapped to the window. With no spans it is blank.
func (p *Page) Line(spans ...Span) { p.Item(Span{}, spans...) }

// Linef adds a plain line.
func (p *Page) Linef(format string, args ...any) { p.Line(Plain(fmt.Sprintf(format, args...))) }

// Item adds a line that, when it is wrapped, goes on below the end of its label.
func (p *Page) Item(label Span, spans ...Span) {
	p.blocks = append(p.blocks, &pb.Block{Block: &pb.Block_Line{Line: &pb.Line{Label: label.toWire(), Spans: toWire(spans)}}})
}

// Document adds a user's text, which a pipe gets byte for byte.
func (p *Page) Document(text string) {
	p.blocks = append(p.blocks, &pb.Block{Block: &pb.Block_Document{Document: valid(text)}})
}

// Diff adds a unified diff.
func (p *Page) Diff(diff string) {
	p.blocks = append(p.blocks, &pb.Block{Block: &pb.Block_Diff{Diff: valid(diff)}})
}

// Note adds a remark, such as that a list is empty. It goes to stderr, and so stays out of a pipe.
func (p *Page) Note(text string) {
	p.blocks = append(p.blocks, &pb.Block{Block: &pb.Block_Note{Note: valid(text)}})
}

// Advice adds a command to run next. The host lists all advice at the end.
func (p *Page) Advice(command, purpose string) {
	p.blocks = append(p.blocks, &pb.Block{Block: &pb.Block_Advice{Advice: &pb.Advice{Command: valid(command), Purpose: valid(purpose)}}})
}

// Column is a table's heading, and what becomes of a cell that is too wide.
type Column struct {
	heading string
	fit     pb.Fit
}

// Cut is a column whose cells may end in an ellipsis.
func Cut(heading string) Column { return Column{heading, pb.Fit_FIT_CUT} }

// Wrapped is a column whose cells may take several lines.
func Wrapped(heading string) Column { return Column{heading, pb.Fit_FIT_WRAP} }

// Whole is a column of ids, dates or numbers, which are never split.
func Whole(heading string) Column { return Column{heading, pb.Fit_FIT_WHOLE} }

// Table takes a page's rows.
type Table struct{ wire *pb.Table }

// Table adds a table, which fits the window and leaves out its empty columns.
// A pipe gets whole rows, split by tabs, and no headings.
func (p *Page) Table(columns ...Column) Table {
	wire := &pb.Table{}
	for _, column := range columns {
		wire.Columns = append(wire.Columns, &pb.Column{Heading: valid(column.heading), Fit: column.fit})
	}
	p.blocks = append(p.blocks, &pb.Block{Block: &pb.Block_Table{Table: wire}})
	return Table{wire}
}

// Row adds a cell for each column.
func (t Table) Row(cells ...Span) { t.wire.Rows = append(t.wire.Rows, &pb.Row{Cells: toWire(cells)}) }

// Wire is the page as the host gets it.
func (p *Page) Wire() *pb.Page { return &pb.Page{Blocks: p.blocks} }

func (s Span) toWire() *pb.Span { return &pb.Span{Text: valid(s.text), Style: s.style} }

func toWire(spans []Span) []*pb.Span {
	wire := make([]*pb.Span, len(spans))
	for i, span := range spans {
		wire[i] = span.toWire()
	}
	return wire
}

func valid(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }
