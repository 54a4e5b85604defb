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

func (s Step) events(previous Step) []transcript.Event {
	event := transcript.Event{Text: s.Text}
	switch s.Kind {
	case Prompt:
		event.Kind = transcript.Person
	case Reply, Remark:
		event.Kind, event.Interim = transcript.Agent, s.Kind == Remark
	case Answer:
		if event.Kind = transcript.Answer; previous.Kind == Question {
			event.Question = previous.Text
		}
	case Plan:
		event.Kind = transcript.Plan
	case Stop:
		event.Kind = transcript.Error
	case Interrupted:
		event.Kind = transcript.Interrupt
	case PullRequest:
		event.Kind = transcript.PullRequest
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
	default:
		return nil
	}
	return []transcript.Event{event}
}
