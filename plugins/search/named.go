package search

import (
	"path"
	"slices"
	"strings"

	"github.com/carryover/carryover/plugins/internal/notename"
	"github.com/carryover/carryover/plugins/internal/text"
	"github.com/carryover/carryover/plugins/search/entry"
	"github.com/carryover/carryover/plugins/search/index"
)

// namedBonus is more than any score.
const namedBonus = 1e6

// name is a query, read as the title of what is wanted.
type name struct {
	analyzer *text.Analyzer
	// note is without what people put around a note's title, and term is its entry.TitleTerm.
	note, term string
}

func nameOf(analyzer *text.Analyzer, asked string) name {
	note := strings.TrimSuffix(strings.TrimPrefix(strings.Trim(asked, "\"“”`"), "[["), "]]")
	return name{analyzer, strings.TrimSuffix(note, ".md"), entry.TitleTerm(analyzer, asked)}
}

// bonus puts first the note with just that title, then those that have it in
// some folder, and then whatever has a title of the same words.
func (n name) bonus(part index.Part) float64 {
	title := part.Title
	if part.Kind == entry.Note {
		switch has, wanted := notename.Fold(title), notename.Fold(n.note); {
		case has == wanted:
			return 3 * namedBonus
		case strings.HasSuffix(has, "/"+wanted):
			return 2 * namedBonus
		}
		title = path.Base(title)
	}
	if entry.TitleTerm(n.analyzer, title) == n.term {
		return namedBonus
	}
	return 0
}

// withNamed adds what the query names, which the texts that mention it may have crowded out.
func (f finder) withNamed(parts []index.Part, limit int) []index.Part {
	named := f.snapshot.Named(f.name.note, limit)
	// Most queries are no title, and counting costs less than matching.
	if title := `"` + f.name.term + `"`; f.snapshot.Count(title) > 0 {
		others, _ := f.snapshot.Match(title, f.filter, limit)
		named = append(named, others...)
	}
	for _, part := range named {
		if f.name.bonus(part) > 0 && f.filter.Admits(part) && !slices.ContainsFunc(parts, func(p index.Part) bool { return p.ID == part.ID }) {
			parts = append(parts, part)
		}
	}
	return parts
}
