package transcript

import (
	"cmp"
	"path/filepath"
	"strings"
	"unicode/utf16"

	"github.com/tidwall/gjson"

	"github.com/carryover/carryover/plugins/internal/lazy"
)

func init() {
	formats = append(formats, &format{
		client: "claude-code",
		recognises: func(record gjson.Result) bool {
			switch record.Get("type").Str {
			case "user", "assistant":
				return record.Get("message").IsObject() || record.Get("parentUuid").Exists()
			case "file-history-snapshot", "queue-operation", "permission-mode":
				return true
			}
			return record.Get("parentUuid").Exists() || record.Get("leafUuid").Exists()
		},
		describe: describeClaude,
		read:     readClaude,
		tools: map[string]action{
			"Read": reads, "Write": writes, "Edit": modifies, "MultiEdit": modifies, "NotebookEdit": modifies,
			"Bash": runs, "PowerShell": runs,
		},
		folders: func() []string {
			return []string{
				filepath.Join(clientFolder("CLAUDE_CONFIG_DIR", ".claude"), "projects"),
				inHome("", ".config", "claude", "projects"),
			}
		},
		list:         listClaude,
		retractions:  claudeRewinds,
		reportsUsage: true,
	})
}

// listClaude takes every folder whose name could be the workspace's or a
// subfolder's. The name cannot be reversed, so the records' cwd decides.
func listClaude(folder, workspace string) []Transcript {
	const maxName = 200
	var name []byte
	for _, unit := range utf16.Encode([]rune(workspace)) {
		if !isASCIIAlphanumeric(rune(unit)) {
			unit = '-'
		}
		name = append(name, byte(unit))
	}
	prefix := strings.ToLower(string(name[:min(len(name), maxName)]))
	var logs []Transcript
	for _, project := range namesIn(folder) {
		if rest, ok := strings.CutPrefix(strings.ToLower(project), prefix); ok && (rest == "" || rest[0] == '-' || len(name) >= maxName) {
			logs = append(logs, logsIn(filepath.Join(folder, project), "", ".jsonl")...)
		}
	}
	return logs
}

func isASCIIAlphanumeric(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}

func describeClaude(t *Transcript, head string) bool {
	t.Dir = claudeFirst(head, "cwd").Str
	if t.Dir == "" && len(head) > shortHead && t.Size > headSize {
		// The folder follows the first message, which may be a long paste.
		t.Dir = claudeFirst(readHead(t.Path, 2*maxRecord), "cwd").Str
	}
	t.Dir = strings.Clone(t.Dir)
	return claudeFirst(head, "isSidechain").Bool() || strings.HasPrefix(filepath.Base(t.Path), "agent-")
}

// claudeFirst returns a field of the first whole record that has it.
func claudeFirst(head, field string) gjson.Result {
	for line := range strings.Lines(head) {
		if value := gjson.Get(line, field); value.Exists() && (value.Type != gjson.String || strings.HasSuffix(value.Raw, `"`)) {
			return value
		}
	}
	return gjson.Result{}
}

// claudeRewinds drops what lies between two prompts with one parent: the
// person went back and asked again. Parallel tool calls branch too, but live on.
func claudeRewinds(dropped *retracted) func(string, extent) {
	prompts := map[string]Position{}
	return func(line string, at extent) {
		if !strings.Contains(line[:min(len(line), shortHead)], `"user"`) || strings.Contains(line, `"tool_use_id"`) {
			return
		}
		record := parseClaude(gjson.Parse(line))
		if record.kind != "user" || record.parent == "" || record.sidechain || record.meta || record.compactSummary ||
			hasAnyPrefix(textOf(record.message.Get("content")), "<", claudeInterrupted) {
			return
		}
		if earlier, ok := prompts[record.parent]; ok {
			dropped.drop(earlier, at.start)
		}
		prompts[strings.Clone(record.parent)] = at.start
	}
}

