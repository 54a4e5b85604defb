package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/carryover/carryover/host/internal/jsonobject"
	pb "github.com/carryover/carryover/proto/carryover/v1"
)

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

func jsonFlag(command *cobra.Command) *bool {
	return command.Flags().Bool("json", false, "print the result as JSON")
}

func (a *app) printJSON(value any) {
	var indented bytes.Buffer
	_ = json.Indent(&indented, jsonobject.Encode(value), "", "  ") // it was just encoded
	a.write(indented.String() + "\n")
}

// printEither prints a value for programs, or its table for people.
func (a *app) printEither(asJSON bool, value any, rows [][]string) {
	if asJSON {
		a.printJSON(value)
		return
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i, cell := range row {
			row[i] = strings.Join(strings.Fields(cell), " ")
		}
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	_ = table.Flush() // a builder takes everything
	for line := range strings.Lines(text.String()) {
		a.print(strings.TrimRight(line, " \n") + "\n")
	}
}

// print shows a result.
func (a *app) print(text string) { a.write(fitFor(os.Stdout, text)) }

// write keeps its first error for Main: a result that went to a full disk is no success.
func (a *app) write(text string) {
	if a.outputErr == nil && text != "" {
		_, a.outputErr = os.Stdout.WriteString(text)
	}
}

// tell shows what is no result.
func tell(text string) { fmt.Fprint(os.Stderr, fitFor(os.Stderr, text)) }

// fitFor keeps a repository's text from steering the terminal. A pipe gets every byte.
func fitFor(to *os.File, text string) string {
	if isTerminal(to) {
		text = strings.Map(func(r rune) rune {
			if unicode.IsControl(r) && r != '\n' && r != '\t' {
				return -1
			}
			return r
		}, text)
		if text != "" && !strings.HasSuffix(text, "\n") {
			text += "\n"
		}
	}
	return text
}

// progressBar shows a tool's progress on a terminal, from its first report on.
type progressBar struct{ bar *progressbar.ProgressBar }

func (p *progressBar) show(progress *pb.Progress) {
	if !isTerminal(os.Stderr) {
		return
	}
	total := progress.GetTotal()
	if total == 0 {
		total = -1
	}
	if p.bar == nil {
		p.bar = progressbar.NewOptions64(total, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionClearOnFinish(), progressbar.OptionSetPredictTime(false))
	}
	p.bar.Describe(progress.GetMessage())
	_ = p.bar.Set64(progress.GetDone()) // only decoration
}

func (p *progressBar) clear() {
	if p.bar != nil {
		_ = p.bar.Finish() // only decoration
	}
}
