package index

import (
	"database/sql"
	"maps"
	"path/filepath"
	"slices"

	"github.com/carryover/carryover/plugins/internal/watch"
	"github.com/carryover/carryover/plugins/search/entry"
)

// Shelf is a folder of records.
type Shelf struct {
	// Path is absolute, with links resolved.
	Path string
	// Distant is another working tree's. A file that is rewritten in place there
	// is not noticed until the folder changes.
	Distant bool
}

type shelf struct {
	Shelf
	tree *watch.Tree
	// files are by name, as they were last seen.
	files map[string]watch.File
	// pending is what the tree has reported and nobody has walked yet.
	pending []string
}

// shelving indexes each name once, from the first shelf that has it. Shelves are
// no part of the index's identity: one that comes or goes costs only the records
// that no earlier one has.
type shelving struct {
	shelves []*shelf
	// stale holds the names whose stored copy may be the wrong one.
	stale map[string]bool
	// compared is false until all the stored names have been looked for.
	compared bool
	revision int
}

// Shelve says where the records are now, the preferred folder first.
func (x *Index) Shelve(wanted []Shelf) {
	r := &x.records
	old := r.shelves
	r.shelves = nil
	for _, want := range wanted {
		if slices.ContainsFunc(r.shelves, func(s *shelf) bool { return s.Path == want.Path }) {
			continue
		}
		if i := slices.IndexFunc(old, func(s *shelf) bool { return s.Shelf == want }); i >= 0 {
			r.shelves, old = append(r.shelves, old[i]), slices.Delete(old, i, i+1)
			continue
		}
		watching := watch.New
		if want.Distant {
			watching = watch.NewArchive
		}
		r.shelves = append(r.shelves, &shelf{Shelf: want, tree: watching(want.Path, Source{}.skips), files: map[string]watch.File{}})
	}
	for _, gone := range old {
		gone.tree.Reset()
		for name := range gone.files {
			r.changed(gone, name)
		}
	}
}

// RecordsRevision is the same in two views only if no record has changed between them.
func (s *Snapshot) RecordsRevision() int { return s.index.records.revision }

// changed passes over a distant copy of a record that is also near, which nobody reads.
func (r *shelving) changed(on *shelf, name string) {
	if !on.Distant || !slices.ContainsFunc(r.shelves, func(s *shelf) bool { return !s.Distant && s.files[name].Path != "" }) {
		r.doubt(name)
	}
}

func (r *shelving) doubt(name string) {
	if r.stale == nil {
		r.stale = map[string]bool{}
	}
	r.stale[name] = true
}

func (r *shelving) reset() {
	for _, s := range r.shelves {
		s.tree.Reset()
		s.files, s.pending = map[string]watch.File{}, nil
	}
	r.stale, r.compared = nil, false
}

func (r *shelving) poll() {
	for _, s := range r.shelves {
		s.pending = append(s.pending, s.tree.Changed()...)
	}
}

func (r *shelving) idle() bool {
	return r.compared && len(r.stale) == 0 && !slices.ContainsFunc(r.shelves, func(s *shelf) bool { return len(s.pending) > 0 })
}

// walk brings a shelf's files up to date.
func (r *shelving) walk(s *shelf) {
	seen := map[string]bool{}
	for _, path := range s.pending {
		s.tree.Walk(path, func(file watch.File) {
			name := s.tree.Name(file.Path)
			if file.Link {
				return
			} else if file.Err != nil {
				name = file.Path // it hides no copy on another shelf
			}
			if seen[name] = true; file.Stamp == "" || file.Stamp != s.files[name].Stamp {
				s.files[name] = file
				r.changed(s, name)
			}
		})
	}
	reported := map[string]bool{}
	for _, path := range s.pending {
		reported[path] = true
	}
	for name, file := range s.files {
		if !seen[name] && within(reported, s.Path, file.Path) {
			delete(s.files, name)
			r.changed(s, name)
		}
	}
	s.pending = nil
}

// within reports whether a path under top, or a folder on the way to it, is among some.
func within(some map[string]bool, top, path string) bool {
	for !some[path] && len(path) > len(top) {
		path = filepath.Dir(path)
	}
	return some[path]
}

// copies returns the files of a name, the preferred one first.
func (r *shelving) copies(name string) (copies []change) {
	for _, s := range r.shelves {
		if file, has := s.files[name]; has {
			copies = append(copies, change{File: file, source: Source{Kind: entry.Session, Path: s.Path}, shelved: name})
		}
	}
	return copies
}

// compareRecords returns how the records differ from the stored ones.
func (x *Index) compareRecords() (changes []change, err error) {
	r := &x.records
	for _, s := range r.shelves {
		if len(s.pending) > 0 {
			r.walk(s)
		}
	}
	if r.idle() {
		return nil, nil
	}
	condition, arguments := "shelved IS NOT NULL", []any{}
	if r.compared {
		condition, arguments = "shelved IN (SELECT value FROM json_each(?))", []any{jsonList(slices.Collect(maps.Keys(r.stale)))}
	}
	stored := map[string]change{}
	err = x.each(func(rows *sql.Rows) error {
		var c change
		err := rows.Scan(&c.old, &c.Path, &c.Stamp, &c.shelved)
		stored[c.shelved] = c
		r.doubt(c.shelved)
		return err
	}, "SELECT id, path, stamp, shelved FROM files WHERE "+condition, arguments...)
	for name := range r.stale {
		switch copies, was := r.copies(name), stored[name]; {
		case len(copies) == 0:
			changes = append(changes, change{old: was.old})
		case copies[0].Stamp == "" || copies[0].Stamp != was.Stamp || copies[0].Path != was.Path:
			c := copies[0]
			c.old, c.spares = was.old, copies[1:]
			changes = append(changes, c)
		}
	}
	r.stale, r.compared, r.revision = nil, true, r.revision+1
	return changes, err
}
