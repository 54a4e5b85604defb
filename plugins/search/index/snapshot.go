package index

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"time"

	"github.com/carryover/carryover/plugins/search/entry"
)

// Snapshot is one state of the index. After its first fault it finds nothing, and View fails with that fault.
type Snapshot struct {
	ctx   context.Context
	index *Index
	db    *database
}

// Part is an entry, or a piece of a long one.
type Part struct {
	entry.Entry
	// ID is the same for all parts of an entry.
	ID int64
	// Whole is true of an entry's only part.
	Whole bool
	// Origin is the kind of the file's source.
	Origin, Path string
}

// Filter narrows a search. Its zero value does not.
type Filter struct {
	// Kind is that of an entry or of its source.
	Kind string
	// Since is the first moment that counts, and Before the first that does not.
	Since, Before time.Time
	// Except lists the IDs of entries to leave out.
	Except []int64
}

// Admits reports whether a part is of the kind and the time.
func (f Filter) Admits(p Part) bool {
	return (f.Kind == "" || f.Kind == p.Kind || f.Kind == p.Origin) && !p.Date.Before(f.Since.Truncate(time.Second)) &&
		(f.Before.IsZero() || !p.Date.IsZero() && p.Date.Before(f.Before))
}

// CROSS JOIN fixes the order of a join, which SQLite may otherwise start from the wrong side.
// The plus in "LIMIT +?" keeps it from planning a statement anew for each value.
const (
	partColumns = "entry, whole, kind, origin, date, copy, coalesce(key, ''), record, coalesce(item, ''), line, status, turn, title, text, path"
	withFile    = " CROSS JOIN files ON files.id = parts.file "
)

// Match returns the parts that match an FTS5 expression best by BM25: at most limit of turns,
// and as many others, so that no number of turns hides a note. full says that there may be more.
func (s *Snapshot) Match(expression string, filter Filter, limit int) (parts []Part, full bool) {
	var turns []Part
	if filter.Kind != entry.Conversation {
		parts = s.match("terms.rowid < ?", expression, filter, limit)
	}
	if filter.Kind == "" || filter.Kind == entry.Conversation {
		filter.Kind = ""
		turns = s.match("terms.rowid > ?", expression, filter, limit)
	}
	return append(parts, turns...), len(parts) == limit || len(turns) == limit
}

func (s *Snapshot) match(side, expression string, filter Filter, limit int) []Part {
	tables, conditions, arguments := "terms", "terms MATCH ? AND "+side, []any{expression, firstTurnID}
	narrow := func(condition string, argument any) {
		tables = "terms CROSS JOIN parts ON parts.id = terms.rowid"
		conditions, arguments = conditions+" AND "+condition, append(arguments, argument)
	}
	if filter.Kind != "" {
		narrow("? IN (kind, origin)", filter.Kind)
	}
	if !filter.Since.IsZero() {
		narrow("date >= ?", filter.Since.Unix())
	}
	if !filter.Before.IsZero() {
		narrow("date < ?", filter.Before.Unix())
	}
	if len(filter.Except) > 0 {
		narrow("entry NOT IN (SELECT value FROM json_each(?))", jsonList(filter.Except))
	}
	// Ties go to what was indexed last.
	return s.parts(fmt.Sprintf(
		"(SELECT terms.rowid AS found FROM %s WHERE %s ORDER BY bm25(terms, 5, 1), terms.rowid DESC LIMIT +?) CROSS JOIN parts ON parts.id = found"+withFile,
		tables, conditions), append(arguments, limit)...)
}

// Keyed returns at most limit whole entries that have a key, those of decision logs first.
func (s *Snapshot) Keyed(key string, limit int) []Part {
	return s.parts("parts"+withFile+"WHERE key = ? AND whole ORDER BY origin != ? OR item IS NOT NULL, copy, date LIMIT +?", key, entry.Decision, limit)
}

// Recorded returns the records' own copies of the items that have a key, at most the newest limit.
func (s *Snapshot) Recorded(key string, limit int) []Part {
	return s.parts("parts"+withFile+"WHERE key = ? AND +item IS NOT NULL AND parts.id = entry ORDER BY date DESC LIMIT +?", key, limit)
}

