package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/carryover/carryover/host/e2e/rig"
)

func TestPlainWordsOfAPromptLeadToItsTurn(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	busy := newChat(w, "busy", longAgo)
	for i := range 60 {
		busy.ask(fmt.Sprint("Merge branch ", i)).reply("The merge is done, and the branch is merged.")
	}
	newChat(w, "wanted", longAgo.Add(time.Hour)).ask("Hello").reply("Hello.").
		ask("Something else is on my mind.\nCould you leave that branch alone until after we merge?").
		reply(strings.Repeat("I will leave it as it stands.\n", 50))
	c := w.Serve()
	for _, query := range []string{"merge until branch you after", "after we merge that branch", "until could after we you"} {
		if hits := hitsFor(c, query); len(hits) == 0 || hits[0].Turn != 2 || !strings.Contains(hits[0].Excerpt, "until after we merge") {
			t.Errorf("%s finds %+v", query, hits[:min(len(hits), 1)])
		}
	}
}

func TestTurnsLeaveRoomForWhatWasWrittenDown(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	const question = "how do we rotate the signing keys"
	w.Write("notes/Keys.md", strings.Repeat("Some other matter.\n", 30)+"Rotation is yearly.\n"+strings.Repeat("Some other matter.\n", 30)+"They are signed offline.\n")
	for i := range 12 {
		newChat(w, fmt.Sprint("chat", i), longAgo.Add(time.Duration(i)*time.Hour)).ask(question).reply("We rotate the signing keys by hand.")
	}
	newChat(w, "asking", time.Now()).ask(question+" today").use("Bash", rig.Args{"command": "carryover search '" + question + " today'"}, "")
	c := w.Serve()
	for _, query := range []string{question, "rotate signing keys"} {
		hits := hitsFor(c, query)
		if place := slices.IndexFunc(hits, func(h turnHit) bool { return h.Kind == "note" }); place < 0 || place > 2 {
			t.Errorf("%s has the note at %d", query, place)
		}
	}
	if hits := hitsFor(c, question+" today"); strings.Contains(hits[0].Title, "today") {
		t.Errorf("the turn that asks is the first hit: %+v", hits[0])
	}
}
