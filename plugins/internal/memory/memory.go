// Package memory reads all of a project's records: those in its folder in the
// home, and those in its working trees. A record that is in several counts once.
package memory

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/carryover/carryover/plugins/internal/ledger"
	"github.com/carryover/carryover/plugins/internal/record"
	"github.com/carryover/carryover/sdk/project"
	"github.com/carryover/carryover/sdk/safefile"
)

// homeDir is the folder of the records, within a project's folder in the home.
const homeDir = "records"

// Store is where a workspace's project keeps its records.
type Store struct {
	Project   project.Project
	Workspace *safefile.Root

	open project.Opener
	home string
	// peeking says that not even the cache is written.
	peeking bool
}

// Open finds the store of a workspace. home is Carryover's folder.
func Open(ctx context.Context, open project.Opener, home string, workspace *safefile.Root) Store {
	return Store{Project: project.Find(ctx, open, home, workspace.Dir()), Workspace: workspace, open: open, home: home}
}

// Peek is Open for a dry run: a reading then writes nothing in the home either.
func Peek(ctx context.Context, open project.Opener, home string, workspace *safefile.Root) Store {
	return Store{Project: project.Peek(ctx, open, home, workspace.Dir()), Workspace: workspace, open: open, home: home, peeking: true}
}

// Entry is a record and where it is. Its Summary, Accomplishments, FilesChanged
// and KeptBack may be missing: Memory.Whole has them.
type Entry struct {
	*record.Record
	// InHome says that it was made on this machine.
	InWorkspace, InHome bool

	folder Folder
	name   string
	// size and modified are those of the file.
	size, modified int64
}

// Memory is a project's records at one moment.
type Memory struct {
	Store
	// Entries run from new to old.
	Entries []Entry
	// Problems name what could not be read.
	Problems []string

	ledger, threads func() *ledger.Ledger
	shared          func() *Memory
}

// Read never fails: what cannot be read costs only itself, and is among the problems.
func (s Store) Read(ctx context.Context) *Memory {
	m := &Memory{Store: s}
	if s.Project.Problem != nil {
		m.Problems = append(m.Problems, s.Project.Problem.Error())
	}
	loaded := make(chan *cache)
	go func() { loaded <- s.loadCache() }()
	files := m.list()
	var examining sync.WaitGroup
	for part := range slices.Chunk(files, 1000) {
		examining.Go(func() { examine(part) })
	}
	examining.Wait()
	kept := <-loaded
	m.Entries = files[:0]
	seen := make(map[string]bool, len(files))
	for _, e := range files {
		if ctx.Err() != nil {
			break
		}
		var err error
		if e.Record, err = kept.get(e); err != nil && e.InHome && e.InWorkspace {
			m.Problems = append(m.Problems, err.Error())
			e.folder, e.InWorkspace, e.size = Folder{s.Project.Folder, homeDir}, false, 0 // the other copy may be whole
			e.Record, err = kept.get(e)
		}
		if err != nil {
			m.Problems = append(m.Problems, err.Error())
		} else if !seen[e.ID] {
			seen[e.ID], e.Path = true, m.pathOf(e)
			m.Entries = append(m.Entries, e)
		}
	}
	if !s.peeking {
		kept.save(ctx)
	}
	m.backdate(time.Now())
	return m.arranged()
}

// backdate keeps a record from a clock that ran ahead from hiding the real ones. Until its time has come,
// it counts as made just before this machine's newest record or, with none, before anyone's newest.
func (m *Memory) backdate(now time.Time) {
	m.sort()
	horizon := record.Horizon(now)
	ahead := m.Entries
	if first := slices.IndexFunc(ahead, func(e Entry) bool { return !e.Time.After(horizon) }); first >= 0 {
		own := slices.IndexFunc(ahead[first:], func(e Entry) bool { return e.InHome })
		ahead, now = ahead[:first], ahead[first+max(own, 0)].Time
	}
	for i := range ahead {
		ahead[i].Time = now.Add(-time.Duration(i+1) * time.Microsecond)
	}
	if len(ahead) > 0 {
		m.Problems = append(m.Problems, fmt.Sprintf("records dated in the future count as made on %s (%d, such as %s); correct their time or this machine's clock",
			now.Format(time.DateOnly), len(ahead), ahead[0].Path))
	}
}

// list returns the files of all the folders, each name once, newest first.
func (m *Memory) list() []Entry {
	all := m.Folders()
	names, problems := make([][]string, len(all)), make([]error, len(all))
	var listing sync.WaitGroup
	for i, folder := range all {
		listing.Go(func() { names[i], problems[i] = record.Names(folder.Root, folder.Dir) })
	}
	listing.Wait()
	most := len(slices.MaxFunc(names, func(a, b []string) int { return len(a) - len(b) }))
	files, at := make([]Entry, 0, most), make(map[string]int, most)
	for i, folder := range all {
		if problems[i] != nil {
			m.Problems = append(m.Problems, problems[i].Error())
		}
		for _, name := range names[i] {
			j, known := at[name]
			if !known {
				j, at[name], files = len(files), len(files), append(files, Entry{folder: folder, name: name})
			}
			e := &files[j]
			e.InWorkspace, e.InHome = e.InWorkspace || folder.Root == m.Workspace, e.InHome || folder.Root == m.Project.Folder
		}
	}
	slices.SortFunc(files, func(a, b Entry) int { return strings.Compare(b.name, a.name) })
	return files
}

