package transcript

import (
	"context"
	"slices"
	"strings"

	"github.com/carryover/carryover/plugins/internal/lazy"
)

const (
	claudeInterrupted = "[Request interrupted by user"
	// claudePlanLead and claudePlanEnd enclose a plan that was approved for a fresh context.
	claudePlanLead = "Implement the following plan:"
	claudePlanEnd  = "If you need specific details from before exiting plan mode"
)

// claudeNotices start the messages that the client sends in the person's role with no mark.
var claudeNotices = []string{
	"<task-notification>", "Caveat: The messages below", "This session is being continued from", "Base directory for this skill",
	"Stop hook feedback:", "Operation stopped by hook:", "Unknown skill:", "Unknown slash command:",
	"Another Claude session sent", "[Image: ", "The user wants to clarify these questions",
}

// prompt reads text in the person's role.
func (r *claudeReader) prompt(text, origin string) {
	start := strings.TrimSpace(text)
	if strings.HasPrefix(start, "<task-notification>") {
		r.backgroundEnd(start)
	}
	switch {
	case origin != "" && origin != "human",
		origin == "" && (start == "Tool loaded." || start == "Continue from where you left off."): // with more words, a person's
		r.say(Injected, text)
	case hasAnyPrefix(start, "<local-command-stdout>", "<local-command-stderr>"):
		r.settleCommand(true)
		r.say(Injected, text)
	case hasAnyPrefix(start, "<command-name>", "<command-message>"):
		r.settleCommand(true)
		r.command = &slashCommand{strings.Clone(inside(text, "command-name")), strings.Clone(inside(text, "command-args")), r.place}
	case strings.HasPrefix(start, claudeInterrupted):
		r.settleCommand(false)
		r.emit(Event{Kind: Interrupt})
	case strings.HasPrefix(start, claudePlanLead):
		r.settleCommand(true)
		request, _, _ := strings.Cut(start, claudePlanEnd)
		r.say(Person, strings.TrimSpace(request))
		r.say(Plan, strings.TrimSpace(strings.TrimPrefix(request, claudePlanLead)))
	default:
		if start != "" && start[0] != '<' {
			r.settleCommand(true)
		}
		r.marked = origin == "human"
		r.typed(text, claudeNotices...)
		r.marked = false
	}
}

type slashCommand struct {
	name, arguments string
	place           place
}

// settleCommand emits the slash command that is held. One that the client
// answered itself is no request, unless it hands its words on to the agent.
func (r *claudeReader) settleCommand(answeredByClient bool) {
	command := r.command
	if command == nil {
		return
	}
	kind := Person
	handsOn := (command.name == "/plan" || command.name == "/goal") && strings.Contains(command.arguments, " ")
	if answeredByClient && !handsOn || slices.Contains([]string{"/clear", "/compact", "/exit", "/model"}, command.name) {
		kind = Injected
	}
	current := r.place
	r.command, r.place = nil, command.place
	r.say(kind, strings.TrimSpace(command.name+" "+command.arguments))
	r.place = current
}

// claudeSummary leaves out the client's words around a compaction's summary, and the model's notes for it.
func claudeSummary(text string) string {
	if strings.HasPrefix(text, "This session is being continued") {
		_, text, _ = strings.Cut(text, "\n")
	}
	if _, summary, found := strings.Cut("\n"+text, "\nSummary:\n"); found {
		text = summary
	}
	for _, end := range []string{"If you need specific details from before compaction", "Please continue the conversation from", "Continue the conversation from where"} {
		text, _, _ = strings.Cut(text, end)
	}
	return strings.TrimSpace(text)
}

// claudeQueue holds what the person types while the agent works. What is
// dequeued comes again as a message. What is removed was read into the running
// turn, and only some versions record it a second time.
type claudeQueue struct {
	waiting []queuedPrompt
	// absorbed was removed since the agent last spoke.
	absorbed []string
}

type queuedPrompt struct {
	text string
	told bool
}

var claudeBareCommand = lazy.Pattern(`^/[\w:-]+(\s|$)`)

// follow returns the words that an operation brings into the conversation, if any.
func (q *claudeQueue) follow(operation, text string) string {
	const mostQueued = 100
	switch operation {
	case "enqueue":
		if strings.HasPrefix(text, `{"task_id":`) { // some versions note a background task here, and never take it out
			break
		}
		q.waiting = append(q.waiting[max(0, len(q.waiting)-mostQueued):], queuedPrompt{text: strings.Clone(text)})
	case "popAll": // back to the person, to be edited
		q.waiting = nil
	case "dequeue", "remove":
		taken := queuedPrompt{text: text}
		// An operation that names no text takes the oldest.
		if i := slices.IndexFunc(q.waiting, func(p queuedPrompt) bool { return text == "" || p.text == text }); i >= 0 {
			taken = q.waiting[i]
			q.waiting = slices.Delete(q.waiting, i, i+1)
		}
		if operation == "remove" && !taken.told && !claudeBareCommand().MatchString(taken.text) {
			q.absorbed = append(q.absorbed[max(0, len(q.absorbed)-mostQueued):], strings.Clone(taken.text))
			return taken.text
		}
	}
	return ""
}

// isNews reports whether a record's words have not been emitted yet, and notes that they now are.
func (q *claudeQueue) isNews(text string) bool {
	if i := slices.Index(q.absorbed, text); i >= 0 {
		q.absorbed = slices.Delete(q.absorbed, i, i+1)
		return false
	}
	if i := slices.Index(q.waiting, queuedPrompt{text: text}); i >= 0 {
		q.waiting[i].told = true
	}
	return true
}

// FollowsClear reports whether the session took another's place in its client: Claude
// Code starts a new log on /clear, and when a plan is approved for a fresh context.
func (t Transcript) FollowsClear(ctx context.Context) (cleared bool) {
	const head = 256 << 10
	_, _ = t.readUntil(ctx, Span{Head: head, Tail: 1}, func(event Event) bool { // a log that cannot be read shows no /clear
		cleared = event.Kind == Injected && strings.HasPrefix(event.Text, "/clear") || event.Kind == Person && strings.HasPrefix(event.Text, claudePlanLead)
		return cleared || event.Kind == Person
	})
	return cleared
}
