package notes

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/text/unicode/norm"

	"github.com/carryover/carryover/plugins/internal/notename"
	"github.com/carryover/carryover/sdk"
	"github.com/carryover/carryover/sdk/safefile"
)

const maxNoteSize = 16 << 20

var errTooLarge = errors.New("larger than the limit of 16 MiB for a note; split it into several notes")

// vault is the folder of notes, for the length of one call. A name is a path
// from its top, with forward slashes.
type vault struct {
	*memory
	call     *sdk.Call[Settings]
	root     *safefile.Root
	excluded notename.Excluded
	warnings warnings
	// command is set when a person runs the tool. No context window limits the result, and the process ends after it.
	command bool
	// forPerson lifts the limits on a list.
	forPerson bool
	// finished is the interrupted move that this call began by finishing, if any.
	finished *finishedMove
}

func (m *memory) openVault(call *sdk.Call[Settings]) (*vault, error) {
	if call.Settings.Dir == "" {
		return nil, errors.New(`the setting plugins.notes.dir is empty; name a folder, or "." for the whole workspace`)
	}
	root, err := call.Open(call.Settings.Dir)
	if err != nil {
		return nil, err
	}
	return &vault{
		memory: m, call: call, root: root, excluded: notename.Exclude(root, call.Settings.Exclude),
		command: call.Client == "cli", forPerson: call.ForPerson,
	}, nil
}

var errExcluded = errors.New("in a folder that the setting plugins.notes.exclude keeps out of reach; use another folder")

// checkIncluded refuses a name that is excluded or leads to what is, whether or not it exists.
func (v *vault) checkIncluded(name string) error {
	if len(v.excluded) == 0 {
		return nil
	}
	if file, err := v.root.Resolve(name); v.excluded.Covers(name) || err == nil && v.excluded.Covers(file) {
		return fmt.Errorf("%s is %w", quote(shownTitle(name)), errExcluded)
	}
	return nil
}

// note is a note that exists or, in a walk, any file.
type note struct {
	name string
	// file is the name with symbolic links followed.
	file string
}

func (n note) title() string { return shownTitle(n.name) }

// missingError means that no note has the title.
type missingError struct {
	title string
	near  []string
}

func (e *missingError) Unwrap() error { return fs.ErrNotExist }

func (e *missingError) Error() string {
	if len(e.near) > 0 {
		return fmt.Sprintf("note %s not found; did you mean %s?", quote(e.title), quoteAll(e.near))
	}
	return fmt.Sprintf("note %s not found; list_notes shows the titles, and create_note makes a new one", quote(e.title))
}

// find returns the note of that title or absolute path. The exact title wins;
// another letter case is enough when only one note fits.
func (v *vault) find(ctx context.Context, title string) (note, error) {
	title = v.local(title)
	if err := checkTitle(title); err != nil {
		return note{}, err
	}
	n, err := v.findExact(title)
	if isMissing(err) {
		n, err = v.findNamesake(title)
	}
	if !isMissing(err) {
		return n, err
	}
	var all []string
	if err := v.walkNotes(ctx, ".", func(n note) { all = append(all, n.title()) }); err != nil {
		return note{}, err
	}
	return note{}, &missingError{title: title, near: nearTitles(title, all)}
}

func (v *vault) findExact(title string) (note, error) {
	if checkTitle(title) == nil {
		for _, name := range spellings(title) {
			if n, err := v.noteAt(name); !isMissing(err) {
				return n, err
			}
		}
	}
	return note{}, fs.ErrNotExist
}

func (v *vault) findNamesake(title string) (note, error) {
	names := v.namesakes(spellings(title)...)
	if len(names) > 1 {
		sameCase := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
			return norm.NFC.String(shownTitle(name)) != norm.NFC.String(shownTitle(title))
		})
		if len(sameCase) != 1 {
			return note{}, fmt.Errorf("the title %s fits several notes: %s; give one of them exactly", quote(title), quoteAll(names))
		}
		names = sameCase
	}
	if len(names) == 0 {
		return note{}, fs.ErrNotExist
	}
	return v.noteAt(names[0])
}

// local turns a path that a result gave back into a name, and leaves all else.
func (v *vault) local(title string) string {
	if name, ok := strings.CutPrefix(title, v.root.Dir()+string(filepath.Separator)); ok {
		title = name
	}
	return filepath.ToSlash(title)
}

