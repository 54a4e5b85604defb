package transcript

import (
	"cmp"
	"math"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/carryover/carryover/configs/clients"
)

var kiroTools = map[string]action{
	"read": reads, "fs_read": reads, "read_file": reads, "read_files": reads, "readFile": reads,
	"write": modifies, "fs_write": writes, "fsWrite": writes, "fs_append": modifies, "fsAppend": modifies,
	"str_replace": modifies, "strReplace": modifies, "delete_file": deletes, "deleteFile": deletes,
	"shell": runs, "execute_bash": runs, "executeBash": runs, "execute_pwsh": runs,
}

// Kiro CLI 2 has one format, and CLI 3 and the IDE share another.
func init() {
	formats = append(formats, &format{
		client: clients.Kiro,
		recognises: func(record gjson.Result) bool {
			kind := record.Get("kind").Str
			return (kind == "Prompt" || kind == "AssistantMessage" || kind == "ToolResults") && record.Get("data").Exists()
		},
		describe: func(t *Transcript, _ string) bool {
			// session_created_reason says "subagent" for a person's session too.
			sidecar := kiroSidecar(*t)
			t.ID, t.Dir = firstString(sidecar, "session_id"), firstString(sidecar, "cwd")
			return firstString(sidecar, "parent_session_id",
				"session_state.conversation_metadata.user_turn_metadatas.0.loop_id.agent_id.parent_id") != ""
		},
		read:  readKiro2,
		tools: kiroTools,
		list:  func(q Query, folder string) []Transcript { return q.logsIn(filepath.Join(folder, "cli"), "", ".jsonl") },
		usage: func(t Transcript) (Usage, bool) {
			state := kiroSidecar(t).Get("session_state.rts_model_state")
			usage := Usage{Percent: state.Get("context_usage_percentage").Num, Window: int(state.Get("model_info.context_window_tokens").Int())}
			usage.Tokens = int(math.Round(usage.Percent * float64(usage.Window) / 100))
			return usage, usage.Percent > 0
		},
	}, &format{
		client: clients.Kiro,
		recognises: func(record gjson.Result) bool {
			return record.Get("payload.type").Exists() && record.Get("id").Exists() && !record.Get("type").Exists()
		},
		describe: func(t *Transcript, _ string) bool {
			session := kiroSession(filepath.Dir(t.Path))
			t.ID, t.Dir = cmp.Or(firstString(session, "id"), filepath.Base(filepath.Dir(t.Path))), cmp.Or(t.Dir, firstString(session, "workspacePaths.0"))
			return firstString(session, "parentSessionId") != ""
		},
		read:         readKiro3,
		tools:        kiroTools,
		list:         listKiro3,
		reportsUsage: true,
	})
}

func kiroSidecar(t Transcript) gjson.Result {
	if t.Path == "" {
		return gjson.Result{}
	}
	return gjson.Parse(readHead(filepath.Join(filepath.Dir(t.Path), stem(t.Path)+".json"), 2*maxRecord))
}

func kiroSession(dir string) gjson.Result {
	return gjson.Parse(readHead(filepath.Join(dir, "session.json"), headSize))
}

// listKiro3 asks one session of each group for the group's workspace, as the
// group's name is a hash that would not tell a subfolder's.
func listKiro3(q Query, folder string) []Transcript {
	var logs []Transcript
	for _, group := range q.namesIn(folder) {
		if group == "cli" {
			continue
		}
		var sessions []Transcript
		var paths []gjson.Result
		for _, name := range q.namesIn(filepath.Join(folder, group)) {
			dir := filepath.Join(folder, group, name)
			sessions = append(sessions, Transcript{Path: filepath.Join(dir, "messages.jsonl")})
			if len(paths) == 0 {
				paths = kiroSession(dir).Get("workspacePaths").Array()
			}
		}
		for _, path := range paths {
			if inProject(q.Workspace, path.Str) {
				logs = append(logs, startedIn(path.Str, sessions)...)
				break
			}
		}
	}
	return logs
}

