package handoff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/carryover/carryover/plugins/internal/markdown"
	"github.com/carryover/carryover/plugins/internal/transcript"
	"github.com/carryover/carryover/sdk/page"
)

// longestItem is the most bytes of one item of a list.
const longestItem = 400

// A later session's reading finds the requests by these headings.
const (
	lastRequestHeading = "### The user's last request"
	earlierRequests    = "user's earlier requests (history, not tasks"
)

// Sections tells all of the session, most useful first. Quotations take shares
// of the budget, and ranks run from 1 to about 60.
func (s *Session) Sections(heading string, budget Budget) []Section {
	sections := []Section{{Heading: heading, Lines: s.whereItStopped(budget)}}
	sections = append(sections, s.lastExchange(budget)...)
	sections = append(sections, s.commandSection(budget), s.taskSection(budget), s.planSection(budget), s.answerSection(budget))
	sections = append(sections, s.fileSections(budget)...)
	return append(sections, s.compactionSection(budget), s.historySection(budget))
}

func (s *Session) whereItStopped(budget Budget) []Line {
	lines := []Line{{Text: s.stopped(budget), Rank: 2}}
	if s.partial {
		lines = append(lines, Line{Text: "Only the start and the end of its log were read, so requests and edits in between are missing. " + s.more(), Rank: 2})
	} else if s.partialEdits {
		lines = append(lines, Line{Text: "Not all of its subagents' logs were read, so some edits may be missing. " + s.more(), Rank: 20})
	}
	for _, doubt := range s.doubts() {
		lines = append(lines, Line{Text: doubt, Rank: 5})
	}
	return lines
}

// doubts says where the log itself may give a wrong picture.
func (s *Session) doubts() (all []string) {
	if s.damaged > 0 {
		all = append(all, page.Count(s.damaged, "damaged record")+" of the log could not be read, so a request or an edit may be missing.")
	}
	if s.editsUnconfirmed && s.files.edited.len() > 0 {
		all = append(all, "Cursor does not log whether an edit succeeded, so some of the files may be unchanged.")
	}
	return all
}

// more says what reads further than this brief did.
func (s *Session) more() string {
	if s.Hurried {
		return "resume_session reads more."
	}
	return "summarize_context reads all of it, given its transcript_path."
}

// stopped says how the log ends.
func (s *Session) stopped(budget Budget) string {
	line := "The log ends " + [...]string{
		unanswered: "before any answer to the last request", working: "in mid-turn", replied: "after the agent's reply",
		interrupted: "in mid-turn, where the user interrupted", failed: "in mid-turn",
	}[s.stop.state]
	if s.Branch != "" {
		line += ", on branch " + markdown.CodeSpan(Clean(s.Branch, longestItem))
	}
	line += "."
	if s.stop.state == failed {
		line += " Stopped by: " + Clean(s.stop.cause, max(budget.share(35), 60))
	} else if call := s.stop.lastCall(); call.Tool != "" && call.Command == "" && s.hasResults {
		line += " A call of " + Clean(call.Tool, longestItem) + " has no result: " + Clean(s.local(cmp.Or(call.Path, plainArguments(call.Text))), budget.share(35))
	}
	return line
}

func quotation(text string, rank int) Line { return Line{Text: "> " + text, Rank: rank} }

func (s *Session) lastExchange(budget Budget) []Section {
	request, before := Section{}, Section{Heading: "### The agent's message before that request"}
	beforeSize := budget.share(45)
	if len(s.turns) > 0 {
		last := s.lastTurn()
		q := quoted{turn: last, sentences: last.rules, size: max(budget.share(230), 100)}
		request = Section{Heading: lastRequestHeading + " (turn " + last.label() + ")", Lines: []Line{quotation(q.text(), 1)}}
		if s.partial && !last.afterGap {
			request.Heading = lastRequestHeading + " in the part that was read (turn " + last.label() + ")"
		}
		if len(last.request) < 4*briefRequest { // "yes" and "do 2" mean nothing without it
			beforeSize = budget.share(130)
		}
	}
	since := Section{Heading: "### The agent's last messages"}
	for i, reply := range s.replies {
		if age := len(s.replies) - 1 - i; age == 0 {
			size := budget.share(200)
			since.Lines = append(since.Lines, quotation(excerpt(s.local(reply), size*2/5, size*3/5), 4))
		} else if s.stop.state != replied || len(s.lastReply()) < budget.share(50) { // a whole reply sums them up
			since.Lines = append(since.Lines, quotation(ends(s.local(reply), budget.share(35)), 20+10*age))
		}
	}
	if len(s.replies) == 0 {
		beforeSize = budget.share(200)
	}
	if s.before != "" {
		before.Lines = []Line{quotation(excerpt(s.local(s.before), beforeSize/3, beforeSize*2/3), 9)}
	}
	return []Section{request, before, since}
}

