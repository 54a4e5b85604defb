// Package history keeps a project's conversations, which the clients delete: what was said and
// done, redacted, as one Markdown file each in the project's folder in the home.
package history

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"time"

	"github.com/carryover/carryover/configs/clients"
	"github.com/carryover/carryover/plugins/internal/text"
	"github.com/carryover/carryover/plugins/internal/transcript"
)

// Kind names kept conversations among the sources and the hits of a search.
const Kind = "conversation"

// ID is Carryover's name for a client's session. It is the same before and after a close.
func ID(client, session string) string {
	sum := sha256.Sum256([]byte(client + "\x00" + session))
	return hex.EncodeToString(sum[:6])
}

// Conversation is all that is kept of a client's session.
type Conversation struct {
	Facts
	Turns []Turn
}

// Facts are what a listing needs of a conversation, and stand in its front matter.
type Facts struct {
	Format int    `json:"format"`
	ID     string `json:"id"`
	Client string `json:"client"`
	// Session is the client's own name for it.
	Session string `json:"session"`
	// Branch is the last that it was seen on.
	Branch string `json:"branch,omitempty"`
	// Created is when its first log was made, which tells a fork from its parent. It is zero where the system does not say.
	Created time.Time `json:"created,omitzero"`
	// Logs says how far each of its logs has been taken in, the latest last.
	Logs []Log `json:"logs"`
	// Pauses are where a turn stood still, as when it waited overnight for a permission.
	Pauses []Stretch `json:"pauses,omitempty"`
	// Written dates the turns of a log that has no times, from old to new.
	Written []Written `json:"written,omitempty"`

	// The rest follows from the turns.

	LastTurn int `json:"last_turn"`
	// Active are the stretches of time in which something happened, from old to new.
	Active []Stretch `json:"active"`
	// Stopped says that the client ended the last turn with an error, such as a usage limit.
	Stopped bool `json:"stopped,omitempty"`
	// Files has the last edit of each file in the project, by its path from the top, the newest first.
	Files []Action `json:"files,omitempty"`
	// Commits have "hash subject" as their text, or where no hash was shown, "? subject".
	Commits []Action `json:"commits,omitempty"`
	// Closes have a record's id as their text, if the log shows it.
	Closes []Action `json:"closes,omitempty"`

	// Title is the start of the first prompt.
	Title string `json:"-"`
	// Family is the id of the oldest conversation that starts with the same turn, if there are several.
	// Copied has the numbers of the turns that this one has from an older one. Store.List sets both.
	Family string       `json:"-"`
	Copied map[int]bool `json:"-"`
}

// Log is a client's file as it was when it was last read.
type Log struct {
	Path     string    `json:"path"`
	Size     int64     `json:"size"`
	Modified time.Time `json:"modified"`
	// From is where the turn of that Number starts, which is read again when the log has grown.
	From   transcript.Position `json:"from"`
	Number int                 `json:"turn"`
}

// Written is when a log was first seen to have the whole of a turn, and so of all before it.
type Written struct {
	Turn int       `json:"turn"`
	Time time.Time `json:"time"`
}

// Stretch is a span of time, with both of its ends.
type Stretch struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
}

// Action is something that a turn did.
type Action struct {
	Text string `json:"text"`
	Turn int    `json:"turn"`
	Stretch
}

// Commit splits the text of a commit's action. The hash is abbreviated, or empty.
func (d Action) Commit() (hash, subject string) {
	hash, subject, _ = strings.Cut(d.Text, " ")
	return strings.TrimPrefix(hash, noHash), subject
}

const noHash = "?"

// Turn is a prompt and all that followed it. Turns count from 1, and what an agent did before any prompt is turn 0.
type Turn struct {
	Number int
	// Stretch is zero where the log has no times.
	Stretch
	Steps []Step
	// Rewound says that the session later went on from a point before this turn.
	Rewound bool
}

// RewoundNote is the line that marks a rewound turn. A log does not say which of the two it was.
const RewoundNote = "The session later went on from a point before this turn, after a rewind or in a second terminal."

// Step is one thing that was said or done.
type Step struct {
	Kind StepKind
	Text string
	// Output is the end of what a failed command printed.
	Output string
	// Line is where Text starts in the file that it was read from.
	Line int
}

// StepKind is the label that a step has in the file.
type StepKind string

// The kinds of step that are someone's words.
const (
	Prompt StepKind = "User"
	Reply  StepKind = "Agent"
	// Remark is a message that the client says is not the last of its turn.
	Remark   StepKind = "Agent, at work"
	Question StepKind = "The agent asked"
	Answer   StepKind = "The user answered"
	Plan     StepKind = "Approved plan"
	// Stop is the client's own error.
	Stop StepKind = "Stopped by"
)

// The kinds of step that take one line. A command that Ran was not reported to have failed.
const (
	Wrote       StepKind = "Wrote"
	Edited      StepKind = "Edited"
	Deleted     StepKind = "Deleted"
	Ran         StepKind = "Ran"
	Failed      StepKind = "Failed"
	Refused     StepKind = "Refused or broken off"
	Started     StepKind = "Started, with no outcome in the log"
	Committed   StepKind = "Committed"
	PullRequest StepKind = "Pull request"
	Closed      StepKind = "Closed the session"
	Interrupted StepKind = "Interrupted by the user"
	// Added is a line that someone typed into the file.
	Added StepKind = ""
)

