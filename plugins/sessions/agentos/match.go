package agentos

import (
	"slices"
	"strings"
)

// An accomplishment completes an item when it has the item's whole title, the
// words around the title say that it is done, and no word says otherwise. Any
// wording that is not known to mean this ticks nothing.

const (
	// A longer title or accomplishment, in words and marks, is never a clear case.
	longestTitle = 32
	longestClaim = 200
)

// names finds items by the ways in which their titles can be said.
type names struct {
	items []item
	// byKey holds indexes of items.
	byKey map[string][]int
}

// key ignores where words part, so "web sockets" is "WebSocket".
func key(words []word) string {
	var joined strings.Builder
	for _, w := range words {
		if !w.isMark() && w.text != "and" {
			joined.WriteString(w.stem)
		}
	}
	return joined.String()
}

func indexNames(items []item) names {
	index := names{items: items, byKey: map[string][]int{}}
	for i, item := range items {
		for _, wording := range wordings(item) {
			if key := key(wording); key != "" && !slices.Contains(index.byKey[key], i) {
				index.byKey[key] = append(index.byKey[key], i)
			}
		}
	}
	return index
}

func wordings(item item) [][]word {
	title := splitWords(item.title)
	// A sub-item of one word, such as "Google", means nothing without its parent.
	if len(title) == 0 || len(title) == 1 && item.depth > 1 {
		return nil
	}
	all := [][]word{title, slices.Concat(title, splitWords(item.description))}
	if len(title) > 1 && making[title[0].text] && !strings.HasSuffix(title[0].text, "ed") { // "Add dark mode"
		title = title[1:]
		all = append(all, title)
	}
	if last := len(title) - 1; genericEndings[title[last].text] && last > 0 {
		all = append(all, slices.Concat(title[last:], splitWords("for"), title[:last]))
		if last > 1 { // but "Customer support" is not "customers"
			all = append(all, title[:last])
		}
	}
	if len(title) == 3 && (title[1].text == "to" || title[1].text == "for") { // "Export to CSV" is "CSV export"
		all = append(all, []word{title[2], title[0]})
	}
	return all
}

// mention is a run of an accomplishment's words that names items.
type mention struct {
	start, end int
	items      []int
}

// mentions takes the longest name at each place.
func (n names) mentions(words []word) []mention {
	var found []mention
	for start := 0; start < len(words); start++ {
		for end := min(len(words), start+longestTitle); end > start && !isEdge(words[start]); end-- {
			if items := n.byKey[key(words[start:end])]; items != nil && !isEdge(words[end-1]) {
				found, start = append(found, mention{start, end, items}), end-1
				break
			}
		}
	}
	return found
}

func isEdge(w word) bool { return w.isMark() || w.text == "and" }

// completedBy returns, for each thing that the accomplishment completes, the items of that name.
func (n names) completedBy(accomplishment string) [][]int {
	words := splitWords(accomplishment)
	if len(words) > longestClaim || strings.Contains(accomplishment, "~~") {
		return nil
	}
	claim := claim{words: words, mentions: n.mentions(words)}
	var completed [][]int
	for _, mention := range claim.mentions {
		if claim.completes(mention, n.items[mention.items[0]]) {
			completed = append(completed, mention.items)
		}
	}
	return completed
}

// claim is one accomplishment.
type claim struct {
	words    []word
	mentions []mention
}

func (c claim) completes(m mention, item item) bool {
	name := c.words[m.start:m.end]
	verb, ok := c.verbBefore(m.start)
	if !ok || c.hedged(name) {
		return false
	}
	if verb.text == "" && name[0].isVerb() && strings.HasSuffix(name[0].text, "ed") || name[0].completes() && len(name) > 1 {
		verb = name[0] // the title has its own: "Fixed the login loop"
	}
	at := m.end
	for ; at < len(c.words); at++ {
		if w := c.words[at]; w.completes() && !isInfinitive(w) && c.isClosing(at) {
			verb = w // "Dark mode is done"
		} else if !fillers[w.text] && (w.text != ":" || !c.isClosing(at+1)) {
			break
		}
	}
	// "Added unit tests" does not say that the item "Unit tests" needs no more.
	if !finishing[verb.text] && !slices.ContainsFunc(name, func(w word) bool { return !aspects[w.text] && !isEdge(w) && !w.completes() }) {
		return false
	}
	if verb.text == "" { // a bare title counts only on its own
		return m.start == 0 && !slices.ContainsFunc(c.words[at:], func(w word) bool { return w.text != "." })
	}
	return c.leavesWhole(at, item)
}

// isClosing reports whether only verbs of completion and fillers stand from at to the phrase's end.
func (c claim) isClosing(at int) bool {
	phrase := c.words[at:c.phraseEnd(at)]
	return len(phrase) > 0 && !slices.ContainsFunc(phrase, func(w word) bool { return !w.completes() && !fillers[w.text] })
}

