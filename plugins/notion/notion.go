// Package notion is the Notion sink, and the tool create_notion_entry, whose
// entries reach that sink through the host's outbox.
package notion

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"
	"unicode"

	"github.com/carryover/carryover/plugins/internal/secrets"
	"github.com/carryover/carryover/plugins/notion/api"
	"github.com/carryover/carryover/sdk"
)

const name = "notion"

// Settings are the keys under plugins.notion.
type Settings struct {
	Token      string            `json:"token" setting:"secret" env:"NOTION_API_TOKEN,NOTION_API_KEY,NOTION_TOKEN" jsonschema:"The token of a Notion connection (integration)"`
	PageID     string            `json:"page_id" setting:"target" env:"NOTION_PAGE_ID" jsonschema:"The page to append to, as an id or a link; wins over database_id"`
	DatabaseID string            `json:"database_id" setting:"target" env:"NOTION_DATABASE_ID" jsonschema:"The database to add pages to, as an id or a link"`
	Project    string            `json:"project" setting:"target" env:"NOTION_PROJECT" jsonschema:"The value for a database's Project column"`
	Columns    map[string]string `json:"columns" enum:"date,project,complete,follow_up_required,accomplishments,decisions,blockers,next_steps,files_changed,author,branch,commit,repo,remote,client,summary,id" jsonschema:"Maps an entry's fields to column names; an empty name skips the field"`
	Via        string            `json:"via" enum:"api,mcp" jsonschema:"mcp tries Notion's MCP server before the API"`
	MCPCommand []string          `json:"mcp_command" jsonschema:"The program and arguments that run Notion's MCP server"`
	BaseURL    string            `json:"base_url" setting:"target" jsonschema:"The address of Notion's API"`
}

// Plugin returns the Notion plugin.
func Plugin() sdk.Plugin[Settings] {
	s := &sink{timeout: api.Timeout, settle: 5 * time.Second}
	return sdk.Plugin[Settings]{
		Name: name,
		Defaults: Settings{
			Project: "Development", Via: "api", BaseURL: "https://api.notion.com",
			MCPCommand: []string{"docker", "run", "--rm", "-i", "-e", "NOTION_TOKEN", "-e", "BASE_URL", "mcp/notion"},
		},
		Tools: []sdk.Tool[Settings]{entryTool()},
		Help:  help(),
		Sink:  &sdk.Sink[Settings]{Needs: [][]string{{"token"}, {"page_id", "database_id"}}, Deliver: s.deliver},
		Check: check,
	}
}

const (
	tokenAdvice  = "set NOTION_API_TOKEN, or plugins.notion.token in ~/.carryover/config.yaml, to the token of a Notion connection (https://www.notion.so/profile/integrations)"
	targetAdvice = "set NOTION_PAGE_ID or NOTION_DATABASE_ID (or plugins.notion.page_id or database_id in ~/.carryover/config.yaml) to an id or a link"
)

var (
	errNoToken  = errors.New("there is no Notion token: " + tokenAdvice)
	errNoTarget = errors.New("there is no Notion page or database to write to: pass pageId or databaseId, or " + targetAdvice)
)

// target is where an entry goes. Exactly one id is set.
type target struct{ page, database string }

func (s Settings) target() (t target, err error) {
	// The value is not quoted: what was pasted in the wrong place may be the token.
	switch {
	case strings.TrimSpace(s.PageID) != "":
		if t.page, err = api.PageID(s.PageID); err != nil {
			err = fmt.Errorf("the Notion page (pageId, NOTION_PAGE_ID or notion.page_id) is wrong: %w", err)
		}
	case strings.TrimSpace(s.DatabaseID) != "":
		if t.database, err = api.DatabaseID(s.DatabaseID); err != nil {
			err = fmt.Errorf("the Notion database (databaseId, NOTION_DATABASE_ID or notion.database_id) is wrong: %w", err)
		}
	default:
		err = errNoTarget
	}
	return t, err
}

func (s Settings) token() string { return strings.TrimPrefix(strings.TrimSpace(s.Token), "Bearer ") }

func (s Settings) rest(timeout time.Duration) (api.REST, error) {
	base := strings.TrimSuffix(strings.TrimRight(strings.TrimSpace(s.BaseURL), "/"), "/v1")
	parsed, err := url.Parse(base)
	switch {
	case s.token() == "":
		return api.REST{}, errNoToken
	case strings.ContainsFunc(s.token(), func(r rune) bool { return r <= ' ' || r >= unicode.MaxASCII }):
		return api.REST{}, errors.New("the Notion token holds a space or another stray character: " + tokenAdvice)
	case err != nil || parsed.Host == "" || parsed.Scheme != "https" && parsed.Scheme != "http":
		return api.REST{}, errors.New("notion.base_url must be an http or https address; remove it to use Notion's own")
	}
	return api.REST{BaseURL: base, Token: s.token(), Timeout: timeout}, nil
}

// withoutToken hides the token whatever its form. One too short to be real
// would match ordinary words.
func (s Settings) withoutToken(text string) string {
	if len(s.token()) < 8 {
		return text
	}
	return strings.ReplaceAll(text, s.token(), secrets.Mask)
}
