package search

import (
	"slices"
	"time"

	"github.com/carryover/carryover/plugins/internal/ledger"
	"github.com/carryover/carryover/plugins/internal/text"
	"github.com/carryover/carryover/plugins/search/entry"
	"github.com/carryover/carryover/plugins/search/index"
	"github.com/carryover/carryover/plugins/search/query"
)

const (
	// minCandidates is how many of FTS5's best are read and ranked for a query of several words.
	minCandidates = 40
	// maxRounds bounds the fetches that make up for candidates that were repeats.
	maxRounds = 8
	// maxCopies bounds the decisions that are compared with one that makes their statement.
	maxCopies = 20
	// reasonBoost puts decisions forward when the question asks why.
	reasonBoost = 1.5
	// endedWeight keeps an ended item among the hits only where it matches far better than the rest.
	endedWeight = 0.5
)

// found is a ranked part.
type found struct {
	index.Part
	query.Score
	// item is what the ledger knows it as, or nil.
	item *ledger.Item
}

// wholeItem holds for a single item that is short enough to show in full.
func (f found) wholeItem() bool { return f.IsItem() && f.Whole }

func (f found) hasEnded() bool { return f.item != nil && f.item.Status != ledger.Open }

// finder answers one resolved query.
type finder struct {
	snapshot *index.Snapshot
	analyzer *text.Analyzer
	state    *state
	query    *query.Query
	name     name
	filter   index.Filter
}

// find returns the best different things, best first, and says whether there are more.
func (f finder) find(limit int) (best []found, more bool) {
	if f.query.Empty() {
		return nil, false
	}
	count := limit + 1
	fetch := count
	if !f.query.Simple() {
		fetch = max(2*count, minCandidates)
	}
	var candidates []index.Part
	for round := 1; ; round++ {
		parts, full := f.snapshot.Match(f.query.Expression(), f.filter, fetch)
		candidates = f.withNamed(append(candidates, parts...), count)
		if full && round == 1 {
			candidates = f.withTogether(candidates, count)
		}
		best = f.distinct(f.rank(candidates), count)
		// FTS5 does not know what has ended, so an open item may be just out of sight.
		enough := len(best) == count && (fetch >= minCandidates || !slices.ContainsFunc(best, found.hasEnded))
		if enough || !full || round == maxRounds {
			return f.openFirst(best[:min(len(best), limit)]), len(best) > limit
		}
		for _, part := range parts {
			f.filter.Except = append(f.filter.Except, part.ID)
		}
		fetch = max(fetch, minCandidates)
	}
}

// withTogether adds the turns that have all of the query's words together, which BM25 may have passed over.
// Common words make that a slow search, so it is not made among the notes.
func (f finder) withTogether(parts []index.Part, limit int) []index.Part {
	expression, filter := f.query.Together(), f.filter
	if expression == "" || !slices.ContainsFunc(parts, isTurn) {
		return parts
	}
	filter.Kind = entry.Conversation
	together, _ := f.snapshot.Match(expression, filter, limit)
	for _, part := range together {
		if !slices.ContainsFunc(parts, func(p index.Part) bool { return p.ID == part.ID && p.Text == part.Text }) {
			parts = append(parts, part)
		}
	}
	return parts
}

func (f finder) rank(parts []index.Part) []found {
	texts := make([]query.Text, len(parts))
	for i, part := range parts {
		texts[i] = query.Text{Title: part.Title, Body: part.Text}
	}
	var ranked []found
	for i, score := range f.query.Rank(f.analyzer, texts) {
		if f.query.AsksReason && parts[i].Kind == entry.Decision {
			score.Value *= reasonBoost
		}
		hit := found{parts[i], score, f.state.item(parts[i])}
		if !isTurn(hit.Part) {
			hit.Value += f.name.bonus(hit.Part)
		}
		if hit.hasEnded() {
			ranked = f.withSuccessor(ranked, hit)
			hit.Value *= endedWeight
		}
		ranked = append(ranked, hit)
	}
	slices.SortStableFunc(ranked, byValue)
	// Prompts repeat, so only one turn leads for its title, and none for a single word such as "commit".
	if i := slices.IndexFunc(ranked, func(t found) bool { return isTurn(t.Part) && !t.isUnderWay() && f.name.bonus(t.Part) > 0 }); i >= 0 && !f.query.Simple() {
		ranked[i].Value += namedBonus
		slices.SortStableFunc(ranked, byValue)
	}
	return weighTurns(ranked)
}

