package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/carryover/carryover/host/internal/jsonobject"
)

// printResult shows a tool's result to a person. When it has a main text, only
// that goes to stdout, byte for byte, so that it can be piped.
func (a *app) printResult(result jsonobject.Object, mainText string) {
	var warnings []string
	_ = json.Unmarshal(result.Get("warnings"), &warnings) // it may be absent
	message, _ := result.Text("message")
	if message != "" {
		message += "\n"
	}
	rest := slices.DeleteFunc(slices.Clone(result), func(f jsonobject.Field) bool {
		return slices.Contains([]string{"success", "message", "warnings", mainText}, f.Name)
	})
	if text, hasText := result.Text(mainText); hasText && (text != "" || message == "") {
		a.print(text)
		// What says that there is more must not be lost.
		more := message + outline(slices.DeleteFunc(rest, func(f jsonobject.Field) bool {
			return !strings.HasPrefix(f.Name, "next_") && !slices.Contains([]string{"notice", "backlinks"}, f.Name)
		}))
		if (more != "" || len(warnings) > 0) && !strings.HasSuffix(text, "\n") {
			more = "\n" + more
		}
		tell(more)
	} else if text := message + outline(rest); text != "" {
		a.print(text)
	} else {
		fmt.Fprintln(os.Stderr, "Nothing to show.")
	}
	for _, warning := range warnings {
		tell("warning: " + warning + "\n")
	}
}

// outline writes fields as indented lines, and leaves out the empty ones.
func outline(fields jsonobject.Object) string {
	var text strings.Builder
	for _, field := range fields {
		label := strings.ReplaceAll(flagName(field.Name), "-", " ")
		switch value := describe(field.Value); {
		case value == "":
		case strings.Contains(value, "\n"):
			text.WriteString(label + ":\n  " + indent(value))
		default:
			text.WriteString(label + ": " + value + "\n")
		}
	}
	return text.String()
}

// describe gives one line without its end, or whole lines.
func describe(value json.RawMessage) string {
	if fields, err := jsonobject.Parse(value); err == nil {
		return outline(fields)
	}
	var items []json.RawMessage
	if json.Unmarshal(value, &items) == nil {
		var list strings.Builder
		for _, item := range items {
			list.WriteString("- " + indent(describe(item)))
		}
		return list.String()
	}
	var text string
	if json.Unmarshal(value, &text) == nil {
		return strings.TrimSpace(text)
	}
	return strings.NewReplacer("true", "yes", "false", "no").Replace(string(value))
}

// indent moves all lines but the first, and ends the last.
func indent(text string) string {
	indented := strings.ReplaceAll(strings.TrimRight(text, "\n"), "\n", "\n  ")
	return strings.ReplaceAll(indented, "\n  \n", "\n\n") + "\n"
}
