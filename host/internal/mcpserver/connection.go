package mcpserver

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/carryover/carryover/host/internal/jsonobject"
	"github.com/carryover/carryover/host/internal/registry"
	"github.com/carryover/carryover/proto/process"
)

// How long calls in flight may go on after the input has ended, and after a signal.
const (
	endGrace    = 10 * time.Second
	signalGrace = 500 * time.Millisecond
)

var (
	errCancelled = errors.New("the client cancelled the call")
	errShutdown  = errors.New("the server was stopped before the call finished, and the work may be partly done; call again")
)

// connection is the stdio transport. The package comment says why it is not mcp-go's.
type connection struct {
	session  *server.InProcessSession
	server   *server.MCPServer
	registry *registry.Registry
	opened   time.Time
	// input ends when no more messages will come.
	input context.Context

	writing sync.Mutex
	out     io.Writer

	handlers sync.WaitGroup
	inFlight sync.Map // request id to context.CancelCauseFunc
	roots    roots
	offers   offers
}

// incoming is what the transport needs to know of a message.
type incoming struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Params struct {
		Name      string          `json:"name"`
		URI       string          `json:"uri"`
		RequestID json.RawMessage `json:"requestId"`
	} `json:"params"`
	Result json.RawMessage `json:"result"`
	Error  json.RawMessage `json:"error"`
}

// outgoing is a message that the transport itself writes.
type outgoing struct {
	JSONRPC string                   `json:"jsonrpc"`
	ID      json.RawMessage          `json:"id,omitempty"`
	Method  string                   `json:"method,omitempty"`
	Params  any                      `json:"params,omitempty"`
	Error   *mcp.JSONRPCErrorDetails `json:"error,omitempty"`
}

// refusal leaves out an id that could not be read, as MCP allows no null there.
func refusal(id json.RawMessage, code int, message string) outgoing {
	return outgoing{JSONRPC: mcp.JSONRPC_VERSION, ID: id, Error: &mcp.JSONRPCErrorDetails{Code: code, Message: message}}
}

func (c *connection) serve(ctx context.Context, in io.Reader) error {
	// mcp-go would also use what else its session can do, such as filter notifications.
	session := &struct{ server.SessionWithClientInfo }{c.session}
	calls, stopCalls := context.WithCancelCause(c.server.WithContext(context.WithoutCancel(ctx), session))
	defer stopCalls(nil)
	if err := c.server.RegisterSession(calls, session); err != nil {
		return err
	}
	input, endInput := context.WithCancel(ctx)
	c.input, c.offers.life = input, calls
	go c.watchPlugins(calls)
	// The reader cannot be interrupted, so after a signal it ends with the process.
	lines := make(chan line)
	go readLines(in, lines)
	used := process.TrimWhenIdle()
	for open := true; open; {
		var next line
		select {
		case next, open = <-lines:
			if open {
				used()
				c.receive(calls, next)
			}
		case notification := <-c.session.ClientNotifications():
			c.send(notification)
		case <-ctx.Done():
			open = false
		}
	}
	endInput()

	answered := make(chan struct{})
	go func() { c.handlers.Wait(); close(answered) }()
	wait := func(limit time.Duration, interrupt <-chan struct{}) {
		select {
		case <-answered:
		case <-time.After(limit):
		case <-interrupt:
		}
	}
	if wait(endGrace, ctx.Done()); ctx.Err() != nil {
		wait(signalGrace, nil)
	}
	stopCalls(errShutdown)
	wait(time.Second, nil) // the client may have stopped reading
	return nil
}

func (c *connection) receive(ctx context.Context, next line) {
	var batch []json.RawMessage
	switch {
	case next.tooLong:
		c.send(refusal(next.id, mcp.INVALID_REQUEST, "the message is larger than the limit of 32 MiB; send less, or pass a path"))
	case bytes.HasPrefix(next.text, []byte("[")) && json.Unmarshal(next.text, &batch) == nil && len(batch) > 0:
		c.receiveBatch(ctx, batch)
	default:
		if answer := c.accept(ctx, next.text); answer != nil {
			c.handlers.Go(func() {
				c.send(answer())
				c.registry.Answered()
			})
		}
	}
}

// receiveBatch serves the revision of 2025-03-26, which allowed them.
func (c *connection) receiveBatch(ctx context.Context, batch []json.RawMessage) {
	var answers []func() any
	for _, message := range batch {
		if answer := c.accept(ctx, message); answer != nil {
			answers = append(answers, answer)
		}
	}
	c.handlers.Go(func() {
		var replies []any
		for _, answer := range answers {
			if reply := answer(); reply != nil {
				replies = append(replies, reply)
			}
		}
		if len(replies) > 0 {
			c.send(replies)
		}
		c.registry.Answered()
	})
}

