package cli

import (
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/carryover/carryover/host/internal/jsonobject"
)

// fillInput adds the command's text to values, from a pipe or from --file, unless it was typed.
func (c *toolCommand) fillInput(values *jsonobject.Object) error {
	declared := c.tool.Declared.GetCommand()
	input := c.argument(declared.GetInput())
	switch {
	case input == nil:
		return nil
	case len(input.texts) > 0 && c.file != "":
		return usageError{fmt.Errorf("%s is given both as an argument and with --file", input.word())}
	case len(input.texts) == 0:
		text, err := c.readInput()
		if err != nil {
			return err
		}
		if text != "" {
			values.Set(input.Name, jsonobject.Encode(text))
		} else if c.file != "" && (input.Required || len(declared.GetInputUnless()) > 0) {
			return fmt.Errorf("--file: %s is empty", c.file) // the tool would miss the text, or read another source
		}
	case input.texts[0] != "-":
		return refuseFileName(input)
	}
	// A blank pipe is what a failed command, or the echo of an unset variable, leaves.
	if text, _ := values.Text(input.Name); strings.TrimSpace(text) == "" && declared.GetInputRequired() {
		return usageError{fmt.Errorf(`there is no %s, so nothing was changed; give it as an argument, with --file or in a pipe, or give "" for an empty one`, input.word())}
	}
	return nil
}

// fileNameError refuses a text as a tool would, so --json reports it too.
type fileNameError struct{ error }

func refuseFileName(input *argumentFlag) error {
	name := input.texts[0]
	if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() {
		return fileNameError{fmt.Errorf("%s is a file's name, so nothing was done; give `--file %s` for the file's text, or pipe the name in if you mean it", input.word(), shellWord(name))}
	}
	return nil
}

// shellWord puts quotation marks around a name that a shell would split or expand.
func shellWord(name string) string {
	if strings.ContainsAny(name, " \t'\"$&;|<>()*?[]#!`") {
		return "'" + strings.ReplaceAll(name, "'", `'\''`) + "'"
	}
	return name
}

func (c *toolCommand) readInput() (string, error) {
	switch c.file {
	case "":
	case "-":
		return readText(os.Stdin, "stdin")
	default:
		file, err := os.Open(c.file)
		if err != nil {
			return "", fmt.Errorf("--file: %w", err)
		}
		defer file.Close()
		return readText(file, c.file)
	}
	for _, f := range c.arguments {
		if slices.Contains(f.texts, "-") || len(f.texts) > 0 && slices.Contains(c.tool.Declared.GetCommand().GetInputUnless(), f.Name) {
			return "", nil
		}
	}
	// A terminal, or a socket that a parent holds open, would be waited on for ever.
	if info, err := os.Stdin.Stat(); err == nil && (info.Mode().IsRegular() || info.Mode()&fs.ModeNamedPipe != 0) {
		return readText(os.Stdin, "stdin")
	}
	return "", nil
}
