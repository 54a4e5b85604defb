package transcript

import (
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/carryover/carryover/configs/clients"
)

// machine is a scratch home, with a workspace beside it.
type machine struct {
	t               *testing.T
	home, workspace string
	// written is the time of the last log; each is a second newer.
	written time.Time
	// db is OpenCode's, once it has one.
	db *sql.DB
}

func newMachine(t *testing.T) *machine {
	root := RealPath(t.TempDir())
	m := &machine{t, filepath.Join(root, "home"), filepath.Join(root, "my_app é"), time.Now().Add(-time.Minute), nil}
	write(t, filepath.Join(m.workspace, ".git", "HEAD"), "ref")
	t.Setenv("HOME", m.home)
	t.Setenv("USERPROFILE", m.home)
	for _, name := range append(clients.Variables(), "APPDATA") {
		t.Setenv(name, "")
	}
	return m
}

func (m *machine) put(path, content string) string {
	path = write(m.t, filepath.Join(m.home, path), content)
	m.written = m.written.Add(time.Second)
	if err := os.Chtimes(path, m.written, m.written); err != nil {
		m.t.Fatal(err)
	}
	return path
}

func hyphenated(path string) string {
	return regexp.MustCompile(`[^a-zA-Z0-9]`).ReplaceAllString(path, "-")
}

func claudeLog(dir, first string) string {
	return `{"type":"permission-mode"}` + "\n" + `{"type":"user","message":{"content":` + quoted(first) + `},"cwd":` + quoted(dir) + "}\n"
}

func codexLog(id, dir, more string) string {
	return fmt.Sprintf(`{"type":"session_meta","payload":{"id":%q,"cwd":%s%s,"base_instructions":%q}}`+"\n", id, quoted(dir), more, strings.Repeat("x", 20_000))
}

// session writes a log as the client would. The names are clients', but for kiro3.
func (m *machine) session(client, id, dir string) string {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		m.t.Fatal(err)
	}
	hash := fmt.Sprintf("%x", sha256.Sum256([]byte(dir)))[:16]
	switch client {
	case "claude-code":
		return m.put(".claude/projects/"+hyphenated(dir)+"/"+id+".jsonl", claudeLog(dir, "Hello"))
	case "codex":
		return m.put(".codex/sessions/2026/03/04/rollout-"+id+".jsonl", codexLog(id, dir, ""))
	case "gemini":
		m.put(".gemini/tmp/"+hash+"/.project_root", dir+"\n")
		return m.put(".gemini/tmp/"+hash+"/chats/session-"+id+".jsonl", `{"sessionId":"`+id+`","projectHash":"ab"}`+"\n")
	case "cursor":
		return m.put(".cursor/projects/"+hyphenated(dir[1:])+"/agent-transcripts/"+id+"/"+id+".jsonl", fixture("cursor.jsonl"))
	case "copilot":
		return m.put(".copilot/session-state/"+id+"/events.jsonl", `{"type":"session.start","data":{"context":{"cwd":`+quoted(dir)+"}}}\n")
	case "qwen":
		return m.put(".qwen/projects/"+hyphenated(dir)+"/chats/"+id+".jsonl", `{"parentUuid":null,"type":"user","cwd":`+quoted(dir)+`,"message":{"parts":[]}}`+"\n")
	case "vscode":
		m.put(m.vscodeStorage(hash, "workspace.json"), `{"folder":"`+fileURI(dir)+`"}`)
		return m.put(m.vscodeStorage(hash, "chatSessions", id+".jsonl"), fixture("vscode.jsonl"))
	case "opencode":
		return m.openCode().session(id, dir, "").user("Hello").path()
	case "kiro":
		m.put(".kiro/sessions/cli/"+id+".json", `{"session_id":"`+id+`","cwd":`+quoted(dir)+`,"session_created_reason":"subagent"}`)
		return m.put(".kiro/sessions/cli/"+id+".jsonl", fixture("kiro2.jsonl"))
	default:
		m.put(".kiro/sessions/"+hash+"/sess_"+id+"/session.json", `{"id":"`+id+`","workspacePaths":[`+quoted(dir)+`]}`)
		return m.put(".kiro/sessions/"+hash+"/sess_"+id+"/messages.jsonl", fixture("kiro3.jsonl"))
	}
}

func (m *machine) expect(q Query, ids ...string) {
	m.t.Helper()
	q.Workspace = m.workspace
	var found []string
	for t := range Find(m.t.Context(), q) {
		found = append(found, t.ID)
	}
	if !slices.Equal(found, ids) {
		m.t.Errorf("found %q, want %q", found, ids)
	}
}

