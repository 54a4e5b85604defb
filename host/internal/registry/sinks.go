package registry

import (
	"fmt"
	"slices"
	"strings"

	"github.com/carryover/carryover/host/internal/config"
	"github.com/carryover/carryover/host/internal/outbox"
	"github.com/carryover/carryover/host/internal/supervisor"
	pb "github.com/carryover/carryover/proto/carryover/v1"
)

// sink returns the plugin of that name, unless it is known to be no sink.
func (r *Registry) sink(name string) (*supervisor.Plugin, error) {
	switch plugin := r.Plugin(name); {
	case plugin == nil:
		return nil, fmt.Errorf("no sink named %.100s is installed; install it, or drop its entries. `carryover plugins list` shows what is", name)
	case plugin.Err == nil && !plugin.MayBeSink():
		return nil, fmt.Errorf("%w: plugin %s is no sink; `carryover plugins list` shows which are", outbox.ErrUnwanted, name)
	default:
		return plugin, nil
	}
}

// sinksOf lists the sinks that the user has begun to set up. One that is broken
// or lacks a setting is among them, so that its entries wait instead of being lost.
func (r *Registry) sinksOf(place Place) []*supervisor.Plugin {
	var begun []*supervisor.Plugin
	for _, plugin := range r.Plugins() {
		if plugin.MayBeSink() && place.Settings.Enabled(plugin.Name) && isBegun(plugin, place.Settings) {
			begun = append(begun, plugin)
		}
	}
	return begun
}

// OpenWorld reports whether a tool may reach beyond this machine. A call can
// name any workspace, so a sink counts for whichever project it is set up.
func (r *Registry) OpenWorld(tool *Tool) bool {
	return tool.Declared.GetOpenWorld() || tool.Declared.GetPublishes() &&
		r.Settings().Anywhere(func(settings *config.Settings) bool { return len(r.sinksOf(Place{Settings: settings})) > 0 })
}

func isBegun(sink *supervisor.Plugin, settings *config.Settings) bool {
	if mentioned := settings.Mentions(sink.Name); mentioned || sink.Declared() == nil {
		return mentioned
	}
	values := settings.Of(sink.Name)
	if len(unmetGroups(sink, values)) == 0 {
		return true
	}
	var started, declined bool
	for _, setting := range needed(sink) {
		key := setting.GetKey()
		source := settings.Source(sink.Name, key)
		switch {
		case !isSet(values[key]):
			// An empty target, or one for other projects only, says that this one's sessions go nowhere.
			declined = declined || lacksTarget(sink, values) && setting.GetTarget() && (source != config.Default || settings.SetElsewhere(sink.Name, key))
		case setting.GetSecret() && source == config.SharedVariable:
			// NOTION_TOKEN alone may be there for another program.
		case source != config.Default:
			started = true
		}
	}
	return started && !declined
}

// needed lists the settings that decide whether a sink is set up.
func needed(sink *supervisor.Plugin) []*pb.Setting {
	return slices.DeleteFunc(slices.Clone(sink.Declared().GetSettings()), func(setting *pb.Setting) bool {
		return !slices.ContainsFunc(sink.Declared().GetSink().GetNeeds(), func(group *pb.SettingGroup) bool {
			return slices.Contains(group.GetKeys(), setting.GetKey())
		})
	})
}

// lacksTarget reports whether the values do not yet say where a sink writes.
func lacksTarget(sink *supervisor.Plugin, values map[string]any) bool {
	return sink.Declared() == nil || slices.ContainsFunc(sink.Declared().GetSettings(), func(setting *pb.Setting) bool {
		return setting.GetTarget() && slices.ContainsFunc(unmetGroups(sink, values), func(keys []string) bool { return slices.Contains(keys, setting.GetKey()) })
	})
}

func unmetGroups(sink *supervisor.Plugin, values map[string]any) (groups [][]string) {
	for _, group := range sink.Declared().GetSink().GetNeeds() {
		if !slices.ContainsFunc(group.GetKeys(), func(key string) bool { return isSet(values[key]) }) {
			groups = append(groups, group.GetKeys())
		}
	}
	return groups
}

// Unmet says what must still be set, given a sink's settings.
func Unmet(sink *supervisor.Plugin, values map[string]any) error {
	var missing []string
	for _, keys := range unmetGroups(sink, values) {
		var choices []string
		for _, setting := range sink.Declared().GetSettings() {
			if slices.Contains(keys, setting.GetKey()) {
				variables := config.Variables(sink.Name, setting)
				choices = append(choices, fmt.Sprintf("plugins.%s.%s (or %s)", sink.Name, setting.GetKey(), variables[min(1, len(variables)-1)]))
			}
		}
		missing = append(missing, strings.Join(choices, " or "))
	}
	if len(missing) > 0 {
		return fmt.Errorf("the sink %s is not set up: set %s", sink.Name, strings.Join(missing, ", and "))
	}
	return nil
}

func isSet(value any) bool {
	if list, isList := value.([]any); isList {
		return len(list) > 0
	}
	if fields, isMap := value.(map[string]any); isMap {
		return len(fields) > 0
	}
	return value != nil && value != "" && value != false
}

// targetOf holds every target setting, also an empty one: setting it later must
// not move an entry that is already queued.
func targetOf(sink *supervisor.Plugin, place Place) map[string]string {
	target, values := map[string]string{}, place.Settings.Of(sink.Name)
	for _, setting := range sink.Declared().GetSettings() {
		if setting.GetTarget() {
			target[setting.GetKey()], _ = values[setting.GetKey()].(string)
		}
	}
	return target
}