// StepKinds lists them all.
var StepKinds = []StepKind{
	Prompt, Reply, Remark, Question, Answer, Plan, Stop,
	Wrote, Edited, Deleted, Ran, Failed, Refused, Started, Committed, PullRequest, Closed, Interrupted,
}

// IsSaid holds for someone's words, as against what was done.
func (k StepKind) IsSaid() bool {
	return slices.Contains([]StepKind{Prompt, Reply, Remark, Question, Answer, Plan, Stop}, k)
}

// IsEdit holds for a step whose text is a file's path.
func (k StepKind) IsEdit() bool { return k == Wrote || k == Edited || k == Deleted }

// IsCommand holds for a step whose text is a command.
func (k StepKind) IsCommand() bool { return k == Ran || k == Failed || k == Refused || k == Started }

// Prompt is what the person asked, and is empty in turn 0.
func (t Turn) Prompt() string {
	if len(t.Steps) > 0 && t.Steps[0].Kind == Prompt {
		return t.Steps[0].Text
	}
	return ""
}

// Reply is the agent's last message in the turn, if it has one.
func (t Turn) Reply() string {
	for _, step := range slices.Backward(t.Steps) {
		if step.Kind == Reply || step.Kind == Remark {
			return step.Text
		}
	}
	return ""
}

// Began is when the conversation started.
func (f *Facts) Began() time.Time { return f.Active[0].From }

// Ended is when the last thing happened in it.
func (f *Facts) Ended() time.Time { return f.Active[len(f.Active)-1].To }

const longestTitle = 100

// titleOf is the first prompt. All that `carryover continue` starts have the same one, so the agent's first words tell them apart.
func titleOf(turns []Turn) string {
	for _, turn := range turns {
		if prompt := turn.Prompt(); prompt != "" {
			if i := slices.IndexFunc(turn.Steps, func(s Step) bool { return s.Kind == Reply || s.Kind == Remark }); i >= 0 && prompt == clients.ContinueRequest {
				prompt = "Continued. Agent: " + turn.Steps[i].Text
			}
			return text.Shorten(prompt[:min(len(prompt), 16*longestTitle)], longestTitle)
		}
	}
	return "A session with no prompt"
}

// pause is the longest silence within a stretch of work.
const pause = 30 * time.Minute

// FilesBy returns Files as they stood after the last turn that began by a time.
func (c Conversation) FilesBy(at time.Time) []Action {
	c.Turns = slices.DeleteFunc(slices.Clone(c.Turns), func(turn Turn) bool { return c.TimeOf(turn).From.After(at) })
	c.deriveFacts()
	return c.Files
}

// deriveFacts sets the facts that follow from the turns.
func (c *Conversation) deriveFacts() {
	c.Format, c.Title = format, titleOf(c.Turns)
	c.Active, c.Files, c.Commits, c.Closes = nil, nil, nil, nil
	var stretches []Stretch
	for _, turn := range c.Turns {
		when := c.TimeOf(turn)
		rest := when
		i, _ := slices.BinarySearchFunc(c.Pauses, when.From, func(still Stretch, from time.Time) int { return still.From.Compare(from) })
		for ; i < len(c.Pauses) && c.Pauses[i].From.Before(rest.To); i++ {
			if still := c.Pauses[i]; !still.From.Before(rest.From) && !still.To.After(rest.To) {
				stretches, rest.From = append(stretches, Stretch{rest.From, still.From}), still.To
			}
		}
		stretches, c.LastTurn = append(stretches, rest), turn.Number
		for _, step := range turn.Steps {
			c.Stopped = step.Kind == Stop
			switch action := (Action{step.Text, turn.Number, when}); {
			case step.Kind.IsEdit() && inProject(step.Text):
				c.Files = append(c.Files, action)
			case step.Kind == Committed:
				c.Commits = append(c.Commits, action)
			case step.Kind == Closed:
				c.Closes = append(c.Closes, action)
			}
		}
	}
	slices.Reverse(c.Files)
	listed := map[string]bool{}
	c.Files = slices.DeleteFunc(c.Files, func(file Action) bool {
		again := listed[file.Text]
		listed[file.Text] = true
		return again
	})
	slices.SortFunc(stretches, func(a, b Stretch) int { return a.From.Compare(b.From) })
	for _, next := range stretches {
		if last := len(c.Active) - 1; last < 0 || next.From.Sub(c.Active[last].To) > pause {
			c.Active = append(c.Active, next)
		} else if next.To.After(c.Active[last].To) {
			c.Active[last].To = next.To
		}
	}
}

// TimeOf is when a turn took place or, where its log has no times, when that was written as the turn was taken in.
func (f *Facts) TimeOf(turn Turn) Stretch {
	if !turn.From.IsZero() || len(f.Written) == 0 {
		return turn.Stretch
	}
	i, _ := slices.BinarySearchFunc(f.Written, turn.Number, func(w Written, number int) int { return w.Turn - number })
	written := f.Written[min(i, len(f.Written)-1)].Time
	return Stretch{written, written}
}

// Key is the same for a turn and for its copy in a fork, and is empty where that cannot be told.
func (t Turn) Key() string {
	if t.From.IsZero() {
		return ""
	}
	return ID(t.From.UTC().Format(time.RFC3339), t.Prompt()+"\x00"+t.Reply())
}
