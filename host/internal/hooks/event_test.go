package hooks

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/carryover/carryover/configs/clients"
)

func event(t *testing.T, client, input string) (Event, error) {
	t.Helper()
	configured, err := clients.Named(client)
	if err != nil {
		t.Fatal(err)
	}
	return ReadEvent(configured, strings.NewReader(input), func(string) string { return "" })
}

const (
	cursorStart  = `{"hook_event_name":"sessionStart","conversation_id":"s","cursor_version":"3","workspace_roots":["/w","/x"],"transcript_path":null}`
	copilotStart = `{"hook_event_name":"SessionStart","source":"new","session_id":"s","cwd":"/w","timestamp":"t"}`
	bothReply    = `{"hookSpecificOutput":{"hookEventName":"SessionStart","additionalContext":"<a>"},"additionalContext":"<a>"}`
	startReply   = `{"hookSpecificOutput":{"hookEventName":"SessionStart","additionalContext":"<a>"}}`
)

var dialects = []struct{ configured, input, client, cause, reply string }{
	{"claude-code", `{"hook_event_name":"SessionStart","source":"compact","session_id":"s","cwd":"/w"}`, "claude-code", "compact", startReply},
	{"claude-code", `{"hook_event_name":"SessionStart","source":"fork","session_id":"s","cwd":"/w"}`, "claude-code", "resume", startReply},
	{"claude-code", `{"hook_event_name":"UserPromptSubmit","session_id":"s","cwd":"/w"}`, "claude-code", "",
		`{"hookSpecificOutput":{"hookEventName":"UserPromptSubmit","additionalContext":"<a>"}}`},
	{"codex", `{"hook_event_name":"SessionStart","source":"clear","session_id":"s","cwd":"/w","transcript_path":null}`, "codex", "clear", startReply},
	{"gemini", `{"hook_event_name":"BeforeAgent","session_id":"s","cwd":"/w"}`, "gemini", "",
		`{"hookSpecificOutput":{"hookEventName":"BeforeAgent","additionalContext":"<a>"}}`},
	{"cursor", "\uFEFF\uFEFF" + cursorStart + "\r\n", "cursor", "startup", `{"additional_context":"<a>"}`},
	{"claude-code", cursorStart, "cursor", "startup", `{"additional_context":"<a>"}`},
	{"kiro", `{"hook_event_name":"SessionStart","session_id":"s","cwd":"/w"}`, "kiro", "startup", "<a>"},
	{"vscode", `{"hook_event_name":"SessionStart","source":"new","session_id":"s","cwd":"/w"}`, "vscode", "startup", bothReply},
	{"claude-code", `{"hookEventName":"SessionStart","sessionId":"s","cwd":"/w"}`, "vscode", "startup", bothReply},
	{"copilot", copilotStart, "copilot", "startup", bothReply},
	{"qwen", `{"hook_event_name":"SessionStart","source":"startup","session_id":"s","cwd":"/w","timestamp":"t"}`, "qwen", "startup", startReply},
	{"opencode", `{"hook_event_name":"SessionStart","source":"compact","session_id":"s","cwd":"/w"}`, "opencode", "compact", "<a>"},
}

func TestDialects(t *testing.T) {
	for _, c := range dialects {
		e, err := event(t, c.configured, c.input)
		if err != nil || e.Client.Name != c.client || e.Cause != c.cause || e.Prompt != (c.cause == "") || e.SessionID != "s" || e.Folder != "/w" {
			t.Errorf("%s: %+v, %v", c.input, e, err)
		} else if got := strings.TrimSpace(string(e.Reply("<a>"))); got != c.reply {
			t.Errorf("%s: reply = %s, want %s", c.input, got, c.reply)
		}
	}
	if e, err := event(t, "kiro", ""); err != nil || e.Cause != "startup" {
		t.Errorf("Kiro without input: %+v, %v", e, err)
	}
	if e, _ := event(t, "cursor", strings.Replace(cursorStart, "/w", "/c:/w", 1)); e.Folder != "c:/w" {
		t.Errorf("a root on Windows = %q", e.Folder)
	}
}

