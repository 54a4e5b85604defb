package notes

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/carryover/carryover/plugins/internal/notename"
)

// count is how many notes a list by that folder, tag or key would have.
type count struct {
	Name  string `json:"name"`
	Count int    `json:"count"`
}

// tally counts a note once under each name and under those above it.
type tally map[string]tallied

type tallied struct {
	count
	last *card
}

func (t tally) add(c *card, name string) {
	old := t[fold(name)]
	if old.last != c {
		old.Count++
	}
	// The greatest spelling is the same every time, and is in lower case if there is one.
	t[fold(name)] = tallied{count{max(old.Name, name), old.Count}, c}
}

func (t tally) addNested(c *card, name string) {
	// The parents of a longer tag would take time with the square of its length.
	for ; name != "." && name != "/" && name != ""; name = path.Dir(name[:min(len(name), maxTitleBytes)]) {
		t.add(c, name)
	}
}

// largest returns, by name, the largest counts that fit, and says if there are more.
func (t tally) largest(what string, room int) (counts []count, omitted string) {
	counts = make([]count, 0, len(t))
	for _, c := range t {
		counts = append(counts, c.count)
	}
	slices.SortFunc(counts, func(a, b count) int { return cmp.Or(b.Count-a.Count, strings.Compare(a.Name, b.Name)) })
	for i, c := range counts {
		if room -= jsonLength(c.Name) + len(`{"name":"count":100000},`); room < 0 {
			counts, omitted = counts[:i], fmt.Sprintf("These are the %d largest of %d %s. ", i, len(counts), what)
			break
		}
	}
	slices.SortFunc(counts, func(a, b count) int { return strings.Compare(fold(a.Name), fold(b.Name)) })
	return counts, omitted
}

// overview tallies the folders, tags and property keys of the notes that it is shown.
type overview struct {
	total               int
	folders, tags, keys tally
}

func (o *overview) add(c *card) {
	o.total++
	o.folders.addNested(c, path.Dir(notename.Decode(c.name)))
	for _, tag := range c.tags {
		o.tags.addNested(c, tag)
	}
	for _, p := range c.properties {
		o.keys.add(c, p.key)
	}
}

func (o *overview) result(room int) listResult {
	result := listResult{Total: o.total}
	var folders, tags, keys string
	result.Folders, folders = o.folders.largest("folders", room/5*2)
	result.Tags, tags = o.tags.largest("tags", room/5*2)
	result.Properties, keys = o.keys.largest("properties", room/5)
	if omitted := folders + tags + keys; omitted != "" {
		result.Message = omitted + "Give a folder, a tag or a property to see more."
	}
	return result
}
