package cli

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/carryover/carryover/sdk/page"
)

// The annotations of a command.
const (
	// helpGroup is the heading that a tool's command is listed under.
	helpGroup = "group"
	// holdsTools marks the first word of tools' commands, such as "note".
	holdsTools = "holds tools"
)

// headings are in the order of the help. Those of other plugins stand at the gap.
var headings = []string{"Sessions", "Memory", "Notes", "Context", "Publishing", "", "Set-up", "For clients and scripts"}

// guide has the heading and the examples of the host's own commands.
var guide = []struct{ command, heading, examples string }{
	{"continue", "Sessions", "carryover continue\ncarryover continue codex\ncarryover continue gemini -- --model gemini-2.5-pro\ncarryover continue --print"},
	{"publish", "Publishing", "carryover publish --dry-run\ncarryover publish --since 7d --sink notion"},
	{"outbox", "Publishing", ""},
	{"outbox list", "", "carryover outbox list"},
	{"outbox flush", "", "carryover outbox flush"},
	{"outbox retry", "", "carryover outbox retry --all"},
	{"outbox drop", "", "carryover outbox drop 3f9a --sink notion"},
	{"init", "Set-up", "carryover init\ncarryover init --profile shared cursor claude-code\ncarryover init --remove --dry-run"},
	{"doctor", "Set-up", "carryover doctor"},
	{"config", "Set-up", "carryover config"},
	{"config get", "", "carryover config get sessions.commit"},
	{"config set", "", "carryover config set sessions.commit own --project\ncarryover config set notion.token - < token.txt"},
	{"config unset", "", "carryover config unset sessions.commit"},
	{"plugins", "Set-up", ""},
	{"plugins list", "", "carryover plugins list"},
	{"plugins new", "", "carryover plugins new team-log"},
	{"plugins install", "", "carryover plugins install ./carryover-plugin-team-log"},
	{"plugins test", "", "carryover plugins test notion"},
	{"plugins logs", "", "carryover plugins logs notion -n 20"},
	{"plugins remove", "", "carryover plugins remove team-log"},
	{"power", "Set-up", ""},
	{"power export", "", "carryover power export ~/carryover-power"},
	{"completion", "Set-up", ""},
	{"completion bash", "", "source <(carryover completion bash)"},
	{"completion zsh", "", "source <(carryover completion zsh)"},
	{"completion fish", "", "carryover completion fish | source"},
	{"completion powershell", "", "carryover completion powershell | Out-String | Invoke-Expression"},
	{"help", "Set-up", "carryover help note edit"},
	{"version", "Set-up", "carryover version"},
	{"serve", "For clients and scripts", "carryover serve --workspace ~/code/shop"},
	{"hook", "For clients and scripts", "carryover hook claude-code --log-level info < event.json"},
	{"tools", "For clients and scripts", "carryover tools --json"},
	{"call", "For clients and scripts", `carryover call search_memory '{"query": "why Postgres"}'`},
}

// guideTo returns a command's heading, its examples, and its place in a list. Tools come first.
func guideTo(command *cobra.Command) (heading, examples string, place int) {
	for i, entry := range guide {
		if "carryover "+entry.command == command.CommandPath() && command.Annotations == nil {
			return entry.heading, cmp.Or(command.Example, entry.examples), i + 1
		}
	}
	return cmp.Or(command.Annotations[helpGroup], "Set-up"), command.Example, 0
}

// listed returns the commands that a command's help names. For the root, "note" stands for all of its own.
func listed(parent *cobra.Command) (commands []*cobra.Command) {
	for _, command := range parent.Commands() {
		if command.Annotations[holdsTools] != "" {
			commands = append(commands, listed(command)...)
		} else if !command.Hidden {
			commands = append(commands, command)
		}
	}
	slices.SortStableFunc(commands, func(a, b *cobra.Command) int {
		_, _, first := guideTo(a)
		_, _, second := guideTo(b)
		return first - second
	})
	return commands
}

