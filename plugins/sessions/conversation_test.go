package sessions

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/carryover/carryover/plugins/internal/record"
)

// turn is lines of a Claude Code log, in which $W stands for the workspace.
type turn string

func logLine(role, more, content string) turn {
	return turn(fmt.Sprintf(`{"type":%q,"cwd":"$W",%s"message":{"role":%[1]q,"content":[%[3]s]}}`+"\n", role, more, content))
}

func textBlock(text string) string { return fmt.Sprintf(`{"type":"text","text":%q}`, text) }

func person(text string) turn { return logLine("user", "", textBlock(text)) }

func agent(text string) turn { return logLine("assistant", "", textBlock(text)) }

func rateLimit() turn {
	return logLine("assistant", `"isApiErrorMessage":true,`, textBlock("Usage limit reached"))
}

// pending is a tool's call that has no result yet.
func pending(name, input string) turn {
	return logLine("assistant", "", fmt.Sprintf(`{"type":"tool_use","id":%q,"name":%[1]q,"input":%s}`, name, input))
}

func tool(name, input string) turn {
	return pending(name, input) + logLine("user", "", fmt.Sprintf(`{"type":"tool_result","tool_use_id":%q,"content":"ok"}`, name))
}

func edit(name string) turn { return tool("Write", `{"file_path":"$W/`+name+`"}`) }

// exportTask is a session in the middle of its work.
func exportTask() turn {
	return person("Add CSV export to the invoices page. Never change the public API.") +
		tool("TodoWrite", `{"todos":[{"content":"Write the encoder","status":"completed"},{"content":"Add the download route","status":"in_progress"}]}`) +
		edit("csv.go")
}

// chat adds to the log of a Claude Code session that started in the project's folder.
func (p *project) chat(session string, turns ...turn) {
	p.t.Helper()
	workspace, err := filepath.EvalSymlinks(p.dir)
	wantEqual(p.t, err, nil)
	folder := filepath.Join(p.home, ".claude", "projects", regexp.MustCompile(`[^a-zA-Z0-9]`).ReplaceAllString(workspace, "-"))
	wantEqual(p.t, os.MkdirAll(folder, 0o700), nil)
	name := filepath.Join(folder, session+".jsonl")
	log, _ := os.ReadFile(name) // a new session has none
	for _, lines := range turns {
		log = append(log, strings.ReplaceAll(string(lines), "$W", workspace)...)
	}
	wantEqual(p.t, os.WriteFile(name, log, 0o600), nil)
}

func TestCloseTakesOnlyATranscriptThatCanBeCalling(t *testing.T) {
	t.Parallel()
	const command = `{"command":"cd src && carryover --workspace . end 'Fixed a typo'"}`
	for name, c := range map[string]struct {
		client  string
		last    turn
		covered bool
	}{
		"its own client":         {"claude-code", "", true},
		"stopped by its client":  {"claude-code", rateLimit(), false},
		"going on after a stop":  {"claude-code", rateLimit() + person("Wrap up"), true},
		"another client":         {"cursor", "", false},
		"someone else's command": {"cli", "", false},
		"its own command":        {"cli", pending("Bash", command), true},
		"its earlier command":    {"cli", tool("Bash", command) + exportTask(), false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, "")
			p.options.Client = c.client
			p.chat("one", exportTask(), c.last)
			saved := p.record(p.close("Fixed a typo").Record)
			wantEqual(t, saved.Transcript != record.Transcript{}, c.covered)
			brief := p.brief()
			wantEqual(t, strings.Contains(brief, "The log ends"), !c.covered)
			wantIn(t, brief, "Add the download route", "Never change the public API.")
		})
	}
}
