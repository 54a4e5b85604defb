package transcript

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/carryover/carryover/configs/clients"
	"github.com/carryover/carryover/plugins/internal/lazy"
)

// codexNotices start the messages that the client sends in the person's role, in versions that mark none.
var codexNotices = []string{
	"# AGENTS.md instructions", "<image", "</image>", "Warning: apply_patch was requested", "Warning: The maximum number of unified",
	"Warning: Your account was flagged", "Another language model started",
}

// codexRollbacks drops the turns that the person went back over.
func codexRollbacks(dropped *retracted) func(string, extent) {
	var turns []Position
	return func(line string, at extent) {
		switch start := line[:min(len(line), 512)]; {
		case strings.Contains(start, `"user"`):
			item := gjson.Get(line, "payload")
			typed := false
			if item.Get("type").Str == "message" && item.Get("role").Str == "user" {
				r := codexReader{stream: &stream{visit: func(event Event) {
					typed = typed || event.Kind == Person || strings.HasPrefix(event.Text, clients.PromptOpen)
				}}}
				r.message(item)
			}
			if typed {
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

type codexReader struct {
	*stream
	// direct holds the ids of the calls that the log has items for. A script's calls have only events.
	direct map[string]bool
	// processes holds, by the client's number, the calls of the commands that still run.
	processes map[string]string
	// polls holds, by its id, each call that asks after one of those.
	polls map[string]string
	// proposed is the agent's plan, until the person replies to it.
	proposed string
	// script is the JavaScript that runs, until the client logs a command of it.
	script string
}

func readCodex(s *stream) func(gjson.Result) {
	r := &codexReader{stream: s, direct: map[string]bool{}, processes: map[string]string{}, polls: map[string]string{}}
	return func(record gjson.Result) {
		kind, payload := record.Get("type").Str, record.Get("payload")
		if !payload.Exists() {
			r.item(record) // early versions wrote items without an envelope
			return
		}
		r.at(record.Get("timestamp"))
		switch kind {
		case "session_meta", "turn_context":
			r.in(payload.Get("cwd").Str)
			if r.branch == "" { // a fork's copy of its parent's record comes second
				r.on(payload.Get("git.branch").Str)
			}
		case "response_item":
			r.item(payload)
		case "event_msg":
			r.event(payload)
		case "compacted":
			summary := payload.Get("message").Str
			if strings.HasPrefix(summary, "Another language model started") {
				_, summary, _ = strings.Cut(summary, "\n")
			}
			r.emit(Event{Kind: Compaction, Text: summary})
		}
	}
}

func (r *codexReader) item(item gjson.Result) {
	id := firstString(item, "call_id")
	switch item.Get("type").Str {
	case "message":
		r.message(item)
	case "reasoning":
		r.say(Reasoning, textOf(item.Get("summary")))
	case "function_call":
		r.functionCall(id, item.Get("name").Str, item.Get("arguments"))
	case "custom_tool_call":
		r.direct[id] = true
		tool, input := item.Get("name").Str, item.Get("input")
		var onSuccess func(string)
		if tool == codexScript {
			r.script, onSuccess = input.Str, r.replaceTasks(scriptTasks(input.Str))
		}
		r.call(id, tool, input, onSuccess)
	case "local_shell_call":
		r.direct[id] = true
		r.call(id, "local_shell", item.Get("action"), nil)
	case "function_call_output", "custom_tool_call_output":
		r.output(id, textOf(item.Get("output")))
	}
}

func (r *codexReader) message(item gjson.Result) {
	role := item.Get("role").Str
	marks := item.Get("internal_chat_message_metadata_passthrough.content_item_metadata").Array()
	r.interim = item.Get("phase").Str == "commentary"
	for i, part := range item.Get("content").Array() {
		text, origin := textOf(part), ""
		if i < len(marks) {
			origin = marks[i].Get("provenance.type").Str
		}
		switch {
		case role == "assistant":
			if plan := inside(text, "proposed_plan"); plan != "" && strings.Contains(text, "</proposed_plan>") {
				r.proposed = strings.Clone(plan)
			}
			r.sayMixed(Agent, text)
		case role == "user" && (origin == "" || origin == "user" || origin == "unknown"):
			r.marked = origin == "user"
			r.prompt(text)
		default:
			r.say(Injected, text)
		}
	}
}

var codexRequestHeading = lazy.Pattern(`(?m)^## My request(?: for Codex)?:`)

// prompt separates the request from the files, tabs and comments that an editor puts before it.
func (r *codexReader) prompt(text string) {
	start := strings.TrimSpace(text)
	if at := codexRequestHeading().FindStringIndex(start); at != nil && hasAnyPrefix(start, "# ", "<") {
		r.say(Injected, start[:at[0]])
		text = strings.TrimSpace(start[at[1]:])
	} else if hasAnyPrefix(start, "# Context from my IDE setup", "# Files mentioned by the user") {
		r.say(Injected, text)
		return
	}
	r.typed(text, codexNotices...)
	// These are the words that the client sends when the person approves.
	if plan, found := strings.CutPrefix(start, "PLEASE IMPLEMENT THIS PLAN:"); found {
		r.say(Plan, plan)
	} else if start == "Implement the plan." {
		r.say(Plan, r.proposed)
	}
}

func (r *codexReader) functionCall(id, tool string, arguments gjson.Result) {
	if arguments.Type == gjson.String {
		arguments = gjson.Parse(arguments.Str)
	}
	var onSuccess func(string)
	switch tool {
	case "update_plan":
		onSuccess = r.replaceTasks(arguments.Get("plan"))
	case "request_user_input":
		onSuccess = func(output string) {
			answers := gjson.Get(output, "answers").Map()
			each(arguments.Get("questions"), func(question gjson.Result) {
				r.answer(question.Get("question").Str, textOf(answers[question.Get("id").Str].Get("answers")))
			})
		}
	case "write_stdin":
		r.polls[id] = strings.Clone(arguments.Get("session_id").String())
	}
	r.direct[id] = true
	r.call(id, tool, arguments, onSuccess)
}

var codexEnding = lazy.Pattern(`(?m)^(?:(?:Exit code:|Process exited with code) (-?\d+)|Process running with session ID (\d+))`)

// output reads the header that tells how a command ended, or that it has not.
func (r *codexReader) output(id, text string) {
	process := r.polls[id]
	delete(r.polls, id)
	if r.calls[id].tool == codexScript {
		r.scriptCommands(id, text)
	}
	switch {
	case strings.HasPrefix(text, `{"output"`):
		r.result(id, gjson.Get(text, "output").Str, gjson.Get(text, "metadata.exit_code").Int() != 0)
	case hasAnyPrefix(text, "Chunk ID:", "Exit code:", "Wall time:", "Command:", "Process "):
		header, body, found := strings.Cut(text, "\nOutput:\n")
		if !found {
			body = text
		}
		ending := codexEnding().FindStringSubmatch(header)
		if ending != nil && ending[2] != "" && process == "" {
			r.processes[strings.Clone(ending[2])] = id
			r.running(id, body)
			return
		}
		failed := ending != nil && ending[1] != "0" && ending[2] == ""
		if command, polled := r.processes[process]; polled {
			r.result(id, "", false)
			if id = command; ending == nil || ending[2] != "" {
				r.running(id, body)
				return
			}
			delete(r.processes, process)
		} else if process != "" && ending != nil && ending[2] == "" {
			r.rejoin(process, "", failed) // it started before the span
		}
		r.result(id, body, failed)
	case hasAnyPrefix(text, "patch rejected", "aborted", "exec command rejected") || strings.HasPrefix(text, "exec_command failed") && strings.Contains(text, "ejected"):
		r.stopped(id, text)
	default:
		r.result(id, text, hasAnyPrefix(text, "apply_patch verification failed", "invalid patch",
			"exec_command failed", "execution error", "failed ", "Script failed", "Script error", "unsupported "))
	}
}

// event passes over the events that repeat a response item.
func (r *codexReader) event(event gjson.Result) {
	switch event.Get("type").Str {
	case "token_count":
		info := event.Get("info")
		r.report(Usage{
			Tokens: int(info.Get("last_token_usage.total_tokens").Int()),
			Window: int(info.Get("model_context_window").Int()),
		})
	case "error":
		r.say(Error, event.Get("message").Str)
	case "task_complete":
		r.say(Error, event.Get("error.message").Str)
	case "turn_aborted":
		r.emit(Event{Kind: Interrupt})
	case "patch_apply_end":
		r.codexChanges(event.Get("call_id").Str, event.Get("changes"), event.Get("success").Bool())
	case "exec_command_end":
		r.commandEnd(firstString(event, "call_id"), event)
	case "item_completed":
		r.completed(event.Get("item"))
	}
}

// completed reads the client's own account of a call, which is all that there is of one made by a script.
func (r *codexReader) completed(item gjson.Result) {
	id, status := firstString(item, "id"), item.Get("status").Str
	switch item.Get("type").Str {
	case "FileChange":
		r.codexChanges(id, item.Get("changes"), status == "completed")
	case "CommandExecution":
		r.commandEnd(id, item)
	case "McpToolCall":
		if !r.direct[id] {
			r.call(id, "mcp__"+item.Get("server").Str+"__"+item.Get("tool").Str, item.Get("arguments"), nil)
			r.result(id, textOf(item.Get("result.content")), status != "completed" || item.Get("result.isError").Bool())
		}
	case "Plan":
		r.proposed = firstString(item, "text")
	}
}

// commandEnd tells of a command that a script ran, or that outlasted its call.
func (r *codexReader) commandEnd(id string, end gjson.Result) {
	if end.Get("source").Str == "user_shell" {
		return
	}
	if !r.direct[id] {
		dir := r.dir
		r.script = ""
		r.in(cmp.Or(pathOfURI(end.Get("cwd").Str), end.Get("cwd").Str))
		r.call(id, "exec_command", gjson.Parse(`{"command":`+cmp.Or(end.Get("command").Raw, `""`)+`}`), nil)
		r.dir = dir
	} else if process := end.Get("process_id").String(); r.processes[process] == id {
		delete(r.processes, process)
	} else {
		return
	}
	if output := end.Get("aggregated_output").Str; end.Get("status").Str == "declined" {
		r.stopped(id, output)
	} else {
		r.result(id, output, end.Get("exit_code").Int() != 0 || end.Get("status").Str == "failed")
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
	for id, c := range s.calls {
		if c.tool == codexScript {
			c.effects = nil
			s.calls[id] = c
		}
	}
	for _, event := range effects {
		s.emit(event)
	}
}
