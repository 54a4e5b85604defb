package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"io/fs"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/carryover/carryover/plugins/internal/transcript"
	"github.com/carryover/carryover/sdk/safefile"
)

// seenFile is a cache. It has a line for each log that needs no reading as it stands: its stamp and,
// if it gave a conversation, the id of that.
const seenFile = keptDir + "/.seen"

// Intake says how to take logs in.
type Intake struct {
	// Progress is set by a caller that can wait. It hears how many of the logs are done, if there is much to read.
	Progress func(done, total int, message string)
	// Largest, when set, leaves longer logs to a caller with more time.
	Largest int64
	// Exclude is that of the conversations' sdk.Source: where the user's own settings turn keeping off.
	Exclude string
}

// TakeIn keeps what the project's clients have logged since the last time, the oldest first, as those
// are the next to be deleted. When ctx ends it keeps what it has read. Its warnings name what could not be kept.
func (s Store) TakeIn(ctx context.Context, intake Intake) (warnings []string) {
	const most = 3
	if s.project.Folder == nil {
		return nil // whoever opened the project reports that
	}
	s.exceptions = transcript.ParseExceptions(intake.Exclude, s.project.Top)
	problems := s.takeIn(ctx, intake)
	for _, problem := range problems[:min(len(problems), most)] {
		warnings = append(warnings, "Not kept: "+problem)
	}
	if len(problems) > most {
		warnings = append(warnings, fmt.Sprintf("Not kept: %d more.", len(problems)-most))
	}
	return warnings
}

func (s Store) takeIn(ctx context.Context, intake Intake) (problems []string) {
	before := s.readSeen()
	trees := s.project.Trees()
	removed, forgetRemoved := s.removedWorktrees(ctx, trees, intake.Progress != nil)
	logs, seen, problems := s.findChanged(ctx, append(trees, removed...), before)
	if ctx.Err() != nil {
		return problems
	}
	var ids []string
	var unread int64
	byID := map[string][]found{}
	for _, log := range logs {
		if id := ID(log.Client, log.ID); intake.Largest == 0 || log.Size <= intake.Largest {
			if byID[id] = append(byID[id], log); len(byID[id]) == 1 {
				ids = append(ids, id)
			}
			unread += log.Size
		}
	}
	const many, much = 2, 1 << 20
	report := func(done int) {
		if intake.Progress != nil && (len(ids) > many || len(ids) > 1 && unread > much) {
			intake.Progress(done, len(ids), fmt.Sprintf("Taking in conversations: %d of %d", done, len(ids)))
		}
	}
	report(0)
	var workers errgroup.Group
	workers.SetLimit(min(runtime.GOMAXPROCS(0), 4))
	var mu sync.Mutex
	done := 0
	for _, id := range ids {
		workers.Go(func() error {
			kept, err := s.take(ctx, id, byID[id])
			mu.Lock()
			defer mu.Unlock()
			if err == nil {
				for _, log := range byID[id] {
					seen[log.stamp] = kept
				}
			} else if ctx.Err() == nil {
				problems = append(problems, fmt.Sprintf("%s: %v", byID[id][0], err))
			}
			done++
			report(done)
			return nil
		})
	}
	_ = workers.Wait() // none fails
	if len(problems) == 0 && ctx.Err() == nil && intake.Largest == 0 {
		forgetRemoved()
	}
	if !maps.Equal(before, seen) {
		s.writeSeen(context.WithoutCancel(ctx), seen)
	}
	return problems
}

// WithUnkept adds to sessions the conversations that have a log and are neither kept nor forgotten,
// as when keeping is off or the disk is full. Their facts are only their names and their log's last change.
func (s Store) WithUnkept(ctx context.Context, sessions []*Session) []*Session {
	trees := s.project.Trees()
	removed, _ := s.removedWorktrees(ctx, trees, true)
	logs, _, _ := s.findChanged(ctx, append(trees, removed...), s.readSeen())
	forgotten, byID := s.forgottenSet(), map[string]*Session{}
	for _, session := range sessions {
		byID[session.ID] = session
	}
	for _, log := range slices.Backward(logs) {
		id := ID(log.Client, log.ID)
		if forgotten[id] {
			continue
		} else if byID[id] == nil {
			byID[id] = &Session{ID: id}
			sessions = append(sessions, byID[id])
		}
		byID[id].Kept = cmp.Or(byID[id].Kept, &Facts{ID: id, Client: log.Client, Session: log.ID, Active: []Stretch{{log.Modified, log.Modified}}})
	}
	return sessions
}

