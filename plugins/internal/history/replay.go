package history

import (
	"iter"
	"strconv"
	"strings"

	"github.com/carryover/carryover/plugins/internal/text"
	"github.com/carryover/carryover/plugins/internal/transcript"
)

// Events replays a kept conversation as the events of a log, for a brief on a session whose log is gone.
func (c *Conversation) Events() iter.Seq[transcript.Event] {
	return func(yield func(transcript.Event) bool) {
		var position transcript.Position
		for _, turn := range c.Turns {
			if turn.Rewound {
				continue // as in a brief from the log
			}
			for i, step := range turn.Steps {
				position++
				for _, event := range step.events(turn.Steps[max(i-1, 0)]) {
					event.Time, event.Position, event.Branch = c.TimeOf(turn).To, position, c.Branch
					if event.CallID = strconv.Itoa(int(position)); !yield(event) {
						return
					}
				}
			}
		}
	}
}

// plainEvents are the kinds of event whose text is that of their step.
var plainEvents = map[StepKind]transcript.Kind{
	Prompt: transcript.Person, Reply: transcript.Agent, Remark: transcript.Agent, Answer: transcript.Answer, Plan: transcript.Plan,
	Stop: transcript.Error, Interrupted: transcript.Interrupt, PullRequest: transcript.PullRequest,
}

func (s Step) events(previous Step) []transcript.Event {
	event := transcript.Event{Kind: plainEvents[s.Kind], Text: s.Text, Interim: s.Kind == Remark}
	switch s.Kind {
	case Answer:
		if previous.Kind == Question {
			event.Question = previous.Text
		}
	case Wrote, Edited:
		event = transcript.Event{Kind: transcript.FileEdit, Path: s.Text, Change: transcript.Modified}
	case Deleted:
		event = transcript.Event{Kind: transcript.FileEdit, Path: s.Text, Change: transcript.Deleted}
	case Committed:
		hash, subject := Action{Text: s.Text}.Commit()
		if hash == "" {
			return nil
		}
		event = transcript.Event{Kind: transcript.ToolResult, Command: "git commit", Text: "[detached HEAD " + hash + "] " + subject}
	case Ran, Failed, Refused, Started:
		call := transcript.Event{Kind: transcript.ToolCall, Command: strings.ReplaceAll(s.Text, lineBreak, "\n")}
		result := transcript.Event{Kind: transcript.ToolResult, Command: call.Command, Text: s.Output, Failed: s.Kind == Failed || s.Kind == Refused}
		// The part of a command that was cut out may have hidden a check's status.
		if s.Kind == Started || s.Kind == Ran && strings.Contains(s.Text, text.CutMark) {
			result.Progress = transcript.Unreported
		} else if s.Kind == Refused {
			result.Progress = transcript.Stopped
		}
		return []transcript.Event{call, result}
	}
	if event.Kind == 0 {
		return nil
	}
	return []transcript.Event{event}
}
