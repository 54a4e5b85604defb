package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/jedib0t/go-pretty/v6/text"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/carryover/carryover/host/e2e/rig"
	"github.com/carryover/carryover/plugins/notion/notiontest"
)

// TestCommands runs the scripts in testdata/commands. Each starts in the new
// repository "shop", with the probe installed and a fake Notion at hand.
func TestCommands(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir: "testdata/commands",
		Setup: func(env *testscript.Env) error {
			w, notion := withProbe(t, "probe"), notiontest.Start()
			env.Defer(notion.Close)
			w.Workspace = filepath.Join(env.WorkDir, "shop")
			w.Must(os.MkdirAll(w.Workspace, 0o755))
			w.Git("init", "-q")
			env.Cd, env.Values["world"] = w.Workspace, w
			env.Vars = append(w.Env, "WORK="+env.WorkDir, "PATH="+w.Bin+":"+os.Getenv("PATH"), "PAGER=",
				"FAKE_URL="+notion.URL, "FAKE_TOKEN="+notion.Token, "FAKE_PAGE="+notion.AddPage())
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"terminal": scriptTerminal, "fits": scriptFits, "lines": scriptLines},
	})
}

// scriptTerminal is `terminal [VARIABLE=VALUE...] ARGS...`: it runs carryover in a window, which becomes stdout.
func scriptTerminal(ts *testscript.TestScript, wantFailure bool, args []string) {
	w := ts.Value("world").(*rig.World)
	variables := []string{"PAGER="}
	for len(args) > 0 && regexp.MustCompile(`^[A-Z_]+=`).MatchString(args[0]) {
		variables, args = append(variables, args[0]), args[1:]
	}
	command := w.Command(args...)
	command.Dir, command.Env = ts.MkAbs("."), append(variables, w.Env...)
	screen, code := onTerminal(w, command, nil)
	if fmt.Fprint(ts.Stdout(), screen); (code != 0) != wantFailure {
		ts.Fatalf("exit status %d", code)
	}
}

// scriptFits fails if a line of stdout is wider than the window.
func scriptFits(ts *testscript.TestScript, _ bool, _ []string) {
	for line := range strings.Lines(withoutColours(ts.ReadFile("stdout"))) {
		if width := text.StringWidth(line); width > 80 {
			ts.Fatalf("this takes %d columns: %s", width, line)
		}
	}
}

// scriptLines is `lines N`: stdout has so many.
func scriptLines(ts *testscript.TestScript, _ bool, args []string) {
	if got := strconv.Itoa(strings.Count(ts.ReadFile("stdout"), "\n")); got != args[0] {
		ts.Fatalf("stdout has %s lines", got)
	}
}

func TestEveryCommandsHelpFitsAndHasExamplesThatParse(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.Env = append(w.Env, "PAGER=")
	ofAModel := regexp.MustCompile(`\b(conversationSummary|markdownContent|session_text|file_name|next_cursor|\w+_(session|note|notes|items|history|memory))\b`)
	invocation, flag := regexp.MustCompile(`carryover((?: [a-z]+)*)([^|]*)`), regexp.MustCompile(` --?[a-z][a-z-]*`)
	seen := 0
	var visit func(words []string)
	visit = func(words []string) {
		seen++
		name := strings.Join(words, " ")
		help, code := atTerminal(w, nil, append(words, "--help")...)
		above, examples, hasExamples := strings.Cut(help, "\nExamples\n")
		examples, _, _ = strings.Cut(examples, "\n\n")
		if code != 0 || !hasExamples || !strings.Contains(examples, "carryover "+name) || ofAModel.MatchString(above) {
			t.Errorf("carryover %s --help: exit %d\n%s", name, code, help)
		}
		for line := range strings.Lines(above) {
			if text.StringWidth(line) > 80 || strings.HasPrefix(line, "  --") && !strings.Contains(strings.TrimSpace(line), "  ") {
				t.Errorf("carryover %s --help has a line that is too wide or explains nothing: %s", name, line)
			}
		}
		for _, run := range invocation.FindAllStringSubmatch(examples, -1) {
			if run[1] != " "+name && !strings.HasPrefix(run[1], " "+name+" ") || strings.Contains(above, " COMMAND\n") {
				continue
			}
			line, _, _ := strings.Cut(run[2], "\n")
			for _, used := range flag.FindAllString(line, -1) {
				if !strings.Contains(above, used) && used != " --workspace" && used != " --log-level" {
					t.Errorf("an example of carryover %s has the unknown flag%s", name, used)
				}
			}
		}
		for choice := range strings.Lines(w.OK(append(append([]string{"__completeNoDesc"}, words...), "")...)) {
			if choice = strings.TrimSpace(choice); strings.Contains(above, " COMMAND\n") && !strings.HasPrefix(choice, ":") {
				visit(append(words[:len(words):len(words)], choice))
			}
		}
	}
	if visit(nil); seen < 50 {
		t.Errorf("only %d commands were found", seen)
	}
}
