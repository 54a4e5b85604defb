package handoff

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/carryover/carryover/plugins/internal/prose"
	"github.com/carryover/carryover/plugins/internal/text"
)

// placeholders are the words of an objective or a first prompt that names nothing.
const placeholders = "continue resume session task work project previous last current left stopped objective goal unknown identified specified continuer reprendre travail"

// CheckDraft checks a draft's form, and its content against the conversation, which may be nil.
// Faults make the draft unfit to hand over, and the advice would improve it.
func CheckDraft(draft string, conversation *Conversation) (faults, advice []string) {
	var analyzer text.Analyzer
	written, _, _ := ParseSummary(draft)
	for i, section := range written.sections() {
		if *section == nil {
			faults = append(faults, fmt.Sprintf("The section \"## %s\" is missing.", titles[i][0]))
		}
	}
	vague := func(section []string) bool {
		words := analyzer.Content(strings.Join(section, " "))
		return section != nil && len(words)-words.Shared(analyzer.Content(placeholders)) < 2
	}
	if vague(written.Objective) {
		faults = append(faults, "Main Objective does not say what the user wants. State the goal in a sentence.")
	}
	if vague(written.Resume) {
		faults = append(faults, "Resume Here is not specific. Write the next session's first prompt: the task, and the file or command to start with.")
	}
	unexplained := slices.DeleteFunc(written.Decisions, func(decision string) bool {
		_, reason := prose.Reason(decision)
		return reason != "" || len(prose.Sentences(decision)) > 1
	})
	advice = remark(advice, "Give the reason for these decisions", unexplained)
	if conversation == nil {
		return faults, advice
	}
	lacks, overlooks := conversation.compare(draft, written)
	return append(faults, lacks...), append(advice, overlooks...)
}

// compare reports a missing file or task as a fault. A missing step or rule that was only mentioned in a message gives advice.
func (c *Conversation) compare(draft string, written Summary) (faults, advice []string) {
	modified := c.modified()
	if c.calls > 0 {
		modified = c.files.edited.newestFirst()
	}
	names := map[string]int{}
	for _, f := range modified {
		names[path.Base(f.path)]++
	}
	var files, tasks, steps, rules []string
	for _, f := range modified {
		if base := path.Base(f.path); !mentions(draft, f.path) && (names[base] > 1 || !mentions(draft, base)) {
			files = append(files, f.path)
		}
	}
	for _, task := range c.openTasks() {
		tasks = append(tasks, task.Text)
	}
	for _, step := range c.explicit().steps {
		steps = append(steps, step.text)
	}
	if c.calls == 0 { // a pasted chat has no other list
		tasks, steps = steps, nil
	}
	for _, t := range c.turns {
		rules = append(rules, t.rules...)
	}
	next := slices.Concat(written.Steps, written.Resume)
	faults = remark(faults, "The draft lacks these modified files", files)
	faults = remark(faults, "The draft lacks these open tasks", lacking(tasks, next))
	advice = remark(advice, "The draft lacks these steps, which were said to remain", lacking(steps, next))
	advice = remark(advice, "The draft lacks these words of the user's, which may be standing instructions", lacking(rules, strings.Split(draft, "\n")))
	return faults, advice
}

// mentions finds a file's name, but not as part of a longer one.
func mentions(text, name string) bool {
	inWord := func(c byte) bool {
		return c == '_' || c < unicode.MaxASCII && (unicode.IsLetter(rune(c)) || unicode.IsDigit(rune(c)))
	}
	for {
		before, after, found := strings.Cut(text, name)
		if !found || name == "" {
			return false
		}
		if (before == "" || !inWord(before[len(before)-1])) && (after == "" || !inWord(after[0])) {
			return true
		}
		text = after
	}
}

// lacking returns the wanted items of which no entry has most of the words.
func lacking(wanted, entries []string) (missing []string) {
	const mostEntries = 1000
	var analyzer text.Analyzer
	var have []text.Set
	for _, entry := range entries[:min(len(entries), mostEntries)] {
		have = append(have, analyzer.Content(entry))
	}
	for _, said := range wanted[max(0, len(wanted)-mostSaid):] {
		about := analyzer.Content(said)
		if len(about) > 0 && !slices.ContainsFunc(have, func(entry text.Set) bool { return 2*about.Shared(entry) > len(about) }) {
			missing = append(missing, said)
		}
	}
	return missing
}

func remark(remarks []string, lead string, items []string) []string {
	const mostNamed = 20
	if len(items) == 0 {
		return remarks
	}
	return append(remarks, lead+": "+strings.Join(CleanAll(firstFew(items, mostNamed), longestItem/3), "; "))
}