func (a *app) showHelp(command *cobra.Command, _ []string) {
	var p page.Page
	for line := range strings.Lines(cmp.Or(command.Long, strings.TrimSuffix(command.Short, ".")+".")) {
		// In an indented list, the text after a term wraps under itself.
		term := regexp.MustCompile(`^ +(\S+  +)?`).FindString(line)
		p.Item(page.Name(term), page.Plain(line[len(term):]))
	}
	heading(&p, "Usage")
	if !command.HasSubCommands() || command.Flags().Lookup("json") != nil {
		p.Item(indented, page.Plain(command.UseLine()))
	}
	if command.HasSubCommands() {
		p.Item(indented, page.Plain(command.CommandPath()+" COMMAND"))
	}
	addCommands(&p, command)
	var arguments [][2]string
	command.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if f, isTools := flag.Value.(*argumentFlag); isTools && f.positional && f.usage() != "" {
			arguments = append(arguments, [2]string{f.word(), f.usage()})
		}
	})
	slices.SortFunc(arguments, func(a, b [2]string) int {
		return strings.Index(command.Use, " "+a[0]) - strings.Index(command.Use, " "+b[0])
	})
	addTerms(&p, "Arguments", arguments, 0)
	addFlags(&p, command.LocalFlags())
	if command.HasParent() {
		p.Line(page.Faint("\nEvery command also takes --workspace, --set and --log-level."))
	}
	addExamples(&p, command)
	if command.HasSubCommands() {
		p.Linef("\nRun `%s COMMAND --help` for more on a command.", command.CommandPath())
	}
	a.show(p.Wire())
}

var indented = page.Plain("  ")

func heading(p *page.Page, title string) {
	p.Line()
	p.Line(page.Strong(title))
}

// addTerms lists names and what they mean, the names in a column that is at least so wide.
func addTerms(p *page.Page, title string, terms [][2]string, width int) {
	const widest = 26 // beyond it, one long name would squeeze every meaning
	for i, term := range terms {
		if i == 0 {
			heading(p, title)
		}
		if len(term[0]) <= widest {
			width = max(width, len(term[0]))
		}
	}
	for _, term := range terms {
		p.Item(page.Name(fmt.Sprintf("  %-*s  ", width, term[0])), page.Plain(term[1]))
	}
}

func addCommands(p *page.Page, parent *cobra.Command) {
	var titles []string
	groups, width := map[string][][2]string{}, 0
	for _, command := range listed(parent) {
		title, name := "Commands", strings.TrimPrefix(command.CommandPath(), parent.CommandPath()+" ")
		if !parent.HasParent() {
			title, _, _ = guideTo(command)
		}
		if groups[title] == nil {
			titles = append(titles, title)
		}
		groups[title], width = append(groups[title], [2]string{name, command.Short}), max(width, len(name))
	}
	rank := func(title string) int {
		if i := slices.Index(headings, title); i >= 0 {
			return i
		}
		return slices.Index(headings, "")
	}
	slices.SortStableFunc(titles, func(a, b string) int { return rank(a) - rank(b) })
	for _, title := range titles {
		addTerms(p, title, groups[title], width)
	}
}

func addFlags(p *page.Page, flags *pflag.FlagSet) {
	var terms [][2]string
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden || flag.Name == "help" {
			return
		}
		value, usage := pflag.UnquoteUsage(flag)
		name := strings.TrimSpace("--" + flag.Name + " " + strings.ToUpper(value))
		if flag.Shorthand != "" {
			name = "-" + flag.Shorthand + ", " + name
		}
		if !slices.Contains([]string{"", "false", "0", "[]"}, flag.DefValue) {
			usage += " (default " + flag.DefValue + ")"
		}
		if letters := []rune(usage); len(letters) > 0 {
			letters[0] = unicode.ToUpper(letters[0])
			usage = string(letters)
		}
		terms = append(terms, [2]string{name, usage})
	})
	addTerms(p, "Flags", terms, 0)
}

// addExamples gives a command's own, and the first of each command below it.
func addExamples(p *page.Page, command *cobra.Command) {
	_, examples, _ := guideTo(command)
	if command.HasParent() {
		for _, below := range listed(command) {
			_, own, _ := guideTo(below)
			first, _, _ := strings.Cut(own, "\n")
			examples += "\n" + first
		}
	}
	var lines string
	for line := range strings.Lines(examples) {
		if line = strings.TrimSpace(line); line != "" {
			lines += "  " + line + "\n"
		}
	}
	if lines != "" {
		heading(p, "Examples")
		p.Document(lines) // a wrapped command could not be copied
	}
}
