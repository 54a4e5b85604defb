package mcpserver

import (
	"context"
	"net/url"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/carryover/carryover/host/internal/jsonobject"
)

// readLeniently serves a URI whose last variable was filled in without
// escaping, as in notes://note/plans/Next week, which no template would match.
func (c *connection) readLeniently(ctx context.Context, message incoming, text []byte) func() any {
	given := message.Params.URI
	escaped := c.escapeLastVariable(given)
	if escaped == given {
		return c.start(ctx, message, text)
	}
	text, _ = swapParam(text, "uri", jsonobject.Encode(escaped))
	answer := c.start(ctx, message, text)
	return func() any {
		reply := answer()
		response, _ := reply.(mcp.JSONRPCResponse)
		result, _ := response.Result.(mcp.ReadResourceResult)
		for i, content := range result.Contents {
			if content, isText := content.(mcp.TextResourceContents); isText {
				content.URI = given
				result.Contents[i] = content
			}
		}
		return reply
	}
}

func (c *connection) escapeLastVariable(uri string) string {
	escaped := uri
	for _, resource := range c.registry.Resources() {
		if resource.GetUri() == uri {
			return uri
		}
		prefix, variable, isTemplate := strings.Cut(resource.GetUri(), "{")
		value, matches := strings.CutPrefix(uri, prefix)
		if isTemplate && matches && strings.IndexAny(variable, "+#./;?&,}") == len(variable)-1 {
			if decoded, err := url.PathUnescape(value); err == nil {
				value = decoded
			}
			escaped = prefix + strings.ReplaceAll(url.QueryEscape(value), "+", "%20")
		}
	}
	return escaped
}
