package registry

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/carryover/carryover/host/internal/config"
	"github.com/carryover/carryover/host/internal/jsonobject"
	"github.com/carryover/carryover/host/internal/outbox"
	"github.com/carryover/carryover/host/internal/supervisor"
	pb "github.com/carryover/carryover/proto/carryover/v1"
	"github.com/carryover/carryover/proto/process"
)

// attemptTimeout bounds one attempt at a delivery.
const attemptTimeout = 5 * time.Minute

// sinksOf lists the sinks that are set up. One whose other settings have a
// fault is among them, so that its entries wait instead of being lost.
func (r *Registry) sinksOf(place Place) []*supervisor.Plugin {
	var ready []*supervisor.Plugin
	for _, plugin := range r.Plugins() {
		if plugin.Manifest.GetSink() != nil && place.Settings.Enabled(plugin.Name) && Unmet(plugin, place.Settings.Of(plugin.Name)) == nil {
			ready = append(ready, plugin)
		}
	}
	return ready
}

// Unmet says what must still be set, given a sink's settings.
func Unmet(sink *supervisor.Plugin, values map[string]any) error {
	var missing []string
	for _, group := range sink.Manifest.GetSink().GetNeeds() {
		if slices.ContainsFunc(group.GetKeys(), func(key string) bool { return isSet(values[key]) }) {
			continue
		}
		var choices []string
		for _, setting := range sink.Manifest.GetSettings() {
			if slices.Contains(group.GetKeys(), setting.GetKey()) {
				variables := config.Variables(sink.Name, setting)
				choices = append(choices, fmt.Sprintf("plugins.%s.%s (or %s)", sink.Name, setting.GetKey(), variables[min(1, len(variables)-1)]))
			}
		}
		missing = append(missing, strings.Join(choices, " or "))
	}
	if len(missing) > 0 {
		return fmt.Errorf("the sink %s is not set up: set %s", sink.Name, strings.Join(missing, ", and "))
	}
	return nil
}

func isSet(value any) bool {
	if list, isList := value.([]any); isList {
		return len(list) > 0
	}
	return value != nil && value != "" && value != false
}

// targetOf holds every target setting, also an empty one: setting it later must
// not move an entry that is already queued.
func targetOf(sink *supervisor.Plugin, place Place) map[string]string {
	target, values := map[string]string{}, place.Settings.Of(sink.Name)
	for _, setting := range sink.Manifest.GetSettings() {
		if setting.GetTarget() {
			target[setting.GetKey()], _ = values[setting.GetKey()].(string)
		}
	}
	return target
}

// CurrentTarget is where a sink would send the item if it were queued now. It
// fails if that is nowhere, so that the item keeps the target that it has.
func (r *Registry) CurrentTarget(sink string, item *outbox.Item) (map[string]string, error) {
	moved := *item
	moved.Target = nil
	if err := (sinks{r}).Ready(sink, &moved); err != nil {
		return nil, fmt.Errorf("entry %s keeps its target, as %w", item.Entry.ID, err)
	}
	return targetOf(r.plugin(sink), r.placeAt(item.Workspace)), nil
}

// sinks is the registry as the outbox sees it.
type sinks struct{ *Registry }

// settingsFor are today's settings, with the target that the item was queued for.
func (s sinks) settingsFor(sink string, item *outbox.Item) (Place, map[string]any) {
	place := s.placeAt(item.Workspace)
	if item.Workspace == "" {
		place.Problem = fmt.Errorf("entry %s came from no workspace", item.Entry.ID)
	}
	values := place.Settings.Of(sink)
	for key, value := range item.Target {
		values[key] = value
	}
	return place, values
}

func (s sinks) Ready(sink string, item *outbox.Item) error {
	plugin := s.plugin(sink)
	if plugin == nil || plugin.Err == nil && plugin.Manifest.GetSink() == nil {
		return fmt.Errorf("no sink named %s is installed; install it, or drop the entry", sink)
	}
	place, values := s.settingsFor(sink, item)
	return cmp.Or(place.Usable(plugin), Unmet(plugin, values))
}

func (s sinks) Deliver(ctx context.Context, sink string, item *outbox.Item, start *pb.DeliverRequest_Start, save func([]byte) error) (*pb.DeliverEvent, error) {
	plugin := s.plugin(sink)
	place, values := s.settingsFor(sink, item)
	start.Entry, start.Scope = entryToWire(item.Entry), s.scope(plugin, place, "")
	start.Scope.Settings = jsonobject.Encode(values)

	var event *pb.DeliverEvent
	err := plugin.Use(ctx, cmp.Or(place.Settings.Timeout(sink), attemptTimeout), func(ctx context.Context, running *process.Process) (err error) {
		event, err = running.Attempt(ctx, start, save)
		return err
	})
	// An HTTP client's error holds the whole URL, which may be the secret.
	if failure := event.GetFailure(); failure != nil {
		failure.Message = s.secrets.text(failure.GetMessage())
		s.Log.Info("delivery failed", "sink", sink, "entry", item.Entry.ID, "error", failure.GetMessage())
	}
	if receipt := event.GetReceipt(); receipt != nil {
		receipt.Location = s.secrets.text(receipt.GetLocation())
		for name, value := range receipt.GetFields() {
			receipt.Fields[name] = s.secrets.text(value)
		}
	}
	return event, s.secrets.error(err)
}
