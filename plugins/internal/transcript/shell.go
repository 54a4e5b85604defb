package transcript

import (
	"errors"
	"path"
	"runtime"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Program is one simple command of a shell script.
type Program struct {
	// Words are the program and its arguments without their quotes. One that the shell would expand is empty.
	Words []string
	// Text is the whole pipeline that it is part of, as written, less any here-document.
	Text string
	// Piped says that its output goes to another program, whose status then stands for both.
	Piped bool
	// Decides says that the script fails if its pipeline does, as no later command stands in the way.
	Decides bool

	redirects []*syntax.Redirect
	// certain says that the program ran if the script succeeded.
	certain bool
}

// Name is the program's, without its folder.
func (p Program) Name() string {
	return strings.TrimSuffix(path.Base(strings.ReplaceAll(p.Words[0], `\`, "/")), ".exe")
}

// Programs returns the simple commands of a script, in order. Words in a
// string or a here-document are data, and so are none. A script that is no
// valid shell, such as most PowerShell, has none either, nor has one of an absurd size or depth.
func Programs(script string) []Program {
	const longestScript = 256 << 10
	if len(script) > longestScript {
		return nil
	}
	file, err := syntax.NewParser().Parse(depthGuard{strings.NewReader(script)}, "")
	if err != nil {
		return nil
	}
	w := scriptWalker{script: script}
	if w.statements(file.Stmts, true, true); w.parts > mostParts {
		return nil
	}
	return w.programs
}

// depthGuard stops the parser when it has recursed too far, as it has no limit of its own.
type depthGuard struct{ script *strings.Reader }

func (g depthGuard) Read(p []byte) (int, error) {
	// Counting frames is slow, and a short script cannot nest far.
	const short, mostFrames = 4 << 10, 1000
	if g.script.Size() > short && runtime.Callers(mostFrames, make([]uintptr, 1)) > 0 {
		return 0, errors.New("the script is nested too deeply")
	}
	return g.script.Read(p)
}

// mostParts bounds the time, as finding a statement's text takes a step for each command that is chained in it.
const mostParts = 2000

type scriptWalker struct {
	script   string
	programs []Program
	parts    int
}

func (w *scriptWalker) statements(statements []*syntax.Stmt, certain, decides bool) {
	for i, statement := range statements {
		w.statement(statement, certain, decides && i == len(statements)-1)
	}
}

func (w *scriptWalker) statement(statement *syntax.Stmt, certain, decides bool) {
	if w.parts > mostParts {
		return
	}
	text, _, _ := strings.Cut(w.script[statement.Pos().Offset():min(int(statement.End().Offset()), len(w.script))], "<<")
	w.part(statement, Program{Text: strings.TrimRight(text, "; \n"), certain: certain, Decides: decides && !statement.Background && !statement.Negated})
}

// part reads a part of a pipeline, of which p has what is known so far.
func (w *scriptWalker) part(statement *syntax.Stmt, p Program) {
	if w.parts++; w.parts > mostParts {
		return
	}
	decides := p.Decides && !p.Piped
	switch command := statement.Cmd.(type) {
	case nil:
	case *syntax.CallExpr:
		for _, word := range command.Args {
			p.Words = append(p.Words, literal(word))
		}
		if p.redirects = statement.Redirs; len(p.Words) > 0 {
			w.programs = append(w.programs, p)
		}
	case *syntax.BinaryCmd:
		if command.Op == syntax.Pipe || command.Op == syntax.PipeAll {
			piped := p
			piped.Piped = true
			w.part(command.X, piped)
			w.part(command.Y, p)
		} else {
			both := command.Op == syntax.AndStmt
			w.statement(command.X, p.certain && both, decides && both)
			w.statement(command.Y, p.certain && both, decides && both)
		}
	case *syntax.Subshell:
		w.statements(command.Stmts, false, decides)
	case *syntax.TimeClause:
		if command.Stmt != nil {
			w.statement(command.Stmt, p.certain, decides)
		}
	default: // a loop, a condition or a block
		syntax.Walk(command, func(node syntax.Node) bool {
			inner, found := node.(*syntax.Stmt)
			if found {
				w.statement(inner, false, false)
			}
			return !found
		})
	}
}

// literal returns a word without its quotes, or nothing if the shell would expand it.
func literal(word *syntax.Word) string {
	var text strings.Builder
	for _, part := range word.Parts {
		switch part := part.(type) {
		case *syntax.Lit:
			if strings.ContainsAny(part.Value, `*?{\`) {
				return ""
			}
			text.WriteString(part.Value)
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			for _, quoted := range part.Parts {
				plain, isPlain := quoted.(*syntax.Lit)
				if !isPlain {
					return ""
				}
				text.WriteString(plain.Value)
			}
		default:
			return ""
		}
	}
	return text.String()
}

// commandEffects returns the files that a script is sure to have read or
// changed if it succeeded. No other program is taken to have done either.
func commandEffects(dir, script string) []Event {
	var effects []Event
	for _, program := range Programs(script) {
		switch name := program.Name(); {
		case name == "cd" || name == "pushd" || name == "popd":
			if len(program.Words) != 2 || program.Words[1] == "" || program.Words[1] == "-" {
				return effects // later paths start from an unknown folder
			}
			if dir = resolve(dir, program.Words[1]); !program.certain {
				return effects
			}
		case !program.certain:
		case name == "apply_patch" || name == "applypatch":
			return append(effects, patchEffects(dir, script)...)
		default:
			program.eachFile(func(does action, file string) {
				if file != "" && file != "-" && !strings.HasPrefix(file, "/dev/") {
					effects = append(effects, effect(does, resolve(dir, file)))
				}
			})
		}
	}
	return effects
}

func (p Program) eachFile(visit func(does action, file string)) {
	name, arguments := p.Name(), p.Words[1:]
	if name == "git" && len(arguments) > 0 && arguments[0] == "rm" {
		name, arguments = "rm", arguments[1:]
	}
	var does action
	var files []string
	switch name {
	case "cat", "nl":
		does, files = reads, operands(arguments, "-b", "-w", "-s", "-v")
	case "head", "tail":
		does, files = reads, operands(arguments, "-n", "-c")
	case "tee":
		does, files = writes, operands(arguments)
		if slices.Contains(arguments, "-a") {
			does = modifies
		}
	case "sed":
		does, files = sedFiles(arguments)
	case "rm":
		// With any other option it may remove a folder, or only leave git's index.
		if !slices.ContainsFunc(arguments, func(word string) bool { return strings.HasPrefix(word, "-") && word != "-f" && word != "-q" }) {
			does, files = deletes, operands(arguments)
		}
	case "echo", "printf":
	default:
		return
	}
	for _, file := range files {
		visit(does, file)
	}
	for _, redirect := range p.redirects {
		if redirect.N == nil && redirect.Op == syntax.RdrOut {
			visit(writes, literal(redirect.Word))
		} else if redirect.N == nil && redirect.Op == syntax.AppOut {
			visit(modifies, literal(redirect.Word))
		}
	}
}

func sedFiles(arguments []string) (action, []string) {
	does := reads
	if i := slices.IndexFunc(arguments, func(word string) bool { return hasAnyPrefix(word, "-i", "--in-place") }); i >= 0 {
		does = modifies
		if i+2 < len(arguments) && arguments[i+1] == "" && len(operands(arguments[i+2:])) > 1 { // BSD's empty suffix
			arguments = slices.Delete(slices.Clone(arguments), i+1, i+2)
		}
	}
	files := operands(arguments, "-e", "-f")
	if len(files) > 0 && !slices.Contains(arguments, "-e") && !slices.Contains(arguments, "-f") {
		files = files[1:] // the script
	}
	return does, files
}

// operands leaves out options, and the values of those that take one.
func operands(arguments []string, withValue ...string) []string {
	var found []string
	for i := 0; i < len(arguments); i++ {
		if slices.Contains(withValue, arguments[i]) {
			i++
		} else if !strings.HasPrefix(arguments[i], "-") {
			found = append(found, arguments[i])
		}
	}
	return found
}
