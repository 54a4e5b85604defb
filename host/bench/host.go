//go:build dev

package main

import (
	"encoding/json"
	"os/exec"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"

	"github.com/carryover/carryover/host/bench/bare"
	"github.com/carryover/carryover/host/e2e/scratch"
	"github.com/carryover/carryover/host/e2e/wire"
)

func benchHost(b *bench) {
	w := b.world()
	check(scratch.Build(w.Dir, scratch.Module+"/host/bench/bare/..."))
	ours := func() *exec.Cmd { return w.Command("serve") }
	compare("Spawn to `tools/list`", 41, spawnToList(ours), "a bare mcp-go server", spawnToList(func() *exec.Cmd { return w.Program(scratch.Executable(w.Dir, "bare-server")) }), 2)

	idle := b.connect(ours(), "bench")
	listed := must(idle.Request("tools/list", struct{}{}))
	atMost("Plugins started by that", len(w.Processes())-1, 0)
	atMost("Bytes of tool names, descriptions and input schemas", definitionSize(listed), 11000)
	idleMemory := memory(w)
	check(idle.Close())

	if memoryServer, err := installPeer("@modelcontextprotocol/server-memory@2026.8.31", "mcp-server-memory", 18); err != nil {
		unmeasured("Spawn to `tools/list`, and memory when idle", err)
	} else {
		theirs := b.world()
		compare("Spawn to `tools/list`", 21, spawnToList(ours), "server-memory", spawnToList(func() *exec.Cmd { return memoryServer(theirs) }), 0.08)
		must(b.connect(memoryServer(theirs), "bench").Request("tools/list", struct{}{}))
		ratio("Memory when idle (PSS)", idleMemory, "server-memory", memory(theirs), 0.3)
	}

	// Each call is the cheapest of its plugin, so that the start is what is measured.
	for _, first := range []struct {
		plugin, tool string
		arguments    wire.Args
	}{
		{"notes", "list_notes", nil},
		{"context", "load_session", nil},
		{"search", "search_memory", wire.Args{"query": "anything"}},
		{"sessions", "resume_session", nil},
	} {
		calls := medians(21, func() time.Duration {
			server := must(wire.Connect(ours(), "bench"))
			defer server.Close()
			return timed(func() { must(server.Call(first.tool, first.arguments)) })()
		}, func() time.Duration { return barePluginStart(w) })
		ratio("First call to the "+first.plugin+" plugin (`"+first.tool+"`)", calls[0], "a bare go-plugin start", calls[1], 2)
	}
}

func spawnToList(command func() *exec.Cmd) sampler {
	return func() time.Duration {
		start := time.Now()
		server := must(wire.Connect(command(), "bench"))
		defer server.Close()
		must(server.Request("tools/list", struct{}{}))
		return time.Since(start)
	}
}

func barePluginStart(w *scratch.World) time.Duration {
	client := plugin.NewClient(&plugin.ClientConfig{
		HandshakeConfig: bare.Handshake, Plugins: bare.Plugins, AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC},
		Cmd: w.Program(scratch.Executable(w.Dir, "bare-plugin")), SkipHostEnv: true, Logger: hclog.NewNullLogger(),
	})
	defer client.Kill()
	return timed(func() { check(must(client.Client()).Ping()) })()
}

func definitionSize(list json.RawMessage) int {
	var listed struct {
		Tools []struct {
			Name        string          `json:"name"`
			Description string          `json:"description"`
			InputSchema json.RawMessage `json:"inputSchema"`
		}
	}
	check(json.Unmarshal(list, &listed))
	return len(must(json.Marshal(listed.Tools)))
}
