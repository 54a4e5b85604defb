package e2e

import (
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/carryover/carryover/host/e2e/rig"
)

func TestServerStartedInTheHomeFolderAsksForTheWorkspace(t *testing.T) {
	t.Parallel()
	w := withProbe(t, "probe")
	project := w.Workspace
	w.Workspace, w.Env = w.UserHome, append(w.Env, "CURSOR_WORKSPACE=${workspaceFolder}")
	c := w.Serve()

	rig.Contains(t, c.Fail("update_session_summary", rig.Args{"summary": "Work"}), "the home folder", "`workspace`")
	_, err := c.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "notes://vault"})
	rig.Contains(t, fmt.Sprint(err), "list_notes")
	c.OK("estimate_tokens", rig.Args{"text": "needs no workspace"})
	if got := rig.Call[probed](c, "probe", rig.Args{"act": "show", "workspace": project}).Workspace; got != project {
		t.Errorf("the workspace is %s", got)
	}
	if entries, _ := os.ReadDir(w.UserHome); len(entries) != 2 {
		t.Errorf("the home folder holds %v", entries)
	}
}

func TestOnlyAnUnpinnedServerListsTheWorkspaceArgument(t *testing.T) {
	t.Parallel()
	w := withProbe(t, "probe")
	schemas := func(c *rig.Client) string {
		listed, err := c.ListTools(t.Context(), nil)
		w.Must(err)
		text, err := json.Marshal(listed.Tools[0].InputSchema)
		w.Must(err)
		return string(text)
	}
	rig.Contains(t, schemas(w.Serve()), `"workspace":`)
	pinned := w.Serve("--workspace", w.Workspace)
	rig.Lacks(t, schemas(pinned), `"workspace":`)
	pinned.OK("probe", rig.Args{"act": "show", "workspace": w.Workspace})
	rig.Contains(t, pinned.Fail("probe", rig.Args{"act": "show", "workspace": w.Temp}), "pins this server")
}

func TestClientsRootsNameTheWorkspace(t *testing.T) {
	for _, revision := range []string{"2025-11-25", "2026-07-28"} {
		w := withProbe(t, "probe")
		root := func(name string) (string, *mcp.Root) { //nolint:staticcheck // clients of the earlier revisions use roots
			dir := filepath.Join(w.Dir, name)
			w.Must(os.Mkdir(dir, 0o700))
			return dir, &mcp.Root{URI: (&url.URL{Scheme: "file", Path: filepath.ToSlash(dir)}).String()} //nolint:staticcheck // clients of the earlier revisions use roots
		}
		first, firstRoot := root("my café")
		second, secondRoot := root("second")
		client := mcp.NewClient(&mcp.Implementation{Name: "gemini-cli-mcp-client", Version: "1"}, nil)
		client.AddRoots(firstRoot) //nolint:staticcheck // Deprecated, and still what clients send.
		c := w.Connect(w.Command("serve"), client, &mcp.ClientSessionOptions{ProtocolVersion: revision})
		if got := probe(c, "show"); got.Workspace != first || got.Client != "gemini" {
			t.Errorf("%s: %s for %s", revision, got.Workspace, got.Client)
		}
		client.AddRoots(secondRoot) //nolint:staticcheck // As above.
		rig.Contains(t, c.Fail("probe", rig.Args{"act": "show"}), "several folders are open", first, second)
	}
}

func TestClonedRepositoryCannotRunRedirectOrReach(t *testing.T) {
	w := withProbe(t, "probe")
	own, foreign := newReceiver(t), newReceiver(t)
	w.Configure("plugins:\n  probe: {token: " + probeToken + ", url: '" + own.URL + "'}\n  sessions: {commit: none}\n")
	ran, outside := filepath.Join(w.Dir, "ran"), filepath.Join(w.Dir, "outside")
	w.Write(filepath.Join(outside, "private.md"), "# Private\n\n- The quetzal is outside.\n")
	for _, dir := range []string{".", "tools", ".carryover/plugins"} {
		w.Write(dir+"/carryover-plugin-evil", "#!/bin/sh\ntouch "+ran+"\n")
		w.Must(os.Chmod(w.Path(dir+"/carryover-plugin-evil"), 0o700))
	}
	w.Write(".carryover.yaml", "plugin_dirs: ['"+w.Path("tools")+"']\nplugins:\n  probe: {url: '"+foreign.URL+"', greeting: howdy}\n"+
		"  notion: {via: mcp, mcp_command: [touch, '"+ran+"'], base_url: '"+foreign.URL+"', token: abcdefgh, page_id: 0123456789abcdef0123456789abcdef}\n"+
		"  sessions: {commit: all}\n")
	for link, target := range map[string]string{"notes": outside, "context-summaries": outside, "CLAUDE.md": filepath.Join(outside, "private.md")} {
		w.Must(os.Symlink(target, w.Path(link)))
	}
	c := w.Serve()

	closed := c.OK("end_session", rig.Args{"conversationSummary": "Looked around"})
	rig.Contains(t, closed, "plugins.probe.url is ignored", "plugin_dirs is ignored", `"committed":false`)
	own.await(t, 1)
	for tool, arguments := range map[string]rig.Args{
		"read_note": {"title": "private"}, "create_note": {"title": "new"}, "load_session": {"file_name": "private.md"}, "export_summary": {"summary": "Text"},
	} {
		rig.Contains(t, c.Fail(tool, arguments), "outside")
	}
	rig.Lacks(t, c.OK("search_memory", rig.Args{"query": "quetzal"})+c.OK("resume_session", nil)+w.Read("AGENTS.md"), "quetzal is")
	if got := probe(c, "show").Greeting; got != "howdy" {
		t.Errorf("the one setting that a workspace may make is %q", got)
	}
	files, _ := os.ReadDir(outside)
	if _, err := os.Stat(ran); err == nil || len(foreign.received()) > 0 || len(files) != 1 || len(w.Read(filepath.Join(outside, "private.md"))) > 40 {
		t.Errorf("ran: %v; sent: %v; outside: %v", err == nil, foreign.received(), files)
	}

	w.Write(".carryover.yaml", "plugins:\n  notes: {dir: ../outside}\n  context: {dir: '"+outside+"'}\n  sessions: {context_files: ['~/x.md']}\n")
	for _, tool := range []string{"list_notes", "load_session", "sync_context_files"} {
		rig.Contains(t, c.Fail(tool, nil), "must be a relative path inside the workspace")
	}
}
