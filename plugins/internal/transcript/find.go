package transcript

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"
)

// Errors of Newest, Caller and ByID.
var (
	ErrNone    = errors.New("no transcript was found for this workspace")
	ErrSeveral = errors.New("several sessions are active in this workspace, and it cannot be told which is the caller's")
)

const (
	// A session that is calling a tool wrote to its log within activeWindow.
	activeWindow = 10 * time.Minute
	// callTail is how far from the end a call in progress is looked for.
	callTail = 256 << 10
	// shortHead is enough to describe most transcripts.
	shortHead = 2 << 10
)

// Query says whose transcripts to find.
type Query struct {
	// Workspace is absolute, with links resolved.
	Workspace string
	// Client is the caller, as sdk.Call names it.
	Client string
	// Since leaves out the transcripts that were last written before it.
	Since time.Time
	// Tool is the tool that is being served, if any. The session that waits
	// for it is the caller.
	Tool string
}

type candidate struct {
	Transcript
	format   *format
	subagent bool
}

// Find yields the sessions that started in the workspace or below it: the
// calling client's first, then the others, each newest first. Subagents and
// nested repositories are left out, as is whatever cannot be read. Files are
// opened only as the caller asks for more.
func Find(ctx context.Context, q Query) iter.Seq[Transcript] {
	return func(yield func(Transcript) bool) {
		own, others := formatsOf(q.Client)
		_ = q.search(ctx, own, yield) && q.search(ctx, others, yield)
	}
}

// Newest returns the transcript that Find yields first, unless another that is
// active is waiting for q.Tool.
func Newest(ctx context.Context, q Query) (Transcript, error) {
	for newest := range Find(ctx, q) {
		if time.Since(newest.Modified) < activeWindow {
			if caller, err := Caller(ctx, q); err == nil {
				return caller, nil
			}
		}
		return newest, nil
	}
	return Transcript{}, cmp.Or(ctx.Err(), ErrNone)
}

// Caller returns the transcript of the session that is calling right now. Unlike
// Newest it never guesses: it fails with ErrNone or ErrSeveral.
func Caller(ctx context.Context, q Query) (Transcript, error) {
	own, others := formatsOf(q.Client)
	if q.Client == "" || q.Client == "cli" {
		own = others // any agent may be running the command in its shell
	}
	if since := time.Now().Add(-activeWindow); since.After(q.Since) {
		q.Since = since
	}
	var active []Transcript
	q.search(ctx, own, func(t Transcript) bool {
		active = append(active, t)
		return true
	})
	if callers := waiting(ctx, active, q.Tool); len(callers) > 0 {
		active = callers
	}
	switch len(active) {
	case 0:
		return Transcript{}, cmp.Or(ctx.Err(), ErrNone)
	case 1:
		return active[0], nil
	}
	return Transcript{}, fmt.Errorf("%w (%d transcripts)", ErrSeveral, len(active))
}

// ByID returns the calling client's session of that id, or ErrNone.
func ByID(ctx context.Context, q Query, id string) (Transcript, error) {
	own, _ := formatsOf(q.Client)
	var last Transcript
	if q.search(ctx, own, func(t Transcript) bool { last = t; return t.ID != id }) || last.ID != id {
		return Transcript{}, cmp.Or(ctx.Err(), ErrNone)
	}
	return last, nil
}

// waiting returns those of several sessions whose last turn has an unanswered
// call of the tool, or of the carryover command.
func waiting(ctx context.Context, sessions []Transcript, tool string) []Transcript {
	if len(sessions) < 2 || tool == "" {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(sessions), func(t Transcript) bool {
		open := map[string]bool{}
		err := t.Read(ctx, Span{Tail: callTail}, func(event Event) {
			switch event.Kind {
			case ToolCall:
				if strings.HasSuffix(event.Tool, tool) || strings.HasPrefix(event.Command, "carryover ") {
					open[event.CallID] = true
				}
			case Person, Agent:
				clear(open)
			default:
				delete(open, event.CallID)
			}
		})
		return err != nil || len(open) == 0
	})
}

func formatsOf(client string) (own, others []*format) {
	for _, f := range formats {
		if f.client == client {
			own = append(own, f)
		} else {
			others = append(others, f)
		}
	}
	return own, others
}

