package transcript

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/carryover/carryover/plugins/internal/lazy"
)

func init() {
	formats = append(formats, &format{
		client: "codex",
		recognises: func(record gjson.Result) bool {
			switch record.Get("type").Str {
			case "session_meta", "response_item", "event_msg", "turn_context":
				return record.Get("payload").Exists()
			case "message":
				return record.Get("role").Exists()
			case "function_call":
				return record.Get("call_id").Exists()
			}
			return record.Get("record_type").Str == "state"
		},
		describe: func(t *Transcript, head string) bool {
			meta := gjson.Get(head, "payload")
			t.ID, t.Dir = firstString(meta, "id"), firstString(meta, "cwd")
			return meta.Get("source.subagent").Exists() || meta.Get("thread_source").Str == "subagent"
		},
		read: readCodex,
		tools: map[string]action{
			"exec_command": runs, "shell": runs, "shell_command": runs, "local_shell": runs,
			"apply_patch": patches, "exec": patches, "read_file": reads,
		},
		folders: func() []string {
			home := clientFolder("CODEX_HOME", ".codex")
			return []string{filepath.Join(home, "sessions"), filepath.Join(home, "archived_sessions")}
		},
		list:         func(folder, _ string) []Transcript { return listCodex(folder, 3) },
		retractions:  codexRollbacks,
		reportsUsage: true,
	})
}

// listCodex lists every project's logs, as the folders are dates.
func listCodex(folder string, depth int) []Transcript {
	var logs []Transcript
	for _, name := range namesIn(folder) {
		path := folder + string(filepath.Separator) + name
		switch {
		case strings.HasSuffix(name, ".jsonl"), strings.HasSuffix(name, ".jsonl"+compressedExt):
			logs = append(logs, Transcript{Path: path})
		case depth > 0 && !strings.Contains(name, "."):
			logs = append(logs, listCodex(path, depth-1)...)
		}
	}
	return logs
}

var codexInjected = []string{"# AGENTS.md instructions", "<skill>", "<user_action>", "<image", "</image>"}

// codexRollbacks drops the turns that the person went back over.
func codexRollbacks(dropped *retracted) func(string, extent) {
	var turns []Position
	return func(line string, at extent) {
		switch start := line[:min(len(line), 512)]; {
		case strings.Contains(start, `"user"`):
			item := gjson.Get(line, "payload")
			if item.Get("role").Str == "user" && !hasAnyPrefix(textOf(item.Get("content")), "<", codexInjected[0]) {
				turns = append(turns, at.start)
			}
		case strings.Contains(start, `"thread_rolled_back"`):
			count := int(gjson.Get(line, "payload.num_turns").Int())
			if count > len(turns) {
				dropped.drop(dropped.from, at.start)
				turns = nil
			} else if count > 0 {
				dropped.drop(turns[len(turns)-count], at.start)
				turns = turns[:len(turns)-count]
			}
		}
	}
}

func readCodex(s *stream) func(gjson.Result) {
	return func(record gjson.Result) {
		kind, payload := record.Get("type").Str, record.Get("payload")
		if !payload.Exists() {
			s.codexItem(record) // early versions wrote items without an envelope
			return
		}
		s.at(record.Get("timestamp"))
		switch kind {
		case "session_meta", "turn_context":
			s.in(payload.Get("cwd").Str)
		case "response_item":
			s.codexItem(payload)
		case "event_msg":
			s.codexEvent(payload)
		case "compacted":
			s.emit(Event{Kind: Compaction, Text: payload.Get("message").Str})
		}
	}
}

