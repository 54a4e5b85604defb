package config

import (
	"cmp"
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
	if from.doubt != "" {
		l.reportDoubt(s, from.origin+" "+from.doubt)
	}
	for _, name := range slices.Sorted(maps.Keys(from.values)) {
		raw, origin := from.values[name], cmp.Or(from.variables[name], from.origin)
		key, known := l.keys.find(name)
		if parent, field, found := l.keys.findField(name); found && !known && raw != nil {
			key, known, name, raw = parent, true, parent.name, map[string]any{field: raw}
		}
		// Between braces, YAML takes `commit:none` for a key without a value.
		// And `commit: null` may well be meant as a no.
		if section, isSection := raw.(map[string]any); (raw == nil && !strings.ContainsAny(name, separators) || isSection && len(section) == 0) && !key.forbids() {
			continue
		}
		if !known {
			l.reportUnknown(s, from, name)
			continue
		}
		if from.untrusted && !key.openToWorkspace() {
			s.report(fmt.Sprintf("%s: %s is ignored, as a workspace may not set it; if you want it, move it to %s",
				origin, name, filepath.Join(l.inputs.Home, UserFile)))
			continue
		}
		if from.untrusted && from.above && !key.forbids() {
			continue
		}
		value, err := key.convert(raw, l.homes(s))
		if err == nil && from.untrusted && key.declared.GetPath() && slices.ContainsFunc(texts(value), leavesFolder) {
			err = errors.New("must be a relative path inside the workspace")
		}
		switch {
		case err != nil:
			s.report(fmt.Sprintf("%s: %s %v", origin, name, err), key.plugin)
			if name == "transcripts" {
				s.closeTranscripts(from, origin)
			}
		case s.outranks(key, value, from):
			// The stricter choice stands, which is no fault of the file.
		default:
			s.noteDisplaced(name, raw)
			s.merge(map[string]any{name: value})
			s.forProject[name] = from.isSection && !from.above
			if s.origins[name], s.sources[name] = origin, from.sourceOf(name); from.untrusted {
				s.fileDepths[name] = from.depth
			}
			if value != "" {
				s.clearOtherTargets(key, from, origin)
			}
		}
	}
}

// noteDisplaced is called before a key gets a new value, which is given as the user wrote it.
func (s *Settings) noteDisplaced(name string, written any) {
	if path, _ := written.(string); !strings.HasPrefix(path, ProjectHome) {
		delete(s.displaced, name)
	} else if before, _ := s.merged.Get(name).(string); filepath.IsLocal(before) {
		s.displaced[name] = before
	}
}

// clearOtherTargets keeps a page from an earlier layer from winning over this layer's database.
func (s *Settings) clearOtherTargets(k key, from layer, origin string) {
	for _, name := range k.alternatives {
		if from.values[name] == nil && s.merged.Get(name) != nil {
			s.merged.Delete(name)
			s.origins[name], s.sources[name] = origin, Default
		}
	}
}

// outranks reports whether what is set so far is stricter than a value whose
// layer may not loosen it: a workspace's file, or the user's section for a
// whole folder of projects, which was not written with this one's file in mind.
func (s *Settings) outranks(k key, value any, from layer) bool {
	mayLoosen := !from.untrusted && (!from.above || from.depth >= s.fileDepths[k.name])
	return k.declared.GetStricter() && !mayLoosen && k.rank(value) < k.rank(s.merged.Get(k.name))
}

// closeTranscripts takes a garbled attempt at that setting for a no, as nobody writes it to say yes.
func (s *Settings) closeTranscripts(from layer, origin string) {
	if !from.untrusted {
		s.merge(map[string]any{"transcripts": false})
		s.origins["transcripts"] = origin
	}
}

// reportDoubt is for settings whose intent cannot be read, and that concern no
// one plugin. Sinks wait, and beStrictest follows once all layers are merged.
func (l *Loader) reportDoubt(s *Settings, message string) {
	s.inDoubt = true
	s.report(message+". Until then nothing is committed or sent, and records stay out of the workspace", l.sinks()...)
}

func (l *Loader) sinks() []string {
	var names []string
	for _, plugin := range l.plugins {
		if plugin.Manifest.GetSink() != nil {
			names = append(names, plugin.Name)
		}
	}
	return names
}

// beStrictest moves each setting that has a strictest value to that value.
func (s *Settings) beStrictest() {
	for _, k := range s.keys {
		if allowed := k.property.Enum; k.declared.GetStricter() && len(allowed) > 0 {
			s.merge(map[string]any{k.name: allowed[len(allowed)-1]})
			s.origins[k.name] = "a problem in the settings"
		}
	}
}

func (k key) openToWorkspace() bool {
	return k.declared.GetWorkspace() && !k.declared.GetSecret() && !k.declared.GetTarget()
}

// forbids reports whether people set the key to keep something from happening.
func (k key) forbids() bool { return k.declared.GetStricter() || k.name == "transcripts" }

// rank is higher for a stricter value.
func (k key) rank(value any) int {
	if value == false && len(k.property.Enum) == 0 {
		return 0
	}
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
