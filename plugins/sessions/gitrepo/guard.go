package gitrepo

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/carryover/carryover/plugins/internal/secrets"
	"github.com/carryover/carryover/sdk/safefile"
)

const (
	maxNewFile = 10 << 20
	// Like git, take a file for binary if it has a NUL this near its start.
	sniffed = 8000
)

// guard decides which changes must stay out of a commit.
type guard struct {
	repo *Repo
	seed maphash.Seed
	// committed holds, by object, what HEAD has of each changed or deleted file.
	committed map[string]blob
	// A new file may be a deleted one under another name, and then adds nothing.
	deletedLines lineSet
	deletedSizes map[int64]bool
}

type blob struct {
	size  int64
	lines lineSet
}

type lineSet map[uint64]bool

func (r *Repo) newGuard(ctx context.Context, changes []change) (*guard, error) {
	g := &guard{repo: r, seed: maphash.MakeSeed(), committed: map[string]blob{}, deletedLines: lineSet{}, deletedSizes: map[int64]bool{}}
	var objects []string
	for _, c := range changes {
		if c.head.mode != modeAbsent && c.head.mode != modeSubmodule && !c.conflicted {
			objects = append(objects, c.head.object)
		}
	}
	if len(objects) == 0 {
		return g, nil
	}
	reader, writer := io.Pipe()
	defer reader.Close()
	go func() {
		_, err := r.run(ctx, command{args: []string{"cat-file", "--batch", "--buffer"}, input: strings.Join(objects, "\n") + "\n", output: writer})
		writer.CloseWithError(err)
	}()
	batch := bufio.NewReader(reader)
	for _, object := range objects {
		var err error
		if g.committed[object], err = g.readBlob(batch); err != nil {
			return nil, fmt.Errorf("read the committed file %s: %w", object, err)
		}
	}
	for _, c := range changes {
		if old, ok := g.committed[c.head.object]; ok && c.gone {
			g.deletedSizes[old.size] = true
			for line := range old.lines {
				g.deletedLines[line] = true
			}
		}
	}
	return g, nil
}

// readBlob reads one object of `git cat-file --batch`.
func (g *guard) readBlob(batch *bufio.Reader) (blob, error) {
	var object, kind string
	b := blob{lines: lineSet{}}
	if _, err := fmt.Fscanln(batch, &object, &kind, &b.size); err != nil {
		return b, err
	}
	content := io.LimitReader(batch, b.size+1) // and the line end after it
	text, err := readText(content)
	if err != nil {
		return b, err
	}
	for line := range strings.Lines(text) {
		b.lines[g.hash(line)] = true
	}
	_, err = io.Copy(io.Discard, content)
	return b, err
}

// readText reads a little past safefile.MaxSize at most, and gives "" for binary content.
func readText(content io.Reader) (string, error) {
	decoded := bufio.NewReaderSize(safefile.NewReader(content), sniffed)
	if start, _ := decoded.Peek(sniffed); bytes.IndexByte(start, 0) >= 0 {
		return "", nil
	}
	var text strings.Builder
	_, err := io.Copy(&text, io.LimitReader(decoded, safefile.MaxSize+1))
	return text.String(), err
}

func (g *guard) hash(line string) uint64 { return maphash.String(g.seed, strings.TrimSpace(line)) }

// objection says why the file, described by info, must be held back, or is "".
func (g *guard) objection(ctx context.Context, c change, info fs.FileInfo) string {
	isNew := c.head.mode == modeAbsent
	switch {
	case info.IsDir():
		nested := &Repo{top: g.repo.onDisk(c.head.path)}
		if head, err := nested.headFromGit(ctx); err != nil || head.Commit == "" {
			return "it is a git repository without a commit"
		}
		return ""
	case info.Mode()&fs.ModeSymlink != 0:
		return ""
	case !info.Mode().IsRegular():
		return "it is not a regular file"
	case isNew && secrets.IsCredentialFile(c.head.path):
		return "it is a new credential file; add it to .gitignore"
	case isNew && info.Size() > maxNewFile && !g.deletedSizes[info.Size()]:
		return "it is a new file over 10 MiB"
	}
	added, err := g.addedLines(c)
	if err != nil {
		return "it could not be checked for secrets: " + err.Error()
	}
	if rule := secrets.InFile(c.head.path, added); rule != "" {
		return "it adds a secret (" + rule + ")"
	}
	return ""
}

// addedLines compares lines itself, as attributes can make `git diff` hide them.
func (g *guard) addedLines(c change) (string, error) {
	file, err := os.Open(g.repo.onDisk(c.head.path))
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := readText(file)
	if err != nil {
		return "", err
	}
	if len(text) > safefile.MaxSize {
		return "", errors.New("it is text over 64 MiB")
	}
	old := g.committed[c.head.object].lines
	var added strings.Builder
	for line := range strings.Lines(text) {
		// A key that is replaced keeps its first and last line, and is known by them.
		if hash := g.hash(line); !old[hash] && !g.deletedLines[hash] || isKeyBoundary(line) {
			added.WriteString(line)
		}
	}
	return added.String(), nil
}

func isKeyBoundary(line string) bool {
	return len(line) < 80 && strings.Contains(line, "PRIVATE KEY") && strings.Contains(line, "-----")
}