// withSuccessor lets the last successor of a replaced item take its rank, whatever its own words.
func (f finder) withSuccessor(ranked []found, old found) []found {
	chain := f.state.successors(old.item)
	if len(chain) == 0 {
		return ranked
	}
	last := chain[len(chain)-1]
	if parts := f.snapshot.Item(last.ID); len(parts) > 0 && f.filter.Admits(parts[0]) {
		successor := found{Part: parts[0], Score: query.Score{Value: old.Value, At: -1}, item: last}
		if successor.hasEnded() {
			successor.Value *= endedWeight
		}
		ranked = append(ranked, successor)
	}
	return ranked
}

// openFirst moves each ended item below all that are open, and below its successors.
func (f finder) openFirst(hits []found) []found {
	for i := len(hits) - 1; i >= 0; i-- {
		old := hits[i]
		if !old.hasEnded() {
			continue
		}
		chain := f.state.successors(old.item)
		for j := len(hits) - 1; j > i; j-- {
			if hits[j].IsItem() && !hits[j].hasEnded() || slices.Contains(chain, hits[j].item) {
				moveHit(hits, i, j)
				break
			}
		}
	}
	return hits
}

// distinct keeps each thing once, at the rank of its best copy and in the form of its original.
func (f finder) distinct(ranked []found, count int) []found {
	var kept []found
	for _, hit := range ranked {
		if len(kept) == count {
			break
		}
		if hit.item != nil && slices.ContainsFunc(kept, func(other found) bool { return other.item == hit.item }) {
			continue
		}
		if hit.wholeItem() {
			hit.Part = f.fullest(hit)
		} else if hit.Kind == entry.Session && hit.Copy && hit.Key != "" {
			if i := slices.IndexFunc(ranked, func(other found) bool { return other.Key == hit.Key && !other.Copy }); i >= 0 {
				hit = ranked[i]
			}
		} else if isTurn(hit.Part) && hit.Key != "" {
			isOriginal := func(other found) bool {
				return other.Key == hit.Key && other.Path != hit.Path && f.state.isCopied(hit.Part) && !f.state.isCopied(other.Part)
			}
			if i := slices.IndexFunc(ranked, isOriginal); i >= 0 {
				hit = ranked[i]
			}
		}
		if !slices.ContainsFunc(kept, hit.repeats) && !f.joinSession(kept, hit) {
			kept = append(kept, hit)
		}
	}
	return kept
}

// repeats reports whether a hit adds nothing to another.
func (f found) repeats(other found) bool {
	switch {
	case f.ID == other.ID:
		return true
	case f.Key == "" || f.Key != other.Key:
		return false
	case f.IsItem():
		return !f.hasEnded() && !other.hasEnded() && other.Covers(f.Entry)
	}
	return f.Kind == entry.Session || isTurn(f.Part) && f.Path != other.Path
}

// fullest returns the copy of an item that says the most. Among equals that is
// the decision log's, whose status people keep up, and then the first record's.
func (f finder) fullest(hit found) index.Part {
	filter, fullest := f.filter, hit.Part
	if !filter.Since.IsZero() {
		// An entry that its writer dated by the day may stand for one of that day.
		filter.Since = filter.Since.AddDate(0, 0, -1).Add(time.Second)
	}
	for _, other := range slices.Backward(f.snapshot.Keyed(hit.Key, maxCopies)) {
		if filter.Admits(other) && (other.ID == fullest.ID || other.Covers(fullest.Entry)) && f.state.item(other) == hit.item {
			fullest = other
		}
	}
	return fullest
}
