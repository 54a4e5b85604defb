package notes

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/carryover/carryover/sdk/safefile"
)

const moveFormat = 1

// plannedMove is stored in the home from before a note is renamed until its
// links are updated, so that the next call can finish what was interrupted.
type plannedMove struct {
	Format int    `json:"format"`
	From   string `json:"from"`
	To     string `json:"to"`
	// Sources holds, by old name, the revision of each file whose links must change.
	Sources map[string]string `json:"sources"`
	// Stamp tells the note from another that has taken its old name since.
	Stamp string `json:"stamp"`
}

func (v *vault) journalPath() string { return v.statePath("moves", v.root.Dir()) }

func (v *vault) forgetMove() {
	_ = os.Remove(v.journalPath()) // finishing a move again changes nothing
}

func (v *vault) stampOf(name string) string {
	info, err := os.Lstat(v.root.Path(name))
	if err != nil {
		return ""
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
}

// finishMoveIfFree is finishMove for a reader, who neither waits nor fails for it.
func (v *vault) finishMoveIfFree(ctx context.Context) {
	if _, err := os.Lstat(v.journalPath()); err != nil {
		return
	}
	unlock, err := v.root.TryLock(vaultLock)
	if unlock != nil {
		defer unlock()
		err = v.finishMove(ctx)
	}
	if err != nil {
		v.warnings.add("%v", err)
	}
}

// finishMove updates the links that an interrupted move left. Call it under the vault's lock.
func (v *vault) finishMove(ctx context.Context) error {
	data, err := os.ReadFile(v.journalPath())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var plan plannedMove
	if err != nil || json.Unmarshal(data, &plan) != nil || plan.Format != moveFormat {
		return fmt.Errorf("a move was interrupted, and its plan cannot be read; check the links to the note that was moved last, then delete %s", v.journalPath())
	}
	_, index, err := v.indexFiles(ctx)
	if err != nil {
		return fmt.Errorf("finish the interrupted move of %s: %w", quote(shownTitle(plan.From)), err)
	}
	if !slices.Contains(index.names, plan.To) || slices.Contains(index.names, plan.From) && v.stampOf(plan.From) == plan.Stamp {
		v.forgetMove() // it never began
		return nil
	}
	names := slices.DeleteFunc(index.names, func(name string) bool { return name == plan.From || name == plan.To })
	count := v.updateLinks(ctx, newRelinker(newFileIndex(index.dir, append(names, plan.From)), plan.From, plan.To), plan)
	v.finished = &finishedMove{plannedMove: plan, links: count}
	v.warnings.add("finished the interrupted move of %s to %s; links updated: %d", quote(shownTitle(plan.From)), quote(shownTitle(plan.To)), count)
	return nil
}

type finishedMove struct {
	plannedMove
	links int
}

// updateLinks carries out a plan whose note has been renamed, and counts the links.
func (v *vault) updateLinks(ctx context.Context, links relinker, plan plannedMove) (count int) {
	// A caller who gives up now must not leave half of the links broken.
	ctx = context.WithoutCancel(ctx)
	for source, revision := range plan.Sources {
		name := links.moved(source)
		updated, err := v.updateLinksIn(ctx, links, source, revision)
		if err != nil && !isMissing(err) {
			v.warnings.add("update the links in %s yourself: %v", quote(shownTitle(name)), err)
		}
		count += updated
	}
	v.forgetMove()
	return count
}

func (v *vault) updateLinksIn(ctx context.Context, links relinker, source, revision string) (count int, err error) {
	name := links.moved(source)
	if v.excluded.Covers(name) {
		return 0, nil
	}
	if isNote(name) {
		if err := v.keepCreation(ctx, name); err != nil {
			return 0, err
		}
	}
	_, err = v.root.Edit(ctx, name, func(old safefile.Text) (rewritten string, err error) {
		// A file that has changed may be done already, and to rewrite a link twice can mislead it.
		links.deadOnly = revisionOf([]byte(old.Body)) != revision
		rewritten, count, err = links.rewrite(source, old.Body)
		return rewritten, err
	})
	if err != nil {
		return 0, err
	}
	return count, nil
}
