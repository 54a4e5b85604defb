package sessions

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"time"

	"github.com/carryover/carryover/plugins/internal/record"
	"github.com/carryover/carryover/sdk/safefile"
)

const journalFormat = 1

// outcome is how far a call got.
type outcome string

const (
	// begun stays in the journal when the call is killed or fails.
	begun outcome = "begun"
	// uncommitted is a close whose commit was refused.
	uncommitted outcome = "uncommitted"
	finished    outcome = "finished"
)

// isRecent reports whether the same words may still continue the call. A close that has finished is
// repeated only by a caller that missed its reply, which is soon. One that has not needs time for a
// repair, but where commits are always refused, tomorrow's "WIP" must be a new session.
func (a attempt) isRecent() bool {
	if a.Outcome == finished {
		return time.Since(a.Noted) < 10*time.Minute
	}
	return time.Since(a.Noted) < 12*time.Hour
}

// attempt is what a repeat of a call needs to know.
type attempt struct {
	ID      string    `json:"id"`
	Time    time.Time `json:"time"`
	Path    string    `json:"path"`
	Outcome outcome   `json:"outcome"`
	Noted   time.Time `json:"noted"`
	// Written names the views that the close has changed.
	Written []string `json:"written,omitempty"`
	// Commits says that the close may run git's hooks, and Stashes is what the stash held before.
	Commits bool     `json:"commits,omitempty"`
	Stashes []string `json:"stashes,omitempty"`
	// Scope is what the close was told to commit.
	Scope string `json:"scope,omitempty"`
	// Head is the commit that the close left, and Fingerprint sums up the working tree then, apart from Held.
	Head        string `json:"head,omitempty"`
	Fingerprint string `json:"left,omitempty"`
	// Held names the files that were held back, and those that can ignore or waive them.
	Held []string `json:"held,omitempty"`
}

// journal remembers one workspace's recent calls, by their arguments' hash. It
// holds none of their text but the records' names, and is used under the site's lock.
type journal struct {
	Format   int                `json:"format"`
	Attempts map[string]attempt `json:"attempts"`
	// Undoing is set while an undo runs, and stays when that is killed or fails.
	Undoing *pendingUndo `json:"undoing,omitempty"`

	folder *safefile.Root
	name   string
}

func (s *site) openJournal() (*journal, error) {
	folder, err := s.stateFolder()
	if err != nil {
		return nil, err
	}
	j := &journal{folder: folder, name: hashOf([]string{s.root.Dir()}) + ".json"}
	// Without a usable journal a repeat makes a second record, which is better than no close.
	if data, err := folder.ReadFile(j.name); err != nil || json.Unmarshal(data, j) != nil || j.Format != journalFormat || j.Attempts == nil {
		j.Format, j.Attempts = journalFormat, map[string]attempt{}
	}
	return j, nil
}

// newAttempt gives r an id, a time and a path.
func newAttempt(r record.Record) attempt {
	r.ID, r.Time = record.NewID(), time.Now().Truncate(time.Millisecond)
	return attempt{ID: r.ID, Time: r.Time, Path: r.NewPath(), Outcome: begun}
}

func (j *journal) note(ctx context.Context, key string, a attempt) error {
	a.Noted = time.Now()
	j.Attempts[key] = a
	return j.save(ctx)
}

func (j *journal) forget(ctx context.Context, key string) error {
	delete(j.Attempts, key)
	return j.save(ctx)
}

func (j *journal) save(ctx context.Context) error {
	data, err := json.Marshal(j)
	if err == nil {
		err = j.folder.Write(ctx, j.name, data)
	}
	if err != nil {
		return fmt.Errorf("update the journal of closes: %w", err)
	}
	return nil
}

// keyOf is the same for identical calls. It leaves out how to commit, so that
// a refused close can be finished in another way.
func keyOf(r record.Record, ids ...[]string) string {
	return hashOf(append(ids, []string{r.Kind, r.Summary}, r.Accomplishments, r.Decisions, r.Blockers, r.NextSteps, r.Rules, r.Declared)...)
}

func hashOf(lists ...[]string) string {
	sum := sha256.New()
	for _, list := range lists {
		fmt.Fprintf(sum, "%q", list)
	}
	return hex.EncodeToString(sum.Sum(nil)[:16])
}
