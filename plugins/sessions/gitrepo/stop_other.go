//go:build unix && !linux

package gitrepo

import "syscall"

// Only Linux offers this. Elsewhere git finishes its step, which a repeated close then finds.
func endWithParent(*syscall.SysProcAttr) {}
