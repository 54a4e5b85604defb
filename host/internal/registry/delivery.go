package registry

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/carryover/carryover/host/internal/config"
	"github.com/carryover/carryover/host/internal/jsonobject"
	"github.com/carryover/carryover/host/internal/outbox"
	"github.com/carryover/carryover/host/internal/paths"
	"github.com/carryover/carryover/host/internal/supervisor"
	"github.com/carryover/carryover/host/internal/workspace"
	pb "github.com/carryover/carryover/proto/carryover/v1"
	"github.com/carryover/carryover/proto/process"
	"github.com/carryover/carryover/sdk"
	"github.com/carryover/carryover/sdk/project"
)

// attemptTimeout bounds one attempt at a delivery.
const attemptTimeout = 5 * time.Minute

// newItem addresses an entry by the settings of the place that it comes from.
func newItem(sink *supervisor.Plugin, place Place, entry sdk.Entry, client string) outbox.Item {
	item := outbox.Item{Entry: entry, Workspace: place.Workspace, Client: client}
	// A fault in the settings may be hiding this project's own target.
	item.InDoubt = place.Settings.Blocked(sink.Name) != nil
	item.Untargeted = item.InDoubt || lacksTarget(sink, place.Settings.Of(sink.Name))
	if !item.Untargeted {
		item.Target = targetOf(sink, place)
	}
	item.Sender = new(senderOf(sink, place, &item))
	return item
}

// senderOf describes the settings that a delivery of the item would take from
// this place, as they are not kept with it.
func senderOf(sink *supervisor.Plugin, place Place, item *outbox.Item) outbox.Sender {
	sender, values, sum := outbox.Sender{Project: place.Settings.Project}, place.Settings.Of(sink.Name), sha256.New()
	fmt.Fprint(sum, item.Entry.ID)
	for _, setting := range sink.Declared().GetSettings() {
		key := setting.GetKey()
		credential := setting.GetSecret() || !setting.GetTarget() && slices.Contains(needed(sink), setting)
		if credential && isSet(values[key]) {
			fmt.Fprintf(sum, " %s=%q", key, fmt.Sprint(values[key]))
		}
		if credential || setting.GetTarget() && item.Untargeted {
			sender.Local = sender.Local || place.Settings.Source(sink.Name, key) >= config.SharedVariable
		}
	}
	// Four bytes tell two tokens apart, and are too few to confirm a guess at one.
	sender.Credentials = fmt.Sprintf("%.4x", sum.Sum(nil))
	return sender
}

// serves reports whether this host's variables and flags are meant for a project.
func (r *Registry) serves(main string) bool {
	if _, called := r.served.Load(main); called {
		return true
	}
	dir, err := r.workspaces.Guess(workspace.Hints{})
	return err == nil && project.Locate(dir).Parent == main
}

// Retarget points an item to where a sink would send it if it were queued now.
// It fails if that is nowhere, so that the item keeps the target that it has.
func (r *Registry) Retarget(sink string, item *outbox.Item) error {
	moved := *item
	moved.Target, moved.Untargeted, moved.InDoubt = nil, true, item.InDoubt && item.Untargeted
	route, err := sinks{r}.Ready(sink, &moved)
	if err != nil {
		return fmt.Errorf("entry %s keeps its target, as %w", item.Entry.ID, err)
	}
	item.Target, item.Untargeted = route.Target, false
	return nil
}

// sinks is the registry as the outbox sees it.
type sinks struct{ *Registry }

// settingsFor are today's settings, with the target that the item was queued for.
func (s sinks) settingsFor(sink string, item *outbox.Item) (Place, map[string]any) {
	dir := item.Workspace
	if !paths.Exists(dir) && item.Sender != nil {
		dir = item.Sender.Project // its worktree has been removed
	}
	place := s.settingsAt(dir)
	if dir == "" {
		place.Problem = fmt.Errorf("entry %s came from no workspace", item.Entry.ID)
	}
	values := place.Settings.Of(sink)
	for key, value := range item.Target {
		values[key] = value
	}
	return place, values
}

