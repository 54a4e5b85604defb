package gitrepo

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A note, named notePrefix + parent commit + "-" + session, says that a commit
// is under way. It holds the user's index as it was before.
const notePrefix = "carryover-before-"

func (r *Repo) noteCommit(message, parent string, index []byte) (path string, err error) {
	path = filepath.Join(r.gitDir, notePrefix+parent+"-"+sessionOf(message))
	if err := os.WriteFile(path, index, 0o600); err != nil {
		_ = os.Remove(path)
		return "", fmt.Errorf("copy git's index: %w", err)
	}
	return path, nil
}

// Settle finishes each Commit that was cut off though git made the commit. It
// checks what a hook may have added, and brings the index up to HEAD.
// The caller keeps other closes out of the working tree.
func (r *Repo) Settle(ctx context.Context) (warnings []string) {
	if r.removeLeftovers() != nil {
		return nil // Commit refuses with the same error
	}
	wholeTree := *r
	wholeTree.prefix = ""
	for _, note := range r.ownFiles(notePrefix) {
		parent, session, _ := strings.Cut(strings.TrimPrefix(filepath.Base(note), notePrefix), "-")
		commits, err := wholeTree.Log(ctx, Range{After: parent})
		if i := slices.IndexFunc(commits, func(c Logged) bool { return c.Session == session }); i >= 0 {
			warnings = append(warnings, r.Review(ctx, commits[i].Hash)...)
			if err = r.catchUp(ctx, note, parent, commits[0].Hash); err != nil {
				warnings = append(warnings, staleIndex(err))
			}
		}
		if err == nil {
			_ = os.Remove(note)
		}
	}
	return warnings
}

func (r *Repo) catchUp(ctx context.Context, note, parent, head string) error {
	changes, err := r.difference(ctx, parent, head)
	if err != nil {
		return err
	}
	return r.updateIndex(ctx, note, storedEntries(changes))
}
