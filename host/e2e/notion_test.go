package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/carryover/carryover/host/e2e/rig"
	"github.com/carryover/carryover/plugins/notion/notiontest"
	"github.com/carryover/carryover/sdk"
)

type notionResult struct {
	Message    string
	PageID     string
	URL        string
	Deliveries []sdk.Delivery
}

// notionWorld has a token for a fake Notion, and no target yet.
func notionWorld(t *testing.T) (*rig.World, *notiontest.Server) {
	notion := notiontest.Start()
	t.Cleanup(func() {
		notion.Close()
		if violations := notion.Violations(); len(violations) > 0 {
			t.Errorf("broke Notion's rules: %q", violations)
		}
	})
	w := rig.New(t)
	w.Env = append(w.Env, "CARRYOVER_NOTION_BASE_URL="+notion.URL, "NOTION_API_TOKEN="+notion.Token)
	return w, notion
}

func notionParagraphs(count int) (lines []string, markdown string) {
	for i := range count {
		lines = append(lines, fmt.Sprint("Paragraph ", i))
	}
	return lines, strings.Join(lines, "\n\n")
}

func notionWantLines(t *testing.T, got, want []string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("the page has %d blocks, want %d: %.400s", len(got), len(want), strings.Join(got, " / "))
	}
}

func TestNotionCloseFillsTheOldClosersDatabase(t *testing.T) {
	t.Parallel()
	w, notion := notionWorld(t)
	database := notion.AddDatabase(notiontest.CloserColumns())
	w.Env = append(w.Env, "NOTION_DATABASE_ID=https://www.notion.so/team/"+strings.ReplaceAll(database, "-", "")+"?v=1", "NOTION_PROJECT=Shop")
	w.Write("cart.go", "package shop\n")
	c := w.Serve()
	c.OK("end_session", rig.Args{"conversationSummary": "Added the cart", "blockers": []string{"No payment keys"}, "nextSteps": []string{"Add checkout"}})
	rig.Eventually(t, "the session is in the database", func() bool { return len(notion.Rows(database)) == 1 })

	row := notion.Rows(database)[0]
	for column, want := range map[string]string{
		"Session Title": "Added the cart", "Project": "Shop", "Blockers": "No payment keys", "Next Steps": "Add checkout",
		"Files Changed": "cart.go", "Complete": "false", "Follow-up Required": "true",
	} {
		rig.Contains(t, row.Values[column], want)
	}
	rig.Contains(t, strings.Join(notion.Lines(row.ID), "\n"), "Added the cart", "Add checkout")
}

func TestNotionEntryReturnsItsPageDespiteFaults(t *testing.T) {
	t.Parallel()
	w, notion := notionWorld(t)
	configured, database := notion.AddPage(), notion.AddDatabase(map[string]string{"Task": "title"})
	w.Env = append(w.Env, "NOTION_PAGE_ID="+configured)
	notion.Inject(notiontest.OnWrites(map[int]notiontest.Fault{2: {Status: 429, RetryAfter: 1}, 4: notiontest.DropReply}))
	lines, markdown := notionParagraphs(350)

	result := rig.Call[notionResult](w.Serve(), "create_notion_entry", rig.Args{"markdownContent": markdown, "databaseId": database, "title": "Plan"})
	rows := notion.Rows(database)
	if len(rows) != 1 || result.PageID != rows[0].ID || rows[0].Values["Task"] != "Plan" || result.Deliveries[0].Status != "delivered" {
		t.Fatalf("got %+v, and the rows %v", result, rows)
	}
	rig.Contains(t, result.URL, strings.ReplaceAll(result.PageID, "-", ""))
	notionWantLines(t, notion.Lines(result.PageID), lines)
	notionWantLines(t, notion.Lines(configured), nil)
}

func TestNotionEntryPassesTheBacklogAndKeepsTheTokenOut(t *testing.T) {
	t.Parallel()
	w, notion := notionWorld(t)
	log, notes := notion.AddPage(), notion.AddPage()
	w.Env = append(w.Env, "NOTION_PAGE_ID="+log)
	notion.Inject(func(r notiontest.Request) notiontest.Fault {
		return notiontest.Fault{Drop: strings.Contains(r.Path, log)}
	})
	c := w.Serve("--log-level", "trace")
	closed := c.OK("end_session", rig.Args{"conversationSummary": "Tried " + notion.Token})
	rig.Contains(t, closed, `"status":"queued"`)

	sent := c.OK("create_notion_entry", rig.Args{"markdownContent": "Use " + notion.Token, "pageId": notes})
	notionWantLines(t, notion.Lines(notes), []string{"Use [REDACTED]"})
	w.Must(c.Close())
	rig.Lacks(t, closed+sent+c.Log()+w.OK("outbox", "list")+w.OK("config"), notion.Token)
	w.Must(filepath.WalkDir(filepath.Join(w.Home, "outbox"), func(name string, file fs.DirEntry, err error) error {
		if err == nil && !file.IsDir() {
			rig.Lacks(t, w.Read(name), notion.Token)
		}
		return err
	}))

	notion.Inject(nil)
	w.OK("outbox", "flush")
	rig.Contains(t, strings.Join(notion.Lines(log), "\n"), "Tried [REDACTED]")
}

