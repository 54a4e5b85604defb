// Package schema checks one argument or setting against its JSON Schema, and
// says in plain words what was expected.
package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
)

// Property is the schema of one value. Values are what encoding/json decodes
// into an interface: string, bool, float64, []any, map[string]any.
type Property struct {
	*jsonschema.Schema
	resolved *jsonschema.Resolved
}

// parsed holds each Property by its text, as a start reads most of them several times.
var parsed sync.Map

// Parse reads a property's schema. The result is shared, and must not be changed.
func Parse(text []byte) (Property, error) {
	if known, has := parsed.Load(string(text)); has {
		return known.(Property), nil
	}
	property := Property{Schema: &jsonschema.Schema{}}
	err := json.Unmarshal(text, property.Schema)
	if err == nil {
		property.resolved, err = property.Resolve(nil)
	}
	if err == nil {
		parsed.Store(string(text), property)
	}
	return property, err
}

// Kind is the JSON type, null aside.
func (p Property) Kind() string {
	for _, kind := range p.Types {
		if kind != "null" {
			return kind
		}
	}
	return p.Type
}

// Check says what the value must be, if it is not. The error never repeats the
// value, which may be a secret or very long.
func (p Property) Check(value any) error {
	if p.resolved.Validate(value) != nil {
		return errors.New("must be " + p.expected())
	}
	return nil
}

// FromText converts and checks what a person typed in a file, a variable or a
// flag. A list is a JSON array, or items with commas between them. A map is a JSON object.
func (p Property) FromText(text string) (any, error) {
	var value any = text
	word := strings.ToLower(strings.TrimSpace(text))
	switch p.Kind() {
	case "boolean":
		switch word {
		case "true", "yes", "on", "1":
			value = true
		case "false", "no", "off", "0":
			value = false
		}
	case "integer", "number":
		if number, err := strconv.ParseFloat(word, 64); err == nil && !math.IsNaN(number) && !math.IsInf(number, 0) {
			value = number
		}
	case "array":
		items := []any{}
		if json.Unmarshal([]byte(text), &items) != nil {
			for item := range strings.SplitSeq(text, ",") {
				if item = strings.TrimSpace(item); item != "" {
					items = append(items, item)
				}
			}
		}
		value = items
	case "object":
		fields := map[string]any{}
		if json.Unmarshal([]byte(text), &fields) == nil {
			value = fields
		}
	}
	return value, p.Check(value)
}

func (p Property) expected() string {
	switch kind := p.Kind(); {
	case len(p.Enum) > 0:
		return "one of " + list(p.Enum)
	case kind == "array" && p.Items != nil && len(p.Items.Enum) > 0:
		return "a list of any of " + list(p.Items.Enum)
	case kind == "array" && p.Items != nil && p.Items.Type == "string":
		return `a list of strings, such as ["first", "second"]`
	case kind == "object" && p.PropertyNames != nil && len(p.PropertyNames.Enum) > 0:
		return "a map from any of " + list(p.PropertyNames.Enum) + " to a string"
	case kind == "boolean":
		return "true or false"
	case kind == "integer":
		return "a whole number" + p.bounds()
	case kind == "number":
		return "a number" + p.bounds()
	case kind == "string" && p.Pattern == "" && p.MinLength == nil && p.MaxLength == nil:
		return "a string"
	}
	text, _ := json.Marshal(p.Schema) // it was parsed from JSON
	return "valid against the schema " + string(text)
}

func (p Property) bounds() string {
	number := func(bound *float64) string { return strconv.FormatFloat(*bound, 'f', -1, 64) }
	switch {
	case p.Minimum != nil && p.Maximum != nil:
		return " from " + number(p.Minimum) + " to " + number(p.Maximum)
	case p.Minimum != nil:
		return " of at least " + number(p.Minimum)
	case p.Maximum != nil:
		return " of at most " + number(p.Maximum)
	}
	return ""
}

// Words gives the values of an enum as a person would type them.
func Words(values []any) (words []string) {
	for _, value := range values {
		words = append(words, fmt.Sprint(value))
	}
	return words
}

func list(values []any) string { return strings.Join(Words(values), ", ") }