// search reports whether yield wants more.
func (q Query) search(ctx context.Context, formats []*format, yield func(Transcript) bool) bool {
	candidates := q.candidates(formats)
	belongs := map[string]bool{}
	for size := 4; len(candidates) > 0; size *= 2 {
		if ctx.Err() != nil {
			return false
		}
		batch := candidates[:min(size, len(candidates))]
		candidates = candidates[len(batch):]
		inParallel(batch, (*candidate).describe)
		for _, c := range batch {
			ours, known := belongs[c.Dir]
			if !known {
				ours = inProject(q.Workspace, c.Dir)
				belongs[c.Dir] = ours
			}
			if ours && !c.subagent && !yield(c.Transcript) {
				return false
			}
		}
	}
	return true
}

func (q Query) candidates(formats []*format) []*candidate {
	var all []*candidate
	for _, f := range formats {
		for _, folder := range f.folders() {
			if !filepath.IsAbs(folder) {
				continue // there is no home folder
			}
			for _, t := range f.list(folder, q.Workspace) {
				t.Client = f.client
				all = append(all, &candidate{Transcript: t, format: f})
			}
		}
	}
	inParallel(all, func(c *candidate) {
		// A link could lead to any file, so only regular files count.
		if info, err := os.Lstat(c.Path); err == nil && info.Mode().IsRegular() {
			c.Modified, c.Size = info.ModTime(), info.Size()
		}
	})
	all = slices.DeleteFunc(all, func(c *candidate) bool { return c.Size == 0 || c.Modified.Before(q.Since) })
	slices.SortFunc(all, func(a, b *candidate) int {
		if order := b.Modified.Compare(a.Modified); order != 0 {
			return order
		}
		return strings.Compare(b.Path, a.Path)
	})
	return all
}

// describe reads as little as will tell the session's folder.
func (c *candidate) describe() {
	c.subagent = c.format.describe(&c.Transcript, readHead(c.Path, shortHead))
	if c.Dir == "" {
		if src, err := c.open(); err == nil {
			c.subagent = c.format.describe(&c.Transcript, src.head)
			src.close()
		}
	}
	c.ID = cmp.Or(c.ID, stem(c.Path))
}

func inParallel(candidates []*candidate, work func(*candidate)) {
	var group sync.WaitGroup
	for share := range slices.Chunk(candidates, max(len(candidates)/runtime.GOMAXPROCS(0)+1, 32)) {
		group.Go(func() {
			for _, c := range share {
				work(c)
			}
		})
	}
	group.Wait()
}

// inProject reports whether dir is the workspace, or a folder of it that is not
// part of a repository or worktree of its own.
func inProject(workspace, dir string) bool {
	if !filepath.IsAbs(dir) {
		return false
	}
	local, inside := Relative(workspace, realPath(dir))
	for ; inside && local != "."; local = filepath.Dir(local) {
		if _, err := os.Lstat(filepath.Join(workspace, local, ".git")); err == nil {
			return false
		}
	}
	return inside
}

// inHome returns a path below the folder that a variable names, or else below
// the user's home.
func inHome(variable string, path ...string) string {
	home, _ := os.UserHomeDir() // without one, the path is relative and is passed over
	return filepath.Join(append([]string{cmp.Or(os.Getenv(variable), home)}, path...)...)
}

// clientFolder returns the folder that a variable names, or else the usual one in the home.
func clientFolder(variable, usual string) string {
	return cmp.Or(os.Getenv(variable), inHome("", usual))
}

// namesIn lists a folder in no order. One that cannot be read is empty.
func namesIn(dir string) []string {
	folder, err := os.Open(dir)
	if err != nil {
		return nil
	}
	defer folder.Close()
	names, _ := folder.Readdirnames(-1)
	return names
}

// logsIn lists the files of a folder whose names have the prefix and one of the endings.
func logsIn(dir, prefix string, endings ...string) []Transcript {
	var logs []Transcript
	for _, name := range namesIn(dir) {
		if strings.HasPrefix(name, prefix) && slices.ContainsFunc(endings, func(end string) bool { return strings.HasSuffix(name, end) }) {
			logs = append(logs, Transcript{Path: dir + string(filepath.Separator) + name})
		}
	}
	return logs
}

// startedIn gives each of the logs that folder.
func startedIn(dir string, logs []Transcript) []Transcript {
	for i := range logs {
		logs[i].Dir = dir
	}
	return logs
}

// readHead returns at most limit bytes of a file, or nothing if it cannot be read.
func readHead(path string, limit int) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	var head strings.Builder
	_, _ = io.CopyBuffer(&head, io.LimitReader(file, int64(limit)), make([]byte, min(limit, headSize)))
	return head.String()
}
