package sdk

import (
	"errors"
	"path/filepath"
	"sync"
	"time"

	pb "github.com/carryover/carryover/proto/carryover/v1"
	"github.com/carryover/carryover/sdk/safefile"
)

// Call is the circumstances of one request. One process serves many
// workspaces, so keep nothing from a Call without its workspace as the key.
type Call[S any] struct {
	// Settings are the plugin's own, as they stand for this workspace.
	Settings S
	// Client is "cursor", "kiro", "claude-code", "claude-desktop", "codex",
	// "gemini", "opencode", "copilot", "qwen", "vscode", "cli", another
	// client's own name, or empty. In a delivery it is the client that the entry came from.
	Client string
	// Home is Carryover's folder. Keep state under state/<plugin>, and what
	// may be deleted at any time under cache/<plugin>.
	Home string
	// Sources are all plugins' sources of the kinds in Plugin.Reads.
	Sources []Source
	// Sinks names the sinks that Publish sends to.
	Sinks []string
	// Sessions are the closed sessions that ToolSpec.Sessions asks for, newest
	// first, with teammates' and without those that the user kept back.
	Sessions []Entry
	// Transcripts is false when the user forbids reading the clients' logs.
	Transcripts bool
	// TranscriptExceptions lists the folders where that differs, such as a subfolder or a worktree,
	// in the form that Source.Exclude has for a bool. Read no log of a session that began where it is off.
	TranscriptExceptions string
	// UnansweredSince is zero, unless an identical call to this Idempotent tool
	// got no result in the last ten minutes, although it may have done its
	// work. It is then the time at which the first such call began.
	UnansweredSince time.Time
	// Connected is when the client that calls a tool connected, and is zero for a command.
	Connected time.Time
	// ForPerson is true for a command without --json. No model reads the result,
	// so a list can be whole, with no cursor.
	ForPerson bool

	workspace, workspaceProblem string
	movedTo                     string

	mu   sync.Mutex
	send func(*pb.ToolEvent) error // nil outside a running tool
}

// Workspace returns the project's folder: absolute, with links resolved. When
// none is known, the error tells the caller how to name one; return it.
func (c *Call[S]) Workspace() (string, error) {
	if c.workspace == "" {
		return "", errors.New(c.workspaceProblem)
	}
	return c.workspace, nil
}

// Open returns a folder for safe reading and writing. A relative dir is
// confined to the workspace, and "." is the workspace. An absolute dir is
// trusted and needs no workspace: pass one only from settings, sources or Home.
func (c *Call[S]) Open(dir string) (*safefile.Root, error) {
	if filepath.IsAbs(dir) {
		return safefile.New(dir, lockDir(c.Home))
	}
	workspace, err := c.Workspace()
	if err != nil {
		return nil, err
	}
	root, err := safefile.New(workspace, lockDir(c.Home))
	if err != nil {
		return nil, err
	}
	return root.Sub(dir)
}

// Move is for a tool that finds that it must act in another folder, such as a
// worktree, given by its absolute path. Call it before writing anything, and
// return its error. The host then runs the tool again, with that folder's
// settings and sinks but the same workspace, and this time Move returns nil.
func (c *Call[S]) Move(dir string) error {
	if dir == c.movedTo {
		return nil
	}
	return moveError(dir)
}

type moveError string

func (dir moveError) Error() string { return "the call belongs in " + string(dir) }

func lockDir(home string) string { return filepath.Join(home, "locks") }

// Progress reports on a tool's long work. done must rise; total is 0 when unknown.
func (c *Call[S]) Progress(done, total int, message string) {
	progress := &pb.Progress{Done: int64(done), Total: int64(total), Message: valid(message)}
	_ = c.emit(&pb.ToolEvent{Event: &pb.ToolEvent_Progress{Progress: progress}}) // advisory
}

// Publish sends an entry from a tool to every sink that is set up. The host
// stores it before the call returns, and reports on it in the result's
// "deliveries": give the result a []Delivery field of that name. An ID that
// a sink has had is never delivered to it again.
func (c *Call[S]) Publish(entry Entry) error { return c.PublishTo(Route{}, entry) }

// PublishTo is Publish for one sink. The receipt's fields join the result, and
// a permanent failure fails the call.
func (c *Call[S]) PublishTo(route Route, entry Entry) error {
	return c.emit(&pb.ToolEvent{Event: &pb.ToolEvent_Publication{Publication: &pb.Publication{
		Entry: entry.toWire(), Sink: route.Sink, Target: route.Target, WaitMs: route.Wait.Milliseconds(),
	}}})
}

func (c *Call[S]) emit(event *pb.ToolEvent) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.send == nil {
		return errors.New("only a running tool can publish")
	}
	return c.send(event)
}

func (c *Call[S]) setSender(send func(*pb.ToolEvent) error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.send = send
}
