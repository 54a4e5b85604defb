package notion

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/carryover/carryover/plugins/notion/notiontest"
	"github.com/carryover/carryover/sdk/sdktest"
)

const (
	firstID  = "11111111-1111-1111-1111-111111111111"
	secondID = "22222222-2222-2222-2222-222222222222"
)

// start runs the plugin as a process, set up for a fake but for the settings given.
func start(t *testing.T, notion *notiontest.Server, settings map[string]any) *sdktest.Plugin {
	all := map[string]any{"base_url": notion.URL, "token": notion.Token}
	maps.Copy(all, settings)
	return sdktest.Start(t, sdktest.Options{Settings: all, NoWorkspace: true})
}

func publish(t *testing.T, p *sdktest.Plugin, in entryInput) (sdktest.Publication, entryResult) {
	t.Helper()
	result := sdktest.Call[entryResult](t, p, "create_notion_entry", in)
	return p.Published()[len(p.Published())-1], result
}

func TestEitherTargetArgumentReplacesBothSettings(t *testing.T) {
	p := start(t, newBench(t, "").Server, map[string]any{"page_id": firstID, "database_id": firstID})
	ids := map[string]bool{}
	for in, want := range map[entryInput][3]string{
		{}: {firstID, "", "Development"},
		{DatabaseID: "https://www.notion.so/" + strings.Repeat("2", 32) + "?v=1", Project: "P"}: {"", secondID, "P"},
		{PageID: secondID, DatabaseID: firstID}:                                                 {secondID, "", "Development"},
	} {
		in.Markdown = "text"
		sent, _ := publish(t, p, in)
		ids[sent.Entry.ID] = true
		target := map[string]string{"page_id": want[0], "database_id": want[1], "project": want[2]}
		if route := sent.Route; route.Sink != "notion" || route.Wait != 45*time.Second || !maps.Equal(route.Target, target) {
			t.Errorf("%+v: got %+v", in, route)
		}
	}
	if len(ids) != 3 {
		t.Errorf("three calls had the ids %v", ids)
	}
}

func TestEntryIsReadFromTheText(t *testing.T) {
	p := start(t, newBench(t, "").Server, map[string]any{"database_id": firstID})
	text := "```\n# Not this\nDate: 2001-01-01\n```\n# Add *login*\n**Date**: February 8, 2026\n## ✅ Accomplishments:\n- one\n### More\n- two\n" +
		"## Key decisions\nUse JWT\n## Blockers\n- None\n## Notes\n- other"
	sent, result := publish(t, p, entryInput{Markdown: text})
	e := sent.Entry
	got := fmt.Sprintf("%s %s %q %q %q %q", e.Title, e.Time.Format(time.DateOnly), e.Accomplishments, e.Decisions, e.Blockers, result.Warnings)
	if want := `Add login 2026-02-08 ["one" "two"] ["Use JWT"] [] []`; got != want || e.Markdown != text {
		t.Errorf("\n got %s\nwant %s", got, want)
	}

	sent, _ = publish(t, p, entryInput{Markdown: "# Ignored\nDate: 01/02/2026", Title: "Given", Date: "2026-03-04"})
	if sent.Entry.Title != "Given" || sent.Entry.Time.Format(time.DateOnly) != "2026-03-04" {
		t.Errorf("got %+v", sent.Entry)
	}
}

func TestSecretsAreRedactedBeforeTheOutbox(t *testing.T) {
	notion := newBench(t, "").Server
	p := start(t, notion, map[string]any{"database_id": firstID})
	secret := "ghp" + "_" + "a1B2c3D4e5F6g7H8i9J0" + "k1L2m3N4o5P6q7R8"
	both := secret + " " + notion.Token
	sent, result := publish(t, p, entryInput{Markdown: "## Blockers\n" + both, Title: both, Project: both})
	if all := fmt.Sprint(sent, result); strings.Contains(all, secret) || strings.Contains(all, notion.Token) || len(result.Warnings) != 1 {
		t.Errorf("got %s", all)
	}
}