// findChanged lists the project's logs that were not seen as they are now, oldest first. seen has all other logs.
func (s Store) findChanged(ctx context.Context, trees []string, before map[string]string) (logs []found, seen map[string]string, problems []string) {
	seen = make(map[string]string, len(before))
	find := func(top string, until time.Time) {
		// A folder that becomes a repository gains the logs of its subfolders.
		seenFrom := top + strconv.FormatBool(s.isRepository())
		var passed []string
		unreadable := false
		query := transcript.Query{
			Workspace:  top,
			Unreadable: func(err error) { problems, unreadable = append(problems, err.Error()), true },
			Skip: func(t transcript.Transcript) bool {
				stamp := stampOf(seenFrom, t)
				id, known := before[stamp]
				if known {
					seen[stamp] = id
				} else {
					passed = append(passed, stamp)
				}
				return known
			},
		}
		wanted := map[string]bool{}
		for t := range transcript.Find(ctx, query) {
			if s.isLeftOut(top, t.Dir) {
				// A setting may change, so its log is looked at again. A plain folder may hold too many for that.
				wanted[stampOf(seenFrom, t)] = s.isRepository()
			} else if until.IsZero() || t.Modified.Before(until) {
				log := found{Transcript: t, tops: topsFor(t, top, trees), stamp: stampOf(seenFrom, t)}
				logs, wanted[log.stamp] = append(logs, log), true
			}
		}
		// The rest are subagents', helpers' and other projects', unless one of them could not be read.
		for _, stamp := range passed {
			if !wanted[stamp] && !unreadable {
				seen[stamp] = ""
			}
		}
	}
	for _, tree := range trees {
		find(tree, time.Time{})
	}
	for _, former := range s.project.Former {
		find(former.Path, former.Until)
	}
	slices.SortStableFunc(logs, func(a, b found) int { return a.Modified.Compare(b.Modified) })
	slices.Sort(problems)
	return logs, seen, slices.Compact(problems)
}

func stampOf(top string, t transcript.Transcript) string {
	sum := fnv.New64a()
	_, _ = fmt.Fprintln(sum, top, t.Path, t.Size, t.Modified.UnixNano()) // a hash takes all
	return strconv.FormatUint(sum.Sum64(), 36)
}

// topsFor adds to the working trees the log's own, also as the log spells it if a link leads there.
func topsFor(t transcript.Transcript, top string, trees []string) []string {
	tops := append([]string{top}, trees...)
	if below, inside := transcript.Relative(top, transcript.RealPath(t.Dir)); inside {
		if spelt, same := strings.CutSuffix(filepath.ToSlash(t.Dir), strings.TrimSuffix("/"+below, "/.")); same {
			tops = append(tops, filepath.FromSlash(spelt))
		}
	}
	slices.SortFunc(tops, func(a, b string) int { return len(b) - len(a) })
	return tops
}

// take extends one conversation from its logs, and returns its id if it is kept or forgotten.
func (s Store) take(ctx context.Context, id string, logs []found) (kept string, err error) {
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	unlock, err := s.lock(ctx, id)
	if err != nil {
		return "", err
	}
	defer unlock()
	if forgotten, err := s.isForgotten(id); forgotten {
		return id, err
	}
	c, err := s.Load(id)
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, errDamaged) {
		return "", err
	} else if err != nil {
		c.Facts = Facts{} // they are made again
	}
	c.ID, c.Client, c.Session = id, logs[0].Client, oneLine(logs[0].ID)
	before, err := slices.Clone(c.Logs), nil
	for _, log := range logs {
		isTaken := func(known Log) bool {
			return known.Path == log.Path && known.Size == log.Size && known.Modified.Equal(log.Modified)
		}
		if err == nil && !slices.ContainsFunc(c.Logs, isTaken) {
			err = c.extend(ctx, log)
		}
	}
	if len(c.Logs) == 0 {
		return "", err
	} else if slices.Equal(before, c.Logs) {
		return id, err
	}
	file := c.marshal()
	if len(file) > safefile.MaxSize {
		return "", fmt.Errorf("what is kept of it would be %w", safefile.ErrTooLarge)
	}
	return id, errors.Join(err, s.project.Folder.Write(context.WithoutCancel(ctx), fileOf(id), file))
}

// readSeen leaves out the logs whose conversations have been deleted since.
func (s Store) readSeen() map[string]string {
	text, _ := s.project.Folder.ReadFile(seenFile) // without it, the logs are opened
	kept, _ := s.Kept()
	known := s.forgottenSet()
	for _, id := range kept {
		known[id] = true
	}
	seen := map[string]string{}
	for line := range strings.Lines(string(text)) {
		stamp, id, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		if known[id] || id == "" {
			seen[stamp] = id
		}
	}
	return seen
}

func (s Store) writeSeen(ctx context.Context, seen map[string]string) {
	var text strings.Builder
	for stamp, id := range seen {
		text.WriteString(stamp + " " + id + "\n")
	}
	_ = s.project.Folder.Write(ctx, seenFile, []byte(text.String())) // it only saves time
}
