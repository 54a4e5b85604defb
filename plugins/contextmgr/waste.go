package contextmgr

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"

	"github.com/carryover/carryover/plugins/internal/text"
	"github.com/carryover/carryover/plugins/internal/transcript"
)

type wasteKind string

const (
	codeBlock       wasteKind = "code_block"
	repeatedContent wasteKind = "repeated_content"
	repeatedRead    wasteKind = "repeated_read"
	resolvedErrors  wasteKind = "resolved_errors"
	verboseOutput   wasteKind = "verbose_output"
)

const (
	// Code is long above maxCodeLines, and output from verboseLines or verboseBytes.
	maxCodeLines = 50
	verboseLines = 30
	verboseBytes = 8 << 10
	// minRepeat is the shortest text whose repetition matters.
	minRepeat = 50
	// maxSubject keeps enough of a subject to find a secret that starts in its excerpt.
	maxSubject = 400
)

// place is a range of the source's lines.
type place struct{ first, last int }

func (p place) String() string {
	if p.first == p.last {
		return fmt.Sprintf("line %d", p.first)
	}
	return fmt.Sprintf("lines %d-%d", p.first, p.last)
}

// passage is a stretch of the conversation. Passages never overlap, and each
// joins at most one waste, so that no saving is counted twice.
type passage struct {
	text  string
	place place
}

// waste is one or more passages that could go for one reason.
type waste struct {
	kind    wasteKind
	subject string
	// original is where the text that is repeated first stood.
	original place
	// places are the first few of count.
	places               []place
	count, lines, tokens int
}

// wasteFinder is shown a conversation's events in order.
type wasteFinder struct {
	// plain says that an event's lines are lines of the source.
	plain bool
	meter meter
	found []*waste

	seed maphash.Seed
	// copies has the texts and the reads seen so far, by hash.
	copies map[uint64]firstCopy
	// arguments has the hash of the arguments of each call that awaits its result.
	arguments map[string]uint64
	// held is the last tool result, until the next event tells whether it was a read.
	held *transcript.Event

	// failures has the errors of each command, or tool and file, that has not
	// succeeded since. pasted is the last error in a message.
	failures map[string]*waste
	pasted   *waste
}

type firstCopy struct {
	place   place
	repeats *waste
}

func newWasteFinder(plain bool) *wasteFinder {
	return &wasteFinder{
		plain: plain, seed: maphash.MakeSeed(),
		copies: map[uint64]firstCopy{}, arguments: map[string]uint64{}, failures: map[string]*waste{},
	}
}

func (f *wasteFinder) add(event transcript.Event) {
	f.release(event.Kind == transcript.FileRead)
	switch event.Kind {
	case transcript.Person, transcript.Agent, transcript.Prose:
		for block := range blocks(event.Text) {
			f.addBlock(block, event)
		}
	case transcript.ToolCall:
		f.arguments[event.CallID] = maphash.String(f.seed, event.Text)
		p := f.passage(event, event.Text, 0)
		// In JSON arguments, a line end is a written \n.
		if lines := strings.Count(event.Text, "\n") + strings.Count(event.Text, `\n`); lines > maxCodeLines && !f.repeats(p) {
			f.join(f.open(codeBlock, "sent to "+subjectOf(event)), p).lines = lines
		}
	case transcript.ToolResult:
		f.held = &event
	}
}

func (f *wasteFinder) finish() []*waste {
	f.release(false)
	return slices.DeleteFunc(f.found, func(w *waste) bool { return w.kind == "" || w.tokens == 0 })
}

// passage places text, which starts that many lines into the event's.
func (f *wasteFinder) passage(event transcript.Event, text string, offset int) passage {
	if !f.plain {
		return passage{text, place{event.Line, event.Line}}
	}
	return passage{text, place{event.Line + offset, event.Line + offset + lineCount(text) - 1}}
}

func lineCount(text string) int { return strings.Count(strings.TrimRight(text, "\n"), "\n") + 1 }

