package transcript

import (
	"errors"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/carryover/carryover/configs/clients"
)

const vscodeStarted = `{"kind":0,"v":{"creationDate":1,"requests":[{"requestId":"a","timestamp":1000,"message":{"text":"old"}}]}}` + "\n"

func fileURI(path string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}

// vscodeStorage is a path in the editor's storage, from the home.
func (m *machine) vscodeStorage(path ...string) string {
	return filepath.Join(must(filepath.Rel(m.home, logFolders(clients.VSCode)[0])), filepath.Join(path...))
}

func TestVSCodeListsEachChatThatWasUsedOnce(t *testing.T) {
	m := newMachine(t)
	file := write(t, filepath.Join(filepath.Dir(m.workspace), "all.code-workspace"),
		"\uFEFF{\r\n// Both.\r\n\"folders\": [{\"path\": \"other\"}, {\"path\": "+quoted(filepath.Base(m.workspace))+"},],}")
	m.put(m.vscodeStorage("a", "workspace.json"), `{"workspace":"`+fileURI(file)+`"}`)
	m.put(m.vscodeStorage("a", "chatSessions", "empty.jsonl"), `{"kind":0,"v":{"creationDate":1,"requests":[]}}`)
	m.put(m.vscodeStorage("a", "chatSessions", "old.json"), fixture("vscode-old.json"))
	m.put(m.vscodeStorage("a", "chatSessions", "converted.json"), fixture("vscode-old.json"))
	m.put(m.vscodeStorage("a", "chatSessions", "converted.jsonl"), vscodeStarted)
	m.put(m.vscodeStorage("b", "workspace.json"), `{"folder":"vscode-remote://ssh`+filepath.ToSlash(m.workspace)+`"}`)
	m.put(m.vscodeStorage("b", "chatSessions", "remote.jsonl"), vscodeStarted)
	m.expect(Query{}, "converted", "old")

	private := m.put(m.vscodeStorage("a", "some.extension", "history.txt"), "User: x")
	if _, err := Open(private, Places{Clients: true}); !errors.Is(err, ErrForbidden) {
		t.Errorf("another extension's file gave %v", err)
	}
}

func TestVSCodeChatIsTheCallerOnlyIfItShowsTheCall(t *testing.T) {
	m := newMachine(t)
	log := m.session("vscode", "chat", m.workspace)
	if caller, _, err := m.closeBy("vscode").Caller(t.Context()); !errors.Is(err, ErrNone) {
		t.Errorf("the caller is %q: %v", caller.ID, err)
	}
	write(t, log, vscodeStarted+`{"kind":2,"k":["requests",0,"response"],"v":[{"kind":"toolInvocationSerialized","toolCallId":"c",`+
		`"toolId":"mcp_carryover_end_session","source":{"type":"mcp"},"isConfirmed":{"type":4},"isComplete":true}]}`+"\n")
	if caller, _, err := m.closeBy("vscode").Caller(t.Context()); caller.ID != "chat" {
		t.Errorf("the caller is %q: %v", caller.ID, err)
	}
}

func TestPathOfURI(t *testing.T) {
	for uri, want := range map[string]string{
		"file:///c%3A/My%20App": "c:/My App", "file:///home/a%23b": "/home/a#b", "file://server/share": "//server/share", "untitled:1": "", "/plain": "",
	} {
		if got := filepath.ToSlash(pathOfURI(uri)); got != want {
			t.Errorf("%s is %q, want %q", uri, got, want)
		}
	}
}
