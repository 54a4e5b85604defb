package config

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/carryover/carryover/host/internal/paths"
	"github.com/carryover/carryover/sdk/project"
	"github.com/carryover/carryover/sdk/safefile"
)

// idKey holds, in an item of `workspaces`, what tells its folder under another name.
const idKey = "folder_id"

// unknownID is its value on a disk that does not say when a folder was made.
const unknownID = "unknown"

// section is the user's settings for the workspaces at or under path.
type section struct {
	layer
	path, id string
}

// names reports whether the section is for this very folder. A path that does
// not exist may be a pattern, or be written in another letter case.
func (s section) names(folder string) bool {
	if paths.Exists(s.path) {
		return paths.Same(s.path, folder)
	}
	matches, _ := filepath.Match(strings.ToLower(s.path), strings.ToLower(folder)) // a bad pattern matches nothing
	return matches || s.path == folder
}

func (s section) sets(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { _, set := s.values[name]; return set })
}

// follows reports whether the section was written for this folder, wherever that was then.
// A project that was moved to another disk, or cloned anew, is known by its former paths.
func (s section) follows(folder string, find func() project.Project) bool {
	if s.id != "" && s.id == project.Birth(folder) {
		return true
	}
	if _, err := os.Lstat(s.path); s.id == "" || err == nil {
		return false
	}
	p := find()
	return p.Main == folder && slices.ContainsFunc(p.Former, func(f project.Former) bool { return f.Path == s.path })
}

// withoutTargets is for a section that was written for an earlier project at the same path.
// What it forbids may as well hold, but this project's sessions must not go to the other's targets.
func (l *Loader) withoutTargets(from layer) layer {
	from.values = maps.Clone(from.values)
	for _, k := range l.keys {
		if k.declared.GetTarget() && from.values[k.name] != nil {
			from.values[k.name] = ""
		}
	}
	return from
}

// findProject notes in the home a project that is new or has moved.
func (l *Loader) findProject(dir string) project.Project {
	if _, err := os.Stat(dir); err != nil {
		return project.Project{Problem: err}
	}
	open := func(dir string) (*safefile.Root, error) {
		return safefile.New(dir, filepath.Join(l.inputs.Home, "locks"))
	}
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	return project.Find(ctx, open, l.inputs.Home, dir)
}

// within returns a change of the general settings, or of a project's item in
// `workspaces`, which is there only while it holds a setting.
func (l *Loader) within(folder string, change func(*yaml.Node)) func(*yaml.Node) error {
	return func(top *yaml.Node) error {
		if folder == "" {
			change(top)
			return nil
		}
		list := lookUp(top, "workspaces")
		if list == nil || list.Tag == "!!null" {
			list = &yaml.Node{Kind: yaml.SequenceNode}
		} else if list.Kind != yaml.SequenceNode {
			return errors.New("workspaces must be a list, each item with a path and plugins")
		}
		item := l.itemFor(list, folder, change)
		if change(item); !holdsSettings(item) {
			list.Content = slices.DeleteFunc(list.Content, func(other *yaml.Node) bool { return other == item })
		}
		if put(top, "workspaces", list); len(list.Content) == 0 {
			remove(top, "workspaces")
		}
		return nil
	}
}

// itemFor returns the folder's item, which it adds or brings up to date. An item that an earlier
// folder at this path left behind may be all that keeps that folder private, so it is given no new values.
func (l *Loader) itemFor(list *yaml.Node, folder string, change func(*yaml.Node)) *yaml.Node {
	id := cmp.Or(project.Birth(folder), unknownID)
	var own, inherited *yaml.Node
	moved := false
	for _, item := range list.Content { // of two, the later wins
		s := section{id: cmp.Or(lookUp(item, idKey), &yaml.Node{}).Value}
		s.path, _ = l.sectionPath(cmp.Or(lookUp(item, "path"), &yaml.Node{}).Value) // a bad one names no folder
		switch here := paths.Same(s.path, folder); {
		case here && (s.id == "" || s.id == id), s.follows(folder, func() project.Project { return l.findProject(folder) }):
			own, moved = item, !here
		case here:
			inherited = item
		}
	}
	probe := &yaml.Node{Kind: yaml.MappingNode}
	change(probe)
	onlyRemoves := len(probe.Content) == 0
	switch {
	case own == nil && inherited != nil && onlyRemoves:
		return inherited
	case own == nil:
		own, moved = &yaml.Node{Kind: yaml.MappingNode}, true
		list.Content = append(list.Content, own)
	}
	if moved {
		put(own, "path", textNode(folder))
	}
	if old := lookUp(own, idKey); (moved || !onlyRemoves) && (old == nil || old.Value != id) {
		remove(own, idKey)
		own.Content = slices.Insert(own.Content, 2, textNode(idKey), textNode(id))
	}
	return own
}

func holdsSettings(item *yaml.Node) bool {
	for i := 0; i < len(item.Content); i += 2 {
		if key := item.Content[i].Value; key != "path" && key != idKey {
			return true
		}
	}
	return false
}
