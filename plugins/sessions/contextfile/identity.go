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
	titles := map[title]bool{}
	says := make([]string, len(units))
	wholes := map[int]*strings.Builder{}
	for i, u := range units {
		if len(u.under) > 0 && u.under[0].level == 1 {
			titles[u.under[0]] = true
		}
		if says[i] = from.move(u, ".").key; u.kind != fence && u.kind != indented {
			says[i] = looseKey(u.kind, says[i])
		}
		if u.whole > 0 {
			if wholes[u.whole] == nil {
				wholes[u.whole] = &strings.Builder{}
			}
			wholes[u.whole].WriteString(says[i] + "\n")
		}
	}
	sums := map[int]string{}
	for whole, all := range wholes {
		sums[whole] = digest(all.String())
	}
	for i, j := range leadIns(units) {
		u := &units[i]
		own := "\x00" + sums[u.whole] + "\x00" + says[i]
		if u.kind == heading && u.whole == 0 {
			own = "" // it is the last of its headings
		} else if j >= 0 {
			own += "\x00" + digest(text.Key(says[j]))
		}
		u.ids = []string{place(u.under) + own}
		// Copies of one file often differ in their title.
		if len(u.under) > 0 && u.under[0].level == 1 && (len(titles) == 1 && len(u.under) > 1 || namesAFile().MatchString(u.under[0].text)) {
			u.ids = append(u.ids, place(u.under[1:])+own)
		}
	}
}

var namesAFile = lazy.Pattern(`(?i)\b(?:claude|gemini|agents?|codex|cursor|copilot|ai)\b|^\W*(?:(?:project|repository|coding)\W+)?(?:rules|instructions|guidelines|context)\W*$`)

func place(under []title) string {
	var path strings.Builder
	for _, t := range under {
		path.WriteString(text.Key(t.text) + "\n")
	}
	return path.String()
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
