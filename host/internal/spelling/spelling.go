// Package spelling finds the name that somebody probably meant.
package spelling

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// longestName keeps the comparison quick whatever is passed for a name.
const longestName = 200

// Nearest returns the name that is at most three slips from word, or "". A
// short word is allowed fewer, and case and separators do not count.
func Nearest(word string, names []string) string {
	if len(word) > longestName {
		return ""
	}
	word = plain(word)
	nearest, limit := "", min(3, max(1, len(word)/3))
	for _, name := range names {
		if distance := levenshtein.ComputeDistance(word, plain(name)); distance <= limit {
			nearest, limit = name, distance-1
		}
	}
	return nearest
}

// Hint ends a message about an unknown word: the nearest name, or else all of them.
func Hint(word string, names []string) string {
	if nearest := Nearest(word, names); nearest != "" {
		return "did you mean " + nearest + "?"
	}
	if len(names) == 0 {
		return "there are none"
	}
	return "use one of: " + strings.Join(names, ", ")
}

// Same reports whether two names differ only in case and separators.
func Same(a, b string) bool { return plain(a) == plain(b) }

func plain(name string) string {
	return strings.ToLower(strings.NewReplacer("_", "", "-", "", " ", "").Replace(name))
}

// Complete returns the id that is prefix, or else the only one that starts with it. It returns "" if none does.
func Complete(prefix string, ids []string) (string, error) {
	begun := slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(ids))), func(id string) bool { return !strings.HasPrefix(id, prefix) })
	switch {
	case prefix == "" || len(begun) == 0:
		return "", nil
	case len(begun) > 1 && begun[0] != prefix:
		return "", fmt.Errorf("both %s and %s start with %s; give more of the id", begun[0], begun[1], prefix)
	}
	return begun[0], nil
}
