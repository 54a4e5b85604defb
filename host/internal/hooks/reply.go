package hooks

import (
	"strings"
	"unicode/utf8"

	"github.com/carryover/carryover/configs/clients"
	"github.com/carryover/carryover/host/internal/jsonobject"
)

const (
	longestTag = 64
	cutNotice  = "\n[Cut to fit. Call resume_session for the rest.]"
)

// NoBrief stands in for a brief that was not ready. Its tags tell readers of the transcript that the person did not type it.
const NoBrief = clients.BriefOpen + "\nCarryover ran out of time, so this is not the brief. " +
	"Call resume_session before you start, unless a brief is elsewhere in this conversation.\n" + clients.BriefClose

// MaxChars is the most text that the client takes from a hook.
func (e Event) MaxChars() int { return e.Client.Hooks.MaxBytes }

// Reply returns what the hook prints to put text in the agent's context.
func (e Event) Reply(text string) []byte {
	text = fit(strings.ToValidUTF8(text, "\uFFFD"), e.MaxChars())
	type output struct {
		Name string `json:"hookEventName"`
		Text string `json:"additionalContext"`
	}
	var reply struct {
		Cursor  string `json:"additional_context,omitempty"`
		Output  output `json:"hookSpecificOutput,omitzero"`
		Copilot string `json:"additionalContext,omitempty"`
	}
	style := e.Client.Hooks
	switch style.Reply {
	case clients.Plain:
		return []byte(text)
	case clients.Top:
		reply.Cursor = text
	case clients.NestedAndTop:
		reply.Copilot = text
		fallthrough
	case clients.Nested:
		if reply.Output = (output{style.Start, text}); e.Prompt {
			reply.Output.Name = style.Prompt
		}
	}
	return jsonLine(reply)
}

// Notice returns what the hook prints to tell the person, at a limit, how to go on.
func (e Event) Notice() []byte {
	text := e.Client.Title + " has hit a limit. To go on in another agent, run: carryover continue"
	switch e.Client {
	case clients.ClaudeCode:
		// At this event it passes on only a sequence for the terminal, and soon overwrites a title. This is a notification.
		return jsonLine(map[string]string{"terminalSequence": "\x1b]9;" + text + "\a"})
	case clients.Copilot:
		return jsonLine(map[string]string{"type": "progress", "message": text})
	}
	return []byte(text)
}

func jsonLine(reply any) []byte { return append(jsonobject.Encode(reply), '\n') }

// fit cuts text to limit bytes, at a line's end if one is near. Bytes are the
// strictest of the units in which clients count. A closing tag on the last
// line stays, as it shows where injected text ends in a transcript.
func fit(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	ending := cutNotice
	if tag := strings.LastIndex(text, "\n</"); tag >= 0 && len(text)-tag <= longestTag {
		ending += text[tag:]
	}
	end := limit - len(ending)
	if line := strings.LastIndexByte(text[:end], '\n'); line > end/2 {
		end = line
	}
	for !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end] + ending
}
