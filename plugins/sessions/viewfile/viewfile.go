// Package viewfile edits a file of the workspace that Carryover keeps up to date, or shows the edit in a dry run.
package viewfile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/aymanbagabas/go-udiff"

	"github.com/carryover/carryover/plugins/internal/secrets"
	"github.com/carryover/carryover/sdk/safefile"
)

// ErrHidden is why a file of Editor.Hidden is left alone.
var ErrHidden = errors.New("it is outside the sparse checkout, or is marked skip-worktree or assume-unchanged")

// Editor edits files below Root.
type Editor struct {
	Root *safefile.Root
	// Hidden has git's own text of the files whose changes git is set to overlook, by their real names. They are never written.
	Hidden map[string]string
	DryRun bool
}

// Edit gives a file, which may be missing, the text that change returns. A dry run
// writes nothing and returns the diff, and it refuses the files that a real run would.
func (e Editor) Edit(ctx context.Context, name string, change func(safefile.Text) (string, error)) (changed bool, diff string, err error) {
	resolved, _ := e.Root.Resolve(name) // a fault shows when the file is read
	if staged, isHidden := e.Hidden[resolved]; isHidden {
		old := safefile.Decode([]byte(staged))
		if body, err := change(old); err != nil || body == old.Body {
			return false, "", err
		}
		return false, "", ErrHidden
	}
	checked := func(old safefile.Text) (string, error) {
		body, err := change(old)
		if info, _ := e.Root.Stat(name); err == nil && body != old.Body && info != nil && info.Mode().Perm()&0o222 == 0 {
			err = errors.New("it is read-only; make it writable")
		}
		return body, err
	}
	if !e.DryRun {
		changed, err = e.Root.Edit(ctx, name, checked)
		return changed, "", err
	}
	from := "a/" + name
	old, err := e.Root.ReadText(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		from, old = "/dev/null", safefile.Decode(nil)
	case err != nil:
		return false, "", err
	case !old.UTF8:
		return false, "", fmt.Errorf("%s is %w", name, safefile.ErrNotUTF8)
	}
	body, err := checked(old)
	if err != nil {
		return false, "", err
	}
	// The lines around a change are the user's, and may hold a secret.
	diff, _ = secrets.Redact(udiff.Unified(from, "b/"+name, string(old.Encode(old.Body)), string(old.Encode(body))))
	return body != old.Body, diff, nil
}
