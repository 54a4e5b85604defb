package history

import (
	"cmp"
	"context"
	"path/filepath"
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
	// current is the turn of the event at hand, and threads has the last turn of each of the log's threads.
	current int
	threads map[int]int
	// calls has the commands' steps by their calls' ids, and closing the id of a close that is under way.
	calls    map[string]place
	commands map[string]bool
	noted    map[notedStep]bool
	closing  *string
	// strayResult and strayThread say that a result's call, or an event's prompt, came before what was read.
	strayResult, strayThread bool
}

// place has the indexes of a turn and of a step in it.
type place struct{ turn, step int }

type notedStep struct {
	turn int
	Step
}

// read returns the turns from a position on. With an error it has those that came before.
func read(ctx context.Context, log found, from transcript.Position) (*reading, error) {
	r := &reading{tops: log.tops, threads: map[int]int{}, calls: map[string]place{}, commands: map[string]bool{}, noted: map[notedStep]bool{}}
	return r, log.Read(ctx, transcript.Span{From: from, Subagents: true, Rewound: true}, r.add)
}

// findTurn sets the turn that an event belongs to. That is the last, unless two terminals write to the log at once.
func (r *reading) findTurn(event transcript.Event) {
	r.current = len(r.turns) - 1
	if turn, known := r.threads[event.Thread]; known && !event.Subagent {
		r.current = turn
	} else if event.Thread == 0 && len(r.threads) > 0 {
		r.strayThread = true
	}
}

func (r *reading) add(event transcript.Event) {
	if event.Branch != r.logged {
		r.branch, r.logged = event.Branch, event.Branch
	}
	switch r.findTurn(event); event.Kind {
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
	case transcript.Injected:
		if event.Command != "" { // the result of a line that has `carryover resume`
			r.result(event)
		}
	}
}

func (r *reading) turn() *Turn { return &r.turns[r.current] }

func (r *reading) begin(event transcript.Event) {
	r.turns, r.starts = append(r.turns, Turn{Rewound: event.Rewound}), append(r.starts, event.Position)
	if r.current = len(r.turns) - 1; event.Thread != 0 {
		r.threads[event.Thread] = r.current
	}
}

func (r *reading) prompt(event transcript.Event) {
	text := message(event.Text)
	if text == "" {
		return
	}
	if len(r.turns) > 0 {
		turn := r.turn()
		if r.starts[r.current] == event.Position && len(turn.Steps) == 1 && turn.Prompt() != "" { // another part of one message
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

// step adds to the current turn. Edits of one file in a row take one line.
func (r *reading) step(event transcript.Event, step Step) {
	if len(r.turns) == 0 {
		r.begin(event)
	}
	turn := r.turn()
	if n := len(turn.Steps); n == 0 || step.Kind != Edited || turn.Steps[n-1] != step {
		turn.Steps = append(turn.Steps, step)
	}
	r.note(event.Time)
}

// once adds what a client notes again and again.
func (r *reading) once(step Step) {
	if key := (notedStep{r.current, step}); len(r.turns) > 0 && !r.noted[key] {
		r.noted[key] = true
		r.turn().Steps = append(r.turn().Steps, step)
	}
}

func (r *reading) note(at time.Time) {
	if at.IsZero() {
		return
	}
	at, turn := at.Truncate(time.Second).UTC(), r.turn()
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

func (r *reading) call(event transcript.Event) {
	if event.IsClose() {
		r.closing = &event.CallID
	}
	command := event.Command
	if isOwn(event) {
		command = withoutOwn(command)
	}
	if command != "" {
		command = oneLine(command)
		r.step(event, Step{Kind: Started, Text: command})
		r.calls[event.CallID], r.commands[command] = place{r.current, len(r.turn().Steps) - 1}, true
	}
}

func isOwn(event transcript.Event) bool {
	return strings.Contains(event.Command, "carryover") && event.Calls("", "")
}

// withoutOwn cuts the arguments of Carryover's own commands out of a script, or a search would find
// the searches before it. It is empty for a script that does nothing else.
func withoutOwn(script string) string {
	own, others := "", false
	for _, program := range transcript.Programs(script) {
		_, arguments, named := strings.Cut(program.Text, program.Words[0])
		if program.Name() == "carryover" && named {
			own = program.Text
			script = strings.Replace(script, own, strings.TrimSuffix(own, arguments)+" …", 1)
		} else if program.Text != own && program.Name() != "cd" { // what follows in its pipeline only filters
			others = true
		}
	}
	if !others {
		return ""
	}
	return script
}

var recordName = lazy.Pattern(`\d{4}-\d\d-\d\dT\d{6}\.\d{3}Z-[^\s"/\\]*-([0-9a-f]{12})\.md`)

func (r *reading) result(event transcript.Event) {
	r.strayResult = r.strayResult || event.Tool == ""
	if at, known := r.calls[event.CallID]; known {
		switch step := &r.turns[at.turn].Steps[at.step]; {
		case event.Progress == transcript.Stopped:
			step.Kind = Refused
		case event.Progress != transcript.Ended:
		case event.Failed && isOwn(event): // its output may hold Carryover's results
			step.Kind = Failed
		case event.Failed:
			step.Kind, step.Output = Failed, strings.TrimSpace(passage.Of(event.Text, 0, outputTail))
		default:
			step.Kind = Ran
		}
		r.note(event.Time)
		r.git(event)
	}
	if r.closing != nil && *r.closing == event.CallID {
		if r.closing = nil; !event.Failed && event.Progress == transcript.Ended {
			step := Step{Kind: Closed}
			if name := recordName().FindStringSubmatch(event.Text); name != nil {
				step.Text = strings.Clone(name[1])
			}
			r.step(event, step)
		}
	}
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
