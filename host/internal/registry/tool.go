package registry

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/carryover/carryover/host/internal/jsonobject"
	"github.com/carryover/carryover/host/internal/schema"
	"github.com/carryover/carryover/host/internal/spelling"
	"github.com/carryover/carryover/host/internal/supervisor"
	pb "github.com/carryover/carryover/proto/carryover/v1"
)

// MaxText is the longest text that an argument may hold, in bytes.
const MaxText = 16 << 20

// Tool is a plugin's tool as the host offers it.
type Tool struct {
	// Name differs from the declared one after a clash.
	Name     string
	Plugin   string
	Declared *pb.Tool
	// InputSchema has `workspace` too, unless the server is pinned.
	InputSchema json.RawMessage
	// Arguments parses the declared arguments when they are first needed.
	Arguments func() ([]Argument, error)

	plugin *supervisor.Plugin
}

// OnlyCommand reports whether the tool is kept from models.
func (t *Tool) OnlyCommand() bool { return t.Declared.GetCommand().GetOnly() }

// Argument is one property of a tool's input.
type Argument struct {
	Name     string
	Required bool
	schema.Property
}

func newTool(name string, plugin *supervisor.Plugin, declared *pb.Tool, listWorkspace bool) (*Tool, error) {
	input, err := jsonobject.Parse([]byte(declared.GetInputSchema()))
	if err != nil {
		return nil, err
	}
	var properties jsonobject.Object
	if listed := input.Get("properties"); listed != nil {
		if properties, err = jsonobject.Parse(listed); err != nil {
			return nil, err
		}
	}
	required := input.Get("required")
	tool := &Tool{Name: name, Plugin: plugin.Name, Declared: declared, plugin: plugin}
	tool.Arguments = sync.OnceValues(func() ([]Argument, error) { return parseArguments(plugin.Name, properties, required) })
	offered := slices.Clone(properties)
	if listWorkspace {
		offered.Set("workspace", json.RawMessage(`{"type":"string","description":"Absolute project path"}`))
	}
	input.Set("properties", offered.Bytes())
	tool.InputSchema = input.Bytes()
	return tool, nil
}

func parseArguments(plugin string, properties jsonobject.Object, requiredList json.RawMessage) ([]Argument, error) {
	var required []string
	_ = json.Unmarshal(requiredList, &required) // none are, when it is absent
	arguments := make([]Argument, len(properties))
	for i, field := range properties {
		property, err := schema.Parse(field.Value)
		if err != nil {
			return nil, fmt.Errorf("plugin %s has a wrong schema for %s (%w); its author must fix that", plugin, field.Name, err)
		}
		arguments[i] = Argument{Name: field.Name, Required: slices.Contains(required, field.Name), Property: property}
	}
	return arguments, nil
}

// Tool returns the offered tool of that name. The error names the nearest one,
// and the plugins whose tools are missing.
func (r *Registry) Tool(name string) (*Tool, error) {
	var names []string
	for _, tool := range r.Tools() {
		if tool.Name == name {
			return tool, nil
		}
		names = append(names, tool.Name)
	}
	return nil, fmt.Errorf("there is no tool %.100s; %s%s", name, spelling.Hint(name, names), r.Absences())
}

// Command returns a plugin's tool by its declared name, whether or not models are offered it.
func (r *Registry) Command(plugin, name string) (*Tool, error) {
	for _, tool := range r.Commands() {
		if tool.Plugin == plugin && tool.Declared.GetName() == name {
			return tool, nil
		}
	}
	return nil, fmt.Errorf("plugin %s has no command %s; install all of Carryover's programs from one release%s", plugin, name, r.Absences())
}

// Absences has a line, after a line break, for each plugin that offers nothing.
func (r *Registry) Absences() string {
	var lines strings.Builder
	for _, plugin := range r.Plugins() {
		if plugin.Err != nil {
			lines.WriteString("\nIt may belong to this: " + plugin.Err.Error())
		}
	}
	return lines.String()
}

// ArgumentError means that a call was refused for its arguments, and nothing was done.
type ArgumentError struct {
	error
	// Faults each begin with an argument's name.
	Faults []string
}

// check returns the plugin's arguments, and the host's own `workspace`. It
// names every fault at once. A null counts as absent.
func (t *Tool) check(raw json.RawMessage) (checked json.RawMessage, workspace string, err error) {
	arguments, err := t.Arguments()
	if err != nil {
		return nil, "", err
	}
	var given jsonobject.Object
	if raw = bytes.TrimSpace(raw); len(raw) > 0 && string(raw) != "null" {
		if given, err = jsonobject.Parse(raw); err != nil {
			return nil, "", ArgumentError{error: fmt.Errorf("the arguments of %s must be a JSON object", t.Name)}
		}
	}
	given = slices.DeleteFunc(given, func(f jsonobject.Field) bool { return string(f.Value) == "null" })

	var faults, names []string
	var accepted jsonobject.Object
	for _, argument := range arguments {
		names = append(names, argument.Name)
		if value := given.Get(argument.Name); value != nil {
			if value, err = argument.accept(value); err != nil {
				faults = append(faults, argument.Name+" "+err.Error())
			}
			accepted.Set(argument.Name, value)
		} else if argument.Required {
			faults = append(faults, argument.Name+" is required")
		}
	}
	for i, field := range given {
		switch {
		case len(faults) < 10 && slices.Contains(append(names, "workspace"), field.Name) && given[:i].Get(field.Name) != nil:
			faults = append(faults, field.Name+" is given more than once")
		case field.Name == "workspace":
			if json.Unmarshal(field.Value, &workspace) != nil {
				faults = append(faults, "workspace must be a string")
			}
		case !slices.Contains(names, field.Name) && len(faults) < 10:
			faults = append(faults, fmt.Sprintf("%.100s is not an argument (%s)", field.Name, spelling.Hint(field.Name, append(names, "workspace"))))
		}
	}
	if len(faults) > 0 {
		return nil, "", ArgumentError{fmt.Errorf("%s was not run: %s", t.Name, strings.Join(faults, "; ")), faults}
	}
	return accepted.Bytes(), workspace, nil
}

func (a Argument) accept(raw json.RawMessage) (json.RawMessage, error) {
	var value any
	if err := json.Unmarshal(raw, &value); err != nil {
		return nil, a.Check(nil)
	}
	text, isText := value.(string)
	if len(text) > MaxText || !isText && len(raw) > MaxText {
		return nil, errors.New("is larger than the limit of 16 MiB")
	}
	// Some clients send a list, a number or a boolean as its JSON text.
	if isText && a.Kind() != "string" && a.Kind() != "" && json.Unmarshal([]byte(text), &value) == nil {
		raw = json.RawMessage(text)
	}
	if number, isNumber := value.(float64); isNumber {
		if a.Kind() == "integer" && math.Abs(number) >= math.MaxInt64 && a.Check(value) == nil {
			return nil, errors.New("is too large a number")
		}
		raw = jsonobject.Encode(number) // 5.0 is a whole number too
	}
	return raw, a.Check(value)
}
