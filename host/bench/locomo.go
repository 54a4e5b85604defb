//go:build dev

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
)

// conversation is one of LoCoMo (Maharana et al., ACL 2024), whose authors wrote
// the questions and named their evidence.
type conversation struct {
	ID           string `json:"sample_id"`
	Conversation map[string]json.RawMessage
	QA           []struct {
		Question string
		Evidence []string
	}
}

// tunedOn names the conversations on which the ranking's weights were chosen.
var tunedOn = map[string]bool{"conv-26": true, "conv-41": true, "conv-43": true, "conv-47": true, "conv-49": true}

var (
	sessionKey = regexp.MustCompile(`^session_\d+$`)
	evidenceID = regexp.MustCompile(`^D(\d+):\d+$`)
)

// benchLoCoMo reads the file that CARRYOVER_LOCOMO names: data/locomo10.json of
// snap-research/locomo, or a part of it.
func benchLoCoMo(b *bench) {
	file := os.Getenv("CARRYOVER_LOCOMO")
	if file == "" {
		unmeasured("Search quality", errors.New("set CARRYOVER_LOCOMO to LoCoMo's JSON file"))
		return
	}
	var conversations []conversation
	check(json.Unmarshal(must(os.ReadFile(file)), &conversations))
	right, asked := map[string]int{}, map[string]int{}
	const tuned, heldOut = "conversations tuned on", "conversations held out"
	for _, c := range conversations {
		part := heldOut
		if tunedOn[c.ID] {
			part = tuned
		}
		hits, questions := b.ask(c)
		right[part], asked[part] = right[part]+hits, asked[part]+questions
	}
	for _, group := range []string{tuned, heldOut} {
		if asked[group] > 0 {
			atLeast(fmt.Sprintf("Hit@1 on LoCoMo, %s (%d questions)", group, asked[group]), float64(right[group])/float64(asked[group]), 0.79)
		}
	}
}

// ask makes a note of each session, and counts the questions whose first hit holds evidence.
func (b *bench) ask(c conversation) (right, asked int) {
	w := b.world()
	for key, session := range c.Conversation {
		if !sessionKey.MatchString(key) {
			continue
		}
		var turns []struct{ Speaker, Text string }
		check(json.Unmarshal(session, &turns))
		var note strings.Builder
		for _, turn := range turns {
			fmt.Fprintf(&note, "%s: %s\n", turn.Speaker, turn.Text)
		}
		check(w.Write("notes/"+key+".md", note.String()))
	}
	server := b.serve(w, "bench")
	defer server.Close()
	for _, qa := range c.QA {
		evidence := map[string]bool{}
		for _, id := range qa.Evidence {
			if found := evidenceID.FindStringSubmatch(id); found != nil {
				evidence[w.Path("notes/session_"+found[1]+".md")] = true
			}
		}
		if len(evidence) == 0 {
			continue
		}
		asked++
		if paths := searchPaths(server, qa.Question); len(paths) > 0 && evidence[paths[0]] {
			right++
		}
	}
	return right, asked
}
