package index

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"io/fs"

	"golang.org/x/sync/errgroup"
)

// write stores a batch, and reads the next files meanwhile. FTS5 merges its segments as they come, which
// rewrites each term once for every fourfold growth. With mergeLater it leaves that to the one merge at the end of apply.
func (x *Index) write(ctx context.Context, batch []change, mergeLater bool) error {
	w := &writer{database: x.db}
	const setMerging = "INSERT INTO terms (terms, rank) VALUES ('automerge', ?), ('crisismerge', ?)"
	if mergeLater {
		w.exec(setMerging, 0, 1000)
	}
	// All deletions go first, as FTS5 writes a segment whenever ids fall.
	for i, c := range batch {
		if c.extends() {
			batch[i].turns = w.turnsOf(c.old)
		} else if c.old != 0 {
			w.dropParts(c.old, nil)
			w.exec("DELETE FROM files WHERE id = ?", c.old)
		}
	}
	w.each(columns{&w.lastPart, &w.lastTurn}, func() {},
		"SELECT (SELECT coalesce(max(id), 0) FROM parts WHERE id < ?1), (SELECT max(coalesce(max(id), 0), ?1) FROM parts)", firstTurnID)

	group, ctx := errgroup.WithContext(ctx)
	files := make(chan loaded, 16)
	group.Go(func() error {
		defer close(files)
		roots := reader{}
		for _, c := range batch {
			if c.Path == "" {
				continue
			}
			select {
			case files <- x.load(c, roots):
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		return nil
	})
	group.Go(func() error {
		for file := range files {
			if w.add(file); w.err != nil {
				break
			}
		}
		w.exec("UPDATE totals SET parts = parts + ?", w.added) // this also makes FTS5 write its segment
		if mergeLater {
			w.exec(setMerging, 4, 16) // its defaults
		}
		return w.err
	})
	return group.Wait()
}

// writer gives ids to the parts that it stores, and counts how many it has added on balance.
type writer struct {
	*database
	lastPart, lastTurn, added int64
}

// dropParts deletes a file's parts, but for those of some entries.
func (w *writer) dropParts(file int64, except []int64) {
	const outdated = "file = ? AND entry NOT IN (SELECT value FROM json_each(?))"
	w.exec("DELETE FROM terms WHERE rowid IN (SELECT id FROM parts WHERE "+outdated+")", file, jsonList(except))
	_, parts := w.exec("DELETE FROM parts WHERE "+outdated, file, jsonList(except))
	w.added -= parts
}

func (w *writer) turnsOf(file int64) map[string]int64 {
	turns, sum, id := map[string]int64{}, "", int64(0)
	w.each(columns{&sum, &id}, func() { turns[sum] = id }, "SELECT turn ->> 'sum', id FROM parts WHERE file = ? AND id = entry", file)
	return turns
}

func (w *writer) add(file loaded) {
	var problem sql.NullString
	if file.problem != nil {
		if inner, ok := errors.AsType[*fs.PathError](file.problem); ok {
			file.problem = inner.Err
		}
		// Without a stamp, it is tried again at each full walk.
		problem, file.Stamp = sql.NullString{String: file.problem.Error(), Valid: true}, ""
	}
	id := file.old
	if file.extends() {
		w.dropParts(id, file.unchanged)
		w.exec("UPDATE files SET stamp = ?, problem = ? WHERE id = ?", file.Stamp, problem, id)
	} else {
		id, _ = w.exec("INSERT INTO files (path, stamp, problem, shelved) VALUES (?, ?, ?, nullif(?, ''))", file.Path, file.Stamp, problem, file.record)
	}
	var first int64
	for _, r := range file.rows {
		last, turn := &w.lastPart, []byte(nil)
		if r.Turn != nil {
			last = &w.lastTurn
			turn, _ = json.Marshal(r.Turn) // strings and numbers always encode
		}
		*last, w.added = *last+1, w.added+1
		if r.first {
			first = *last
		}
		origin := file.source.Kind
		if r.Apart {
			origin = r.Kind
		}
		w.exec("INSERT INTO parts VALUES (?, ?, ?, ?, ?, ?, ?, ?, nullif(?, ''), ?, nullif(?, ''), ?, ?, nullif(?, ''), ?, ?)",
			*last, id, first, r.whole, r.Kind, origin, sql.NullInt64{Int64: r.Date.Unix(), Valid: !r.Date.IsZero()},
			r.Copy, r.Key, r.Record, r.Item, r.Line, r.Status, string(turn), r.Title, r.Text)
		w.exec("INSERT INTO terms (rowid, title, body) VALUES (?, ?, ?)", *last, r.title, r.body)
	}
}
