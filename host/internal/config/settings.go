package config

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/knadh/koanf/v2"

	"github.com/carryover/carryover/host/internal/stamp"
	"github.com/carryover/carryover/sdk/project"
)

// Settings are the merged layers for one workspace. They never change.
type Settings struct {
	// Problems are the faults in all layers, in their order.
	Problems []Problem
	// Project is the main working tree of the workspace's repository, or else the workspace.
	Project string

	keys     keys
	merged   *koanf.Koanf
	byPlugin map[string]map[string]any
	origins  map[string]string
	watched  stamp.Set
	// fileDepths has the depth of the last workspace's file that set each key.
	fileDepths map[string]int
	inDoubt    bool
	sources    map[string]Source
	// mentioned holds the plugins that the user has given a key which is not known.
	mentioned map[string]bool
	// sections are the user's `workspaces`, whether or not they bear on this one. One that follows a renamed folder has its present path.
	sections []section
	// forProject holds the keys whose value is from the user's item for this project.
	forProject   map[string]bool
	ownFileFault error
	// displaced holds, by key, the folder in the workspace that one in the project's home has replaced.
	displaced map[string]string
	// findProject is called only for settings that depend on which project this is.
	findProject func() project.Project
}

const defaultOrigin = "default"

// Source is the kind of layer that a value came from.
type Source int

// The sources. Those from SharedVariable on belong to one process.
const (
	Default Source = iota
	File
	// SharedVariable has a name, such as NOTION_TOKEN, that other programs may read too.
	SharedVariable
	// Process is a CARRYOVER_ variable or a flag.
	Process
)

// Source says what kind of layer a plugin's setting came from.
func (s *Settings) Source(plugin, setting string) Source {
	return s.sources[pluginKey(plugin, setting)]
}

// Mentions reports whether the user has given a plugin a key that is not
// known, because it is mistyped or the plugin is broken.
func (s *Settings) Mentions(plugin string) bool { return s.mentioned[plugin] }

// SetElsewhere reports whether some item of the user's `workspaces` has a plugin's setting.
func (s *Settings) SetElsewhere(plugin, setting string) bool {
	return slices.ContainsFunc(s.sections, func(other section) bool { return other.sets(pluginKey(plugin, setting)) })
}

// IsForProject reports whether a plugin's setting comes from the user's item for this project.
func (s *Settings) IsForProject(plugin, setting string) bool {
	return s.forProject[pluginKey(plugin, setting)]
}

// Displaced returns the folder in the workspace that a setting named before it
// was pointed at the project's home, as the private profile does, or "".
func (s *Settings) Displaced(plugin, setting string) string {
	return s.displaced[pluginKey(plugin, setting)]
}

// OwnFileFault says why the user's own file could not be used, or is nil.
func (s *Settings) OwnFileFault() error { return s.ownFileFault }

// Outdated reports whether the files may have changed since they were read.
func (s *Settings) Outdated() bool { return s.watched.Changed() }

// Problem is a fault in a layer.
type Problem struct {
	// Message names the file or variable, the key and the fix.
	Message string
	// Blocks names the plugins that must not run until it is corrected.
	Blocks []string
}

// maxProblems keeps a hostile file from filling every result with warnings.
const maxProblems = 20

func (s *Settings) report(message string, blocks ...string) {
	blocks = slices.DeleteFunc(blocks, func(name string) bool { return name == "" })
	if len(s.Problems) < maxProblems || slices.ContainsFunc(blocks, func(name string) bool { return s.Blocked(name) == nil }) {
		s.Problems = append(s.Problems, Problem{Message: message, Blocks: blocks})
	}
}

// Blocked returns the problems that keep a plugin from running, or nil.
func (s *Settings) Blocked(plugin string) error {
	var faults []error
	for _, problem := range s.Problems {
		if slices.Contains(problem.Blocks, plugin) {
			faults = append(faults, errors.New(problem.Message))
		}
	}
	return errors.Join(faults...)
}

// LogLevel is one of hclog's names.
func (s *Settings) LogLevel() string { return s.merged.String("log_level") }

// PluginDirs are the user's further folders of plugins, all absolute.
func (s *Settings) PluginDirs() []string { return s.merged.Strings("plugin_dirs") }

// Transcripts reports whether plugins may read the clients' logs.
func (s *Settings) Transcripts() bool { return s.merged.Bool("transcripts") }

// IdleTimeout is how long an unused plugin keeps running.
func (s *Settings) IdleTimeout() time.Duration { return parseDuration(s.merged.String("idle_timeout")) }

// Enabled reports whether the user has left a plugin on.
func (s *Settings) Enabled(plugin string) bool { return s.merged.Bool(pluginKey(plugin, "enabled")) }

// Timeout is the user's limit on a plugin's calls, or 0.
func (s *Settings) Timeout(plugin string) time.Duration {
	return parseDuration(s.merged.String(pluginKey(plugin, "timeout")))
}

// Origin names the layer that a plugin's setting came from.
func (s *Settings) Origin(plugin, setting string) string {
	return s.origins[pluginKey(plugin, setting)]
}

// Of returns, in a map of the caller's own, the values that a plugin declared.
func (s *Settings) Of(plugin string) map[string]any {
	values := map[string]any{}
	maps.Copy(values, s.byPlugin[plugin])
	return values
}

// sortByPlugin is done once, as koanf copies a value by reflection each time that it is asked.
func (s *Settings) sortByPlugin() {
	s.byPlugin = map[string]map[string]any{}
	for _, key := range s.keys {
		if s.byPlugin[key.plugin] == nil {
			s.byPlugin[key.plugin] = map[string]any{}
		}
		if name, value := key.declared.GetKey(), s.merged.Get(key.name); value != nil && name != "enabled" && name != "timeout" {
			s.byPlugin[key.plugin][name] = value
		}
	}
}

// Texts returns a plugin's setting as a list.
func (s *Settings) Texts(plugin, setting string) []string { return texts(s.byPlugin[plugin][setting]) }

// Secrets are the values of all secret settings.
func (s *Settings) Secrets() []string {
	var secrets []string
	for _, key := range s.keys {
		if key.declared.GetSecret() {
			secrets = append(secrets, s.Texts(key.plugin, key.declared.GetKey())...)
		}
	}
	return secrets
}

// Value is one setting, fit to be shown.
type Value struct {
	Key    string `json:"key"`
	Value  any    `json:"value"`
	Origin string `json:"origin"`
}

// IsDefault reports whether nothing has set it.
func (v Value) IsDefault() bool { return v.Origin == defaultOrigin }

// Values lists every setting, with secrets masked.
func (s *Settings) Values() []Value {
	values := make([]Value, len(s.keys))
	for i, key := range s.keys {
		values[i] = s.shown(key)
	}
	return values
}

func (s *Settings) shown(k key) Value {
	value := s.merged.Get(k.name)
	if k.declared.GetSecret() && value != nil {
		value = strings.Repeat("*", 8)
	}
	return Value{Key: k.name, Value: value, Origin: s.origins[k.name]}
}
