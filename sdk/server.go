package sdk

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "github.com/carryover/carryover/proto/carryover/v1"
	"github.com/carryover/carryover/sdk/safefile"
)

// server translates between the wire and a Plugin's functions.
type server[S any] struct {
	pb.UnimplementedPluginServer
	plugin Plugin[S]
	swept  sync.Once
	// used is called after each request.
	used func()
}

func (s *server[S]) Describe(context.Context, *pb.DescribeRequest) (*pb.Manifest, error) {
	manifest, err := s.plugin.manifest()
	if err != nil {
		return nil, failed(fmt.Errorf("plugin %s is declared wrongly: %w", s.plugin.Name, err))
	}
	return manifest, nil
}

func (s *server[S]) CallTool(request *pb.ToolRequest, stream grpc.ServerStreamingServer[pb.ToolEvent]) error {
	i := slices.IndexFunc(s.plugin.Tools, func(t Tool[S]) bool { return t.spec.Name == request.GetTool() })
	if i < 0 {
		return status.Errorf(codes.Unimplemented, "plugin %s has no tool %s", s.plugin.Name, request.GetTool())
	}
	result, err := run(s, request.GetScope(), func(call *Call[S]) ([]byte, error) {
		call.UnansweredSince, _ = time.Parse(time.RFC3339, request.GetUnansweredSince()) // mostly empty
		call.Connected, _ = time.Parse(time.RFC3339, request.GetConnected())             // empty for a command
		call.movedTo, call.ForPerson = request.GetMovedTo(), request.GetForPerson()
		for _, session := range request.GetSessions() {
			call.Sessions = append(call.Sessions, entryFromWire(session))
		}
		call.setSender(stream.Send)
		defer call.setSender(nil)
		return s.plugin.Tools[i].run(stream.Context(), call, request.GetArguments())
	})
	if dir, moves := errors.AsType[moveError](err); moves && request.GetMovedTo() == "" {
		return stream.Send(&pb.ToolEvent{Event: &pb.ToolEvent_Move{Move: string(dir)}})
	} else if _, refused := errors.AsType[usageError](err); refused {
		return status.Error(codes.InvalidArgument, valid(err.Error()))
	} else if err != nil {
		return failed(err)
	}
	return stream.Send(&pb.ToolEvent{Event: &pb.ToolEvent_Result{Result: result}})
}

