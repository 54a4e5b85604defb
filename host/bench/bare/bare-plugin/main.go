//go:build dev

// Bare-plugin serves package bare.
package main

import (
	"github.com/hashicorp/go-plugin"

	"github.com/carryover/carryover/host/bench/bare"
)

func main() {
	plugin.Serve(&plugin.ServeConfig{HandshakeConfig: bare.Handshake, Plugins: bare.Plugins, GRPCServer: plugin.DefaultGRPCServer})
}
