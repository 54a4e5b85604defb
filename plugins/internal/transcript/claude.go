package transcript

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/carryover/carryover/plugins/internal/lazy"
)

// claudeRewinds drops what lies between two prompts with one parent: the
// person went back and asked again. Parallel tool calls branch too, but live on.
// So does a branch that a later record continues, as when a session is open in two terminals.
func claudeRewinds(dropped *retracted) func(string, extent) {
	prompts, seen := map[string]Position{}, map[string]bool{}
	// abandoned has the index of each dropped extent, by the id of its last record.
	abandoned := map[string]int{}
	var previous string
	return func(line string, at extent) {
		head, before := line[:min(len(line), shortHead)], previous
		if strings.Contains(head, `"parentUuid"`) {
			previous = line
		}
		if len(abandoned) > 0 && previous == line {
			if i, continued := abandoned[gjson.Get(head, "parentUuid").Str]; continued {
				dropped.extents[i] = extent{}
			}
		}
		if !strings.Contains(head, `"user"`) || strings.Contains(line, `"tool_use_id"`) {
			return
		}
		record := parseClaude(gjson.Parse(line))
		text := textOf(record.message.Get("content"))
		if record.kind != "user" || record.sidechain || record.meta || record.compactSummary || record.repeats(seen) ||
			hasAnyPrefix(text, "<", claudeInterrupted) && !strings.HasPrefix(text, "<command-message>") && record.origin != "human" {
			return
		}
		// A first prompt has no parent. Nor has any record of a log that does not link them.
		parent := cmp.Or(strings.Clone(record.parent), "the start of "+record.line.Get("sessionId").Str)
		if earlier, asked := prompts[parent]; asked && (record.parent != "" || previous == line && gjson.Get(before, "parentUuid").Str != "") {
			if last := firstString(gjson.Parse(before), "uuid"); last != "" {
				abandoned[last] = len(dropped.extents)
			}
			dropped.drop(earlier, at.start)
		}
		prompts[parent] = at.start
	}
}

type claudeRecord struct {
	kind, subtype, id, parent, cwd, branch    string
	sidechain, meta, compactSummary, apiError bool
	// origin says who sent a message in the person's role, in versions that note it.
	origin                                string
	timestamp, message, attachment, facts gjson.Result
	line                                  gjson.Result
}

// parseClaude takes the fields in one pass, as most follow the long message.
func parseClaude(line gjson.Result) claudeRecord {
	r := claudeRecord{line: line}
	line.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "type":
			r.kind = value.Str
		case "subtype":
			r.subtype = value.Str
		case "uuid":
			r.id = value.Str
		case "parentUuid":
			r.parent = value.Str
		case "cwd":
			r.cwd = value.Str
		case "gitBranch":
			r.branch = value.Str
		case "origin":
			r.origin = value.Get("kind").Str
		case "isSidechain":
			r.sidechain = value.Bool()
		case "isMeta":
			r.meta = value.Bool()
		case "isCompactSummary":
			r.compactSummary = value.Bool()
		case "isApiErrorMessage":
			r.apiError = value.Bool()
		case "timestamp":
			r.timestamp = value
		case "message":
			r.message = value
		case "attachment":
			r.attachment = value
		case "toolUseResult":
			r.facts = value
		}
		return true
	})
	return r
}

// repeats notes the record, and reports whether it was written before, as old ones are around a compaction.
func (r claudeRecord) repeats(seen map[string]bool) bool {
	if r.id == "" || seen[r.id] {
		return r.id != ""
	}
	seen[strings.Clone(r.id)] = true
	return false
}

type claudeReader struct {
	*stream
	// side reads the subagents' records that some versions write into the session's log.
	side  *claudeReader
	seen  map[string]bool
	queue claudeQueue
	// threads has the thread of each record, by its id.
	threads map[string]int
	// command is a slash command, until the next record shows whom it was for.
	command *slashCommand
	model   string
	window  int
}

