package notes

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/carryover/carryover/plugins/internal/text"
)

const (
	// pageSize is how many characters of JSON a result's main part may take.
	pageSize      = 16_000
	maxWarnings   = 8
	maxCandidates = 25
	maxQuoted     = 200
)

// warnings collects what went wrong without failing the call.
type warnings struct {
	mu    sync.Mutex
	first []string
	more  int
}

func (w *warnings) add(format string, values ...any) {
	w.addWhole(clip(fmt.Sprintf(format, values...), 2*maxQuoted))
}

// addNaming ends a warning with a list of titles, for which it has more room.
func (w *warnings) addNaming(warning string, titles []string) {
	w.addWhole(clip(warning, 2*maxQuoted) + " " + quoteAll(titles))
}

func (w *warnings) addWhole(warning string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.first) == maxWarnings {
		w.more++
		return
	}
	if !slices.Contains(w.first, warning) {
		w.first = append(w.first, warning)
	}
}

func (w *warnings) skipped(name string, cause error) { w.add("skipped %s: %v", quote(name), cause) }

func (w *warnings) list() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	list := slices.Sorted(slices.Values(w.first))
	if w.more > 0 {
		list = append(list, fmt.Sprintf("and %d more", w.more))
	}
	return list
}

// quote shows a user's text in a message. Unlike %q it leaves emoji, quotes
// and backslashes alone, so that the text can be passed back.
func quote(text string) string {
	return `"` + strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\t' {
			return '␣'
		}
		return r
	}, clip(text, maxQuoted)) + `"`
}

func quoteAll(texts []string) string {
	return enumerate(len(texts), func(i int) string { return quote(texts[i]) })
}

// enumerate joins the first of count items, and says how many more there are.
func enumerate(count int, item func(i int) string) string {
	var items []string
	for i := range min(count, maxCandidates) {
		items = append(items, item(i))
	}
	if count > maxCandidates {
		items = append(items, fmt.Sprintf("and %d more", count-maxCandidates))
	}
	return strings.Join(items, ", ")
}

func clip(s string, characters int) string {
	if head := text.Head(s, characters); head != s {
		return head + "…"
	}
	return s
}

func jsonLength(s string) int {
	length := len(`"",`)
	for _, r := range s {
		length += text.JSONWidth(r)
	}
	return length
}

func timestamp(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z07:00") }
