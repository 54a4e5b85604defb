package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/carryover/carryover/host/e2e/rig"
)

// hookWorld has a closed session, and runs commands from outside the project.
func hookWorld(t *testing.T) (w *rig.World, project string) {
	t.Parallel()
	w = rig.New(t)
	w.Write("src/main.go", "package main\n")
	w.OK("call", "end_session", `{"conversationSummary": "Began the exporter", "nextSteps": ["Paginate the invoice export"]}`)
	project, w.Workspace = w.Workspace, w.UserHome
	return w, project
}

func hookJSON(fields rig.Args) string {
	text, _ := json.Marshal(fields)
	return string(text)
}

func hookCursorStart(project string) string {
	return hookJSON(rig.Args{"hook_event_name": "sessionStart", "conversation_id": "c", "cursor_version": "3.0", "workspace_roots": []string{project}})
}

func TestHookInjectsTheBriefInEachDialect(t *testing.T) {
	w, project := hookWorld(t)
	const nested = `{"hookSpecificOutput":{"hookEventName":"SessionStart","additionalContext":"`
	start := func(session, source string) string {
		return hookJSON(rig.Args{"hook_event_name": "SessionStart", "source": source, "session_id": session, "cwd": filepath.Join(project, "src")})
	}
	for _, c := range []struct{ client, event, opening string }{
		{"claude-code", start("a", "startup"), nested},
		{"claude-code", start("a", "compact"), nested},
		{"codex", start("b", "clear"), nested},
		{"gemini", start("d", "startup"), nested},
		{"vscode", start("e", "new"), nested},
		{"kiro", start("f", ""), "<carryover-brief>"},
		{"cursor", "\uFEFF\uFEFF" + hookCursorStart(project), `{"additional_context":"`},
	} {
		got := w.Pipe(c.event, "hook", c.client)
		if got.Code != 0 || got.Stderr != "" || !strings.HasPrefix(got.Stdout, c.opening) || !strings.Contains(got.Stdout, "Paginate the invoice export") {
			t.Errorf("%s: %+v", c.event, got)
		}
	}
	w.Workspace = project
	if status := w.Git("status", "--porcelain", "--ignored"); status != "" || w.Git("rev-list", "--count", "HEAD") != "1" {
		t.Errorf("hooks changed the workspace:\n%s", status)
	}
}

func TestHookAsInitWroteItRunsWithoutPath(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it needs a POSIX shell")
	}
	w, project := hookWorld(t)
	w.OK("init", "--global", "cursor")
	var config struct {
		Hooks map[string][]struct{ Command string }
	}
	w.Must(json.Unmarshal([]byte(w.Read(".cursor/hooks.json")), &config))
	shell := w.Program("/bin/sh", "-c", config.Hooks["sessionStart"][0].Command)
	shell.Dir, shell.Env, shell.Stdin = w.Path(".cursor"), initWithoutPath(w), strings.NewReader(hookCursorStart(project))
	out, err := shell.Output()
	w.Must(err)
	rig.Contains(t, string(out), "Paginate the invoice export")
}

func TestHookInjectsOnceWhenCursorAlsoRunsClaudeCodesHooks(t *testing.T) {
	w, project := hookWorld(t)
	outcomes := make([]rig.Outcome, 2)
	var hooks sync.WaitGroup
	for i, client := range []string{"cursor", "claude-code"} {
		hooks.Go(func() { outcomes[i] = w.Pipe(hookCursorStart(project), "hook", client) })
	}
	hooks.Wait()
	if both := outcomes[0].Stdout + outcomes[1].Stdout; strings.Count(both, `{"additional_context"`) != 1 || strings.Count(both, "\n") != 1 {
		t.Errorf("%+v", outcomes)
	}
}

