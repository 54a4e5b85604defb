// Package carryoverv1 is version 1 of the plugin protocol, which plugin.proto describes.
package carryoverv1

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// The hook events.
const (
	HookSessionStart = "session_start"
	HookPrompt       = "prompt"
)

const (
	lowerAndDigits = "abcdefghijklmnopqrstuvwxyz0123456789"
	wordCharacters = lowerAndDigits + "ABCDEFGHIJKLMNOPQRSTUVWXYZ_"
)

// ValidName reports whether a plugin may have this name.
func ValidName(name string) bool { return madeOf(name, lowerAndDigits+"-", 32) && name[0] >= 'a' }

// ValidEntryID reports whether an entry may have this id, which is then safe as a file name.
func ValidEntryID(id string) bool { return madeOf(id, wordCharacters+"-", 128) }

func madeOf(text, characters string, maxLength int) bool {
	return text != "" && len(text) <= maxLength && strings.Trim(text, characters) == ""
}

// Validate reports every way in which the manifest breaks the rules of plugin.proto.
func (m *Manifest) Validate() error {
	var faults []error
	require := func(ok bool, format string, args ...any) {
		if !ok {
			faults = append(faults, fmt.Errorf(format, args...))
		}
	}
	require(ValidName(m.GetName()), "the name %q must be up to 32 lower-case letters, digits and hyphens, starting with a letter", m.GetName())

	var tools, keys []string
	for _, tool := range m.GetTools() {
		name := tool.GetName()
		require(madeOf(name, wordCharacters, 64), "the tool name %q must be up to 64 letters, digits and underscores", name)
		require(!slices.Contains(tools, name), "two tools are named %s", name)
		tools = append(tools, name)

		var input struct {
			Type       string
			Properties map[string]json.RawMessage
		}
		require(json.Unmarshal([]byte(tool.GetInputSchema()), &input) == nil && input.Type == "object", "the input schema of %s must describe an object", name)
		require(tool.GetOutputSchema() == "" || json.Valid([]byte(tool.GetOutputSchema())), "the output schema of %s is not JSON", name)
		require(input.Properties["workspace"] == nil, "the argument workspace of %s belongs to the host", name)
		command := tool.GetCommand()
		for _, argument := range slices.Concat(command.GetArgs(), command.GetInputUnless(), command.GetPaths(), slices.Sorted(maps.Keys(tool.GetHelp().GetArguments()))) {
			require(input.Properties[argument] != nil, "the command of %s names the unknown argument %s", name, argument)
		}
		require(!command.GetStatus() || tool.GetReadOnly(), "bare carryover runs %s, so it must be read-only", name)
	}
	for _, setting := range m.GetSettings() {
		key := setting.GetKey()
		require(madeOf(key, wordCharacters, 64) && key != "enabled" && key != "timeout", "a setting cannot be named %q", key)
		var schema struct{ Type string }
		require(json.Unmarshal([]byte(setting.GetSchema()), &schema) == nil &&
			slices.Contains([]string{"string", "boolean", "integer", "number", "array", "object"}, schema.Type),
			"the setting %s must be a string, a boolean, a number, or a list or map of strings", key)
		require(!setting.GetTarget() || schema.Type == "string" && !setting.GetSecret(), "the target %s is stored, so it must be a string and no secret", key)
		keys = append(keys, key)
	}
	for _, group := range m.GetSink().GetNeeds() {
		for _, key := range group.GetKeys() {
			require(slices.Contains(keys, key), "the sink needs the unknown setting %s", key)
		}
	}
	for _, source := range m.GetSources() {
		require(source.GetKind() != "" && (source.GetPath() != "" || slices.Contains(keys, source.GetSetting())),
			"a source needs a kind, and a path or a declared setting")
		require(source.GetExcludeSetting() == "" || slices.Contains(keys, source.GetExcludeSetting()),
			"a source excludes by the unknown setting %s", source.GetExcludeSetting())
	}
	return errors.Join(faults...)
}
