package notion

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/carryover/carryover/plugins/notion/api"
	"github.com/carryover/carryover/plugins/notion/blocks"
	"github.com/carryover/carryover/sdk"
)

const (
	// valueBytes bounds a column's text, and rowBytes all of a row's, which
	// share their request with the page's first blocks.
	valueBytes = 22_000
	rowBytes   = 9 * valueBytes

	maxOptionUnits = 100
)

// table is the data source that takes a database's new rows.
type table struct {
	id, titleColumn string
	columns         map[string]api.Column
}

// readTable takes the id of a database with one data source, or of a data source.
func readTable(ctx context.Context, notion api.Client, id string) (table, error) {
	database, databaseErr := notion.Database(ctx, id)
	switch {
	case api.Refused(databaseErr, http.StatusNotFound, http.StatusBadRequest):
	case databaseErr != nil:
		return table{}, databaseErr
	case len(database.Sources) == 0:
		return table{}, sdk.Permanent(errors.New("the database shows no data source; use the original, not a linked view, and share it with the connection"))
	case len(database.Sources) > 1:
		var choices []string
		for _, source := range database.Sources {
			choices = append(choices, fmt.Sprintf("%s (%s)", source.ID, source.Name))
		}
		return table{}, sdk.Permanent(fmt.Errorf("the database has several data sources; give one of these as the database: %s", strings.Join(choices, ", ")))
	default:
		id = database.Sources[0].ID
	}

	source, err := notion.DataSource(ctx, id)
	if databaseErr != nil && api.Refused(err, http.StatusNotFound, http.StatusBadRequest) {
		err = databaseErr
	}
	if err != nil {
		return table{}, err
	}
	for name, column := range source.Columns {
		if column.Type == "title" {
			return table{id, name, source.Columns}, nil
		}
	}
	return table{}, sdk.Permanent(errors.New(`the database shows no title column; give the connection the capability "Read content"`))
}

// row fills those columns that exist with a fitting type.
func (t table) row(entry sdk.Entry, title, project string) map[string]api.Value {
	values := map[string]api.Value{t.titleColumn: {Title: excerpt(title)}}
	fill := func(wanted string, value func(api.Column) (api.Value, bool)) {
		for _, name := range t.named(wanted) {
			if fitting, ok := value(t.columns[name]); ok {
				values[name] = fitting
				return
			}
		}
	}
	fill("Date", dateValue(entry.Time))
	fill("Project", choiceValue(oneLine(project)))
	fill("Complete", checkboxValue(len(entry.Blockers) == 0))
	fill("Follow-up Required", checkboxValue(len(entry.Blockers)+len(entry.NextSteps) > 0))
	for _, list := range lists(&entry) {
		fill(list.name, textValue(strings.Join(*list.items, "\n")))
	}
	return values
}

// named returns the columns of that name in any letter case, an exact match first.
func (t table) named(wanted string) []string {
	similar := slices.DeleteFunc(slices.Sorted(maps.Keys(t.columns)), func(name string) bool { return !strings.EqualFold(oneLine(name), wanted) })
	return append([]string{wanted}, similar...)
}

// list is one of an entry's lists, under the name of its column and its heading.
type list struct {
	name  string
	items *[]string
}

func lists(entry *sdk.Entry) []list {
	return []list{
		{"Accomplishments", &entry.Accomplishments}, {"Decisions Made", &entry.Decisions}, {"Blockers", &entry.Blockers},
		{"Next Steps", &entry.NextSteps}, {"Files Changed", &entry.FilesChanged},
	}
}

func excerpt(text string) blocks.RichText {
	const notice = "… (continued in the page)"
	head, whole := blocks.Excerpt(text, valueBytes)
	if !whole {
		tail, _ := blocks.Excerpt(notice, valueBytes)
		head = append(head, tail...)
	}
	return head
}

func textValue(text string) func(api.Column) (api.Value, bool) {
	return func(column api.Column) (api.Value, bool) {
		if column.Type != "rich_text" || text == "" {
			return api.Value{}, false
		}
		return api.Value{Text: excerpt(text)}, true
	}
}

func checkboxValue(checked bool) func(api.Column) (api.Value, bool) {
	return func(column api.Column) (api.Value, bool) {
		return api.Value{Checkbox: &checked}, column.Type == "checkbox"
	}
}

func dateValue(when time.Time) func(api.Column) (api.Value, bool) {
	day := when.Format(time.DateOnly)
	return func(column api.Column) (api.Value, bool) {
		if column.Type == "date" {
			return api.Value{Date: api.Date{Start: day}}, true
		}
		return textValue(day)(column)
	}
}

func choiceValue(choice string) func(api.Column) (api.Value, bool) {
	// Notion refuses a comma in an option's name.
	name, _ := blocks.Cut(oneLine(strings.ReplaceAll(choice, ",", " ")), maxOptionUnits)
	option := func(existing api.Options) (api.Option, bool) {
		for _, option := range existing.Options {
			if strings.EqualFold(option.Name, name) {
				return option, true
			}
		}
		return api.Option{Name: name}, false
	}
	return func(column api.Column) (api.Value, bool) {
		switch column.Type {
		case "select":
			chosen, _ := option(column.Select)
			return api.Value{Select: chosen}, name != ""
		case "multi_select":
			chosen, _ := option(column.MultiSelect)
			return api.Value{MultiSelect: []api.Option{chosen}}, name != ""
		case "status": // its options cannot be added to
			chosen, exists := option(column.Status)
			return api.Value{Status: chosen}, exists
		}
		return textValue(choice)(column)
	}
}
