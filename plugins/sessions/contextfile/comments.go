package contextfile

import (
	"strings"

	"github.com/carryover/carryover/plugins/internal/lazy"
	"github.com/carryover/carryover/plugins/internal/markdown"
)

// linkComment is Markdown's other comment: a link definition that leads nowhere.
var linkComment = lazy.Pattern(`^\[(?://|comment|_)\]:\s*(?:#|<>)(?:\s|$)`)

// markComments notes where each line has comments. Unlike in CommonMark, a comment
// that begins in a paragraph may run over blank lines, as its writer means it to.
func markComments(lines []line) {
	for i := 0; i < len(lines); i++ {
		if lines[i].markup != "" && linkComment().MatchString(lines[i].Content) {
			lines[i].cuts = [][2]int{{0, len(lines[i].Text)}}
			continue
		}
		for from := 0; ; {
			open := strings.Index(lines[i].markup[from:], "<!--")
			if open < 0 {
				break
			}
			open += from
			last, end := commentEnd(lines, i, open+len("<!"))
			if last < 0 {
				return
			}
			for ; i < last; i, open = i+1, 0 {
				lines[i].cuts = append(lines[i].cuts, [2]int{open, len(lines[i].Text)})
			}
			lines[i].cuts, from = append(lines[i].cuts, [2]int{open, end}), min(end, len(lines[i].markup))
		}
	}
}

// commentEnd finds the line and the offset past the next "-->", or gives -1.
func commentEnd(lines []line, first, from int) (last, end int) {
	for i := first; i < len(lines); i, from = i+1, 0 {
		if at := strings.Index(lines[i].Text[from:], "-->"); at >= 0 {
			return i, from + at + len("-->")
		}
	}
	return -1, 0
}

// withoutComments joins the lines of a unit. It is empty if nothing is left that can stand by itself.
func withoutComments(lines []line) string {
	var kept []string
	isCut := false
	for _, l := range lines {
		text := l.uncut()
		isCut = isCut || l.cuts != nil
		if text != "" || l.cuts == nil {
			kept = append(kept, text)
		}
	}
	text := strings.Join(kept, "\n")
	if !isCut {
		return text
	}
	if _, err := scanMarkers(text); err != nil || markdown.EndsOpen(text) {
		return ""
	}
	return strings.Trim(text, "\n")
}

// uncut returns what is left of the line without its comments.
func (l line) uncut() string {
	if l.cuts == nil {
		return l.Text
	}
	left := []byte(l.Text[:l.cuts[0][0]])
	for i, cut := range l.cuts {
		after := l.Text[cut[1]:]
		if i+1 < len(l.cuts) {
			after = l.Text[cut[1]:l.cuts[i+1][0]]
		}
		if len(left) == 0 || left[len(left)-1] == ' ' {
			after = strings.TrimLeft(after, " ")
		}
		left = append(left, after...)
	}
	return strings.TrimRight(string(left), " \t")
}
