package transcript

import (
	"database/sql"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func newDatabase(t *testing.T, path, statements string) *sql.DB {
	db := must(sql.Open("sqlite", write(t, path, "")))
	t.Cleanup(func() { _ = db.Close() })
	must(db.Exec(statements))
	return db
}

// openCodeWriter adds to a session as the client does. Each row is a millisecond newer.
type openCodeWriter struct {
	*machine
	id, message string
}

func (m *machine) openCode() openCodeWriter {
	if m.db == nil {
		m.db = newDatabase(m.t, filepath.Join(m.home, ".local", "share", "opencode", "opencode.db"), `PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;
			CREATE TABLE session (id TEXT PRIMARY KEY, directory, parent_id, revert, time_updated);
			CREATE TABLE message (id TEXT PRIMARY KEY, session_id, time_created, time_updated, data);
			CREATE TABLE part (id TEXT PRIMARY KEY, message_id, session_id, time_created, time_updated, data)`)
	}
	return openCodeWriter{machine: m}
}

func (w openCodeWriter) tick() int64 {
	w.written = w.written.Add(time.Millisecond)
	return w.written.UnixMilli()
}

func (w openCodeWriter) path() string {
	return filepath.Join(w.home, ".local", "share", "opencode", "opencode.db#"+w.id)
}

func (w openCodeWriter) session(id, dir, parent string) openCodeWriter {
	w.id = id
	must(w.db.Exec(`INSERT INTO session VALUES (?, ?, nullif(?, ''), NULL, ?)`, id, dir, parent, w.tick()))
	return w
}

func (w openCodeWriter) says(data string, parts ...string) openCodeWriter {
	began := w.tick()
	w.message = fmt.Sprint("m", began)
	for _, part := range parts {
		must(w.db.Exec(`INSERT INTO part VALUES ('p' || ?1, ?2, ?3, ?1, ?1, ?4)`, w.tick(), w.message, w.id, part))
	}
	must(w.db.Exec(`INSERT INTO message VALUES (?, ?, ?, ?, ?)`, w.message, w.id, began, w.tick(), data))
	return w
}

func (w openCodeWriter) user(text string) openCodeWriter {
	return w.says(`{"role":"user","summary":{"diffs":[]}}`, textPart(text))
}

func (w openCodeWriter) agent(parts ...string) openCodeWriter {
	return w.says(`{"role":"assistant"}`, parts...)
}

func textPart(text string) string { return `{"type":"text","text":` + quoted(text) + `}` }

func toolPart(tool, state string) string {
	return `{"type":"tool","callID":"c","tool":"` + tool + `","state":{` + state + `}}`
}

func usagePart(tokens int) string {
	return fmt.Sprintf(`{"type":"step-finish","tokens":{"input":%d,"output":7,"cache":{"read":100,"write":20}}}`, tokens-120)
}

func TestOpenCodeRecords(t *testing.T) {
	m := newMachine(t)
	w := m.openCode().session("main", m.workspace, "").
		says(`{"role":"user"}`, textPart(`"Add \"CSV\" export."`), `{"type":"text","synthetic":true,"text":"Called the Read tool"}`).
		agent(`{"type":"reasoning","text":"Read first."}`, textPart("Looking."), `{"type":"text","te`,
			toolPart("read", `"status":"completed","input":{"filePath":"/w/report.go"},"output":"package report"`),
			toolPart("edit", `"status":"error","input":{"filePath":"/w/report.go"},"error":"No match"`),
			toolPart("write", `"status":"error","input":{"filePath":"/w/main.go"},"error":"The user rejected this call with the following feedback: Leave it."`),
			toolPart("apply_patch", `"status":"completed","input":{"patchText":"*** Begin Patch\n*** Add File: /w/csv.go\n+x"},"output":"Done"`),
			toolPart("bash", `"status":"completed","input":{"command":"go test"},"output":"FAIL","metadata":{"exit":1}`),
			toolPart("bash", `"status":"completed","input":{"command":"make"},"output":"","metadata":{"exit":null}`),
			toolPart("todowrite", `"status":"completed","input":{"todos":[{"content":"Quote commas","status":"pending"}]}`),
			toolPart("question", `"status":"completed","input":{"questions":[{"question":"Which delimiter?"}]},"metadata":{"answers":[["Semicolon"]]}`),
			usagePart(900))
	w.session("child", m.workspace, "main").user("Delegate.").session("grandchild", m.workspace, "child").user("Write the docs.").
		agent(toolPart("write", `"status":"completed","input":{"filePath":"/w/csv.md"}`))
	w.says(`{"role":"assistant","error":{"name":"MessageAbortedError"}}`).
		says(`{"role":"assistant","summary":true}`, textPart("CSV is half done."), usagePart(950))
	expectUsage(t, m.newest(), Usage{})

	w.says(`damaged`, textPart("Whose?")).agent(toolPart("bash", `"status":"running","input":{"command":"go vet"}`), usagePart(200)).
		says(`{"role":"assistant","error":{"name":"APIError","data":{"message":"You have no quota."}}}`)
	undone := w.user("Use XML.")
	undone.agent(textPart("Using XML."), usagePart(300))
	must(m.db.Exec(`UPDATE session SET revert = json_object('messageID', ?) WHERE id = 'main'`, undone.message))

	m.expect(Query{}, "main")
	source := must(Open(m.newest().Path, Places{Clients: true}))
	expectUsage(t, source, Usage{Tokens: 200})
	expect(t, events(t, source, Span{Subagents: true}), `
person Add "CSV" export.
injected Called the Read tool
reasoning Read first.
agent Looking.
damaged
call read
result package report
read /w/report.go
call edit
result failed No match
call write
result stopped The user rejected this call
person Leave it.
call apply_patch
result Done
edit /w/csv.go written
call bash go test
result failed FAIL
call bash make
result stopped
call todowrite
result
tasks [{Quote commas pending}]
call question
result
answer Which delimiter? = Semicolon
usage {900 0 0}
interrupt
edit by subagent /w/csv.md written
compaction CSV is half done.
damaged
call bash go vet
usage {200 0 0}
error You have no quota.
`)
}

func TestOpenCodeSessionsChangeOneByOne(t *testing.T) {
	m := newMachine(t)
	quiet := m.openCode().session("quiet", m.workspace, "").user("Hello")
	busy := m.openCode().session("busy", m.workspace, "").user("old").agent(toolPart("bash", `"status":"running"`))
	find := func(w openCodeWriter) Transcript { return must(Open(w.path(), Places{Clients: true})) }
	quietBefore, before := find(quiet), find(busy)
	end := must(before.End())

	must(m.db.Exec(`UPDATE part SET time_updated = ? WHERE message_id = ?`, busy.tick(), busy.message))
	if !find(busy).Modified.After(before.Modified) {
		t.Error("a call's result left the session's time as it was")
	}
	busy.user("new")
	if find(busy).Size <= before.Size || find(quiet) != quietBefore {
		t.Errorf("the sessions are now %#v and %#v", find(busy), find(quiet))
	}
	expect(t, events(t, before, Span{From: end}), "person new\n")
	m.expect(Query{Since: before.Modified}, "busy")
}

func TestBoundedReadOfATable(t *testing.T) {
	m := newMachine(t)
	w := m.openCode().session("long", m.workspace, "").user("first").agent(usagePart(500))
	for range 20 {
		w.user(strings.Repeat("x", 10_000))
	}
	w.user("last")
	expect(t, events(t, m.newest(), Span{Head: 1, Tail: 100}), "person first\ngap\nperson last\n")
	expect(t, events(t, m.newest(), Span{Tail: 100}), "gap\nperson last\n")
	expectUsage(t, m.newest(), Usage{Tokens: 500})
	if all := events(t, m.newest(), Span{Head: 150_000, Tail: 150_000}); len(all) != 23 {
		t.Errorf("a read with room for all has %d events", len(all))
	}
}

func TestAClientsDatabaseIsLeftAsItWas(t *testing.T) {
	m := newMachine(t)
	folder := filepath.Dir(m.session("opencode", "a", m.workspace))
	contents := func(dir string) map[string]string {
		files := map[string]string{}
		for _, name := range (Query{}).namesIn(dir) {
			files[name] = string(must(os.ReadFile(filepath.Join(dir, name))))
		}
		return files
	}
	killed := contents(folder)
	if err := m.db.Close(); err != nil {
		t.Fatal(err)
	}
	for state, files := range map[string]map[string]string{"killed #1?": killed, "ended 100%": contents(folder)} {
		dir := filepath.Join(m.home, state)
		for name, content := range files {
			write(t, filepath.Join(dir, name), content)
		}
		t.Setenv("OPENCODE_DB", filepath.Join(dir, "opencode.db"))
		expect(t, events(t, m.newest(), Span{}), "person Hello\n")
		if after := contents(dir); !maps.Equal(after, files) {
			t.Errorf("%s: %d files became %d, or changed", state, len(files), len(after))
		}
	}
}

func TestOpenCodeFaultsAreNamed(t *testing.T) {
	m := newMachine(t)
	path := m.session("opencode", "a", m.workspace)
	db := strings.TrimSuffix(path, "#a")
	for given, want := range map[string]string{db: "#ID", db + "#b": "#ID", m.put(".local/share/opencode/notes.txt", "x"): ErrForbidden.Error()} {
		if _, err := Open(given, Places{Clients: true}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", given, err)
		}
	}
	if _, err := Open(path, Places{Workspace: m.workspace}); err == nil {
		t.Error("the session was opened though clients' logs are off")
	}
	t.Setenv("OPENCODE_DB", m.put("damaged.db", strings.Repeat("not a database", 100)))
	var reported error
	if m.expect(Query{Unreadable: func(err error) { reported = err }}); reported == nil || !strings.Contains(reported.Error(), "damaged.db") {
		t.Errorf("a damaged database gave %v", reported)
	}
}

func TestCopilotsListIsInADatabase(t *testing.T) {
	m := newMachine(t)
	log := m.session("copilot", "a", m.workspace)
	newDatabase(t, filepath.Join(filepath.Dir(log), "session.db"),
		`CREATE TABLE todos (id TEXT PRIMARY KEY, title, status); INSERT INTO todos VALUES ('z', 'Write', 'done'), ('a', 'Test', 'blocked')`)
	write(t, log, string(must(os.ReadFile(log)))+
		`{"type":"tool.execution_start","data":{"toolCallId":"c","toolName":"sql","arguments":{"query":"update todos set status = 'done' where id = 'z'"}}}`+"\n"+
		`{"type":"tool.execution_complete","data":{"toolCallId":"c","success":true}}`+"\n")
	expect(t, events(t, m.newest(), Span{}), "call sql\nresult\ntasks [{Write completed} {Test pending}]\n")
}

func TestAnUndoInOpenCodeTakesItsTurnBack(t *testing.T) {
	m := newMachine(t)
	last := m.openCode().session("main", m.workspace, "").user("Keep").agent(textPart("Kept")).user("Undo")
	before := must(Open(last.path(), Places{Clients: true}))
	var turns []Position
	must(0, before.Read(t.Context(), Span{}, func(event Event) {
		if event.Kind == Person {
			turns = append(turns, event.Position)
		}
	}))
	must(m.db.Exec(`DELETE FROM part WHERE message_id = ?`, last.message))
	after := must(Open(last.path(), Places{Clients: true}))
	if must(after.TookBack(t.Context(), turns[0], before.Size)) || !must(after.TookBack(t.Context(), turns[1], before.Size)) {
		t.Error("the second turn, and it alone, should count as taken back")
	}
}
