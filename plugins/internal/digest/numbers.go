package digest

import (
	"slices"
	"strconv"
	"strings"
)

// giveNumber notes that t is the list item being read. A new list takes the numbers over.
func (b *taskBoard) giveNumber(t *task) {
	if b.number == 0 {
		return
	}
	for _, old := range b.tasks {
		if old.message != b.message {
			old.number = 0
		}
	}
	t.number = b.number
}

// numbered finds the tasks that "step 2", "items 1-3" or "do 1 and 2" refers to.
func (b *taskBoard) numbered(wording phrase) (named []*task) {
	var numbers phrase
	if at := wording.index(step); at >= 0 {
		numbers = wording.after(at)
	} else if at = slices.IndexFunc(wording.words, isNumber); at >= 0 && wording.onlyNumbers() && !wording.has(working) {
		// In "2 passed" and "fixed 2" the number is a count.
		if lead := wording.upTo(at).skip(filler); lead.imperative() || lead.empty() && wording.has(auxiliary) {
			numbers = wording.from(at)
		}
	}
	previous := 0
	for _, w := range numbers.words {
		number, err := strconv.Atoi(w.key)
		if err != nil && w.cues&and == 0 {
			break
		}
		from := number
		if strings.HasSuffix(wording.source[:w.start], "-") || strings.HasSuffix(wording.source[:w.start], "–") {
			from = previous + 1
		}
		for _, t := range b.tasks {
			if t.number > 0 && from <= t.number && t.number <= number {
				named = append(named, t)
			}
		}
		previous = number
	}
	return named
}

// onlyNumbers finds "do 1 and 2" and "steps 1-3 are done", which name their subject by numbers alone.
func (p phrase) onlyNumbers() bool {
	return !p.has(negation) && p.withoutCues(step).len() > 0 && !slices.ContainsFunc(p.words, func(w word) bool {
		return !w.joined && w.cues&(grammar|step) == 0 && !isNumber(w)
	})
}

func isNumber(w word) bool { return strings.Trim(w.key, "0123456789") == "" }

// pick takes up some items of the numbered list, and puts the others off.
func (b *taskBoard) pick(picked []*task, turn int) {
	for _, t := range b.tasks {
		if slices.Contains(picked, t) {
			t.takeUp(turn)
		} else if t.number > 0 && t.standing == asked {
			t.standing = parked
		}
	}
}
