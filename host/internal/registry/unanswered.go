package registry

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/carryover/carryover/host/internal/paths"
)

// unansweredFor is how long a call that got no result is remembered.
const unansweredFor = 10 * time.Minute

// unanswered keeps a file for each call until its result has been sent. A
// plugin cannot know that, and needs it to tell a repeat after a lost reply
// from the same words said anew. It is a hint, so its faults fail no call.
type unanswered struct {
	dir string

	mu sync.Mutex
	// sending has the files of the calls whose results are on their way.
	sending map[string]bool
}

// begin notes a call. since is when the first identical call that got no
// result began, if there is one. Call succeeded once this one has a result.
func (u *unanswered) begin(tool, workspace string, arguments []byte) (since string, succeeded func()) {
	sum := sha256.Sum256(append([]byte(tool+"\x00"+workspace+"\x00"), arguments...))
	file := filepath.Join(u.dir, fmt.Sprintf("%x", sum[:16]))
	u.mu.Lock()
	defer u.mu.Unlock()
	paths.RemoveOlder(u.dir, unansweredFor, time.Now())
	if text, _ := os.ReadFile(file); !u.sending[file] {
		since = string(text)
	}
	if _, err := time.Parse(time.RFC3339, since); err != nil {
		since = ""
		_ = os.MkdirAll(u.dir, 0o700)
		_ = os.WriteFile(file, []byte(time.Now().Format(time.RFC3339Nano)), 0o600)
	}
	delete(u.sending, file)
	return since, func() {
		u.mu.Lock()
		defer u.mu.Unlock()
		u.sending[file] = true
	}
}

// Answered says that the results which Call has returned have been sent.
func (r *Registry) Answered() {
	u := &r.unanswered
	u.mu.Lock()
	defer u.mu.Unlock()
	for file := range u.sending {
		_ = os.Remove(file)
	}
	clear(u.sending)
}
