package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/carryover/carryover/host/internal/outbox"
	"github.com/carryover/carryover/host/internal/supervisor"
	pb "github.com/carryover/carryover/proto/carryover/v1"
	"github.com/carryover/carryover/proto/process"
	"github.com/carryover/carryover/sdk"
)

// maxSessionBytes leaves room in one message for the largest arguments.
const maxSessionBytes = 30 << 20

// Sessions lists the workspace's closed sessions, newest first, from the first
// plugin that keeps them.
func (r *Registry) Sessions(ctx context.Context, place Place, query sdk.SessionQuery) ([]sdk.Session, error) {
	plugins := r.Plugins()
	i := slices.IndexFunc(plugins, func(p *supervisor.Plugin) bool { return p.Declared().GetListsSessions() })
	if i < 0 {
		return nil, errors.New("no plugin that keeps sessions is on; `carryover plugins list` says why")
	}
	keeper := plugins[i]
	request := &pb.SessionQuery{Scope: r.scope(keeper, place, ""), Limit: int32(query.Limit)}
	if !query.Since.IsZero() {
		request.Since = query.Since.Format(time.RFC3339)
	}
	return ask(ctx, r, keeper, place, func(ctx context.Context, running *process.Process) (sessions []sdk.Session, err error) {
		stream, err := running.ListSessions(ctx, request)
		for err == nil {
			var next *pb.Session
			if next, err = stream.Recv(); err == nil {
				sessions = append(sessions, r.sessionFromWire(next))
			}
		}
		if errors.Is(err, io.EOF) {
			err = nil
		}
		return sessions, err
	})
}

func (r *Registry) sessionFromWire(wire *pb.Session) sdk.Session {
	if wire.GetProblem() != "" {
		return sdk.Session{Problem: r.secrets.text(wire.GetProblem())}
	}
	entry, err := entryFromWire(wire.GetEntry(), r.secrets.text)
	if err != nil {
		return sdk.Session{Problem: fmt.Sprintf("the session %.40q has no usable id or time", wire.GetEntry().GetId())}
	}
	return sdk.Session{Entry: entry, KeptBack: wire.GetKeptBack(), ByAnother: wire.GetByAnother()}
}

// sessionsFor gives a tool the sessions that it asked for.
func (r *Registry) sessionsFor(ctx context.Context, place Place, wanted int) ([]*pb.Entry, error) {
	sessions, err := r.Sessions(ctx, place, sdk.SessionQuery{Limit: wanted})
	var entries []*pb.Entry
	size := 0
	for _, session := range sessions {
		if session.Problem != "" {
			r.Log.Warn(session.Problem)
		} else if !session.KeptBack {
			entries = append(entries, entryToWire(session.Entry))
			size += proto.Size(entries[len(entries)-1])
		}
	}
	if size > maxSessionBytes {
		return nil, fmt.Errorf("the %d sessions that this tool asks for are larger than the limit of 30 MiB; its author must ask for fewer", len(entries))
	}
	return entries, err
}

// Recipients names the sinks that a close in this place is queued for, or
// checks that the named one is among them.
func (r *Registry) Recipients(place Place, named string) ([]string, error) {
	var names []string
	for _, sink := range r.sinksOf(place) {
		if named == "" || named == sink.Name {
			names = append(names, sink.Name)
		}
	}
	if len(names) > 0 {
		return names, nil
	}
	if named == "" {
		return nil, errors.New("no sink is set up and on for this workspace; `carryover plugins list` says what each one needs")
	}
	sink, err := r.sink(named)
	if err != nil {
		return nil, err
	}
	return nil, cmp.Or(place.Usable(sink), Unmet(sink, place.Settings.Of(named)))
}

// Enqueue puts a past session in a sink's outbox, unless the sink has it. One
// that is there and has failed is queued again.
func (r *Registry) Enqueue(ctx context.Context, place Place, name string, entry sdk.Entry) (outbox.Slot, error) {
	sink, err := r.sink(name)
	if err != nil {
		return outbox.Slot{}, err
	}
	slot, err := r.Outbox.Add(ctx, name, newItem(sink, place, entry, entry.Client), false)
	if err == nil && r.Outbox.Report(slot).Status == outbox.Failed {
		err = r.Outbox.Retry(ctx, slot, nil)
	}
	return slot, err
}
