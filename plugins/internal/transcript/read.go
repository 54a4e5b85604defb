package transcript

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Read streams the events of a span to visit, in order. Branches that the
// person rewound, other agents' side conversations, unknown records and a
// half-written last line are left out.
func (t Transcript) Read(ctx context.Context, span Span, visit func(Event)) error {
	src, err := t.open()
	if err != nil {
		return err
	}
	defer src.close()
	src.withRewound = span.Rewound
	side := &subagentEdits{visit: visit}
	if span.Subagents {
		side.gather(ctx, t, src.format, span)
	}
	parts, err := src.parts(span)
	if err == nil {
		if parts[0].start == 0 && parts[0].end > 0 {
			t.readBase(ctx, src, span, mostForks, side.before)
		}
		err = t.read(ctx, src, parts, side.before)
	}
	if err != nil {
		return fmt.Errorf("read %s: %w", t, err)
	}
	side.flush()
	return nil
}

// readUntil is Read that ends, with no error, at the first event that is found. It reports whether one was.
func (t Transcript) readUntil(ctx context.Context, span Span, isFound func(Event) bool) (found bool, err error) {
	reading, stop := context.WithCancel(ctx)
	defer stop()
	err = t.Read(reading, span, func(event Event) {
		if found = found || isFound(event); found {
			stop()
		}
	})
	if found {
		return true, nil
	}
	return false, err
}

// mostForks is how many forks of forks are followed.
const mostForks = 8

// readBase tells of the history that a fork shares with the log that it came
// from, all at the fork's first position. What cannot be read is a Gap.
func (t Transcript) readBase(ctx context.Context, src *source, span Span, forks int, visit func(Event)) {
	if src.format == nil || src.format.base == nil {
		return
	}
	base, end, forked := src.format.base(t, src.head)
	if !forked {
		return
	}
	inherit := func(event Event) {
		event.Position, event.Line = 0, 0
		visit(event)
	}
	shared, err := base.open()
	if err == nil {
		defer shared.close()
	}
	if err != nil || base.Path == "" || forks == 0 {
		visit(Event{Kind: Gap})
		return
	}
	base.readBase(ctx, shared, span, forks-1, visit)
	if base.read(ctx, shared, span.within(extent{0, end}), inherit) != nil {
		visit(Event{Kind: Gap})
	}
}

// Raw streams the transcript's text as it stands, in pieces of at most a line.
func (t Transcript) Raw(ctx context.Context, visit func(string)) error {
	src, err := t.open()
	if err != nil {
		return err
	}
	defer src.close()
	return src.lines(ctx, extent{0, toEnd}, func(line string, _ extent) { visit(line) })
}

// End returns the position after what is written by now. Reading from it later
// gives what has happened since.
func (t Transcript) End() (Position, error) {
	src, err := t.open()
	if err != nil {
		return 0, err
	}
	defer src.close()
	end, err := src.length()
	if err != nil {
		return 0, err
	}
	return src.lineStart(end)
}

// TookBack reports whether the person has rewound the session to the record at a position, or further,
// since the log had a size. A file that has shrunk has lost its records in some other way.
func (t Transcript) TookBack(ctx context.Context, position Position, size int64) (bool, error) {
	if t.Size < size && !t.shared {
		return false, nil
	}
	src, err := t.open()
	if err != nil {
		return false, err
	}
	defer src.close()
	if src.table != nil {
		return len(src.table.in(extent{position, position + 1})) == 0, nil
	} else if src.format == nil || src.format.retractions == nil {
		return false, nil
	}
	var dropped retracted
	err = src.lines(ctx, extent{0, toEnd}, src.format.retractions(&dropped))
	return slices.ContainsFunc(dropped.extents, func(e extent) bool { return e.start <= position && position < e.end }), err
}

// ErrNoRecentUsage means that the end of a log shows neither a figure nor a compaction.
var ErrNoRecentUsage = errors.New("the end of the log has no usage figure")

// Usage returns the client's last figure. There is none when the client
// records none, or has compacted since. It reads from the end, only as far as it must.
func (t Transcript) Usage(ctx context.Context) (usage Usage, reported bool, err error) {
	return t.searchUsage(ctx, 64<<10, 1<<20, 16<<20, math.MaxInt64/2)
}

// RecentUsage is Usage for a caller who cannot wait for the whole log. It looks at the last
// 448 KiB, and past up to three longer records among them, and then fails with ErrNoRecentUsage.
func (t Transcript) RecentUsage(ctx context.Context) (usage Usage, reported bool, err error) {
	return t.searchUsage(ctx, 64<<10, 128<<10, 256<<10)
}

