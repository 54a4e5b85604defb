package contextmgr

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/carryover/carryover/sdk/sdktest"
)

func TestMain(m *testing.M) { sdktest.Main(m, Plugin()) }

type args = map[string]any

func put(t *testing.T, path, content string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

func jsonText(value any) string {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(encoded)
}

// putSession writes a Claude Code transcript of the plugin's workspace.
func putSession(t *testing.T, p *sdktest.Plugin, id string, records ...string) string {
	t.Helper()
	project := regexp.MustCompile(`[^a-zA-Z0-9]`).ReplaceAllString(p.Workspace, "-")
	first := `{"parentUuid":null,"type":"system","cwd":` + jsonText(p.Workspace) + "}\n"
	return put(t, filepath.Join(p.UserHome, ".claude", "projects", project, id+".jsonl"), first+strings.Join(records, ""))
}

func typedRecord(text string) string {
	return `{"type":"user","message":{"content":` + jsonText(text) + "}}\n"
}

// usageRecord is of a model with a window of 200,000 tokens.
func usageRecord(tokens int) string { return modelRecord("claude-haiku-4-5", tokens) }

func modelRecord(model string, tokens int) string {
	return fmt.Sprintf(`{"type":"assistant","message":{"model":%q,"usage":{"input_tokens":1,"cache_read_input_tokens":%d}}}`+"\n", model, tokens-1)
}

// toolRecords is a call and its result, on two lines.
func toolRecords(tool string, input args, output string, failed bool) string {
	return fmt.Sprintf(`{"type":"assistant","message":{"content":[{"type":"tool_use","id":"x","name":%q,"input":%s}]}}`+"\n"+
		`{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"x","content":%s,"is_error":%t}]}}`+"\n",
		tool, jsonText(input), jsonText(output), failed)
}

const compactionRecord = `{"type":"system","subtype":"compact_boundary"}` + "\n"

func madeUpToken() string { return "ghp" + "_" + "x7Qm2Lr9Vb4Nz8Kc" + "1Hs5Td3Wf6Yg0Jp2Ae9U" }

func expectFailure(t *testing.T, p *sdktest.Plugin, tool string, arguments args, want string) {
	t.Helper()
	if err := p.Call(t.Context(), tool, arguments, nil); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%s %v gave %v; want an error with %q", tool, arguments, err, want)
	}
}

func TestSourceErrorsSayWhatToDo(t *testing.T) {
	p := sdktest.Start(t, sdktest.Options{})
	expectFailure(t, p, estimateName, nil, "pass the conversation as text")
	expectFailure(t, p, cleanupName, nil, "pass the conversation as session_text")
	expectFailure(t, p, estimateName, args{"text": "a", "transcript_path": "b"}, "not both")
	expectFailure(t, p, estimateName, args{"transcript_path": "absent.md"}, "does not exist")
	expectFailure(t, p, estimateName, args{"transcript_path": put(t, filepath.Join(p.UserHome, "a.txt"), "x")}, "must lie in the workspace")
	damaged := put(t, putSession(t, p, "a"), strings.Repeat("\x00", 9000))
	expectFailure(t, p, estimateName, nil, damaged+" is damaged")

	lost := sdktest.Start(t, sdktest.Options{NoWorkspace: true})
	expectFailure(t, lost, estimateName, nil, "pass workspace")
	expectFailure(t, lost, estimateName, args{"transcript_path": "chat.md"}, "pass workspace")
	if got := sdktest.Call[estimateResult](t, lost, estimateName, args{"text": "hello world"}); got.EstimatedTokens != 2 {
		t.Errorf("text without a workspace: %+v", got)
	}
}

func TestTranscriptsOff(t *testing.T) {
	p := sdktest.Start(t, sdktest.Options{NoTranscripts: true})
	log := putSession(t, p, "a", usageRecord(190_000))
	expectFailure(t, p, estimateName, nil, "transcripts is false")
	expectFailure(t, p, cleanupName, args{"transcript_path": log}, "transcripts is false")
	expectWarning(t, p, log, "")
	if findings, _ := p.Check(t.Context()); len(findings) != 1 || !strings.Contains(findings[0].Detail, "transcripts is false") {
		t.Errorf("findings: %v", findings)
	}
	put(t, filepath.Join(p.Workspace, "chat.md"), "hello world")
	if got := sdktest.Call[estimateResult](t, p, estimateName, args{"transcript_path": "chat.md"}); got.EstimatedTokens != 2 {
		t.Errorf("a file of the workspace: %+v", got)
	}
}

func TestCheck(t *testing.T) {
	p := sdktest.Start(t, sdktest.Options{Settings: args{"warning": 95}})
	putSession(t, p, "a", usageRecord(50_000))
	putSession(t, p, "b", usageRecord(50_000))
	findings, err := p.Check(t.Context())
	if err != nil || len(findings) != 2 {
		t.Fatal(findings, err)
	}
	if f := findings[0]; !regexp.MustCompile(`^claude-code: 2, .*25% full$`).MatchString(f.Detail) || f.Cure != "" {
		t.Errorf("transcripts: %+v", f)
	}
	if !strings.Contains(findings[1].Cure, "plugins.context.warning") {
		t.Errorf("thresholds: %+v", findings[1])
	}
}

func TestCheckNamesLogsThatCannotBeListed(t *testing.T) {
	p := sdktest.Start(t, sdktest.Options{})
	put(t, filepath.Join(p.UserHome, ".local", "share", "opencode", "opencode.db"), "This is no database.")
	if findings, err := p.Check(t.Context()); err != nil || len(findings) != 1 || findings[0].Cure == "" || !strings.Contains(findings[0].Detail, "opencode.db") {
		t.Error(findings, err)
	}
}