type claudeRecord struct {
	kind, subtype, parent, cwd                string
	sidechain, meta, compactSummary, apiError bool
	timestamp, message, attachment            gjson.Result
}

// parseClaude takes the fields in one pass, as most follow the long message.
func parseClaude(line gjson.Result) (r claudeRecord) {
	line.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "type":
			r.kind = value.Str
		case "subtype":
			r.subtype = value.Str
		case "parentUuid":
			r.parent = value.Str
		case "cwd":
			r.cwd = value.Str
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
		}
		return true
	})
	return r
}

const (
	claudeInterrupted = "[Request interrupted by user"
	// claudeRefusal comes before the words with which the person refused a tool.
	claudeRefusal = "the user said:\n"
)

func readClaude(s *stream) func(gjson.Result) {
	subagent := claudeFirst(s.head, "isSidechain").Bool()
	return func(line gjson.Result) {
		record := parseClaude(line)
		if record.sidechain && !subagent {
			return
		}
		s.at(record.timestamp)
		s.in(record.cwd)
		switch record.kind {
		case "user":
			s.claudeUser(record)
		case "assistant":
			s.claudeAssistant(record)
		case "system":
			if record.subtype == "compact_boundary" {
				s.emit(Event{Kind: Compaction})
			}
		case "attachment":
			// What the person types while the agent works arrives as an attachment.
			if record.attachment.Get("type").Str == "queued_command" {
				s.typed(textOf(record.attachment.Get("prompt")))
			} else {
				s.say(Injected, textOf(record.attachment.Get("content")))
			}
		}
	}
}

func (s *stream) claudeUser(record claudeRecord) {
	content := record.message.Get("content")
	switch {
	case record.compactSummary:
		s.emit(Event{Kind: Compaction, Text: textOf(content)})
		return
	case record.meta:
		s.say(Injected, textOf(content))
		return
	}
	each(content, func(block gjson.Result) {
		if block.Get("type").Str != "tool_result" {
			s.typed(textOf(block), claudeInterrupted)
			return
		}
		output, failed := textOf(block.Get("content")), block.Get("is_error").Bool()
		words := ""
		if failed && strings.HasPrefix(output, "The user doesn't want to") {
			output, words, _ = strings.Cut(output, claudeRefusal)
		}
		s.result(block.Get("tool_use_id").Str, output, failed)
		s.typed(words)
	})
}

func (s *stream) claudeAssistant(record claudeRecord) {
	content := record.message.Get("content")
	if record.apiError {
		s.say(Error, textOf(content))
		return
	}
	if record.message.Get("model").Str == "<synthetic>" {
		s.say(Injected, textOf(content))
		return
	}
	each(content, func(block gjson.Result) {
		switch block.Get("type").Str {
		case "thinking":
			s.say(Reasoning, block.Get("thinking").Str)
		case "tool_use":
			tool, input := block.Get("name").Str, block.Get("input")
			s.call(block.Get("id").Str, tool, input, s.claudeTasks(tool, input))
		default:
			s.sayMixed(Agent, textOf(block))
		}
	})
	// Each line of a reply repeats its usage, so the last is the figure.
	usage := record.message.Get("usage")
	s.report(Usage{Tokens: int(usage.Get("input_tokens").Int() +
		usage.Get("cache_creation_input_tokens").Int() + usage.Get("cache_read_input_tokens").Int())})
}

var claudeTaskNumber = lazy.Pattern(`^Task #(\S+)`)

func (s *stream) claudeTasks(tool string, input gjson.Result) func(string) {
	switch tool {
	case "TodoWrite":
		return s.replaceTasks(input.Get("todos"))
	case "TaskCreate":
		return func(output string) {
			task := taskOf(input)
			if match := claudeTaskNumber().FindStringSubmatch(output); match != nil {
				task.id = strings.Clone(match[1])
			}
			task.Status = cmp.Or(task.Status, Pending)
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
