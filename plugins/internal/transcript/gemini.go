package transcript

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/carryover/carryover/configs/clients"
	"github.com/carryover/carryover/plugins/internal/lazy"
)

func init() {
	formats = append(formats, &format{
		client: clients.Gemini,
		recognises: func(record gjson.Result) bool {
			return record.Get("projectHash").Exists() || record.Get("$set").IsObject() || record.Get("type").Str == "gemini"
		},
		describe: func(t *Transcript, head string) bool {
			t.ID = firstString(gjson.Parse(head), "sessionId")
			t.Dir = cmp.Or(t.Dir, geminiRoot(filepath.Dir(filepath.Dir(t.Path))))
			return gjson.Get(head, "kind").Str == "subagent"
		},
		read: readGemini,
		tools: map[string]action{
			"read_file": reads, "write_file": writes, "replace": modifies, "run_shell_command": runs, "write_todos": listsTasks,
		},
		list:        listGemini,
		retractions: geminiReplay,
		subagents: func(t Transcript) []Transcript {
			if !filepath.IsLocal(t.ID) {
				return nil
			}
			return Query{}.logsIn(filepath.Join(filepath.Dir(t.Path), t.ID), "", ".jsonl", ".json")
		},
		reportsUsage:  true,
		silentAtLimit: true,
		asLines: func(head string) func(io.Reader) io.Reader {
			if !gjson.Get(head, "messages").Exists() {
				return nil
			}
			return func(r io.Reader) io.Reader { return &geminiMessages{decoder: json.NewDecoder(r)} }
		},
	})
}

func geminiRoot(project string) string {
	return strings.TrimSpace(readHead(filepath.Join(project, ".project_root"), shortHead))
}

func listGemini(q Query, folder string) []Transcript {
	hash := sha256.Sum256([]byte(q.Workspace))
	roots := map[string]string{hex.EncodeToString(hash[:]): q.Workspace}
	gjson.Get(readHead(filepath.Join(filepath.Dir(folder), "projects.json"), maxRecord), "projects").
		ForEach(func(path, name gjson.Result) bool {
			roots[name.Str] = path.Str
			return true
		})
	var logs []Transcript
	for _, name := range q.namesIn(folder) {
		project := filepath.Join(folder, name)
		if root := cmp.Or(geminiRoot(project), roots[name]); inProject(q.Workspace, root) {
			logs = append(logs, startedIn(root, q.logsIn(filepath.Join(project, "chats"), "session-", ".jsonl", ".json"))...)
		}
	}
	return logs
}

const (
	geminiSnapshot = "<state_snapshot>"
	// referencedFiles parts the person's words from the files that they named with @.
	referencedFiles = "--- Content from referenced files ---"
)

// geminiReplay drops the messages that the log later replaces or rewinds. What
// a compression replaces did happen, and stays.
func geminiReplay(dropped *retracted) func(string, extent) {
	type versions struct {
		first Position
		last  extent
	}
	messages := map[string]versions{}
	dropped.replaced = map[Position]bool{}
	return func(line string, at extent) {
		record := gjson.Parse(line)
		if !strings.HasSuffix(line, "\n") && !json.Valid([]byte(line)) {
			return
		}
		if id := record.Get("id").Str; id != "" {
			message, repeated := messages[id]
			if repeated {
				dropped.replaced[message.last.start] = true
			} else {
				message.first = at.start
			}
			message.last = at
			messages[strings.Clone(id)] = message
		} else if target := record.Get("$rewindTo"); target.Exists() {
			dropped.drop(cmp.Or(messages[target.Str].first, dropped.from), at.start)
		} else if history := record.Get("$set.messages"); history.IsArray() && dropped.from == 0 && geminiSummary(history) == "" {
			kept := map[string]versions{}
			each(history, func(message gjson.Result) {
				id := firstString(message, "id")
				kept[id] = cmp.Or(messages[id], versions{first: at.start})
				delete(messages, id)
			})
			for _, message := range messages {
				dropped.drop(message.last.start, message.last.end)
				dropped.replaced[message.last.start] = true
			}
			messages = kept
		}
	}
}