func TestCopilotIsKnownInOtherClientsHooks(t *testing.T) {
	inCopilot := func(name string) string { return map[string]string{"COPILOT_PROJECT_DIR": "/w"}[name] }
	for _, c := range []struct {
		configured, want *clients.Client
		input            string
	}{
		{clients.ClaudeCode, clients.Copilot, copilotStart},
		{clients.ClaudeCode, clients.Copilot, strings.Replace(copilotStart, "new", "resume", 1)},
		{clients.VSCode, clients.Copilot, copilotStart},
		{clients.ClaudeCode, clients.ClaudeCode, `{"hook_event_name":"SessionStart","source":"startup"}`},
		{clients.Qwen, clients.Qwen, copilotStart},
	} {
		if e, err := ReadEvent(c.configured, strings.NewReader(c.input), inCopilot); err != nil || e.Client != c.want {
			t.Errorf("hook %s < %s: %+v, %v", c.configured.Name, c.input, e.Client, err)
		}
	}
}

func TestOnlyALimitGetsTheNotice(t *testing.T) {
	for _, c := range []struct{ client, input, opening string }{
		{"claude-code", `{"hook_event_name":"StopFailure","error":"rate_limit"}`, `{"terminalSequence":"\u001b]9;Claude Code has`},
		{"claude-code", `{"hook_event_name":"StopFailure","error":"billing_error"}`, `{"terminalSequence"`},
		{"claude-code", `{"hook_event_name":"StopFailure","error":"server_error","last_assistant_message":"the rate limit code"}`, ""},
		{"claude-code", `{"hook_event_name":"StopFailure"}`, ""},
		{"copilot", `{"hook_event_name":"ErrorOccurred","error":{"message":"You have no quota"}}`, `{"message":"GitHub Copilot CLI has`},
		{"copilot", `{"hook_event_name":"ErrorOccurred","error":{"message":"No route","stack":"at rateLimiter"}}`, ""},
		{"opencode", `{"hook_event_name":"StopFailure","error":"The usage limit has been reached"}`, "OpenCode has"},
		{"opencode", `{"hook_event_name":"StopFailure","error":"You have hit your weekly limit"}`, "OpenCode has"},
		{"opencode", `{"hook_event_name":"StopFailure","error":"Insufficient Balance"}`, "OpenCode has"},
		{"opencode", `{"hook_event_name":"StopFailure","error":"The operation was aborted"}`, ""},
	} {
		e, err := event(t, c.client, c.input)
		if e.Limit != (c.opening != "") || !e.Limit && !errors.Is(err, ErrIgnored) {
			t.Errorf("%s: %+v, %v", c.input, e, err)
		} else if e.Limit && (!strings.HasPrefix(string(e.Notice()), c.opening) || !strings.Contains(string(e.Notice()), "carryover continue")) {
			t.Errorf("%s: %s", c.input, e.Notice())
		}
	}
}

func TestOtherEventsAreIgnored(t *testing.T) {
	for _, c := range [][2]string{
		{"claude-code", `{"hook_event_name":"Stop"}`},
		{"cursor", `{}`},
		{"claude-code", `{"hook_event_name":"beforeSubmitPrompt","cursor_version":"3"}`},
		{"claude-code", `{"hookEventName":"UserPromptSubmit"}`},
		{"claude-desktop", `{"hook_event_name":"SessionStart"}`},
	} {
		if _, err := event(t, c[0], c[1]); !errors.Is(err, ErrIgnored) {
			t.Errorf("%v: %v", c, err)
		}
	}
}

func TestAnEventIsReadFromInputThatStaysOpen(t *testing.T) {
	input, client := io.Pipe()
	defer input.Close()
	go func() { _, _ = io.WriteString(client, cursorStart) }()
	if _, err := ReadEvent(clients.Cursor, input, func(string) string { return "" }); err != nil {
		t.Error(err)
	}
}

