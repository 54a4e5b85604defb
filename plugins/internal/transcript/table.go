package transcript

import (
	"context"
	"slices"
	"sort"
)

// table is a session that its client changes in place, as records in order.
// An offset would not last there, so a record's Position is its time in milliseconds.
type table struct {
	rows []row
	// end is after every row, and after those that were taken back.
	end Position
}

type row struct {
	at Position
	// size is about that of the record, which is fetched only to be read.
	size   int64
	record func() (string, error)
}

func (t *table) add(r row) {
	t.rows, t.end = append(t.rows, r), max(t.end, r.at+1)
}

// in returns the rows of a part.
func (t *table) in(part extent) []row {
	from := func(at Position) int { return sort.Search(len(t.rows), func(i int) bool { return t.rows[i].at >= at }) }
	return t.rows[from(part.start):from(max(part.start, part.end))]
}

func (t *table) lines(ctx context.Context, part extent, visit func(line string, at extent)) error {
	for _, r := range t.in(part) {
		record, err := r.record()
		if err != nil {
			return err
		}
		if ctx.Err() != nil {
			break
		}
		visit(record+"\n", extent{r.at, r.at + 1})
	}
	return ctx.Err()
}

// within is Span.within by the rows' sizes. As in a file, the row at which the head is full belongs to it.
func (t *table) within(span Span, whole extent) []extent {
	rows := t.in(whole)
	head, tail := extent{whole.start, whole.start}, extent{whole.end, whole.end}
	for room := span.Head; room > 0 && len(rows) > 0; rows = rows[1:] {
		room, head.end = room-rows[0].size, rows[0].at+1
	}
	room := span.Tail
	for _, r := range slices.Backward(rows) {
		if room -= r.size; room < 0 {
			if span.Head+span.Tail > 0 && tail.start > head.end {
				return []extent{head, tail}
			}
			break
		}
		tail.start = r.at
	}
	return []extent{whole}
}
