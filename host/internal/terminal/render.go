package terminal

import (
	"fmt"
	"strings"

	"github.com/jedib0t/go-pretty/v6/text"

	pb "github.com/carryover/carryover/proto/carryover/v1"
)

// Render lays out all of a page but its notes.
func (s Screen) Render(page *pb.Page) string {
	var out strings.Builder
	var advice []*pb.Advice
	width := 0
	for _, block := range page.GetBlocks() {
		switch block := block.GetBlock().(type) {
		case *pb.Block_Line:
			out.WriteString(s.line(block.Line))
		case *pb.Block_Table:
			out.WriteString(s.table(block.Table))
		case *pb.Block_Document:
			out.WriteString(s.Text(block.Document))
		case *pb.Block_Diff:
			out.WriteString(s.diff(block.Diff))
		case *pb.Block_Advice:
			advice, width = append(advice, block.Advice), max(width, len(block.Advice.GetCommand()))
		}
	}
	for i, next := range advice {
		if i == 0 {
			out.WriteString("\n" + s.Paint(pb.Style_STYLE_STRONG, "What to do next") + "\n")
		}
		label := &pb.Span{Text: fmt.Sprintf("  %-*s  ", width, next.GetCommand()), Style: pb.Style_STYLE_NAME}
		out.WriteString(s.line(&pb.Line{Label: label, Spans: []*pb.Span{{Text: next.GetPurpose()}}}))
	}
	return out.String()
}

// word is what stays on one line.
type word struct {
	// gap is the spaces before it, and breaks says that the text has a line break there.
	gap    string
	breaks bool
	pieces []*pb.Span
	width  int
}

// wordsOf splits at spaces, but not within a `command` that a line has room for.
func wordsOf(spans []*pb.Span, room int) []word {
	words := []word{{}}
	for _, span := range spans {
		for rest := strings.ReplaceAll(Clean(span.GetText()), "\t", " "); rest != ""; {
			last, size := &words[len(words)-1], 1
			switch {
			case rest[0] == '\n':
				words = append(words, word{breaks: true})
			case rest[0] == ' ' && last.pieces == nil:
				last.gap += " "
			case rest[0] == ' ':
				words = append(words, word{gap: " "})
			default:
				if size += strings.IndexAny(rest[1:], " \n`"); size == 0 {
					size = len(rest)
				}
				if end := strings.IndexAny(rest[1:], "`\n"); rest[0] == '`' && end >= 0 && end+3 < room && rest[1+end] == '`' {
					size = end + 2
				}
				last.pieces = append(last.pieces, &pb.Span{Text: rest[:size], Style: span.GetStyle()})
				last.width += text.StringWidth(rest[:size])
			}
			rest = rest[size:]
		}
	}
	return words
}

// line never breaks a word, so that a long path or address can be copied.
func (s Screen) line(line *pb.Line) string {
	label := Clean(line.GetLabel().GetText())
	indent := text.StringWidth(label)
	room := s.Width - indent
	// A label that leaves little room gets a line of its own.
	const leastRoom, below = 20, "      "
	if !s.isPipe() && room < leastRoom && indent > len(below) && len(line.GetSpans()) > 0 {
		return s.Paint(line.GetLabel().GetStyle(), strings.TrimRight(label, " ")) + "\n" + s.line(&pb.Line{Label: &pb.Span{Text: below}, Spans: line.GetSpans()})
	}

	// Neighbours in one style are painted together, so that a phrase can be searched for.
	var out, run strings.Builder
	style := line.GetLabel().GetStyle()
	run.WriteString(label)
	flush := func(next pb.Style, between string) {
		out.WriteString(s.Paint(style, run.String()) + between)
		run.Reset()
		style = next
	}
	used, fresh := 0, false
	for _, w := range wordsOf(line.GetSpans(), room) {
		// A word that no line holds gains nothing from a new one.
		wraps := !s.isPipe() && used > 0 && w.pieces != nil && used+len(w.gap)+w.width > room && w.width <= room
		if w.breaks || wraps {
			flush(style, "\n")
			used, fresh = 0, true
		}
		if w.pieces == nil {
			continue
		}
		if wraps && !w.breaks {
			w.gap = ""
		}
		between := w.gap
		if fresh {
			between = strings.Repeat(" ", indent) + between
		}
		for _, piece := range w.pieces {
			if piece.GetStyle() != style || fresh {
				flush(piece.GetStyle(), between)
			} else {
				run.WriteString(between)
			}
			run.WriteString(piece.GetText())
			between, fresh = "", false
		}
		used += len(w.gap) + w.width
	}
	flush(style, "")
	return strings.TrimRight(out.String(), " \n") + "\n"
}

func (s Screen) diff(diff string) string {
	if diff = s.Text(diff); !s.Decorated || diff == "" {
		return diff
	}
	var out strings.Builder
	lines := strings.Split(strings.TrimSuffix(diff, "\n"), "\n")
	header := -1
	for i, line := range lines {
		// A removed line may begin with two dashes too, but no hunk starts two lines below it.
		if strings.HasPrefix(line, "--- ") && i+2 < len(lines) && strings.HasPrefix(lines[i+1], "+++ ") && strings.HasPrefix(lines[i+2], "@@") {
			header = i + 1
		}
		style := pb.Style_STYLE_PLAIN
		switch {
		case i <= header:
			style = pb.Style_STYLE_STRONG
		case strings.HasPrefix(line, "@@"):
			style = pb.Style_STYLE_NAME
		case strings.HasPrefix(line, "+"):
			style = pb.Style_STYLE_GOOD
		case strings.HasPrefix(line, "-"):
			style = pb.Style_STYLE_BAD
		}
		out.WriteString(s.Paint(style, line) + "\n")
	}
	return out.String()
}
