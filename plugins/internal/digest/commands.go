package digest

import (
	"path"
	"slices"
	"strings"
)

// shellCommand is what identifies a command across changes to its flags.
type shellCommand struct {
	program string // with its subcommand
	targets []string
}

// probes are programs whose failure is an answer, not an error.
var probes = strings.Fields(`cd ls cat head tail grep rg ag find fd which type test [ stat file wc diff cmp echo printf pwd sed awk sort
	export source set sleep true command pgrep lsof ps tree nl`)

var (
	unquote        = strings.NewReplacer(`"`, "", "'", "")
	launchers      = strings.Fields("sudo env time timeout npx bunx uv poetry pipenv bundle exec run bash sh zsh python python3 node")
	withSubcommand = strings.Fields("go cargo npm pnpm yarn bun git make docker kubectl terraform dotnet mvn gradle gradlew mix swift flutter rails helm pip")
)

// parseCommand reads the last command of a line that does some work.
func parseCommand(line string) (run shellCommand) {
	line, _, _ = strings.Cut(clip(line, maxSentence), "\n")
	for part := range strings.FieldsFuncSeq(strings.ReplaceAll(line, "&&", ";"), func(r rune) bool { return r == ';' }) {
		part, _, _ = strings.Cut(part, "|")
		words := slices.DeleteFunc(strings.Fields(unquote.Replace(part)), func(w string) bool {
			return w[0] == '-' || w[0] <= '9' && w[0] >= '0' || strings.ContainsAny(w, "=<>") || slices.Contains(launchers, w)
		})
		if len(words) == 0 || slices.Contains(probes, words[0]) {
			continue
		}
		program, targets := path.Base(words[0]), words[1:]
		if len(targets) > 0 && slices.Contains(withSubcommand, program) {
			program, targets = program+" "+targets[0], targets[1:]
		}
		if program != "git diff" && program != "git grep" {
			run = shellCommand{strings.Clone(program), nil}
			for _, target := range targets {
				if target = strings.TrimRight(strings.TrimPrefix(target, "./"), "./"); target != "" {
					run.targets = append(run.targets, strings.Clone(target))
				}
			}
		}
	}
	return run
}

// supersedes reports whether running c shows the present state of what old ran.
func (c shellCommand) supersedes(old shellCommand) bool {
	if old.program == "" {
		return false
	}
	if len(c.targets) == 0 {
		return c.program == old.program || strings.Contains(c.program, "test") && strings.Contains(old.program, "test")
	}
	return c.program == old.program && slices.ContainsFunc(c.targets, func(target string) bool {
		return slices.ContainsFunc(old.targets, func(was string) bool { return strings.HasPrefix(was, target) })
	})
}

// outputWindow is how much of each end of a tool's output is looked at.
const outputWindow = 4 << 10

func ends(output string) string {
	if len(output) <= 2*outputWindow {
		return output
	}
	head, tail := output[:outputWindow], output[len(output)-outputWindow:]
	return head[:strings.LastIndexByte(head, '\n')+1] + tail[strings.IndexByte(tail, '\n')+1:]
}

// showsFailure finds a test runner's verdict, as a pipe hides the exit status.
func showsFailure(output string) bool {
	output = output[max(0, len(output)-outputWindow):]
	return strings.Contains(output, "\nFAIL") || strings.HasPrefix(output, "FAIL") || strings.HasPrefix(output, "--- FAIL")
}

// failureLine picks what says most about a failure: the failed test and the error's own message.
func failureLine(output string) string {
	var verdict, last string
	cause := errorLine(output)
	for line := range strings.Lines(ends(output)) {
		line = strings.Trim(line, " \t\n=")
		if verdict == "" && (strings.HasPrefix(strings.TrimLeft(line, "- "), "FAIL") || strings.HasPrefix(line, "● ")) {
			verdict = strings.TrimLeft(line, "- ")
		}
		if line != "" && !strings.HasPrefix(line, "Exit code") {
			last = line
		}
	}
	switch {
	case verdict != "" && cause != "" && !strings.Contains(verdict, strings.TrimLeft(cause, "E ")):
		return clip(verdict, maxSentence) + "; " + cause
	case verdict != "":
		return clip(verdict, maxSentence)
	case cause != "":
		return cause
	}
	return clip(last, maxSentence)
}

var errorMarks = []string{"Error:", "Exception:", "error:", "error[", "error TS", "ERROR:", "panic:", "fatal:", "FATAL:", "_test.go:", "Exception in"}

// errorLine finds the first line that is an error's message, or gives "".
func errorLine(output string) string {
	for line := range strings.Lines(ends(output)) {
		if slices.ContainsFunc(errorMarks, func(mark string) bool { return strings.Contains(line, mark) }) && !strings.HasSuffix(strings.TrimSpace(line), ":") {
			return clip(strings.TrimSpace(line), maxSentence)
		}
	}
	return ""
}
