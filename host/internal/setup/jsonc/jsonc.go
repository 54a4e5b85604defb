// Package jsonc edits JSON with comments by splicing its text. Nothing is
// printed anew, and removing what was appended gives the earlier bytes.
package jsonc

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"
)

// maxDepth keeps the recursive parser within its stack.
const maxDepth = 10000

// Path leads to a value by member names and decimal array indexes.
type Path []string

// To returns the path further in.
func (p Path) To(steps ...string) Path { return append(p[:len(p):len(p)], steps...) }

// At returns the path of an array's element.
func (p Path) At(index int) Path { return p.To(strconv.Itoa(index)) }

// Parent returns the path of the enclosing value.
func (p Path) Parent() Path { return p[:len(p)-1] }

func (p Path) String() string { return strings.Join(p, ".") }

// Kind is a value's first character: Object, Array, or another for a literal.
type Kind = hujson.Kind

// The kinds that callers tell apart.
const (
	Missing Kind = 0
	Object  Kind = '{'
	Array   Kind = '['
)

// Document is a text and its parse.
type Document struct {
	text    string
	lineEnd string
	root    hujson.Value
}

// Parse reads text. Lines that are added later end in lineEnd.
func Parse(text, lineEnd string) (*Document, error) {
	depth := 0
	for i := range len(text) {
		switch text[i] {
		case '{', '[':
			if depth++; depth > maxDepth {
				return nil, fmt.Errorf("line %d: nested deeper than %d levels", lineAt(text, i), maxDepth)
			}
		case '}', ']':
			depth = max(depth-1, 0)
		}
	}
	d := &Document{lineEnd: lineEnd}
	return d, d.load(text)
}

func (d *Document) load(text string) error {
	// The parser wants a line end after a comment on the last line.
	root, err := hujson.Parse([]byte(text + "\n"))
	if err != nil {
		if _, exact := hujson.Parse([]byte(text)); exact != nil {
			err = exact
		}
		return errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
	}
	d.text, d.root = text, root
	return nil
}

// String returns the text as it now stands.
func (d *Document) String() string { return d.text }

// TrailingComma returns the line of a comma that ends an object or a list, or 0.
func (d *Document) TrailingComma() int {
	for value := range d.root.All() {
		if list := items(value); len(list) > 0 && list[len(list)-1].value.AfterExtra != nil {
			return lineAt(d.text, list[len(list)-1].comma())
		}
	}
	return 0
}

// Nonstandard returns the line of the first comment or trailing comma, or 0.
func (d *Document) Nonstandard() int {
	if fault, found := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(d.text), new(json.RawMessage))); found {
		return lineAt(d.text, int(fault.Offset)-1)
	}
	return 0
}

// Kind returns the kind of the value at path.
func (d *Document) Kind(path Path) Kind {
	if value := d.find(path); value != nil {
		return value.Value.Kind()
	}
	return Missing
}

// Line returns the line on which an existing value starts.
func (d *Document) Line(path Path) int { return lineAt(d.text, d.find(path).StartOffset) }

// Len counts the members or elements at path.
func (d *Document) Len(path Path) int { return len(items(d.find(path))) }

// Keys lists the member names of the object at path.
func (d *Document) Keys(path Path) []string {
	if d.Kind(path) != Object {
		return nil
	}
	var keys []string
	for _, member := range items(d.find(path)) {
		keys = append(keys, member.name)
	}
	return keys
}

// Decode stores the value at path in target, and reports whether it fitted.
func (d *Document) Decode(path Path, target any) bool {
	value := d.find(path)
	if value == nil {
		return false
	}
	plain := value.Clone()
	plain.Standardize()
	return json.Unmarshal(plain.Pack(), target) == nil
}

// Blank returns the text of an object or array that holds only white space.
func (d *Document) Blank(path Path) (text string, blank bool) {
	if kind := d.Kind(path); kind != Object && kind != Array {
		return "", false
	}
	value := d.find(path)
	text = d.text[value.StartOffset:value.EndOffset]
	return text, strings.TrimSpace(text[1:len(text)-1]) == ""
}

func (d *Document) find(path Path) *hujson.Value {
	value := &d.root
	for _, step := range path {
		list := items(value)
		index := indexOf(list, step)
		if index < 0 {
			return nil
		}
		value = list[index].value
	}
	return value
}

// item is a member or an element. For an element, first is the value.
type item struct {
	name         string
	first, value *hujson.Value
}

// comma returns the offset of the comma after the item, if there is one.
func (i item) comma() int { return i.value.EndOffset + len(i.value.AfterExtra) }

func items(container *hujson.Value) []item {
	if container == nil {
		return nil
	}
	var list []item
	switch parsed := container.Value.(type) {
	case *hujson.Object:
		for i := range parsed.Members {
			member := &parsed.Members[i]
			list = append(list, item{member.Name.Value.(hujson.Literal).String(), &member.Name, &member.Value})
		}
	case *hujson.Array:
		for i := range parsed.Elements {
			list = append(list, item{strconv.Itoa(i), &parsed.Elements[i], &parsed.Elements[i]})
		}
	}
	return list
}

// indexOf finds the last of a repeated name, which is the one that clients use.
func indexOf(list []item, name string) int {
	for i := len(list) - 1; i >= 0; i-- {
		if list[i].name == name {
			return i
		}
	}
	return -1
}

func lineAt(text string, offset int) int { return 1 + strings.Count(text[:offset], "\n") }
