package views

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/carryover/carryover/plugins/internal/record"
	"github.com/carryover/carryover/plugins/internal/secrets"
	"github.com/carryover/carryover/plugins/sessions/agentos"
	"github.com/carryover/carryover/plugins/sessions/contextfile"
	"github.com/carryover/carryover/plugins/sessions/gitrepo"
	"github.com/carryover/carryover/sdk/safefile"
)

const (
	// snapshotDir lies in the project's folder in the home.
	snapshotDir    = "undo"
	snapshotFormat = 1
	mostSnapshots  = 20
)

// Snapshot is how the workspace stood before a close, as far as undo cannot tell from the record.
type Snapshot struct {
	Format int `json:"format"`
	gitrepo.Staging
	// Blocks are the context files, and Product the roadmap and the decisions log.
	Blocks  []viewState `json:"blocks,omitempty"`
	Product []viewState `json:"product,omitempty"`

	folder *safefile.Root
	name   string
}

type viewState struct {
	Name    string `json:"name"`
	Missing bool   `json:"missing,omitempty"`
	// Before is the file's content. Inexact says that secrets were taken out of it, so it must never be written back.
	Before  string `json:"before,omitempty"`
	Inexact bool   `json:"inexact,omitempty"`
	// After is a hash of what the close wrote, and is empty if it was cut off.
	After string `json:"after,omitempty"`
}

func snapshotName(recordPath string) string {
	return snapshotDir + "/" + strings.TrimSuffix(filepath.Base(recordPath), ".md") + ".json"
}

// LoadSnapshot reads a close's from the project's folder, which may be nil. It returns nil if there is none that can be used.
func LoadSnapshot(folder *safefile.Root, recordPath string) *Snapshot {
	shot := Snapshot{folder: folder, name: snapshotName(recordPath)}
	if folder != nil {
		if data, err := folder.ReadFile(shot.name); err == nil && json.Unmarshal(data, &shot) == nil && shot.Format == snapshotFormat {
			return &shot
		}
	}
	return nil
}

// TakeSnapshot saves in the project's folder how the views stand before Show gets r. Call finish after Show.
// A close goes on if that fails, and undo then says what it leaves.
func (s *Set) TakeSnapshot(ctx context.Context, folder *safefile.Root, recordPath string, r record.Record, staged gitrepo.Staging) (finish func()) {
	decides := len(r.Decisions)+len(r.Resolved)+len(r.Dropped) > 0
	shot := Snapshot{
		Format: snapshotFormat, Staging: staged,
		Blocks:  readViews(s.Root, contextfile.RealNames(s.Root, s.blockOptions(ctx).Files)),
		Product: readViews(s.Root, agentos.Targets(s.Root, s.shows(Roadmap) && len(r.Accomplishments) > 0, s.shows(Decisions) && decides)),
	}
	save := func() {
		if data, err := json.Marshal(shot); err == nil {
			_ = folder.Write(ctx, snapshotName(recordPath), data)
		}
	}
	save()
	kept, _ := folder.ReadDir(snapshotDir)
	kept = slices.DeleteFunc(kept, func(file fs.DirEntry) bool { return file.Name() == safefile.TempName })
	for _, old := range kept[:max(0, len(kept)-mostSnapshots)] {
		_ = folder.Remove(ctx, snapshotDir+"/"+old.Name())
	}
	return func() {
		for _, views := range [][]viewState{shot.Blocks, shot.Product} {
			for i, view := range views {
				if data, err := s.Root.ReadFile(view.Name); err == nil && slices.Contains(s.Changed(), view.Name) {
					views[i].After = hashOf(string(data))
				}
			}
		}
		if len(shot.Blocks)+len(shot.Product) > 0 {
			save()
		}
	}
}

// Remove deletes the snapshot, if it can. Later closes delete old ones too.
func (shot *Snapshot) Remove(ctx context.Context) { _ = shot.folder.Remove(ctx, shot.name) }

func readViews(root *safefile.Root, names []string) (views []viewState) {
	for _, name := range names {
		data, err := root.ReadFile(name)
		if missing := errors.Is(err, fs.ErrNotExist); missing || err == nil && safefile.Decode(data).UTF8 {
			before, _ := secrets.Redact(string(data))
			views = append(views, viewState{Name: name, Missing: missing, Before: before, Inexact: before != string(data)})
		}
	}
	return views
}

// isAsWritten reports whether nobody has changed the file since the close did, so that Before may take its place.
func (v viewState) isAsWritten(now []byte) bool {
	return !v.Inexact && v.After == hashOf(string(now))
}
