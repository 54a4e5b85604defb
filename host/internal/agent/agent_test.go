package agent

import (
	"strings"
	"testing"

	"github.com/carryover/carryover/configs/clients"
)

func TestABatchFileIsGivenNothingThatCmdReads(t *testing.T) {
	for _, session := range []string{"", `3f9a" & calc`} {
		args := Start{Client: clients.Codex, Program: `C:\npm\codex.CMD`, Brief: "a & b\n%PATH%", Session: session}.arguments()
		prompt := args[len(args)-1]
		if strings.ContainsAny(prompt, "\n\"&|<>^%!()") || !strings.Contains(prompt, "resume_session") || strings.Contains(prompt, "3f9a") != (session != "") {
			t.Errorf("the prompt is %q", prompt)
		}
	}
}
