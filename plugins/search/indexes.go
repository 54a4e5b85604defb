package search

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"github.com/carryover/carryover/plugins/search/index"
	"github.com/carryover/carryover/sdk"
	"github.com/carryover/carryover/sdk/safefile"
)

// maxOpen bounds the memory and the watches of a server that sees many workspaces.
const maxOpen = 4

// indexes holds the open ones, so that a search starts where the last left off.
type indexes struct {
	mu sync.Mutex
	// recent ends with the last one used.
	recent []*shared
}

type shared struct {
	index *index.Index
	kept  cachedState
	// turn holds a token while the index is in use.
	turn chan struct{}
}

func indexFolder(call *sdk.Call[Settings]) (*safefile.Root, error) {
	return call.Open(filepath.Join(call.Home, "cache", "search"))
}

// closeIdle lets go of the files of the indexes that are not in use, as Windows deletes no open file.
func (open *indexes) closeIdle() {
	open.mu.Lock()
	defer open.mu.Unlock()
	for _, s := range open.recent {
		s.closeIfIdle()
	}
}

func (s *shared) closeIfIdle() {
	select {
	case s.turn <- struct{}{}:
		s.index.Close()
		<-s.turn
	default:
	}
}

// use runs work with the index of a scope to itself.
func (open *indexes) use(ctx context.Context, call *sdk.Call[Settings], where scope, work func(*index.Index, *cachedState) error) error {
	folder, err := indexFolder(call)
	if err != nil {
		return err
	}
	s := open.share(index.New(folder, where.project, where.workspace, where.excluded, where.sources))
	select {
	case s.turn <- struct{}{}:
	case <-ctx.Done():
		return fmt.Errorf("wait for the search index: %w", context.Cause(ctx))
	}
	defer open.release(s)
	s.index.SetRecordFolders(where.recordFolders)
	return work(s.index, &s.kept)
}

// share returns the open index that has x's file, or else x.
func (open *indexes) share(x *index.Index) *shared {
	open.mu.Lock()
	defer open.mu.Unlock()
	s := &shared{index: x, turn: make(chan struct{}, 1)}
	if i := slices.IndexFunc(open.recent, func(s *shared) bool { return s.index.Path() == x.Path() }); i >= 0 {
		s = open.recent[i]
		open.recent = slices.Delete(open.recent, i, i+1)
	}
	if open.recent = append(open.recent, s); len(open.recent) > maxOpen {
		oldest := open.recent[0]
		open.recent = slices.Delete(open.recent, 0, 1)
		oldest.closeIfIdle() // or else its user does
	}
	return s
}

func (open *indexes) release(s *shared) {
	open.mu.Lock()
	defer open.mu.Unlock()
	if !slices.Contains(open.recent, s) {
		s.index.Close()
	}
	<-s.turn
}
