package sessions

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/carryover/carryover/plugins/sessions/gitrepo"
	"github.com/carryover/carryover/plugins/sessions/record"
)

const messageWidth = 72

var (
	// typed matches a title that is a conventional subject already.
	typed = regexp.MustCompile(`^(?:feat|fix|docs|test|refactor|perf|build|ci|chore|style|revert)(?:\([\w./-]+\))?!?: \S`)
	// commitTypes are tried in order on the title. What matches none is a chore.
	commitTypes = []struct {
		name string
		cue  string
	}{
		{"docs", `(?i)^(?:document(?:ed)?\b|(?:add|updat|wr[io]t|rewr[io]t|improv)\w* (?:\w+ ){0,2}(?:docs|documentation|readme|changelog)\b)`},
		{"test", `(?i)^(?:test(?:ed)?\b|(?:add|updat|wr[io]t|improv)\w* (?:\w+ ){0,2}tests\b)`},
		{"fix", `(?i)^(?:fix|repair|resolv|correct|patch|debug)|\bfixed$`},
		{"refactor", `(?i)^(?:refactor|renam|restructur|simplif|extract|reorgani[sz]|rewr[io]t)`},
		{"perf", `(?i)^(?:optimi[sz]|sped up|speed up)`},
		{"feat", `(?i)^(?:implement|add(?:ed|s)?\b|creat|buil[dt]|introduc|support|ship|finish|complet|enabl|integrat)`},
	}
	// special matches a line that git would take for our trailer, or for the start of a patch.
	special = regexp.MustCompile(`(?im)^(?:---|diff -|Index: |carryover-session\b)`)
)

// commitMessage is the same for every attempt at a record's commit.
func commitMessage(r record.Record) string {
	const longestBody = 2000
	body := r.Summary
	if len(r.Accomplishments) > 1 && !containsAll(r.Summary, r.Accomplishments) {
		body += "\n\n- " + strings.Join(r.Accomplishments, "\n- ")
	}
	if len(body) > longestBody {
		body = strings.ToValidUTF8(body[:longestBody], "") + "…\n\nThe rest is in the session's record."
	}
	body = special.ReplaceAllString(wrap(body), "> $0")
	return subject(r.Title()) + "\n\n" + body + "\n\n" + gitrepo.Trailer + r.ID
}

func containsAll(text string, items []string) bool {
	text = strings.ToLower(text)
	for _, item := range items {
		if !strings.Contains(text, strings.ToLower(item)) {
			return false
		}
	}
	return true
}

func subject(title string) string {
	title = strings.TrimRight(title, ".:")
	if typed.MatchString(title) {
		return record.Shorten(title, messageWidth)
	}
	title = strings.TrimPrefix(strings.TrimPrefix(title, "We "), "I ")
	kind := "chore"
	for _, t := range commitTypes {
		if regexp.MustCompile(t.cue).MatchString(title) {
			kind = t.name
			break
		}
	}
	// A name such as OAuth or API keeps its capital.
	word, _, _ := strings.Cut(title, " ")
	if first, size := utf8.DecodeRuneInString(word); word != "" && word[size:] == strings.ToLower(word[size:]) {
		title = string(unicode.ToLower(first)) + title[size:]
	}
	return record.Shorten(kind+": "+title, messageWidth)
}

// wrap breaks long lines between words, as commit linters ask.
func wrap(text string) string {
	var wrapped strings.Builder
	for line := range strings.Lines(text) {
		column := 0
		for i, word := range strings.Split(line, " ") {
			width := utf8.RuneCountInString(strings.TrimSuffix(word, "\n"))
			switch {
			case i == 0:
			case column > 0 && column+1+width > messageWidth:
				wrapped.WriteByte('\n')
				column = 0
			default:
				wrapped.WriteByte(' ')
				column++
			}
			wrapped.WriteString(word)
			column += width
		}
	}
	return wrapped.String()
}