func (m *Memory) pathOf(e Entry) string {
	if e.folder.Root == m.Workspace {
		return record.Dir + "/" + e.name
	}
	return e.folder.Root.Dir() + filepath.FromSlash("/"+e.folder.Dir+"/") + e.name
}

func newestFirst(a, b Entry) int { return ledger.Compare(b.Record, a.Record) }

func (m *Memory) sort() {
	if !slices.IsSortedFunc(m.Entries, newestFirst) {
		slices.SortFunc(m.Entries, newestFirst)
	}
}

// arranged readies a memory whose entries have changed.
func (m *Memory) arranged() *Memory {
	m.sort()
	fold := func(only ...ledger.Kind) *ledger.Ledger {
		records := make([]*record.Record, len(m.Entries))
		for i, e := range m.Entries {
			records[len(records)-1-i] = e.Record
		}
		return ledger.Fold(records, only...)
	}
	m.ledger = sync.OnceValue(func() *ledger.Ledger { return fold() })
	m.threads = sync.OnceValue(func() *ledger.Ledger { return fold(ledger.Step, ledger.Blocker) })
	m.shared = sync.OnceValue(func() *Memory { return m.Only(func(e Entry) bool { return e.InWorkspace }) })
	return m
}

// Entry returns where one of the memory's records is.
func (m *Memory) Entry(r *record.Record) Entry {
	if i, found := slices.BinarySearchFunc(m.Entries, Entry{Record: r}, newestFirst); found {
		return m.Entries[i]
	}
	return Entry{}
}

// Whole returns a record with all of its text.
func (m *Memory) Whole(e Entry) (record.Record, error) {
	if e.Summary != "" {
		return *e.Record, nil
	}
	r, err := record.Load(e.folder.Root, e.folder.Dir+"/"+e.name)
	r.Path, r.Time = e.Path, e.Time
	return r, err
}

// Text returns a record's file as it stands.
func (m *Memory) Text(e Entry) (string, error) {
	text, err := e.folder.Root.ReadText(e.folder.Dir + "/" + e.name)
	return text.Body, err
}

// Ledger is the state of all the records. It is folded once, and may be asked for concurrently.
func (m *Memory) Ledger() *ledger.Ledger { return m.ledger() }

// Threads is Ledger with the steps and blockers alone, which is much quicker to fold.
func (m *Memory) Threads() *ledger.Ledger { return m.threads() }

// Only returns the memory of some of the records.
func (m *Memory) Only(wanted func(Entry) bool) *Memory {
	some := *m
	if some.Entries = slices.DeleteFunc(slices.Clone(m.Entries), func(e Entry) bool { return !wanted(e) }); len(some.Entries) == len(m.Entries) {
		return m
	}
	return some.arranged()
}

// Shared returns the memory of the records in the workspace. It is all that a
// file there may show, so that nothing private or of another branch is committed.
func (m *Memory) Shared() *Memory { return m.shared() }

// With returns the memory with a new record, whether or not that is saved.
func (m *Memory) With(r record.Record, inWorkspace bool) *Memory {
	more := *m
	others := slices.DeleteFunc(slices.Clone(m.Entries), func(e Entry) bool { return e.ID == r.ID })
	more.Entries = slices.Insert(others, 0, Entry{Record: &r, InWorkspace: inWorkspace, InHome: true, name: filepath.Base(r.Path)})
	return more.arranged()
}

// IsOwn returns a test for a person's own records. One that names no author, as
// the first release wrote them, is taken for theirs if it is older than all that this machine has made.
func (m *Memory) IsOwn(author string) func(*record.Record) bool {
	first := time.Now()
	for _, e := range m.Entries {
		if e.InHome {
			first = e.Time
		}
	}
	return func(r *record.Record) bool {
		return r.Author == author && author != "" || r.Author == "" && r.Time.Before(first) || m.Entry(r).InHome
	}
}

// HomePath is where a record's copy in the home is, given its path in the workspace.
func (s Store) HomePath(workspacePath string) (string, error) {
	if s.Project.Folder == nil {
		return "", s.Project.Problem
	}
	return s.Project.Folder.Path(homeDir + "/" + filepath.Base(workspacePath)), nil
}

// SaveInHome writes a record's copy there, unless it has one.
func (s Store) SaveInHome(ctx context.Context, r record.Record) error {
	if s.Project.Folder == nil {
		return s.Project.Problem
	}
	r.Path = homeDir + "/" + filepath.Base(r.Path)
	if err := record.Save(ctx, s.Project.Folder, r); err != nil && !errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("save the record in %s: %w", s.Project.Folder.Dir(), err)
	}
	return nil
}

// TryHome reports why no record could be saved in the home, if none could.
func (s Store) TryHome(ctx context.Context) error {
	if s.Project.Folder == nil {
		return s.Project.Problem
	}
	const trial = homeDir + "/.trial"
	if err := s.Project.Folder.Write(ctx, trial, nil); err != nil {
		return fmt.Errorf("write in %s: %w", s.Project.Folder.Dir(), err)
	}
	return s.Project.Folder.Remove(ctx, trial)
}
