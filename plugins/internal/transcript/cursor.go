package transcript

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/carryover/carryover/configs/clients"
	"github.com/carryover/carryover/plugins/internal/lazy"
)

var cursorTools = map[string]action{
	"Read": reads, "ReadFile": reads, "Write": writes, "StrReplace": modifies, "Edit": modifies, "MultiEdit": modifies,
	"EditNotebook": modifies, "Delete": deletes, "ApplyPatch": patches, "Shell": runs, "TodoWrite": listsTasks,
}

func init() {
	formats = append(formats, &format{
		client: clients.Cursor,
		recognises: func(record gjson.Result) bool {
			return record.Get("role").Exists() && record.Get("message").IsObject() && !record.Get("type").Exists()
		},
		describe: func(t *Transcript, _ string) bool { return filepath.Base(filepath.Dir(t.Path)) == "subagents" },
		read:     readCursor,
		tools:    cursorTools,
		list:     listCursor,
		subagents: func(t Transcript) []Transcript {
			return Query{}.logsIn(filepath.Join(filepath.Dir(t.Path), "subagents"), "", ".jsonl")
		},
	})
}

// listCursor has only a folder's name to go by, as the logs hold no path. The
// name counts if every existing folder that it could stand for is the project's.
func listCursor(q Query, folder string) []Transcript {
	parent := filepath.Dir(q.Workspace)
	var logs []Transcript
	for _, project := range q.namesIn(folder) {
		name := cursorName(project)
		if !strings.HasPrefix(name+"-", cursorName(q.Workspace)+"-") {
			continue
		}
		dirs := foldersNamed(parent, name)
		ours := func(dir string) bool { return inProject(q.Workspace, dir) }
		if !slices.ContainsFunc(dirs, ours) {
			continue
		}
		root := filepath.Join(folder, project, "agent-transcripts")
		if twin := slices.IndexFunc(dirs, func(dir string) bool { return !ours(dir) }); twin >= 0 {
			if len(q.namesIn(root)) > 0 {
				q.report(fmt.Errorf("the transcripts in %s may be this workspace's or those of %s, as Cursor gives both folders one name; "+
					"pass one to summarize_context as transcript_path", root, dirs[twin]))
			}
			continue
		}
		found := q.logsIn(root, "", ".jsonl", ".txt")
		for _, id := range q.namesIn(root) {
			if !strings.Contains(id, ".") {
				found = append(found, Transcript{Path: filepath.Join(root, id, id+".jsonl")})
			}
		}
		logs = append(logs, startedIn(dirs[0], found)...)
	}
	return logs
}

// cursorName is a path as Cursor names its folder, but for letter case and
// runs of hyphens, which vary.
func cursorName(path string) string {
	return strings.ToLower(strings.Join(strings.FieldsFunc(path, func(r rune) bool { return !isASCIIAlphanumeric(r) }), "-"))
}

// foldersNamed returns the folders below dir that have that cursorName.
func foldersNamed(dir, name string) []string {
	var found []string
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		if own := cursorName(path); own == name {
			found = append(found, path)
		} else if strings.HasPrefix(name, own+"-") {
			found = append(found, foldersNamed(path, name)...)
		}
	}
	return found
}

func readCursor(s *stream) func(gjson.Result) {
	return func(record gjson.Result) {
		role := record.Get("role").Str
		if role == "" && record.Get("status").Str == "error" {
			s.say(Error, strings.TrimSpace("The turn ended with an error. "+record.Get("error").Str))
		}
		if role == "" && record.Get("status").Str == "aborted" {
			s.emit(Event{Kind: Interrupt})
		}
		each(record.Get("message.content"), func(block gjson.Result) {
			switch kind := block.Get("type").Str; {
			case kind == "tool_use":
				s.cursorCall(block.Get("name").Str, block.Get("input"))
			case kind == "thinking":
				s.say(Reasoning, block.Get("thinking").Str)
			case role == "user":
				s.cursorTyped(textOf(block))
			case role == "assistant":
				s.sayMixed(Agent, strings.TrimSuffix(strings.TrimSpace(textOf(block)), "[REDACTED]"))
			}
		})
	}
}

var cursorTimestamp = lazy.Pattern(`<timestamp>(.+?) \(UTC([+-]\d+)?(?::(\d+))?\)</timestamp>`)

// cursorTyped takes the person's words from within the client's wrapping.
func (s *stream) cursorTyped(text string) {
	before, rest, wrapped := strings.Cut(text, "<user_query>")
	if !wrapped {
		s.typed(text)
		return
	}
	if match := cursorTimestamp().FindStringSubmatch(before); match != nil {
		offset, _ := time.ParseDuration(match[2] + "h0" + match[3] + "m") // zero for plain UTC
		if local, err := time.Parse("Monday, Jan 2, 2006, 3:04 PM", match[1]); err == nil {
			s.time = local.Add(-offset)
		}
	}
	words, after, _ := strings.Cut(rest, "</user_query>")
	s.say(Injected, before)
	s.marked = true
	s.typed(words)
	s.marked = false
	s.say(Injected, after)
}

// cursorCall takes a call to have succeeded, as no result is recorded.
func (s *stream) cursorCall(tool string, input gjson.Result) {
	var onSuccess func(string)
	if todos := input.Get("todos"); tool == "TodoWrite" && input.Get("merge").Bool() {
		onSuccess = func(string) {
			each(todos, func(item gjson.Result) { s.putTask(s.numbered(taskOf(item))) })
			s.emitTasks()
		}
	}
	s.call("", tool, input, onSuccess)
	s.succeed("", "")
}
