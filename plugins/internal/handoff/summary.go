package handoff

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/carryover/carryover/plugins/internal/markdown"
	"github.com/carryover/carryover/plugins/internal/passage"
	"github.com/carryover/carryover/plugins/internal/transcript"
)

const (
	leftOutFormat = "_Items left out for want of room: %d._"
	mostSaid      = 100
)

// Conversation is a whole session, closed or not, and what its messages say explicitly.
type Conversation struct {
	*Session
	messages messages
	picked   *explicit
	// earlier is a summary that the conversation began from or ended with, and earlierTurn where.
	earlier     *Summary
	earlierTurn int
	// previous is where it stood before the last request, after previousTurns, while that has led to no work.
	previous      *ending
	previousTurns int
	// asked is the request for this very summary.
	asked string
	// onlySummary says that there is nothing else.
	onlySummary bool
}

// ReadConversation reads all of a transcript or a pasted chat. The workspace may be empty.
func ReadConversation(ctx context.Context, source transcript.Transcript, workspace string) (*Conversation, error) {
	r := newReader(source, workspace)
	c := &Conversation{Session: r.Session}
	messages := 0
	err := source.Read(ctx, transcript.Span{Subagents: true}, func(event transcript.Event) {
		speaker, spoken := map[transcript.Kind]string{transcript.Person: "the user", transcript.Agent: "the agent", transcript.Prose: ""}[event.Kind]
		if event.Kind == transcript.Person && r.lastRequest.Kind == 0 {
			c.previous, c.previousTurns = new(c.ending), len(c.turns)
		} else if event.Kind == transcript.ToolCall && !isAboutContext(event) {
			c.previous = nil
		}
		if !spoken {
			r.add(event)
			return
		}
		messages++
		summary, rest, found := ParseSummary(event.Text)
		if found && event.Kind != transcript.Agent {
			event.Text = strings.TrimSpace(rest + "\n" + strings.Join(summary.Objective, "\n"))
		}
		if r.add(event); found {
			c.earlier, c.earlierTurn, c.onlySummary = &summary, r.turn(), len(rest) < longestItem/2
		}
		c.messages.add(message{said{passage.Held(rest, 4*heldHead, 2*heldTail), speaker, c.turn()}, c.calls > 0})
	})
	if c.stop.lastCall().Calls("summarize_context", "summarize") {
		c.SetAsideAsking()
	}
	c.onlySummary = c.onlySummary && messages == 1 && c.calls == 0
	return c, err
}

// isAboutContext tells the calls that lead up to a summary.
func isAboutContext(call transcript.Event) bool {
	return call.Calls("summarize_context", "summarize") || call.Calls("estimate_tokens", "tokens") || call.Calls("suggest_cleanup", "cleanup") || call.Tool == "ToolSearch"
}

// SetAsideAsking is for the session that is asking for its own summary right now.
// If its last turn has done nothing else, that turn is no work to go on with.
func (c *Conversation) SetAsideAsking() {
	to := c.previous
	if c.previous = nil; to == nil || c.previousTurns == 0 || c.stop.state > working {
		return
	}
	c.asked, c.turns, c.ending = c.lastTurn().request, c.turns[:min(c.previousTurns, len(c.turns)-1)], *to
	c.messages.dropAfter(c.turn())
}

// Doubts says in what ways the summary may be incomplete or wrong.
func (c *Conversation) Doubts() []string {
	if c.messages.skipped {
		return append(c.doubts(), "Only the first and the last 512 KiB of messages were searched for decisions, so some from the middle may be missing.")
	}
	return c.doubts()
}

// HasObjective reports whether anyone asked for anything in more than a word or two.
func (c *Conversation) HasObjective() bool {
	const greeting = 8
	return c.compaction.text != "" || slices.ContainsFunc(c.turns, func(t turn) bool { return len(t.request) > greeting })
}

// modified returns the files that tools changed or, in a chat without tools, those reported as changed.
func (c *Conversation) modified() []file {
	if c.calls == 0 {
		return c.explicit().changed.newestFirst()
	}
	return append(c.files.edited.newestFirst(), c.files.outside.newestFirst()...)
}

// Markdown writes the six sections within the budget, and counts the items that did not fit.
func (c *Conversation) Markdown(budget Budget) (text string, omitted int) {
	// The first line of the objective and the first prompt are shortened, never dropped.
	for size := budget; ; size.Tokens /= 2 {
		summary := c.summary(size)
		text, omitted = summary.outline(size).Fit(budget)
		if size.Tokens < minTokens/8 || budget.holds(text) {
			return text, omitted
		}
	}
}

