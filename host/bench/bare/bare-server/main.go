//go:build dev

// Bare-server is the floor for the host's start: mcp-go with one empty tool,
// linked with the other libraries that any such host has.
package main

import (
	"context"
	"os"

	_ "github.com/hashicorp/go-plugin"
	_ "github.com/knadh/koanf/v2"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

func main() {
	bare := server.NewMCPServer("bare", "1")
	bare.AddTool(mcp.NewTool("nothing"), func(context.Context, mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return mcp.NewToolResultText("{}"), nil
	})
	if server.ServeStdio(bare) != nil {
		os.Exit(1)
	}
}
