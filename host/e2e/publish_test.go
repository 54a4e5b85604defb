package e2e

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/carryover/carryover/host/e2e/rig"
	"github.com/carryover/carryover/host/e2e/scratch"
)

func (r *receiver) expectTitles(t *testing.T, want ...string) {
	t.Helper()
	r.await(t, len(want))
	var got []string
	for _, post := range r.accepted() {
		got = append(got, post.entry.Title)
	}
	if !slices.Equal(got, want) {
		t.Errorf("the sink has %q, want %q", got, want)
	}
}

func probeProgram(w *rig.World) string {
	return scratch.Executable(filepath.Join(w.Home, "plugins"), "carryover-plugin-probe")
}

// relink replaces the program of the plugin probe by one of those in w.Bin.
func relink(w *rig.World, program string) {
	_ = os.Remove(probeProgram(w)) // it may not be installed yet
	w.Must(os.Symlink(scratch.Executable(w.Bin, program), probeProgram(w)))
}

func otherProject(w *rig.World) string {
	dir := filepath.Join(w.Dir, "other")
	w.Must(os.MkdirAll(dir, 0o700))
	return dir
}

func TestEntrySaysWhoAndWhere(t *testing.T) {
	t.Parallel()
	w, sink := withSink(t)
	w.Git("commit", "-qm", "Start", "--allow-empty")
	w.Git("remote", "add", "origin", "https://me:hush-hush@example.com/team/shop.git")
	tree := filepath.Join(w.Dir, "fix")
	w.Git("worktree", "add", "-q", tree, "-b", "fix")
	sink.refuse(http.StatusBadGateway)
	c := w.ServeAs("codex-mcp-client", "--workspace", tree)
	c.OK("end_session", rig.Args{"conversationSummary": "Added the cart", "nextSteps": []string{"Add checkout"}})
	w.Must(c.Close())

	// The entry outlives its worktree, and takes the project's settings.
	w.Git("worktree", "remove", "--force", tree)
	w.Env = w.Env[:len(w.Env)-1]
	w.OK("config", "set", "probe.token", probeToken, "--project")
	sink.refuse(http.StatusOK)
	w.OK("outbox", "flush")
	got := sink.accepted()[0]
	e := got.entry
	if said := fmt.Sprint([]string{e.Author, e.Project, e.Remote, e.Client, got.client, e.Branch, e.Summary, e.Commit}); said !=
		"[Developer project https://example.com/team/shop.git codex codex fix Added the cart "+w.Git("rev-parse", "fix")+"]" {
		t.Errorf("got %s", said)
	}
}

func TestBrokenSinkMissesNoSession(t *testing.T) {
	t.Parallel()
	for _, everWorked := range []bool{true, false} {
		w, sink := withSink(t)
		if everWorked {
			w.OK("tools")
		}
		relink(w, "carryover-plugin-notes")
		rig.Contains(t, w.OK("end", "Added the cart", "--json"), `"status": "queued"`, "waits in the outbox for probe", "plugin probe does not work")
		relink(w, "probe")
		w.OK("outbox", "flush")
		sink.expectTitles(t, "Added the cart")
	}
}

func TestRunningServerTakesUpANewOrReplacedPlugin(t *testing.T) {
	t.Parallel()
	w, sink := withSink(t)
	w.Must(os.Remove(probeProgram(w)))
	told := make(chan struct{}, 10)
	c := w.Connect(w.Command("serve"), mcp.NewClient(&mcp.Implementation{Name: "cursor", Version: "1"}, &mcp.ClientOptions{
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { told <- struct{}{} },
	}), nil)
	c.OK("list_notes", nil)

	relink(w, "probe")
	rig.Eventually(t, "the client is told", func() bool { return len(told) > 0 })
	c.OK("end_session", rig.Args{"conversationSummary": "Added the cart"})
	sink.expectTitles(t, "Added the cart")
	first := probe(c, "show").PID
	w.Write("unrelated", "")
	w.OK("config", "set", "probe.greeting", "hi")
	if again := probe(c, "show"); again.PID != first || again.Greeting != "hi" {
		t.Errorf("a change of settings gave %+v", again)
	}

	copied := filepath.Join(w.Dir, filepath.Base(probeProgram(w)))
	w.Must(os.WriteFile(copied, []byte(w.Read(probeProgram(w))), 0o600))
	rig.Contains(t, w.OK("plugins", "install", copied), "Upgraded probe")
	if probe(c, "show").PID == first {
		t.Error("the old program still answers")
	}
	w.OK("plugins", "remove", "probe")
	if _, err := c.Try("probe", rig.Args{"act": "show"}); err == nil || !strings.Contains(err.Error(), "there is no tool probe") {
		t.Errorf("a removed plugin gave %v", err)
	}
}

