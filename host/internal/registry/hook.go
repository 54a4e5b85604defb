package registry

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"google.golang.org/protobuf/proto"

	pb "github.com/carryover/carryover/proto/carryover/v1"
	"github.com/carryover/carryover/proto/process"
)

// Hook returns what the plugins want added to the agent's context. When ctx
// ends it returns what it has. A plugin that fails, or whose text does not fit
// after that of the earlier ones, is left out. So is the one named by without,
// whose text the session already has. late names those that ran out of time. The event needs no scope.
func (r *Registry) Hook(ctx context.Context, caller Caller, event *pb.HookRequest, without string) (text string, late []string) {
	place := r.Locate(caller)
	replies := make([]string, len(r.Plugins()))
	timedOut := make([]bool, len(replies))
	var asked sync.WaitGroup
	for i, plugin := range r.Plugins() {
		if plugin.Name == without || plugin.Err == nil && !slices.Contains(plugin.Manifest.GetHooks(), event.GetEvent()) {
			continue
		}
		if err := place.Usable(plugin); err != nil {
			r.Log.Info("not asked", "plugin", plugin.Name, "reason", err)
			timedOut[i] = plugin.Err != nil && isPastDeadline(ctx)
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
				timedOut[i] = isPastDeadline(ctx)
			}
		})
	}
	asked.Wait()

	for i, reply := range replies {
		if timedOut[i] {
			late = append(late, r.Plugins()[i].Name)
		}
		if joined := strings.TrimSpace(text + "\n\n" + reply); utf8.RuneCountInString(joined) <= int(event.GetMaxChars()) {
			text = joined
		}
	}
	return text, late
}

// isPastDeadline goes by the clock, as a plugin's timer may fire before that of ctx.
func isPastDeadline(ctx context.Context) bool {
	deadline, has := ctx.Deadline()
	return has && !time.Now().Before(deadline)
}
