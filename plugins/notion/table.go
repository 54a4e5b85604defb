package notion

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/carryover/carryover/plugins/internal/text"
	"github.com/carryover/carryover/plugins/notion/api"
	"github.com/carryover/carryover/plugins/notion/blocks"
	"github.com/carryover/carryover/sdk"
)

const (
	// valueBytes bounds a column's text, and rowBytes all of a row's, which
	// share their request with the page's first blocks. The title, the five lists
	// and the summary can be that long, which leaves two shares for the rest.
	valueBytes = 22_000
	rowBytes   = 9 * valueBytes

	maxOptionUnits = 100
	// maxChoiceUnits bounds a name, such as a branch's, in a column of text.
	maxChoiceUnits = 500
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

// field is something of an entry's that a column can hold.
type field struct {
	// key is its name in notion.columns, and column the name that is filled without that.
	key, column string
	value       filler
}

// filler returns a value for a column, and whether the column can hold it.
type filler func(api.Column) (api.Value, bool)

func fields(entry sdk.Entry, project string) []field {
	day, link := entry.Time.Format(time.DateOnly), webLink(entry.Remote)
	repo := orElse("url", api.Value{URL: link}, link != "" && blocks.Units(link) <= blocks.MaxUnits, choiceValue(cmp.Or(entry.Remote, entry.Project)))
	all := []field{
		{"date", "Date", orElse("date", api.Value{Date: api.Date{Start: day}}, true, textValue(day))},
		{"project", "Project", choiceValue(text.OneLine(project))},
		{"complete", "Complete", checkboxValue(len(entry.Blockers) == 0)},
		{"follow_up_required", "Follow-up Required", checkboxValue(len(entry.Blockers)+len(entry.NextSteps) > 0)},
		{"author", "Author", choiceValue(entry.Author)},
		{"branch", "Branch", choiceValue(entry.Branch)},
		{"commit", "Commit", textValue(entry.Commit)},
		{"repo", "Repo", repo},
		// A column of one of these names is likely to be for something else.
		{"remote", "", repo},
		{"client", "", choiceValue(entry.Client)},
		{"summary", "", textValue(entry.Summary)},
		{"id", "", textValue(entry.ID)},
	}
	for _, list := range lists(&entry) {
		all = append(all, field{list.key, list.name, textValue(strings.Join(*list.items, "\n"))})
	}
	return all
}

// row fills those columns that exist with a fitting type. A column that the
// user has given to one field is not filled from another of its name.
func (t table) row(entry sdk.Entry, title string, settings Settings) map[string]api.Value {
	values := map[string]api.Value{t.titleColumn: {Title: excerpt(title)}}
	for _, f := range fields(entry, settings.Project) {
		wanted, mapped := settings.Columns[f.key]
		if !mapped && !slices.ContainsFunc(slices.Collect(maps.Values(settings.Columns)), func(name string) bool { return sameName(name, f.column) }) {
			wanted = f.column
		}
		if name, value, fits := t.place(f, wanted); fits {
			values[name] = value
		}
	}
	return values
}

func (t table) place(f field, wanted string) (name string, value api.Value, fits bool) {
	for _, name := range t.named(wanted) {
		if value, fits := f.value(t.columns[name]); fits && wanted != "" {
			return name, value, true
		}
	}
	return "", api.Value{}, false
}

// fullEntry has every field, to find the columns that can be filled.
func fullEntry() sdk.Entry {
	some := []string{"item"}
	return sdk.Entry{
		ID: "id", Summary: "summary", Author: "author", Client: "cli", Branch: "main", Commit: "hash", Remote: "https://example.com/repo",
		Accomplishments: some, Decisions: some, Blockers: some, NextSteps: some, FilesChanged: some,
	}
}

// unfilled says which columns in notion.columns cannot be filled, or is empty.
func (t table) unfilled(settings Settings) string {
	var names []string
	for _, f := range fields(fullEntry(), settings.Project) {
		wanted := settings.Columns[f.key]
		if _, _, fits := t.place(f, wanted); !fits && wanted != "" && t.id != "" && t.columns[wanted].Type != "status" {
			names = append(names, fmt.Sprintf("%q (%s)", wanted, f.key))
		}
	}
	if names == nil {
		return ""
	}
	return "the database has no column of a fitting type named " + strings.Join(names, " or ") + "; add it as text, or correct notion.columns"
}

func sameName(a, b string) bool { return strings.EqualFold(text.OneLine(a), text.OneLine(b)) }

// named returns the columns of that name in any letter case, an exact match first.
func (t table) named(wanted string) []string {
	similar := slices.DeleteFunc(slices.Sorted(maps.Keys(t.columns)), func(name string) bool { return !sameName(name, wanted) })
	return append([]string{wanted}, similar...)
}

// list is one of an entry's lists, under the name of its column and its heading.
type list struct {
	key, name string
	items     *[]string
}

func lists(entry *sdk.Entry) []list {
	return []list{
		{"accomplishments", "Accomplishments", &entry.Accomplishments}, {"decisions", "Decisions Made", &entry.Decisions},
		{"blockers", "Blockers", &entry.Blockers}, {"next_steps", "Next Steps", &entry.NextSteps}, {"files_changed", "Files Changed", &entry.FilesChanged},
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

func textValue(text string) filler {
	return func(column api.Column) (api.Value, bool) {
		if column.Type != "rich_text" || text == "" {
			return api.Value{}, false
		}
		return api.Value{Text: excerpt(text)}, true
	}
}

func checkboxValue(checked bool) filler {
	return func(column api.Column) (api.Value, bool) {
		return api.Value{Checkbox: &checked}, column.Type == "checkbox"
	}
}

// orElse gives a column of that type the value, if it is usable, and any other column what other gives it.
func orElse(columnType string, value api.Value, usable bool, other filler) filler {
	return func(column api.Column) (api.Value, bool) {
		if column.Type == columnType {
			return value, usable
		}
		return other(column)
	}
}

// webLink is where forges show the repository with that remote, or "" for one on a disk.
func webLink(remote string) string {
	if host, path, short := strings.Cut(remote, ":"); short && !strings.Contains(remote, "://") && strings.Contains(host, ".") {
		remote = "ssh://" + host + "/" + strings.TrimPrefix(path, "/")
	}
	address, err := url.Parse(strings.TrimSuffix(remote, ".git"))
	if err != nil || address.Hostname() == "" {
		return ""
	}
	if address.User = nil; address.Scheme != "http" && address.Scheme != "https" {
		address.Scheme, address.Host = "https", address.Hostname()
	}
	return address.String()
}

func choiceValue(choice string) filler {
	// Notion refuses a comma in an option's name.
	name, _ := blocks.Cut(text.OneLine(strings.ReplaceAll(choice, ",", " ")), maxOptionUnits)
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
		short, _ := blocks.Cut(choice, maxChoiceUnits)
		return textValue(short)(column)
	}
}
