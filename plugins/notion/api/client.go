// Package api makes the few Notion calls that a delivery needs, over the REST
// API or through Notion's own MCP server. It never repeats a request.
package api

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/tidwall/gjson"

	"github.com/carryover/carryover/plugins/notion/blocks"
)

// Route carries requests to Notion: REST, or MCP.
type Route interface {
	// send returns the body of a successful reply, or an *Error.
	send(context.Context, request) ([]byte, error)
}

// request is one call, described for both routes.
type request struct {
	// path has %s for id.
	method, path string
	// idArgument is what the MCP server's tool calls the id.
	tool, idArgument string
	id               string
	// arguments are the body, or the query of a GET.
	arguments map[string]any
}

// Client calls Notion by a route. Its errors are of type *Error.
type Client struct{ Route Route }

func call[Reply any](ctx context.Context, c Client, r request) (reply Reply, err error) {
	body, err := c.Route.send(ctx, r)
	if err != nil {
		return reply, err
	}
	if gjson.GetBytes(body, "object").Str == "" {
		return reply, &Error{Message: "the reply is not from Notion's API"}
	}
	if err := json.Unmarshal(body, &reply); err != nil {
		return reply, &Error{Message: fmt.Sprintf("the reply cannot be read: %v", err)}
	}
	return reply, nil
}

// Block is a block that Notion holds. Its Children are not fetched.
type Block struct {
	ID string
	blocks.Block
}

// UnmarshalJSON reads any type of block, including those yet to be invented.
func (b *Block) UnmarshalJSON(data []byte) error {
	block := gjson.ParseBytes(data)
	b.ID, b.Type = block.Get("id").Str, block.Get("type").Str
	_ = json.Unmarshal([]byte(block.Get(b.Type).Raw), &b.Body) // a body of another shape is no block of ours
	return nil
}

// Listing is one page of a block's children.
type Listing struct {
	Blocks []Block `json:"results"`
	// Next is the cursor of the following page, and empty at the end.
	Next string `json:"next_cursor"`
}

// Children lists a block's or a page's children from a cursor; "" is the start.
func (c Client) Children(ctx context.Context, parent, cursor string) (Listing, error) {
	arguments := map[string]any{"page_size": 100}
	if cursor != "" {
		arguments["start_cursor"] = cursor
	}
	return call[Listing](ctx, c, request{http.MethodGet, "/v1/blocks/%s/children", "API-get-block-children", "block_id", parent, arguments})
}

// Append adds blocks to a parent, after the child with that id or else at the
// end, and returns the top ones.
func (c Client) Append(ctx context.Context, parent, after string, children []blocks.Block) ([]Block, error) {
	arguments := map[string]any{"children": children}
	if after != "" {
		arguments["position"] = map[string]any{"type": "after_block", "after_block": map[string]string{"id": after}}
	}
	listing, err := call[Listing](ctx, c, request{http.MethodPatch, "/v1/blocks/%s/children", "API-patch-block-children", "block_id", parent, arguments})
	return listing.Blocks[:min(len(listing.Blocks), len(children))], err // the reply may go on with what follows them
}

// User is the owner of a token.
type User struct{ Name string }

// Self checks the token.
func (c Client) Self(ctx context.Context) (User, error) {
	return call[User](ctx, c, request{method: http.MethodGet, path: "/v1/users/me", tool: "API-get-self"})
}
