//go:build dev

package main

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/carryover/carryover/host/e2e/wire"
)

var (
	keptPrompt = regexp.MustCompile(`(?m)^## Turn (\d+).*\n\n\*\*User:\*\*\n((?:>.*\n)+)`)
	promptWord = regexp.MustCompile(`[\pL\pN]+(?:['’]\pL+)?`)
)

// benchPrompts looks for each real prompt by five of its words, drawn at random,
// with all of the sessions in one project.
func benchPrompts(b *bench) {
	const drawn, shown = 5, 3
	w := b.world()
	if len(plantSessions(w, 1)) == 0 {
		unmeasured("Finding a prompt", errors.New("CARRYOVER_SAMPLES names no folder with sessions"))
		return
	}
	server := b.serve(w, "bench")
	searchPaths(server, "intake")

	type turn struct {
		Path string
		Turn int
	}
	// A prompt that was typed twice is found in either turn.
	turnsOf := map[string][]turn{}
	for _, path := range must(filepath.Glob(filepath.Join(w.Home, "projects", "*", "conversations", "*.md"))) {
		for _, found := range keptPrompt.FindAllStringSubmatch(string(must(os.ReadFile(path))), -1) {
			prompt := strings.ToLower(strings.ReplaceAll(found[2], w.Workspace, ""))
			turnsOf[prompt] = append(turnsOf[prompt], turn{path, must(strconv.Atoi(found[1]))})
		}
	}
	random, right, asked := rand.New(rand.NewPCG(1, 1)), 0, 0
	for _, prompt := range slices.Sorted(maps.Keys(turnsOf)) {
		words := slices.Compact(slices.Sorted(slices.Values(promptWord.FindAllString(prompt, -1))))
		if len(words) < drawn {
			continue
		}
		random.Shuffle(len(words), func(i, j int) { words[i], words[j] = words[j], words[i] })
		result := call[struct{ Hits []turn }](server, "search_memory", wire.Args{"query": strings.Join(words[:drawn], " ")})
		if asked++; slices.ContainsFunc(result.Hits[:min(shown, len(result.Hits))], func(hit turn) bool { return slices.Contains(turnsOf[prompt], hit) }) {
			right++
		}
	}
	atLeast(fmt.Sprintf("Five words of a prompt lead to its turn within three hits (%d prompts)", asked), float64(right)/float64(asked), 0.9)
}
