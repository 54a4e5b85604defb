package notes

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/djherbis/times"

	"github.com/carryover/carryover/plugins/internal/notename"
)

const creationFormat = 1

// creationRecord is a small file in the home that says when a note was created.
// The disk cannot, as an atomic write makes a new file, and the note's own text
// is not ours to add to.
type creationRecord struct {
	Format    int       `json:"format"`
	CreatedAt time.Time `json:"created_at"`
}

type dates struct {
	created, modified time.Time
	remembered        bool
}

// datesOf takes a name with links followed, as do the functions below.
func (v *vault) datesOf(file string) (dates, error) {
	stat, err := times.Stat(v.root.Path(file))
	if err != nil {
		return dates{}, err
	}
	found := dates{created: stat.ModTime(), modified: stat.ModTime()}
	var record creationRecord
	if data, err := os.ReadFile(v.creationPath(file)); err == nil && json.Unmarshal(data, &record) == nil && record.Format == creationFormat {
		found.created, found.remembered = record.CreatedAt, true
	} else if stat.HasBirthTime() && stat.BirthTime().Unix() > 0 && stat.BirthTime().Before(found.modified) {
		// A copy is born after its last change, which is then the better guess.
		found.created = stat.BirthTime()
	}
	return found, nil
}

// keepCreation stores a note's date before a write makes the disk forget it.
func (v *vault) keepCreation(ctx context.Context, file string) error {
	found, err := v.datesOf(file)
	if err != nil || found.remembered {
		return err
	}
	return v.storeCreation(ctx, file, found.created)
}

func (v *vault) storeCreation(ctx context.Context, file string, created time.Time) error {
	return v.store(ctx, v.creationPath(file), creationRecord{Format: creationFormat, CreatedAt: created.UTC()})
}

func (v *vault) forgetCreation(file string) {
	_ = os.Remove(v.creationPath(file)) // creating the note again replaces a leftover
}

func (v *vault) creationPath(file string) string { return v.statePath("created", v.root.Path(file)) }

// statePath is the file in the home that holds one kind of fact about a path.
func (v *vault) statePath(kind, path string) string {
	if runtime.GOOS == "darwin" || runtime.GOOS == "windows" {
		path = notename.FoldCase(path)
	}
	sum := sha256.Sum256([]byte(path))
	return filepath.Join(v.call.Home, "state", "notes", kind, hex.EncodeToString(sum[:16])+".json")
}

// store writes a value to a statePath.
func (v *vault) store(ctx context.Context, path string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	folder, err := v.call.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return folder.Write(ctx, filepath.Base(path), data)
}
