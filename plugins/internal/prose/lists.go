package prose

import (
	"strings"

	"github.com/carryover/carryover/plugins/internal/lazy"
)

// Lists holds the finished work, decisions, blockers, next steps and rules that a text states.
type Lists struct {
	Done, Decisions, Blockers, Steps, Rules []string
}

type list int

const (
	unplaced list = iota
	done
	decisions
	blockers
	steps
	rules
	// other is a section that holds none of the lists.
	other
)

// titled returns the list that a heading or a label names.
func titled(title string) list {
	title, _, _ = strings.Cut(title, " (")
	switch Title(title) {
	case "done", "accomplishments", "accomplished", "completed", "finished", "changes", "changes made", "work done", "work completed",
		"what we did", "what i did", "what was done", "fait", "réalisé":
		return done
	case "decision", "decisions", "decided", "decisions made", "key decisions", "décision", "décisions":
		return decisions
	case "blocker", "blockers", "blocked", "known issues", "open issues", "blocage", "blocages":
		return blockers
	case "next", "next step", "next steps", "next up", "todo", "todos", "to do", "still to do", "remaining", "remaining work", "open tasks",
		"next session", "not done", "left to do", "what's left", "what's next", "still open", "outstanding", "follow-up", "follow-ups", "à faire", "reste à faire", "prochaine étape", "prochaines étapes":
		return steps
	case "rule", "rules", "constraints", "standing instructions", "règles", "consignes":
		return rules
	case "files", "files changed", "changed files", "modified files", "goal", "objective", "main objective", "options", "resume here":
		return other
	}
	return unplaced
}

func isSummaryLabel(label string) bool {
	title := Title(label)
	return title == "summary" || title == "session summary" || title == "résumé"
}

// Pick fills the lists from a sentence, from prose, or from Markdown with headings.
func Pick(text string) Lists {
	p := picker{seen: map[listed]bool{}}
	under, level, afterLabel := unplaced, 0, false
	for b := range Blocks(text) {
		switch {
		case b.Level > 0:
			if named := titled(b.Text); named != unplaced || b.Level <= level || under == unplaced {
				under, level = named, b.Level
			}
			if b.Level == labelLevel && under == unplaced { // a sentence that leads into a list
				p.paragraph(strings.TrimSuffix(b.Text, ":"), unplaced)
			}
		case b.Quoted || under == other:
		case b.Box == Ticked && under != decisions:
			p.add(done, b.Text)
		case b.Box == Unticked && under != blockers:
			p.add(steps, b.Text)
		case under == decisions && b.Depth > 1 && len(p.Decisions) > 0 && len(p.Decisions[len(p.Decisions)-1]) < longestDecision:
			last := &p.Decisions[len(p.Decisions)-1]
			*last = strings.TrimSuffix(*last, ".") + ". " + b.Text
		case under == done && b.Depth > 0 && unfinished().MatchString(b.Text):
			p.add(steps, b.Text)
		case under != unplaced && b.Depth > 0:
			p.add(under, b.Text)
		default:
			if level == labelLevel && !afterLabel { // a label covers one paragraph or one list
				under = unplaced
			}
			p.paragraph(b.Text, under)
		}
		afterLabel = b.Level > 0
	}
	return p.Lists
}

type listed struct {
	list list
	text string
}

type picker struct {
	Lists
	seen map[listed]bool
}

const (
	// longestSentence bounds the work on one sentence. A longer one is a paste.
	longestSentence = 2000
	// longestDecision is the length at which a decision takes in no more of its sub-items. They become decisions of their own.
	longestDecision = 8000
)

func (p *picker) paragraph(text string, under list) {
	// numbered is the list of a label whose items have numbers.
	numbered := unplaced
	for i, sentence := range Sentences(text) {
		label, rest, _ := strings.Cut(strings.ReplaceAll(sentence, "**", ""), ":")
		switch named := titled(label); {
		case len(sentence) > longestSentence:
		case named != unplaced && rest != "":
			p.labelled(named, rest)
			if numbered = unplaced; startsNumbered(rest) {
				numbered = named
			}
		case numbered != unplaced && startsNumbered(sentence):
			p.labelled(numbered, sentence)
		case under != unplaced && (i == 0 || place(sentence) == unplaced):
			p.add(under, sentence)
		case isRule(sentence):
			p.add(rules, sentence)
		case !strings.HasSuffix(sentence, "?") && !inVain().MatchString(sentence):
			if isSummaryLabel(label) {
				sentence = strings.TrimSpace(rest)
			}
			for _, clause := range clauses(sentence) {
				p.add(place(clause), stepLead().ReplaceAllString(clause, ""))
			}
		}
	}
}

var itemNumber = lazy.Pattern(`(?:^|[,;] (?:and )?| and )(?:\(?\d\d?\)|\d\d?\.) | \(?\d\) `)

func startsNumbered(text string) bool {
	at := itemNumber().FindStringIndex(strings.TrimSpace(text))
	return at != nil && at[0] == 0
}

// labelled takes what follows a label. Items may be several: numbered, or steps each with a verb of its own.
func (p *picker) labelled(named list, text string) {
	items := []string{text}
	if startsNumbered(text) {
		items = itemNumber().Split(strings.TrimSpace(text), -1)
	} else if named == steps {
		items = splitBefore(text, func(_, rest string) bool { return taskVerb().MatchString(rest) })
	}
	for _, item := range items {
		p.add(named, item)
	}
}

func (p *picker) add(to list, text string) {
	if text = strings.TrimSpace(strings.ReplaceAll(text, "**", "")); to != rules && !strings.HasSuffix(text, "..") {
		text = strings.TrimRight(text, ".。")
	}
	key := listed{to, strings.ToLower(text)}
	if to == unplaced || to == other || IsFiller(text) || p.seen[key] {
		return
	}
	p.seen[key] = true
	target := [...]*[]string{done: &p.Done, decisions: &p.Decisions, blockers: &p.Blockers, steps: &p.Steps, rules: &p.Rules}[to]
	*target = append(*target, text)
}

var joint = lazy.Pattern(`(?i)[,;]? (?:and|but|then|et|mais|puis) |[,;] `)

// splitBefore cuts text at each comma or conjunction, outside code and brackets, after which starts holds.
func splitBefore(text string, starts func(joint, rest string) bool) (parts []string) {
	from := 0
	for _, at := range joint().FindAllStringIndex(text, -1) {
		part := text[from:at[0]]
		enclosed := strings.Count(part, "`")%2 == 1 || strings.Count(part, "(") > strings.Count(part, ")")
		if !enclosed && strings.Contains(strings.TrimSpace(part), " ") && starts(text[at[0]:at[1]], text[at[1]:]) {
			parts, from = append(parts, part), at[1]
		}
	}
	return append(parts, text[from:])
}

// clauses cuts a sentence where a part says something of its own.
func clauses(sentence string) []string {
	if reasonFirst().MatchString(sentence) {
		return []string{sentence}
	}
	return splitBefore(sentence, func(joint, rest string) bool {
		if strings.ContainsAny(joint, ",;") || strings.Contains(joint, "but") {
			next, _, _ := strings.Cut(rest, ",")
			return place(next) != unplaced
		}
		return opening(rest) != unplaced
	})
}
