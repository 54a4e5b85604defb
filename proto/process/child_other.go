//go:build !linux

package process

import "os/exec"

// dieWithParent needs Linux. Elsewhere the end of stdin is the only notice.
func dieWithParent(*exec.Cmd) {}
