//go:build unix

package gitrepo

import (
	"errors"
	"os"
	"os/exec"
	"sync"
	"syscall"
)

// stopGently has git and its children end by SIGTERM. In a group of its own,
// git is out of reach of a SIGKILL for the plugin's.
func stopGently(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	endWithParent(cmd.SysProcAttr)
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
}

// minderScript ends its own process group, half a second after its stdin ends.
const minderScript = "read -r _; sleep 0.5; kill -TERM 0"

// stopAfterGrace is stopGently for a git that takes the user's locks. Git
// removes them on SIGTERM, except one that it is just creating. After the grace
// it has finished or waits for a hook, and the signal is safe. A shell keeps
// the time, as this process may be dead. Call release when git has ended.
func stopAfterGrace(cmd *exec.Cmd) (release func(), err error) {
	minder := exec.Command("/bin/sh", "-c", minderScript)
	minder.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	lifeline, err := minder.StdinPipe()
	if err == nil {
		err = minder.Start()
	}
	if err != nil {
		return nil, err
	}
	wait := sync.OnceFunc(func() { _ = minder.Wait() }) // it always ends by a signal
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: minder.Process.Pid}
	// Waiting here holds back the SIGKILL that follows WaitDelay.
	cmd.Cancel = func() error { defer wait(); return lifeline.Close() }
	return func() { _ = minder.Process.Kill(); wait() }, nil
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
