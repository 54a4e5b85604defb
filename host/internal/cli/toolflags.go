package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/carryover/carryover/host/internal/jsonobject"
	"github.com/carryover/carryover/host/internal/registry"
	"github.com/carryover/carryover/host/internal/schema"
	"github.com/carryover/carryover/host/internal/workspace"
	pb "github.com/carryover/carryover/proto/carryover/v1"
)

// textMark hides a text's leading dash from the flag parser. No real argument can hold it.
const textMark = "\x00"

// protectTexts marks arguments such as "- a list item", which are no flags.
func protectTexts(args []string) []string {
	protected := slices.Clone(args)
	for i, arg := range args {
		if name, _, _ := strings.Cut(arg, "="); strings.HasPrefix(name, "-") && strings.ContainsFunc(name, unicode.IsSpace) {
			protected[i] = textMark + arg
		}
	}
	return protected
}

// argumentFlag is one of a tool's arguments, and what was typed for it.
type argumentFlag struct {
	registry.Argument
	help *pb.ArgumentHelp
	// flag is its flag's name.
	flag       string
	positional bool
	texts      []string
}

func (f *argumentFlag) String() string { return "" }

func (f *argumentFlag) Set(text string) error {
	f.texts = append(f.texts, strings.TrimPrefix(text, textMark))
	return nil
}

func (f *argumentFlag) Type() string {
	switch kind := f.Kind(); {
	case kind == "boolean":
		return "bool"
	case f.help.GetPlaceholder() != "":
		return f.help.GetPlaceholder()
	case kind == "integer" || kind == "number":
		return "number"
	}
	return "text"
}

// word is what the command's help calls the argument.
func (f *argumentFlag) word() string {
	if f.positional {
		return cmp.Or(f.help.GetPlaceholder(), strings.ToUpper(strings.ReplaceAll(flagName(f.Name), "-", "_")))
	}
	return "--" + f.flag
}

func (f *argumentFlag) usage() string {
	usage := strings.ReplaceAll(cmp.Or(f.help.GetUsage(), f.Description), "`", "")
	if len(f.Enum) > 0 {
		usage += " (" + strings.Join(schema.Words(f.Enum), ", ") + ")"
	} else if f.Kind() == "array" && !f.positional {
		usage += " (repeat for each)"
	}
	return strings.TrimSpace(usage)
}

// addTo reports whether the argument got a flag. Of two names that differ only
// in spelling the second gets none, and `carryover call` reaches both.
func (f *argumentFlag) addTo(command *cobra.Command) bool {
	flags := command.Flags()
	if f.flag = flagName(f.Name); flags.Lookup(f.flag) != nil || slices.Contains([]string{"help", "set", "log-level"}, f.flag) {
		f.flag = "arg-" + f.flag
	}
	if flags.Lookup(f.flag) != nil {
		return false
	}
	flag := flags.VarPF(f, f.flag, "", f.usage())
	if flag.Hidden = f.positional || f.help.GetHidden(); f.Kind() == "boolean" {
		flag.NoOptDefVal = "true"
	}
	return true
}

// makeAbsolute also expands a ~, which a shell leaves as it is after "--out=".
func (f *argumentFlag) makeAbsolute(userHome string) (err error) {
	for i, path := range f.texts {
		if path == "" {
			return usageError{fmt.Errorf("%s is empty; give a path", f.word())}
		}
		if f.texts[i], err = filepath.Abs(workspace.ExpandHome(path, userHome)); err != nil {
			return fmt.Errorf("%s: %w", f.word(), err)
		}
	}
	return nil
}

func encodeArguments(arguments []*argumentFlag) (jsonobject.Object, error) {
	var values jsonobject.Object
	stdinRead := false
	for _, argument := range arguments {
		texts := slices.Clone(argument.texts)
		for i, text := range texts {
			if text == "-" && stdinRead {
				return nil, usageError{errors.New("only one argument can be read from stdin")}
			}
			stdinRead = stdinRead || text == "-"
			var err error
			if texts[i], err = textArgument(text); err != nil {
				return nil, err
			}
		}
		switch {
		case len(texts) == 0:
		// One item may well hold commas, so only JSON stands for a whole list.
		case argument.Kind() == "array" && (len(texts) > 1 || json.Unmarshal([]byte(texts[0]), &[]json.RawMessage{}) != nil):
			values.Set(argument.Name, jsonobject.Encode(texts))
		case len(texts) > 1:
			return nil, usageError{fmt.Errorf("--%s is given more than once", argument.flag)}
		default:
			value, _ := argument.FromText(texts[0]) // the registry names every fault at once
			values.Set(argument.Name, jsonobject.Encode(value))
		}
	}
	return values, nil
}

// flagName turns dryRun and token_budget into dry-run and token-budget.
func flagName(argument string) string {
	var name strings.Builder
	for i, r := range strings.ReplaceAll(argument, "_", "-") {
		if unicode.IsUpper(r) && i > 0 && unicode.IsLower(rune(argument[i-1])) {
			name.WriteByte('-')
		}
		name.WriteRune(unicode.ToLower(r))
	}
	return name.String()
}
