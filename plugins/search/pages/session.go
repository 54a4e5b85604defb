package pages

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/carryover/carryover/plugins/internal/history"
	"github.com/carryover/carryover/plugins/internal/record"
	"github.com/carryover/carryover/plugins/internal/text"
	"github.com/carryover/carryover/sdk/page"
)

const sessionLayout = "session.html"

type sessionPage struct {
	*session
	Began   time.Time
	Files   []file
	Records []shownRecord
	Talk    []turn
	// Lacks says what is missing, and why.
	Lacks []string
}

type shownRecord struct {
	Heading, Summary string
	Time             time.Time
	Lists            []recordList
}

type recordList struct {
	Heading string
	Items   []string
}

type turn struct {
	Number int
	// Time is zero where the log has none.
	Time    time.Time
	Outline string
	// Note is set for a turn that was rewound.
	Note string
	// Day is set, as in 2026-03-04, for the first turn of each.
	Day    string
	Blocks []block
}

// block is a step that stands alone, or else a run of edits and commands.
type block struct {
	history.Step
	Run []history.Step
	// Final marks the reply that ends a turn.
	Final bool
}

// writeSession reads no conversation whose page is current, as that is most of the work.
func (s *site) writeSession(ctx context.Context, f folder, one *session) error {
	body := s.withoutTurns(one)
	page, err := render(s, sessionLayout, one.Title, body)
	if err != nil {
		return err
	}
	stamp := s.stamp(one, page)
	if f.inspect(one.Page, stamp) == nil {
		return nil
	}
	if one.source.Kept != nil {
		kept, unread := s.store.LoadShown(one.source.ID)
		if body.Talk = showTurns(kept.Turns); unread != nil {
			s.problems, body.Lacks, stamp = append(s.problems, unread.Error()), append(body.Lacks, "Its conversation could not be read."), ""
		}
		if page, err = render(s, sessionLayout, one.Title, body); err != nil {
			return err
		}
	}
	return f.write(ctx, one.Page, append([]byte(stamp), page...))
}

// stamp is a line that changes with all that a session's page follows from: the rest of the page, the kept file, and this program.
func (s *site) stamp(one *session, withoutTurns []byte) string {
	sum := sha256.New()
	sum.Write(withoutTurns)
	kept, _ := s.store.Stat(one.source.ID) // it may have none
	for _, file := range []fs.FileInfo{kept, s.program} {
		if file != nil {
			fmt.Fprintln(sum, file.Size(), file.ModTime().UnixNano())
		}
	}
	return fmt.Sprintf("<!-- %.12x -->\n", sum.Sum(nil))
}

func (s *site) withoutTurns(one *session) sessionPage {
	body := sessionPage{session: one, Began: one.Time}
	for _, action := range one.files {
		body.Files = append(body.Files, file{Path: line(action.Text), Changes: []change{changeOf(one, action)}})
	}
	for _, e := range one.source.Records {
		if r, err := s.memory.Whole(e); err == nil {
			body.Records = append(body.Records, showRecord(r))
		} else {
			s.problems, body.Lacks = append(s.problems, err.Error()), append(body.Lacks, "One of its records could not be read.")
		}
	}
	switch {
	case one.source.Kept != nil:
		body.Began = one.source.Kept.Began()
	case one.source.Forgotten:
		body.Lacks = append(body.Lacks, "Its conversation was forgotten.")
	default:
		body.Lacks = append(body.Lacks, "No conversation of it is kept on this machine.")
	}
	return body
}

func showTurns(turns []history.Turn) (shown []turn) {
	lastDay := ""
	for i, t := range turns {
		shown = append(shown, showTurn(t))
		// A turn that ran past midnight is where the next day starts.
		if day := t.To.Local().Format(time.DateOnly); day > lastDay {
			shown[i].Day, lastDay = day, day
		}
	}
	return shown
}

