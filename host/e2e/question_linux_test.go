package e2e

import (
	"bufio"
	"io"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/carryover/carryover/host/e2e/rig"
)

// atTerminal runs carryover on a pseudo-terminal, types one answer at each prompt, and returns the text without its colours.
func atTerminal(w *rig.World, answers []string, args ...string) (screen string, code int) {
	screen, code = onTerminal(w, w.Command(args...), answers)
	return withoutColours(screen), code
}

func withoutColours(screen string) string {
	return regexp.MustCompile("\x1b\\[[0-9;]*m").ReplaceAllString(screen, "")
}

// onTerminal runs a command on a pseudo-terminal, and returns all that it wrote there.
func onTerminal(w *rig.World, command *exec.Cmd, answers []string) (screen string, code int) {
	keyboard := w.StartAtTerminal(command)
	defer time.AfterFunc(time.Minute, func() { _ = command.Process.Kill() }).Stop()

	output := bufio.NewReader(keyboard)
	for err := error(nil); err == nil; { // the terminal's end is an error
		var part string
		part, err = output.ReadString(':')
		if screen += part; strings.Contains(part, "press Enter") && len(answers) > 0 {
			_, err = io.WriteString(keyboard, answers[0])
			answers = answers[1:]
		}
	}
	_ = command.Wait() // the status is returned
	return strings.ReplaceAll(screen, "\r\n", "\n"), command.ProcessState.ExitCode()
}

func TestAFirstInitAtATerminalAsks(t *testing.T) {
	t.Parallel()
	const question = "How much should Carryover keep"
	for name, answers := range map[string][]string{"shared": {"\r"}, "private": {"maybe\r", " Private \r"}, "full": {"3\r"}} {
		w := withRules(t)
		screen, code := atTerminal(w, answers, "init", "codex")
		rig.Contains(t, screen, question, "shared (recommended)", "Profile: "+name)
		rig.Contains(t, w.Run("doctor").Stdout, "profile: "+name)
		again, codeAgain := atTerminal(w, nil, "init", "gemini")
		if rig.Lacks(t, again, question); code != 0 || codeAgain != 0 {
			t.Errorf("%s: exit %d, then %d", name, code, codeAgain)
		}
	}

	w := withRules(t)
	for _, key := range []string{"\x03", "\x04"} { // Ctrl-C and Ctrl-D
		screen, code := atTerminal(w, []string{key}, "init", "codex")
		if rig.Contains(t, screen, "nothing is changed"); code != 1 {
			t.Errorf("%q: exit %d", key, code)
		}
		wantTree(t, w, "AGENTS.md")
	}
	rig.Lacks(t, w.OK("init", "codex"), question)
	rig.Contains(t, w.Run("doctor").Stdout, "profile: full, as none was chosen")
}
