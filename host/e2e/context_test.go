package e2e

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/carryover/carryover/host/e2e/rig"
)

// contextSession writes a Claude Code transcript, started in a subfolder, with
// one long output and that many tokens in use.
func contextSession(w *rig.World, configDir string, tokens int) string {
	dir := w.Path("web")
	path := filepath.Join(configDir, "projects", regexp.MustCompile(`[^a-zA-Z0-9]`).ReplaceAllString(dir, "-"), "session-1.jsonl")
	w.Write(path, fmt.Sprintf(`{"type":"user","message":{"content":"Add CSV export."},"cwd":%q}
{"type":"assistant","message":{"content":[{"type":"tool_use","id":"a","name":"Bash","input":{"command":"npm install"}}]}}
{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"a","content":%q}]}}
{"type":"assistant","message":{"model":"claude-haiku-4-5","content":"Installed.","usage":{"input_tokens":%d}}}
{"type":"assistant","message":{"content":"Half-writ`, dir, strings.Repeat("added a package\n", 40), tokens))
	return path
}

func TestContextToolsReadTheSessionThemselves(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	moved := filepath.Join(w.Dir, "claude")
	w.Env = append(w.Env, "CLAUDE_CONFIG_DIR="+moved)
	contextSession(w, moved, 130_000)
	c := w.ServeAs("claude-code", "--workspace", w.Workspace)
	rig.Contains(t, c.OK("estimate_tokens", nil), `"estimated_tokens":130000`, `"status":"warning"`, `"method":"reported"`, "session-1.jsonl")
	rig.Contains(t, c.OK("suggest_cleanup", nil), `"type":"verbose_output"`, "npm install", `"location":"line 3"`)
	rig.Contains(t, w.Run("doctor").Stdout, "claude-code: 1")

	w.Write(".carryover.yaml", "plugins:\n  context:\n    limit: 1000000\n    warning: 5\n    critical: 12.5\n")
	rig.Contains(t, w.OK("tokens", "--json"), "1000000", `"critical"`)

	w.Configure("transcripts: false\n")
	rig.Contains(t, w.Serve("--workspace", w.Workspace).Fail("estimate_tokens", nil), "transcripts is false", "as text")
}

func TestContextSummarizesTheSessionAndChecksADraft(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	contextSession(w, filepath.Join(w.UserHome, ".claude"), 1000)
	rig.Contains(t, w.ServeAs("claude-code", "--workspace", w.Workspace).OK("summarize_context", nil), `## Main Objective\nAdd CSV export.`, "session-1.jsonl")

	w.Write("chat.md", "User: Add CSV export. Never change the schema.\n\nAssistant: I added the export in `csv.go`. We still need to quote the commas.\n")
	summary := w.OK("summarize", "--transcript-path", "chat.md")
	rig.Contains(t, summary, "## Modified Files\n- `csv.go`", "## Next Steps\n- quote the commas", "Never change the schema.")
	if again := w.Pipe(summary, "summarize", "-"); again.Stdout != summary {
		t.Errorf("the summary of\n%s\nis %+v", summary, again)
	}
	rig.Contains(t, w.OK("summarize", "--transcript-path", "chat.md", "--draft-summary", "## Main Objective\nAdd CSV export.", "--json"),
		"modified files: csv.go", "open tasks: quote the commas")
}

func TestContextCountsLargeText(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	c := w.Serve("--workspace", w.Workspace)
	got := rig.Call[struct {
		Tokens int `json:"estimated_tokens"`
	}](c, "estimate_tokens", rig.Args{"text": strings.Repeat(" information", 700_000)})
	if got.Tokens != 700_000 {
		t.Errorf("8 MiB of one-token words count as %d", got.Tokens)
	}
}

func TestContextExportStaysOutOfGitAndLoads(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	const summary = "## Main Objective\n\nAdd CSV export.\n\n## Resume Here\n\nQuote the commas.\n"
	if outcome := w.Pipe(summary, "export", "-", "--subject", "Экспорт CSV"); outcome.Code != 0 {
		t.Fatal(outcome)
	}
	if status := w.Git("status", "--porcelain"); status != "" {
		t.Errorf("git sees %q", status)
	}
	c := w.Serve("--workspace", w.Workspace)
	listed := rig.Call[struct {
		Sessions []struct {
			FileName           string `json:"file_name"`
			Subject, Objective string
		}
	}](c, "load_session", nil).Sessions
	if len(listed) != 1 || listed[0].Subject != "экспорт-csv" || listed[0].Objective != "Add CSV export." {
		t.Fatalf("the list is %+v", listed)
	}
	if got := w.OK("load", listed[0].FileName); got != summary {
		t.Errorf("loaded %q", got)
	}
	rig.Contains(t, w.OK("load"), listed[0].FileName)

	prompt, err := c.GetPrompt(t.Context(), &mcp.GetPromptParams{Name: "export"})
	w.Must(err)
	rig.Contains(t, prompt.Messages[0].Content.(*mcp.TextContent).Text, "summarize_context", "export_summary")
}

func TestContextPromptHookWarnsOnce(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	for _, step := range []struct {
		tokens int
		want   string
	}{{100_000, ""}, {130_000, "65% full"}, {140_000, ""}, {190_000, "95% full"}, {195_000, ""}} {
		event, err := json.Marshal(map[string]string{
			"hook_event_name": "UserPromptSubmit", "session_id": "session-1", "cwd": w.Workspace,
			"transcript_path": contextSession(w, filepath.Join(w.UserHome, ".claude"), step.tokens),
		})
		w.Must(err)
		outcome := w.Pipe(string(event), "hook", "claude-code")
		if outcome.Code != 0 || !strings.Contains(outcome.Stdout, step.want) || step.want == "" && strings.Contains(outcome.Stdout, "full") {
			t.Errorf("at %d tokens: %+v", step.tokens, outcome)
		}
	}
	if status := w.Git("status", "--porcelain", "--ignored"); status != "" {
		t.Errorf("the hook wrote %q", status)
	}
}