func subjectOf(event transcript.Event) string {
	return cmp.Or(event.Command, strings.TrimSpace(event.Tool+" "+event.Path), firstLine(event.Text))
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return line
}

// release judges the held tool result.
func (f *wasteFinder) release(wasRead bool) {
	if f.held == nil {
		return
	}
	result := *f.held
	f.held = nil
	p, subject := f.passage(result, result.Text, 0), subjectOf(result)
	arguments := f.arguments[result.CallID]
	delete(f.arguments, result.CallID)

	if result.Failed {
		// An error that still stands is needed, however long it is.
		if !f.repeats(p) {
			if f.failures[subject] == nil {
				f.failures[subject] = f.open("", subject)
			}
			f.join(f.failures[subject], p)
		}
		return
	}
	if failure := f.failures[subject]; failure != nil {
		failure.kind = resolvedErrors
		delete(f.failures, subject)
	}
	if wasRead && f.repeated(arguments, repeatedRead, cmp.Or(result.Path, subject), p) {
		return
	}
	if !f.repeats(p) && (lineCount(p.text) >= verboseLines || len(p.text) >= verboseBytes) {
		f.join(f.open(verboseOutput, subject), p)
	}
}

// addBlock judges a paragraph or a fenced block of a message.
func (f *wasteFinder) addBlock(b block, event transcript.Event) {
	p := f.passage(event, b.text, b.offset)
	errorLine := b.errorLine()
	isError := errorLine != ""
	switch {
	case isError && f.pasted != nil && f.pasted.subject == errorLine:
		f.pasted.kind = "" // the error has come back
		if !f.repeats(p) {
			f.join(f.pasted, p)
		}
	case f.repeats(p):
	case isError:
		f.pasted = f.join(f.open("", errorLine), p)
	case b.isCode():
		if lines := lineCount(b.body); lines > maxCodeLines {
			f.join(f.open(codeBlock, firstLine(b.body)), p).lines = lines
		}
	case b.isVerbose():
		f.join(f.open(verboseOutput, firstLine(b.body)), p).lines = lineCount(b.body)
	case !b.fenced && lineCount(b.text) > 1:
		for offset, line := range strings.Split(b.text, "\n") {
			f.repeats(f.passage(event, line, b.offset+offset))
		}
	}
	if f.pasted != nil && !b.fenced && !isError {
		switch verdictOf(b.text) {
		case resolved:
			f.pasted.kind = resolvedErrors
		case unresolved:
			f.pasted.kind = ""
		}
	}
}

// repeats counts p as a repetition if its words were seen before.
func (f *wasteFinder) repeats(p passage) bool {
	if len(strings.TrimSpace(p.text)) < minRepeat {
		return false
	}
	var hash maphash.Hash
	hash.SetSeed(f.seed)
	for word := range strings.FieldsSeq(p.text) {
		_, _ = hash.WriteString(word)
		_ = hash.WriteByte(' ')
	}
	return f.repeated(hash.Sum64(), repeatedContent, p.text, p)
}

func (f *wasteFinder) repeated(key uint64, kind wasteKind, subject string, p passage) bool {
	first, seen := f.copies[key]
	if !seen {
		f.copies[key] = firstCopy{place: p.place}
		return false
	}
	if first.repeats == nil {
		first.repeats = f.open(kind, subject)
		first.repeats.original = first.place
		f.copies[key] = first
	}
	f.join(first.repeats, p)
	return true
}

// open starts a waste. One without a kind is not reported unless it gets one.
func (f *wasteFinder) open(kind wasteKind, subject string) *waste {
	w := &waste{kind: kind, subject: strings.Clone(text.Head(subject, maxSubject))}
	f.found = append(f.found, w)
	return w
}

func (f *wasteFinder) join(w *waste, p passage) *waste {
	if w.count++; w.count <= maxPlaces {
		w.places = append(w.places, p.place)
	}
	w.lines += lineCount(p.text)
	w.tokens += f.meter.count(p.text)
	return w
}
