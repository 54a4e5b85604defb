//go:build unix && !linux

package gitrepo

import "syscall"

// Only Linux offers this. Elsewhere git finishes its step, which touches nothing of the user's.
func endWithParent(*syscall.SysProcAttr) {}