func (s sinks) Ready(sink string, item *outbox.Item) (outbox.Route, error) {
	plugin, err := s.sink(sink)
	if err != nil {
		return outbox.Route{}, err
	}
	place, values := s.settingsFor(sink, item)
	inDoubt := item.InDoubt && item.Untargeted && item.Sender != nil
	if inDoubt && !place.Settings.Enabled(sink) && place.Settings.Source(sink, "enabled") == config.File {
		return outbox.Route{}, fmt.Errorf("%w: %w", outbox.ErrUnwanted, switchedOff(sink, place.Settings))
	}
	if err := cmp.Or(place.Usable(plugin), Unmet(plugin, values)); err != nil {
		return outbox.Route{}, err
	}
	if inDoubt && item.Workspace != "" && !paths.Exists(item.Workspace) {
		return outbox.Route{}, fmt.Errorf("the settings in %s had an error and may have forbidden it, and that folder is gone; drop it, or send it with `carryover outbox retry %s`", item.Workspace, item.Entry.ID)
	}
	// Variables and flags belong to one host, and so to the projects that it serves.
	now, then := senderOf(plugin, place, item), item.Sender
	if then != nil && (now.Local || then.Local) && (now.Credentials != then.Credentials || item.Untargeted) && !s.serves(then.Project) {
		return outbox.Route{}, fmt.Errorf("it came from %s, and the settings for %s here may be another project's; run `carryover outbox flush` there, or `carryover outbox retry %s` to use these",
			cmp.Or(then.Project, "no workspace"), sink, item.Entry.ID)
	}
	route := outbox.Route{Target: targetOf(plugin, place), Credentials: now.Credentials}
	maps.Copy(route.Target, item.Target)
	return route, nil
}

func (s sinks) Deliver(ctx context.Context, sink string, item *outbox.Item, start *pb.DeliverRequest_Start, save func([]byte) error) (*pb.DeliverEvent, error) {
	plugin, err := s.sink(sink)
	if err != nil {
		return nil, err
	}
	place, values := s.settingsFor(sink, item)
	start.Entry, start.Scope = entryToWire(item.Entry), s.scope(plugin, place, item.Client)
	start.Scope.Settings = jsonobject.Encode(values)

	var event *pb.DeliverEvent
	err = plugin.Use(ctx, cmp.Or(place.Settings.Timeout(sink), attemptTimeout), func(ctx context.Context, running *process.Process) (err error) {
		event, err = running.Attempt(ctx, start, save)
		return err
	})
	// An HTTP client's error holds the whole URL, which may be the secret.
	if failure := event.GetFailure(); failure != nil {
		failure.Message = s.secrets.text(failure.GetMessage())
		plugin.Log.Info("delivery failed", "entry", item.Entry.ID, "attempt", start.GetAttempt(), "error", failure.GetMessage())
	}
	if receipt := event.GetReceipt(); receipt != nil {
		receipt.Location, receipt.Warning = s.secrets.text(receipt.GetLocation()), s.secrets.text(receipt.GetWarning())
		for name, value := range receipt.GetFields() {
			receipt.Fields[name] = s.secrets.text(value)
		}
		plugin.Log.Info("delivered", "entry", item.Entry.ID, "location", receipt.GetLocation())
	}
	return event, s.secrets.error(err)
}

// TestSink makes one attempt at a made-up entry, which never enters the outbox.
func (r *Registry) TestSink(ctx context.Context, sink *supervisor.Plugin, place Place) (sdk.Delivery, error) {
	const summary = "This made-up session was sent by `carryover plugins test`. You can delete it."
	entry := sdk.Entry{
		ID: "test-" + strings.ToLower(rand.Text()[:12]), Kind: "session", Title: "Carryover test entry", Time: time.Now(),
		Summary: summary, Accomplishments: []string{"Sent a test entry"}, NextSteps: []string{"Close a real session"},
		Markdown: summary + "\n\n### Accomplishments\n\n- Sent a test entry\n\n### Next Steps\n\n- Close a real session\n",
		Branch:   "main", Commit: strings.Repeat("0", 40), Author: "Carryover", Client: "cli", Project: "example", Remote: "https://example.com/team/example.git",
	}
	item := newItem(sink, place, entry, entry.Client)
	if _, err := (sinks{r}).Ready(sink.Name, &item); err != nil {
		return sdk.Delivery{}, err
	}
	event, err := sinks{r}.Deliver(ctx, sink.Name, &item, &pb.DeliverRequest_Start{Attempt: 1}, func([]byte) error { return nil })
	if failure := event.GetFailure(); failure != nil {
		err = errors.New("the test entry did not reach " + sink.Name + ": " + failure.GetMessage())
	}
	return sdk.Delivery{Sink: sink.Name, Status: outbox.Delivered, Location: event.GetReceipt().GetLocation(), Warning: event.GetReceipt().GetWarning()}, err
}
