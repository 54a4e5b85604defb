//go:build dev

// Demo tells one story through the real programs, in a scratch repository with
// a scratch home: a session is cut off in Claude Code, Cursor resumes and closes
// it, and a search finds it later. It fails if a caption turns out to be untrue.
// Its arguments are the folder of the programs and, optionally, a folder for the
// pages of `carryover browse`.
package main

import (
	"crypto/sha256"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/carryover/carryover/host/e2e/scratch"
	"github.com/carryover/carryover/host/e2e/wire"
)

// cutOff is a made-up Claude Code transcript that ends at a rate limit.
//
//go:embed cut-off.jsonl
var cutOff string

type story struct {
	*scratch.World
	cursor *wire.Client
}

func main() {
	if len(os.Args) != 2 && len(os.Args) != 3 {
		fmt.Fprintln(os.Stderr, "usage: demo BIN [PAGES]")
		os.Exit(2)
	}
	defer func() {
		if cause := recover(); cause != nil {
			fmt.Fprintln(os.Stderr, "demo:", cause)
			os.Exit(1)
		}
	}()
	s := &story{World: must(scratch.New(must(filepath.Abs(os.Args[1]))))}
	defer s.Remove()
	s.cursor = must(wire.Connect(s.Command("serve", "--workspace", s.Workspace), "cursor-vscode"))
	defer s.cursor.Close()

	s.hitTheLimit()
	s.resume()
	s.close()
	s.search()
	if len(os.Args) == 3 && os.Args[2] != "" {
		check(s.Command("browse", "--out", os.Args[2]).Run())
	}
}

// check ends the story at its first error. It panics, so that main cleans up.
func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// transcript is where Claude Code would log the session.
func (s *story) transcript() string {
	folder := regexp.MustCompile(`[^A-Za-z0-9]`).ReplaceAllString(s.Workspace, "-")
	return filepath.Join(s.UserHome, ".claude", "projects", folder, "cut-off.jsonl")
}

func (s *story) hitTheLimit() {
	caption("1. Claude Code hits its usage limit in mid-task. Nobody closes the session.")
	must(s.Git("commit", "--allow-empty", "-m", "Start the shop"))
	log := strings.NewReplacer("$PROJECT", filepath.ToSlash(s.Workspace), "$TIME", time.Now().Format(time.RFC3339)).Replace(cutOff)
	check(s.Write("export/csv.go", "package export\n"))
	check(s.Write(s.transcript(), log))
}

func (s *story) resume() {
	resumed := call[struct{ Brief string }](s, "resume_session", nil)
	caption("2. You open Cursor, and its agent gets this brief from resume_session.")
	show(resumed.Brief)
	expect("the brief", resumed.Brief, "Usage limit reached", "Never change the public Invoice type", "a year of invoices", "export/csv.go")
}

func (s *story) close() {
	const leaky = "export/upload.go"
	// The token is made here so that this file holds nothing that looks like a secret.
	token := fmt.Sprintf("ghp_%.18x", sha256.Sum256([]byte("demo")))
	check(s.Write(leaky, fmt.Sprintf("package export\n\nconst token = %q\n", token)))
	closed := call[struct {
		Message string
		Git     struct {
			HeldBack []struct{ Path, Reason string }
		}
	}](s, "end_session", wire.Args{
		"conversationSummary": "Added CSV export. Chose streaming over a buffer because a year of invoices does not fit in memory. Next: add refunds.",
	})
	caption("3. It finishes, leaves a token in " + leaky + ", and calls end_session.")
	show(closed.Message)
	for _, held := range closed.Git.HeldBack {
		show(held.Path + ": " + held.Reason)
	}
	status, commit := must(s.Git("status", "--short")), must(s.Git("show"))
	show("$ git status --short", status)
	if status != "?? "+leaky || strings.Contains(commit, token) {
		check(errors.New("the close should commit everything but the file with the token"))
	}
	expect("the commit", commit, "+++ b/export/csv.go", "add refunds")
}

func (s *story) search() {
	const line = "search why encoding/csv --limit 1"
	check(os.Remove(s.transcript()))
	hits, err := s.Command(strings.Fields(line)...).CombinedOutput()
	caption("4. Later, Claude Code deletes its log. You can still find what it said.")
	show("$ carryover "+line, string(hits))
	check(err)
	expect("the search", string(hits), "already quotes commas")
}

func call[Result any](s *story, tool string, arguments wire.Args) (result Result) {
	check(json.Unmarshal([]byte(must(s.cursor.Call(tool, arguments))), &result))
	return result
}

// expect fails unless the text has every one of the phrases.
func expect(name, text string, phrases ...string) {
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			check(fmt.Errorf("%s lacks %q", name, phrase))
		}
	}
}

func caption(text string) { fmt.Printf("\n== %s\n\n", text) }

// screenLine matches as many whole words of a line as fit in 80 columns.
var screenLine = regexp.MustCompile(`(?m)(.{1,80})(?: |$)\n?`)

// show prints each text, wrapped to the screen.
func show(texts ...string) {
	for _, text := range texts {
		fmt.Print(screenLine.ReplaceAllString(strings.TrimRight(text, "\n"), "$1\n"))
	}
}