// searchUsage reads the end of the log, and at each step starts that many bytes earlier.
func (t Transcript) searchUsage(ctx context.Context, steps ...int64) (usage Usage, reported bool, err error) {
	src, err := t.open()
	if err != nil {
		return Usage{}, false, err
	}
	defer src.close()
	switch {
	case src.format != nil && src.format.usage != nil:
		usage, reported = src.format.usage(t)
		return usage, reported, nil
	case src.format == nil || !src.format.reportsUsage:
		return Usage{}, false, nil
	}
	var tail int64
	for _, step := range steps {
		part := src.last(tail + step)
		if part.start, err = src.lineStart(part.start); src.table == nil {
			tail = src.size - int64(part.start)
		} else {
			tail += step
		}
		settled := part.start == 0
		err = cmp.Or(err, t.read(ctx, src, []extent{part}, func(event Event) {
			if event.Kind == UsageReport || event.Kind == Compaction {
				usage, reported, settled = event.Usage, event.Kind == UsageReport, true
			}
		}))
		if err != nil {
			return Usage{}, false, fmt.Errorf("read %s: %w", t, err)
		} else if settled {
			return usage, reported, nil
		}
	}
	return Usage{}, false, ErrNoRecentUsage
}

func (s *source) parts(span Span) ([]extent, error) {
	if span.From == 0 && span.Head+span.Tail == 0 {
		return []extent{{0, toEnd}}, nil
	}
	end, err := s.length()
	start := span.From
	if start < 0 || start > end {
		start = 0
	}
	if s.table != nil {
		return s.table.within(span, extent{start, end}), err
	}
	return span.within(extent{start, end}), err
}

// within returns the whole, or its head and its tail.
func (span Span) within(whole extent) []extent {
	head, tail := Position(span.Head), Position(span.Tail)
	if head+tail == 0 || whole.end-whole.start <= head+tail {
		return []extent{whole}
	}
	return []extent{{whole.start, whole.start + head}, {whole.end - tail, whole.end}}
}

func (t Transcript) read(ctx context.Context, src *source, parts []extent, visit func(Event)) error {
	s := &stream{visit: visit, dir: t.Dir, path: t.Path, head: src.head, calls: map[string]call{}}
	for i, part := range parts {
		if i > 0 {
			s.gap(part.start)
		}
		s.fromTop, s.line = part.start == 0, 0
		read := s.readRecords
		if src.format == nil {
			read = s.readText
		}
		if err := read(ctx, src, part); err != nil {
			return err
		}
		if s.atEnd != nil {
			s.atEnd()
		}
	}
	return nil
}

func (s *stream) readRecords(ctx context.Context, src *source, part extent) error {
	dropped := retracted{from: part.start}
	if src.format.retractions != nil {
		if err := src.lines(ctx, part, src.format.retractions(&dropped)); err != nil {
			return err
		}
		slices.SortFunc(dropped.extents, func(a, b extent) int { return cmp.Compare(a.start, b.start) })
	}
	if s.tools = src.format.tools; s.reader == nil {
		s.reader = src.format.read(s)
	}
	return src.lines(ctx, part, func(line string, at extent) {
		s.position = at.start
		if s.fromTop {
			s.line++
		}
		if s.rewound = dropped.holds(at.start); dropped.replaced[at.start] || s.rewound && !src.withRewound {
			return
		}
		if record := wholeRecord(line); record != "" {
			s.reader(gjson.Parse(record))
		} else if strings.HasSuffix(line, "\n") && strings.ContainsAny(line, "{}") { // without its line end it is still being written
			s.emit(Event{Kind: Damaged})
		}
	})
}

// wholeRecord returns the JSON object that ends a line, if any. A client that was
// killed leaves half a record, and writes its next one on the same line.
func wholeRecord(line string) string {
	const mostTries = 50
	line = strings.TrimSpace(line)
	for tries := 0; tries < mostTries && strings.HasSuffix(line, "}"); tries++ {
		if line[0] == '{' && isJSON(line) && (tries == 0 || formatOf(line) != nil) {
			return line
		}
		next := strings.Index(line[1:], `{"`)
		if next < 0 {
			break
		}
		line = line[1+next:]
	}
	return ""
}

func isJSON(text string) bool {
	// gjson is the faster, but has no bound on its recursion.
	if len(text) <= lineBuffer {
		return gjson.Valid(text)
	}
	return json.Valid([]byte(text))
}

// retracted is the records that later ones took back.
type retracted struct {
	// from is where reading starts: nothing before it was seen.
	from    Position
	extents []extent
	// replaced has the records of which a later version stands in the log.
	replaced map[Position]bool
}

func (r *retracted) drop(start, end Position) { r.extents = append(r.extents, extent{start, end}) }

// holds needs sorted extents, and positions that rise from call to call.
func (r *retracted) holds(position Position) bool {
	for len(r.extents) > 0 && r.extents[0].end <= position {
		r.extents = r.extents[1:]
	}
	return len(r.extents) > 0 && r.extents[0].start <= position
}
