package transcript

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func (m *machine) newest() Transcript {
	m.t.Helper()
	return must(m.closeBy("cli").Session(m.t.Context()))
}

// at gives each of a log's records a time, in seconds from some morning.
func at(second int, log string) string {
	return strings.ReplaceAll("\n"+log, "\n{", fmt.Sprintf("\n"+`{"timestamp":"2026-03-04T09:00:%02dZ",`, second))[1:]
}

func TestSubagentsEditsAreTheSessions(t *testing.T) {
	edits := func(source Transcript, span Span) (all []Event) {
		span.Subagents = true
		for _, event := range events(t, source, span) {
			if event.Kind == FileEdit || event.Kind == Person && event.Text != "Hello" {
				all = append(all, event)
			}
		}
		return all
	}
	t.Run("claude-code", func(t *testing.T) {
		m := newMachine(t)
		write := func(name string) string {
			return claudeCall("Write", `{"file_path":"/w/`+name+`"}`) + claudeResult("", "ok", false)
		}
		folder := ".claude/projects/" + hyphenated(m.workspace)
		m.put(folder+"/s/subagents/agent-a.jsonl", at(2, claudeTyped("Orders")+write("two.go")))
		m.put(folder+"/s/subagents/workflows/w/agent-b.jsonl", at(4, write("four.go")))
		start := claudeLog(m.workspace, "Hello") + at(1, write("one.go"))
		m.put(folder+"/s.jsonl", start+at(3, write("three.go")))
		const later = "edit /w/three.go written\nedit by subagent /w/four.go written\n"
		expect(t, edits(m.newest(), Span{}), "edit /w/one.go written\nedit by subagent /w/two.go written\n"+later)
		expect(t, edits(m.newest(), Span{From: Position(len(start))}), later)
	})
	t.Run("codex", func(t *testing.T) {
		m := newMachine(t)
		log := func(second int, id, parent, rest string) {
			spawn := ""
			if parent != "" {
				spawn = `,"source":{"subagent":{"thread_spawn":{"parent_thread_id":"` + parent + `"}}}`
			}
			m.put(fmt.Sprintf(".codex/sessions/2026/03/04/rollout-2026-03-04T09-00-0%d-%s.jsonl", second, id), codexLog(id, m.workspace, spawn)+at(second, rest))
		}
		write := func(name string) string {
			return codexCall("c", "exec_command", `{"cmd":"echo x > /w/`+name+`"}`, "ok")
		}
		log(1, "main", "", "")
		log(2, "child", "main", codexMessage("user", "Orders")+write("child.go"))
		log(3, "grandchild", "child", write("grandchild.go"))
		log(4, "stranger", "other", write("stranger.go"))
		expect(t, edits(m.newest(), Span{}), "edit by subagent /w/child.go written\nedit by subagent /w/grandchild.go written\n")
	})
}

func TestForkStartsWithTheHistoryThatItRefersTo(t *testing.T) {
	m := newMachine(t)
	shared := codexLog("parent", m.workspace, "") + codexMessage("user", "Shared")
	parent := m.put(".codex/sessions/2026/03/04/rollout-parent.jsonl", shared+codexMessage("user", "Not shared"))
	reference := fmt.Sprintf(`,"history_base":{"thread_id":"parent","end_byte_offset":%d}`, len(shared))
	m.put(".codex/sessions/2026/03/05/rollout-fork.jsonl", codexLog("fork", m.workspace, reference)+codexMessage("user", "Own"))
	expect(t, events(t, m.newest(), Span{}), "person Shared\nperson Own\n")
	if err := os.Remove(parent); err != nil {
		t.Fatal(err)
	}
	expect(t, events(t, m.newest(), Span{}), "gap\nperson Own\n")
}

