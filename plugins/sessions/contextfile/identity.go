package contextfile

import (
	"slices"
	"strconv"
	"strings"

	"github.com/carryover/carryover/plugins/internal/lazy"
	"github.com/carryover/carryover/plugins/internal/text"
)

// identify gives ids to a file's units. Two units share an id, and so are the same
// rule, if they have the same words, headings and lead-in, and link to the same files.
func identify(units []unit, from folder) {
	says := make([]string, len(units))
	groups, topTitles := map[int][]string{}, keys{}
	for i, u := range units {
		if len(u.under) > 0 && u.under[0].level == 1 {
			topTitles[u.under[0].sum] = true
		}
		if says[i] = from.move(u, ".").key; u.kind != fence && u.kind != indented {
			says[i] = looseKey(u.kind, says[i])
		}
		if u.group > 0 {
			groups[u.group] = append(groups[u.group], says[i])
		}
	}
	sums := map[int]string{}
	for group, all := range groups {
		sums[group] = digest(strings.Join(all, "\n"))
	}
	leadSums := map[int]string{}
	for i, j := range leadIns(units) {
		if j >= 0 && leadSums[j] == "" {
			leadSums[j] = digest(text.Key(says[j]))
		}
		u := &units[i]
		own := "\x00" + sums[u.group] + "\x00" + says[i] + "\x00" + leadSums[j]
		if u.kind == heading && u.group == 0 {
			own = "" // it is the last of its headings
		}
		u.ids = []string{place(u.under) + own}
		// Copies of one file often differ in their title.
		if len(u.under) > 0 && u.under[0].level == 1 && (len(topTitles) == 1 && len(u.under) > 1 || u.under[0].namesFile) {
			u.ids = append(u.ids, place(u.under[1:])+own)
		}
	}
}

var namesAFile = lazy.Pattern(`(?i)\b(?:claude|gemini|agents?|codex|cursor|copilot|ai)\b|^\W*(?:(?:project|repository|coding)\W+)?(?:rules|instructions|guidelines|context)\W*$`)

// place stands for some headings, whatever their level and letter case.
func place(under []title) (sums string) {
	for _, t := range under {
		sums += t.sum
	}
	return sums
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

// markGroups numbers the runs of units that make sense only together: what a
// pair of tags wraps, and a numbered list with what stands between its steps.
func markGroups(units []unit, lines []line, tags []wrapper) {
	wrapped := make([]int, len(lines))
	for _, w := range tags {
		for i := w.first; i <= w.last; i++ {
			wrapped[i] = lines[w.first].Number
		}
	}
	lastStep := -1
	for i := range units {
		u := &units[i]
		first := u.line - lines[0].Number
		if u.group = slices.Max(wrapped[first : first+u.length]); u.group > 0 {
			// A tag that follows a line of text, or another tag, shares a unit with it.
			if i > 0 && wrapped[first] > 0 && wrapped[first] == wrapped[units[i-1].line-lines[0].Number+units[i-1].length-1] {
				u.group = units[i-1].group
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
				units[j].group = units[lastStep].group
			}
			lastStep = i
		case isStep:
			u.group, lastStep = u.line, i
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
