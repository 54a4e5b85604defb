package history

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/carryover/carryover/plugins/internal/lazy"
	"github.com/carryover/carryover/plugins/internal/passage"
	"github.com/carryover/carryover/plugins/internal/secrets"
	"github.com/carryover/carryover/plugins/internal/transcript"
)

// How many bytes are kept of a message's start and of its end, of a command, and of a failure's output.
const (
	messageEnd  = 128 << 10
	commandHead = 300
	commandTail = 100
	outputTail  = 600
	// lineBreak stands for a line end in a step that takes one line.
	lineBreak = " ⏎ "
)

// reading turns a log's events into turns.
type reading struct {
	// tops are the project's working trees, the innermost first.
	tops  []string
	turns []Turn
	// starts has each turn's place in the log.
	starts []transcript.Position
	// earliest is the time of the oldest thing that was read.
	earliest       time.Time
	pauses         []Stretch
	branch, logged string
	// calls has the steps of the last turn's commands, and closing the id of a close that is under way.
	calls   map[string]int
	closing *string
}

// read returns the turns from a position on. With an error it has those that came before.
func read(ctx context.Context, log found, from transcript.Position) (*reading, error) {
	r := &reading{tops: log.tops}
	return r, log.Read(ctx, transcript.Span{From: from, Subagents: true}, r.add)
}

func (r *reading) add(event transcript.Event) {
	if event.Branch != r.logged {
		r.branch, r.logged = event.Branch, event.Branch
	}
	switch event.Kind {
	case transcript.Person, transcript.Prose:
		r.prompt(event)
	case transcript.Agent:
		if event.Interim {
			r.say(event, Remark, event.Text)
		} else {
			r.say(event, Reply, event.Text)
		}
	case transcript.Answer:
		if r.say(event, Question, event.Question); secrets.IsAnswer(event.Question, event.Text) {
			event.Text = secrets.Mask
		}
		r.say(event, Answer, event.Text)
	case transcript.Plan:
		r.say(event, Plan, event.Text)
	case transcript.Error:
		r.say(event, Stop, event.Text)
	case transcript.Interrupt:
		r.step(event, Step{Kind: Interrupted})
	case transcript.PullRequest:
		r.once(Step{Kind: PullRequest, Text: oneLine(event.Text)})
	case transcript.FileEdit:
		kind := map[transcript.Change]StepKind{transcript.Written: Wrote, transcript.Modified: Edited, transcript.Deleted: Deleted}[event.Change]
		r.step(event, Step{Kind: kind, Text: oneLine(r.relative(event.Path))})
	case transcript.ToolCall:
		r.call(event)
	case transcript.ToolResult:
		r.result(event)
	}
}

func (r *reading) last() *Turn { return &r.turns[len(r.turns)-1] }

func (r *reading) begin(event transcript.Event) {
	r.turns, r.starts, r.calls = append(r.turns, Turn{}), append(r.starts, event.Position), map[string]int{}
}

func (r *reading) prompt(event transcript.Event) {
	text := message(event.Text)
	if text == "" {
		return
	}
	if n := len(r.turns); n > 0 {
		turn := r.last()
		if r.starts[n-1] == event.Position && len(turn.Steps) == 1 && turn.Prompt() != "" { // another part of one message
			turn.Steps[0].Text = message(turn.Prompt() + "\n" + text)
			return
		}
		if secrets.IsAnswer(turn.Reply(), text) {
			text = secrets.Mask
		}
	}
	r.begin(event)
	r.step(event, Step{Kind: Prompt, Text: text})
}

func (r *reading) say(event transcript.Event, kind StepKind, text string) {
	if text = message(text); text != "" {
		r.step(event, Step{Kind: kind, Text: text})
	}
}

// step adds to the last turn. Edits of one file in a row take one line.
func (r *reading) step(event transcript.Event, step Step) {
	if len(r.turns) == 0 {
		r.begin(event)
	}
	turn := r.last()
	if n := len(turn.Steps); n == 0 || step.Kind != Edited || turn.Steps[n-1] != step {
		turn.Steps = append(turn.Steps, step)
	}
	r.note(event.Time)
}

