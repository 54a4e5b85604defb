package e2e

import (
	"testing"

	"github.com/carryover/carryover/host/e2e/rig"
)

func TestContinueAtATerminalOffersSessionsAndAgents(t *testing.T) {
	w := cutOff(t, "claude", "codex", "qwen")
	w.OK("init", "claude-code", "qwen")
	screen, _ := atTerminal(w, []string{"\r", "\r"}, "continue")
	rig.Contains(t, screen, "Which work", "Export `touch ran`", "claude-code (where the work stopped)", "codex (Carryover is not set up", "qwen in ")
	rig.Lacks(t, screen, "gemini")

	screen, _ = atTerminal(w, []string{"2\r", "codex\r"}, "continue")
	rig.Contains(t, screen, "codex in ", "export.go")

	screen, code := atTerminal(w, []string{"\r", "\x03"}, "continue")
	if rig.Contains(t, screen, "no agent is started"); code != 1 {
		t.Errorf("exit %d", code)
	}
}
