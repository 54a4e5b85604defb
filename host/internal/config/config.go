// Package config merges the layers of settings with koanf, and checks each
// value against what the plugins declare. A fault never stops the program: it
// becomes a Problem, which blocks only the plugins that it concerns.
package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/knadh/koanf/providers/confmap"
	"github.com/knadh/koanf/v2"

	"github.com/carryover/carryover/host/internal/workspace"
	pb "github.com/carryover/carryover/proto/carryover/v1"
)

// The names of the user's file, in Carryover's home, and of a workspace's.
const (
	UserFile      = "config.yaml"
	WorkspaceFile = ".carryover.yaml"
)

// Inputs is where settings come from.
type Inputs struct {
	// Home is Carryover's folder, and UserHome the user's.
	Home, UserHome string
	Environ        []string
	// Flags are the values of --set, each key=value.
	Flags []string
}

// Home returns Carryover's folder, given the values of CARRYOVER_HOME and of the user's home.
func Home(variable, userHome string) (string, error) {
	if variable != "" && !strings.Contains(variable, "${") {
		return filepath.Abs(workspace.ExpandHome(variable, userHome))
	}
	if !filepath.IsAbs(userHome) {
		return "", errors.New("the home folder is not known; set HOME or CARRYOVER_HOME")
	}
	return filepath.Join(userHome, ".carryover"), nil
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
	stamp := stampOf(filepath.Join(l.inputs.Home, UserFile))
	if dir != "" {
		stamp += stampOf(filepath.Join(dir, WorkspaceFile))
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if settings := l.cached[dir]; settings != nil && settings.stamp == stamp {
		return settings
	}
	settings := l.load(dir)
	settings.stamp = stamp
	l.cached[dir] = settings
	return settings
}

// stampOf changes whenever the file does. Timestamps are coarse, so a file
// that was saved just now counts as always changing.
func stampOf(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return "none;"
	}
	if time.Since(info.ModTime()).Abs() < 50*time.Millisecond {
		return time.Now().String()
	}
	return fmt.Sprint(info.Size(), info.Mode(), info.ModTime().UnixNano(), ";")
}

func (l *Loader) load(dir string) *Settings {
	s := &Settings{keys: l.keys, merged: koanf.New("."), origins: map[string]string{}}
	defaults := map[string]any{}
	for _, key := range l.keys {
		defaults[key.name], s.origins[key.name] = key.standard, "default"
	}
	s.merge(defaults)

	user, sections := l.userLayers()
	layers := []layer{user}
	if dir != "" {
		layers = append(layers, l.workspaceLayer(dir))
	}
	for _, section := range sections {
		if inside, err := filepath.Rel(section.path, dir); err == nil && filepath.IsLocal(inside) {
			layers = append(layers, section.layer)
		}
	}
	for _, layer := range slices.Concat(layers, l.variableLayers(), []layer{l.flagLayer()}) {
		l.apply(s, layer)
	}
	l.reportMistypedVariables(s)
	return s
}

func (s *Settings) merge(values map[string]any) {
	_ = s.merged.Load(confmap.Provider(values, "."), nil) // a map has nothing to read or parse
}

// EnabledAnywhere reports whether a plugin is on in general, or for one of the
// user's `workspaces`. Only then may its program be run.
func (l *Loader) EnabledAnywhere(plugin string) bool {
	if l.For("").Enabled(plugin) {
		return true
	}
	_, sections := l.userLayers()
	return slices.ContainsFunc(sections, func(s section) bool { return l.For(s.path).Enabled(plugin) })
}
