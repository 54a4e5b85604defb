// Package process is both ends of a plugin's life over go-plugin: Start in the
// host, Serve in the plugin. Plugin authors use package sdk instead.
package process

import (
	"context"

	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"

	pb "github.com/carryover/carryover/proto/carryover/v1"
)

const (
	// ProtocolVersion is the version of plugin.proto.
	ProtocolVersion = 1

	// maxMessage is twice the largest MCP message, as text grows when escaped.
	maxMessage = 64 << 20

	// window is gRPC's flow-control window. With a fixed one, gRPC sends no pings to size it, which
	// would double the system calls of a request.
	window = 1 << 20

	serviceName = "carryover"
)

var handshake = plugin.HandshakeConfig{
	ProtocolVersion:  ProtocolVersion,
	MagicCookieKey:   "CARRYOVER_PLUGIN",
	MagicCookieValue: "carryover",
}

// service plugs the generated gRPC code into go-plugin.
type service struct {
	plugin.NetRPCUnsupportedPlugin
	server pb.PluginServer
}

func (s service) GRPCServer(_ *plugin.GRPCBroker, server *grpc.Server) error {
	pb.RegisterPluginServer(server, s.server)
	return nil
}

func (service) GRPCClient(_ context.Context, _ *plugin.GRPCBroker, conn *grpc.ClientConn) (any, error) {
	return pb.NewPluginClient(conn), nil
}
