package notion

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/carryover/carryover/plugins/internal/secrets"
	"github.com/carryover/carryover/plugins/internal/text"
	"github.com/carryover/carryover/plugins/notion/blocks"
	"github.com/carryover/carryover/sdk"
)

const (
	// documentKind is the Entry.Kind of what the tool sends.
	documentKind = "document"
	sessionKind  = "session"
	receiptWait  = 45 * time.Second
	// maxTitleUnits always fits a column's valueBytes.
	maxTitleUnits = 3000
)

type entryInput struct {
	Markdown   string `json:"markdownContent"`
	PageID     string `json:"pageId,omitempty" jsonschema:"Id or link of a page to append to"`
	DatabaseID string `json:"databaseId,omitempty" jsonschema:"Id or link of a database to add a page to"`
	Title      string `json:"title,omitempty" jsonschema:"For a database; default: first H1"`
	Date       string `json:"date,omitempty" jsonschema:"YYYY-MM-DD"`
	Project    string `json:"project,omitempty"`
}

type entryResult struct {
	Success    bool           `json:"success"`
	Message    string         `json:"message"`
	PageID     string         `json:"pageId,omitempty"`
	URL        string         `json:"url,omitempty"`
	Deliveries []sdk.Delivery `json:"deliveries"`
	Warnings   []string       `json:"warnings,omitzero"`
}

func entryTool() sdk.Tool[Settings] {
	return sdk.NewTool(sdk.ToolSpec{
		Name: "create_notion_entry", Title: "Send to Notion", OpenWorld: true,
		Description: "Send Markdown to Notion. The target defaults to the configured one.",
		Timeout:     receiptWait + 10*time.Second,
		Command:     sdk.Command{Name: "notion", Args: []string{"markdownContent"}, Input: "markdownContent"},
	}, createEntry)
}

func createEntry(_ context.Context, call *sdk.Call[Settings], in entryInput) (entryResult, error) {
	settings := call.Settings
	if strings.TrimSpace(in.PageID+in.DatabaseID) != "" {
		settings.PageID, settings.DatabaseID = in.PageID, in.DatabaseID
	}
	_, routeErr := settings.rest(0)
	to, targetErr := settings.target()
	switch err := errors.Join(routeErr, targetErr); {
	case err != nil:
		return entryResult{}, err
	case namesAFile(call, strings.TrimSpace(in.Markdown)):
		return entryResult{}, errors.New("markdownContent is a file's name, so nothing was sent; pass the file's text, or run `carryover notion --file PATH`")
	case blocks.Units(in.Title) > maxTitleUnits:
		return entryResult{}, fmt.Errorf("title is longer than the limit of %d characters; put the rest in markdownContent", maxTitleUnits)
	}

	result := entryResult{Success: true, Message: "Appended to the Notion page."}
	redactions := 0
	redact := func(said string) string {
		clean, found := secrets.Redact(said)
		redactions += found
		return settings.withoutToken(clean)
	}
	entry := sdk.Entry{ID: strings.ToLower(rand.Text()[:16]), Kind: documentKind, Time: time.Now(), Markdown: redact(in.Markdown)}
	document, err := blocks.Convert(entry.Markdown)
	if err != nil {
		return entryResult{}, fmt.Errorf("markdownContent was not sent: %w", err)
	}
	if len(document) == 0 {
		return entryResult{}, errors.New("markdownContent is empty; pass the text to send")
	}
	entry.Title = cmp.Or(text.OneLine(redact(in.Title)), firstHeading(document))
	project := cmp.Or(text.OneLine(redact(in.Project)), settings.Project)

	if to.database != "" {
		result.Message = "Created a page in the Notion database."
		for _, list := range lists(&entry) {
			*list.items = itemsUnder(document, list.name)
		}
		var warning string
		if entry.Time, warning, err = entryDate(redact(in.Date), entry.Markdown, entry.Title, entry.Time); err != nil {
			return entryResult{}, err
		}
		result.warn(warning != "", warning)
	} else {
		result.warn(in.Title+in.Date+in.Project != "", "title, date and project fill a database's columns; a page gets markdownContent alone.")
	}
	result.warn(redactions > 0, fmt.Sprintf("Secrets were redacted: %d.", redactions))

	return result, call.PublishTo(sdk.Route{
		Sink: name, Wait: receiptWait,
		Target: map[string]string{"page_id": to.page, "database_id": to.database, "project": project},
	}, entry)
}

// namesAFile knows a document by its ending too, as a command may run in any folder.
func namesAFile(call *sdk.Call[Settings], text string) bool {
	if strings.Contains(text, "\n") || strings.Contains(text, "://") {
		return false
	}
	if !strings.Contains(text, " ") && slices.Contains([]string{".md", ".markdown", ".mdx", ".txt"}, strings.ToLower(filepath.Ext(text))) {
		return true
	}
	if workspace, err := call.Workspace(); err == nil && !filepath.IsAbs(text) {
		text = filepath.Join(workspace, text)
	}
	info, err := os.Stat(text)
	return err == nil && filepath.IsAbs(text) && info.Mode().IsRegular()
}

func (r *entryResult) warn(applies bool, warning string) {
	if applies {
		r.Warnings = append(r.Warnings, warning)
	}
}

func firstHeading(document []blocks.Block) string {
	for _, block := range document {
		if title := text.OneLine(block.Plain()); block.Type == blocks.Heading1 && title != "" {
			return title
		}
	}
	return ""
}

// itemsUnder returns the lines under the headings that name a column, such as
// "✅ Accomplishments:" or "Key decisions".
func itemsUnder(document []blocks.Block, column string) []string {
	var items []string
	section := "" // the type of the heading that we are under; the types sort by level
	for _, block := range document {
		line := text.OneLine(block.Plain())
		if strings.HasPrefix(block.Type, "heading_") {
			if block.Type <= section {
				section = ""
			}
			if section == "" && namesColumn(line, column) {
				section = block.Type
			}
		} else if section != "" && !slices.Contains([]string{"", "none", "n/a"}, strings.ToLower(strings.TrimSuffix(line, "."))) {
			items = append(items, line)
		}
	}
	return items
}

func namesColumn(heading, column string) bool {
	heading = strings.TrimFunc(strings.ToLower(heading), func(r rune) bool { return r < 'a' || r > 'z' })
	column = strings.ToLower(column)
	return strings.TrimSuffix(strings.TrimPrefix(heading, "key "), " made") == strings.TrimSuffix(column, " made")
}
