// Package query reads a plain question, fits it to the words that an index
// holds, and ranks texts against it. Nothing in a question is syntax but
// quotation marks, and those cannot be wrong.
package query

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/carryover/carryover/plugins/internal/lazy"
	"github.com/carryover/carryover/plugins/internal/text"
)

// MaxClauses is the most words and phrases that one search looks for.
const MaxClauses = 64

// MaxRepeats is how often a phrase may have one word. Matching costs that much for each time that a text has it.
const MaxRepeats = 8

// Query is the things that a question asks for, in its order.
type Query struct {
	clauses, hints []clause
	// Cut is true when the question had more than MaxClauses, or a phrase of more words than that, or past MaxRepeats.
	Cut bool
	// Guessed lists the words that no text holds, and for which Resolve put near ones.
	Guessed []string
	// PhraseMissing is true when Resolve put a quoted phrase's words in its place.
	PhraseMissing bool
	// AsksReason is true of a question about a choice or its reason.
	AsksReason bool

	texts int // in the index
}

// clause is one thing asked for: a word, an identifier, a path or a phrase.
type clause struct {
	// forms are the ways to write it; any one will do.
	forms []form
	// word is the folded spelling of a single word or identifier.
	word string
	// verbatim holds where no other form of the word will do.
	verbatim bool
	// within is the term of the versions within this one, if it is a version.
	within string
	// parts stand in for a compound that no text holds whole.
	parts    []clause
	required bool
	common   bool

	weight float64
	texts  int // that hold it
}

// form is a run of terms that must stand together.
type form []string

// withinLimits returns as much of the run's start as MaxClauses and MaxRepeats allow.
func (f form) withinLimits() form {
	counts := map[string]int{}
	for i, term := range f {
		if counts[term]++; i == MaxClauses || counts[term] > MaxRepeats {
			return f[:i]
		}
	}
	return f
}

// Parse reads any text as a query.
func Parse(analyzer *text.Analyzer, question string) *Query {
	q := &Query{hints: hintsIn(analyzer, question)}
	isQuestion := asks().MatchString(question)
	var clauses []clause
	for question != "" {
		var plain, quoted string
		plain, quoted, question = cutQuoted(question)
		clauses = append(clauses, parseWords(analyzer, plain)...)
		if run := termsOf(slices.Collect(analyzer.Tokens(quoted))); len(run) > 0 {
			phrase := clause{forms: []form{run}, parts: parseWords(analyzer, quoted), required: true, weight: 1}
			if len(phrase.parts) == 1 {
				phrase.forms = phrase.parts[0].forms
			}
			clauses = append(clauses, phrase)
		}
	}
	q.AsksReason = slices.ContainsFunc(clauses, func(c clause) bool { return slices.Contains(reasonTerms, c.forms[0][0]) })
	lightenFraming(clauses, isQuestion)
	for _, c := range clauses {
		for i, run := range c.forms {
			c.forms[i] = run.withinLimits()
			q.Cut = q.Cut || len(c.forms[i]) < len(run)
		}
		if c.within != "" {
			clauses = append(clauses, clause{forms: []form{c.forms[0], {c.within}}, weight: guessWeight})
		}
	}
	q.set(clauses)
	return q
}

// set keeps each clause once, and common words only if there is nothing else.
func (q *Query) set(clauses []clause) {
	telling := slices.ContainsFunc(clauses, func(c clause) bool { return !c.common })
	q.clauses = nil
	for _, c := range clauses {
		i := slices.IndexFunc(q.clauses, func(kept clause) bool { return slices.Equal(kept.forms[0], c.forms[0]) && kept.within == c.within })
		switch {
		case c.common && telling:
		case i >= 0:
			q.clauses[i].required = q.clauses[i].required || c.required
		case len(q.clauses) == MaxClauses:
			q.Cut = true
		default:
			q.clauses = append(q.clauses, c)
		}
	}
}

// cutQuoted splits around the first quoted phrase. A lone mark quotes nothing.
func cutQuoted(text string) (before, quoted, after string) {
	const marks = `"“”„«»「」`
	open := strings.IndexAny(text, marks)
	if open < 0 {
		return text, "", ""
	}
	_, size := utf8.DecodeRuneInString(text[open:])
	rest := text[open+size:]
	end := strings.IndexAny(rest, marks)
	if end < 0 {
		return text, "", ""
	}
	_, size = utf8.DecodeRuneInString(rest[end:])
	return text[:open], rest[:end], rest[end+size:]
}

