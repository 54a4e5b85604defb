package notes

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"
)

const (
	// A note keeps its last keptVersions, and the others of the last keptFor as
	// long as all together are within keptBytes.
	keptVersions = 10
	keptFor      = 24 * time.Hour
	keptBytes    = 64 << 20
	// trashBytes bounds the versions of all notes. A sweep leaves sweptRoom of
	// it free, so that a server need not measure the trash at every change.
	trashBytes = 512 << 20
	sweptRoom  = 8 << 20
)

// prune drops the versions that need not stay, now that latest is kept. Call it
// only after a change has succeeded, so that failures cannot push history out.
func (v *vault) prune(ctx context.Context, n note, latest string) {
	all, _ := v.versions(n) // the next change tries again
	var size int64
	for i, old := range slices.Backward(all) {
		if size += old.size; len(all)-i > keptVersions && (size > keptBytes || time.Since(old.kept) > keptFor) {
			v.discard(ctx, old.name)
		}
	}
	if info, err := os.Lstat(v.root.Path(latest)); err == nil && v.trashRoom.Add(-info.Size()) < 0 {
		v.sweep(ctx, latest, info.Size())
		v.trashRoom.Store(sweptRoom)
	}
}

// sweep keeps latest and the newest other versions that fit the trash. It leaves
// alone what others have put there, and the versions of excluded notes.
func (v *vault) sweep(ctx context.Context, latest string, size int64) {
	var all []version
	_ = fs.WalkDir(os.DirFS(v.root.Dir()), trashFolder, func(name string, entry fs.DirEntry, err error) error {
		title, isHistory := strings.CutSuffix(strings.TrimPrefix(path.Dir(name), trashFolder+"/"), "~")
		if err == nil && isHistory && name != latest && !v.excluded.Covers(title+extension) {
			if old, ok := versionAt(path.Dir(name), entry); ok {
				all = append(all, old)
			}
		}
		return nil // what cannot be listed cannot be dropped either
	})
	slices.SortFunc(all, func(a, b version) int { return cmp.Or(b.kept.Compare(a.kept), cmp.Compare(b.number, a.number)) })
	// One huge file that is deleted must not push out all else.
	room := trashBytes - sweptRoom - min(size, maxNoteSize)
	var dropped []string
	for _, old := range all {
		if old.size <= room {
			room -= old.size
		} else {
			v.discard(ctx, old.name)
			dropped = append(dropped, strings.TrimPrefix(old.name, trashFolder+"/"))
		}
	}
	if len(dropped) > 0 {
		v.warnings.addNaming("the trash is past its limit of 512 MiB, so these old versions were removed:", dropped)
	}
}
