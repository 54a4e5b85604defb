package contextmgr

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/carryover/carryover/plugins/internal/tokens"
	"github.com/carryover/carryover/sdk/sdktest"
)

var exportSummary = strings.ReplaceAll(`## Main Objective
Add CSV export to the invoice page. Never change the schema.

## Decisions Made
- I chose encoding/csv because it quotes commas (the agent, turn 1)

## Modified Files
- ~export/csv.go~

## Next Steps
- document the delimiter option (the agent, turn 1)

## Warnings
- The user said in turn 1: Never change the schema.
- Last test or build: ~go test ./export~ FAILED. Output: --- FAIL: TestHeader

## Resume Here
The agent has replied to the last request. Go on from its reply.

The agent's last message: I chose encoding/csv because it quotes commas. I added the CSV export. We still need to document the delimiter option.
`, "~", "`")

// startExportSession starts the plugin in the session that exportSummary sums up, followed by more.
func startExportSession(t *testing.T, more ...string) *sdktest.Plugin {
	t.Helper()
	p := sdktest.Start(t, sdktest.Options{Client: "claude-code"})
	putSession(t, p, "a",
		typedRecord("Add CSV export to the invoice page. Never change the schema."),
		toolRecords("Read", args{"file_path": filepath.Join(p.Workspace, "main.go")}, "package main", false),
		toolRecords("Edit", args{"file_path": filepath.Join(p.Workspace, "export", "csv.go")}, "Updated.", false),
		toolRecords("Bash", args{"command": "go test ./export"}, "--- FAIL: TestHeader", true),
		`{"type":"assistant","message":{"content":"I chose encoding/csv because it quotes commas. I added the CSV export. We still need to document the delimiter option."}}`+"\n",
		strings.Join(more, ""))
	return p
}

func summarized(t *testing.T, p *sdktest.Plugin, arguments args, wantWarnings ...string) summarizeResult {
	t.Helper()
	got := sdktest.Call[summarizeResult](t, p, summarizeName, arguments)
	for _, want := range wantWarnings {
		if !strings.Contains(strings.Join(got.Warnings, "\n"), want) {
			t.Errorf("no %q in the warnings %q", want, got.Warnings)
		}
	}
	return got
}

func TestSummaryHasSixSectionsAndSurvivesSummarizing(t *testing.T) {
	p := startExportSession(t)
	for _, arguments := range []args{nil, {"session_text": exportSummary}, {"draft_summary": exportSummary}} {
		got := summarized(t, p, arguments)
		if got.Summary != exportSummary || !got.IsValid || len(got.Warnings) > 0 || got.EstimatedTokens != tokens.Count(exportSummary) {
			t.Errorf("%v gave %+v", arguments, got)
		}
	}
	if got := summarized(t, p, args{"session_text": "hi"}, "No objective"); got.IsValid {
		t.Errorf("a greeting gave %+v", got)
	}
}

func TestSummaryKeepsToItsBudget(t *testing.T) {
	var edits []string
	for i := range 300 {
		edits = append(edits, toolRecords("Edit", args{"file_path": fmt.Sprintf("module%d.go", i)}, "Updated.", false))
	}
	p := startExportSession(t, edits...)
	for given, limit := range map[int]int{0: 1000, 100: 100, 200: 200} {
		got := summarized(t, p, args{"token_budget": given}, "larger token_budget")
		if tokens.Count(got.Summary) > limit || strings.Count(got.Summary, "## ") != 6 ||
			!strings.Contains(got.Summary, "Never change the schema.") || !strings.Contains(got.Summary, "left out for want of room") {
			t.Errorf("within %d tokens: %+v", limit, got)
		}
	}
	if got := summarized(t, p, args{"token_budget": 5000}); strings.Count(got.Summary, "`module") != 300 {
		t.Errorf("with room for every file: %+v", got)
	}
	expectFailure(t, p, summarizeName, args{"token_budget": 99}, "at least 100")
}

func TestDraftIsToldWhatItLacks(t *testing.T) {
	draft := args{"draft_summary": "## Main Objective\nAdd CSV export.\n## Modified Files\n## Next Steps\n## Warnings\n## Resume Here\nContinue.\n"}
	got := summarized(t, startExportSession(t), draft, `"## Decisions Made" is missing`, "Resume Here is not specific",
		"modified files: export/csv.go", "said to remain: document the delimiter option", "instructions: Never change the schema.")
	if got.IsValid || got.Summary != draft["draft_summary"] {
		t.Errorf("got %+v", got)
	}
	noSession := sdktest.Start(t, sdktest.Options{Client: "claude-code"})
	summarized(t, noSession, args{"draft_summary": exportSummary, "token_budget": 100}, "Only the draft's form", "the budget is 100")
}

func TestSummaryRedactsSecrets(t *testing.T) {
	p := startExportSession(t, typedRecord("Always push with "+madeUpToken()+"."))
	for warning, arguments := range map[string]args{"Secrets appear as": nil, "1 secret was redacted": {"draft_summary": exportSummary + madeUpToken()}} {
		if got := jsonText(summarized(t, p, arguments, warning)); strings.Contains(got, madeUpToken()[:12]) {
			t.Errorf("the secret is in %s", got)
		}
	}
}

func TestSourceWithoutConversationNamesTheCause(t *testing.T) {
	p := sdktest.Start(t, sdktest.Options{Client: "claude-code"})
	record := strings.TrimSpace(typedRecord("Add CSV export to the invoice page."))
	for _, c := range []struct{ content, cause string }{
		{"[" + record + "]", "JSON array"},
		{"[\n" + strings.Repeat(record+",\n", 2000) + record + "\n]\n", "JSON array"},
		{"{\n  \"title\": \"Add CSV export\"\n}\n", "no known client's format"},
		{"{\"level\":1}\n{\"level\":2}\n{\"lev", "no known client's format"},
		{" \n", "it is empty"},
		{"System: Be brief.\n", "no message"},
		{typedRecord("<system-reminder>Be brief.</system-reminder>"), "no message"},
	} {
		if err := os.WriteFile(filepath.Join(p.Workspace, "chat.json"), []byte(c.content), 0o600); err != nil {
			t.Fatal(err)
		}
		file := args{"transcript_path": "chat.json"}
		expectFailure(t, p, summarizeName, file, c.cause)
		expectFailure(t, p, cleanupName, file, c.cause)
		expectFailure(t, p, summarizeName, args{"session_text": c.content}, c.cause)
		if got := sdktest.Call[estimateResult](t, p, estimateName, file); c.cause != "no message" && !strings.Contains(got.Recommendation, c.cause) {
			t.Errorf("the count does not say %q: %+v", c.cause, got)
		}
	}
	for _, text := range []string{"[1] Add CSV export to the invoice page.", "{\"a\":1}\nUser: Add CSV export to the invoice page.\nAssistant: Yes."} {
		if got := summarized(t, p, args{"session_text": text}); !got.IsValid {
			t.Errorf("%q gave %+v", text, got)
		}
	}
}

func TestOwnSummaryBeforeTheCallIsLogged(t *testing.T) {
	p := sdktest.Start(t, sdktest.Options{Client: "claude-code"})
	putSession(t, p, "a", typedRecord("Build a tide table."),
		`{"type":"assistant","timestamp":`+jsonText(time.Now())+`,"message":{"content":"Next: add the moon"}}`+"\n", typedRecord("Sum up."))
	if got := sdktest.Call[summarizeResult](t, p, summarizeName, nil).Summary; !strings.Contains(got, "asked for this summary: Sum up.") {
		t.Errorf("the request for the summary was taken for the work:\n%s", got)
	}
}
