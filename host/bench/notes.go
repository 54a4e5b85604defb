//go:build dev

package main

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/carryover/carryover/host/e2e/scratch"
	"github.com/carryover/carryover/host/e2e/wire"
)

// notesServer is a server on a generated vault. Its work fails on a wrong
// answer, so that a fast one does not count.
type notesServer struct {
	world *scratch.World
	notes int
	list  func()
	// count is how many notes a list with those arguments has.
	count func(wire.Args) int
	read  func(title string) (answer string)
	// search looks for rareWord.
	search func() (hits int)
}

func (b *bench) ourNotesServer(notes int, write func(*scratch.World, int)) notesServer {
	w := b.world()
	write(w, notes)
	server := b.serve(w, "bench")
	count := func(arguments wire.Args) int { return call[struct{ Total int }](server, "list_notes", arguments).Total }
	return notesServer{
		world: w, notes: notes, count: count,
		list:   func() { expectCount("notes listed", count(nil), notes) },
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
	server := b.connect(mcpvault(w, ours.world.Path("notes")), "bench")
	return notesServer{
		world: w, notes: ours.notes,
		list: func() {
			folder := call[struct{ Files []string }](server, "list_directory", nil)
			expectCount("notes that mcpvault listed", len(folder.Files), ours.notes)
		},
		read: func(title string) string { return must(server.Call("read_note", wire.Args{"path": title + ".md"})) },
		search: func() int {
			return len(call[[]json.RawMessage](server, "search_notes", wire.Args{"query": rareWord, "limit": rareNotes}))
		},
	}, nil
}

// reading samples a different note each time.
func (s notesServer) reading() sampler { return s.readingBy(noteTitle) }

func (s notesServer) readingBy(name func(i int) string) sampler {
	const stride = 37
	i := 0
	return timed(func() {
		i = (i + stride) % s.notes
		if answer := s.read(name(i)); len(answer) < noteSize || !strings.Contains(answer, "See [[") {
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
	ours := b.ourNotesServer(10_000, writeVault)
	theirs, err := b.mcpvaultServer(ours)
	if err != nil {
		unmeasured("Reading and listing notes, and memory after it", err)
		return
	}
	ratio("Memory after list, read and search on 10,000 notes (PSS)", ours.memoryAfterUse(), "mcpvault", theirs.memoryAfterUse(), 0.5)
	compare("Read a note", 501, ours.reading(), "mcpvault", theirs.reading(), 0.6)
	compare("List 10,000 notes, first page", 21, timed(ours.list), "mcpvault (all)", timed(theirs.list), 0.15)
}

func benchNotesLookup(b *bench) {
	const notes = 10_000
	ours := b.ourNotesServer(notes, writeFiledVault)
	listing := func(arguments wire.Args, want int) sampler {
		return timed(func() { expectCount(fmt.Sprint("notes with ", arguments), ours.count(arguments), want) })
	}
	byTag, byProperty := listing(wire.Args{"tag": "topic-7"}, notes/20), listing(wire.Args{"property": "status=stage-3"}, notes/5)
	first := byTag()
	read := medians(501, ours.readingBy(filedTitle), ours.readingBy(noteTitle), ours.readingBy(noteAlias))
	ratio("Read one of 10,000 notes by its bare name", read[1], "by its path", read[0], 3)
	ratio("The same, by an alias", read[2], "by its path", read[0], 3)
	theirs, err := b.mcpvaultServer(ours)
	if err != nil {
		unmeasured("Listing notes by tag or property", err)
		return
	}
	list := medians(7, byTag, byProperty, timed(func() { expectCount("mcpvault's hits", theirs.search(), rareNotes) }))
	const peer = "mcpvault's search"
	ratio("List by tag, 500 of 10,000 notes", list[0], peer, list[2], 0.5)
	ratio("List by property, 2,000 of 10,000 notes", list[1], peer, list[2], 0.5)
	ratio("A new server's first list by tag, timed once", first, peer, list[2], 0.5)
}

func benchNotesGrowth(b *bench) {
	small, large := b.ourNotesServer(10_000, writeVault), b.ourNotesServer(100_000, writeVault)
	const tenth = "10,000 notes"
	ratio("Memory after list, read and search on 100,000 notes (PSS)", large.memoryAfterUse(), tenth, small.memoryAfterUse(), 10)
	compare("Read one of 100,000 notes", 501, large.reading(), tenth, small.reading(), 1.5)
	compare("List 100,000 notes, first page", 21, timed(large.list), tenth, timed(small.list), 10)
}
