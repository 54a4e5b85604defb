package hooks

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/carryover/carryover/host/internal/paths"
	"github.com/carryover/carryover/sdk/safefile"
)

const (
	// Within repeatWindow, the same event of the same session is a repeat. A
	// client may run its hooks one after another, with slow ones between.
	repeatWindow = 30 * time.Second
	// Without a session's id, a second session looks like a repeat.
	anonymousWindow = 3 * time.Second
)

// ShouldAnswer reports whether this process is the one to answer the event, which
// fires twice where both the user's and the project's hooks are set up, or
// two clients' hooks. Call it once there is a text to give. When the mark
// cannot be kept in home, the answer is yes: twice is better than never.
func (e Event) ShouldAnswer(ctx context.Context, home, workspace, text string, now time.Time) bool {
	dir := filepath.Join(home, "cache", "hooks")
	root, err := safefile.New(dir, filepath.Join(home, "locks"))
	if err != nil {
		return true
	}
	unlock, err := root.Lock(ctx, "claim")
	if err != nil {
		return true
	}
	defer unlock()

	identity, window := fmt.Sprintf("%q %q %q", workspace, e.SessionID, e.Cause), repeatWindow
	if e.SessionID == "" {
		identity, window = identity+e.Client.Name, anonymousWindow
	}
	// A prompt has no id: a new text or a longer transcript shows a new one.
	if e.Prompt {
		identity += text
		if info, err := os.Stat(e.TranscriptPath); err == nil {
			identity += fmt.Sprint(info.Size())
		}
	}
	name := fmt.Sprintf("%x", sha256.Sum256([]byte(identity)))[:32]

	paths.RemoveOlder(dir, repeatWindow, now)
	path := filepath.Join(dir, name)
	if mark, err := os.Stat(path); err == nil && now.Sub(mark.ModTime()).Abs() < window {
		return false
	}
	// A mark is empty and may be lost, so it needs no durable write.
	if os.MkdirAll(dir, 0o700) == nil && os.WriteFile(path, nil, 0o600) == nil {
		_ = os.Chtimes(path, now, now)
	}
	return true
}