func TestNotionWriteSurvivesAKill(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("finding the plugin's process needs /proc")
	}
	w, notion := notionWorld(t)
	page := notion.AddPage()
	notion.Inject(notiontest.OnWrites(map[int]notiontest.Fault{2: {Hang: true, Saved: true}}))
	lines, markdown := notionParagraphs(250)
	command := w.Command("notion", "--page-id", page, "-")
	command.Stdin = strings.NewReader(markdown)
	w.Must(command.Start())
	rig.Eventually(t, "the second write is under way", func() bool { return notion.Writes() == 2 })
	w.Must(command.Process.Kill())
	for _, process := range w.Processes() {
		process.Kill()
	}
	_ = command.Wait() // it was killed

	w.OK("outbox", "flush")
	notionWantLines(t, notion.Lines(page), lines)
}

func TestNotionUnknownOutcomeIsKeptUntilItCanBeChecked(t *testing.T) {
	t.Parallel()
	w, notion := notionWorld(t)
	page := notion.AddPage()
	notion.SetInsertOnly(true)
	notion.Inject(notiontest.OnWrites(map[int]notiontest.Fault{1: notiontest.DropReply}))
	message := w.Serve().Fail("create_notion_entry", rig.Args{"markdownContent": "Once", "pageId": page})
	rig.Contains(t, message, "outcome is unknown", "Read content")

	notion.SetInsertOnly(false)
	_, id, _ := strings.Cut(message, "outbox drop ")
	w.OK("outbox", "retry", id[:12])
	notionWantLines(t, notion.Lines(page), []string{"Once"})
}

func TestNotionSaysWhatToSet(t *testing.T) {
	t.Parallel()
	w, notion := notionWorld(t)
	rig.Contains(t, w.Run("notion", "Text").Stderr, "NOTION_PAGE_ID", "NOTION_DATABASE_ID")
	w.Env = append(w.Env, "NOTION_API_TOKEN=", "NOTION_PAGE_ID="+notion.AddPage())
	rig.Contains(t, w.Run("notion", "Text").Stderr, "NOTION_API_TOKEN")
	rig.Contains(t, w.Run("doctor").Stdout, "NOTION_API_TOKEN")
	rig.Contains(t, w.OK("outbox", "list"), "empty")
}

func TestNotionThroughItsMCPServer(t *testing.T) {
	t.Parallel()
	server := os.Getenv("CARRYOVER_TEST_NOTION_MCP")
	if server == "" {
		t.Skip("set CARRYOVER_TEST_NOTION_MCP to the executable of @notionhq/notion-mcp-server")
	}
	w, notion := notionWorld(t)
	page := notion.AddPage()
	w.Configure(fmt.Sprintf("plugins:\n  notion:\n    via: mcp\n    mcp_command: [%q]\n", server))
	rig.Contains(t, w.OK("notion", "--page-id", page, "# Title\n\nText"), strings.ReplaceAll(page, "-", ""))
	notionWantLines(t, notion.Lines(page), []string{"Title", "Text"})
	for _, request := range notion.Requests() {
		rig.Lacks(t, request.UserAgent, "Go-http-client")
	}
}

func TestNotionWrongIDIsToldAndFixedAsAdvised(t *testing.T) {
	t.Parallel()
	w, notion := notionWorld(t)
	w.Run("end", "Added the cart", "--set", "notion.page_id=nonsense")
	rig.Eventually(t, "the entry has failed", func() bool { return strings.Contains(w.Run("outbox", "flush").Stdout, "failed") })
	rig.Contains(t, w.Run("doctor").Stdout, "--retarget")
	id := decode[[]struct{ ID string }](w, []byte(w.OK("outbox", "list", "--json")))[0].ID

	rig.Contains(t, w.Run("outbox", "retry", id, "--retarget").Stderr, "keeps its target", "NOTION_PAGE_ID")
	page := notion.AddPage()
	w.OK("outbox", "retry", id, "--retarget", "--set", "notion.page_id="+page)
	rig.Contains(t, strings.Join(notion.Lines(page), "\n"), "Added the cart")
}

func TestNotionProjectsDatabaseGetsTheSessionAsTyped(t *testing.T) {
	t.Parallel()
	const summary = `Moved pkg/__init__.py, linted src/**/*.go and test/**/*.go in 2~4 s, matched \d+\.`
	w, notion := notionWorld(t)
	page, database := notion.AddPage(), notion.AddDatabase(map[string]string{"Name": "title", "Wer": "select", "Branch": "rich_text"})
	w.OK("config", "set", "notion.page_id", page)
	w.OK("config", "set", "notion.database_id", database, "--project")
	w.OK("config", "set", "notion.columns.author", "Wer")
	rig.Contains(t, w.Run("config", "set", "notion.columns.Wer", "author").Stderr, "a map from any of date")
	w.OK("end", summary)
	w.OK("outbox", "flush")
	row := notion.Rows(database)[0]
	if row.Values["Wer"] != "Developer" || row.Values["Branch"] != "main" || notion.Lines(row.ID)[0] != summary || len(notion.Lines(page)) > 0 {
		t.Errorf("got %q with %q", row.Values, notion.Lines(row.ID))
	}
}

func TestNotionTakesNoFileNameForAText(t *testing.T) {
	t.Parallel()
	w, notion := notionWorld(t)
	page := notion.AddPage()
	w.Env = append(w.Env, "NOTION_PAGE_ID="+page)
	w.Write("my plan", "Backfill the readings\n")
	for _, name := range []string{"my plan", w.Path("my plan"), "../elsewhere/plan.md"} {
		rig.Contains(t, w.Run("notion", name).Stderr, "is a file's name", "--file")
	}
	w.OK("notion", "--file", "my plan")
	w.OK("notion", "See plan.md")
	notionWantLines(t, notion.Lines(page), []string{"Backfill the readings", "See plan.md"})
}
