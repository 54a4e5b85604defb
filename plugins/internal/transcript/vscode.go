package transcript

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"
)

const vscodeTerminal = "run_in_terminal"

// A chat keeps no arguments but a command's, so edits and reads are told by what it shows.
var vscodeTools = map[string]action{vscodeTerminal: runs}

// What VS Code writes for a response's state, and for the person's answer to a confirmation.
const (
	vscodeCancelled = 2
	vscodeDenied    = 0
	vscodeSkipped   = 5
)

type vscodeReader struct {
	*stream
	// prose is the reply so far, which comes in pieces around each link.
	prose strings.Builder
}

// readVSCode reads the records of vscodeTable.
func readVSCode(s *stream) func(gjson.Result) {
	r := &vscodeReader{stream: s}
	s.atEnd = func() { r.endProse(true) }
	return func(record gjson.Result) {
		if item := record.Get("item"); item.Exists() {
			r.item(item)
		} else if result := record.Get("result"); result.Exists() {
			r.end(record, result)
		} else if r.at(record.Get("timestamp")); record.Get("isSystemInitiated").Bool() || record.Get("confirmation").Str != "" {
			r.say(Injected, textOf(record.Get("message")))
		} else {
			r.typed(textOf(record.Get("message")))
		}
	}
}

func (r *vscodeReader) endProse(interim bool) {
	// An edit is shown between two empty fences.
	if text := r.prose.String(); strings.Trim(text, "` \n") != "" {
		r.interim = interim
		r.sayMixed(Agent, strings.TrimSpace(text))
	}
	r.prose.Reset()
}

func (r *vscodeReader) item(item gjson.Result) {
	switch item.Get("kind").Str {
	case "":
		if text := item.Get("value").Str; r.prose.Len() > 0 || !isBareFence(text) {
			r.prose.WriteString(text)
		}
	case "markdownContent", "markdownVuln":
		r.prose.WriteString(item.Get("content.value").Str)
	case "inlineReference":
		name := cmp.Or(firstString(item, "name", "inlineReference.name"), filepath.Base(firstString(item, "inlineReference.path", "inlineReference.uri.path")))
		r.prose.WriteString("`" + name + "`")
	case "thinking":
		r.say(Reasoning, textOf(item.Get("value")))
	case "textEditGroup", "notebookEditGroup":
		r.endProse(true)
		r.file(modifies, item.Get("uri"))
	case "workspaceEdit":
		each(item.Get("edits"), func(edit gjson.Result) {
			r.file(deletes, edit.Get("oldResource"))
			r.file(writes, edit.Get("newResource"))
		})
	case "toolInvocationSerialized":
		r.endProse(true)
		if !item.Get("subAgentInvocationId").Exists() && !item.Get("fromSubAgent").Bool() {
			r.tool(item)
		}
	}
}

// isBareFence reports whether text is only the fence of a code block, with no language.
func isBareFence(text string) bool {
	return strings.HasPrefix(text, "\n```") && strings.Trim(text, "`\n") == ""
}

func (r *vscodeReader) file(action action, uri gjson.Result) {
	if path := firstString(uri, "path"); path != "" && uri.Get("scheme").Str == "file" {
		r.emit(effect(action, localPath(path)))
	}
}

func (r *vscodeReader) tool(item gjson.Result) {
	id, tool, data, details := item.Get("toolCallId").Str, item.Get("toolId").Str, item.Get("toolSpecificData"), item.Get("resultDetails")
	input, isCommand := gjson.Parse(cmp.Or(details.Get("input").Str, data.Get("rawInput").Raw)), data.Get("kind").Str == "terminal"
	if isCommand {
		command := firstString(data, "commandLine.userEdited", "commandLine.original", "command")
		tool, input = vscodeTerminal, asArguments(map[string]string{"command": command, "cwd": localPath(data.Get("cwd.path").Str)})
	}
	r.call(id, tool, input, r.replaceTasks(data.Get("todoList")))
	confirmed, exit := item.Get("isConfirmed"), data.Get("terminalCommandState.exitCode")
	switch answer := confirmed.Get("type"); {
	case !confirmed.Exists() && !exit.Exists() && (isCommand || item.Get("source.type").Str == "mcp"): // it waits for the person's permission
	case confirmed.Type == gjson.False, answer.Exists() && (answer.Int() == vscodeDenied || answer.Int() == vscodeSkipped):
		r.stopped(id, "")
	case isCommand && !exit.Exists():
		r.emitResult(id, Event{Text: data.Get("terminalCommandOutput.text").Str, Progress: Unreported})
	case isCommand:
		r.result(id, data.Get("terminalCommandOutput.text").Str, exit.Int() != 0)
	case item.Get("source.type").Str == "mcp" && !details.Exists(): // it has not answered yet
	default:
		r.result(id, textOf(details.Get("output.#.value")), details.Get("isError").Bool())
		if tool == "copilot_readFile" {
			each(item.Get("invocationMessage.uris.@values"), func(uri gjson.Result) { r.file(reads, uri) })
		}
	}
}

func (r *vscodeReader) end(request, result gjson.Result) {
	state := request.Get("modelState")
	r.at(state.Get("completedAt"))
	r.endProse(state.IsObject() && !state.Get("completedAt").Exists())
	if summary := result.Get("summary").Str; summary != "" {
		r.emit(Event{Kind: Compaction, Text: summary})
	}
	r.report(Usage{Tokens: int(cmp.Or(request.Get("promptTokens").Int(), result.Get("usage.promptTokens").Int(), result.Get("promptTokens").Int()))})
	if state.Get("value").Int() == vscodeCancelled || request.Get("isCanceled").Bool() {
		r.emit(Event{Kind: Interrupt})
	} else {
		r.say(Error, result.Get("errorDetails.message").Str)
	}
}
