// Package mcpserver speaks the registry as MCP over stdio, in the handshake
// revisions and in the stateless one.
//
// mcp-go handles the messages, but the transport is this package's. Behind a
// reader that limits a message's size, mcp-go's own stdio server fails these tests:
//
//   - TestCallInFlightAtTheEndOfInputIsAnswered: it cancels the calls in flight
//     when the input ends, so a close that is piped in stops halfway.
//   - TestSlowCallsHoldUpNothingAndCanBeCancelled: it answers cancelled calls.
//   - TestBadMessageGetsItsErrorAndTheNextCallWorks: it never answers a request whose id is null.
package mcpserver

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
	"github.com/tidwall/gjson"

	"github.com/carryover/carryover/configs/clients"
	"github.com/carryover/carryover/host/internal/jsonobject"
	"github.com/carryover/carryover/host/internal/registry"
	"github.com/carryover/carryover/host/internal/supervisor"
	"github.com/carryover/carryover/host/internal/version"
	pb "github.com/carryover/carryover/proto/carryover/v1"
)

// Serve answers the messages on in until it ends or ctx does. Calls in flight
// then get a bounded time to finish, and are answered either way.
func Serve(ctx context.Context, offered *registry.Registry, in io.Reader, out io.Writer) error {
	c := &connection{registry: offered, session: server.NewInProcessSession("stdio", nil), opened: time.Now(), out: out}
	c.server = server.NewMCPServer("carryover", version.String(),
		server.WithInstructions(offered.Instructions()), server.WithRecovery(),
		server.WithToolCapabilities(true), server.WithResourceCapabilities(false, true), server.WithPromptCapabilities(true))
	c.offer()
	return c.serve(ctx, in)
}

// Definition is a tool as clients see it.
func Definition(offered *registry.Registry, tool *registry.Tool) mcp.Tool {
	declared := tool.Declared
	definition := mcp.Tool{
		Name: tool.Name, Description: declared.GetDescription(), RawInputSchema: tool.InputSchema,
		Annotations: mcp.ToolAnnotation{
			Title:        declared.GetTitle(),
			ReadOnlyHint: new(declared.GetReadOnly()), DestructiveHint: new(declared.GetDestructive()),
			IdempotentHint: new(declared.GetIdempotent()), OpenWorldHint: new(offered.OpenWorld(tool)),
		},
	}
	if declared.GetOutputSchema() != "" {
		definition.RawOutputSchema = json.RawMessage(declared.GetOutputSchema())
	}
	return definition
}

func (c *connection) caller(ctx context.Context) registry.Caller {
	caller := registry.Caller{Client: clients.Introduced(c.session.GetClientInfo().Name), Connected: c.opened}
	if !server.RequestProtocolInfoFromContext(ctx).Modern && c.session.GetClientCapabilities().Roots != nil {
		caller.Roots = c.askForRoots
	}
	return caller
}

func (c *connection) toolHandler(name string) server.ToolHandlerFunc {
	return func(ctx context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		tool, err := c.registry.Tool(name)
		if err != nil {
			return nil, err
		}
		caller := c.caller(ctx)
		arguments, _ := ctx.Value(argumentsKey{}).(json.RawMessage)
		// In the stateless revision a server asks by answering, and is then called again.
		if info := server.RequestProtocolInfoFromContext(ctx); info.Modern && !c.registry.Pinned() && gjson.GetBytes(arguments, "workspace").Str == "" &&
			info.ClientCapabilities != nil && info.ClientCapabilities.Roots != nil {
			if len(request.Params.InputResponses) == 0 {
				return server.NewInputRequestBuilder("").Roots("roots").ToolResult(), nil
			}
			caller.Roots = func() []string { return folders(server.RootsResponse(request.Params.InputResponses, "roots")) }
		}
		result, err := c.registry.Call(ctx, caller, tool, arguments, registry.Listener{Progress: c.progressReporter(ctx, request.Params.Meta)})
		if err != nil {
			result = registry.Failure(err)
		}
		return &mcp.CallToolResult{RawStructuredContent: result, IsError: err != nil}, nil
	}
}

