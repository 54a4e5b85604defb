package notion

import (
	"context"
	"net/http"
	"path/filepath"
	"slices"

	"github.com/carryover/carryover/plugins/internal/text"
	"github.com/carryover/carryover/plugins/notion/api"
	"github.com/carryover/carryover/plugins/notion/blocks"
	"github.com/carryover/carryover/sdk/safefile"
)

const (
	// landmarks is how many of a page's last blocks are remembered, as a person may delete some.
	landmarks = 10
	// deepChecks is how many blocks of a step have their children compared too.
	deepChecks = 3
)

func (d *delivery) cache() (*safefile.Root, error) {
	return d.call.Open(filepath.Join(d.call.Home, "cache", name))
}

// lockPage keeps this machine's other entries off a shared page during an attempt.
func (d *delivery) lockPage(ctx context.Context) (unlock func(), err error) {
	cache, err := d.cache()
	if err != nil || d.target.page == "" {
		return func() {}, err
	}
	return cache.Lock(ctx, "page "+d.target.page)
}

// anchor returns the entry's last block if something has been added below it
// between two attempts, so that the rest goes there and the entry stays in one piece.
func (d *delivery) anchor(ctx context.Context, step blocks.Step) (string, error) {
	if !d.resumed || d.Done == 0 || d.target.page == "" || step.Parent != blocks.Page {
		return "", nil
	}
	children, _, err := d.list(ctx, d.page(), d.Cursor)
	if api.Refused(err, http.StatusForbidden) {
		return "", nil
	}
	if below, found := after(children, d.Before); found && len(below) > 0 {
		return children[len(children)-len(below)-1].ID, err
	}
	d.resumed = err != nil // the entry is at the end, and the lock keeps it there
	return "", err
}

// noteWhatIsThere sets Before, so that equal text which Notion already has
// cannot pass for this entry's. A token that may not read goes on without.
func (d *delivery) noteWhatIsThere(ctx context.Context) error {
	if d.page() == "" {
		rows, err := d.notion.Newest(ctx, d.table.id, d.table.titleColumn, d.title())
		d.Before = nil
		for _, row := range rows {
			d.Before = append(d.Before, row.ID)
		}
		return err
	}

	// Notion lists only forwards. The cached cursor of the page's end keeps a
	// long log from costing a request for every hundred blocks, every time.
	cache, err := d.cache()
	if err != nil {
		return err
	}
	cacheFile := d.page() + ".cursor"
	cached, _ := cache.ReadFile(cacheFile) // without it, listing starts at the top
	tail, cursor, err := d.list(ctx, d.page(), string(cached))
	if cursor != string(cached) {
		_ = cache.Write(ctx, cacheFile, []byte(cursor)) // only speed depends on it
	}
	if api.Refused(err, http.StatusForbidden) {
		return nil
	}
	d.Before, d.Cursor = lastIDs(tail), cursor
	return err
}

// list returns a parent's children from a cursor to the end, or all of them if
// the cursor has gone stale. Even with an error, last is the furthest cursor reached.
func (d *delivery) list(ctx context.Context, parent, cursor string) (children []api.Block, last string, err error) {
	for {
		listing, err := d.notion.Children(ctx, parent, cursor)
		stale := api.Refused(err, http.StatusBadRequest, http.StatusNotFound) || err == nil && listing.Next == "" && len(listing.Blocks) == 0
		if stale && cursor != "" && children == nil {
			return d.list(ctx, parent, "")
		}
		children = append(children, listing.Blocks...)
		if err != nil || listing.Next == "" {
			return children, cursor, err
		}
		cursor = listing.Next
	}
}

func lastIDs(children []api.Block) []string {
	var ids []string
	for _, child := range children[max(0, len(children)-landmarks):] {
		ids = append(ids, child.ID)
	}
	return ids
}

// findRow looks for the row that the first step would have made.
func (d *delivery) findRow(ctx context.Context, step blocks.Step) (written, error) {
	if d.Committed != "" {
		return written{page: api.Page{ID: d.Committed}}, nil
	}
	rows, err := d.notion.Newest(ctx, d.table.id, d.table.titleColumn, d.title())
	if err != nil {
		return written{}, err
	}
	for _, row := range rows {
		if slices.Contains(d.Before, row.ID) {
			continue
		}
		switch found, err := d.find(ctx, row.ID, step); {
		case err != nil:
			return written{}, err
		case found != nil:
			return written{row, found}, nil
		}
	}
	return written{}, nil
}

// find returns a step's top blocks if the parent has them. Notion saves a
// request whole or not at all, though others may have written before or after it.
func (d *delivery) find(ctx context.Context, parent string, step blocks.Step) ([]api.Block, error) {
	candidates, err := d.since(ctx, parent, step)
	for ; err == nil && len(candidates) >= len(step.Blocks); candidates = candidates[1:] {
		var same bool
		if same, err = d.holds(ctx, candidates[:len(step.Blocks)], step.Blocks); same {
			return candidates[:len(step.Blocks)], nil
		}
	}
	return nil, err
}

// since returns the parent's children that may be newer than the step.
func (d *delivery) since(ctx context.Context, parent string, step blocks.Step) ([]api.Block, error) {
	isPage := step.Parent == blocks.Page
	if isPage && d.Cursor != "" {
		children, _, err := d.list(ctx, parent, d.Cursor)
		if newer, ok := after(children, d.Before); ok || err != nil {
			return newer, err
		}
	}
	children, _, err := d.list(ctx, parent, "")
	if newer, ok := after(children, d.Before); ok && isPage {
		return newer, err
	}
	return children[min(step.Offset, len(children)):], err
}

// after returns what follows the last of the landmarks, if any is left.
func after(children []api.Block, landmarks []string) ([]api.Block, bool) {
	for i, child := range slices.Backward(children) {
		if slices.Contains(landmarks, child.ID) {
			return children[i+1:], true
		}
	}
	return nil, false
}

// holds compares blocks by type and words. Two tables differ only in their children.
func (d *delivery) holds(ctx context.Context, stored []api.Block, sent []blocks.Block) (bool, error) {
	if !slices.EqualFunc(stored, sent, alike) {
		return false, nil
	}
	checked := 0
	for i, block := range sent {
		if len(block.Children) == 0 || checked == deepChecks {
			continue
		}
		checked++
		children, _, err := d.list(ctx, stored[i].ID, "")
		if err != nil || !slices.EqualFunc(children[:min(len(children), len(block.Children))], block.Children, alike) {
			return false, err
		}
	}
	return true, nil
}

// alike allows for Notion's merging of text items and tidying of white space.
func alike(stored api.Block, sent blocks.Block) bool {
	return stored.Type == sent.Type && text.OneLine(stored.Plain()) == text.OneLine(sent.Plain())
}
