// Package config merges the layers of settings with koanf, and checks each
// value against what the plugins declare. A fault never stops the program: it
// becomes a Problem, which blocks only the plugins that it concerns.
package config

import (
	"cmp"
	"slices"
	"sync"

	"github.com/knadh/koanf/providers/confmap"
	"github.com/knadh/koanf/v2"

	"github.com/carryover/carryover/host/internal/stamp"
	pb "github.com/carryover/carryover/proto/carryover/v1"
	"github.com/carryover/carryover/sdk/project"
)

// Inputs is where settings come from.
type Inputs struct {
	// Home is Carryover's folder, and UserHome the user's.
	Home, UserHome string
	Environ        []string
	// Flags are the values of --set, each key=value.
	Flags []string
}

// Plugin is a plugin that was found. Manifest is nil when it is off or broken.
type Plugin struct {
	Name     string
	Manifest *pb.Manifest
}

// Loader resolves settings for workspaces, and follows edits of the files.
type Loader struct {
	inputs  Inputs
	plugins []Plugin
	keys    keys

	mu     sync.Mutex
	cached map[string]*Settings // by workspace
}

// NewLoader returns a loader for the host's own settings and these plugins'.
func NewLoader(inputs Inputs, plugins []Plugin) *Loader {
	return &Loader{inputs: inputs, plugins: plugins, keys: declare(plugins), cached: map[string]*Settings{}}
}

// For returns the settings in a workspace, or outside any if dir is empty.
func (l *Loader) For(dir string) *Settings {
	l.mu.Lock()
	defer l.mu.Unlock()
	if settings := l.cached[dir]; settings == nil || settings.Outdated() {
		l.cached[dir] = l.load(dir)
	}
	return l.cached[dir]
}

func (l *Loader) load(dir string) *Settings {
	s := l.defaults()
	s.Project = project.Locate(dir).Parent
	s.findProject = sync.OnceValue(func() project.Project { return l.findProject(dir) })
	for _, layer := range l.layers(s, dir) {
		l.apply(s, layer)
	}
	if l.reportMistypedVariables(s); s.inDoubt {
		s.beStrictest()
	}
	s.sortByPlugin()
	return s
}

func (l *Loader) defaults() *Settings {
	s := &Settings{
		keys: l.keys, merged: koanf.New("."), watched: stamp.Set{}, origins: map[string]string{}, sources: map[string]Source{},
		fileDepths: map[string]int{}, mentioned: map[string]bool{}, forProject: map[string]bool{},
		displaced: map[string]string{},
	}
	defaults := map[string]any{}
	for _, key := range l.keys {
		defaults[key.name], s.origins[key.name] = key.standard, defaultOrigin
	}
	s.merge(defaults)
	return s
}

func (s *Settings) merge(values map[string]any) {
	_ = s.merged.Load(confmap.Provider(values, "."), nil) // a map has nothing to read or parse
}

// EnabledAnywhere reports whether a plugin is on in general, or for one of the
// user's `workspaces`. Only then may its program be run.
func (l *Loader) EnabledAnywhere(plugin string) bool {
	return l.Anywhere(func(settings *Settings) bool { return settings.Enabled(plugin) })
}

// Anywhere reports whether something holds of the user's general settings, or of those for any project.
func (l *Loader) Anywhere(holds func(*Settings) bool) bool {
	general := l.For("")
	return holds(general) || slices.ContainsFunc(general.sections, func(s section) bool { return holds(l.For(s.path)) })
}

// Exceptions says where the user's `workspaces` turn off a plugin's bool setting, the plugin or the
// reading of transcripts, in the form of sdk.Source's Exclude. It is empty if none of them sets these.
func (l *Loader) Exceptions(here *Settings, plugin, setting string) []string {
	isOn := func(there *Settings) bool {
		return there.Enabled(plugin) && there.Transcripts() && there.byPlugin[plugin][setting] == true
	}
	return l.exceptions(here, isOn, "transcripts", pluginKey(plugin, "enabled"), pluginKey(plugin, setting))
}

// TranscriptExceptions is Exceptions for the reading of transcripts alone.
func (l *Loader) TranscriptExceptions(here *Settings) []string {
	return l.exceptions(here, (*Settings).Transcripts, "transcripts")
}

func (l *Loader) exceptions(here *Settings, isOn func(*Settings) bool, keys ...string) (rules []string) {
	add := func(dir string, names ...string) {
		on := isOn(l.For(dir))
		for _, name := range names {
			if on {
				name = "!" + name
			}
			rules = append(rules, name)
		}
	}
	for _, s := range here.sections {
		if s.sets(keys...) {
			add(s.path, s.path, cmp.Or(s.id, unknownID))
		}
	}
	if rules != nil {
		add("", "*")
	}
	return rules
}
