// Package record keeps sessions: one Markdown file each, and the summary log
// that shows them all.
//
// A record's file has YAML front matter, the summary as it was given, a marker
// line, and then one "###" section for each list. The last marker in the file
// is the real one, so nothing in a summary can pass for a list.
package record

import (
	"crypto/rand"
	"encoding/hex"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/carryover/carryover/plugins/internal/secrets"
	"github.com/carryover/carryover/plugins/internal/text"
)

// Dir is the folder of the records, relative to the workspace.
const Dir = ".agent-os/sessions"

// The kinds of record.
const (
	KindSession    = "session"
	KindCheckpoint = "checkpoint"
	// KindItems only adds or ends items, and is no account of a session.
	KindItems = "items"
)

// The lists that may be declared or picked, as Record.Declared names them.
const (
	Decisions = "decisions"
	Blockers  = "blockers"
	NextSteps = "steps"
)

// Record is a closed session, a checkpoint or a change of items. Its text has "\n" line ends and
// no secrets: whoever makes one passes each text through Clean and redacts it.
type Record struct {
	ID string `yaml:"id"`
	// Time is in the author's time zone, to the millisecond.
	Time   time.Time `yaml:"time"`
	Kind   string    `yaml:"kind"`
	Client string    `yaml:"client,omitempty"`
	// Author is git's name for the person, and is empty in older records.
	Author string `yaml:"author,omitempty"`
	// KeptBack marks a session that was closed with publish: false.
	KeptBack bool `yaml:"kept_back,omitempty"`
	// Branch is empty without git and on a detached HEAD.
	Branch string `yaml:"branch,omitempty"`
	// Folder is where in the repository it was made, unless that is the top.
	Folder string `yaml:"folder,omitempty"`
	// Base is the commit that HEAD was at before the closing commit.
	Base       string     `yaml:"base,omitempty"`
	Transcript Transcript `yaml:"transcript,omitempty"`
	// Began is when its session began, where that is known.
	Began time.Time `yaml:"began,omitempty"`

	// Declared names the lists that the caller gave. The others were picked from the summary.
	Declared []string `yaml:"declared,omitempty,flow"`
	// These hold the ids of the earlier items that it ends. Its own item takes the place of those in Replaces.
	Resolved []string `yaml:"resolved,omitempty,flow"`
	Dropped  []string `yaml:"dropped,omitempty,flow"`
	Replaces []string `yaml:"replaces,omitempty,flow"`
	Lapsed   []string `yaml:"lapsed,omitempty,flow"`
	// Why is the reason for the change that a record of KindItems makes.
	Why string `yaml:"why,omitempty"`

	Summary         string   `yaml:"-"`
	Accomplishments []string `yaml:"-"`
	// Decisions hold their reasons, as in "Chose X because Y".
	Decisions    []string `yaml:"-"`
	Blockers     []string `yaml:"-"`
	NextSteps    []string `yaml:"-"`
	Rules        []string `yaml:"-"`
	Tasks        []string `yaml:"-"`
	FilesChanged []string `yaml:"-"`

	// Path is the record's file: relative to the workspace if it lies there, and otherwise absolute.
	Path string `yaml:"-"`
}

// Declares reports whether the caller gave that list, even if it is empty.
func (r Record) Declares(list string) bool { return slices.Contains(r.Declared, list) }

// Transcript says how far into which client's log a record reaches.
type Transcript struct {
	Client   string `yaml:"client"`
	ID       string `yaml:"id"`
	Position int64  `yaml:"position"`
}

// NewID returns a random id.
func NewID() string {
	var id [6]byte
	_, _ = rand.Read(id[:]) // it never fails
	return hex.EncodeToString(id[:])
}

// Texts points to each of the record's lists.
func (r *Record) Texts() (lists []*[]string) {
	for _, s := range r.sections() {
		lists = append(lists, s.items)
	}
	return lists
}

var cleaner = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x00", "\uFFFD", "\uFEFF", "")

// Clean gives text the form that a record keeps: "\n" line ends, no NUL or
// byte order mark, and no blank lines around it.
func Clean(text string) string {
	text = cleaner.Replace(strings.ToValidUTF8(text, "\uFFFD"))
	text = strings.TrimRightFunc(text, unicode.IsSpace)
	indent := len(text) - len(strings.TrimLeft(text, " \t\n"))
	return text[strings.LastIndexByte(text[:indent], '\n')+1:]
}

// Shown returns stored text, which anyone may have edited, without secrets or invisible characters.
func Shown(stored string) string {
	clean, _ := secrets.Redact(Clean(text.Visible(stored)))
	return clean
}

// idOf reads the id from a path that NewPath made.
func idOf(path string) string {
	return strings.TrimSuffix(path[strings.LastIndexByte(path, '-')+1:], ".md")
}

const nameTime = "2006-01-02T150405.000Z"

// NewPath names the file of a new record. Names sort by time.
func (r Record) NewPath() string {
	return Dir + "/" + r.Time.UTC().Format(nameTime) + "-" + slug(r.Title(), r.Kind) + "-" + r.ID + ".md"
}

// Title is one line that says what the session was about.
func (r Record) Title() string {
	const longest = 100
	source := r.Summary
	if len(r.Accomplishments) > 0 {
		source = r.Accomplishments[0]
	}
	for line := range strings.Lines(source) {
		if strings.IndexFunc(line, isWordRune) >= 0 {
			return text.Shorten(strings.TrimLeft(line, "#>- \t"), longest)
		}
	}
	return "Session"
}

func slug(title, fallback string) string {
	const mostWords, mostRunes = 5, 40
	words := strings.FieldsFunc(strings.ToLower(title), func(r rune) bool { return !isWordRune(r) })
	joined := []rune(strings.Join(words[:min(len(words), mostWords)], "-"))
	if len(joined) == 0 {
		return fallback
	}
	return strings.TrimRight(string(joined[:min(len(joined), mostRunes)]), "-")
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) }
