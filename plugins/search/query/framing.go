package query

import (
	"slices"

	"github.com/carryover/carryover/plugins/internal/lazy"
)

// framingWeight is for a word that the answer to a question need not have.
const framingWeight = 0.2

var (
	asks = lazy.Pattern(`(?i)^\s*(?:wh(?:at|en|ere|ich|o|y)|how)\b|\?\s*$`)

	reasonTerms  = []string{"whi", "choos", "decid", "decis", "reason", "rational"}
	tellingTerms = []string{"accord", "describ", "discuss", "mention", "regard", "relat", "say", "talk", "tell"}
	sortTerms    = []string{"kind", "sort", "type"}
)

// lightenFraming lowers the words that only frame what is asked, as in "what
// kind of" and "where did we discuss". So it does a number of one or two
// digits, which says little without the word beside it.
func lightenFraming(clauses []clause, isQuestion bool) {
	for i, c := range clauses {
		term := c.forms[0][0]
		switch {
		case c.word == "":
		case isQuestion && slices.Contains(tellingTerms, term),
			isQuestion && slices.Contains(sortTerms, term) && i+1 < len(clauses) && clauses[i+1].word == "of",
			len(term) <= 2 && term[0] <= '9':
			clauses[i].weight = framingWeight
		}
	}
}
