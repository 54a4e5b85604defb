package notion

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/carryover/carryover/plugins/notion/notiontest"
	"github.com/carryover/carryover/sdk"
)

// realMCP goes through @notionhq/notion-mcp-server 2.5.2, which is pointed at the fake.
func realMCP(t *testing.T) *bench {
	program := os.Getenv("CARRYOVER_TEST_NOTION_MCP")
	if program == "" {
		t.Skip("set CARRYOVER_TEST_NOTION_MCP to the executable of @notionhq/notion-mcp-server")
	}
	b := newBench(t, t.TempDir())
	b.call.Settings.Via, b.call.Settings.MCPCommand = "mcp", []string{program}
	return b
}

// wantWrites takes the route of each write: m for the MCP server, a for the API.
func (b *bench) wantWrites(want string) {
	b.t.Helper()
	got := ""
	for _, request := range b.Requests() {
		switch {
		case request.Write == 0:
		case strings.HasPrefix(request.UserAgent, "Go-http-client"):
			got += "a"
		default:
			got += "m"
		}
	}
	if got != want {
		b.t.Fatalf("the writes took the routes %q, want %q", got, want)
	}
}

func TestRealMCPServer(t *testing.T) {
	t.Run("page", func(t *testing.T) {
		t.Setenv("OPENAPI_MCP_HEADERS", `{"Authorization":"Bearer another-token"}`) // it would replace ours
		b := realMCP(t)
		b.deliver(document(numbered(150)...))
		page := b.deliver(document("#### h", "- a\n  - b\n    - c\n      - d", "|t|\n|-|"))
		b.wantLines(page, append(numbered(150), "h", "a", "b", "c", "d", "", "t")...)
		b.wantWrites("mmmm")
	})
	t.Run("database", func(t *testing.T) {
		b := realMCP(t)
		database := b.useDatabase(notiontest.CloserColumns())
		b.wantLines(b.deliver(document(numbered(150)...)), numbered(150)...)
		b.wantWrites("mm")
		if rows := b.Rows(database); len(rows) != 1 || rows[0].Values["Date"] != "2026-02-08" {
			t.Errorf("got %v", rows)
		}
	})
	t.Run("text that is JSON", func(t *testing.T) {
		b := realMCP(t)
		page := b.deliver(document(append(numbered(100), "```json\n{\"a\": 1}\n```", "`[]`", `"[1]"`)...))
		b.wantLines(page, append(numbered(100), `{"a": 1}`, "[]", `"[1]"`)...)
		b.wantWrites("ma")
	})
	t.Run("error that looks like success", func(t *testing.T) {
		b := realMCP(t)
		b.onWrites(map[int]notiontest.Fault{1: {Status: 403}, 2: {Status: 403}})
		_ = b.wantFailure(document("a"), true, "restricted_resource")
	})
	t.Run("throttled", func(t *testing.T) {
		b := realMCP(t)
		b.onWrites(map[int]notiontest.Fault{1: {Status: 429, RetryAfter: 30}})
		if wait := sdk.RetryDelay(b.wantFailure(document("a"), false, "rate_limited")); wait < 30*time.Second {
			t.Errorf("waits %v", wait)
		}
	})
	for fault, routes := range map[notiontest.Fault]string{
		notiontest.DropReply: "mmm", notiontest.DropRequest: "mmaa", {Status: 504, Edge: true, Late: true}: "mmm",
	} {
		t.Run(fmt.Sprintf("%+v", fault), func(t *testing.T) {
			b := realMCP(t)
			b.onWrites(map[int]notiontest.Fault{2: fault})
			b.wantLines(b.deliver(document(numbered(250)...)), numbered(250)...)
			b.wantWrites(routes)
		})
	}
}

func TestBrokenMCPServerFallsBackWithoutWritingTwice(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		command []string
		routes  string
	}{
		{nil, "aa"},
		{[]string{"no-such-program"}, "aa"},
		{[]string{self, playFlag, "prints a banner"}, "aa"},
		{[]string{self, playFlag, "has other tools"}, "aa"},
		{[]string{self, playFlag, "dies after a write"}, "ma"},
		{[]string{self, playFlag, "hangs after a write"}, "ma"},
	} {
		b := newBench(t, t.TempDir())
		b.call.Settings.Via, b.call.Settings.MCPCommand, b.sink.timeout = "mcp", c.command, 2*time.Second
		b.wantLines(b.deliver(document(numbered(150)...)), numbered(150)...)
		b.wantWrites(c.routes)
	}
}

const playFlag = "-play-mcp-server"

// playMCPServer makes the test binary a faulty MCP server, if it was run as one.
func playMCPServer() {
	if !slices.Contains(os.Args, playFlag) {
		return
	}
	defer os.Exit(0)
	flaw := os.Args[2]
	if flaw == "prints a banner" {
		fmt.Println("Listening!")
	}
	for input := json.NewDecoder(os.Stdin); ; {
		var request struct {
			ID     int
			Params struct {
				Name      string
				Arguments struct {
					Block    string `json:"block_id"`
					Children json.RawMessage
				}
			}
		}
		if input.Decode(&request) != nil {
			return
		}
		switch arguments := request.Params.Arguments; {
		case request.ID == 0:
		case request.Params.Name != "" && flaw == "has other tools":
			fmt.Printf(`{"id":%d,"error":{"code":-32603,"message":"Method not found"}}`+"\n", request.ID)
		case arguments.Children == nil:
			fmt.Printf(`{"id":%d,"result":{"content":[{"text":%q}]}}`+"\n", request.ID, `{"object":"list","results":[]}`)
		default:
			body := strings.NewReader(`{"children":` + string(arguments.Children) + `}`)
			write, _ := http.NewRequest(http.MethodPatch, os.Getenv("BASE_URL")+"/v1/blocks/"+arguments.Block+"/children", body)
			write.Header = http.Header{
				"Authorization": {"Bearer " + os.Getenv("NOTION_TOKEN")}, "Notion-Version": {"2025-09-03"},
				"Content-Type": {"application/json"}, "User-Agent": {"mcp"},
			}
			if response, err := http.DefaultClient.Do(write); err != nil || response.Body.Close() != nil || flaw == "dies after a write" {
				return
			}
			time.Sleep(time.Minute)
		}
	}
}