func TestHalfSetUpSinkMissesNoSession(t *testing.T) {
	t.Parallel()
	w, sink := withSink(t)
	withToken := w.Env
	w.Env = w.Env[:len(w.Env)-1]
	rig.Contains(t, w.OK("end", "Added the cart", "--json"), `"status": "queued"`, "set plugins.probe.token")
	rig.Contains(t, w.Run("end", "Added checkout").Stderr, "Earlier entries have not reached probe: 1 waiting, 0 failed")
	w.Env = withToken
	rig.Lacks(t, w.OK("end", "Added refunds", "--json"), "Earlier entries")
	sink.expectTitles(t, "Added the cart", "Added checkout", "Added refunds")

	// Without a target, the entry takes the first that its own project is given.
	w, sink = withProbe(t, "probe"), newReceiver(t)
	w.OK("config", "set", "probe.token", probeToken)
	w.OK("end", "Added the cart")
	w.Run("outbox", "flush", "--workspace", otherProject(w), "--set", "probe.url="+sink.URL+"/other")
	sink.expect(t)
	w.OK("config", "set", "probe.url", sink.URL)
	w.OK("outbox", "flush")
	sink.expectTitles(t, "Added the cart")
}

func TestMistypedTargetDoesNotSendAnEntryToTheGeneralOne(t *testing.T) {
	t.Parallel()
	w, general := withSink(t)
	own := newReceiver(t)
	settings := "plugins: {probe: {url: '" + general.URL + "'}}\nworkspaces: [{path: '" + w.Workspace + "', plugins: {probe: {ulr: '" + own.URL + "'}}}]"
	w.Configure(settings)
	rig.Contains(t, w.OK("end", "Added the cart", "--json"), `"status": "queued"`, "probe.ulr is not a setting")
	w.Configure(strings.Replace(settings, "ulr", "url", 1))
	w.OK("outbox", "flush")
	own.expectTitles(t, "Added the cart")
	general.expect(t)
}

func TestCloseUnderAMistypedRefusalIsNotSentLater(t *testing.T) {
	t.Parallel()
	w, sink := withSink(t)
	const mistyped = "plugins: {probe: {enable: false}}"
	w.Write(".carryover.yaml", mistyped)
	w.OK("end", "Tried a secret plan")
	w.Write(".carryover.yaml", "plugins: {probe: {enabled: false}}")
	w.OK("end", "Tried another")
	w.Write(".carryover.yaml", "")
	w.OK("outbox", "flush")
	sink.expect(t)

	clone := otherProject(w)
	w.Must(os.WriteFile(filepath.Join(clone, ".carryover.yaml"), []byte(mistyped), 0o600))
	w.OK("end", "Read a client's code", "--workspace", clone)
	w.Must(os.RemoveAll(clone))
	rig.Contains(t, w.Run("outbox", "flush").Stdout, "may have forbidden it")
	sink.expect(t)
}

func TestSinkThatIsNotMeantForAProjectGetsNoQueue(t *testing.T) {
	t.Parallel()
	for _, settings := range []string{
		"", // the token is in a variable that other programs may read
		"plugins: {probe: {token: abcdefgh, url: ''}}",
		"plugins: {probe: {token: abcdefgh}}\nworkspaces: [{path: ~/elsewhere, plugins: {probe: {url: x}}}]",
	} {
		w, _ := withSink(t)
		w.Configure(settings)
		rig.Contains(t, w.OK("end", "Added the cart", "--json"), `"deliveries": []`)
	}
}

func TestTokensStayWithTheirProjectsAndANewOneFreesTheBacklog(t *testing.T) {
	t.Parallel()
	w, sink := withSink(t)
	sink.mu.Lock()
	sink.expired = probeToken
	sink.mu.Unlock()
	w.OK("end", "Added the cart")
	rig.Contains(t, w.Run("end", "Added checkout").Stderr, "0 waiting, 1 failed", "outbox retry --all")
	w.Run("outbox", "flush")
	rig.Lacks(t, w.OK("outbox", "list", "--json"), `"attempts": 2`)

	w.Env[len(w.Env)-1] = "PROBE_TOKEN=another-projects"
	w.Run("outbox", "flush", "--workspace", otherProject(w))
	rig.Contains(t, w.Run("outbox", "retry", "--all", "--workspace", otherProject(w)).Stdout, "may be another project's")
	sink.expect(t)

	w.Env[len(w.Env)-1] = "PROBE_TOKEN=" + probeToken
	w.Run("outbox", "flush")
	rig.Lacks(t, w.OK("outbox", "list", "--json"), `"queued"`)
	w.Env[len(w.Env)-1] = "PROBE_TOKEN=the-renewed-one"
	w.OK("end", "Added refunds")
	sink.expectTitles(t, "Added the cart", "Added checkout", "Added refunds")
}

func TestRetryAndDropAll(t *testing.T) {
	t.Parallel()
	w, sink := withSink(t)
	sink.refuse(http.StatusBadRequest)
	publishOne(w, "a")
	publishOne(w, "b")
	sink.refuse(http.StatusBadRequest, "c")
	w.OK("outbox", "retry", "--all")
	sink.expect(t, "a", "b")
	publishOne(w, "c")
	rig.Contains(t, w.OK("outbox", "drop", "--all", "--sink", "probe"), "Dropped c")
	if w.Run("outbox", "drop").Code != 2 {
		t.Error("drop took neither an id nor --all")
	}
}

