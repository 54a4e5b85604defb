package mcpserver

import (
	"context"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/carryover/carryover/configs/clients"
	"github.com/carryover/carryover/host/internal/registry"
)

// session is what mcp-go keeps of the one client.
type session struct {
	notifications chan mcp.JSONRPCNotification

	mu           sync.Mutex
	initialized  bool
	client       mcp.Implementation
	capabilities mcp.ClientCapabilities
}

var _ server.SessionWithClientInfo = (*session)(nil)

func (s *session) SessionID() string                                   { return "stdio" }
func (s *session) NotificationChannel() chan<- mcp.JSONRPCNotification { return s.notifications }
func (s *session) Initialize()                                         { set(s, &s.initialized, true) }
func (s *session) Initialized() bool                                   { return get(s, &s.initialized) }
func (s *session) SetClientInfo(client mcp.Implementation)             { set(s, &s.client, client) }
func (s *session) GetClientInfo() mcp.Implementation                   { return get(s, &s.client) }
func (s *session) SetClientCapabilities(c mcp.ClientCapabilities)      { set(s, &s.capabilities, c) }
func (s *session) GetClientCapabilities() mcp.ClientCapabilities       { return get(s, &s.capabilities) }

func set[T any](s *session, field *T, value T) {
	s.mu.Lock()
	defer s.mu.Unlock()
	*field = value
}

func get[T any](s *session, field *T) T {
	s.mu.Lock()
	defer s.mu.Unlock()
	return *field
}

func (c *connection) caller(ctx context.Context) registry.Caller {
	caller := registry.Caller{Client: clients.Introduced(c.GetClientInfo().Name), Connected: c.opened}
	if !server.RequestProtocolInfoFromContext(ctx).Modern && c.GetClientCapabilities().Roots != nil {
		caller.Roots = c.askForRoots
	}
	return caller
}
