package sdk

import (
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"runtime/debug"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"

	pb "github.com/carryover/carryover/proto/carryover/v1"
)

func (p Plugin[S]) manifest() (*pb.Manifest, error) {
	manifest := &pb.Manifest{
		Name: p.Name, Version: p.Version, Instructions: p.Instructions,
		Reads: p.Reads, Checks: p.Check != nil, ListsSessions: p.ListSessions != nil,
	}
	if build, ok := debug.ReadBuildInfo(); ok && p.Version == "" {
		manifest.Version = build.Main.Version
	}
	var err error
	if manifest.Settings, err = describeSettings(reflect.ValueOf(p.Defaults)); err != nil {
		return nil, fmt.Errorf("settings: %w", err)
	}
	for _, tool := range p.Tools {
		described, err := tool.describe()
		if err != nil {
			return nil, fmt.Errorf("tool %s: %w", tool.spec.Name, err)
		}
		if help, has := p.Help[tool.spec.Name]; has {
			described.Help = help.toWire()
		}
		manifest.Tools = append(manifest.Tools, described)
	}
	for name := range p.Help {
		if !slices.ContainsFunc(p.Tools, func(t Tool[S]) bool { return t.spec.Name == name }) {
			return nil, fmt.Errorf("there is help for the unknown tool %s", name)
		}
	}
	for _, r := range p.Resources {
		manifest.Resources = append(manifest.Resources,
			&pb.Resource{Uri: r.URI, Name: r.Name, Description: r.Description, MimeType: r.MIMEType, Tool: r.Tool})
	}
	for _, prompt := range p.Prompts {
		manifest.Prompts = append(manifest.Prompts, &pb.Prompt{Name: prompt.Name, Description: prompt.Description, Text: prompt.Text})
	}
	for _, source := range p.Sources {
		manifest.Sources = append(manifest.Sources, &pb.Source{Kind: source.Kind, Path: source.Path, Setting: source.Setting, ExcludeSetting: source.ExcludeSetting})
	}
	if p.Sink != nil {
		manifest.Sink = &pb.Sink{}
		for _, keys := range p.Sink.Needs {
			manifest.Sink.Needs = append(manifest.Sink.Needs, &pb.SettingGroup{Keys: keys})
		}
	}
	if p.OnSessionStart != nil {
		manifest.Hooks = append(manifest.Hooks, pb.HookSessionStart)
	}
	if p.OnPrompt != nil {
		manifest.Hooks = append(manifest.Hooks, pb.HookPrompt)
	}
	return manifest, manifest.Validate()
}

func (t Tool[S]) describe() (*pb.Tool, error) {
	input, err := schemaOf(t.input)
	if err != nil {
		return nil, err
	}
	if input.Properties == nil {
		input.Properties = map[string]*jsonschema.Schema{} // some clients insist on the key
	}
	output, err := schemaOf(t.output)
	if err != nil {
		return nil, err
	}
	// Clients check a failure's {success, error} against this schema too.
	output.Required = nil

	spec, command := t.spec, t.spec.Command
	return &pb.Tool{
		Name: spec.Name, Title: spec.Title, Description: spec.Description,
		ReadOnly: spec.ReadOnly, Destructive: spec.Destructive, Idempotent: spec.Idempotent, OpenWorld: spec.OpenWorld, Publishes: spec.Publishes,
		InputSchema: schemaText(input), OutputSchema: schemaText(output),
		TimeoutMs: spec.Timeout.Milliseconds(), Redact: spec.Redact, Sessions: int32(min(spec.Sessions, math.MaxInt32)),
		Command: &pb.Command{
			Name: command.Name, Args: command.Args, Text: command.Text, Check: command.Check,
			Input: command.Input, InputRequired: command.InputRequired, InputUnless: command.InputUnless,
			Only: command.Only, Words: command.Words, Status: command.Status, Paths: command.Paths,
		},
	}, nil
}

func describeSettings(defaults reflect.Value) ([]*pb.Setting, error) {
	schema, err := schemaOf(defaults.Type())
	if err != nil {
		return nil, err
	}
	var settings []*pb.Setting
	for key, field := range fields(defaults.Type()) {
		options := field.Tag.Get("setting")
		for _, option := range splitList(options) {
			// A mistyped "secret" must not pass in silence.
			if !slices.Contains([]string{"secret", "path", "target", "workspace", "stricter"}, option) {
				return nil, fmt.Errorf("%s has the unknown option %q", key, option)
			}
		}
		property := schema.Properties[key]
		if field.Type.Kind() == reflect.Map {
			property.Type, property.Types = "object", nil
			if property.Enum != nil {
				property.PropertyNames, property.Enum = &jsonschema.Schema{Enum: property.Enum}, nil
			}
		}
		if value := defaults.FieldByIndex(field.Index); !value.IsZero() {
			if property.Default, err = json.Marshal(value.Interface()); err != nil {
				return nil, err
			}
		}
		settings = append(settings, &pb.Setting{
			Key: key, Schema: schemaText(property), Env: splitList(field.Tag.Get("env")),
			Secret: hasOption(options, "secret"), Path: hasOption(options, "path"), Target: hasOption(options, "target"),
			Workspace: hasOption(options, "workspace") || hasOption(options, "stricter"), Stricter: hasOption(options, "stricter"),
		})
	}
	return settings, nil
}
