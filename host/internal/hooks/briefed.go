package hooks

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/carryover/carryover/configs/clients"
	"github.com/carryover/carryover/host/internal/paths"
	"github.com/carryover/carryover/proto/process"
	"github.com/carryover/carryover/sdk/safefile"
)

const (
	// BriefedVariable names, to the hooks of an agent, the mark that MarkBriefed left for it.
	BriefedVariable = "CARRYOVER_BRIEFED"
	// briefedWindow leaves time for the client's sign-in and its questions of trust.
	briefedWindow = 30 * time.Minute
)

func briefedDir(home string) string { return filepath.Join(home, "cache", "briefed") }

// markPrefix is followed, in a mark's name, by the id of the agent's process.
func markPrefix(client *clients.Client, workspace string) string {
	return fmt.Sprintf("%s-%.8x-", client.Name, sha256.Sum256([]byte(workspace)))
}

// MarkBriefed notes that this process is about to become an agent with the
// brief as its prompt, and returns the value for BriefedVariable. A variable
// alone would also silence that agent's later sessions, and the agents that it starts.
func MarkBriefed(home string, client *clients.Client, workspace string, now time.Time) (string, error) {
	dir, name := briefedDir(home), markPrefix(client, workspace)+strconv.Itoa(os.Getpid())
	paths.RemoveOlder(dir, briefedWindow, now)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	return name, os.WriteFile(filepath.Join(dir, name), nil, 0o600)
}

// Briefed reports whether the session that is starting has the brief in its
// prompt. named is the value of BriefedVariable, which holds when the agent has
// moved to a worktree. Codex's daemon runs hooks without it, so a running
// agent's mark for this workspace counts too.
func (e Event) Briefed(ctx context.Context, home, workspace, named string, now time.Time) bool {
	if e.Cause != "startup" && e.Cause != "resume" {
		return false
	}
	marks, _ := os.ReadDir(briefedDir(home)) // mostly there is no such folder
	for _, mark := range marks {
		suffix, here := strings.CutPrefix(mark.Name(), markPrefix(e.Client, workspace))
		pid, _ := strconv.Atoi(suffix)
		applies := mark.Name() == named && strings.HasPrefix(named, e.Client.Name+"-") || here && !process.Gone(pid)
		if applies && e.take(ctx, home, mark, now) {
			return true
		}
	}
	return false
}

// take gives a mark to the first session that asks, and to each of that session's hooks.
func (e Event) take(ctx context.Context, home string, mark os.DirEntry, now time.Time) (taken bool) {
	info, err := mark.Info()
	if err != nil {
		return false
	}
	if age := now.Sub(info.ModTime()); age >= briefedWindow || info.Size() > 0 && age >= repeatWindow {
		return false
	}
	root, err := safefile.New(briefedDir(home), filepath.Join(home, "locks"))
	if err != nil {
		return false
	}
	session := []byte(e.Cause + " " + e.SessionID)
	_, err = root.Update(ctx, mark.Name(), func(taker []byte) ([]byte, error) {
		if len(taker) == 0 {
			taker = session
		}
		taken = bytes.Equal(taker, session)
		return taker, nil
	})
	return taken && err == nil
}