func (s *server[S]) ReadResource(ctx context.Context, request *pb.ResourceRequest) (*pb.ResourceContent, error) {
	i := slices.IndexFunc(s.plugin.Resources, func(r Resource[S]) bool { return r.Name == request.GetName() })
	if i < 0 {
		return nil, status.Errorf(codes.Unimplemented, "plugin %s has no resource %s", s.plugin.Name, request.GetName())
	}
	text, err := run(s, request.GetScope(), func(call *Call[S]) (string, error) {
		return s.plugin.Resources[i].Read(ctx, call, request.GetVariables())
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil, status.Error(codes.NotFound, valid(err.Error()))
	}
	return &pb.ResourceContent{Text: valid(text)}, failed(err)
}

func (s *server[S]) Deliver(stream grpc.BidiStreamingServer[pb.DeliverRequest, pb.DeliverEvent]) error {
	request, err := stream.Recv()
	if err != nil {
		return err
	}
	start := request.GetStart()
	attempt := &Attempt{
		Entry: entryFromWire(start.GetEntry()), Number: int(start.GetAttempt()), Checkpoint: start.GetCheckpoint(),
		save: func(checkpoint []byte) error {
			err := stream.Send(&pb.DeliverEvent{Event: &pb.DeliverEvent_Checkpoint{Checkpoint: checkpoint}})
			if err == nil {
				_, err = stream.Recv()
			}
			if err != nil {
				return fmt.Errorf("save a checkpoint: %w", err)
			}
			return nil
		},
	}
	receipt, err := run(s, start.GetScope(), func(call *Call[S]) (Receipt, error) {
		return s.plugin.Sink.Deliver(stream.Context(), call, attempt)
	})
	if err != nil {
		return stream.Send(&pb.DeliverEvent{Event: &pb.DeliverEvent_Failure{Failure: &pb.Failure{
			Message: valid(err.Error()), Permanent: IsPermanent(err), RetryAfterMs: RetryDelay(err).Milliseconds(),
		}}})
	}
	return stream.Send(&pb.DeliverEvent{Event: &pb.DeliverEvent_Receipt{Receipt: &pb.Receipt{
		Location: valid(receipt.Location), Fields: receipt.Fields, Warning: valid(receipt.Warning),
	}}})
}

func (s *server[S]) HandleHook(ctx context.Context, request *pb.HookRequest) (*pb.HookReply, error) {
	handle := s.plugin.OnSessionStart
	if request.GetEvent() == pb.HookPrompt {
		handle = s.plugin.OnPrompt
	}
	text, err := run(s, request.GetScope(), func(call *Call[S]) (string, error) {
		return handle(ctx, call, Hook{
			Cause: request.GetCause(), SessionID: request.GetSessionId(),
			TranscriptPath: request.GetTranscriptPath(), MaxChars: int(request.GetMaxChars()),
		})
	})
	return &pb.HookReply{Text: valid(text)}, failed(err)
}

func (s *server[S]) Check(ctx context.Context, request *pb.CheckRequest) (*pb.CheckReply, error) {
	findings, err := run(s, request.GetScope(), func(call *Call[S]) ([]Finding, error) { return s.plugin.Check(ctx, call), nil })
	reply := &pb.CheckReply{}
	for _, f := range findings {
		reply.Findings = append(reply.Findings, &pb.Finding{Subject: valid(f.Subject), Detail: valid(f.Detail), Cure: valid(f.Cure)})
	}
	return reply, failed(err)
}

func (s *server[S]) ListSessions(query *pb.SessionQuery, stream grpc.ServerStreamingServer[pb.Session]) error {
	sessions, err := run(s, query.GetScope(), func(call *Call[S]) ([]Session, error) {
		since, _ := time.Parse(time.RFC3339, query.GetSince()) // zero when it is empty
		return s.plugin.ListSessions(stream.Context(), call, SessionQuery{Since: since, Limit: int(query.GetLimit())})
	})
	if err != nil {
		return failed(err)
	}
	for _, session := range sessions {
		wire := &pb.Session{Entry: session.Entry.toWire(), KeptBack: session.KeptBack, ByAnother: session.ByAnother, Problem: valid(session.Problem)}
		if err := stream.Send(wire); err != nil {
			return err
		}
	}
	return nil
}

func (s *server[S]) Complete(ctx context.Context, request *pb.CompleteRequest) (*pb.CompleteReply, error) {
	reply := &pb.CompleteReply{}
	complete := s.plugin.Help[request.GetTool()].Arguments[request.GetArgument()].Complete
	if complete == nil {
		return reply, nil
	}
	choices, err := run(s, request.GetScope(), func(call *Call[S]) ([]Choice, error) { return complete(ctx, call) })
	for _, choice := range choices {
		reply.Choices = append(reply.Choices, &pb.Choice{Value: valid(choice.Value), Description: valid(choice.Description)})
	}
	return reply, failed(err)
}

// run gives work its Call, and turns a panic into an error.
func run[S, Result any](s *server[S], scope *pb.Scope, work func(*Call[S]) (Result, error)) (result Result, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			Log.Error(fmt.Sprint("panic: ", cause), "stack", string(debug.Stack()))
			err = fmt.Errorf("plugin %s has a bug (panic: %v); report it to the plugin's author", s.plugin.Name, cause)
		}
	}()
	defer s.used()
	// This process may be the successor of one that was killed in mid-write.
	s.swept.Do(func() { safefile.Sweep(lockDir(scope.GetHome())) })

	call := &Call[S]{
		Client: scope.GetClient(), Home: scope.GetHome(), Sinks: scope.GetSinks(), Transcripts: scope.GetTranscripts(),
		TranscriptExceptions: strings.Join(scope.GetTranscriptExceptions(), "\n"),
		workspace:            scope.GetWorkspace(), workspaceProblem: scope.GetWorkspaceProblem(),
	}
	for _, source := range scope.GetSources() {
		call.Sources = append(call.Sources, Source{Kind: source.GetKind(), Path: source.GetPath(), Exclude: strings.Join(source.GetExclude(), "\n")})
	}
	if err := json.Unmarshal(scope.GetSettings(), &call.Settings); err != nil {
		return result, fmt.Errorf("read the settings of plugin %s: %w", s.plugin.Name, err)
	}
	return work(call)
}

// failed keeps an author's error from passing for a fault of the connection.
func failed(err error) error {
	if err == nil {
		return nil
	}
	return status.Error(codes.Unknown, valid(err.Error()))
}

// valid makes text fit for a protobuf string.
func valid(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }

func validAll(texts []string) []string {
	var all []string
	for _, text := range texts {
		all = append(all, valid(text))
	}
	return all
}

func (e Entry) toWire() *pb.Entry {
	return &pb.Entry{
		Id: e.ID, Kind: e.Kind, Title: valid(e.Title), Time: e.Time.Format(time.RFC3339), Markdown: valid(e.Markdown),
		Accomplishments: validAll(e.Accomplishments), Decisions: validAll(e.Decisions), Blockers: validAll(e.Blockers),
		NextSteps: validAll(e.NextSteps), FilesChanged: validAll(e.FilesChanged), Branch: valid(e.Branch), Commit: e.Commit,
		Summary: valid(e.Summary), Author: valid(e.Author), Client: valid(e.Client), Project: valid(e.Project), Remote: valid(e.Remote),
	}
}

func entryFromWire(e *pb.Entry) Entry {
	when, _ := time.Parse(time.RFC3339, e.GetTime()) // the host has checked it
	return Entry{
		ID: e.GetId(), Kind: e.GetKind(), Title: e.GetTitle(), Time: when, Markdown: e.GetMarkdown(),
		Accomplishments: e.GetAccomplishments(), Decisions: e.GetDecisions(), Blockers: e.GetBlockers(),
		NextSteps: e.GetNextSteps(), FilesChanged: e.GetFilesChanged(), Branch: e.GetBranch(), Commit: e.GetCommit(),
		Summary: e.GetSummary(), Author: e.GetAuthor(), Client: e.GetClient(), Project: e.GetProject(), Remote: e.GetRemote(),
	}
}
