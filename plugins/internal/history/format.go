package history

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/carryover/carryover/plugins/internal/lazy"
	"github.com/carryover/carryover/plugins/internal/markdown"
)

const format = 1

// ErrNewer means that a later release wrote the file.
var ErrNewer = errors.New("it has a newer format; upgrade Carryover to read it")

var errDamaged = errors.New("its front matter is damaged")

// marshal returns the file. Its front matter is one line of JSON, so that a turn keeps its lines as
// the file grows. All words stand in quotations and code spans, where none can pass for a turn or a step.
func (c *Conversation) marshal() []byte {
	head, _ := json.Marshal(c.Facts) // strings, numbers and times always encode
	var file strings.Builder
	file.WriteString("---\n" + string(head) + "\n---\n")
	for _, turn := range c.Turns {
		file.WriteString("\n## Turn " + strconv.Itoa(turn.Number))
		if !turn.From.IsZero() {
			file.WriteString(" (" + turn.From.Format(time.RFC3339) + " to " + turn.To.Format(time.RFC3339) + ")")
		}
		file.WriteString("\n")
		turn.WriteSteps(&file)
	}
	return []byte(file.String())
}

// WriteSteps writes the Markdown that follows a turn's heading.
func (t Turn) WriteSteps(out *strings.Builder) {
	quote := func(indent, text string) {
		for line := range strings.SplitSeq(text, "\n") {
			if out.WriteString(indent + ">"); line != "" {
				out.WriteString(" " + line)
			}
			out.WriteString("\n")
		}
	}
	if t.Rewound {
		out.WriteString("\n" + RewoundNote + "\n")
	}
	for i, step := range t.Steps {
		if step.Kind.IsSaid() || i == 0 || t.Steps[i-1].Kind.IsSaid() {
			out.WriteString("\n")
		}
		switch {
		case step.Kind.IsSaid():
			out.WriteString("**" + string(step.Kind) + ":**\n")
			quote("", step.Text)
		case step.Kind == Added:
			out.WriteString(step.Text + "\n")
		case step.Text == "":
			out.WriteString("- " + string(step.Kind) + "\n")
		default:
			out.WriteString("- " + string(step.Kind) + ": " + markdown.CodeSpan(step.Text) + "\n")
		}
		if step.Output != "" {
			quote("  ", step.Output)
		}
	}
}

// Parse reads a kept file. One whose front matter is damaged gives its turns with the error.
func Parse(text string) (c Conversation, err error) {
	lines := strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
	if err = c.parse(lines); errors.Is(err, ErrNewer) {
		return Conversation{}, err
	}
	c.Turns = parseTurns(lines)
	c.Title = titleOf(c.Turns)
	return c, err
}

func (f *Facts) parse(lines []string) error {
	if len(lines) < 2 {
		return errDamaged
	}
	switch err := json.Unmarshal([]byte(lines[1]), f); {
	case f.Format > format:
		return ErrNewer
	case err != nil:
		return fmt.Errorf("%w: %w", errDamaged, err)
	case f.Format != format || f.ID == "" || len(f.Active) == 0:
		return fmt.Errorf("%w: it lacks format, id or active", errDamaged)
	}
	return nil
}

var turnHeading = lazy.Pattern(`^## Turn (\d{1,9})(?: \((\S+) to (\S+)\))?\s*$`)

func parseTurns(lines []string) (turns []Turn) {
	for i := 0; i < len(lines); i++ {
		line := lines[i]
		if strings.HasPrefix(line, "## ") {
			if heading := turnHeading().FindStringSubmatch(line); heading != nil {
				var turn Turn
				turn.Number, _ = strconv.Atoi(heading[1])
				turn.From, _ = time.Parse(time.RFC3339, heading[2]) // it may have none
				turn.To, _ = time.Parse(time.RFC3339, heading[3])
				turns = append(turns, turn)
				continue
			}
		}
		if len(turns) == 0 || strings.TrimSpace(line) == "" {
			continue
		}
		last := &turns[len(turns)-1]
		if line == RewoundNote {
			last.Rewound = true
			continue
		}
		// quoted takes the quotation that follows.
		quoted := func(mark string) string {
			var words []string
			for ; i+1 < len(lines) && strings.HasPrefix(lines[i+1], mark); i++ {
				words = append(words, strings.TrimPrefix(lines[i+1][len(mark):], " "))
			}
			return strings.Join(words, "\n")
		}
		step := Step{Line: i + 1}
		label, span, _ := strings.Cut(strings.TrimPrefix(line, "- "), ": ")
		if said := StepKind(strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(line), "**"), ":**")); said.IsSaid() {
			step.Kind, step.Line, step.Text = said, step.Line+1, quoted(">")
		} else if kind := StepKind(strings.TrimSpace(label)); slices.Contains(StepKinds, kind) && !kind.IsSaid() {
			step.Kind, step.Text, step.Output = kind, fromCode(strings.TrimSpace(span)), quoted("  >")
		} else {
			step.Text = line
		}
		last.Steps = append(last.Steps, step)
	}
	return turns
}

// fromCode undoes markdown.CodeSpan.
func fromCode(span string) string {
	text := strings.Trim(span, "`")
	if strings.HasPrefix(span, "``") {
		return strings.TrimSuffix(strings.TrimPrefix(text, " "), " ")
	}
	return cmp.Or(text, span)
}