func (s *stream) codexItem(item gjson.Result) {
	switch item.Get("type").Str {
	case "message":
		role := item.Get("role").Str
		each(item.Get("content"), func(part gjson.Result) {
			switch text := textOf(part); role {
			case "user":
				s.codexTyped(text)
			case "assistant":
				s.sayMixed(Agent, text)
			default:
				s.say(Injected, text)
			}
		})
	case "reasoning":
		s.say(Reasoning, textOf(item.Get("summary")))
	case "function_call":
		tool, arguments := item.Get("name").Str, item.Get("arguments")
		if arguments.Type == gjson.String {
			arguments = gjson.Parse(arguments.Str)
		}
		var onSuccess func(string)
		if tool == "update_plan" {
			onSuccess = s.replaceTasks(arguments.Get("plan"))
		}
		s.call(item.Get("call_id").Str, tool, arguments, onSuccess)
	case "custom_tool_call":
		s.call(item.Get("call_id").Str, item.Get("name").Str, item.Get("input"), nil)
	case "local_shell_call":
		s.call(item.Get("call_id").Str, "local_shell", item.Get("action"), nil)
	case "function_call_output", "custom_tool_call_output":
		output, failed := codexOutput(textOf(item.Get("output")))
		s.result(item.Get("call_id").Str, output, failed)
	}
}

// codexTyped separates the request from the open files that an editor puts before it.
func (s *stream) codexTyped(text string) {
	if strings.HasPrefix(text, "# Context from my IDE setup") {
		context, request, _ := strings.Cut(text, "## My request for Codex:")
		s.say(Injected, context)
		text = request
	}
	s.typed(text, codexInjected...)
}

var codexExitCode = lazy.Pattern(`(?m)^(?:Exit code:|Process exited with code) (-?\d+)`)

// codexOutput takes off the header that tells how a command ended.
func codexOutput(text string) (output string, failed bool) {
	if strings.HasPrefix(text, `{"output"`) {
		return gjson.Get(text, "output").Str, gjson.Get(text, "metadata.exit_code").Int() != 0
	}
	if hasAnyPrefix(text, "Chunk ID:", "Exit code:", "Wall time:", "Command:", "Process ") {
		header, body, found := strings.Cut(text, "\nOutput:\n")
		match := codexExitCode().FindStringSubmatch(header)
		if found {
			text = body
		}
		return text, match != nil && match[1] != "0"
	}
	return text, hasAnyPrefix(text, "apply_patch verification failed", "patch rejected", "invalid patch", "aborted",
		"exec command rejected", "exec_command failed", "execution error", "failed ", "Script failed", "Script error", "unsupported ")
}

// codexEvent passes over the events that repeat a response item.
func (s *stream) codexEvent(event gjson.Result) {
	switch event.Get("type").Str {
	case "token_count":
		info := event.Get("info")
		s.report(Usage{
			Tokens: int(info.Get("last_token_usage.total_tokens").Int()),
			Window: int(info.Get("model_context_window").Int()),
		})
	case "error":
		s.say(Error, event.Get("message").Str)
	case "patch_apply_end":
		s.codexChanges(event.Get("call_id").Str, event.Get("changes"), event.Get("success").Bool())
	case "item_completed":
		if item := event.Get("item"); item.Get("type").Str == "FileChange" {
			s.codexChanges(item.Get("id").Str, item.Get("changes"), item.Get("status").Str == "completed")
		}
	}
}

// codexChanges puts the client's own account of a patch in place of what the
// patch's text promised. A patch that a script applied has no call of its own.
func (s *stream) codexChanges(id string, changes gjson.Result, applied bool) {
	var effects []Event
	changes.ForEach(func(path, change gjson.Result) bool {
		action := cmp.Or(map[string]action{"add": writes, "delete": deletes}[change.Get("type").Str], modifies)
		if moved := change.Get("move_path").Str; moved != "" {
			effects, action = append(effects, effect(writes, resolve(s.dir, moved))), deletes
		}
		if path.Str != "" {
			effects = append(effects, effect(action, resolve(s.dir, path.Str)))
		}
		return true
	})
	if !applied {
		effects = nil
	}
	if c, open := s.calls[id]; open {
		c.effects = effects
		s.calls[id] = c
		return
	}
	for _, event := range effects {
		s.emit(event)
	}
}
