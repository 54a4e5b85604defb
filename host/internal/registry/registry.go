// Package registry merges what the plugins offer, and is the one path of a
// call: it checks arguments, finds the workspace, resolves settings, runs the
// plugin and hands its entries to the outbox.
package registry

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/go-hclog"

	"github.com/carryover/carryover/host/internal/config"
	"github.com/carryover/carryover/host/internal/outbox"
	"github.com/carryover/carryover/host/internal/supervisor"
	"github.com/carryover/carryover/host/internal/workspace"
	"github.com/carryover/carryover/proto/process"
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

// Registry is everything that the plugins offer.
type Registry struct {
	// Home is Carryover's folder, and UserHome the user's.
	Home, UserHome string
	Log            hclog.Logger
	Outbox         *outbox.Outbox

	// programDir holds the host and the bundled plugins.
	programDir string
	inputs     config.Inputs
	supervisor *supervisor.Supervisor
	workspaces *workspace.Resolver
	secrets    *scrubber
	unanswered unanswered
	// served holds the projects that calls to this host have been about.
	served sync.Map

	refreshing sync.Mutex
	catalog    atomic.Pointer[catalog]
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

	r.programDir = filepath.Dir(program)
	r.inputs = config.Inputs{Home: home, UserHome: userHome, Environ: os.Environ(), Flags: options.Set}
	own := config.NewLoader(r.inputs, nil).For("")
	r.Log = hclog.New(&hclog.LoggerOptions{
		Name: "carryover", Level: hclog.LevelFromString(own.LogLevel()), Output: r.secrets.writer(options.Log),
	})
	r.supervisor = supervisor.New(ctx, supervisor.Options{
		Home: home, Environ: r.inputs.Environ, Log: r.Log, Stderr: options.Log, Mask: r.secrets.writer, Idle: own.IdleTimeout(), Fresh: options.Fresh,
	})
	r.catalog.Store(r.discover(ctx, own))
	if slices.ContainsFunc(r.Plugins(), func(p *supervisor.Plugin) bool { return errors.Is(p.Err, process.ErrSandbox) }) {
		return nil, process.ErrSandbox
	}
	if r.Outbox, err = outbox.Open(home, sinks{r}); err != nil {
		return nil, err
	}
	return r, nil
}

// OffError means that the user has switched a plugin off.
type OffError struct{ plugin, origin string }

func (e OffError) Error() string {
	return fmt.Sprintf("plugin %s is switched off by %s; set plugins.%s.enabled to true to use it", e.plugin, e.origin, e.plugin)
}

func switchedOff(plugin string, settings *config.Settings) error {
	return OffError{plugin: plugin, origin: settings.Origin(plugin, "enabled")}
}

// Plugins lists all that were found, and the bundled ones that were not.
func (r *Registry) Plugins() []*supervisor.Plugin { return r.catalog.Load().plugins }

// Plugin returns the plugin of that name, or nil.
func (r *Registry) Plugin(name string) *supervisor.Plugin {
	for _, plugin := range r.Plugins() {
		if plugin.Name == name {
			return plugin
		}
	}
	return nil
}

// Instructions tell a model when to use what. Codex shows only the first line,
// which is that of the sessions plugin, as the plugins are in order of importance.
func (r *Registry) Instructions() string {
	var lines, broken []string
	for _, plugin := range r.Plugins() {
		if text := plugin.Manifest.GetInstructions(); text != "" {
			lines = append(lines, text)
		} else if Broken(plugin) {
			broken = append(broken, plugin.Name)
		}
	}
	if !r.workspaces.Pinned() {
		lines = append(lines, "Pass the project's absolute path as `workspace` when you know it.")
	}
	if len(broken) > 0 {
		lines = append(lines, "These plugins do not work, and `carryover doctor` says why: "+strings.Join(broken, ", ")+".")
	}
	return strings.Join(lines, "\n")
}

// Broken reports whether a plugin is unusable although the user wants it.
func Broken(plugin *supervisor.Plugin) bool {
	_, off := plugin.Err.(OffError) //nolint:errorlint // Open sets it unwrapped.
	return plugin.Err != nil && !off
}

// Close stops deliveries and plugins, and returns when they are gone.
func (r *Registry) Close() {
	r.Outbox.Close()
	r.refreshing.Lock()
	defer r.refreshing.Unlock()
	r.supervisor.Close()
}
