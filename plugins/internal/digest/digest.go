package digest

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/carryover/carryover/plugins/internal/secrets"
	"github.com/carryover/carryover/plugins/internal/transcript"
)

// Digest is the state in which a conversation left its work. Every text is one
// line with secrets redacted, and lists run from old to new.
type Digest struct {
	// Objective is what the person wants now, and Latest is their last request
	// when that is another one and is still open.
	Objective, Latest string
	// Earlier is the objective that the session began with, if it moved on without calling that off.
	Earlier string
	// Opening is the person's first message, if it named no objective: "carry on".
	Opening string
	// Decisions are those that still stand.
	Decisions []Decision
	Files     []File
	// Tasks are still open. The one in hand comes first.
	Tasks []string
	// Finished is what the agent reported as done.
	Finished []string
	// Instructions are the person's standing ones, word for word.
	Instructions []string
	// Errors are unresolved.
	Errors   []string
	DeadEnds []string
	// Notes are an earlier summary's warnings of no known kind, and Resume is its
	// first prompt, if nothing has happened since.
	Notes  []string
	Resume string
	// Interruption is the client's failure, such as a rate limit, that ended the conversation.
	Interruption string

	// Worked reports that the person wrote something or a file was edited,
	// and that no end_session followed.
	Worked bool
	// JustBegun marks a session that has done nothing yet but ask where things stand.
	JustBegun bool
	// Last is the time of the last event, where the format has times.
	Last time.Time
	// Partial reports that the middle of the conversation was not read.
	Partial bool
	// LeftOut counts items that were dropped for want of room.
	LeftOut int
}

// File is a file that the conversation changed.
type File struct {
	// Path is relative to the workspace if it lies there, with forward slashes.
	Path    string
	Deleted bool
	// Outside marks a file that is not in the workspace.
	Outside bool
}

// Limits on what is held while reading, which keep memory bounded and time
// linear. Past one, the oldest item goes.
const (
	maxItems = 100
	maxFiles = 2000
	// maxItem is the longest item in bytes. An instruction may be a whole sentence.
	maxItem = 500
)

// Of digests a span of a transcript. Paths are made relative to workspace,
// which may be empty.
func Of(ctx context.Context, source transcript.Transcript, span transcript.Span, workspace string) (Digest, error) {
	c := &conversation{files: fileSet{workspace: workspace, sessionDir: source.Dir}}
	if err := source.Read(ctx, span, c.add); err != nil {
		return Digest{}, err
	}
	return c.digest(), nil
}

// conversation is what is known after each event.
type conversation struct {
	objective    objective
	tasks        taskBoard
	decisions    decisionLog
	troubles     troubleLog
	files        fileSet
	instructions recent[item]
	deadEnds     recent[item]
	finished     recent[item]
	notes        recent[item]

	turn   turn
	turns  int
	resume string
	// attempt is what the agent last did or set out to do: the "that" of "that didn't help".
	attempt string
	// resuming is set once resume_session is called, and closing while end_session is.
	resuming, closing bool
	facts             Digest
}

// turn is what has happened since the person last wrote.
type turn struct {
	// request is the person's message in short, until the agent replies or acts.
	request string
	// asks says that the message opened tasks, which stand for it.
	asks bool
	// answered is set while the last thing in the turn is a message that does not announce more.
	answered bool
	// delivered is set by an edit or a report of finished work, and evidence is their terms.
	delivered bool
	evidence  terms
	// setback is set while the last thing reported is a failure.
	setback bool
	// next is the task that the agent offered or said it would do next.
	next *task
	// promised is the last turn's next.
	promised *task
	// asksBack is set when the agent's last message has a question, and options is that message's list.
	asksBack bool
	options  []string
}

func (c *conversation) add(event transcript.Event) {
	if !event.Time.IsZero() {
		c.facts.Last = event.Time
	}
	switch event.Kind {
	case transcript.Person:
		c.facts.Worked, c.facts.Interruption = true, ""
		c.message(event.Text, c.person)
	case transcript.Agent:
		c.facts.Interruption = ""
		c.message(event.Text, c.agent)
	case transcript.Prose:
		c.message(event.Text, c.narration)
	case transcript.Compaction:
		// What it sums up is known already, unless the client has thrown it away.
		if c.turns == 0 || c.facts.Partial && c.tasks.len() == 0 {
			c.message(event.Text, c.narration)
		}
	case transcript.ToolCall:
		c.files.toolsSeen, c.turn.answered, c.facts.Interruption = true, false, ""
		c.resuming = c.resuming || calls(event, "resume_session", "resume")
		c.closing = calls(event, "end_session", "end") && !strings.Contains(event.Text, `"dryRun"`) && !strings.Contains(event.Command, "--dry-run")
	case transcript.ToolResult:
		if c.closing && !event.Failed && calls(event, "end_session", "end") {
			c.facts.Worked = false
		}
		if event.Command != "" && !event.Failed {
			c.tasks.ran(event.Command)
		}
		c.troubles.result(event, &c.files)
	case transcript.FileEdit:
		c.edited(event)
	case transcript.TaskList:
		for _, ticked := range c.tasks.replaceList(event.Tasks, c.turns) {
			c.finished.push(ticked)
		}
	case transcript.Error:
		line, _, _ := strings.Cut(strings.TrimSpace(event.Text), "\n")
		c.facts.Interruption, c.turn.answered = strings.Clone(clip(line, maxSentence)), false
	case transcript.Gap:
		c.facts.Partial = true
		c.tasks, c.troubles, c.turn, c.finished = taskBoard{}, troubleLog{}, turn{}, recent[item]{}
	case transcript.Reasoning, transcript.Injected, transcript.FileRead, transcript.UsageReport:
	}
}

