// Package emphasis keeps a Markdown parser from finding emphasis in file names, globs, ranges and formulas.
package emphasis

import (
	"slices"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

// Careful takes from a run of *, _ or ~ the roles that its neighbours make unlikely.
type Careful struct {
	parser.InlineParser
	// OnlyBold leaves all but ** and ~~ as they are.
	OnlyBold bool
}

// dunders are the names that are likelier to be code than a word in bold.
var dunders = strings.Fields("init main name file all dict class future pycache tests mocks snapshots proto str repr call version slots eq hash len iter enter exit new doc " +
	"getitem setitem delitem getattr setattr contains next await aenter aexit post_init dirname filename typename")

// Parse reads a run of marks.
func (c Careful) Parse(parent ast.Node, reader text.Reader, pc parser.Context) ast.Node {
	before := reader.PrecendingCharacter()
	line, _ := reader.PeekLine()
	node := c.InlineParser.Parse(parent, reader, pc)
	run, isRun := node.(*parser.Delimiter)
	if !isRun {
		return node
	}
	rest := string(line[run.Length:min(len(line), run.Length+100)]) + "  "
	after, double := rune(rest[0]), run.Length == 2
	word, _, _ := strings.Cut(rest, "__")
	switch {
	case run.Char == '~':
		run.CanOpen, run.CanClose = run.CanOpen && double, run.CanClose && double
	case c.OnlyBold && (run.Char != '*' || !double):
		run.CanOpen, run.CanClose = false, false
	}
	inName := IsWordSign(before) || strings.ContainsRune(")]", before) || before == '/' && (run.Char != '*' || !double || !IsWordSign(after))
	path, _, _ := strings.Cut(rest, " ")
	boldPath := strings.Contains(path, "**") && !strings.Contains(path, "/*")
	glob := run.Char == '*' && (!double && after == '.' || after == '/' && !boldPath)
	if inName || glob || run.Char == '_' && double && slices.Contains(dunders, word) {
		run.CanOpen = false
	}
	ending := after == '.' && IsWordSign(rune(rest[1]))
	if IsWordSign(after) || before == '/' && run.Char == '*' || ending || strings.ContainsRune("/(", after) && (run.Char == '_' || !double) {
		run.CanClose = false
	}
	return node
}

// IsWordSign is false for scripts without spaces, where emphasis stands amid letters.
func IsWordSign(r rune) bool {
	return r < unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r))
}
