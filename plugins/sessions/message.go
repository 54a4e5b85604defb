package sessions

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/carryover/carryover/plugins/internal/lazy"
	"github.com/carryover/carryover/plugins/internal/prose"
	"github.com/carryover/carryover/plugins/internal/record"
	"github.com/carryover/carryover/plugins/internal/text"
	"github.com/carryover/carryover/plugins/sessions/gitrepo"
)

const (
	messageWidth = 72
	longestBody  = 2000
	// longestLine is commitlint's limit of 100, less a mark of quotation.
	longestLine = 98
)

var (
	// typed matches a title that is a conventional subject already.
	typed = lazy.Pattern(`^((?i:feat|fix|docs|test|refactor|perf|build|ci|chore|style|revert))((?:\([\w./, -]{1,30}\))?!?): (\S.*)`)
	// speaker matches the "I have" or "We" before what was done.
	speaker = lazy.Pattern(`^(?:I|We)(?:['’](?:ve|m|re)| have)? +\b`)
	// commitTypes are tried in order on the title. What matches none is a chore.
	commitTypes = []struct {
		name string
		cue  func() *regexp.Regexp
	}{
		{"docs", lazy.Pattern(`(?i)^(?:document(?:ed)?\b|(?:add|updat|wr[io]t|rewr[io]t|improv)\w* (?:\w+ ){0,2}(?:docs|documentation|readme|changelog)\b)`)},
		{"test", lazy.Pattern(`(?i)^(?:test(?:ed)?\b|(?:add|updat|wr[io]t|improv)\w* (?:\w+ ){0,2}tests\b)`)},
		{"fix", lazy.Pattern(`(?i)^(?:fix|repair|resolve?|correct|patch|debugg?)(?:e?s|ed|ing)?(?:[ ,:]|$)| fixed$`)},
		{"refactor", lazy.Pattern(`(?i)^(?:refactor|renam|restructur|simplif|extract|reorgani[sz]|rewr[io]t)`)},
		{"perf", lazy.Pattern(`(?i)^(?:optimi[sz]|sped up|speed up)`)},
		{"feat", lazy.Pattern(`(?i)^(?:implement|add(?:ed|s)?\b|creat|buil[dt]|introduc|support|ship|finish|complet|enabl|integrat)`)},
	}
	// echoes match, for a type, the words at the start of a subject that only say the type again.
	echoes = map[string]func() *regexp.Regexp{
		"fix":      echo(`fix(?:e[sd]|ing)?(?: up| for)?`),
		"refactor": echo(`refactor(?:ed|ing)?(?: of)?`),
		"test":     echo(`tested`),
		"docs":     echo(`documented`),
	}
	// special matches a line that git would take for our trailer, or for the start of a patch.
	special = lazy.Pattern(`(?im)^(?:---|diff -|Index: |carryover-session\b)`)
	// endsInTrailers matches a message whose last paragraph, not being its first, holds only trailers.
	endsInTrailers = lazy.Pattern(`\n(?:\n(?:[\w-]+|BREAKING CHANGE): .+(?:\n[ \t].*)*)+$`)
)

func echo(verb string) func() *regexp.Regexp {
	return lazy.Pattern(`(?i)^(?:` + verb + `(?:[,:]? (?:and )?|$))+(?:(?:the|an?) )?`)
}

// commitMessage is the given message, or else one that is made from the record
// and meets commitlint's conventional rules. The trailer ends either.
func commitMessage(r record.Record, given string) string {
	trailer := gitrepo.Trailer + r.ID
	if endsInTrailers().MatchString(given) { // git and the forges read only the last paragraph
		return given + "\n" + trailer
	} else if given != "" {
		return given + "\n\n" + trailer
	}
	body := r.Summary
	if len(body) <= longestBody && len(r.Accomplishments) > 1 && !containsAll(r.Summary, r.Accomplishments) {
		body += "\n\n- " + strings.Join(r.Accomplishments, "\n- ")
	}
	if len(body) > longestBody {
		body = strings.ToValidUTF8(body[:longestBody], "") + "…\n\nThe rest is in the session's record."
	}
	return strings.TrimSuffix(header(r.Title())+"\n\n"+special().ReplaceAllString(wrap(body), "> $0"), "\n\n") + "\n\n" + trailer
}

