package contextmgr

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/carryover/carryover/sdk"
	"github.com/carryover/carryover/sdk/sdktest"
)

func TestEstimate(t *testing.T) {
	p := sdktest.Start(t, sdktest.Options{Client: "claude-code"})
	const codex = `{"type":"event_msg","payload":{"type":"token_count","info":{"last_token_usage":{"total_tokens":150000},"model_context_window":300000}}}`
	const kiro = `{"id":"a","payload":{"type":"session_metadata","key":"contextUsage","value":{"usagePercentage":61.125}}}`
	for name, c := range map[string]struct {
		log            string
		limit          int
		tokens, window int
		percent        float64
		status         status
		method, note   string
	}{
		"below the warning":   {usageRecord(119_000), 0, 119_000, 200_000, 59.5, statusOK, "reported", ""},
		"at the warning":      {usageRecord(120_000), 0, 120_000, 200_000, 60, statusWarning, "reported", ""},
		"a large window":      {modelRecord("claude-opus-5-6", 170_000), 0, 170_000, 1_000_000, 17, statusOK, "reported", ""},
		"an unknown window":   {modelRecord("claude-opus-4-6", 170_000), 0, 170_000, 200_000, 85, statusUnknown, "reported", "If the window is 200,000 tokens: At the next"},
		"room in any window":  {modelRecord("claude-opus-4-6", 20_000), 0, 20_000, 200_000, 10, statusOK, "reported", "assume 200,000"},
		"at the critical":     {usageRecord(180_000), 0, 180_000, 200_000, 90, statusWarning, "reported", ""},
		"above the critical":  {usageRecord(180_100), 0, 180_100, 200_000, 90.05, statusCritical, "reported", "export_summary now"},
		"above the window":    {usageRecord(300_000), 0, 300_000, 1_000_000, 30, statusOK, "reported", ""},
		"the caller's limit":  {usageRecord(300_000), 400_000, 300_000, 400_000, 75, statusWarning, "reported", ""},
		"the client's window": {codex, 0, 150_000, 300_000, 50, statusOK, "reported", ""},
		"only a percentage":   {kiro, 0, 122_250, 200_000, 61.125, statusWarning, "reported", ""},
		"just compacted": {typedRecord("long ago") + usageRecord(190_000) + compactionRecord + typedRecord("hello world"),
			100, 2, 100, 2, statusOK, "tokenizer", "since it compacted"},
		"no figure": {typedRecord("hello world"), 0, 2, 200_000, 0, statusOK, "tokenizer", "Real use is higher"},
		"plain":     {"hello world", 1, 2, 1, 200, statusCritical, "tokenizer", ""},
	} {
		put(t, filepath.Join(p.Workspace, "log"), c.log)
		got := sdktest.Call[estimateResult](t, p, estimateName, args{"transcript_path": "log", "context_limit": c.limit})
		want := estimateResult{c.tokens, c.window, c.percent, c.status, got.Recommendation, c.method, got.Source, false}
		if got != want || !strings.Contains(got.Recommendation, c.note) {
			t.Errorf("%s: got %+v, want %+v with %q", name, got, want, c.note)
		}
	}
}

func TestEstimateFindsTheSession(t *testing.T) {
	p := sdktest.Start(t, sdktest.Options{Client: "claude-code", Settings: args{"limit": 1000, "warning": 10, "critical": 20}})
	log := putSession(t, p, "a", usageRecord(150))
	got := sdktest.Call[estimateResult](t, p, estimateName, nil)
	if got.Status != statusWarning || got.Source != "claude-code transcript "+log {
		t.Errorf("%+v", got)
	}
}

func TestNoToolTakesAnotherClientsSession(t *testing.T) {
	p := sdktest.Start(t, sdktest.Options{Client: "claude-desktop"})
	putSession(t, p, "a", typedRecord("Add tides."), usageRecord(150))
	for _, tool := range []string{estimateName, summarizeName, cleanupName} {
		if err := p.Call(t.Context(), tool, nil, nil); err == nil || !strings.Contains(err.Error(), "in the logs of claude-desktop") {
			t.Errorf("%s gave %v", tool, err)
		}
	}
}

func TestAProgramIsToldWhoseSessionItGets(t *testing.T) {
	p := sdktest.Start(t, sdktest.Options{Client: "nightly-report"})
	putSession(t, p, "a", typedRecord("Add tides."), usageRecord(190_000))
	if got := sdktest.Call[estimateResult](t, p, estimateName, nil); !strings.HasPrefix(got.Recommendation, "This is the workspace's newest session, in claude-code") {
		t.Errorf("%+v", got)
	}
	if got := sdktest.Call[summarizeResult](t, p, summarizeName, nil); !strings.Contains(strings.Join(got.Warnings, ""), "not the caller's") {
		t.Errorf("%+v", got)
	}
}

