package digest

import (
	"slices"
	"strings"
	"sync"

	"github.com/carryover/carryover/plugins/internal/transcript"
)

// trouble is an error that a tool gave or that someone described.
type trouble struct {
	item
	// run is the command that failed, and file the file that could not be edited.
	run  shellCommand
	file string
	// firm trouble outlived an attempt at it, so other work is no sign that it is over.
	firm bool
	// blocker is a wait on something that no passing test ends.
	blocker bool
	message int
}

type troubleLog struct {
	recent[*trouble]
	// mended is the last one thought to be over, in case it turns out not to be.
	mended *trouble
}

// describe takes in trouble told in words.
func (l *troubleLog) describe(text string, about terms, cues cue, message int) {
	added := &trouble{item: item{strings.Clone(text), about}, firm: cues&(still|blocked) != 0, blocker: cues&blocked != 0, message: message}
	if cues&still != 0 && about.len() < 2 && l.len() == 0 && l.mended != nil { // "it still fails"
		l.mended.firm = true
		l.push(l.mended)
		return
	}
	if about.len() == 0 {
		if l.len() > 0 {
			l.items[l.len()-1].firm = true
		}
		return
	}
	for _, old := range l.items {
		if old.run.program == "" && old.terms.resembles(about) {
			if about.len() >= old.terms.len() {
				old.item = added.item
			}
			old.firm, old.message = old.firm || added.firm, message
			return
		}
	}
	l.push(added)
}

func (l *troubleLog) clear(matches func(*trouble) bool) {
	l.remove(func(t *trouble) bool {
		if !matches(t) {
			return false
		}
		if t.run.program == "" || l.mended == nil {
			l.mended = t
		}
		return true
	})
}

// report clears the trouble that a statement of finished work ends.
func (l *troubleLog) report(work phrase, about terms, message int) {
	if l.len() == 0 {
		return
	}
	works := work.has(working) || work.has(done) && work.has(fault|pronoun)
	sweeping := works && about.without(checks()).len() <= work.numbers()
	l.clear(func(t *trouble) bool {
		shared := t.terms.shared(about)
		switch {
		case t.firm && t.message == message && !works:
			return false
		case sweeping && !t.blocker && t.file == "":
			return !t.firm || t.message != message && (about.len() == 0 || shared > 0 || t.run.program != "" || work.has(present))
		case t.firm || t.run.program != "":
			return (works || t.blocker) && shared > 0 && (shared > 1 || about.len() <= 2) && about.within(t.terms) >= 0.5
		}
		return shared > 1 || works && shared > 0
	})
}

// checks are the terms of a verdict on the whole, such as "the full test suite passes".
var checks = sync.OnceValue(func() terms { return termsOf("test suite full whole build ci lint error bug issue problem locally") })

func (p phrase) numbers() (count int) {
	for _, w := range p.words {
		if w.key[0] <= '9' {
			count++
		}
	}
	return count
}

// settle follows a turn that delivered work and reported no failure.
func (l *troubleLog) settle() {
	l.clear(func(t *trouble) bool { return !t.firm && t.run.program == "" && t.file == "" })
}

func (l *troubleLog) edited(file string) {
	l.remove(func(t *trouble) bool { return t.file == file })
}

// result takes in what a tool returned.
func (l *troubleLog) result(event transcript.Event, files *fileSet) {
	if event.Command == "" {
		if event.Failed && event.Path != "" && editsFiles(event.Tool) {
			file := files.locate(event.Path).Path
			l.edited(file)
			l.push(&trouble{item: newItem("An edit of " + Code(file) + " failed: " + failureLine(event.Text)), file: file})
		}
		return
	}
	run := parseCommand(event.Command)
	if run.program == "" {
		return
	}
	if !event.Failed && !showsFailure(event.Text) {
		if l.len() > 0 {
			l.clear(func(t *trouble) bool { return run.supersedes(t.run) })
		}
		return
	}
	l.remove(func(t *trouble) bool { return run.supersedes(t.run) })
	line, _, _ := strings.Cut(strings.TrimSpace(event.Command), "\n")
	text := Code(clip(line, maxSentence)) + " failed"
	if cause := failureLine(event.Text); cause != "" {
		text += ": " + cause
	}
	l.push(&trouble{item: newItem(text), run: run})
}

func editsFiles(tool string) bool {
	tool = strings.ToLower(tool)
	return slices.ContainsFunc([]string{"edit", "write", "replace", "patch"}, func(verb string) bool { return strings.Contains(tool, verb) })
}

func (l *troubleLog) open() []string {
	all := make([]string, l.len())
	for i, t := range l.items {
		all[i] = t.text
	}
	return all
}

// quote adds a pasted error's own message to the trouble that its message describes.
func (l *troubleLog) quote(line string, message int) {
	if last := l.len() - 1; last >= 0 && l.items[last].message == message && l.items[last].run.program == "" {
		if t := l.items[last]; !strings.Contains(t.text, strings.TrimRight(line, ".")) && !strings.Contains(line, t.text) {
			t.item = item{t.text + ": " + line, t.terms.with(termsOf(line))}
		}
		return
	}
	l.describe(line, termsOf(line), 0, message)
}
