package terminal

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"golang.org/x/term"

	"github.com/carryover/carryover/sdk/page"
)

// ErrNoAnswer means that the person left a question with Ctrl-C or Ctrl-D.
var ErrNoAnswer = errors.New("the question was not answered")

// CanAsk reports whether a person is there to answer.
func CanAsk() bool { return Is(os.Stdin) && Is(os.Stdout) }

// Choice is one answer to a question.
type Choice struct {
	// Name may be typed in place of the choice's number.
	Name string
	// Remark follows the name in brackets, and Detail stands below it. Both may be empty.
	Remark, Detail string
}

// Choose asks until it has one of the choices, and returns its index. Enter
// alone takes the standard one. It needs CanAsk.
func Choose(ctx context.Context, question string, choices []Choice, standard int) (int, error) {
	var p page.Page
	p.Line(page.Strong(question))
	p.Line()
	for i, choice := range choices {
		name := []page.Span{page.Name(choice.Name)}
		if choice.Remark != "" {
			name = append(name, page.Plain(" ("+choice.Remark+")"))
		}
		p.Item(page.Plain(fmt.Sprintf("  %d. ", i+1)), append(name, page.Plain("\n"+choice.Detail))...)
	}
	p.Line()
	fmt.Print(Of(os.Stdout).Render(p.Wire()))
	for {
		answer, err := ask(ctx, fmt.Sprintf("Type a number or a name, or press Enter for %d: ", standard+1))
		if err != nil {
			return 0, err
		}
		if chosen, found := pick(answer, choices, standard); found {
			return chosen, nil
		}
		fmt.Println("That is none of the choices.")
	}
}

// pick takes a number, a name, or the start of only one name.
func pick(answer string, choices []Choice, standard int) (chosen int, found bool) {
	if answer = strings.ToLower(strings.Trim(answer, " \t.")); answer == "" {
		return standard, true
	}
	begun := 0
	for i, choice := range choices {
		name := strings.ToLower(choice.Name)
		if answer == name || answer == strconv.Itoa(i+1) {
			return i, true
		}
		if strings.HasPrefix(name, answer) {
			chosen, begun = i, begun+1
		}
	}
	return chosen, begun == 1
}

// ask reads a line, with the usual editing keys.
func ask(ctx context.Context, prompt string) (string, error) {
	keyboard := int(os.Stdin.Fd())
	before, err := term.MakeRaw(keyboard)
	if err != nil {
		return "", fmt.Errorf("ask at the terminal: %w", err)
	}
	defer fmt.Println()
	defer term.Restore(keyboard, before) //nolint:errcheck // Nothing more can be done for that terminal.
	editor := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{os.Stdin, os.Stdout}, prompt)
	// A signal ends the context, and not the read.
	read := make(chan string, 1)
	go func() {
		defer close(read)
		if line, err := editor.ReadLine(); err == nil {
			read <- line
		}
	}()
	select {
	case line, answered := <-read:
		if answered {
			return line, nil
		}
	case <-ctx.Done():
	}
	return "", ErrNoAnswer
}