func TestUserDecidesWhatIsSent(t *testing.T) {
	t.Parallel()
	w, sink := withSink(t)
	rig.Contains(t, w.OK("end", "Added the cart", "--dry-run"), "Would send it to probe.")
	c := w.Serve()
	closed := rig.Call[struct{ Message, Record string }](c, "end_session", rig.Args{"conversationSummary": "Tried a secret plan", "publish": false})
	rig.Contains(t, closed.Message, "Not sent to probe")
	c.OK("end_session", rig.Args{"conversationSummary": "Tried a secret plan"}) // a repeat
	rig.Contains(t, w.OK("publish"), "Left out 1 session closed with --publish=false")
	sink.expect(t)
	w.OK("publish", closed.Record[len(closed.Record)-15:][:6])
	sink.expectTitles(t, "Tried a secret plan")
	w.OK("end", "Added the cart")
	rig.Contains(t, w.OK("end", "Added the cart", "--publish=false"), "may have reached probe")

	w.Write(".carryover.yaml", "plugins: {probe: {enabled: false}}")
	rig.Contains(t, w.Run("publish", "--sink", "probe").Stderr, "switched off")
	rig.Contains(t, w.Run("publish", "--sink", "notes").Stderr, "is no sink")
}

// pastRecord is a record as the first release wrote it, with any further front matter.
func pastRecord(w *rig.World, day, id, more string) {
	w.Write(".agent-os/sessions/"+day+"T080000.000Z-work-"+id+".md",
		"---\nformat: 1\nid: "+id+"\ntime: "+day+"T10:00:00+02:00\nkind: session\n"+more+"---\n\nWork of "+day+"\n\n<!-- carryover:lists -->\n\n### Next Steps\n\n- Go on\n")
}

func TestPublishSendsPastSessionsOnceWithTheirOwnDates(t *testing.T) {
	t.Parallel()
	w, sink := withSink(t)
	pastRecord(w, "2024-01-05", "aaa1", "")
	w.Git("add", "-A")
	w.Git("commit", "-qm", "Work\n\nCarryover-Session: aaa1")
	pastRecord(w, "2025-02-06", "aaa2", "client: kiro\n")
	pastRecord(w, "2025-03-07", "bbb3", "author: Teammate\n")
	w.Write(".agent-os/sessions/2025-04-01-torn.md", "---\n")
	w.OK("checkpoint", "Half way")

	rig.Contains(t, w.OK("publish", "--dry-run"), "Would send 2 sessions to probe", "Left out 1 session by others")
	rig.Contains(t, w.Run("publish", "aaa").Stderr, "give more of the id")
	rig.Contains(t, w.Run("publish", "--since", "01/02/2025").Stderr, "is not a date")
	rig.Contains(t, w.Run("publish", "--since", "2025-01-01").Stderr, "2025-04-01-torn.md is not a usable record")
	sink.refuse(http.StatusBadGateway)
	if w.Run("publish").Code != 1 {
		t.Error("an outage passed for success")
	}
	sink.refuse(http.StatusOK)
	rig.Contains(t, w.OK("publish", "--all-authors"), "Sent 2 of 2 sessions to probe, which had 1 already.")

	for path := range w.Files(filepath.Join(w.Home, "outbox")) {
		w.Must(os.Chtimes(path, time.Time{}, time.Now().AddDate(-3, 0, 0)))
	}
	w.OK("outbox", "flush")
	rig.Contains(t, w.OK("publish", "--all-authors"), "which had 3 already")
	sink.expect(t, "aaa2", "aaa1", "bbb3")
	if e := sink.accepted()[1].entry; e.Time.Format(time.RFC3339) != "2024-01-05T10:00:00+02:00" || e.Commit != w.Git("rev-parse", "HEAD") || e.Author != "Developer" {
		t.Errorf("got %+v", e)
	}
	if client := sink.accepted()[0].client; client != "kiro" {
		t.Errorf("the client was %q", client)
	}
}

func TestToolReadsPastSessions(t *testing.T) {
	t.Parallel()
	w := withProbe(t, "historian")
	pastRecord(w, "2025-01-01", "a", "")
	pastRecord(w, "2025-01-02", "b", "author: Teammate\n")
	pastRecord(w, "2025-01-03", "c", "kept_back: true\n")
	pastRecord(w, "2025-01-04", "d", "")
	var got []string
	for _, session := range rig.Call[probed](w.Serve(), "recall", rig.Args{"act": "show"}).Sessions {
		got = append(got, fmt.Sprint(session.Summary, session.NextSteps, session.Author))
	}
	if want := []string{"Work of 2025-01-04[Go on]", "Work of 2025-01-02[Go on]Teammate"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