func showRecord(r record.Record) shownRecord {
	shown := shownRecord{Heading: "Closed", Summary: record.Shown(r.Summary), Time: r.Time}
	if r.Kind == record.KindCheckpoint {
		shown.Heading = "Checkpoint"
	}
	for _, list := range []recordList{
		{"Accomplishments", r.Accomplishments}, {"Decisions", r.Decisions}, {"Blockers", r.Blockers},
		{"Next steps", r.NextSteps}, {"Rules", r.Rules}, {"Tasks", r.Tasks},
	} {
		list.Items = slices.Clone(list.Items)
		for i, item := range list.Items {
			list.Items[i] = record.Shown(item)
		}
		if len(list.Items) > 0 {
			shown.Lists = append(shown.Lists, list)
		}
	}
	return shown
}

func showTurn(t history.Turn) turn {
	prompt := text.Visible(t.Prompt())
	shown := turn{Number: t.Number, Time: t.From, Outline: text.Shorten(prompt, 120)}
	if t.Rewound {
		shown.Note = history.RewoundNote
	}
	for _, step := range t.Steps {
		step.Text, step.Output = text.Visible(step.Text), text.Visible(step.Output)
		switch last := len(shown.Blocks) - 1; {
		case !step.Kind.IsEdit() && !step.Kind.IsCommand():
			shown.Blocks = append(shown.Blocks, block{Step: step})
		case last >= 0 && shown.Blocks[last].Run != nil:
			shown.Blocks[last].Run = append(shown.Blocks[last].Run, step)
		default:
			shown.Blocks = append(shown.Blocks, block{Run: []history.Step{step}})
		}
	}
	for i, b := range slices.Backward(shown.Blocks) {
		if b.IsReply() {
			shown.Blocks[i].Final = true
			break
		}
	}
	return shown
}

// IsTyped holds for a person's words, which are often pasted output and so are not read as Markdown.
func (b block) IsTyped() bool { return b.Kind == history.Prompt || b.Kind == history.Answer }

func (b block) IsReply() bool { return b.Kind == history.Reply || b.Kind == history.Remark }

func (b block) IsStop() bool { return b.Kind == history.Stop }

// Start is as much of a long text as shows before its fold.
func (b block) Start() string {
	const lines, bytes = 12, 1200
	if len(b.Text) < 2*bytes && strings.Count(b.Text, "\n") < 2*lines {
		return b.Text
	}
	start := strings.ToValidUTF8(b.Text[:min(len(b.Text), bytes)], "")
	if first := strings.SplitAfterN(start, "\n", lines+1); len(first) > 1 {
		return strings.Join(first[:len(first)-1], "")
	} else if space := strings.LastIndexByte(start, ' '); space > 0 {
		return start[:space+1]
	}
	return start
}

// Rest is what follows Start.
func (b block) Rest() string { return b.Text[len(b.Start()):] }

// Summary stands for a run while it is folded.
func (b block) Summary() string {
	var parts []string
	if edits := b.count(history.StepKind.IsEdit); edits > 0 {
		parts = append(parts, page.Count(edits, "edit"))
	}
	if commands := b.count(history.StepKind.IsCommand); commands > 0 {
		parts = append(parts, page.Count(commands, "command"))
	}
	return strings.Join(parts, ", ")
}

// Edited names the first few files of a run.
func (b block) Edited() string {
	const most = 3
	var names []string
	for _, step := range b.Run {
		if name := path.Base(step.Text); step.Kind.IsEdit() && !slices.Contains(names, name) {
			if len(names) == most {
				return strings.Join(names, ", ") + ", …"
			}
			names = append(names, name)
		}
	}
	return strings.Join(names, ", ")
}

func (b block) Failures() int {
	return b.count(func(kind history.StepKind) bool { return kind == history.Failed })
}

func (b block) count(counts func(history.StepKind) bool) (n int) {
	for _, step := range b.Run {
		if counts(step.Kind) {
			n++
		}
	}
	return n
}
