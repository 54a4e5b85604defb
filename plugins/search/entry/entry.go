// Package entry cuts a file into the things that a search returns: a note, one
// session of a log, one decision, rule or task. It redacts them.
//
// Stored indexes hold these entries: raise index.version when they change.
package entry

import (
	"cmp"
	"hash/fnv"
	"path"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/carryover/carryover/plugins/internal/ledger"
	"github.com/carryover/carryover/plugins/internal/markdown"
	"github.com/carryover/carryover/plugins/internal/notename"
	"github.com/carryover/carryover/plugins/internal/secrets"
	"github.com/carryover/carryover/plugins/internal/text"
)

// The kinds of source whose files have a known structure. Any other is taken whole.
const (
	Note     = "note"
	Session  = "session"
	Decision = "decision"
	Summary  = "summary"
)

// The kinds of entry that only records hold.
const (
	Rule = string(ledger.Rule)
	Task = string(ledger.Task)
)

// MaxPart is the most bytes in a part. It bounds the work of ranking one.
const MaxPart = 8 << 10

const maxTitle = 120

// File is a file of a source.
type File struct {
	Kind string
	// Name is its path within the source, with forward slashes.
	Name     string
	Text     string
	Modified time.Time
}

// Entry is one thing that can be found.
type Entry struct {
	Kind, Title string
	// Status is where a decision stands, if it says.
	Status string
	// Key is shared by the copies of a session, by the items that make the same
	// statement, and by the notes of one name. It is empty for the rest.
	Key string
	// Record is the id of the record that it comes from or repeats, if that is known.
	Record string
	// Item is the id in the ledger. Only a record's own copy of an item has it.
	Item string
	// Apart marks an item that was remembered on its own, and is part of no session.
	Apart bool
	// Copy marks what a view repeats from elsewhere.
	Copy bool
	// Turn is set for the kind Conversation.
	Turn *Turn
	// Date is zero when it is unknown.
	Date time.Time
	// Text has "\n" line ends, and starts on Line of the file. What belongs to
	// another entry, or only to the format, is blanked out.
	Text string
	Line int
}

// IsItem holds for a single decision, rule or task.
func (e Entry) IsItem() bool {
	return e.Item != "" || e.Key != "" && (e.Kind == Decision || e.Kind == Rule || e.Kind == Task)
}

// NoteKey is the key of the notes whose title ends in the same name.
func NoteKey(title string) string { return Note + " " + notename.Fold(path.Base(title)) }

// TitleTerm is the same for texts that have the same words in the same order,
// whatever their case, accents and punctuation. No word has it for its term.
func TitleTerm(analyzer *text.Analyzer, title string) string {
	sum := fnv.New64a()
	for token := range analyzer.Tokens(title) {
		if !token.Joined {
			sum.Write([]byte(token.Term + " " + text.Fold(title[token.Start:token.End]) + " "))
		}
	}
	return "·" + strconv.FormatUint(sum.Sum64(), 36)
}

// redacted has "\n" line ends. Redacting comes before any cut: a part, a title
// or an excerpt may begin inside a secret.
func (f File) redacted() string {
	return secrets.RedactKeepingLines(strings.ReplaceAll(strings.ReplaceAll(f.Text, "\r\n", "\n"), "\r", "\n"))
}

// Split returns the entries of a file that is no record.
func Split(file File) []Entry {
	file.Text = file.redacted()
	name := strings.TrimSuffix(file.Name, path.Ext(file.Name))
	whole := Entry{Kind: file.Kind, Title: name, Date: file.Modified, Text: file.Text, Line: 1}
	switch file.Kind {
	case Note:
		whole.Title = notename.Decode(name) // the one that read_note takes
		whole.Key = NoteKey(whole.Title)
		return []Entry{whole}
	case Session:
		return splitSessions(whole)
	case Decision:
		return splitDecisions(whole)
	case Summary:
		if day := findDate(name); !day.IsZero() && day.Format(time.DateOnly) != file.Modified.Local().Format(time.DateOnly) {
			whole.Date = day
		}
		whole.Copy = true
		rest, decisions := takeItems(whole)
		return append([]Entry{rest}, decisions...)
	}
	if sections := markdown.Sections(file.Text); len(sections) > 0 && sections[0].Level == 1 {
		whole.Title = cmp.Or(titleOf(sections[0].Title), name)
	}
	return []Entry{whole}
}

// Parts cuts the entry into at least one piece of at most MaxPart, between
// paragraphs where it can.
func (e Entry) Parts() []Entry {
	var parts []Entry
	for len(e.Text) > MaxPart {
		cut := MaxPart
		for cut > MaxPart-utf8.UTFMax && !utf8.RuneStart(e.Text[cut]) {
			cut--
		}
		for _, gap := range []string{"\n\n", "\n", ". ", "。", " "} {
			if i := strings.LastIndex(e.Text[:cut], gap); i > MaxPart/2 {
				cut = i + len(gap)
				break
			}
		}
		part := e
		part.Text, e.Text = e.Text[:cut], e.Text[cut:]
		e.Line += strings.Count(part.Text, "\n")
		if parts = append(parts, part); e.Turn != nil {
			// The title is the prompt, which says little of what came much later.
			e.Title, e.Text = "", lastMark(part.Text)+e.Text
		}
	}
	return append(parts, e)
}

type span = markdown.Span

// blank erases the spans of a text.
func blank(whole string, spans ...span) string {
	kept := []byte(whole)
	for _, s := range spans {
		markdown.Erase(kept[s.Start:s.End])
	}
	return string(kept)
}

// titleOf is the first line of text that has a word, cut to length.
func titleOf(body string) string {
	for line := range strings.Lines(body) {
		if hasWord(line) {
			return text.Shorten(strings.TrimLeft(line, "#>- \t"), maxTitle)
		}
	}
	return ""
}

func hasWord(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) })
}