func TestHookWarnsOncePerThreshold(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	path := filepath.Join(w.UserHome, ".claude", "projects", "project", "s.jsonl")
	event := hookJSON(rig.Args{"hook_event_name": "UserPromptSubmit", "session_id": "s", "cwd": w.Workspace, "transcript_path": path})
	log := hookJSON(rig.Args{"type": "user", "sessionId": "s", "cwd": w.Workspace, "message": rig.Args{"role": "user", "content": "Add paging"}}) + "\n"
	for i, step := range []struct {
		tokens int
		want   string
	}{{20000, ""}, {130000, "65% full"}, {140000, ""}, {190000, "95% full"}, {192000, ""}} {
		log += hookJSON(rig.Args{"type": "assistant", "sessionId": "s", "cwd": w.Workspace, "message": rig.Args{
			"id": fmt.Sprint("m", i), "role": "assistant", "model": "claude-haiku-4-5", "content": []rig.Args{{"type": "text", "text": "Done."}}, "usage": rig.Args{"input_tokens": step.tokens},
		}}) + "\n"
		w.Write(path, log)
		got := w.Pipe(event, "hook", "claude-code").Stdout
		if (got == "") != (step.want == "") || !strings.Contains(got, step.want) || got != "" && !strings.Contains(got, `"UserPromptSubmit"`) {
			t.Errorf("at %d tokens: %q, want %q", step.tokens, got, step.want)
		}
	}
}

func TestHookAlwaysExitsZero(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	start := `{"hook_event_name": "SessionStart", "cwd": "/no/such/folder"}`
	for _, c := range []struct {
		input, args string
		silent      bool
	}{
		{"", "claude-code", true}, {"not JSON", "cursor", true}, {`{"cwd": 3}`, "codex", true}, {start, "gemini", true},
		{`{"hook_event_name": "Stop"}`, "claude-code", true}, {start, "claude-desktop", true}, {start, "codex --set nonsense", true},
		{start, "", false}, {start, "emacs", false}, {start, "codex extra", false}, {start, "codex --nonsense", false},
	} {
		got := w.Pipe(c.input, append([]string{"hook"}, strings.Fields(c.args)...)...)
		if got.Code != 0 || got.Stdout != "" || (got.Stderr == "") != c.silent {
			t.Errorf("hook %s < %q: %+v", c.args, c.input, got)
		}
	}
}

func TestHookSaysWhyItIsSilentWhenAsked(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.Write(".carryover.yaml", "plugins: [")
	got := w.Pipe(`{"hook_event_name": "SessionStart"}`, "hook", "claude-code", "--log-level", "info")
	rig.Contains(t, got.Stderr, ".carryover.yaml cannot be used", "no answer")
}

func TestHookGivesUpSilentlyOnInputThatNeverComes(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	command := w.Command("hook", "claude-code")
	_, err := command.StdinPipe()
	w.Must(err)
	if out, err := command.CombinedOutput(); err != nil || len(out) > 0 {
		t.Errorf("%q, %v", out, err)
	}
}

func TestHookThatRunsOutOfTimeSendsTheAgentToResume(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the slow git is a shell script")
	}
	w, project := hookWorld(t)
	slow := filepath.Join(w.Dir, "slow", "git")
	w.Write(slow, "#!/bin/sh\nexec /bin/sleep 6\n")
	w.Must(os.Chmod(slow, 0o700))
	command := w.Command("hook", "claude-code")
	command.Env = append(command.Env, "PATH="+filepath.Dir(slow))
	command.Stdin = strings.NewReader(hookJSON(rig.Args{"hook_event_name": "SessionStart", "session_id": "a", "cwd": project}))
	out, err := command.Output()
	if err != nil || !json.Valid(out) {
		t.Fatalf("%q, %v", out, err)
	}
	rig.Contains(t, string(out), "ran out of time", "Call resume_session")
}

func TestHookTellsOfALimitOnce(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	const limit = `{"hook_event_name": "StopFailure", "error": "rate_limit", "session_id": "s"}`
	rig.Contains(t, w.Pipe(limit, "hook", "claude-code").Stdout, "terminalSequence", "carryover continue")
	if again := w.Pipe(limit, "hook", "claude-code"); again.Stdout != "" || again.Code != 0 {
		t.Errorf("%+v", again)
	}
}
