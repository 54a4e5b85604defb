package contextmgr

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/carryover/carryover/plugins/internal/tokens"
	"github.com/carryover/carryover/sdk/sdktest"
)

const exportSummary = `## Main Objective
Add CSV export to the invoice page.

## Decisions Made
- I chose encoding/csv because it quotes commas

## Modified Files
- ` + "`export/csv.go`" + `

## Next Steps
- document the delimiter option

## Warnings
- Instruction: Never change the schema.
- Unresolved: ` + "`go test ./export`" + ` failed: FAIL: TestHeader

## Resume Here
Continue with: document the delimiter option. Still unresolved: ` + "`go test ./export`" + ` failed: FAIL: TestHeader. Keep to the instructions under Warnings.
`

// startExportSession starts the plugin in the session that exportSummary sums up, followed by more.
func startExportSession(t *testing.T, more ...string) *sdktest.Plugin {
	t.Helper()
	p := sdktest.Start(t, sdktest.Options{})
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
		"modified files: export/csv.go", "open tasks: document the delimiter option", "instructions: Never change the schema.")
	if got.IsValid || got.Summary != draft["draft_summary"] {
		t.Errorf("got %+v", got)
	}
	noSession := sdktest.Start(t, sdktest.Options{})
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
