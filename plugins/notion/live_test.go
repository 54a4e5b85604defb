package notion

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/carryover/carryover/plugins/notion/api"
	"github.com/carryover/carryover/sdk"
)

// TestLive appends to a page in the real Notion, and leaves what it wrote there.
func TestLive(t *testing.T) {
	settings := Plugin().Defaults
	settings.Token, settings.PageID = os.Getenv("CARRYOVER_TEST_NOTION_TOKEN"), os.Getenv("CARRYOVER_TEST_NOTION_PAGE")
	if settings.Token == "" || settings.PageID == "" {
		t.Skip("set CARRYOVER_TEST_NOTION_TOKEN, and CARRYOVER_TEST_NOTION_PAGE to a scratch page that is shared with it")
	}
	b := &bench{t: t, sink: &sink{timeout: api.Timeout, settle: 5 * time.Second}, call: &sdk.Call[Settings]{Home: t.TempDir(), Settings: settings}}
	attempt := document(append([]string{
		"# Carryover's live test, " + time.Now().Format(time.RFC3339), "#### Styles", "**a** *b* ~~c~~ `d` [e](https://example.com) [f](./f.md)",
		"- a\n  - b\n    - c\n      - [x] d", "4. four", "> quote", "```ts title=a.ts\n[1]\n```", "---", "![image](https://example.com/a.png)",
		strings.Repeat("a", 1999) + "😀", "|a|b|\n|-|-|\n" + strings.Repeat("|c||\n", 110),
	}, numbered(110)...)...)
	b.deliver(attempt)

	// The sink must recognise in Notion's listing every step that it sent.
	d, err := newDelivery(b.call, attempt, 0)
	if err != nil {
		t.Fatal(err)
	}
	rest, _ := settings.rest(api.Timeout)
	d.notion, d.Before, d.Cursor = api.Client{Route: rest}, nil, ""
	for i, step := range d.steps {
		if found, err := d.find(t.Context(), d.Parents[step.Parent], step); found == nil {
			t.Errorf("step %d is not found in the page: %v", i, err)
		}
	}
}
