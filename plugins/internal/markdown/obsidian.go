package markdown

import (
	"iter"
	"regexp"
	"strings"
)

const (
	commentMark = "%%"
	mathMark    = "$$"
	htmlComment = "<!--"
)

// pastedSpaces come with text from a web page or a word processor.
var pastedSpaces = strings.NewReplacer("\u00A0", " ", "\u202F", " ", "\u2007", " ", "\u3000", " ", "\u200B", "", byteOrderMark, "")

// PlainSpaces turns no-break spaces into ordinary ones, and drops those with no width.
func PlainSpaces(text string) string {
	if strings.IndexByte(text, 0xC2) < 0 && strings.IndexByte(text, 0xE2) < 0 && strings.IndexByte(text, 0xE3) < 0 && strings.IndexByte(text, 0xEF) < 0 {
		return text
	}
	return pastedSpaces.Replace(text)
}

// NoteLines is Lines for a note in Obsidian, which also has %% comments and $$
// blocks. A line's Content has been through PlainSpaces.
func NoteLines(text string) iter.Seq[Line] {
	front, _ := SplitFrontMatter(text)
	return func(yield func(Line) bool) {
		open := noteBlocks{text: text}
		eachLine(text, len(front), open.classify, yield)
	}
}

// NoteSections is Sections by the rules of NoteLines.
func NoteSections(text string) []Section { return sectionsOf(text, NoteLines(text)) }

type noteBlocks struct {
	blocks
	text string
	// mark is %% or $$ inside such a block.
	mark string
}

func (n *noteBlocks) classify(line *Line) {
	line.Content = PlainSpaces(line.Content)
	if n.mark != "" {
		line.Kind, line.Depth, n.paragraph = kindOf(n.mark), len(n.containers), false
		if strings.Count(line.Content, n.mark)%2 == 1 {
			n.mark = ""
		}
		line.Open = n.mark
		return
	}
	n.blocks.classify(line)
	if line.Kind != Prose && line.Kind != Heading {
		return
	}
	visible := trimSpace(hideLiterals(line.Content))
	for _, mark := range []string{commentMark, mathMark} {
		leads := strings.HasPrefix(visible, mark)
		if strings.Count(visible, mark)%2 == 1 && opens(mark, leads, n.text[line.End:]) {
			n.mark, line.Open = mark, mark
		}
		if leads && (n.mark != "" || strings.Count(visible, mark) == 2 && strings.HasSuffix(visible, mark)) {
			line.Kind, line.Continues, n.paragraph = kindOf(mark), false, false
			return
		}
		if n.mark != "" {
			return
		}
	}
}

var blankLine = regexp.MustCompile(`\n[ \t\r]*\n`)

// opens tells a mark that opens a block from one in "100%%" or "echo $$".
func opens(mark string, leadsLine bool, rest string) bool {
	inside, _, closed := strings.Cut(rest, mark)
	if mark == commentMark {
		return closed || leadsLine
	}
	return closed && (leadsLine || !blankLine.MatchString("\n"+inside))
}

func kindOf(mark string) Kind {
	if mark == mathMark {
		return Math
	}
	return Comment
}

// Opening is where a fence, a comment or a $$ block begins.
type Opening struct {
	Mark string
	Line int
}

// Unclosed returns the block that is still open where a note ends.
func Unclosed(text string) (block Opening, found bool) {
	for line := range NoteLines(text + "\n\nappended") {
		if line.Open != block.Mark {
			block = Opening{Mark: line.Open, Line: line.Number}
		}
	}
	return block, block.Mark != ""
}

// UnclearEnd returns a block in one of NoteSections that may only by mistake
// hide the heading that ends it. Marks that are out of step anywhere after the
// block show such a mistake: one that never closes, or one that opens inside another.
func UnclearEnd(text string, section Section) (block Opening, unclear bool) {
	var open, suspect Opening
	var inline, underlined bool
	for line := range NoteLines(text) {
		if open.Mark != "" && line.Kind != Heading {
			content := strings.TrimLeft(line.Content, " ")
			level, inside := headingLevel(content), section.BodyStart <= line.Start && line.Start < section.End
			if len(content) > 1 && isUnderline(content) { // a lone = or - is likelier part of a formula
				level = 1 + strings.IndexByte("=-", content[0])
			}
			if inside && 0 < level && level <= section.Level && line.Depth == 0 {
				if inline || open.Mark == mathMark {
					return open, true
				}
				if suspect.Mark == "" {
					suspect = open
				}
			}
			underlined = underlined || inside && isUnderline(content)
			if suspect.Mark != "" && reopens(open.Mark, line) {
				return suspect, true
			}
		}
		if line.Open != open.Mark {
			open, underlined = Opening{Mark: line.Open, Line: line.Number}, false
			inline = line.Kind == Prose || line.Kind == Heading
		}
	}
	if suspect.Mark == "" && underlined {
		suspect = open
	}
	return suspect, suspect.Mark != "" && open.Mark != ""
}

// reopens reports whether a line inside a block is written as the start of another like it.
func reopens(mark string, line Line) bool {
	switch mark {
	case htmlComment:
		return strings.Contains(line.Content, mark)
	case commentMark, mathMark:
		return false
	}
	return line.Kind == Code && strings.HasPrefix(line.Content, mark)
}
