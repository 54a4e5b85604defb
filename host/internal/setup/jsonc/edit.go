package jsonc

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/carryover/carryover/host/internal/jsonobject"
)

// Append adds value as the last member or element of the existing container at
// path, laid out like its neighbours. An array ignores name.
func (d *Document) Append(path Path, name string, value any) error {
	container := d.find(path)
	list := items(container)
	indent, multiline := d.layout(container, list)
	entry := d.print(value, indent, multiline)
	if container.Value.Kind() == Object {
		colon := ":"
		if multiline {
			colon = ": "
		}
		entry = string(hujson.String(name)) + colon + entry
	}
	if multiline {
		entry = d.lineEnd + indent + entry
	}

	start, end := container.StartOffset+1, container.EndOffset-1
	if _, blank := d.Blank(path); blank {
		if multiline {
			entry += d.lineEnd + d.indentAt(container.StartOffset)
		}
		return d.load(d.text[:start] + entry + d.text[end:])
	}
	comma := ""
	if len(list) > 0 {
		if last := list[len(list)-1]; last.value.AfterExtra != nil {
			start, entry = last.comma()+1, entry+","
		} else {
			start, comma = last.value.EndOffset, ","
		}
	}
	at := start
	if multiline {
		// A comment at the end of the last line stays on that line.
		at += max(firstLineEnd(d.text[start:end]), 0)
	}
	return d.load(d.text[:start] + comma + d.text[start:at] + entry + d.text[at:])
}

// Replace puts value, on one line, in place of the existing value at path.
func (d *Document) Replace(path Path, value any) error {
	return d.ReplaceText(path, d.print(value, "", false))
}

// ReplaceText is Replace for a value that is already text.
func (d *Document) ReplaceText(path Path, text string) error {
	old := d.find(path)
	return d.load(d.text[:old.StartOffset] + text + d.text[old.EndOffset:])
}

// Remove takes out the existing member or element at path. Comments around it stay.
func (d *Document) Remove(path Path) error {
	list := items(d.find(path.Parent()))
	index := indexOf(list, path[len(path)-1])
	gone := list[index]
	before, after := d.text[:gone.first.StartOffset], d.text[gone.value.EndOffset:]
	switch {
	case index < len(list)-1 || gone.value.AfterExtra != nil:
		after = string(gone.value.AfterExtra) + d.text[gone.comma()+1:]
	case index > 0:
		comma := list[index-1].comma()
		before = before[:comma] + before[comma+1:]
	}
	// The item's own line goes with it, unless the rest would then join a comment.
	trimmed := strings.TrimRight(before, " \t")
	ownLine := strings.HasSuffix(trimmed, "\n")
	if ownLine {
		trimmed = strings.TrimSuffix(strings.TrimSuffix(trimmed, "\n"), "\r")
	}
	endsLine := strings.HasPrefix(strings.TrimLeft(after, " \t\r"), "\n")
	if !ownLine || endsLine || !strings.Contains(string(gone.first.BeforeExtra), "//") {
		before = trimmed
	}
	return d.load(before + after)
}

// layout says whether a new item of container gets its own line, and how far in.
func (d *Document) layout(container *hujson.Value, list []item) (indent string, multiline bool) {
	if len(list) > 0 {
		last := list[len(list)-1].first
		return d.indentAt(last.StartOffset), strings.Contains(string(last.BeforeExtra), "\n")
	}
	multiline = container == &d.root || strings.Contains(d.text[d.root.StartOffset:d.root.EndOffset], "\n")
	return d.indentAt(container.StartOffset) + d.indentStep(), multiline
}

func (d *Document) indentAt(offset int) string {
	line := d.text[strings.LastIndexByte(d.text[:offset], '\n')+1 : offset]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

func (d *Document) indentStep() string {
	for _, member := range items(&d.root) {
		if indent := d.indentAt(member.first.StartOffset); indent != "" {
			return indent
		}
	}
	return "  "
}

func (d *Document) print(value any, indent string, multiline bool) string {
	if !multiline {
		return string(jsonobject.Encode(value))
	}
	var text bytes.Buffer
	_ = json.Indent(&text, jsonobject.Encode(value), indent, d.indentStep()) // it was just encoded
	return strings.ReplaceAll(text.String(), "\n", d.lineEnd)
}

// firstLineEnd finds, in white space and comments, the first line end that is
// outside a block comment, or -1.
func firstLineEnd(extra string) int {
	inLineComment := false
	for i := 0; i < len(extra); i++ {
		switch rest := extra[i:]; {
		case rest[0] == '\n' || strings.HasPrefix(rest, "\r\n"):
			return i
		case strings.HasPrefix(rest, "//"):
			inLineComment = true
		case !inLineComment && strings.HasPrefix(rest, "/*"):
			i += 2 + strings.Index(rest[2:], "*/") + 1
		}
	}
	return -1
}
