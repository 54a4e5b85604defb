package notes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
)

type moveArguments struct {
	Title    string `json:"title"`
	NewTitle string `json:"new_title"`
}

type moveResult struct {
	Title        string   `json:"title"`
	Path         string   `json:"path"`
	LinksUpdated int      `json:"links_updated"`
	Message      string   `json:"message,omitempty"`
	Warnings     []string `json:"warnings,omitempty"`
}

// move checks every link before it changes anything. Once the note has moved,
// a note whose links cannot be updated is a warning.
func (v *vault) move(ctx context.Context, in moveArguments) (moveResult, error) {
	if done := v.finished; done != nil && v.names(in.Title, done.From) && v.names(in.NewTitle, done.To) {
		return moveResult{Title: shownTitle(done.To), Path: v.root.Path(done.To), LinksUpdated: done.links, Warnings: v.warnings.list()}, nil
	}
	n, err := v.find(ctx, in.Title)
	if err != nil {
		return moveResult{}, err
	}
	if v.isLink(n) {
		return moveResult{}, fmt.Errorf("note %s is a symbolic link, which a move could break; move %s instead", quote(n.title()), quote(shownTitle(n.file)))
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
	result := moveResult{Title: shownTitle(to), Path: v.root.Path(to)}
	if to == from {
		result.Warnings = v.warnings.list()
		return result, nil
	}
	links := newRelinker(index, from, to)
	plan, unsure, err := v.planMove(ctx, links, notes)
	if err == nil {
		err = v.store(ctx, v.journalPath(), plan)
	}
	if err == nil {
		err = v.rename(ctx, from, to)
	}
	if err != nil {
		// The plan stays: the next call drops it, or finishes it if only the syncing failed.
		return moveResult{}, fmt.Errorf("note %s was not moved: %w", quote(n.title()), err)
	}
	result.LinksUpdated = v.updateLinks(ctx, links, plan)
	result.Message = howToLink(to)
	if len(unsure) > 0 {
		v.warnings.addNaming("the old name may still appear in a query, a property, a comment, code, HTML, an obsidian:// address or a canvas that is not valid JSON; check", titlesOf(unsure))
	}
	if len(v.excluded) > 0 {
		result.Message = strings.TrimSpace("Links in excluded folders were not looked at. " + result.Message)
	}
	for _, alias := range notes {
		if alias.file == from && alias.name != from {
			v.warnings.add("the symbolic link %s now leads nowhere; point it to %s", quote(alias.name), quote(to))
		}
	}
	result.Warnings = v.warnings.list()
	return result, nil
}

func (v *vault) names(title, name string) bool {
	return fold(titleOf(v.local(title))) == fold(titleOf(name))
}

// planMove finds the files whose links must change, and those that mention the
// note in a way that cannot be updated.
func (v *vault) planMove(ctx context.Context, links relinker, sources []note) (plan plannedMove, unsure []note, err error) {
	plan = plannedMove{Format: moveFormat, From: links.from, To: links.to, Sources: map[string]string{}, Stamp: v.stampOf(links.from)}
	var mu sync.Mutex
	var refusal error
	unsure, err = v.notesWhere(ctx, sources, func(source note, text string) bool {
		if source.name != source.file {
			return false // a linked note is updated once, under its own name
		}
		passages := passagesOf(source.name, text)
		if _, count, err := links.rewritePassages(source.name, text, passages); count > 0 || err != nil {
			mu.Lock()
			defer mu.Unlock()
			plan.Sources[source.name] = revisionOf([]byte(text))
			if !errors.Is(err, errSpoilsYAML) { // that one is named when its turn comes
				refusal = cmp.Or(refusal, err)
			}
		}
		return links.misleads(source.name, passages)
	})
	for i := range unsure {
		unsure[i].name = links.moved(unsure[i].name)
	}
	return plan, unsure, cmp.Or(err, refusal)
}

// rename moves a note's file and its creation time.
func (v *vault) rename(ctx context.Context, from, to string) error {
	file, err := v.root.Resolve(to)
	if err != nil {
		return err
	}
	found, err := v.datesOf(from)
	if err != nil {
		return err
	}
	if err := v.storeCreation(ctx, file, found.created); err != nil {
		return err
	}
	stale := from
	if err = v.root.Rename(ctx, from, to); err != nil {
		stale = file
	}
	if v.creationPath(from) != v.creationPath(file) {
		v.forgetCreation(stale)
	}
	return err
}
