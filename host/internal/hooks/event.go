// Package hooks reads the event that a client gives to a hook, and words the
// answer in that client's dialect.
package hooks

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/carryover/carryover/configs/clients"
	"github.com/carryover/carryover/sdk/safefile"
)

const (
	// Deadline is when a hook gives up, as the user is waiting for it.
	Deadline = 5 * time.Second
	// maxEvent leaves room for a very large prompt.
	maxEvent   = 32 << 20
	longestTag = 64
	cutNotice  = "\n[Cut to fit. Call resume_session for the rest.]"
)

// ErrIgnored means that an event is none of the two that Carryover answers.
var ErrIgnored = errors.New("not an event that Carryover answers")

// Event is a session's start or a prompt, in any client's dialect.
type Event struct {
	// Client fired the event. It may be running another client's hooks.
	Client *clients.Client
	// Prompt is false for a session's start.
	Prompt bool
	// Cause is why a session starts: "startup", "resume", "clear" or "compact".
	Cause                     string
	SessionID, TranscriptPath string
	// Folder is where the session is, or empty when the client does not say.
	Folder string
	// Opened means that Folder is an editor's open folder, not a working folder.
	Opened bool
}

// payload is every dialect's fields.
type payload struct {
	Name           string   `json:"hook_event_name"`
	Source         string   `json:"source"`
	SessionID      string   `json:"session_id"`
	TranscriptPath string   `json:"transcript_path"`
	Folder         string   `json:"cwd"`
	CursorVersion  string   `json:"cursor_version"`
	CursorSession  string   `json:"conversation_id"`
	CursorRoots    []string `json:"workspace_roots"`
	VSCodeName     string   `json:"hookEventName"`
	VSCodeSession  string   `json:"sessionId"`
}

// ReadEvent reads the event that a hook of the configured client was given. It
// returns at the end of the JSON, whether or not input is closed.
func ReadEvent(configured *clients.Client, input io.Reader, getenv func(string) string) (Event, error) {
	var p payload
	// Cursor on Windows may send two byte order marks.
	text := safefile.NewReader(safefile.NewReader(io.LimitReader(input, maxEvent)))
	if err := json.NewDecoder(text).Decode(&p); err != nil {
		// Kiro's IDE may send nothing, and only starts are set up there.
		if !errors.Is(err, io.EOF) || configured.Name != "kiro" {
			return Event{}, fmt.Errorf("read the event: %w", err)
		}
	}
	event := Event{
		Client:         p.sender(configured),
		SessionID:      cmp.Or(p.CursorSession, p.SessionID, p.VSCodeSession),
		TranscriptPath: p.TranscriptPath,
		Folder:         p.Folder,
	}
	style, name := event.Client.Hooks, cmp.Or(p.Name, p.VSCodeName)
	switch {
	case style == nil:
		return Event{}, ErrIgnored
	case strings.EqualFold(name, style.Start), event.Client.Name == "kiro" && (name == "" || name == "agentSpawn"):
		event.Cause = cause(p.Source)
	case name != "" && strings.EqualFold(name, style.Prompt):
		event.Prompt = true
	default:
		return Event{}, ErrIgnored
	}
	if event.Client.Name == "cursor" {
		event.TranscriptPath = cmp.Or(p.TranscriptPath, getenv("CURSOR_TRANSCRIPT_PATH"))
		event.Folder = cmp.Or(getenv("CURSOR_PROJECT_DIR"), event.Folder)
		if event.Folder == "" && len(p.CursorRoots) > 0 {
			event.Folder = withoutURISlash(p.CursorRoots[0])
		}
		event.Opened = event.Folder != ""
	}
	return event, nil
}

// sender sees through Cursor and VS Code, which also run Claude Code's hooks.
func (p payload) sender(configured *clients.Client) *clients.Client {
	name := configured.Name
	switch {
	case p.CursorVersion != "" || p.CursorSession != "" && p.CursorRoots != nil:
		name = "cursor"
	case name == "claude-code" && (p.VSCodeName != "" || p.Source == "new"):
		name = "vscode"
	}
	client, _ := clients.Named(name) // all three names are known
	return client
}

func cause(source string) string {
	switch source {
	case "resume", "clear", "compact":
		return source
	case "fork":
		return "resume"
	}
	return "startup"
}

// withoutURISlash turns /c:/work, as Cursor names a root on Windows, into c:/work.
func withoutURISlash(path string) string {
	if len(path) > 2 && path[0] == '/' && path[2] == ':' {
		return path[1:]
	}
	return path
}

// MaxChars is the most text that the client takes from a hook.
func (e Event) MaxChars() int { return e.Client.Hooks.MaxBytes }

// Reply returns what the hook prints to put text in the agent's context.
func (e Event) Reply(text string) []byte {
	text = fit(strings.ToValidUTF8(text, "\uFFFD"), e.MaxChars())
	type output struct {
		Name string `json:"hookEventName"`
		Text string `json:"additionalContext"`
	}
	var reply struct {
		Cursor string `json:"additional_context,omitempty"`
		Output output `json:"hookSpecificOutput,omitzero"`
	}
	switch style := e.Client.Hooks; {
	case style.Shape == clients.Triggered:
		return []byte(text)
	case style.Shape == clients.Versioned:
		reply.Cursor = text
	case e.Prompt:
		reply.Output = output{style.Prompt, text}
	default:
		reply.Output = output{style.Start, text}
	}
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(reply) // strings always encode
	return line.Bytes()
}

// fit cuts text to limit bytes, at a line's end if one is near. Bytes are the
// strictest of the units in which clients count. A closing tag on the last
// line stays, as it shows where injected text ends in a transcript.
func fit(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	ending := cutNotice
	if tag := strings.LastIndex(text, "\n</"); tag >= 0 && len(text)-tag <= longestTag {
		ending += text[tag:]
	}
	end := limit - len(ending)
	if line := strings.LastIndexByte(text[:end], '\n'); line > end/2 {
		end = line
	}
	for !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end] + ending
}
