package pages

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/carryover/carryover/plugins/internal/history"
	"github.com/carryover/carryover/plugins/internal/memory"
	"github.com/carryover/carryover/sdk/project"
	"github.com/carryover/carryover/sdk/safefile"
)

// homeDir is the pages' folder, within a project's folder in the home.
const homeDir = "pages"

// Written is what Write has done.
type Written struct {
	// Page is the path of the one to open.
	Page     string
	Sessions int
	// Problems name what could not be read, and so is missing.
	Problems []string
}

// Write brings the pages in out, or if that is nil in the home, up to date. The project must have a folder.
func Write(ctx context.Context, records memory.Store, out *safefile.Root, progress func(done, total int, message string)) (Written, error) {
	p := records.Project
	// Sessions are read under the lock, so that none is written after it was forgotten.
	unlock, err := p.Folder.Lock(ctx, homeDir)
	if err != nil {
		return Written{}, err
	}
	defer unlock()
	root := out
	if out == nil {
		if root, err = p.Folder.Sub(homeDir); err != nil {
			return Written{}, err
		}
	}
	f := folderOf(p, root)
	if err = f.prepare(ctx); err == nil && out != nil {
		err = noteOut(ctx, p, out.Dir())
	}
	if err != nil {
		return Written{}, err
	}
	m := records.Read(ctx)
	sessions, unread := history.Of(p).Sessions(ctx, m)
	s := newSite(m, sessions)
	if err := s.write(ctx, f, s.sessions, progress); err != nil {
		return Written{}, err
	}
	there, _ := f.pages() // what cannot be read is not known to be a page
	current := map[string]bool{}
	for _, one := range s.sessions {
		current[one.Page] = true
	}
	err = f.remove(ctx, slices.DeleteFunc(there, func(name string) bool { return current[name] || !strings.HasPrefix(name, sessionsDir+"/") }))
	return Written{root.Path(overviewPage), len(sessions), slices.Concat(m.Problems, unread, s.problems)}, err
}

// write writes some sessions' pages, and then the lists, so that these lead to no missing page.
func (s *site) write(ctx context.Context, f folder, sessions []*session, progress func(done, total int, message string)) error {
	for i, one := range sessions {
		if i%25 == 0 {
			progress(i, len(sessions), "Writing the pages")
		}
		if err := cmp.Or(s.writeSession(ctx, f, one), ctx.Err()); err != nil {
			return err
		}
	}
	for name, render := range map[string]func() ([]byte, error){overviewPage: s.overview, timelinePage: s.timeline, filesPage: s.files} {
		page, err := render()
		if err = cmp.Or(err, ctx.Err()); err == nil {
			err = f.write(ctx, name, page)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Forget takes the conversations that are no longer kept out of all the project's pages, and adds none.
// It fails if any may be left. The warnings are of lesser faults.
func Forget(ctx context.Context, open project.Opener, records memory.Store) (warnings []string, err error) {
	p := records.Project
	unlock, err := p.Folder.Lock(ctx, homeDir)
	if err != nil {
		return nil, err
	}
	defer unlock()
	outs, err := readOuts(p)
	m := records.Read(ctx)
	sessions, _ := history.Of(p).Sessions(ctx, m) // one that cannot be read loses its page
	for i, out := range slices.Concat(outs, []outFolder{{Path: p.Folder.Path(homeDir), Missed: true}}) {
		if !filepath.IsAbs(out.Path) {
			out.Path = filepath.Join(p.Main, out.Path)
		}
		if _, gone := os.Stat(out.Path); !isDir(out.Path) && (gone == nil || errors.Is(gone, fs.ErrNotExist) || errors.Is(gone, syscall.ENOTDIR)) {
			if !out.Missed {
				outs[i].Missed = true
				warnings = append(warnings, "Pages were written to "+out.Path+", which is gone. If you moved it, delete it yourself.")
			}
			continue
		}
		root, fault := open(out.Path)
		if fault == nil {
			var notWritten error
			if notWritten, fault = forgetIn(ctx, folderOf(p, root), m, sessions); notWritten != nil {
				warnings = append(warnings, "Some pages were removed and not written again: "+notWritten.Error())
			}
		}
		err = errors.Join(err, fault)
	}
	if len(outs) > 0 && len(warnings) > 0 {
		_ = saveOuts(ctx, p, outs) // or the warning comes again
	}
	return warnings, err
}

// forgetIn removes before it writes, so that a full disk keeps nothing back.
func forgetIn(ctx context.Context, f folder, m *memory.Memory, sessions []*history.Session) (notWritten, err error) {
	names, err := f.pages()
	if len(names) == 0 {
		return nil, err
	}
	going := map[string]bool{}
	for _, name := range names {
		going[name] = true
	}
	s := newSite(m, slices.DeleteFunc(slices.Clone(sessions), func(one *history.Session) bool { return one.Kept != nil && !going[pageOf(one.ID)] }))
	var recordsOnly []*session
	for _, one := range s.sessions {
		if one.source.Kept == nil {
			recordsOnly = append(recordsOnly, one)
		} else {
			delete(going, one.Page)
		}
	}
	if err = errors.Join(err, f.remove(ctx, slices.Sorted(maps.Keys(going)))); err != nil {
		return nil, err
	}
	if notWritten = f.prepare(ctx); notWritten == nil {
		notWritten = s.write(ctx, f, recordsOnly, func(int, int, string) {})
	}
	return notWritten, nil
}
