package config

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// apply merges the layer's good values into s, and notes the others as problems.
func (l *Loader) apply(s *Settings, from layer) {
	if from.err != nil {
		// Any setting in it may have been one that forbids something.
		s.report(fmt.Sprintf("%s cannot be used: %v", from.origin, from.err), l.pluginsSetBy(from)...)
		return
	}
	good := map[string]any{}
	for _, name := range slices.Sorted(maps.Keys(from.values)) {
		raw := from.values[name]
		// Between braces, YAML takes `commit:none` for a key without a value.
		if section, isSection := raw.(map[string]any); raw == nil && !strings.ContainsAny(name, separators) || isSection && len(section) == 0 {
			continue
		}
		key, known := l.keys.find(name)
		if !known {
			l.reportUnknown(s, from, name)
			continue
		}
		if from.untrusted && !key.openToWorkspace() {
			s.report(fmt.Sprintf("%s: %s is ignored, as a workspace may not set it; if you want it, move it to %s",
				from.origin, name, filepath.Join(l.inputs.Home, UserFile)))
			continue
		}
		value, err := key.convert(raw, l.inputs.UserHome)
		if err == nil && from.untrusted && key.declared.GetPath() && slices.ContainsFunc(texts(value), leavesFolder) {
			err = errors.New("must be a relative path inside the workspace")
		}
		switch {
		case err != nil:
			s.report(fmt.Sprintf("%s: %s %v", from.origin, name, err), key.plugin)
			if name == "transcripts" {
				s.closeTranscripts(from)
			}
		case from.untrusted && key.declared.GetStricter() && key.rank(value) < key.rank(s.merged.Get(name)):
			// The user's own stricter choice stands, which is no fault of the file.
		default:
			good[name], s.origins[name] = value, from.origin
		}
	}
	s.merge(good)
}

// closeTranscripts takes a garbled attempt at that setting for a no, as nobody writes it to say yes.
func (s *Settings) closeTranscripts(from layer) {
	if !from.untrusted {
		s.merge(map[string]any{"transcripts": false})
		s.origins["transcripts"] = from.origin
	}
}

func (k key) openToWorkspace() bool {
	return k.declared.GetWorkspace() && !k.declared.GetSecret() && !k.declared.GetTarget()
}

func (k key) rank(value any) int {
	return slices.IndexFunc(k.property.Enum, func(allowed any) bool { return fmt.Sprint(allowed) == fmt.Sprint(value) })
}

func leavesFolder(path string) bool { return !filepath.IsLocal(filepath.FromSlash(path)) }

// pluginsSetBy names the plugins that have a setting which the layer may hold.
func (l *Loader) pluginsSetBy(from layer) []string {
	var names []string
	for _, key := range l.keys {
		if !from.untrusted || key.openToWorkspace() {
			names = append(names, key.plugin)
		}
	}
	return slices.Compact(names)
}