func (s *Session) commandSection(budget Budget) Section {
	c := s.commands
	section := Section{Heading: "### Commands"}
	add := func(rank int, text string) {
		section.Lines = append(section.Lines, Line{Text: "- " + text, Rank: rank})
	}
	if c.check != nil {
		add(7, "Last test or build: "+s.describe(c.check, budget))
	}
	if earlier := c.earlierCheck(s.turn()); earlier != nil {
		add(18, "Before it: "+s.describe(earlier, budget))
	}
	if c.last != nil && c.last != c.check && c.last.turn == s.turn() && s.stop.state != replied {
		add(14, "Last other command: "+s.describe(c.last, budget))
	}
	if c.commit != "" {
		add(16, "Last commit: "+Clean(c.commit, longestItem/3))
	}
	if c.pullRequest != "" {
		add(16, "Pull request: "+Clean(c.pullRequest, longestItem))
	}
	return section
}

func taskTexts(tasks []transcript.Task, size int) []string {
	texts := make([]string, len(tasks))
	for i, task := range tasks {
		if texts[i] = Clean(task.Text, size); task.Status == transcript.InProgress {
			texts[i] += " (in progress)"
		}
	}
	return texts
}

func (s *Session) taskSection(budget Budget) Section {
	return Section{
		Heading: "### Open in the agent's task list" + s.tasksAge(),
		Lines:   Bullets(taskTexts(s.openTasks(), max(budget.share(40), 80)), 3, 2),
	}
}

// tasksAge warns of a list that the agent has not touched since an earlier request, as agents often drop theirs.
func (s *Session) tasksAge() string {
	if s.tasksTurn == s.turn() {
		return ""
	}
	return fmt.Sprintf(" (not updated since turn %d, so some may be done)", s.tasksTurn)
}

// planSteps returns what to say of the approved plan, and its steps while they are the best account of what is left.
func (s *Session) planSteps(budget Budget) (about string, steps []string) {
	const recent = 3
	if s.plan.text == "" {
		return "", nil
	}
	title, all := planOutline(s.plan.text)
	about = Clean(title, longestItem/2)
	if s.planPath != "" {
		about = strings.TrimSpace(about + " (" + Clean(s.local(s.planPath), longestItem) + ")")
	}
	if s.tasksFollowPlan || s.turn()-s.plan.turn > recent && s.planPath != "" {
		return about, nil
	}
	for room := budget.share(130); len(steps) < len(all); {
		step := Clean(s.local(all[len(steps)]), max(room/(len(all)-len(steps)), 70))
		if room -= len(step); room < 0 && len(steps) > 0 {
			return about, append(steps, fmt.Sprintf("(and %d more)", len(all)-len(steps)))
		}
		steps = append(steps, step)
	}
	return about, steps
}

func (s *Session) planSection(budget Budget) Section {
	about, steps := s.planSteps(budget)
	if about == "" && steps == nil {
		return Section{}
	}
	heading, rank := fmt.Sprintf("### Plan approved in turn %d", s.plan.turn), 8
	if len(steps) > 0 {
		heading += " (the log does not show which steps are done)"
	}
	if s.plan.turn < s.turn() {
		rank = 22
	}
	return Section{Heading: heading, Lines: append([]Line{{Text: Paragraph(about), Rank: rank}}, Bullets(steps, rank+1, 2)...)}
}

// answerTexts returns the newest answers that fit in room bytes, from old to new.
func (s *Session) answerTexts(room int) (texts []string) {
	for _, a := range slices.Backward(s.answers) {
		text := fmt.Sprintf("Turn %d: %s → %s", a.turn, ends(a.question, longestItem/3), ends(a.text, longestItem))
		if room -= len(text); room < 0 && len(texts) > 0 {
			texts = append(texts, fmt.Sprintf("(%d earlier ones left out)", len(s.answers)-len(texts)))
			break
		}
		texts = append(texts, text)
	}
	slices.Reverse(texts)
	return texts
}

func (s *Session) answerSection(budget Budget) Section {
	return Section{Heading: "### The user's answers to the agent's questions", Lines: NewestFirst(Bullets(s.answerTexts(budget.share(100)), 12, 5))}
}

