package transcript

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/carryover/carryover/plugins/internal/lazy"
)

// action is what a client's tool does when it succeeds.
type action int

const (
	reads action = iota + 1
	writes
	modifies
	deletes
	// runs takes a shell command, and patches takes text that holds a patch.
	runs
	patches
	// listsTasks takes the whole task list as "todos".
	listsTasks
)

// maxOpenCalls bounds the memory of a log whose calls never get results.
const maxOpenCalls = 1000

// call is a tool call that awaits its result.
type call struct {
	tool, command, path string
	// plan is what the call asks the person to approve.
	plan string
	// effects are emitted, and then onSuccess runs, if the call succeeds.
	effects   []Event
	onSuccess func(output string)
}

// call emits a tool call, and keeps what its success will mean. input is an
// object of arguments, or the tool's raw text. onSuccess may be nil.
func (s *stream) call(id, tool string, input gjson.Result, onSuccess func(output string)) {
	c := call{tool: strings.Clone(tool), onSuccess: onSuccess}
	switch action := s.tools[tool]; action {
	case runs:
		c.command = commandOf(input)
		dir := resolve(s.dir, firstString(input, "workdir", "working_directory", "working_dir", "dir_path", "directory", "cwd"))
		c.effects = commandEffects(cmp.Or(dir, s.dir), c.command)
	case patches:
		c.effects = patchEffects(s.dir, cmp.Or(input.Str, firstString(input, "input", "patch", "patchText")))
	case listsTasks:
		if onSuccess == nil {
			c.onSuccess = s.replaceTasks(input.Get("todos"))
		}
	case reads, writes, modifies, deletes:
		for _, path := range pathsOf(input) {
			c.effects = append(c.effects, effect(action, resolve(s.dir, path)))
		}
	default:
		// Some clients reach every MCP tool through one tool of their own.
		c.tool = cmp.Or(firstString(input, "toolName"), c.tool)
	}
	if len(c.effects) == 1 {
		c.path = c.effects[0].Path
	}
	if len(s.calls) >= maxOpenCalls {
		clear(s.calls)
	}
	id = strings.Clone(id)
	s.calls[id] = c
	s.emit(Event{Kind: ToolCall, Tool: c.tool, CallID: id, Command: c.command, Path: c.path, Text: input.String()})
}

// result emits a call's output, and what follows from its success.
func (s *stream) result(id, output string, failed bool) {
	s.emitResult(id, Event{Text: output, Failed: failed})
}

// stopped emits the result of a call that was refused or broken off.
func (s *stream) stopped(id, output string) {
	s.emitResult(id, Event{Text: output, Failed: true, Progress: Stopped})
}

// running emits the output so far of a command, whose call stays open.
func (s *stream) running(id, output string) {
	s.emitResult(id, Event{Text: output, Progress: Running})
}

// detach is running for a command that the client will refer to by a handle of its own.
func (s *stream) detach(id, handle, output string) {
	if s.detached == nil || len(s.detached) >= maxOpenCalls {
		s.detached = map[string]string{}
	}
	s.detached[strings.Clone(handle)] = strings.Clone(id)
	s.running(id, output)
}

// rejoin emits the result of a detached command, once. That of a command which may have
// started before the span has no call.
func (s *stream) rejoin(handle, output string, failed bool) {
	if id, known := s.detached[handle]; known {
		delete(s.detached, handle)
		s.result(id, output, failed)
	} else if !s.fromTop {
		s.result("", output, failed)
	}
}

func (s *stream) emitResult(id string, result Event) {
	c := s.calls[id]
	result.Kind, result.Tool, result.CallID, result.Command, result.Path = ToolResult, c.tool, strings.Clone(id), c.command, c.path
	if !result.Failed && result.Calls("resume_session", "resume") {
		result.Kind = Injected
	}
	s.emit(result)
	switch {
	case result.Failed:
		delete(s.calls, id)
	case result.Progress == Unreported: // it may have failed, and so have changed nothing
		c.effects = slices.DeleteFunc(c.effects, func(effect Event) bool { return effect.Kind == FileEdit })
		s.calls[result.CallID] = c
		s.succeed(id, result.Text)
	case result.Progress == Ended:
		s.succeed(id, result.Text)
	}
}

