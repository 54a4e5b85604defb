package config

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/knadh/koanf/providers/confmap"
	"github.com/knadh/koanf/providers/env/v2"
	"github.com/knadh/koanf/v2"
	"go.yaml.in/yaml/v3"

	"github.com/carryover/carryover/host/internal/workspace"
	"github.com/carryover/carryover/sdk/safefile"
)

const maxFileSize = 1 << 20

// layer is one source of settings, not yet checked.
type layer struct {
	origin string
	// values holds texts and lists of texts, by dotted name.
	values map[string]any
	// untrusted marks a workspace's file.
	untrusted bool
	// err says why the source could not be read.
	err error
}

// section is the user's settings for the workspaces at or under path.
type section struct {
	layer
	path string
}

// userLayers returns the user's file and its sections, the outermost first.
func (l *Loader) userLayers() (user layer, sections []section) {
	user.origin = filepath.Join(l.inputs.Home, UserFile)
	// The user may well link this file to a repository of dotfiles.
	user.values, user.err = readYAML(os.Stat, os.ReadFile, user.origin)
	listed := user.values["workspaces"]
	delete(user.values, "workspaces")
	items, isList := listed.([]any)
	isMapping := slices.ContainsFunc(slices.Collect(maps.Keys(user.values)), func(name string) bool { return strings.HasPrefix(name, "workspaces.") })
	if listed != nil && !isList || isMapping {
		user.err = errors.New("workspaces must be a list, each item with a path and plugins")
	}
	for i, item := range items {
		fields, _ := item.(map[string]any)
		path, _ := fields["path"].(string)
		if path = workspace.ExpandHome(path, l.inputs.UserHome); !filepath.IsAbs(path) {
			user.err = fmt.Errorf("item %d of workspaces needs an absolute path", i+1)
			continue
		}
		if real, err := filepath.EvalSymlinks(path); err == nil {
			path = real
		}
		delete(fields, "path")
		sections = append(sections, section{layer{origin: user.origin + ", workspace " + path, values: flatten(fields)}, path})
	}
	slices.SortStableFunc(sections, func(a, b section) int { return len(a.path) - len(b.path) })
	return user, sections
}

func (l *Loader) workspaceLayer(dir string) layer {
	file := layer{origin: filepath.Join(dir, WorkspaceFile), untrusted: true}
	root, err := safefile.New(dir, "")
	if file.err = err; err == nil {
		file.values, file.err = readYAML(root.Stat, root.ReadFile, WorkspaceFile)
	}
	return file
}

// variableLayers has a layer for each variable, so that each is named as an origin.
func (l *Loader) variableLayers() []layer {
	variables := koanf.New("\x00")
	_ = variables.Load(env.Provider("", env.Opt{EnvironFunc: func() []string { return l.inputs.Environ }}), nil) // it cannot fail
	var layers []layer
	for _, key := range l.keys {
		for _, name := range Variables(key.plugin, key.declared) {
			if text := variables.String(name); isGiven(text) {
				layers = append(layers, layer{origin: name, values: map[string]any{key.name: text}})
				break
			}
		}
	}
	return layers
}

// isGiven is false for a placeholder too, which a client that does not expand it passes on as it is.
func isGiven(variable string) bool { return variable != "" && !strings.HasPrefix(variable, "${") }

func (l *Loader) flagLayer() layer {
	flags := layer{origin: "--set", values: map[string]any{}}
	for _, flag := range l.inputs.Flags {
		name, text, hasValue := strings.Cut(flag, "=")
		if !hasValue {
			flags.err = errors.New("it takes key=value, such as sessions.commit=own")
		}
		if strings.Contains(name, ".") && !strings.HasPrefix(name, "plugins.") {
			name = "plugins." + name
		}
		flags.values[name] = text
	}
	return flags
}

// readYAML returns nothing for a missing or empty file.
func readYAML(stat func(string) (fs.FileInfo, error), read func(string) ([]byte, error), name string) (map[string]any, error) {
	info, err := stat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case info.Size() > maxFileSize:
		return nil, errors.New("it is larger than the limit of 1 MiB")
	}
	data, err := read(name)
	if err != nil {
		return nil, err
	}
	text := safefile.Decode(data)
	if !text.UTF8 && strings.ContainsAny(text.Body, "\uFFFD\x00") {
		return nil, fmt.Errorf("it is %w", safefile.ErrNotUTF8)
	}
	var document yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(text.Body)); ; {
		var next yaml.Node
		if err := decoder.Decode(&next); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, fmt.Errorf("%w; indent with spaces, and quote a value that holds a colon or starts with a sign", err)
		}
		if next.Content[0].Tag == "!!null" {
			continue
		}
		if !document.IsZero() {
			return nil, errors.New("it holds more than one YAML document; remove the line --- between them")
		}
		document = next
	}
	if document.IsZero() {
		return nil, nil
	}
	if document.Content[0].Kind != yaml.MappingNode {
		return nil, errors.New("it must hold lines of the form `key: value`, with a space after the colon")
	}
	keepAsText(&document)
	var values map[string]any
	if err := document.Decode(&values); err != nil {
		return nil, err
	}
	return flatten(values), nil
}

// keepAsText leaves the type of each value to its setting: YAML by itself
// would round an id that happens to have only digits.
func keepAsText(node *yaml.Node) {
	if node.Kind == yaml.ScalarNode && node.Tag != "!!null" && node.Tag != "!!merge" {
		node.Tag = "!!str"
	}
	for _, child := range node.Content {
		keepAsText(child)
	}
}

func flatten(nested map[string]any) map[string]any {
	k := koanf.New(".")
	_ = k.Load(confmap.Provider(nested, ""), nil) // a map has nothing to read or parse
	return k.All()
}
