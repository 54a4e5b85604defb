package registry

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/carryover/carryover/host/internal/jsonobject"
	"github.com/carryover/carryover/host/internal/supervisor"
	pb "github.com/carryover/carryover/proto/carryover/v1"
	"github.com/carryover/carryover/proto/process"
)

// defaultTimeout is below the minute after which most clients give up.
const defaultTimeout = 50 * time.Second

// Listener takes, on the caller's goroutine, what a tool sends before its result.
type Listener struct {
	Progress func(*pb.Progress)
	// Page gets the tool's own text for a person, if it has one. It is nil for a model.
	Page func(*pb.Page)
}

// Call runs a tool and returns its result, a JSON object. The error says what
// to do next. Call Answered once the result has been passed on.
func (r *Registry) Call(ctx context.Context, caller Caller, tool *Tool, arguments json.RawMessage, to Listener) (json.RawMessage, error) {
	arguments, named, err := tool.check(arguments)
	if err != nil {
		return nil, err
	}
	var place Place
	if named == "" {
		place = r.Locate(caller)
	} else {
		dir, err := r.workspaces.Named(named)
		if err != nil {
			return nil, err
		}
		place = r.placeAt(dir)
	}
	request := &pb.ToolRequest{Scope: r.scope(tool.plugin, place, caller.Client), Tool: tool.Declared.GetName(), Arguments: arguments, ForPerson: to.Page != nil}
	if !caller.Connected.IsZero() {
		request.Connected = caller.Connected.Format(time.RFC3339Nano)
	}
	succeeded := func() {}
	if tool.Declared.GetIdempotent() && !tool.Declared.GetReadOnly() {
		request.UnansweredSince, succeeded = r.unanswered.begin(tool.Name, place.Workspace, arguments)
	}
	started := time.Now()
	result, err := r.run(ctx, tool, place, request, to)
	if move, moves := errors.AsType[moveError](err); moves {
		there := r.placeAt(string(move))
		request.Scope, request.Arguments, request.MovedTo = r.scope(tool.plugin, there, caller.Client), arguments, there.Workspace
		request.Scope.Workspace = place.Workspace
		result, err = r.run(ctx, tool, there, request, to)
	}
	if err == nil && ctx.Err() == nil {
		succeeded()
	}
	r.Log.Debug("call", "tool", tool.Name, "ok", err == nil, "took", time.Since(started))
	if _, refused := errors.AsType[supervisor.UsageError](err); refused {
		return nil, ArgumentError{error: r.secrets.error(err)}
	}
	return result, r.secrets.error(err)
}

// moveError is the folder under whose settings a tool asks to be run.
type moveError string

func (dir moveError) Error() string {
	return "the tool has moved twice, now to " + string(dir) + "; repeat the call"
}

