package notion

import (
	"github.com/carryover/carryover/sdk"
	"github.com/carryover/carryover/sdk/page"
)

func help() map[string]sdk.Help[Settings] {
	return map[string]sdk.Help[Settings]{
		"create_notion_entry": {
			Group: "Publishing", Summary: "Send Markdown to Notion",
			About:    "Send Markdown to the Notion page or database of your settings, or to the one that a flag names.",
			Examples: []string{"carryover notion --file plan.md", `git log --oneline -5 | carryover notion --title "This week"`},
			Arguments: map[string]sdk.ArgumentHelp[Settings]{
				"markdownContent": {Placeholder: "MARKDOWN"},
				"pageId":          {Placeholder: "ID"},
				"databaseId":      {Placeholder: "ID"},
				"title":           {Usage: "The title in a database (default: the first heading)"},
				"date":            {Placeholder: "DATE", Usage: "The date in a database, as 2026-03-04"},
				"project":         {Usage: "The project in a database"},
			},
		},
	}
}

// Show adds nothing, as only the host knows whether the entry has arrived, and says so.
func (entryResult) Show(*page.Page) {}
