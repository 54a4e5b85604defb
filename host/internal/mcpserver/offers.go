package mcpserver

import (
	"context"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/carryover/carryover/host/internal/jsonobject"
)

// pluginPoll is how soon a client that asks nothing hears of a new plugin.
const pluginPoll = 2 * time.Second

// offers is what the client has been told, so that it hears only of changes.
type offers struct {
	// life bounds a look at the plugins, which one call's end must not cut short.
	life context.Context

	mu                        sync.Mutex
	tools, resources, prompts string
}

func (c *connection) watchPlugins(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pluginPoll):
			c.refresh()
		}
	}
}

func (c *connection) refresh() {
	c.offers.mu.Lock()
	defer c.offers.mu.Unlock()
	if c.registry.Refresh(c.offers.life) {
		c.offer()
	}
}

// offer gives mcp-go each list that has changed, and it tells the client.
// Handlers go by name, so they follow a plugin that is upgraded.
func (c *connection) offer() {
	changed := func(told *string, list any) bool {
		before := *told
		*told = string(jsonobject.Encode(list))
		return *told != before
	}
	var tools []server.ServerTool
	var definitions []mcp.Tool
	for _, tool := range c.registry.Tools() {
		definition := Definition(c.registry, tool)
		definitions = append(definitions, definition)
		tools = append(tools, server.ServerTool{Tool: definition, Handler: c.toolHandler(tool.Name)})
	}
	if changed(&c.offers.tools, definitions) {
		c.server.SetTools(tools...)
	}
	if changed(&c.offers.resources, c.registry.Resources()) {
		c.offerResources()
	}
	if changed(&c.offers.prompts, c.registry.Prompts()) {
		c.offerPrompts()
	}
}

func (c *connection) offerResources() {
	var fixed []server.ServerResource
	var templates []server.ServerResourceTemplate
	for _, r := range c.registry.Resources() {
		if r.IsTemplate() {
			template := mcp.NewResourceTemplate(r.GetUri(), r.GetName(), mcp.WithTemplateDescription(r.GetDescription()), mcp.WithTemplateMIMEType(r.GetMimeType()))
			templates = append(templates, server.ServerResourceTemplate{Template: template, Handler: c.resourceHandler(r.GetUri())})
		} else {
			resource := mcp.NewResource(r.GetUri(), r.GetName(), mcp.WithResourceDescription(r.GetDescription()), mcp.WithMIMEType(r.GetMimeType()))
			fixed = append(fixed, server.ServerResource{Resource: resource, Handler: c.resourceHandler(r.GetUri())})
		}
	}
	c.server.SetResources(fixed...)
	c.server.SetResourceTemplates(templates...)
}

func (c *connection) offerPrompts() {
	var prompts []server.ServerPrompt
	for _, prompt := range c.registry.Prompts() {
		prompts = append(prompts, server.ServerPrompt{
			Prompt: mcp.NewPrompt(prompt.GetName(), mcp.WithPromptDescription(prompt.GetDescription())),
			Handler: func(context.Context, mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
				message := mcp.NewPromptMessage(mcp.RoleUser, mcp.NewTextContent(prompt.GetText()))
				return mcp.NewGetPromptResult(prompt.GetDescription(), []mcp.PromptMessage{message}), nil
			},
		})
	}
	c.server.SetPrompts(prompts...)
}
