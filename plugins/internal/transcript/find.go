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
	"strings"
	"sync"
	"time"
)

// ErrNone means that the session that was asked for has no log.
var ErrNone = errors.New("no transcript was found for this workspace")

const (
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
	// OwnOnly leaves out the other clients.
	OwnOnly bool
	// Except leaves out the sessions that began where the user has set transcripts to false.
	Except Exceptions
	// Since leaves out the transcripts that were last written before it.
	Since time.Time
	// Unreadable, when set, is told of each log or folder that may be the
	// workspace's and cannot be read.
	Unreadable func(error)
	// Skip, when set, leaves out logs before they are opened. It sees only what a listing tells.
	Skip func(Transcript) bool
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
		own, others := q.formats()
		_ = q.confirm(ctx, q.candidates(own, q.belongs()), yield) && q.confirm(ctx, q.candidates(others, q.belongs()), yield)
	}
}

// ByID returns the calling client's session of that id, or ErrNone.
func ByID(ctx context.Context, q Query, id string) (Transcript, error) {
	q.OwnOnly = true
	for t := range Find(ctx, q) {
		if t.ID == id {
			return t, nil
		}
	}
	return Transcript{}, cmp.Or(ctx.Err(), ErrNone)
}

func (q Query) formats() (own, others []*format) {
	for _, f := range formats {
		if f.client.Name == q.Client {
			own = append(own, f)
		} else if !q.OwnOnly {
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
			} else if belongs(c.Dir) && !c.subagent && !q.Except.forbid(c.Transcript) && !c.isHelper(ctx) && !yield(c.Transcript) {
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
	prompts, answered := 0, false
	works, err := c.readUntil(ctx, Span{Head: helperSize, Tail: 1}, func(event Event) bool {
		answered = answered || event.Kind == Agent
		if event.Kind == Person {
			prompts++
		}
		return prompts > 1 || event.Kind == ToolCall || event.Kind == Gap
	})
	return !works && err == nil && answered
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
		if info, err := os.Lstat(c.Path); err == nil && info.Mode().IsRegular() && !c.shared {
			c.Modified, c.Size = info.ModTime(), info.Size()
		}
	})
	all = slices.DeleteFunc(all, func(c *candidate) bool {
		return c.Size == 0 || c.Modified.Before(q.Since) || q.Skip != nil && q.Skip(c.Transcript)
	})
	slices.SortFunc(all, func(a, b *candidate) int {
		return cmp.Or(b.Modified.Compare(a.Modified), strings.Compare(b.Path, a.Path))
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
