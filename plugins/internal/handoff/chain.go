package handoff

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/carryover/carryover/configs/clients"
	"github.com/carryover/carryover/plugins/internal/lazy"
	"github.com/carryover/carryover/plugins/internal/passage"
	"github.com/carryover/carryover/plugins/internal/text"
	"github.com/carryover/carryover/plugins/internal/transcript"
)

// LeadHeading starts the heading of the session that a brief is mainly about.
const LeadHeading = "## Where the work stopped"

// inheritedMark starts the quotation of a request that was made before the session.
const inheritedMark = "(in an earlier session) "

// goOnWording only decides whether inherited requests are quoted.
var goOnWording = lazy.Pattern(`(?i)\b(?:continu|resum|proceed|(?:go|carry) on|go ahead|keep going|pick up|left off|weiter|reprend)|продолж|继续|続|계속`)

// geminiEscapes undoes what Gemini CLI does to a hook's text.
var geminiEscapes = strings.NewReplacer("&lt;", "<", "&gt;", ">")

// inherit notes the requests that are quoted in the brief with which the session
// began. Each brief hands them on, so they outlast any number of sessions and their logs.
func (r *reader) inherit(event transcript.Event) {
	if event.Kind != transcript.Injected || r.turn() > 1 || r.hasWork() {
		return
	}
	text := geminiEscapes.Replace(event.Text)
	if !strings.Contains(text, clients.BriefOpen) && !event.Calls("resume_session", "resume") {
		return
	}
	_, lead, _ := strings.Cut(cmp.Or(gjson.Get(text, "brief").Str, text), "\n"+LeadHeading)
	lead, _, _ = strings.Cut(lead, "\n## ")
	var earlier, last []turn
	for section := range strings.SplitSeq(lead, "\n\n") {
		heading, quotations, _ := strings.Cut(section, "\n")
		switch {
		case strings.HasPrefix(heading, lastRequestHeading):
			last = inheritedTurns(quotations)
		case strings.HasPrefix(heading, "### ") && strings.Contains(heading, earlierRequests):
			earlier = inheritedTurns(quotations)
		}
	}
	if all := append(earlier, last...); len(all) > 0 {
		r.inherited = all
	}
}

var quotationLine = lazy.Pattern(`(?m)^(?:>|\d+\+?\.) (.+)`)

func inheritedTurns(quotations string) (turns []turn) {
	for _, line := range quotationLine().FindAllStringSubmatch(quotations, mostTurns) {
		// carryover continue puts a backslash before each @, for some agents.
		request := passage.Held(strings.ReplaceAll(strings.Replace(line[1], inheritedMark, "", 1), `\@`, "@"), heldHead, heldTail)
		if request != clients.ContinueRequest {
			turns = append(turns, turn{request: request, rules: ruleSentences(strings.ReplaceAll(request, text.CutMark, "\n\n"))})
		}
	}
	return turns
}

// requests are the session's own, after the inherited ones if it began with a few words to go on.
func (s *Session) requests() []turn {
	if len(s.turns) == 0 || len(s.turns[0].request) >= 3*briefRequest || !goOnWording().MatchString(s.turns[0].request) {
		return s.turns
	}
	return slices.Concat(s.inherited, s.turns)
}

// tells reports whether a request says what the person wants by itself.
func (t turn) tells() bool {
	return len(t.request) >= briefRequest && t.request != clients.ContinueRequest
}
