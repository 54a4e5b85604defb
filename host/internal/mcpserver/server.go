// Package mcpserver speaks the registry as MCP over stdio, in the handshake
// revisions and in the stateless one.
package mcpserver

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/carryover/carryover/host/internal/registry"
	"github.com/carryover/carryover/host/internal/supervisor"
	"github.com/carryover/carryover/host/internal/version"
	pb "github.com/carryover/carryover/proto/carryover/v1"
)

// Serve answers the messages on in until it ends or ctx does. Calls in flight
// then get a bounded time to finish, and are answered either way.
func Serve(ctx context.Context, offered *registry.Registry, in io.Reader, out io.Writer) error {
	c := newConnection(offered, out)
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

func (c *connection) toolHandler(name string) server.ToolHandlerFunc {
	return func(ctx context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		tool, err := c.registry.Tool(name)
		if err != nil {
			return nil, err
		}
		caller := c.caller(ctx)
		// In the stateless revision a server asks by answering, and is then called again.
		if info := server.RequestProtocolInfoFromContext(ctx); info.Modern && !c.registry.Pinned() && request.GetString("workspace", "") == "" &&
			info.ClientCapabilities != nil && info.ClientCapabilities.Roots != nil {
			if len(request.Params.InputResponses) == 0 {
				return server.NewInputRequestBuilder("").Roots("roots").ToolResult(), nil
			}
			caller.Roots = func() []string { return folders(server.RootsResponse(request.Params.InputResponses, "roots")) }
		}
		arguments, isRaw := request.GetRawArguments().(json.RawMessage)
		if !isRaw {
			arguments, _ = json.Marshal(request.GetRawArguments()) // it was decoded from JSON
		}
		result, err := c.registry.Call(ctx, caller, tool, arguments, c.progressReporter(ctx, request.Params.Meta))
		if err != nil {
			result = registry.Failure(err)
		}
		return &mcp.CallToolResult{
			Content: []mcp.Content{mcp.NewTextContent(string(result))}, RawStructuredContent: result, IsError: err != nil,
		}, nil
	}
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
		return []mcp.ResourceContents{mcp.TextResourceContents{URI: request.Params.URI, MIMEType: resource.GetMimeType(), Text: text}}, err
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
