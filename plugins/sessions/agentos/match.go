package agentos

import (
	"slices"
	"unicode"

	"github.com/carryover/carryover/plugins/internal/text"
)

// An accomplishment completes items only when the whole of it has one of these forms:
//
//	TITLE
//	TITLE is done
//	Implemented TITLE, TITLE and TITLE
//	Implemented TITLE with a few plain words
//
// A missed tick is better than a wrong one, so any other wording ticks nothing.

const (
	// longestClaim is in words. A longer accomplishment is never a plain case.
	longestClaim = 100
	longestMeans = 4
)

// name is one way to say an item.
type name struct {
	words []string
	item  int
}

type names []name

func indexNames(items []item) (all names) {
	for i, item := range items {
		title := words(item.title)
		// A sub-item of one word, such as "Google", means nothing without its parent.
		if len(title) == 0 || len(title) == 1 && item.depth > 1 {
			continue
		}
		all = append(all, name{title, i}, name{slices.Concat(title, words(item.description)), i})
		if len(title) > 1 && making[title[0]] { // "Add dark mode"
			all = append(all, name{title[1:], i})
		}
	}
	return all
}

// longest returns the length of the longest name with which said begins, and the items of that name.
func (n names) longest(said []string) (length int, items []int) {
	for _, name := range n {
		size := len(name.words)
		if size < length || size > len(said) || !slices.EqualFunc(name.words, said[:size], sameWord) {
			continue
		}
		if size > length {
			length, items = size, nil
		}
		if !slices.Contains(items, name.item) {
			items = append(items, name.item)
		}
	}
	return length, items
}

// completedBy returns, for each thing that the accomplishment completes, the items of that name.
func (n names) completedBy(accomplishment string) [][]int {
	said := words(accomplishment)
	if len(said) > longestClaim {
		return nil
	}
	verb := ""
	for ; len(said) > 0; said = said[1:] {
		if completed := n.listed(said, verb); completed != nil {
			return completed
		}
		if making[said[0]] || finishing[said[0]] {
			verb = said[0]
		} else if !fillers[said[0]] {
			break
		}
	}
	return nil
}

// listed reads what follows the verb, which may be empty: titles, and then an ending.
func (n names) listed(said []string, verb string) (completed [][]int) {
	for {
		length, items := n.longest(said)
		if length == 0 || making[verb] && !slices.ContainsFunc(said[:length], func(word string) bool { return !endless[word] }) {
			return nil
		}
		completed, said = append(completed, items), said[length:]
		if verb == "" || len(said) == 0 || !isJoint(said[0]) {
			break
		}
		for len(said) > 0 && isJoint(said[0]) {
			said = said[1:]
		}
	}
	for ; len(said) > 0 && (fillers[said[0]] || finishing[said[0]] || said[0] == "implemented"); said = said[1:] {
		if !fillers[said[0]] {
			verb = said[0]
		} else if len(said) == 1 && verb == "" {
			return nil
		}
	}
	if len(said) > 0 && (verb == "" || !isMeans(said)) {
		return nil
	}
	return completed
}

func isJoint(word string) bool { return word == "," || word == "and" }

// isMeans knows "with range requests". Words such as "but", "no" and "only" are common ones.
func isMeans(said []string) bool {
	return means[said[0]] && len(said) <= 1+longestMeans && !slices.ContainsFunc(said[1:], func(word string) bool {
		return text.Common(word) || standIns[word] || !unicode.IsLetter([]rune(word + " ")[0])
	})
}
