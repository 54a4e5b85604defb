package handoff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/carryover/carryover/plugins/internal/lazy"
	"github.com/carryover/carryover/plugins/internal/prose"
	"github.com/carryover/carryover/plugins/internal/text"
)

const (
	// firstTurns is how many of a session's first requests are quoted whatever they say.
	firstTurns = 3
	// mostRules is how many sentences of one request may be quoted for their wording.
	mostRules = 5
	// A request of fewer than briefRequest bytes, such as "yes", says little by itself.
	briefRequest = 20
)

// The wording of a sentence that may set a rule or lift one, in lower case. It only
// decides what is quoted, so a false match costs a line of history and no more.
const (
	// ruleOpeners count at the start of a clause, rulePhrases as whole words, and ruleSigns anywhere.
	ruleOpeners = "never|always|do not|don't|don’t|avoid"
	rulePhrases = "from now on|going forward|must not|not allowed|no longer applies|no longer apply|that rule|the rule|this rule|earlier rule|" +
		"that restriction|the restriction|this restriction|earlier restriction|forget what i|ignore what i|may now|can now|" +
		"jamais|toujours|désormais|niemals|immer|ab jetzt|nunca|siempre|sempre"
	ruleSigns = "никогда|всегда|不要|不许|禁止|永远|始终|必须|絶対|必ず|常に|ないで|절대|항상"
)

var (
	ruleWording = lazy.Pattern(`(?:^|[,;:] |\b(?:and|but|please|also|should|must|to) )(?:` + ruleOpeners + `) |\b(?:` + rulePhrases + `)\b|` + ruleSigns)
	ruleCues    = strings.Split(ruleOpeners+"|"+rulePhrases+"|"+ruleSigns, "|")
)

// isWordedLikeRule looks for the bare words first, as the pattern is slow.
func isWordedLikeRule(sentence string) bool {
	lower := strings.ToLower(sentence)
	return slices.ContainsFunc(ruleCues, func(cue string) bool { return strings.Contains(lower, cue) }) && ruleWording().MatchString(lower)
}

// ruleSentences returns the sentences of a request that are worded like rules, outside code and quotations.
func ruleSentences(request string) (found []string) {
	const longestSentence, mostRead = 400, 64 << 10
	for b := range prose.Blocks(text.Ends(request, mostRead, heldTail)) {
		for _, sentence := range prose.Sentences(b.Text) {
			if !b.Quoted && len(sentence) <= longestSentence && !strings.HasSuffix(sentence, "?") && isWordedLikeRule(sentence) {
				if found = append(found, strings.Clone(sentence)); len(found) == mostRules {
					return found
				}
			}
		}
	}
	return found
}

// quoted is an earlier request that is chosen to be shown.
type quoted struct {
	turn
	// sentences must be shown, wherever in the request they stand.
	sentences []string
	// ruling says that it is shown for a rule that it may set or lift.
	ruling bool
	// size is the most bytes of the request's start and end to show.
	size int
	// order is its place in the order of choosing, from 0.
	order int
}

func (q *quoted) text() string {
	words := ends(q.request, q.size)
	for _, sentence := range q.sentences {
		if sentence = Clean(sentence, longestItem); !strings.Contains(words, sentence) {
			words = strings.TrimSpace(strings.TrimSuffix(words, strings.TrimSpace(text.CutMark))) + text.CutMark + sentence
		}
	}
	if words = strings.TrimPrefix(words, text.CutMark); q.number == 0 && words != "" {
		return inheritedMark + words
	}
	return words
}

// label is the turn's number. After a gap it is only a lower bound.
func (t turn) label() string {
	if t.afterGap {
		return fmt.Sprintf("%d+", t.number)
	}
	return fmt.Sprint(t.number)
}

// chooser picks which of a session's requests to quote.
type chooser struct {
	turns  []turn
	chosen map[int]*quoted
	// size is the usual bytes of a quotation, and used those taken so far.
	size, used int

	analyzer text.Analyzer
	// words holds each turn's terms, and holders how many turns have each.
	words   []text.Set
	holders map[string]int
}

func newChooser(turns []turn, size int) *chooser {
	c := &chooser{turns: turns, chosen: map[int]*quoted{}, size: size, holders: map[string]int{}}
	for _, t := range turns {
		const mostRead = 1000
		words := c.analyzer.Content(text.Ends(t.request, mostRead, mostRead/2) + " " + strings.Join(t.rules, " "))
		for word := range words {
			c.holders[word]++
		}
		c.words = append(c.words, words)
	}
	return c
}

