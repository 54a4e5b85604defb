package sessions

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/carryover/carryover/plugins/internal/handoff"
	"github.com/carryover/carryover/plugins/internal/history"
	"github.com/carryover/carryover/plugins/internal/record"
	"github.com/carryover/carryover/plugins/internal/text"
	"github.com/carryover/carryover/plugins/internal/transcript"
	"github.com/carryover/carryover/plugins/sessions/gitrepo"
	"github.com/carryover/carryover/sdk"
)

// historyTimeout is for the first intake of a project with years of logs.
const historyTimeout = 10 * time.Minute

// longestListed is the most characters of a name or a path in a listing.
const longestListed = 300

type listHistoryInput struct {
	Since  string `json:"since,omitempty" jsonschema:"YYYY-MM-DD or RFC 3339"`
	Until  string `json:"until,omitempty"`
	File   string `json:"file,omitempty" jsonschema:"A file or folder that it changed"`
	Commit string `json:"commit,omitempty"`
	Client string `json:"client,omitempty"`
	Limit  int    `json:"limit,omitempty" min:"1"`
	Cursor string `json:"cursor,omitempty"`
}

type listedSession struct {
	ID     string        `json:"id"`
	Time   string        `json:"time"`
	Client string        `json:"client"`
	Branch string        `json:"branch"`
	Author string        `json:"author"`
	Title  string        `json:"title"`
	State  history.State `json:"state"`
	// Files are from the top of the project, with those that were asked for first.
	Files     []string `json:"files"`
	MoreFiles int      `json:"more_files,omitempty"`
	Commit    string   `json:"commit"`
	// Turn is the one that last changed the file, or made the commit, that was asked for.
	Turn int `json:"turn,omitempty"`
}

type listHistoryResult struct {
	Sessions   []listedSession `json:"sessions"`
	NextCursor string          `json:"next_cursor,omitempty"`
	Message    string          `json:"message,omitempty"`
	Warnings   []string        `json:"warnings,omitempty"`
}

func listHistoryTool() sdk.Tool[Settings] {
	return sdk.NewTool(sdk.ToolSpec{
		Name: "list_history", Title: "List past sessions",
		Description: "Past sessions of all clients, closed or not, newest first.",
		ReadOnly:    true, Idempotent: true, Timeout: historyTimeout,
		Command: sdk.Command{Name: "log"},
	}, listHistory)
}

// wanted is what a listing asks of a session.
type wanted struct {
	since, before time.Time
	client        string
	// isFile is nil unless a file is asked for, and behind unless a commit is.
	isFile func(file string, edited time.Time) bool
	behind map[*history.Session]int
}

func listHistory(ctx context.Context, call *sdk.Call[Settings], in listHistoryInput) (result listHistoryResult, err error) {
	usual, room := 20, 16_000
	if call.ForPerson {
		usual, room = math.MaxInt, math.MaxInt
	}
	w := wanted{client: strings.ToLower(strings.TrimSpace(in.Client))}
	if w.since, _, err = sdk.Period(in.Since, time.Now()); err != nil {
		return result, fmt.Errorf("since: %w", err)
	}
	if _, w.before, err = sdk.Period(in.Until, time.Now()); err != nil {
		return result, fmt.Errorf("until: %w", err)
	}
	if !w.before.IsZero() && !w.since.Before(w.before) {
		return result, errors.New("since is later than until; swap them")
	}
	p, err := openPast(ctx, call)
	if err != nil {
		return result, err
	}
	sessions, err := after(p.sessions, in.Cursor)
	if err == nil && strings.TrimSpace(in.File) != "" {
		w.isFile, err = p.fileTest(ctx, strings.TrimSpace(in.File))
	}
	if err == nil && strings.TrimSpace(in.Commit) != "" {
		w.behind, result.Message, err = p.behindCommit(ctx, strings.TrimSpace(in.Commit))
	}
	if err != nil {
		return result, err
	}
	var page []*history.Session
	author, size := sync.OnceValue(func() string { return p.readProvenance(ctx).Author }), 0
	for _, s := range sessions {
		listed, matches := p.match(s, w, author)
		if !matches {
			continue
		}
		encoded, _ := json.Marshal(listed) // strings and numbers always encode
		if size += len(encoded) + 40; len(page) == cmp.Or(in.Limit, usual) || size > room && len(page) > 0 {
			result.NextCursor = cursorOf(page[len(page)-1])
			break
		}
		page, result.Sessions = append(page, s), append(result.Sessions, listed)
	}
	p.addCommits(ctx, page, result.Sessions)
	if len(page) == 0 {
		result.Message = p.whyNone(w)
	}
	result.Warnings = p.warnings()
	return result, ctx.Err()
}

// cursorOf holds a place in the order, which stays good when its session goes on or is forgotten.
func cursorOf(s *history.Session) string {
	return strconv.FormatInt(s.Time().UnixNano(), 36) + "-" + s.ID
}

func after(sessions []*history.Session, cursor string) ([]*history.Session, error) {
	if cursor == "" {
		return sessions, nil
	}
	digits, id, found := strings.Cut(cursor, "-")
	at, err := strconv.ParseInt(digits, 36, 64)
	if err != nil || !found {
		return nil, errors.New("cursor is not one that list_history gave; list again without it")
	}
	return slices.DeleteFunc(slices.Clone(sessions), func(s *history.Session) bool {
		return cmp.Or(cmp.Compare(at, s.Time().UnixNano()), cmp.Compare(s.ID, id)) <= 0
	}), nil
}

