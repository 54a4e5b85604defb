package e2e

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/carryover/carryover/host/e2e/rig"
	"github.com/carryover/carryover/host/e2e/scratch"
)

// powerStart exports the Power and starts its server as an Agent Plugins
// client does: in the Power's folder, with almost no environment.
func powerStart(w *rig.World, flags ...string) (c *rig.Client, dir string) {
	dir = filepath.Join(w.Dir, "installed power")
	w.OK(append([]string{"power", "export", dir}, flags...)...)
	server := initReadServer(w, filepath.Join(dir, "mcp.json"))
	program := scratch.Executable(w.Bin, server.Command) // as found on PATH
	if strings.HasPrefix(server.Command, "./") {
		program = filepath.Join(dir, server.Command)
	}
	command := w.Program(program, server.Args...)
	command.Dir = dir
	command.Env = append(slices.Clone(w.Env), "PLUGIN_ROOT="+dir, "PLUGIN_DATA="+filepath.Join(w.Dir, "power data"))
	return w.Connect(command, mcp.NewClient(&mcp.Implementation{Name: "kiro", Version: "1"}, nil), nil), dir
}

func TestPowerClosesASessionInAnotherFolder(t *testing.T) {
	t.Parallel()
	for name, flags := range map[string][]string{"programs inside": nil, "on PATH": {"--on-path"}} {
		t.Run(name, func(t *testing.T) {
			w := rig.New(t)
			w.Write("main.go", "package main\n")
			c, dir := powerStart(w, flags...)
			if inside := strings.HasPrefix(c.Command.Path, dir); inside != (flags == nil) {
				t.Errorf("the server is %s", c.Command.Path)
			}
			closing := rig.Args{"conversationSummary": "Added the entry point", "nextSteps": []string{"Parse the flags"}}
			rig.Contains(t, c.Fail("end_session", closing), "workspace")

			closing["workspace"] = w.Workspace
			c.OK("end_session", closing)
			rig.Contains(t, w.Git("show", "--stat"), "Carryover-Session:", "main.go")
			rig.Contains(t, c.OK("resume_session", rig.Args{"workspace": w.Workspace}), "Parse the flags")
			if _, err := os.Stat(filepath.Join(dir, ".agent-os")); err == nil {
				t.Error("the Power's own folder was taken for the project")
			}
		})
	}
}

// In the Power's texts, code spans are for tools and their arguments alone.
// Each argument must belong to a tool that its paragraph or table row names.
func TestPowerNamesOnlyRealToolsAndArguments(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	c, dir := powerStart(w, "--on-path")
	arguments := map[string]map[string]any{}
	for tool, err := range c.Tools(t.Context(), nil) {
		w.Must(err)
		var schema struct{ Properties map[string]any }
		text, err := json.Marshal(tool.InputSchema)
		w.Must(err)
		w.Must(json.Unmarshal(text, &schema))
		arguments[tool.Name] = schema.Properties
	}

	span, named := regexp.MustCompile("`([^`]+)`"), 0
	w.Must(filepath.WalkDir(dir, func(file string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(file) != ".md" {
			return err
		}
		for paragraph := range strings.SplitSeq(strings.ReplaceAll(w.Read(file), "\n|", "\n\n|"), "\n\n") {
			var tools, others []string
			for _, match := range span.FindAllStringSubmatch(paragraph, -1) {
				if named++; arguments[match[1]] != nil {
					tools = append(tools, match[1])
				} else {
					others = append(others, match[1])
				}
			}
			for _, name := range others {
				if !slices.ContainsFunc(tools, func(tool string) bool { return arguments[tool][name] != nil }) {
					t.Errorf("%s: %s is neither a tool nor an argument of %v", file, name, tools)
				}
			}
			if filepath.Base(file) == "SKILL.md" && len(tools) > 0 && !slices.Contains(others, "workspace") {
				t.Errorf("%s: %v is called without workspace", file, tools)
			}
		}
		return nil
	}))
	if named == 0 {
		t.Error("the Power names no tool")
	}
}
