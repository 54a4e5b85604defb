package contextfile

import (
	"slices"
	"strconv"
	"strings"

	"github.com/carryover/carryover/plugins/internal/lazy"
	"github.com/carryover/carryover/plugins/internal/text"
)

// identify gives each of a file's units the ids by which another file's unit is
// the same rule: the same words, headings and lead-in, and the same links.
func identify(units []unit, from folder) {
	says := make([]string, len(units))
	wholes := map[int][]string{}
	for i, u := range from.move(units, ".", nil) {
		if says[i] = u.key; u.kind != fence && u.kind != indented {
			says[i] = looseKey(u.kind, u.key)
		}
		if u.whole > 0 {
			wholes[u.whole] = append(wholes[u.whole], says[i])
		}
	}
	sums := map[int]string{}
	for whole, all := range wholes {
		sums[whole] = digest(strings.Join(all, "\n"))
	}
	places, leadSums := placesOf(units), map[int]string{}
	for i, j := range leadIns(units) {
		if j >= 0 && leadSums[j] == "" {
			leadSums[j] = digest(text.Key(says[j]))
		}
		u := &units[i]
		own := "\x00" + sums[u.whole] + "\x00" + says[i] + "\x00" + leadSums[j]
		if u.kind == heading && u.whole == 0 {
			own = "" // it is the last of its headings
		}
		u.ids = []string{places[i].whole + own, places[i].untitled + own}
	}
}

var namesAFile = lazy.Pattern(`(?i)\b(?:claude|gemini|agents?|codex|cursor|copilot|ai)\b|^\W*(?:(?:project|repository|coding)\W+)?(?:rules|instructions|guidelines|context)\W*$`)

// place stands for the headings above a unit, whatever their level and letter case. Copies of one
// file often differ in their title, so untitled leaves that out where it says nothing of the unit.
type place struct{ whole, untitled string }

func placesOf(units []unit) []place {
	// Each heading is read once, as many units may stand under a long one.
	sums, namesFile, titles := map[title]string{}, map[title]bool{}, 0
	for _, u := range units {
		for _, t := range u.under {
			if sums[t] == "" {
				if sums[t] = digest(text.Key(t.text)); t.level == 1 {
					namesFile[t], titles = namesAFile().MatchString(t.text), titles+1
				}
			}
		}
	}
	places := make([]place, len(units))
	for i, u := range units {
		for depth, t := range u.under {
			if places[i].whole += sums[t]; depth > 0 || t.level > 1 || !namesFile[t] && (titles > 1 || len(u.under) == 1) {
				places[i].untitled += sums[t]
			}
		}
	}
	return places
}

// rules is a set of units, by their ids.
type rules map[string]bool

func (r rules) add(units []unit) {
	for _, u := range units {
		for _, id := range u.ids {
			r[id] = true
		}
	}
}

func (r rules) has(u unit) bool {
	return slices.ContainsFunc(u.ids, func(id string) bool { return r[id] })
}

// markWholes numbers the runs of units that make sense only together: what a
// pair of tags wraps, and a numbered list with what stands between its steps.
func markWholes(units []unit, lines []line) {
	wrapped := make([]int, len(lines))
	for _, w := range wrappers(lines) {
		for i := w.first; i <= w.last; i++ {
			wrapped[i] = lines[w.first].Number
		}
	}
	lastStep := -1
	for i := range units {
		u := &units[i]
		first := u.line - lines[0].Number
		if u.whole = slices.Max(wrapped[first : first+u.length]); u.whole > 0 {
			// A tag that follows a line of text, or another tag, shares a unit with it.
			if i > 0 && wrapped[first] > 0 && wrapped[first] == wrapped[units[i-1].line-lines[0].Number+units[i-1].length-1] {
				u.whole = units[i-1].whole
			}
			u.wrapped, lastStep = true, -1
			continue
		}
		number, isStep := stepNumber(*u)
		switch {
		case u.kind == heading:
			lastStep = -1
		case isStep && lastStep >= 0 && (lastStep == i-1 || number > 1):
			for j := lastStep + 1; j <= i; j++ {
				units[j].whole = units[lastStep].whole
			}
			lastStep = i
		case isStep:
			u.whole, lastStep = u.line, i
		}
	}
}

func stepNumber(u unit) (int, bool) {
	if u.kind != item {
		return 0, false
	}
	number, err := strconv.Atoi(strings.Trim(u.text[:itemWidth(u.text)], " \t.)"))
	return number, err == nil
}
