package index

import (
	"maps"
	"slices"

	"github.com/carryover/carryover/plugins/internal/watch"
	"github.com/carryover/carryover/plugins/search/entry"
)

// RecordFolder is a folder of records. Each name is indexed once, from the first folder that has it. The folders are
// no part of the index's identity, so one that comes or goes costs only the records that no earlier one has.
type RecordFolder struct {
	// Path is absolute, with links resolved.
	Path string
	// Distant is another working tree's. A file that is rewritten in place there
	// is not noticed until the folder changes.
	Distant bool
}

type watchedFolder struct {
	RecordFolder
	tree *watch.Tree
	// files are by name, as they were last seen. They are nil when the folder must be listed again.
	files map[string]watch.File
}

type records struct {
	folders []*watchedFolder
	// preferred has the first copy of each name. It is nil until that has been compared with what is stored.
	preferred map[string]watch.File
	// stale says that the folders may have changed since then.
	stale    bool
	revision int
}

// SetRecordFolders says where the records are now, the preferred folder first.
func (x *Index) SetRecordFolders(wanted []RecordFolder) {
	r := &x.records
	old := r.folders
	r.folders = nil
	for _, want := range wanted {
		if slices.ContainsFunc(r.folders, func(f *watchedFolder) bool { return f.Path == want.Path }) {
			continue
		}
		if i := slices.IndexFunc(old, func(f *watchedFolder) bool { return f.RecordFolder == want }); i >= 0 {
			r.folders, old = append(r.folders, old[i]), slices.Delete(old, i, i+1)
			continue
		}
		watching := watch.New
		if want.Distant {
			watching = watch.NewArchive
		}
		r.folders = append(r.folders, &watchedFolder{RecordFolder: want, tree: watching(want.Path, Source{}.skips)})
	}
	for _, gone := range old {
		gone.tree.Reset()
		r.stale = true
	}
}

// RecordsRevision is the same in two views only if no record has changed between them.
func (s *Snapshot) RecordsRevision() int { return s.index.records.revision }

func (r *records) reset() {
	for _, f := range r.folders {
		f.tree.Reset()
	}
	r.preferred = nil
}

// poll reports whether any record may have changed.
func (r *records) poll() bool {
	for _, f := range r.folders {
		if len(f.tree.Changed()) > 0 {
			f.files, r.stale = nil, true
		}
	}
	return r.stale || r.preferred == nil
}

func (f *watchedFolder) list() {
	f.files = map[string]watch.File{}
	f.tree.Walk(f.Path, func(file watch.File) {
		if file.Err != nil {
			f.files[file.Path] = file // it hides no copy in another folder
		} else if !file.Link {
			f.files[f.tree.Name(file.Path)] = file
		}
	})
}

// copies returns the files of a name, the preferred one first.
func (r *records) copies(name string) (copies []change) {
	for _, f := range r.folders {
		if file, has := f.files[name]; has {
			copies = append(copies, change{File: file, source: Source{Kind: entry.Session, Path: f.Path}, record: name})
		}
	}
	return copies
}

func isSame(a, b watch.File) bool { return a.Stamp != "" && a.Stamp == b.Stamp && a.Path == b.Path }

// compareRecords returns how the records differ from the stored ones.
func (x *Index) compareRecords() (changes []change) {
	r := &x.records
	if !r.stale && r.preferred != nil {
		return nil
	}
	before := r.preferred
	r.preferred, r.stale = map[string]watch.File{}, false
	for _, f := range slices.Backward(r.folders) {
		if f.files == nil {
			f.list()
		}
		maps.Copy(r.preferred, f.files)
	}
	if before != nil && maps.EqualFunc(before, r.preferred, isSame) {
		return nil
	}
	r.revision++
	stored := map[string]change{}
	var c change
	x.db.each(columns{&c.old, &c.Path, &c.Stamp, &c.record}, func() { stored[c.record] = c }, "SELECT id, path, stamp, shelved FROM files WHERE shelved IS NOT NULL")
	for name, file := range r.preferred {
		if !isSame(file, stored[name].File) {
			copies := r.copies(name)
			copies[0].old, copies[0].spares = stored[name].old, copies[1:]
			changes = append(changes, copies[0])
		}
		delete(stored, name)
	}
	for _, gone := range stored {
		changes = append(changes, change{old: gone.old})
	}
	return changes
}
