package registry

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/yosida95/uritemplate/v3"

	"github.com/carryover/carryover/host/internal/supervisor"
	pb "github.com/carryover/carryover/proto/carryover/v1"
	"github.com/carryover/carryover/proto/process"
)

// Resource is a plugin's resource as the host offers it.
type Resource struct {
	*pb.Resource
	plugin *supervisor.Plugin
}

func newResource(plugin *supervisor.Plugin, declared *pb.Resource) (*Resource, error) {
	if declared.GetUri() == "" || declared.GetName() == "" {
		return nil, errors.New("it needs a URI and a name")
	}
	_, err := uritemplate.New(declared.GetUri())
	return &Resource{Resource: declared, plugin: plugin}, err
}

// IsTemplate reports whether the URI has variables.
func (r *Resource) IsTemplate() bool { return strings.Contains(r.GetUri(), "{") }

// Read returns a resource's text. A miss wraps supervisor.ErrNotFound.
func (r *Registry) Read(ctx context.Context, caller Caller, resource *Resource, variables map[string]string) (string, error) {
	place := r.Locate(caller)
	if place.Problem != nil && resource.GetTool() != "" {
		place.Problem = fmt.Errorf("no workspace is known, and a resource cannot name one; call the tool %s with `workspace` instead", resource.GetTool())
	}
	content, err := ask(ctx, r, resource.plugin, place, func(ctx context.Context, plugin *process.Process) (*pb.ResourceContent, error) {
		return plugin.ReadResource(ctx, &pb.ResourceRequest{Scope: r.scope(resource.plugin, place, caller.Client), Name: resource.GetName(), Variables: variables})
	})
	return content.GetText(), err
}
