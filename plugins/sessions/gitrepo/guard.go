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
	"path"
	"strings"
	"sync"

	"github.com/carryover/carryover/plugins/internal/lazy"
	"github.com/carryover/carryover/plugins/internal/secrets"
	"github.com/carryover/carryover/sdk/safefile"
)

const (
	maxNewFile = 10 << 20
	// Like git, take a file for binary if it has a NUL this near its start.
	sniffed = 8000
	// maxBinary is how much of a binary file is searched for secrets.
	maxBinary = 1 << 20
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
	deletedNames map[string]bool
	waivers      func() (*secrets.Waivers, error)
	// waived are the files that only a file of waivers has let pass.
	waived map[string]bool
	// verdicts spare a second reading of a file.
	verdicts map[version]HeldBack
}

// version is a file's content: an object of git's, or else what the disk held at a time.
type version struct {
	path, object   string
	size, modified int64
}

type blob struct {
	size  int64
	lines lineSet
}

type lineSet map[uint64]bool

func (s lineSet) countIn(other lineSet) (count int) {
	for line := range s {
		if other[line] {
			count++
		}
	}
	return count
}

func (r *Repo) newGuard(ctx context.Context, changes []change) (*guard, error) {
	g := &guard{repo: r, seed: maphash.MakeSeed(), committed: map[string]blob{}, deletedLines: lineSet{}, deletedSizes: map[int64]bool{}, verdicts: map[version]HeldBack{}}
	g.deletedNames, g.waivers, g.waived = map[string]bool{}, sync.OnceValues(r.readWaivers), map[string]bool{}
	var objects []string
	for _, c := range changes {
		if c.head.mode != modeAbsent && c.head.mode != modeSubmodule && !c.conflicted {
			objects = append(objects, c.head.object)
		}
	}
	err := r.readBlobs(ctx, objects, func(i int, size int64, text string) {
		g.committed[objects[i]] = g.blobOf(size, text)
	})
	if err != nil {
		return nil, err
	}
	for _, c := range changes {
		if old, ok := g.committed[c.head.object]; ok && c.gone {
			g.deletedSizes[old.size], g.deletedNames[path.Base(c.head.path)] = true, true
			for line := range old.lines {
				g.deletedLines[line] = true
			}
		}
	}
	return g, nil
}

func (g *guard) blobOf(size int64, text string) blob {
	b := blob{size: size, lines: lineSet{}}
	for line := range strings.Lines(text) {
		if strings.TrimSpace(line) != "" {
			b.lines[g.hash(line)] = true
		}
	}
	return b
}

// readBlobs shows visit each of the objects, with its text as readText gives it.
func (r *Repo) readBlobs(ctx context.Context, objects []string, visit func(i int, size int64, text string)) error {
	if len(objects) == 0 {
		return nil
	}
	reader, writer := io.Pipe()
	defer reader.Close()
	go func() {
		_, err := r.run(ctx, command{args: []string{"cat-file", "--batch", "--buffer"}, input: strings.Join(objects, "\n") + "\n", output: writer})
		writer.CloseWithError(err)
	}()
	batch := bufio.NewReader(reader)
	for i, object := range objects {
		size, text, err := readBlob(batch)
		if err != nil {
			return fmt.Errorf("read git's object %s: %w", object, err)
		}
		visit(i, size, text)
	}
	return nil
}

// readBlob reads one object of `git cat-file --batch`.
func readBlob(batch *bufio.Reader) (size int64, text string, err error) {
	var object, kind string
	if _, err := fmt.Fscanln(batch, &object, &kind, &size); err != nil {
		return 0, "", err
	}
	content := io.LimitReader(batch, size)
	if text, err = readText(content); err == nil {
		_, err = io.Copy(io.Discard, io.MultiReader(content, io.LimitReader(batch, 1))) // and the line end after it
	}
	return size, text, err
}

// wideText matches ASCII characters in UTF-16.
var wideText = lazy.Pattern(`(?:[ -~]\x00){8,}`)

