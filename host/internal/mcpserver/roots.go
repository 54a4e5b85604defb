package mcpserver

import (
	"encoding/json"
	"fmt"
	"net/url"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
)

// rootsTimeout is short because some clients declare roots and never answer.
const rootsTimeout = 2 * time.Second

// roots is the client's open folders, asked for once and again after each change.
type roots struct {
	mu     sync.Mutex
	asked  int
	latest *rootsRequest
}

type rootsRequest struct {
	id       string
	deadline time.Time
	answered chan struct{}
	folders  []string
}

func (c *connection) askForRoots() []string {
	c.roots.mu.Lock()
	request, fresh := c.roots.latest, c.roots.latest == nil
	if fresh {
		c.roots.asked++
		request = &rootsRequest{id: fmt.Sprintf(`"roots-%d"`, c.roots.asked), deadline: time.Now().Add(rootsTimeout), answered: make(chan struct{})}
		c.roots.latest = request
	}
	c.roots.mu.Unlock()
	if fresh {
		c.send(outgoing{JSONRPC: mcp.JSONRPC_VERSION, ID: json.RawMessage(request.id), Method: string(mcp.MethodListRoots)})
	}
	select {
	case <-request.answered:
	case <-c.input.Done():
	case <-time.After(time.Until(request.deadline)):
	}
	c.roots.mu.Lock()
	defer c.roots.mu.Unlock()
	if c.roots.latest != nil {
		return c.roots.latest.folders
	}
	return request.folders
}

// answer takes the client's reply, also a late one.
func (r *roots) answer(reply incoming) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.latest == nil || r.latest.id != string(reply.ID) {
		return
	}
	var result mcp.ListRootsResult
	_ = json.Unmarshal(reply.Result, &result) // an error means no roots
	r.latest.id, r.latest.folders = "", folders(&result)
	close(r.latest.answered)
}

func (r *roots) forget() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.latest = nil
}

func folders(result *mcp.ListRootsResult) []string {
	if result == nil {
		return nil
	}
	var paths []string
	for _, root := range result.Roots {
		// Some clients send a bare path, or do not escape it.
		path, isURI := strings.CutPrefix(root.URI, "file://")
		if decoded, err := url.PathUnescape(path); isURI && err == nil {
			path = strings.TrimPrefix(decoded, "localhost")
		}
		if runtime.GOOS == "windows" && isURI {
			var local bool
			if path, local = strings.CutPrefix(path, "/"); !local {
				path = "//" + path
			}
		}
		paths = append(paths, filepath.FromSlash(path))
	}
	return paths
}
