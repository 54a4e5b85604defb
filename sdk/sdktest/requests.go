package sdktest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"

	pb "github.com/carryover/carryover/proto/carryover/v1"
	"github.com/carryover/carryover/sdk"
)

// Publication is an entry that a tool published. Route is zero for all sinks.
type Publication struct {
	Entry sdk.Entry
	Route sdk.Route
}

// Call calls a tool, and fails the test if the tool fails.
func Call[Out any](t testing.TB, p *Plugin, tool string, arguments any) Out {
	t.Helper()
	var result Out
	if err := p.Call(t.Context(), tool, arguments, &result); err != nil {
		t.Fatalf("%s: %v", tool, err)
	}
	return result
}

// Call calls a tool with arguments encoded as JSON, and decodes its result
// into result unless that is nil. The error is the tool's own.
func (p *Plugin) Call(ctx context.Context, tool string, arguments, result any) error {
	encoded, err := json.Marshal(arguments)
	if err != nil {
		return err
	}
	request := &pb.ToolRequest{Scope: p.scope, Tool: tool, Arguments: encoded}
	for _, declared := range p.manifest.GetTools() {
		if declared.GetName() == tool {
			request.Sessions = p.sessions[:min(len(p.sessions), int(declared.GetSessions()))]
		}
	}
	stream, err := p.process.CallTool(ctx, request)
	for err == nil {
		var event *pb.ToolEvent
		if event, err = stream.Recv(); event.GetResult() != nil {
			if result == nil {
				return nil
			}
			return json.Unmarshal(event.GetResult(), result)
		}
		if event.GetMove() != "" {
			request.MovedTo = event.GetMove()
			stream, err = p.process.CallTool(ctx, request)
		} else if err == nil {
			err = p.record(event)
		}
	}
	return plain(err)
}

func (p *Plugin) record(event *pb.ToolEvent) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if progress := event.GetProgress(); progress != nil {
		p.progress = append(p.progress, progress.GetMessage())
		return nil
	}
	wire := event.GetPublication()
	publication := Publication{Route: sdk.Route{
		Sink: wire.GetSink(), Target: wire.GetTarget(), Wait: time.Duration(wire.GetWaitMs()) * time.Millisecond,
	}}
	// An Entry's JSON names are those of the wire.
	encoded, err := protojson.MarshalOptions{UseProtoNames: true}.Marshal(wire.GetEntry())
	if err == nil {
		err = json.Unmarshal(encoded, &publication.Entry)
	}
	p.published = append(p.published, publication)
	return err
}

// Published returns what the plugin's tools have published so far.
func (p *Plugin) Published() []Publication {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.published)
}

// Progress returns the progress messages so far.
func (p *Plugin) Progress() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.progress)
}

// Read reads the resource of that name. A miss wraps fs.ErrNotExist.
func (p *Plugin) Read(ctx context.Context, name string, variables map[string]string) (string, error) {
	content, err := p.process.ReadResource(ctx, &pb.ResourceRequest{Scope: p.scope, Name: name, Variables: variables})
	if status.Code(err) == codes.NotFound {
		return "", fmt.Errorf("%w: %w", fs.ErrNotExist, plain(err))
	}
	return content.GetText(), plain(err)
}

// SessionStart runs Plugin.OnSessionStart.
func (p *Plugin) SessionStart(ctx context.Context, hook sdk.Hook) (string, error) {
	return p.hook(ctx, pb.HookSessionStart, hook)
}

// Prompt runs Plugin.OnPrompt.
func (p *Plugin) Prompt(ctx context.Context, hook sdk.Hook) (string, error) {
	return p.hook(ctx, pb.HookPrompt, hook)
}

func (p *Plugin) hook(ctx context.Context, event string, hook sdk.Hook) (string, error) {
	reply, err := p.process.HandleHook(ctx, &pb.HookRequest{
		Scope: p.scope, Event: event, Cause: hook.Cause,
		SessionId: hook.SessionID, TranscriptPath: hook.TranscriptPath, MaxChars: int32(hook.MaxChars),
	})
	return reply.GetText(), plain(err)
}

// Check runs Plugin.Check.
func (p *Plugin) Check(ctx context.Context) ([]sdk.Finding, error) {
	reply, err := p.process.Check(ctx, &pb.CheckRequest{Scope: p.scope})
	var findings []sdk.Finding
	for _, f := range reply.GetFindings() {
		findings = append(findings, sdk.Finding{Subject: f.GetSubject(), Detail: f.GetDetail(), Cure: f.GetCure()})
	}
	return findings, plain(err)
}

// Deliver makes one attempt as the host would: it raises attempt.Number first,
// and keeps checkpoints in attempt, so pass the same one to try again. Examine
// the error with sdk.IsPermanent and sdk.RetryDelay.
func (p *Plugin) Deliver(ctx context.Context, attempt *sdk.Attempt) (sdk.Receipt, error) {
	attempt.Number++
	entry, err := toWire(attempt.Entry)
	if err != nil {
		return sdk.Receipt{}, err
	}
	start := &pb.DeliverRequest_Start{Scope: p.scope, Entry: entry, Attempt: int32(attempt.Number), Checkpoint: attempt.Checkpoint}
	outcome, err := p.process.Attempt(ctx, start, attempt.Save)
	failure := outcome.GetFailure()
	switch {
	case err != nil:
		return sdk.Receipt{}, plain(err)
	case failure.GetPermanent():
		return sdk.Receipt{}, sdk.Permanent(errors.New(failure.GetMessage()))
	case failure != nil:
		return sdk.Receipt{}, sdk.RetryAfter(errors.New(failure.GetMessage()), time.Duration(failure.GetRetryAfterMs())*time.Millisecond)
	}
	receipt := outcome.GetReceipt()
	return sdk.Receipt{Location: receipt.GetLocation(), Fields: receipt.GetFields(), Warning: receipt.GetWarning()}, nil
}

func toWire(entry sdk.Entry) (*pb.Entry, error) {
	encoded, err := json.Marshal(entry)
	if err != nil {
		return nil, err
	}
	wire := &pb.Entry{}
	return wire, protojson.Unmarshal(encoded, wire)
}

// plain strips gRPC's wrapping from an error.
func plain(err error) error {
	if err == nil {
		return nil
	}
	return errors.New(status.Convert(err).Message())
}
