// Package index keeps an SQLite FTS5 index in step with a set of sources. The
// index is only a cache: whenever it cannot be used, it is built again.
//
// Processes share it. One at a time writes, and reads the files only once it
// holds the lock, so an older text never replaces a newer one.
package index

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/carryover/carryover/plugins/internal/notename"
	"github.com/carryover/carryover/plugins/internal/text"
	"github.com/carryover/carryover/plugins/internal/watch"
	"github.com/carryover/carryover/sdk/safefile"
)

// version covers the schema, and what packages text and entry put into it.
const version = 9

// retryDiskAfter is how long an index stays in memory.
const retryDiskAfter = time.Minute

// unusedFor is how long an index outlives its last use.
const unusedFor = 30 * 24 * time.Hour

// Terms are made in Go, so FTS5 only has to split them at spaces. totals spares
// each search a count of the parts.
const schema = `
CREATE TABLE files (id INTEGER PRIMARY KEY, path TEXT NOT NULL UNIQUE, stamp TEXT NOT NULL, problem TEXT, shelved TEXT);
CREATE UNIQUE INDEX shelved_files ON files (shelved) WHERE shelved IS NOT NULL;
CREATE INDEX problems ON files (path) WHERE problem IS NOT NULL;
CREATE TABLE parts (
	id INTEGER PRIMARY KEY, file INTEGER NOT NULL, entry INTEGER NOT NULL, whole INTEGER NOT NULL,
	kind TEXT NOT NULL, origin TEXT NOT NULL, date INTEGER, copy INTEGER NOT NULL, key TEXT, record TEXT NOT NULL, item TEXT,
	line INTEGER NOT NULL, status TEXT NOT NULL, turn TEXT, title TEXT NOT NULL, text TEXT NOT NULL);
CREATE INDEX parts_of_file ON parts (file);
CREATE INDEX parts_by_key ON parts (key) WHERE key IS NOT NULL;
CREATE INDEX parts_by_item ON parts (item) WHERE item IS NOT NULL;
CREATE TABLE totals (parts INTEGER NOT NULL);
INSERT INTO totals VALUES (0);
CREATE VIRTUAL TABLE terms USING fts5 (title, body, content='', contentless_delete=1, tokenize='ascii');
CREATE VIRTUAL TABLE vocabulary USING fts5vocab (terms, 'row');
INSERT INTO terms (terms, rank) VALUES ('hashsize', 4194304);`

// firstTurnID is below the id of every part of a turn, and above all others, so that FTS5 can search either by itself.
const firstTurnID = 1 << 40

// errDamaged is a fault that SQLite itself does not report.
var errDamaged = errors.New("the index is damaged")

// Source is a Markdown file or a folder of them.
type Source struct {
	Kind string
	// Path is absolute, with links resolved.
	Path     string
	Excluded notename.Excluded
	// Away marks a folder that may only be unmounted. The other sources then get
	// an index of their own, so that the one which has this folder's text stays whole.
	Away bool
}

func (s Source) skips(name string) bool {
	return filepath.Base(name) == "node_modules" || s.Excluded.Covers(name)
}

// Progress hears of long work.
type Progress func(done, total int, message string)

// Index is the index of one set of sources. It is not safe for concurrent use.
type Index struct {
	// Analyzer is lent to the index's user, as it knows the indexed words.
	Analyzer text.Analyzer

	folder *safefile.Root
	// The file's name starts with prefix, which stands for the project, and ends in suffix, which stands for the exclusions.
	path, prefix, suffix string
	sources              []Source
	trees                []*watch.Tree
	records              records
	// conversations counts the updates that found a kept conversation changed.
	conversations int

	db *database
	// file is the one that db has open.
	file fs.FileInfo
	// unsaved, when set, is why db is in memory, and since says from when.
	unsaved error
	since   time.Time
}

// New returns the index of a workspace's sources that is, or will be, kept in folder.
// project names the workspace's, if it has one, and excluded is what the user's settings leave out.
func New(folder *safefile.Root, project, workspace, excluded string, sources []Source) *Index {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %#v", workspace, sources))
	x := &Index{folder: folder, prefix: prefixOf(project), suffix: fmt.Sprintf("-%sv%d.db", prefixOf(excluded), version), sources: sources}
	x.path = folder.Path(fmt.Sprintf("%s%x%s", x.prefix, sum[:10], x.suffix))
	for _, source := range sources {
		x.trees = append(x.trees, watch.New(source.Path, source.skips))
	}
	return x
}

func prefixOf(project string) string {
	sum := sha256.Sum256([]byte(project))
	return fmt.Sprintf("%x-", sum[:6])
}

// RemoveAll deletes the indexes of all of a project's workspaces, with every byte of text in them.
func RemoveAll(ctx context.Context, folder *safefile.Root, project string) error {
	files, err := folder.ReadDir(".")
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, file := range files {
		if name, _, _ := strings.Cut(file.Name(), ".db"); err == nil && strings.HasPrefix(name, prefixOf(project)) {
			var unlock func()
			if unlock, err = folder.Lock(ctx, name+".db"); err == nil {
				err = remove(folder.Path(name + ".db"))
				unlock()
			}
		}
	}
	return err
}

// Unsaved says why the index is only in memory, if it is.
func (x *Index) Unsaved() error { return x.unsaved }

func (x *Index) inMemory() bool { return x.unsaved != nil }

// Path is the index's file.
func (x *Index) Path() string { return x.path }

// Close releases the index. It opens again at its next use.
func (x *Index) Close() {
	x.disconnect()
	for _, tree := range x.trees {
		tree.Reset()
	}
	x.records.reset()
}

