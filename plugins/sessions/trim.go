package sessions

import (
	"fmt"
	"strings"

	"github.com/carryover/carryover/plugins/internal/text"
)

// trimmer keeps a result within what a client will show, and tells what it cut.
type trimmer struct {
	cuts []string
	// whole is for a person, who gets everything.
	whole bool
}

// fit returns the first items that together take at most room bytes.
func fit[T any](t *trimmer, name string, items []T, room int, size func(T) int) []T {
	for i, item := range items {
		if room -= size(item); room < 0 && !t.whole {
			t.cuts = append(t.cuts, fmt.Sprintf("%s shows %d of %d", name, i, len(items)))
			return items[:i:i]
		}
	}
	return items
}

func (t *trimmer) list(name string, items []string, room int) []string {
	return fit(t, name, items, room, func(item string) int { return len(item) + len(`"",`) })
}

func (t *trimmer) diff(diff string, room int) string {
	lines := strings.SplitAfter(diff, "\n")
	return strings.Join(fit(t, "diff (in lines)", lines, room, func(line string) int { return len(line) + 1 }), "")
}

// warnings bounds the warnings, and adds one for all that was cut.
func (t *trimmer) warnings(warnings []string) []string {
	const longest, room = 600, 2500
	for i, warning := range warnings {
		warnings[i] = text.Shorten(warning, longest)
	}
	if warnings = t.list("warnings", warnings, room); len(t.cuts) == 0 {
		return warnings
	}
	return append(warnings, "To keep this reply short, "+strings.Join(t.cuts, ", ")+
		". Only the reply is cut: after a real run, see the files written, `git show --stat` and `git status`.")
}
