package notes

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/carryover/carryover/plugins/internal/lazy"
	"github.com/carryover/carryover/plugins/internal/markdown"
)

// setProperty sets a key or, for an empty value, removes it. It changes only
// that key's own text, and then checks that the others read as they did.
func (d *draft) setProperty(key, content string) (string, error) {
	if key = strings.TrimSpace(key); key == "" || strings.ContainsAny(key, "\r\n") {
		return "", errors.New("set_property needs the property's key as target")
	}
	before, err := parseProperties(d.Body)
	if err != nil {
		return "", fmt.Errorf("its front matter is not valid YAML (%w); repair it with replace_text first", err)
	}
	front, body := markdown.SplitFrontMatter(d.Body)
	if first, rest, _ := strings.Cut(withLF(markdown.PlainSpaces(strings.TrimLeft(body, " \t\r\n"))), "\n"); front == "" && strings.TrimSpace(first) == "---" {
		if next, _, _ := strings.Cut(rest, "\n"); strings.Contains(next, ":") {
			return "", errors.New("it seems to have front matter, but not between two --- lines at the very top; repair it with replace_text first")
		}
	}
	at := slices.IndexFunc(before, func(p property) bool { return p.key.Value == key })
	if at < 0 {
		at = slices.IndexFunc(before, func(p property) bool { return valueKey(p.key.Value) == valueKey(key) })
	}
	value, want := parseValue(content), valuesOf(before)
	var changed string
	switch {
	case at < 0 && value == nil:
		d.remark("It has no property %s.", quote(key))
		return d.Body, nil
	case at < 0:
		changed = d.addProperty(front, before, key, value)
	default:
		key = before[at].key.Value
		changed = d.changeProperty(entryOf(front, before, at), value)
	}
	if delete(want, key); value != nil {
		want[key] = valueOf(value)
	}
	if after, err := parseProperties(changed); err != nil || !reflect.DeepEqual(valuesOf(after), want) {
		return "", fmt.Errorf("its front matter is written so that %s cannot be changed alone; use replace_text", quote(key))
	}
	if emptied, rest := markdown.SplitFrontMatter(changed); emptied != "" && markdown.YAML(changed) == "" && !strings.HasPrefix(rest, "---") {
		return rest, nil
	}
	return changed, nil
}

// People write these lists as "[[A]], [[B]]" and "[#a, #b]", which are not YAML.
var (
	mistypedItem = lazy.Pattern(`\[\[[^\[\]]+\]\]|#[^\s,\[\]]+`)
	mistypedList = lazy.Pattern(`^(?:\[\[[^\[\]]+\]\],\s*)+\[\[[^\[\]]+\]\]$|^\[(?:#[^\s,\[\]]+(?:,\s*)?)+\]$`)
)

// parseValue reads content as YAML if that gives a list, a quoted text or the
// very same text. Anything else, such as "a: b", "#x" or "[[Link]]", is text.
func parseValue(content string) *yaml.Node {
	if content = strings.TrimSpace(withLF(content)); content == "" {
		return nil
	}
	if mistypedList().MatchString(content) {
		list := &yaml.Node{Kind: yaml.SequenceNode}
		for _, text := range mistypedItem().FindAllString(content, -1) {
			list.Content = append(list.Content, textNode(text))
		}
		return list
	}
	var document yaml.Node
	if yaml.Unmarshal([]byte(content), &document) == nil && len(document.Content) == 1 {
		switch node := document.Content[0]; {
		case node.Anchor != "", node.LineComment != "", node.FootComment != "", node.HeadComment != "":
		case node.Kind == yaml.SequenceNode && isList(node, content):
			return node
		case node.Kind != yaml.ScalarNode:
		case node.Style == 0 && node.Value == content && isPlain(content),
			(node.Style == yaml.DoubleQuotedStyle || node.Style == yaml.SingleQuotedStyle) && readsWhole(content):
			return node
		}
	}
	return textNode(content)
}

func textNode(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text, Style: yaml.DoubleQuotedStyle}
}

// readsWhole reports whether text is one value: the parser alone stops after the first.
func readsWhole(text string) bool {
	found, err := parseMapping("key: " + text)
	return err == nil && len(found) == 1
}

// isPlain reports whether text needs no quotes. 007 does, or it would be read as 7.
func isPlain(text string) bool {
	found, err := parseMapping("key: " + text)
	if err != nil || len(found) != 1 || found[0].value.Value != text {
		return false
	}
	tag := found[0].value.ShortTag()
	return tag != "!!int" && tag != "!!float" || jsonNumber().MatchString(text)
}

// isList also turns the items that are links without quotes into text.
func isList(list *yaml.Node, content string) bool {
	if _, isLink := unwrapLink(content); isLink || list.Style == yaml.FlowStyle && !readsWhole(content) {
		return false
	}
	for i, item := range list.Content {
		if text, isLink := unquotedLink(item); isLink {
			list.Content[i] = textNode(text)
		} else if item.Kind != yaml.ScalarNode || item.Value == "" && item.Style == 0 {
			return false
		}
	}
	return true
}

func scalarText(node *yaml.Node, inFlow bool) string {
	switch {
	case node.Style == 0 && isPlain(node.Value) && (!inFlow || !strings.ContainsAny(node.Value, ",[]{}?:")):
		return node.Value
	case node.Style == yaml.SingleQuotedStyle && !strings.ContainsFunc(node.Value, func(r rune) bool { return !strconv.IsGraphic(r) }):
		return "'" + strings.ReplaceAll(node.Value, "'", "''") + "'"
	}
	node.Tag = "!!str"
	return strconv.QuoteToGraphic(node.Value) // YAML has all of Go's escapes
}

