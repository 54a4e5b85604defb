package config

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/aymanbagabas/go-udiff"
	"go.yaml.in/yaml/v3"

	"github.com/carryover/carryover/sdk/safefile"
)

// Assignment gives a setting, named as for --set, a text or a list. A nil Value removes it.
type Assignment struct {
	Key   string
	Value any
}

// Assign changes several settings in one write: the general ones, or a project's.
func (l *Loader) Assign(ctx context.Context, project string, assignments []Assignment, dryRun bool) (Edited, error) {
	change := func(top *yaml.Node) {
		for _, a := range assignments {
			if a.Value == nil {
				remove(top, fullName(a.Key))
			} else {
				put(top, fullName(a.Key), valueNode(a.Value))
			}
		}
	}
	path, err := FileIn(l.inputs.Home, UserFile)
	if err != nil {
		return Edited{}, fmt.Errorf("%s is not changed: %w", path, err)
	}
	data, err := os.ReadFile(path)
	done := Edited{File: path, Existed: !errors.Is(err, fs.ErrNotExist)}
	if !dryRun {
		edited, err := l.edit(ctx, "", project, false, change)
		done.Changed = edited.Changed
		return done, err
	}
	if err != nil && done.Existed {
		return done, err
	}
	old := safefile.Decode(data)
	text, err := changeYAML(old, l.within(project, change))
	if err != nil {
		return done, fmt.Errorf("%s cannot be changed: %w", path, err)
	}
	done.Changed = text != old.Body
	done.Diff, err = udiff.ToUnified(path, path, old.Body, udiff.Lines(old.Body, text), 0)
	return done, err
}

// WithList returns a settings file's text in which a key holds a list, or with nil, is absent.
func WithList(text, name string, list []string) (string, error) {
	return changeYAML(safefile.Decode([]byte(text)), func(top *yaml.Node) error {
		var now []string
		switch old := lookUp(top, name); {
		case list == nil:
			remove(top, name)
		case old == nil || old.Decode(&now) != nil || !slices.Equal(now, list):
			put(top, name, valueNode(list))
		}
		return nil
	})
}

// valueNode writes a list on one line.
func valueNode(value any) *yaml.Node {
	var node yaml.Node
	_ = node.Encode(value) // a setting's value always encodes
	if node.Kind == yaml.SequenceNode {
		node.Style = yaml.FlowStyle
	}
	return &node
}
