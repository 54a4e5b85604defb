package registry

import (
	"google.golang.org/protobuf/proto"

	"context"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	pb "github.com/carryover/carryover/proto/carryover/v1"
	"github.com/carryover/carryover/proto/process"
)

// Hook returns what the plugins want added to the agent's context. When ctx
// ends it returns what it has. A plugin that fails, or whose text does not fit
// after that of the earlier ones, is left out. So is the one named by without,
// whose text the session already has. The event needs no scope.
func (r *Registry) Hook(ctx context.Context, caller Caller, event *pb.HookRequest, without string) string {
	place := r.Locate(caller)
	replies := make([]string, len(r.Plugins()))
	var asked sync.WaitGroup
	for i, plugin := range r.Plugins() {
		if plugin.Name == without || plugin.Err == nil && !slices.Contains(plugin.Manifest.GetHooks(), event.GetEvent()) {
			continue
		}
		if err := place.Usable(plugin); err != nil {
			r.Log.Info("not asked", "plugin", plugin.Name, "reason", err)
			continue
		}
		request := proto.CloneOf(event)
		request.Scope = r.scope(plugin, place, caller.Client)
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
		if joined := strings.TrimSpace(text + "\n\n" + reply); utf8.RuneCountInString(joined) <= int(event.GetMaxChars()) {
			text = joined
		}
	}
	return text
}
