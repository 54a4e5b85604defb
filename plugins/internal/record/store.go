package record

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/carryover/carryover/sdk/safefile"
)

// Save writes a new record at its Path. It fails with fs.ErrExist if it is there.
func Save(ctx context.Context, workspace *safefile.Root, r Record) error {
	data, err := r.Marshal()
	if err == nil {
		err = CheckDir(workspace)
	}
	if err != nil {
		return err
	}
	return workspace.Create(ctx, r.Path, data)
}

// CheckDir fails if a link would put new records in another folder.
func CheckDir(workspace *safefile.Root) error {
	_, err := workspace.ResolveNamesake(Dir)
	return err
}

// Horizon is the latest time that a record may have. Clocks differ a little,
// but a record that is dated further ahead would hide every real one.
func Horizon(now time.Time) time.Time { return now.Add(5 * time.Minute) }

// Load reads one record. The error names the file.
func Load(workspace *safefile.Root, path string) (Record, error) {
	data, err := workspace.ReadFile(path)
	if err != nil {
		return Record{}, fmt.Errorf("read the record %s: %w", path, err)
	}
	r, err := Parse(data)
	if err != nil {
		return Record{}, fmt.Errorf("%s is not a usable record: %w", path, err)
	}
	r.Path = path
	return r, nil
}

// Paths lists the workspace's records, newest first, and opens none of them.
func Paths(workspace *safefile.Root) ([]string, error) {
	paths, err := Names(workspace, Dir)
	for i, name := range paths {
		paths[i] = Dir + "/" + name
	}
	slices.Sort(paths)
	slices.Reverse(paths)
	return paths, err
}

// Names lists the records in a folder, in no order.
func Names(root *safefile.Root, dir string) ([]string, error) {
	names, err := readNames(root, dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("list the records: %w", err)
	}
	return slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, "2") || !strings.HasSuffix(name, ".md") }), nil
}

// readNames avoids Root.ReadDir, which examines every file.
func readNames(workspace *safefile.Root, dir string) ([]string, error) {
	resolved, err := workspace.Resolve(dir)
	if err != nil {
		return nil, err
	}
	if info, err := workspace.Stat(resolved); err != nil || !info.IsDir() {
		return nil, err
	}
	folder, err := os.Open(workspace.Path(resolved))
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	return folder.Readdirnames(0)
}
