//go:build dev && linux

package realclients

import (
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/carryover/carryover/host/e2e/rig"
)

func TestContinueStartsAnotherAgentAtTheTerminal(t *testing.T) {
	eachPair(t, func(t *testing.T, first, second agent) {
		d := newDesk(t, nil, first, second)
		d.cutOff(first)

		d.model.play(second.write(d.Path("moon.go"), "package marina\n"), step{text: "The moon is in."})
		command := d.Command(append([]string{"continue", second.Name, "--"}, second.flags...)...)
		command.Env = d.env(second)
		screen := watch(d.StartAtTerminal(command))
		// The next brief tells of the new work as soon as the agent has logged it.
		var brief string
		for start := time.Now(); !strings.Contains(brief, "The moon is in.") && time.Since(start) < patience; time.Sleep(time.Second) {
			if len(d.model.heard()) == 2 {
				brief = d.OK("resume")
			}
		}
		d.endProcesses()
		_ = command.Wait() // it was killed
		if !strings.Contains(brief, "The moon is in.") {
			t.Fatalf("%s took %d of 2 steps. The brief is:\n%s\nIt showed:\n%s", second.Title, len(d.model.heard()), brief, <-screen)
		}
		d.expectBrief(d.model.heard()[1], first)
		rig.Contains(t, brief, briefMark+" ("+second.Name, "moon.go", "(in an earlier session) "+task)
		rig.Lacks(t, brief, "Continue the work in the Carryover brief")
	})
}

var escape = regexp.MustCompile(`(\x1b\[[0-?]*[ -/]*[@-~]|\s)+`)

// watch plays the terminal, which is asked where its cursor is and what it is, and the person,
// whom Qwen Code asks to approve the server. At its end it gives the last text shown.
func watch(terminal *os.File) <-chan string {
	screen := make(chan string, 1)
	go func() {
		var shown []byte
		buffer := make([]byte, 1<<16)
		for {
			n, err := terminal.Read(buffer)
			if err != nil {
				text := escape.ReplaceAllString(string(shown), " ")
				screen <- text[max(len(text)-2000, 0):]
				return
			}
			shown = append(shown, buffer[:n]...)
			for question, answer := range map[string]string{"\x1b[6n": "\x1b[1;1R", "\x1b[c": "\x1b[?62c"} {
				if strings.Contains(string(buffer[:n]), question) {
					_, _ = terminal.WriteString(answer) // the next Read sees that it is closed
				}
			}
			if strings.Contains(string(buffer[:n]), "Approve this server") {
				time.AfterFunc(time.Second, func() { _, _ = terminal.WriteString("\r") }) // a dialog takes no key at once
			}
		}
	}()
	return screen
}
