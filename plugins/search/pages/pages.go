// Package pages writes a project's memory as static pages, which work from disk and load nothing.
package pages

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/carryover/carryover/configs/clients"
	"github.com/carryover/carryover/plugins/internal/history"
	"github.com/carryover/carryover/plugins/internal/lazy"
	"github.com/carryover/carryover/plugins/internal/memory"
	"github.com/carryover/carryover/plugins/internal/record"
	"github.com/carryover/carryover/plugins/internal/text"
	"github.com/carryover/carryover/sdk/page"
)

// The names in a folder of pages.
const (
	overviewPage = "index.html"
	timelinePage = "timeline.html"
	filesPage    = "files.html"
	sessionsDir  = "session-pages"
)

var (
	//go:embed assets/*.html
	layouts embed.FS
	//go:embed assets/style.css
	style string
	//go:embed assets/filter.js
	script string
)

var templates = sync.OnceValue(func() *template.Template {
	// A browser hashes what it has parsed, in which line ends are "\n" whatever the checkout made of them.
	style, script := strings.ReplaceAll(style, "\r", ""), strings.ReplaceAll(script, "\r", "")
	hash := func(text string) string {
		sum := sha256.Sum256([]byte(text))
		return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	policy := "default-src 'none'; base-uri 'none'; form-action 'none'; style-src " + hash(style) + "; script-src " + hash(script)
	return template.Must(template.New("").Funcs(template.FuncMap{
		"policy":   func() template.HTMLAttr { return template.HTMLAttr(`content="` + policy + `"`) },
		"style":    func() template.CSS { return template.CSS(style) },
		"script":   func() template.JS { return template.JS(script) },
		"markdown": markdown,
		"count":    page.Count,
		"day":      func(t time.Time) string { return t.Local().Format("2 Jan 2006") },
		"clock":    func(t time.Time) string { return t.Local().Format("15:04") },
		"minute":   func(t time.Time) string { return t.Local().Format("Mon 2 Jan 2006, 15:04") },
	}).ParseFS(layouts, "assets/*.html"))
})

// site is what the pages show. Text enters it through line or record.Shown, but for kept turns, which are redacted already.
type site struct {
	memory *memory.Memory
	store  history.Store
	now    time.Time
	// program is this one's file, if that can be found.
	program fs.FileInfo
	// sessions run from new to old.
	sessions []*session
	// ofRecord is by a record's id.
	ofRecord map[string]*session
	problems []string
}

// session is what all pages say of one.
type session struct {
	source *history.Session
	files  []history.Action

	ID, Title, Branch, Author string
	Client                    client
	State                     history.State
	// Page is its file, from the top of the folder.
	Page string
	Time time.Time
}

func (s *session) FileCount() int { return len(s.files) }

func (s *session) Turns() int {
	if s.source.Kept == nil {
		return 0
	}
	return s.source.Kept.LastTurn
}

type client struct {
	Title string
	// Colour is one of the style sheet's, and 0 for a client that is not known.
	Colour int
}

func clientNamed(name string) client {
	for i, known := range clients.All() {
		if known.Name == name {
			return client{known.Title, i + 1}
		}
	}
	if name == "cli" {
		return client{Title: "Command line"}
	}
	return client{Title: cmp.Or(text.Shorten(record.Shown(name), 30), "Unknown client")}
}

func newSite(m *memory.Memory, sessions []*history.Session) *site {
	s := &site{memory: m, store: history.Of(m.Project), now: time.Now(), ofRecord: map[string]*session{}}
	if program, err := os.Executable(); err == nil {
		s.program, _ = os.Stat(program)
	}
	for _, source := range sessions {
		title, _ := source.Title(m) // its page reports the fault
		one := &session{
			source: source, files: source.Files(m), Page: pageOf(source.ID), Time: source.Time(), State: source.State(s.now),
			ID: line(source.ID), Title: line(title), Branch: line(source.Branch()), Client: clientNamed(source.Client()),
		}
		for _, e := range source.Records {
			one.Author, s.ofRecord[e.ID] = line(e.Author), one
		}
		s.sessions = append(s.sessions, one)
	}
	return s
}

var ownID = lazy.Pattern(`^[0-9a-f]{12}$`)

// pageOf does not trust an id of another shape, which came with a clone, to be a file's name.
func pageOf(id string) string {
	if !ownID().MatchString(id) {
		id = history.ID("", id)
	}
	return sessionsDir + "/" + id + ".html"
}

// line is for a name, a path or a title.
func line(stored string) string { return text.Shorten(record.Shown(stored), 1000) }

// frame is what surrounds a page's body.
type frame[Body any] struct {
	Project, Title string
	// Up leads from the page to the top of the folder.
	Up string
	// Written is zero for a session, whose page is written again only when it changes.
	Written time.Time
	Body    Body
}

func render[Body any](s *site, layout, title string, body Body) ([]byte, error) {
	f := frame[Body]{Project: line(filepath.Base(s.memory.Project.Main)), Title: title, Written: s.now, Body: body}
	if layout == sessionLayout {
		f.Up, f.Written = "../", time.Time{}
	}
	var out bytes.Buffer
	err := templates().ExecuteTemplate(&out, layout, f)
	return out.Bytes(), err
}
