package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/carryover/carryover/host/internal/jsonobject"
	"github.com/carryover/carryover/host/internal/terminal"
	pb "github.com/carryover/carryover/proto/carryover/v1"
	"github.com/carryover/carryover/sdk/page"
)

func (a *app) printJSON(value any) {
	var indented bytes.Buffer
	_ = json.Indent(&indented, jsonobject.Encode(value), "", "  ") // it was just encoded
	a.write(terminal.Of(os.Stdout).JSON(indented.String()) + "\n")
}

// printEither prints a value for programs, or its page for people.
func (a *app) printEither(value any, p *page.Page) {
	if a.asJSON {
		a.printJSON(value)
	} else {
		a.show(p.Wire())
	}
}

// print shows a text as it is.
func (a *app) print(text string) { a.page(terminal.Of(os.Stdout).Text(text)) }

// say shows sentences, wrapped to the window.
func (a *app) say(format string, args ...any) {
	var p page.Page
	p.Linef(format, args...)
	a.show(p.Wire())
}

func (a *app) show(p *pb.Page) { a.showWith(p, func(note string) string { return note }) }

// showWith shows a page, and then its notes as reword puts them.
func (a *app) showWith(p *pb.Page, reword func(string) string) {
	rendered := terminal.Of(os.Stdout).Render(p)
	a.page(rendered)
	// Where both streams are one, a note must not run on from a document's last line.
	unended := rendered != "" && !strings.HasSuffix(rendered, "\n")
	for _, block := range p.GetBlocks() {
		note := reword(block.GetNote())
		if note != "" && unended {
			remark(page.Span{}, "")
			unended = false
		}
		if warning, warns := strings.CutPrefix(note, warningLabel); warns {
			warn(warning)
		} else if note != "" {
			remark(page.Span{}, note)
		}
	}
}

func (a *app) page(rendered string) {
	if !terminal.Of(os.Stdout).Page(rendered) {
		a.write(rendered)
	}
}

// write keeps its first error for Main: a result that went to a full disk is no success.
func (a *app) write(text string) {
	if a.outputErr == nil && text != "" {
		_, a.outputErr = os.Stdout.WriteString(text)
	}
}

// short writes the user's home as ~, where a table has little room.
func (a *app) short(path string) string {
	if below, inside := strings.CutPrefix(path, a.opened.UserHome+string(filepath.Separator)); inside && a.opened.UserHome != "" && terminal.Is(os.Stdout) {
		return filepath.Join("~", below)
	}
	return path
}

const warningLabel = "warning: "

func warn(warning string) { remark(page.Caution(warningLabel), warning) }

func complain(fault string) { remark(page.Bad("carryover: "), fault) }

// remark shows, on stderr, what is no result.
func remark(label page.Span, text string) {
	var p page.Page
	p.Line(label, page.Plain(text))
	_, _ = os.Stderr.WriteString(terminal.Of(os.Stderr).Render(p.Wire())) // there is nowhere else to say so
}

// stderr takes the log, which may quote stored text.
type stderr struct{}

func (stderr) Write(text []byte) (int, error) {
	_, err := os.Stderr.WriteString(terminal.Clean(string(text)))
	return len(text), err
}

// progressBar shows a tool's progress on a terminal, from its first report on.
type progressBar struct{ shown bool }

func (p *progressBar) show(progress *pb.Progress) {
	const cells = 20
	screen := terminal.Of(os.Stderr)
	if p.shown = screen.Decorated; !p.shown {
		return
	}
	done := strconv.FormatInt(progress.GetDone(), 10)
	if total := progress.GetTotal(); total > 0 {
		done = fmt.Sprintf("[%-*s]", cells, strings.Repeat("=", int(min(max(cells*progress.GetDone()/total, 0), cells))))
	}
	fmt.Fprint(os.Stderr, clearLine, text.Snip(done+" "+terminal.OneLine(progress.GetMessage()), screen.Width-1, "…"))
}

const clearLine = "\r\x1b[K"

func (p *progressBar) clear() {
	if p.shown {
		fmt.Fprint(os.Stderr, clearLine)
	}
}
