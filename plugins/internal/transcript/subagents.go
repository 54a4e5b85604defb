package transcript

import (
	"context"
	"os"
	"slices"
	"time"
)

// subagentEdits merges the edits in subagents' logs into their session's events.
// Nothing else of a subagent is the session's: not its orders, and not its usage.
type subagentEdits struct {
	visit func(Event)
	// waiting runs from old to new.
	waiting []Event
	// fromStart says that the session is read from its start, so that no edit is too old.
	fromStart bool
	// last is the session's latest event, whose place an edit takes.
	last Event
}

// gather reads the newest logs, and of a bounded span a few times its bytes in all.
func (e *subagentEdits) gather(ctx context.Context, t Transcript, f *format, span Span) {
	const allSpans = 4
	if f == nil || f.subagents == nil || t.Path == "" {
		return
	}
	e.fromStart = span.From == 0
	var logs []Transcript
	for _, log := range f.subagents(t) {
		if log.shared {
			logs = append(logs, log)
		} else if info, err := os.Lstat(log.Path); err == nil && info.Mode().IsRegular() {
			log.Dir, log.Modified, log.Size, log.listed = t.Dir, info.ModTime(), info.Size(), f
			logs = append(logs, log)
		}
	}
	slices.SortFunc(logs, func(a, b Transcript) int { return b.Modified.Compare(a.Modified) })
	bound := span.Head + span.Tail
	allowance, partial := allSpans*bound, false
	for _, log := range logs {
		if bound > 0 && allowance <= 0 {
			partial = true
			break
		}
		allowance -= min(log.Size, bound)
		partial = log.edits(ctx, Span{Tail: bound}, func(edit Event) { e.waiting = append(e.waiting, edit) }) || partial
	}
	slices.SortStableFunc(e.waiting, func(a, b Event) int { return a.Time.Compare(b.Time) })
	if partial {
		e.visit(Event{Kind: Gap, Subagent: true})
	}
}

// edits visits the edits of the log itself, and reports whether some of it was not read.
func (t Transcript) edits(ctx context.Context, span Span, visit func(Event)) (partial bool) {
	src, err := t.open()
	if err != nil {
		return true
	}
	defer src.close()
	parts, err := src.parts(span)
	return err != nil || t.read(ctx, src, parts, func(event Event) {
		if event.Kind == FileEdit {
			visit(event)
		}
	}) != nil || len(parts) > 1
}

// before passes on one of the session's events, after the edits that are older.
func (e *subagentEdits) before(event Event) {
	if len(e.waiting) > 0 && !event.Time.IsZero() {
		if e.last.Time.IsZero() && !e.fromStart {
			e.waiting = slices.DeleteFunc(e.waiting, func(edit Event) bool { return edit.Time.Before(event.Time) })
		}
		e.emit(func(at time.Time) bool { return !at.IsZero() && at.Before(event.Time) })
	}
	e.last = event
	e.visit(event)
}

func (e *subagentEdits) flush() {
	if e.fromStart || e.last.Kind != 0 {
		e.emit(func(time.Time) bool { return true })
	}
}

func (e *subagentEdits) emit(due func(time.Time) bool) {
	for ; len(e.waiting) > 0 && due(e.waiting[0].Time); e.waiting = e.waiting[1:] {
		edit := e.waiting[0]
		edit.Subagent, edit.Position, edit.Line, edit.Branch = true, e.last.Position, e.last.Line, e.last.Branch
		e.visit(edit)
	}
}

// subagent returns a stream for the records of a subagent that stand in its
// session's own log. Only its edits come through.
func (s *stream) subagent() *stream {
	return &stream{tools: s.tools, dir: s.dir, calls: map[string]call{}, visit: func(event Event) {
		if event.Kind == FileEdit {
			event.Subagent = true
			s.emit(event)
		}
	}}
}
