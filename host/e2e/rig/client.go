package rig

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"reflect"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/carryover/carryover/host/e2e/wire"
)

// Args are a tool's arguments.
type Args = wire.Args

// Client is the official MCP client, connected to a server until the test ends.
// It is safe for concurrent use.
type Client struct {
	*mcp.ClientSession
	Command *exec.Cmd

	w       *World
	log     *lockedText
	schemas func() (map[string]*jsonschema.Resolved, error)
}

// Serve starts `carryover serve` with further arguments, for a client that calls itself Cursor.
func (w *World) Serve(args ...string) *Client {
	w.t.Helper()
	return w.ServeAs("cursor-vscode", args...)
}

// ServeAs is Serve for a client of that name.
func (w *World) ServeAs(name string, args ...string) *Client {
	w.t.Helper()
	return w.Connect(w.Command(append([]string{"serve"}, args...)...), mcp.NewClient(&mcp.Implementation{Name: name, Version: "1"}, nil), nil)
}

// Connect starts any server command for a client that the test has prepared.
func (w *World) Connect(command *exec.Cmd, client *mcp.Client, options *mcp.ClientSessionOptions) *Client {
	w.t.Helper()
	c := &Client{Command: command, w: w, log: &lockedText{}}
	c.schemas = sync.OnceValues(c.outputSchemas)
	command.Stderr = c.log
	var err error
	c.ClientSession, err = client.Connect(context.Background(), &mcp.CommandTransport{Command: command}, options)
	w.t.Cleanup(func() {
		if err == nil {
			_ = c.Close() // the test may have killed it
		}
		if strings.Contains(c.Log(), "DATA RACE") || w.t.Failed() && c.Log() != "" {
			w.t.Errorf("the server's log:\n%.8000s", c.Log())
		}
	})
	w.Must(err)
	return c
}

// Log is what the server has written on stderr.
func (c *Client) Log() string { return c.log.String() }

// ToolError is failed work, as a tool reports it.
type ToolError string

func (e ToolError) Error() string { return string(e) }

// Try calls a tool and returns its result as JSON text. Failed work is a
// ToolError. It checks that the text and the structured result agree, and that
// they fit the tool's output schema.
func (c *Client) Try(tool string, arguments Args) (string, error) {
	result, err := c.CallTool(context.Background(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
	if err != nil {
		return "", err
	}
	text := result.Content[0].(*mcp.TextContent).Text
	var decoded map[string]any
	if err := json.Unmarshal([]byte(text), &decoded); err != nil || !reflect.DeepEqual(any(decoded), result.StructuredContent) {
		return "", fmt.Errorf("the text of %s is not its structured result: %.500s", tool, text)
	}
	schemas, err := c.schemas()
	if schema := schemas[tool]; schema != nil {
		err = schema.Validate(decoded)
	}
	if err != nil {
		return "", fmt.Errorf("the result of %s: %w", tool, err)
	}
	if !result.IsError {
		return text, nil
	}
	message, _ := decoded["error"].(string)
	if decoded["success"] != false || message == "" {
		return "", fmt.Errorf("a failure of %s is not {success: false, error}: %s", tool, text)
	}
	return "", ToolError(message)
}

// OK calls a tool, which must succeed, and returns its result as JSON text.
func (c *Client) OK(tool string, arguments Args) string {
	c.w.t.Helper()
	text, err := c.Try(tool, arguments)
	if err != nil {
		c.w.t.Fatalf("%s: %v", tool, err)
	}
	return text
}

// Call calls a tool, which must succeed, and decodes its result.
func Call[Out any](c *Client, tool string, arguments Args) Out {
	c.w.t.Helper()
	var out Out
	c.w.Must(json.Unmarshal([]byte(c.OK(tool, arguments)), &out))
	return out
}

// Fail calls a tool, which must fail, and returns its error.
func (c *Client) Fail(tool string, arguments Args) string {
	c.w.t.Helper()
	text, err := c.Try(tool, arguments)
	message, failed := errors.AsType[ToolError](err)
	if !failed {
		c.w.t.Fatalf("%s should have failed, and gave %.500s (%v)", tool, text, err)
	}
	return string(message)
}

func (c *Client) outputSchemas() (map[string]*jsonschema.Resolved, error) {
	schemas := map[string]*jsonschema.Resolved{}
	for tool, err := range c.Tools(context.Background(), nil) {
		if err != nil {
			return nil, err
		}
		if tool.OutputSchema == nil {
			continue
		}
		var schema jsonschema.Schema
		text, err := json.Marshal(tool.OutputSchema)
		if err = errors.Join(err, json.Unmarshal(text, &schema)); err == nil {
			schemas[tool.Name], err = schema.Resolve(nil)
		}
		if err != nil {
			return nil, err
		}
	}
	return schemas, nil
}

type lockedText struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *lockedText) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *lockedText) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}
