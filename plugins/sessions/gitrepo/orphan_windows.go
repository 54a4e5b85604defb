package gitrepo

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"time"
)

func runWatched(_ context.Context, cmd *exec.Cmd, input *os.File) error {
	defer discardFile(input)
	// Windows has no signal on which git would tidy up, so git gets until WaitDelay to finish.
	cmd.WaitDelay, cmd.Cancel = time.Second, func() error { return nil }
	return cmd.Run()
}

// An open file cannot be removed, which is mark enough.
func markInUse(*os.File) {}

func removeUnlessInUse(path string) (unused bool) {
	err := os.Remove(path)
	return err == nil || errors.Is(err, fs.ErrNotExist)
}
