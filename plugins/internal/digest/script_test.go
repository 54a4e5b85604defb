package digest_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/carryover/carryover/plugins/internal/digest"
	"github.com/carryover/carryover/plugins/internal/transcript"
)

const workspace = "/project"

// script is a conversation in shorthand, played as a Claude Code log and as text:
//
//	U: text, A: text          a message, which runs on to the next marker
//	@read, @edit, @badedit, @delete PATH
//	@run, @fail COMMAND => OUTPUT
//	@todo +done | >in hand | pending
//	@stop ERROR               the client's own failure
//	@code                     a block of code within a message
type script struct {
	log, text strings.Builder
	// edited is the files that tools changed.
	edited  []string
	records int
}

type object = map[string]any

func play(source string) *script {
	s := &script{}
	speaker, message := "", ""
	flush := func() {
		if speaker != "" {
			s.say(speaker, strings.TrimSpace(message))
		}
		speaker, message = "", ""
	}
	for line := range strings.Lines(source) {
		marker, rest, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		switch {
		case marker == "U:" || marker == "A:":
			flush()
			speaker, message = map[string]string{"U:": "user", "A:": "assistant"}[marker], rest+"\n"
		case marker == "@code":
			message += "\n```\n" + listing() + "```\n\n"
		case strings.HasPrefix(marker, "@"):
			flush()
			s.act(marker, rest)
		default:
			message += line
		}
	}
	flush()
	return s
}

// listing stands for 30 lines of source code.
func listing() string {
	var code strings.Builder
	for i := range 10 {
		fmt.Fprintf(&code, "function step%d(input, options) {\n  return transform(input, options.limit ?? %d);\n}\n", i, i*7)
	}
	return code.String()
}

func (s *script) record(role string, content any, extra object) {
	s.records++
	record := object{
		"type": role, "uuid": fmt.Sprint("r", s.records), "parentUuid": fmt.Sprint("r", s.records-1), "sessionId": "s", "cwd": workspace,
		"message": object{"role": role, "id": fmt.Sprint("m", s.records), "content": content},
	}
	for key, value := range extra {
		record[key] = value
	}
	line, _ := json.Marshal(record)
	s.log.Write(append(line, '\n'))
}

func (s *script) say(role, text string) {
	s.record(role, []object{{"type": "text", "text": text}}, nil)
	fmt.Fprintf(&s.text, "%s%s: %s\n\n", strings.ToUpper(role[:1]), role[1:], text)
}

func (s *script) tool(name string, input object, output string, failed bool) {
	id := fmt.Sprint("call", s.records)
	s.record("assistant", []object{{"type": "tool_use", "id": id, "name": name, "input": input}}, nil)
	s.record("user", []object{{"type": "tool_result", "tool_use_id": id, "content": output, "is_error": failed}}, nil)
	arguments, _ := json.Marshal(input)
	fmt.Fprintf(&s.text, "%s %s\n%s\n\n", name, arguments, output)
}

func (s *script) act(marker, argument string) {
	file := object{"file_path": workspace + "/" + argument}
	switch marker {
	case "@read":
		s.tool("Read", file, listing(), false)
	case "@edit":
		file["new_string"] = listing()
		s.tool("Edit", file, "The file has been updated.", false)
		s.edited = append(s.edited, argument)
	case "@badedit":
		s.tool("Edit", file, "String to replace not found in file.", true)
	case "@delete":
		s.tool("Bash", object{"command": "rm " + argument}, "", false)
		s.edited = append(s.edited, argument)
	case "@run", "@fail":
		command, output, _ := strings.Cut(argument, " => ")
		s.tool("Bash", object{"command": command}, strings.ReplaceAll(output, `\n`, "\n"), marker == "@fail")
	case "@todo":
		var todos []object
		for entry := range strings.SplitSeq(argument, " | ") {
			status := map[byte]string{'+': "completed", '>': "in_progress"}[entry[0]]
			if status == "" {
				status = "pending"
			}
			todos = append(todos, object{"content": strings.TrimLeft(entry, "+>"), "status": status})
		}
		s.tool("TodoWrite", object{"todos": todos}, "Updated.", false)
	case "@stop":
		s.record("assistant", []object{{"type": "text", "text": argument}}, object{"isApiErrorMessage": true})
		s.text.WriteString(argument + "\n")
	default:
		panic("unknown marker " + marker)
	}
}

func digestOf(t testing.TB, text string) digest.Digest {
	t.Helper()
	d, err := digest.Of(t.Context(), transcript.FromText(text), transcript.Span{}, workspace)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func budget(tokens int) digest.Budget { return digest.Budget{Tokens: tokens, Bytes: 16_000} }