// Calls reports whether a call or its result is of one of Carryover's tools,
// given by its name and by its command's.
func (e Event) Calls(tool, command string) bool {
	if !strings.Contains(e.Command, "carryover") {
		server, found := strings.CutSuffix(e.Tool, tool)
		return found && (server == "" || !isASCIIAlphanumeric(rune(server[len(server)-1])))
	}
	return slices.ContainsFunc(Programs(e.Command), func(p Program) bool {
		words := operands(p.Words[1:], "--workspace")
		if p.Name() != "carryover" || len(words) == 0 || slices.Contains(p.Words, "--help") || slices.Contains(p.Words, "-h") {
			return false
		}
		return command == "" || words[0] == command || words[0] == tool || words[0] == "call" && slices.Contains(words, tool)
	})
}

func (s *stream) succeed(id, output string) {
	c := s.calls[id]
	delete(s.calls, id)
	for _, event := range c.effects {
		event.Tool, event.CallID = c.tool, strings.Clone(id)
		s.emit(event)
	}
	if c.onSuccess != nil {
		c.onSuccess(output)
	}
}

func effect(action action, path string) Event {
	if action < writes || action > deletes {
		return Event{Kind: FileRead, Path: path}
	}
	return Event{Kind: FileEdit, Path: path, Change: [...]Change{writes: Written, modifies: Modified, deletes: Deleted}[action]}
}

func resolve(dir, path string) string {
	if path == "" || isAbs(path) || strings.HasPrefix(path, "~") {
		return strings.Clone(path)
	}
	return filepath.Join(dir, strings.Clone(path))
}

func pathsOf(input gjson.Result) []string {
	if path := firstString(input, "file_path", "path", "notebook_path", "absolute_path", "target_file", "targetFile", "target_notebook", "filePath"); path != "" {
		return []string{path}
	}
	var paths []string
	for _, list := range []string{"paths", "operations.#.path"} {
		each(input.Get(list), func(path gjson.Result) {
			if path.Str != "" {
				paths = append(paths, path.Str)
			}
		})
	}
	return paths
}

// commandOf returns a command that is a string, or a list such as bash -lc SCRIPT.
func commandOf(input gjson.Result) string {
	if command := firstString(input, "command", "cmd"); command != "" {
		return clean(command)
	}
	var words []string
	each(input.Get("command"), func(word gjson.Result) { words = append(words, word.Str) })
	if script := len(words) - 1; script >= 2 && slices.Contains([]string{"-lc", "-c", "-Command"}, words[script-1]) {
		words = words[script:]
	}
	return clean(strings.Clone(strings.Join(words, " ")))
}

// A patch may stand in a script's string, where its lines end in a written \n.
var patchHeader = lazy.Pattern(`^(Add File|Update File|Delete File|Move to): (.+?)\s*(?:\\n(?:[-+@ ]|\*\*\*)|\n|$)`)

func patchEffects(dir, patch string) []Event {
	var effects []Event
	_, patch, _ = strings.Cut(patch, "*** Begin Patch")
	for {
		before, rest, found := strings.Cut(patch, "*** ")
		if patch = rest; !found {
			return effects
		}
		if !strings.HasSuffix(before, "\n") && !strings.HasSuffix(before, `\n`) {
			continue
		}
		match := patchHeader().FindStringSubmatch(rest[:min(len(rest), 4096)])
		if match == nil {
			continue
		}
		if match[1] == "Move to" && len(effects) > 0 {
			effects[len(effects)-1].Change = Deleted
		}
		action := cmp.Or(map[string]action{"Update File": modifies, "Delete File": deletes}[match[1]], writes)
		effects = append(effects, effect(action, resolve(dir, match[2])))
	}
}
