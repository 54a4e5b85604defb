package registry

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/carryover/carryover/host/internal/config"
	"github.com/carryover/carryover/host/internal/jsonobject"
	"github.com/carryover/carryover/host/internal/supervisor"
	"github.com/carryover/carryover/host/internal/workspace"
	pb "github.com/carryover/carryover/proto/carryover/v1"
)

// Caller is who asks, and what it has told of its folders.
type Caller struct {
	// Client is "cursor", "claude-code", "cli" and so on.
	Client string
	// Connected is zero for a command.
	Connected time.Time
	workspace.Hints
}

// Place is a workspace and its settings.
type Place struct {
	// Workspace is empty exactly when Problem says why none is known.
	Workspace string
	Problem   error
	Settings  *config.Settings
}

// Locate finds the caller's workspace, as a call that names none would.
func (r *Registry) Locate(caller Caller) Place {
	dir, problem := r.workspaces.Guess(caller.Hints)
	place := r.placeAt(dir)
	place.Problem = problem
	return place
}

// Pinned reports whether the workspace is fixed, so that a client's roots do not matter.
func (r *Registry) Pinned() bool { return r.workspaces.Pinned() }

// placeAt is for a folder that a call is about.
func (r *Registry) placeAt(dir string) Place {
	place := r.settingsAt(dir)
	r.served.Store(place.Settings.Project, true)
	return place
}

func (r *Registry) settingsAt(dir string) Place {
	settings := r.Settings().For(dir)
	r.secrets.learn(settings.Secrets())
	return Place{Workspace: dir, Settings: settings}
}

// Usable says why a plugin must not run in this place.
func (p Place) Usable(plugin *supervisor.Plugin) error {
	if plugin.Err != nil {
		return plugin.Err
	}
	if !p.Settings.Enabled(plugin.Name) {
		return switchedOff(plugin.Name, p.Settings)
	}
	if err := p.Settings.Blocked(plugin.Name); err != nil {
		return fmt.Errorf("plugin %s is off until its settings are corrected: %w", plugin.Name, err)
	}
	return nil
}

// Usable says why the plugin of that name cannot run in a workspace.
func (r *Registry) Usable(name, workspace string) error {
	plugin := r.Plugin(name)
	if plugin == nil {
		return fmt.Errorf("plugin %s is not installed", name)
	}
	return r.settingsAt(workspace).Usable(plugin)
}

// scope is what a plugin is told with a request.
func (r *Registry) scope(plugin *supervisor.Plugin, place Place, client string) *pb.Scope {
	scope := &pb.Scope{
		Workspace: place.Workspace, Home: r.Home, Client: client, Transcripts: place.Settings.Transcripts(),
		Settings: jsonobject.Encode(place.Settings.Of(plugin.Name)), TranscriptExceptions: r.Settings().TranscriptExceptions(place.Settings),
	}
	if place.Problem != nil {
		scope.WorkspaceProblem = place.Problem.Error()
	}
	for _, sink := range r.sinksOf(place) {
		scope.Sinks = append(scope.Sinks, sink.Name)
	}
	reads := plugin.Manifest.GetReads()
	for _, keeper := range r.Plugins() {
		for _, source := range keeper.Manifest.GetSources() {
			if !slices.Contains(reads, "*") && !slices.Contains(reads, source.GetKind()) || place.Usable(keeper) != nil {
				continue
			}
			path := source.GetPath()
			if source.GetSetting() != "" {
				path, _ = place.Settings.Of(keeper.Name)[source.GetSetting()].(string)
			}
			if place.Settings.Of(keeper.Name)[source.GetSetting()] == true && slices.Contains(reads, source.GetKind()) {
				exclude := r.Settings().Exceptions(place.Settings, keeper.Name, source.GetSetting())
				scope.Sources = append(scope.Sources, &pb.Source{Kind: source.GetKind(), Exclude: exclude})
			} else if path != "" {
				exclude := place.Settings.Texts(keeper.Name, source.GetExcludeSetting())
				scope.Sources = append(scope.Sources, &pb.Source{Kind: source.GetKind(), Path: path, Exclude: exclude})
				// What was written in the workspace before the project became private is still read.
				if before := place.Settings.Displaced(keeper.Name, source.GetSetting()); place.hasFolder(before) {
					scope.Sources = append(scope.Sources, &pb.Source{Kind: source.GetKind(), Path: before, Exclude: exclude})
				}
			}
		}
	}
	return scope
}

func (p Place) hasFolder(name string) bool {
	if name == "" || p.Workspace == "" {
		return false
	}
	info, err := os.Lstat(filepath.Join(p.Workspace, name))
	return err == nil && info.IsDir()
}
