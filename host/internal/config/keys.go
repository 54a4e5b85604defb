package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/carryover/carryover/host/internal/schema"
	"github.com/carryover/carryover/host/internal/spelling"
	pb "github.com/carryover/carryover/proto/carryover/v1"
)

// key is a setting that the host or a plugin declares.
type key struct {
	// name is the whole dotted name; plugin is empty for the host's own.
	name, plugin string
	declared     *pb.Setting
	property     schema.Property
	standard     any
	duration     bool
	// alternatives name, for a target, the other targets that could stand in its place.
	alternatives []string
}

type keys []key

func declare(plugins []Plugin) keys {
	var all keys
	add := func(plugin string, setting *pb.Setting) *key {
		k := key{name: setting.GetKey(), plugin: plugin, declared: setting}
		if plugin != "" {
			k.name = pluginKey(plugin, k.name)
		}
		k.property, _ = schema.Parse([]byte(setting.GetSchema())) // checked when the plugin was described
		_ = json.Unmarshal(k.property.Default, &k.standard)       // no default leaves nil
		all = append(all, k)
		return &all[len(all)-1]
	}
	add("", &pb.Setting{Key: "log_level", Schema: `{"type":"string","enum":["trace","debug","info","warn","error","off"],"default":"warn"}`})
	add("", &pb.Setting{Key: "plugin_dirs", Path: true, Schema: `{"type":"array","items":{"type":"string"},"default":[]}`})
	add("", &pb.Setting{Key: "transcripts", Schema: `{"type":"boolean","default":true}`})
	add("", &pb.Setting{Key: "idle_timeout", Schema: `{"type":"string","default":"5m"}`}).duration = true
	for _, plugin := range plugins {
		// A workspace may turn a sink off. A plugin that does not work may be one.
		sink := plugin.Manifest == nil || plugin.Manifest.GetSink() != nil
		add(plugin.Name, &pb.Setting{Key: "enabled", Schema: `{"type":"boolean","default":true}`, Workspace: sink, Stricter: sink})
		add(plugin.Name, &pb.Setting{Key: "timeout", Schema: `{"type":"string"}`}).duration = true
		for _, setting := range plugin.Manifest.GetSettings() {
			add(plugin.Name, setting).alternatives = alternatives(plugin, setting)
		}
	}
	return all
}

func alternatives(plugin Plugin, target *pb.Setting) (names []string) {
	for _, group := range plugin.Manifest.GetSink().GetNeeds() {
		for _, other := range plugin.Manifest.GetSettings() {
			if other != target && other.GetTarget() && target.GetTarget() &&
				slices.Contains(group.GetKeys(), other.GetKey()) && slices.Contains(group.GetKeys(), target.GetKey()) {
				names = append(names, pluginKey(plugin.Name, other.GetKey()))
			}
		}
	}
	return names
}

func pluginKey(plugin, setting string) string { return "plugins." + plugin + "." + setting }

func (all keys) find(name string) (key, bool) {
	if i := slices.IndexFunc(all, func(k key) bool { return k.name == name }); i >= 0 {
		return all[i], true
	}
	return key{}, false
}

// findField is find that also takes the name of a field in a setting that is a map.
func (all keys) findField(name string) (k key, field string, found bool) {
	for _, k := range all {
		if field, isField := strings.CutPrefix(name, k.name+"."); isField && k.property.Kind() == "object" {
			return k, field, true
		}
	}
	k, found = all.find(name)
	return k, "", found
}

const variablePrefix = "CARRYOVER_"

// Variables are the names that set a plugin's setting, the strongest first.
func Variables(plugin string, setting *pb.Setting) []string {
	name := strings.TrimPrefix(plugin+"_"+setting.GetKey(), "_")
	return append([]string{variablePrefix + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))}, setting.GetEnv()...)
}

// convert turns a layer's text, or list of texts, into a checked value.
func (k key) convert(raw any, homes homes) (any, error) {
	if fields, isMap := raw.(map[string]any); isMap && k.property.PropertyNames != nil {
		named := map[string]any{}
		for field, value := range fields {
			named[asDeclared(field, k.property.PropertyNames.Enum)] = value
		}
		raw = named
	}
	value, err := raw, error(nil)
	if text, ok := raw.(string); ok {
		value, err = k.property.FromText(asDeclared(strings.TrimSpace(text), k.property.Enum))
	} else {
		err = k.property.Check(raw)
	}
	switch {
	case err != nil:
		return nil, err
	case k.duration && parseDuration(value.(string)) <= 0:
		return nil, errors.New("must be a length of time, such as 30s or 2m")
	case k.declared.GetPath():
		value = mapTexts(value, func(path string) string {
			path, fault := homes.expand(path)
			err = cmp.Or(err, fault)
			return path
		})
		if err != nil {
			return nil, err
		}
	}
	// A relative folder would be looked up in whatever repository is open.
	if k.name == "plugin_dirs" && slices.ContainsFunc(texts(value), func(dir string) bool { return !filepath.IsAbs(dir) }) {
		return nil, errors.New("must hold absolute paths")
	}
	return value, nil
}

// asDeclared reads None as none, and Next Steps as next_steps, where that is an allowed value.
func asDeclared(text string, allowed []any) string {
	for _, value := range allowed {
		if word, isText := value.(string); isText && spelling.Same(word, text) && !slices.Contains(allowed, any(text)) {
			return word
		}
	}
	return text
}

// parseDuration takes a bare number for seconds, and gives 0 for nonsense.
func parseDuration(text string) time.Duration {
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	duration, _ := time.ParseDuration(strings.ReplaceAll(text, " ", ""))
	return duration
}

// texts gives the strings in a string, a list or a map.
func texts(value any) []string {
	var all []string
	mapTexts(value, func(text string) string {
		all = append(all, text)
		return text
	})
	return all
}

func mapTexts(value any, change func(string) string) any {
	switch value := value.(type) {
	case string:
		return change(value)
	case []any:
		changed := make([]any, len(value))
		for i, item := range value {
			changed[i] = mapTexts(item, change)
		}
		return changed
	case map[string]any:
		changed := map[string]any{}
		for field, item := range value {
			changed[field] = mapTexts(item, change)
		}
		return changed
	}
	return value
}