// valueText is what follows a key's colon: on its line, and on lines below.
// A list stands in brackets if itemMark is empty.
func valueText(value *yaml.Node, itemMark string) (inLine, below string) {
	if value.Kind == yaml.ScalarNode {
		return scalarText(value, false), ""
	}
	var items []string
	for _, item := range value.Content {
		items = append(items, scalarText(item, itemMark == ""))
	}
	if itemMark == "" || len(items) == 0 {
		return "[" + strings.Join(items, ", ") + "]", ""
	}
	return "", "\n" + itemMark + strings.Join(items, "\n"+itemMark)
}

// obsidianItem is how Obsidian writes a list.
const obsidianItem = "  - "

func (d *draft) addProperty(front string, others []property, key string, value *yaml.Node) string {
	indent := ""
	if len(others) > 0 {
		indent = strings.Repeat(" ", others[0].key.Column-1)
	}
	inLine, below := valueText(value, indent+obsidianItem)
	entry := indent + strings.TrimSuffix(scalarText(&yaml.Node{Value: key}, false)+": "+inLine, " ") + below + "\n"
	if front == "" {
		return d.Fit("---\n"+entry+"---\n") + d.Body
	}
	closing := strings.LastIndexAny(strings.TrimRight(front, " \t\r\n"), "\r\n") + 1
	return d.Body[:closing] + d.Fit(entry) + d.Body[closing:]
}

// entry is where a property stands in a note.
type entry struct {
	property
	// lines run from the key to the end of its value.
	lines []markdown.Line
}

func entryOf(front string, all []property, at int) entry {
	lines := slices.Collect(markdown.Lines(front))
	end := len(lines) - 1
	if at+1 < len(all) {
		end = min(end, all[at+1].key.Line-1)
	}
	// YAML counts more characters as line ends than Markdown does. The caller's check catches a miss.
	start := min(all[at].key.Line, len(lines)-1) - 1
	isText := all[at].value.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0
	for ; end > start+1; end-- {
		last := lines[end-1].Text
		if trimmed := strings.TrimSpace(last); trimmed != "" && (trimmed[0] != '#' || isText && last[0] != '#') {
			break
		}
	}
	return entry{property: all[at], lines: lines[start:max(end, start+1)]}
}

// changeProperty keeps the key, its comment, and the way that the old value was quoted or listed.
func (d *draft) changeProperty(e entry, value *yaml.Node) string {
	first, last := e.lines[0], e.lines[len(e.lines)-1]
	if value == nil {
		return d.Body[:first.Start] + d.Body[last.End:]
	}
	if quoted := e.value.Style & (yaml.SingleQuotedStyle | yaml.DoubleQuotedStyle); quoted != 0 && value.Kind == yaml.ScalarNode {
		if _, isText := valueOf(value).(string); isText || !isPlainText(e.value.Value) {
			value.Style, value.Tag = quoted, "!!str"
		}
	}
	if reflect.DeepEqual(valueOf(value), valueOf(e.value)) {
		return d.Body
	}
	itemMark := strings.Repeat(" ", e.key.Column-1) + obsidianItem
	if e.value.Kind == yaml.SequenceNode && e.value.Style == yaml.FlowStyle {
		itemMark = ""
	} else if e.value.Kind == yaml.SequenceNode {
		itemMark = strings.Repeat(" ", e.value.Column-1) + "- "
	}
	head, gap, tail := e.splitFirstLine()
	inLine, below := valueText(value, itemMark)
	for _, line := range e.lines[1:] {
		if e.value.Kind == yaml.SequenceNode && strings.HasPrefix(strings.TrimSpace(line.Text), "#") {
			below += "\n" + line.Text // such as an item that is commented out
		}
	}
	if inLine != "" {
		inLine = gap + inLine
	}
	return d.Body[:first.Start] + head + inLine + tail + d.Fit(below) + d.Body[last.Start+len(last.Text):]
}

// isPlainText reports whether text would be text without its quotes too.
func isPlainText(text string) bool {
	return (&yaml.Node{Kind: yaml.ScalarNode, Value: text}).ShortTag() == "!!str"
}

// splitFirstLine returns the key with its colon, the space after that, and the
// space and comment that end the line.
func (e entry) splitFirstLine() (head, gap, tail string) {
	line := e.lines[0].Text
	colon := max(strings.Index(line, e.key.Value), 0) + len(e.key.Value)
	colon = min(colon, len(line))
	colon += strings.IndexByte(line[colon:], ':') + 1
	head, rest := line[:colon], line[colon:]
	value := strings.TrimRight(rest, " \t")
	for _, comment := range []string{e.value.LineComment, e.key.LineComment} {
		if comment = strings.TrimRight(comment, " \t"); comment != "" && strings.HasSuffix(value, comment) {
			value = strings.TrimRight(strings.TrimSuffix(value, comment), " \t")
			break
		}
	}
	if value == "" && !strings.Contains(rest, "#") {
		return head, " ", ""
	}
	if gap = value[:len(value)-len(strings.TrimLeft(value, " \t"))]; gap == "" {
		gap = " "
	}
	return head, gap, rest[len(value):]
}
