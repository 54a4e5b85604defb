package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

const (
	mcpStartTimeout = 20 * time.Second
	// throttleWait stands in for the Retry-After header, which the server
	// drops. It is the longest that the limit on one connection asks for.
	throttleWait = time.Minute
)

// MCP is the route through Notion's own MCP server. It is not safe for concurrent use.
type MCP struct {
	direct REST
	server *stdioServer
}

// StartMCP runs the server's command in dir, for the address and token of
// direct. Close stops it.
func StartMCP(ctx context.Context, command []string, dir string, direct REST) (*MCP, error) {
	if len(command) == 0 {
		return nil, errors.New("the command is empty")
	}
	env := append(slices.DeleteFunc(os.Environ(), withheld), "NOTION_TOKEN="+direct.Token, "BASE_URL="+direct.BaseURL)
	ctx, cancel := context.WithTimeout(ctx, mcpStartTimeout)
	defer cancel()
	server, err := startStdio(ctx, command, dir, env)
	if err != nil {
		return nil, fmt.Errorf("start %s: %w", command[0], err)
	}
	return &MCP{direct, server}, nil
}

// withheld is true of all variables but those that Docker and Node need. The
// server obeys others that would change where the token goes.
func withheld(variable string) bool {
	name, _, _ := strings.Cut(strings.ToUpper(variable), "=")
	return !strings.HasPrefix(name, "DOCKER_") && !strings.HasPrefix(name, "NPM_CONFIG_") && !slices.Contains([]string{
		"PATH", "HOME", "TMPDIR", "XDG_RUNTIME_DIR", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS",
		"SYSTEMROOT", "COMSPEC", "PATHEXT", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "PROGRAMDATA", "PROGRAMFILES", "TEMP",
	}, name)
}

// Close stops the server.
func (m *MCP) Close() { m.server.stop() }

func (m *MCP) send(ctx context.Context, call request) ([]byte, error) {
	arguments := map[string]any{}
	maps.Copy(arguments, call.arguments)
	if call.idArgument != "" {
		arguments[call.idArgument] = call.id
	}
	encoded, err := json.Marshal(arguments)
	if err != nil {
		return nil, &Error{Message: err.Error(), unsent: true}
	}
	if holdsJSONText(encoded) {
		return m.direct.send(ctx, call)
	}

	ctx, cancel := context.WithTimeout(ctx, m.direct.Timeout)
	defer cancel()
	var result struct {
		Content []struct{ Text string }
		IsError bool
	}
	if err := m.server.call(ctx, "tools/call", map[string]any{"name": call.tool, "arguments": json.RawMessage(encoded)}, &result); err != nil {
		return nil, &Error{Message: "its MCP server failed: " + err.Error()}
	}
	var body []byte
	for _, content := range result.Content {
		body = append(body, content.Text...)
	}
	// The server passes Notion's errors on as if they were results.
	if kind := gjson.GetBytes(body, "object").Str; kind != "" && kind != "error" && !result.IsError {
		return body, nil
	}
	failure := errorFrom(0, body)
	if failure.Throttled() {
		failure.RetryAfter = throttleWait
	}
	return nil, failure
}

// holdsJSONText reports whether some string in a document is itself a JSON
// object or array, under any layers of quoting. The server would replace the
// string with what it spells, so such a request must not go through it.
func holdsJSONText(document []byte) bool {
	decoder := json.NewDecoder(bytes.NewReader(document))
	for {
		token, err := decoder.Token()
		if err != nil {
			return false
		}
		for text, ok := token.(string); ok; {
			// JavaScript trims byte order marks too.
			trimmed := []byte(strings.TrimSpace(strings.ReplaceAll(text, "\uFEFF", " ")))
			if json.Valid(trimmed) && (trimmed[0] == '{' || trimmed[0] == '[') {
				return true
			}
			ok = len(trimmed) > 0 && trimmed[0] == '"' && json.Unmarshal(trimmed, &text) == nil
		}
	}
}