func (c claim) phraseEnd(at int) int {
	for at < len(c.words) && !c.endsPhrase(at) {
		at++
	}
	return at
}

func (c claim) endsPhrase(at int) bool {
	return (joints[c.words[at].text] || c.words[at].text == ".") && !c.inMention(at)
}

func (c claim) inMention(at int) bool {
	return slices.ContainsFunc(c.mentions, func(m mention) bool { return m.start <= at && at < m.end })
}

// verbBefore finds the verb whose direct object begins at start, which may be
// shared along a list. It is not ok if anything else leads up to that place.
func (c claim) verbBefore(start int) (verb word, ok bool) {
	inList, ofRoadmap := false, false
	for at := start - 1; at >= 0 && c.words[at].text != "."; at-- {
		switch w := c.words[at]; {
		case w.completes():
			return w, c.beginsPhrase(at) && (!ofRoadmap || finishing[w.text]) // an item that was "added" is not done
		case w.text == "roadmap", w.text == "item":
			ofRoadmap = true
		case checks[w.text] && !inList && at >= 2 && joints[c.words[at-1].text] && c.words[at-2].completes():
		case joints[w.text]:
			inList = true
		case fillers[w.text], w.text == ":" && !inList:
		case !inList:
			return verb, false
		case c.inMention(at):
		case w.isVerb(), prepositions[w.text], strings.HasSuffix(w.text, "ing") && c.beginsPhrase(at):
			return verb, false
		}
	}
	return verb, true
}

// beginsPhrase tells "we added" from "decided to add" and "the vendor added".
func (c claim) beginsPhrase(at int) bool {
	for at--; at >= 0; at-- {
		switch w := c.words[at]; {
		case joints[w.text]:
			// In "agreed to design and build X", the second verb is no more done than the first.
			return !isInfinitive(c.words[at+1]) || !slices.ContainsFunc(c.words[:at], func(earlier word) bool { return earlier.text == "to" })
		case w.text == ".":
			return true
		case !fillers[w.text] && !w.completes() && w.text != ":":
			return false
		}
	}
	return true
}

func isInfinitive(w word) bool {
	return !strings.HasSuffix(w.text, "ed") && !slices.Contains([]string{"built", "wrote", "written", "done", "complete"}, w.text)
}

// leavesWhole reports whether the words from at on, after a name, do not narrow it.
func (c claim) leavesWhole(at int, item item) bool {
	if at == len(c.words) {
		return true
	}
	rest := c.words[at+1 : c.phraseEnd(at+1)]
	switch next := c.words[at].text; {
	case next == ".":
		return true
	case joints[next]:
		return c.standsApart(at + 1)
	case next == ":":
		return !slices.ContainsFunc(rest, isAspect) || describes(item, rest)
	case means[next]:
		return true
	case prepositions[next]: // "for uploads" narrows it, unless the item says so too
		return len(rest) > 0 && describes(item, rest)
	}
	return false
}

// standsApart reports whether the rest of a list shares no noun with what came
// before it, as it does in "login and logout tests".
func (c claim) standsApart(at int) bool {
	for at < len(c.words) && (joints[c.words[at].text] || fillers[c.words[at].text]) {
		at++
	}
	if at == len(c.words) || c.words[at].isVerb() && !c.inMention(at) || means[c.words[at].text] {
		return true
	}
	end := c.phraseEnd(at)
	phrase := c.words[at:end]
	for _, m := range c.mentions {
		if m.start == at {
			phrase = c.words[m.end:end]
		}
	}
	if i := slices.IndexFunc(phrase, func(w word) bool { return means[w.text] || fillers[w.text] || w.completes() }); i >= 0 {
		phrase = phrase[:i]
	}
	if len(phrase) > 1 || len(phrase) == 1 && c.inMention(at) {
		return false
	}
	return end == len(c.words) || c.words[end].text == "." || c.standsApart(end)
}

func isAspect(w word) bool { return aspects[w.text] }

func describes(item item, words []word) bool {
	description := splitWords(item.description)
	return !slices.ContainsFunc(words, func(w word) bool {
		return !w.isMark() && !slices.ContainsFunc(description, func(d word) bool { return d.stem == w.stem })
	})
}

// hedged looks at the whole accomplishment, less the titles in it and a phrase
// that tells of starting something else.
func (c claim) hedged(name []word) bool {
	refersBack := func(w word) bool {
		return pronouns[w.text] || aspects[w.text] || slices.ContainsFunc(name, func(n word) bool { return n.stem == w.stem })
	}
	for at := 0; at < len(c.words); at++ {
		end := c.phraseEnd(at)
		if beginnings[c.words[at].text] && end > at+1 && !slices.ContainsFunc(c.words[at:end], refersBack) && (at == 0 || c.endsPhrase(at-1)) {
			at = end
		} else if !c.inMention(at) && (c.words[at].hedges() || removals[c.words[at].text] && slices.ContainsFunc(c.words[at:end], refersBack)) {
			return true
		}
	}
	return false
}