func (s *Session) fileSections(budget Budget) []Section {
	list := func(title string, all []file, room, first, last int) Section {
		section := Section{Heading: fmt.Sprintf("%s (%d, newest first)", title, len(all)), Separator: ", "}
		for i, f := range all {
			name := f.String()
			if room -= len(name) + len(", "); room < 0 && i > 0 {
				break
			}
			section.Lines = append(section.Lines, Line{Text: name, Rank: min(first+i, last)})
		}
		return section
	}
	return []Section{
		list("### Files edited", s.files.edited.newestFirst(), budget.share(400), 6, 33),
		list("### Files edited outside the workspace", s.files.outside.newestFirst(), budget.share(25), 35, 60),
		list("### Files only read", s.files.onlyRead(), budget.share(75), 24, 60),
	}
}

func (s *Session) compactionSection(budget Budget) Section {
	const recent = 2
	if s.compaction.text == "" {
		return Section{}
	}
	// It starts with the goal and ends with the step in hand, which is soon out of date.
	text, rank := Clean(s.local(s.compaction.text), budget.share(60)), 38
	if s.turn()-s.compaction.turn <= recent {
		text, rank = excerpt(s.local(s.compaction.text), budget.share(70), budget.share(60)), 19
	}
	heading := fmt.Sprintf("### The client's own summary, from a compaction in turn %d", s.compaction.turn)
	if s.compaction.turn == 0 {
		heading = "### The client's own summary of what came before"
	}
	return Section{Heading: heading, Lines: []Line{quotation(text, rank)}}
}

func (s *Session) historySection(budget Budget) Section {
	section := Section{Heading: "### The " + earlierRequests + ")"}
	// What a large budget has beyond the usual goes here, as the other parts soon say all that they have.
	const usualBytes = 6000
	chosen := s.history(budget.share(140)+max(budget.share(1000)-usualBytes, 0)/2, max(budget.share(32), 120))
	if len(chosen) < s.turn()-1 || len(chosen) > 0 && chosen[0].number == 0 {
		section.Heading = "### Some of the " + earlierRequests + ")"
		if slices.ContainsFunc(chosen, func(q *quoted) bool { return q.ruling }) {
			section.Heading = "### Some of the " + earlierRequests + "; a request that is not shown may have withdrawn a rule)"
		}
	}
	for _, q := range chosen {
		line, rank := q.label()+". ", 10+2*q.order
		if q.number <= s.closedAt && s.closedAt > 0 {
			line += "(before the close) "
		} else if s.turn() == 1 && q.order == 0 { // the task itself
			rank = 1
		}
		section.Lines = append(section.Lines, Line{Text: line + q.text(), Rank: rank})
	}
	return section
}

// LastRequest is the person's last words, within size bytes.
func (s *Session) LastRequest(size int) string { return ends(s.lastTurn().request, size) }

// Topic quotes the first and the last request since any close.
func (s *Session) Topic(budget Budget) (topic string) {
	size := max(budget.share(25), 60)
	open := s.turns[min(s.closedAt, max(len(s.turns)-1, 0)):]
	if len(open) > 1 {
		topic = "First request: “" + ends(open[0].request, size) + "” "
	}
	if len(open) > 0 {
		topic += "Last request: “" + ends(open[len(open)-1].request, size) + "”"
	}
	return topic
}

// Line tells the session in a line or two, for when another has the room.
func (s *Session) Line(budget Budget) string {
	size := max(budget.share(25), 60)
	line := strings.TrimSpace(s.stopped(Budget{Tokens: budget.Tokens / 2, Bytes: budget.Bytes}) + " " + s.Topic(budget))
	const few = 3
	some := func(label string, all []string) {
		if len(all) > 0 {
			line += label + strings.Join(firstFew(all, few), "; ") + "."
		}
	}
	some(" Open in its list: ", taskTexts(s.openTasks(), size/2))
	var names []string
	for _, f := range s.files.edited.newestFirst() {
		names = append(names, f.String())
	}
	if some(" Edited: ", names); s.unread {
		line += " Only the start and the end of its log were read."
	}
	return line
}

// Rules quotes the requests that are worded like rules, with the later ones on the same subjects.
func (s *Session) Rules(budget Budget) (lines []string) {
	for _, q := range s.rules(budget.share(40)) {
		q.size = 0
		lines = append(lines, "Turn "+q.label()+": "+q.text())
	}
	return lines
}