// accept does what must happen in the order of the messages. It returns the
// work that gives the reply, or nil when the message needs none.
func (c *connection) accept(ctx context.Context, text []byte) func() any {
	now := func(reply any) func() any { return func() any { return reply } }
	var message incoming
	err := json.Unmarshal(text, &message) // mcp-go reports a field of the wrong type
	if _, broken := errors.AsType[*json.SyntaxError](err); broken {
		return now(refusal(nil, mcp.PARSE_ERROR, "the message is not JSON: "+err.Error()))
	}
	switch {
	case message.Method == "" && (message.Result != nil || message.Error != nil):
		c.roots.answer(message)
		return nil
	case message.Method == "":
		return now(refusal(message.ID, mcp.INVALID_REQUEST, "a request must be an object with a method"))
	case message.ID != nil && !isID(message.ID):
		return now(refusal(nil, mcp.INVALID_REQUEST, "a request's id must be a string or a number"))
	case message.ID != nil && !utf8.Valid(text):
		// Decoding would put U+FFFD in place of the bytes, and a tool would store that.
		return now(refusal(bytes.ToValidUTF8(message.ID, nil), mcp.PARSE_ERROR, "the message is not UTF-8; send it in that encoding"))
	case message.Method == "notifications/cancelled":
		if cancel, running := c.inFlight.Load(string(message.Params.RequestID)); running {
			cancel.(context.CancelCauseFunc)(errCancelled)
		}
		return nil
	case message.Method == "notifications/roots/list_changed":
		c.roots.forget()
		return nil
	case message.ID == nil:
		c.server.HandleMessage(ctx, text)
		return nil
	case message.Method == string(mcp.MethodInitialize):
		c.send(c.server.HandleMessage(ctx, text))
		return nil
	case message.Method == string(mcp.MethodResourcesRead):
		ctx = context.WithValue(ctx, givenURIKey{}, message.Params.URI)
		if escaped := c.escapeLastVariable(message.Params.URI); escaped != message.Params.URI {
			text, _ = swapParam(text, "uri", jsonobject.Encode(escaped))
		}
	}
	return c.start(ctx, message, text)
}

func isID(value json.RawMessage) bool {
	return value[0] == '"' || value[0] == '-' || '0' <= value[0] && value[0] <= '9'
}

// start registers a request, so that the very next message can cancel it.
func (c *connection) start(ctx context.Context, message incoming, text []byte) func() any {
	ctx, cancel := context.WithCancelCause(ctx)
	_, duplicate := c.inFlight.LoadOrStore(string(message.ID), cancel)
	return func() any {
		defer cancel(nil)
		if duplicate {
			return refusal(nil, mcp.INVALID_REQUEST, "a request with the id "+string(message.ID)+" is still running")
		}
		defer c.inFlight.Delete(string(message.ID))
		if message.Method == "subscriptions/listen" {
			defer context.AfterFunc(c.input, func() { cancel(nil) })()
		}
		c.refresh()
		if message.Method == string(mcp.MethodToolsCall) {
			if _, err := c.registry.Tool(message.Params.Name); err != nil {
				return refusal(message.ID, mcp.INVALID_PARAMS, err.Error())
			}
			// mcp-go would decode the arguments several times over, so they go around it.
			var arguments json.RawMessage
			text, arguments = swapParam(text, "arguments", []byte("{}"))
			ctx = context.WithValue(ctx, argumentsKey{}, arguments)
		}
		reply := c.server.HandleMessage(ctx, text)
		if errors.Is(context.Cause(ctx), errCancelled) {
			return nil
		}
		return encodable(reply)
	}
}

type argumentsKey struct{}

// swapParam returns a request with another value for one of its parameters, and the value that it had.
func swapParam(text []byte, name string, value json.RawMessage) (changed []byte, old json.RawMessage) {
	request, _ := jsonobject.Parse(text) // accept has parsed it
	params, _ := jsonobject.Parse(request.Get("params"))
	if old = params.Get(name); old == nil {
		return text, nil
	}
	params.Set(name, value)
	request.Set("params", params.Bytes())
	return request.Bytes(), old
}

func (c *connection) send(message any) {
	if message == nil {
		return
	}
	data := append(jsonobject.Encode(message), '\n')
	c.writing.Lock()
	defer c.writing.Unlock()
	_, _ = c.out.Write(data) // a client that has gone ends the input too
}
