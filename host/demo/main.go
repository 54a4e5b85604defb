//go:build dev

// Demo plays one scene through the real programs, in a scratch repository with
// a scratch home: a session is cut off in Claude Code, and is resumed and closed
// in Cursor. Its arguments are the folder of the programs and, if the
// pages are wanted, a folder for them.
package main

import (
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

type scene struct {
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
	s := &scene{}
	if s.World, err = scratch.New(bin); err != nil {
		return err
	}
	defer s.Remove()
	if err := s.setUp(); err != nil {
		return err
	}
	if s.cursor, err = wire.Connect(s.Command("serve", "--workspace", s.Workspace), "cursor-vscode"); err != nil {
		return err
	}
	defer s.cursor.Close()
	for _, act := range []func() error{s.hitTheLimit, s.resume, s.close, s.lookAround} {
		if err := act(); err != nil {
			return err
		}
	}
	if pages != "" {
		return s.Command("browse", "--out", pages).Run()
	}
	return nil
}

func (s *scene) setUp() error {
	err := errors.Join(
		s.Write("CLAUDE.md", "# Rules\n\n- Keep amounts in whole cents.\n"),
		s.Write(".agent-os/product/roadmap.md", "# Roadmap\n\n## Phase 1: Billing\n\n- [x] Invoice list\n- [ ] CSV export\n- [ ] Refunds\n"),
	)
	_, added := s.Git("add", "-A")
	_, committed := s.Git("commit", "-qm", "Start the shop")
	return errors.Join(err, added, committed)
}

func (s *scene) hitTheLimit() error {
	show("1. Claude Code hits its rate limit in mid-task", "It has edited export/csv.go. Nobody closes the session.")
	folder := regexp.MustCompile(`[^A-Za-z0-9]`).ReplaceAllString(s.Workspace, "-")
	log := strings.NewReplacer("$PROJECT", filepath.ToSlash(s.Workspace), "$TIME", time.Now().Format(time.RFC3339)).Replace(cutOff)
	return errors.Join(
		s.Write("export/csv.go", "package export\n"),
		s.Write(filepath.Join(s.UserHome, ".claude", "projects", folder, "cut-off.jsonl"), log),
	)
}

func (s *scene) resume() error {
	resumed, err := call[struct{ Brief string }](s, "resume_session", nil)
	show("2. Cursor opens in the same folder, and its agent calls resume_session", resumed.Brief)
	return err
}

func (s *scene) close() error {
	if err := errors.Join(s.Write("export/csv_test.go", "package export\n"), s.Write(".env", "MODE=local\n")); err != nil {
		return err
	}
	closed, err := call[struct{ Message, Record string }](s, "end_session", wire.Args{
		"conversationSummary": "Implemented CSV export. Chose streaming over a buffer because a year of invoices does not fit in memory. Next: add refunds.",
	})
	if err != nil {
		return err
	}
	show(`3. The work is finished, and you say "close this session"`, closed.Message)
	for _, name := range []string{closed.Record, "AGENTS.md"} {
		text, err := os.ReadFile(s.Path(name))
		if err != nil {
			return err
		}
		show(name, string(text))
	}
	commit, err := s.Git("show", "--stat")
	show("git show --stat", commit)
	return err
}

func (s *scene) lookAround() error {
	var screen strings.Builder
	for _, line := range []string{"", "log", "search why did we choose streaming --limit 2"} {
		output, err := s.Command(strings.Fields(line)...).Output()
		if err != nil {
			return fmt.Errorf("carryover %s: %w", line, err)
		}
		fmt.Fprintf(&screen, "$ carryover %s\n%s\n", line, output)
	}
	show("4. Later, at the command line", screen.String())
	return nil
}

func call[Result any](s *scene, tool string, arguments wire.Args) (result Result, err error) {
	text, err := s.cursor.Call(tool, arguments)
	if err == nil {
		err = json.Unmarshal([]byte(text), &result)
	}
	return result, err
}

func show(title, text string) {
	fmt.Printf("\n== %s\n\n", title)
	for line := range strings.Lines(strings.TrimSpace(text)) {
		fmt.Println(strings.TrimRight("   "+line, " \n"))
	}
}
