package notes

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"runtime"
	"sync"
	"unicode/utf8"

	"github.com/carryover/carryover/sdk/safefile"
)

const (
	// entryBatch bounds the memory that a folder of any size takes.
	entryBatch = 512
	maxReaders = 4
)

var errBadName = errors.New("its name is not UTF-8")

// eachEntry visits a folder's entries that are not hidden, in no order. It does
// without Root.ReadDir, which sorts, and examines every file on the way.
func (v *vault) eachEntry(folder string, visit func(fs.DirEntry)) error {
	resolved, err := v.root.Resolve(folder)
	if err != nil {
		return err
	}
	return eachEntryAt(v.root.Path(resolved), visit)
}

func eachEntryAt(path string, visit func(fs.DirEntry)) error {
	// The separator makes a pipe of that name fail instead of block.
	dir, err := os.Open(path + string(os.PathSeparator))
	if err != nil {
		return err
	}
	defer dir.Close()
	for {
		entries, err := dir.ReadDir(entryBatch)
		for _, entry := range entries {
			if entry.Name()[0] != '.' {
				visit(entry)
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// walk visits the files under a folder, attachments included. It enters no
// linked folder, and turns what it cannot use into a warning.
func (v *vault) walk(ctx context.Context, top string, visit func(note)) error {
	top, err := v.root.Resolve(top)
	if err != nil {
		return err
	}
	for folders := []string{top}; len(folders) > 0 && ctx.Err() == nil; folders = folders[1:] {
		folder, prefix := folders[0], folders[0]+"/"
		if folder == "." {
			prefix = ""
		}
		err := eachEntryAt(v.root.Path(folder), func(entry fs.DirEntry) {
			switch name := prefix + entry.Name(); {
			case v.excluded.Covers(name):
			case !utf8.ValidString(name):
				v.warnings.skipped(name, errBadName)
			case entry.IsDir():
				folders = append(folders, name)
			case entry.Type().IsRegular():
				visit(note{name: name, file: name})
			case isNote(name):
				if n, err := v.noteAt(name); err != nil {
					v.warnings.skipped(name, err)
				} else {
					visit(n)
				}
			}
		})
		switch {
		case err == nil, errors.Is(err, fs.ErrNotExist):
		case folder == top:
			return fmt.Errorf("list the notes in %s, which must be a folder that you can read: %w", v.root.Path(top), err)
		default:
			v.warnings.skipped(folder, err)
		}
	}
	return context.Cause(ctx)
}

func (v *vault) walkNotes(ctx context.Context, top string, visit func(note)) error {
	return v.walk(ctx, top, func(n note) {
		if isNote(n.name) {
			visit(n)
		}
	})
}

// notesWhere returns, in order, the notes whose text passes the test, which
// runs concurrently. A note that cannot be read is a warning.
func (v *vault) notesWhere(ctx context.Context, notes []note, test func(n note, text string) bool) ([]note, error) {
	passed := make([]bool, len(notes))
	err := v.readEach(ctx, notes, func(i int, text string, err error) {
		if passed[i] = err == nil && test(notes[i], text); err != nil && !isMissing(err) {
			v.warnings.skipped(notes[i].name, err)
		}
	})
	var found []note
	for i, n := range notes {
		if passed[i] {
			found = append(found, n)
		}
	}
	return found, err
}

// readEach gives use each note's index and its text, or why that cannot be read. Calls of use overlap.
func (v *vault) readEach(ctx context.Context, notes []note, use func(i int, text string, err error)) error {
	if len(notes) == 0 {
		return nil
	}
	root, err := os.OpenRoot(v.root.Dir())
	if err != nil {
		return err
	}
	defer root.Close()
	workers := min(runtime.GOMAXPROCS(0), maxReaders)
	var group sync.WaitGroup
	for first := range workers {
		group.Go(func() {
			for i := first; i < len(notes) && ctx.Err() == nil; i += workers {
				data, err := loadFrom(root, notes[i].file)
				use(i, safefile.Decode(data).Body, err)
			}
		})
	}
	group.Wait()
	return context.Cause(ctx)
}