func TestBadCallsQueueNothingAndSayWhatToDo(t *testing.T) {
	notion := newBench(t, "").Server
	p, bare := start(t, notion, nil), start(t, notion, map[string]any{"token": ""})
	for _, c := range []struct {
		plugin *sdktest.Plugin
		in     entryInput
		want   string
	}{
		{bare, entryInput{Markdown: "a", PageID: firstID}, "set NOTION_API_TOKEN"},
		{bare, entryInput{Markdown: "a"}, "set NOTION_PAGE_ID or NOTION_DATABASE_ID"},
		{p, entryInput{Markdown: "a", PageID: "https://team.notion.site/handbook"}, "Copy link"},
		{p, entryInput{Markdown: " \n", PageID: firstID}, "markdownContent is empty"},
		{p, entryInput{Markdown: strings.Repeat(">", 100) + "a", PageID: firstID}, "64 levels"},
		{p, entryInput{Markdown: "a", DatabaseID: firstID, Title: strings.Repeat("t", 3001)}, "limit of 3000"},
		{p, entryInput{Markdown: "**Date**: 01/02/2026", DatabaseID: firstID}, `"01/02/2026" is ambiguous; pass date as YYYY-MM-DD`},
		{p, entryInput{Markdown: "a", DatabaseID: firstID, Date: "2026-02-30"}, "is not a date"},
	} {
		err := c.plugin.Call(t.Context(), "create_notion_entry", c.in, nil)
		if err == nil || !strings.Contains(err.Error(), c.want) || len(c.plugin.Published()) > 0 {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

var dates = map[string]string{
	"**Date**: 2026-02-08": "2026-02-08", "- **date:** 2026/2/8 (Sunday)": "2026-02-08", "---\ndate: \"2026-02-08T23:30:00-08:00\"\n---": "2026-02-08",
	"Date: Sunday, Feb. 8th, 2026": "2026-02-08", "Date: 8 February 2026\r\n": "2026-02-08", "\uFEFFDate: 08-Feb-2026": "2026-02-08",
	"Date: 2026年2月8日": "2026-02-08", "Date: 12/25/2026, 5:01:43 PM": "2026-12-25", "Date: 25.12.2026": "2026-12-25", "Date: 3/3/2026": "2026-03-03",
	"Date: 02/03/2026": "ambiguous", "Date: 25/12/26": "ambiguous",
	"Due date: 2027-01-01": "2026-06-01", "Date: today": "2026-06-01", "Date: TBD": "2026-06-01 warned", "Date: 31/31/2026": "2026-06-01 warned",
}

func TestDateInTheText(t *testing.T) {
	now := time.Date(2026, 6, 1, 0, 5, 0, 0, time.UTC)
	for text, want := range dates {
		day, warning, err := entryDate("", text, "", now)
		got := day.Format(time.DateOnly)
		if warning != "" {
			got += " warned"
		}
		if err != nil {
			got = "ambiguous"
		}
		if got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
	if day, _, _ := entryDate("", "text", "Review of 2026-02-08", now); day.Format(time.DateOnly) != "2026-02-08" {
		t.Errorf("the title's date gave %v", day)
	}
}

func FuzzParseDate(f *testing.F) {
	for text := range dates {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		day, err := parseDate(text, time.Time{})
		if err == nil && !day.IsZero() && !strings.Contains(text, day.Format("2006")) {
			t.Errorf("%q gave %v", text, day)
		}
	})
}

func TestCheck(t *testing.T) {
	notion := newBench(t, "").Server
	page, database := notion.AddPage(), notion.AddDatabase(map[string]string{"Task": "title", "Date": "date", "Blockers": "number"})
	for want, c := range map[string]struct {
		settings map[string]any
		words    string
	}{
		"not set up":                   {map[string]any{"token": ""}, ""},
		"page https://www.notion.so/":  {map[string]any{"page_id": page}, ""},
		"the columns Date, Task":       {map[string]any{"database_id": database}, ""},
		"cannot be used":               {map[string]any{"token": "", "page_id": page}, "NOTION_API_TOKEN"},
		"401 unauthorized":             {map[string]any{"token": "another-token", "page_id": page}, "NOTION_API_TOKEN"},
		"closed sessions are not sent": {nil, "NOTION_PAGE_ID"},
		"404 object_not_found":         {map[string]any{"page_id": firstID}, "Connections"},
		"through the API instead":      {map[string]any{"page_id": page, "via": "mcp", "mcp_command": []string{"no-such-program"}}, "mcp_command"},
	} {
		findings, err := start(t, notion, c.settings).Check(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		if last := findings[len(findings)-1]; !strings.Contains(last.Detail, want) || !strings.Contains(last.Cure, c.words) || (last.Cure == "") != (c.words == "") {
			t.Errorf("got %+v, want %q with the words %q", findings, want, c.words)
		}
	}
	if notion.Writes() > 0 {
		t.Error("a check wrote")
	}
}
