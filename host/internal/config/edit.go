package config

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/carryover/carryover/host/internal/paths"
	"github.com/carryover/carryover/host/internal/schema"
	"github.com/carryover/carryover/sdk/safefile"
)

// Edit is a change to the user's file.
type Edit struct {
	// Key is as for --set.
	Key string
	// Project, unless it is empty, is the folder whose item in `workspaces` is changed.
	Project string
}

// Edited says what was done to the user's file, or would be.
type Edited struct {
	// Key is the setting's whole name, and File the user's file.
	Key, File string
	Changed   bool
	// Existed, and in a dry run Diff, come from Assign. Diff has no lines of context, as tokens may stand close by.
	Existed bool
	Diff    string
}

// Set checks a value against its setting's schema, and writes it to the user's file.
func (l *Loader) Set(ctx context.Context, edit Edit, text string) (Edited, error) {
	name := fullName(edit.Key)
	k, field, known := l.keys.findField(name)
	if !known {
		return Edited{}, l.unknownKey(name)
	}
	isField := name != k.name
	if edit.Project != "" && k.plugin == "" && k.name != "transcripts" {
		return Edited{}, fmt.Errorf("%s applies to all projects; leave out --project", name)
	}
	var raw any = text
	if isField {
		raw = map[string]any{field: text}
	}
	value, err := k.convert(raw, l.homes(nil))
	if err != nil {
		return Edited{}, fmt.Errorf("%s %w", k.name, err)
	}
	if fields, _ := value.(map[string]any); isField {
		for field = range fields { // the one field, as it is declared
			name, value = k.name+"."+field, fields[field]
		}
	} else if k.declared.GetPath() {
		value, _ = k.property.FromText(strings.TrimSpace(text)) // ~ stays, for a file that machines share
	}
	node := valueNode(value)
	return l.edit(ctx, name, edit.Project, k.declared.GetSecret(), func(top *yaml.Node) {
		if isField && lookUp(top, name) == nil { // a field's dots do not nest
			fields := mappingAt(top, k.name)
			fields.Content = append(fields.Content, textNode(field), node)
			return
		}
		put(top, name, node)
		for _, other := range k.alternatives {
			if value != "" {
				remove(top, other)
			}
		}
	})
}

// Unset removes a key from the user's file, or all the keys of a plugin given
// its name. The key need not be a setting, so that a mistyped one can go.
func (l *Loader) Unset(ctx context.Context, edit Edit) (Edited, error) {
	name := fullName(edit.Key)
	edited, err := l.edit(ctx, name, edit.Project, false, func(top *yaml.Node) {
		_ = remove(top, name) || remove(top, "plugins."+name) || remove(top, edit.Key)
	})
	if _, _, known := l.keys.findField(name); err == nil && !edited.Changed && !known &&
		!slices.ContainsFunc(l.plugins, func(p Plugin) bool { return p.Name == name }) {
		err = l.unknownKey(name)
	}
	return edited, err
}

// Get returns one setting as it stands in a workspace. A secret is masked.
func (l *Loader) Get(dir, key string) (Value, error) {
	k, field, known := l.keys.findField(fullName(key))
	if !known {
		return Value{}, l.unknownKey(fullName(key))
	}
	value := l.For(dir).shown(k)
	if fields, _ := value.Value.(map[string]any); field != "" {
		value.Key, value.Value = k.name+"."+field, fields[field]
	}
	return value, nil
}

// Schema describes a setting. It is zero for a key that is none.
func (l *Loader) Schema(key string) schema.Property {
	k, _ := l.keys.find(fullName(key))
	return k.property
}

// Overrider names the layer that decides an edited key in a workspace, unless
// that is the place which was edited, or the default.
func (l *Loader) Overrider(dir string, edit Edit) string {
	value, _ := l.Get(dir, edit.Key) // a key that is no setting has no origin
	origin, _ := FileIn(l.inputs.Home, UserFile)
	if edit.Project != "" {
		origin = sectionOrigin(origin, edit.Project)
	}
	if value.Origin == origin || value.Origin == defaultOrigin {
		return ""
	}
	return value.Origin
}

// unknownKey says of a key what would be said if a file held it.
func (l *Loader) unknownKey(name string) error {
	s := l.defaults()
	l.reportUnknown(s, layer{values: map[string]any{name: ""}}, name)
	if len(s.Problems) == 0 {
		return fmt.Errorf("%.100s cannot be checked while its plugin is off or broken; `carryover plugins list` says why it is", name)
	}
	message, _, _ := strings.Cut(strings.TrimPrefix(s.Problems[0].Message, ": "), doubtAdvice)
	return errors.New(message)
}

// edit changes the general settings in the user's file, or those for a project.
func (l *Loader) edit(ctx context.Context, name, project string, secret bool, change func(*yaml.Node)) (Edited, error) {
	path, err := FileIn(l.inputs.Home, UserFile)
	edited := Edited{Key: name, File: path}
	if err == nil {
		edited.Changed, err = l.rewrite(ctx, path, secret, l.within(project, change))
	}
	if edited.Changed && project != "" {
		l.findProject(project) // so that it is known after a move to another disk
	}
	if err != nil {
		return edited, fmt.Errorf("%s is not changed: %w", path, err)
	}
	return edited, nil
}

func (l *Loader) rewrite(ctx context.Context, path string, secret bool, change func(*yaml.Node) error) (bool, error) {
	if err := os.MkdirAll(l.inputs.Home, 0o700); err != nil {
		return false, err
	}
	path = paths.Resolved(path) // it may be in the user's dotfiles
	root, err := safefile.New(filepath.Dir(path), filepath.Join(l.inputs.Home, "locks"))
	if err != nil {
		return false, err
	}
	changed, err := root.Edit(ctx, filepath.Base(path), func(old safefile.Text) (string, error) { return changeYAML(old, change) })
	if err == nil && secret {
		err = os.Chmod(path, 0o600)
	}
	return changed, err
}
