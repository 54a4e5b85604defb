package query

import (
	"slices"

	"github.com/carryover/carryover/plugins/internal/text"
)

// Mark is the bytes of a text that match.
type Mark struct{ Start, End int }

// Marks returns where a text matches, in order and apart. Words such as "the"
// count only in a query that has no others.
func (q *Query) Marks(analyzer *text.Analyzer, text string) (marks []Mark) {
	onlyCommon := !slices.ContainsFunc(q.clauses, func(c clause) bool { return !c.common })
	for _, m := range slices.Concat(newReader(analyzer, q.clauses).read(text).matches...) {
		if q.clauses[m.cue].common && !onlyCommon {
			continue
		}
		mark := Mark{m.start, m.end}
		for len(marks) > 0 && marks[len(marks)-1].End >= mark.Start {
			last := marks[len(marks)-1]
			marks, mark = marks[:len(marks)-1], Mark{min(last.Start, mark.Start), max(last.End, mark.End)}
		}
		marks = append(marks, mark)
	}
	return marks
}
