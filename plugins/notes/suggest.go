package notes

import (
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
	"golang.org/x/text/unicode/norm"
)

const maxSuggestions = 5

// nearTitles returns the titles that wanted may have meant, the nearest first.
func nearTitles(wanted string, titles []string) []string {
	slices.Sort(titles)
	whole, base := skeleton(titleOf(wanted)), skeleton(path.Base(titleOf(wanted)))
	return nearest(titles, func(title string) int {
		// A note in another folder ranks after one that is as close in the right folder.
		return min(2*distance(whole, skeleton(title)), 2*distance(base, skeleton(path.Base(title)))+1)
	})
}

// far is the distance between texts that are not alike.
const far = 1 << 20

// nearest returns the few items at the least distance, in order.
func nearest[Item any](items []Item, distanceOf func(Item) int) (best []Item) {
	var distances []int
	for _, item := range items {
		d := distanceOf(item)
		if at, _ := slices.BinarySearch(distances, d+1); d < far && at < maxSuggestions {
			best, distances = slices.Insert(best, at, item), slices.Insert(distances, at, d)
		}
	}
	return best[:min(len(best), maxSuggestions)]
}

// distance counts the typos between two skeletons. Holding the other whole
// ranks after any number of typos that can be forgiven.
func distance(wanted, have string) int {
	if wanted == "" || have == "" {
		return far
	}
	wantedLength, haveLength := utf8.RuneCountInString(wanted), utf8.RuneCountInString(have)
	forgiven, gap := (wantedLength+2)/3, max(wantedLength-haveLength, haveLength-wantedLength)
	if gap <= forgiven {
		if typos := levenshtein.ComputeDistance(wanted, have); typos <= forgiven && typos < wantedLength {
			return typos
		}
	}
	if strings.Contains(have, wanted) || haveLength > 2 && strings.Contains(wanted, have) {
		return forgiven + gap
	}
	return far
}

// skeleton drops letter case, accents, spaces and punctuation.
func skeleton(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || unicode.IsPunct(r) || unicode.Is(unicode.Mn, r) {
			return -1
		}
		return r
	}, norm.NFD.String(fold(text)))
}
