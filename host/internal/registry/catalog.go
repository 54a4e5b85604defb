package registry

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/carryover/carryover/host/internal/config"
	"github.com/carryover/carryover/host/internal/stamp"
	"github.com/carryover/carryover/host/internal/supervisor"
	pb "github.com/carryover/carryover/proto/carryover/v1"
)

// catalog is the plugins and what they offer, at one time. It never changes.
type catalog struct {
	plugins   []*supervisor.Plugin
	tools     []*Tool
	resources []*Resource
	prompts   []*pb.Prompt
	settings  *config.Loader

	// The catalog was made from the host's own settings, these folders and the watched paths.
	own     *config.Settings
	dirs    []string
	watched stamp.Set
}

// discover learns at each step what the next needs: where plugins are, which
// are on, and what they declare.
func (r *Registry) discover(ctx context.Context, own *config.Settings) *catalog {
	c := &catalog{own: own, dirs: append([]string{r.programDir, supervisor.UserDir(r.Home)}, own.PluginDirs()...), watched: stamp.Set{}}
	// The cache tells of a plugin that has begun to work although its file is the same.
	for _, dir := range append(slices.Clone(c.dirs), supervisor.CacheDir(r.Home)) {
		c.watched.Add(dir)
	}
	found := supervisor.Discover(c.dirs)
	switches := config.NewLoader(r.inputs, declarations(found))
	for _, plugin := range found {
		c.watched.Add(plugin.Program)
		if !switches.EnabledAnywhere(plugin.Name) {
			plugin.Err = switchedOff(plugin.Name, switches.For(""))
		}
	}
	c.plugins = r.supervisor.Adopt(ctx, found)
	for _, plugin := range c.plugins {
		c.add(plugin, !r.workspaces.Pinned())
	}
	c.settings = config.NewLoader(r.inputs, declarations(c.plugins))
	return c
}

// Refresh takes up plugins that were installed, replaced, removed or switched
// on or off, and reports whether it had reason to look.
func (r *Registry) Refresh(ctx context.Context) bool {
	r.refreshing.Lock()
	defer r.refreshing.Unlock()
	if c := r.catalog.Load(); ctx.Err() != nil || !c.watched.Changed() && !c.own.Outdated() {
		return false
	}
	r.catalog.Store(r.discover(ctx, config.NewLoader(r.inputs, nil).For("")))
	r.Outbox.Wake()
	return true
}

// Tools lists the tools that models are offered.
func (r *Registry) Tools() []*Tool {
	return slices.DeleteFunc(slices.Clone(r.Commands()), (*Tool).OnlyCommand)
}

// ReadOnlyTools names those that change nothing and stay on this machine.
func (r *Registry) ReadOnlyTools() []string {
	var names []string
	for _, tool := range r.Tools() {
		if tool.Declared.GetReadOnly() && !tool.Declared.GetOpenWorld() && !tool.Declared.GetPublishes() {
			names = append(names, tool.Name)
		}
	}
	return names
}

// Variables names those that a server should be given for its settings: the ones
// that plugins declare, those of secrets, and any other that is set now.
func (r *Registry) Variables() []string {
	names := r.Settings().VariablesInUse()
	for _, plugin := range r.Plugins() {
		for _, setting := range plugin.Declared().GetSettings() {
			if names = append(names, setting.GetEnv()...); setting.GetSecret() {
				names = append(names, config.Variables(plugin.Name, setting)...)
			}
		}
	}
	return names
}

// Commands lists the tools of all plugins that work, also those that are only commands.
func (r *Registry) Commands() []*Tool { return r.catalog.Load().tools }

// Resources lists the resources of all plugins that work.
func (r *Registry) Resources() []*Resource { return r.catalog.Load().resources }

// Prompts lists the prompts of all plugins that work.
func (r *Registry) Prompts() []*pb.Prompt { return r.catalog.Load().prompts }

// Settings is the loader that knows every plugin's keys.
func (r *Registry) Settings() *config.Loader { return r.catalog.Load().settings }

// Strays lists the programs that would be plugins under another name.
func (r *Registry) Strays() []supervisor.Stray {
	return supervisor.Strays(r.catalog.Load().dirs, r.Home)
}

// Install installs or upgrades a plugin from a program or a Go module's folder.
func (r *Registry) Install(ctx context.Context, source string) (plugin *supervisor.Plugin, replaced bool, err error) {
	plugin, err = r.supervisor.Install(ctx, source, func(next *supervisor.Plugin) error {
		now := r.Plugin(next.Name)
		replaced = now != nil && now.Program == next.Program
		if err := r.CheckFree(next.Name); err != nil && !replaced {
			return err
		}
		new(catalog).add(next, false)
		return next.Err
	})
	if err != nil {
		return nil, false, err
	}
	r.Refresh(ctx)
	return cmp.Or(r.Plugin(plugin.Name), plugin), replaced, nil
}

// CheckFree fails if a plugin of that name stands beside the host, where it would hide one of the user's.
func (r *Registry) CheckFree(name string) error {
	if p := r.Plugin(name); p != nil && filepath.Dir(p.Program) == r.programDir {
		return fmt.Errorf("a plugin named %s is installed beside carryover, and would hide yours; choose another name", name)
	}
	return nil
}

func declarations(plugins []*supervisor.Plugin) []config.Plugin {
	declared := make([]config.Plugin, len(plugins))
	for i, plugin := range plugins {
		declared[i] = config.Plugin{Name: plugin.Name, Manifest: plugin.Declared()}
	}
	return declared
}

// add offers all of a plugin, or marks it broken and offers nothing.
func (c *catalog) add(plugin *supervisor.Plugin, listWorkspace bool) {
	tools, resources := slices.Clone(c.tools), slices.Clone(c.resources)
	broken := func(err error) {
		plugin.Manifest, plugin.Err = nil, fmt.Errorf("plugin %s does not work: %w; its author must fix that", plugin.Name, err)
	}
	for _, declared := range plugin.Manifest.GetTools() {
		name := freeName(declared.GetName(), plugin.Name, func(name string) bool {
			return slices.ContainsFunc(tools, func(t *Tool) bool { return t.Name == name })
		})
		tool, err := newTool(name, plugin, declared, listWorkspace)
		if err != nil {
			broken(fmt.Errorf("tool %s: %w", declared.GetName(), err))
			return
		}
		tools = append(tools, tool)
	}
	for _, declared := range plugin.Manifest.GetResources() {
		resource, err := newResource(plugin, declared)
		if err != nil {
			broken(fmt.Errorf("resource %s: %w", declared.GetUri(), err))
			return
		}
		// A URI cannot be renamed, so the earlier plugin keeps it.
		if !slices.ContainsFunc(resources, func(other *Resource) bool { return other.GetUri() == declared.GetUri() }) {
			resources = append(resources, resource)
		}
	}
	c.tools, c.resources = tools, resources
	for _, prompt := range plugin.Manifest.GetPrompts() {
		name := freeName(prompt.GetName(), plugin.Name, func(name string) bool {
			return slices.ContainsFunc(c.prompts, func(p *pb.Prompt) bool { return p.GetName() == name })
		})
		c.prompts = append(c.prompts, &pb.Prompt{Name: name, Description: prompt.GetDescription(), Text: prompt.GetText()})
	}
}

func freeName(name, plugin string, taken func(string) bool) string {
	for taken(name) {
		name = strings.ReplaceAll(plugin, "-", "_") + "_" + name
	}
	return name
}
