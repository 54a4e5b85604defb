package setup

import (
	"regexp"
	"slices"
	"strings"

	"github.com/carryover/carryover/configs/clients"
)

// launch is how one client, in one file, is to start Carryover.
type launch struct {
	client  *clients.Client
	program string
	args    []string
	// name is that of the server's entry.
	name string
	// variables are those that the entry must name, and tools those that may run unasked.
	variables, tools []string
	// ownsArgs is set when args depend on where the project is.
	ownsArgs bool
	// keepsPortable leaves alone an entry that finds Carryover on PATH, as it
	// is a team's and probably committed.
	keepsPortable bool
	windows       bool
}

func (m Machine) launch(client *clients.Client, options Options) launch {
	inProject := !options.Global && client.PerProject()
	l := launch{
		client: client, program: m.Program, args: []string{"serve"},
		name: serverName, variables: m.withheld(client), tools: m.ReadOnlyTools,
		keepsPortable: inProject && !options.Team, windows: m.OS == "windows",
	}
	if options.Team {
		l.program = serverName
	}
	switch pin := client.Server.Pin; {
	case pin == clients.PinVariable, pin == clients.PinVariableOwn && inProject:
		l.args = append(l.args, "--workspace", "${workspaceFolder}")
	case pin == clients.PinPath && inProject:
		l.ownsArgs = true
		if !options.Team {
			l.args = append(l.args, "--workspace", m.Workspace)
		}
	}
	return l
}

// runs reports whether a configured program is Carryover, wherever it is.
func (l launch) runs(program string) bool {
	return program != "" && program == l.program || commandName(program) == serverName
}

// commandName is a program's name without its folder and the ending that Windows adds.
func commandName(program string) string {
	base := strings.ToLower(program[strings.LastIndexAny(program, `/\`)+1:])
	return strings.TrimSuffix(strings.TrimSuffix(base, ".exe"), ".cmd")
}

// starts reports whether an entry starts Carryover, by itself or through a runner of npm's packages,
// which on Windows is often run by cmd.
func (l launch) starts(entry server) bool {
	return l.runs(entry.Command) || slices.Contains([]string{"npx", "bunx", "pnpx", "cmd"}, commandName(entry.Command)) &&
		slices.ContainsFunc(entry.Args, npmPackage.MatchString)
}

var npmPackage = regexp.MustCompile(`^(@[\w.-]+/)?carryover(-mcp)?(@.+)?$`)

// keeps reports whether an entry that runs program is to stay as it is.
func (l launch) keeps(program string) bool { return l.keepsPortable && program == serverName }

// replacesArgs reports whether args are ones that init wrote, and out of date.
func (l launch) replacesArgs(args []string) bool {
	written := len(args) == 1 || len(args) == 3 && args[1] == "--workspace"
	return l.ownsArgs && written && args[0] == "serve" && !slices.Equal(args, l.args)
}

// hookCommand is the line that the client hands to a shell.
func (l launch) hookCommand() string {
	program := l.program
	if l.windows {
		program = strings.ReplaceAll(program, `\`, "/") // every shell there takes these
	}
	switch {
	case plainWord(program):
	case !l.windows:
		program = "'" + strings.ReplaceAll(program, "'", `'\''`) + "'"
	case l.client.Hooks.Windows != clients.AnyShell:
		program = "& '" + strings.NewReplacer("'", "''", "’", "’’", "‘", "‘‘").Replace(program) + "'"
	default:
		program = `"` + program + `"`
	}
	return program + " hook " + l.client.Name
}

// hookShell is the shell that a hook must name for hookCommand to run, if any.
func (l launch) hookShell() string {
	if l.client.Hooks.Windows == clients.NamedShell && strings.HasPrefix(l.hookCommand(), "& ") {
		return "powershell"
	}
	return ""
}

// hookProgram returns the program of a line that hookCommand may have written.
// A longer line that merely ends in such a command is its user's own.
func (l launch) hookProgram(command string) (program string, ours bool) {
	word, found := strings.CutSuffix(command, " hook "+l.client.Name)
	if !found {
		return "", false
	}
	for _, quoting := range []struct{ open, mark, escaped string }{{"'", "'", `'\''`}, {"& '", "'", "''"}, {`"`, `"`, `\"`}} {
		inner, opened := strings.CutPrefix(word, quoting.open)
		inner, closed := strings.CutSuffix(inner, quoting.mark)
		if opened && closed && !strings.Contains(strings.ReplaceAll(inner, quoting.escaped, ""), quoting.mark) {
			program = strings.ReplaceAll(inner, quoting.escaped, quoting.mark)
			if quoting.open == "& '" {
				program = strings.NewReplacer("’’", "’", "‘‘", "‘").Replace(program)
			}
			return program, l.runs(program)
		}
	}
	return word, !strings.ContainsAny(word, " \t;&|") && l.runs(word)
}

func plainWord(word string) bool {
	return !strings.ContainsFunc(word, func(r rune) bool {
		alphanumeric := r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9'
		return !alphanumeric && !strings.ContainsRune("/._-:+", r)
	})
}
