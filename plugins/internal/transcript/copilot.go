package transcript

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/carryover/carryover/configs/clients"
	"github.com/carryover/carryover/plugins/internal/lazy"
)

func init() {
	formats = append(formats, &format{
		client: clients.Copilot,
		recognises: func(record gjson.Result) bool {
			return hasAnyPrefix(record.Get("type").Str, "session.", "user.", "assistant.", "tool.") && record.Get("data").IsObject()
		},
		describe: func(t *Transcript, head string) bool {
			start := gjson.Get(head, "data")
			t.ID, t.Dir = cmp.Or(firstString(start, "sessionId"), filepath.Base(filepath.Dir(t.Path))), firstString(start, "context.cwd")
			return false
		},
		read: readCopilot,
		tools: map[string]action{
			"view": reads, "create": writes, "edit": modifies, "apply_patch": patches, "bash": runs, "powershell": runs,
		},
		// The folders are named by id, so every project's are listed.
		list: func(q Query, folder string) (logs []Transcript) {
			for _, id := range q.namesIn(folder) {
				logs = append(logs, Transcript{Path: filepath.Join(folder, id, "events.jsonl")})
			}
			return logs
		},
		reportsUsage: true,
	})
}

type copilotReader struct {
	*stream
	// todos is the agent's list as it stands now.
	todos func() gjson.Result
}

func readCopilot(s *stream) func(gjson.Result) {
	todos := sync.OnceValue(func() gjson.Result { return copilotTodos(s.path) })
	own, side := copilotReader{s, todos}, copilotReader{s.subagent(), todos}
	return func(record gjson.Result) {
		s.at(record.Get("timestamp"))
		r, data := own, record.Get("data")
		if record.Get("agentId").Exists() || data.Get("parentToolCallId").Exists() {
			r = side
			r.in(s.dir)
		}
		r.read(record.Get("type").Str, data)
	}
}

func (r copilotReader) read(kind string, data gjson.Result) {
	switch kind {
	case "session.start", "session.resume":
		r.read("session.context_changed", data.Get("context"))
	case "session.context_changed":
		r.in(data.Get("cwd").Str)
		r.on(data.Get("branch").Str)
	case "user.message":
		if text := data.Get("content").Str; cmp.Or(data.Get("source").Str, "user") != "user" || data.Get("isAutopilotContinuation").Bool() {
			r.say(Injected, text)
		} else {
			r.typed(text)
		}
	case "system.notification":
		r.say(Injected, data.Get("content").Str)
		if code := data.Get("kind.exitCode"); code.Exists() {
			r.rejoin(data.Get("kind.shellId").Str, "", code.Int() != 0)
		}
	case "assistant.message":
		r.interim = data.Get("toolRequests.0").Exists()
		r.say(Reasoning, data.Get("reasoningText").Str)
		r.sayMixed(Agent, data.Get("content").Str)
	case "session.task_complete":
		r.interim = false
		r.say(Agent, data.Get("summary").Str)
	case "tool.execution_start":
		id, tool, arguments := data.Get("toolCallId").Str, data.Get("toolName").Str, data.Get("arguments")
		r.call(id, tool, arguments, r.afterCall(tool, arguments))
	case "tool.execution_complete":
		r.toolResult(data)
	case "session.usage_record":
		if usage := data.Get("usage"); cmp.Or(usage.Get("interactionType").Str, "conversation-agent") == "conversation-agent" {
			r.report(Usage{Tokens: int(usage.Get("inputTokens").Int()), Window: int(usage.Get("maxPromptTokens").Int())})
		}
	case "session.compaction_complete":
		if data.Get("success").Bool() {
			r.emit(Event{Kind: Compaction, Text: data.Get("summaryContent").Str})
		}
	case "session.context_cleared":
		r.emit(Event{Kind: Compaction})
	case "session.error":
		r.say(Error, data.Get("message").Str)
	case "abort":
		r.emit(Event{Kind: Interrupt})
	}
}

var (
	copilotTodoChange = lazy.Pattern(`(?i)\b(into|update|delete\s+from)\s+todos\b`)
	copilotAnswer     = lazy.Pattern(`(?s)^User (?:selected|responded): ?(.*)`)
	// These are the last line of a command's output.
	copilotExit    = lazy.Pattern(`^<(?:shellId: (\S+) completed|exited) with exit code (-?\d+)>$`)
	copilotRunning = lazy.Pattern(`^<command .*shellId: ([^\s>]+)`)
)

// afterCall returns what follows from a call's success, if more than its result does.
func (r copilotReader) afterCall(tool string, arguments gjson.Result) func(string) {
	switch {
	case tool == "sql" && copilotTodoChange().MatchString(arguments.Get("query").Str):
		return r.replaceTasks(r.todos())
	case tool == "ask_user":
		return func(output string) {
			r.answer(firstString(arguments, "question", "message"), captured(copilotAnswer, output))
		}
	}
	return nil
}

func (r copilotReader) toolResult(data gjson.Result) {
	id, output := data.Get("toolCallId").Str, cmp.Or(data.Get("result.content").Str, data.Get("error.message").Str)
	lastLine := strings.LastIndexByte(output, '\n') + 1
	printed, isCommand := strings.TrimSuffix(output[:lastLine], "\n"), r.calls[id].command != ""
	exit, running := copilotExit().FindStringSubmatch(output[lastLine:]), copilotRunning().FindStringSubmatch(output[lastLine:])
	switch code := data.Get("error.code").Str; {
	case code == "rejected" || code == "denied":
		output, words, _ := strings.Cut(output, " User feedback: ")
		r.stopped(id, output)
		r.typed(words)
	case isCommand && running != nil:
		r.detach(id, running[1], printed)
	case isCommand && exit != nil:
		r.result(id, printed, exit[2] != "0")
	default:
		r.result(id, output, !data.Get("success").Bool())
		if exit != nil { // the agent has waited for a command
			r.rejoin(exit[1], printed, exit[2] != "0")
		}
	}
}

// copilotTodos reads the list that the agent keeps through SQL in a database beside
// the log. Where that is missing or cannot be read, the session has no list.
func copilotTodos(log string) gjson.Result {
	path := filepath.Join(filepath.Dir(log), "session.db")
	if info, err := os.Lstat(path); log == "" || err != nil || !info.Mode().IsRegular() {
		return gjson.Result{}
	}
	db, err := openDatabase(path)
	if err != nil {
		return gjson.Result{}
	}
	defer db.close()
	var list string
	_ = db.QueryRow(`SELECT json_group_array(json_object('subject', title, 'status', status)) FROM (SELECT * FROM todos ORDER BY rowid)`).Scan(&list)
	return gjson.Parse(list)
}
