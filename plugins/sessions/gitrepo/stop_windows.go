package gitrepo

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
)

// Windows has no signal on which git would tidy up, so git gets until WaitDelay to finish.
func stopGently(cmd *exec.Cmd) { cmd.Cancel = func() error { return nil } }

func stopAfterGrace(cmd *exec.Cmd) (release func(), err error) {
	stopGently(cmd)
	return func() {}, nil
}

// An open file cannot be removed, which is mark enough.
func markInUse(*os.File) {}

func removeUnlessInUse(path string) (unused bool) {
	err := os.Remove(path)
	return err == nil || errors.Is(err, fs.ErrNotExist)
}
