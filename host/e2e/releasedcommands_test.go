package e2e

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/carryover/carryover/host/e2e/rig"
)

// releasedCommands is what a script could rely on in one release.
type releasedCommands struct {
	// Flags has the flags of each command.
	Flags map[string][]string `json:"flags"`
	// Runs follow each other in one world.
	Runs []commandRun `json:"runs"`
}

type commandRun struct {
	Args []string `json:"args"`
	Exit int      `json:"exit"`
	// Fields has the path and type of each value that --json printed.
	Fields []string `json:"fields,omitempty"`
}

// tour uses the commands as a script would. A release freezes the lines whose commands it has.
var tour = [][]string{
	{"version"},
	{"config", "--json"},
	{"plugins", "list", "--json"},
	{"tools", "--json"},
	{"init", "cursor", "--dry-run", "--json"},
	{"init", "cursor", "--json"},
	{"doctor", "--json"},
	{"note", "create", "Design/Queue", "We chose Postgres. #decision", "--json"},
	{"note", "create", "Design/Queue", "A second one.", "--json"},
	{"note", "edit", "Design/Queue", "append", "Retries stop after five tries.", "--json"},
	{"note", "update", "Design/Queue", "Jobs wait in Postgres. #decision", "--json"},
	{"note", "list", "--tag", "decision", "--json"},
	{"note", "read", "design/queue", "--json"},
	{"note", "move", "Design/Queue", "Design/Job queue", "--json"},
	{"note", "read", "--no-such-flag"},
	{"checkpoint", "Added the parser. Still need to write the importer.", "--json"},
	{"end", "Added the importer. Chose SQLite because it needs no server.", "--dry-run", "--json"},
	{"end", "Added the importer. Chose SQLite because it needs no server.", "--next-steps", "Document the flags", "--commit", "own", "--json"},
	{"resume", "--token-budget", "400", "--json"},
	{"sync", "--check"},
	{"sync", "--dry-run", "--json"},
	{"search", "SQLite", "--kind", "decision", "--since", "2026-01-01", "--json"},
	{"tokens", "How many tokens are these?", "--json"},
	{"summarize", "User: Add a parser.\nAssistant: I added the parser.", "--token-budget", "300", "--json"},
	{"cleanup", "User: Add a parser.\nAssistant: I added the parser.", "--json"},
	{"export", "## Main Objective\n\nShip the importer.\n", "--subject", "importer", "--json"},
	{"load", "--json"},
	{"call", "list_notes", "{}"},
	{"remember", "Never force-push to main", "--json"},
	{"items", "--json"},
	{"log", "--json"},
	{"undo", "--dry-run", "--json"},
	{"note", "delete", "Design/Job queue", "--json"},
	{"outbox", "list", "--json"},
	{"outbox", "flush", "--json"},
	{"outbox", "retry", "0000"},
	{"init", "--remove", "--json"},
}

func freezeCommands(w *rig.World) releasedCommands {
	frozen := releasedCommands{Flags: map[string][]string{}}
	var walk func(command []string, help string)
	walk = func(command []string, help string) {
		frozen.Flags[strings.Join(command, " ")] = completions(w, command, "-")
		for _, word := range completions(w, command, "") {
			below := append(slices.Clone(command), word)
			// An argument completes as a command does, but has no help of its own.
			if own := w.Run(append(slices.Clone(below), "--help")...).Stdout; own != help && word != "help" {
				walk(below, own)
			}
		}
	}
	walk(nil, w.OK("--help"))
	for _, args := range tour {
		if _, has := frozen.Flags[args[0]]; has {
			frozen.Runs = append(frozen.Runs, runCommand(w, args))
		}
	}
	return frozen
}

// completions returns the words that a shell would offer.
func completions(w *rig.World, command []string, begun string) (words []string) {
	for line := range strings.Lines(w.OK(slices.Concat([]string{"__complete"}, command, []string{begun})...)) {
		if word, _, _ := strings.Cut(strings.TrimSpace(line), "\t"); !strings.HasPrefix(word, ":") {
			words = append(words, word)
		}
	}
	return words
}

func runCommand(w *rig.World, args []string) commandRun {
	outcome := w.Run(args...)
	fields := map[string]bool{}
	var note func(path string, value any)
	note = func(path string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for name, member := range value {
				// The tools' schemas have a fixture of their own.
				if !strings.HasSuffix(name, "Schema") {
					note(path+"."+name, member)
				}
			}
		case []any:
			fields[path+" list"] = true
			for _, element := range value {
				note(path+"[]", element)
			}
		case string:
			fields[path+" string"] = true
		case float64:
			fields[path+" number"] = true
		case bool:
			fields[path+" boolean"] = true
		}
	}
	var printed any
	if json.Unmarshal([]byte(outcome.Stdout), &printed) == nil {
		note("", printed)
	}
	return commandRun{Args: args, Exit: outcome.Code, Fields: slices.Sorted(maps.Keys(fields))}
}

func TestTheCommandsOfAReleaseStillWork(t *testing.T) {
	t.Parallel()
	eachRelease(t, "commands.json", func(t *testing.T, data []byte) {
		w := rig.New(t)
		released := decode[releasedCommands](w, data)
		takesHidden := func(command, flag string) bool {
			return !strings.Contains(w.Run(append(strings.Fields(command), flag+"=1", "--help")...).Stderr, flag)
		}
		if takesHidden("note read", "--no-such-flag") {
			t.Fatal("a flag that is gone would not be noticed")
		}
		for command, flags := range released.Flags {
			offered := completions(w, strings.Fields(command), "-")
			for _, flag := range flags {
				if !slices.Contains(offered, flag) && !takesHidden(command, flag) {
					t.Errorf("carryover %s no longer takes %s", command, flag)
				}
			}
		}
		for _, old := range released.Runs {
			now := runCommand(w, old.Args)
			if gone := slices.DeleteFunc(old.Fields, func(field string) bool { return slices.Contains(now.Fields, field) }); len(gone) > 0 {
				t.Errorf("carryover %q no longer prints %q", old.Args, gone)
			}
			if now.Exit != old.Exit {
				t.Errorf("carryover %q exited with %d, and now with %d", old.Args, old.Exit, now.Exit)
			}
		}
	})
}
