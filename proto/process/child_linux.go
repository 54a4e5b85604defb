package process

import (
	"os/exec"
	"syscall"
)

// dieWithParent also ends a plugin that hangs before it watches its stdin.
func dieWithParent(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
}
