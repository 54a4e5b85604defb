package search

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/carryover/carryover/plugins/internal/history"
	"github.com/carryover/carryover/plugins/internal/text"
	"github.com/carryover/carryover/plugins/search/entry"
	"github.com/carryover/carryover/plugins/search/index"
)

// A conversation says a thing many times and in passing, where a note or a decision says it once and on purpose.
const (
	// turnWeight is what the best turn counts, and each further one counts laterTurn of the one before, down to leastTurn.
	turnWeight, laterTurn, leastTurn = 0.7, 0.85, 0.35
	// A session's turns beyond the first fewTurns count sameSession each time, so that other sessions show.
	fewTurns, sameSession = 3, 0.85
	// askingWeight is for the turn that is still under way, which has the question in the searcher's own words and no answer.
	askingWeight = 0.3
	askingFor    = 30 * time.Minute
)

func isTurn(p index.Part) bool { return p.Kind == entry.Conversation }

func (f found) isUnderWay() bool { return f.Turn.Unfinished && time.Since(f.Date) < askingFor }

func byValue(a, b found) int {
	return cmp.Or(cmp.Compare(b.Value, a.Value), b.Date.Compare(a.Date), cmp.Compare(a.Path, b.Path))
}

// weighTurns takes parts that are best first and returns them so, with each turn once and at its weight.
func weighTurns(ranked []found) []found {
	if !slices.ContainsFunc(ranked, func(f found) bool { return isTurn(f.Part) }) {
		return ranked
	}
	seen, ofSession := map[int64]bool{}, map[string]int{}
	ranked = slices.DeleteFunc(ranked, func(f found) bool {
		again := isTurn(f.Part) && seen[f.ID]
		seen[f.ID] = true
		return again
	})
	for i := range ranked {
		if f := &ranked[i]; isTurn(f.Part) {
			ofSession[f.Path]++
			if f.Value *= math.Pow(sameSession, float64(max(ofSession[f.Path]-fewTurns, 0))); f.isUnderWay() {
				f.Value *= askingWeight
			}
		}
	}
	slices.SortStableFunc(ranked, byValue)
	weight := turnWeight
	for i := range ranked {
		if isTurn(ranked[i].Part) {
			ranked[i].Value *= weight
			weight = max(weight*laterTurn, leastTurn)
		}
	}
	slices.SortStableFunc(ranked, byValue)
	if len(ranked) > 1 && isTurn(ranked[0].Part) && ranked[0].isUnderWay() {
		moveHit(ranked, 0, min(len(ranked)-1, fewTurns))
	}
	// However well turns match, something that was written down and has all of the words is among the first few.
	written := slices.IndexFunc(ranked, func(f found) bool { return !isTurn(f.Part) && f.Complete && !f.hasEnded() })
	if written >= fewTurns && !slices.ContainsFunc(ranked[:fewTurns], func(f found) bool { return !isTurn(f.Part) }) {
		moveHit(ranked, written, fewTurns-1)
	}
	return ranked
}

// moveHit gives a hit another place, and keeps the order of the rest.
func moveHit(hits []found, from, to int) {
	hit := hits[from]
	copy(hits[from:], hits[from+1:])
	copy(hits[to+1:], hits[to:])
	hits[to] = hit
}

// isRecordOf reports whether a record's session is the one that a turn was in, and was closed after it.
func (f finder) isRecordOf(session, turn found) bool {
	if session.Kind != entry.Session || !isTurn(turn.Part) {
		return false
	}
	e, has := f.state.record(session.Record)
	return has && !turn.Date.After(e.Time) && f.state.sessionOf(e) == entry.SessionOf(turn.Path)
}

// joinSession reports whether a hit is of a session that an earlier one stands for. A record then leads on to that turn.
func (f finder) joinSession(kept []found, hit found) bool {
	for i, earlier := range kept {
		if f.isRecordOf(earlier, hit) {
			kept[i].Turn = cmp.Or(earlier.Turn, hit.Turn)
			return true
		} else if f.isRecordOf(hit, earlier) {
			return true
		}
	}
	return false
}

// exchange is a turn's question with its answer. The words around the match stand for the
// start of either, or between the two if they are of another step.
func (f found) exchange() string {
	const aside = 240
	question, other, answer := text.ShortenBytes(excerpt(f.Turn.Question, 0, nil), aside), "", excerpt(f.Turn.Answer, 0, nil)
	if f.At >= 0 {
		switch kind, step, at := f.StepAt(f.At); kind {
		case history.Prompt:
			question = excerpt(step, at, nil)
		case history.Reply:
			answer = excerpt(step, at, nil)
		default:
			if other = string(kind) + ": " + excerpt(step, at, nil) + "\n"; strings.HasPrefix(step, f.Turn.Answer) && answer != "" {
				other, answer = "", excerpt(step, at, nil)
			} else {
				answer = text.ShortenBytes(answer, aside)
			}
		}
	}
	if question != "" {
		question = "User: " + question + "\n"
	}
	return question + other + "Agent: " + cmp.Or(answer, "(no reply)")
}
