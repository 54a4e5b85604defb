// Package transcript finds the logs that AI coding clients keep of their
// sessions, and reads them all into one stream of events.
//
// The formats are unstable, so a reader takes the fields that it knows and
// passes over the rest. Each client registers a format.
package transcript

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/carryover/carryover/configs/clients"
	"github.com/carryover/carryover/sdk/safefile"
)

// Transcript is one session's log. Get one from Find, Open or FromText.
type Transcript struct {
	// Client is the name of the client that wrote the log, or is empty for plain text.
	Client string
	// ID is the client's name for the session.
	ID string
	// Path names the log, and is empty for pasted text. It is a file or, where
	// sessions share a database, that file, "#" and the ID.
	Path string
	// Dir is the folder in which the session started, where known.
	Dir string
	// Modified and Size are as they were when the log was found, and one of them changes
	// whenever the session does. In a shared database, Size is an estimate.
	Modified time.Time
	Size     int64

	text string
	// listed is the format of the client in whose folder Find met the log.
	listed *format
	// shared says that the session is rows in OpenCode's database, and no file.
	shared bool
}

// format is what the package knows of one way to write a session down.
type format struct {
	client *clients.Client
	// recognises is given each of a file's first records, which may be cut
	// short. No two formats recognise the same record.
	recognises func(record gjson.Result) bool
	// describe sets ID and Dir from the file's first bytes or its neighbours,
	// and reports whether the log is no session of the person's, as a subagent's is not.
	describe func(t *Transcript, head string) (subagent bool)
	// read returns the function that turns each record into events.
	read  func(s *stream) func(record gjson.Result)
	tools map[string]action

	// list finds, in one of the client's folders, the transcripts that may
	// belong to a workspace. A listed Dir is only a default for describe.
	list func(q Query, folder string) []Transcript

	// The rest is optional.

	// holds tells a transcript from the other files in a folder that has more than logs.
	holds func(path string) bool
	// table gives the records of a session that is not written as a file that only grows.
	table func(t Transcript, src *source) (*table, error)
	// silentAtLimit says that the client may log nothing when a limit stops it.
	silentAtLimit bool
	// savesLate says that a log may be minutes behind its session.
	savesLate bool
	// retractions returns a function that is shown each record before any is
	// read, and drops the earlier ones that it takes back.
	retractions func(r *retracted) func(record string, at extent)
	// subagents lists the logs of the agents that a session started.
	subagents func(t Transcript) []Transcript
	// base returns the log that holds the start of a forked session, and where that start ends.
	base func(t Transcript, head string) (base Transcript, end Position, forked bool)
	// programmatic reports whether a program, and not a person's client, may have started the session.
	programmatic func(t Transcript, head string) bool
	// folderOf returns the working folder that a record names, for a client whose sessions can move.
	folderOf func(record string) string
	// reportsUsage says that records carry usage; usage reads it from elsewhere.
	reportsUsage bool
	usage        func(t Transcript) (Usage, bool)
	// asLines turns a file that is not one record a line into one that is, and
	// returns nil for a file that already is.
	asLines func(head string) func(io.Reader) io.Reader
}

var formats []*format

// recognise returns the format of a log that starts with head, or nil for text.
func recognise(head string) *format {
	head = strings.TrimSpace(head)
	first, rest, _ := strings.Cut(head, "\n")
	if hasAnyPrefix(first, "```", "//", "#") { // a paste in a fence, or under a comment
		first, _, _ = strings.Cut(rest, "\n")
	}
	if !strings.HasPrefix(first, "{") && !strings.HasSuffix(strings.TrimSpace(first), "}") {
		return nil
	}
	for line := range strings.Lines(head) {
		if f := formatOf(line); f != nil {
			return f
		}
	}
	if f := formatOf(head); f != nil && (f.asLines != nil || f.table != nil) {
		return f
	}
	return nil
}

// formatOf returns the format that a record is in, or nil.
func formatOf(record string) *format {
	for _, f := range formats {
		if f.recognises(gjson.Parse(record)) {
			return f
		}
	}
	return nil
}

// FromText returns pasted text as a transcript. It may be in any format.
func FromText(text string) Transcript {
	t := Transcript{text: text, Size: int64(len(text))}
	if f := recognise(safefile.Decode([]byte(text[:min(len(text), headSize)])).Body); f != nil {
		t.Client = f.client.Name
	}
	return t
}

// String names the source for a person.
func (t Transcript) String() string {
	switch {
	case t.Path == "":
		return "text"
	case t.Client == "":
		return t.Path
	}
	return t.Client + " transcript " + t.Path
}

// ErrForbidden means that a path is neither in the workspace nor a client's transcript.
var ErrForbidden = errors.New("must lie in the workspace or in a client's transcript folder")

