package notes

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"github.com/carryover/carryover/sdk/safefile"
)

type moveArguments struct {
	Title    string `json:"title"`
	NewTitle string `json:"new_title"`
}

type moveResult struct {
	Title        string   `json:"title"`
	Path         string   `json:"path"`
	LinksUpdated int      `json:"links_updated"`
	Warnings     []string `json:"warnings,omitempty"`
}

// move checks every link before it changes anything. Once the note has moved,
// a note whose links cannot be mended is a warning.
func (v *vault) move(ctx context.Context, in moveArguments) (moveResult, error) {
	n, err := v.find(ctx, in.Title)
	if err != nil {
		return moveResult{}, err
	}
	if v.isLink(n) {
		return moveResult{}, fmt.Errorf("note %s is a symbolic link, which a move could break; move %s instead", quote(n.title()), quote(titleOf(n.file)))
	}
	notes, index, err := v.indexFiles(ctx)
	if err != nil {
		return moveResult{}, err
	}
	from := cmp.Or(index.spelling(n.file), n.file)
	to, err := v.freeName(in.NewTitle, from)
	if err != nil {
		return moveResult{}, err
	}
	result := moveResult{Title: titleOf(to), Path: v.root.Path(to)}
	if to == from {
		result.Warnings = v.warnings.list()
		return result, nil
	}
	links := newRelinker(index, from, to)
	sources, err := v.planLinks(ctx, links, notes)
	if err == nil {
		err = v.rename(ctx, from, to)
	}
	if err != nil {
		return moveResult{}, fmt.Errorf("note %s was not moved: %w", quote(n.title()), err)
	}
	// A caller who gives up now must not leave half of the links broken.
	ctx = context.WithoutCancel(ctx)
	for _, source := range sources {
		count, err := v.mendLinks(ctx, links, source.name)
		if err != nil {
			v.warnings.add("update the links in %s yourself: %v", quote(titleOf(links.moved(source.name))), err)
		}
		result.LinksUpdated += count
	}
	for _, alias := range notes {
		if alias.file == from && alias.name != from {
			v.warnings.add("the symbolic link %s now leads nowhere; point it to %s", quote(alias.name), quote(to))
		}
	}
	result.Warnings = v.warnings.list()
	return result, nil
}

// planLinks returns the notes whose links must change.
func (v *vault) planLinks(ctx context.Context, links relinker, notes []note) ([]note, error) {
	var once sync.Once
	var refusal error
	sources, err := v.notesWhere(ctx, notes, func(source note, text string) bool {
		_, count, err := links.rewrite(source.name, text)
		if err != nil {
			once.Do(func() { refusal = err })
		}
		// A linked note is mended once, under its own name.
		return count > 0 && source.name == source.file
	})
	return sources, cmp.Or(err, refusal)
}

// rename moves a note's file and its creation time.
func (v *vault) rename(ctx context.Context, from, to string) error {
	file, err := v.root.Resolve(to)
	if err != nil {
		return err
	}
	oldPath, newPath := v.root.Path(from), v.root.Path(file)
	found, err := v.dates.of(oldPath)
	if err != nil {
		return err
	}
	if err := v.dates.remember(ctx, newPath, found.created); err != nil {
		return err
	}
	stale := oldPath
	if err = v.root.Rename(ctx, from, to); err != nil {
		stale = newPath
	}
	if recordName(oldPath) != recordName(newPath) {
		v.dates.forget(stale)
	}
	return err
}

func (v *vault) mendLinks(ctx context.Context, links relinker, source string) (count int, err error) {
	name := links.moved(source)
	if err := v.dates.pin(ctx, v.root.Path(name)); err != nil {
		return 0, err
	}
	_, err = v.root.Edit(ctx, name, func(old safefile.Text) (mended string, err error) {
		mended, count, err = links.rewrite(source, old.Body)
		return mended, err
	})
	if err != nil {
		return 0, err
	}
	return count, nil
}
