package digest

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
)

// The sections of a summary, in order.
const (
	objectiveTitle = "Main Objective"
	decisionsTitle = "Decisions Made"
	filesTitle     = "Modified Files"
	stepsTitle     = "Next Steps"
	warningsTitle  = "Warnings"
	resumeTitle    = "Resume Here"
)

var titles = []string{objectiveTitle, decisionsTitle, filesTitle, stepsTitle, warningsTitle, resumeTitle}

// What a summary says in its own voice. Reading one back relies on these.
const (
	instructionLabel = "Instruction: "
	errorLabel       = "Unresolved: "
	deadEndLabel     = "Dead end: "
	stoppedLabel     = "Interrupted: "
	latestLabel      = "Latest request: "
	earlierLabel     = "The session began with: "
	deletedMark      = " (deleted)"
	noneFound        = "None found."
	omittedFormat    = "(%d left out)"
	leftOutFormat    = "_Items left out for want of room: %d._"
)

// MinBudget is the fewest tokens that hold the six sections with something in them.
const MinBudget = 100

// Markdown writes the six sections within the budget, and counts the items
// that did not fit. The least useful go first.
func (d Digest) Markdown(budget Budget) (summary string, omitted int) {
	for limit := maxSentence; ; limit /= 2 {
		outline := d.outline(limit)
		summary, omitted = outline.Fit(budget)
		// The objective and the first prompt may take half of a short budget.
		bare, _ := outline.Fit(Budget{})
		if limit < 30 || budget.holds(summary) && (omitted == 0 || limit < 130 || budget.holds(bare+bare)) {
			return summary, omitted + d.LeftOut
		}
	}
}

func (d Digest) outline(limit int) Outline {
	objective := Section{Heading: "## " + objectiveTitle, Empty: noneFound}
	if goal := cmp.Or(d.Objective, d.Opening); goal != "" {
		objective.Lines = append(objective.Lines, Line{Text: Paragraph(clip(goal, limit))})
	}
	if d.Latest != "" {
		objective.Lines = append(objective.Lines, Line{Text: "\n" + latestLabel + d.Latest, Rank: 25})
	}
	if d.Earlier != "" {
		objective.Lines = append(objective.Lines, Line{Text: "\n" + earlierLabel + d.Earlier, Rank: 45})
	}
	decisions, files := make([]string, len(d.Decisions)), make([]string, len(d.Files))
	for i, decision := range d.Decisions {
		decisions[i] = decision.Said
	}
	for i, file := range d.Files {
		files[i] = file.String()
	}
	var stopped []string
	if d.Interruption != "" {
		stopped = []string{d.Interruption}
	}
	list := func(title string, lines ...[]Line) Section {
		return Section{Heading: "## " + title, Lines: slices.Concat(lines...), Empty: noneFound}
	}
	return Outline{
		Sections: []Section{
			objective,
			list(decisionsTitle, NewestFirst(Bullets("", decisions, 14, 4))),
			list(filesTitle, NewestFirst(Bullets("", files, 15, 1))),
			list(stepsTitle, Bullets("", d.Tasks, 2, 2)),
			list(warningsTitle, Bullets(instructionLabel, d.Instructions, 1, 2), NewestFirst(Bullets(errorLabel, d.Errors, 7, 10)),
				NewestFirst(Bullets(deadEndLabel, d.DeadEnds, 20, 8)), Bullets("", d.Notes, 12, 4), Bullets(stoppedLabel, stopped, 40, 0)),
			{Heading: "## " + resumeTitle, Lines: []Line{{Text: Paragraph(clip(d.firstPrompt(), limit))}}},
		},
		Footer: func(omitted int) string {
			if omitted+d.LeftOut == 0 {
				return ""
			}
			return fmt.Sprintf(leftOutFormat, omitted+d.LeftOut)
		},
	}
}

func (f File) String() string {
	if f.Deleted {
		return Code(f.Path) + deletedMark
	}
	return Code(f.Path)
}

// firstPrompt names the next thing to do, and where. It never names finished work.
func (d Digest) firstPrompt() string {
	var prompt, subject string
	switch {
	case d.Resume != "":
		return d.Resume
	case len(d.Tasks) > 0:
		subject = d.Tasks[0]
		prompt = "Continue with: " + asSentence(subject)
		if len(d.Errors) > 0 {
			prompt += " Still unresolved: " + asSentence(clip(d.Errors[len(d.Errors)-1], maxItem/3))
		}
	case len(d.Errors) > 0:
		subject = d.Errors[len(d.Errors)-1]
		prompt = "Resolve this first: " + asSentence(subject)
	case len(d.Files) > 0:
		return "No task is open. Review the changes, the last of them to " + d.Files[len(d.Files)-1].String() + ", then ask what to do next."
	case d.Objective != "":
		return "No task is open and no file was changed. Ask how to go on with the objective above."
	default:
		return "Nothing to resume was found. Ask what to work on."
	}
	if file := d.fileFor(subject); file != "" && !strings.Contains(prompt, file) {
		prompt += " See " + Code(file) + "."
	}
	if len(d.Instructions) > 0 {
		prompt += " Keep to the instructions under Warnings."
	}
	return prompt
}

// fileFor picks the changed file whose name has most to do with subject.
func (d Digest) fileFor(subject string) (best string) {
	about, most := termsOf(subject), 1
	for _, file := range d.Files {
		if shared := termsOf(path.Base(file.Path)).shared(about); shared >= most && !file.Deleted {
			best, most = file.Path, shared
		}
	}
	return best
}

func asSentence(text string) string {
	if endsSentence(text) || strings.HasSuffix(text, "…") {
		return text
	}
	return text + "."
}
