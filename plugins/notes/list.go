package notes

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
)

const (
	defaultLimit = 50
	// entryOverhead is the JSON of a listed note apart from its title and path.
	entryOverhead = 100
	maxLimit      = pageSize / entryOverhead

	byTitle    = "title"
	byModified = "modified"
)

type listArguments struct {
	Folder   string `json:"folder,omitempty"`
	Tag      string `json:"tag,omitempty"`
	Property string `json:"property,omitempty" jsonschema:"key or key=value"`
	Overview bool   `json:"overview,omitempty" jsonschema:"Only count folders, tags and properties"`
	Sort     string `json:"sort,omitempty" enum:"title,modified"`
	Limit    int    `json:"limit,omitempty" min:"1"`
	Cursor   string `json:"cursor,omitempty"`
}

type listResult struct {
	Notes      []listedNote `json:"notes"`
	Total      int          `json:"total"`
	Folders    []count      `json:"folders,omitzero"`
	Tags       []count      `json:"tags,omitzero"`
	Properties []count      `json:"properties,omitzero"`
	NextCursor string       `json:"next_cursor,omitempty"`
	Message    string       `json:"message,omitempty"`
	Warnings   []string     `json:"warnings,omitempty"`
}

type listedNote struct {
	Title      string `json:"title"`
	Path       string `json:"path"`
	CreatedAt  string `json:"created_at"`
	ModifiedAt string `json:"modified_at"`
}

func (v *vault) list(ctx context.Context, in listArguments) (listResult, error) {
	folder, err := v.findFolder(in.Folder)
	if err != nil {
		return listResult{}, err
	}
	wanted := newFilter(in.Tag, in.Property)
	if wanted.key == "" && strings.TrimSpace(in.Property) != "" {
		return listResult{}, errors.New("property has no key; write it as status or status=draft")
	}
	if in.Overview {
		counts := overview{folders: tally{}, tags: tally{}, keys: tally{}}
		err := v.eachCard(ctx, folder, wanted, counts.add)
		result := counts.result(v.room())
		result.Warnings = v.warnings.list()
		return result, err
	}
	order := cmp.Or(in.Sort, byTitle)
	after, err := parseCursor(in.Cursor, order)
	if err != nil {
		return listResult{}, err
	}
	page := firstPlaces{after: after, limit: min(cmp.Or(max(in.Limit, 0), defaultLimit), maxLimit)}
	if v.forPerson {
		page.limit = cmp.Or(max(in.Limit, 0), math.MaxInt32)
	}
	total := 0
	offer := func(n note) {
		var modified int64
		if order == byModified {
			info, err := os.Lstat(v.root.Path(n.file))
			if err != nil {
				v.warnings.skipped(n.name, err)
				return
			}
			modified = info.ModTime().UnixNano()
		}
		total++
		page.offer(placeOf(n, modified))
	}
	if wanted == (filter{}) {
		err = v.walkNotes(ctx, folder, offer) // no note is read
	} else {
		err = v.eachCard(ctx, folder, wanted, func(c *card) { offer(c.note) })
	}
	if err != nil {
		return listResult{}, err
	}
	page.trim()
	notes, used := v.describe(page.best)
	result := listResult{Notes: notes, Total: total, Warnings: v.warnings.list()}
	if total == 0 && wanted != (filter{}) {
		result.Message = "No note fits; overview shows the tags and properties that are in use."
	}
	if left := page.offered - used; left > 0 {
		result.NextCursor = page.best[used-1].cursor(order)
		result.Message = fmt.Sprintf("%d more; repeat the call with next_cursor as cursor.", left)
	}
	return result, nil
}

// room is how many characters of JSON a list may take.
func (v *vault) room() int {
	if v.forPerson {
		return math.MaxInt32
	}
	return pageSize
}

// describe lists as many of the places as fit a result, and says how many that took.
func (v *vault) describe(places []place) (notes []listedNote, used int) {
	room := v.room()
	for _, at := range places {
		listed := listedNote{Title: at.title(), Path: v.root.Path(at.name)}
		if room -= entryOverhead + jsonLength(listed.Title) + jsonLength(listed.Path); room < 0 && used > 0 {
			break
		}
		used++
		found, err := v.datesOf(at.file)
		if err != nil {
			v.warnings.skipped(at.name, err)
			continue
		}
		listed.CreatedAt, listed.ModifiedAt = timestamp(found.created), timestamp(found.modified)
		notes = append(notes, listed)
	}
	return notes, used
}

func (v *vault) findFolder(folder string) (string, error) {
	folder = strings.Trim(strings.TrimPrefix(v.local(folder), "./"), "/")
	if folder == "" || folder == "." {
		return ".", nil
	}
	if err := cmp.Or(checkTitle(folder), v.checkIncluded(folder)); err != nil {
		return "", err
	}
	switch found := v.namesakes(folder); {
	case slices.Contains(found, folder):
		return folder, nil
	case len(found) == 1:
		return found[0], v.checkIncluded(found[0])
	case len(found) > 1:
		return "", fmt.Errorf("the folder %s fits several: %s; give one of them exactly", quote(folder), quoteAll(found))
	}
	var top []string
	_ = v.eachEntry(".", func(entry fs.DirEntry) { // only a hint
		if entry.IsDir() && !v.excluded.Covers(entry.Name()) {
			top = append(top, entry.Name())
		}
	})
	slices.Sort(top)
	return "", fmt.Errorf("folder %s not found; leave it out to list every note. Folders at the top of the vault: %s", quote(folder), cmp.Or(quoteAll(top), "none"))
}

// place is where a note stands in a list: the latest first, then by title.
type place struct {
	note
	modified int64 // 0 throughout a list by title
	key      string
}

func placeOf(n note, modified int64) place {
	return place{note: n, modified: modified, key: fold(n.title())}
}

func (p place) compare(other place) int {
	return cmp.Or(cmp.Compare(other.modified, p.modified), strings.Compare(p.key, other.key), strings.Compare(p.name, other.name))
}

// cursor names a place, not a count, so that notes which come or go between
// two pages make no other note repeat or vanish.
func (p place) cursor(order string) string {
	return base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, "%s %d %s", order, p.modified, p.name))
}

func parseCursor(cursor, order string) (*place, error) {
	if cursor == "" {
		return nil, nil
	}
	text, err := base64.RawURLEncoding.DecodeString(cursor)
	if parts := strings.SplitN(string(text), " ", 3); err == nil && len(parts) == 3 && parts[0] == order && isNote(parts[2]) {
		if modified, err := strconv.ParseInt(parts[1], 10, 64); err == nil {
			at := placeOf(note{name: parts[2]}, modified)
			return &at, nil
		}
	}
	return nil, errors.New("the cursor is not from a list with this sort; pass next_cursor unchanged with the same arguments, or leave it out to start again")
}

// firstPlaces keeps the first few of any number of places, in little memory.
type firstPlaces struct {
	after *place
	limit int

	best    []place
	full    bool // best[limit-1] is a place that a newcomer must beat
	offered int  // places past after
}

func (f *firstPlaces) offer(p place) {
	if f.after != nil && p.compare(*f.after) <= 0 {
		return
	}
	f.offered++
	if f.full && p.compare(f.best[f.limit-1]) > 0 {
		return
	}
	if f.best = append(f.best, p); len(f.best)/2 == f.limit {
		f.trim()
	}
}

func (f *firstPlaces) trim() {
	slices.SortFunc(f.best, place.compare)
	if f.full = len(f.best) >= f.limit; f.full {
		f.best = f.best[:f.limit]
	}
}