func TestFindKeepsToTheProject(t *testing.T) {
	for _, client := range []string{"claude-code", "codex", "copilot", "gemini", "cursor", "kiro", "kiro3", "opencode", "qwen", "vscode"} {
		t.Run(client, func(t *testing.T) {
			m := newMachine(t)
			m.workspace += "x" // Cursor's name for a folder keeps only ASCII
			m.session(client, "root", m.workspace)
			m.session(client, "below", filepath.Join(m.workspace, "web", "src"))
			m.session(client, "sibling", m.workspace+"-v2")
			m.session(client, "longer", m.workspace+"s")
			m.session(client, "above", filepath.Dir(m.workspace))
			m.session(client, "worktree", filepath.Join(m.workspace, "trees", "a"))
			write(t, filepath.Join(m.workspace, "trees", "a", ".git"), "gitdir: x")
			m.expect(Query{}, "below", "root")
			m.workspace += "-v2" // what the first search remembered hides nothing
			m.expect(Query{}, "sibling")
		})
	}
}

func TestEveryClientWithLogsHasAReader(t *testing.T) {
	for _, client := range clients.All() {
		if own, _ := (Query{Client: client.Name}).formats(); (len(own) > 0) != (len(client.Logs) > 0) {
			t.Errorf("%s has %d folders of logs and %d readers", client.Name, len(client.Logs), len(own))
		}
	}
}

func TestFindRefusesAFolderNameThatTwoProjectsShare(t *testing.T) {
	m := newMachine(t)
	twin := strings.Replace(m.workspace, "my_app", "my-app", 1)
	m.session("claude-code", "ours", m.workspace)
	m.session("claude-code", "theirs", twin)
	m.session("cursor", "unknown", twin)
	m.expect(Query{}, "ours")
}

func TestFindLeavesOutSubagents(t *testing.T) {
	m := newMachine(t)
	claude := ".claude/projects/" + hyphenated(m.workspace)
	m.put(claude+"/agent-1.jsonl", claudeLog(m.workspace, "x"))
	m.put(claude+"/main/subagents/agent-2.jsonl", claudeLog(m.workspace, "x"))
	m.put(claude+"/side.jsonl", `{"isSidechain":true,"cwd":`+quoted(m.workspace)+"}\n")
	m.put(".codex/sessions/rollout-1.jsonl", codexLog("1", m.workspace, `,"source":{"subagent":"review"}`))
	gemini := m.session("gemini", "g", m.workspace)
	write(t, gemini, `{"sessionId":"g","projectHash":"ab","kind":"subagent"}`)
	m.put(".cursor/projects/"+hyphenated(m.workspace[1:])+"/agent-transcripts/c/subagents/s.jsonl", fixture("cursor.jsonl"))
	m.expect(Query{})
}

func TestFindOrder(t *testing.T) {
	m := newMachine(t)
	m.session("codex", "a", m.workspace)
	m.session("cursor", "b", m.workspace)
	m.session("codex", "c", m.workspace)
	since := m.written
	m.session("claude-code", "d", m.workspace)
	m.expect(Query{Client: "cli"}, "d", "c", "b", "a")
	m.expect(Query{Client: "codex"}, "c", "a", "d", "b")
	m.expect(Query{Since: since}, "d", "c")

	q := Query{Workspace: m.workspace, Client: "codex"}
	if found, err := ByID(t.Context(), q, "a"); err != nil || found.ID != "a" {
		t.Errorf("ByID gave %v, %v", found, err)
	}
	if _, err := ByID(t.Context(), q, "d"); !errors.Is(err, ErrNone) {
		t.Errorf("another client's id gave %v", err)
	}
}

func TestFindInLessUsualPlaces(t *testing.T) {
	m := newMachine(t)
	t.Setenv("CLAUDE_CONFIG_DIR", filepath.Join(m.home, "moved"))
	m.put("moved/projects/"+hyphenated(m.workspace)+"/long-paste.jsonl", claudeLog(m.workspace, strings.Repeat("x", 3*headSize)))
	m.put(".config/claude/projects/"+hyphenated(m.workspace)+"/config.jsonl", claudeLog(m.workspace, strings.Repeat("x", 2*shortHead)))
	m.put(".codex/archived_sessions/rollout.jsonl.zst", string(must(zstd.NewWriter(nil)).EncodeAll([]byte(codexLog("packed", m.workspace, "")), nil)))
	m.put(fmt.Sprintf(".gemini/tmp/%x/chats/session-1.json", sha256.Sum256([]byte(m.workspace))), fixture("gemini-old.json"))
	m.put(".gemini/projects.json", `{"projects":{`+quoted(m.workspace)+`:"slug"}}`)
	m.put(".gemini/tmp/slug/chats/session-2.jsonl", `{"sessionId":"listed","projectHash":"ab"}`)
	m.put(".cursor/projects/"+hyphenated(m.workspace[1:])+"/agent-transcripts/flat.txt", fixture("cursor-old.txt"))
	m.put(".cache/.gemini/tmp/boxed/.project_root", m.workspace)
	m.put(".cache/.gemini/tmp/boxed/chats/session-3.jsonl", `{"sessionId":"sandboxed","projectHash":"ab"}`)
	t.Setenv("CLAUDE_CODE_PROJECT_DIR_NAME", "work")
	m.put("moved/projects/work/renamed.jsonl", claudeLog(m.workspace, "x"))
	m.put("moved/projects/work/elsewhere.jsonl", claudeLog(m.home, "x"))
	m.expect(Query{}, "renamed", "sandboxed", "flat", "listed", "chat-1", "packed", "config", "long-paste")

	m.workspace = filepath.Join(filepath.Dir(m.workspace), strings.Repeat("d", 220))
	m.put("moved/projects/"+hyphenated(m.workspace)[:200]+"-1a2b/deep.jsonl", claudeLog(m.workspace, "x"))
	m.expect(Query{}, "deep")
}