func readClaude(s *stream) func(gjson.Result) {
	r := &claudeReader{stream: s, side: &claudeReader{stream: s.subagent()}, seen: map[string]bool{}, threads: map[string]int{}}
	s.atEnd = func() { r.settleCommand(false) }
	subagent := claudeFirst(s.head, "isSidechain").Bool()
	return func(line gjson.Result) {
		switch record := parseClaude(line); {
		case record.repeats(r.seen):
		case record.kind == "progress":
			r.follow(record)
			r.side.in(s.dir)
			r.side.read(parseClaude(line.Get("data.message")))
		case record.sidechain && !subagent:
			r.side.read(record)
		default:
			r.follow(record)
			r.read(record)
		}
	}
}

// follow gives a record the thread of its parent. A prompt starts one.
func (r *claudeReader) follow(record claudeRecord) {
	if record.id == "" {
		return
	}
	if record.kind == "user" && !record.meta && !record.message.Get("content.0.tool_use_id").Exists() {
		r.thread = len(r.threads) + 1
	} else if record.parent != "" { // a compaction has none
		r.thread = r.threads[record.parent]
	}
	r.threads[strings.Clone(record.id)] = r.thread
}

func (r *claudeReader) read(record claudeRecord) {
	r.at(record.timestamp)
	r.in(record.cwd)
	r.on(record.branch)
	switch record.kind {
	case "user":
		r.user(record)
	case "assistant":
		r.settleCommand(false)
		r.assistant(record)
	case "system":
		switch record.subtype {
		case "compact_boundary":
			r.emit(Event{Kind: Compaction})
		case "local_command":
			r.settleCommand(true)
		}
	case "queue-operation":
		r.prompt(r.queue.follow(record.line.Get("operation").Str, textOf(record.line.Get("content"))), "")
	case "attachment":
		if record.attachment.Get("type").Str != "queued_command" {
			r.say(Injected, textOf(record.attachment.Get("content")))
		} else if text := textOf(record.attachment.Get("prompt")); r.queue.isNews(text) {
			origin := record.attachment.Get("origin.kind").Str
			if mode := record.attachment.Get("commandMode").Str; mode != "prompt" {
				origin = cmp.Or(origin, mode)
			}
			r.prompt(text, origin)
		}
	case "pr-link":
		r.say(PullRequest, record.line.Get("prUrl").Str)
	}
}

func (r *claudeReader) user(record claudeRecord) {
	content := record.message.Get("content")
	switch {
	case record.compactSummary:
		r.emit(Event{Kind: Compaction, Text: claudeSummary(textOf(content))})
		return
	case record.meta:
		r.say(Injected, textOf(content))
		return
	}
	each(content, func(block gjson.Result) {
		if block.Get("type").Str == "tool_result" {
			r.toolResult(block, record.facts)
		} else if text := textOf(block); r.queue.isNews(text) {
			r.prompt(text, record.origin)
		}
	})
}

func (r *claudeReader) toolResult(block, facts gjson.Result) {
	id, output, failed := block.Get("tool_use_id").Str, textOf(block.Get("content")), block.Get("is_error").Bool()
	c := r.calls[id]
	switch {
	case failed && hasAnyPrefix(output, "The user doesn't want to", claudeInterrupted):
		output, words, _ := strings.Cut(output, "the user said:\n")
		words, _, _ = strings.Cut(words, "\n\nNote: The user's next")
		r.stopped(id, output)
		r.typed(words, claudeNotices...)
	case failed && c.command != "" && hasAnyPrefix(output, "<tool_use_error>", "Permission ", "Claude requested permissions", "This command requires approval"):
		r.stopped(id, output)
	case !failed && c.command != "" && (strings.HasPrefix(output, "Command running in background") || facts.Get("backgroundTaskId").Exists()):
		r.detach(id, id, "")
	default:
		r.result(id, output, failed)
	}
	if !failed && c.tool == "AskUserQuestion" {
		r.answers(facts.Get("answers"), output)
	} else if !failed && c.tool == "ExitPlanMode" {
		_, shown, _ := strings.Cut(output, "## Approved Plan")
		_, shown, _ = strings.Cut(shown, "\n")
		if plan := cmp.Or(facts.Get("plan").Str, shown, c.plan); plan != "" {
			r.emit(Event{Kind: Plan, Text: plan, Path: cmp.Or(firstString(facts, "filePath"), c.path)})
		}
	}
}