// Places are where Open may read.
type Places struct {
	// Workspace is absolute, with links resolved, or empty when none is known.
	Workspace string
	// Clients allows the clients' own transcript folders.
	Clients bool
	// Except are the folders whose sessions' logs are not allowed even so.
	Except Exceptions
}

// Open returns the transcript at path, which may start with "~/" or be
// relative to the workspace. Links are followed before the place is checked.
func Open(path string, places Places) (Transcript, error) {
	t, err := places.open(path)
	if _, inWorkspace := Relative(places.Workspace, t.Path); err == nil && !inWorkspace && places.Except.forbid(t) {
		return Transcript{}, fmt.Errorf("%s: %w", path, ErrTurnedOff)
	}
	return t, err
}

func (places Places) open(path string) (Transcript, error) {
	if rest, ok := strings.CutPrefix(filepath.ToSlash(path), "~/"); ok {
		path = filepath.Join(clients.ThisSystem().UserHome, rest)
	} else if !filepath.IsAbs(path) {
		path = filepath.Join(places.Workspace, path)
	}
	if places.Clients {
		if session, isOpenCodes, err := openCodeSession(path); isOpenCodes {
			return session, err
		}
	}
	resolved, missing := filepath.EvalSymlinks(path)
	if missing != nil {
		resolved = filepath.Join(RealPath(filepath.Dir(path)), filepath.Base(path))
	}
	local, inWorkspace := Relative(places.Workspace, resolved)
	inWorkspace = inWorkspace && filepath.IsAbs(resolved) && !strings.Contains("/"+strings.ToLower(local)+"/", "/.git/")
	if !inWorkspace && (!places.Clients || !inClientFolder(resolved)) {
		return Transcript{}, fmt.Errorf("%s %w", path, ErrForbidden)
	}
	info, err := os.Stat(resolved)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return Transcript{}, fmt.Errorf("%s: %w", path, fs.ErrNotExist)
	case err != nil:
		return Transcript{}, err
	case !info.Mode().IsRegular():
		return Transcript{}, fmt.Errorf("%s is not a regular file", path)
	}

	t := Transcript{Path: resolved, Modified: info.ModTime(), Size: info.Size()}
	src, err := t.open()
	if err != nil {
		return Transcript{}, err
	}
	defer src.close()
	switch {
	case src.format != nil:
		t.Client = src.format.client.Name
		src.format.describe(&t, src.head)
	case strings.Count(src.head, "\x00") > 1: // one may be a stray
		return Transcript{}, fmt.Errorf("%s is not text; save the conversation as UTF-8 text", path)
	case !inWorkspace && filepath.Ext(resolved) == ".json":
		// Clients keep credentials and settings beside their transcripts.
		return Transcript{}, fmt.Errorf("%s is not a transcript", path)
	}
	t.ID = cmp.Or(t.ID, stem(resolved))
	return t, nil
}

func inClientFolder(path string) bool {
	switch filepath.Ext(path) {
	case ".jsonl", ".json", ".txt", compressedExt:
	default:
		return false
	}
	for _, f := range formats {
		for _, folder := range logFolders(f.client) {
			if _, inside := Relative(RealPath(folder), path); inside && filepath.IsAbs(path) && (f.holds == nil || f.holds(path)) {
				return true
			}
		}
	}
	return false
}

// Relative returns path relative to workspace, with forward slashes, and
// whether it lies there. A path elsewhere is returned whole. A relative path
// counts as relative to the workspace.
func Relative(workspace, path string) (relative string, inside bool) {
	if !isAbs(path) {
		return filepath.ToSlash(filepath.Clean(path)), filepath.IsLocal(path)
	}
	local, err := filepath.Rel(workspace, path)
	if workspace == "" || err != nil || !filepath.IsLocal(local) {
		return filepath.ToSlash(path), false
	}
	return filepath.ToSlash(local), true
}

// isAbs also knows the paths of a transcript that another system wrote.
func isAbs(path string) bool {
	return strings.HasPrefix(path, "/") || strings.HasPrefix(path, `\\`) ||
		len(path) > 2 && path[1] == ':' && (path[2] == '\\' || path[2] == '/')
}

// pathOfURI returns the path that a file URI names, or "" for any other text.
func pathOfURI(uri string) string {
	parsed, err := url.Parse(uri)
	switch {
	case err != nil || parsed.Scheme != "file":
		return ""
	case parsed.Host != "":
		return filepath.FromSlash("//" + parsed.Host + parsed.Path)
	}
	return localPath(parsed.Path)
}

// localPath turns the path part of a URI into a path, which starts with its drive if it has one.
func localPath(path string) string {
	if len(path) > 2 && path[0] == '/' && path[2] == ':' {
		path = path[1:]
	}
	return filepath.FromSlash(path)
}

// RealPath resolves links where it can.
func RealPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

// stem is a file's name without its extensions.
func stem(path string) string {
	name := strings.TrimSuffix(filepath.Base(path), compressedExt)
	return strings.TrimSuffix(name, filepath.Ext(name))
}
