package cli

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/carryover/carryover/host/internal/jsonobject"
	"github.com/carryover/carryover/host/internal/outbox"
	pb "github.com/carryover/carryover/proto/carryover/v1"
	"github.com/carryover/carryover/sdk"
	"github.com/carryover/carryover/sdk/page"
)

// resultPage is a tool's own text, or else a plain one, and then what the host has added to its result.
func resultPage(result json.RawMessage, own *pb.Page, mainText string) *pb.Page {
	fields, _ := jsonobject.Parse(result) // the registry has checked it
	added := []string{"success"}
	var deliveries []sdk.Delivery
	if json.Unmarshal(fields.Get("deliveries"), &deliveries) == nil && !slices.ContainsFunc(deliveries, func(d sdk.Delivery) bool { return d.Sink == "" }) {
		added = append(added, "deliveries")
	} else {
		deliveries = nil // it is absent, or the tool's own
	}
	var warnings []string
	if json.Unmarshal(fields.Get("warnings"), &warnings) == nil {
		added = append(added, "warnings")
	}
	var p page.Page
	if own == nil {
		addPlain(&p, without(fields, added...), mainText)
	}
	for _, delivery := range deliveries {
		verb, known := map[string]string{outbox.Delivered: "Sent to", outbox.Queued: "Queued for"}[delivery.Status]
		if !known {
			verb = "Failed to send to"
		}
		p.Line(styleOf(delivery.Status)(verb), page.Plain(" "+delivery.Sink+detail(delivery)))
	}
	if own == nil && len(p.Wire().GetBlocks()) == 0 {
		p.Note("Nothing to show.")
	}
	for _, warning := range warnings {
		p.Note(warningLabel + warning)
	}
	return &pb.Page{Blocks: append(own.GetBlocks(), p.Wire().GetBlocks()...)}
}

func without(fields jsonobject.Object, names ...string) jsonobject.Object {
	return slices.DeleteFunc(slices.Clone(fields), func(f jsonobject.Field) bool { return slices.Contains(names, f.Name) })
}

// addPlain is the text of a tool that has none. When it has a main text, only
// that goes to stdout, byte for byte, so that it can be piped.
func addPlain(p *page.Page, fields jsonobject.Object, mainText string) {
	message, hasMessage := fields.Text("message")
	if hasMessage {
		fields = without(fields, "message")
	}
	if text, hasText := fields.Text(mainText); hasText && (text != "" || message == "") {
		p.Document(text)
		// What says that there is more must not be lost.
		more := slices.DeleteFunc(fields, func(f jsonobject.Field) bool { return !strings.HasPrefix(f.Name, "next_") && f.Name != "notice" })
		p.Note(strings.TrimSpace(message + "\n" + outline(more)))
		return
	}
	if message != "" {
		p.Line(page.Plain(message))
	}
	for _, field := range fields {
		if addTable(p, field) {
			continue
		}
		for line := range strings.Lines(outline(jsonobject.Object{field})) {
			text := strings.TrimLeft(line, " ")
			p.Item(page.Plain(line[:len(line)-len(text)]), page.Plain(text))
		}
	}
}

// addTable gives a line to each item of a list of small, flat objects, and reports whether the field is one.
func addTable(p *page.Page, list jsonobject.Field) bool {
	const mostColumns = 5
	var items []json.RawMessage
	if json.Unmarshal(list.Value, &items) != nil || len(items) == 0 {
		return false
	}
	var names []string
	var columns []page.Column
	rows := make([]jsonobject.Object, len(items))
	for i, item := range items {
		var err error
		if rows[i], err = jsonobject.Parse(item); err != nil {
			return false
		}
		for _, field := range rows[i] {
			if !slices.Contains(names, field.Name) {
				names, columns = append(names, field.Name), append(columns, page.Wrapped(strings.ToUpper(labelOf(field))))
			}
			if len(names) > mostColumns || strings.Contains(describe(field.Value), "\n") {
				return false
			}
		}
	}
	p.Linef("%s:", labelOf(list))
	table := p.Table(columns...)
	for _, row := range rows {
		cells := make([]page.Span, len(names))
		for i, name := range names {
			cells[i] = page.Plain(describe(row.Get(name)))
		}
		table.Row(cells...)
	}
	return true
}

func labelOf(field jsonobject.Field) string {
	return strings.ReplaceAll(flagName(field.Name), "-", " ")
}

// outline writes fields as indented lines, and leaves out the empty ones.
func outline(fields jsonobject.Object) string {
	var text strings.Builder
	for _, field := range fields {
		label := labelOf(field)
		switch value := describe(field.Value); {
		case value == "":
		case strings.Contains(value, "\n"):
			text.WriteString(label + ":\n  " + indent(value))
		default:
			text.WriteString(label + ": " + value + "\n")
		}
	}
	return text.String()
}

// describe gives one line without its end, or whole lines.
func describe(value json.RawMessage) string {
	if fields, err := jsonobject.Parse(value); err == nil {
		return outline(fields)
	}
	var items []json.RawMessage
	if json.Unmarshal(value, &items) == nil {
		var list strings.Builder
		for _, item := range items {
			list.WriteString("- " + indent(describe(item)))
		}
		return list.String()
	}
	var text string
	if json.Unmarshal(value, &text) == nil {
		return strings.TrimSpace(text)
	}
	return strings.NewReplacer("true", "yes", "false", "no").Replace(string(value))
}

// indent moves all lines but the first, and ends the last.
func indent(text string) string {
	indented := strings.ReplaceAll(strings.TrimRight(text, "\n"), "\n", "\n  ")
	return strings.ReplaceAll(indented, "\n  \n", "\n\n") + "\n"
}
