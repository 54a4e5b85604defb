package pages

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/carryover/carryover/sdk/project"
)

// outsFile, in a project's folder in the home, lists the other folders that pages were written to.
const outsFile = "page-folders.json"

type outFolder struct {
	// Path is relative for a folder in the project, which moves with it.
	Path string `json:"path"`
	// Missed says that the user was told that it is gone. It stays listed, as a disk may come back.
	Missed bool `json:"missed,omitempty"`
}

func readOuts(p project.Project) (outs []outFolder, err error) {
	text, err := p.Folder.ReadText(outsFile)
	if err == nil {
		err = json.Unmarshal([]byte(text.Body), &outs)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("read %s: %w; delete it, and the pages that you wrote with --out", p.Folder.Path(outsFile), err)
	}
	return outs, nil
}

func saveOuts(ctx context.Context, p project.Project, outs []outFolder) error {
	encoded, _ := json.MarshalIndent(outs, "", "  ") // strings always encode
	return p.Folder.Write(ctx, outsFile, append(encoded, '\n'))
}

// noteOut comes before any page is written, so that Forget finds them all.
func noteOut(ctx context.Context, p project.Project, dir string) error {
	outs, err := readOuts(p)
	if err != nil {
		return err
	}
	if below, err := filepath.Rel(p.Main, dir); err == nil && filepath.IsLocal(below) {
		dir = below
	}
	return saveOuts(ctx, p, append(slices.DeleteFunc(outs, func(out outFolder) bool { return out.Path == dir }), outFolder{Path: dir}))
}
