// Package hooks reads the event that a client gives to a hook, and words the
// answer in that client's dialect.
package hooks

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	"github.com/carryover/carryover/configs/clients"
	"github.com/carryover/carryover/sdk/safefile"
)

const (
	// Deadline is when a hook gives up, as the user is waiting for it.
	Deadline = 5 * time.Second
	// maxEvent leaves room for a very large prompt.
	maxEvent = 32 << 20
)

// ErrIgnored means that an event is none of those that Carryover answers.
var ErrIgnored = errors.New("not an event that Carryover answers")

// Event is a session's start, a prompt or a usage limit, in any client's dialect.
type Event struct {
	// Client fired the event. It may be running another client's hooks.
	Client *clients.Client
	// Prompt and Limit are both false for a session's start.
	Prompt, Limit bool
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
	// Error is a code, a message, or Copilot's object with a message.
	Error json.RawMessage `json:"error"`
	// Timestamp is never in Claude Code's events.
	Timestamp json.RawMessage `json:"timestamp"`
}

// ReadEvent reads the event that a hook of the configured client was given. It
// returns at the end of the JSON, whether or not input is closed.
func ReadEvent(configured *clients.Client, input io.Reader, getenv func(string) string) (Event, error) {
	var p payload
	// Cursor on Windows may send two byte order marks.
	text := safefile.NewReader(safefile.NewReader(io.LimitReader(input, maxEvent)))
	if err := json.NewDecoder(text).Decode(&p); err != nil {
		// Kiro's IDE may send nothing, and only starts are set up there.
		if !errors.Is(err, io.EOF) || configured != clients.Kiro {
			return Event{}, fmt.Errorf("read the event: %w", err)
		}
	}
	event := Event{
		Client:         p.sender(configured, getenv),
		SessionID:      cmp.Or(p.CursorSession, p.SessionID, p.VSCodeSession),
		TranscriptPath: p.TranscriptPath,
		Folder:         p.Folder,
	}
	style, name := event.Client.Hooks, cmp.Or(p.Name, p.VSCodeName)
	switch {
	case style == nil:
		return Event{}, ErrIgnored
	case strings.EqualFold(name, style.Start), event.Client == clients.Kiro && (name == "" || name == "agentSpawn"):
		event.Cause = cause(p.Source)
	case name != "" && strings.EqualFold(name, style.Prompt):
		event.Prompt = true
	case name != "" && strings.EqualFold(name, style.Failure) && p.tellsOfLimit():
		event.Limit = true
	default:
		return Event{}, ErrIgnored
	}
	if event.Client == clients.Cursor {
		event.TranscriptPath = cmp.Or(p.TranscriptPath, getenv("CURSOR_TRANSCRIPT_PATH"))
		event.Folder = cmp.Or(getenv("CURSOR_PROJECT_DIR"), event.Folder)
		if event.Folder == "" && len(p.CursorRoots) > 0 {
			event.Folder = withoutURISlash(p.CursorRoots[0])
		}
		event.Opened = event.Folder != ""
	}
	return event, nil
}

// sender sees through Cursor, Copilot and VS Code, which also run other clients' hooks.
func (p payload) sender(configured *clients.Client, getenv func(string) string) *clients.Client {
	runByGitHubs := configured == clients.ClaudeCode || configured == clients.Copilot || configured == clients.VSCode
	switch {
	case p.CursorVersion != "" || p.CursorSession != "" && p.CursorRoots != nil:
		return clients.Cursor
	case runByGitHubs && p.Timestamp != nil && getenv("COPILOT_PROJECT_DIR") != "":
		return clients.Copilot
	case runByGitHubs && p.VSCodeName != "", configured == clients.ClaudeCode && p.Source == "new":
		return clients.VSCode
	}
	return configured
}

var limitWords = regexp.MustCompile(`(?i)(rate|usage|daily|weekly|monthly)[ _-]?limit|quota|billing_error|credit balance|insufficient (balance|credit)|too many requests`)

func (p payload) tellsOfLimit() bool {
	// The rest of Copilot's object is a stack, which may name anything.
	var fault struct{ Message string }
	if json.Unmarshal(p.Error, &fault) == nil {
		return limitWords.MatchString(fault.Message)
	}
	return limitWords.Match(p.Error)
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
