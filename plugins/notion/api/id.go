package api

import (
	"errors"
	"net/url"
	"path"
	"strings"

	"github.com/carryover/carryover/plugins/internal/lazy"
)

// finalID matches the id that ends a slug, whose own last word may look like hex.
var finalID = lazy.Pattern(`(?:^|[^0-9a-f])([0-9a-f]{8})-?([0-9a-f]{4})-?([0-9a-f]{4})-?([0-9a-f]{4})-?([0-9a-f]{12})$`)

// PageID returns, dashed, the page that an id or a pasted link names.
func PageID(text string) (string, error) {
	id, query, err := parseLink(text)
	switch {
	case query.Has("p"): // a row, opened over its database
		return idAtEnd(query.Get("p"))
	case query.Has("v") && err == nil:
		return "", errors.New("it is a link to a database, not a page; give it as the database")
	}
	return id, err
}

// DatabaseID returns, dashed, the database or data source that an id or a pasted link names.
func DatabaseID(text string) (string, error) {
	id, _, err := parseLink(text)
	return id, err
}

func parseLink(text string) (string, url.Values, error) {
	text, _, _ = strings.Cut(strings.Trim(text, " \t\r\n\u00a0<>\"'`"), "#")
	location, rawQuery, _ := strings.Cut(text, "?")
	query, _ := url.ParseQuery(rawQuery) // the pairs that it can read are enough
	id, err := idAtEnd(path.Base(location))
	return id, query, err
}

func idAtEnd(slug string) (string, error) {
	match := finalID().FindStringSubmatch(strings.ToLower(slug))
	if match == nil {
		return "", errors.New(`it holds no Notion id, which is 32 hex digits; in Notion choose "Copy link" and paste that`)
	}
	return strings.Join(match[1:], "-"), nil
}

// PageURL is where a person opens a page.
func PageURL(id string) string { return "https://www.notion.so/" + strings.ReplaceAll(id, "-", "") }
