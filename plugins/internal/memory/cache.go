package memory

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"github.com/carryover/carryover/plugins/internal/record"
	"github.com/carryover/carryover/sdk/safefile"
)

const (
	// cacheVersion covers the encoding, and what record.Parse makes of a file.
	cacheVersion = 1
	// worthSaving is how many records must have been parsed before the cache is written again.
	worthSaving = 16
)

// cached is a record without its long texts, and the state of the file that it was read from.
type cached struct {
	Name           string
	Size, Modified int64
	Record         record.Record
}

// cache spares a reading the files that an earlier one has parsed. It may be deleted at any time.
type cache struct {
	folder *safefile.Root
	name   string
	known  map[string]*cached
	used   []*cached
	parsed int
}

func (s Store) loadCache() *cache {
	sum := sha256.Sum256([]byte(s.Workspace.Dir()))
	c := &cache{name: fmt.Sprintf("%x-v%d", sum[:10], cacheVersion)}
	var err error
	if c.folder, err = s.open(filepath.Join(s.home, "cache", "records")); err != nil {
		return c
	}
	data, _ := c.folder.ReadFile(c.name) // without it, the files are parsed
	all := decode(data)
	c.known, c.used = make(map[string]*cached, len(all)), make([]*cached, 0, len(all))
	for i := range all {
		c.known[all[i].Name] = &all[i]
	}
	return c
}

// get returns a record of the caller's own. It parses the file only if that has changed, as by an edit by hand.
func (c *cache) get(e Entry) (*record.Record, error) {
	known := c.known[e.name]
	if known != nil && e.size > 0 && known.Size == e.size && known.Modified == e.modified {
		c.used = append(c.used, known)
		return &known.Record, nil
	}
	r, err := record.Load(e.folder.Root, e.folder.Dir+"/"+e.name)
	if err != nil {
		if !e.InWorkspace {
			err = fmt.Errorf("in %s, %w", e.folder.Root.Dir(), err)
		}
		return nil, err
	}
	now := cached{Name: e.name, Size: e.size, Modified: e.modified, Record: r}
	now.Record.Summary, now.Record.Accomplishments, now.Record.FilesChanged = "", nil, nil
	c.used, c.parsed = append(c.used, &now), c.parsed+1
	return &r, nil
}

// examine notes the size and time of the entries' files. Where it cannot, the file is parsed, which reports the fault.
func examine(entries []Entry) {
	// In an open folder, a file is found in half the time that its whole path takes.
	opened := map[Folder]*os.Root{}
	for i, e := range entries {
		folder, tried := opened[e.folder]
		if !tried {
			folder, _ = os.OpenRoot(e.folder.Root.Path(e.folder.Dir))
			if opened[e.folder] = folder; folder != nil {
				defer folder.Close()
			}
		}
		if folder == nil {
			continue
		}
		if info, err := folder.Stat(e.name); err == nil {
			entries[i].size, entries[i].modified = info.Size(), info.ModTime().UnixNano()
		}
	}
}

// save leaves the next reading to parse the files again, if it cannot write.
func (c *cache) save(ctx context.Context) {
	if c.folder == nil || c.parsed < worthSaving || ctx.Err() != nil {
		return
	}
	_ = c.folder.Write(ctx, c.name, encode(c.used))
}
