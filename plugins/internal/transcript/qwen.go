package transcript

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/carryover/carryover/configs/clients"
)

func init() {
	formats = append(formats, &format{
		client:     clients.Qwen,
		recognises: isQwen,
		// Its records have Claude Code's envelope.
		describe: describeClaude,
		read:     readQwen,
		tools: map[string]action{
			"read_file": reads, "write_file": writes, "edit": modifies, "notebook_edit": modifies, "run_shell_command": runs, "todo_write": listsTasks,
		},
		list: func(q Query, folder string) (logs []Transcript) {
			for _, project := range q.hyphenatedFolders(folder) {
				logs = append(logs, q.logsIn(filepath.Join(project, "chats"), "", ".jsonl")...)
			}
			return logs
		},
		retractions: qwenRewinds,
		subagents: func(t Transcript) []Transcript {
			return Query{}.logsIn(filepath.Join(filepath.Dir(filepath.Dir(t.Path)), "subagents", stem(t.Path)), "agent-", ".jsonl")
		},
		reportsUsage: true,
	})
}

func isQwen(record gjson.Result) bool {
	return record.Get("parentUuid").Exists() && (record.Get("message.parts").Exists() || record.Get("systemPayload").Exists())
}

// qwenRewinds drops what lies between a rewind and the record that it names as its parent.
func qwenRewinds(dropped *retracted) func(string, extent) {
	ends := map[string]Position{}
	return func(line string, at extent) {
		envelope := gjson.Parse(line[:min(len(line), shortHead)])
		if envelope.Get("subtype").Str == "rewind" {
			dropped.drop(cmp.Or(ends[envelope.Get("parentUuid").Str], dropped.from), at.start)
		}
		if id := firstString(envelope, "uuid"); id != "" {
			ends[id] = at.end
		}
	}
}

type qwenReader struct {
	*stream
	// failure is that of the last request to the model, which counts unless a retry succeeds.
	failure string
}

func readQwen(s *stream) func(gjson.Result) {
	r := &qwenReader{stream: s}
	s.atEnd = r.giveUp
	return func(record gjson.Result) {
		kind := record.Get("type").Str
		if kind == "user" {
			r.giveUp()
		}
		r.at(record.Get("timestamp"))
		r.in(record.Get("cwd").Str)
		r.on(record.Get("gitBranch").Str)
		switch kind {
		case "user":
			r.user(record)
		case "assistant":
			r.failure = ""
			r.assistant(record)
		case "tool_result":
			each(record.Get("message.parts.#.functionResponse"), func(response gjson.Result) { r.toolResult(response, record.Get("toolCallResult")) })
		case "system":
			r.system(record.Get("subtype").Str, record.Get("systemPayload"))
		}
	}
}

func (r *qwenReader) giveUp() {
	r.say(Error, r.failure)
	r.failure = ""
}

func (r *qwenReader) user(record gjson.Result) {
	parts := record.Get("message.parts")
	if origin := record.Get("provenance").Str; origin != "" && origin != "real_user" {
		notice := textOf(parts)
		r.say(Injected, notice)
		if status := inside(notice, "status"); status == "completed" || status == "failed" {
			r.rejoin(inside(notice, "task-id"), "", status == "failed" || cmp.Or(inside(notice, "exit-code"), "0") != "0")
		}
		return
	}
	// Words typed in mid-turn are sent inside a note of the client's, and a hook's text follows a prompt.
	text := cmp.Or(record.Get("systemPayload.displayText").Str, textOf(parts))
	text, _, _ = strings.Cut(text, "<qwen:user-prompt-submit-context>")
	words, files, _ := strings.Cut(text, referencedFiles)
	r.typed(words)
	r.say(Injected, files)
}

func (r *qwenReader) assistant(record gjson.Result) {
	parts := record.Get("message.parts")
	r.interim = parts.Get("#(functionCall)").Exists()
	each(parts, func(part gjson.Result) {
		switch call := part.Get("functionCall"); {
		case call.Exists():
			tool, arguments := call.Get("name").Str, call.Get("args")
			if tool == "tool_call" { // the way to the tools that are not loaded, MCP's among them
				tool, arguments = arguments.Get("name").Str, arguments.Get("arguments")
			}
			r.call(call.Get("id").Str, tool, arguments, nil)
		case part.Get("thought").Bool():
			r.say(Reasoning, textOf(part))
		default:
			r.sayMixed(Agent, textOf(part))
		}
	})
	r.report(Usage{Tokens: int(record.Get("usageMetadata.promptTokenCount").Int()), Window: int(record.Get("contextWindowSize").Int())})
}

func (r *qwenReader) toolResult(response, facts gjson.Result) {
	id, shown := cmp.Or(response.Get("id").Str, facts.Get("callId").Str), facts.Get("resultDisplay")
	failure := response.Get("response.error")
	output, failed := cmp.Or(response.Get("response.output").Str, failure.Str), failure.Exists()
	isCommand := r.calls[id].command != ""
	if _, report, found := strings.Cut(output, "\nOutput: "); isCommand && found {
		failed = failed || geminiExitCode().MatchString(report)
		if end := strings.LastIndex(report, "\nError: "); end >= 0 {
			output = report[:end]
		}
	}
	switch handle, detached := strings.CutPrefix(output, "Background shell started.\nid: "); {
	case facts.Get("status").Str == "cancelled", facts.Get("errorType").Str == "execution_denied":
		r.stopped(id, output)
	case isCommand && detached:
		handle, _, _ = strings.Cut(handle, "\n")
		r.detach(id, handle, "")
	default:
		r.result(id, output, failed)
	}
	switch shown.Get("type").Str {
	case "ask_user_question_answers":
		each(shown.Get("answers"), func(pair gjson.Result) { r.answer(pair.Get("question").Str, pair.Get("answer").Str) })
	case "plan_summary":
		if strings.HasPrefix(output, "User approved") {
			r.say(Plan, shown.Get("plan").Str)
		}
	}
}

func (r *qwenReader) system(subtype string, payload gjson.Result) {
	switch event := payload.Get("uiEvent"); {
	case subtype == "chat_compression":
		r.emit(Event{Kind: Compaction, Text: textOf(payload.Get("compressedHistory.0.parts"))})
	// The requests of subagents, and those that the client makes for itself, have ids of another form.
	case event.Get(`event\.name`).Str == "qwen-code.api_error" && strings.Contains(event.Get("prompt_id").Str, "########"):
		message := firstString(event, "error_message", "error")
		_, body, _ := strings.Cut(message, " ")
		r.failure = cmp.Or(gjson.Get(body, "error.message").Str, message)
	}
}
