package transcript

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sort"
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
	// maxActive bounds the work when a restore has made every log look new.
	maxActive = 16
	// callTail is how far from the end a call in progress is looked for.
	callTail = 256 << 10
	// helperSize is more than a helper session's log holds.
	helperSize = 2 << 20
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
	// Unreadable, when set, is told of each log or folder that may be the
	// workspace's and cannot be read.
	Unreadable func(error)
}

func (q Query) report(err error) {
	if q.Unreadable != nil {
		q.Unreadable(err)
	}
}

type candidate struct {
	Transcript
	format     *format
	subagent   bool
	unreadable error
}

// Find yields the sessions that started in the workspace or below it: the
// calling client's first, then the others, each newest first. Subagents, helper
// sessions and nested repositories are left out. Files are opened only as the
// caller asks for more.
func Find(ctx context.Context, q Query) iter.Seq[Transcript] {
	return func(yield func(Transcript) bool) {
		own, others := formatsOf(q.Client)
		_ = q.confirm(ctx, q.candidates(own, q.belongs()), yield) && q.confirm(ctx, q.candidates(others, q.belongs()), yield)
	}
}

// Newest returns the transcript that Find yields first, unless another that is
// active is waiting for q.Tool.
func Newest(ctx context.Context, q Query) (Transcript, error) {
	own, others := formatsOf(q.Client)
	for _, formats := range [][]*format{own, others} {
		active, idle := splitActive(q.candidates(formats, q.belongs()))
		found := q.callers(ctx, active)
		if len(found) == 0 {
			q.confirm(ctx, idle, func(t Transcript) bool { found = append(found, t); return false })
		}
		if len(found) > 0 {
			return found[0], nil
		}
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
	active, _ := splitActive(q.candidates(own, q.belongs()))
	switch found := q.callers(ctx, active); len(found) {
	case 0:
		return Transcript{}, cmp.Or(ctx.Err(), ErrNone)
	case 1:
		return found[0], nil
	default:
		return Transcript{}, fmt.Errorf("%w (%d transcripts)", ErrSeveral, len(found))
	}
}

// ByID returns the calling client's session of that id, or ErrNone.
func ByID(ctx context.Context, q Query, id string) (Transcript, error) {
	own, _ := formatsOf(q.Client)
	var last Transcript
	if q.confirm(ctx, q.candidates(own, q.belongs()), func(t Transcript) bool { last = t; return t.ID != id }) || last.ID != id {
		return Transcript{}, cmp.Or(ctx.Err(), ErrNone)
	}
	return last, nil
}

func splitActive(newestFirst []*candidate) (active, idle []*candidate) {
	count := sort.Search(len(newestFirst), func(i int) bool { return time.Since(newestFirst[i].Modified) > activeWindow })
	return newestFirst[:count], newestFirst[count:]
}

// callers returns the workspace's active sessions, or if any of the newest are
// waiting for the tool, only those.
func (q Query) callers(ctx context.Context, active []*candidate) []Transcript {
	var sessions []Transcript
	q.confirm(ctx, active, func(t Transcript) bool {
		sessions = append(sessions, t)
		return len(sessions) < maxActive
	})
	if len(sessions) < 2 || q.Tool == "" {
		return sessions
	}
	if waiting := slices.DeleteFunc(slices.Clone(sessions), func(t Transcript) bool { return !t.waitsFor(ctx, q.Tool) }); len(waiting) > 0 {
		return waiting
	}
	return sessions
}

// waitsFor reports whether the last turn has an unanswered call of the tool, or
// of the carryover command.
func (t Transcript) waitsFor(ctx context.Context, tool string) bool {
	open := map[string]bool{}
	err := t.Read(ctx, Span{Tail: callTail}, func(event Event) {
		switch event.Kind {
		case ToolCall:
			// A script names the tools that it is about to call.
			if event.Calls(tool, "") || event.Tool == codexScript && strings.Contains(event.Text, tool+"(") {
				open[event.CallID] = true
			}
		case Person, Agent:
			clear(open)
		case ToolResult, Injected:
			delete(open, event.CallID)
		}
	})
	return err == nil && len(open) > 0
}

func formatsOf(client string) (own, others []*format) {
	for _, f := range formats {
		if f.client.Name == client {
			own = append(own, f)
		} else {
			others = append(others, f)
		}
	}
	return own, others
}

// confirm yields the candidates that are the workspace's, and reports whether
// yield wants more.
func (q Query) confirm(ctx context.Context, candidates []*candidate, yield func(Transcript) bool) bool {
	belongs := q.belongs()
	for size := 4; len(candidates) > 0; size *= 2 {
		if ctx.Err() != nil {
			return false
		}
		batch := candidates[:min(size, len(candidates))]
		candidates = candidates[len(batch):]
		inParallel(batch, (*candidate).describe)
		for _, c := range batch {
			if c.unreadable != nil {
				q.report(c.unreadable)
			} else if belongs(c.Dir) && !c.subagent && !c.isHelper(ctx) && !yield(c.Transcript) {
				return false
			}
		}
	}
	return true
}

// isHelper reports whether a program started the session to have one question
// answered with no tool, as plugins do for titles and notes. A person who works
// through the same SDK asks again, or has the agent do something.
func (c *candidate) isHelper(ctx context.Context) bool {
	if c.format.programmatic == nil || !c.format.programmatic(c.Transcript, readHead(c.Path, headSize)) {
		return false
	}
	reading, stop := context.WithCancel(ctx)
	defer stop()
	prompts, answered := 0, false
	err := c.Read(reading, Span{Head: helperSize, Tail: 1}, func(event Event) {
		answered = answered || event.Kind == Agent
		if event.Kind == Person {
			prompts++
		}
		if prompts > 1 || event.Kind == ToolCall || event.Kind == Gap {
			stop()
		}
	})
	return err == nil && answered
}

// belongs returns inProject for the workspace, asking the disk once for each folder.
func (q Query) belongs() func(dir string) bool {
	answers := map[string]bool{}
	return func(dir string) bool {
		answer, known := answers[dir]
		if !known {
			answer = inProject(q.Workspace, dir)
			answers[dir] = answer
		}
		return answer
	}
}

// startFolders has the Dir, which never changes, of each log that this process
// has had to open to learn it. Later searches pass over other projects' logs.
var startFolders sync.Map

// candidates lists the logs that may be the workspace's, newest first,
// but for those that are known to have started in a folder that is not wanted.
func (q Query) candidates(formats []*format, wanted func(dir string) bool) []*candidate {
	var all []*candidate
	for _, f := range formats {
		for _, folder := range logFolders(f.client) {
			for _, t := range f.list(q, folder) {
				if dir, known := startFolders.Load(t.Path); known && !wanted(dir.(string)) {
					continue
				}
				if t.Client = f.client.Name; strings.Contains(filepath.Base(t.Path), ".json") {
					t.listed = f
				}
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
	listed := c.Dir != ""
	head := readHead(c.Path, shortHead)
	if c.subagent = c.format.describe(&c.Transcript, head); c.Dir == "" {
		src, err := c.open()
		if err != nil {
			c.unreadable = err
			return
		}
		defer src.close()
		head = src.head
		c.subagent = c.format.describe(&c.Transcript, head)
	}
	// A client writes a few short records before a session's first message.
	if c.Dir == "" && recognise(head) == nil && (!startsAsJSON(head) || c.Size > shortHead) {
		c.unreadable = fmt.Errorf("%s is damaged, or is in a format that this version does not know", c.Transcript)
	}
	c.ID = cmp.Or(c.ID, stem(c.Path))
	if !listed && c.Dir != "" {
		startFolders.Store(c.Path, c.Dir)
	}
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
	local, inside := Relative(workspace, RealPath(dir))
	for ; inside && local != "."; local = filepath.Dir(local) {
		if _, err := os.Lstat(filepath.Join(workspace, local, ".git")); err == nil {
			return false
		}
	}
	return inside
}
