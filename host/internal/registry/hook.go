package registry

import (
	"context"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	pb "github.com/carryover/carryover/proto/carryover/v1"
	"github.com/carryover/carryover/proto/process"
)

// HookEvent is something that happened in a client.
type HookEvent struct {
	// Name is pb.HookSessionStart or pb.HookPrompt.
	Name string
	// Cause is why a session starts: "startup", "resume", "clear" or "compact".
	Cause                     string
	SessionID, TranscriptPath string
	// MaxChars is the most that the client will take.
	MaxChars int
	// Without names a plugin whose text the session already has.
	Without string
}

// Hook returns what the plugins want added to the agent's context. When ctx
// ends it returns what it has. A plugin that fails, or whose text does not fit
// after that of the earlier ones, is left out.
func (r *Registry) Hook(ctx context.Context, caller Caller, event HookEvent) string {
	place := r.Locate(caller)
	replies := make([]string, len(r.Plugins()))
	var asked sync.WaitGroup
	for i, plugin := range r.Plugins() {
		if plugin.Name == event.Without || plugin.Err == nil && !slices.Contains(plugin.Manifest.GetHooks(), event.Name) {
			continue
		}
		if err := place.Usable(plugin); err != nil {
			r.Log.Info("not asked", "plugin", plugin.Name, "reason", err)
			continue
		}
		request := &pb.HookRequest{
			Scope: r.scope(plugin, place, caller.Client), Event: event.Name, Cause: event.Cause,
			SessionId: event.SessionID, TranscriptPath: event.TranscriptPath, MaxChars: int32(event.MaxChars),
		}
		asked.Go(func() {
			err := plugin.Use(ctx, defaultTimeout, func(ctx context.Context, running *process.Process) error {
				reply, err := running.HandleHook(ctx, request)
				replies[i] = r.secrets.text(strings.TrimSpace(reply.GetText()))
				return err
			})
			if err != nil {
				r.Log.Info("hook failed", "plugin", plugin.Name, "error", err)
			}
		})
	}
	asked.Wait()

	var text string
	for _, reply := range replies {
		if joined := strings.TrimSpace(text + "\n\n" + reply); utf8.RuneCountInString(joined) <= event.MaxChars {
			text = joined
		}
	}
	return text
}
