package setup

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/carryover/carryover/host/internal/config"
)

const (
	viewsKey = "plugins.sessions.views"
	// viewsPlace holds, in the ledger, the text that insertViews inserted.
	viewsPlace = "views"
)

// teamFile names the project's settings file.
func (m Machine) teamFile() string {
	file, _ := config.FileIn(m.Workspace, config.WorkspaceFile) // every command reports two files
	return filepath.Base(file)
}

// SetViews makes the project's settings file name these views, or with nil, none.
func (m Machine) SetViews(ctx context.Context, views []string, dryRun bool) ([]Change, error) {
	force := func(d *draft) (err error) {
		d.text, err = config.WithList(d.text, viewsKey, views)
		return err
	}
	edits := []edit{removeViews, force}
	if views != nil {
		edits[0] = func(d *draft) error { return insertViews(d, views) }
	}
	return m.runAll(ctx, []task{{path: m.teamFile(), edits: edits}}, Options{DryRun: dryRun, Remove: views == nil})
}

// NamesViews reports whether the project's settings file sets the views, and whether init added that here.
func (m Machine) NamesViews() (names, added bool) {
	text, _ := m.read(m.teamFile()) // a file that cannot be read sets nothing
	values, _ := yamlValues(text.Body)
	if _, names = values[viewsKey]; !names {
		return false, false
	}
	if book, err := m.loadLedger(); err == nil {
		_, added = book.page(filepath.Join(m.Workspace, m.teamFile())).take(viewsPlace)
	}
	return true, added
}

// addViews leaves out the views that every close rewrites, which would conflict between branches.
func addViews(d *draft) error { return insertViews(d, []string{"roadmap"}) }

// insertViews sets the views, unless the team has chosen its own.
func insertViews(d *draft, views []string) error {
	var doc yaml.Node
	before, err := yamlValues(d.text)
	if err == nil {
		err = yaml.Unmarshal([]byte(d.text), &doc)
	}
	if err != nil {
		return yamlFault(err)
	}
	if _, chosen := before[viewsKey]; chosen {
		return nil
	}
	list := "[" + strings.Join(views, ", ") + "]"
	at, inserted := viewsInsertion(d, &doc, list)
	text := d.text[:at] + inserted + d.text[at:]
	var value []any
	for _, view := range views {
		value = append(value, view)
	}
	before[viewsKey] = value
	if after, err := yamlValues(text); err != nil || !reflect.DeepEqual(before, after) {
		return fmt.Errorf("line %d: cannot be edited safely; set %s to %s by hand", 1+strings.Count(d.text[:at], "\n"), viewsKey, list)
	}
	d.text = text
	d.page.note(viewsPlace, inserted)
	return nil
}

// viewsInsertion returns the keys that are missing, and where they go: first
// in the deepest mapping that exists, or at the end of the file.
func viewsInsertion(d *draft, doc *yaml.Node, list string) (at int, text string) {
	missing := []string{"plugins", "sessions", "views"}
	var key, mapping *yaml.Node
	if len(doc.Content) > 0 {
		mapping = doc.Content[0]
	}
	for mapping != nil && mapping.Kind == yaml.MappingNode && len(missing) > 1 {
		i := 0
		for i < len(mapping.Content) && mapping.Content[i].Value != missing[0] {
			i += 2
		}
		if i == len(mapping.Content) {
			break
		}
		key, mapping, missing = mapping.Content[i], mapping.Content[i+1], missing[1:]
	}

	if mapping != nil && mapping.Style&yaml.FlowStyle != 0 {
		at = lineStart(d.text, mapping.Line)
		line := []rune(d.text[at:])
		at += len(string(line[:min(mapping.Column, len(line))]))
		text = strings.Join(missing, ": {") + ": " + list + strings.Repeat("}", len(missing)-1)
		if len(mapping.Content) > 0 {
			text += ", "
		}
		return at, text
	}

	at, indent, step := len(d.text), 0, 2
	if key != nil {
		at, indent = lineStart(d.text, key.Line+1), key.Column-1+step
		if len(mapping.Content) > 0 {
			indent = mapping.Content[0].Column - 1
			step = max(indent-(key.Column-1), 1)
		}
	}
	var lines []string
	for depth, name := range missing {
		lines = append(lines, strings.Repeat(" ", indent+depth*step)+name+":")
	}
	text = strings.Join(lines, d.lineEnd) + " " + list
	if at > 0 && d.text[at-1] != '\n' {
		return at, d.lineEnd + text
	}
	return at, text + d.lineEnd
}

// removeViews takes out what insertViews inserted on this machine. Keys under
// which the team has since set more stay, and so do views that it has changed.
func removeViews(d *draft) error {
	inserted, noted := d.page.take(viewsPlace)
	if !noted {
		return nil
	}
	want, err := yamlValues(d.text)
	if err != nil {
		return yamlFault(err)
	}
	delete(want, viewsKey)
	for lines := slices.Collect(strings.Lines(inserted)); len(lines) > 0; lines = lines[1:] {
		part := strings.Join(lines, "")
		for end := len(d.text); ; {
			at := strings.LastIndex(d.text[:end], part)
			if at < 0 {
				break
			}
			text := d.text[:at] + d.text[at+len(part):]
			if got, err := yamlValues(text); err == nil && reflect.DeepEqual(got, want) {
				d.text = text
				return nil
			}
			end = at
		}
	}
	return nil
}

// yamlFault puts an error on one line. The parser leaves out the number of line 1.
func yamlFault(err error) error {
	message := strings.TrimPrefix(strings.Join(strings.Fields(err.Error()), " "), "yaml: ")
	if message = strings.TrimPrefix(message, "unmarshal errors: "); strings.HasPrefix(message, "found ") || strings.HasPrefix(message, "did not ") {
		message = "line 1: " + message
	}
	return errors.New(message)
}

// yamlValues returns the settings by dotted key, leaving out empty ones.
func yamlValues(text string) (map[string]any, error) {
	var top map[string]any
	values := map[string]any{}
	var walk func(prefix string, mapping map[string]any)
	walk = func(prefix string, mapping map[string]any) {
		for key, value := range mapping {
			if inner, nested := value.(map[string]any); nested {
				walk(prefix+key+".", inner)
			} else if value != nil {
				values[prefix+key] = value
			}
		}
	}
	err := yaml.Unmarshal([]byte(text), &top)
	walk("", top)
	return values, err
}

// lineStart is the offset of a line, or the text's end if it has fewer.
func lineStart(text string, line int) int {
	offset := 0
	for content := range strings.Lines(text) {
		if line--; line == 0 {
			break
		}
		offset += len(content)
	}
	return offset
}
