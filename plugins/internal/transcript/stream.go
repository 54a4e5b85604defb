package transcript

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	plaintext "github.com/carryover/carryover/plugins/internal/text"
)

// stream is what a client's reader tells events to. It holds what all readers
// would otherwise each keep: the place, calls that await a result, the tasks.
type stream struct {
	visit func(Event)
	// reader turns a record into events, and remembers across a gap.
	reader func(record gjson.Result)
	tools  map[string]action
	// head is the first bytes of the file at path; fromTop says that reading began there.
	path, head string
	fromTop    bool
	// plain says that the lines of an event's text are lines of the source.
	plain bool

	place
	// dir is the folder that relative paths start from.
	dir    string
	branch string
	// rewound and thread are those of the current record's events.
	rewound bool
	thread  int
	// interim is set while a reader tells of a message that is not the last of its turn.
	interim bool
	// marked is set while a reader tells of a message that the client marks as the person's.
	marked bool
	// atEnd, when set, tells of what a reader has held back to see what follows.
	atEnd func()

	calls map[string]call
	// detached has the calls of the commands in the background, by their handles.
	detached map[string]string
	tasks    []numberedTask
	// tasksAdded numbers the tasks of clients that count them from 1.
	tasksAdded int
}

// place is when and where a record was written.
type place struct {
	time     time.Time
	position Position
	line     int
}

func (s *stream) emit(event Event) {
	event.Time, event.Position, event.Line, event.Branch = s.time, s.position, s.line, s.branch
	event.Rewound, event.Thread = s.rewound, s.thread
	event.Interim = s.interim && event.Kind == Agent
	event.Text = clean(event.Text)
	s.visit(event)
}

func clean(text string) string {
	text = plaintext.WithoutEscapes(text)
	if !utf8.ValidString(text) {
		text = strings.ToValidUTF8(text, "\uFFFD")
	}
	text = strings.ReplaceAll(text, "\u00A0", " ")
	text = strings.ReplaceAll(text, "\x00", "")
	return strings.ReplaceAll(text, "\r\n", "\n")
}

// at sets the time of the events that follow, unless stamp is not one.
func (s *stream) at(stamp gjson.Result) {
	if stamp.Type == gjson.Number {
		const millisecondsFrom = 1e11
		if s.time = time.Unix(stamp.Int(), 0); stamp.Num > millisecondsFrom {
			s.time = time.UnixMilli(stamp.Int())
		}
	} else if parsed, err := time.Parse(time.RFC3339, stamp.Str); err == nil {
		s.time = parsed
	}
}

// in sets the folder of the events that follow, unless dir is empty.
func (s *stream) in(dir string) {
	if dir != "" && dir != s.dir {
		s.dir = strings.Clone(dir)
	}
}

// on sets the branch of the events that follow. A client writes HEAD where it knows none.
func (s *stream) on(branch string) {
	if branch == "HEAD" {
		s.branch = ""
	} else if branch != "" && branch != s.branch {
		s.branch = strings.Clone(branch)
	}
}

// say emits text unless it is blank.
func (s *stream) say(kind Kind, text string) {
	trimmed := strings.TrimLeft(text, "\r\n")
	s.pass(text[:len(text)-len(trimmed)])
	if strings.TrimSpace(trimmed) != "" {
		s.emit(Event{Kind: kind, Text: strings.TrimRight(trimmed, "\r\n")})
	}
	s.pass(trimmed)
}

func (s *stream) pass(text string) {
	if s.plain && s.fromTop {
		s.line += strings.Count(text, "\n")
	}
}

func (s *stream) report(usage Usage) {
	if usage.Tokens > 0 || usage.Percent > 0 {
		s.emit(Event{Kind: UsageReport, Usage: usage})
	}
}

// gap forgets the tasks, as they may have been finished in what is left out.
func (s *stream) gap(next Position) {
	s.position, s.line = next, 0
	s.emit(Event{Kind: Gap})
	if len(s.tasks) > 0 {
		s.tasks = nil
		s.emitTasks()
	}
}

// answer emits what the person replied to one of the agent's questions.
func (s *stream) answer(question, answer string) {
	if strings.TrimSpace(answer) != "" {
		s.emit(Event{Kind: Answer, Question: clean(question), Text: answer})
	}
}

func hasAnyPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

// captured returns the first group of a pattern's first match, in memory of its own, or else "".
func captured(pattern func() *regexp.Regexp, text string) string {
	if match := pattern().FindStringSubmatch(text); match != nil {
		return strings.Clone(match[1])
	}
	return ""
}

// asArguments gives a call that was not logged as JSON the form of one that was.
func asArguments(values map[string]string) gjson.Result {
	encoded, _ := json.Marshal(values) // strings always encode
	return gjson.ParseBytes(encoded)
}

// each visits the items of a list, or a lone value as a list of one.
func each(list gjson.Result, visit func(gjson.Result)) {
	if !list.IsArray() {
		if list.Type != gjson.Null {
			visit(list)
		}
		return
	}
	list.ForEach(func(_, item gjson.Result) bool {
		visit(item)
		return true
	})
}

// textOf joins content that is a string, a block with "text", or a list of either.
func textOf(content gjson.Result) string {
	var parts []string
	each(content, func(part gjson.Result) {
		if part.IsObject() {
			part = part.Get("text")
		}
		if part.Str != "" {
			parts = append(parts, part.Str)
		}
	})
	return strings.Join(parts, "\n")
}

// firstString returns the first of an object's keys that holds a string, in
// memory of its own.
func firstString(object gjson.Result, keys ...string) string {
	for _, key := range keys {
		// A string without its closing quote was cut short by a bounded read.
		if value := object.Get(key); value.Str != "" && strings.HasSuffix(value.Raw, `"`) {
			return strings.Clone(value.Str)
		}
	}
	return ""
}
