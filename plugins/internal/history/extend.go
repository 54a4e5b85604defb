package history

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/djherbis/times"

	"github.com/carryover/carryover/plugins/internal/transcript"
)

// extend brings a conversation up to date with one of its logs. It reads on from the last turn that it
// has, or all of a log that no longer holds that turn there. After an error it has what was read by then.
func (c *Conversation) extend(ctx context.Context, log found) error {
	i := slices.IndexFunc(c.Logs, func(known Log) bool { return known.Path == log.Path })
	var known Log
	if i >= 0 {
		known = c.Logs[i]
	}
	at := slices.IndexFunc(c.Turns, func(turn Turn) bool { return turn.Number == known.Number })
	isKnown, rewound := i >= 0 && at >= 0, false
	var r *reading
	var err error
	if isKnown {
		if rewound, err = log.TookBack(ctx, known.From, known.Size); err != nil {
			return err
		}
	}
	if isKnown && log.Size >= known.Size && !rewound {
		r, err = read(ctx, log, known.From)
		if !c.continuesIn(r, at) {
			r = nil
		}
	}
	if r == nil {
		at = 0
		r, err = read(ctx, log, 0)
	}
	if len(r.turns) == 0 {
		return err
	}
	taken := Log{Path: log.Path, Size: log.Size, Modified: log.Modified, From: r.starts[len(r.starts)-1]}
	if err != nil {
		taken.Size = 0 // so that it is read again
	}
	// Among several logs, what one of them lacks may be another's.
	taken.Number = c.merge(r.turns, at, rewound && err == nil && len(c.Logs) == 1)
	if slices.ContainsFunc(r.turns, func(turn Turn) bool { return turn.From.IsZero() }) {
		c.Written = slices.DeleteFunc(c.Written, func(earlier Written) bool { return earlier.Turn >= taken.Number })
		c.Written = append(c.Written, Written{taken.Number, log.Modified.Truncate(time.Second).UTC()})
	}
	c.Logs = append(slices.DeleteFunc(c.Logs, func(other Log) bool { return other.Path == log.Path }), taken)
	if stat, err := times.Stat(log.Path); err == nil && stat.HasBirthTime() {
		c.Created = cmp.Or(c.Created, stat.BirthTime().UTC())
	}
	c.Branch = cmp.Or(oneLine(r.branch), c.Branch)
	c.Pauses = append(c.Pauses, r.pauses...)
	slices.SortFunc(c.Pauses, func(a, b Stretch) int { return a.From.Compare(b.From) })
	c.Pauses = slices.Compact(c.Pauses)
	c.dropRepeats()
	c.deriveFacts()
	return err
}

// continuesIn reports whether a reading starts with the kept turn at an index, and can be understood without the earlier ones.
func (c *Conversation) continuesIn(r *reading, at int) bool {
	// A client that writes old records again is known to do so only by who has read the first ones.
	if len(r.turns) == 0 || !r.turns[0].From.Equal(c.Turns[at].From) || r.turns[0].Prompt() != c.Turns[at].Prompt() || r.earliest.Before(r.turns[0].From) {
		return false
	}
	// Codex logs the end of a long command as if it were run again.
	mayHaveEnded := func(step Step) bool { return step.Kind == Started && (r.strayResult || r.commands[step.Text]) }
	return !r.strayThread && !slices.ContainsFunc(c.Turns[:at], func(turn Turn) bool { return slices.ContainsFunc(turn.Steps, mayHaveEnded) })
}

// dropRepeats leaves a pull request in the turn that first has it, as a client notes it again in later ones.
func (c *Conversation) dropRepeats() {
	noted := map[string]bool{}
	for i := range c.Turns {
		c.Turns[i].Steps = slices.DeleteFunc(c.Turns[i].Steps, func(step Step) (again bool) {
			if step.Kind == PullRequest {
				again, noted[step.Text] = noted[step.Text], true
			}
			return again
		})
	}
}

// merge takes in turns that are either kept already, from an index on and in the same order, or new. What the log
// no longer has stays, and is marked if the person has rewound past it. It returns the number that the last of them has now.
func (c *Conversation) merge(turns []Turn, from int, rewound bool) (last int) {
	asked := map[string][]int{}
	for i := from; i < len(c.Turns); i++ {
		asked[c.Turns[i].Prompt()] = append(asked[c.Turns[i].Prompt()], i)
	}
	var added []Turn
	for _, turn := range turns {
		candidates := asked[turn.Prompt()]
		first, _ := slices.BinarySearch(candidates, from)
		candidates = candidates[first:]
		n := slices.IndexFunc(candidates, func(i int) bool { return !turn.From.IsZero() && c.Turns[i].From.Equal(turn.From) })
		if n < 0 && !rewound {
			n = slices.IndexFunc(candidates, func(i int) bool { return c.Turns[i].Rewound == turn.Rewound && startAlike(c.Turns[i], turn) })
		}
		if n < 0 {
			added, last = append(added, turn), -1
			continue
		}
		kept := &c.Turns[candidates[n]]
		kept.join(turn)
		from, last = candidates[n]+1, kept.Number
	}
	for i := from; rewound && i < len(c.Turns); i++ {
		c.Turns[i].Rewound = true
	}
	for _, turn := range added {
		if n := len(c.Turns); n > 0 {
			turn.Number = c.Turns[n-1].Number + 1
		} else if turn.Prompt() != "" {
			turn.Number = 1
		}
		c.Turns = append(c.Turns, turn)
	}
	if last < 0 {
		last = c.Turns[len(c.Turns)-1].Number
	}
	return last
}

// startAlike tells whether two turns with one prompt are the same, where their times do not.
func startAlike(a, b Turn) bool {
	if len(a.Steps) < 2 || len(b.Steps) < 2 {
		return len(a.Steps) == len(b.Steps) || a.From.IsZero() && b.From.IsZero()
	}
	return a.Steps[1].Text == b.Steps[1].Text
}

// join takes a later reading of the turn. The steps and the outcomes that it lacks stay in their places.
func (t *Turn) join(later Turn) {
	places := map[string][]int{}
	for i, step := range later.Steps {
		places[step.Text] = append(places[step.Text], i)
	}
	var lacking []int
	for i, step := range t.Steps {
		if at := places[step.Text]; len(at) == 0 {
			if !later.supersedes(step) {
				lacking = append(lacking, i)
			}
		} else if places[step.Text] = at[1:]; later.Steps[at[0]].Kind == Started && step.Kind.IsCommand() {
			later.Steps[at[0]] = step
		}
	}
	for _, i := range lacking {
		later.Steps = slices.Insert(later.Steps, min(i, len(later.Steps)), t.Steps[i])
	}
	t.Steps, t.Rewound = later.Steps, later.Rewound
	if t.From.Equal(later.From) && later.To.After(t.To) {
		t.To = later.To
	}
}

// supersedes holds for a message that was still being written, and for an error that the client got over.
func (t Turn) supersedes(earlier Step) bool {
	return earlier.Kind == Stop || earlier.Kind.IsSaid() &&
		slices.ContainsFunc(t.Steps, func(step Step) bool { return step.Kind != Prompt && strings.HasPrefix(step.Text, earlier.Text) })
}

// found is a log, and the project's working trees that its paths may lie in.
type found struct {
	transcript.Transcript
	tops []string
	// stamp stands for this state of the log, as seen from one working tree.
	stamp string
}