func readKiro2(s *stream) func(gjson.Result) {
	return func(record gjson.Result) {
		speaker, data := record.Get("kind").Str, record.Get("data")
		s.at(data.Get("meta.timestamp"))
		each(data.Get("content"), func(block gjson.Result) {
			switch kind, data := block.Get("kind").Str, block.Get("data"); {
			case kind == "text" && speaker == "Prompt":
				s.typed(data.Str)
			case kind == "text" && speaker == "AssistantMessage":
				s.sayMixed(Agent, data.Str)
			case kind == "thinking":
				s.say(Reasoning, textOf(data))
			case kind == "toolUse":
				tool, input := data.Get("name").Str, data.Get("input")
				s.call(data.Get("toolUseId").Str, tool, input, s.kiroTasks(tool, input))
			case kind == "toolResult":
				s.kiroResult(data)
			}
		})
	}
}

func (s *stream) kiroResult(result gjson.Result) {
	failed := !strings.EqualFold(result.Get("status").Str, "success")
	var parts []string
	each(result.Get("content.#.data"), func(data gjson.Result) {
		if status := data.Get("exit_status"); data.IsObject() && status.Exists() {
			failed = failed || !strings.HasSuffix(" "+status.String(), " 0")
			parts = append(parts, data.Get("stdout").Str+data.Get("stderr").Str)
		} else {
			parts = append(parts, data.String())
		}
	})
	s.result(result.Get("toolUseId").Str, strings.Join(parts, "\n"), failed)
}

func (s *stream) kiroTasks(tool string, input gjson.Result) func(string) {
	if tool != "todo_list" {
		return nil
	}
	return func(output string) {
		// The answer has the whole list, but only in some versions.
		for _, list := range []gjson.Result{gjson.Get(output, "tasks"), input.Get("tasks")} {
			if replace := s.replaceTasks(list); replace != nil {
				replace(output)
				return
			}
		}
		each(input.Get("new_tasks"), func(item gjson.Result) { s.putTask(s.numbered(taskOf(item))) })
		mark := func(key string, status Status) {
			each(input.Get(key), func(id gjson.Result) { s.putTask(numberedTask{id.String(), Task{Status: status}}) })
		}
		mark("completed_task_ids", Completed)
		mark("remove_task_ids", Cancelled)
		s.emitTasks()
	}
}

func readKiro3(s *stream) func(gjson.Result) {
	return func(record gjson.Result) {
		s.at(record.Get("timestamp"))
		switch payload := record.Get("payload"); payload.Get("type").Str {
		case "user":
			s.typed(textOf(payload.Get("content")))
		case "assistant":
			if text := textOf(payload.Get("content")); payload.Get("operationType").Str == "Reasoning" {
				s.say(Reasoning, text)
			} else {
				s.sayMixed(Agent, text)
			}
		case "tool_call":
			s.kiro3Call(payload)
		case "tool_result":
			s.result(payload.Get("toolCallId").Str, textOf(payload.Get("content")), payload.Get("success").Type == gjson.False)
		case "session_metadata":
			if payload.Get("key").Str == "contextUsage" {
				s.report(Usage{Percent: payload.Get("value.usagePercentage").Num})
			}
		}
	}
}

// kiro3Call takes the record's word for what a tool that is not known here does.
func (s *stream) kiro3Call(payload gjson.Result) {
	id, tool, input := payload.Get("toolCallId").Str, payload.Get("toolName").Str, payload.Get("args")
	s.call(id, tool, input, s.kiroTasks(tool, input))
	action := map[string]action{"read": reads, "edit": modifies}[payload.Get("kind").Str]
	if c, path := s.calls[id], firstString(payload, "filePath", "args.path"); len(c.effects) == 0 && action != 0 && path != "" {
		c.path = resolve(s.dir, path)
		c.effects = []Event{effect(cmp.Or(s.tools[tool], action), c.path)}
		s.calls[id] = c
	}
}
