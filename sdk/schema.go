package sdk

import (
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// schemaOf derives the schema of a struct. It has no type unions, which some
// clients reject, and allows unknown fields, so that later ones break nobody.
func schemaOf(t reflect.Type) (*jsonschema.Schema, error) {
	if t.Kind() != reflect.Struct {
		return nil, fmt.Errorf("%s is not a struct", t)
	}
	schema, err := jsonschema.ForType(t, nil)
	if err != nil {
		return nil, err
	}
	return schema, refine(schema, t)
}

func refine(schema *jsonschema.Schema, t reflect.Type) error {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch {
	case t.Kind() == reflect.Slice && schema.Items != nil:
		schema.Type, schema.Types = "array", nil
		return refine(schema.Items, t.Elem())
	case t.Kind() == reflect.Map:
		schema.Type, schema.Types = "", []string{"null", "object"}
	case t.Kind() == reflect.Struct:
		schema.AdditionalProperties = nil
		for name, field := range fields(t) {
			property := schema.Properties[name]
			if property == nil {
				continue
			}
			if len(property.Types) == 2 && !slices.Contains(schema.Required, name) {
				property.Type, property.Types = property.Types[1], nil // absent, never null
			}
			if err := cmp.Or(refine(property, field.Type), constrain(property, field.Tag)); err != nil {
				return fmt.Errorf("field %s: %w", field.Name, err)
			}
		}
	}
	return nil
}

func constrain(schema *jsonschema.Schema, tag reflect.StructTag) error {
	for _, value := range splitList(tag.Get("enum")) {
		limited := cmp.Or(schema.Items, schema)
		limited.Enum = append(limited.Enum, value)
	}
	for key, bound := range map[string]**float64{"min": &schema.Minimum, "max": &schema.Maximum} {
		if text, ok := tag.Lookup(key); ok {
			number, err := strconv.ParseFloat(text, 64)
			if err != nil {
				return fmt.Errorf("tag %s: %w", key, err)
			}
			*bound = &number
		}
	}
	return nil
}

// fields yields a struct's fields by their JSON names.
func fields(t reflect.Type) iter.Seq2[string, reflect.StructField] {
	return func(yield func(string, reflect.StructField) bool) {
		for _, field := range reflect.VisibleFields(t) {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if field.IsExported() && !field.Anonymous && name != "-" && !yield(cmp.Or(name, field.Name), field) {
				return
			}
		}
	}
}

func schemaText(schema *jsonschema.Schema) string {
	text, _ := json.Marshal(schema) // one from schemaOf always encodes
	return string(text)
}

func splitList(tag string) []string {
	return strings.FieldsFunc(tag, func(r rune) bool { return r == ',' || r == ' ' })
}

func hasOption(tag, option string) bool { return slices.Contains(splitList(tag), option) }
