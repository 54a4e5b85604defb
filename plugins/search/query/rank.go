package query

import (
	"math"
	"slices"
	"unicode/utf8"

	"github.com/carryover/carryover/plugins/internal/text"
)

// A text's score is the sum of the kinds of evidence below, in units of its best
// passage. docs/search.md says how the weights were chosen.
const (
	wholeWeight    = 0.9 // BM25 of the whole text
	runnerUpWeight = 0.5 // the second best passage
	titleWeight    = 1.5
	// togetherWeight is what a text gains, as a share of all that, if the question's words stand side by side in it.
	togetherWeight = 1.5

	// nearbyCredit is what a passage gets for a cue that is in the one before or after it.
	// One passage further off, it gets the square of that.
	nearbyCredit = 0.4
	// burstPower favours a word that recurs where it occurs, as the subject of a text does.
	burstPower = 0.4
	// lengthPower favours a long word, which says more than a short one that happens to be as rare.
	lengthPower = 0.3
	// These are BM25's: how soon repeats stop counting, and how much length counts against a text.
	k1, b = 2.0, 0.9
)

// These count letters.
const usualWord, longWord = 6, 10

// Text is something to rank.
type Text struct{ Title, Body string }

// Score is how well a text answers a query, and where.
type Score struct {
	Value float64
	// At is the offset in the body of the weightiest match in the best passage,
	// or -1 when only the title matches.
	At int
	// Complete holds for a text that has all that the question asks for.
	Complete bool
}

// Rank scores the texts that the index found for a resolved query.
func (q *Query) Rank(analyzer *text.Analyzer, texts []Text) []Score {
	cues := slices.Concat(q.clauses, q.hints)
	reader := newReader(analyzer, cues)
	readings := make([]reading, len(texts))
	for i, text := range texts {
		readings[i] = reader.read(text.Body)
	}
	m := q.model(cues, readings)
	scores := make([]Score, len(texts))
	for i, r := range readings {
		title := reader.read(texts[i].Title)
		scores[i] = m.passages(r)
		scores[i].Value += wholeWeight*m.whole(r) + titleWeight*m.title(title)
		scores[i].Complete = true
		for c := range q.clauses {
			switch {
			case r.counts[c] > 0:
			case title.counts[c] > 0: // a text need not repeat its title to be about it
				scores[i].Value += m.inPassage[c]
			case q.clauses[c].weight > framingWeight:
				scores[i].Complete = false
			}
		}
		scores[i].Value *= 1 + togetherWeight*together(cues, r)
	}
	return scores
}

// model is what each cue is worth, and how long texts tend to be. The cues are
// the clauses, and then the hints.
type model struct {
	inText, inPassage []float64
	clauses           int
	textWords         float64
}

func (q *Query) model(cues []clause, readings []reading) model {
	var words, passages float64
	matches, holders := make([]float64, len(cues)), make([]float64, len(cues))
	for _, r := range readings {
		words, passages = words+float64(r.words), passages+float64(len(r.matches))
		for i, count := range r.counts {
			matches[i], holders[i] = matches[i]+count, holders[i]+min(count, 1)
		}
	}
	m := model{clauses: len(q.clauses), textWords: max(1, words/float64(len(readings)))}
	for i, c := range cues {
		// The index is not asked about hints, so their rarity is that among the texts at hand.
		share := (holders[i] + 0.5) / float64(len(readings)+1)
		if i < m.clauses {
			share = min(1, (float64(c.texts)+0.5)/float64(q.texts+1))
		}
		weight := c.weight * math.Pow(max(1, matches[i])/max(1, holders[i]), burstPower*(1-share))
		if c.word != "" {
			weight *= math.Pow(float64(min(utf8.RuneCountInString(c.word), longWord))/usualWord, lengthPower)
		}
		// A name that is in every text may still tell passages apart.
		amongTexts, amongPassages := -math.Log(share), math.Log(1+passages/(matches[i]+0.5))
		m.inText = append(m.inText, weight*amongTexts)
		m.inPassage = append(m.inPassage, weight*(amongTexts+amongPassages)/2)
	}
	return m
}

func (m model) whole(r reading) (score float64) {
	for i, count := range r.counts {
		score += m.inText[i] * count * (k1 + 1) / (count + k1*(1-b+b*float64(r.words)/m.textWords))
	}
	return score
}

// title counts for most when the query is all of it.
func (m model) title(r reading) (score float64) {
	var matched float64
	for i, count := range r.counts {
		if score += m.inPassage[i] * min(count, 1); i < m.clauses {
			matched += count
		}
	}
	if matched == 0 {
		return 0
	}
	return score * (1 + min(1, matched/float64(r.words))) / 2
}

// passages scores the two best of those that have a clause. A cue counts once in each.
func (m model) passages(r reading) Score {
	best, runnerUp := Score{At: -1}, 0.0
	countedIn := make([]int, len(r.counts)) // the last passage, from 1
	for i, own := range r.matches {
		var score, lead float64
		count := func(matches []match, credit float64) {
			for _, found := range matches {
				if countedIn[found.cue] != i+1 {
					countedIn[found.cue], score = i+1, score+credit*m.inPassage[found.cue]
				}
			}
		}
		at := -1
		for _, found := range own {
			if found.cue < m.clauses && m.inPassage[found.cue] > lead {
				lead, at = m.inPassage[found.cue], found.start
			}
		}
		if at < 0 {
			continue
		}
		for distance, credit := range [...]float64{1, nearbyCredit, nearbyCredit * nearbyCredit} {
			count(r.matches[max(0, i-distance)], credit)
			count(r.matches[min(i+distance, len(r.matches)-1)], credit)
		}
		runnerUp = max(runnerUp, min(score, best.Value))
		if score > best.Value {
			best = Score{Value: score, At: at}
		}
	}
	best.Value += runnerUpWeight * runnerUp
	return best
}