func TestRepliesStayWithinTheCap(t *testing.T) {
	e, _ := event(t, "kiro", "")
	for _, text := range []string{strings.Repeat("語", 9000), strings.Repeat("a whole line\n", 9000)} {
		kept, cut := strings.CutSuffix(string(e.Reply(text)), cutNotice)
		if size := len(kept + cutNotice); !cut || size > e.MaxChars() || size < e.MaxChars()-20 || !utf8.ValidString(kept) ||
			!strings.HasSuffix(kept, "語") && !strings.HasSuffix(kept, "line") {
			t.Errorf("%d bytes, ending in %q", size, kept[len(kept)-20:])
		}
	}
	if reply := string(e.Reply("<a>\n" + strings.Repeat("語", 9000) + "\n</a>")); !strings.HasSuffix(reply, cutNotice+"\n</a>") || len(reply) > e.MaxChars() {
		t.Errorf("%d bytes, ending in %q", len(reply), reply[len(reply)-20:])
	}
}

func TestOneOfManyClaimsWins(t *testing.T) {
	home, now := t.TempDir(), time.Now()
	var wins atomic.Int32
	var hooks sync.WaitGroup
	for _, configured := range []string{"cursor", "claude-code", "cursor", "claude-code"} {
		e, _ := event(t, configured, cursorStart)
		hooks.Go(func() {
			if e.ShouldAnswer(t.Context(), home, "/w", "from "+configured, now) {
				wins.Add(1)
			}
		})
	}
	if hooks.Wait(); wins.Load() != 1 {
		t.Errorf("%d hooks answered", wins.Load())
	}
}

func TestWhatIsNotARepeat(t *testing.T) {
	home, now, transcript := t.TempDir(), time.Now(), filepath.Join(t.TempDir(), "log")
	answers := func(e Event, after time.Duration, want bool) {
		t.Helper()
		if got := e.ShouldAnswer(t.Context(), home, "/w", "text", now.Add(after)); got != want {
			t.Errorf("%+v after %v: %v", e, after, got)
		}
	}
	answers(Event{SessionID: "a", Cause: "startup"}, 0, true)
	answers(Event{SessionID: "b", Cause: "startup"}, 0, true)
	answers(Event{SessionID: "a", Cause: "compact"}, 0, true)
	answers(Event{SessionID: "a", Cause: "compact"}, 10*time.Second, false)
	answers(Event{Client: clients.Kiro, Cause: "startup"}, 0, true)
	answers(Event{Client: clients.Kiro, Cause: "startup"}, time.Second, false)
	answers(Event{Client: clients.Kiro, Cause: "startup"}, 10*time.Second, true)
	for _, text := range []string{"one", "one two"} {
		if err := os.WriteFile(transcript, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		answers(Event{SessionID: "a", Prompt: true, TranscriptPath: transcript}, 0, true)
		answers(Event{SessionID: "a", Prompt: true, TranscriptPath: transcript}, 0, false)
	}
	if next := (Event{SessionID: "a", Prompt: true, TranscriptPath: transcript}); !next.ShouldAnswer(t.Context(), home, "/w", "worse", now) {
		t.Error("a prompt's new text was taken for a repeat")
	}
	answers(Event{SessionID: "a", Cause: "compact"}, time.Hour, true)
	if marks, _ := os.ReadDir(filepath.Join(home, "cache", "hooks")); len(marks) != 1 {
		t.Errorf("old marks pile up: %v", marks)
	}
}

func FuzzEvent(f *testing.F) {
	for _, c := range dialects {
		f.Add(c.input, "a brief\n\xff語")
	}
	f.Fuzz(func(t *testing.T, input, text string) {
		for _, client := range clients.Names() {
			e, err := event(t, client, input)
			if err != nil {
				continue
			}
			reply := e.Reply(strings.Repeat(text, 1000/(len(text)/20+1)))
			plain := e.Client.Hooks.Reply == clients.Plain
			if !utf8.Valid(reply) || !plain && !json.Valid(reply) || plain && len(reply) > e.MaxChars() {
				t.Errorf("%s replies %q", client, reply)
			}
		}
	})
}
