package notes

import (
	"context"
	"fmt"
	"slices"
)

// linksWhere returns the files, other than skipped, with a link that passes the test.
func (v *vault) linksWhere(ctx context.Context, sources []note, skipped string, test func(l link, source string) bool) ([]note, error) {
	return v.notesWhere(ctx, sources, func(source note, text string) bool {
		return source.name != skipped && slices.ContainsFunc(passagesOf(source.name, text), func(p passage) bool {
			return slices.ContainsFunc(p.links, func(l link) bool { return test(l, source.name) })
		})
	})
}

// backlinks returns the titles of the other notes, and the canvases and bases, that link to n.
func (v *vault) backlinks(ctx context.Context, n note) ([]string, error) {
	sources, index, err := v.indexFiles(ctx)
	if err != nil {
		return nil, err
	}
	target := index.spelling(n.name)
	sources, err = v.linksWhere(ctx, sources, target, func(l link, source string) bool { return index.resolve(l, source).name == target })
	return titlesOf(sources), err
}

// firstBacklinks returns as many titles as leave a quarter of a page, and the room that is left.
func (v *vault) firstBacklinks(titles []string, room int) ([]string, int) {
	for i, title := range titles {
		if room -= jsonLength(title); room < pageSize/4 {
			v.warnings.add("backlinks holds the first %d of %d notes; search_memory finds the others by this note's title", i, len(titles))
			return titles[:i], room
		}
	}
	return titles, room
}

// sameName returns the other notes that have n's name, in any folder.
func (v *vault) sameName(n note) []note {
	return slices.DeleteFunc(v.notesNamed(n.name), func(other note) bool { return other.name == n.name })
}

// warnOfTakenLinks says which links to other notes now lead to the new note n.
func (v *vault) warnOfTakenLinks(ctx context.Context, n note) {
	others := v.sameName(n)
	if len(others) == 0 {
		return
	}
	sources, after, err := v.indexFiles(ctx)
	before := newFileIndex(after.dir, slices.DeleteFunc(slices.Clone(after.names), func(name string) bool { return name == n.name }))
	if err == nil {
		sources, err = v.linksWhere(ctx, sources, n.name, func(l link, source string) bool {
			return after.resolve(l, source).name == n.name && before.resolve(l, source).name != ""
		})
	}
	if err != nil {
		v.warnings.add("links to %s may now lead to this note: %v", quoteAll(titlesOf(others)), err)
	} else if len(sources) > 0 {
		v.warnings.addNaming(fmt.Sprintf("links that led to %s now lead to this note; write the folder in them, or delete this note and choose another title. They are in",
			clip(quoteAll(titlesOf(others)), maxQuoted)), titlesOf(sources))
	}
}
