package search

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/carryover/carryover/plugins/internal/ledger"
	"github.com/carryover/carryover/plugins/internal/markdown"
	"github.com/carryover/carryover/plugins/internal/record"
	"github.com/carryover/carryover/plugins/internal/secrets"
	"github.com/carryover/carryover/plugins/search/entry"
	"github.com/carryover/carryover/plugins/search/query"
)

// These count bytes.
const (
	maxResult  = 19_000 // and a message
	maxWarning = 400
)

// maxEnded is how many of its ended decisions and rules a session's hit names.
const maxEnded = 5

type hit struct {
	Kind    string `json:"kind"`
	Title   string `json:"title"`
	Path    string `json:"path"`
	Line    int    `json:"line"`
	Date    string `json:"date,omitempty"`
	Status  string `json:"status,omitempty"`
	Excerpt string `json:"excerpt"`

	ID          string `json:"id,omitempty"`
	ReplacedBy  string `json:"replaced_by,omitempty"`
	Replacement string `json:"replacement,omitempty"`
	WhyEnded    string `json:"why_ended,omitempty"`
	// Ended holds a session's decisions and rules that no longer stand, as its summary may tell of them in other words.
	Ended []string `json:"ended,omitempty"`

	// Session and Turn are for read_history. A record has the turn of its conversation that matches best, if one does.
	Session string `json:"session,omitempty"`
	Turn    *int   `json:"turn,omitempty"`
	Client  string `json:"client,omitempty"`

	Branch string `json:"branch,omitempty"`
	Folder string `json:"folder,omitempty"`
	// Author is given for what was not made on this machine.
	Author string `json:"author,omitempty"`
}

// fill adds as many hits as the size of a result allows.
func (r *result) fill(best []hit, more bool, remarks []string) {
	room := maxResult - encodedSize(r)
	for _, h := range best {
		if room -= encodedSize(h) + 1; room < 0 && len(r.Hits) > 0 {
			break
		}
		r.Hits = append(r.Hits, h)
	}
	switch shown := len(r.Hits); {
	case shown == len(best) && !more:
		if shown == 0 && len(remarks) == 0 {
			remarks = append(remarks, "Nothing matches. Try other words, or no quotation marks, kind or since.")
		}
	case shown == len(best) && shown < maxLimit:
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
		said = append(said, fmt.Sprintf("Only the first %d words were searched for, and a phrase only until it has had one word %d times.", query.MaxClauses, query.MaxRepeats))
	}
	return said
}

func (f found) hit(now *state) hit {
	h := hit{Title: strings.Map(printable, f.Title), Path: f.Path, Line: f.Line, Status: f.Status}
	if !f.Date.IsZero() {
		h.Date = f.Date.Format(time.RFC3339)
	}
	if f.Turn != nil {
		h.Turn, h.Client = &f.Turn.Number, f.Turn.Client
	}
	if isTurn(f.Part) {
		h.Session, h.Title, h.Excerpt = entry.SessionOf(f.Path), f.Turn.Title(), f.exchange()
		h.Line += strings.Count(f.Text[:max(f.At, 0)], "\n")
		return h
	}
	from := f.Record
	if f.item != nil {
		h.addStatus(f.item, now.successors(f.item))
		from = cmp.Or(from, f.item.Record.ID)
	}
	if e, has := now.record(from); has {
		if e.Kind != record.KindItems {
			h.Session, h.Client = now.sessionOf(e), cmp.Or(h.Client, quote(e.Client))
		}
		if h.Branch, h.Folder = quote(e.Branch), quote(e.Folder); !e.InHome {
			h.Author = quote(e.Author)
		}
	}
	if f.wholeItem() {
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
	var ended []*ledger.Item
	if f.Kind == entry.Session {
		ended = now.endedIn(f.Record)
		h.Title = withMarks(h.Title, 0, marksIn(h.Title, ended))
		for _, item := range ended {
			if (item.Kind == ledger.Decision || item.Kind == ledger.Rule) && len(h.Ended) < maxEnded {
				h.Ended = append(h.Ended, markOf(item)+quote(item.Text))
			}
		}
	}
	h.Excerpt = excerpt(f.Text, at, marksIn(f.Text, ended))
	return h
}

// addStatus adds what the ledger knows. Of an open decision, the log's own status may say more.
func (h *hit) addStatus(item *ledger.Item, successors []*ledger.Item) {
	if h.ID = item.ID; item.Status != ledger.Open || h.Status == "" {
		h.Status = string(item.Status)
	}
	if len(successors) > 0 {
		next := successors[0]
		if h.ReplacedBy, h.Replacement = next.ID, quote(next.Wording()); next.Status != ledger.Open {
			h.Replacement = markOf(next) + h.Replacement
		}
	} else if item.EndedBy != nil {
		h.WhyEnded = quote(item.EndedBy.Why)
	}
}

// quote makes a record's text fit for a result. Unlike the index, the ledger has it as it was written.
func quote(text string) string {
	if text == "" {
		return ""
	}
	return excerpt(secrets.RedactKeepingLines(text), 0, nil)
}