// separates holds for what cannot lie inside a path or a qualified name.
func separates(r rune) bool {
	return unicode.IsSpace(r) || strings.ContainsRune(",;?!()[]{}|—–…，。、；：？！（）", r)
}

var (
	// versionMark is the v of v1.2.3, which says nothing.
	versionMark = lazy.Pattern(`(?i)(?:^|\PL)v$`)
	// numbered is a name with its number, which people write as utf8 or as UTF-8.
	numbered = lazy.Pattern(`^(\pL{2,})[-_]?(\d+)$`)
)

func parseWords(analyzer *text.Analyzer, s string) []clause {
	var clauses []clause
	for chunk := range strings.FieldsFuncSeq(s, separates) {
		for start, end := text.FindVersion(chunk); end > 0; start, end = text.FindVersion(chunk) {
			exact, within := text.Version(chunk[start:end])
			clauses = append(clauses, parseChunk(analyzer, versionMark().ReplaceAllString(chunk[:start], ""))...)
			clauses, chunk = append(clauses, clause{forms: []form{{exact}}, within: within, weight: 1}), chunk[end:]
		}
		clauses = append(clauses, parseChunk(analyzer, chunk)...)
	}
	return clauses
}

// parseChunk reads text without spaces, in which scripts may still alternate.
func parseChunk(analyzer *text.Analyzer, chunk string) []clause {
	var clauses []clause
	unspaced := func(token text.Token) bool {
		r, _ := utf8.DecodeRuneInString(chunk[token.Start:])
		return text.Unspaced(r)
	}
	for tokens := slices.Collect(analyzer.Tokens(chunk)); len(tokens) > 0; {
		n := 1
		for n < len(tokens) && unspaced(tokens[n]) == unspaced(tokens[0]) {
			n++
		}
		if unspaced(tokens[0]) {
			clauses = append(clauses, characters(termsOf(tokens[:n])))
		} else {
			clauses = append(clauses, compound(chunk, tokens[:n])...)
		}
		tokens = tokens[n:]
	}
	return clauses
}

// characters asks for a run of Chinese or the like. The run may be a word or a
// whole question, so its parts are all its pairs.
func characters(run form) clause {
	c := clause{forms: []form{run}, weight: 1}
	for i := 0; len(run) > 2 && i+2 <= len(run); i++ {
		c.parts = append(c.parts, clause{forms: []form{run[i : i+2]}, weight: 1})
	}
	return c
}

// compound asks for words that punctuation joins. A path or a qualified name is
// one thing, but hyphens join ordinary words, which may also stand apart.
func compound(chunk string, tokens []text.Token) []clause {
	var words []clause
	for i, token := range tokens {
		spelling := chunk[token.Start:token.End]
		if apostrophe := strings.IndexAny(spelling, "'’"); apostrophe >= 0 {
			spelling = spelling[:apostrophe]
		}
		word := clause{forms: []form{{token.Term}}, word: text.Fold(spelling), weight: 1}
		// Capitals make IT and US names; the contractions of "not" have its term.
		word.common = token.Term == "not" || text.Common(word.word) && (len(spelling) == 1 || spelling != strings.ToUpper(spelling))
		if token.Joined {
			parts := tokens[slices.IndexFunc(tokens, func(t text.Token) bool { return t.Start >= token.Start }):i]
			first := len(words) - len(parts)
			if len(parts) > 1 {
				word.forms = append(word.forms, termsOf(parts))
			}
			word.parts, words = slices.Clone(words[first:]), words[:first]
		}
		words = append(words, word)
	}
	whole := chunk[tokens[0].Start:tokens[len(tokens)-1].End]
	if len(words) > 1 && strings.ContainsAny(whole, `./\:@=0123456789`) {
		words = []clause{{forms: []form{termsOf(tokens)}, parts: words, weight: 1}}
	}
	if found := numbered().FindStringSubmatch(whole); found != nil {
		name := text.Fold(found[1])
		words[0].forms = append(words[0].forms, form{name + found[2]}, form{text.Stem(name), found[2]})
	}
	return words
}

func termsOf(tokens []text.Token) form {
	var run form
	for _, token := range tokens {
		if !token.Joined {
			run = append(run, token.Term)
		}
	}
	return run
}

// Empty reports whether there is nothing to look for.
func (q *Query) Empty() bool { return len(q.clauses) == 0 }

// expression is the clause in FTS5's syntax. A term holds no quotation mark.
func (c clause) expression() string {
	phrases := make([]string, len(c.forms))
	for i, f := range c.forms {
		phrases[i] = `"` + strings.Join(f, " ") + `"`
	}
	return "(" + strings.Join(phrases, " OR ") + ")"
}
