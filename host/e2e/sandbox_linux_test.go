package e2e

import (
	"os/exec"
	"runtime"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/carryover/carryover/host/e2e/rig"
)

// withoutSockets runs a command that may bind no socket, as under Codex's filter of system calls.
func withoutSockets(t *testing.T, command *exec.Cmd) string {
	var out []byte
	done := make(chan error)
	go func() {
		runtime.LockOSThread() // the filtered thread ends with this goroutine
		filter := []unix.SockFilter{
			{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS},
			{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: unix.SYS_BIND, Jf: 1},
			{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)},
			{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW},
		}
		program := &unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
		_ = unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) // the next call fails without it
		if _, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(program))); errno != 0 {
			done <- errno
			return
		}
		out, _ = command.CombinedOutput()
		done <- nil
	}()
	if err := <-done; err != nil {
		t.Skip("no seccomp: ", err)
	}
	return string(out)
}

func TestACommandNamesTheSandboxThatRefusesItsSocket(t *testing.T) {
	t.Parallel()
	for _, variable := range []string{"CODEX_SANDBOX_NETWORK_DISABLED=1", "ANOTHER_SANDBOX=1"} {
		w := rig.New(t)
		w.Env = append(w.Env, variable)
		for _, command := range []string{"resume", "resume", "doctor"} { // before and after the plugins are known
			out := withoutSockets(t, w.Command(command))
			rig.Contains(t, out, "sandbox", "MCP tools")
			rig.Lacks(t, out, "install it again", "unknown command")
			w.OK("resume")
		}
	}
}