func (c *Conversation) summary(budget Budget) Summary {
	if c.onlySummary {
		return *c.earlier
	}
	var s Summary
	s.Objective = c.objective(budget)
	s.Decisions = append(c.answerTexts(budget.share(200)), texts(c.explicit().decisions)...)
	for _, f := range c.modified() {
		name := markdown.CodeSpan(Clean(f.path, longestItem))
		if f.deleted {
			name += deletedMark
		}
		s.Files = append(s.Files, name)
	}

	if s.Steps = taskTexts(c.openTasks(), longestItem); len(s.Steps) > 0 {
		s.Steps[0] += c.tasksAge()
	}
	if about, steps := c.planSteps(budget); len(steps) > 0 {
		s.Steps = append(s.Steps, fmt.Sprintf("The plan approved in turn %d, of which some may be done: %s", c.plan.turn, about))
		s.Steps = append(s.Steps, steps...)
	}
	s.Steps = append(s.Steps, c.stillOpen(c.explicit().steps)...)

	if c.stop.state == failed {
		s.Warnings = append(s.Warnings, "Stopped by: "+Clean(c.stop.cause, longestItem/2))
	}
	for _, q := range c.rules(budget.share(160)) {
		if q.size = 0; q.unlabelled {
			s.Warnings = append(s.Warnings, q.text())
		} else {
			s.Warnings = append(s.Warnings, "The user said in turn "+q.label()+": "+q.text())
		}
	}
	if check := c.commands.check; check.failed() {
		s.Warnings = append(s.Warnings, "Last test or build: "+c.describe(check, budget))
	}
	s.Warnings = append(s.Warnings, c.stillOpen(c.explicit().blockers)...)
	s.Resume = c.resume(budget)
	if c.earlier != nil {
		s.inherit(*c.earlier, c.earlierTurn)
	}
	return s
}

func texts(all []said) []string {
	lines := make([]string, len(all))
	for i, s := range all {
		lines[i] = s.String()
	}
	return lines
}

// stillOpen warns of steps or blockers that were named before the last request.
func (c *Conversation) stillOpen(all []said) []string {
	lines := texts(all)
	for i, s := range all {
		if s.turn < c.turn() {
			lines[i] += ", perhaps dealt with since"
		}
	}
	return lines
}

// objective starts with the first request that says something, and goes on with the others as history.
func (c *Conversation) objective(budget Budget) (lines []string) {
	if len(c.turns) == 0 {
		if c.compaction.text == "" {
			return nil
		}
		return []string{"The client's own summary: " + ends(c.compaction.text, budget.share(200))}
	}
	turns := c.requests()
	first := turns[max(0, slices.IndexFunc(turns, turn.tells))]
	last := c.lastTurn()
	if first.number == last.number {
		return []string{ends(first.request, max(budget.share(200), 30))}
	}
	lines = []string{
		(&quoted{turn: first, size: max(budget.share(80), 30)}).text() + " (the user, turn " + first.label() + ")",
		"Last request (turn " + last.label() + "): " + ends(last.request, budget.share(160)),
	}
	for _, q := range c.history(budget.share(200), max(budget.share(45), 120)) {
		if (q.number != first.number || q.request != first.request) && (!q.ruling || q.size > 0) {
			q.sentences = nil
			if text := q.text(); q.size > 0 {
				lines = append(lines, "Turn "+q.label()+": "+text)
			}
		}
	}
	if c.compaction.text != "" {
		lines = append(lines, fmt.Sprintf("The client's own summary in turn %d: %s", c.compaction.turn, ends(c.compaction.text, budget.share(100))))
	}
	return lines
}

// resume is a first prompt made of facts and quotations.
func (c *Conversation) resume(budget Budget) []string {
	var prompt string
	switch open := c.openTasks(); {
	case len(open) > 0 && c.tasksTurn == c.turn():
		prompt = "Continue with the agent's task list, at: " + Clean(open[0].Text, max(budget.share(50), 30))
	case len(c.turns) == 0 && len(c.replies) > 0:
		prompt = "No request was found. Go on from the agent's last message."
	case len(c.turns) == 0:
		prompt = "Nothing to resume was found. Ask what to work on."
	case c.lastTurn().unlabelled && c.stop.state == unanswered:
		prompt = "Go on from the text above, which does not say who wrote what."
	case c.stop.state == replied:
		prompt = "The agent has replied to the last request. Go on from its reply."
	case c.stop.state == unanswered:
		prompt = "Take up the last request above, which has no answer yet."
	default:
		prompt = "Finish the last request above, which was cut off in mid-turn."
	}
	lines := []string{prompt}
	if len(c.turns) > 0 && len(c.lastTurn().request) < 4*briefRequest && len(c.replies) > 0 && c.before != "" {
		lines = append(lines, "The last request followed this message: "+excerpt(c.local(c.before), budget.share(30), budget.share(70)))
	}
	if reply := c.lastReply(); reply != "" {
		size := budget.share(160)
		lines = append(lines, "The agent's last message: "+excerpt(c.local(reply), size*2/5, size*3/5))
	}
	if c.asked != "" {
		lines = append(lines, "The user then asked for this summary: "+ends(c.asked, budget.share(100)))
	}
	if check := c.commands.check; check != nil && !check.failed() {
		lines = append(lines, "Last test or build: "+c.describe(check, budget))
	}
	return lines
}
