package notes

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/carryover/carryover/plugins/internal/watch"
)

// catalog knows the names, aliases, tags and properties of a vault's notes. It
// lives in memory, and reads a note again when the system reports a change.
type catalog struct {
	sync.Mutex
	// key stands for the vault and its excluded folders. Another vault starts afresh.
	key  string
	tree *watch.Tree

	cards map[string]*card
	// byBase and byAlias have folded keys.
	byBase, byAlias cardIndex
	// unread cards are read when more than names is asked for.
	unread map[*card]bool
	// links are checked at each use, as their targets change without a sign.
	links map[string]bool
	// faults are the files and folders that could not be read.
	faults map[string]error
}

type card struct {
	note
	stamp string
	labels
}

type cardIndex map[string][]*card

func (x cardIndex) remove(key string, c *card) {
	if x[key] = slices.DeleteFunc(x[key], func(other *card) bool { return other == c }); len(x[key]) == 0 {
		delete(x, key)
	}
}

func baseKey(name string) string { return fold(titleOf(path.Base(name))) }

// lockCatalog brings the catalog's names up to date. The caller unlocks it.
func (v *vault) lockCatalog() *catalog {
	c := &v.catalog
	c.Lock()
	if key := fmt.Sprintf("%q %q", v.root.Dir(), v.excluded); c.key != key {
		if c.tree != nil {
			c.tree.Reset()
		}
		c.key, c.tree = key, watch.New(v.root.Dir(), v.excluded.Covers)
		c.cards, c.byBase, c.byAlias = map[string]*card{}, cardIndex{}, cardIndex{}
		c.unread, c.links, c.faults = map[*card]bool{}, map[string]bool{}, map[string]error{}
	}
	c.refresh()
	for name := range c.links {
		c.drop(name)
		if n, err := v.noteAt(name); err == nil {
			c.add(n, "")
		} else {
			c.faults[name] = err
		}
	}
	return c
}

// notesNamed returns the notes, in any folder, whose title ends in the same name as this one.
func (v *vault) notesNamed(title string) (notes []note) {
	c := v.lockCatalog()
	defer c.Unlock()
	for _, card := range c.byBase[baseKey(title)] {
		notes = append(notes, card.note)
	}
	return notes
}

func (c *catalog) refresh() {
	changed, seen := map[string]bool{}, map[string]bool{}
	for _, at := range c.tree.Changed() {
		changed[path.Clean(c.tree.Name(at))] = true
		c.tree.Walk(at, func(file watch.File) {
			name := path.Clean(c.tree.Name(file.Path))
			seen[name] = true
			if known := c.cards[name]; known != nil && file.Stamp != "" && known.stamp == file.Stamp {
				return
			}
			c.drop(name)
			delete(c.links, name)
			switch {
			case file.Err != nil:
				c.faults[name] = file.Err
			case !utf8.ValidString(name):
				c.faults[name] = errBadName
			case file.Link:
				c.links[name] = true
			default:
				c.add(note{name: name, file: name}, file.Stamp)
			}
		})
	}
	if len(changed) == 0 {
		return
	}
	dropIfGone := func(name string) {
		if seen[name] {
			return
		}
		at := name
		for !changed[at] && at != "." {
			at = path.Dir(at)
		}
		if changed[at] {
			c.drop(name)
			delete(c.links, name)
		}
	}
	for name := range c.cards {
		dropIfGone(name)
	}
	for name := range c.faults {
		dropIfGone(name)
	}
}

func (c *catalog) add(n note, stamp string) {
	added, key := &card{note: n, stamp: stamp}, baseKey(n.name)
	c.cards[n.name], c.byBase[key], c.unread[added] = added, append(c.byBase[key], added), true
}

func (c *catalog) drop(name string) {
	delete(c.faults, name)
	if old := c.cards[name]; old != nil {
		delete(c.cards, name)
		delete(c.unread, old)
		c.byBase.remove(baseKey(name), old)
		for _, alias := range old.aliases {
			c.byAlias.remove(alias, old)
		}
	}
}

// readLabels reads the notes that are new or have changed.
func (c *catalog) readLabels(ctx context.Context, v *vault) error {
	unread, notes := slices.Collect(maps.Keys(c.unread)), make([]note, len(c.unread))
	for i, card := range unread {
		notes[i] = card.note
	}
	faults := make([]error, len(unread))
	err := v.readEach(ctx, notes, func(i int, text string, err error) { unread[i].labels, faults[i] = labelsOf(text), err })
	if err != nil {
		return err
	}
	c.unread = map[*card]bool{}
	for i, card := range unread {
		if delete(c.faults, card.name); faults[i] != nil {
			c.faults[card.name], c.unread[card] = faults[i], true // the next call tries again
		}
		for _, alias := range card.aliases {
			c.byAlias[alias] = append(c.byAlias[alias], card)
		}
	}
	return nil
}

// eachCard visits the notes under a folder that pass the filter.
func (v *vault) eachCard(ctx context.Context, folder string, wanted filter, visit func(*card)) error {
	folder, err := v.root.Resolve(folder)
	if err != nil {
		return err
	}
	inside := func(name string) bool { return folder == "." || strings.HasPrefix(name, folder+"/") || name == folder }
	c := v.lockCatalog()
	defer c.Unlock()
	if err := c.readLabels(ctx, v); err != nil {
		return err
	}
	for name, fault := range c.faults {
		if inside(name) {
			v.warnings.skipped(name, fault)
		}
	}
	for name, card := range c.cards {
		if inside(name) && wanted.passes(card.labels) {
			visit(card)
		}
	}
	return nil
}
