package gitrepo

import "os/exec"

// Windows has no signal on which git would tidy up, so git gets until WaitDelay to finish.
func stopGently(cmd *exec.Cmd) { cmd.Cancel = func() error { return nil } }
