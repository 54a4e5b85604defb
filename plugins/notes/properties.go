package notes

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/carryover/carryover/plugins/internal/lazy"
	"github.com/carryover/carryover/plugins/internal/markdown"
)

// property is one key of a note's front matter. Its nodes count lines as the note does.
type property struct{ key, value *yaml.Node }

// valueKey is the form in which keys, values and aliases are compared.
func valueKey(text string) string { return fold(strings.TrimSpace(markdown.PlainSpaces(text))) }

// parseProperties fails if a note has front matter that Obsidian would not read.
func parseProperties(text string) ([]property, error) {
	source := markdown.YAML(text)
	if source == "" {
		return nil, nil
	}
	return parseMapping("\n" + source)
}

func parseMapping(source string) ([]property, error) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(source), &document); err != nil {
		return nil, errors.New(strings.TrimPrefix(err.Error(), "yaml: "))
	}
	if len(document.Content) == 0 {
		return nil, nil
	}
	mapping := document.Content[0]
	if mapping.Kind != yaml.MappingNode {
		return nil, fmt.Errorf(`line %d: it is not of the form "key: value", with an ordinary space after the colon`, mapping.Line)
	}
	var all []property
	seen := map[string]bool{}
	for i := 0; i < len(mapping.Content); i += 2 {
		key := mapping.Content[i]
		if key.Kind != yaml.ScalarNode {
			continue // such as a template's {{placeholder}}
		}
		if seen[key.Value] {
			return nil, fmt.Errorf("line %d: the key %s appears twice", key.Line, quote(key.Value))
		}
		seen[key.Value] = true
		all = append(all, property{key: key, value: mapping.Content[i+1]})
	}
	return all, nil
}

// frontEntry is a key's line with the lines that belong to it.
var frontEntry = lazy.Pattern(`(?m)^[^-#\]\s].*(?:\n(?:[-#\] \t].*|$))*`)

// readableProperties reads faulty front matter a key at a time, so that one fault hides nothing else.
func readableProperties(text string) []property {
	all, err := parseProperties(text)
	if err == nil {
		return all
	}
	for _, entry := range frontEntry().FindAllString(strings.NewReplacer("\r", "\n", "\t", "  ").Replace(markdown.PlainSpaces(markdown.YAML(text))), -1) {
		found, _ := parseMapping(entry)
		all = append(all, found...)
	}
	return all
}

// valuesOf gives properties as JSON has them.
func valuesOf(properties []property) map[string]any {
	values := make(map[string]any, len(properties))
	for _, p := range properties {
		values[p.key.Value] = valueOf(p.value)
	}
	return values
}

// expanded follows a YAML alias of a short scalar. Others could multiply a note's size without bound.
func expanded(node *yaml.Node) *yaml.Node {
	if node.Alias != nil && node.Alias.Kind == yaml.ScalarNode && len(node.Alias.Value) <= maxQuoted {
		return node.Alias
	}
	return node
}

// valueOf keeps dates and the digits of numbers as they are written.
func valueOf(node *yaml.Node) any {
	switch node = expanded(node); node.Kind {
	case yaml.AliasNode:
		return "*" + node.Value
	case yaml.SequenceNode:
		if linked, ok := unquotedLink(node); ok {
			return linked
		}
		items := make([]any, len(node.Content))
		for i, item := range node.Content {
			items[i] = valueOf(item)
		}
		return items
	case yaml.MappingNode:
		var entries []property
		for i := 0; i < len(node.Content); i += 2 {
			if key := node.Content[i]; key.Kind == yaml.MappingNode && len(key.Content) == 2 {
				return "{{" + key.Content[0].Value + "}}" // a template's placeholder
			}
			entries = append(entries, property{key: node.Content[i], value: node.Content[i+1]})
		}
		return valuesOf(entries)
	}
	switch node.ShortTag() {
	case "!!null":
		return nil
	case "!!bool":
		return strings.EqualFold(node.Value, "true")
	case "!!int", "!!float":
		if jsonNumber().MatchString(node.Value) {
			return json.Number(node.Value)
		}
	}
	return node.Value
}

// unquotedLink recognises [[Name]], which YAML takes for a list in a list.
func unquotedLink(node *yaml.Node) (string, bool) {
	for range 2 {
		if node.Kind != yaml.SequenceNode || node.Style != yaml.FlowStyle || len(node.Content) != 1 {
			return "", false
		}
		node = node.Content[0]
	}
	return "[[" + node.Value + "]]", node.Kind == yaml.ScalarNode
}

// jsonNumber fits what every reader of JSON takes without losing digits.
var jsonNumber = lazy.Pattern(`^-?(0|[1-9]\d{0,14})(\.\d{1,15})?$`)

// frontMatterDamage refuses a change that leaves valid front matter unreadable. To remove all of it is no damage.
func frontMatterDamage(old, changed string) error {
	before, err := parseProperties(old)
	if err != nil || len(before) == 0 {
		return nil //nolint:nilerr // What was faulty before may be edited, so that it can be repaired.
	}
	if front, _ := markdown.SplitFrontMatter(changed); front != "" {
		if _, err := parseProperties(changed); err != nil {
			return fmt.Errorf("its front matter would no longer be valid YAML (%w); put the value in quotes, or use edit_note with set_property", err)
		}
		return nil
	}
	// A delimiter that is left beside a key shows a block that is cut open or pushed down.
	lines := strings.Split(strings.TrimSpace(withLF(markdown.YAML(old))), "\n")
	changed = "\n" + withLF(changed)
	if strings.Contains(changed, "---\n"+lines[0]+"\n") || strings.Contains(changed, "\n"+lines[len(lines)-1]+"\n---") {
		return errors.New("its front matter would no longer be between two --- lines at the top; use edit_note with prepend to add text below it")
	}
	return nil
}