// calls reports whether an event is of one of Carryover's own tools, called directly or as a command.
func calls(event transcript.Event, tool, command string) bool {
	return strings.HasSuffix(event.Tool, tool) || strings.HasPrefix(event.Command, "carryover "+command)
}

func (c *conversation) message(text string, read func(string)) {
	// Other secrets lie within a sentence, and are redacted if it is kept.
	if strings.Contains(text, "PRIVATE KEY") {
		text, _ = secrets.Redact(text)
	}
	if summary, rest, found := cutSummary(text); found {
		c.adopt(summary)
		if strings.TrimSpace(rest) != "" {
			read(rest)
		}
		c.resume = summary.Resume
		return
	}
	c.resume = ""
	read(text)
}

func (c *conversation) edited(event transcript.Event) {
	file := c.files.edit(event.Path, event.Change == transcript.Deleted)
	c.troubles.edited(file.Path)
	c.decisions.work()
	c.facts.Worked, c.resume = true, ""
	c.turn.delivered, c.turn.answered, c.turn.next = true, false, nil
	c.turn.evidence = termsOf(file.Path).with(c.turn.evidence)
}

// endTurn settles what a finished turn implies, though nobody said it.
func (c *conversation) endTurn() {
	if p := c.decisions.proposal; p != nil && c.turn.delivered && (p.turn < c.turns || !c.turn.asksBack && p.actedOn) {
		c.adoptProposal()
	}
	if c.turn.answered {
		c.tasks.settle(c.turn, c.turns)
		if c.turn.delivered && !c.turn.setback {
			c.troubles.settle()
		}
	}
}

func (c *conversation) digest() Digest {
	c.endTurn()
	d := c.facts
	d.Objective, d.Resume = Clean(c.objective.text, maxSentence), Clean(c.resume, maxSentence)
	d.Earlier = Clean(c.objective.earlier, maxItem)
	d.Interruption = Clean(d.Interruption, maxItem/2)
	d.Tasks = cleanAll(c.tasks.open(c.turns), maxItem)
	if !c.turn.answered && c.turn.request != "" && (len(d.Tasks) == 0 || !c.turn.asks && !c.turn.delivered && c.turns > 1) {
		d.Tasks = slices.Insert(d.Tasks, 0, Clean(c.turn.request, maxItem))
	}
	if c.objective.latest != "" && (!c.turn.answered || c.tasks.wantedSince(c.objective.latestTurn)) {
		d.Latest = Clean(c.objective.latest, maxItem)
	}
	for _, kept := range c.decisions.items {
		d.Decisions = append(d.Decisions, kept.cleaned())
	}
	d.Files = c.files.list()
	d.Finished = cleanAll(texts(c.finished.items), maxItem/2)
	d.Instructions = cleanAll(texts(c.instructions.items), maxSentence)
	d.Errors = cleanAll(c.troubles.open(), maxItem)
	d.DeadEnds = cleanAll(texts(c.deadEnds.items), maxItem)
	d.Notes = cleanAll(texts(c.notes.items), maxItem)
	if d.Objective == "" {
		d.Opening = Clean(d.Opening, maxItem)
	} else {
		d.Opening = ""
	}
	d.JustBegun = c.turns <= 1 && !d.Partial && len(d.Files) == 0 && (c.resuming && !c.turn.answered || d.Objective == "")
	d.LeftOut += c.tasks.lost + c.decisions.dropped + c.files.dropped + c.instructions.dropped + c.deadEnds.dropped + c.troubles.dropped + c.notes.dropped
	return d
}

// Clean makes text one line of at most limit bytes, without secrets. Redacting
// comes before shortening, as half a secret would not be recognised.
func Clean(text string, limit int) string {
	if text == "" {
		return ""
	}
	text, _ = secrets.Redact(clip(text, limit+4*maxSentence))
	return clip(strings.Join(strings.Fields(text), " "), limit)
}

func cleanAll(all []string, limit int) (cleaned []string) {
	for _, text := range all {
		if text = Clean(text, limit); text != "" && !slices.Contains(cleaned, text) {
			cleaned = append(cleaned, text)
		}
	}
	return cleaned
}

// item is a kept text. It shares no memory with the transcript's record.
type item struct {
	text  string
	terms terms
}

func newItem(text string) item {
	text = strings.Clone(clip(text, 2*maxSentence))
	return item{text, termsOf(text)}
}

func texts(items []item) []string {
	all := make([]string, len(items))
	for i, kept := range items {
		all[i] = kept.text
	}
	return all
}

// recent is a list that keeps its newest maxItems.
type recent[T any] struct {
	items   []T
	dropped int
}

func (r *recent[T]) len() int { return len(r.items) }

func (r *recent[T]) push(value T) {
	if len(r.items) == maxItems {
		r.items, r.dropped = r.items[1:], r.dropped+1
	}
	r.items = append(r.items, value)
}

func (r *recent[T]) remove(matches func(T) bool) (removed bool) {
	before := len(r.items)
	r.items = slices.DeleteFunc(r.items, matches)
	return len(r.items) < before
}

// remember adds an item, in place of an earlier one that says nothing more.
func remember(list *recent[item], text string) {
	added := newItem(text)
	list.remove(func(old item) bool {
		return old.text == added.text || old.terms.len() > 1 && old.terms.mask&^added.terms.mask == 0 && old.terms.within(added.terms) == 1
	})
	list.push(added)
}