// Item returns the first part of the item with an id, if it is indexed.
func (s *Snapshot) Item(id string) []Part {
	return s.parts("parts"+withFile+"WHERE item = ? AND parts.id = entry LIMIT 1", id)
}

// Named returns the first parts of at most limit notes that have a title's last
// name, starting with the one that has all of it.
func (s *Snapshot) Named(title string, limit int) []Part {
	return s.parts("parts"+withFile+"WHERE key = ? AND parts.id = entry ORDER BY title != ? COLLATE NOCASE LIMIT +?", entry.NoteKey(title), title, limit)
}

func (s *Snapshot) parts(from string, arguments ...any) (parts []Part) {
	var p Part
	var date sql.NullInt64
	var turn []byte
	into := columns{&p.ID, &p.Whole, &p.Kind, &p.Origin, &date, &p.Copy, &p.Key, &p.Record, &p.Item, &p.Line, &p.Status, &turn, &p.Title, &p.Text, &p.Path}
	s.db.each(into, func() {
		if p.Kind == entry.Conversation && json.Unmarshal(turn, &p.Turn) != nil {
			s.db.fail(errDamaged)
			return
		}
		if date.Valid {
			p.Date = time.Unix(date.Int64, 0)
		}
		parts, p = append(parts, p), Part{}
	}, "SELECT "+partColumns+" FROM "+from, arguments...)
	// Cancellation is heeded between statements, which costs none of them a goroutine.
	s.db.fail(s.ctx.Err())
	return parts
}

// ConversationsRevision is the same in two views only if no kept conversation has changed between them.
func (s *Snapshot) ConversationsRevision() int { return s.index.conversations }

// Size is the number of parts.
func (s *Snapshot) Size() int { return s.db.size() }

// Files is the number of files that are indexed.
func (s *Snapshot) Files() int {
	return s.db.number("SELECT count(*) FROM files WHERE problem IS NULL")
}

// Count is the number of parts that match an FTS5 expression.
func (s *Snapshot) Count(expression string) int {
	s.db.fail(s.ctx.Err())
	return s.db.number("SELECT count(*) FROM terms WHERE terms MATCH ?", expression)
}

// Known returns those of the terms that occur, each with its number of parts.
func (s *Snapshot) Known(terms []string) map[string]int {
	return s.vocabulary("json_each(?) CROSS JOIN vocabulary ON term = value", jsonList(terms))
}

// Completions is Known for the first few terms that start with prefix.
func (s *Snapshot) Completions(prefix string) map[string]int {
	return s.vocabulary("vocabulary WHERE term >= ? AND term <= ? LIMIT 32", prefix, prefix+"\U0010FFFF")
}

func (s *Snapshot) vocabulary(from string, arguments ...any) map[string]int {
	counts, term, count := map[string]int{}, "", 0
	s.db.each(columns{&term, &count}, func() { counts[term] = count }, "SELECT term, doc FROM "+from, arguments...)
	return counts
}

// Problems names at most limit files that could not be read, each with the reason, and then counts the rest.
func (s *Snapshot) Problems(limit int) (problems []string) {
	var problem string
	s.db.each(columns{&problem}, func() { problems = append(problems, problem) },
		"SELECT path || ': ' || problem FROM files WHERE problem IS NOT NULL ORDER BY path LIMIT +?", limit)
	if len(problems) < limit {
		return problems
	}
	if all := s.db.number("SELECT count(*) FROM files WHERE problem IS NOT NULL"); all > limit {
		problems = append(problems, fmt.Sprint(all-limit, " more that could not be read"))
	}
	return problems
}

// Verify reads the whole index. A fault makes View build a new one.
func (s *Snapshot) Verify() {
	if s.db.number("SELECT count(*) FROM pragma_quick_check WHERE quick_check != 'ok'") > 0 {
		s.db.fail(errDamaged)
	}
}

func jsonList[T int64 | string](values []T) string {
	list, _ := json.Marshal(append([]T{}, values...)) // numbers and strings always encode
	return string(list)
}