// encodable completes a tool's reply: its result goes in as text too. It is a plain
// struct, as mcp-go's types would encode that text three times over.
func encodable(reply mcp.JSONRPCMessage) any {
	response, _ := reply.(mcp.JSONRPCResponse)
	result, isResult := response.Result.(*mcp.CallToolResult)
	if !isResult {
		return reply
	}
	// The official Go client fails on a request for roots without params, which mcp-go leaves out.
	if len(result.InputRequests) > 0 {
		return json.RawMessage(bytes.Replace(jsonobject.Encode(reply), []byte(`"method":"roots/list"`), []byte(`"method":"roots/list","params":{}`), 1))
	}
	type content struct {
		Type string `json:"type"`
		Text string `json:"text"`
	}
	response.Result = struct {
		Meta       *mcp.Meta       `json:"_meta,omitempty"`
		Content    []content       `json:"content"`
		IsError    bool            `json:"isError,omitempty"`
		ResultType mcp.ResultType  `json:"resultType,omitempty"`
		Structured json.RawMessage `json:"structuredContent"`
	}{result.Meta, []content{{"text", string(result.RawStructuredContent)}}, result.IsError, result.ResultType, result.RawStructuredContent}
	return response
}

// progressReporter writes at once, so that no notification can follow the result.
func (c *connection) progressReporter(ctx context.Context, meta *mcp.Meta) func(*pb.Progress) {
	type params struct {
		Token    mcp.ProgressToken `json:"progressToken"`
		Progress int64             `json:"progress"`
		Total    int64             `json:"total,omitempty"`
		Message  string            `json:"message,omitempty"`
	}
	last := int64(-1)
	return func(progress *pb.Progress) {
		if meta == nil || meta.ProgressToken == nil || progress.GetDone() <= last || ctx.Err() != nil {
			return
		}
		last = progress.GetDone()
		c.send(outgoing{JSONRPC: mcp.JSONRPC_VERSION, Method: "notifications/progress",
			Params: params{meta.ProgressToken, last, progress.GetTotal(), progress.GetMessage()}})
	}
}

func (c *connection) resourceHandler(uri string) func(context.Context, mcp.ReadResourceRequest) ([]mcp.ResourceContents, error) {
	return func(ctx context.Context, request mcp.ReadResourceRequest) ([]mcp.ResourceContents, error) {
		resources := c.registry.Resources()
		i := slices.IndexFunc(resources, func(r *registry.Resource) bool { return r.GetUri() == uri })
		if i < 0 {
			return nil, errors.New("the plugin of this resource has just been removed")
		}
		resource, variables := resources[i], map[string]string{}
		for name, value := range request.Params.Arguments {
			parts, _ := value.([]string)
			variables[name] = strings.Join(parts, ",") // a template takes commas for a list
		}
		text, err := c.registry.Read(ctx, c.caller(ctx), resource, variables)
		if errors.Is(err, supervisor.ErrNotFound) {
			return nil, server.NewHandlerError(notFound{err, server.RequestProtocolInfoFromContext(ctx).Modern})
		}
		given, _ := ctx.Value(givenURIKey{}).(string)
		return []mcp.ResourceContents{mcp.TextResourceContents{URI: given, MIMEType: resource.GetMimeType(), Text: text}}, err
	}
}

// notFound has the code that each era of the protocol gives a missing resource.
type notFound struct {
	error
	stateless bool
}

func (e notFound) JSONRPCError() mcp.JSONRPCError {
	code := mcp.RESOURCE_NOT_FOUND
	if e.stateless {
		code = mcp.INVALID_PARAMS
	}
	return mcp.NewJSONRPCError(mcp.RequestId{}, code, e.Error(), nil)
}
