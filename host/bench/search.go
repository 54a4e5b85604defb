//go:build dev

package main

import (
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/carryover/carryover/host/e2e/scratch"
	"github.com/carryover/carryover/host/e2e/wire"
)

// searchPage is the number of hits that both servers give by default.
const searchPage = 10

// searcher is a server with an index of a generated vault.
type searcher struct {
	world      *scratch.World
	server     *wire.Client
	firstIndex time.Duration
	// hits searches for a word and returns the number of hits.
	hits func(word string) int
}

// search fails on a short page, so that a fast wrong answer does not count.
func (s searcher) search(word string) sampler {
	return timed(func() { expectCount("hits for "+word, s.hits(word), searchPage) })
}

func (b *bench) searcher(w *scratch.World) searcher {
	server := b.serve(w, "bench")
	return searcher{world: w, server: server, hits: func(word string) int { return len(searchPaths(server, word)) }}
}

// ourSearcher times the first index from the server's start to its first answer.
func (b *bench) ourSearcher(notes int) searcher {
	w := b.world()
	writeVault(w, notes)
	start := time.Now()
	s := b.searcher(w)
	s.search(rareWord)()
	s.firstIndex = time.Since(start)
	return s
}

func searchPaths(server *wire.Client, query string) (paths []string) {
	for _, hit := range call[struct{ Hits []struct{ Path string } }](server, "search_memory", wire.Args{"query": query}).Hits {
		paths = append(paths, hit.Path)
	}
	return paths
}

// qmdSearcher uses qmd in keyword mode, in which it loads no model.
func (b *bench) qmdSearcher(vault string) (searcher, error) {
	// Its install scripts would fetch or build llama.cpp.
	const noScripts = "npm_config_ignore_scripts"
	check(os.Setenv(noScripts, "true"))
	defer os.Unsetenv(noScripts)
	qmd, err := installPeer("@tobilu/qmd@2.8.3", "qmd", 22)
	if err != nil {
		return searcher{}, err
	}
	s := searcher{world: b.world()}
	s.firstIndex = timed(func() { must(qmd(s.world, "collection", "add", vault, "--name", "notes").Output()) })()
	s.server = b.connect(qmd(s.world, "mcp"), "bench")
	s.hits = func(word string) int {
		arguments := wire.Args{"searches": []wire.Args{{"type": "lex", "query": word}}, "rerank": false}
		return strings.Count(must(s.server.Call("query", arguments)), ".md")
	}
	return s, nil
}

func benchSearch(b *bench) {
	ours := b.ourSearcher(10_000)
	theirs, err := b.qmdSearcher(ours.world.Path("notes"))
	if err != nil {
		unmeasured("Search and first index", err)
		return
	}
	compare("Search, a word in 10 of 10,000 notes", 101, ours.search(rareWord), "qmd", theirs.search(rareWord), 0.33)
	compare("Search, a word in 1,000 of 10,000 notes", 101, ours.search(commonWord), "qmd", theirs.search(commonWord), 0.5)
	ratio("First index of 10,000 notes", ours.firstIndex, "qmd", theirs.firstIndex, 0.33)
}

// benchSearchRecords searches for what ten records say, among few and many others.
func benchSearchRecords(b *bench) {
	among := func(records int) searcher {
		w := b.world()
		copyFirstRecord(w, records)
		for i := range searchPage {
			must(w.Command("remember", fmt.Sprintf("Keep %s number %d", rareWord, i), "--kind", "decision").Output())
		}
		return b.searcher(w)
	}
	few, many := among(10), among(5000)
	compare("Search, ten decisions among 5,000 records", 101, many.search(rareWord), "ten records", few.search(rareWord), 1.5)
}

func benchSearchGrowth(b *bench) {
	small, large := b.ourSearcher(10_000), b.ourSearcher(100_000)
	const tenth = "10,000 notes"
	ratio("First index of 100,000 notes", large.firstIndex, tenth, small.firstIndex, 10)
	compare("Search, a word in 10 of 100,000 notes", 101, large.search(rareWord), tenth, small.search(rareWord), 1.5)
	compare("Search, a word in 1,000 of 100,000 notes", 101, large.search(commonWord), tenth, small.search(commonWord), 10)
	ratio("Peak memory while indexing 100,000 notes", peakMemory(large.world), tenth, peakMemory(small.world), 10)

	restart := func(s searcher) sampler {
		return timed(func() {
			server := b.serve(s.world, "bench")
			defer server.Close()
			searchPaths(server, rareWord)
		})
	}
	compare("A new server's first search of 100,000 indexed notes", 3, restart(large), tenth, restart(small), 10)
}
