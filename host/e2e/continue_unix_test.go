//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/carryover/carryover/host/e2e/rig"
)

// agentScript shows where it runs and its arguments, and then runs what a test puts in THEN.
const agentScript = `#!/bin/sh
echo "${0##*/} in $(pwd -P)"
for argument; do printf '[%s]\n' "$argument"; done
start() { printf '{"hook_event_name":"SessionStart","session_id":"%s","source":"%s"}' "$1" "$2" | "$CARRYOVER" hook "$3"; }
eval "$THEN"
`

const hostileRequest = "Export `touch ran`; $(touch ran) \"it's\" to @.env"

// cutOff has these agents installed, and a session of Claude Code that a limit stopped.
func cutOff(t *testing.T, agents ...string) *rig.World {
	w := rig.New(t)
	bin := filepath.Join(w.UserHome, "my agents")
	for _, name := range agents {
		w.Write(filepath.Join(bin, name), agentScript)
		w.Must(os.Chmod(filepath.Join(bin, name), 0o755))
	}
	w.Env = append(initWithoutPath(w), "PATH="+bin+":/usr/bin:/bin", "CARRYOVER="+filepath.Join(w.Bin, "carryover"))
	logTurn(w, "first", hostileRequest, "export.go")
	return w
}

// logTurn writes a session of Claude Code in which one request led to one edit.
func logTurn(w *rig.World, session, request, file string) {
	line := func(role string, content any) string {
		return hookJSON(rig.Args{"type": role, "sessionId": session, "cwd": w.Workspace, "message": rig.Args{"role": role, "content": content}}) + "\n"
	}
	folder := strings.Map(func(r rune) rune {
		if strings.ContainsRune("/._ ", r) {
			return '-'
		}
		return r
	}, w.Workspace)
	w.Write(filepath.Join(w.UserHome, ".claude", "projects", folder, session+".jsonl"), line("user", request)+
		line("assistant", []rig.Args{{"type": "tool_use", "id": "t", "name": "Write", "input": rig.Args{"file_path": w.Path(file), "content": "x"}}})+
		line("user", []rig.Args{{"type": "tool_result", "tool_use_id": "t", "content": "ok"}}))
}

func TestContinueStartsEachAgentInTheProjectWithTheBriefAsText(t *testing.T) {
	w := cutOff(t, "claude", "codex", "gemini", "opencode", "copilot", "qwen", "cursor-agent", "kiro-cli")
	w.Write("src/main.go", "package main\n")
	top, err := filepath.EvalSymlinks(w.Workspace)
	w.Must(err)
	w.Workspace, w.Env = w.Path("src"), append(w.Env, "THEN=exit 7")
	for client, c := range map[string]struct{ program, before, mention string }{
		"claude":   {"claude", "[-m]\n[a b]\n[--]", `\@`},
		"codex":    {"codex", "[-m]\n[a b]\n[--]", "@"},
		"gemini":   {"gemini", "[-m]\n[a b]\n[--prompt-interactive]", `\@`},
		"opencode": {"opencode", "[-m]\n[a b]\n[--prompt]", "@"},
		"copilot":  {"copilot", "[-m]\n[a b]\n[--interactive]", `\@`},
		"qwen":     {"qwen", "[-m]\n[a b]\n[--prompt-interactive]", `\@`},
		"cursor":   {"cursor-agent", "[-m]\n[a b]\n[--]", `\@`},
		"kiro":     {"kiro-cli", "[chat]\n[-m]\n[a b]\n[--]", `\@`},
	} {
		got := w.Run("continue", client, "--", "-m", "a b")
		rig.Contains(t, got.Stdout, c.program+" in "+top+"\n"+c.before+"\n[Continue where", strings.Replace(hostileRequest, "@", c.mention, 1), "</carryover-prompt>]")
		if rig.Contains(t, got.Stderr, "carryover init"); got.Code != 7 {
			t.Errorf("%s: exit %d, and not the agent's", client, got.Code)
		}
	}
	if _, err := os.Stat(filepath.Join(top, "ran")); err == nil {
		t.Error("a shell read the brief")
	}
}

func TestContinueGivesTheBriefOnce(t *testing.T) {
	w := cutOff(t, "codex")
	env := w.Env
	for then, want := range map[string]int{
		"start a startup codex; start a startup codex":               1, // the project's hook and the user's
		"unset CARRYOVER_BRIEFED; start b startup codex":             1, // under a daemon
		"start c startup codex; start d startup codex":               2, // a new session
		"start e startup codex; start e compact codex":               2,
		"start f startup claude-code; start g startup codex; exit 0": 2, // an agent that it starts
	} {
		w.Env = append(env[:len(env):len(env)], "THEN="+then)
		if out := w.OK("continue", "codex"); strings.Count(out, "<carryover-brief>") != want {
			t.Errorf("%s: want %d briefs in\n%s", then, want, out)
		}
	}
	// An agent that ran no hook takes nothing from the next one.
	w.Env = env
	w.OK("continue", "codex")
	rig.Contains(t, w.Pipe(`{"hook_event_name":"SessionStart","session_id":"z"}`, "hook", "codex").Stdout, "export.go")
}

func TestAContinuedSessionIsContinuedInTurn(t *testing.T) {
	w := cutOff(t)
	logTurn(w, "second", w.OK("continue", "--print"), "quoting.go")
	next := w.OK("continue", "vscode", "--print")
	rig.Contains(t, next, "quoting.go", "Export `touch ran`")
	if strings.Count(next, "# Carryover brief") != 1 {
		t.Errorf("the earlier brief is quoted:\n%s", next)
	}
	sessions := decode[struct{ Sessions []struct{ ID, Title string } }](w, []byte(w.OK("log", "--json", "--file", "export.go"))).Sessions
	first := w.OK("continue", "--print", "--session", sessions[0].ID)
	rig.Contains(t, first, "export.go")
	rig.Lacks(t, first, "quoting.go")
}

func TestPrintedPromptLeavesTheBriefToAClientsHook(t *testing.T) {
	w := cutOff(t)
	w.OK("init", "cursor")
	printed := w.OK("continue", "--print", "cursor")
	rig.Contains(t, printed, "Call resume_session, unless")
	rig.Lacks(t, printed, "export.go")
	rig.Contains(t, w.OK("continue", "--print", "vscode"), "export.go")
}

func TestContinueSaysWhatToDoInstead(t *testing.T) {
	w := cutOff(t, "codex", "qwen")
	for args, want := range map[string]string{
		"":                         "installed agents (codex, qwen)",
		"vscode":                   "continue --print",
		"gemini":                   "gemini is not on PATH",
		"emacs":                    "unknown client",
		"codex exec":               "after --",
		"--print -- -m":            "starts no agent",
		"codex --session 0000beef": "0000beef",
	} {
		got := w.Run(append([]string{"continue"}, strings.Fields(args)...)...)
		if rig.Contains(t, got.Stderr, want); got.Code == 0 || got.Stdout != "" {
			t.Errorf("continue %s: %+v", args, got)
		}
	}
}
