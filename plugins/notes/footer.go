package notes

import (
	"slices"
	"strings"

	"github.com/carryover/carryover/plugins/internal/lazy"
	"github.com/carryover/carryover/plugins/internal/markdown"
)

// role is what a piece of a section is to the note.
type role int

const (
	ownText role = iota
	// The rest may stand in a section without being its own.
	definitionRole // of a footnote or a link
	commentRole    // such as a board's settings, or a section that is commented out
	dividerRole
)

type piece struct {
	role       role
	start, end int
	// label is a definition's, with its brackets, or a comment's first line. It is folded.
	label string
	// nested is set on a definition in a quote or a list.
	nested bool
}

var (
	definitionLabel = lazy.Pattern(`^(\[\^[^\]]+\]):|^(\[[^\]]+\]):[ \t]*(?:<[^<>]*>|\S+)(?:[ \t]+["'(].*)?[ \t]*$`)
	firstLine       = lazy.Pattern(`^[^\r\n]*`)
)

// piecesOf cuts the whole lines of text[start:end] into pieces, without the blank lines between them.
func piecesOf(text string, start, end int) []piece {
	var pieces []piece
	wasOpen := false
	for line := range markdown.NoteLines(text) {
		continues := wasOpen && (line.Kind == markdown.Comment || line.IsCode())
		if wasOpen = line.Open != ""; line.Start >= end {
			break
		}
		plain := markdown.PlainSpaces(line.Text)
		inDefinition := len(pieces) > 0 && pieces[len(pieces)-1].role == definitionRole
		if inDefinition && pieces[len(pieces)-1].nested { // what counts is the indentation inside the quote
			plain = plain[strings.LastIndexByte(strings.TrimSuffix(plain, line.Content), '>')+1:]
		}
		if line.Start < start || strings.TrimSpace(plain) == "" {
			continue
		}
		content := line.Content
		if strings.HasSuffix(strings.TrimSpace(content), "]:") { // a link's address may stand on the next line
			content += strings.TrimLeft(firstLine().FindString(text[line.End:]), "> ")
		}
		next := piece{start: line.Start, end: line.End}
		switch label := definitionLabel().FindStringSubmatch(content); {
		case line.Kind == markdown.Prose && label != nil:
			next.role, next.label, next.nested = definitionRole, fold(label[1]+label[2]), line.Depth > 0 && plain != line.Content
		case inDefinition && (line.Continues || strings.HasPrefix(plain, "  ") || plain[0] == '\t'):
			continues = true
		case line.Kind == markdown.Comment:
			next.role, next.label = commentRole, fold(strings.TrimSpace(plain))
		case line.Kind == markdown.Rule && line.Depth == 0:
			next.role = dividerRole
		}
		if continues && len(pieces) > 0 {
			pieces[len(pieces)-1].end = line.End
		} else {
			pieces = append(pieces, next)
		}
	}
	return pieces
}

// footerOf returns the index of the first of the pieces that end a section and
// are not its own. A comment is the section's, unless it holds a heading or is
// one of Obsidian's at the note's end.
func footerOf(text string, pieces []piece) int {
	endsNote := len(pieces) > 0 && strings.TrimSpace(text[pieces[len(pieces)-1].end:]) == ""
	for i, p := range slices.Backward(pieces) {
		if p.role == ownText || p.nested {
			return i + 1
		}
		isSettings := endsNote && strings.HasPrefix(p.label, "%%") && !strings.HasPrefix(p.label, "%% end")
		if p.role == commentRole && !isSettings && !holdsHeading(text[p.start:p.end]) {
			return i + 1
		}
	}
	return 0
}

func holdsHeading(comment string) bool {
	for line := range markdown.Lines(comment) {
		if len(markdown.NoteSections(strings.TrimLeft(line.Text, "<!-% \t"))) > 0 {
			return true
		}
	}
	return false
}

// piecesToKeep returns the pieces of a section that stay when content replaces it:
// its footer, and the definitions that are still in use. What content has itself does not stay.
func piecesToKeep(text string, section markdown.Section, content string) []piece {
	pieces := piecesOf(text, section.BodyStart, section.End)
	content = "\n" + content // so that a divider at its top is no front matter
	given := piecesOf(content, 0, len(content))
	has := map[piece]bool{}
	for i, footer := 0, footerOf(content, given); i < len(given); i++ {
		if p := given[i]; p.role != dividerRole || i >= footer {
			has[piece{role: p.role, label: p.label}], has[piece{role: p.role}] = true, true
		}
	}
	remaining, replaced := labelsIn(text[:section.BodyStart]+text[section.End:]+content), map[string]bool{}
	for _, p := range pieces {
		uses, own := replaced, text[p.start:p.end]
		if p.role == definitionRole {
			_, own, _ = strings.Cut(own, "]:")
			uses = remaining
		}
		for label := range labelsIn(own) {
			uses[label] = true
		}
	}
	var kept []piece
	footer := footerOf(text, pieces)
	for i, p := range pieces {
		stays := i >= footer
		if p.role == definitionRole {
			stays = remaining[p.label] || stays && !replaced[p.label] && !has[piece{role: definitionRole}]
		}
		if stays && !has[piece{role: p.role, label: p.label}] {
			kept = append(kept, p)
		}
	}
	return kept
}

var bracketed = lazy.Pattern(`\[[^\[\]]+\]`)

func labelsIn(text string) map[string]bool {
	labels := map[string]bool{}
	for _, label := range bracketed().FindAllString(text, -1) {
		labels[fold(markdown.PlainSpaces(label))] = true
	}
	return labels
}
