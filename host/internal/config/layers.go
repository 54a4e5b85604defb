package config

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/knadh/koanf/providers/confmap"
	"github.com/knadh/koanf/providers/env/v2"
	"github.com/knadh/koanf/v2"

	"github.com/carryover/carryover/host/internal/paths"
	"github.com/carryover/carryover/host/internal/stamp"
)

// layer is one source of settings, not yet checked.
type layer struct {
	origin string
	// values holds texts and lists of texts, by dotted name.
	values map[string]any
	// variables names, in the layer of the environment, the origin of each value.
	variables map[string]string
	// untrusted marks a workspace's file.
	untrusted bool
	// isSection marks an item of the user's `workspaces`.
	isSection bool
	// depth is the place in the workspace's lineage of a workspace's file or a
	// section, and above marks one for a folder above the project.
	depth int
	above bool
	// err says why the source could not be read, and doubt why it was not.
	err   error
	doubt string
}

func (from layer) sourceOf(name string) Source {
	switch variable := from.variables[name]; {
	case from.origin == flagOrigin || strings.HasPrefix(variable, variablePrefix):
		return Process
	case variable != "":
		return SharedVariable
	}
	return File
}

// layers lists all that bear on a workspace, the weakest first.
func (l *Loader) layers(s *Settings, dir string) []layer {
	watched := s.watched
	user, sections := l.userLayers(watched)
	if user.err != nil {
		s.ownFileFault = fmt.Errorf("%s cannot be used: %w", user.origin, user.err)
	}
	s.sections = slices.Clone(sections)
	all := append(misnamed(watched, l.inputs.Home, nearNames(l.inputs.Home, "config", "settings", "carryover"), user.origin), user)
	if l.inputs.UserHome != "" {
		all = append(all, misnamed(watched, l.inputs.UserHome, []string{".config/carryover/config.yaml", ".config/carryover/config.yml"}, user.origin)...)
	}
	var own []layer
	folders := lineage(dir)
	// What ~/.carryover.yaml forbids holds too for a project on another disk.
	if home := l.inputs.UserHome; dir != "" && home != "" && !slices.ContainsFunc(folders, func(f folder) bool { return paths.Same(f.path, home) }) {
		file := readLayer(watched, home, WorkspaceFile, true)
		file.above = true
		all = append(all, file)
	}
	for depth, folder := range folders {
		file := readLayer(watched, folder.path, WorkspaceFile, true)
		file.depth, file.above = depth, !folder.inProject
		if all = append(all, file); folder.inProject {
			near := slices.DeleteFunc(nearWorkspaceFiles(folder.path), func(name string) bool { return filepath.Join(folder.path, name) == user.origin })
			all = append(all, misnamed(watched, folder.path, near, file.origin)...)
		}
		for i, section := range sections {
			if follows := section.follows(folder.path, s.findProject); follows || section.names(folder.path) {
				if !follows && section.id != "" && section.id != unknownID && folder.path == s.Project && s.findProject().IsNewcomer() {
					section.layer = l.withoutTargets(section.layer)
				}
				section.depth, section.above = depth, !folder.inProject
				if own = append(own, section.layer); follows {
					s.sections[i].path = folder.path
				}
			}
		}
	}
	return slices.Concat(all, own, []layer{l.variableLayer(), l.flagLayer()})
}

// userLayers returns the user's file and its sections.
func (l *Loader) userLayers(watched stamp.Set) (user layer, sections []section) {
	user = readLayer(watched, l.inputs.Home, UserFile, false)
	listed := user.values["workspaces"]
	delete(user.values, "workspaces")
	items, isList := listed.([]any)
	isMapping := slices.ContainsFunc(slices.Collect(maps.Keys(user.values)), func(name string) bool { return strings.HasPrefix(name, "workspaces.") })
	if listed != nil && !isList || isMapping {
		user.err = errors.New("workspaces must be a list, each item with a path and plugins")
	}
	for i, item := range items {
		fields, _ := item.(map[string]any)
		written, _ := fields["path"].(string)
		path, err := l.sectionPath(written)
		if err != nil {
			user.err = fmt.Errorf("item %d of workspaces %w", i+1, err)
			continue
		}
		id, _ := fields[idKey].(string)
		delete(fields, "path")
		delete(fields, idKey)
		values := koanf.New(".")
		_ = values.Load(confmap.Provider(fields, ""), nil) // a map has nothing to read or parse
		sections = append(sections, section{layer{origin: sectionOrigin(user.origin, path), values: values.All(), isSection: true}, path, id})
	}
	return user, sections
}

func sectionOrigin(file, path string) string { return file + ", workspace " + path }

// sectionPath resolves the links in a section's path, as far as it exists.
func (l *Loader) sectionPath(written string) (string, error) {
	path, err := expandPath(strings.TrimSpace(written), l.inputs.UserHome)
	if err != nil {
		return "", err
	}
	if !filepath.IsAbs(path) {
		return "", errors.New("needs an absolute path")
	}
	return paths.Resolved(filepath.Clean(path)), nil
}

func (l *Loader) variableLayer() layer {
	environment := koanf.New("\x00")
	_ = environment.Load(env.Provider("", env.Opt{EnvironFunc: func() []string { return l.inputs.Environ }}), nil) // it cannot fail
	from := layer{values: map[string]any{}, variables: map[string]string{}}
	for _, key := range l.keys {
		for _, name := range Variables(key.plugin, key.declared) {
			// ${HOME}/Vault is meant as a path, and to pass it over would put the files elsewhere.
			if text := environment.String(name); isGiven(text) || key.declared.GetPath() && strings.Contains(text, "}/") {
				from.values[key.name], from.variables[key.name] = text, name
				break
			}
		}
	}
	return from
}

// VariablesInUse names those from which a setting now takes its value.
func (l *Loader) VariablesInUse() []string {
	return slices.Sorted(maps.Values(l.variableLayer().variables))
}

// isGiven is false for a placeholder too, which a client that does not expand it passes on as it is.
func isGiven(variable string) bool { return variable != "" && !strings.HasPrefix(variable, "${") }

const flagOrigin = "--set"

func (l *Loader) flagLayer() layer {
	flags := layer{origin: flagOrigin, values: map[string]any{}}
	for _, flag := range l.inputs.Flags {
		name, text, hasValue := strings.Cut(flag, "=")
		if !hasValue {
			flags.err = errors.New("it takes key=value, such as sessions.commit=own")
		}
		flags.values[fullName(name)] = text
	}
	return flags
}

// fullName turns sessions.commit into plugins.sessions.commit.
func fullName(name string) string {
	if strings.Contains(name, ".") && !strings.HasPrefix(name, "plugins.") {
		return "plugins." + name
	}
	return name
}