// fileTest matches paths from the top against a file or a folder. A path that leads to nothing
// in the workspace, such as a bare name, may be the end of a longer one. A file's former names count until it was renamed.
func (p *past) fileTest(ctx context.Context, name string) (func(string, time.Time) bool, error) {
	project := p.memory.Project
	asked := path.Join(project.Below(p.root.Dir()), strings.ReplaceAll(name, `\`, "/"))
	if filepath.IsAbs(name) {
		resolved, inside := filepath.Join(transcript.RealPath(filepath.Dir(name)), filepath.Base(name)), false
		for _, tree := range project.Trees() {
			if below, holds := transcript.Relative(tree, resolved); holds && (!inside || len(below) < len(asked)) {
				asked, inside = below, true
			}
		}
		if !inside {
			return nil, fmt.Errorf("%.200s is outside this project; give a path in %s", name, project.Top)
		}
	}
	info, missing := p.root.Stat(name)
	var former map[string]time.Time
	if missing != nil || !info.IsDir() {
		former = p.store.FormerNames(ctx, asked)
	}
	end := "/" + path.Clean(strings.ReplaceAll(name, `\`, "/"))
	return func(file string, edited time.Time) bool {
		if renamed, was := former[file]; was && edited.Unix() <= renamed.Unix() {
			return true
		}
		return asked == "." || strings.HasPrefix(file+"/", asked+"/") || missing != nil && strings.HasSuffix("/"+file, end)
	}, nil
}

func (p *past) match(s *history.Session, w wanted, author func() string) (listed listedSession, matches bool) {
	const mostFiles = 10
	var last time.Time
	for _, active := range s.Active() {
		if !active.To.Before(w.since) && (w.before.IsZero() || active.From.Before(w.before)) {
			if !w.before.IsZero() && !active.To.Before(w.before) {
				active.To = w.before.Add(-time.Second)
			}
			if active.To.After(last) {
				last = active.To
			}
		}
	}
	turn, isBehind := w.behind[s]
	if last.IsZero() || w.client != "" && strings.ToLower(s.Client()) != w.client || w.behind != nil && !isBehind {
		return listed, false
	}
	files := s.Files(p.memory)
	if w.isFile != nil {
		var asked, others []history.Action
		began := s.Active()[0].From // a file that only a record names has no time
		for _, file := range files {
			if w.isFile(file.Text, cmp.Or(file.From, began)) {
				asked = append(asked, file)
			} else {
				others = append(others, file)
			}
		}
		if len(asked) == 0 {
			return listed, false
		}
		files, turn = append(asked, others...), cmp.Or(asked[0].Turn, turn)
	}
	line := func(said string) string { return text.Shorten(record.Shown(said), longestListed) }
	listed = listedSession{
		ID: s.ID, Time: last.Local().Format(time.RFC3339), Client: line(s.Client()), Branch: line(s.Branch()), Title: line(p.title(s)),
		State: s.State(time.Now()), Files: []string{}, MoreFiles: max(len(files)-mostFiles, 0), Turn: turn,
	}
	if e := s.Last(); e != nil {
		listed.Author = line(e.Author)
	} else {
		listed.Author = line(author())
	}
	for _, file := range files[:min(len(files), mostFiles)] {
		listed.Files = append(listed.Files, line(file.Text))
	}
	return listed, true
}

// addCommits gives each session its closing commit, or else the last that its log shows.
func (p *past) addCommits(ctx context.Context, sessions []*history.Session, listed []listedSession) {
	var closings map[string]gitrepo.Closing
	oldest := time.Now()
	for _, s := range sessions {
		if s.Last() != nil && s.Records[0].Time.Before(oldest) {
			oldest = s.Records[0].Time
		}
	}
	if p.repo != nil && slices.ContainsFunc(sessions, func(s *history.Session) bool { return s.Last() != nil }) {
		closings = p.repo.Closings(ctx, oldest.Add(-time.Second))
	}
	for i, s := range sessions {
		if s.Kept != nil {
			for _, commit := range s.Kept.Commits {
				listed[i].Commit, _ = commit.Commit()
			}
		}
		for _, e := range s.Records {
			if closing, has := closings[e.ID]; has {
				listed[i].Commit, listed[i].Author = closing.Hash, cmp.Or(listed[i].Author, record.Shown(closing.Author))
			}
		}
	}
}

func (p *past) whyNone(w wanted) string {
	var clients []string
	for _, s := range p.sessions {
		if client := handoff.Clean(s.Client(), longestListed); client != "" && !slices.Contains(clients, client) && len(clients) < 12 {
			clients = append(clients, client)
		}
	}
	message := "No session matches."
	if len(p.sessions) == 0 {
		message = "This project has no sessions yet."
	} else if w.client != "" && !slices.Contains(clients, w.client) {
		message += " This project's clients are " + strings.Join(clients, ", ") + "."
	}
	if !keepsConversations(p.call) {
		message += " Conversations are not being kept, so sessions that were never closed are missing."
	}
	return message
}
