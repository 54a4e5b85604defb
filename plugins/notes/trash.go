package notes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	trashFolder = ".trash"
	versionTime = "20060102T150405Z"
)

// version is an old text of a note: .trash/<title>~/<number>-<time>.md. The
// number orders versions even when the clock is set back.
type version struct {
	name   string
	number int
	kept   time.Time
	size   int64
}

// versionAt reports whether an entry of a history folder is a version.
func versionAt(history string, entry fs.DirEntry) (version, bool) {
	digits, when, _ := strings.Cut(entry.Name(), "-")
	number, numberErr := strconv.Atoi(digits)
	kept, timeErr := time.Parse(versionTime+extension, when)
	info, err := entry.Info()
	if cmp.Or(numberErr, timeErr, err) != nil {
		return version{}, false
	}
	return version{name: path.Join(history, entry.Name()), number: number, kept: kept, size: info.Size()}, true
}

// historyOf ends in a tilde to stay clear of the files that Obsidian puts in the trash.
func historyOf(n note) string { return path.Join(trashFolder, titleOf(n.name)+"~") }

// versions lists a note's old texts, the oldest first.
func (v *vault) versions(n note) ([]version, error) {
	var all []version
	err := v.eachEntry(historyOf(n), func(entry fs.DirEntry) {
		if old, ok := versionAt(historyOf(n), entry); ok {
			all = append(all, old)
		}
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	slices.SortFunc(all, func(a, b version) int { return cmp.Compare(a.number, b.number) })
	return all, err
}

// nextVersion readies the trash, and returns a free name in it for the note.
func (v *vault) nextVersion(ctx context.Context, n note) (string, error) {
	if resolved, err := v.root.Resolve(historyOf(n)); err != nil || fold(resolved) != fold(historyOf(n)) {
		return "", fmt.Errorf("%s is not a plain folder of the vault; remove the link or file that is in its way", historyOf(n))
	}
	ignore := path.Join(trashFolder, ".gitignore")
	if _, err := os.Lstat(v.root.Path(ignore)); err != nil {
		if err := v.root.Create(ctx, ignore, []byte("*\n")); err != nil {
			return "", err
		}
	}
	all, err := v.versions(n)
	number := 1
	if len(all) > 0 {
		number = all[len(all)-1].number + 1
	}
	return path.Join(historyOf(n), fmt.Sprintf("%04d-%s%s", number, time.Now().UTC().Format(versionTime), extension)), err
}

// keep copies a note's text to the trash, and returns its name there.
func (v *vault) keep(ctx context.Context, n note, data []byte) (string, error) {
	name, err := v.nextVersion(ctx, n)
	if err == nil {
		err = v.copyPrivately(ctx, n, name, data)
	}
	if err != nil {
		return "", fmt.Errorf("the note is unchanged, as its old text could not be kept: %w", err)
	}
	return name, nil
}

// copyPrivately never lets more people read the copy than can read the note.
func (v *vault) copyPrivately(ctx context.Context, n note, name string, data []byte) error {
	info, err := v.root.Stat(n.file)
	if err != nil {
		return err
	}
	if info.Mode().Perm()&0o044 != 0o044 {
		return v.root.Private().Create(ctx, name, data)
	}
	return v.root.Create(ctx, name, data)
}

// discard removes a version, if there is one, that is not needed after all.
func (v *vault) discard(ctx context.Context, name string) {
	if name != "" {
		_ = v.root.Remove(context.WithoutCancel(ctx), name) // a spare copy harms nobody
	}
}

// findVersion returns the file of that title in the trash.
func (v *vault) findVersion(title string) (note, error) {
	if err := v.checkIncluded(title); err != nil {
		return note{}, err
	}
	if former, isHistory := strings.CutSuffix(path.Dir(title), "~"); isHistory {
		if err := v.checkIncluded(former + extension); err != nil {
			return note{}, err
		}
	}
	for _, name := range spellings(title) {
		if n, err := v.noteAt(path.Join(trashFolder, name)); !isMissing(err) {
			return n, err
		}
	}
	return note{}, fmt.Errorf("the trash, which keeps a note's last %d versions and those of the last day while it has room, has no %s: %w", keptVersions, quote(title), fs.ErrNotExist)
}

type deleteArguments struct {
	Title string `json:"title"`
}

type deleteResult struct {
	Title     string   `json:"title"`
	Previous  string   `json:"previous"`
	Backlinks []string `json:"backlinks,omitempty"`
	Warnings  []string `json:"warnings,omitempty"`
}

func (v *vault) delete(ctx context.Context, in deleteArguments) (deleteResult, error) {
	n, err := v.find(ctx, in.Title)
	if err != nil {
		return deleteResult{}, err
	}
	linking, err := v.backlinks(ctx, n)
	if err != nil {
		return deleteResult{}, err
	}
	remove := v.moveToTrash
	if v.isLink(n) {
		remove = v.unlink
	}
	kept, err := remove(ctx, n)
	if err != nil {
		return deleteResult{}, fmt.Errorf("delete note %s: %w", quote(n.title()), err)
	}
	v.prune(ctx, n, kept)
	result := deleteResult{Title: n.title(), Previous: v.root.Path(kept)}
	if len(linking) > 0 {
		fate := "nowhere"
		if others := v.sameName(n); len(others) > 0 {
			fate = "nowhere, or to " + clip(quoteAll(titlesOf(others)), maxQuoted)
		}
		v.warnings.addNaming("links to this note now lead "+fate+"; they are in", linking)
		result.Backlinks, _ = v.firstBacklinks(linking, pageSize*3/4)
	}
	result.Warnings = v.warnings.list()
	return result, nil
}

func (v *vault) moveToTrash(ctx context.Context, n note) (kept string, err error) {
	if kept, err = v.nextVersion(ctx, n); err != nil {
		return "", err
	}
	if err := v.root.Rename(ctx, n.name, kept); err != nil {
		return "", err
	}
	v.forgetCreation(n.file)
	return kept, nil
}

// unlink keeps a copy of the text, as a link would lead nowhere from the trash.
func (v *vault) unlink(ctx context.Context, n note) (kept string, err error) {
	data, err := v.load(n.file)
	if err != nil {
		return "", err
	}
	if kept, err = v.keep(ctx, n, data); err != nil {
		return "", err
	}
	return kept, v.root.Remove(ctx, n.name)
}

func (v *vault) isLink(n note) bool {
	info, err := os.Lstat(v.root.Path(n.name))
	return err == nil && info.Mode()&fs.ModeSymlink != 0
}
