package terminal

import (
	"errors"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"github.com/jedib0t/go-pretty/v6/text"
)

// Page shows rendered text in the user's pager if it is taller than the window,
// and reports whether it did.
func (s Screen) Page(rendered string) bool {
	program, chosen := os.LookupEnv("PAGER")
	if !chosen {
		program = "less"
	}
	words := strings.Fields(program)
	if !s.Decorated || len(words) == 0 || s.holds(rendered) {
		return false
	}
	if runtime.GOOS != "windows" {
		words = []string{"/bin/sh", "-c", program} // as for git, it may have quotes and pipes
	}
	pager := exec.Command(words[0], words[1:]...)
	pager.Stdin, pager.Stdout = strings.NewReader(rendered), os.Stdout
	if chosen {
		pager.Stderr = os.Stderr
	}
	// less then shows the colours, and leaves the text on the screen.
	options, hasOptions := os.LookupEnv("LESS")
	if !hasOptions {
		options = "-FX"
	}
	pager.Env = append(os.Environ(), "LESS=-R "+options)
	err := pager.Run()
	const cannotRun, notFound = 126, 127 // the shell's statuses
	if exit, ran := errors.AsType[*exec.ExitError](err); ran {
		return exit.ExitCode() != cannotRun && exit.ExitCode() != notFound
	}
	return err == nil
}

// holds reports whether the window has room for a text and the next prompt.
func (s Screen) holds(rendered string) bool {
	rows := 1
	for line := range strings.Lines(rendered) {
		if rows += 1 + max(text.StringWidthWithoutEscSequences(line)-1, 0)/s.Width; rows > s.Height {
			return false
		}
	}
	return true
}
