package rig

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// StartAtTerminal starts a command in a session of its own, on a pseudo-terminal of 80 by 24.
// What is written to the result is typed, and what is read from it is the screen, whose end is an error.
func (w *World) StartAtTerminal(command *exec.Cmd) *os.File {
	w.t.Helper()
	keyboard, err := os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0)
	w.Must(err)
	w.t.Cleanup(func() { _ = keyboard.Close() })
	w.Must(unix.IoctlSetPointerInt(int(keyboard.Fd()), unix.TIOCSPTLCK, 0))
	w.Must(unix.IoctlSetWinsize(int(keyboard.Fd()), unix.TIOCSWINSZ, &unix.Winsize{Row: 24, Col: 80}))
	number, err := unix.IoctlGetInt(int(keyboard.Fd()), unix.TIOCGPTN)
	w.Must(err)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|syscall.O_NOCTTY, 0)
	w.Must(err)

	command.Stdin, command.Stdout, command.Stderr = terminal, terminal, terminal
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	w.Must(command.Start())
	w.Must(terminal.Close())
	return keyboard
}