func (r *Registry) run(ctx context.Context, tool *Tool, place Place, request *pb.ToolRequest, to Listener) (json.RawMessage, error) {
	if err := place.Usable(tool.plugin); err != nil {
		return nil, err
	}
	if wanted := tool.Declared.GetSessions(); wanted > 0 {
		var err error
		if request.Sessions, err = r.sessionsFor(ctx, place, int(wanted)); err != nil {
			return nil, err
		}
	}
	redacted := false
	if tool.Declared.GetRedact() {
		request.Arguments, redacted = r.secrets.arguments(request.GetArguments())
	}
	// A plugin that quotes past work cannot know the secrets of others, which the user may have pasted into a prompt.
	quotes := tool.Declared.GetReadOnly() && len(tool.plugin.Manifest.GetReads()) > 0
	var last *pb.ToolEvent
	var parcels []parcel
	timeout := cmp.Or(place.Settings.Timeout(tool.Plugin), time.Duration(tool.Declared.GetTimeoutMs())*time.Millisecond, defaultTimeout)
	err := tool.plugin.Use(ctx, timeout, func(ctx context.Context, plugin *process.Process) error {
		stream, err := plugin.CallTool(ctx, request)
		for err == nil {
			last, err = stream.Recv()
			switch event := last.GetEvent().(type) {
			case *pb.ToolEvent_Progress:
				to.Progress(event.Progress)
			case *pb.ToolEvent_Page:
				if quotes {
					r.secrets.message(event.Page.ProtoReflect())
				}
				if to.Page != nil {
					to.Page(event.Page)
				}
			case *pb.ToolEvent_Publication:
				var stored []parcel
				stored, err = r.store(ctx, place, request.GetScope().GetClient(), event.Publication)
				parcels = append(parcels, stored...)
			case *pb.ToolEvent_Move, *pb.ToolEvent_Result:
				return nil
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if move := last.GetMove(); move != "" {
		return nil, moveError(move)
	}
	fields, err := jsonobject.Parse(last.GetResult())
	if err != nil {
		return nil, fmt.Errorf("plugin %s gave no JSON object as the result of %s; its author must fix that", tool.Plugin, tool.Name)
	}
	if len(parcels) > 0 {
		if err := r.deliver(ctx, parcels, &fields); err != nil {
			return nil, err
		}
	}
	if warnings := r.warnings(place, tool, redacted, parcels); len(warnings) > 0 {
		var own []string
		_ = json.Unmarshal(fields.Get("warnings"), &own) // it may be absent
		fields.Set("warnings", jsonobject.Encode(append(own, warnings...)))
	}
	if quotes {
		return r.secrets.result(fields.Bytes()), nil
	}
	return fields.Bytes(), nil
}

// warnings brings to light faults that do not stop this tool, such as a sink
// that will get nothing, if its result has a place for them.
func (r *Registry) warnings(place Place, tool *Tool, redacted bool, sent []parcel) []string {
	if !strings.Contains(tool.Declared.GetOutputSchema(), `"warnings":{"type":"array","items":{"type":"string"}`) {
		return nil
	}
	var warnings []string
	if redacted {
		warnings = append(warnings, "Replaced the value of a secret setting with "+mask+".")
	}
	for _, problem := range place.Settings.Problems {
		warnings = append(warnings, problem.Message)
	}
	for _, plugin := range r.Plugins() {
		if Broken(plugin) && plugin.Program != "" {
			warnings = append(warnings, plugin.Err.Error())
		}
	}
	if strings.Contains(tool.Declared.GetOutputSchema(), `"deliveries":`) {
		warnings = append(warnings, r.backlog(sent)...)
	}
	return warnings
}

// ask makes one request of a plugin, if it may run in this place. The user's timeout for it comes first.
func ask[Reply any](ctx context.Context, r *Registry, plugin *supervisor.Plugin, place Place, request func(context.Context, *process.Process) (Reply, error)) (reply Reply, err error) {
	if err := place.Usable(plugin); err != nil {
		return reply, err
	}
	err = plugin.Use(ctx, cmp.Or(place.Settings.Timeout(plugin.Name), defaultTimeout), func(ctx context.Context, running *process.Process) (err error) {
		reply, err = request(ctx, running)
		return err
	})
	return reply, r.secrets.error(err)
}

// Complete asks a tool's plugin for the values of an argument.
func (r *Registry) Complete(ctx context.Context, caller Caller, tool *Tool, argument string) ([]*pb.Choice, error) {
	const patience = 3 * time.Second
	place := r.Locate(caller)
	reply, err := ask(ctx, r, tool.plugin, place, func(ctx context.Context, plugin *process.Process) (*pb.CompleteReply, error) {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		return plugin.Complete(ctx, &pb.CompleteRequest{Scope: r.scope(tool.plugin, place, caller.Client), Tool: tool.Declared.GetName(), Argument: argument})
	})
	return reply.GetChoices(), err
}

// Failure is the result that stands for failed work.
func Failure(err error) json.RawMessage {
	return jsonobject.Encode(struct {
		Success bool   `json:"success"`
		Error   string `json:"error"`
	}{Error: err.Error()})
}
