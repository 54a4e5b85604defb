package contextmgr

import (
	"iter"
	"slices"
	"strings"

	"github.com/carryover/carryover/plugins/internal/lazy"
	"github.com/carryover/carryover/plugins/internal/markdown"
	"github.com/carryover/carryover/plugins/internal/text"
)

// block is a fenced block of a message, or a run of lines between blank ones.
type block struct {
	// body is text without the fences.
	text, body string
	// offset is the number of the message's lines before it.
	offset   int
	fenced   bool
	language string
}

func blocks(message string) iter.Seq[block] {
	return func(yield func(block) bool) {
		var current block
		start, bodyStart, end := -1, 0, 0
		flush := func(bodyEnd int) bool {
			if start < 0 {
				return true
			}
			current.text, current.body = strings.TrimRight(message[start:end], "\n"), message[bodyStart:bodyEnd]
			start = -1
			return yield(current)
		}
		for line := range markdown.Lines(message) {
			inFence := start >= 0 && current.fenced
			if inFence && line.IsCode() {
				if end = line.End; line.Kind == markdown.Fence && !flush(line.Start) {
					return
				}
				continue
			}
			blank := strings.TrimSpace(line.Text) == ""
			if (inFence || blank || line.Kind == markdown.Fence) && !flush(end) {
				return
			}
			if blank {
				continue
			}
			if start < 0 {
				current, start, bodyStart = block{offset: line.Number - 1}, line.Start, line.Start
				if line.Kind == markdown.Fence {
					current.fenced, current.language, bodyStart = true, strings.ToLower(strings.Trim(line.Content, "`~ \t")), line.End
				}
			}
			end = line.End
		}
		flush(end)
	}
}

var outputLanguages = []string{"text", "txt", "plaintext", "log", "console", "output", "terminal", "shell-session", "stdout", "stderr"}

var (
	errorStart = lazy.Pattern(`^\s*(?:Traceback \(most recent|panic: |Exception in thread|Uncaught |npm ERR!|(?:--- )?FAIL(?:ED)?\b|thread '.*' panicked|` +
		`(?:[\w.]*(?:Error|Exception)|(?i:error|erreur|fatal|fatal error))(?:\[\w+\]| TS\d+)? ?:|\S+:\d+(?::\d+)?: (?:error|undefined))`)
	logLine = lazy.Pattern(`^\s*(?:\$ |\[?\d{4}-\d\d-\d\d|\[?\d\d:\d\d:\d\d|\[?(?:INFO|WARN|WARNING|DEBUG|TRACE|ERROR|PASS|FAIL)\b|ok\s|=== RUN|--- (?:PASS|FAIL)|npm |✓|✔)`)
)

// sample is the start of each of the block's first lines, which tell what it is.
func (b block) sample(count int) []string {
	var lines []string
	for line := range strings.Lines(b.body) {
		if lines = append(lines, text.Head(strings.TrimSuffix(line, "\n"), maxSubject)); len(lines) == count {
			break
		}
	}
	return lines
}

// mostly reports whether more than half of the block's first lines match.
func (b block) mostly(matches func(line string) bool) bool {
	lines := b.sample(verboseLines)
	return 2*len(slices.DeleteFunc(slices.Clone(lines), matches)) < len(lines)
}

func (b block) isCode() bool {
	return b.fenced && !slices.Contains(outputLanguages, b.language) && !b.mostly(logLine().MatchString)
}

func (b block) isVerbose() bool {
	isItem := func(line string) bool { return markdown.ItemMarker(strings.TrimSpace(line)) != "" }
	return lineCount(b.body) >= verboseLines && (b.fenced || !b.mostly(isItem))
}

// errorLine returns the line that makes the block an error report, if any. It
// stands near the start, after at most a command or a sentence.
func (b block) errorLine() string {
	if b.fenced && b.language != "" && !slices.Contains(outputLanguages, b.language) && !strings.HasSuffix(b.language, "sh") {
		return ""
	}
	lines := b.sample(3)
	if i := slices.IndexFunc(lines, errorStart().MatchString); i >= 0 {
		return strings.TrimSpace(lines[i])
	}
	return ""
}

// verdict is what a message says of the error before it.
type verdict int

const (
	silent verdict = iota
	resolved
	unresolved
)

var (
	sentence     = lazy.Pattern(`[^.!?;\n]+[.!?;\n]?`)
	successWords = lazy.Pattern(`(?:^|\PL)(?:fixed|resolved|solved|works|worked|working now|now working|(?:is|it's) working|pass(?:es|ed|ing)?|is gone|` +
		`corrigée?s?|résolue?s?|réglée?s?|fonctionne(?:nt)?|marche|passent)(?:\PL|$)`)
	denialWords  = lazy.Pattern(`(?:^|\PL)(?:not|never|nothing|pas|jamais|rien)(?:\PL|$)|n['’]t\b|\bne \pL+ plus\b|\bno longer (?:works|pass)`)
	failingWords = lazy.Pattern(`(?:^|\PL)(?:unresolved|unsolved|not working|still (?:fail|broken|crash|get|see|happen|there|the same)|same error|is back|` +
		`non résolu|toujours (?:la même|pas|en échec|là)|même erreur|échoue (?:encore|toujours))`)
	hedgeWords = lazy.Pattern(`(?:^|\PL)(?:if|should|might|may|will|would|until|once|whether|must|needs?|to be|si|devrait|sera|doit)(?:\PL|$)|\?|\bpass (?:it|the|a|an)\b`)
)

// verdictOf takes the last sentence that has one. A hope or a question has none.
func verdictOf(said string) verdict {
	last := silent
	for _, s := range sentence().FindAllString(strings.ToLower(text.Head(said, 2000)), -1) {
		switch success := successWords().MatchString(s); {
		case failingWords().MatchString(s), success && denialWords().MatchString(s):
			last = unresolved
		case success && !hedgeWords().MatchString(s):
			last = resolved
		}
	}
	return last
}
