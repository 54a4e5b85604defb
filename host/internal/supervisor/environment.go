package supervisor

import (
	"slices"
	"strings"

	"github.com/carryover/carryover/host/internal/config"
)

// bareEnvironment is for describing a plugin, when it is not yet known which
// variables belong to others.
func bareEnvironment(environ []string) []string {
	return filter(environ, func(name string) bool {
		return slices.Contains([]string{"HOME", "USERPROFILE", "PATH", "SYSTEMROOT", "TMPDIR", "TEMP", "TMP"}, name)
	})
}

// environment is the host's, which git and its hooks need, less the variables
// of other plugins. Those of a plugin that is off or broken are known by
// their prefix.
func environment(environ []string, own *Plugin, all []*Plugin) []string {
	allowed, withheld, prefixes := []string{"CARRYOVER_HOME"}, []string(nil), []string{"CARRYOVER_"}
	for _, plugin := range all {
		if plugin.Manifest == nil {
			prefixes = append(prefixes, strings.ToUpper(strings.ReplaceAll(plugin.Name, "-", "_"))+"_")
		}
		for _, setting := range plugin.Declared().GetSettings() {
			for _, name := range config.Variables(plugin.Name, setting) {
				if plugin == own {
					allowed = append(allowed, strings.ToUpper(name))
				} else {
					withheld = append(withheld, strings.ToUpper(name))
				}
			}
		}
	}
	return filter(slices.DeleteFunc(slices.Clone(environ), standsForUnset), func(name string) bool {
		return slices.Contains(allowed, name) || !slices.Contains(withheld, name) &&
			!slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	})
}

// standsForUnset knows what a client makes of a variable that it is to pass on
// and that is not set. Git would take either for the author's name.
func standsForUnset(variable string) bool {
	name, value, _ := strings.Cut(variable, "=")
	return value == "${"+name+"}" || value == "" && strings.Contains(name, "AUTH")
}

// filter gives keep each name in upper case, as Windows ignores the case.
func filter(environ []string, keep func(name string) bool) []string {
	return slices.DeleteFunc(slices.Clone(environ), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return !keep(strings.ToUpper(name))
	})
}