// readText reads a little past safefile.MaxSize at most, and of binary content only the start.
func readText(content io.Reader) (string, error) {
	decoded := bufio.NewReaderSize(safefile.NewReader(content), sniffed)
	limit := int64(safefile.MaxSize + 1)
	if start, _ := decoded.Peek(sniffed); bytes.IndexByte(start, 0) >= 0 {
		limit = maxBinary
	}
	var text strings.Builder
	_, err := io.Copy(&text, io.LimitReader(decoded, limit))
	if nuls := strings.Count(text.String(), "\x00"); limit == maxBinary && 3*nuls > text.Len() {
		// It may be UTF-16 without a byte order mark. Other NULs stay, as they mark where a token ends.
		return "\x00" + wideText().ReplaceAllStringFunc(text.String(), func(wide string) string { return strings.ReplaceAll(wide, "\x00", "") }), err
	}
	return text.String(), err
}

func (g *guard) hash(line string) uint64 { return maphash.String(g.seed, strings.TrimSpace(line)) }

// objection says why the file, described by info, must be held back, or has no reason.
func (g *guard) objection(ctx context.Context, c change, info fs.FileInfo) HeldBack {
	switch {
	case info.IsDir():
		return HeldBack{Reason: g.repo.nestedObjection(ctx, c)}
	case info.Mode()&fs.ModeSymlink != 0:
		target, _ := os.Readlink(g.repo.onDisk(c.head.path)) // git reports a link that cannot be read
		return g.judgeText(c, target)
	case !info.Mode().IsRegular():
		return HeldBack{Reason: "it is not a regular file"}
	}
	return g.judge(ctx, c, version{c.head.path, "", info.Size(), info.ModTime().UnixNano()}, func() (string, error) { return g.repo.readFile(c.head.path) })
}

func (r *Repo) readFile(name string) (string, error) {
	file, err := os.Open(r.onDisk(name))
	if err != nil {
		return "", err
	}
	defer file.Close()
	return readText(file)
}

// storedObjections is objection, by path, for changes whose stored entry is a
// file. It goes by that entry, whatever is on disk.
func (g *guard) storedObjections(ctx context.Context, changes []change) (map[string]HeldBack, error) {
	objects := make([]string, len(changes))
	for i, c := range changes {
		objects[i] = c.stored.object
	}
	reasons := map[string]HeldBack{}
	return reasons, g.repo.readBlobs(ctx, objects, func(i int, size int64, text string) {
		reasons[changes[i].head.path] = g.judge(ctx, changes[i], version{changes[i].head.path, objects[i], size, 0}, func() (string, error) { return text, nil })
	})
}

// judge says why a file must be held back, or has no reason.
func (g *guard) judge(ctx context.Context, c change, content version, read func() (string, error)) (held HeldBack) {
	if known, ok := g.verdicts[content]; ok {
		return known
	}
	defer func() {
		if ctx.Err() == nil {
			g.verdicts[content] = held
		}
	}()
	if c.head.mode == modeAbsent && content.size > maxNewFile && !g.deletedSizes[content.size] && (content.object != "" || !g.repo.goesToLFS(ctx, c.head.path)) {
		return HeldBack{Reason: "it is a new file over 10 MiB"}
	}
	text, err := read()
	if len(text) > safefile.MaxSize {
		err = errors.New("it is text over 64 MiB")
	}
	if err != nil {
		return HeldBack{Reason: "it could not be checked for secrets: " + err.Error()}
	}
	if held := g.judgeName(c, text); held.Reason != "" {
		return held
	}
	if isClientSettings(c.head.path) && strings.Contains(text, "carryover") && StartsCarryoverHere(c.head.path, g.addedLines(c, text)) {
		return HeldBack{Reason: "it starts Carryover by its path on this machine; `carryover init --team` writes one to share"}
	}
	return g.judgeText(c, text)
}

// isCommitted compares lines itself, as attributes can make `git diff` hide them.
func (g *guard) isCommitted(c change, line string) bool {
	hash := g.hash(line)
	return g.committed[c.head.object].lines[hash] || g.deletedLines[hash] || strings.TrimSpace(line) == ""
}

func (g *guard) addedLines(c change, text string) string {
	var added strings.Builder
	for line := range strings.Lines(text) {
		if !g.isCommitted(c, line) {
			added.WriteString(line)
		}
	}
	return added.String()
}
