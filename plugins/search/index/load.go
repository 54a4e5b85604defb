package index

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/carryover/carryover/plugins/search/entry"
	"github.com/carryover/carryover/sdk/safefile"
)

const maxFile = 16 << 20

// loaded is a file that has been read.
type loaded struct {
	change
	rows []row
	// unchanged has the ids of the turns that are stored already, and have no rows.
	unchanged []int64
	problem   error
}

// row is a part, ready to be stored.
type row struct {
	entry.Entry
	first, whole bool
	// title and body are terms with spaces between.
	title, body string
}

// reader keeps the folders that it has opened.
type reader map[string]*safefile.Root

// load reads a file's parts. A file that has just gone has none. Of a record it
// reads the first copy that is whole and, if none is, the first as plain text.
func (x *Index) load(c change, files reader) loaded {
	if c.record != "" {
		for _, one := range append([]change{c}, c.spares...) {
			if file, err := files.read(one); err == nil {
				if entries, err := entry.SplitRecord(file); err == nil {
					return loaded{change: one, rows: x.rows(entries)}
				}
			}
		}
	}
	file, err := files.read(c)
	if errors.Is(err, fs.ErrNotExist) {
		return loaded{change: c}
	} else if err != nil {
		return loaded{change: c, problem: err}
	}
	if file.Kind != entry.Conversation {
		return loaded{change: c, rows: x.rows(entry.Split(file))}
	}
	turns, err := entry.SplitConversation(file)
	conversation := loaded{change: c, problem: err}
	conversation.rows = x.rows(slices.DeleteFunc(turns, func(e entry.Entry) bool {
		id, stored := c.turns[e.Turn.Sum]
		if stored {
			conversation.unchanged = append(conversation.unchanged, id)
		}
		return stored
	}))
	return conversation
}

func (roots reader) read(c change) (entry.File, error) {
	if c.Err != nil {
		return entry.File{}, c.Err
	}
	if c.Size > maxFile && c.source.Kind != entry.Conversation {
		return entry.File{}, errors.New("it is larger than the limit of 16 MiB")
	}
	folder := c.source.Path
	if c.Path == folder {
		folder = filepath.Dir(folder)
	}
	if roots[folder] == nil {
		root, err := safefile.New(folder, "") // reading takes no lock
		if err != nil {
			return entry.File{}, err
		}
		roots[folder] = root
	}
	name := filepath.ToSlash(strings.TrimLeft(c.Path[len(folder):], string(filepath.Separator)))
	text, err := roots[folder].ReadText(name)
	return entry.File{Kind: c.source.Kind, Name: name, Text: text.Body, Modified: c.Modified}, err
}

func (x *Index) rows(entries []entry.Entry) (rows []row) {
	for _, e := range entries {
		parts, title := e.Parts(), x.analyze(e.Title)
		if e.Kind != entry.Note { // which its key finds by name
			title += entry.TitleTerm(&x.Analyzer, e.Title)
		}
		for i, part := range parts {
			if part.Title == "" {
				title = ""
			}
			rows = append(rows, row{Entry: part, first: i == 0, whole: len(parts) == 1, title: title, body: x.analyze(part.Text)})
		}
	}
	return rows
}

// analyze puts whole identifiers last, where they break no phrase.
func (x *Index) analyze(text string) string {
	var words, joined strings.Builder
	words.Grow(len(text))
	for token := range x.Analyzer.Tokens(text) {
		list := &words
		if token.Joined {
			list = &joined
		}
		list.WriteString(token.Term)
		list.WriteByte(' ')
	}
	if joined.Len() > 0 {
		words.WriteString("· ") // a term that no query has
		words.WriteString(joined.String())
	}
	return words.String()
}
