package transcript

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"
)

var openCodeTools = map[string]action{
	"read": reads, "write": writes, "edit": modifies, "multiedit": modifies, "apply_patch": patches, "patch": patches, "bash": runs,
	"todowrite": listsTasks,
}

// readOpenCode reads the records of openCodeTable.
func readOpenCode(s *stream) func(gjson.Result) {
	return func(record gjson.Result) {
		part := record.Get("part")
		s.at(record.Get("time"))
		s.at(part.Get("time.start"))
		switch text := part.Get("text").Str; part.Get("type").Str {
		case "":
			s.openCodeFailure(record.Get("error"))
		case "text":
			switch {
			case part.Get("synthetic").Bool() || part.Get("ignored").Bool():
				s.say(Injected, text)
			case record.Get("role").Str == "user":
				s.typed(unquoted(text))
			case record.Get("summary").Bool():
				s.emit(Event{Kind: Compaction, Text: text})
			default:
				s.sayMixed(Agent, text)
			}
		case "reasoning":
			s.say(Reasoning, text)
		case "tool":
			s.openCodeCall(part.Get("callID").Str, part.Get("tool").Str, part.Get("state"))
		case "step-finish":
			// A summary's request measures the context that it replaces.
			if tokens := part.Get("tokens"); !record.Get("summary").Bool() {
				s.report(Usage{Tokens: int(tokens.Get("input").Int() + tokens.Get("cache.read").Int() + tokens.Get("cache.write").Int())})
			}
		}
	}
}

// unquoted takes off the quotes that `opencode run` puts around an argument with a space.
func unquoted(prompt string) string {
	inner, opened := strings.CutPrefix(prompt, `"`)
	inner, closed := strings.CutSuffix(inner, `"`)
	if !opened || !closed || !strings.Contains(inner, " ") || strings.Count(inner, `"`) != strings.Count(inner, `\"`) {
		return prompt
	}
	return strings.ReplaceAll(inner, `\"`, `"`)
}

func (s *stream) openCodeFailure(failure gjson.Result) {
	if name := failure.Get("name").Str; name == "MessageAbortedError" {
		s.emit(Event{Kind: Interrupt})
	} else {
		s.say(Error, cmp.Or(failure.Get("data.message").Str, name))
	}
}

func (s *stream) openCodeCall(id, tool string, state gjson.Result) {
	input, facts := state.Get("input"), state.Get("metadata")
	var onSuccess func(string)
	if tool == "question" {
		onSuccess = func(string) {
			answers := facts.Get("answers").Array()
			for i, question := range input.Get("questions").Array() {
				if i < len(answers) {
					s.answer(question.Get("question").Str, textOf(answers[i]))
				}
			}
		}
	}
	s.at(state.Get("time.start"))
	s.call(id, tool, input, onSuccess)
	s.at(state.Get("time.end"))
	switch status, failure, exit := state.Get("status").Str, state.Get("error").Str, facts.Get("exit"); {
	case status == "completed" && exit.Exists() && exit.Type == gjson.Null: // a command that was broken off
		s.stopped(id, state.Get("output").Str)
	case status == "completed":
		s.result(id, state.Get("output").Str, exit.Int() != 0)
	case hasAnyPrefix(strings.TrimPrefix(failure, "Error: "), "The user ", "Tool execution aborted"):
		failure, words, _ := strings.Cut(failure, " with the following feedback: ")
		s.stopped(id, failure)
		s.typed(words)
	case status == "error":
		s.result(id, failure, true)
	}
}