// spellings lists the files that a title can mean, the likelier first.
func spellings(title string) []string {
	var names []string
	for _, name := range slices.Compact([]string{title, notename.Encode(title)}) {
		if base := path.Base(name); base[0] != '.' && (name != title || runtime.GOOS != "windows" || name == notename.Encode(name)) {
			if len(base)+len(extension) <= maxNameBytes {
				names = append(names, name+extension)
			}
			if isNote(name) && len(base) <= maxNameBytes {
				names = append(names, name)
			}
		}
	}
	return names
}

// noteAt checks that name leads to a Markdown file in the vault.
func (v *vault) noteAt(name string) (note, error) {
	if err := v.checkIncluded(name); err != nil {
		return note{}, err
	}
	file, info, err := v.follow(name)
	switch {
	case err != nil:
		return note{}, err
	case info.IsDir():
		return note{}, fmt.Errorf("%s is a folder: %w", name, fs.ErrNotExist)
	case !info.Mode().IsRegular():
		return note{}, fmt.Errorf("%s is not a regular file", name)
	case !isNote(file):
		return note{}, fmt.Errorf("%s is a link to a file that is not Markdown", name)
	}
	return note{name: name, file: file}, nil
}

// follow is Root.Resolve and Lstat. The vault's own path was resolved when it
// was opened, so for a name without links only its own parts are examined.
func (v *vault) follow(name string) (file string, info fs.FileInfo, err error) {
	for part := range strings.SplitSeq(name, "/") {
		file = path.Join(file, part)
		// Windows has short names for files, which Resolve spells out.
		if info, err = os.Lstat(v.root.Path(file)); err != nil || info.Mode().Type()&^fs.ModeDir != 0 || runtime.GOOS == "windows" {
			if file, err = v.root.Resolve(name); err == nil {
				info, err = os.Lstat(v.root.Path(file))
			}
			break
		}
	}
	return file, info, err
}

func isMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// namesakes lists what the vault holds under the first of names that it knows,
// in any letter case, as the disk spells it.
func (v *vault) namesakes(names ...string) []string {
	for _, name := range names {
		found := []string{"."}
		for part := range strings.SplitSeq(name, "/") {
			part = fold(part)
			var inside []string
			for _, folder := range found {
				// What cannot be listed holds no namesake that could be used.
				_ = v.eachEntry(folder, func(entry fs.DirEntry) {
					if fold(entry.Name()) == part {
						inside = append(inside, path.Join(folder, entry.Name()))
					}
				})
			}
			found = inside
		}
		if len(found) > 0 {
			slices.Sort(found)
			return found
		}
	}
	return nil
}

// freeName returns the name for a new note, inside existing folders of any
// letter case. No note but the one being moved, if any, may hold the title.
func (v *vault) freeName(title, moving string) (string, error) {
	title = v.local(title)
	if err := checkNewTitle(title); err != nil {
		return "", err
	}
	name := notename.Encode(titleOf(title)) + extension
	if err := v.checkIncluded(name); err != nil {
		return "", err
	}
	for _, taken := range v.namesakes(spellings(title)...) {
		switch {
		case taken == moving:
		case shownTitle(taken) == titleOf(title):
			return "", fmt.Errorf("note %s already exists; change it with edit_note or update_note, or choose another title", quote(shownTitle(taken)))
		default:
			return "", fmt.Errorf("note %s already exists, and %s would share its file on some systems; change that note, or choose another title",
				quote(shownTitle(taken)), quote(title))
		}
	}
	for folder := path.Dir(name); folder != "."; folder = path.Dir(folder) {
		if found := v.namesakes(folder); slices.Contains(found, folder) {
			break
		} else if len(found) > 0 {
			v.warnings.add("the folder %s exists and is used in place of %s", quote(found[0]), quote(folder))
			name = found[0] + name[len(folder):]
			return name, v.checkIncluded(name)
		}
	}
	return name, nil
}

// load returns the bytes of a file that noteAt or a walk has checked.
func (v *vault) load(name string) ([]byte, error) {
	root, err := os.OpenRoot(v.root.Dir())
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return loadFrom(root, name)
}

// loadFrom spares a scan of the vault the cost of resolving each name again.
// The os.Root still confines it if a link has been swapped in since.
func loadFrom(root *os.Root, name string) ([]byte, error) {
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() > maxNoteSize {
		return nil, fmt.Errorf("%s is %w", name, errTooLarge)
	}
	data := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	_, err = data.ReadFrom(file)
	return data.Bytes(), err
}

// revisionOf depends on the bytes alone, so touching or moving a note keeps it.
func revisionOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:8])
}
