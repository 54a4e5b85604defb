//go:build unix

package gitrepo

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"syscall"
)

const shell = "/bin/sh"

// watchdogScript reads git's process id, which is that of its group too, and
// stops the group once stdin ends. At its end it runs followScript, if git had that.
//
// Git removes its locks on a signal, except one that it is just creating. After
// half a second it has finished or waits for a hook, and a signal is safe. That
// is SIGINT, on which hooks put back the work that they set aside. What is
// still there three seconds later gets SIGTERM, and then SIGKILL.
const watchdogScript = `read -r git || exit
read -r _
trap "$` + followVariable + `" EXIT
for _ in 1 2 3 4 5 6 7 8 9 10; do
	sleep 0.05
	kill -0 $git || exit
done
kill -INT -$git
for _ in 1 2 3 4 5 6 7 8 9 10 11 12; do
	sleep 0.25
	kill -0 -$git || exit
done
kill -TERM -$git
sleep 0.5
kill -KILL -$git`

// announceScript becomes git, once the watchdog has its process id.
const announceScript = `echo $$ >&3; exec "$0" "$@" 3>&-`

// runWatched runs git, and discards its input when that is no longer in use. If
// the call or this process ends first, a shell stops git, as it can outlive both.
func runWatched(ctx context.Context, cmd *exec.Cmd, input *os.File) error {
	watchdog, lifeline, err := startWatchdog(cmd, input)
	if err != nil {
		discardFile(input)
		return err
	}
	defer lifeline.Close()
	cmd.Path, cmd.Args = shell, append([]string{shell, "-c", announceScript, cmd.Path}, cmd.Args[1:]...)
	cmd.ExtraFiles, cmd.Cancel = []*os.File{lifeline}, lifeline.Close
	// Without a terminal a prompt fails at once. In a mere group of its own, git would be suspended.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	err = cmd.Run()

	finish := func() { _ = watchdog.Wait(); discardFile(input) } // its status means nothing
	if ctx.Err() != nil && cmd.ProcessState != nil && !cmd.ProcessState.Success() {
		go finish() // hooks may still be tidying up
		return err
	}
	_ = syscall.Kill(-watchdog.Process.Pid, syscall.SIGKILL)
	finish()
	return err
}

// startWatchdog has the watchdog keep input in use, so that the next close waits for the hooks too.
func startWatchdog(git *exec.Cmd, input *os.File) (watchdog *exec.Cmd, lifeline *os.File, err error) {
	stdin, lifeline, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	defer stdin.Close()
	watchdog = exec.Command(shell, "-c", watchdogScript)
	watchdog.Dir, watchdog.Env = git.Dir, git.Env
	watchdog.Stdin, watchdog.ExtraFiles, watchdog.SysProcAttr = stdin, []*os.File{input}, &syscall.SysProcAttr{Setpgid: true}
	if err = watchdog.Start(); err != nil {
		_ = lifeline.Close()
	}
	return watchdog, lifeline, err
}

// markInUse lasts until every process has closed the file. A disk without locks refuses.
func markInUse(file *os.File) { _ = syscall.Flock(int(file.Fd()), syscall.LOCK_EX) }

func removeUnlessInUse(path string) (unused bool) {
	if file, err := os.OpenFile(path, os.O_RDWR, 0); err == nil {
		defer file.Close()
		if errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
			return false
		}
	}
	_ = os.Remove(path)
	return true
}
