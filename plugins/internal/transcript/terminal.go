package transcript

import (
	"cmp"
	"context"
	"strings"

	"slices"

	"github.com/carryover/carryover/plugins/internal/lazy"
)

// The marks with which Claude Code, Codex and Gemini CLI start a turn on the screen.
var (
	promptMarks = []string{"> ", "❯ ", "› "}
	replyMarks  = []string{"⏺ ", "● ", "✦ ", "• "}
)

// terminalTools are Claude Code's and Codex's, by the names that they show.
var terminalTools = map[string]action{
	"Read": reads, "Write": writes, "Update": modifies, "Edit": modifies, "Bash": runs,
	"Added": writes, "Edited": modifies, "Deleted": deletes, "Ran": runs,
}

// isTerminalCopy tells a copy of a client's screen from Markdown, in which > and • are a quotation and a bullet.
func isTerminalCopy(head string) bool {
	if _, labelled := conversationStyle(head); labelled {
		return false
	}
	has := func(marks ...string) bool {
		return slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains("\n"+head, "\n"+mark) })
	}
	return has(promptMarks...) && has("⏺ ", "● ", "✦ ") || has("› ") && has("• ") || has("⏺ ", "● ") && has("  ⎿")
}

func (s *stream) readTerminal(ctx context.Context, src *source, part extent) error {
	s.tools = terminalTools
	kind, number := Injected, 0 // the client's banner comes first
	var turn strings.Builder
	afterRule := false
	err := src.lines(ctx, part, func(piece string, at extent) {
		for line := range strings.Lines(plainText(piece)) {
			next := Kind(0)
			switch number++; {
			case afterRule && hasAnyPrefix(line, promptMarks...): // the input box, with a hint or words not yet sent
				next = Injected
			case strings.HasPrefix(line, "■ "):
				next = Error
			case hasAnyPrefix(line, promptMarks...):
				next = Person
			case hasAnyPrefix(line, replyMarks...):
				next = Agent
			case hasAnyPrefix(line, "─", "╭", "✻ ", "✽ "): // the frame and the status line
				next = Injected
			}
			if afterRule = strings.HasPrefix(line, "──"); next != 0 || turn.Len() >= maxTurn {
				s.terminalTurn(kind, turn.String())
				turn.Reset()
				if s.position = at.start; s.fromTop {
					s.line = number
				}
			}
			if next != 0 {
				kind = next
				_, line, _ = strings.Cut(line, " ")
			}
			turn.WriteString(line)
		}
	})
	s.terminalTurn(kind, turn.String())
	return err
}

var (
	terminalCall = lazy.Pattern(`(?s)^([A-Z]\w+)\((.*)\)$`)
	// Codex tells of a command, whose status it shows only by a colour, and of each file of a patch.
	terminalRun   = lazy.Pattern(`(?s)^Ran (.*?)\n\s+└ (.*)`)
	terminalPatch = lazy.Pattern(`(?m)^(?:(Added|Edited|Deleted)|  └) (\S+) \(\+\d+ -\d+\)$`)
	// terminalFooter stands under Codex's input box.
	terminalFooter = lazy.Pattern(`\n.*(?:\d+% (?:context )?left|\? for shortcuts| · [~/]).*$`)
)

func (s *stream) terminalTurn(kind Kind, text string) {
	text, output, answered := strings.Cut(text, "⎿")
	text, output = strings.TrimSpace(text), strings.TrimSpace(output)
	switch {
	case kind == Person && (answered && strings.HasPrefix(text, "/") || terminalFooter().MatchString(text)):
		s.say(Injected, text) // the client answered its own command, or this is its input box
	case kind != Agent || !s.terminalTool(text, output, answered):
		s.sayMixed(kind, text)
		if cause, _, _ := strings.Cut(output, "\n"); hasAnyPrefix(cause, "API Error", "You've hit your", "Claude usage limit") {
			s.say(Error, cause)
		} else if strings.HasPrefix(cause, "Interrupted") {
			s.emit(Event{Kind: Interrupt})
		}
	}
}

// terminalTool reports whether text shows a tool's use, and tells of it if so.
func (s *stream) terminalTool(text, output string, answered bool) bool {
	call := func(tool, argument string) {
		s.call("", tool, asArguments(map[string]string{"path": argument, "command": argument}), nil)
	}
	if match := terminalCall().FindStringSubmatch(text); match != nil {
		if call(match[1], match[2]); hasAnyPrefix(output, "User rejected", "Interrupted") {
			s.stopped("", output)
		} else if answered {
			s.result("", output, strings.HasPrefix(output, "Error"))
		}
		return true
	}
	if match := terminalRun().FindStringSubmatch(text); match != nil {
		call("Ran", strings.ReplaceAll(match[1], "\n  │", ""))
		s.emitResult("", Event{Text: match[2], Progress: Unreported})
		return true
	}
	files := terminalPatch().FindAllStringSubmatch(text, -1)
	for _, file := range files {
		call(cmp.Or(file[1], "Edited"), file[2])
		s.result("", "", false)
	}
	return files != nil
}