func TestCaller(t *testing.T) {
	m := newMachine(t)
	check := func(client, wantID string, wantErr error) {
		t.Helper()
		found, _, err := m.closeBy(client).Caller(t.Context())
		if found.ID != wantID || !errors.Is(err, wantErr) {
			t.Errorf("%s: caller is %q, %v; want %q, %v", client, found.ID, err, wantID, wantErr)
		}
	}
	m.written = m.written.Add(-time.Hour)
	m.session("claude-code", "idle", m.workspace)
	check("claude-code", "", ErrNone)

	m.written = m.written.Add(time.Hour)
	first := m.session("claude-code", "first", m.workspace)
	check("claude-code", "first", nil)
	check("cli", "", ErrNone)
	check("vscode", "", ErrNone)

	second := m.session("claude-code", "second", m.workspace)
	check("claude-code", "", ErrSeveral)

	calling := claudeLog(m.workspace, "Close") +
		`{"type":"assistant","message":{"content":[{"type":"tool_use","id":"a","name":"mcp__carryover__end_session","input":{}}]}}` + "\n"
	write(t, first, calling)
	write(t, second, calling+`{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"a","content":"ok"}]}}`+"\n")
	check("claude-code", "first", nil)
	check("cli", "first", nil)
	for _, client := range []string{"claude-code", "cli"} {
		if found, _ := m.closeBy(client).Session(t.Context()); found.ID != "first" {
			t.Errorf("%s is given %q, not the session that waits", client, found.ID)
		}
	}
}

func (m *machine) closeBy(client string) Call {
	return Call{Query: Query{Workspace: m.workspace, Client: client}, Tool: "end_session", Command: "end"}
}

func TestAnAgentNeverGetsAnotherClientsSession(t *testing.T) {
	m := newMachine(t)
	m.session("claude-code", "theirs", m.workspace)
	for client, want := range map[string]string{"cli": "theirs", "claude-desktop": "", "codex": "", "Zed": "", "Roo Code": "", "example-script": "theirs"} {
		if found, err := m.closeBy(client).Session(t.Context()); found.ID != want || errors.Is(err, ErrNone) != (want == "") {
			t.Errorf("%q is given %q: %v", client, found.ID, err)
		}
	}
}

func TestOpenIsConfined(t *testing.T) {
	m := newMachine(t)
	log := m.session("codex", "a", m.workspace)
	private := m.put("private.txt", "x")
	write(t, filepath.Join(m.workspace, "chat.md"), "User: x")
	write(t, filepath.Join(m.workspace, "image.png"), "\x89PNG\x00\x00")
	places := Places{Workspace: m.workspace, Clients: true}
	for _, path := range []string{"chat.md", log, "~/.codex/sessions/2026/03/04/rollout-a.jsonl"} {
		if _, err := Open(path, places); err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
	forbidden := []string{private, "../home/private.txt", "../home/absent.txt", ".git/HEAD", m.put(".codex/auth.json", "{}")}
	if os.Symlink(private, filepath.Join(m.workspace, "link.md")) == nil && os.Symlink(private, log+".jsonl") == nil {
		forbidden = append(forbidden, "link.md", log+".jsonl")
	}
	for _, path := range forbidden {
		if _, err := Open(path, places); !errors.Is(err, ErrForbidden) {
			t.Errorf("%s: %v", path, err)
		}
	}
	if _, err := Open(log, Places{Workspace: m.workspace}); !errors.Is(err, ErrForbidden) {
		t.Errorf("a client's log was opened though they are off: %v", err)
	}
	if _, err := Open("absent.md", places); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gave %v", err)
	}
	for path, want := range map[string]string{".": "not a regular file", "image.png": "not text", m.put(".cursor/projects/p/mcp-auth.json", "{}"): "not a transcript"} {
		if _, err := Open(path, places); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", path, err)
		}
	}
}
