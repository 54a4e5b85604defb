package notion

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/carryover/carryover/plugins/notion/api"
	"github.com/carryover/carryover/sdk"
)

const checkTimeout = 5 * time.Second

// check reads, and never writes. Without a token it uses no network.
func check(ctx context.Context, call *sdk.Call[Settings]) []sdk.Finding {
	settings := call.Settings
	_, targetErr := settings.target()
	if settings.token() == "" && errors.Is(targetErr, errNoTarget) {
		return []sdk.Finding{{Subject: "Notion", Detail: "not set up, so nothing is sent"}}
	}
	rest, err := settings.rest(checkTimeout)
	var user api.User
	if err == nil {
		user, err = api.Client{Route: rest}.Self(ctx)
	}
	findings := []sdk.Finding{finding("Notion token", fmt.Sprintf("accepted, for %q", user.Name), err)}
	if err == nil {
		findings = append(findings, checkTarget(ctx, api.Client{Route: rest}, settings))
		if settings.Via == "mcp" {
			findings = append(findings, checkMCP(ctx, call, rest))
		}
	}
	for i, f := range findings {
		findings[i].Detail, findings[i].Cure = settings.withoutToken(f.Detail), settings.withoutToken(f.Cure)
	}
	return findings
}

func checkTarget(ctx context.Context, notion api.Client, settings Settings) sdk.Finding {
	const subject = "Notion target"
	to, err := settings.target()
	switch {
	case errors.Is(err, errNoTarget):
		return sdk.Finding{Subject: subject, Detail: "none, so closed sessions are not sent", Cure: targetAdvice}
	case err != nil:
		return finding(subject, "", err)
	case to.database != "":
		table, err := readTable(ctx, notion, to.database)
		filled := slices.Sorted(maps.Keys(table.row(fullEntry(), "title", settings)))
		found := finding(subject, fmt.Sprintf("database %s, filling the columns %s", to.database, strings.Join(filled, ", ")), err)
		found.Cure = cmp.Or(found.Cure, table.unfilled(settings))
		return found
	}
	_, err = notion.Children(ctx, to.page, "")
	if api.Refused(err, http.StatusForbidden) {
		return sdk.Finding{
			Subject: subject, Detail: "the token may not read the page, so a write that Notion does not confirm cannot be checked",
			Cure: `give the connection the capability "Read content"`,
		}
	}
	return finding(subject, "page "+api.PageURL(to.page), err)
}

func checkMCP(ctx context.Context, call *sdk.Call[Settings], rest api.REST) sdk.Finding {
	const subject = "Notion MCP server"
	server, err := startMCP(ctx, call, rest)
	if err == nil {
		defer server.Close()
		_, err = api.Client{Route: server}.Self(ctx)
	}
	if err != nil {
		return sdk.Finding{
			Subject: subject, Detail: "entries go through the API instead: " + err.Error(),
			Cure: "run notion.mcp_command in a terminal to see why it fails, or set notion.via to api",
		}
	}
	return sdk.Finding{Subject: subject, Detail: "answers"}
}

// finding reports err with advice, or else that all is well.
func finding(subject, well string, err error) sdk.Finding {
	failure, fromNotion := errors.AsType[*api.Error](err)
	switch {
	case err == nil:
		return sdk.Finding{Subject: subject, Detail: well}
	case !fromNotion: // our own errors say what to do
		return sdk.Finding{Subject: subject, Detail: "cannot be used", Cure: err.Error()}
	case failure.Lasting():
		return sdk.Finding{Subject: subject, Detail: err.Error(), Cure: advice(failure)}
	}
	return sdk.Finding{Subject: subject, Detail: err.Error(), Cure: "check the network and notion.base_url; entries wait in the outbox meanwhile"}
}
