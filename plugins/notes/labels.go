package notes

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// labels are what a note can be found by. They share no memory with its text.
type labels struct {
	// aliases are folded.
	aliases []string
	// tags are as written, without their #.
	tags       []string
	properties []propertyLabel
}

// propertyLabel has a key as written, and its value or a list's items as valueKey gives them.
type propertyLabel struct {
	key    string
	values []string
}

func labelsOf(text string) labels {
	var found labels
	properties := readableProperties(text)
	for _, tag := range findTags(text, properties) {
		found.tags = append(found.tags, strings.Clone(bareTag(tag)))
	}
	slices.Sort(found.tags)
	found.tags = slices.Compact(found.tags)
	for _, p := range properties {
		label := propertyLabel{key: p.key.Value}
		for _, item := range itemsOf(p.value) {
			label.values = append(label.values, valueKey(item))
		}
		found.properties = append(found.properties, label)
		if key := fold(label.key); key == "aliases" || key == "alias" {
			found.aliases = append(found.aliases, label.values...)
			if p.value.Kind == yaml.ScalarNode && p.value.Style == 0 { // older vaults have "aliases: a, b"
				for alias := range strings.SplitSeq(p.value.Value, ",") {
					found.aliases = append(found.aliases, valueKey(alias))
				}
			}
		}
	}
	slices.Sort(found.aliases)
	found.aliases = slices.Compact(found.aliases)
	return found
}

// itemsOf returns the text of a scalar, or of each scalar in a list.
func itemsOf(value *yaml.Node) []string {
	if value = expanded(value); value.Kind == yaml.ScalarNode && value.ShortTag() != "!!null" {
		return []string{value.Value}
	}
	if linked, ok := unquotedLink(value); ok {
		return []string{linked}
	}
	var items []string
	if value.Kind == yaml.SequenceNode {
		for _, item := range value.Content {
			items = append(items, itemsOf(item)...)
		}
	}
	return items
}

// filter is what a list asks of a note's labels.
type filter struct {
	tag, key, value string
	hasValue        bool
}

func newFilter(tag, property string) filter {
	key, value, hasValue := strings.Cut(property, "=")
	if !hasValue {
		key, value, hasValue = strings.Cut(property, ": ") // as it stands in the note
	}
	if value = strings.TrimSpace(value); len(value) > 1 && strings.ContainsAny(value[:1], `"'`) && value[0] == value[len(value)-1] {
		value = value[1 : len(value)-1]
	}
	return filter{tag: tagKey(tag), key: valueKey(key), value: valueKey(value), hasValue: hasValue}
}

func (f filter) passes(l labels) bool {
	return (f.tag == "" || slices.ContainsFunc(l.tags, f.fitsTag)) && (f.key == "" || slices.ContainsFunc(l.properties, f.fitsProperty))
}

// fitsTag also holds for a nested tag, as project/api is under project.
func (f filter) fitsTag(tag string) bool {
	rest, ok := strings.CutPrefix(fold(tag), f.tag)
	return ok && (rest == "" || rest[0] == '/')
}

func (f filter) fitsProperty(p propertyLabel) bool {
	if valueKey(p.key) != f.key {
		return false
	}
	return !f.hasValue || f.value == "" && len(p.values) == 0 || slices.ContainsFunc(p.values, func(value string) bool {
		if value == f.value {
			return true
		}
		// A link is found by the name of its note.
		linked, isLink := unwrapLink(value)
		wanted, _ := unwrapLink(f.value)
		linked, _, _ = strings.Cut(linked, "#")
		return (isLink || wanted != f.value) && strings.HasSuffix("/"+titleOf(linked), "/"+titleOf(wanted))
	})
}
