package gitrepo

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

const (
	// ownPrefix starts the name of each file that a close puts in the git folder.
	ownPrefix   = "carryover-"
	inputPrefix = ownPrefix + "input-"
	// orphanPatience is well past the moment at which the git of an interrupted close is stopped.
	orphanPatience = 10 * time.Second
)

// runOrphanable runs a git that may outlive this process, and so gives it files
// in place of pipes. Its input stays whole, and is in use until git and its
// hooks have ended. A hook that prints as it tidies up gets no SIGPIPE.
func (r *Repo) runOrphanable(ctx context.Context, cmd *exec.Cmd, text string) (printed string, err error) {
	output, err := os.CreateTemp(r.gitDir, ownPrefix+"output-")
	if err != nil {
		return "", err
	}
	defer discardFile(output)
	_ = os.Remove(output.Name()) // a hook may print a secret; Windows refuses
	input, err := r.inputFile(text)
	if err != nil {
		return "", err
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = input, output, output
	if err = runWatched(ctx, cmd, input); err == nil {
		return "", nil
	}
	size, _ := output.Seek(0, io.SeekCurrent)
	end, _ := io.ReadAll(io.NewSectionReader(output, max(0, size-examined), examined)) // without it, err must do
	return string(end), err
}

func (r *Repo) inputFile(text string) (*os.File, error) {
	file, err := os.CreateTemp(r.gitDir, inputPrefix)
	if err != nil {
		return nil, err
	}
	markInUse(file)
	if _, err = file.WriteString(text); err == nil {
		_, err = file.Seek(0, io.SeekStart)
	}
	if err != nil {
		discardFile(file)
		return nil, err
	}
	return file, nil
}

func discardFile(file *os.File) { _, _ = file.Close(), os.Remove(file.Name()) }

// AwaitOrphan waits for the git of an interrupted close, which may yet commit, and clears up
// after it. Call it before reading the repository for a close. If that git stays, Commit refuses.
func (r *Repo) AwaitOrphan(ctx context.Context) {
	// A git whose index is gone would take it for empty, and commit that.
	if r.awaitOrphan(ctx); r.checkNoOrphan() == nil {
		for _, leftover := range r.ownFiles(ownPrefix) {
			_ = os.Remove(leftover)
		}
	}
}

func (r *Repo) awaitOrphan(ctx context.Context) {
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
