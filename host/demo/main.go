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
	if err := play(os.Args[1], append(os.Args, "")[2]); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func play(bin, pages string) error {
	bin, err := filepath.Abs(bin)
	if err != nil {
		return err
	}
	s := &story{}
	if s.World, err = scratch.New(bin); err != nil {
		return err
	}
	defer s.Remove()
	if s.cursor, err = wire.Connect(s.Command("serve", "--workspace", s.Workspace), "cursor-vscode"); err != nil {
		return err
	}
	defer s.cursor.Close()
	for _, act := range []func() error{s.hitTheLimit, s.resume, s.close, s.search} {
		if err := act(); err != nil {
			return err
		}
	}
	if pages != "" {
		return s.Command("browse", "--out", pages).Run()
	}
	return nil
}

// transcript is where Claude Code would log the session.
func (s *story) transcript() string {
	folder := regexp.MustCompile(`[^A-Za-z0-9]`).ReplaceAllString(s.Workspace, "-")
	return filepath.Join(s.UserHome, ".claude", "projects", folder, "cut-off.jsonl")
}

func (s *story) hitTheLimit() error {
	caption("1. Claude Code hits its usage limit in mid-task. Nobody closes the session.")
	_, err := s.Git("commit", "--allow-empty", "-m", "Start the shop")
	log := strings.NewReplacer("$PROJECT", filepath.ToSlash(s.Workspace), "$TIME", time.Now().Format(time.RFC3339)).Replace(cutOff)
	return errors.Join(err, s.Write("export/csv.go", "package export\n"), s.Write(s.transcript(), log))
}

func (s *story) resume() error {
	resumed, err := call[struct{ Brief string }](s, "resume_session", nil)
	if err != nil {
		return err
	}
	caption("2. You open Cursor, and its agent gets this brief from resume_session.")
	show(resumed.Brief)
	return expect("the brief", resumed.Brief, "Usage limit reached", "Never change the public Invoice type", "a year of invoices", "export/csv.go")
}

func (s *story) close() error {
	const leaky = "export/upload.go"
	// The token is made here so that this file holds nothing that looks like a secret.
	token := fmt.Sprintf("ghp_%.18x", sha256.Sum256([]byte("demo")))
	if err := s.Write(leaky, fmt.Sprintf("package export\n\nconst token = %q\n", token)); err != nil {
		return err
	}
	closed, err := call[struct {
		Message string
		Git     struct {
			HeldBack []struct{ Path, Reason string }
		}
	}](s, "end_session", wire.Args{
		"conversationSummary": "Added CSV export. Chose streaming over a buffer because a year of invoices does not fit in memory. Next: add refunds.",
	})
	if err != nil {
		return err
	}
	caption("3. It finishes, leaves a token in " + leaky + ", and calls end_session.")
	show(closed.Message)
	for _, held := range closed.Git.HeldBack {
		show(held.Path + ": " + held.Reason)
	}
	status, statusErr := s.Git("status", "--short")
	commit, commitErr := s.Git("show")
	show("$ git status --short", status)
	if status != "?? "+leaky || strings.Contains(commit, token) {
		err = errors.New("the close should commit everything but the file with the token")
	}
	return errors.Join(err, statusErr, commitErr, expect("the commit", commit, "+++ b/export/csv.go", "add refunds"))
}

func (s *story) search() error {
	const line = "search why encoding/csv --limit 1"
	if err := os.Remove(s.transcript()); err != nil {
		return err
	}
	hits, err := s.Command(strings.Fields(line)...).CombinedOutput()
	caption("4. Later, Claude Code deletes its log. You can still find what it said.")
	show("$ carryover "+line, string(hits))
	return errors.Join(err, expect("the search", string(hits), "already quotes commas"))
}

func call[Result any](s *story, tool string, arguments wire.Args) (result Result, err error) {
	text, err := s.cursor.Call(tool, arguments)
	if err == nil {
		err = json.Unmarshal([]byte(text), &result)
	}
	return result, err
}

// expect fails unless the text has every one of the phrases.
func expect(name, text string, phrases ...string) error {
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			return fmt.Errorf("%s lacks %q", name, phrase)
		}
	}
	return nil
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
