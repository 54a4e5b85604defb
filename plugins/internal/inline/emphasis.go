package inline

import (
	"bytes"
	"slices"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

// Emphasis keeps a parser of *, _ or ~ from finding emphasis in file names, globs, ranges and formulas.
type Emphasis struct {
	parser.InlineParser
	// OnlyBold leaves all but ** and ~~ as they are.
	OnlyBold bool
}

// nearby is how many bytes on each side of a run of marks are looked at.
const nearby = 100

// dunders are the names that are likelier to be code than a word in bold.
var dunders = strings.Fields("init main name file all dict class future pycache tests mocks snapshots proto str repr call version slots eq hash len iter enter exit new doc " +
	"getitem setitem delitem getattr setattr contains next await aenter aexit post_init dirname filename typename")

// Parse reads a run of marks.
func (e Emphasis) Parse(parent ast.Node, reader text.Reader, pc parser.Context) ast.Node {
	before := reader.PrecendingCharacter()
	line, at := reader.PeekLine()
	if before == '~' && line[0] == '~' {
		return nil // goldmark would measure the rest of the run first
	}
	run, isRun := e.InlineParser.Parse(parent, reader, withoutPush{pc}).(*parser.Delimiter)
	if !isRun {
		return nil
	}
	rest := string(line[run.Length:min(len(line), run.Length+nearby)]) + "  "
	e.limitRoles(run, before, rest)
	if isArgument(reader.Source()[max(at.Start-nearby, 0):at.Start], run.Char, rest) {
		run.CanOpen = false
	}
	if stateOf(parent, pc).pair(run); !run.CanOpen && !run.CanClose {
		return ast.NewTextSegment(run.Segment)
	}
	pc.PushDelimiter(run)
	return run
}

// withoutPush leaves it to the caller to list a run among those that may pair.
type withoutPush struct{ parser.Context }

func (withoutPush) PushDelimiter(*parser.Delimiter) {}

// limitRoles keeps a run from opening or closing where its neighbours make that unlikely.
func (e Emphasis) limitRoles(run *parser.Delimiter, before rune, rest string) {
	after, double := rune(rest[0]), run.Length == 2
	word, _, _ := strings.Cut(rest, "__")
	switch {
	case run.Char == '~':
		run.CanOpen, run.CanClose = run.CanOpen && double, run.CanClose && double
	case e.OnlyBold && (run.Char != '*' || !double):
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
}

// isArgument reports whether a mark between two texts starts an argument of a call, as in f(a, **b).
func isArgument(before []byte, mark byte, after string) bool {
	open, end := bytes.LastIndexAny(before, "()\n"), strings.IndexAny(after, "(),"+string(mark))
	return open > 0 && before[open] == '(' && IsWordSign(rune(before[open-1])) && end >= 0 && (after[end] == ')' || after[end] == ',')
}

// opener is a run that may open emphasis, and how many of its marks are still free.
type opener struct {
	*parser.Delimiter
	free int
}

// pair foresees whether goldmark finds a run's partner at once. Otherwise it
// searches the whole block, so only the first few such runs may close.
func (s *state) pair(run *parser.Delimiter) {
	free := run.Length
	for run.CanClose && free > 0 && len(s.openers) > 0 {
		last := &s.openers[len(s.openers)-1]
		if last.Parent() != nil && last.free > 0 { // a link's end takes the runs in its label out of the tree
			if last.Char != run.Char || last.CalcComsumption(run) == 0 {
				break
			}
			used := min(free, last.free)
			free, last.free = free-used, last.free-used
		}
		if last.Parent() == nil || last.free == 0 {
			s.openers = s.openers[:len(s.openers)-1]
		}
	}
	if run.CanClose && free > 0 {
		s.unpaired++
		run.CanClose = s.unpaired <= maxSearches
	}
	if run.CanOpen && free > 0 {
		s.openers = append(s.openers, opener{run, free})
	}
}

// IsWordSign is false for scripts without spaces, where emphasis stands amid letters.
func IsWordSign(r rune) bool {
	return r < unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r))
}