// history chooses among the requests before the last, within about room bytes:
// the latest, the first, those worded like rules, and then the rest from new to old.
func (s *Session) history(room, size int) []*quoted {
	turns := s.requests()
	if len(turns) < 2 {
		return nil
	}
	earlier := turns[:len(turns)-1]
	c := newChooser(earlier, size)
	var telling []int
	for i, t := range earlier {
		repeated := slices.ContainsFunc(turns[i+1:min(i+1+firstTurns, len(turns))], func(later turn) bool { return later.request == t.request })
		if t.tells() && !repeated {
			telling = append(telling, i)
		}
	}
	if len(telling) > 0 {
		latest := c.size
		if last := turns[len(earlier)]; last.number == 1 { // all that is known of the task is inherited
			latest *= 7
		} else if len(last.request) < 3*briefRequest { // "go on" leaves the task in the request before
			latest *= 3
		}
		c.take(telling[len(telling)-1], latest)
	}
	for _, i := range telling[:min(len(telling), firstTurns)] {
		if t := earlier[i]; len(t.request) <= c.size && len(t.rules) == 0 {
			c.takeLater(i, t.request, 1, false) // it may be a rule in any words
		}
		c.takeRules(i)
		if i == telling[0] || len(earlier[i].request) <= c.size {
			c.take(i, c.size)
		}
	}
	if len(telling) > 1 {
		c.take(telling[len(telling)-2], c.size)
	}
	for i := len(earlier) - 1; i >= 0 && c.used < room*3/2; i-- {
		c.takeRules(i)
	}
	for n := len(telling) - 1; n >= 0 && c.used < room; n-- {
		c.take(telling[n], c.size)
	}
	for i := len(earlier) - 1; i >= 0 && c.used < room; i-- {
		c.take(i, c.size)
	}
	return c.inOrder()
}

// rules chooses only the sentences that are worded like rules, and later requests on the same subjects.
func (s *Session) rules(room int) []*quoted {
	c := newChooser(s.requests(), longestItem/2)
	for i := len(c.turns) - 1; i >= 0 && c.used < room; i-- {
		c.takeRules(i)
	}
	return c.inOrder()
}

func (c *chooser) take(i, size int) *quoted {
	q := c.chosen[i]
	if q == nil {
		q = &quoted{turn: c.turns[i], order: len(c.chosen)}
		c.chosen[i] = q
	}
	const numbering = 8
	if size = min(size, len(q.request)); size > q.size {
		c.used, q.size = c.used+size-q.size+numbering, size
	}
	return q
}

// takeSentence quotes a short request whole, and of a long one the sentence.
func (c *chooser) takeSentence(i int, sentence string, ruling bool) {
	q := c.take(i, 0)
	if q.ruling = q.ruling || ruling; len(q.request) <= c.size {
		c.take(i, c.size)
	} else if !slices.Contains(q.sentences, sentence) {
		c.used += len(sentence)
	}
	if !slices.Contains(q.sentences, sentence) {
		q.sentences = append(q.sentences, sentence)
	}
}

// takeRules takes a turn's rules. It first takes the later requests on the same subject, as they may have lifted a rule.
func (c *chooser) takeRules(i int) {
	for _, rule := range c.turns[i].rules {
		c.takeLater(i, rule, 2, true)
		c.takeSentence(i, rule, true)
	}
}

// takeLater takes the later requests that have most of a sentence's rare words.
// Whatever lifts a rule is likely to name its subject, in any language.
func (c *chooser) takeLater(i int, sentence string, most int, ruling bool) {
	rare := c.analyzer.Content(sentence)
	all := len(rare)
	for word := range rare {
		if c.holders[word] > max(4, len(c.turns)/20) || len(word) < 3 {
			delete(rare, word)
		}
	}
	var later []int
	for j := len(c.turns) - 1; j > i; j-- {
		// One word in common means something only between short texts.
		if shared := rare.Shared(c.words[j]); shared > 0 && shared*shared*60 >= all*len(c.words[j]) {
			later = append(later, j)
		}
	}
	slices.SortStableFunc(later, func(a, b int) int { return cmp.Compare(rare.Shared(c.words[b]), rare.Shared(c.words[a])) })
	for _, j := range later[:min(len(later), most)] {
		best, shared := "", 0
		for b := range prose.Blocks(c.turns[j].request) {
			for _, candidate := range prose.Sentences(b.Text) {
				if count := rare.Shared(c.analyzer.Content(candidate)); count > shared {
					best, shared = candidate, count
				}
			}
		}
		if best != "" {
			c.takeSentence(j, best, ruling)
		}
	}
}

func (c *chooser) inOrder() (all []*quoted) {
	for i := range c.turns {
		if q := c.chosen[i]; q != nil {
			all = append(all, q)
		}
	}
	return all
}
