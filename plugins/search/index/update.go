package index

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/carryover/carryover/plugins/internal/text"
	"github.com/carryover/carryover/plugins/internal/watch"
	"github.com/carryover/carryover/plugins/search/entry"
)

const (
	// A batch is one transaction, and so the most work that an interruption loses.
	batchFiles, batchBytes = 2000, 8 << 20
	// quietFiles is how many files are indexed without a word of progress.
	quietFiles  = 50
	largeUpdate = 1 << 20
	// smallIndex counts parts.
	smallIndex = 2000
)

// change is a file to index, a stored one to forget, or both.
type change struct {
	watch.File
	source Source
	// record is a record's name, and spares are its other copies.
	record string
	spares []change
	// old is the stored file's id, or 0.
	old int64
	// turns has the ids of the stored file's turns, by their sums.
	turns map[string]int64
}

// extends holds for a conversation that has gone on. Its earlier turns stay as they are stored.
func (c change) extends() bool { return c.old != 0 && c.source.Kind == entry.Conversation }

// poll returns the paths that may have changed in each source, and whether there is anything to do.
func (x *Index) poll() (changed [][]string, due bool) {
	for _, tree := range x.trees {
		paths := tree.Changed()
		changed, due = append(changed, paths), due || len(paths) > 0
	}
	return changed, x.records.poll() || due || x.db == nil
}

func (x *Index) update(ctx context.Context, progress Progress) error {
	changed, due := x.poll()
	if !due {
		return nil
	}
	unlock, err := x.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if x.db != nil && !x.current() { // replaced while this process waited
		x.Close()
		changed, _ = x.poll()
	}
	if x.db == nil {
		if err := x.open(); err != nil {
			return err
		}
	}
	changes := x.compareRecords()
	for source, paths := range changed {
		if len(paths) > 0 && x.sources[source].Kind == entry.Conversation {
			x.conversations++
		}
		for _, path := range paths {
			changes = append(changes, x.compare(source, path)...)
		}
	}
	return x.apply(ctx, changes, progress)
}

// compare returns how the files at or under path differ from the stored ones.
func (x *Index) compare(source int, path string) (changes []change) {
	stored := map[string]change{}
	folder := strings.TrimSuffix(path, string(filepath.Separator))
	var c change
	x.db.each(columns{&c.Path, &c.old, &c.Stamp}, func() { stored[c.Path] = c },
		"SELECT path, id, stamp FROM files WHERE +shelved IS NULL AND (path = ? OR path > ? AND path < ?)",
		path, folder+string(filepath.Separator), folder+string(filepath.Separator+1))
	x.trees[source].Walk(path, func(file watch.File) {
		if file.Link {
			return // one that stays in the source leads to a file that is indexed anyway
		}
		known := stored[file.Path]
		delete(stored, file.Path)
		if (file.Stamp == "" || file.Stamp != known.Stamp) && x.owner(file.Path) == source {
			changes = append(changes, change{File: file, source: x.sources[source], old: known.old})
		}
	})
	for path, gone := range stored {
		if x.owner(path) == source {
			changes = append(changes, change{old: gone.old})
		}
	}
	return changes
}

// owner is the innermost source that holds path, so that no file is indexed twice.
func (x *Index) owner(path string) int {
	owner := -1
	if slices.ContainsFunc(x.records.folders, func(f *watchedFolder) bool { return Holds(f.Path, path) }) {
		return owner
	}
	for i, source := range x.sources {
		if Holds(source.Path, path) && (owner < 0 || len(source.Path) > len(x.sources[owner].Path)) {
			owner = i
		}
	}
	return owner
}

// Holds reports whether path is folder, or lies in it.
func Holds(folder, path string) bool {
	rest, found := strings.CutPrefix(path, strings.TrimSuffix(folder, string(filepath.Separator)))
	return found && (rest == "" || os.IsPathSeparator(rest[0]))
}

func (x *Index) apply(ctx context.Context, changes []change, progress Progress) error {
	slices.SortFunc(changes, func(a, b change) int { return strings.Compare(a.Path, b.Path) })
	var total int64
	for _, c := range changes {
		if !c.extends() {
			total += c.Size
		}
	}
	report := func(done int) {
		if len(changes) > quietFiles || total > largeUpdate {
			progress(done, len(changes), fmt.Sprintf("Indexing: %d of %d files", done, len(changes)))
		}
	}
	// Each segment of FTS5 is a place that a search must look into, so they are merged after an update of much of the index.
	merges := total >= largeUpdate && len(changes) >= x.db.number("SELECT count(*) FROM files")/4
	report(0)
	for done := 0; done < len(changes); {
		end, size := done, int64(0)
		for ; end < len(changes) && end-done < batchFiles && size < batchBytes; end++ {
			size += changes[end].Size
		}
		if err := x.db.transact("BEGIN IMMEDIATE", func() error { return x.write(ctx, changes[done:end], merges) }); err != nil {
			return err
		}
		done = end
		report(done)
	}
	if x.scrub(ctx, changes); merges {
		x.db.execLong(ctx, mergeSegments)
	}
	if x.db.err != nil || total < largeUpdate {
		return x.db.err
	}
	return x.settle()
}

// scrub takes forgotten text off the disk. SQLite has overwritten the text itself,
// but its log has older pages, and FTS5 keeps the terms until it merges their
// segment. A merge rewrites all the terms, so an edit gets one only in a small index.
func (x *Index) scrub(ctx context.Context, changes []change) {
	if !slices.ContainsFunc(changes, func(c change) bool { return c.old != 0 && !c.extends() }) {
		return
	}
	if x.db.size() <= smallIndex || slices.ContainsFunc(changes, func(c change) bool { return c.old != 0 && c.Path == "" }) {
		x.db.execLong(ctx, mergeSegments)
	}
	x.db.execLong(ctx, "PRAGMA wal_checkpoint(TRUNCATE)")
}

const mergeSegments = "INSERT INTO terms (terms) VALUES ('optimize')"

// settle follows a large update. As the process may now sit idle for hours, it gives back the memory that the work took.
func (x *Index) settle() error {
	if x.Analyzer = (text.Analyzer{}); x.inMemory() {
		return nil
	}
	x.disconnect()
	debug.FreeOSMemory()
	return x.connect()
}
