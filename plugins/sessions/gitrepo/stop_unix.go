//go:build unix

package gitrepo

import (
	"os/exec"
	"syscall"
)

// stopGently has git and its children end by SIGTERM. In a group of its own,
// git is out of reach of a SIGKILL for the plugin's.
func stopGently(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	endWithParent(cmd.SysProcAttr)
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
}
