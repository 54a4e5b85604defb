//go:build dev

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"time"

	"github.com/carryover/carryover/host/e2e/scratch"
	"github.com/carryover/carryover/host/e2e/wire"
)

func benchSessions(b *bench) {
	times := medians(15,
		newCodebase(b, "full", 0).committer(),
		newCodebase(b, "full", 10).closer(b),
		newCodebase(b, "full", 5000).closer(b),
	)
	ratio("A warm close, 5 of 10,000 files changed", times[1], "`git add -A && git commit`", times[0], 2)
	ratio("That close with 5,000 earlier records, in the `full` profile", times[2], "with ten", times[1], 1.5)
}

// codebase is a packed repository of 10,000 files.
type codebase struct {
	*scratch.World
	random *rand.Rand
}

const codebaseFiles = 10000

var profileSettings = map[string]string{
	"full": "", "shared": "plugins: {sessions: {views: [rules, roadmap]}}", "private": "plugins: {sessions: {store: home, views: []}}",
}

func newCodebase(b *bench, profile string, records int) codebase {
	c := codebase{World: b.world(), random: rand.New(rand.NewPCG(1, 2))}
	must(c.Git("config", "gc.auto", "0"))
	for i := range codebaseFiles {
		c.writeSource(i)
	}
	check(c.Configure(profileSettings[profile]))
	must(c.Command("resume").Output()) // which makes the project's folder
	home := must(filepath.Glob(filepath.Join(c.Home, "projects", "*")))[0]
	branch := must(c.Git("branch", "--show-current"))
	author, entries := must(c.Git("config", "user.name")), []string{"# Session Summary\n"}
	for i := range records {
		id, at := fmt.Sprintf("%012x", i+1), time.Now().Add(time.Duration(i-records)*time.Hour).UTC()
		summary := c.summary()
		lists := fmt.Sprintf("\n### Accomplishments\n\n- Implemented %s\n- Fixed %s\n\n### Decisions Made\n\n- Chose %s because %s\n\n### Next Steps\n\n- Add %s\n\n### Files Changed\n\n- %s\n- %s\n",
			c.words(4), c.words(4), c.words(3), c.words(6), c.words(4), sourceName(i), sourceName(i+1))
		name, text := at.Format("2006-01-02T150405.000Z")+"-work-"+id+".md", fmt.Sprintf(
			"---\nformat: 1\nid: %q\ntime: %s\nkind: session\nauthor: %s\nbranch: %s\n---\n\n%s\n\n<!-- carryover:lists -->\n%s", id, at.Format(time.RFC3339), author, branch, summary, lists)
		if check(c.Write(filepath.Join(home, "records", name), text)); profile != "private" {
			check(c.Write(".agent-os/sessions/"+name, text))
		}
		entries = append(entries, "\n## Session: "+at.Format(time.RFC3339)+"\n<!-- carryover:session "+id+" -->\n\n"+summary+"\n"+lists+"\n---\n")
	}
	if records > 0 && profile == "full" {
		check(c.Write(".agent-os/session-summary.md", strings.Join(entries, "")))
	}
	must(c.Git("add", "-A"))
	must(c.Git("commit", "-qm", "Start"))
	must(c.Git("gc", "-q"))
	return c
}

func sourceName(i int) string { return fmt.Sprintf("src/part%02d/file%04d.go", i%100, i) }

func (c codebase) writeSource(i int) {
	var text strings.Builder
	for range 20 {
		text.WriteString("// " + c.words(7) + "\n")
	}
	check(c.Write(sourceName(i), text.String()))
}

func (c codebase) change() {
	for _, i := range c.random.Perm(codebaseFiles)[:5] {
		c.writeSource(i)
	}
}

func (c codebase) words(n int) string {
	vocabulary := strings.Fields(`parser cache login export queue index upload report filter schema worker router session
		billing search editor preview import layout token retry stream config migration webhook dialog archive metric`)
	picked := make([]string, n)
	for i := range picked {
		picked[i] = vocabulary[c.random.IntN(len(vocabulary))]
	}
	return strings.Join(picked, " ")
}

func (c codebase) summary() string {
	return fmt.Sprintf("Implemented %s, fixed %s. Chose %s because %s. Next: add %s.", c.words(4), c.words(4), c.words(2), c.words(5), c.words(4))
}

func (c codebase) committer() sampler {
	return func() time.Duration {
		c.change()
		return timed(func() {
			must(c.Git("add", "-A"))
			must(c.Git("commit", "-qm", "Change five files"))
		})()
	}
}

func (c codebase) closer(b *bench) sampler {
	server := b.serve(c.World, "bench")
	return func() time.Duration {
		c.change()
		arguments, start := wire.Args{"conversationSummary": c.summary()}, time.Now()
		reply := must(server.Call("end_session", arguments))
		took := time.Since(start)
		var result struct {
			Message string
			Git     struct{ Committed bool }
		}
		if check(json.Unmarshal([]byte(reply), &result)); !result.Git.Committed {
			check(errors.New(result.Message))
		}
		return took
	}
}
