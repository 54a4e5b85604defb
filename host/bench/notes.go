//go:build dev

package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/carryover/carryover/host/e2e/scratch"
	"github.com/carryover/carryover/host/e2e/wire"
)

func init() {
	suites["notes"] = benchNotes
	suites["notes-growth"] = benchNotesGrowth
}

// notesServer is a server on a generated vault. Its work fails on a wrong
// answer, so that a fast one does not count.
type notesServer struct {
	world *scratch.World
	notes int
	list  func()
	read  func(title string) (answer string)
	// search looks for rareWord.
	search func() (hits int)
}

func (b *bench) ourNotesServer(notes int) notesServer {
	w := b.world()
	check(writeVault(w.Path("notes"), notes))
	server := b.serve(w, "bench")
	return notesServer{
		world: w, notes: notes,
		list: func() {
			var page struct{ Total int }
			check(json.Unmarshal([]byte(must(server.Call("list_notes", nil))), &page))
			expectCount("notes listed", page.Total, notes)
		},
		read:   func(title string) string { return must(server.Call("read_note", wire.Args{"title": title})) },
		search: func() int { return len(searchPaths(server, rareWord)) },
	}
}

// mcpvaultServer serves the same files as ours.
func (b *bench) mcpvaultServer(ours notesServer) (notesServer, error) {
	mcpvault, err := installPeer("@bitbonsai/mcpvault@0.16.0", "mcpvault", 20)
	if err != nil {
		return notesServer{}, err
	}
	w := b.world()
	server := b.keep(must(wire.Connect(mcpvault.command(w, ours.world.Path("notes")), "bench")))
	return notesServer{
		world: w, notes: ours.notes,
		list: func() {
			var folder struct{ Files []string }
			check(json.Unmarshal([]byte(must(server.Call("list_directory", nil))), &folder))
			expectCount("notes that mcpvault listed", len(folder.Files), ours.notes)
		},
		read: func(title string) string { return must(server.Call("read_note", wire.Args{"path": title + ".md"})) },
		search: func() int {
			var hits []json.RawMessage
			check(json.Unmarshal([]byte(must(server.Call("search_notes", wire.Args{"query": rareWord, "limit": rareNotes}))), &hits))
			return len(hits)
		},
	}, nil
}

// reading samples a different note each time.
func (s notesServer) reading() func() time.Duration {
	const stride = 37
	i := 0
	return timed(func() {
		i = (i + stride) % s.notes
		if answer := s.read(noteTitle(i)); len(answer) < noteSize || !strings.Contains(answer, "See [[") {
			check(fmt.Errorf("note %s reads as %.200q", noteTitle(i), answer))
		}
	})
}

// memoryAfterUse is for a server that has done nothing yet.
func (s notesServer) memoryAfterUse() mebibytes {
	s.list()
	s.reading()()
	expectCount("hits for "+rareWord, s.search(), rareNotes)
	return memory(s.world)
}

func expectCount(what string, got, want int) {
	if got != want {
		check(fmt.Errorf("%s: %d, not %d", what, got, want))
	}
}

func benchNotes(b *bench) {
	ours := b.ourNotesServer(10_000)
	theirs, err := b.mcpvaultServer(ours)
	if err != nil {
		unmeasured("Reading and listing notes, and memory after it", err)
		return
	}
	ratio("Memory after list, read and search on 10,000 notes (PSS)", ours.memoryAfterUse(), "mcpvault", theirs.memoryAfterUse(), 0.5)
	read := medians(501, ours.reading(), theirs.reading())
	ratio("Read a note", read[0], "mcpvault", read[1], 0.6)
	list := medians(21, timed(ours.list), timed(theirs.list))
	ratio("List 10,000 notes, first page", list[0], "mcpvault (all)", list[1], 0.15)
}

func benchNotesGrowth(b *bench) {
	small, large := b.ourNotesServer(10_000), b.ourNotesServer(100_000)
	const tenth = "10,000 notes"
	ratio("Memory after list, read and search on 100,000 notes (PSS)", large.memoryAfterUse(), tenth, small.memoryAfterUse(), 10)
	read := medians(501, large.reading(), small.reading())
	ratio("Read one of 100,000 notes", read[0], tenth, read[1], 1.5)
	list := medians(21, timed(large.list), timed(small.list))
	ratio("List 100,000 notes, first page", list[0], tenth, list[1], 10)
}