// once adds what a client notes again and again.
func (r *reading) once(step Step) {
	if len(r.turns) > 0 && !slices.Contains(r.last().Steps, step) {
		r.last().Steps = append(r.last().Steps, step)
	}
}

func (r *reading) note(at time.Time) {
	if at.IsZero() {
		return
	}
	at, turn := at.Truncate(time.Second).UTC(), r.last()
	if !turn.To.IsZero() && at.Sub(turn.To) > pause {
		r.pauses = append(r.pauses, Stretch{turn.To, at})
	}
	if turn.From = cmp.Or(turn.From, at); at.After(turn.To) {
		turn.To = at
	}
	if r.earliest.IsZero() || at.Before(r.earliest) {
		r.earliest = at
	}
}

// call leaves out Carryover's own commands, or a search would find the searches before it.
func (r *reading) call(event transcript.Event) {
	if event.IsClose() {
		r.closing = &event.CallID
	} else if event.Command != "" && !isOwn(event) {
		r.step(event, Step{Kind: Started, Text: oneLine(event.Command)})
		r.calls[event.CallID] = len(r.last().Steps) - 1
	}
}

var recordName = lazy.Pattern(`\d{4}-\d\d-\d\dT\d{6}\.\d{3}Z-[^\s"/\\]*-([0-9a-f]{12})\.md`)

func (r *reading) result(event transcript.Event) {
	if isOwn(event) && len(r.turns) > 0 {
		r.git(event) // it may have followed a commit on one line
	}
	if r.closing != nil && *r.closing == event.CallID {
		if r.closing = nil; !event.Failed && event.Progress == transcript.Ended {
			step := Step{Kind: Closed}
			if name := recordName().FindStringSubmatch(event.Text); name != nil {
				step.Text = strings.Clone(name[1])
			}
			r.step(event, step)
		}
		return
	}
	i, known := r.calls[event.CallID]
	if !known {
		return
	}
	switch step := &r.last().Steps[i]; {
	case event.Progress == transcript.Stopped:
		step.Kind = Refused
	case event.Progress != transcript.Ended:
	case event.Failed:
		step.Kind, step.Output = Failed, strings.TrimSpace(passage.Of(event.Text, 0, outputTail))
	default:
		step.Kind = Ran
	}
	r.note(event.Time)
	r.git(event)
}

func isOwn(event transcript.Event) bool {
	return strings.Contains(event.Command, "carryover") && event.Calls("", "")
}

func (r *reading) git(event transcript.Event) {
	git := event.Git(func(dir string) bool { return inProject(r.relative(dir)) })
	for _, commit := range git.Commits {
		if commit != (transcript.Commit{}) && (commit.Hash != "" || event.Progress == transcript.Ended) {
			r.once(Step{Kind: Committed, Text: oneLine(cmp.Or(commit.Hash, noHash) + " " + commit.Subject)})
		}
	}
	if git.PullRequest != "" {
		r.once(Step{Kind: PullRequest, Text: oneLine(git.PullRequest)})
	}
	r.branch = cmp.Or(git.Branch, r.branch)
}

// claudeWorktree is where Claude Code puts a worktree, which may be gone by now.
var claudeWorktree = lazy.Pattern(`^\.claude/worktrees/[^/]+/`)

// relative returns a path from the top of the working tree that holds it, and any other whole.
func (r *reading) relative(path string) string {
	for _, top := range r.tops {
		if local, inside := transcript.Relative(top, path); inside {
			return local[len(claudeWorktree().FindString(local)):]
		}
	}
	return filepath.ToSlash(path)
}

// inProject holds for what relative found in a working tree.
func inProject(path string) bool {
	_, inside := transcript.Relative("", path)
	return inside && path != "" && !strings.HasPrefix(path, "~")
}

func message(text string) string {
	return strings.TrimSpace(passage.Of(text, messageEnd, messageEnd))
}

func oneLine(text string) string {
	return strings.ReplaceAll(strings.TrimSpace(passage.Of(text, commandHead, commandTail)), "\n", lineBreak)
}