func geminiSummary(history gjson.Result) (summary string) {
	each(history, func(message gjson.Result) {
		if text := textOf(message.Get("content")); summary == "" && strings.Contains(text, geminiSnapshot) {
			summary = text
		}
	})
	return summary
}

func readGemini(s *stream) func(gjson.Result) {
	seen := map[string]bool{}
	read := func(message gjson.Result) {
		seen[firstString(message, "id")] = true
		s.geminiMessage(message)
	}
	return func(record gjson.Result) {
		history := record.Get("$set.messages")
		if !history.IsArray() {
			read(record)
		} else if summary := geminiSummary(history); summary != "" {
			s.emit(Event{Kind: Compaction, Text: summary})
		} else if s.fromTop { // from elsewhere, old messages cannot be told from new
			for _, message := range slices.DeleteFunc(history.Array(), func(m gjson.Result) bool { return seen[m.Get("id").Str] }) {
				read(message)
			}
		}
	}
}

func (s *stream) geminiMessage(message gjson.Result) {
	s.at(message.Get("timestamp"))
	switch content := message.Get("content"); message.Get("type").Str {
	case "user":
		words, files, _ := strings.Cut(textOf(content), referencedFiles)
		s.typed(words, "System: ")
		s.say(Injected, files)
	case "error":
		s.say(Error, textOf(content))
	case "info":
		if textOf(content) == "Request cancelled." {
			s.emit(Event{Kind: Interrupt})
		}
	case "gemini":
		s.say(Reasoning, textOf(message.Get("thoughts.#.description")))
		s.sayMixed(Agent, textOf(content))
		s.report(Usage{Tokens: int(message.Get("tokens.input").Int()), Window: geminiWindow(message.Get("model").Str)})
		each(message.Get("toolCalls"), s.geminiCall)
	}
}

// geminiWindow is not in the log, but is what the client itself takes for a model.
func geminiWindow(model string) int {
	if strings.HasPrefix(model, "gemma-4") {
		return 256_000
	}
	return 1 << 20
}

var geminiExitCode = lazy.Pattern(`\nExit Code: -?[1-9]`)

func (s *stream) geminiCall(call gjson.Result) {
	id, tool := call.Get("id").Str, call.Get("name").Str
	s.call(id, tool, call.Get("args"), nil)
	if status := call.Get("status").Str; status == "success" || status == "error" || status == "cancelled" {
		result := call.Get("result")
		response := result.Get("0.functionResponse.response")
		output := cmp.Or(response.Get("output").Str, response.Get("error").Str, textOf(result))
		if s.tools[tool] == runs {
			output, _, _ = strings.Cut(strings.TrimPrefix(output, "Output: "), "\nProcess Group PGID:")
		}
		if status == "cancelled" {
			s.stopped(id, output)
			return
		}
		s.result(id, output, status != "success" || s.tools[tool] == runs && geminiExitCode().MatchString(output))
	}
}

// geminiMessages reads the older format, one object with a list of messages,
// as one message a line. A file that is being rewritten ends where it breaks.
type geminiMessages struct {
	decoder *json.Decoder
	inList  bool
	line    bytes.Buffer
}

func (g *geminiMessages) Read(p []byte) (int, error) {
	if !g.inList {
		g.inList = true
		_, err := g.decoder.Token()
		for key := json.Token(nil); err == nil && key != "messages"; {
			if key, err = g.decoder.Token(); key != "messages" {
				err = g.decoder.Decode(new(json.RawMessage))
			}
		}
		_, _ = g.decoder.Token() // the list's bracket; a fault shows again below
	}
	if g.line.Len() == 0 {
		var message json.RawMessage
		if !g.decoder.More() || g.decoder.Decode(&message) != nil || json.Compact(&g.line, message) != nil {
			return 0, io.EOF
		}
		g.line.WriteByte('\n')
	}
	return g.line.Read(p)
}
