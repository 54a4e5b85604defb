package search

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/carryover/carryover/plugins/internal/markdown"
	"github.com/carryover/carryover/plugins/search/query"
)

// These count bytes.
const (
	maxResult  = 19_000 // and a message
	maxWarning = 400
	maxExcerpt = 400
	// maxLead is the most that an excerpt shows before the match.
	maxLead = 160
)

type hit struct {
	Kind    string `json:"kind"`
	Title   string `json:"title"`
	Path    string `json:"path"`
	Line    int    `json:"line"`
	Date    string `json:"date,omitempty"`
	Status  string `json:"status,omitempty"`
	Excerpt string `json:"excerpt"`
}

// fill adds as many hits as the limit and the size of a result allow.
func (r *result) fill(best []found, limit int, kind string, remarks []string) {
	room := maxResult - encodedSize(r)
	for _, f := range best[:min(len(best), limit)] {
		h := f.hit()
		h.Kind = cmp.Or(kind, h.Kind) // among sessions, a session's decision is a part of it
		if room -= encodedSize(h) + 1; room < 0 && len(r.Hits) > 0 {
			break
		}
		r.Hits = append(r.Hits, h)
	}
	switch shown := len(r.Hits); {
	case shown == len(best):
		if shown == 0 && len(remarks) == 0 {
			remarks = append(remarks, "Nothing matches. Try other words, or no quotation marks, kind or since.")
		}
	case shown == limit && limit < maxLimit:
		remarks = append(remarks, "There are more hits: raise limit, or narrow the search with more words, kind or since.")
	default:
		remarks = append(remarks, fmt.Sprintf("Only the best %d hits fit: narrow the search with more words, kind or since.", shown))
	}
	r.Message = strings.Join(remarks, " ")
}

func encodedSize[T hit | *result](value T) int {
	encoded, _ := json.Marshal(value) // strings and numbers always encode
	return len(encoded)
}

// remarks says where the search was not for quite what was asked.
func remarks(q *query.Query, wordless bool) []string {
	var said []string
	if wordless {
		said = append(said, "The query has no words; punctuation is not indexed.")
	}
	if len(q.Guessed) > 0 {
		said = append(said, fmt.Sprintf("Nothing has the word %s, so near words were searched for.", strings.Join(q.Guessed, " or ")))
	}
	if q.PhraseMissing {
		said = append(said, "Nothing has the quoted phrase, so its words were searched for.")
	}
	if q.Cut {
		said = append(said, fmt.Sprintf("Only the first %d words were searched for.", query.MaxClauses))
	}
	return said
}

func (f found) hit() hit {
	h := hit{Kind: f.Kind, Title: f.Title, Path: f.Path, Line: f.Line, Status: f.Status}
	if !f.Date.IsZero() {
		h.Date = f.Date.Format(time.RFC3339)
	}
	if f.wholeDecision() {
		h.Excerpt = strings.TrimSpace(strings.Map(printable, f.Text))
		return h
	}
	at := f.At
	if at < 0 { // only the title matches, so show how the text begins
		_, body := markdown.SplitFrontMatter(f.Text)
		if at = len(f.Text) - len(strings.TrimLeftFunc(body, unicode.IsSpace)); at == len(f.Text) {
			at = 0
		}
	}
	h.Line += strings.Count(f.Text[:at], "\n")
	h.Excerpt = excerpt(f.Text, at)
	return h
}

// excerpt is the text around an offset, on one line. An ellipsis marks each cut
// but one at the start of a line.
func excerpt(text string, at int) string {
	start, mark := strings.LastIndexByte(text[:at], '\n')+1, ""
	if at-start > maxLead {
		for start, mark = at-maxLead, "…"; !utf8.RuneStart(text[start]); {
			start++
		}
		start += strings.IndexByte(text[start:at], ' ') + 1
	}
	var shown strings.Builder
	for word := range strings.FieldsFuncSeq(text[start:], func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }) {
		if shown.WriteString(word + " "); shown.Len() > maxExcerpt+1 {
			break
		}
	}
	return mark + shorten(strings.TrimSuffix(shown.String(), " "), maxExcerpt)
}

func printable(r rune) rune {
	if unicode.IsControl(r) && r != '\n' && r != '\t' {
		return ' '
	}
	return r
}

// shorten cuts text to about limit bytes, between words where it can.
func shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	text = strings.ToValidUTF8(text[:limit], "")
	if space := strings.LastIndexByte(text, ' '); space > limit*3/4 {
		text = text[:space]
	}
	return text + "…"
}
