package gitrepo

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const (
	inputPrefix = "carryover-input-"
	// orphanPatience is well past the moment at which the git of a killed close is stopped.
	orphanPatience = 5 * time.Second
)

// inputFile is the stdin of a git that may outlive this process. Unlike a pipe
// it stays whole, and it is in use for as long as that git runs.
func (r *Repo) inputFile(input string) (file *os.File, discard func(), err error) {
	file, err = os.OpenFile(filepath.Join(r.gitDir, inputPrefix+rand.Text()), os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, nil, err
	}
	discard = func() { _, _ = file.Close(), os.Remove(file.Name()) }
	markInUse(file)
	if _, err = file.WriteString(input); err == nil {
		_, err = file.Seek(0, io.SeekStart)
	}
	if err != nil {
		discard()
		return nil, nil, err
	}
	return file, discard, nil
}

// AwaitOrphan waits for the git of a killed close, which may yet commit. Call
// it before reading the repository for a close. If that git stays, Commit refuses.
func (r *Repo) AwaitOrphan(ctx context.Context) {
	for start := time.Now(); r.checkNoOrphan() != nil && ctx.Err() == nil && time.Since(start) < orphanPatience; {
		time.Sleep(10 * time.Millisecond)
	}
}

// checkNoOrphan also removes the input files that no git uses.
func (r *Repo) checkNoOrphan() error {
	for _, input := range r.ownFiles(inputPrefix) {
		if !removeUnlessInUse(input) {
			return fmt.Errorf("the git process of an interrupted close still runs, and holds %s; let it finish, or end it", input)
		}
	}
	return nil
}

// ownFiles lists the paths in the git folder whose names start with prefix.
func (r *Repo) ownFiles(prefix string) (paths []string) {
	files, _ := os.ReadDir(r.gitDir)
	for _, file := range files {
		if strings.HasPrefix(file.Name(), prefix) {
			paths = append(paths, filepath.Join(r.gitDir, file.Name()))
		}
	}
	return paths
}
