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

// entryBatch bounds the memory that a folder of any size takes.
const entryBatch = 512

// eachEntry visits a folder's entries that are not hidden, in no order. It does
// without Root.ReadDir, which sorts, and examines every file on the way.
func (v *vault) eachEntry(folder string, visit func(fs.DirEntry)) error {
	resolved, err := v.root.Resolve(folder)
	if err != nil {
		return err
	}
	// The separator makes a pipe of that name fail instead of block.
	dir, err := os.Open(v.root.Path(resolved) + string(os.PathSeparator))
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
func (v *vault) walk(ctx context.Context, top string, visit func(name string)) error {
	for folders := []string{top}; len(folders) > 0 && ctx.Err() == nil; folders = folders[1:] {
		folder, prefix := folders[0], folders[0]+"/"
		if folder == "." {
			prefix = ""
		}
		err := v.eachEntry(folder, func(entry fs.DirEntry) {
			switch name := prefix + entry.Name(); {
			case !utf8.ValidString(name):
				v.warnings.skipped(name, errors.New("its name is not UTF-8"))
			case entry.IsDir():
				folders = append(folders, name)
			case entry.Type().IsRegular():
				visit(name)
			case isNote(name):
				if _, err := v.noteAt(name); err != nil {
					v.warnings.skipped(name, err)
				} else {
					visit(name)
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

func (v *vault) walkNotes(ctx context.Context, top string, visit func(name string)) error {
	return v.walk(ctx, top, func(name string) {
		if isNote(name) {
			visit(name)
		}
	})
}

// notesWhere returns, in order, the notes among names whose text passes the
// test, which runs concurrently. A note that cannot be read is a warning.
func (v *vault) notesWhere(ctx context.Context, names []string, test func(name, text string) bool) ([]string, error) {
	passed := make([]bool, len(names))
	workers := min(runtime.GOMAXPROCS(0), 4)
	var group sync.WaitGroup
	for first := range workers {
		group.Go(func() {
			for i := first; i < len(names) && ctx.Err() == nil; i += workers {
				if !isNote(names[i]) {
					continue
				}
				if data, err := v.load(names[i]); err == nil {
					passed[i] = test(names[i], safefile.Decode(data).Body)
				} else if !isMissing(err) {
					v.warnings.skipped(names[i], err)
				}
			}
		})
	}
	group.Wait()
	var found []string
	for i, name := range names {
		if passed[i] {
			found = append(found, name)
		}
	}
	return found, context.Cause(ctx)
}