var claudeAnswer = lazy.Pattern(`(?s)"(.+?)"="(.*?)"(?:, |\.(?: You can now|$)| (?:user notes|selected preview):)`)

// answers takes the client's record of them, or else what it told the agent.
func (r *claudeReader) answers(answers gjson.Result, output string) {
	if !answers.IsObject() {
		for _, match := range claudeAnswer().FindAllStringSubmatch(output, -1) {
			r.answer(match[1], match[2])
		}
		return
	}
	answers.ForEach(func(question, answer gjson.Result) bool {
		r.answer(question.Str, textOf(answer))
		return true
	})
}

var claudeExitCode = lazy.Pattern(`exit code (\d+)`)

// backgroundEnd gives a command that went on in the background its result.
func (r *claudeReader) backgroundEnd(notice string) {
	id, status := inside(notice, "tool-use-id"), inside(notice, "status")
	if code := captured(claudeExitCode, inside(notice, "summary")); status == "completed" || status == "failed" {
		r.rejoin(id, "", status == "failed" || cmp.Or(code, "0") != "0")
	} else if r.detached[id] != "" {
		delete(r.detached, id)
		r.stopped(id, "")
	} else if !r.fromTop {
		r.stopped("", "")
	}
}

func (r *claudeReader) assistant(record claudeRecord) {
	content, model := record.message.Get("content"), record.message.Get("model").Str
	if record.apiError {
		r.say(Error, textOf(content))
		return
	}
	if model == "<synthetic>" {
		r.say(Injected, textOf(content))
		return
	}
	r.queue.absorbed, r.interim = nil, record.message.Get("stop_reason").Str == "tool_use"
	each(content, func(block gjson.Result) {
		switch block.Get("type").Str {
		case "thinking":
			r.say(Reasoning, block.Get("thinking").Str)
		case "tool_use":
			id, tool, input := block.Get("id").Str, block.Get("name").Str, block.Get("input")
			r.call(id, tool, input, r.claudeTasks(tool, input))
			if c := r.calls[id]; tool == "ExitPlanMode" {
				c.plan, c.path = firstString(input, "plan"), firstString(input, "planFilePath")
				r.calls[strings.Clone(id)] = c
			}
		default:
			r.sayMixed(Agent, textOf(block))
		}
	})
	// Each line of a reply repeats its usage, so the last is the figure. That of
	// a request with several passes is their sum, and the last pass is the fill.
	usage := record.message.Get("usage")
	each(usage.Get("iterations"), func(pass gjson.Result) {
		if kind := pass.Get("type").Str; kind == "message" || kind == "" {
			usage = pass
		}
	})
	if model != r.model {
		r.model, r.window = strings.Clone(model), claudeWindow(model, record.message.Get("id").Str)
	}
	r.report(Usage{ModelWindow: r.window, Tokens: int(usage.Get("input_tokens").Int() +
		usage.Get("cache_creation_input_tokens").Int() + usage.Get("cache_read_input_tokens").Int())})
}

var claudeTaskNumber = lazy.Pattern(`^Task #(\S+)`)

func (s *stream) claudeTasks(tool string, input gjson.Result) func(string) {
	switch tool {
	case "TaskCreate":
		return func(output string) {
			task := taskOf(input)
			task.id, task.Status = cmp.Or(captured(claudeTaskNumber, output), task.id), cmp.Or(task.Status, Pending)
			s.putTask(s.numbered(task))
			s.emitTasks()
		}
	case "TaskUpdate":
		return func(string) {
			task := taskOf(input)
			task.id, task.Text = strings.Clone(input.Get("taskId").String()), clean(firstString(input, "subject"))
			s.putTask(task)
			s.emitTasks()
		}
	}
	return nil
}
