// Package registry merges what the plugins offer, and is the one path of a
// call: it checks arguments, finds the workspace, resolves settings, runs the
// plugin and hands its entries to the outbox.
package registry

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/go-hclog"

	"github.com/carryover/carryover/host/internal/config"
	"github.com/carryover/carryover/host/internal/outbox"
	"github.com/carryover/carryover/host/internal/supervisor"
	"github.com/carryover/carryover/host/internal/workspace"
	pb "github.com/carryover/carryover/proto/carryover/v1"
)

// Options come from the command line.
type Options struct {
	// Workspace is the value of --workspace, and Set those of --set.
	Workspace string
	Set       []string
	// Log receives the log.
	Log io.Writer
	// Fresh starts every plugin to describe it, whatever is cached.
	Fresh bool
}

// Registry is everything that the plugins offer. Its lists never change.
type Registry struct {
	Tools     []*Tool
	Resources []*Resource
	Prompts   []*pb.Prompt
	// Home is Carryover's folder, and UserHome the user's.
	Home, UserHome string
	Log            hclog.Logger
	Outbox         *outbox.Outbox

	supervisor *supervisor.Supervisor
	settings   *config.Loader
	workspaces *workspace.Resolver
	secrets    *scrubber
	unanswered unanswered
}

// Open finds and describes the plugins. One that is broken is left out, with
// its reason in Plugins. Close the registry to stop those that calls start.
func Open(ctx context.Context, options Options) (*Registry, error) {
	userHome, _ := os.UserHomeDir() // CARRYOVER_HOME can do without it
	home, err := config.Home(os.Getenv("CARRYOVER_HOME"), userHome)
	if err != nil {
		return nil, err
	}
	program, err := os.Executable()
	if err == nil {
		program, err = filepath.EvalSymlinks(program)
	}
	if err != nil {
		return nil, fmt.Errorf("find the carryover program: %w", err)
	}
	dir, _ := os.Getwd() // a deleted folder is simply no workspace
	r := &Registry{Home: home, UserHome: userHome, secrets: &scrubber{}}
	r.unanswered.dir, r.unanswered.sending = filepath.Join(home, "state", "unanswered"), map[string]bool{}
	r.workspaces = workspace.New(workspace.Process{Flag: options.Workspace, Getenv: os.Getenv, Dir: dir, UserHome: userHome, Home: home})

	// Each step learns what the next needs: where plugins are, which are on, what they declare.
	inputs := config.Inputs{Home: home, UserHome: userHome, Environ: os.Environ(), Flags: options.Set}
	own := config.NewLoader(inputs, nil).For("")
	r.Log = hclog.New(&hclog.LoggerOptions{
		Name: "carryover", Level: hclog.LevelFromString(own.LogLevel()), Output: r.secrets.writer(options.Log),
	})
	plugins := supervisor.Discover(append([]string{filepath.Dir(program), filepath.Join(home, "plugins")}, own.PluginDirs()...))
	switches := config.NewLoader(inputs, declarations(plugins))
	for _, plugin := range plugins {
		if !switches.EnabledAnywhere(plugin.Name) {
			plugin.Err = switchedOff(plugin.Name, switches.For(""))
		}
	}
	r.supervisor = supervisor.Open(ctx, plugins, supervisor.Options{
		Home: home, Environ: inputs.Environ, Log: r.Log, Idle: own.IdleTimeout(), Fresh: options.Fresh,
	})
	for _, plugin := range plugins {
		r.add(plugin)
	}
	r.settings = config.NewLoader(inputs, declarations(plugins))
	if r.Outbox, err = outbox.Open(home, sinks{r}); err != nil {
		return nil, err
	}
	return r, nil
}

func declarations(plugins []*supervisor.Plugin) []config.Plugin {
	declared := make([]config.Plugin, len(plugins))
	for i, plugin := range plugins {
		declared[i] = config.Plugin{Name: plugin.Name, Manifest: plugin.Manifest}
	}
	return declared
}

// OffError means that the user has switched a plugin off.
type OffError struct{ plugin, origin string }

func (e OffError) Error() string {
	return fmt.Sprintf("plugin %s is switched off by %s; set plugins.%s.enabled to true to use it", e.plugin, e.origin, e.plugin)
}

func switchedOff(plugin string, settings *config.Settings) error {
	return OffError{plugin: plugin, origin: settings.Origin(plugin, "enabled")}
}

// add offers all of a plugin, or marks it broken and offers nothing.
func (r *Registry) add(plugin *supervisor.Plugin) {
	tools, resources := slices.Clone(r.Tools), slices.Clone(r.Resources)
	broken := func(err error) {
		plugin.Manifest, plugin.Err = nil, fmt.Errorf("plugin %s does not work: %w; its author must mend that", plugin.Name, err)
	}
	for _, declared := range plugin.Manifest.GetTools() {
		name := freeName(declared.GetName(), plugin.Name, func(name string) bool {
			return slices.ContainsFunc(tools, func(t *Tool) bool { return t.Name == name })
		})
		tool, err := newTool(name, plugin, declared, !r.workspaces.Pinned())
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
	r.Tools, r.Resources = tools, resources
	for _, prompt := range plugin.Manifest.GetPrompts() {
		name := freeName(prompt.GetName(), plugin.Name, func(name string) bool {
			return slices.ContainsFunc(r.Prompts, func(p *pb.Prompt) bool { return p.GetName() == name })
		})
		r.Prompts = append(r.Prompts, &pb.Prompt{Name: name, Description: prompt.GetDescription(), Text: prompt.GetText()})
	}
}

func freeName(name, plugin string, taken func(string) bool) string {
	for taken(name) {
		name = strings.ReplaceAll(plugin, "-", "_") + "_" + name
	}
	return name
}

// Plugins lists all that were found, and the bundled ones that were not.
func (r *Registry) Plugins() []*supervisor.Plugin { return r.supervisor.Plugins }

func (r *Registry) plugin(name string) *supervisor.Plugin {
	for _, plugin := range r.Plugins() {
		if plugin.Name == name {
			return plugin
		}
	}
	return nil
}

// Instructions tell a model when to use what.
func (r *Registry) Instructions() string {
	lines := []string{"Carryover carries work from one coding session to the next."}
	for _, plugin := range r.Plugins() {
		if text := plugin.Manifest.GetInstructions(); text != "" {
			lines = append(lines, text)
		}
	}
	if !r.workspaces.Pinned() {
		lines = append(lines, "Pass the project's absolute path as `workspace` when you know it.")
	}
	if names := r.brokenPlugins(); len(names) > 0 {
		lines = append(lines, "These plugins do not work, and `carryover doctor` says why: "+strings.Join(names, ", ")+".")
	}
	return strings.Join(lines, "\n")
}

func (r *Registry) brokenPlugins() []string {
	var names []string
	for _, plugin := range r.Plugins() {
		if Broken(plugin) {
			names = append(names, plugin.Name)
		}
	}
	return names
}

// Broken reports whether a plugin is unusable although the user wants it.
func Broken(plugin *supervisor.Plugin) bool {
	_, off := plugin.Err.(OffError) //nolint:errorlint // Open sets it unwrapped.
	return plugin.Err != nil && !off
}

// Close stops deliveries and plugins, and returns when they are gone.
func (r *Registry) Close() {
	r.Outbox.Close()
	r.supervisor.Close()
}