func TestMeterExtrapolatesPastItsLimit(t *testing.T) {
	m := meter{bytes: maxCounted, tokens: maxCounted / 4}
	if got := m.count(strings.Repeat("x", 400)); got != 100 || !m.extrapolated {
		t.Errorf("%d tokens, %+v", got, m)
	}
}

func expectWarning(t *testing.T, p *sdktest.Plugin, log, want string) {
	t.Helper()
	got, err := p.Prompt(t.Context(), sdk.Hook{TranscriptPath: log})
	if err != nil || !strings.Contains(got, want) || want == "" && got != "" {
		t.Errorf("the hook gave %q, %v; want %q", got, err, want)
	}
}

func TestHookWarnsOnceForEachCrossing(t *testing.T) {
	p := sdktest.Start(t, sdktest.Options{Client: "claude-code"})
	expectWarning(t, p, putSession(t, p, "other", usageRecord(130_000)), "65% full")
	for _, step := range []struct{ record, want string }{
		{typedRecord(strings.Repeat("word ", 200_000)), ""}, // long, but nothing is reported
		{usageRecord(100_000), ""},
		{usageRecord(130_000), "65% full (130000 of 200000 tokens). At the next natural break"},
		{usageRecord(140_000), ""},
		{usageRecord(190_000), "export_summary now"},
		{usageRecord(195_000), ""},
		{usageRecord(170_000), ""},
		{compactionRecord, ""},
		{usageRecord(130_000), "65% full"},
		{usageRecord(250_000), ""},
		{compactionRecord, ""},
		{usageRecord(130_000), ""}, // the window is now known to be larger
		{usageRecord(650_000), "65% full"},
	} {
		expectWarning(t, p, putSession(t, p, "a", step.record), step.want)
	}
	if entries, _ := os.ReadDir(p.Workspace); len(entries) > 0 {
		t.Errorf("the hook wrote %v in the workspace", entries)
	}
}

func TestHookNeverWarnsFromAGuessedWindow(t *testing.T) {
	p := sdktest.Start(t, sdktest.Options{Client: "claude-code"})
	for _, model := range []string{"claude-opus-5-6", "claude-opus-4-6", "unheard-of"} {
		expectWarning(t, p, putSession(t, p, model, modelRecord(model, 190_000)), "")
		expectWarning(t, p, putSession(t, p, model, modelRecord(model, 700_000)), "70% full")
	}
	told := sdktest.Start(t, sdktest.Options{Client: "claude-code", Settings: args{"limit": 200_000}})
	expectWarning(t, told, putSession(t, told, "a", modelRecord("claude-opus-4-6", 130_000)), "65% full")
}

func TestHookFiredTwiceWarnsOnce(t *testing.T) {
	first := sdktest.Start(t, sdktest.Options{})
	second := sdktest.Start(t, sdktest.Options{Workspace: first.Workspace, UserHome: first.UserHome})
	log := putSession(t, first, "a", usageRecord(130_000))
	var warnings atomic.Int32
	var group sync.WaitGroup
	for _, p := range []*sdktest.Plugin{first, second, first, second} {
		group.Go(func() {
			if text, _ := p.Prompt(t.Context(), sdk.Hook{TranscriptPath: log}); text != "" {
				warnings.Add(1)
			}
		})
	}
	group.Wait()
	if warnings.Load() != 1 {
		t.Errorf("%d warnings", warnings.Load())
	}
}

func TestHookUsesOnlyItsOwnSession(t *testing.T) {
	p := sdktest.Start(t, sdktest.Options{Client: "claude-code"})
	full := putSession(t, p, "full", usageRecord(190_000))
	expectWarning(t, p, filepath.Join(filepath.Dir(full), "not-yet.jsonl"), "")
	expectWarning(t, p, filepath.Join(filepath.Dir(full), "..", "new-project", "not-yet.jsonl"), "")
	for id, warns := range map[string]bool{"not-yet": false, "full": true} {
		if text, err := p.Prompt(t.Context(), sdk.Hook{SessionID: id}); err != nil || (text != "") != warns {
			t.Errorf("session %s: %q, %v", id, text, err)
		}
	}
}

func TestHookForgetsOldSessions(t *testing.T) {
	p := sdktest.Start(t, sdktest.Options{})
	old := put(t, filepath.Join(p.Home, "state", "context", "old.json"), "{}")
	then := time.Now().Add(-alertLife - time.Hour)
	if err := os.Chtimes(old, then, then); err != nil {
		t.Fatal(err)
	}
	expectWarning(t, p, putSession(t, p, "a", usageRecord(130_000)), "65% full")
	if entries, _ := os.ReadDir(filepath.Dir(old)); len(entries) != 1 || entries[0].Name() == "old.json" {
		t.Errorf("the state is %v", entries)
	}
}
