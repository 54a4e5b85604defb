// Package jsonobject reads and amends a JSON object of unknown shape, keeping
// its fields in the order that its author chose.
package jsonobject

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"unsafe"

	"github.com/tidwall/gjson"
)

// Field is one member of an object.
type Field struct {
	Name  string
	Value json.RawMessage
}

// Object is the members of an object, in order.
type Object []Field

// Parse splits an object into its fields. Their values share data's memory, as one may be 32 MiB long.
func Parse(data []byte) (object Object, err error) {
	data = bytes.TrimSpace(data)
	if !json.Valid(data) || data[0] != '{' {
		return nil, errors.New("not a JSON object")
	}
	gjson.Parse(unsafe.String(&data[0], len(data))).ForEach(func(name, value gjson.Result) bool {
		object = append(object, Field{strings.Clone(name.Str), slices.Clip(data[value.Index:][:len(value.Raw)])})
		return true
	})
	return object, nil
}

// Get returns the named field's value, or nil.
func (o Object) Get(name string) json.RawMessage {
	if i := o.index(name); i >= 0 {
		return o[i].Value
	}
	return nil
}

// Text returns the named field's value, if it is a string.
func (o Object) Text(name string) (text string, ok bool) {
	value := o.Get(name)
	ok = bytes.HasPrefix(value, []byte(`"`)) && json.Unmarshal(value, &text) == nil
	return text, ok
}

// Set replaces a field's value, or adds the field at the end.
func (o *Object) Set(name string, value json.RawMessage) {
	if i := o.index(name); i >= 0 {
		(*o)[i].Value = value
	} else {
		*o = append(*o, Field{Name: name, Value: value})
	}
}

func (o Object) index(name string) int {
	return slices.IndexFunc(o, func(f Field) bool { return f.Name == name })
}

// Bytes is the object as JSON.
func (o Object) Bytes() json.RawMessage {
	parts := [][]byte{[]byte("{")}
	for i, field := range o {
		if i > 0 {
			parts = append(parts, []byte(","))
		}
		parts = append(parts, Encode(field.Name), []byte(":"), field.Value)
	}
	return bytes.Join(append(parts, []byte("}")), nil)
}

// Encode returns plain data as JSON, with <, > and & left readable. It panics
// on what JSON cannot hold, such as a channel.
func Encode(value any) json.RawMessage {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err)
	}
	return bytes.TrimSuffix(data.Bytes(), []byte("\n"))
}
