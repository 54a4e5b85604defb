//go:build dev

package main

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/carryover/carryover/host/e2e/scratch"
	"github.com/carryover/carryover/host/e2e/wire"
)

var (
	loggedFolder  = regexp.MustCompile(`"cwd": ?"([^"]+)"`)
	loggedSession = regexp.MustCompile(`"(?:id|sessionId)": ?"([0-9a-f-]{36})"`)
	loggedYear    = regexp.MustCompile(`"timestamp": ?"(\d{4})-`)
)

// plantSessions makes the real sessions of the samples a world's own, each copy a year older than the one before.
func plantSessions(w *scratch.World, copies int) (logs []string) {
	packed := must(filepath.Glob(filepath.Join(os.Getenv("CARRYOVER_SAMPLES"), "sessions", "*.jsonl.gz")))
	for _, file := range packed {
		text := string(must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(must(os.ReadFile(file))))))))
		if folder := loggedFolder.FindStringSubmatch(text); folder != nil {
			text = strings.ReplaceAll(text, folder[1], w.Workspace)
		}
		for older := range copies {
			id := fmt.Sprintf("%08d-0000-4000-8000-%012d", len(logs), older)
			path := claudeLogPath(w, id)
			if strings.Contains(file, "-codex-") {
				path = filepath.Join(w.UserHome, ".codex", "sessions", "2026", "03", "04", "rollout-2026-03-04T09-00-00-"+id+".jsonl")
			} else if strings.Contains(file, "-gemini-") {
				path = filepath.Join(w.UserHome, ".gemini", "tmp", fmt.Sprintf("%x", sha256.Sum256([]byte(w.Workspace))), "chats", "session-"+id+".json")
			}
			year := loggedYear.FindStringSubmatch(text)[1]
			earlier := must(time.Parse("2006", year)).AddDate(-older, 0, 0).Format("2006")
			check(w.Write(path, strings.NewReplacer(loggedSession.FindStringSubmatch(text)[1], id, `"`+year+"-", `"`+earlier+"-").Replace(text)))
			logs = append(logs, path)
		}
	}
	return logs
}

// firstSearch starts with nothing kept and no index, and checks that every session was taken in.
func (b *bench) firstSearch(w *scratch.World, sessions int, peak *mebibytes) sampler {
	return func() time.Duration {
		check(errors.Join(os.RemoveAll(filepath.Join(w.Home, "projects")), os.RemoveAll(filepath.Join(w.Home, "cache", "search"))))
		start := time.Now()
		server := b.serve(w, "bench")
		defer server.Close()
		hits := len(searchPaths(server, "why do the tests fail"))
		took := time.Since(start)
		*peak = max(*peak, peakMemory(w))
		expectCount("sessions kept", len(must(filepath.Glob(filepath.Join(w.Home, "projects", "*", "conversations", "*.md")))), sessions)
		expectCount("hits", hits, searchPage)
		return took
	}
}

func benchHistory(b *bench) {
	w, large := b.world(), b.world()
	logs := plantSessions(w, 1)
	if len(logs) == 0 {
		unmeasured("History", errors.New("CARRYOVER_SAMPLES names no folder with sessions"))
		return
	}
	var peak, largePeak mebibytes
	compress := timed(func() { check(exec.Command("gzip", append([]string{"-6", "-c"}, logs...)...).Run()) })
	first := medians(3, b.firstSearch(w, len(logs), &peak), compress, b.firstSearch(large, len(plantSessions(large, 10)), &largePeak))
	ratio(fmt.Sprintf("First search, with importing and indexing %d sessions", len(logs)), first[0], "`gzip -6` of the logs", first[1], 2)
	ratio("The same with ten times the logs", first[2], "once the logs", first[0], 10)
	atMost("Peak memory for that", largePeak, 200)

	// Both projects have notes that answer each query, so that both give a full page.
	const question = "why do the tests fail"
	bare := b.world()
	for _, world := range []*scratch.World{w, bare} {
		writeVault(world, 1000)
		for i := range 4 * searchPage {
			text := strings.Repeat("A line about something else, to give the note its usual length.\n", 30)
			check(world.Write(fmt.Sprintf("notes/Faults/%d.md", i), text+"The tests fail on a "+rareWord+".\n"))
		}
	}
	with, without := b.searcher(w), b.searcher(bare)
	const none = "no conversations"
	compare("With nothing new, a search for a word that only notes have", 101, with.search(rareWord), none, without.search(rareWord), 1.5)
	compare("The same for a question that notes and hundreds of turns match", 101, with.search(question), none, without.search(question), 1.5)
	command := func(w *scratch.World) sampler {
		return timed(func() { must(w.Command("search", question, "--json").Output()) })
	}
	compare("That question as a command", 21, command(w), none, command(bare), 1.5)

	turns := 0
	grown := medians(21, func() time.Duration {
		turns++
		word := fmt.Sprint("quokka", strings.Repeat("z", turns))
		record := wire.Args{"type": "user", "uuid": word, "timestamp": time.Now(), "message": wire.Args{"role": "user", "content": "Feed the " + word}}
		log := must(os.OpenFile(logs[0], os.O_APPEND|os.O_WRONLY, 0))
		check(errors.Join(json.NewEncoder(log).Encode(record), log.Close()))
		return timedCall(with.server, "search_memory", wire.Args{"query": word}, "Feed the "+word)()
	})
	atMost("A search after a session has had one more turn", grown[0], 100*time.Millisecond)
}

// benchHistoryGrowth runs each command on many short sessions, and on a session that is one long turn.
func benchHistoryGrowth(b *bench) {
	exchange := func(w *scratch.World, n int, role string) string {
		message := wire.Args{"role": role, "content": fmt.Sprint("The queue, step ", n)}
		return string(must(json.Marshal(wire.Args{"type": role, "cwd": w.Workspace, "timestamp": time.Unix(int64(1.7e9+n), 0), "message": message}))) + "\n"
	}
	measure := func(sessions, steps int) (took []time.Duration) {
		w := b.world()
		for i := range sessions {
			var log strings.Builder
			log.WriteString(exchange(w, i, "user"))
			for step := range steps {
				log.WriteString(exchange(w, i+step, "assistant"))
			}
			check(w.Write(claudeLogPath(w, fmt.Sprint("session", i)), log.String()))
		}
		for _, command := range [][]string{{"log"}, {"search", "queue"}, {"show", "session0"}, {"browse", "--out", w.Path("pages")}, {"forget", "--before", "7d"}} {
			took = append(took, timed(func() { must(w.Command(append(command, "--json")...).Output()) })())
		}
		return took
	}
	for _, shape := range []struct {
		name         string
		small, large []time.Duration
	}{
		{"1,500 sessions", measure(150, 1), measure(1500, 1)},
		{"a turn of 50,000 steps", measure(1, 5000), measure(1, 50_000)},
	} {
		for i, command := range []string{"log", "search", "show", "browse", "forget"} {
			ratio("`"+command+"` with "+shape.name, shape.large[i], "a tenth of that", shape.small[i], 10)
		}
	}
}