func TestHelperSessionsAreLeftOut(t *testing.T) {
	m := newMachine(t)
	for id, rest := range map[string]string{
		"helper":  claudeSaid("notes: []"),
		"talking": claudeSaid("Hello.") + claudeTyped("And then?"),
		"working": claudeSaid("Looking.") + claudeCall("Read", "{}"),
		"cut-off": claudeLine("assistant", `"isApiErrorMessage":true,`, `"Limit"`),
	} {
		log := strings.Replace(claudeLog(m.workspace, strings.Repeat("long ", 30_000)), `"cwd"`, `"entrypoint":"sdk-ts","cwd"`, 1)
		m.put(".claude/projects/"+hyphenated(m.workspace)+"/"+id+".jsonl", log+rest)
		if _, err := ByID(t.Context(), Query{Workspace: m.workspace, Client: "claude-code"}, id); (err != nil) != (id == "helper") {
			t.Errorf("%s: %v", id, err)
		}
	}
	for id, originator := range map[string]string{"helper": "codex_sdk_ts", "person": "codex-tui"} {
		log := codexLog(id, m.workspace, "") + codexMessage("assistant", "title: x")
		m.put(".codex/sessions/"+id+".jsonl", strings.Replace(log, `"cwd"`, `"originator":"`+originator+`","cwd"`, 1))
		if _, err := ByID(t.Context(), Query{Workspace: m.workspace, Client: "codex"}, id); (err != nil) != (id == "helper") {
			t.Errorf("Codex's %s: %v", id, err)
		}
	}
}

func TestLogsThatCannotBeReadAreNamed(t *testing.T) {
	m := newMachine(t)
	m.workspace += "x"
	project := ".claude/projects/" + hyphenated(m.workspace)
	m.put(project+"/stub.jsonl", `{"type":"ai-title"}`+"\n")
	m.put(project+"/late.jsonl", `{"type":"new","blob":"`+strings.Repeat("x", 9<<20)+`"}`+"\n"+claudeLog(m.workspace, "Hello"))
	m.put(project+"/noise.jsonl", "\x00\x01\x02 not a log\n")
	m.put(".codex/sessions/2026/03/04/rollout-torn.jsonl.zst", "not compressed")
	m.session("cursor", "twin", m.workspace)
	twin := filepath.Join(filepath.Dir(m.workspace), strings.Replace(filepath.Base(m.workspace), "_", "-", 1))
	write(t, filepath.Join(twin, "a"), "")

	var named []string
	m.expect(Query{Unreadable: func(err error) { named = append(named, err.Error()) }}, "late")
	for _, want := range []string{"noise.jsonl", "rollout-torn", twin} {
		if len(named) != 3 || !strings.Contains(strings.Join(named, "\n"), want) {
			t.Errorf("%s is not among three: %q", want, named)
		}
	}
	expect(t, events(t, m.newest(), Span{}), "person Hello\n")
}

func TestCallerMayBeInAScript(t *testing.T) {
	m := newMachine(t)
	pending := `{"type":"custom_tool_call","call_id":"s","name":"exec","input":"await tools.mcp__carryover__end_session({})"}`
	m.put(".codex/sessions/2026/03/04/rollout-a.jsonl", codexLog("calling", m.workspace, "")+codexLine("response_item", pending))
	m.session("codex", "idle", m.workspace)
	if caller, _, err := m.closeBy("codex").Caller(t.Context()); caller.ID != "calling" {
		t.Errorf("the caller is %q: %v", caller.ID, err)
	}
}

func TestSessionThatMovedIn(t *testing.T) {
	m := newMachine(t)
	folder := ".claude/projects/" + hyphenated(m.workspace) + "/"
	m.put(folder+"native.jsonl", claudeLog(m.workspace, "Go"))
	m.put(folder+"left.jsonl", claudeLog("/elsewhere", "Go"))
	m.put(folder+"moved.jsonl", claudeLog("/elsewhere", "Go")+`{"isSidechain":false}`+"\n"+`{"relocatedCwd":`+quoted(m.workspace)+"}\n"+claudeLine("user", `"isSidechain":true,`, `"Orders"`))
	q := Query{Workspace: m.workspace}
	m.expect(q, "native")
	if moved := movedIn(t.Context(), q); len(moved) != 1 || moved[0].ID != "moved" || moved[0].LastDir(t.Context()) != m.workspace {
		t.Errorf("found %v", moved)
	}
}
