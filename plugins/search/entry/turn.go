package entry

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/carryover/carryover/plugins/internal/history"
)

// Conversation is the kind of a kept conversation's file, and of each of its turns.
const Conversation = history.Kind

// Turn is what a hit shows of a turn, in whichever of its parts the match lies.
type Turn struct {
	Client string `json:"client"`
	Number int    `json:"number"`
	// Question and Answer are how the prompt and the agent's last message begin.
	Question string `json:"question"`
	Answer   string `json:"answer"`
	// Unfinished marks a conversation's last turn, if that does not end in a reply.
	Unfinished bool `json:"unfinished"`
	// Sum differs whenever the turn's entry does, so that an index can keep the turns that it has.
	Sum string `json:"sum"`
}

// Title is the first line of the question, or else of the answer.
func (t *Turn) Title() string {
	return cmp.Or(titleOf(t.Question), titleOf(t.Answer), fmt.Sprint("Turn ", t.Number))
}

// SessionOf returns the id of the session that a kept file is of.
func SessionOf(file string) string {
	return strings.TrimSuffix(path.Base(strings.ReplaceAll(file, `\`, "/")), ".md")
}

// SplitConversation returns an entry for each turn. Their words were redacted when they were kept.
func SplitConversation(file File) ([]Entry, error) {
	c, err := history.Parse(file.Text)
	if len(c.Turns) == 0 {
		return nil, err
	}
	var entries []Entry
	for i, turn := range c.Turns {
		if len(turn.Steps) == 0 {
			continue
		}
		t := &Turn{Client: c.Client, Number: turn.Number, Question: opening(turn.Prompt()), Answer: opening(turn.Reply())}
		e := Entry{Kind: Conversation, Turn: t, Date: cmp.Or(c.TimeOf(turn).From, file.Modified), Line: turn.Steps[0].Line}
		if e.Title = t.Title(); turn.Key() != "" {
			e.Key = Conversation + " " + turn.Key()
		}
		if e.Text = marked(turn.Steps); turn.Rewound {
			e.Status = "rewound"
		}
		t.Unfinished = i == len(c.Turns)-1 && turn.Steps[len(turn.Steps)-1].Kind != history.Reply
		sum := sha256.Sum256(fmt.Append(nil, *t, e.Line, e.Date.Unix(), e.Text))
		t.Sum = hex.EncodeToString(sum[:8])
		entries = append(entries, e)
	}
	return entries, nil
}

// In a turn's text a control character stands for each step's label, whose words would match in every turn.
const firstMark = 0x0e

func isMark(r rune) bool { return firstMark <= r && r < firstMark+rune(len(history.StepKinds)) }

// lastMark returns that of the step in which a text ends.
func lastMark(text string) string {
	at := strings.LastIndexFunc(text, isMark)
	return text[max(at, 0) : at+1]
}

// StepAt returns the kind and the text of the step at an offset of a turn's part, and that offset within it.
func (e Entry) StepAt(offset int) (kind history.StepKind, text string, at int) {
	start := strings.LastIndexFunc(e.Text[:offset], isMark) + 1
	if text = e.Text[start:]; start > 0 {
		kind = history.StepKinds[e.Text[start-1]-firstMark]
	}
	if end := strings.IndexFunc(text[offset-start:], isMark); end >= 0 {
		text = text[:offset-start+end]
	}
	return kind, text, offset - start
}

// marked keeps each step on its line of the file.
func marked(steps []history.Step) string {
	var text strings.Builder
	line := steps[0].Line
	for _, step := range steps {
		words, kind := step.Text, cmp.Or(step.Kind, history.Remark)
		if step.Output != "" {
			words += "\n" + step.Output
		}
		text.WriteString(strings.Repeat("\n", max(step.Line-line, 0)) + string(rune(firstMark+slices.Index(history.StepKinds, kind))) + words)
		line = step.Line + strings.Count(words, "\n")
	}
	return text.String()
}

func opening(text string) string {
	const longest = 1000
	return strings.ToValidUTF8(text[:min(len(text), longest)], "")
}
