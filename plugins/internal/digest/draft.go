package digest

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// Review is the verdict on a summary that an agent wrote itself.
type Review struct {
	// Faults make the draft unfit to hand over, and Advice would improve it.
	Faults, Advice []string
}

// maxNamed is how many missing items one remark names.
const maxNamed = 20

// CheckDraft checks a draft's form, and its content against the conversation,
// which is the zero Digest when there is none to compare with.
func CheckDraft(draft string, conversation Digest) Review {
	var review Review
	sections, _ := splitSections(draft)
	for _, title := range titles {
		if sections[summarySection(title)] == nil {
			review.Faults = append(review.Faults, fmt.Sprintf("The section \"## %s\" is missing.", title))
		}
	}
	written := fromSections(sections)
	if sections[objectiveSection] != nil && termsOf(written.Objective).without(placeholders()).len() < 2 {
		review.Faults = append(review.Faults, objectiveTitle+" does not say what the person wants. State the goal in a sentence.")
	}
	if sections[resumeSection] != nil && termsOf(written.Resume).without(placeholders()).len() < 2 {
		review.Faults = append(review.Faults, resumeTitle+" is not specific. Write the next session's first prompt: the task, and the file or command to start with.")
	}
	var unexplained []string
	for _, decision := range written.Decisions {
		if decision.Reason == "" && !strings.Contains(decision.Said, ". ") {
			unexplained = append(unexplained, decision.Said)
		}
	}
	review.Advice = appendRemark(review.Advice, "Give the reason for these decisions", unexplained)
	review.compare(draft, written, conversation)
	return review
}

func placeholders() terms {
	return termsOf("continue resume session task project previous last current left stopped objective goal unknown identified specified continuer reprendre travail")
}

func (r *Review) compare(draft string, written, conversation Digest) {
	names := map[string]int{}
	for _, file := range conversation.Files {
		names[path.Base(file.Path)]++
	}
	var files []string
	for _, file := range conversation.Files {
		if base := path.Base(file.Path); !mentions(draft, file.Path) && (names[base] > 1 || !mentions(draft, base)) {
			files = append(files, file.Path)
		}
	}
	r.Faults = appendRemark(r.Faults, "The draft lacks these modified files", files)
	r.Faults = appendRemark(r.Faults, "The draft lacks these open tasks", lacking(conversation.Tasks, append(slices.Clone(written.Tasks), written.Resume)))
	r.Advice = appendRemark(r.Advice, "The draft lacks these standing instructions",
		lacking(conversation.Instructions, slices.Collect(strings.Lines(clip(draft, 1<<16)))))
	finished := NewProgress(conversation.Finished...)
	stale := slices.DeleteFunc(lacking(written.Tasks, conversation.Tasks), func(step string) bool { return !finished.Finishes(step) })
	r.Advice = appendRemark(r.Advice, "The conversation reports these next steps as finished", stale)
}

// mentions finds a file's name, but not as the end of a longer one.
func mentions(text, name string) bool {
	for {
		before, after, found := strings.Cut(text, name)
		if !found || name == "" {
			return false
		}
		if (before == "" || !isWordRune(rune(before[len(before)-1])) && before[len(before)-1] != '_') && (after == "" || !isWordRune(rune(after[0]))) {
			return true
		}
		text = after
	}
}

// lacking returns the wanted items that none of the entries words.
func lacking(wanted, entries []string) (missing []string) {
	var have []terms
	for _, entry := range entries[:min(len(entries), 10*maxItems)] {
		have = append(have, termsOf(entry))
	}
	for _, text := range wanted[:min(len(wanted), maxItems)] {
		about := parse(clip(text, maxSentence)).main().terms()
		if about.len() > 0 && !slices.ContainsFunc(have, func(entry terms) bool { return about.within(entry) > 0.5 || about.resembles(entry) }) {
			missing = append(missing, text)
		}
	}
	return missing
}

func appendRemark(remarks []string, lead string, items []string) []string {
	if len(items) == 0 {
		return remarks
	}
	remark := lead + ": " + strings.Join(cleanAll(items[:min(len(items), maxNamed)], maxItem/4), "; ")
	if len(items) > maxNamed {
		remark += fmt.Sprintf("; and %d more", len(items)-maxNamed)
	}
	return append(remarks, remark)
}
