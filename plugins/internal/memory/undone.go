package memory

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/carryover/carryover/plugins/internal/record"
)

// undoneDir has an empty file for each close that was taken back, named by its record's id, and the records that SetAside keeps.
const undoneDir = "undone"

// AsWritten returns a record as the home has it, which an edit in the workspace does not change.
func (s Store) AsWritten(name string) (record.Record, error) {
	if s.Project.Folder == nil {
		return record.Record{}, s.Project.Problem
	}
	return record.Load(s.Project.Folder, homeDir+"/"+name)
}

// SetAside keeps the text of a record in the home, where it counts for nothing, and returns that file's path.
func (m *Memory) SetAside(ctx context.Context, e Entry) (string, error) {
	name := undoneDir + "/" + filepath.Base(e.ID) + ".md"
	text, err := m.Text(e)
	if err == nil && !m.peeking {
		err = m.Project.Folder.Write(ctx, name, []byte(text))
	}
	return m.Project.Folder.Path(name), err
}

// TakeBack deletes a record, given its file's name, from the workspace and the home. It can be repeated.
func (s Store) TakeBack(ctx context.Context, id, name string) error {
	all := []Folder{{s.Workspace, record.Dir}}
	if s.Project.Folder != nil {
		all = append(all, Folder{s.Project.Folder, homeDir})
		_ = s.Project.Folder.Write(ctx, undoneDir+"/"+filepath.Base(id), nil) // without it, the transcript only counts as closed
	}
	for _, folder := range all {
		if _, err := folder.Root.Stat(folder.Dir + "/" + name); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err := folder.Root.Remove(ctx, folder.Dir+"/"+name); err != nil {
			return fmt.Errorf("delete the record in %s: %w", folder.Root.Dir(), err)
		}
	}
	return nil
}

// Undone lists the ids of the records that were taken back. Transcripts still show their closes.
func (s Store) Undone() (ids []string) {
	if s.Project.Folder == nil {
		return nil
	}
	files, _ := s.Project.Folder.ReadDir(undoneDir) // most projects have none
	for _, file := range files {
		ids = append(ids, strings.TrimSuffix(file.Name(), ".md"))
	}
	return ids
}