func (x *Index) disconnect() {
	if x.db != nil {
		_ = x.db.pool.Close() // all is committed or given up
	}
	x.db = nil
}

// View brings the index up to date and runs read on one state of it. When the
// index proves damaged, it is built anew and read runs again. When its disk is
// full or read-only, it is built in memory.
func (x *Index) View(ctx context.Context, progress Progress, read func(*Snapshot)) error {
	// Building it in memory took a while, so the disk is tried again only where that is cheap, or after some time.
	if x.inMemory() && (x.db == nil || time.Since(x.since) > retryDiskAfter || x.db.size() <= smallIndex/10) {
		x.Close()
		x.unsaved = nil
	}
	err := x.view(ctx, progress, read)
	if damaged(err) && ctx.Err() == nil {
		if err = x.discard(ctx); err == nil {
			err = x.view(ctx, progress, read)
		}
	}
	if err != nil && ctx.Err() == nil && !x.inMemory() {
		x.Close()
		x.unsaved, x.since = fmt.Errorf("the search index %s cannot be saved, and needs a writable disk with room: %w", x.path, err), time.Now()
		err = x.view(ctx, progress, read)
	}
	if err == nil {
		return nil
	}
	x.Close() // what the trees reported may not have been stored
	if ctx.Err() != nil {
		return fmt.Errorf("the search index is not ready; search again, and it goes on from where it stopped: %w", context.Cause(ctx))
	}
	return fmt.Errorf("use the search index %s (it is safe to delete): %w", x.path, err)
}

func (x *Index) view(ctx context.Context, progress Progress, read func(*Snapshot)) error {
	if !x.current() {
		x.Close()
	}
	if err := x.update(ctx, progress); err != nil {
		return err
	}
	return x.db.transact("BEGIN", func() error {
		read(&Snapshot{ctx: ctx, index: x, db: x.db})
		return ctx.Err() // what read found may have been cut short
	})
}

// current is false once the open file was deleted, or replaced by another process.
func (x *Index) current() bool {
	if x.inMemory() {
		return x.db != nil
	}
	info, err := os.Stat(x.path)
	return x.db != nil && err == nil && os.SameFile(info, x.file)
}

func (x *Index) lock(ctx context.Context) (unlock func(), err error) {
	if x.inMemory() {
		return func() {}, nil
	}
	return x.folder.Lock(ctx, filepath.Base(x.path))
}

// open needs the lock.
func (x *Index) open() (err error) {
	if x.inMemory() {
		if x.db, err = openDatabase("file::memory:?_pragma=temp_store(MEMORY)"); err != nil {
			return err
		}
		return x.create()
	}
	if err := os.MkdirAll(x.folder.Dir(), 0o700); err != nil {
		return err
	}
	x.prune()
	info, err := os.Stat(x.path)
	fresh := err != nil || info.Size() == 0
	if fresh {
		if err := remove(x.path); err != nil {
			return err
		}
		// SQLite gives its other files the mode of this one.
		if err := os.WriteFile(x.path, nil, 0o600); err != nil {
			return err
		}
	}
	if err := x.connect(); err != nil {
		return err
	}
	if fresh {
		return x.create()
	}
	_ = os.Chtimes(x.path, time.Now(), time.Now()) // at worst it is pruned and built again
	if found := x.db.number("PRAGMA user_version"); found != version {
		x.db.fail(fmt.Errorf("%w: it has version %d", errDamaged, found))
	}
	return x.db.err
}

func (x *Index) create() error {
	_, err := x.db.pool.Exec(fmt.Sprintf("PRAGMA page_size = 8192; PRAGMA journal_mode = WAL; BEGIN; %s PRAGMA user_version = %d; COMMIT", schema, version))
	return err
}

func (x *Index) connect() (err error) {
	if x.file, err = os.Stat(x.path); err != nil {
		return err
	}
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(x.path), "/"), RawQuery: url.Values{
		"mode":    {"rw"},
		"_pragma": {"busy_timeout(10000)", "synchronous(NORMAL)", "secure_delete(ON)", "temp_store(MEMORY)", "cache_size(-1024)", "journal_size_limit(4194304)"},
	}.Encode()}
	x.db, err = openDatabase(address.String())
	return err
}

// discard deletes the damaged file, unless another process has replaced it already.
func (x *Index) discard(ctx context.Context) error {
	unlock, err := x.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	ours := x.current()
	if x.Close(); ours {
		return remove(x.path)
	}
	return nil
}

// prune deletes the indexes that have long been unused, and those of this project
// that were built with other exclusions, as they may hold text that is now excluded.
func (x *Index) prune() {
	others, _ := os.ReadDir(x.folder.Dir())
	for _, other := range others {
		path := x.folder.Path(other.Name())
		outdated := strings.HasPrefix(other.Name(), x.prefix) && !strings.HasSuffix(path, x.suffix)
		if info, err := other.Info(); err == nil && path != x.path && filepath.Ext(path) == ".db" && (outdated || time.Since(info.ModTime()) > unusedFor) {
			_ = remove(path) // the next start tries again
		}
	}
}

func remove(path string) error {
	for _, suffix := range []string{"", "-wal", "-shm"} {
		if err := os.Remove(path + suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// damaged tells the faults of the file from those of its surroundings, which a
// new one would meet too.
func damaged(err error) bool {
	fault, ok := errors.AsType[*sqlite.Error](err)
	if !ok {
		return errors.Is(err, errDamaged)
	}
	switch fault.Code() & 0xFF {
	case sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_FULL, sqlite3.SQLITE_NOMEM, sqlite3.SQLITE_INTERRUPT,
		sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM, sqlite3.SQLITE_IOERR:
		return false
	}
	return true
}