// onlyWhatWasDone is what a commit may tell of a record that stays in the home: its
// accomplishments or, with none, the summary's first sentence, less any that states an item.
func onlyWhatWasDone(r record.Record) record.Record {
	done := r.Accomplishments
	if len(done) == 0 {
		done = prose.Sentences(r.Title())
		done = done[:min(1, len(done))]
	}
	items, size := slices.Concat(r.Decisions, r.Blockers, r.NextSteps, r.Rules), 0
	done = slices.DeleteFunc(slices.Clone(done), func(said string) bool {
		if size += len(said) + len("\n- "); size > longestBody && size > len(said)+len("\n- ") {
			return true
		}
		picked := prose.Pick(said)
		return len(picked.Decisions)+len(picked.Blockers)+len(picked.Steps) > 0 ||
			slices.ContainsFunc(items, func(item string) bool { return strings.Contains(text.Key(said), text.Key(item)) })
	})
	told := record.Record{ID: r.ID, Accomplishments: done}
	if len(done) == 0 {
		told.Accomplishments = []string{"Save work"}
	} else if len(done) > 1 {
		told.Summary = "- " + strings.Join(done, "\n- ")
	}
	return told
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

// header is the message's first line.
func header(title string) string {
	kind, scope, subject := "chore", "", strings.TrimRight(speaker().ReplaceAllString(title, ""), ".: ")
	if parts := typed().FindStringSubmatch(subject); parts != nil {
		// A later "): " would be read as the end of the scope.
		kind, scope, subject = strings.ToLower(parts[1]), parts[2], strings.ReplaceAll(parts[3], "): ", "), ")
	} else {
		for _, t := range commitTypes {
			if t.cue().MatchString(subject) {
				kind = t.name
				break
			}
		}
	}
	if echo, has := echoes[kind]; has {
		subject = echo().ReplaceAllString(subject, "")
	}
	line := kind + scope + ": " + uncapitalised(cmp.Or(subject, "the session's work"))
	for limit := messageWidth; ; limit-- {
		if short := text.Shorten(line, limit); width(short) <= longestLine {
			return short
		}
	}
}

// uncapitalised keeps a subject from starting with a capital. A name such as
// OAuth or API keeps its letters, and is set as code.
func uncapitalised(subject string) string {
	first, size := utf8.DecodeRuneInString(subject)
	lower := unicode.ToLower(first)
	word := subject[:len(subject)-len(strings.TrimLeftFunc(subject, isNameRune))]
	switch {
	case !unicode.In(first, unicode.Lu, unicode.Lt, unicode.Ll):
		return subject
	// To commitlint, a letter that has no other case, or takes two UTF-16 units, is a capital.
	case unicode.ToUpper(lower) != lower && utf16.RuneLen(lower) == 1 && (first == lower || word[size:] == strings.ToLower(word[size:])):
		return string(lower) + subject[size:]
	}
	word, rest, _ := strings.Cut(subject, " ")
	name := strings.TrimRight(word, ",:;")
	return strings.TrimSpace("`" + name + "`" + word[len(name):] + " " + rest)
}

func isNameRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' }

// width counts as commitlint does, in UTF-16 units.
func width(text string) int { return len(utf16.Encode([]rune(text))) }

// wrap breaks long lines between words. It breaks a word that no line can
// hold, as in a script without spaces, unless that is an address.
func wrap(text string) string {
	var lines []string
	for paragraph := range strings.SplitSeq(text, "\n") {
		line := ""
		for i, word := range strings.Split(paragraph, " ") {
			switch {
			case i == 0:
				line = word
			case line != "" && width(line)+1+width(word) > messageWidth:
				lines, line = append(lines, line), word
			default:
				line += " " + word
			}
			for width(line) > longestLine && !address().MatchString(line) {
				cut := breakPoint(line)
				lines, line = append(lines, line[:cut]), line[cut:]
			}
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

var address = lazy.Pattern(`\bhttps?://\S`)

// breakPoint is where to break a long word: before the first character past the width that starts a letter.
func breakPoint(word string) int {
	column := 0
	for at, r := range word {
		if column >= messageWidth && !unicode.IsMark(r) || column >= longestLine-1 {
			return at
		}
		column += utf16.RuneLen(r)
	}
	return len(word)
}
